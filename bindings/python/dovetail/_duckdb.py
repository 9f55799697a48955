"""A DuckDB connection runs one query at a time. So a relation cannot be read for a query of its own connection: it
would wait for that query, which waits for it.

DuckDB tells neither whose query is asking nor whether a connection is busy. The one way to know is to try it.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from ._errors import Error

PATIENCE_SECONDS = 5.0

is_inside_a_query = ContextVar("is_inside_a_query", default=False)


@contextmanager
def inside_a_query() -> Iterator[None]:
    """For planning at a consumer's request, which is when a job opens its Arrow sources."""
    token = is_inside_a_query.set(True)
    try:
        yield
    finally:
        is_inside_a_query.reset(token)


def is_relation(data: object) -> bool:
    return isinstance(data, getattr(sys.modules.get("duckdb"), "DuckDBPyRelation", ()))


def refuse_deadlock(data: Any) -> None:
    if not is_inside_a_query.get() or not is_relation(data):
        return

    def ask_for_no_rows() -> None:
        with suppress(Exception):  # The real query reports its own failure.
            data.limit(0).fetchall()

    probe = threading.Thread(target=ask_for_no_rows, name="dovetail DuckDB probe")
    probe.start()
    probe.join(PATIENCE_SECONDS)
    if probe.is_alive():
        raise Error(
            "misuse",
            "from_: the DuckDB relation's connection is busy, as it is when one of its own queries reads this dataset; "
            "make the relation on another, as with duckdb.cursor().sql(...), or pass relation.to_arrow_table()",
        )
