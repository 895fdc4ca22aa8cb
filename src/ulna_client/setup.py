from setuptools import find_packages, setup

NAME = "ulna_client"

setup(
    name=NAME,
    version="0.2.0",
    description="Script, jog and watch an Ulna robot from any machine, without ROS",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    install_requires=["websockets>=15"],
    extras_require={"tui": ["textual>=3"], "images": ["numpy", "pillow"], "test": ["pytest"]},
    entry_points={"console_scripts": [f"ulna-client = {NAME}.cli:main"]},
)
