"""The `leader` node."""

from ulna_core.ros.node import run_component
from ulna_hardware.leader import LeaderComponent


def main() -> None:
    """Run the node."""
    run_component("leader", LeaderComponent)


if __name__ == "__main__":
    main()
