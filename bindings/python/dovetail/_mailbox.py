"""Takes a job's requests from the core, and answers them from the program's rows and functions."""

import ctypes
import json
from typing import TYPE_CHECKING, Any

from . import _native as native
from ._engine import Engine, Strategy, strategies
from ._native import Handle, call, lib, sized
from ._supply import Read, Request, Source, Supplier
from ._values import Batch

if TYPE_CHECKING:
    from asyncio import Future


def read_report(function: Any, job: Handle) -> str | None:
    """The text that one of the job's reports gives, if it has one yet. The caller holds the engine's lock."""
    text, size = ctypes.c_void_p(), ctypes.c_size_t()
    return native.read_text(text.value, size.value) if call(function, job, text, size) == native.OK else None


def supplier_key(request: Request) -> tuple[int, int]:
    return request.kind, request.handle if request.call is None else request.call


class Mailbox:
    def __init__(self, engine: Engine, job: Handle, sources: dict[int, Source], strategy: Strategy | None) -> None:
        self._engine, self._job, self._sources, self._strategy = engine, job, sources, strategy
        self.exchanges: dict[int, Source] = {}  # Those that a task on a cluster reads.
        self._suppliers: dict[tuple[int, int], Supplier] = {}
        self._pending: list[tuple[Request, Supplier]] = []
        self._is_closed = False

    def work(self, deadline: float) -> bool:
        """Works on one request, and returns whether there was any that could be worked on."""
        if self._is_closed:
            return False
        for at, (request, supplier) in enumerate(self._pending):
            if supplier.is_ready():
                if self._answer(request, supplier, deadline):
                    del self._pending[at]
                return True
        return self._take_request()

    def awaited(self) -> list["Future[Any]"]:
        return [supplier.future for _, supplier in self._pending if supplier.future]

    def stop(self) -> None:
        """Answers no more. It may be called from inside a supplier, which `close` may not."""
        self._is_closed = True

    def close(self) -> None:
        self.stop()
        for request, _ in self._pending:
            request.rows.free()
        self._pending.clear()
        while self._suppliers:
            self._suppliers.popitem()[1].close()

    def _take_request(self) -> bool:
        raw, rows = native.RawRequest(ctypes.sizeof(native.RawRequest)), Batch(self._engine._lock)
        with self._engine._lock:
            if lib.dt_job_next_request(self._job, raw) != native.OK:
                rows.free()
                return False
            rows.pointer.value = raw.rows
            request = Request(raw.kind, raw.id, raw.handle, raw.offset, rows)
            if raw.kind == native.REQUEST_CALL:
                called = raw.call.contents
                request.call, request.partition, request.key_count = called.id, called.partition, called.key_count
                request.schema = native.read_text(called.schema, called.schema_size)
        if raw.kind == native.REQUEST_STRATEGY:
            self._choose_mode(strategies[raw.handle - 1][1] if raw.handle else self._strategy)
            return True
        key = supplier_key(request)
        if key not in self._suppliers:
            sources = self.exchanges if raw.kind == native.REQUEST_EXCHANGE else self._sources
            self._suppliers[key] = sources[request.handle].open(self._engine, request)
        self._pending.append((request, self._suppliers[key]))
        return True

    def _answer(self, request: Request, supplier: Supplier, deadline: float) -> bool:
        answer = supplier.fill(request, deadline)
        if not answer:
            return False
        with self._engine._lock:
            if isinstance(answer, Read):
                lib.dt_job_ask_for_rows(self._job, request.id, answer.input)
                return True
            call(lib.dt_job_answer, self._job, request.id, None if answer.batch is None else answer.batch.give_away())
        if answer.batch is None and request.call is not None:
            self._suppliers.pop(supplier_key(request)).close()
        return True

    def _choose_mode(self, decide: Strategy | None) -> None:
        assert decide
        with self._engine._lock:
            question = read_report(lib.dt_job_question, self._job)
        choice = decide(json.loads(question or "{}"))
        mode, reason = choice if isinstance(choice, tuple) else (choice, "")
        with self._engine._lock:
            call(lib.dt_job_decide, self._job, *sized(str(mode)), *sized(str(reason)))
