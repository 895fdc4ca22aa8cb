"""The `gateway` node."""

from ulna_core.ros.node import run_component
from ulna_gateway.component import Gateway


def main() -> None:
    """Run the node."""
    run_component("gateway", Gateway)


if __name__ == "__main__":
    main()
