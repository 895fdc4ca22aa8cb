"""The robot YAML format, which docs/robots.md describes."""

import math
from pathlib import Path

from ulna_core import meshes
from ulna_core.errors import ConfigError, unknown
from ulna_core.fields import Fields
from ulna_core.files import read_yaml
from ulna_core.modes import MODES, Space
from ulna_core.paths import share_dir
from ulna_core.robot import Joint, LinkPoint, RobotConfig, Servo
from ulna_core.urdf import Urdf, UrdfJoint

VERSION = 1
_KEYS = (
    *("version", "extends", "name", "urdf", "meshes", "base_pose", "tcp", "wrist", "gripper"),
    *("mode", "modes", "natural_frequency", "damping_ratio", "max_tcp_speed", "dynamics"),
    *("on_fault", "floor_height", "payload", "servo", "all_joints", "joints"),
    *("sim", "hardware", "teleop", "cameras", "probes"),  # sections that other packages read
)
_JOINT_KEYS = (
    *("range", "task_range", "home", "rest", "max_speed", "max_torque"),
    *("armature", "damping", "friction"),
)
_DEFAULT_SPEED = 4.0
_TINY = 1e-6


def built_in_robots() -> dict[str, Path]:
    return {path.stem: path for path in sorted((share_dir() / "config/robots").glob("*.yaml"))}


def load_robot(name_or_path: str | Path) -> RobotConfig:
    """Load a built-in robot by name, or any robot by the path of its YAML file."""
    path = _find(str(name_or_path), Path())
    fields = _read(path)
    urdf = Urdf.load(Path(fields.text("urdf")))
    driven = {joint.name: joint for joint in urdf.joints if joint.driven}
    if not driven:
        raise ConfigError(f"{urdf.path}: the robot has no joint that moves")
    shared = fields.section("all_joints").only(_JOINT_KEYS)
    own = fields.section("joints").only(driven, "joint")
    tcp = fields.text("tcp", choices=urdf.links) if "tcp" in fields else None
    if tcp and not any(joint.driven for joint in urdf.chain(tcp)):
        fields.fail("tcp", f"no joint moves {tcp!r}")
    if "floor_height" in fields and not tcp:
        fields.fail("floor_height", "needs a `tcp` to keep above the floor")
    has_dynamics = urdf.has_inertia and fields.flag("dynamics", True)
    possible = _possible_modes(has_dynamics, has_tcp=tcp is not None)
    modes = fields.texts("modes", possible, choices=possible)
    if not modes:
        fields.fail("modes", "must name at least one mode")
    usual = ("task_pd_compensated", "joint_pd_compensated", "position", modes[0])
    robot = RobotConfig(
        name=fields.text("name", path.stem),
        path=path,
        urdf=urdf,
        joints=tuple(
            _joint(joint, own.section(name).over(shared)) for name, joint in driven.items()
        ),
        modes=tuple(modes),
        default_mode=fields.text("mode", next(m for m in usual if m in modes), choices=modes),
        natural_frequency=fields.number("natural_frequency", 50.0, low=_TINY),
        damping_ratio=fields.number("damping_ratio", 1.0, low=_TINY),
        max_tcp_speed=fields.number("max_tcp_speed", 0.5, low=_TINY),
        has_dynamics=has_dynamics,
        limp_on_fault=fields.text("on_fault", "hold", choices=("hold", "limp")) == "limp",
        base_pose=fields.pose("base_pose"),
        floor_height=fields.number("floor_height") if "floor_height" in fields else None,
        tcp=tcp,
        wrist=_wrist(fields.section("wrist"), urdf) if "wrist" in fields else None,
        gripper=fields.text("gripper", choices=driven) if "gripper" in fields else None,
        servo=_servo(fields.section("servo")) if "servo" in fields else None,
        settings=fields,
    )
    payload = fields.number("payload", 0.0, low=0)
    return robot.with_payload(payload) if payload else robot


