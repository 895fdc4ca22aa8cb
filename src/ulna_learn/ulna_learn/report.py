"""`ulna eval --report`: one HTML file, with the films inside it."""

import base64
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np

from ulna_core import load_robot
from ulna_core.cameras import Camera, camera_names, load_camera
from ulna_core.files import write_atomically
from ulna_learn.evaluation import headline, seeds_by_cause
from ulna_learn.rollouts import TRACE_RATE, Job, Trial
from ulna_sim.cameras import gl

FILM_SIZE = (320, 240)
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
th, td { text-align: left; vertical-align: top; padding: .2rem 1.5rem .2rem 0 }
figure { display: inline-block; vertical-align: top; width: 320px; margin: 0 1rem 1rem 0 }
.failed { color: #b3261e }
"""


def write_report(path: Path, job: Job, trials: Sequence[Trial], films: int) -> None:
    """Write the rate, each failure's seed and cause, and up to `films` films, failures first."""
    facts = {"Policy": job.policy, "Scene": job.scene, "Robot": job.robot}
    facts |= {"Seeds": f"{trials[0].seed} to {trials[-1].seed}"}
    facts |= {name: str(value) for name, value in job.launch_arguments.items()}
    causes = {cause: ", ".join(map(str, seeds)) for cause, seeds in seeds_by_cause(trials).items()}
    failures = [trial for trial in trials if not trial.success]
    successes = [trial for trial in trials if trial.success]
    shown = (failures[: max(films - bool(successes), 1)] + successes)[:films]
    parts = [
        f'<!doctype html><meta charset="utf-8"><title>ulna eval</title><style>{_STYLE}</style>',
        f"<h1>{escape(job.load_scene().settings.task or 'Evaluation')}</h1>",
        f"<p><strong>{headline(trials)}</strong></p>",
        _table(facts),
        f"<h2>Failures, with their seeds</h2>{_table(causes)}" if causes else "",
        f"<h2>Films</h2>{_films(job, shown)}" if shown else "",
    ]
    write_atomically(path, "\n".join(parts))


def _table(rows: dict[str, str]) -> str:
    cells = (f"<tr><th>{escape(key)}<td>{escape(value)}" for key, value in rows.items())
    return f"<table>{''.join(cells)}</table>"


def _films(job: Job, trials: Sequence[Trial]) -> str:
    scene = job.load_scene()
    robot = scene.with_cameras(load_robot(job.robot))
    neighbours = scene.neighbours(next(iter(scene.settings.robots), "")).values()
    cameras = [load_camera(robot, name) for name in camera_names(robot)]
    if not cameras:
        return "<p>There are none, because neither the robot nor the scene has a camera.</p>"
    if (backend := gl.choose_backend()) is None:
        return f"<p>There are none, because no OpenGL library works; {escape(gl.HINT)}</p>"
    from ulna_data.lerobot.video import VideoWriter
    from ulna_sim.cameras.renderer import CameraRenderer

    standing: Camera = min(reversed(cameras), key=lambda each: each.link != robot.base)
    camera, figures = replace(standing, width=FILM_SIZE[0], height=FILM_SIZE[1]), []
    with (
        closing(CameraRenderer(robot, [camera], backend, neighbours)) as renderer,
        tempfile.TemporaryDirectory() as scratch,
    ):
        for trial in trials:
            with closing(
                VideoWriter(file := Path(scratch, "film.mp4"), FILM_SIZE, TRACE_RATE)
            ) as film:
                for moment in trial.trace:
                    renderer.arrange(np.array(moment.q), moment.scene)
                    film.add(last := renderer.jpeg(camera))
            figures.append(_figure(trial, file.read_bytes(), last))
    return "\n".join(figures)


def _figure(trial: Trial, film: bytes, last_frame: bytes) -> str:
    source, poster = (base64.b64encode(data).decode() for data in (film, last_frame))
    caption = f"Seed {trial.seed}, {trial.seconds:.1f} s: {escape(trial.cause or 'succeeded')}"
    return (
        f'<figure><video controls loop muted poster="data:image/jpeg;base64,{poster}" '
        f'src="data:video/mp4;base64,{source}"></video>'
        f'<figcaption class="{"" if trial.success else "failed"}">{caption}</figcaption></figure>'
    )
