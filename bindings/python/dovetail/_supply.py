"""How a job's requests are answered from the program's own rows and functions.

Each source and each call of a function is a generator, its *body*, that yields rows and the signals below. Batches end
where the builder is full, never where a step's time ran out, so results do not depend on the clock.
"""

import inspect
from collections.abc import AsyncIterable, Awaitable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ._engine import Engine
from ._errors import Error, kind_of
from ._values import Batch, Builder

if TYPE_CHECKING:
    from asyncio import Future

Body = Generator[Any, Any, None]

TRICKLE_SECONDS = 0.01  # How long rows are held back while their source awaits more.


@dataclass
class Request:
    """For the next rows of a source, or the next results of a call."""

    kind: int
    id: int
    handle: int
    offset: int  # Of a source: the first row that is wanted.
    rows: Batch  # Those that a call starts with or has asked for. False if there are none.
    call: int | None = None
    partition: int = 0
    key_count: int = 0
    schema: str = ""


class Signal:
    pass


@dataclass
class Read(Signal):
    """Asks for the next batch of a call's input, which is sent back."""

    input: int


@dataclass
class Await(Signal):
    """Asks for an awaitable's result, which is sent back."""

    awaitable: Awaitable[Any]


@dataclass
class Answer(Signal):
    """Gives a whole batch, or says that there are no more."""

    batch: Batch | None


PAUSE = Signal()  # Only lets the supplier look at the clock.
LEND = Signal()  # Asks for the function that adds a row, and tells whether a FLUSH must follow.
FLUSH = Signal()  # Makes a batch of the rows so far, however few.


def add_row(builder: Builder, place: str, row: object) -> bool:
    try:
        return builder.add(row)
    except Error as error:
        raise Error(error.code, f"{place}: {error}") from None


class Supplier:
    """One job's use of a source, or one call of a function."""

    def __init__(self, owner: str, engine: Engine, schema: str, body: Body) -> None:
        self._owner = owner
        self._builder = Builder(engine._handle, engine._lock, schema)
        self._body = body
        self._is_reading = False
        self._awaited_since = 0.0
        self.future: Future[Any] | None = None

    def is_ready(self) -> bool:
        if not self.future or self.future.done():
            return True
        return self._builder.row_count > 0 and perf_counter() > self._awaited_since + TRICKLE_SECONDS

    def fill(self, request: Request, deadline: float) -> Answer | Read | None:
        """Returns None if the deadline came first, or it awaits something."""
        reply: object = request.rows if self._is_reading else None
        self._is_reading = False
        if request.rows:
            self._builder.note_input(request.rows)
        if self.future:
            if not self.future.done():
                return Answer(self._builder.take())
            reply, self.future = self.future.result(), None
        while True:
            try:
                item = self._body.send(reply)
            except StopIteration:
                return Answer(self._builder.take() if self._builder.row_count else None)
            reply = None
            if not isinstance(item, Signal):
                if self._add(item):
                    return Answer(self._builder.take())
            elif item is LEND:
                reply = partial(add_row, self._builder, self._owner)  # No cycle, so a dropped job ends at once.
                continue
            elif item is FLUSH and self._builder.row_count:
                return Answer(self._builder.take())
            elif isinstance(item, Answer | Read):
                self._is_reading = isinstance(item, Read)
                return item
            elif isinstance(item, Await):
                self._start_awaiting(item.awaitable)
                return None
            if perf_counter() >= deadline:
                return None

    def close(self) -> None:
        self._builder.free()
        if self.future:
            self.future.cancel()
        self._body.close()

    def _add(self, row: object) -> bool:
        return add_row(self._builder, self._owner, row)

    def _start_awaiting(self, awaitable: Awaitable[Any]) -> None:
        import asyncio  # It takes longer to import than this whole package.

        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            if inspect.iscoroutine(awaitable):
                awaitable.close()
            message = f"{self._owner} is asynchronous, so its job must be awaited: await dataset.start(collect=True)"
            raise Error("misuse", message) from None
        self.future, self._awaited_since = asyncio.ensure_future(awaitable, loop=loop), perf_counter()


class ListSupplier(Supplier):
    """Answers from any offset, so its job may start over."""

    def __init__(self, engine: Engine, schema: str, rows: Sequence[Any]) -> None:
        self._rows, self._next_row = rows, 0
        super().__init__("from_", engine, schema, self._read_on())

    def fill(self, request: Request, deadline: float) -> Answer | Read | None:
        if request.offset != self._next_row - self._builder.row_count:
            self._builder.take().free()
            self._next_row, self._body = request.offset, self._read_on()
        return super().fill(request, deadline)

    def _read_on(self) -> Body:
        while self._next_row < len(self._rows):
            self._next_row += 1
            yield self._rows[self._next_row - 1]

    def _add(self, row: object) -> bool:
        return add_row(self._builder, f"from_: the row at index {self._next_row - 1}", row)


class Source:
    """A part of a dataset that lives in Python, and that its jobs must serve."""

    failure: Error | None = None

    def open(self, engine: Engine, request: Request) -> Supplier:
        raise NotImplementedError

    def join(self, engine: Engine) -> None:
        """Hears of a new job."""

    def after_step(self) -> bool:
        """Returns whether the job may have something new to do."""
        return False


class Listed(Source):
    def __init__(self, rows: Sequence[Any], schema: str) -> None:
        self._rows, self._schema = rows, schema

    def open(self, engine: Engine, request: Request) -> Supplier:
        return ListSupplier(engine, self._schema, self._rows)


def refuse_result(owner: str, wanted: str, given: object) -> Error:
    return Error("bad_data", f"{owner}: its function must return {wanted}, not {kind_of(given)}")


def check_rows(owner: str, rows: object) -> Iterable[Any]:
    if rows is None:
        return ()
    if isinstance(rows, Mapping | str) or not isinstance(rows, Iterable):
        raise refuse_result(owner, "a list of rows, or yield them", rows)
    return rows


def yield_rows(owner: str, rows: Any) -> Body:
    """The rows of whatever a function returned: nothing, an iterable, or their asynchronous kinds."""
    if inspect.iscoroutine(rows):
        rows = yield Await(rows)
    if not isinstance(rows, AsyncIterable):
        yield from check_rows(owner, rows)
        return
    iterator, end = aiter(rows), object()
    while (row := (yield Await(anext(iterator, end)))) is not end:
        yield row
