"""The shuffle alone: producers, one exchange by key, and a consumer for each partition."""

from collections.abc import Sequence
from typing import Any, TypeVar

from ._arguments import Expressions
from ._calls import UserFunction
from ._dataset import Dataset
from ._errors import Error, expect
from ._job import Job, Status
from ._sources import generate

AnyFunction = TypeVar("AnyFunction", bound=UserFunction)


def unite(datasets: Sequence[Dataset]) -> Dataset:
    """By halves, so that many producers do not make a deep plan."""
    middle = len(datasets) // 2
    return unite(datasets[:middle]).union(unite(datasets[middle:])) if middle else datasets[0]


class Shuffle:
    """Places rows by `key`, or round-robin without one. Any other option is a job's.

    `sort` orders each partition, and `combine`, such as "sum(n) as n", makes one row for each key.
    """

    def __init__(
        self,
        *,
        key: Expressions = (),
        partitions: int = 1,
        sort: Expressions = (),
        combine: Expressions | bool = (),
        schema: str | None = None,
        **options: Any,
    ) -> None:
        if isinstance(combine, bool):  # As a job option, it is a switch.
            options["combine"], combine = combine, ()
        self._key, self._partitions, self._sort, self._combine = key, partitions, sort, combine
        self._schema, self._options = schema, options
        self._producers: list[Dataset] = []
        self._consume: UserFunction | None = None

    def producer(self, function: AnyFunction) -> AnyFunction:
        """Adds a `function()` that yields rows, or a `function(emit)`. It serves as a decorator."""
        self._producers.append(generate(function, schema=self._schema))
        return function

    def consumer(self, function: AnyFunction) -> AnyFunction:
        """Sets the `function(rows, partition)` that runs for each partition. It serves as a decorator."""
        expect(callable(function), "consumer", "a function", function)
        if self._consume:
            raise Error("misuse", "a shuffle has one consumer function, which runs for each partition")
        self._consume = function
        return function

    def dataset(self) -> Dataset:
        """The rows that the consumers would get, to go on from with other verbs."""
        if not self._producers:
            raise Error("misuse", "the shuffle has no producer; add one with shuffle.producer(function)")
        rows = unite(self._producers)
        if self._combine:
            rows = rows.group_by(self._key).agg(self._combine)
        rows = rows.repartition(self._partitions, self._key)
        return rows.sort_within(self._sort) if self._sort else rows

    def start(self, **options: Any) -> Job:
        if not self._consume:
            raise Error("misuse", "the shuffle has no consumer; add one with shuffle.consumer(function)")
        return self.dataset().start_each_partition(self._consume, **{**self._options, **options})

    def run(self, **options: Any) -> Status:
        with self.start(**options) as job:
            job.wait()
        return job.status()


shuffle = Shuffle
