"""A video of a plant, from a camera that follows it. MUJOCO_GL must be set before the import."""

from contextlib import ExitStack
from pathlib import Path

import av
import mujoco
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ulna_ouro.dimensions import PERIOD
from ulna_ouro.mjcf import mjcf
from ulna_ouro.plant import Plant

WIDTH, HEIGHT = 640, 360
PERIODS_PER_FRAME = 2
_FOLLOW = 0.25
"""The share of the way to the robot that the camera moves in a frame."""


class VideoRecorder(ExitStack):
    """Call `watch` after each period. The MP4 file is complete once the context is left."""

    def __init__(self, plant: Plant, path: Path) -> None:
        super().__init__()
        self._plant, self._periods = plant, 0
        self._model = _dressed(plant)
        self._data = mujoco.MjData(self._model)
        self._renderer = self.enter_context(mujoco.Renderer(self._model, HEIGHT, WIDTH))
        self._camera = mujoco.MjvCamera()
        self._camera.lookat[:] = plant.centre
        self._camera.distance, self._camera.azimuth, self._camera.elevation = 0.5, 115, -18
        self._font = ImageFont.load_default(20)
        self._file = self.enter_context(av.open(str(path), "w", format="mp4"))
        self._stream = self._file.add_stream("h264", round(1 / (PERIOD * PERIODS_PER_FRAME)))
        self._stream.width, self._stream.height, self._stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        self.callback(lambda: self._file.mux(self._stream.encode(None)))

    def watch(self, caption: str) -> None:
        """Count a period, and add a frame with `caption` if one is due."""
        self._periods += 1
        if self._periods % PERIODS_PER_FRAME:
            return
        self._data.qpos[:] = self._plant.data.qpos
        mujoco.mj_forward(self._model, self._data)
        self._camera.lookat += _FOLLOW * (self._plant.centre - self._camera.lookat)
        self._renderer.update_scene(self._data, self._camera)
        image = Image.fromarray(self._renderer.render())
        ImageDraw.Draw(image).text((14, 10), caption, "#222222", self._font)
        frame = av.VideoFrame.from_ndarray(np.asarray(image), format="rgb24")
        self._file.mux(self._stream.encode(frame))


def _dressed(plant: Plant) -> mujoco.MjModel:
    """The same robot under a sky, on a floor of 10 cm squares, by which its travel shows."""
    scenery = """
      <visual>
        <headlight ambient="0.45 0.45 0.45" diffuse="0.35 0.35 0.35" specular="0 0 0"/>
        <quality shadowsize="0" offsamples="2"/>
      </visual>
      <asset>
        <texture type="skybox" builtin="flat" rgb1="0.93 0.95 0.97" rgb2="0.93 0.95 0.97"
                 width="8" height="48"/>
        <texture name="tiles" type="2d" builtin="checker" rgb1="0.93 0.93 0.92"
                 rgb2="0.8 0.81 0.82" width="256" height="256"/>
        <material name="tiles" texture="tiles" texrepeat="10 10" texuniform="true"/>
      </asset>
      <worldbody>
        <light directional="true" dir="0.3 0.4 -1" diffuse="0.45 0.45 0.45" specular="0 0 0"
               castshadow="false"/>
      </worldbody>"""
    spec = mujoco.MjSpec.from_string(mjcf(plant.build).replace("</mujoco>", f"{scenery}</mujoco>"))
    spec.geom("floor").material = "tiles"
    return spec.compile()
