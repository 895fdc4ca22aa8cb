"""NumPy archives (.npz), read without unpickling and written in one step."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ulna_core.errors import ConfigError, one_line
from ulna_core.files import write_atomically

MAX_BYTES = 4 * 1024 * 1024


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Return an archive's arrays by name, or raise `ConfigError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if others := [m.filename for m in members if not m.filename.endswith(".npy")]:
                raise ValueError(f"it holds {others[0]!r}")
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**20} MB")
            return {
                member.filename.removesuffix(".npy"): np.lib.format.read_array(
                    io.BytesIO(archive.read(member)), allow_pickle=False
                )
                for member in members
            }
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:  # zipfile, zlib and NumPy each have many for a damaged file
        raise ConfigError(f"{path} is not an archive of plain arrays ({one_line(error)})") from None


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write arrays by name as a compressed archive."""
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    write_atomically(path, archive.getvalue())


def require_new(path: Path) -> None:
    """Fail before the work whose result goes there, rather than after it."""
    if path.exists():
        raise ConfigError(f"{path} exists: move it away, or choose another name")
    write_atomically(path, b"")
    path.unlink()
