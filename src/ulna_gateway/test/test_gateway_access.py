import asyncio
import stat
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest
from cryptography import x509
from websockets.datastructures import Headers
from websockets.http11 import Request
from websockets.sync.server import serve

from ulna_client import Rejected, connector
from ulna_client.connector import Connector
from ulna_client.proof import CHALLENGE_HEADER, PROOF_HEADER, proof
from ulna_core import ConfigError
from ulna_core.paths import user_dir
from ulna_gateway import credentials
from ulna_gateway.access import Access

TUNNEL = "https://arm.example"


def reason(access, path="/", host="127.0.0.1:8710", **headers):
    named = {key.replace("_", "-"): value for key, value in headers.items()}
    refusal = access.check(Request(path, Headers(Host=host, **named)))
    return refusal.reason if refusal else ""


@pytest.mark.parametrize("host", ["127.0.0.1:8710", "localhost:9000", "[::1]:8710"])
def test_loopback_needs_no_secret_and_makes_none(host):
    assert reason(Access(), host=host) == reason(Access(), host=host, Origin=f"http://{host}") == ""
    assert not user_dir().exists()


@pytest.mark.parametrize(
    "origin", ["https://other.example", "http://127.0.0.1:8080", "null", "", "http://[", TUNNEL]
)
def test_a_foreign_origin_is_refused(origin):
    assert "foreign Origin" in reason(Access(), Origin=origin)


@pytest.mark.parametrize("host", ["other.example", "localhost.example", "a@localhost", "", "x:y"])
def test_a_foreign_host_is_refused_even_from_its_own_page(host):
    assert "foreign Host" in reason(Access(), host=host, Origin=f"http://{host}")


def test_a_tunnel_must_be_named_and_then_everyone_needs_the_token():
    assert "public_url" in reason(Access(), X_Forwarded_For="192.0.2.1")
    access = Access(public_url=TUNNEL)
    with_token = f"/?token={access.token}"
    assert access.tls is None
    assert access.page_link(8443) == f"{TUNNEL}/#token={access.token}"
    assert "a token is needed" in reason(access)
    assert "wrong token" in reason(access, "/?token=gü%ff")
    assert reason(access, with_token, host="arm.example", Origin=TUNNEL) == ""
    assert reason(access, Authorization=f"Bearer {access.token}", Origin=TUNNEL) == ""
    assert "foreign Host" in reason(access, with_token, host="other.example")
    assert "foreign Origin" in reason(access, with_token, Origin="http://arm.example")


def test_beyond_loopback_there_is_tls_and_a_token_and_both_are_kept():
    first, second = Access("0.0.0.0"), Access("0.0.0.0")
    assert (first.token, first.tls.certificate) == (second.token, second.tls.certificate)
    assert first.url(8710).startswith("wss://")
    assert "a token is needed" in reason(first)
    for path in user_dir().iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    for certificate, refusal in ((first.tls.certificate, ""), (b"another", "wrong token")):
        shown = {PROOF_HEADER: proof(first.token, "client", certificate)}
        assert reason(first, host="192.0.2.7:8710", **shown).partition(":")[0] == refusal


@pytest.mark.parametrize("flaw", ["expired", "lacks a name", "damaged", "has no key"])
def test_an_unfit_certificate_is_made_again(flaw):
    path = credentials.kept_certificate(["localhost"])
    names = ["localhost", "192.0.2.7"] if flaw == "lacks a name" else ["localhost"]
    if flaw == "expired":
        long_ago = datetime.now(UTC) - timedelta(days=400)
        path.write_text(credentials._self_signed([x509.DNSName("localhost")], long_ago))
    elif flaw != "lacks a name":
        path.write_text("" if flaw == "damaged" else path.read_text().split("-----BEGIN PRIV")[0])
    before = path.read_bytes()
    after = credentials.kept_certificate(names).read_bytes()
    made = x509.load_pem_x509_certificate(after)
    subjects = made.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert after != before
    assert made.not_valid_after_utc > datetime.now(UTC) + timedelta(days=300)
    assert {str(subject.value) for subject in subjects} == set(names)
    assert credentials.kept_certificate(names).read_bytes() == after


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"public_url": "http://arm.example"}, "must be https"),
        ({"host": ""}, "host must be"),
        ({"key": "key.pem"}, "needs its certificate"),
        ({"certificate": "missing.pem"}, "cannot read missing.pem"),
        ({"certificate": __file__}, "must be a PEM certificate"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ConfigError, match=cause):
        Access(**settings)


