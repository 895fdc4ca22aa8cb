"""Recording: one recorder and one bag for each robot."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_core import ConfigError
from ulna_core.scene_file import load_scene
from ulna_data.recording import require_same_robot, require_unused

ARGUMENTS = (
    Argument("record", "", "a new folder to record a bag and episodes to"),
    Argument("task", "", "what the recorded episodes show; by default the scene's task"),
    Argument("resume", "false", "add to the recording in that folder", FLAG),
    Argument("record_topics", "", "further topics to record, comma-separated"),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Return the recorders that `record:=` asks for."""
    folder = setup.text("record")
    if folder.lower() == "true":
        raise ConfigError("record takes a folder, as in record:=runs/first")
    if folder.lower() in ("", "false"):
        if setup.flag("resume") or setup.text("task") or setup.text("record_topics"):
            raise ConfigError("resume, task and record_topics need record:=FOLDER")
        return []
    parameters = {
        "task": setup.text("task") or _scene_task(setup),
        "topics": setup.text("record_topics"),
    }
    # Recordings are shared, and a tunnel's address may have been pasted with its token.
    stored = {name: value for name, value in setup.values.items() if value and name != "public_url"}
    parameters |= {f"launch.{name}": value for name, value in stored.items()}
    specs = recorder_nodes(
        Path(setup.path("record")), setup.namespaces, setup.flag("resume"), parameters
    )
    for spec in specs:  # the recorder would refuse too, but only once the robot has started
        require_same_robot(Path(spec.parameters["folder"]), setup.robot.name, setup.robot.names)
    return specs


def _scene_task(setup: Setup) -> str:
    """A resumed recording goes on with its own last task."""
    scene = setup.values.get("scene")
    return (
        load_scene(scene, setup.robot).settings.task if scene and not setup.flag("resume") else ""
    )


def recorder_nodes(
    folder: Path, namespaces: Sequence[str], resume: bool, parameters: Mapping[str, Any]
) -> list[NodeSpec]:
    """A lone robot's bag is the folder itself. Several get a folder each within it."""
    specs = []
    for namespace in namespaces:
        own = folder / namespace.replace("/", "_") if len(namespaces) > 1 else folder
        require_unused(own, resume=resume)
        place = {"folder": str(own.absolute()), "session": uuid.uuid4().hex, "resume": resume}
        specs.append(NodeSpec("ulna_data", "recorder", namespace, {**parameters, **place}))
    return specs
