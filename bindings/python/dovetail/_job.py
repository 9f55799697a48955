"""Jobs, and the loops that drive them. The loops are in Python, so that Ctrl-C and other tasks get their turn.

A job frees its native part as soon as it has nothing more to give, and keeps only its outcome.
"""

import ctypes
import json
import logging
import sys
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from time import perf_counter
from typing import Any, Literal, NamedTuple

from . import _native as native
from ._engine import Engine, choose_engine, take_callbacks
from ._errors import Error, expect, wrap
from ._mailbox import Mailbox, read_report
from ._native import Failure, Handle, call, lib, make_text
from ._options import to_native
from ._plan import Plan
from ._stack import Stack
from ._values import Batch, Columns, Field, Row

SLICE_MS = 20  # Of a blocking action: how long Ctrl-C or a first row may have to wait.
SHARED_SLICE_MS = 2  # The same, when there is a loop to keep turning.
TURN_MS = 0.25  # Of one job among several.
IDLE_SECONDS = 0.002
PROGRESS_INTERVAL_SECONDS = 0.1
REPORT_FILES = {"page": "page.html", "style": "style.css", "script": "draw.mjs"}

Status = dict[str, Any]
Why = Literal["more", "input", "output", "done"]
WHYS: tuple[Why, ...] = ("more", "input", "output", "done", "more")  # By DT_STEP_*.
STEP_QUEUED = 4

logger = logging.getLogger("dovetail")


class Step(NamedTuple):
    """True once the work has ended. With the reason "input" or "output", only the outside can unblock it."""

    ended: bool
    why: Why

    def __bool__(self) -> bool:
        return self.ended


class Rows(list[Row]):
    """The rows that were collected, with their job's `status`."""

    status: Status


def deadline_after(ms: float) -> float:
    expect(isinstance(ms, int | float) and ms == ms, "step", "a number of milliseconds", ms)
    return perf_counter() + ms / 1000


