"""Runs one case in one peer, on one thread, and prints the CPU seconds of the query alone.

Python's start, the imports and opening the connection are not charged to the peer.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from string import Template

import duckdb
import polars as pl
from answers import sql_text
from cases import CASES, Case


def prepare_duckdb(case: Case, inputs: list[Path], output: Path, memory_mb: int | None) -> Callable[[], object]:
    settings = {"threads": "1", "preserve_insertion_order": "false", "temp_directory": str(output.parent / "duckdb")}
    if memory_mb:
        settings["memory_limit"] = f"{memory_mb}MiB"
    connection = duckdb.connect(config=settings)
    connection.execute("set enable_progress_bar = false")
    tables = {name: f"read_csv({sql_text(path)})" for name, path in zip("ab", inputs, strict=False)}
    return lambda: connection.execute(f"copy ({Template(case.sql).substitute(tables)}) to {sql_text(output)} (header)")


def prepare_polars(case: Case, inputs: list[Path], output: Path, streaming: bool) -> Callable[[], object]:
    assert os.environ["POLARS_MAX_THREADS"] == "1"
    query = case.polars(*(pl.scan_csv(path, glob=False) for path in inputs))
    if streaming:
        return lambda: query.sink_csv(output, engine="streaming", maintain_order=case.sorted_by is not None)
    return lambda: query.collect(engine="in-memory").write_csv(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["duckdb", "polars", "polars-stream"])
    parser.add_argument("case", choices=CASES)
    parser.add_argument("output", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--memory-mb", type=int)
    options = parser.parse_args()
    case = CASES[options.case]
    if options.peer == "duckdb":
        query = prepare_duckdb(case, options.inputs, options.output, options.memory_mb)
    else:
        query = prepare_polars(case, options.inputs, options.output, options.peer == "polars-stream")
    started = time.process_time()
    query()
    print(time.process_time() - started)


if __name__ == "__main__":
    main()
