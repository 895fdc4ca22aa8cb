"""The `usb_camera` node."""

from ulna_core.ros.node import run_component
from ulna_hardware.cameras.component import UsbCamera


def main() -> None:
    """Run the node."""
    run_component("usb_camera", UsbCamera)


if __name__ == "__main__":
    main()
