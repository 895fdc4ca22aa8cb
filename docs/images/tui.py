"""Draw tui.png: the terminal UI after a few jogs, with compensation going off and on.

PYTHONPATH=src/ulna_bringup/test .venv/bin/python docs/images/tui.py
"""

import asyncio
import re
from pathlib import Path

from browser import open_page
from processes import TIMEOUT
from ros_domain import Domain
from ulna_client import Robot
from ulna_client.tui.app import Console


async def screenshot(robot):
    app = Console(robot)
    async with app.run_test(size=(80, 24)) as pilot:
        for key in "4j+5j--4-5":
            await pilot.press(key)
            await asyncio.sleep(0.8)
        return app.export_screenshot(title="ulna tui")


def main():
    with Domain() as domain:
        url = f"ws://127.0.0.1:{domain.launch('sim').given['port']}"
        with Robot(url, timeout=TIMEOUT) as robot:
            robot.state()
            picture = asyncio.run(screenshot(robot))
    with open_page(900, 700) as page:
        page.set_content(re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL))
        page.locator("svg").screenshot(path=Path(__file__).with_suffix(".png"))


if __name__ == "__main__":
    main()
