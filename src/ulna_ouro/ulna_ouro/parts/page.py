"""One HTML page that needs no network: the robot to turn and bend, the steps and the tables."""

import base64
import json
from dataclasses import asdict
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from ulna_ouro.dimensions import LOWER
from ulna_ouro.parts.assembly import ORDER, Assembly
from ulna_ouro.parts.bought import Piece
from ulna_ouro.parts.export import MATERIALS
from ulna_ouro.parts.layout import PITCH
from ulna_ouro.parts.report import PartsReport, Table, parts_list
from ulna_ouro.parts.solids import mesh
from ulna_ouro.parts.steps import STEPS


def page(robot: Assembly, report: PartsReport) -> str:
    """Return the page's text. Its script draws the pictures from the solids' meshes."""
    kinds = {name: list(map(_piece, segment.pieces)) for name, segment in robot.kinds.items()}
    kinds["coupon"] = [_piece(Piece("coupon", "plastic", robot.parts["coupon"], 0))]
    data = {
        "kinds": kinds,
        "order": ORDER,
        "pitch": PITCH,
        "range": [round(np.degrees(LOWER)), int(robot.sizes.stop_angle)],
        "steps": list(map(asdict, STEPS)),
    }
    failures = "".join(f"<li>{escape(failure)}</li>" for failure in report.failures)
    here = Path(__file__)
    return Template(here.with_suffix(".html").read_text("utf-8")).substitute(
        verdict=(
            f'<div class="fails">Do not print these parts. Checks fail:<ul>{failures}</ul></div>'
            if failures
            else "<p>Every fit check passes at these sizes.</p>"
        ),
        order=", ".join(name.replace("_", " ") for name in ORDER),
        parts=_table(parts_list(robot)),
        checks=_table(report.check_table()),
        spreads=_table(report.spread_table()) if report.spreads else "<p>Not swept.</p>",
        comparison=_table(report.comparison_table()),
        data=json.dumps(data),
        script=here.with_suffix(".js").read_text("utf-8"),
    )


def _piece(piece: Piece) -> dict[str, Any]:
    vertices, triangles = mesh(piece.solid)
    return {
        "name": piece.name,
        "colour": MATERIALS[piece.material][:3],
        "vertices": base64.b64encode(vertices.astype("<f4").tobytes()).decode(),
        "triangles": base64.b64encode(triangles.astype("<u2").tobytes()).decode(),
    }


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        opening = '<tr class="fails">' if "FAILS" in cells else "<tr>"
        return opening + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    header, *rows = table
    body = "".join(row(cells, "td") for cells in rows)
    return f'<div class="table"><table>{row(header, "th")}{body}</table></div>'
