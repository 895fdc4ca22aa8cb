from pathlib import Path

from setuptools import find_packages, setup

NAME = "ulna_bringup"
ROOT = Path("../..")
SHARED = [
    (f"share/{NAME}/{path.parent.relative_to(ROOT)}", [str(path)])
    for folder in ("launch", "config", "urdf", "firmware")
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and path.suffix != ".pyc"
]

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        ("bin", ["scripts/ulna"]),
        *SHARED,
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [f"ready = {NAME}.ready_node:main", f"ulna = {NAME}.cli:main"]
    },
)
