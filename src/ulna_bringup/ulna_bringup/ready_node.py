"""Prints `ready`, and each node's note, once every node of the launch has been heard."""

from functools import partial

from std_msgs.msg import String

from ulna_core.ros import qos
from ulna_core.ros.node import UlnaNode, run_node


class ReadyNode(UlnaNode):
    """Waits for the launch's other nodes to announce themselves."""

    def __init__(self) -> None:
        super().__init__("ready")
        self._awaited = self.setting("nodes", "", "full names, comma-separated").split(",")
        self._notes: dict[str, str] = {}
        for name in self._awaited:
            self.create_subscription(
                String, f"{name}/ready", partial(self._hear, name), qos.LATCHED
            )

    def run(self) -> None:
        """Wait for every node, then print their notes and that the launch is ready."""
        while self.running and len(self._notes) < len(self._awaited):
            self.spin_once(0.1)
        if self.running:
            notes = [self._notes[name] for name in self._awaited if self._notes[name]]
            print("\n".join([*notes, "ulna: ready"]), flush=True)

    def _hear(self, name: str, message: String) -> None:
        launch, _, note = message.data.partition(" ")
        if launch == self.launch_id:  # and not a node of the same name from another launch
            self._notes[name] = note


def main() -> None:
    """Run the node."""
    run_node(ReadyNode)


if __name__ == "__main__":
    main()
