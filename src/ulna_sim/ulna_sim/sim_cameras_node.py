"""The `sim_cameras` node."""

from ulna_core.ros.node import run_component
from ulna_sim.cameras.component import SimCameras


def main() -> None:
    """Run the node."""
    """Run the node."""
    run_component("sim_cameras", SimCameras)


if __name__ == "__main__":
    main()
