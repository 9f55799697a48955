"""Where datasets start."""

import os
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ._actions import Path
from ._arrow import ArrowSource, known_row_count
from ._calls import Function, UserFunction, rows_of_columns
from ._dataset import Dataset
from ._errors import Error, expect
from ._inlet import Inlet
from ._plan import load_plan, make_plan
from ._supply import Listed


def read(source: Path | Sequence[Path] | Inlet | None = None, /, **options: Any) -> Dataset:
    """The rows of a file, a glob, a list of those, "-" for standard input, or an inlet of bytes.

    `path` names the array of rows inside JSON, as in "$.data". With nothing before it, it is the source.
    """
    if source is None:
        source = options.pop("path", None)
    elif "path" in options:
        options["json_path"] = options.pop("path")
    if isinstance(source, Inlet):
        if not source._takes_bytes:
            raise Error("misuse", "read takes only an inlet that was made with bytes=True")
        return source._derive("read", options)
    expect(isinstance(source, str | os.PathLike | list | tuple), "read", "a path or a list of paths", source)
    return Dataset(make_plan("read", {**options, "path": source}))


def lines(path: Path | Sequence[Path] | Inlet, **options: Any) -> Dataset:
    """One text column, `line`."""
    return read(path, **options, format="lines")


def range(count: int) -> Dataset:
    """The column `id`, from 0 to `count` - 1."""
    return Dataset(make_plan("range", {"count": count}))


def load(plan: str) -> Dataset:
    """The dataset that `plan()` saved, in any binding."""
    expect(isinstance(plan, str), "load", "the JSON of a plan", plan)
    return Dataset(load_plan(plan))


def produce(owner: str, function: UserFunction, schema: str | None) -> Dataset:
    source = Function("generate", function, schema or "")
    source.name = owner
    return Dataset(make_plan("host", {"schema": schema}, source=source))


def generate(function: UserFunction, *, schema: str | None = None) -> Dataset:
    """The rows that `function()` yields, or `function(emit)` emits. Each job calls it anew, and may stop it early."""
    return produce("generate", function, schema)


def from_(rows: Any, *, schema: str | None = None) -> Dataset:
    """A list of rows, which is not copied; any iterable of them, async too; a dict of columns; or Arrow data.

    A row is a dict or, with a `schema` such as "word text, n int64", a tuple.
    """
    if hasattr(rows, "__arrow_c_stream__"):
        if schema:
            raise Error("misuse", "from_ takes no schema for Arrow data, which has its own; select and cast after it")
        return Dataset(make_plan("host", {"count": known_row_count(rows)}, source=ArrowSource(rows)))
    if isinstance(rows, Mapping):
        rows = list(rows_of_columns("from_", rows))
    is_rows = isinstance(rows, Iterable | AsyncIterable) and not isinstance(rows, str | bytes)
    expect(is_rows, "from_", "rows, columns or Arrow data", rows)
    if isinstance(rows, Sequence):
        arguments = {"schema": schema, "repeatable": True, "count": len(rows)}
        return Dataset(make_plan("host", arguments, source=Listed(rows, schema or "")))
    was_read = False

    def read_rows() -> Any:
        nonlocal was_read
        if was_read and isinstance(rows, Iterator | AsyncIterator):
            raise Error("misuse", "an iterator can be read only once; use a list, or generate")
        was_read = True
        return rows

    return produce("from_", read_rows, schema)
