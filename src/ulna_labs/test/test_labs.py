"""Each lab passes its answer and fails the usual mistakes; and the grader survives any file."""

import json
import re
import shutil
from pathlib import Path

import pytest

from processes import ROOT
from ulna_core import Controller, UlnaError
from ulna_core.loading import classes_in
from ulna_labs.cli import grade
from ulna_labs.labs import LABS

ANSWERS, STARTERS = Path(__file__).with_name("answers"), ROOT / "examples/labs"
COMPENSATION = " + self.model.gravity(state.position)"


def failures(lab, file):
    try:
        return [each.name for each in LABS[lab](*classes_in(file, Controller)) if not each.passed]
    except UlnaError as error:
        return [str(error)]


@pytest.mark.parametrize("lab", LABS)
def test_the_answer_passes(lab):
    assert failures(lab, ANSWERS / f"{lab}.py") == []


@pytest.mark.parametrize(
    ("lab", "edits", "failure"),
    [
        ("pd", {"Parameter(0.9": "Parameter(0.0"}, "overshoot"),
        ("pd", {"- self.kd": "+ self.kd"}, "overshoot"),
        ("pd", {"effort=": "position=goal + 0 * "}, "asks for torques"),
        ("gravity", {"gravity(state.position)": "gravity(self.robot.home)"}, "TCP error"),
        ("gravity", {COMPENSATION: COMPENSATION.replace("+", "-")}, "TCP error"),
        ("gravity", {COMPENSATION: "", "Parameter(8.0": "Parameter(50.0"}, "give"),
        ("task_space", {"np.linalg.solve(damped, wanted)": "wanted * 60"}, "from the line"),
        ("task_space", {"Parameter(0.02": "Parameter(0.3"}, "time to come"),
        ("sim_to_real", {"Parameter(2.0": "Parameter(0.0"}, "TCP error"),
        ("sim_to_real", {"* arrived": ""}, "overshoot"),
    ],
)
def test_a_usual_mistake_fails_for_its_own_reason(lab, edits, failure, tmp_path):
    text = (ANSWERS / f"{lab}.py").read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "mistake.py").write_text(text)
    assert failure in " ".join(failures(lab, tmp_path / "mistake.py"))


def test_a_class_is_graded_alike_whatever_its_other_files_do(tmp_path, capsys):
    answer = (ANSWERS / "pd.py").read_text()
    files = {
        "a.py": answer,
        "b from Windows/Zoë's pd.py": "\ufeff" + answer.replace("\n", "\r\n") + "print('{')",
        "c.py": "x = 1\ndef broken(:\n",
        "d.py": "import os\nos._exit(7)",
        ".ipynb_checkpoints/a-checkpoint.py": "",
        "a.ipynb": "",
        "e/pd.ipynb": "",
    }
    for name, text in files.items():
        (file := tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    assert grade([str(tmp_path / "class"), "--lab", "pd", "--json"]) == 1
    out, err = capsys.readouterr()
    assert re.findall("not graded.*class/(.*)", err) == ["e/pd.ipynb"]
    report = json.loads(out)
    a, b, c, d = report["results"]
    assert report["version"] == 1 and a["passed"] and a["criteria"] == b["criteria"]
    assert "(c.py:2)" in c["error"] and "status 7" in d["error"] and d["score"] == 0

    (endless := tmp_path / "endless.py").write_text("while True: pass")
    assert grade([str(endless), "--lab", "pd", "--time-limit", "2"]) == 1
    assert "did not finish within 2 s" in capsys.readouterr().out
    with pytest.raises(UlnaError, match="nor a folder"):
        grade([str(STARTERS / "pd.ipynb"), "--lab", "pd"])


@pytest.mark.parametrize("lab", LABS)
def test_the_notebook_runs_and_its_starter_fails(lab, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    shutil.copy(STARTERS / f"{lab}.py", tmp_path)
    notebook = nbformat.read(STARTERS / f"{lab}.ipynb", 4)
    nbclient.NotebookClient(notebook, startup_timeout=300).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.get("data", {}) for output in outputs]
    assert any("image/png" in data for data in shown)
    assert not any("ws://" in data.get("text/plain", "") for data in shown)  # viser's banner
    if lab in ("pd", "gravity"):
        assert any("<iframe" in data.get("text/html", "") for data in shown)
    assert f"{lab}.py: FAIL" in "".join(output.get("text", "") for output in outputs)
