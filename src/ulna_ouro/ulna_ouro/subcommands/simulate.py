"""The subcommands that only simulate: gait, evaluate, stress and limits."""

from argparse import Namespace
from dataclasses import dataclass

from ulna_ouro import evaluation
from ulna_ouro.evaluation import STRESSES, Score
from ulna_ouro.limits import ELECTRONICS_DEG, END_STOP_DEG, swings
from ulna_ouro.measured import measured_ranges
from ulna_ouro.playback import simulate_gait
from ulna_ouro.policy import MlpPolicy, find_policy
from ulna_ouro.subcommands.console import counted, report, table


@dataclass(frozen=True)
class StressRow:
    """Both policies' scores under one condition."""

    condition: str
    roll: Score
    bite: Score


def gait(arguments: Namespace) -> None:
    """Play a scripted gait, and report how far it went."""
    seen = simulate_gait(arguments.name, arguments.seconds, arguments.seed)
    text = (
        f"{seen.gait}: {100 * seen.distance_m:.1f} cm in {seen.seconds:g} s at "
        f"{seen.mean_current_a:.2f} A; the head ends {100 * seen.head_height_m:.1f} cm up, "
        f"with the latch {'closed' if seen.latched else 'open'}"
    )
    report(arguments, seen, text)


def evaluate(arguments: Namespace) -> None:
    """Score a policy on random builds."""
    policy = find_policy(arguments.policy or arguments.task, arguments.task)
    ranges = measured_ranges(arguments.sysid, arguments.magnet, arguments.solids)
    score = evaluation.evaluate(policy, counted(_seeds(arguments), "build"), ranges)
    travel = f"{score.mean_distance_m:.2f} m on average, {score.worst_distance_m:.2f} m at worst; "
    text = (
        f"{score.task}: {score.successes} of {score.builds} builds succeeded, {score.falls} fell; "
        f"{travel if score.task != 'bite' else ''}{score.mean_current_a:.2f} A"
    )
    report(arguments, score, text)


def stress(arguments: Namespace) -> None:
    """Score roll and bite under each adverse condition."""
    policies, seeds = _roll_and_bite(arguments), _seeds(arguments)
    rows = [
        StressRow(each.name, *(evaluation.evaluate(p, seeds, condition=each) for p in policies))
        for each in counted(STRESSES, "condition")
    ]
    header = (f"{len(seeds)} builds each", "ring kept", "fell", "metres", "bites")
    cells = [
        (
            r.condition,
            r.roll.successes,
            r.roll.falls,
            f"{r.roll.mean_distance_m:.2f}",
            r.bite.successes,
        )
        for r in rows
    ]
    report(arguments, {"conditions": rows}, table(header, cells))


def limits(arguments: Namespace) -> None:
    """Report each joint's swing and load in each motion."""
    found = list(swings(_roll_and_bite(arguments), _seeds(arguments)))
    cells: list[list[str]] = []
    for swing in found:
        spans = zip(swing.lowest_deg, swing.highest_deg, strict=True)
        cells.append([f"{swing.motion}, deg", *(f"{low:.0f}..{high:.0f}" for low, high in spans)])
        cells.append(["  load, % of stall", *(f"{100 * load:.0f}" for load in swing.load)])
    widest = max(found, key=lambda swing: max(swing.highest_deg))
    text = (
        f"{table(['joint', *'12345678'], cells)}\n"
        f"The furthest is {max(widest.highest_deg):.1f} deg ({widest.motion}). The end stop is at "
        f"{END_STOP_DEG:g}, and the electronics would touch at {ELECTRONICS_DEG:g}."
    )
    report(arguments, {"swings": found}, text)


def _seeds(arguments: Namespace) -> range:
    return range(arguments.seed, arguments.seed + arguments.builds)


def _roll_and_bite(arguments: Namespace) -> tuple[MlpPolicy, MlpPolicy]:
    return find_policy(arguments.roll, "roll"), find_policy(arguments.bite, "bite")
