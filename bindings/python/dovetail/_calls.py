"""How each verb calls the program's function: the loops that turn one call of the core into many of Python's."""

import inspect
from collections.abc import AsyncIterable, Callable, Iterator, Mapping, Sized
from functools import reduce
from itertools import chain, groupby
from operator import itemgetter
from types import CoroutineType
from typing import Any, NamedTuple

from ._engine import Engine
from ._errors import Error, expect
from ._stack import Stack
from ._supply import (
    FLUSH,
    PAUSE,
    Await,
    Body,
    Read,
    Request,
    Source,
    Supplier,
    check_rows,
    refuse_result,
    yield_rows,
)
from ._values import Batch, Row, as_builtin

UserFunction = Callable[..., Any]


class Parameters(NamedTuple):
    takes_emit: bool
    required_count: int


def read_parameters(function: UserFunction, plain_count: int) -> Parameters:
    """A function gets `emit` if it names it, or needs more than the `plain_count` arguments of one that yields."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # Some built-in functions do not tell.
        return Parameters(False, 0)
    positional = [each for each in parameters.values() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    required_count = sum(each.default is each.empty for each in positional)
    return Parameters("emit" in parameters or required_count > plain_count, required_count)


def refuse_asynchronous(owner: str, result: object) -> None:
    if isinstance(result, CoroutineType):
        result.close()
    if isinstance(result, CoroutineType | AsyncIterable):
        raise Error("misuse", f"{owner}: a function that takes `emit`, or reads groups or partitions, cannot be async")


def refuse_returned_rows(owner: str, result: object) -> None:
    """For what a function with an `emit` has returned. Rows there would be lost without a word."""
    has_rows = isinstance(result, list) and any(item is not None for item in result)
    if has_rows or isinstance(result, Iterator | Mapping):
        raise Error("misuse", f"{owner}: its function takes `emit`, so pass each row to it, and yield or return none")


class Group(NamedTuple):
    number: int
    key: Row
    rows: Iterator[Row]


def read_batches(stack: Stack, input: int, flushes: bool = False) -> Iterator[Batch]:
    while batch := stack.signal(Read(input)):
        yield batch
        if flushes:  # A partition may be a trickle, whose results must not wait for more.
            stack.signal(FLUSH)


def take_rows(batch: Batch) -> list[Row]:
    rows = batch.rows()
    batch.free()
    return rows


def paced(stack: Stack, rows: Iterator[Any]) -> Iterator[Any]:
    for row in rows:
        stack.pace()
        yield row


def read_partition(stack: Stack) -> Iterator[Row]:
    return paced(stack, chain.from_iterable(map(take_rows, read_batches(stack, 0, flushes=True))))


def read_groups(stack: Stack, input: int, key_count: int) -> Iterator[Group]:
    def split(batch: Batch) -> Iterator[tuple[int, Row, Row]]:
        """Its last columns are the keys, and the number of each row's group."""
        numbers = batch.values(len(batch.schema()) - 1)
        keys, rows = batch.rows(slice(-key_count - 1, -1)), batch.rows(slice(-key_count - 1))
        batch.free()
        return zip(numbers, keys, rows, strict=True)

    entries = paced(stack, chain.from_iterable(map(split, read_batches(stack, input))))
    for number, members in groupby(entries, itemgetter(0)):
        _, key, first_row = next(members)
        yield Group(number, key, chain([first_row], map(itemgetter(2), members)))  # noqa: B031


