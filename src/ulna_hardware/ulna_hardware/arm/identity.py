"""Checking that the servos are the ones expected, before anything moves."""

from collections.abc import Mapping, Sequence

from ulna_core import HardwareError
from ulna_core.servo_model import USUAL_P_GAIN, ServoModel, servo_models
from ulna_hardware.arm.transport import ServoInfo
from ulna_hardware.sts import FACTORY_ID, LAST_TICK


def name_servos(ids: Sequence[int], names: Mapping[int, str]) -> str:
    """Word these IDs with their joints' names."""
    return ", ".join(f"{names[servo]} (ID {servo})" for servo in ids)


def require_all(servos: Mapping[int, ServoInfo], names: Mapping[int, str], where: str) -> None:
    """`names` has the joint of each ID."""
    absent = [servo for servo in names if servo not in servos]
    if len(absent) == len(names):
        raise HardwareError(
            f"no servo answers on {where}: switch on the arm's power supply, and check the "
            "cable to the first servo. On Waveshare's adapter, both jumpers must be on B"
        )
    if list(servos) == [FACTORY_ID] and servos[FACTORY_ID].zeroing[1:] == (0, LAST_TICK):
        raise HardwareError(
            f"this is a new kit: only the ID {FACTORY_ID} answers, which every servo has from the "
            "factory. Run `ulna setup`"
        )
    if absent:
        raise HardwareError(
            f"no answer from {name_servos(absent, names)}: check the cable that leads to "
            f"{names[absent[0]]}, and that each servo has been given its ID"
        )


def models_of(
    servos: Mapping[int, ServoInfo], names: Mapping[int, str], chosen: ServoModel | None = None
) -> list[ServoModel]:
    """Return each joint's model, by its number and then by its voltage limit.

    `chosen` stands for every servo that has its number. An unknown number raises `HardwareError`.
    """
    known, models = servo_models().values(), []
    for servo, name in names.items():
        info = servos[servo]
        fitting = [model for model in known if model.number == info.model]
        if not fitting:
            numbers = " or ".join(map(str, sorted({model.number for model in known})))
            raise HardwareError(
                f"{name} (ID {servo}) is a servo of model {info.model}, not {numbers}: "
                "is this the right port?"
            )
        distances = [abs(model.max_volts - info.max_volts) for model in fitting]
        models.append(chosen if chosen in fitting else fitting[distances.index(min(distances))])
    return models


def require_position_control(servos: Mapping[int, ServoInfo], names: Mapping[int, str]) -> None:
    """Raise `HardwareError` unless every servo would hold a goal."""
    if others := [servo for servo in names if servos[servo].mode != 0]:
        raise HardwareError(
            f"not in position mode, so a goal could make it spin: {name_servos(others, names)}. "
            "`ulna calibrate` puts that right"
        )
    if slack := [servo for servo in names if servos[servo].p_gain == 0]:
        raise HardwareError(f"with a P gain of 0 it cannot hold: {name_servos(slack, names)}")


def looks_like_leader(servos: Mapping[int, ServoInfo]) -> bool:
    """Whether no servo has a follower's P gain or grip limit. No register says for certain."""
    return all(info.p_gain != USUAL_P_GAIN and info.max_torque == 1000 for info in servos.values())
