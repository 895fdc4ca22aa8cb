"""The pages and the docstrings say what the product does."""

import doctest
import importlib
import re
from contextlib import suppress

import pytest

from manual import PAGES, blocks, commands
from processes import ROOT
from ulna_bringup.cli import main
from ulna_bringup.plan import arguments
from ulna_client import Lifecycle
from ulna_control.lifecycle import RUNNING, LifecycleEvent, after

WITH_DOCTESTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts[2:]).removesuffix(".__init__")
    for path in sorted(ROOT.glob("src/*/ulna*/**/*.py"))
    if ">>> " in path.read_text()
]
ARROWS = {
    "enable": LifecycleEvent.ENABLE,
    "override": LifecycleEvent.TAKE_OVER,
    "hand back": LifecycleEvent.HAND_BACK,
    "disable": LifecycleEvent.PARK,
    "stop": LifecycleEvent.STOP,
    "fault": LifecycleEvent.FAULT,
    "state lost": LifecycleEvent.LOSE_STATE,
    "release": LifecycleEvent.RELEASE,
    "at rest": LifecycleEvent.RELEASE,
}


@pytest.mark.parametrize("module", WITH_DOCTESTS)
def test_the_docstrings_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_have_these_flags_and_arguments(page, capsys):
    for _, subcommand, *words in commands(page, "ulna"):
        if subcommand in ("sim", "hardware"):
            names = {word.partition(":=")[0] for word in words if ":=" in word}
            assert names <= arguments(subcommand).keys()
            continue
        nested = words[:1] if subcommand in ("ouro", "emulate", "pose", "calibration") else []
        status = 0
        with suppress(SystemExit):
            status = main([subcommand, *nested, "--help"])
        flags = {flag for word in words for flag in re.findall(r"^\[?(--?[a-z][\w-]*)", word)}
        assert not status, subcommand
        assert flags <= set(re.findall(r"--?[\w-]+", capsys.readouterr().out)), subcommand


def test_the_diagram_is_the_lifecycle():
    (diagram,) = blocks("docs/control.md", "mermaid")
    drawn = {(state, LifecycleEvent.ENABLE): Lifecycle.ACTIVE for state in Lifecycle}
    for start, end, label in re.findall(r"(\w+) --> (\w+): (.*)", diagram):
        events = [ARROWS[word] for word in label.split(", or ") if word in ARROWS]
        for state in RUNNING if start == "running" else [Lifecycle(start)]:
            drawn |= {(state, event): Lifecycle(end) for event in events}
    # At rest there is nothing to park, and a limp arm has no state to lose.
    drawn |= {(state, LifecycleEvent.RELEASE): Lifecycle.INACTIVE for state in RUNNING}
    drawn[Lifecycle.INACTIVE, LifecycleEvent.LOSE_STATE] = Lifecycle.FAULT_INACTIVE
    assert set(RUNNING) == {Lifecycle.ACTIVE, Lifecycle.OVERRIDDEN, Lifecycle.PARKING}
    for state in Lifecycle:
        for event in LifecycleEvent:
            assert after(state, event) is drawn.get((state, event), state), (state, event)
