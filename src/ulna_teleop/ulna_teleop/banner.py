"""What the launch prints: the link, its QR code, and how a headset gets there."""

import io

import segno

from ulna_client.proof import is_loopback
from ulna_gateway.access import Access


def usb_link(access: Access, port: int) -> str:
    """The link through `adb reverse`. Empty if the server does not listen on localhost."""
    if not (is_loopback(access.host) or access.host == "0.0.0.0"):
        return ""
    token = f"#token={access.token}" if access.token else ""
    return f"http{'s' * bool(access.tls)}://localhost:{port}/{token}"


def startup_banner(access: Access, port: int, has_adb: bool) -> str:
    """Return what the launch prints: the link, its QR code, and how a headset can reach it."""
    link = access.page_link(port)
    code = io.StringIO()
    segno.make(link, micro=False, error="l").terminal(code, border=2, compact=True)
    if access.public_url:
        advice = f"Point your tunnel at port {port}. Anyone with this link can move the arm."
    elif access.exposed:
        advice = "Open it in the headset's browser, and accept the certificate if it asks."
    else:
        usb = "plug it in by USB" if has_adb else "install adb and plug it in by USB"
        advice = f"For a headset, {usb}, or add teleop_host:=0.0.0.0 for Wi-Fi."
    return f"{code.getvalue()}teleop: {link}\n{advice}"
