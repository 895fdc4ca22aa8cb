"""`ulna export`: a recording's kept episodes as a LeRobot dataset."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tqdm import tqdm

from ulna_core import ConfigError
from ulna_core.errors import unknown
from ulna_data.bag.storage import ALWAYS, BagError
from ulna_data.episodes import EpisodeSpan, Outcome
from ulna_data.lerobot import actions, video
from ulna_data.lerobot.dataset import ENVIRONMENT, DatasetWriter, Frame
from ulna_data.resample import Capture, Resampled
from ulna_data.run import Run

_LEROBOT_NAMES = {"so101": "so_follower"}


@dataclass(frozen=True)
class Exported:
    """`index` is the episode's in the dataset, and `number` its own in the recording."""

    index: int
    number: int
    task: str
    frames: int
    uncommanded_frames: int
    captures: list[Capture]
    units: dict[str, list[float]]
    simulated: bool | None
    """None if the bag has no `status` to tell."""
    action: str | None
    """`reference` or `servo_goal`. None if the bag has no `status` to tell."""
    success: bool | None
    """Whether the scene's success test held at its end. None without a test."""


@dataclass(frozen=True)
class Export:
    """What was written, and what the user should know of it."""

    fps: int
    episodes: list[Exported]
    warnings: list[str]


def export(
    run: Run,
    output: Path,
    *,
    fps: int = 30,
    task: str = "",
    cameras: Sequence[str] | None = None,
    environment: bool = True,
    progress: bool = False,
) -> Export:
    """Write a dataset at `output`, which appears only once it is whole.

    `task` is for episodes that have none. `environment` keeps a simulated scene's poses.
    """
    if output.exists() and not (output.is_dir() and not any(output.iterdir())):
        raise ConfigError(f"{output} already exists; name a new folder")
    cameras = run.cameras if cameras is None else list(dict.fromkeys(cameras))
    for camera in cameras:
        if camera not in run.cameras:
            raise BagError(f"{run.path}: {unknown('camera', camera, run.cameras)}")
    warnings, planned = [], []
    for episode in _chosen(run, task):
        try:
            planned.append((episode, Resampled(run, episode.window, cameras, fps)))
        except BagError as why:
            warnings.append(f"episode {episode.number} is left out: {why}")
    if not planned:
        raise _nothing(run, warnings)
    reset = (episode for episode, resampled in planned if resampled.was_reset)
    warnings += [f"episode {e.number} spans a reset, at which its frames jump" for e in reset]
    simulated = [str(episode.number) for episode, resampled in planned if resampled.simulated]
    if simulated and any(resampled.simulated is False for _, resampled in planned):
        warnings.append(f"hardware is mixed with the simulated episodes {', '.join(simulated)}")
    if not run.has("status"):
        warnings.append(
            "the bag has no `status`, so a calibrated arm's own units and all interventions "
            "are unknown: the units are nominal, and no frame is flagged"
        )
    unfinished = (e for e in run.episodes if e.outcome in (Outcome.INCOMPLETE, Outcome.RECORDING))
    warnings += [f"episode {e.number} is left out: it is incomplete" for e in unfinished]
    layouts = {resampled.environment if environment else () for _, resampled in planned}
    if len(layouts) > 1:
        warnings.append(
            f"the episodes' scenes have different objects, so there is no {ENVIRONMENT}"
        )
    poses = layouts.pop() if len(layouts) == 1 else ()
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".ulna-") as scratch:
            draft = Path(scratch, output.name)
            exported = _write(run, draft, planned, fps, poses, progress, warnings)
            draft.replace(output)
    except OSError as error:
        raise ConfigError(f"cannot write {output}: {error.strerror or error}") from None
    return Export(fps, exported, warnings + [w for e in exported for w in _warnings(e, fps)])


def _nothing(run: Run, warnings: Sequence[str]) -> BagError:
    causes = [warning for warning in warnings if " is left out: " in warning]
    return BagError(f"{run.path} has nothing to export: {'; '.join(causes[:3])}")