def _find(name_or_path: str, folder: Path) -> Path:
    robots = built_in_robots()
    if name_or_path in robots:
        return robots[name_or_path]
    path = folder / Path(name_or_path).expanduser()
    if path.suffix in (".urdf", ".xacro"):
        raise ConfigError(f"{path} is a URDF; give a YAML file with the line `urdf: {path.name}`")
    if not path.suffix and not path.is_file():
        raise ConfigError(f"{unknown('robot', name_or_path, robots)}, or give a YAML file's path")
    return path.resolve()


def _read(path: Path, extended_by: tuple[Path, ...] = ()) -> Fields:
    """The file over the one that it extends, with the paths that it names made absolute."""
    fields = Fields(read_yaml(path), str(path))
    fields.version(VERSION)
    fields.only(_KEYS)
    if "urdf" in fields:
        urdf = meshes.resolve(fields.text("urdf"), path.parent)
        if urdf is None:
            fields.fail("urdf", f"cannot find {fields.text('urdf')!r} from {path.parent}")
        fields = Fields({"urdf": str(urdf)}, str(path)).over(fields)
    source, _, name = fields.section("sim").text("simulator", "").rpartition(":")
    if source.endswith(".py"):
        simulator = f"{path.parent / Path(source).expanduser()}:{name}"
        fields = Fields({"sim": {"simulator": simulator}}, str(path)).over(fields)
    if "extends" not in fields:
        return fields
    if path in extended_by:
        fields.fail("extends", "leads back to this file")
    return fields.over(_read(_find(fields.text("extends"), path.parent), (*extended_by, path)))


def _possible_modes(has_dynamics: bool, has_tcp: bool) -> list[str]:
    if not has_dynamics:
        return ["position", "custom"]
    return [name for name, mode in MODES.items() if has_tcp or mode.space is not Space.TASK]


def _joint(joint: UrdfJoint, fields: Fields) -> Joint:
    def span(key: str, low: float, high: float) -> tuple[float, float]:
        start, end = fields.vector(key, 2, (low, high)).tolist()
        if not low <= start < end <= high:
            fields.fail(key, f"must be [lower, upper], within [{low:g}, {high:g}]")
        return start, end

    fields.only(_JOINT_KEYS)
    lower, upper = span("range", joint.lower, joint.upper)
    task_lower, task_upper = span("task_range", lower, upper)
    return Joint(
        name=joint.name,
        sliding=joint.type == "prismatic",
        lower=lower,
        upper=upper,
        task_lower=task_lower,
        task_upper=task_upper,
        home=fields.number("home", min(max(0.0, lower), upper), low=lower, high=upper),
        rest=fields.number("rest", low=lower, high=upper) if "rest" in fields else None,
        max_speed=fields.number("max_speed", min(joint.velocity, _DEFAULT_SPEED), low=_TINY),
        max_torque=fields.number("max_torque", joint.effort, low=_TINY),
        armature=fields.number("armature", 0.0, low=0),
        damping=fields.number("damping", joint.damping, low=0),
        friction=fields.number("friction", joint.friction, low=0),
    )


def _wrist(fields: Fields, urdf: Urdf) -> LinkPoint:
    fields.only(("link", "offset"))
    return LinkPoint(fields.text("link", choices=urdf.links), fields.vector("offset", 3, (0, 0, 0)))


def _servo(fields: Fields) -> Servo:
    fields.only(Servo.__dataclass_fields__)
    return Servo(
        stiffness=fields.number("stiffness", low=_TINY),
        back_emf=fields.number("back_emf", 0.0, low=0),
        stall_torque=fields.number("stall_torque", math.inf, low=_TINY),
        slew=fields.number("slew", math.inf, low=_TINY),
        steps_per_turn=fields.integer("steps_per_turn", 4096, low=1),
        delay=fields.number("delay", 0.0, low=0, high=1),
    )
