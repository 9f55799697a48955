"""Writes the TPC-H tables at scale 0.1 as CSV, and the generator's own queries and answers, into a new folder.

It needs DuckDB 0.10, whose conda-forge build has the generator built in.
"""

import sys
import tempfile
from pathlib import Path

import duckdb

SCALE = 0.1


def generate(folder: Path) -> None:
    database = duckdb.connect()
    database.execute(f"call dbgen(sf = {SCALE})")
    for (table,) in database.execute("show tables").fetchall():
        database.table(table).write_csv(str(folder / f"{table}.csv"), header=True)
    answers = database.execute("select query_nr, answer from tpch_answers() where scale_factor = ?", [SCALE])
    for number, answer in answers.fetchall():
        (folder / f"q{number:02}.answer").write_text(answer)
    for number, query in database.execute("select query_nr, query from tpch_queries()").fetchall():
        (folder / f"q{number:02}.sql").write_text(query)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    # The folder appears only when it is complete.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        draft.mkdir()
        generate(draft)
        draft.rename(target)
