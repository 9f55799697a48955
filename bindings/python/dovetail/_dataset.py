"""Datasets: immutable plans, and the verbs that call a function. The other verbs are in _verbs.py."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ._actions import Actions, calling
from ._arguments import Expression, Expressions, gather
from ._calls import UserFunction
from ._errors import expect
from ._native import lib
from ._options import Expr, expr
from ._plan import CacheOwner, Plan, make_plan
from ._values import Row
from ._verbs import Verbs

if TYPE_CHECKING:
    from ._spark import OnSpark


class Dataset(Actions, Verbs["Dataset"]):
    """An immutable plan. Verbs make new ones, and nothing is read until an action runs. Actions take job options."""

    def _inputs(self, verb: str, others: tuple["Dataset", ...]) -> tuple[Plan, ...]:
        for other in others:
            expect(isinstance(other, Dataset), verb, "another dataset", other)
        return tuple(each._plan for each in (self, *others))

    def _derive(self, verb: str, arguments: Mapping[str, Any], *others: "Dataset") -> "Dataset":
        return Dataset(
            make_plan(verb, arguments, self._inputs(verb, others), CacheOwner() if verb == "cache" else None)
        )

    def _apply(self, name: str, function: UserFunction, *others: "Dataset", **arguments: Any) -> "Dataset":
        return Dataset(calling(name, function, self._inputs(name, others), **arguments))

    def filter(self, condition: Expression | Callable[[Row], object], *values: Any) -> "Dataset":
        """Keeps the rows for which an expression, with a value for each `?`, or a function is true."""
        if callable(condition):
            return self._apply("filter", condition)
        expect(isinstance(condition, str) or isinstance(condition, Expr) and not values, "filter", "text", condition)
        return self._derive("filter", {"expr": expr(str(condition), *values) if values else condition})

    def uncache(self) -> "Dataset":
        """Drops the rows that `cache` has kept."""
        with self._plan.lock:
            lib.dt_dataset_uncache(self._plan.handle)
        return self

    def group_by(self, *keys: Expressions) -> "Grouped":
        return Grouped(self, gather("group_by", keys))

    def agg(self, *expressions: Expressions) -> "Dataset":
        """Aggregates all rows into one."""
        return self.group_by().agg(*expressions)

    def map(self, function: Callable[[Row], Any], *, schema: str | None = None) -> "Dataset":
        """One row for each row. `schema` is like "word text, n int64", where * stands for the input's columns."""
        return self._apply("map", function, schema=schema)

    def flat_map(self, function: UserFunction, *, schema: str | None = None) -> "Dataset":
        """`function(row)` yields any number of rows; or `function(row, emit)` emits them."""
        return self._apply("flat_map", function, schema=schema)

    def map_batches(self, function: UserFunction, *, schema: str | None = None) -> "Dataset":
        """`function(columns)` or `function(columns, count)` takes and returns a dict of lists."""
        return self._apply("map_batches", function, schema=schema)

    def map_partitions(self, function: UserFunction, *, schema: str | None = None) -> "Dataset":
        """`function(rows)` or `function(rows, partition)` yields rows; or `function(rows, emit, partition)` emits."""
        return self._apply("map_partitions", function, schema=schema)

    def cogroup(
        self, other: "Dataset", function: UserFunction, *, on: Expressions, schema: str | None = None
    ) -> "Dataset":
        """`function(key, left_rows, right_rows)` yields rows for each key that either side has; or takes `emit` too."""
        return self._apply("cogroup", function, other, on=on, schema=schema)

    def run_on(self, spark: Any, **options: Any) -> "OnSpark":
        """The same actions, run by a SparkSession. `options`, such as `memory`, are those of each task's engine."""
        from ._spark import OnSpark  # Late, so that other programs start sooner.

        return OnSpark(self._plan, spark, options)


class Grouped:
    """A dataset with keys, which waits for what to do with each group."""

    def __init__(self, input: Dataset, keys: list[Expression]) -> None:
        self._input, self._keys = input, keys

    def agg(self, *expressions: Expressions) -> Dataset:
        """One row for each group: its keys, then these aggregates."""
        return self._input._derive("aggregate", {"key": self._keys, "expr": gather("agg", expressions)})

    def reduce(self, function: Callable[[Row, Row], Row], *, schema: str | None = None) -> Dataset:
        """Folds each group's rows into one. `function` also combines its own results, so it must be associative."""
        return self._input._apply("reduce", function, key=self._keys, schema=schema)

    def map_groups(
        self, function: UserFunction, *, sort: Expressions | None = None, schema: str | None = None
    ) -> Dataset:
        """`function(key, rows)` yields rows, or takes `emit` too. `rows` is one pass, so it may exceed memory."""
        return self._input._apply("map_groups", function, key=self._keys, sort=sort, schema=schema)
