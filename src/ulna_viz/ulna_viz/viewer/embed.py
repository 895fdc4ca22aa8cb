"""The 3D view as HTML that needs no server, so that it also works in a hosted or saved notebook."""

from collections.abc import Sequence
from html import escape

from ulna_client import Box, Description, State
from ulna_core.errors import MissingExtra

try:
    from ulna_viz.viewer import look
    from ulna_viz.viewer.figure import Figure
    from ulna_viz.viewer.server import LocalServer
    from ulna_viz.viewer.stage import Stage
except ModuleNotFoundError as error:
    if error.name != "viser":
        raise
    raise MissingExtra("the 3D view", "labs") from None

FRAME_PERIOD = 1 / 30


def embed(
    description: Description, states: Sequence[State], scenes: Sequence[Sequence[Box]]
) -> str:
    """Return an iframe in which one state can be looked at from all sides, or several played."""
    server = LocalServer(0, "")
    try:
        look.light(server.scene)
        figure = Figure(description.urdf, description.name)
        base = look.pose_of(description.base_position, description.base_quaternion)
        stage = Stage(server.scene, description, figure, base)
        points = figure.points(dict(zip(description.joint_names, states[0].q, strict=True)))
        look.frame(server, points @ base.rotation.T + base.position)
        stage.show(states[0], scenes[0])
        film, shown_at = server.get_scene_serializer(), states[0].time
        for state, scene in zip(states, scenes, strict=True):
            if state.time - shown_at >= FRAME_PERIOD:
                film.insert_sleep(state.time - shown_at)
                stage.show(state, scene)
                shown_at = state.time
        page = film.as_html()
    finally:
        server.stop()
    return f'<iframe srcdoc="{escape(page)}" width="100%" height="400" style="border:0"></iframe>'
