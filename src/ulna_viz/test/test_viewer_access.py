"""The viewer keeps to the rules of the gateway on loopback."""

import pytest

pytest.importorskip("viser")

from websockets.datastructures import Headers
from websockets.http11 import Request

from ulna_viz.viewer.server import objection


@pytest.mark.parametrize("name", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host"])
def test_a_proxy_that_puts_localhost_in_host_is_refused(name):
    headers = {"Host": "localhost:8080"}
    assert objection(Request("/", Headers(headers))) is None
    assert "only to localhost" in objection(Request("/", Headers(headers | {name: "192.0.2.1"})))
