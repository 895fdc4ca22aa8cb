"""The `recorder` node: one robot's topics to a bag, and the episode services."""

from ulna_core import ConfigError
from ulna_core.ros.node import UlnaNode, run_component
from ulna_data.component import RecorderComponent
from ulna_data.ros.subscriptions import RawSubscriptions


def _recorder(node: UlnaNode) -> RecorderComponent:
    if (claim := node.claim_role("recorder")) is None:
        raise ConfigError(f"a recorder is already running in {node.get_namespace()}")
    node.context.on_shutdown(claim.close)
    return RecorderComponent(node, RawSubscriptions(node))


def main() -> None:
    """Run the node."""
    run_component("recorder", _recorder)


if __name__ == "__main__":
    main()
