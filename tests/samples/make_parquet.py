"""Writes the Parquet files beside it with pyarrow, for the C tests and the fuzzers. They have the same rows."""

from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def table_of(length):
    ids = range(length)
    return pa.table({
        "id": ids,
        "real": [n / 4 if n % 7 else None for n in ids],
        "word": [f"the word number {n * 7 % 400}" if n % 5 else None for n in ids],
        "flag": [n % 3 == 0 for n in ids],
        "money": pa.array([Decimal(n - 50) / 100 for n in ids], pa.decimal128(20, 2)),
        "nest": [{"tags": [n] * (n % 4), "day": pa.scalar(n, pa.date32()).as_py()} if n % 9 else None for n in ids],
    })  # fmt: skip


ENCODINGS = {
    "id": "DELTA_BINARY_PACKED",
    "real": "BYTE_STREAM_SPLIT",
    "word": "DELTA_LENGTH_BYTE_ARRAY",
    "flag": "RLE",
    "money": "DELTA_BYTE_ARRAY",
}
KINDS = {
    "dictionary": {},
    "plain": {"use_dictionary": False},
    "delta": {"use_dictionary": False, "column_encoding": ENCODINGS, "data_page_version": "2.0"},
}

for kind, options in KINDS.items():
    folder, shared = Path(__file__).parent, {"store_schema": False, "write_page_index": True, **options}
    pq.write_table(table_of(24), folder / f"{kind}-small.parquet", compression="none", max_rows_per_page=12, **shared)
    codec = "snappy" if kind == "delta" else "gzip"
    large = {"compression": codec, "row_group_size": 1100, "max_rows_per_page": 700, "write_page_checksum": True}
    pq.write_table(table_of(1200), folder / f"{kind}.parquet", **large, **shared)

for codec in ["zstd", "brotli"]:
    pq.write_table(
        table_of(24), Path(__file__).parent / f"{codec}-small.parquet", compression=codec, store_schema=False
    )
