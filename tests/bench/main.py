"""Measures Dovetail beside DuckDB and Polars, one thread each, after checking that their answers agree.

Times are CPU seconds, the median of alternating runs: our whole process, and a peer's query without Python's start.
MB is a process's peak resident memory, which for a peer includes Python. The floor is reading the input.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
from pathlib import Path

from chart import draw_times
from data import CACHE
from measure import RunFailed, Workload
from registry import SPEEDUP, SUITES, Row, Settings

for module in sorted(Path(__file__).parent.glob("suites*.py")):  # Each registers its suites.
    importlib.import_module(module.stem)

ALL_CASES = list(dict.fromkeys(case for suite in SUITES.values() for case in suite.cases))
NAME_WIDTH = max(map(len, ALL_CASES))


def is_named(case: str, name: str) -> bool:
    return case == name or case.startswith(f"{name}-")


def parse_options() -> argparse.Namespace:
    suites = "".join(f"  {name:14}{suite.description}\n" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"suites:\n{suites}\ncases:\n  {' '.join(ALL_CASES)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "names", nargs="*", metavar="SUITE|CASE", help="default: all; a case alone runs in its first suite"
    )
    parser.add_argument("--rows", type=int, metavar="N", help="default: 10000000")
    parser.add_argument("--runs", type=int, metavar="N", help="default: 5")
    parser.add_argument("--quick", action="store_true", help="1000000 rows, one run, and `files` unless told")
    parser.add_argument("--alone", action="store_true", help="leave out the peers, and the check against them")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the times of `files`")
    options = parser.parse_intermixed_args()
    if options.rows is None:
        options.rows = 1_000_000 if options.quick else 10_000_000
    if options.runs is None:
        options.runs = 1 if options.quick else 5
    if options.rows < 100 or options.runs < 1:
        parser.error("--rows must be at least 100, and --runs at least 1")
    options.suites = [name for name in options.names if name in SUITES]
    names = [name for name in options.names if name not in SUITES]
    options.cases = [case for case in ALL_CASES if any(is_named(case, name) for name in names)]
    for name in names:
        if not any(is_named(case, name) for case in ALL_CASES):
            parser.error(f"'{name}' is neither a suite ({', '.join(SUITES)}) nor a case ({', '.join(ALL_CASES)})")
    if not options.suites:
        homes = (next(name for name in SUITES if case in SUITES[name].cases) for case in options.cases)
        options.suites = list(dict.fromkeys(homes)) or (["files"] if options.quick else [*SUITES])
    return options


def print_row(name: str, row: Row, with_header: bool) -> None:
    cells = {title: f"{value:.3f}" if isinstance(value, float) else str(value) for title, value in row.items()}
    if with_header:
        print("case".ljust(NAME_WIDTH), *(title.rjust(7) for title in cells), sep="  ")
    print(
        name.ljust(NAME_WIDTH), *(cell.rjust(max(7, len(title))) for title, cell in cells.items()), sep="  ", flush=True
    )


def run_suite(name: str, options: argparse.Namespace, scratch: Path) -> bool:
    """Prints each row as it is measured, and tells whether every case ran and was right."""
    suite = SUITES[name]
    cases = [case for case in suite.cases if case in options.cases] or options.cases or suite.cases
    print(f"\n{name}, {options.rows:,} rows, median of {options.runs}. {suite.description}", flush=True)
    rows: dict[str, Row] = {}
    for case in cases:
        try:
            rows[case] = suite.measure(Workload(case, options.rows, scratch), Settings(options.runs, not options.alone))
            print_row(case, rows[case], with_header=len(rows) == 1)
        except RunFailed as failure:
            print(f"{case.ljust(NAME_WIDTH)}  FAILED: {failure}", flush=True)
    if speedups := [row[SPEEDUP] for row in rows.values() if SPEEDUP in row]:
        if options.chart and name == "files":
            options.chart.write_text(draw_times(rows))
        mean, least = statistics.geometric_mean(speedups), min(speedups)
        print(f"{SPEEDUP} over {len(speedups)} of {len(cases)} cases: geometric mean {mean:.2f}, least {least:.2f}")
    return len(rows) == len(cases)


def main() -> int:
    options = parse_options()
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        outcomes = [run_suite(name, options, Path(scratch)) for name in options.suites]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
