"""The suites of work on logs: taking them apart, and reshaping them."""

from functools import partial

from cases import LOG_CASES, RESHAPING_CASES
from measure import Workload
from registry import Row, Settings, suite
from suites import memory, race


@suite(LOG_CASES)
def logs(work: Workload, settings: Settings) -> Row:
    """Regex extraction, nested JSON paths, explode and gzip, from files. Target: 3x DuckDB, no case below 1.5x."""
    row = race(work, settings, work.dovetail, {"duckdb": partial(work.peer, "duckdb")})
    return row | {"floor s": work.floor_seconds()}


@suite(RESHAPING_CASES)
def reshaping(work: Workload, settings: Settings) -> Row:
    """Pivots and range frames, from cached tables to batches. Target: 2x the fastest peer, no case below 1x."""
    return memory(work, settings)
