"""The suites that show whether our speed is general: other data, other queries, and the shell's own tools."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from cases import SHAPE_CASES
from measure import DOVETAIL, HERE, RunFailed, Sample, Workload, metered, provided, self_timed
from registry import SPEEDUP, Row, Settings, columns, suite
from suites import CAP_MB, race

TPCH_SCRIPTS = HERE.parents[1] / "lua/examples/tpch"


@suite(SHAPE_CASES)
def shapes(work: Workload, settings: Settings) -> Row:
    """A fifth of the rows (a fiftieth, of 100 columns) in data unlike the rest. Target: no case below 0.5x DuckDB."""
    work = replace(work, rows=work.rows // (50 if work.name.startswith("wide") else 5))
    row = race(work, settings, work.dovetail, {"duckdb": partial(work.peer, "duckdb")})
    tenth = replace(work, rows=work.rows // 10)
    return row | {"growth": row["ours s"] / tenth.compare({"ours": tenth.dovetail}, settings.runs)["ours"].seconds}


@suite(f"tpch-{number:02}" for number in range(1, 23))
def tpch(work: Workload, settings: Settings) -> Row:
    """The 22 queries on CSV files at scale 0.1, whatever --rows is. Target: no case below 0.5x DuckDB."""
    folder = Path(provided("need_tpch_data", "TPCH_DATA"))
    name = "q" + work.name.removeprefix("tpch-")

    duckdb = partial(self_timed, sys.executable, HERE / "peer_tpch.py", folder, name, work.output)
    ours = partial(metered, DOVETAIL, TPCH_SCRIPTS / f"{name}.lua", folder, "-o", work.output)
    return race(work, settings, ours, {"duckdb": duckdb})


def shell_sort(work: Workload) -> Sample:
    script = '{ head -n 1; LC_ALL=C sort --parallel=1 -S "$3" -T "$4" -t , -k "$5"; } <"$1" >"$2"'
    key = "1,1n" if work.name == "sort-int" else "2,2"
    return metered("sh", "-c", script, "sh", work.inputs[0], work.output, f"{CAP_MB}M", work.scratch, key)


def miller_q3(work: Workload) -> Sample:
    verbs = "stats1 -a sum,mean -f v1,v3 -g id3 then cut -o -f id3,v1_sum,v3_mean then rename v1_sum,v1,v3_mean,v3"
    script = f'GOMAXPROCS=1 "$1" --csv {verbs} "$2" >"$3"'
    miller = provided("need_miller", "MILLER")
    return metered("sh", "-c", script, "sh", miller, work.inputs[0], work.output)


@suite(("sort-int", "sort-text", "q3"))
def shell(work: Workload, settings: Settings) -> Row:
    """At 64MB, against `LC_ALL=C sort --parallel=1 -S 64M`, and q3 against Miller. Target: 2x; 10x."""
    if work.name not in ("sort-int", "sort-text", "q3"):
        raise RunFailed("the shell has no such case")
    engines = {"shell": partial(miller_q3 if work.name == "q3" else shell_sort, work)}
    samples = work.compare({**engines, "ours": partial(work.dovetail, CAP_MB)}, settings.runs)
    speedup = samples["shell"].seconds / samples["ours"].seconds
    return columns(samples) | {"floor s": work.floor_seconds(), SPEEDUP: speedup}
