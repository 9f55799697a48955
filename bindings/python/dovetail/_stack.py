"""Suspends a function in the middle of an `emit`, or of a loop over its rows.

That takes a stack of its own, which in Python is a thread. It and the job's thread take strict turns, so the function
never runs beside the program that steps the job.
"""

import contextvars
import threading
from collections.abc import Callable
from queue import SimpleQueue
from time import perf_counter
from typing import Any

from ._errors import Error
from ._supply import FLUSH, LEND, PAUSE, Body, Signal

TURN_SECONDS = 0.0005
STOP = object()


class Stack(threading.Thread):
    def __init__(self, owner: str, work: Callable[["Stack"], None]) -> None:
        super().__init__(name=f"dovetail {owner}", daemon=True)
        self._owner, self._work = owner, work
        self._variables = contextvars.copy_context()
        self._replies: SimpleQueue[object] = SimpleQueue()
        self._turns: SimpleQueue[Signal | BaseException | None] = SimpleQueue()
        self._add_row: Callable[[object], bool] | None = None
        self._turn_ends = 0.0
        self._has_ended = False

    # The function's side.

    def run(self) -> None:
        outcome = None
        try:
            self._await_turn()
            self._variables.run(self._work, self)
        except BaseException as raised:
            outcome = raised
        self._has_ended = True
        self._turns.put(outcome)

    def emit(self, *values: Any) -> None:
        """Takes a row or, with a schema, its values in order."""
        row = values[0] if len(values) == 1 and isinstance(values[0], dict | tuple) else values
        self.put(row)

    def put(self, row: object) -> None:
        """Copies the row at once, since the function may go on to change it."""
        if self._add_row and not self._has_ended and self._add_row(row):
            self.signal(FLUSH)
        else:
            self.pace()

    def pace(self) -> None:
        if self._has_ended or perf_counter() > self._turn_ends:
            self.signal(PAUSE)

    def signal(self, signal: Signal) -> Any:
        if self._has_ended:
            raise Error("misuse", f"{self._owner}: its rows or `emit` were used after its function or job had ended")
        self._turns.put(signal)
        return self._await_turn()

    def _await_turn(self) -> object:
        reply = self._replies.get()
        if reply is STOP:
            self._has_ended = True
            raise GeneratorExit
        self._turn_ends = perf_counter() + TURN_SECONDS
        return reply

    # The job's side.

    def body(self) -> Body:
        self._add_row = yield LEND
        self.start()
        reply, is_its_turn = None, False
        try:
            while True:
                is_its_turn = True
                self._replies.put(reply)
                outcome = self._turns.get()
                is_its_turn = False
                if isinstance(outcome, BaseException):
                    raise outcome
                if outcome is None:
                    return
                reply = yield outcome
        finally:
            self._add_row = None
            self._replies.put(STOP)
            # After Ctrl-C it may be deep in something slow, and stops by itself at its next row.
            if not is_its_turn and threading.current_thread() is not self:
                self.join()
