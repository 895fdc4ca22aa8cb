"""`ulna ouro demo`."""

import os
from argparse import Namespace

from ulna_core.errors import MissingExtra, UlnaError
from ulna_ouro.archive import require_new
from ulna_ouro.policy import find_policy
from ulna_ouro.subcommands.console import report
from ulna_sim.cameras import gl


def demo(arguments: Namespace) -> None:
    """Record the whole act as a video."""
    require_new(arguments.output)
    bite, roll = find_policy(arguments.bite, "bite"), find_policy(arguments.roll, "roll")
    if (backend := gl.choose_backend()) is None:
        raise UlnaError(f"MuJoCo cannot render here: {gl.HINT}")
    os.environ["MUJOCO_GL"] = backend  # MuJoCo reads it on import
    try:  # only now, since MuJoCo reads its back end when it is imported
        from ulna_ouro.act import perform
        from ulna_ouro.playback import plant_for
        from ulna_ouro.video import VideoRecorder
    except ModuleNotFoundError:
        raise MissingExtra("the video", "ouro") from None
    plant = plant_for("wave", arguments.seed)
    with VideoRecorder(plant, arguments.output) as video:
        act = perform(plant, bite, roll, video.watch)
    ending = f"bit, rolled {act.rolled_m:.2f} m and {'let go' if act.let_go else 'held on'}"
    story = f"crawled {100 * act.crawled_m:.0f} cm, {ending if act.bit else 'and missed its tail'}"
    report(arguments, act, f"wrote {arguments.output}: it {story}")
