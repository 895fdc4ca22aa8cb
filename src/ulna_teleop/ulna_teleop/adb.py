"""A headset on USB: `adb reverse` makes this machine's port the headset's own localhost."""

import asyncio
import re
import shutil
from collections.abc import Callable

LOOK_EVERY = 2.0
ADB_TIMEOUT = 10.0
_HEADSET = re.compile(r"\bmodel:\S*(quest|pico|vive)", re.IGNORECASE)
"""Other devices are left alone: any app on a phone could otherwise reach the arm."""
_ADVICE = {
    "unauthorized": "put the headset on, and allow USB debugging",
    "no": "adb may not open the device; install its udev rules",  # "no permissions"
}


class AdbReverse:
    """Sets up each headset that is plugged in, now or later. `say` tells the user."""

    def __init__(self, port: int, link: str, say: Callable[[str], None]) -> None:
        self._adb, self._port, self._link, self._say = shutil.which("adb"), port, link, say
        self._reversed: set[str] = set()
        self._said: set[str] = set()

    @property
    def possible(self) -> bool:
        """Whether `adb` is installed."""
        return self._adb is not None

    async def watch(self) -> None:
        """Run until cancelled, then undo what was set up."""
        try:
            while self.possible:
                await self.look()
                await asyncio.sleep(LOOK_EVERY)
        finally:
            for serial in self._reversed:
                await self._run("-s", serial, "reverse", "--remove", f"tcp:{self._port}")

    async def look(self) -> None:
        """Set up each headset that has been plugged in since the last look."""
        listed, output = await self._run("devices", "-l")
        news = set() if listed else {f"adb failed: {output}"}
        still_reversed = set()
        for line in output.partition("attached")[2].strip().splitlines():
            serial, state, *_ = *line.split(), "", ""
            if state in _ADVICE:
                news.add(f"{serial}: {_ADVICE[state]}")
            # A serial that is an address is adb over Wi-Fi, where the TLS rules must hold.
            elif state == "device" and _HEADSET.search(line) and not re.search(r"[:.]", serial):
                if problem := await self._reverse(serial):
                    news.add(f"{serial}: adb reverse failed: {problem}")
                else:
                    news.add(f"{serial} is on the cable: in its browser, open {self._link}")
                    still_reversed.add(serial)
        for text in sorted(news - self._said):
            self._say(text)
        self._said, self._reversed = news, still_reversed

    async def _reverse(self, serial: str) -> str:
        """Asked anew each time, since a cable that was out for a moment has lost it."""
        end = f"tcp:{self._port}"
        if f"{end} {end}\n" in (await self._run("-s", serial, "reverse", "--list"))[1] + "\n":
            return ""
        done, output = await self._run("-s", serial, "reverse", end, end)
        return "" if done else output or "no reason given"

    async def _run(self, *words: str) -> tuple[bool, str]:
        assert self._adb is not None
        try:
            process = await asyncio.create_subprocess_exec(
                self._adb,
                *words,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
        except OSError as error:
            return False, str(error)
        try:
            output, _ = await asyncio.wait_for(process.communicate(), ADB_TIMEOUT)
        except TimeoutError:
            return False, "no answer"
        finally:
            if process.returncode is None:
                process.kill()
        return process.returncode == 0, output.decode(errors="replace").strip()
