"""What a suite is. It turns one workload into one row of its table, and a new one is one decorated function."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from measure import Sample, Workload

SPEEDUP = "speed-up"  # The column that gets a geometric mean.

Row = dict[str, float]


@dataclass(frozen=True)
class Settings:
    runs: int
    with_peers: bool


Measure = Callable[[Workload, Settings], Row]


@dataclass(frozen=True)
class Suite:
    cases: tuple[str, ...]
    measure: Measure
    description: str


SUITES: dict[str, Suite] = {}


def suite(cases: Iterable[str]) -> Callable[[Measure], Measure]:
    def register(measure: Measure) -> Measure:
        SUITES[measure.__name__] = Suite(tuple(cases), measure, measure.__doc__ or "")
        return measure

    return register


def columns(samples: dict[str, Sample]) -> Row:
    times = {f"{label} s": sample.seconds for label, sample in samples.items()}
    return times | {f"{label} MB": round(sample.peak_mb) for label, sample in samples.items()}
