"""`ulna episodes --review`: one HTML page with each episode's film."""

import io
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from html import escape
from itertools import chain
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from ulna_data import images, pages, sketch
from ulna_data.bag.storage import BagError, Window
from ulna_data.curation import EpisodeSummary, total
from ulna_data.episodes import Outcome
from ulna_data.lerobot.video import VideoWriter
from ulna_data.run import Run
from ulna_data.track import Sample, Track

FPS, HEIGHT = 10, 240
_STYLE = """
  .grid { --cell: 20rem; margin-bottom: 6rem }
  article p { margin: .2rem 0 }
  article:has(input:not(:checked)) video { opacity: .45 }
  label { display: block; padding: .4rem 0 }
  .failed { color: #c0392b }
  footer { position: fixed; inset: auto 0 0; padding: .6rem 1rem; background: #222; color: #fff }
  code { user-select: all; display: block }
"""
_SCRIPT = """
const footer = document.querySelector("footer"), code = footer.querySelector("code");
function show() {
  const inputs = [...document.querySelectorAll("input")];
  const changed = inputs.filter(input => input.checked != input.defaultChecked);
  const option = (name, kept) => {
    const numbers = changed.filter(input => input.checked == kept).map(input => input.value);
    return numbers.length ? ` --${name} ${numbers}` : "";
  };
  code.textContent = code.dataset.command + option("keep", true) + option("discard", false);
  footer.hidden = !changed.length;
}
addEventListener("change", show);
addEventListener("pageshow", show);
"""


def review_page(run: Run, listed: Sequence[EpisodeSummary], *, progress: bool = False) -> str:
    """Return the page. Ticking episodes in it gives the command that keeps and discards them."""
    command = escape(shlex.join(("ulna", "episodes", str(run.path.resolve()))))
    counted = tqdm(listed, unit="episode", desc="films", disable=not progress, mininterval=1)
    body = (
        f"<p>{total(listed)}.</p>",
        f'<div class="grid">{"".join(_card(run, episode) for episode in counted)}</div>',
        f'<footer hidden>Nothing is changed until you run<code data-command="{command}"></code>',
        "</footer>",
    )
    return pages.page(f"Episodes of {run.path.resolve().name}", body, _STYLE, _SCRIPT)


def _card(run: Run, episode: EpisodeSummary) -> str:
    try:
        film = _film(run, run.episode(episode.number).window)
    except BagError as why:
        film = pages.each("p", [f"No film: {why}"])
    verdicts = {None: "", True: ", succeeded", False: ', <span class="failed">failed</span>'}
    choice = pages.each("p", [episode.outcome])
    if episode.outcome in (Outcome.KEPT, Outcome.DISCARDED):
        checked = " checked" * (episode.outcome is Outcome.KEPT)
        choice = f'<label><input type="checkbox" value="{episode.number}"{checked}> Keep</label>'
    return (
        f"<article><h3>Episode {episode.number}: {episode.seconds:.1f} s"
        f"{verdicts[episode.success]}</h3>{film}{pages.each('p', [episode.task])}{choice}</article>"
    )


def _film(run: Run, window: Window) -> str:
    """Its poster is its last frame, which shows how the episode ended."""
    stamps = run.stamps("joint_states", window)
    start = next(stamps, 0)
    end = max(stamps, default=start)
    times = [*range(start, end, 10**9 // FPS), end] if start else []
    pictures = _side_by_side(run, window, times) if run.cameras else _drawn(run, window, times)
    if (first := next(pictures, None)) is None:
        raise BagError("nothing was recorded to show")
    with tempfile.TemporaryDirectory(prefix="ulna-film-") as folder:
        path, poster = Path(folder, "film.mp4"), io.BytesIO()
        with closing(VideoWriter(path, first.size, FPS, compact=True)) as writer:
            for picture in chain([first], pictures):
                writer.add(picture)
        picture.save(poster, "JPEG")
        source = pages.data_url("video/mp4", path.read_bytes())
    still = pages.data_url("image/jpeg", poster.getvalue())
    return (
        f'<video controls muted playsinline preload="none" poster="{still}" src="{source}"></video>'
    )


def _side_by_side(run: Run, window: Window, times: Sequence[int]) -> Iterator[Image.Image]:
    """A camera whose image is missing or broken keeps its last."""
    tracks = [Track(run.images(camera, window)) for camera in run.cameras]
    tiles = [Image.new("RGB", sketch.SIZE) for _ in tracks]
    for time in times:
        for index, track in enumerate(tracks):
            if (sample := track.nearest(time)) and (whole := images.decoded(sample.value)):
                width = max(round(whole.width * HEIGHT / whole.height / 2), 1) * 2
                tiles[index] = whole.resize((width, HEIGHT))
        picture, left = Image.new("RGB", (sum(tile.width for tile in tiles), HEIGHT)), 0
        for tile in tiles:
            picture.paste(tile, (left, 0))
            left += tile.width
        yield picture


def _drawn(run: Run, window: Window, times: Sequence[int]) -> Iterator[Image.Image]:
    if run.robot is None:
        raise BagError("the recording has neither a camera nor a robot.yaml")
    drawing = sketch.Sketch(run.robot)
    states, scenes = Track(run.positions("joint_states", window)), Track(run.scenes(window))
    for time in times:
        if (state := states.between(time)) is not None:
            scene = scenes.nearest(time) or Sample(time, ())
            yield drawing.draw(dict(zip(run.names, state.tolist(), strict=True)), scene.value)
