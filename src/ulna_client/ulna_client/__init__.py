"""Drive a robot through Ulna's gateway, from any machine, without ROS."""

from ulna_client.errors import (
    ClientError,
    Disconnected,
    Overridden,
    Refused,
    Rejected,
    Stale,
    Unanswered,
)
from ulna_client.protocol import Command
from ulna_client.records import (
    Answer,
    Battery,
    Box,
    Connection,
    Description,
    Episode,
    Image,
    Imu,
    State,
    Status,
)
from ulna_client.robot import Robot
from ulna_client.status import Contact, Lifecycle, Phase

__all__ = [
    "Answer",
    "Battery",
    "Box",
    "ClientError",
    "Command",
    "Connection",
    "Contact",
    "Description",
    "Disconnected",
    "Episode",
    "Image",
    "Imu",
    "Lifecycle",
    "Overridden",
    "Phase",
    "Refused",
    "Rejected",
    "Robot",
    "Stale",
    "State",
    "Status",
    "Unanswered",
]
