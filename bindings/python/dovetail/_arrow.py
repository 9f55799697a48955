"""Arrow data as a source, through the PyCapsule interface. The core converts each batch."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, c_char_p, c_int, c_void_p
from typing import Any

from ._duckdb import refuse_deadlock
from ._engine import Engine
from ._errors import Error
from ._native import call, lib
from ._supply import Answer, Body, Request, Source, Supplier
from ._values import Batch

Release = CFUNCTYPE(None, c_void_p)
Getter = CFUNCTYPE(c_int, c_void_p, c_void_p)
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class Released(ctypes.Structure):
    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        if self.release:
            self.release(ctypes.byref(self))


class ArrowSchema(Released):
    _fields_ = (
        ("texts", c_char_p * 3),
        ("numbers", ctypes.c_int64 * 2),
        ("parts", c_void_p * 2),
        ("release", Release),
        ("private_data", c_void_p),
    )


class ArrowArray(Released):
    _fields_ = (
        ("length", ctypes.c_int64),
        ("numbers", ctypes.c_int64 * 4),
        ("parts", c_void_p * 3),
        ("release", Release),
        ("private_data", c_void_p),
    )


class ArrowArrayStream(Released):
    _fields_ = (
        ("get_schema", Getter),
        ("get_next", Getter),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", Release),
        ("private_data", c_void_p),
    )

    def fill(self, getter: Callable[..., int], out: Released) -> None:
        if code := getter(ctypes.byref(self), ctypes.byref(out)):
            message = self.get_last_error(ctypes.byref(self)) or f"error number {code}".encode()
            raise Error("host_error", f"the Arrow stream failed: {message.decode(errors='replace')}")


def is_pandas_frame(data: object) -> bool:
    return isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def with_index_as_columns(frame: Any) -> Any:
    """Keeps the named levels. Left to itself, pandas exports an index unless it happens to be a range, named or not."""

    def repeats_a_column(level: int, name: object) -> bool:
        return bool(frame.index.get_level_values(level).array.equals(getattr(frame.get(name), "array", None)))

    names = frame.index.names
    levels = [level for level, name in enumerate(names) if name is not None and not repeats_a_column(level, name)]
    for name in (names[level] for level in levels):
        if name in frame.columns or names.count(name) > 1:
            raise Error("bad_data", f'from_: the index and a column are both named "{name}"; rename one')
    return (frame.reset_index(levels) if levels else frame).reset_index(drop=True)


def known_row_count(data: Any) -> int | None:
    """Of a table of pandas, pyarrow or Polars. len() would not do, since it makes DuckDB run its query."""
    if is_pandas_frame(data):
        return len(data)
    counts = (getattr(data, name) for name in ("num_rows", "height") if hasattr(type(data), name))
    return next((count for count in counts if isinstance(count, int)), None)


class ArrowSource(Source):
    """Each job asks the data for a new stream."""

    def __init__(self, data: Any) -> None:
        self._data, self._was_read = data, False

    def open(self, engine: Engine, request: Request) -> Supplier:
        if self._was_read and isinstance(self._data, Iterator):
            raise Error("misuse", "a reader of Arrow batches can be read only once; use a table")
        self._was_read = True
        return Supplier("from_", engine, "", self._read(engine))

    def _read(self, engine: Engine) -> Body:
        def convert(array: Any, offset: int) -> Batch:
            batch = Batch(engine._lock)
            with engine._lock:
                call(lib.dt_batch_from_arrow, engine._handle, ctypes.byref(schema), array, offset, batch.pointer)
            return batch

        data = with_index_as_columns(self._data) if is_pandas_frame(self._data) else self._data
        refuse_deadlock(data)
        capsule = data.__arrow_c_stream__()
        stream = ArrowArrayStream.from_address(capsule_pointer(capsule, b"arrow_array_stream"))
        with stream, ArrowSchema() as schema:
            stream.fill(stream.get_schema, schema)
            yield Answer(convert(None, 0))  # So that even a stream with no rows has its columns.
            while True:
                with ArrowArray() as array:
                    stream.fill(stream.get_next, array)
                    if not array.release:
                        return
                    offset = 0
                    while offset < array.length:
                        batch = convert(ctypes.byref(array), offset)
                        offset += batch.row_count
                        yield Answer(batch)
