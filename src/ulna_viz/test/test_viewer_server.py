import http.client
import socket

import pytest

pytest.importorskip("viser")

import viser
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from ulna_core import ConfigError
from ulna_viz.viewer.server import LocalServer


@pytest.fixture(scope="module")
def server():
    server = LocalServer(0, "--port")
    yield server
    server.stop()


def get(server, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.get_port())
    try:
        connection.request("GET", "/", headers=headers)
        response = connection.getresponse()
        return response, response.read()
    finally:
        connection.close()


def join(server, origin):
    address, version = server.url.replace("http", "ws"), f"viser-v{viser.__version__}"
    return connect(address, origin=origin, subprotocols=[version], proxy=None, max_size=None)


def test_its_own_page_gets_the_scene(server):
    with join(server, server.url) as connection:
        assert connection.recv(60)


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null"])
def test_another_page_is_refused(server, origin):
    with pytest.raises(InvalidStatus) as refusal:
        join(server, origin)
    assert refusal.value.response.status_code == 403
    assert b"only its own page" in refusal.value.response.body


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("[::1]", 200),
        ("other.example", 403),
        ("localhost.example:80", 403),
    ],
)
def test_only_loopback_names_are_answered_but_on_any_port(server, host, status):
    assert get(server, Host=host)[0].status == status


def test_the_page_may_not_be_framed_or_join_another_server(server):
    policy = get(server)[0].getheader("Content-Security-Policy")
    assert "frame-ancestors 'none'" in policy
    assert f"connect-src 'self' ws://127.0.0.1:{server.get_port()} " in policy


def test_a_port_in_use_is_an_error_and_not_a_move_to_the_next():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ConfigError, match=f"port {port}: Address already in use.* --port"):
            LocalServer(port, "--port")


def test_sharing_opens_no_tunnel(server, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("a tunnel was opened"))
    assert server.request_share_url() is None
