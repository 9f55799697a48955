"""Compares result files through digests, so that ten million rows need neither sorting nor memory."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

# Of a column's sum of magnitudes: room for sums that were taken in another order, and little else.
TOLERANCE = 1e-11


@dataclass(frozen=True)
class Digest:
    """Floats are summed with weights drawn from the rest of their row, so a value in the wrong row shows."""

    rows: int
    exact_hash: int
    order_hash: int
    weighted_sums: dict[str, tuple[float, float]]  # By column: the weighted sum, and the sum of magnitudes.

    def difference(self, expected: "Digest") -> str | None:
        if self.rows != expected.rows:
            return f"{self.rows} rows instead of {expected.rows}"
        if self.exact_hash != expected.exact_hash or self.weighted_sums.keys() != expected.weighted_sums.keys():
            return "other columns, keys or integers"
        if self.order_hash != expected.order_hash:
            return "another order"
        for column, (value, magnitude) in expected.weighted_sums.items():
            if not abs(self.weighted_sums[column][0] - value) <= TOLERANCE * magnitude:
                return f"other values of {column}"
        return None


def sql_text(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def parquet_columns(path: Path) -> str:
    """DuckDB writes a sum of integers as a double, so numbers compare by value and not by type."""
    columns = duckdb.sql(f"from read_parquet({sql_text(path)})")
    return ", ".join(
        f'"{name}"::bigint as "{name}"' if is_whole(columns, name, str(kind)) else f'"{name}"'
        for name, kind in zip(columns.columns, columns.types, strict=True)
    )


def is_whole(table: duckdb.DuckDBPyRelation, column: str, kind: str) -> bool:
    is_number = kind in ("DOUBLE", "INTEGER", "UINTEGER") or kind.startswith("DECIMAL")
    return is_number and not table.filter(f'"{column}" != round("{column}")').limit(1).fetchall()


def digest(path: Path, sorted_by: str | None) -> Digest:
    """Only the key's order counts, because the peers' sorts are not stable."""
    table = f"read_csv({sql_text(path)}, header = true, delim = ',')"
    if path.suffix == ".parquet":
        table = f"(select {parquet_columns(path)} from read_parquet({sql_text(path)}))"
    with duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        types = sorted(
            (f'"{name}"', kind) for name, kind, *_ in connection.execute(f"describe from {table}").fetchall()
        )
        floats = [name for name, kind in types if kind == "DOUBLE"]
        exact = [f"{sql_text(name)}, {name}" for name, kind in types if kind != "DOUBLE"]
        place = f"hash(row_number() over (), {sorted_by})" if sorted_by else "0"
        sums = "".join(f", fsum({name} * (row_hash / 2 ** 63 - 1)), sum(abs({name}))" for name in floats)
        rows, exact_hash, order_hash, *totals = connection.execute(
            f"select count(*), sum(row_hash), sum(place) {sums} "
            f"from (select *, hash({', '.join(['0', *exact])}) as row_hash, {place} as place from {table})"
        ).fetchall()[0]
    return Digest(
        rows, exact_hash, order_hash, dict(zip(floats, zip(totals[::2], totals[1::2], strict=True), strict=True))
    )
