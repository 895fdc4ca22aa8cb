"""Simulated robots: inside the manager, or in nodes of their own."""

import uuid

from ulna_bringup.description import FLAG, Argument, NodeSpec, Setup
from ulna_bringup.manager_spec import backend, manager_node
from ulna_core import ConfigError
from ulna_core.pacer import MAX_SPEED, MIN_SPEED
from ulna_core.scene_file import load_scene, scene_argument, scene_names

ARGUMENTS = (
    Argument("plant", "torque", "what the joints take", ("torque", "servo"), ("sim",)),
    Argument("scene", "empty", f"{', '.join(scene_names())} or a scene file"),
    Argument("seed", "", "a whole number that draws the scene's start"),
    Argument("servo", "auto", "the servo model; auto asks the hardware, or else the robot file"),
    Argument("imperfect", "false", "add backlash and sensor noise to the servos", FLAG),
    Argument("payload", "0", "kg at the TCP that the controller is not told of", kinds=("sim",)),
    Argument("sim_node", "false", "run the plant as a node of its own", FLAG, ("sim",)),
    Argument("speed", "1.0", "simulated seconds per second; needs use_sim_time", kinds=("sim",)),
)


def nodes(setup: Setup) -> list[NodeSpec]:
    """Return a manager for each simulated robot and, with `sim_node`, its plant."""
    if setup.kind != "sim":
        return []
    speed = setup.number("speed", MIN_SPEED, MAX_SPEED)
    if speed != 1 and not setup.flag("use_sim_time"):
        raise ConfigError("a speed other than 1 needs use_sim_time:=true")
    if speed > 1 and setup.flag("sim_node"):
        raise ConfigError("a speed above 1 would stretch the loop delay; drop sim_node:=true")
    specs, world = [], _shared_world(setup)
    for namespace in setup.namespaces:
        first = namespace == setup.namespaces[0]
        plant = _simulator(setup, {"world": world, "place": namespace} if world else {})
        plant |= {"owns_clock": first, "speed": speed if first else 1.0}
        if setup.text("seed"):
            plant["seed"] = setup.whole("seed")
        if setup.flag("sim_node"):
            parameters = plant | {"robot": str(setup.robot.path)}
            specs.append(NodeSpec("ulna_sim", "sim", namespace, parameters, on_exit="end"))
            plant = backend("ulna_control.ros.topic_hardware:TopicHardware", {})
        specs.append(manager_node(setup, namespace, plant | {"enable": True}))
    return specs


def _shared_world(setup: Setup) -> str:
    """A name for the one world of this launch, if its scene places several robots."""
    scene = load_scene(setup.text("scene"), setup.robot)
    if not (places := list(scene.settings.robots)):
        return ""
    if set(setup.namespaces) != set(places):
        raise ConfigError(f"the scene {scene.name} needs namespace:={','.join(places)}")
    for name in ("ros", "sim_node"):
        if setup.flag(name):
            raise ConfigError(
                f"the robots of the scene {scene.name} share a world, which runs only as one "
                f"process without ROS: drop {name}:=true, and reach them with `ulna.connect()`"
            )
    return f"world-{uuid.uuid4().hex}"


def _simulator(setup: Setup, sharing: dict[str, str]) -> dict[str, object]:
    """Ulna's own, unless the robot file names another, which is given only what was changed."""
    options = {
        "plant": setup.text("plant"),
        "scene": scene_argument(setup.text("scene")),
        "payload": setup.number("payload", 0, 1000),
        "servo": setup.text("servo"),
        "imperfect": setup.flag("imperfect"),
    }
    defaults = {"plant": "torque", "scene": "empty", "payload": 0}
    defaults |= {"servo": "auto", "imperfect": False}
    changed = {key: value for key, value in options.items() if value != defaults[key]}
    return backend(setup.robot.simulator, changed | sharing)
