"""Runs one case in one peer, on one thread, and prints the CPU seconds of the query alone.

Python's start, the imports and opening the connection are not charged to the peer.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

import duckdb
import polars as pl
from answers import sql_text
from cases import CASES, Case


def timed(work: Callable[[], Any]) -> Any:
    started = time.process_time()
    result = work()
    print(time.process_time() - started)
    return result


def connect_duckdb(scratch: Path, memory_mb: int | None = None) -> duckdb.DuckDBPyConnection:
    settings = {"threads": "1", "preserve_insertion_order": "false", "temp_directory": str(scratch / "duckdb")}
    if memory_mb:
        settings["memory_limit"] = f"{memory_mb}MiB"
    connection = duckdb.connect(config=settings)
    connection.execute("set enable_progress_bar = false")
    return connection


def run_duckdb(case: Case, options: argparse.Namespace) -> None:
    connection = connect_duckdb(options.output.parent, options.memory_mb)
    tables = {name: sql_text(path) for name, path in zip("ab", options.inputs, strict=False)}
    if options.cached:
        for name, path in tables.items():
            connection.execute(f"create table {name}_rows as from {path}")
        tables = {name: f"{name}_rows" for name in tables}
    query = Template(case.sql).substitute(tables)
    write = f"copy ({query}) to {sql_text(options.output)}"
    if not options.cached:
        timed(lambda: connection.execute(write))
        return
    timed(lambda: sum(batch.num_rows for batch in connection.execute(query).to_arrow_reader(2**14)))
    if options.cached == "checked":
        connection.execute(write)


def scan(path: Path) -> pl.LazyFrame:
    if path.suffix == ".parquet":
        return pl.scan_parquet(path, glob=False)
    return pl.scan_ndjson(path) if path.suffix == ".jsonl" else pl.scan_csv(path, glob=False)


def run_polars(case: Case, options: argparse.Namespace) -> None:
    assert os.environ["POLARS_MAX_THREADS"] == "1" and case.polars
    is_streaming = options.peer == "polars-stream"
    is_parquet = options.output.suffix == ".parquet"
    tables = [scan(path).collect().rechunk().lazy() if options.cached else scan(path) for path in options.inputs]
    query = case.polars(*tables)
    if options.cached:
        answer = timed(lambda: query.collect(engine="streaming" if is_streaming else "in-memory"))
        if options.cached == "checked":
            answer.write_csv(options.output)
    elif is_streaming:
        sink = partial(query.sink_parquet, compression="snappy") if is_parquet else query.sink_csv
        timed(lambda: sink(options.output, engine="streaming", maintain_order=case.sorted_by is not None))
    elif is_parquet:
        timed(lambda: query.collect(engine="in-memory").write_parquet(options.output, compression="snappy"))
    else:
        timed(lambda: query.collect(engine="in-memory").write_csv(options.output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["duckdb", "polars", "polars-stream"])
    parser.add_argument("case", choices=CASES)
    parser.add_argument("output", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--memory-mb", type=int)
    parser.add_argument(
        "--cached", choices=["checked", "unchecked"], help="time it from tables to batches; `checked` then writes them"
    )
    options = parser.parse_args()
    (run_duckdb if options.peer == "duckdb" else run_polars)(CASES[options.case], options)


if __name__ == "__main__":
    main()
