"""The printed parts: their checks pass and can fail, and the files are fit to use."""

import csv
import json
import math
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("manifold3d")

import trimesh

from browser import missing, open_page
from ulna_core import UlnaError, load_robot
from ulna_ouro.builds import Ranges
from ulna_ouro.cli import ouro
from ulna_ouro.evaluation import evaluate
from ulna_ouro.measured import measured_ranges
from ulna_ouro.parts import checks, spreads
from ulna_ouro.parts.assembly import ORDER, Assembly
from ulna_ouro.parts.bought import Piece
from ulna_ouro.parts.checks.printing import BRIDGE, printability
from ulna_ouro.parts.checks.springs import spring_rate
from ulna_ouro.parts.inertia import segment_inertia
from ulna_ouro.parts.sizes import load_sizes
from ulna_ouro.parts.solids import box
from ulna_ouro.parts.steps import STEPS
from ulna_ouro.plant import Plant
from ulna_ouro.policy import find_policy

PARTS = [*dict.fromkeys(ORDER), "coupon"]
WRONG = [
    ("servo_seat", "printer: {clearance: -0.2}", "overlap"),
    ("servo_seat", "printer: {clearance: 1.2}", "play"),
    ("stowage", "regulator: {thickness: 9}", "overlap"),
    ("stowage", "pivot: {length: 14}", "thread in plastic"),
    ("insertion", "printer: {clearance: -0.2}", "overlap"),
    ("driver", "tapping_screw: {head_diameter: 7}", "overlap"),
    ("sweep", "pack: {thickness: 22}", "overlap"),
    ("end_stop", "stop_angle: 93", "first contact"),
    ("electronics", "header: {width: 11}", "first touched"),
    ("electronics", "pack: {width: 30, thickness: 16}", "springs bent, overlap"),
    ("latch", "pin: {length: 20}", "overlap"),
    ("latch", "contact: {deflection: 0.07}", "contact holds over"),
    ("approach", "pin: {diameter: 7}", "guided from above"),
    ("poses", "pack: {width: 100, thickness: 40}", "overlap"),
    ("replay", "pack: {width: 60}", "overlap"),
    ("tread", "tread: {inside: 16}", "stretch, seated"),
    ("tread", "tread: {cord: 2}", "proud of the belly"),
    ("floor", "servo: {shaft_from_front: 7.5}", "above the floor"),
    ("spring", "spring: {thickness: 1.2}", "rate"),
    ("spring", "spring: {width: 6}", "stress at stall"),
    ("printing", "tie: {width: 4.8}", "bridge"),
    ("printing", "servo: {thickness: 13.6}", "wall"),
    ("printing", "printer: {bed: 70}", "length on the bed"),
    ("leads", "extensions: {servos: [1, 2]}", "to spare"),
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ouro") / "my parts"
    assert ouro(["parts", "-o", str(folder), "--no-spreads"]) == 0
    return folder


@pytest.fixture(scope="module")
def robot():
    return Assembly(load_sizes())


def only(monkeypatch, check):
    for name in set(checks.CHECKS) - {check}:
        monkeypatch.delitem(checks.CHECKS, name)


def moves_over_air(gcode):
    kind, here = "", (0, 0)
    for line in gcode.splitlines():
        if line.startswith(";TYPE:"):
            kind = line
        elif move := re.match(r"G1 X([\d.]+) Y([\d.]+)( E\d)?", line):
            there = float(move[1]), float(move[2])
            if move[3] and kind == ";TYPE:Overhang perimeter":
                yield math.dist(here, there)
            here = there


def test_every_check_passes_at_the_shipped_sizes_and_has_a_wrong_size_below(made):
    found = json.loads((made / "report.json").read_text())["checks"]
    assert found.keys() == {check for check, _, _ in WRONG}
    assert all(each and all(f["passed"] for f in each) for each in found.values())


@pytest.mark.parametrize(("check", "text", "what"), WRONG)
def test_a_wrong_size_fails_its_check_and_the_command(
    check, text, what, tmp_path, monkeypatch, capsys
):
    only(monkeypatch, check)
    (tmp_path / "sizes.yaml").write_text(text)
    with pytest.raises(UlnaError, match=f"do not print these parts: {check}"):
        ouro(["parts", "-o", str(tmp_path), "--json"])
    found = json.loads(capsys.readouterr().out)["checks"][check]
    assert what in [finding["what"] for finding in found if not finding["passed"]]
    assert "Do not print these parts" in (tmp_path / "index.html").read_text("utf-8")
    assert (tmp_path / "sizes.yaml").read_text() == text


def test_the_spreads_report_what_holds_and_what_does_not(tmp_path, monkeypatch, capsys):
    only(monkeypatch, "leads")
    cases = {case.name: case for case in spreads.spreads(load_sizes())}
    chosen = [replace(cases[n], checks=("leads",)) for n in ("clearance 0.3", "servo leads of 180")]
    monkeypatch.setattr(spreads, "spreads", lambda sizes: chosen)
    assert ouro(["parts", "-o", str(tmp_path)]) == 0
    text = capsys.readouterr().out
    assert re.search(r"clearance 0.3 +all hold", text)
    assert re.search(r"servo leads of 180 +leads: to spare is -\d+", text)


@pytest.mark.parametrize("end", ["smallest", "largest"])
def test_every_check_holds_at_the_ends_of_the_bought_parts_spreads(end):
    (case,) = (case for case in spreads.spreads(load_sizes()) if case.name.endswith(end))
    assert spreads.try_spread(load_sizes(), case).failures == []


def test_a_ledge_is_an_overhang_and_a_short_roof_a_bridge():
    post, roof = box((0, 2), (0, 5), (0, 6)), box((0, 7), (0, 5), (4, 6))
    ledge = {f.what: f.value for f in printability(post + roof, 180, "")}
    arch = {f.what: f.value for f in printability(post + roof + post.translate((5, 0, 0)), 180, "")}
    assert ledge["overhang"] == pytest.approx(25)
    assert (arch["overhang"], arch["bridge"], arch["wall"]) == pytest.approx((0, 3, 2))


def test_the_spring_rate_is_a_beams(robot):
    """Two leaves, 13 mm long. Their fillets stiffen them by less than their length would."""
    plain = 2100 * (2 * 10.6 * 1.6**3 / 12) / 1000
    rate = spring_rate(robot.kinds["plain_link"], 2100).rate
    assert plain / 13 < rate < plain / (13 - 1.6)


def test_the_inertia_of_two_halves_is_that_of_the_box():
    class TwoHalves:
        pieces = tuple(Piece("", "", box((x, x + 20), (0, 30), (0, 10)), 6) for x in (0, 20))

    found = segment_inertia(TwoHalves)
    assert (found.mass, *found.centre) == pytest.approx((0.012, 0.02, 0.015, 0.005))
    assert np.array(found.inertia) * 1e9 == pytest.approx([1000, 1700, 2500, 0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("part", PARTS)
def test_each_file_is_one_closed_solid_on_the_bed(part, made, robot):
    for suffix in ("stl", "3mf"):
        solid = trimesh.load_mesh(made / f"{part}.{suffix}")
        assert solid.is_volume and solid.body_count == 1
        assert solid.volume == pytest.approx(robot.parts[part].volume(), rel=1e-4)
        assert solid.bounds[0, 2] == pytest.approx(0, abs=1e-5)


def test_the_plates_hold_the_nine_segments_apart_and_on_the_bed(made):
    count = 0
    for path in made.glob("plate_*.3mf"):
        boxes = [solid.bounds[:, :2] for solid in trimesh.load_scene(path).dump()]
        count += len(boxes)
        assert np.min(boxes) > 0 and np.max(boxes) < 180
        for index, (low, high) in enumerate(boxes):
            assert all((high < a).any() or (b < low).any() for a, b in boxes[:index])
    assert count == 9


def test_the_parts_list_counts_the_assembly(made):
    with (made / "parts.csv").open(encoding="utf-8-sig") as file:
        counts = {row["item"]: int(row["count"]) for row in csv.DictReader(file)}
    expected = {"plain_link": 4, "servo": 8, "tread": 18, "IMU": 2, "magnet": 2, "pivot": 8}
    assert expected.items() <= counts.items()


@pytest.mark.parametrize("part", PARTS)
def test_prusaslicer_slices_it_without_supports(part, made, robot, tmp_path, figure):
    slicer = shutil.which("prusa-slicer") or missing("PrusaSlicer", "apt-get install prusa-slicer")
    settings = (
        "--layer-height 0.2 --first-layer-height 0.2 --nozzle-diameter 0.4 --perimeters 3 "
        "--top-solid-layers 4 --bottom-solid-layers 4 --fill-density 20% --filament-density 1.27"
    )
    gcode = tmp_path / "part.gcode"
    command = [slicer, "-g", *settings.split(), "--datadir", tmp_path, "-o", gcode]
    subprocess.run([*command, made / f"{part}.3mf"], check=True, capture_output=True)
    text = gcode.read_text()
    assert 0 < figure("longest perimeter over air, mm", max(moves_over_air(text))) <= BRIDGE
    grams = figure("g", float(re.search(r"filament used \[g\] = (.*)", text)[1]))
    time = re.search(r"printing time \(normal mode\) = (?:(\d+)h )?(\d+)m", text)
    minutes = figure("minutes", 60 * int(time[1] or 0) + int(time[2]))
    if part == "coupon":
        assert minutes < 30
    else:
        assert robot.kinds[part].pieces[0].mass == pytest.approx(grams, rel=0.2)


def test_the_robot_file_has_the_real_shapes(made):
    config = load_robot(str(made / "robot/ouro.yaml"))
    assert list(config.names) == [f"joint_{n}" for n in range(1, 9)]
    meshes = re.findall(r'filename="(.*?)"', (made / "robot/ouro.urdf").read_text())
    widths = [trimesh.load_mesh(made / "robot" / name).extents[1] for name in set(meshes)]
    assert max(widths) == pytest.approx(0.08)


def test_the_solids_masses_are_an_option_on_which_the_policies_run(made):
    comparison = json.loads((made / "report.json").read_text())["comparison"]
    ranges = measured_ranges(None, None, made)
    grams = 1000 * Plant(ranges.middle()).model.body_mass[1:]
    assert grams == pytest.approx([row["mass_g"] for row in comparison])
    assert 1000 * Plant(Ranges().middle()).model.body_mass.sum() == pytest.approx(349.2)
    assert evaluate(find_policy("roll"), [1000, 1001], ranges).mean_distance_m > 2


def test_the_page_draws_each_step_and_bends_the_robot(made):
    with open_page() as page:
        page.goto((made / "index.html").as_uri())
        pictures = page.locator("#steps img").evaluate_all("all => all.map(i => i.src)")
        assert len(set(pictures)) == len(STEPS)
        assert page.get_by_text("tail, plain link, plain link, battery link, controller").count()
        ring = page.evaluate("robot.toDataURL()")
        page.get_by_label("Joint 3").fill("-20")
        assert page.evaluate("robot.toDataURL()") != ring
        page.get_by_role("button", name="Ring").click()
        assert page.evaluate("robot.toDataURL()") == ring
        assert page.errors == []
        assert not [url for url in page.requested if url.startswith("http")]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("sizes.yaml", "servo: {lenght: 23}", "servo.lenght: .*did you mean 'length'"),
        ("sizes.yaml", "servo:\n  length: 22,8", "servo.length: must be a finite number"),
        ("sizes.yaml", "servo: {length: 0.9}", "must be from 20 to 25"),
        ("sizes.yaml", "servo: {tab_span: 3.25}", "tab_span: must reach beyond"),
        ("sizes.yaml", "servo: {boss_height: 2.84}", "boss_height: must be more than cover"),
        ("sizes.yaml", "version: 2", "newer than this Ulna reads"),
        ("sizes.yaml", "- 1", "must hold `key: value` lines"),
        ("index.html", "mine", "holds other files"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(name, text, words, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(UlnaError, match=words):
        ouro(["parts", "-o", str(tmp_path)])
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_without_the_extra_it_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ulna_ouro.parts.assembly", None)
    with pytest.raises(UlnaError, match=r"\[parts\]"):
        ouro(["parts", "-o", str(tmp_path)])
