"""The session in words, for the page and the `teleop/status` topic."""

from dataclasses import dataclass

from ulna_client import Phase, Status
from ulna_teleop.arm import Arm, Clutch

_HEADSET_ADVICE = {
    "take": ": squeeze the grip to take the arm",
    "retake": ". Squeeze again",
    "trigger": ". Pull the trigger to take the gripper",
    "enable": "; call `enable`",
    "": "",
}


@dataclass(frozen=True)
class ArmReport:
    """`text` is `situation` and `advice` in a headset's words. A page puts them in its own."""

    name: str
    clutch: str
    text: str
    alarm: bool
    situation: str
    advice: str
    contact: str
    """What the arm is about to touch, if anything."""


def report(arm: Arm) -> ArmReport:
    """Return how an arm stands now, and what the operator should do next."""
    status, obstacle, clutch, advice = arm.port.view.status, arm.obstacle, arm.standing, ""
    if obstacle:
        situation = f"Cannot move: {obstacle.removesuffix(_HEADSET_ADVICE['enable'])}"
        if status and status.phase is not Phase.ACTIVE and obstacle == status.reason:
            advice = "enable"
            situation = situation.removesuffix(", then call `enable`")
    elif clutch is Clutch.HOLDING:
        situation, advice = f"Holding: {arm.reason}", "retake"
    elif clutch is Clutch.HOMING:
        situation = "Going home"
    elif clutch is Clutch.FOLLOWING:
        situation = f"Following{f' your {arm.side} hand' if arm.tracked else ''}{_remark(arm)}"
        advice = "trigger" if arm.tracked and arm.gripper and not arm.gripper.caught else ""
    else:
        situation, advice = "Ready", "take"
    text = f"Cannot move: {obstacle}" if obstacle else situation + _HEADSET_ADVICE[advice]
    alarm = bool(obstacle) or clutch is Clutch.HOLDING
    return ArmReport(arm.name, clutch.value, text, alarm, situation, advice, _contact(status))


def _contact(status: Status | None) -> str:
    if status and status.blocked:
        return f"Blocked: {status.blocked}"
    if status and (near := status.contact):
        return f"{near.bodies[0]} is {max(near.distance, 0) * 1e3:.0f} mm from {near.bodies[1]}"
    return ""


def _remark(arm: Arm) -> str:
    trouble = arm.ik.trouble()
    if trouble.reach > 0.5:
        return ": out of reach"
    if trouble.limit > 0.9:
        return ": a joint can go no further"
    if trouble.singularity > 0.8:
        return ": near a singularity"
    return ""
