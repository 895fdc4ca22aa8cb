"""The `teleop` node."""

from ulna_core.ros.node import run_component
from ulna_teleop.component import Teleop


def main() -> None:
    """Run the node."""
    run_component("teleop", Teleop)


if __name__ == "__main__":
    main()
