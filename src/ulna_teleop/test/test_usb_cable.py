"""`adb reverse`, against a script that answers as adb does."""

import asyncio

import pytest

from ulna_teleop.adb import AdbReverse

ADB = """#!/bin/sh
cd "${0%/*}"
case "$*" in
  "devices -l") printf '* daemon started successfully\\nList of devices attached\\n'
                while read -r line; do echo "$line"; done < devices ;;
  *--list) if [ -s reversed ]; then echo "UsbFfs tcp:8443 tcp:8443"; fi ;;
  *) echo "$*" >> calls; echo yes > reversed ;;
esac
"""
QUEST = "2G0YC1ZF  device usb:1-2 product:eureka model:Quest_3 device:eureka transport_id:1\n"


@pytest.fixture
def adb(tmp_path, monkeypatch):
    (tmp_path / "adb").write_text(ADB)
    (tmp_path / "adb").chmod(0o755)
    (tmp_path / "calls").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_a_headset_is_set_up_once_allowed_and_again_after_a_replug(adb):
    said = []
    cable = AdbReverse(8443, "http://localhost:8443/", said.append)
    for devices in ("", "2G0YC1ZF unauthorized usb:1-2\n", QUEST, QUEST):
        (adb / "devices").write_text(devices)
        asyncio.run(cable.look())
    assert len(said) == 2
    assert "allow USB debugging" in said[0] and "open http://localhost:8443/" in said[1]
    assert (adb / "calls").read_text() == "-s 2G0YC1ZF reverse tcp:8443 tcp:8443\n"
    (adb / "reversed").unlink()
    asyncio.run(cable.look())
    assert (adb / "calls").read_text() == "-s 2G0YC1ZF reverse tcp:8443 tcp:8443\n" * 2


def test_phones_and_adb_over_wifi_are_left_alone_and_the_end_undoes_it(adb):
    others = "R58M device usb:1-1 model:Pixel_8\nheadset:5555 device model:Quest_3\n"
    (adb / "devices").write_text(others + QUEST)

    async def watch():
        told = asyncio.Event()
        task = asyncio.create_task(AdbReverse(8443, "", lambda _: told.set()).watch())
        await told.wait()
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(watch())
    assert (adb / "calls").read_text().splitlines() == [
        "-s 2G0YC1ZF reverse tcp:8443 tcp:8443",
        "-s 2G0YC1ZF reverse --remove tcp:8443",
    ]
