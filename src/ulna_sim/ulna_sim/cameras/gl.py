"""Finding an OpenGL that works without a display.

MuJoCo fixes its back end when it is imported, and a broken driver can take the process down.
So each back end is tried in a child, before this process imports MuJoCo.
"""

import os
import subprocess
import sys

HINT = (
    "install libegl1, libegl-mesa0 and libgl1-mesa-dri (or libosmesa6), "
    "and in Ulna's folder run pip install '.[cameras]'"
)
_TRIAL = "import mujoco; mujoco.Renderer(mujoco.MjModel.from_xml_string('<mujoco/>'), 8, 8).close()"
_TRIAL_SECONDS = 60


def choose_backend() -> str | None:
    """Set MUJOCO_GL to a back end that renders, and return it. The user's own is the only try."""
    usual = ["egl", "osmesa", "glfw"] if sys.platform == "linux" else ["on"]
    for backend in [os.environ["MUJOCO_GL"]] if os.environ.get("MUJOCO_GL") else usual:
        if _renders(backend):
            os.environ["MUJOCO_GL"] = backend
            return backend
    return None


def _renders(backend: str) -> bool:
    try:
        subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL],
            env=os.environ | {"MUJOCO_GL": backend},
            capture_output=True,
            timeout=_TRIAL_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        return False
    return True
