"""The session in words, for the page and the `teleop/status` topic."""

from dataclasses import dataclass

from ulna_teleop.arm import OWNER, Arm, Clutch


@dataclass(frozen=True)
class ArmReport:
    name: str
    clutch: str
    text: str
    alarm: bool


def report(arm: Arm) -> ArmReport:
    status, obstacle = arm.port.view.status, arm.obstacle
    if obstacle:
        text = f"Cannot move: {obstacle}"
    elif arm.clutch is Clutch.HOLDING:
        still_ours = status and status.owner == OWNER
        text = f"{'Holding' if still_ours else 'Not following'}: {arm.reason}. Squeeze again"
    elif arm.clutch is Clutch.HOMING:
        text = "Going home"
    elif arm.clutch is Clutch.FOLLOWING:
        text = f"Following your {arm.side} hand{_remark(arm)}"
        if arm.gripper and not arm.gripper.caught:
            text += ". Pull the trigger to take the gripper"
    else:
        text = "Ready: squeeze the grip to take the arm"
    alarm = bool(obstacle) or arm.clutch is Clutch.HOLDING
    return ArmReport(arm.name, arm.clutch.value, text, alarm)


def _remark(arm: Arm) -> str:
    trouble = arm.ik.trouble()
    if trouble.reach > 0.5:
        return ": out of reach"
    if trouble.limit > 0.9:
        return ": a joint can go no further"
    if trouble.singularity > 0.8:
        return ": near a singularity"
    return ""
