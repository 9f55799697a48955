"""Turns the arguments of a verb's method into its settings. The generated _verbs.py calls these."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import expect
from ._options import Expr

Expression = str | Expr
Expressions = Expression | Sequence[Expression]


def gather(verb: str, arguments: Sequence[Expressions]) -> list[Expression]:
    """One list of expressions, from any number of them and of lists of them."""
    items: list[Any] = []
    for argument in arguments:
        items += argument if isinstance(argument, list | tuple) else [argument]
    for item in items:
        expect(isinstance(item, str | Expr), verb, "names or expressions (dt.expr fills in a ?)", item)
    return items


def merge_group(verb: str, group: Mapping[str, str] | None, keywords: Mapping[str, str]) -> dict[str, str]:
    expect(group is None or isinstance(group, Mapping), verb, 'a dict like {"old": "new"}', group)
    return {**(group or {}), **keywords}


def default_name(given: str | bool, key: str) -> str | None:
    """For an option that names a column: True stands for the option's own name, and False for no column."""
    return key if given is True else given or None
