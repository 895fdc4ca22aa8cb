"""The token and the self-signed certificate: made once, and kept in the user's folder."""

import ipaddress
import os
import re
import secrets
import socket
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from ulna_core.errors import ConfigError
from ulna_core.files import read_text, write_atomically
from ulna_core.paths import user_dir
from ulna_core.process import locked

LIFETIME = timedelta(days=365)
RENEW_WITHIN = timedelta(days=7)
_SIOCGIFADDR = 0x8915


def kept_token() -> str:
    """$ULNA_TOKEN, or the kept one."""
    token, where = os.environ.get("ULNA_TOKEN"), "ULNA_TOKEN"
    if not token:
        with _locked_folder() as folder:
            path = folder / "token"
            if not path.exists():
                write_atomically(path, f"{secrets.token_urlsafe(18)}\n", 0o600)
            token, where = read_text(path).strip(), str(path)
    if not re.fullmatch(r"[\w-]{16,256}", token, re.ASCII):
        raise ConfigError(
            f"{where} must hold 16 to 256 letters, digits, - or _; remove it to have a token made"
        )
    return token


def kept_certificate(names: Collection[str]) -> Path:
    """A PEM file with a certificate for `names` and its key. A browser is asked to trust each
    new one, so it is made again only when it is damaged, runs out or lacks a name."""
    wanted = {_subject(name) for name in names}
    with _locked_folder() as folder:
        path = folder / "certificate.pem"
        with suppress(OSError, ValueError, TypeError, x509.ExtensionNotFound):
            pem, now = path.read_bytes(), datetime.now(UTC)
            kept = x509.load_pem_x509_certificate(pem)
            key = serialization.load_pem_private_key(pem, None)
            has = set(kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value)
            if kept.not_valid_before_utc <= now < kept.not_valid_after_utc - RENEW_WITHIN:
                if wanted <= has and key.public_key() == kept.public_key():
                    return path
                wanted |= has  # a laptop that moves between networks settles on one certificate
        write_atomically(path, _self_signed(wanted, datetime.now(UTC)), 0o600)
    return path


def own_addresses() -> list[str]:
    """This machine's IPv4 addresses beyond loopback, found without sending anything."""
    found: list[str] = []
    if sys.platform == "linux":
        import fcntl

        with socket.socket() as probe:
            for _, interface in socket.if_nameindex():
                with suppress(OSError):
                    answer = fcntl.ioctl(probe, _SIOCGIFADDR, interface.encode().ljust(256, b"\0"))
                    found.append(socket.inet_ntoa(answer[20:24]))
    else:
        with suppress(OSError):
            found += socket.gethostbyname_ex(socket.gethostname())[2]
    return [address for address in found if not address.startswith("127.")]


def own_names() -> list[str]:
    """Return the names and addresses by which this machine can be reached."""
    name = socket.gethostname().lower()
    names = [name, f"{name.partition('.')[0]}.local"] if name and name.isascii() else []
    return ["localhost", "127.0.0.1", "::1", *names, *own_addresses()]


@contextmanager
def _locked_folder() -> Iterator[Path]:
    """Two servers of one launch start together, and must end up with the same files."""
    folder = user_dir()
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
        except OSError as error:
            raise ConfigError(f"cannot use {folder}: {error.strerror}; set ULNA_HOME") from None
        yield folder


def _subject(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _self_signed(subjects: Collection[x509.GeneralName], now: datetime) -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Ulna")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(sorted(subjects, key=str)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return (certificate.public_bytes(pem) + private).decode()
