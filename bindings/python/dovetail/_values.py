"""Batches as Python's values, and Python's values as batches."""

import ctypes
import datetime
import json
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

from . import _native as native
from ._errors import Error, kind_of
from ._native import Datum, Failure, Handle, Lock, call, lib, sized

Row = dict[str, Any]
Columns = dict[str, list[Any]]

INT64_RANGE = range(-(2**63), 2**63)
EPOCH = datetime.datetime(1970, 1, 1)
EPOCH_DAY = EPOCH.toordinal()
MICROSECOND = datetime.timedelta(microseconds=1)
BUILTINS = (str, int, float, bytes, dict, list, tuple, datetime.date, datetime.time, datetime.timedelta, Decimal)
TOO_FINE = "is finer than a microsecond; round it, or pass it as a str"

MOST_DIGITS = 38
DECIMALS = (native.DECIMAL64, native.DECIMAL128)

FROM_INTEGER: dict[int, Callable[[int], Any]] = {
    native.BOOL: bool,
    native.INT64: int,
    native.DATE: lambda days: datetime.date.fromordinal(EPOCH_DAY + days),
    native.TIME: lambda micros: datetime.time(*divmod(micros // 60_000_000, 60), *divmod(micros % 60_000_000, 10**6)),
    native.TIMESTAMP: lambda microseconds: EPOCH + microseconds * MICROSECOND,
}
FROM_TEXT: dict[int, Callable[[bytes], Any]] = {native.TEXT: bytes.decode, native.BYTES: bytes, native.JSON: json.loads}


class Field(NamedTuple):
    """A column's name, and its type, such as "int64"."""

    name: str
    type: str


@dataclass(frozen=True)
class Nanoseconds:
    """A time of pandas or NumPy that is finer than a microsecond."""

    spelling: str


def to_naive_utc(moment: datetime.datetime) -> datetime.datetime:
    offset = moment.utcoffset() or datetime.timedelta()
    if type(moment) is datetime.datetime:
        return moment.replace(tzinfo=None) - offset
    # pandas' subclass has more digits and more years, and arithmetic of its own that overflows.
    return datetime.datetime.combine(datetime.date(moment.year, moment.month, moment.day), moment.time()) - offset


def is_missing(value: object) -> bool:
    """pandas is looked up, never imported: a program that has one of its values has loaded it."""
    pandas = sys.modules.get("pandas")
    return value is None or value is getattr(pandas, "NA", None) or value is getattr(pandas, "NaT", None)


def from_datetime64(value: Any) -> datetime.date | Nanoseconds | None:
    """NumPy gives a bare integer for a unit or a year that datetime lacks."""
    moment = value.item()
    if isinstance(moment, int) and value.dtype.name.endswith(("ns]", "ps]", "fs]", "as]")):
        coarse = value.astype("datetime64[us]")
        if coarse != value:
            return Nanoseconds(str(value))
        moment = coarse.item()
    if moment is None or isinstance(moment, datetime.date):
        return moment
    raise ValueError(f"{value} is outside the years 1 to 9999; pass it as a str")


def from_timedelta64(value: Any) -> Any:
    if value.dtype.name.endswith(("[Y]", "[M]")):
        return f"{value.astype('timedelta64[M]').item()} months"
    if (coarse := value.astype("timedelta64[us]")) != value:
        raise ValueError(f"{value} {TOO_FINE}")
    return coarse.item()


Spelled = Decimal | datetime.time | datetime.timedelta | Nanoseconds


def spell_typed(value: Spelled | int) -> tuple[int, str]:
    """The type and the spelling of a value that the core reads from text."""
    if isinstance(value, Nanoseconds):
        return native.TIMESTAMP_NS, value.spelling
    if isinstance(value, datetime.time):
        if value.tzinfo:
            raise ValueError(f"the time {value} has a zone; pass it without one, or as a str")
        return native.TIME, value.isoformat()
    if isinstance(value, datetime.timedelta):
        if getattr(value, "nanoseconds", 0):
            raise ValueError(f"{value} {TOO_FINE}")
        return native.INTERVAL, f"{value.days} days {value.seconds} s {value.microseconds} us"
    number = Decimal(value)
    if not number.is_finite():
        raise ValueError(f"no decimal is {number}; pass it as a float")
    if max(number.adjusted() + 1, 0) + max(-int(number.as_tuple().exponent), 0) > MOST_DIGITS:
        raise ValueError(
            f"{number:.6g} has more than the {MOST_DIGITS} digits of a decimal; round it, or pass it as a str"
        )
    return native.DECIMAL128, f"{number:f}"


def as_builtin(value: Any) -> Any:
    """Unwraps buffers, and the scalars and arrays of NumPy and pandas. Anything else is returned as it is."""
    if is_missing(value):
        return None
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, datetime.datetime) and getattr(value, "nanosecond", 0) > 0:
        return Nanoseconds(value.isoformat())
    if isinstance(value, BUILTINS) or not hasattr(value, "tolist"):
        return value
    dtype = getattr(value, "dtype", None)
    kind = getattr(dtype, "kind", None)
    if kind in ("m", "M") or getattr(dtype, "names", None):  # tolist() could turn their times into bare integers.
        if value.ndim:
            return list(value)
        if kind == "V":
            return [value[name] for name in value.dtype.names]
        return None if value.item() is None else from_datetime64(value) if kind == "M" else from_timedelta64(value)
    builtin = value.tolist()
    return value if type(builtin) is type(value) else builtin  # A long double gives another.


def read_nested(nested: Datum) -> list[Any] | dict[Any, Any]:
    element, items = Datum(), []
    while lib.dt_datum_next(nested, element):
        if nested.type == native.STRUCT:
            items.append(element.name[: element.name_size].decode())
        items.append(read_datum(element))
    return items if nested.type == native.LIST else dict(zip(items[::2], items[1::2], strict=False))


def read_datum(datum: Datum) -> Any:
    kind = datum.type
    if kind in FROM_INTEGER:
        return FROM_INTEGER[kind](datum.integer)
    if kind in FROM_TEXT:
        return FROM_TEXT[kind](datum.text[: datum.size])
    if kind in (native.LIST, native.STRUCT, native.MAP):
        return read_nested(datum)
    if kind == native.FLOAT64:
        return datum.real
    if kind == native.NULL:
        return None
    if kind in DECIMALS and not math.isnan(datum.real):
        return datum.real if datum.scale else int(datum.real)
    if kind == native.INTERVAL and not datum.high:  # A timedelta has no months.
        return datum.integer * MICROSECOND
    if kind == native.TIMESTAMP_NS and datum.integer % 1000 == 0:
        return EPOCH + datum.integer // 1000 * MICROSECOND
    text = datum.text[: datum.size].decode()
    return Decimal(text) if kind in DECIMALS else text


def zip_rows(names: list[str], columns: list[list[Any]], count: int) -> list[Row]:
    if not columns:
        return [{} for _ in range(count)]
    return [dict(zip(names, values, strict=False)) for values in zip(*columns, strict=True)]


class Batch(Handle):
    """Rows in the core. They never change, so reading them needs no lock."""

    def __init__(self, lock: Lock) -> None:
        super().__init__(lib.dt_batch_free, lock)

    @property
    def row_count(self) -> int:
        return int(lib.dt_batch_row_count(self))

    def schema(self) -> list[Field]:
        size, scratch = ctypes.c_size_t(), ctypes.create_string_buffer(64)
        return [
            Field(
                native.read_text(lib.dt_batch_column_name(self, column, size), size.value),
                lib.dt_batch_spell_type(self, column, scratch, None).decode(),
            )
            for column in range(lib.dt_batch_column_count(self))
        ]

    def columns(self) -> Columns:
        return {field.name: self.values(column) for column, field in enumerate(self.schema())}

    def rows(self, columns: slice = slice(None)) -> list[Row]:
        names = [field.name for field in self.schema()]
        return zip_rows(names[columns], [self.values(at) for at in range(len(names))[columns]], self.row_count)

    def values(self, column: int) -> list[Any]:
        try:
            return self._values(column, lib.dt_batch_column_type(self, column))
        except (OverflowError, ValueError) as problem:
            name, type_name = self.schema()[column]
            message = f'column "{name}" has a {type_name} that Python cannot hold ({problem}); cast it to text'
            raise Error("bad_data", message) from None

    def _values(self, column: int, kind: int) -> list[Any]:
        values = self._all_at_once(column, kind) if self.row_count else []
        if values is None:
            return [self._value(column, row) for row in range(self.row_count)]
        if validity := lib.dt_batch_validity(self, column):
            bits = validity[: (len(values) + 7) // 8]
            values = [value if bits[row >> 3] >> (row & 7) & 1 else None for row, value in enumerate(values)]
        convert: Callable[[Any], Any] | None = FROM_INTEGER.get(kind) or FROM_TEXT.get(kind)
        if not convert or kind in (native.INT64, native.BYTES):
            return values
        return [None if value is None else convert(value) for value in values]

    def _value(self, column: int, row: int) -> Any:
        datum = Datum()
        lib.dt_batch_datum(self, column, row, datum)
        return read_datum(datum)

    def _all_at_once(self, column: int, kind: int) -> list[Any] | None:
        """The raw values, for the types that have a quicker way than one datum at a time."""
        count = self.row_count
        if kind in FROM_INTEGER or kind == native.FLOAT64:
            return list((lib.dt_batch_int64s if kind in FROM_INTEGER else lib.dt_batch_float64s)(self, column)[:count])
        if kind in FROM_TEXT:
            size, pointer, text_at = ctypes.c_size_t(), self.pointer, lib.dt_batch_text
            size_out = ctypes.pointer(size)
            return [text_at(pointer, column, row, size_out)[: size.value] for row in range(count)]
        if kind in DECIMALS and lib.dt_batch_scale(self, column):
            numbers = (ctypes.c_double * count)()
            return None if lib.dt_batch_numbers(self, column, 0, count, numbers) else numbers[:]
        return [None] * count if kind == native.NULL else None


def encode_json(value: Any) -> bytes:
    def spell_other(other: Any) -> Any:
        if (builtin := as_builtin(other)) is not other:
            return builtin
        if isinstance(other, datetime.date):
            return str(other)
        if isinstance(other, Spelled):
            return spell_typed(other)[1]
        raise TypeError(f"JSON cannot hold the type {kind_of(other)}")

    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=spell_other).encode()


class RowWriter:
    """Puts rows into a dt_builder. The caller holds the engine's lock."""

    def __init__(self, takes_tuples: bool) -> None:
        self._takes_tuples = takes_tuples
        self._positions: dict[str, int] = {}
        self._failure = Failure()
        self._failure_out = ctypes.pointer(self._failure)

    def write(self, builder: ctypes.c_void_p, row: Any) -> bool:
        """Returns whether that filled the batch. A row that is refused leaves nothing behind."""
        name: Any = None
        try:
            for name, value in row.items() if type(row) is dict else self._cells(row):
                column = self._positions.get(name)
                if column is None:
                    column = self._find_column(builder, name, row)
                if value is not None and self._set(builder, column, value) < 0:
                    raise self._failure.to_error()
        except (TypeError, ValueError) as problem:
            lib.dt_builder_drop_row(builder)
            place = f"value {name + 1}" if isinstance(name, int) else f'column "{name}"'
            raise Error("bad_data", f"{place}: {problem}") from None
        except BaseException:
            lib.dt_builder_drop_row(builder)
            raise
        status: int = lib.dt_builder_end_row(builder, self._failure_out)
        if status < 0:
            raise self._failure.to_error()
        return status == native.DONE

    def _cells(self, row: Any) -> Iterable[tuple[Any, Any]]:
        if isinstance(row, Mapping):
            return row.items()
        if isinstance(row, tuple) and hasattr(row, "_fields"):
            return zip(row._fields, row, strict=True)
        if isinstance(row, tuple | list) and self._takes_tuples:
            return enumerate(row)
        raise Error("bad_data", f"a row must be a dict, or a tuple where there is a schema, not {kind_of(row)}")

    def _find_column(self, builder: ctypes.c_void_p, name: object, row: object) -> int:
        if isinstance(name, int) and isinstance(row, tuple | list):
            return name
        if not isinstance(name, str):
            raise Error("bad_data", f"a row's keys must be column names, not {name!r}")
        column = ctypes.c_uint32()
        call(lib.dt_builder_column, builder, *sized(name), column)
        self._positions[name] = column.value
        return column.value

    def _set(self, builder: ctypes.c_void_p, column: int, value: Any) -> Any:
        failure = self._failure_out
        if isinstance(value, str):
            text = value.encode()
            return lib.dt_builder_set_text(builder, column, native.TEXT, text, len(text), failure)
        if isinstance(value, int) and int(value) in INT64_RANGE:
            kind = native.BOOL if isinstance(value, bool) else native.INT64
            return lib.dt_builder_set_int64(builder, column, kind, value, failure)
        if isinstance(value, float):
            return lib.dt_builder_set_float64(builder, column, value, failure)
        if isinstance(value, datetime.datetime):
            if type(value) is not datetime.datetime and (builtin := as_builtin(value)) is not value:
                return self._set(builder, column, builtin)
            microseconds = (to_naive_utc(value) - EPOCH) // MICROSECOND
            return lib.dt_builder_set_int64(builder, column, native.TIMESTAMP, microseconds, failure)
        if isinstance(value, datetime.date):
            return lib.dt_builder_set_int64(builder, column, native.DATE, value.toordinal() - EPOCH_DAY, failure)
        if isinstance(value, bytes):
            return lib.dt_builder_set_text(builder, column, native.BYTES, value, len(value), failure)
        if isinstance(value, Spelled | int):
            kind, spelling = spell_typed(value)
            return lib.dt_builder_set_text(builder, column, kind, *sized(spelling), failure)
        if isinstance(value, dict | list | tuple):
            if (status := self._set_nested(builder, column, value)) != native.AGAIN:
                return status
            text = encode_json(value)
            return lib.dt_builder_set_text(builder, column, native.JSON, text, len(text), failure)
        builtin = as_builtin(value)
        if builtin is None:
            return lib.dt_builder_set_null(builder, column, failure)
        if not isinstance(builtin, (*BUILTINS, Nanoseconds)):
            raise TypeError(f"no column holds the type {kind_of(value)}; convert it to a str or a number")
        return self._set(builder, column, builtin)

    def _set_nested(self, builder: ctypes.c_void_p, column: int, value: Any) -> Any:
        """Answers AGAIN unless the value is the list, struct or map that the builder expects."""
        kind = lib.dt_builder_expected_type(builder, column)
        if kind not in ((native.STRUCT, native.MAP) if isinstance(value, dict) else (native.LIST,)):
            return native.AGAIN
        if (status := lib.dt_builder_begin_nested(builder, column, self._failure_out)) < 0:
            return status
        for element in value if kind == native.LIST else chain.from_iterable(value.items()):
            if (status := self._set(builder, column, element)) < 0:
                return status
        return lib.dt_builder_end_nested(builder, self._failure_out)


class Builder(Handle):
    def __init__(self, engine: Handle, lock: Lock, schema: str) -> None:
        super().__init__(lib.dt_builder_free, lock)
        self._lock = lock
        self._writer = RowWriter(takes_tuples=bool(schema))
        self.row_count = 0
        with lock:
            call(lib.dt_builder_new, engine, *sized(schema), self.pointer)

    def add(self, row: object) -> bool:
        """Returns whether the batch is full, and must be taken."""
        with self._lock:
            is_full = self._writer.write(self.pointer, row)
        self.row_count += 1
        return is_full

    def note_input(self, batch: Batch) -> None:
        """Shows the builder of a function's results a batch that the function is given."""
        with self._lock:
            call(lib.dt_builder_note_input, self, batch)

    def take(self) -> Batch:
        batch = Batch(self._lock)
        with self._lock:
            call(lib.dt_builder_take, self, batch.pointer)
        self.row_count = 0
        return batch
