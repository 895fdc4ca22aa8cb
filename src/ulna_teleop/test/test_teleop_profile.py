from dataclasses import replace

import pytest

from ulna_core import CommandRefused, ConfigError, load_robot
from ulna_core.files import write_atomically
from ulna_teleop.gripper import Gripper
from ulna_teleop.profile import Profile

SO101 = load_robot("so101")


def with_section(**section):
    return replace(SO101, settings=SO101.settings.model_copy(update={"teleop": section}))


def test_only_choices_are_saved_and_they_win_over_the_robot_file():
    profile = Profile(with_section(translation_gain=2, rotation_gain=2))
    profile.choose("translation_gain", 0.5)
    profile.choose("follow_estimated", True)
    profile.set_pivot("left", (0.0, 0.01, 0.07))
    write_atomically(profile.path, profile.text())
    again = Profile(with_section(translation_gain=3, rotation_gain=3))
    assert (again.settings.translation_gain, again.settings.rotation_gain) == (0.5, 3)
    assert again.settings.follow_estimated
    assert again.pivots == {"left": (0, 0.01, 0.07), "right": (0, 0, 0)}
    assert again.text() == profile.text()


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("translation_gain", 50, "from 0.1 to 3"),
        ("translation_gain", float("nan"), "from 0.1 to 3"),
        ("translation_gain", True, "a number"),
        ("follow_estimated", 1, "true or false"),
        ("translaton_gain", 1, "did you mean 'translation_gain'"),
    ],
)
def test_an_unfit_choice_changes_nothing(name, value, why):
    profile = Profile(SO101)
    with pytest.raises(CommandRefused, match=why):
        profile.choose(name, value)
    assert profile.settings == Profile(SO101).settings and not profile.unsaved


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("version: 2", "upgrade Ulna"),
        ("settings: {arm_speed: 99}", "settings.arm_speed: must be a number from"),
        ("settings: {arm_sped: 1}", "did you mean"),
        ("pivots: {left: [0, 0, 70]}", "in metres"),
        ("settings: [", "not valid YAML"),
    ],
)
def test_a_bad_saved_file_is_named(text, why):
    path = Profile(SO101).path
    write_atomically(path, text)
    with pytest.raises(ConfigError, match=f"{path.name}.*{why}"):
        Profile(SO101)


def test_the_gripper_may_close_either_way_but_must_have_a_span():
    gripper = Gripper(with_section(gripper_closed=1.0, gripper_open=0.0), SO101.gripper_index)
    gripper.follow(0.75, dt=1.0)
    assert gripper.position == pytest.approx(0.75)
    with pytest.raises(ConfigError, match="differ from gripper_closed"):
        Gripper(with_section(gripper_closed=1.0, gripper_open=1.0), SO101.gripper_index)
