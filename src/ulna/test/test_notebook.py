"""A controller's parameters on each host, and a run as arrays."""

import numpy as np
import pytest

import ulna
from processes import ROOT, wait_for

STARTER = ROOT / "examples/labs/pd.py"


def test_a_stepped_run_gives_arrays_a_step_and_a_plot():
    with ulna.simulate() as robot:
        goal = np.add(robot.state().tcp, (0, 0.05, 0))
        robot.move_tcp(goal)
        run = ulna.capture(robot, 1)
    assert run.q.shape == run.effort.shape == (121, 6) and run.time[-1] == pytest.approx(
        1, abs=0.01
    )
    assert run.error[1] > 0.04 and run.error[-1] < 0.001
    assert run.step().size == pytest.approx(0.05, abs=0.001)
    with pytest.raises(ulna.UlnaError, match="no step"):
        run.step("wrist_flex", run.q[0, 3])
    pytest.importorskip("matplotlib")
    assert np.array_equal(run.plot().axes[0].lines[0].get_ydata(), run.q[:, 0])


@pytest.mark.parametrize("as_nodes", [True, False])
def test_parameters_are_set_from_a_client_and_follow_a_reload(ros, tmp_path, as_nodes):
    (file := tmp_path / "pd.py").write_text(STARTER.read_text())
    launch = ros.launch("sim", controller=f"{file}:PD", ros=as_nodes)
    with ulna.connect(f"ws://127.0.0.1:{launch.given['port']}", timeout=60, wait=60) as robot:

        def values():
            return {each.name: each.value for each in robot.status().parameters}

        robot.set_parameter("kp", 12)
        with pytest.raises(ulna.Refused, match="from 0 to 60"):
            robot.set_parameter("kp", 61)
        with pytest.raises(ulna.Refused, match="kq"):
            robot.set_parameter("kq", 1)
        file.write_text(
            file.read_text().replace("    kd =", "    ki = Parameter(1, 0, 2)\n    kd =")
        )
        wait_for(lambda: values() == {"kp": 12, "ki": 1, "kd": 0})
        robot.set_parameter("ki", 2)
        wait_for(lambda: values()["ki"] == 2)
        file.write_text("\n\nimport nothing_of_the_kind")
        launch.wait_for_output("(pd.py:3)")
        wait_for(lambda: "(pd.py:3)" in robot.status().controller_error)
