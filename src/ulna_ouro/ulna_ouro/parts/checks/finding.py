"""What a check reports, and the measurements that several checks share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from manifold3d import Manifold

from ulna_ouro.parts.solids import overlap

NO_OVERLAP = 0.5
"""mm³. A smaller overlap counts as none."""
TOUCH = 0.005
"""mm³ of overlap from which two solids count as touching."""
GAP_SEARCH = 1.0
"""mm. A wider gap is reported as this."""


@dataclass
class FitResult:
    """A measured value and its limits. `margin` is the distance to the nearer limit."""

    what: str
    value: float
    unit: str
    low: float | None = None
    high: float | None = None
    where: str = ""
    margin: float = field(init=False)
    passed: bool = field(init=False)

    def __post_init__(self) -> None:
        self.value = round(float(self.value), 4)
        above = [] if self.low is None else [self.value - self.low]
        below = [] if self.high is None else [self.high - self.value]
        self.margin = round(min(above + below), 4)
        self.passed = self.margin >= 0

    def __str__(self) -> str:
        where = f" ({self.where})" if self.where else ""
        return f"{self.what} is {self.measured}, and must be {self.limit}{where}"

    @property
    def measured(self) -> str:
        """The value with its unit."""
        return f"{self.value:.2f} {self.unit}" if self.unit else f"{self.value:g}"

    @property
    def limit(self) -> str:
        """The limits in words."""
        if self.low is None:
            return f"at most {self.high:.4g}"
        if self.high is None:
            return f"at least {self.low:.4g}"
        return f"{self.low:.4g}" if self.low == self.high else f"{self.low:.4g} to {self.high:.4g}"


def worst_of_each(findings: Iterable[FitResult]) -> list[FitResult]:
    """Return, for each thing measured, the finding with the least margin."""
    worst: dict[str, FitResult] = {}
    for finding in findings:
        if finding.margin < worst.setdefault(finding.what, finding).margin:
            worst[finding.what] = finding
    return list(worst.values())


def no_overlap(what: str, first: Manifold, second: Manifold, where: str) -> FitResult:
    """Measure the volume that two solids share."""
    volume = overlap(first, second)
    return FitResult(what, volume, "mm³", high=NO_OVERLAP, where=where if volume > TOUCH else "")


def apart(what: str, first: Manifold, second: Manifold, where: str) -> Iterator[FitResult]:
    """Measure both the overlap of two solids and the gap between them."""
    yield no_overlap(f"{what}overlap", first, second, where)
    yield FitResult(f"{what}gap", first.min_gap(second, GAP_SEARCH), "mm", low=0, where=where)


def first_touch(touches: Callable[[float], bool], start: float, end: float, step: float) -> float:
    """Return where `touches` first holds from `start` on, to 1/64 of `step`; or else `end`."""
    count = round(abs(end - start) / step)
    free = start
    for index in range(count + 1):
        hit = start + (end - start) * index / count
        if touches(hit):
            for _ in range(6):
                middle = (free + hit) / 2
                free, hit = (free, middle) if touches(middle) else (middle, hit)
            return hit
        free = hit
    return end
