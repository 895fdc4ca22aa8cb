"""Checking that the servos are the ones expected, before anything moves."""

from collections.abc import Mapping, Sequence

from ulna_core import HardwareError
from ulna_hardware.arm.transport import ServoInfo


def name_servos(ids: Sequence[int], names: Mapping[int, str]) -> str:
    return ", ".join(f"{names[servo]} (ID {servo})" for servo in ids)


def require_all(servos: Mapping[int, ServoInfo], names: Mapping[int, str], where: str) -> None:
    """`names` has the joint of each ID."""
    absent = [servo for servo in names if servo not in servos]
    if len(absent) == len(names):
        raise HardwareError(
            f"no servo answers on {where}: switch on the arm's power supply, and check the "
            "cable to the first servo and the adapter's jumpers"
        )
    if absent:
        raise HardwareError(
            f"no answer from {name_servos(absent, names)}: check the cable that leads to "
            f"{names[absent[0]]}, and that each servo has been given its ID"
        )


def require_model(servos: Mapping[int, ServoInfo], names: Mapping[int, str], model: int) -> None:
    for servo, name in names.items():
        if servos[servo].model != model:
            raise HardwareError(
                f"{name} (ID {servo}) is a servo of model {servos[servo].model}, not {model}: "
                "is this the right port?"
            )


def require_position_control(servos: Mapping[int, ServoInfo], names: Mapping[int, str]) -> None:
    if others := [servo for servo in names if servos[servo].mode != 0]:
        raise HardwareError(
            f"not in position mode, so a goal could make it spin: {name_servos(others, names)}. "
            "`ulna calibrate` puts that right"
        )
    if slack := [servo for servo in names if servos[servo].p_gain == 0]:
        raise HardwareError(f"with a P gain of 0 it cannot hold: {name_servos(slack, names)}")
