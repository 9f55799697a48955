"""Jobs for consumers of Arrow's PyCapsule interface.

A consumer may ask for the schema apart from the stream, as DuckDB does, or open streams that it never reads. So a
row is taken only when a stream is asked for one, and the job that told the schema goes on to give the rows.
"""

import ctypes
import threading
import weakref
from collections.abc import Callable

from ._arrow import ArrowSchema
from ._duckdb import inside_a_query
from ._errors import Error, wrap
from ._interrupts import hearing_ctrl_c_for, is_left_behind
from ._job import Job
from ._native import Failure, call, lib
from ._values import Batch, Field

HOST_ERROR = -10


class Reading:
    """The rows of one job. Any number of streams may look at their columns, and one may take them."""

    def __init__(self, job: Job, columns: Batch | None = None) -> None:
        """`columns` is a batch that has them, if they are known without the job."""
        self._job = job
        self._lock = threading.RLock()  # Consumers read ahead on threads of their own.
        self._columns = columns
        self._taker: object = None
        self.asker: threading.Thread | None = None  # Of the schema.

    def plan(self) -> Batch:
        """Returns a batch with the columns, having run no more of the job than it takes to know them."""
        with self._lock, inside_a_query():
            self._job._announce_columns()
            return self._first_batch()

    def schema_capsule(self, kept_alive: object) -> object:
        self.asker = threading.current_thread()
        with ArrowSchema() as schema:
            call(lib.dt_batch_to_arrow, self.plan(), ctypes.byref(schema), None)
            return lib.dt_python_schema_capsule(ctypes.byref(schema), kept_alive)

    def stream_capsule(self) -> object:
        return lib.dt_python_stream_capsule(Producer(self))

    def look(self) -> Batch:
        """Waits for the first rows. They settle the types, and may be most of the job, so Ctrl-C must stop it here."""
        with self._lock, hearing_ctrl_c_for(self.asker) as is_interrupted:
            columns = self._first_batch()
            while not self._taker and (batch := self._job._peek(is_interrupted)) and not batch.row_count:
                self._job._next_batch()
            return columns

    def take(self, taker: object) -> Batch | None:
        with self._lock:
            if self._taker not in (None, taker):
                raise Error("misuse", "batches() can be read only once; call it again, or pass the dataset itself")
            self._taker = taker
            self._first_batch()
            return self._job._next_batch(is_left_behind)

    def _first_batch(self) -> Batch:
        self._columns = self._columns or self._job._peek()
        if not self._columns:
            raise Error("misuse", "these batches have all been read; call batches() again, or pass the dataset itself")
        return self._columns


class Producer:
    """What arrow_stream.c calls."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._token = object()  # Stands for it in the reading. With no cycle, a dropped stream ends its job at once.

    def give_schema(self, out: int, failure: int) -> None:
        self._report(failure, lambda: call(lib.dt_batch_to_arrow, self._reading.look(), out, None))

    def give_rows(self, out: int, failure: int) -> None:
        def give() -> None:
            if batch := self._reading.take(self._token):
                call(lib.dt_batch_to_arrow, batch, None, out)

        self._report(failure, give)

    def _report(self, address: int, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as raised:
            failure = Failure.from_address(address)
            message = wrap(raised).message.encode(errors="replace")[: Failure.message.size - 1]
            failure.code, failure.message = HOST_ERROR, message.decode(errors="ignore").encode()


class Promise:
    """The columns that a consumer was told, for as long as it holds their schema; and the job, until it is read."""

    def __init__(self, reading: Reading) -> None:
        self.columns = reading.plan().schema()
        self.reading: Reading | None = reading
        self.asker = threading.current_thread()


def spell(columns: list[Field]) -> str:
    return ", ".join(f"{name} {type}" for name, type in columns)


class ArrowOutput:
    """Of a dataset, which has a new job for each stream."""

    def __init__(self) -> None:
        self._promises: list[weakref.ref[Promise]] = []  # The newest first.

    def __reduce__(self) -> tuple[object, ...]:
        return ArrowOutput, ()

    def schema(self, start: Callable[[], Reading]) -> object:
        reading = start()
        promise = Promise(reading)
        self._promises = [weakref.ref(each) for each in (promise, *self._live_promises())]
        return reading.schema_capsule(promise)

    def stream(self, start: Callable[[], Reading]) -> object:
        promises = self._live_promises()
        reading = promises[0].reading if promises and promises[0].reading else start()
        for promise in promises:
            promise.reading = None
            reading.asker = reading.asker or promise.asker
        # A consumer reads the arrays by the schema that it holds, without a check.
        for promise in promises:
            if (columns := reading.plan().schema()) != promise.columns:
                raise Error(
                    "bad_data",
                    f"a consumer of Arrow holds this dataset's columns as ({spell(promise.columns)}), and they are "
                    f"now ({spell(columns)}); make the dataset and the consumer's query anew",
                )
        return reading.stream_capsule()

    def _live_promises(self) -> list[Promise]:
        return [promise for reference in self._promises if (promise := reference())]
