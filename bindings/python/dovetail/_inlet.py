"""Inlets: datasets for programs that are called back with their rows, and so can neither block nor be asked."""

import ctypes
from collections.abc import Callable
from typing import Any

from . import _native as native
from ._dataset import Dataset
from ._engine import Engine, choose_engine
from ._errors import Error, expect, wrap
from ._native import Handle, call, lib, sized
from ._options import to_native
from ._plan import Plan, handles
from ._supply import Source
from ._values import RowWriter


class Queue(Source):
    def __init__(self, engine: Engine, schema: str | None) -> None:
        self.lock = engine._lock
        self.handle = Handle(lib.dt_inlet_free, self.lock)
        self.builder = ctypes.c_void_p()
        self.on_drain: Callable[[], object] | None = None
        self.has_refused = self.is_finished = self.is_closed = False
        with self.lock:
            call(lib.dt_inlet_new, engine._handle, to_native("inlet", {"schema": schema}), self.handle.pointer)

    def has_room(self) -> bool:
        with self.lock:
            status = call(lib.dt_inlet_next_row, self.handle, self.builder)
        self.has_refused, self.is_closed = status == native.AGAIN, status == native.DONE
        return status == native.OK

    def after_step(self) -> bool:
        if not (self.has_refused and self.on_drain and not self.is_finished and self.has_room()):
            return False
        self.on_drain()
        return True


class Inlet(Dataset):
    """A dataset that one job reads, while the program pushes its rows."""

    def __init__(self, *, schema: str | None = None, bytes: bool = False, engine: Engine | None = None) -> None:
        if bytes and schema:
            raise Error("misuse", "an inlet of bytes has no schema; give types to read")
        self._takes_bytes = bytes
        self._queue = Queue(choose_engine(engine), "chunk bytes" if bytes else schema)
        self._writer = RowWriter(takes_tuples=bool(schema))
        super().__init__(Plan((), {next(handles): self._queue}, self._queue.lock))
        with self._queue.lock:
            call(lib.dt_inlet_dataset, self._queue.handle, self._plan.handle.pointer)

    @property
    def closed(self) -> bool:
        """Whether the last push was refused because the job wants no more."""
        return self._queue.is_closed

    def push(self, row: Any) -> bool:
        """Never blocks. Returns False, having taken nothing, when the inlet is full or `closed`."""
        if self._takes_bytes:
            expect(isinstance(row, bytes | bytearray | memoryview), "an inlet of bytes", "bytes", row)
            row = {"chunk": row}
        with self._queue.lock:
            if not self._queue.has_room():
                return False
            self._writer.write(self._queue.builder, row)
        return True

    def on_drain(self, callback: Callable[[], object] | None) -> None:
        """Has `callback` called, from the job's step, each time that there is room again after a push was refused."""
        expect(callback is None or callable(callback), "on_drain", "a function", callback)
        self._queue.on_drain = callback

    def finish(self) -> None:
        """Says that there are no more rows."""
        with self._queue.lock:
            self._queue.is_finished = True
            lib.dt_inlet_finish(self._queue.handle)

    def fail(self, reason: object = "the inlet failed") -> None:
        """Fails the job that reads it, with an error whose `value` is `reason`."""
        failure = wrap(reason)
        with self._queue.lock:
            if not self._queue.is_finished:
                self._queue.is_finished, self._queue.failure = True, failure
                lib.dt_inlet_fail(self._queue.handle, *sized(failure.message))


def inlet(*, schema: str | None = None, bytes: bool = False, engine: Engine | None = None) -> Inlet:
    """A dataset whose rows you push. With `bytes` it takes chunks of a file, for `read(inlet)`."""
    return Inlet(schema=schema, bytes=bytes, engine=engine)
