"""`ulna view`."""

import argparse
import time
import webbrowser

from ulna_client.errors import ClientError
from ulna_client.options import add_options, connect
from ulna_core import UlnaError


def view(argv: list[str]) -> int:
    """Serve the viewer for a gateway's robots, until Ctrl-C."""
    parser = argparse.ArgumentParser(
        "ulna view",
        description="Show a gateway's robots in this machine's browser, until Ctrl-C.",
        conflict_handler="resolve",
    )
    add_options(parser)
    parser.add_argument("--robot", help="an index or a namespace to show alone (default: all)")
    parser.add_argument("--port", type=int, default=8080, help="the page's; 0 takes a free one")
    parser.add_argument("--open", action="store_true", help="open the page in the browser")
    options = parser.parse_args(argv)
    if not 0 <= options.port <= 65535:
        raise UlnaError(f"--port must be from 0 to 65535, not {options.port}")

    from ulna_viz.viewer.viewer import RATE, Viewer  # slow to import

    try:
        with connect(options, RATE) as client:
            which = int(options.robot) if (options.robot or "").isdecimal() else options.robot
            only = None if which is None else client.description(which).index
            viewer = Viewer(client, options.port, "--port", only)
            try:
                print(f"viewer: {viewer.server.url}", flush=True)
                if options.open:
                    webbrowser.open(viewer.server.url)
                while True:
                    deadline = time.monotonic() + 1 / RATE
                    viewer.update()
                    time.sleep(max(deadline - time.monotonic(), 0))
            finally:
                viewer.close()
    except ClientError as error:
        raise UlnaError(str(error)) from None
