"""Finding an OpenGL that works without a display.

A broken driver can take the process down, so each back end is tried in a child first.
"""

import os
import subprocess
import sys
from functools import cache

HINT = (
    "install libegl1, libegl-mesa0 and libgl1-mesa-dri (or libosmesa6), "
    "and in Ulna's folder run pip install '.[cameras]'"
)
BACKENDS = ("egl", "osmesa", "cgl", "glfw")
"""Each is a module of MuJoCo with a `GLContext`."""
_USUAL = {"linux": ("egl", "osmesa", "glfw"), "darwin": ("cgl",)}.get(sys.platform, ("glfw",))
_TRIAL = "import mujoco; mujoco.Renderer(mujoco.MjModel.from_xml_string('<mujoco/>'), 8, 8).close()"
_TRIAL_SECONDS = 60


def choose_backend() -> str | None:
    """Return one of `BACKENDS` that renders, or None. The user's MUJOCO_GL is the only try."""
    own = os.environ.get("MUJOCO_GL", "").lower()
    if own and own not in BACKENDS:  # `on`, `glx` and their like
        return _USUAL[-1] if _renders(own) else None
    return next(filter(_renders, [own] if own else _USUAL), None)


@cache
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
