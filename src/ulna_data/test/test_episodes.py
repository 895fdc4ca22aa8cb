"""`ulna episodes`: listing, changing and reviewing a recording's episodes."""

import json
import shlex

import pytest

pytest.importorskip("av")

from browser import open_page
from sample_bags import SteppedRecorder, foreign_bag, motion, shard
from ulna_core import UlnaError
from ulna_data import cli, episodes


@pytest.fixture
def bag(tmp_path):
    """Episode 2 fails, and episode 4 is incomplete."""
    parts = [shard(tmp_path / f"w{n}", goal_at) for n, goal_at in enumerate((0.5, 9, 0.5))]
    cut = SteppedRecorder(tmp_path / "cut").hear(motion(0, 0.1))
    cut.start()
    cut.hear(motion(0.1, 1)).die()
    folder = tmp_path / "it's all"
    assert cli.episodes([str(folder), "--add", *map(str, parts), str(cut.folder)]) == 0
    return folder


def outcomes(folder):
    return "".join(episode.outcome[0] for episode in episodes.load(folder))


def test_episodes_are_listed_discarded_kept_and_renamed(bag, capsys):
    for words, wanted in (
        ("--discard failed", "kdki"),
        ("--discard all", "dddi"),
        ("--keep succeeded", "kdki"),
        ("--keep 1-3 --discard 1,4", "dkki"),
    ):
        assert cli.episodes([str(bag), *words.split()]) == 0 and outcomes(bag) == wanted
    capsys.readouterr()
    cli.episodes([str(bag), "--rename", "2-3", "no\x1b[2J\nü"])
    assert "      2  kept          1.0 s  no       no\\x1b[2J\\nü\n" in capsys.readouterr().out
    cli.episodes([str(bag), "--json"])
    listed = json.loads(capsys.readouterr().out)
    assert listed["version"] == 1 and listed["episodes"][2]["task"] == "no\x1b[2J\nü"
    assert [each["success"] for each in listed["episodes"]] == [True, False, True, None]


def test_a_change_that_is_refused_changes_nothing(bag, tmp_path):
    before = (bag / "episodes.yaml").read_bytes()
    for words, cause in (
        ("--discard 1 --keep 4", "episode 4 is incomplete"),
        ("--discard 1,9", "unknown episode '9'"),
        ("--discard 1-999999999", "unknown episode"),
        ("--discard 1 --rename one x", "is not a number"),
        ("--discard 1 --review page.txt", "must end in .html"),
    ):
        with pytest.raises(UlnaError, match=cause):
            cli.episodes([str(bag), *words.split()])
    assert (bag / "episodes.yaml").read_bytes() == before
    with pytest.raises(UlnaError, match="not the folder of a recording"):
        cli.episodes([str(foreign_bag(tmp_path / "other", motion(0, 1))), "--keep", "all"])
    recorder = SteppedRecorder(tmp_path / "live")
    recorder.episode(motion(0, 1))
    with pytest.raises(UlnaError, match="once the recorder has ended"):
        cli.episodes([str(recorder.folder), "--discard", "1"])
    recorder.close()


@pytest.mark.parametrize("cameras", [True, False])
def test_the_review_page_plays_films_and_gives_the_command(bag, tmp_path, monkeypatch, cameras):
    if not cameras:
        monkeypatch.setattr("ulna_data.run.Run.cameras", [])
    task, file = "<img src=x onerror=alert(1)>", tmp_path / "review.html"
    cli.episodes([str(bag), "--discard", "3", "--rename", "1", task, "--review", str(file)])
    with open_page(390, 800) as page:
        page.goto(file.as_uri())
        assert page.locator("video").count() == 4 and page.get_by_text(task).is_visible()
        played = page.evaluate(
            "async () => { const v = document.querySelector('video');"
            " await v.play(); return v.duration }"
        )
        assert played == pytest.approx(1.1, abs=0.11)
        page.locator("input").nth(1).uncheck()
        page.locator("input").nth(2).check()
        words = shlex.split(page.locator("code").inner_text())
        assert page.evaluate("document.documentElement.scrollWidth") == 390 and not page.errors
    assert words[:2] == ["ulna", "episodes"] and cli.episodes(words[2:]) == 0
    assert outcomes(bag) == "kdki"
