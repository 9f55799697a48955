"""The suite of joins on inequalities."""

from cases import JOIN_CASES
from measure import Workload
from registry import Row, Settings, suite
from suites import memory


@suite(JOIN_CASES)
def joins(work: Workload, settings: Settings) -> Row:
    """Range and as-of joins, from cached tables to batches. Target: 2x the fastest peer, no case below 1x."""
    return memory(work, settings)
