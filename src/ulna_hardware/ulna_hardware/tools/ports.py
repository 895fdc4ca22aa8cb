"""Finding the port that a robot is on, and the kind of link behind it."""

from contextlib import suppress

from ulna_core import HardwareError
from ulna_hardware import port as usb
from ulna_hardware.feetech.packets import BAUD
from ulna_hardware.feetech.scan import anyone_there
from ulna_hardware.tools.prompter import Prompter

_WAVESHARE = (usb.ADAPTER_VENDOR, 0x55D3)


def find_port(prompter: Prompter) -> str:
    """Return the only likely port, or else the one that goes when its owner unplugs it."""
    if len(likely := usb.likely_ports()) == 1:
        return likely[0]
    if not likely:
        raise HardwareError("this host has no USB serial port: plug in the arm's adapter")
    before = usb.usb_ports()
    prompter.ask("There are several ports. Unplug this arm's USB cable, then press Enter.")
    others = usb.usb_ports()
    if len(before) - len(others) != 1:
        raise HardwareError("no single port went away: name it with --port")
    prompter.ask("Plug it in again, then press Enter.")
    return usb.only_port([port.path for port in others])


def is_bus_adapter(path: str) -> bool:
    """Whether servos answer on a port directly, or it is the usual adapter with none powered."""
    port = usb.SerialPort(path, BAUD)
    with suppress(HardwareError, ImportError):  # the tool itself will say what is wrong
        try:
            port.open()
            return anyone_there(port) or (port.name, *_WAVESHARE) in usb.usb_ports()
        finally:
            port.close()
    return False