class Function(Source):
    """A verb's function. Each method below is the body of one call of the verb that it is named for."""

    CORE_VERBS: Mapping[str, str] = {"flat_map": "map", "map_batches": "map", "filter": "filter_by"}
    PLAIN_COUNTS: Mapping[str, int] = {"generate": 0, "flat_map": 1, "map_partitions": 2, "map_groups": 2, "cogroup": 3}

    def __init__(self, name: str, function: UserFunction, schema: str = "") -> None:
        expect(callable(function), name, "a function", function)
        self.name, self.verb, self._method = name, self.CORE_VERBS.get(name, name), name
        self._function, self._schema = function, schema
        self._parameters = read_parameters(function, self.PLAIN_COUNTS.get(name, 3))

    def open(self, engine: Engine, request: Request) -> Supplier:
        return Supplier(self.name, engine, request.schema or self._schema, getattr(self, self._method)(request))

    def _on_own_stack(self, work: Callable[[Stack], None]) -> Body:
        return Stack(self.name, work).body()

    def _give(self, stack: Stack, *arguments: object, after_emit: tuple[object, ...] = ()) -> None:
        """Calls a function that either takes `emit`, or returns its rows."""
        emit = (stack.emit,) if self._parameters.takes_emit else ()
        result = self._function(*arguments, *emit, *after_emit)
        refuse_asynchronous(self.name, result)
        if emit:
            refuse_returned_rows(self.name, result)
        else:
            for row in check_rows(self.name, result):
                stack.put(row)
        stack.pace()

    def _partition_argument(self, request: Request, position: int) -> tuple[int, ...]:
        return (request.partition,) if self._parameters.required_count > position else ()

    def generate(self, _request: Request) -> Body:
        if self._parameters.takes_emit:
            yield from self._on_own_stack(self._give)
        else:
            yield from yield_rows(self.name, self._function())

    def map(self, request: Request) -> Body:
        for row in take_rows(request.rows):
            result = self._function(row)
            if type(result) is CoroutineType:
                result = yield Await(result)
            if result is None:
                raise refuse_result(self.name, "a row (use flat_map to leave some out)", result)
            yield result

    def filter(self, request: Request) -> Body:
        for row in take_rows(request.rows):
            keep = self._function(row)
            if type(keep) is CoroutineType:
                keep = yield Await(keep)
            yield (bool(keep),)

    def flat_map(self, request: Request) -> Body:
        rows = take_rows(request.rows)

        def work(stack: Stack) -> None:
            for row in rows:
                self._give(stack, row)

        if self._parameters.takes_emit:
            yield from self._on_own_stack(work)
            return
        for row in rows:
            yield from yield_rows(self.name, self._function(row))
            yield PAUSE

    def map_batches(self, request: Request) -> Body:
        columns, count = request.rows.columns(), request.rows.row_count
        request.rows.free()
        result = self._function(columns, count) if self._parameters.required_count > 1 else self._function(columns)
        if type(result) is CoroutineType:
            result = yield Await(result)
        if not isinstance(result, Mapping):
            raise refuse_result(self.name, 'columns, as {"name": [1, 2]}', result)
        yield from rows_of_columns(self.name, result)

    def map_partitions(self, request: Request) -> Body:
        partition = self._partition_argument(request, 1 + self._parameters.takes_emit)
        return self._on_own_stack(lambda stack: self._give(stack, read_partition(stack), after_emit=partition))

    def each_partition(self, request: Request) -> Body:
        def work(stack: Stack) -> None:
            result = self._function(read_partition(stack), *self._partition_argument(request, 1))
            refuse_asynchronous(self.name, result)
            if inspect.isgenerator(result):  # None of its code has run.
                raise Error("misuse", "each_partition: its function cannot yield; use map_partitions to give rows")

        return self._on_own_stack(work)

    def map_groups(self, request: Request) -> Body:
        def work(stack: Stack) -> None:
            for group in read_groups(stack, 0, request.key_count):
                self._give(stack, group.key, group.rows)

        return self._on_own_stack(work)

    def reduce(self, request: Request) -> Body:
        def work(stack: Stack) -> None:
            def fold(total: Row, row: Row) -> Row:
                result = self._function(total, row)
                if not isinstance(result, Mapping):
                    refuse_asynchronous(self.name, result)
                    raise refuse_result(self.name, "a row", result)
                return {**result, **group.key}

            for group in read_groups(stack, 0, request.key_count):
                stack.put(reduce(fold, group.rows))

        return self._on_own_stack(work)

    def cogroup(self, request: Request) -> Body:
        def work(stack: Stack) -> None:
            sides = [read_groups(stack, input, request.key_count) for input in (0, 1)]
            heads = [next(side, None) for side in sides]
            while any(heads):
                first = min((head for head in heads if head), key=itemgetter(0))
                present = [head if head and head.number == first.number else None for head in heads]
                self._give(stack, first.key, *(group.rows if group else iter(()) for group in present))
                heads = [next(sides[input], None) if present[input] else heads[input] for input in (0, 1)]

        return self._on_own_stack(work)


def rows_of_columns(owner: str, columns: Mapping[str, Any]) -> Iterator[Row]:
    lists = {name: as_builtin(values) for name, values in columns.items()}
    for name, values in lists.items():
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Sized):
            raise Error("bad_data", f'{owner}: column "{name}" must be a list, not {type(values).__name__}')
    if len({len(values) for values in lists.values()}) > 1:
        lengths = ", ".join(f'"{name}" has {len(values)}' for name, values in lists.items())
        raise Error("bad_data", f"{owner}: the columns must be equally long, but {lengths}")
    return (dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True))
