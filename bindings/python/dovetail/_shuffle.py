"""The shuffle alone: producers, one exchange by key, and a consumer for each partition."""

from typing import Any, TypeVar

from ._arguments import Expressions
from ._calls import UserFunction
from ._dataset import Dataset
from ._errors import Error, expect
from ._job import Job, Status
from ._plan import shuffle_plan
from ._sources import generate

AnyFunction = TypeVar("AnyFunction", bound=UserFunction)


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
        self._arguments = {"key": key, "partitions": partitions, "sort": sort, "combine": combine}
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
        return Dataset(shuffle_plan(self._arguments, tuple(each._plan for each in self._producers)))

    def start(self, **options: Any) -> Job:
        if not self._consume:
            raise Error("misuse", "the shuffle has no consumer; add one with shuffle.consumer(function)")
        return self.dataset().start_each_partition(self._consume, **{**self._options, **options})

    def run(self, **options: Any) -> Status:
        with self.start(**options) as job:
            job.wait()
        return job.status()


shuffle = Shuffle
