"""The generated tables, kept in the cache folder under their size and a checksum of what made them."""

import os
import subprocess
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from string import Template

import duckdb
from answers import sql_text
from shapes import JOIN_TABLES, LOG_TABLES, SHAPES

CACHE = Path(os.environ["BENCH_CACHE"])
TOOLS = Path(os.environ["BENCH_TOOLS"])
GENERATOR = Path(__file__).with_name("generate.c").read_bytes()


def kept(name: str, recipe: bytes, suffix: str, write: Callable[[Path], object]) -> Path:
    path = CACHE / f"{name}-{zlib.crc32(recipe):08x}{suffix}"
    if not path.exists():
        print(f"generating {path}", file=sys.stderr)
        partial = path.with_suffix(f".{os.getpid()}.partial")
        try:
            write(partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return path


def shape_file(table: str, rows: int, columns: str, options: str, divisor: int = 1, suffix: str = "") -> Path:
    query = f"(select {Template(columns).substitute(rows=rows)} from range({rows // divisor}) numbers(i))"
    suffix = suffix or (".jsonl" if "json" in options else ".csv")
    return kept(
        f"{table}-{rows}", query.encode(), suffix, lambda to: duckdb.sql(f"copy {query} to {sql_text(to)} ({options})")
    )


def table_file(table: str, rows: int) -> Path:
    if table in SHAPES:
        return shape_file(table, rows, *SHAPES[table])
    if table in JOIN_TABLES:
        columns, divisor = JOIN_TABLES[table]
        return shape_file(table, rows, columns, "header", divisor)
    if table in LOG_TABLES:
        columns, options, suffix = LOG_TABLES[table]
        return shape_file(table, rows, columns, options, 5, suffix)

    def generate(path: Path) -> None:
        with path.open("wb") as output:
            subprocess.run([TOOLS / "generate", table, str(rows)], stdout=output, check=True)

    return kept(f"{table}-{rows}", GENERATOR, ".csv", generate)


def parquet_file(table: str, rows: int) -> Path:
    """The table as DuckDB writes it, with Snappy."""
    source = table_file(table, rows)

    def convert(path: Path) -> None:
        duckdb.sql(f"copy (from {sql_text(source)}) to {sql_text(path)} (format parquet)")

    return kept(source.stem, duckdb.__version__.encode(), ".parquet", convert)
