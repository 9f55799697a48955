"""Python's values as the core's options: a list repeats its key, and a mapping is a group.

Only their shape is checked here. Which keys and values exist is the core's to say.
"""

import datetime
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import Error, expect, kind_of
from ._native import Handle, lib, sized
from ._values import INT64_RANGE, Spelled, as_builtin, spell_typed, to_naive_utc


@dataclass(frozen=True)
class Expr:
    """An expression with a value for each of its `?`."""

    text: str
    values: tuple[Any, ...]


def as_list(value: Any) -> list[Any] | None:
    """The items of any collection of one dimension, such as a set, a NumPy array or a column of a data frame."""
    is_collection = isinstance(value, Collection) or hasattr(value, "tolist") and hasattr(value, "__len__")
    if not is_collection or isinstance(value, str | bytes | bytearray | memoryview | Mapping):
        return None
    return list(as_builtin(value)) if getattr(value, "ndim", 1) == 1 else None


def expr(text: str, *values: Any) -> Expr:
    """Gives each `?` of an expression a value, or a list for `in ?`. Values are never read as SQL."""
    expect(isinstance(text, str), "expr", "an expression's text", text)
    return Expr(text, tuple(value if (items := as_list(value)) is None else {"value": items} for value in values))


def is_beyond_int64(value: object) -> bool:
    return isinstance(value, int) and int(value) not in INT64_RANGE


def add_value(group: object, owner: str, key: str, value: Any) -> None:
    name = sized(key)
    if isinstance(value, Expr):
        value = {"text": value.text, "value": value.values}
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    try:
        value = as_builtin(value)
        if isinstance(value, datetime.date):
            value = str(to_naive_utc(value) if isinstance(value, datetime.datetime) else value)
        elif isinstance(value, Spelled) or is_beyond_int64(value):
            kind, text = spell_typed(value)
            value = {"type": lib.dt_type_name(kind).decode(), "value": text}
    except ValueError as problem:
        raise Error("bad_data", f'{owner}: "{key}": {problem}') from None

    if value is None:
        lib.dt_options_add_null(group, *name)
    elif isinstance(value, bool):
        lib.dt_options_add_bool(group, *name, value)
    elif isinstance(value, int):
        lib.dt_options_add_int64(group, *name, value)
    elif isinstance(value, float):
        lib.dt_options_add_float64(group, *name, value)
    elif isinstance(value, str):
        lib.dt_options_add_text(group, *name, *sized(value))
    elif isinstance(value, bytes):
        lib.dt_options_add_text(group, *name, value, len(value))
    elif isinstance(value, Mapping):
        add_all(lib.dt_options_add_group(group, *name), owner, value)
    else:
        raise Error("misuse", f'{owner}: "{key}" cannot be of the type {kind_of(value)}')


def add_all(group: object, owner: str, options: Mapping[str, Any]) -> None:
    for key, value in options.items():
        expect(isinstance(key, str), owner, "names as keys", key)
        if value is not None:
            items = as_list(value)
            for item in (value,) if items is None else items:
                add_value(group, owner, key, item)


def to_native(owner: str, options: Mapping[str, Any]) -> Handle:
    """An option that is None is left out."""
    handle = Handle(lib.dt_options_free)
    handle.pointer.value = lib.dt_options_new(None)
    if not handle:
        raise MemoryError
    add_all(handle, owner, options)
    return handle
