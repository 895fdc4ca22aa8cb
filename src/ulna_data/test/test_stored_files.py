"""What a later start of the recorder does to the files beside the bag."""

from ulna_core import load_robot
from ulna_core.files import read_yaml
from ulna_data import recording


def test_a_changed_robot_is_stored_beside_the_first_and_only_once(tmp_path):
    folder, own = tmp_path / "bag", tmp_path / "mine.yaml"
    own.write_text("extends: so101\nname: so101\npayload: 0.1\n")
    plain, loaded = load_robot("so101"), load_robot(own)
    for robot in (plain, plain, loaded, loaded):
        recording.store_robot(folder, robot)
    names = {path.name for path in folder.iterdir()}
    assert names == {"robot.yaml", "robot.urdf", "robot-2.yaml", "robot-2.urdf"}
    assert plain.urdf.links != loaded.urdf.links
    assert load_robot(folder / "robot.yaml").urdf.links == plain.urdf.links
    assert load_robot(folder / "robot-2.yaml").urdf.links == loaded.urdf.links


def test_changed_settings_are_stored_beside_the_first_and_only_once(tmp_path):
    folder = tmp_path / "bag"
    for plant in ("torque", "servo", "servo", "torque"):
        recording.store_settings(folder, {"launch": {"plant": plant}})
    stored = {path.name: read_yaml(path)["launch"]["plant"] for path in folder.iterdir()}
    assert stored == {"settings.yaml": "torque", "settings-2.yaml": "servo"}
