"""The `viewer` node."""

from ulna_core.ros.node import run_component
from ulna_viz.viewer.component import ViewerComponent


def main() -> None:
    """Run the node."""
    run_component("viewer", ViewerComponent)


if __name__ == "__main__":
    main()
