"""Finding, reading and checking a scene file."""

import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from ulna_core.cameras import load_camera
from ulna_core.errors import ConfigError, unknown
from ulna_core.files import read_yaml
from ulna_core.geometry import Pose
from ulna_core.paths import share_dir
from ulna_core.robot import RobotConfig
from ulna_core.scene_settings import Condition, Goal, Inside, SceneSettings
from ulna_core.schema import Number, OpenSection, Pair, fail, parse, require_known

EMPTY = "empty"
MAX_OBJECTS, MAX_ROBOTS = 50, 8
_HOLLOW = ("tray", "mesh")
TRAY_SIDES = {"far": (1, 0), "near": (-1, 0), "left": (0, 1), "right": (0, -1)}
"""A tray's walls are named after it and their side."""


class TableSettings(OpenSection):
    """What a robot file's `sim` section says of any scene. Places are (x, y) in metres."""

    table_height: Number = 0.0
    cube: Pair | None = None
    tray: Pair | None = None


@dataclass(frozen=True)
class Scene:
    """A checked scene file. Its frame is the base link of a lone robot."""

    name: str
    path: Path | None
    """None for the empty scene."""
    settings: SceneSettings
    table_height: float | None
    """In metres. None for the empty scene, which has no table."""
    goals: tuple[Goal, ...] = ()
    """What must all hold for success."""
    success_function: str = ""
    """Or else `file.py:function`, with the file's whole path."""

    def with_cameras(self, robot: RobotConfig) -> RobotConfig:
        """Return the robot with the scene's cameras added, and its own changed key by key."""
        cameras = dict(robot.settings.cameras)
        for name, keys in self.settings.cameras.items():
            cameras[name] = {**(cameras.get(name) or {}), **keys}
        return replace(robot, settings=robot.settings.model_copy(update={"cameras": cameras}))

    def neighbours(self, place: str) -> dict[str, Pose]:
        """Return the base links of the scene's other robots, in that of the one at `place`."""
        robots = self.settings.robots
        seen = robots[place].pose.inverse() if place in robots else Pose()
        return {name: seen @ other.pose for name, other in robots.items() if name != place}


def scene_names() -> list[str]:
    """Return the names of the built-in scenes."""
    return [EMPTY, *sorted(path.stem for path in (share_dir() / "config/scenes").glob("*.yaml"))]


def scene_argument(scene: str | PathLike[str]) -> str:
    """Return a built-in scene's name as it is, and a file's path made absolute."""
    if str(scene) in scene_names():
        return str(scene)
    path = Path(scene).expanduser()
    if not path.suffix and not path.is_file():
        raise ConfigError(f"{unknown('scene', str(scene), scene_names())}; or name a scene file")
    return str(path.absolute())


def load_scene(scene: str | PathLike[str], robot: RobotConfig) -> Scene:
    """Return a built-in scene or a scene file, for `robot`. Raises `ConfigError`."""
    name, own = scene_argument(scene), robot.section("sim", TableSettings)
    if name == EMPTY:
        return Scene(name, None, SceneSettings(), None)
    path = share_dir() / f"config/scenes/{name}.yaml" if name in scene_names() else Path(name)
    document = read_yaml(path)
    if not document:
        fail(path, (), "is empty: a scene needs `objects`")
    if name == "cube":
        for key, place in (("cube", own.cube), ("tray", own.tray)):
            document["objects"][key] |= {"at": place} if place else {}
    settings = parse(SceneSettings, document, path)
    _check_names(path, settings, robot)
    height = own.table_height if settings.table.height is None else settings.table.height
    if isinstance(settings.success, str):
        function = _function(path, settings.success)
        loaded = Scene(path.stem, path, settings, height, success_function=function)
    else:
        loaded = Scene(path.stem, path, settings, height, _goals(path, settings))
    for camera in settings.cameras:
        load_camera(replace(loaded.with_cameras(robot), path=path), camera)
    return loaded


def _check_names(path: Path, settings: SceneSettings, robot: RobotConfig) -> None:
    for key, most in (("objects", MAX_OBJECTS), ("robots", MAX_ROBOTS)):
        if len(names := getattr(settings, key)) > most:
            fail(path, key, f"has {len(names)} entries, and the limit is {most}")
        for name in names:
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                fail(path, (key, name), "a name must be a letter, then letters, digits or _")
    trays = [name for name, given in settings.objects.items() if given.tray]
    walls = [f"{name}_{side}" for name in trays for side in TRAY_SIDES]
    for name in settings.objects:
        if name in ("table", "world", "light", *walls, *robot.urdf.links):
            fail(path, ("objects", name), "is the name of the table, a tray's wall or a link")


def _function(path: Path, text: str) -> str:
    file, _, name = text.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        fail(path, "success", f"must be inside, above, near or file.py:function, not {text!r}")
    if not (found := path.parent / Path(file).expanduser()).is_file():
        fail(path, "success", f"there is no file {found}")
    return f"{found}:{name}"


def _goals(path: Path, settings: SceneSettings) -> tuple[Goal, ...]:
    given, goals = settings.success, []
    entries = dict(enumerate(given)) if isinstance(given, list) else {None: given}
    for index, entry in entries.items():
        keys = ["success"] if index is None else ["success", str(index)]
        for kind, goal in parse(Condition, entry, path, *keys).goals.items():
            where = ".".join((*keys, kind))
            role, other = (
                ("container", goal.container)
                if isinstance(goal, Inside)
                else ("target", goal.target)
            )
            require_known(path, f"{where}.object", [goal.object], settings.objects)
            require_known(path, f"{where}.{role}", filter(None, [other]), settings.objects)
            if other == goal.object:
                fail(path, f"{where}.{role}", "must be another object")
            if settings.objects[goal.object].fixed:
                fail(path, f"{where}.object", f"{goal.object} is fixed, so nothing can move it")
            if isinstance(goal, Inside) and settings.objects[goal.container].shape not in _HOLLOW:
                fail(path, f"{where}.container", f"{other} is solid: use a tray or a mesh")
            goals.append(goal)
    return tuple(goals)
