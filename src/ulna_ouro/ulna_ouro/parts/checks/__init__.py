"""The fit checks. Each measures the solids of an `Assembly` and yields `FitResult`s."""

from collections.abc import Callable, Iterator

from ulna_ouro.parts.assembly import Assembly
from ulna_ouro.parts.checks import fittings, latching, motion, printing, springs
from ulna_ouro.parts.checks.finding import FitResult, worst_of_each

CHECKS: dict[str, Callable[[Assembly], Iterator[FitResult]]] = {
    check.__name__: check
    for check in (
        fittings.servo_seat,
        fittings.stowage,
        fittings.insertion,
        fittings.driver,
        motion.sweep,
        motion.end_stop,
        motion.electronics,
        latching.latch,
        latching.approach,
        motion.poses,
        motion.replay,
        fittings.tread,
        fittings.floor,
        springs.spring,
        printing.printing,
        fittings.leads,
    )
}


def run_check(name: str, robot: Assembly) -> list[FitResult]:
    """Return the worst case of each thing that a check measures."""
    return worst_of_each(CHECKS[name](robot))
