"""peer_tpch.py FOLDER QUERY OUTPUT: runs a TPC-H query in DuckDB, from CSV to CSV, and prints its CPU seconds."""

import sys
from pathlib import Path

from answers import sql_text
from peer import connect_duckdb, timed

folder, output = Path(sys.argv[1]), Path(sys.argv[3])
query = (folder / f"{sys.argv[2]}.sql").read_text().strip().rstrip(";")
connection = connect_duckdb(output.parent)
for table in folder.glob("*.csv"):
    connection.execute(f"create view {table.stem} as from {sql_text(table)}")
timed(lambda: connection.execute(f"copy ({query}) to {sql_text(output)} (header)"))
