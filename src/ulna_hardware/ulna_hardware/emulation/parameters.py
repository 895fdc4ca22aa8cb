"""Building an emulator from the parameters that its host was given."""

from pathlib import Path

from ulna_core import RobotConfig, load_robot
from ulna_core.component import Host
from ulna_core.servo_model import AUTO
from ulna_hardware.backends import DEFAULT, find_backend
from ulna_hardware.emulation.emulator import Emulator
from ulna_hardware.tools.device import Device


def build_emulator(host: Host) -> tuple[RobotConfig, Emulator, Path, str]:
    """Return the robot, its emulator, the path that names that, and a note for the user."""
    kind = host.setting("hardware_type", DEFAULT, "what to emulate")
    robot = load_robot(host.setting("robot", "so101", "a robot's name or YAML file"))
    calibration = host.setting("calibration", "", "a file whose values the robot has")
    scene = host.setting("scene", "empty", "what stands around the robot")
    link = Path(host.setting("link", "emulator", "where to link the port")).expanduser().absolute()
    servo = host.setting("servo", AUTO, "the servos' model")
    imperfect = host.setting("imperfect", False, "add backlash and sensor noise")
    seed = host.setting("seed", -1, "draws the scene's start, unless it is negative")
    device = Device(find_backend(kind), robot, "", calibration, servo, imperfect)
    emulator = device.make_emulator(scene=scene, seed=None if seed < 0 else seed)
    note = f"emulating {kind}; for faults: ulna emulate inject --link {link} help"
    return robot, emulator, link, note
