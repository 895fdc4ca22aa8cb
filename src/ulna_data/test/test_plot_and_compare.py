"""The figures of `ulna plot` and `ulna compare`, on signals whose answers are known."""

import json
import math
import re
import tracemalloc
from contextlib import ExitStack
from html.parser import HTMLParser

import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("matplotlib")

from PIL import Image

from browser import open_page
from sample_bags import NAMES, SteppedRecorder, foreign_bag, joints, motion, wave
from ulna_core import UlnaError, load_robot
from ulna_core.model import Model
from ulna_core.steps import StepFinder
from ulna_data import cli, figures, recording, spool
from ulna_data.bag.storage import ALWAYS
from ulna_data.comparison import compare
from ulna_data.envelope import BUCKETS, Envelope
from ulna_data.run import Run
from ulna_data.track import Sample

ZETA, WN = 0.5, 10.0


def second_order(time):
    """Its rise time is 1.6376 / WN, and its overshoot 16.3 %."""
    if time <= 0:
        return 0.0
    root = math.sqrt(1 - ZETA**2)
    return 1 - math.exp(-ZETA * WN * time) * math.sin(WN * root * time + math.acos(ZETA)) / root


def steps_of(goal, measured, seconds):
    finder = StepFinder("joint", "rad")
    for time in np.arange(0, seconds, 1 / 120):
        finder.add(time, [goal(time)], [measured(time)])
    return finder.finish()


def compared(tmp_path, first, second, align="auto"):
    runs = Run(foreign_bag(tmp_path / "a", first)), Run(foreign_bag(tmp_path / "b", second))
    return compare(runs, (ALWAYS, ALWAYS), align)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_plot_measures_a_known_step(tmp_path, capsys, storage):
    entries = motion(
        0,
        4,
        lambda t: [0, -0.5 * (t >= 1), 0, 0, 0, 0],
        lambda t: [0, -0.49 * second_order(t - 1), 0, 0, 0, 0],
    )
    bag, picture = foreign_bag(tmp_path / "$x^", entries, storage), tmp_path / "new" / "plot.png"
    assert cli.plot([str(bag), "-o", str(picture), "--json"]) == 0
    (step,) = json.loads(capsys.readouterr().out)["steps"]
    assert (step["signal"], step["size"], step["time"]) == ("shoulder_lift", -0.5, 1.0)
    assert step["rise_time"] == pytest.approx(1.6376 / WN, abs=5e-4)
    assert step["overshoot"] == pytest.approx(0.163, abs=1e-3)
    assert step["steady_error"] == pytest.approx(0.01, abs=1e-5)
    assert Image.open(picture).width > 1000


def test_a_sliding_joint_is_measured_in_millimetres(tmp_path, capsys):
    bag = foreign_bag(tmp_path / "bag", motion(0, 2, lambda t: [0.01 * (t >= 1), 0, 0, 0, 0, 0]))
    urdf = load_robot("so101").urdf.path.read_text()
    (bag / "slide.urdf").write_text(
        urdf.replace('"shoulder_pan" type="revolute"', '"shoulder_pan" type="prismatic"')
    )
    (bag / "robot.yaml").write_text("urdf: slide.urdf")
    assert cli.plot([str(bag), "-o", str(tmp_path / "plot.png")]) == 0
    assert re.search(r"shoulder_pan +1.00 s +10 mm", capsys.readouterr().out)
    assert cli.compare([str(bag), str(bag), "-o", str(tmp_path / "report.html")]) == 0
    assert re.search(r"shoulder_pan +0.00 mm .*\nshoulder_lift +0.00 mrad", capsys.readouterr().out)


