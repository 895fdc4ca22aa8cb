"""What `ulna ouro parts` found, and its tables, which the terminal and the page both show."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, TypeAlias

from ulna_ouro.builds import Ranges
from ulna_ouro.dimensions import SegmentInertia
from ulna_ouro.limits import END_STOP_DEG
from ulna_ouro.parts.assembly import ORDER, Assembly, printed_mass
from ulna_ouro.parts.checks.finding import FitResult
from ulna_ouro.parts.inertia import SegmentMasses
from ulna_ouro.parts.sizes import Board, Screw
from ulna_ouro.parts.spreads import SpreadOutcome

Table: TypeAlias = list[list[str]]
"""Its first row is the header."""


@dataclass(frozen=True)
class PartsReport:
    """The content of report.json."""

    version: int
    sizes: dict[str, Any]
    checks: dict[str, list[FitResult]]
    spreads: list[SpreadOutcome]
    comparison: list[SegmentMasses]
    inertias: list[SegmentInertia]

    @property
    def failures(self) -> list[str]:
        """What fails at the given sizes, in words."""
        return [
            f"{name}: {f}" for name, found in self.checks.items() for f in found if not f.passed
        ]

    def check_table(self) -> Table:
        """Return the worst case of each thing measured."""
        rows = [["check", "measured", "limit", "margin", "result", "worst at"]]
        for name, findings in self.checks.items():
            for f in findings:
                what, result = f"{name.replace('_', ' ')}: {f.what}", "ok" if f.passed else "FAILS"
                rows.append([what, f.measured, f.limit, f"{f.margin:.2f}", result, f.where])
        return rows

    def spread_table(self) -> Table:
        """Return what holds and what fails at each end of a spread."""
        rows = ([s.name, "; ".join(s.failures) or "all hold"] for s in self.spreads)
        return [["spread", "checks"], *rows]

    def comparison_table(self) -> Table:
        """Return the solids' properties, each with the simulation's in brackets."""
        low, high = Ranges().stiffness
        header = ["segment", "g", "centre moves, mm", "pitch inertia, g cm²"]
        rows = [[*header, f"stop, ° ({END_STOP_DEG:g})", f"spring, N m/rad ({low:g} to {high:g})"]]
        for index, c in enumerate(self.comparison):
            rows.append(
                [
                    f"{index} {c.part.replace('_', ' ')}",
                    f"{c.mass_g:.1f} ({c.simulated_mass_g:.1f})",
                    f"{c.centre_shift_mm:.1f}",
                    f"{c.pitch_inertia_g_cm2:.0f} ({c.simulated_pitch_inertia_g_cm2:.0f})",
                    f"{c.stop_deg:.1f}" if c.stop_deg else "",
                    f"{c.spring_n_m_per_rad:.2f}" if c.spring_n_m_per_rad else "",
                ]
            )
        ours = sum(c.mass_g for c in self.comparison)
        simulated = sum(c.simulated_mass_g for c in self.comparison)
        return [*rows, ["all", f"{ours:.1f} ({simulated:.1f})", "", "", "", ""]]


def parts_list(robot: Assembly) -> Table:
    """Return what to print and what to buy, counted in the assembly."""
    sizes, can = robot.sizes, robot.sizes.capacitor
    count = Counter(piece.name for segment in robot.segments for piece in segment.fitted)

    def screw(size: Screw) -> str:
        return f"{size.diameter:g} × {size.length:g}"

    def board(size: Board) -> str:
        return f"{size.length:g} × {size.width:g} × {size.thickness:g}"

    ties = f"{sizes.tie.width:g} × {sizes.tie.thickness:g}, 150 long or more"
    bought = {
        "servo": "MG90S",
        "horn": "one-arm; comes with the servo",
        "horn screw": "comes with the servo",
        "tab screw": f"{screw(sizes.tapping_screw)} self-tapping; comes with the servo",
        "lock screw": f"{screw(sizes.tapping_screw)} self-tapping; comes with the servo",
        "pivot": f"machine screw, M{screw(sizes.pivot)}",
        "pin": f"machine screw, M{screw(sizes.pin)}, of steel that a magnet holds",
        "set screw": "M3 × 8, flat tip, of steel that a magnet holds",
        "magnet": f"N35 disc, {sizes.magnet.diameter:g} × {sizes.magnet.length:g}",
        "contact": f"{sizes.contact.diameter:g} spring wire, such as a plain guitar string",
        "tread": f"nitrile O-ring, {sizes.tread.inside:g} inside, {sizes.tread.cord:g} cord",
        "servo tie": f"zip tie, {ties}",
        "pack tie": f"zip tie, {ties}",
        "pack": f"2S LiPo, 450 to 500 mAh, {board(sizes.pack)}",
        "connector": f"XT30 pair with a resettable fuse that holds 3 A, {board(sizes.connector)}",
        "ESP32": f"WROOM-32 DevKit with its pins cut, {board(sizes.esp32)}",
        "IMU": f"GY-521, {board(sizes.imu)}",
        "INA219": f"with a 0.1 Ω shunt and without its terminal block, {board(sizes.ina219)}",
        "regulator": f"Mini560, the 5 V kind, {board(sizes.regulator)}",
        "header": "3 × 8 pins on perfboard",
        "capacitor": f"220 µF, 10 V, low ESR, {can.diameter:g} × {can.length:g}",
    }
    extended = sorted(set(sizes.extensions.servos))
    for_servos = f"{sizes.extensions.length:g} long, for servos {', '.join(map(str, extended))}"
    return [
        ["item", "count", "what (mm)"],
        *(
            [name, str(ORDER.count(name) or 1), f"printed, about {printed_mass(s, sizes):.0f} g"]
            for name, s in robot.parts.items()
        ),
        *([name, str(count[name]), what] for name, what in bought.items()),
        ["servo extension", str(len(extended)), for_servos],
        ["second shunt", "1", "0.1 Ω, 1 W, 1 %"],
        ["battery divider", "1", "100 kΩ and 33 kΩ, both 1 %, and 100 nF"],
        ["wire", "1", "silicone: 22 AWG for the pack and the servos' rail, 28 AWG for signals"],
        ["foam tape", "1", f"double-sided, {sizes.tape:g} thick"],
        ["dongle", "1", "a second ESP32 DevKit, for the computer"],
    ]
