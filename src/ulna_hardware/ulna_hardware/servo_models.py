"""The Feetech servos that Ulna knows. docs/hardware.md gives the source of each."""

from dataclasses import replace

from ulna_core.servo_model import ServoModel

STS3215_7V4 = ServoModel(
    name="sts3215_7v4",
    number=777,
    volts=7.4,
    max_volts=8.0,
    duty_per_rad=0.166,
    kt=1.21164,
    resistance=2.67617,
    armature=0.028,
    friction=0.052,
    viscous=0.059,
    stall_torque=1.91,
    slew=5.22,
)
STS3215_12V = ServoModel(
    name="sts3215_12v",
    number=777,
    volts=12.0,
    max_volts=14.0,
    duty_per_rad=0.166 * 1.104,
    kt=2.488,
    resistance=4.050,
    armature=0.0239,
    friction=0.19,
    viscous=0.033,
    stall_torque=2.94,
    slew=4.94,
)
STS3250 = replace(STS3215_12V, name="sts3250", number=2825, stall_torque=4.9)
"""Only its rated torque is known, so `ulna sysid` should measure the rest."""
