import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ulna_hardware.emulation.fault_socket import FaultSocket, inject


def test_it_serves_from_a_deep_folder_and_keeps_no_temporary_one(tmp_path, monkeypatch):
    link = tmp_path / ("deep" * 40) / "arm"
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        monkeypatch.setattr(tempfile, "tempdir", scratch)
        killed, faults = FaultSocket(link, str.lower), FaultSocket(link, str.upper)
        pool.submit(faults.answer)
        assert inject(link, "unplug") == "UNPLUG\n"
        assert not any(Path(scratch).iterdir())
    assert stat.S_IMODE(link.with_suffix(".faults").stat().st_mode) == 0o600
    faults.close()
    killed.close()
    assert list(link.parent.iterdir()) == []
