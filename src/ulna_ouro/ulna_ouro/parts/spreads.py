"""How bought parts and prints vary, and whether the checks hold at the ends of each spread.

The parts are made afresh for each case, as they would be for an owner who had measured them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ulna_ouro.parts.assembly import Assembly
from ulna_ouro.parts.checks import CHECKS, run_check
from ulna_ouro.parts.sizes import Sizes

_OF_SPRINGS = ("spring", "electronics")


@dataclass(frozen=True)
class Spread:
    """One end of a spread: what it changes in the sizes, and the checks that this can affect."""

    name: str
    changes: Mapping[str, Any]
    checks: tuple[str, ...] = tuple(CHECKS)


@dataclass(frozen=True)
class SpreadOutcome:
    """A spread's end, and what fails there, in words."""

    name: str
    changes: Mapping[str, Any]
    failures: list[str]


def spreads(sizes: Sizes) -> list[Spread]:
    """Return the cases to try around `sizes`. Those of the bought parts are from listings."""
    servo, leaf = sizes.servo, sizes.spring.thickness

    def heights(tab: float, top: float) -> dict[str, float]:
        tops = ("hump_height", "cover_height", "boss_height", "spline_height")
        raised = {key: round(getattr(servo, key) + top, 2) for key in tops}
        return {"tab_height": round(servo.tab_height + tab, 2), **raised}

    def leaves(name: str, thickness: float) -> Spread:
        thickness = round(min(max(thickness, 0.4), 3), 3)
        return Spread(f"leaves {name}", {"spring": {"thickness": thickness}}, _OF_SPRINGS)

    smallest = {
        "servo": {"length": 22.2, "thickness": 11.8, **heights(-0.5, -0.5)},
        "horn": {"thickness": 1.4, "reach": 14.5},
        "ina219": {"length": 22.9, "width": 20.3},
        "pack": {"length": 44, "width": 25, "thickness": 10},
        "magnet": {"diameter": 6, "length": 2.6},
        "tape": 0.8,
    }
    largest = {
        "servo": {"length": 23.0, "thickness": 12.6, **heights(0.5, 0.5)},
        "horn": {"thickness": 2.0, "reach": 17},
        "esp32": {"length": 55, "width": 28.3},
        "pack": {"length": 62, "width": 30, "thickness": 14},
        "magnet": {"diameter": 6.35, "length": 3.18},
        "pin": {"head_height": 3.0},
        "pivot": {"head_height": 3.0},
        "tape": 1.6,
    }
    return [
        Spread("every bought part at its smallest", smallest),
        Spread("every bought part at its largest", largest),
        Spread("servo's tabs 0.5 high, its top 0.5 low", {"servo": heights(0.5, -0.5)}),
        Spread("servo's tabs 0.5 low, its top 0.5 high", {"servo": heights(-0.5, 0.5)}),
        Spread("clearance 0.1", {"printer": {"clearance": 0.1}}),
        Spread("clearance 0.3", {"printer": {"clearance": 0.3}}),
        Spread("modulus 1.8 GPa", {"plastic": {"modulus": 1800}}, _OF_SPRINGS),
        Spread("modulus 2.2 GPa", {"plastic": {"modulus": 2200}}, _OF_SPRINGS),
        leaves("0.1 thinner", leaf - 0.1),
        leaves("0.1 thicker", leaf + 0.1),
        leaves("10 % thinner", 0.9 * leaf),
        leaves("10 % thicker", 1.1 * leaf),
        Spread("servo leads of 180", {"servo": {"lead": 180}}, ("leads",)),
    ]


def try_spread(sizes: Sizes, spread: Spread) -> SpreadOutcome:
    """Make the parts for one end of a spread, and run the checks that it can affect."""
    robot = Assembly(sizes.changed(spread.changes))
    findings = ((name, found) for name in spread.checks for found in run_check(name, robot))
    failures = [f"{name}: {found}" for name, found in findings if not found.passed]
    return SpreadOutcome(spread.name, spread.changes, failures)