class Job:
    """A running dataset. It works only while it is stepped, waited for or awaited. `with` closes it."""

    def __init__(self, plan: Plan, options: dict[str, Any]) -> None:
        engine = self._engine = choose_engine(options.pop("engine", None))
        self._callbacks = take_callbacks(options, engine._callbacks)
        if options.get("write") == "-":
            sys.stdout.flush()  # The core writes past Python's buffer.
        self._kind = next((kind for kind in ("describe", "write", "collect") if options.get(kind)), "stream")
        self._sources = plan.sources
        self._handle = Handle(lib.dt_job_free, engine._lock, plan.handle)
        self._mailbox = Mailbox(engine, self._handle, plan.sources, self._callbacks.get("strategy"))
        self._rows = Rows()
        self._schema: list[Field] | None = None
        self._columns: Batch | None = None  # Of a job that only describes.
        self._peeked: Batch | None = None
        self._failure: Error | None = None
        self._final_reports: dict[str, str | None] = {}
        self._reported_at = perf_counter()
        self._stepping = threading.Lock()
        self._is_queued = False  # Its last step found no room beside the other jobs.
        self._has_stopped = False  # The core has ended it, though rows may remain to be collected.
        self._has_ended = False
        for source in plan.sources.values():
            source.join(engine)
        with engine._lock:
            engine._name_strategies()
            call(lib.dt_job_new, engine._handle, plan.handle, to_native("start", options), self._handle.pointer)
            jobs_by_engine.setdefault(engine, weakref.WeakSet()).add(self)

    def step(self, ms: float = 1) -> Step:
        """Works for about `ms` milliseconds, counting the time that it spends in Python."""
        deadline = deadline_after(ms)
        if self._has_ended:
            return Step(True, "done")
        if self._stepping.locked():
            raise Error("misuse", "a job cannot be stepped from inside its own step, or by two threads at once")
        with self._closed_if_interrupted(), self._stepping:
            try:
                why = self._advance(deadline)
                self._report_progress(why)
            except Exception as raised:
                self._fail(wrap(raised))
                return Step(False, "more")
        if why == "done":
            self._finish()
        return Step(why == "done", why)

    def poll(self) -> Columns | None:
        """The next batch of a job started with `stream`, or None for now. Rows may remain after the job has ended."""
        while batch := self._poll_stream():
            if batch.row_count:
                return batch.columns()
        return None

    def wait(self, pause: Callable[[], object] | None = None) -> Any:
        """Runs the job to its end, calling `pause` between slices, and returns its `result`."""
        pause = pause or self._callbacks.get("pause")
        with self._closed_if_interrupted():
            while not (step := self.step(SHARED_SLICE_MS if pause else SLICE_MS)):
                self._refuse_to_wait_for_poll(step)
                self._rest(step, pause)
        return self.result()

    def __await__(self) -> Generator[Any, None, Any]:
        """Runs the job to its end in short slices, between the loop's other tasks. Cancelling the task closes it."""
        try:
            while not (step := self.step(SHARED_SLICE_MS)):
                self._refuse_to_wait_for_poll(step)
                yield from self._rest_in_loop(step).__await__()
        except BaseException:
            self.close()
            raise
        return self.result()

    def result(self) -> Any:
        """The rows of a collecting job, or else the status. Raises the job's error, if it failed or was cancelled."""
        if not self._has_ended:
            raise Error("misuse", "the job has not ended; step it until it has, or call wait")
        if self._failure:
            raise self._failure
        self._rows.status = self.status()
        return self._rows if self._kind == "collect" else self._rows.status

    def progress(self) -> float:
        """From 0 to 1. Cheap."""
        return float(lib.dt_job_progress(self._handle) if self._handle else self.status().get("progress", 0))

    def status(self) -> Status:
        # A job that ran out of memory may have none for its status, and that must not hide its own error.
        text = self._report("dt_job_status")
        return dict(json.loads(text)) if text else {"state": "failed" if self._failure else "done"}

    def trace(self) -> str:
        """The event log of a job with the option `trace`, as JSON in Chrome's trace format."""
        text = self._report("dt_job_trace")
        if text is None:
            raise Error("misuse", "the job kept no trace; start it with the option trace=True")
        return text

    def report(self, title: str = "") -> str:
        """An HTML page that draws the job as it is now, and needs no other file."""
        folder = resources.files(__package__) / "report"
        parts = {part: (folder / name).read_bytes() for part, name in REPORT_FILES.items()}
        texts = {"title": title, "explain": self._report("dt_job_explain"), "trace": self._report("dt_job_trace")}
        return make_text(
            lib.dt_report_fill, to_native("report", {**parts, **texts, "status": json.dumps(self.status())})
        )

    def cancel(self) -> None:
        """Only marks the job: its next steps free what it holds, and then it ends."""
        if self._has_ended:
            return
        if self._kind == "collect":
            self._failure = self._failure or Error("cancelled", "the job was cancelled")
        self._mailbox.stop()
        with self._engine._lock:
            lib.dt_job_cancel(self._handle)

    def close(self) -> None:
        """Cancels the job if it is live, and frees it now. During one of its steps, it only cancels."""
        self.cancel()
        self._peeked = None
        if not self._stepping.locked():
            self._end_and_release()

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Working.

    def _advance(self, deadline: float) -> Why:
        while True:
            if self._has_stopped:
                if self._failure or not self._collect():
                    return "done"
            elif not self._mailbox.work(deadline):
                why = self._step_core(deadline)
                drained = [source.after_step() for source in self._sources.values()]
                can_go_on = self._collect() or self._has_stopped or why == "more" or any(drained)
                if not can_go_on and not self._mailbox.work(deadline):
                    return why
            if self._is_queued or perf_counter() >= deadline:
                return "more"

    def _step_core(self, deadline: float) -> Why:
        budget_us = int(min(max(deadline - perf_counter(), 0) * 1000, SLICE_MS) * 1000)
        why, failure = ctypes.c_int32(), Failure()
        with self._engine._lock:
            status = lib.dt_job_step(self._handle, budget_us, why, failure)
        self._is_queued = why.value == STEP_QUEUED
        self._has_stopped = WHYS[why.value] == "done"
        if status < 0 and not self._failure:
            own_failures = (source.failure for source in self._sources.values() if source.failure)
            error = failure.to_error()
            self._failure = next(own_failures, error) if error.code == "host_error" else error
        return WHYS[why.value]

    def _poll_core(self) -> tuple[int, Batch]:
        batch = Batch(self._engine._lock)
        with self._engine._lock:
            status = lib.dt_job_poll(self._handle, batch.pointer, None)
        if not batch:
            batch.free()
        elif self._schema is None:
            self._schema = batch.schema()
        return status, batch

    def _collect(self) -> bool:
        if self._kind in ("stream", "write"):
            return False
        status, batch = self._poll_core()
        if status == native.RESTARTED:
            self._rows, self._schema = Rows(), None
        elif batch and self._kind == "describe":
            self._columns = batch
        elif batch:
            self._rows += batch.rows()
            batch.free()
        return status in (native.OK, native.RESTARTED)

    def _report_progress(self, why: Why) -> None:
        on_progress = self._callbacks.get("on_progress")
        is_due = why == "done" or perf_counter() > self._reported_at + PROGRESS_INTERVAL_SECONDS
        if on_progress and is_due and not self._failure:
            self._reported_at = perf_counter()
            on_progress(self.progress(), self)

    # Ending.

    @contextmanager
    def _closed_if_interrupted(self) -> Iterator[None]:
        """Ctrl-C and the like are for the whole program, which may never step the job again to clean up."""
        try:
            yield
        except BaseException as raised:
            if not isinstance(raised, Exception):
                self.close()
            raise

    def _fail(self, failure: Error) -> None:
        self._failure = self._failure or failure
        self._mailbox.stop()
        message = failure.message.encode(errors="replace")
        with self._engine._lock:
            lib.dt_job_fail(self._handle, message, len(message))

    def _finish(self) -> None:
        self._has_ended = True
        if self._engine._options.get("log") != "off":
            for warning in self.status().get("warnings", ()):
                logger.warning("%s", warning)
        if self._failure:
            self._rows = Rows()
        if self._kind != "stream" or self._failure:
            self._release()
        self._mailbox.close()

    def _end_and_release(self) -> None:
        while not self.step(SLICE_MS):
            pass
        self._release()

    def _release(self) -> None:
        if self._handle:
            reports = ("dt_job_status", "dt_job_explain", "dt_job_trace", "dt_job_stages")
            self._final_reports = {name: self._report(name) for name in reports}
            self._handle.free()

    def _report(self, name: str) -> str | None:
        with self._engine._lock, suppress(Error):
            if self._handle:
                return read_report(getattr(lib, name), self._handle)
        return self._final_reports.get(name)

    # Streaming and waiting.

    def _poll_stream(self) -> Batch | None:
        """A batch with no rows is given too, since it tells the columns."""
        if self._kind != "stream":
            raise Error("misuse", "only a job started with stream=True can be polled")
        if self._peeked and not self._failure:
            peeked, self._peeked = self._peeked, None
            return peeked
        if self._handle and not self._failure:
            status, batch = self._poll_core()
            if batch:
                return batch
            if status != native.AGAIN and not self._stepping.locked():
                self._end_and_release()
        if self._failure:
            raise self._failure
        return None

    def _next_batch(self, is_interrupted: Callable[[], bool] = lambda: False) -> Batch | None:
        """Blocks until a streaming job has its next batch, or has no more."""
        pause, step = self._callbacks.get("pause"), None
        while not (batch := self._poll_stream()) and self._handle:
            if is_interrupted():
                self.cancel()
            if step is not None:
                with self._closed_if_interrupted():
                    self._rest(step, pause)
            step = self.step(SHARED_SLICE_MS if pause else SLICE_MS)
        return batch

    def _peek(self, is_interrupted: Callable[[], bool] = lambda: False) -> Batch | None:
        """The next batch, which stays for whoever takes one."""
        self._peeked = self._next_batch(is_interrupted)
        return self._peeked

    def _announce_columns(self) -> None:
        with self._engine._lock:
            lib.dt_job_announce_columns(self._handle)

    async def _next_batch_in_loop(self) -> Batch | None:
        step = Step(False, "more")
        await self._rest_in_loop(step)
        while not (batch := self._poll_stream()) and self._handle:
            await self._rest_in_loop(step)
            step = self.step(SHARED_SLICE_MS)
        return batch

    @staticmethod
    def _refuse_to_wait_for_poll(step: Step) -> None:
        if step.why == "output":
            raise Error("misuse", "a streaming job cannot end until its rows are polled; start it with collect=True")

    def _rest(self, step: Step, pause: Callable[[], object] | None) -> None:
        """Lets time pass until a blocked job is worth another step."""
        if pause:
            pause()
        elif step.why == "input" and not self._sleep_for_pipe():
            if self._mailbox.awaited():
                raise Error("misuse", "a job with an async function must be awaited: await dataset.start(collect=True)")
            if sum(not isinstance(thread, Stack) for thread in threading.enumerate()) == 1:
                raise Error(
                    "misuse",
                    "the job waits for an inlet that nothing can fill while the program is blocked; "
                    "call finish() on it first, or use start() and push between steps",
                )
            time.sleep(IDLE_SECONDS)

    def _sleep_for_pipe(self) -> bool:
        with self._engine._lock:
            return bool(lib.dt_job_sleep(self._handle, SLICE_MS * 1000))

    async def _rest_in_loop(self, step: Step) -> None:
        import asyncio  # It takes longer to import than this whole package.

        if step.why != "input":
            await asyncio.sleep(IDLE_SECONDS if self._is_queued else 0)
        elif awaited := self._mailbox.awaited():
            await asyncio.wait(awaited, timeout=IDLE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(IDLE_SECONDS)


# Both are held weakly, so that a job or an engine that the program drops is freed.
jobs_by_engine: weakref.WeakKeyDictionary[Engine, weakref.WeakSet[Job]] = weakref.WeakKeyDictionary()


def step(ms: float = 1, engine: Engine | None = None) -> Step:
    """Works on all the started jobs of an engine for about `ms` milliseconds, sharing the time by their pools."""
    deadline, chosen = deadline_after(ms), choose_engine(engine)
    blocked: set[Why] = set()
    with chosen._lock:
        jobs = [job for job in jobs_by_engine.get(chosen, ()) if not job._has_ended and not job._stepping.locked()]
    while jobs:
        with chosen._lock:
            at = lib.dt_job_choose((ctypes.c_void_p * len(jobs))(*(job._handle.pointer for job in jobs)), len(jobs))
        why = jobs[at].step(min(TURN_MS, (deadline - perf_counter()) * 1000)).why
        if why != "more" or jobs[at]._is_queued:
            blocked.add(why)
            del jobs[at]
        if jobs and perf_counter() >= deadline:
            return Step(False, "more")
    if blocked <= {"done"}:
        return Step(True, "done")
    return Step(False, "more" if "more" in blocked else "output" if "output" in blocked else "input")
