"""The rows or batches of a job, as they come."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from ._arrow_output import Reading
from ._errors import Error
from ._job import Job
from ._values import Batch

Item = TypeVar("Item")


class Stream(Generic[Item]):
    """An iterator for `for` and for `async for`. Closing it or dropping it cancels its `job`."""

    def __init__(self, job: Job, read: Callable[[Batch], Iterable[Item]]) -> None:
        self.job = job
        self._read = read
        self._items: deque[Item] = deque()
        self._reading = Reading(job)

    def __iter__(self) -> "Stream[Item]":
        return self

    def __next__(self) -> Item:
        while not self._items:
            if not self._keep(self.job._next_batch()):
                raise StopIteration
        return self._items.popleft()

    def __aiter__(self) -> "Stream[Item]":
        return self

    async def __anext__(self) -> Item:
        while not self._items:
            if not self._keep(await self.job._next_batch_in_loop()):
                raise StopAsyncIteration
        return self._items.popleft()

    def __arrow_c_schema__(self) -> object:
        return self._reading.schema_capsule(None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Offers the remaining batches to a consumer of Arrow. They go to the first stream that asks for one."""
        if self._items:
            raise Error("misuse", "Arrow cannot take over rows() in the middle of a batch; pass it batches() instead")
        return self._reading.stream_capsule()

    def close(self) -> None:
        self._items.clear()
        self.job.close()

    def __enter__(self) -> "Stream[Item]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep(self, batch: Batch | None) -> bool:
        if not batch:
            return False
        if batch.row_count:
            self._items.extend(self._read(batch))
        batch.free()
        return True
