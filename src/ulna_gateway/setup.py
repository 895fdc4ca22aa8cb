from pathlib import Path

from setuptools import find_packages, setup

NAME = "ulna_gateway"
NODES = [path.stem for path in Path(NAME).glob("*_node.py")]

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [f"{n.removesuffix('_node')} = {NAME}.{n}:main" for n in NODES]
    },
)
