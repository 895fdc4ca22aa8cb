"""The plan in the terms of `ros2 launch`.

That runs on the system's Python, while Ulna's pip dependencies are in the one that colcon ran on.
Reading a robot file needs some of them, and the system's own may be too old, so importing this
package borrows them from there.
"""

import os
import subprocess
import sys
from pathlib import Path


def _borrow_the_nodes_packages() -> None:
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    scripts = (Path(prefix, "lib/ulna_bringup/ready") for prefix in prefixes if prefix)
    if script := next(filter(Path.is_file, scripts), None):
        python = script.read_text(encoding="utf-8").partition("\n")[0].removeprefix("#!")
        query = "import sysconfig; print(sysconfig.get_path('purelib'))"
        if python != sys.executable:
            sys.path.insert(0, subprocess.check_output([python, "-c", query], text=True).strip())


_borrow_the_nodes_packages()
