"""`ulna check` and `ulna sysid`: the hardware package's tools, under the controller manager."""

from ulna_control.rig import ManagedRig
from ulna_hardware import cli


def check(argv: list[str]) -> int:
    """Run `ulna check`."""
    return cli.check(argv, ManagedRig)


def sysid(argv: list[str]) -> int:
    """Run `ulna sysid`."""
    return cli.sysid(argv, ManagedRig)