def _chosen(run: Run, task: str) -> list[EpisodeSpan]:
    """The kept episodes. A bag in which none was ever started is one episode."""
    listed = run.episodes or [EpisodeSpan(1, "", Outcome.KEPT, *ALWAYS)]
    kept = [replace(e, task=e.task or task) for e in listed if e.outcome is Outcome.KEPT]
    if not kept:
        raise BagError(
            f"{run.path} has no kept episode; its episodes.yaml tells what became of each"
        )
    return kept


def _write(
    run: Run,
    root: Path,
    planned: list[tuple[EpisodeSpan, Resampled]],
    fps: int,
    environment: Sequence[str],
    progress: bool,
    warnings: list[str],
) -> list[Exported]:
    """An episode that cannot be read is left out, and `warnings` is told."""
    success = all(resampled.success is not None for _, resampled in planned)
    writer, exported = None, list[Exported]()
    total = sum(resampled.length for _, resampled in planned)
    with tqdm(total=total, unit="frame", desc="export", disable=not progress, mininterval=1) as bar:

        def counted(frames: Iterator[Frame]) -> Iterator[Frame]:
            for frame in frames:
                yield frame
                bar.update()

        for episode, resampled in planned:
            try:
                if writer is None:
                    first = map(video.frame_size, next(resampled.frames()).images)
                    sizes = dict(zip(resampled.broken_images, first, strict=True))
                    writer = DatasetWriter(
                        root, fps, run.names, sizes, environment, success=success
                    )
                writer.add_episode(episode.task, counted(resampled.frames()))
            except BagError as why:
                warnings.append(f"episode {episode.number} is left out: {why}")
                continue
            exported.append(_exported(len(exported), episode, resampled))
            warnings.extend(f"episode {episode.number}{fault}" for fault in _faults(resampled))
    if writer is None or not exported:
        raise _nothing(run, warnings)
    kinds = Counter(episode.action for episode in exported if episode.action)
    action = max(kinds, key=kinds.__getitem__, default=None)
    if odd := [str(e.number) for e in exported if e.action not in (action, None)]:
        warnings.append(f"the actions are {action}s, but not those of episodes {', '.join(odd)}")
    name = run.robot.name if run.robot else None
    writer.finish(name and _LEROBOT_NAMES.get(name, name))
    sources = {str(episode.index): asdict(episode) for episode in exported}
    document = {"version": actions.VERSION, "action": action, "episodes": sources}
    writer.write_json(actions.SOURCES, document)
    return exported


def _exported(index: int, episode: EpisodeSpan, resampled: Resampled) -> Exported:
    return Exported(
        index,
        episode.number,
        episode.task,
        frames=resampled.length,
        uncommanded_frames=resampled.uncommanded,
        captures=resampled.captures,
        units=resampled.units.pairs,
        simulated=resampled.simulated,
        action=next(iter(resampled.action_kinds), None),
        success=resampled.success,
    )


def _faults(resampled: Resampled) -> Iterator[str]:
    for camera, count in resampled.broken_images.items():
        if count:
            yield f": the {camera} camera has broken images ({count}); the nearest whole stands in"
    if len(resampled.action_kinds) > 1:
        yield f" was partly raw and partly compensated; it counts as {resampled.action_kinds[0]}s"
    if resampled.success is False:
        yield " does not end in success; `ulna episodes --discard failed` leaves such ones out"


def _warnings(episode: Exported, fps: int) -> Iterator[str]:
    where = f"episode {episode.number}"
    if not episode.task:
        yield f"{where} has no task text; --task gives it one"
    for capture in episode.captures:
        if capture.rate < 0.9 * fps:
            yield f"{where}: the {capture.stream} came at {capture.rate:g} Hz, under {fps} fps"
        if capture.gaps:
            worst = max(capture.gaps, key=lambda gap: gap.length)
            more = f", the longest of {len(capture.gaps)}" if len(capture.gaps) > 1 else ""
            gap = f"a gap of {worst.length * 1e3:.0f} ms at {worst.start:.2f} s{more}"
            yield f"{where}: the {capture.stream} had {gap}"
    if episode.uncommanded_frames:
        count = episode.uncommanded_frames
        yield f"{where}: {count} frames had no position command, so their action is the state"
