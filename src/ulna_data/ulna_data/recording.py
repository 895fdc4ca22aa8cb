"""A recording: a bag's folder, with what Ulna stores beside the data. See docs/recording.md."""

import glob
import itertools
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import yaml

from ulna_core import ConfigError, RobotConfig, UlnaError, load_robot, process
from ulna_core.files import read_yaml, write_atomically
from ulna_core.schema import (
    OpenSection,
    Text,
    Version,
    one_of,
    parse,
)
from ulna_data import episodes
from ulna_data.episodes import EpisodeSpan, Outcome

MANIFEST, ROBOT, URDF, SETTINGS = "recording.yaml", "robot.yaml", "robot.urdf", "settings.yaml"
VERSION = 1
GAP = 2 * 10**9
"""ns between a recording and what is added to it on a simulated clock."""


class Busy(UlnaError):
    """A recorder is writing to the folder."""


class _ManifestFile(OpenSection):
    version: Version = VERSION
    session: Text = ""
    state: Annotated[Text, one_of(("open", "closed"))]
    interruptions: tuple[Text, ...] = ()


@dataclass
class Manifest:
    """recording.yaml."""

    session: str
    """Names the launch that records, so that only its own restarted recorder may carry on."""
    state: str = "open"
    """`closed` once the bag is sealed. `open` with no recorder at work means that it was killed."""
    interruptions: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> "Manifest | None":
        """Return a folder's manifest, or None if it is no recording."""
        path = folder / MANIFEST
        if not path.is_file():
            return None
        file = parse(_ManifestFile, read_yaml(path), path)
        return cls(file.session, file.state, list(file.interruptions))

    def save(self, folder: Path) -> None:
        """Replace the folder's manifest."""
        write_atomically(folder / MANIFEST, _yaml({"version": VERSION, **asdict(self)}))


def require_unused(folder: Path, *, resume: bool = False) -> None:
    """Refuse a folder that holds anything but, with `resume`, an earlier recording."""
    try:
        if not folder.exists() or not any(folder.iterdir()):
            return
    except OSError as error:
        raise ConfigError(f"cannot record to {folder}: {error.strerror}") from None
    if not (folder / MANIFEST).is_file():
        raise ConfigError(f"{folder} already exists and is not empty; name a new folder")
    if not resume:
        raise ConfigError(
            f"{folder} already exists and holds a recording; name a new folder, or add to this "
            "one with resume:=true (`ulna record --resume`)"
        )


def require_same_robot(folder: Path, name: str, joints: Sequence[str]) -> None:
    """All of a recording is read with one robot, so no other may be added to it."""
    if not (folder / ROBOT).is_file():
        return
    stored = load_robot(folder / ROBOT)
    if stored.name != name:
        difference = f"of {stored.name}, and this robot is {name}"
    elif set(stored.names) != set(joints):
        difference = f"with the joints {', '.join(stored.names)}, not {', '.join(joints)}"
    else:
        return
    raise ConfigError(f"{folder} holds a recording {difference}; name a new folder")


@contextmanager
def locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Be the folder's only writer. The lock ends with the process, however that ends."""
    with ExitStack() as stack:
        try:
            stack.enter_context(process.locked(folder, wait=wait))
        except BlockingIOError:
            raise Busy(f"{folder} is being recorded") from None
        yield


def last_arrival(folder: Path) -> int:
    """Return when the bag's last message came, in ns; 0 if the folder holds no recording."""
    # A launch imports this module, and its Python may lack the MCAP library.
    from ulna_data.bag.mcap_file import McapFile
    from ulna_data.bag.reader import storage_files

    files = storage_files(folder) if (folder / MANIFEST).is_file() else []
    return next(filter(None, (McapFile(f, salvage=True).contents.end for f in files[::-1])), 0)


def wind_up(folder: Path, listed: list[EpisodeSpan], *, killed: bool) -> str:
    """Mark an episode that was left running, in `listed` alone. Returns what was lost, if any."""
    last = last_arrival(folder)
    losses = []
    if killed:
        when = f"at {clock_time(last)}" if last else "before its first message"
        losses.append(f"the recording was cut off {when}, and at most its last second is lost")
    for index, episode in enumerate(listed):
        if episode.outcome is Outcome.RECORDING:
            listed[index] = episode.cut_off(last)
            losses.append(f"episode {episode.number} is incomplete")
    return "; ".join(losses)


def seal(folder: Path, manifest: Manifest, listed: list[EpisodeSpan]) -> None:
    """Repair and list the bag's files, and mark the recording as closed."""
    from ulna_data.bag import writer

    writer.seal(folder)
    episodes.save(folder, listed)
    replace(manifest, state="closed").save(folder)


def remove(folder: Path) -> None:
    """Delete what a recorder has put in the folder, and nothing else."""
    bag = (path.name for path in folder.glob(f"{glob.escape(folder.resolve().name)}_*.mcap"))
    calibrations = (path.name for path in folder.glob("calibration*"))
    for name in (*bag, *calibrations, ROBOT, URDF, SETTINGS, episodes.NAME, MANIFEST):
        (folder / name).unlink(missing_ok=True)


def clock_time(nanoseconds: int) -> str:
    """Return Unix time in ns as a local date and time."""
    return datetime.fromtimestamp(nanoseconds / 1e9).astimezone().isoformat(" ", "milliseconds")


def store_robot(folder: Path, robot: RobotConfig) -> None:
    """A robot file that stands alone: what it extends is merged in, and its payload attached."""
    written = robot.settings.as_written()
    values = {key: value for key, value in written.items() if key not in ("extends", "payload")}
    values["name"] = robot.name

    def files(number: str) -> dict[str, str]:
        urdf = _numbered(URDF, number)
        return {urdf: robot.urdf.text, _numbered(ROBOT, number): _yaml(values | {"urdf": urdf})}

    _store_once(folder, files)


def store_settings(folder: Path, sections: Mapping[str, Mapping[str, Any]]) -> None:
    """Write settings.yaml, or a numbered one if a different one is there."""
    text = _yaml({"version": VERSION, **sections})
    _store_once(folder, lambda number: {_numbered(SETTINGS, number): text})


def store_calibration(folder: Path, source: Path) -> None:
    """Copy the file, unless this very text is there. A later, different one gets a number."""
    stored = sorted(folder.glob("calibration*"))
    if all(path.read_bytes() != source.read_bytes() for path in stored):
        number = f"-{len(stored) + 1}" if stored else ""
        shutil.copyfile(source, folder / f"calibration{number}{source.suffix}")


def _store_once(folder: Path, files: Callable[[str], Mapping[str, str]]) -> None:
    """Write these texts, by name, under the first number at which they would replace no other."""
    for count in itertools.count(1):
        texts = files(f"-{count}" if count > 1 else "")
        wanted = {folder / name: text.encode() for name, text in texts.items()}
        if all(path.read_bytes() == data for path, data in wanted.items() if path.exists()):
            break
    for path, data in wanted.items():
        if not path.exists():
            write_atomically(path, data)


def _numbered(name: str, number: str) -> str:
    return name.replace(".", f"{number}.")


def _yaml(document: Mapping[str, Any]) -> str:
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
