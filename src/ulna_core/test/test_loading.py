import pytest

from ulna_core import ConfigError, Controller, load_robot
from ulna_core.loading import build, load_class

GOOD = """
from ulna_core import Controller
class Still(Controller):
    def __init__(self, robot, gain: float = 1.0):
        self.gain = gain
    def update(self, state, reference, dt): ...
class Unfinished(Controller): ...
class Stranger: ...
"""


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        (GOOD, "Stil", "did you mean 'Still'"),
        (GOOD, "Unfinished", "must define update"),
        (GOOD, "Stranger", "subclass of Controller"),
        (GOOD, "", "file.py:Class"),
        ("def broken(:", "Still", "SyntaxError"),
        ("raise SystemExit(3)", "Still", "SystemExit"),
    ],
)
def test_a_class_that_cannot_be_used_says_why(tmp_path, source, name, cause):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(ConfigError, match=cause):
        load_class(f"{tmp_path}/mine.py:{name}", Controller)


def test_options_are_checked_and_context_is_optional(tmp_path):
    (tmp_path / "mine.py").write_text(GOOD)
    still, robot = load_class(f"{tmp_path}/mine.py:Still", Controller), load_robot("so101")
    assert build(still, robot, {"gain": 2.0}, node="unwanted").gain == 2.0
    with pytest.raises(ConfigError, match="did you mean 'gain'"):
        build(still, robot, {"gains": 2.0})
    assert build(still, robot, {"gain": "0.5"}).gain == 0.5
    with pytest.raises(ConfigError, match="gain: must be a finite number, not '2 kg'"):
        build(still, robot, {"gain": "2 kg"})
