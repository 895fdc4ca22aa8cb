"""One round of the stepped soak, and that the soaks' checks can fail."""

from types import SimpleNamespace

import pytest

import soak_stepped
from soak_faults import LINKS, Tally, faults_of
from soak_watch import Commands, Hits, lost_episodes
from ulna_core import load_robot


@pytest.mark.parametrize("link", LINKS)
def test_every_kind_of_fault_is_seen_and_breaks_no_promise(link):
    tally = Tally(faults_of(link))
    broken, counts = soak_stepped.run(link, 0, tally, rounds=1)
    assert broken + tally.broken() == []
    assert counts["commands"] > 100


def test_a_fault_that_is_left_out_or_does_not_take_fails_the_soak(tmp_path, monkeypatch):
    monkeypatch.setattr(soak_stepped, "PATIENCE", 0.5)
    rig, faults = soak_stepped.Rig("feetech", 0, tmp_path), faults_of("feetech")
    rig.recover()
    rig.inject = rig.stall = rig.limit_files = lambda _: None
    rig.linger = rig.rest = rig.restart = lambda: None
    rig.run(0.5)
    tally = Tally(faults)
    assert len(tally.broken()) == len(faults)
    for fault in faults:
        tally.inject(fault, rig)
    assert tally.seen.total() == 0 and len(tally.broken()) == len(faults)
    rig.recorder.close()
    assert lost_episodes(tmp_path, {1}) == ["episode 1 was kept, and is gone"]


@pytest.mark.parametrize(
    ("old", "new", "words"), [(0, 0.03, ""), (0, 0.2, "jumped"), (1.9, 1.93, "out of its range")]
)
def test_a_jump_and_a_command_out_of_range_are_found(old, new, words):
    commands = Commands(load_robot("so101"))
    for time, pan in ((1.0, old), (1.01, new)):
        commands.see(
            SimpleNamespace(reference=(pan, *[0] * 5), q=(old - 0.1, *[0] * 5)), time, time
        )
    assert len(commands.broken) == bool(words) and words in "".join(commands.broken)


def test_a_hit_is_found_unless_the_arm_has_fallen_there():
    robot = load_robot("so101")
    in_the_table = [0, 1.2, 0.5, 0.6, 0, 0.5]
    for fell in (False, True):
        hits = Hits(robot)
        for now, q in enumerate((robot.home, in_the_table, in_the_table)):
            hits.see(q, 1 + now / 10, excused=fell and now == 1)
        assert len(hits.broken) == (not fell)