def test_a_weak_token_is_not_used(monkeypatch):
    monkeypatch.setenv("ULNA_TOKEN", "1234")
    with pytest.raises(ConfigError, match="16 to 256"):
        Access(public_url=TUNNEL)


def while_serving(access, dial):
    async def greet(connection):
        await connection.send("hello")

    async def run():
        async with await access.serve(greet, 0) as server:
            return await asyncio.to_thread(dial, server.sockets[0].getsockname()[1])

    return asyncio.run(run())


def first_message(url, token=None, local=False):
    with Connector(url, token, 60, 30, local).open() as socket:
        return socket.recv()


def greeting(access, scheme, token=None, local=False):
    return while_serving(
        access, lambda port: first_message(f"{scheme}://127.0.0.1:{port}", token, local)
    )


@pytest.fixture
def secure():
    return Access(certificate=str(credentials.kept_certificate(["127.0.0.1"])))


def test_the_token_alone_opens_a_self_signed_server(secure):
    assert greeting(secure, "wss", secure.token) == "hello"
    assert greeting(secure, "ws", local=True) == "hello"
    for scheme, token, cause in (
        ("ws", secure.token, "plain text is refused"),
        ("wss", None, "a token is needed"),
        ("wss", "not-the-right-token", "wrong token"),
    ):
        with pytest.raises(Rejected, match=cause):
            greeting(secure, scheme, token)


def test_a_trusted_certificate_is_verified_as_usual(secure, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(user_dir() / "certificate.pem"))
    secure.tls.certificate = b"so that no proof can pass"
    assert greeting(secure, "wss", secure.token) == "hello"


def test_the_client_leaves_a_server_that_does_not_know_the_token(secure):
    token, secure.token = secure.token, ""
    with pytest.raises(Rejected, match="does not know the token"):
        greeting(secure, "wss", token)


@pytest.fixture(params=["kept", "given"])
def without_a_url(request, monkeypatch):
    """Dials a port as if it were the default one, with the kept token or with it as an argument."""

    def dial(port):
        monkeypatch.setattr(connector, "DEFAULT_URL", f"ws://127.0.0.1:{port}")
        return first_message(None, credentials.kept_token() if request.param == "given" else None)

    return dial


def answer_to(challenge, port, **headers):
    with closing(HTTPConnection("127.0.0.1", port)) as server:
        server.request("GET", "/", headers={CHALLENGE_HEADER: challenge, **headers})
        return server.getresponse().getheader(PROOF_HEADER, "")


@contextmanager
def another_program(heard, gateway_port):
    """It asks for the token, and has the real gateway answer any challenge for it."""

    def refuse(connection, request):
        heard.append(request.serialize().decode())
        response = connection.respond(401, "a token is needed")
        if challenge := request.headers.get(CHALLENGE_HEADER):
            response.headers[PROOF_HEADER] = answer_to(challenge, gateway_port)
        return response

    with serve(None, "127.0.0.1", 0, process_request=refuse) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.socket.getsockname()[1]


def test_a_client_without_a_url_reaches_its_own_gateway(without_a_url, secure):
    for access in (Access(), Access(public_url=TUNNEL), secure):
        assert while_serving(access, without_a_url) == "hello"


def test_a_client_without_a_url_keeps_its_token_from_another_program(without_a_url):
    access, heard = Access(public_url=TUNNEL), []

    def dial(gateway_port):
        with another_program(heard, gateway_port) as port:
            without_a_url(port)

    with pytest.raises(Rejected, match="was not sent"):
        while_serving(access, dial)
    assert len(heard) == 2 and access.token not in "".join(heard)


def test_a_challenge_from_beyond_the_tunnel_gets_no_answer():
    def dial(port):
        ways = {}, {"Host": "arm.example"}, {"X-Forwarded-For": "192.0.2.1"}
        return [len(answer_to("1234", port, **headers)) for headers in ways]

    assert while_serving(Access(public_url=TUNNEL), dial) == [64, 0, 0]


def test_a_taken_port_is_named():
    async def run():
        async with await Access().serve(None, 0) as server:
            await Access().serve(None, server.sockets[0].getsockname()[1])

    with pytest.raises(ConfigError, match="the port is taken"):
        asyncio.run(run())
