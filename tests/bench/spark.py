"""Measures the Spark runner beside Spark SQL on two executors of one core, and one local engine beside `local[2]`.

Each reads CSV with declared types and writes CSV, and must give Spark SQL's answer. Since a run spans processes, times
are wall-clock seconds: the median of alternating runs after a warm-up, without Spark's start. Use an idle machine.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from answers import Digest, digest
from cases import CASES
from data import CACHE
from main import print_row
from measure import DOVETAIL, HERE, Workload

SPARK_CASES = ("q1", "q3", "j2", "sort-int")


def describe(work: Workload) -> dict[str, object]:
    """The plan comes from Lua, as JSON."""
    plan = subprocess.check_output([DOVETAIL, "-e", f"do io.write({work.expression}:plan()) end"], text=True)
    sql = CASES[work.name].sql
    inputs = [str(path) for path in work.inputs]
    return {"plan": plan, "sql": f"select * {sql}" if sql.startswith("from") else sql, "inputs": inputs}


def digest_output(name: str, output: Path) -> Digest:
    return digest(output / "part-*.csv" if output.is_dir() else output, CASES[name].sorted_by)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench spark", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: {' '.join(SPARK_CASES)}")
    parser.add_argument("--rows", type=int, default=10_000_000, metavar="N", help="default: 10000000")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="default: 3")
    options = parser.parse_args()
    if options.rows < 100 or options.runs < 1 or not set(options.cases) <= set(SPARK_CASES):
        parser.error(f"--rows must be at least 100, --runs at least 1, and a case one of {', '.join(SPARK_CASES)}")

    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        cases = {name: describe(Workload(name, options.rows, Path(scratch))) for name in options.cases or SPARK_CASES}
        request = json.dumps({"cases": cases, "runs": options.runs, "scratch": scratch})
        lines = subprocess.check_output([os.environ["SPARK_PYTHON"], HERE / "spark_runs.py"], input=request, text=True)
        seconds: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in cases}
        outputs = {}
        for name, label, taken, output in map(json.loads, lines.splitlines()):
            seconds[name][label].append(taken)
            outputs[name, label] = Path(output)

        print(f"spark, {options.rows:,} rows, median of {options.runs}, wall-clock seconds")
        for at, (name, times) in enumerate(seconds.items()):
            expected = digest_output(name, outputs[name, "Spark SQL"])
            for label in times:
                if difference := digest_output(name, outputs[name, label]).difference(expected):
                    print(f"{name}  FAILED: {label} gave {difference}")
                    return 1
            print_row(name, {f"{label} s": statistics.median(each) for label, each in times.items()}, at == 0)
    return 0


if __name__ == "__main__":
    sys.exit(main())