def test_only_a_goal_that_rests_on_both_sides_is_a_step():
    assert steps_of(math.sin, math.sin, 20) == []
    assert steps_of(lambda t: float(t > 1), lambda t: 0.0, 1.1) == []
    (stuck,) = steps_of(lambda t: float(t > 1), lambda t: 0.0, 2)
    assert (stuck.rise_time, stuck.overshoot, stuck.steady_error) == (None, None, 1.0)
    square = steps_of(lambda t: t // 1 % 2, lambda t: (t - 0.1) // 1 % 2, 6)
    assert [step.size for step in square] == [1, -1, 1, -1, 1]


def test_a_goal_that_turns_back_is_not_taken_for_overshoot():
    def there_and_partly_back(time):
        return float(np.interp(time, [1, 1.5, 2], [0, 1, 0.7]))

    assert steps_of(there_and_partly_back, there_and_partly_back, 4) == []


def test_an_envelope_keeps_a_single_spike_in_a_long_run():
    envelope = Envelope(1)
    for tick in range(30_000):
        envelope.add(tick / 10, np.array([7.0 if tick == 12_345 else 0.0]))
    times, values = envelope.curve(0)
    assert len(times) <= 2 * BUCKETS and values.max() == 7
    assert times[values.argmax()] == pytest.approx(1234.5, abs=2.1)


def test_runs_made_together_are_aligned_by_their_stamps(tmp_path):
    result = compared(tmp_path, motion(0, 5), motion(1, 6, wave, lambda t: wave(t - 0.03)))
    assert (result.aligned_by, result.offset) == ("stamps", pytest.approx(-1))
    assert result.delay == pytest.approx(0.03, abs=5e-4)
    assert result.joints[2].response_delays == pytest.approx((0, 0.03), abs=5e-4)


def test_runs_made_apart_are_aligned_by_their_commands(tmp_path):
    def sagging(time):
        return np.add(wave(time - 100.777 - 0.045), [0, 0.02, 0, 0, 0, 0])

    later = motion(99, 107, lambda t: wave(max(t - 100.777, 0)), sagging)
    result = compared(tmp_path, motion(0, 5), later)
    assert (result.aligned_by, result.offset) == ("commands", pytest.approx(1.777, abs=5e-4))
    assert [joint.delay for joint in result.joints] == pytest.approx([0.045] * 6, abs=1e-3)
    assert result.command_rms < 1e-3


def test_a_stretch_that_one_bag_has_lost_is_no_difference(tmp_path):
    result = compared(tmp_path, motion(0, 5), [*motion(0, 1), *motion(4, 5)])
    assert max(joint.peak for joint in result.joints) < 1e-9 and result.command_rms < 1e-9
    assert result.notes == ["B has no states for 3.0 s, which are left out"]


def test_a_delay_beyond_the_search_is_not_reported_as_its_limit(tmp_path):
    result = compared(tmp_path, motion(0, 5), motion(0, 5, wave, lambda t: wave(t - 0.7)))
    assert result.delay is None


def test_errors_are_given_for_each_joint_by_name_and_at_the_tcp(tmp_path):
    robot = load_robot("so101")
    bent = robot.home + np.array([0, 0, 0.01, 0, 0, 0])
    backwards = [(t, "/joint_states", joints(t, bent[::-1], NAMES[::-1])) for t in (50, 51)]
    result = compared(tmp_path, motion(0, 1, lambda _: robot.home), backwards)
    assert [joint.mean for joint in result.joints] == pytest.approx([0, 0, 0.01, 0, 0, 0])
    apart = Model(robot).pose(bent).position - Model(robot).pose(robot.home).position
    assert result.tcp.rms == pytest.approx(np.linalg.norm(apart))
    assert (result.aligned_by, result.delay) == ("start", None)


def test_no_delay_is_claimed_when_the_motion_itself_aligned_the_runs(tmp_path):
    result = compared(tmp_path, motion(0, 3), motion(50, 53, None, lambda t: wave(t - 50.2)))
    assert (result.aligned_by, result.delay) == ("states", None)
    with pytest.raises(UlnaError, match="share no time"):
        compare((Run(tmp_path / "a"), Run(tmp_path / "b")), (ALWAYS, ALWAYS), "stamps")


def test_a_run_of_many_blocks_gives_the_same_figures(tmp_path, monkeypatch):
    def late(time):
        return np.add(wave(time - 103.3 - 0.045), 0.02)

    later = [*motion(100, 105, lambda t: wave(max(t - 103.3, 0)), late)]
    later += motion(106, 112, lambda t: wave(t - 103.3), late)
    whole = compared(tmp_path, motion(0, 8), later)
    for name, value in (("BLOCK", 50), ("GRID_BLOCK", 64), ("EXCERPTS", 6)):
        monkeypatch.setattr(spool, name, value)
    parts = compare((Run(tmp_path / "a"), Run(tmp_path / "b")), (ALWAYS, ALWAYS))
    assert (parts.offset, parts.delay) == pytest.approx((3.3, 0.045), abs=1e-3)
    assert parts.notes == whole.notes == ["B has no states for 1.0 s, which are left out"]
    for own, its in zip([*parts.joints, parts.tcp], [*whole.joints, whole.tcp], strict=True):
        assert (own.rms, own.peak, own.mean) == pytest.approx((its.rms, its.peak, its.mean), 0.01)


def test_aligning_takes_no_more_memory_for_a_longer_run(monkeypatch):
    monkeypatch.setattr(spool, "GRID_BLOCK", 2**12)
    monkeypatch.setattr(spool, "EXCERPTS", 2)

    def peak(seconds):
        times = np.arange(0, seconds, 1 / 60)
        rows = np.sin(np.outer(times**1.1, np.arange(1, 7) / 9))
        tracemalloc.start()
        with ExitStack() as stack:
            own = (Sample(time * 1e9, row) for time, row in zip(times, rows, strict=True))
            signal = spool.Spool(stack, own, 0)
            assert signal.best_shift(signal) == pytest.approx(0, abs=1e-3)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(900) < 1.3 * peak(90)


def test_the_report_names_its_runs_and_fits_a_phone(tmp_path):
    bags = tmp_path / "monday" / "run", tmp_path / "tuesday" / "run"
    for bag, plant, size in zip(bags, ("torque", "servo"), (0, 0.1), strict=True):
        sag = np.arange(6) * size
        SteppedRecorder(bag).hear(motion(0, 1, wave, lambda t, sag=sag: wave(t) + sag)).close()
        recording.store_settings(
            bag, {"launch": {"plant": plant, "payload": size, "scene": "cube"}}
        )
    panels = figures.comparison_panels(compare(tuple(map(Run, bags)), (ALWAYS, ALWAYS)), "AB")
    limits = np.array([[f.axes[0].get_ylim() for f in pair] for _, *pair in panels][:6])
    assert np.ptp(np.diff(limits), axis=0).max() < 1e-9
    assert cli.compare([*map(str, bags), "-o", str(tmp_path / "report.html")]) == 0
    with open_page(390, 800) as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator(".runs li").all_inner_texts() == [
            "A: monday/run\nplant torque, payload 0 kg, scene cube",
            "B: tuesday/run\nplant servo, payload 0.1 kg, scene cube",
        ]
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_task_text_stays_text_in_the_report(tmp_path):
    task, bag = '<script>alert("x")</script> & </td><b>', tmp_path / "<i>"
    recorder = SteppedRecorder(bag)
    recorder.episode(motion(0, 1), task)
    recorder.close()
    assert cli.compare([str(bag), str(bag), "-o", str(tmp_path / "report.html")]) == 0
    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda tag, _: tags.append(tag), texts.append
    page.feed((tmp_path / "report.html").read_text())
    assert task in texts and "img" in tags and not {"script", "b", "i"} & set(tags)
