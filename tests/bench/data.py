"""The generated tables, kept in the cache folder under their size and the generator's checksum."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

CACHE = Path(os.environ["BENCH_CACHE"])
TOOLS = Path(os.environ["BENCH_TOOLS"])
GENERATOR_VERSION = zlib.crc32(Path(__file__).with_name("generate.c").read_bytes())


def table_file(table: str, rows: int) -> Path:
    path = CACHE / f"{table}-{rows}-{GENERATOR_VERSION:08x}.csv"
    if not path.exists():
        print(f"generating {path}", file=sys.stderr)
        partial = path.with_suffix(f".{os.getpid()}.partial")
        try:
            with partial.open("wb") as output:
                subprocess.run([TOOLS / "generate", table, str(rows)], stdout=output, check=True)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return path
