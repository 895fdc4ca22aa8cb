"""Makes sort.gif: the expert in the scene `sort`. It needs the `meshes` and `learn` extras.

.venv/bin/python docs/images/sort.py
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import ulna
from ulna_client.policy import Runner
from ulna_core import load_robot
from ulna_core.cameras import Camera
from ulna_core.geometry import Pose
from ulna_learn.expert import Expert
from ulna_sim.cameras.gl import choose_backend
from ulna_sim.cameras.renderer import CameraRenderer

SIZE, FINER = (560, 330), 2
EYE, LOOK_AT = np.array((0.6, -0.3, 0.37)), np.array((0.15, 0.0, 0.085))
STEPS_A_FRAME, SPEED = 4, 2


def moments():
    """Yield the joints and the scene, until the task is done."""
    with ulna.simulate(scene="sort", plant="servo", seed=1) as robot:
        runner = Runner(robot, Expert(scene="sort"))
        runner.set_mode()
        while not runner.rollout.finished:
            yield robot.state().q, robot.scene()
            for _ in range(STEPS_A_FRAME):
                runner.step()
                robot.sleep(1 / runner.rate)
        assert robot.success()


def with_meshes():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "arm.urdf").write_text(load_robot("so101").description(with_meshes=True))
        Path(folder, "arm.yaml").write_text("{extends: so101, urdf: arm.urdf}")
        return load_robot(Path(folder, "arm.yaml"))


def main():
    ahead = (LOOK_AT - EYE) / np.linalg.norm(LOOK_AT - EYE)
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    pose = Pose(EYE, np.column_stack((right, np.cross(ahead, right), ahead)))
    size = (FINER * side for side in SIZE)
    camera = Camera("view", "base_link", pose, 0.62, *size, 30, None, None)
    renderer, frames = CameraRenderer(with_meshes(), [camera], choose_backend()), []
    for q, scene in moments():
        renderer.arrange(np.array(q), scene)
        frames.append(Image.fromarray(renderer.render(camera)).reduce(FINER))
    renderer.close()
    palette = frames[0].quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [1000 * STEPS_A_FRAME / 30 / SPEED] * len(rest) + [1000]
    first.save(Path(__file__).with_suffix(".gif"), append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
