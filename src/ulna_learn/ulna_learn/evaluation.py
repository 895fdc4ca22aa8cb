"""A success rate, with what it takes to believe it."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ulna_learn.rollouts import Job, Trial

VERSION = 1
_Z = 1.959964
"""The normal quantile of a two-sided 95% interval."""


def wilson_interval(successes: int, episodes: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of a success rate. It is sound at 0 and at 1 too."""
    centre = successes + _Z**2 / 2
    half = _Z * math.sqrt(successes * (episodes - successes) / episodes + _Z**2 / 4)
    low, high = (round((centre + side * half) / (episodes + _Z**2), 4) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)


def summary(job: Job, trials: Sequence[Trial]) -> dict[str, Any]:
    """Return what `--json` prints."""
    successes = sum(trial.success for trial in trials)
    return {
        "version": VERSION,
        "policy": job.policy,
        "scene": job.scene,
        "seed": trials[0].seed,
        "episodes": len(trials),
        "successes": successes,
        "success_rate": successes / len(trials),
        "interval": wilson_interval(successes, len(trials)),
        "failures": [{"seed": t.seed, "cause": t.cause} for t in trials if not t.success],
        "seconds": [trial.seconds for trial in trials],
    }


def headline(trials: Sequence[Trial]) -> str:
    """Return the success rate and its interval as a sentence."""
    successes, count = sum(trial.success for trial in trials), len(trials)
    low, high = wilson_interval(successes, count)
    rate = f"{successes / count:.0%} (95% interval {low:.0%} to {high:.0%})"
    return f"{successes} of {count} episodes succeeded: {rate}"


def seeds_by_cause(trials: Sequence[Trial]) -> dict[str, list[int]]:
    """Return the failures' seeds for each cause, the commonest first."""
    causes = Counter(trial.cause for trial in trials if not trial.success)
    return {c: [t.seed for t in trials if t.cause == c] for c, _ in causes.most_common()}
