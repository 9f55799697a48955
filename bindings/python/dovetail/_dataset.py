"""Datasets: immutable plans, the verbs that extend them, and the actions that run them."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._arrow_output import ArrowOutput, Reading
from ._calls import Function, UserFunction
from ._errors import Error, expect
from ._job import Job, Rows, Status
from ._native import lib
from ._options import Expr, expr
from ._plan import Kept, Plan, make_plan
from ._show import format_table
from ._stream import Stream
from ._supply import Source
from ._values import Batch, Columns, Field, Row

if TYPE_CHECKING:
    from ._spark import OnSpark

Expression = str | Expr
Expressions = Expression | Sequence[Expression]
Path = str | os.PathLike[str]


def gather(verb: str, arguments: Sequence[Expressions]) -> list[Expression]:
    """One list of expressions, from any number of them and of lists of them."""
    items: list[Any] = []
    for argument in arguments:
        items += argument if isinstance(argument, list | tuple) else [argument]
    for item in items:
        expect(isinstance(item, str | Expr), verb, "names or expressions (dt.expr fills in a ?)", item)
    return items


class Dataset:
    """An immutable plan. Verbs make new ones, and nothing is read until an action runs. Actions take job options."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._arrow = ArrowOutput()

    def _derive(
        self, verb: str, arguments: Mapping[str, Any], *others: "Dataset", source: Source | None = None
    ) -> "Dataset":
        for other in others:
            expect(isinstance(other, Dataset), verb, "another dataset", other)
        return Dataset(make_plan(verb, arguments, tuple(each._plan for each in (self, *others)), source))

    def _apply(self, name: str, function: UserFunction, *others: "Dataset", **arguments: Any) -> "Dataset":
        source = Function(name, function)
        return self._derive(source.verb, {**arguments, "name": name}, *others, source=source)

    # Verbs.

    def filter(self, condition: Expression | Callable[[Row], object], *values: Any) -> "Dataset":
        """Keeps the rows for which an expression, with a value for each `?`, or a function is true."""
        if callable(condition):
            return self._apply("filter", condition)
        expect(isinstance(condition, str) or isinstance(condition, Expr) and not values, "filter", "text", condition)
        return self._derive("filter", {"expr": expr(str(condition), *values) if values else condition})

    def select(self, *expressions: Expressions) -> "Dataset":
        """Makes these the columns."""
        return self._derive("select", {"expr": gather("select", expressions)})

    def with_(self, *expressions: Expressions) -> "Dataset":
        """Adds columns, or replaces those of the same name."""
        return self._derive("with", {"expr": gather("with_", expressions)})

    def drop(self, *names: str | Sequence[str]) -> "Dataset":
        return self._derive("drop", {"name": gather("drop", names)})

    def rename(self, names: Mapping[str, str] | None = None, /, **more_names: str) -> "Dataset":
        """As `rename(old="new")` or `rename({"old": "new"})`."""
        expect(names is None or isinstance(names, Mapping), "rename", 'a dict like {"old": "new"}', names)
        return self._derive("rename", {"names": {**(names or {}), **more_names}})

    def explode(
        self, expression: Expression, *, outer: bool = False, index: str | bool = False, type: str | None = None
    ) -> "Dataset":
        """One row for each element of a JSON array, as in `explode("tags as tag")`.

        `outer` keeps a row whose array is empty or NULL, `index` names a column for the position, and `type` casts.
        """
        position = "index" if index is True else index or None
        return self._derive("explode", {"expr": expression, "outer": outer, "index": position, "type": type})

    def distinct(self, *keys: Expressions) -> "Dataset":
        """Keeps the first row of each key, or of each whole row."""
        return self._derive("distinct", {"key": gather("distinct", keys)})

    def sort(self, *keys: Expressions) -> "Dataset":
        """A stable sort, by keys such as "total desc nulls first"."""
        return self._derive("sort", {"key": gather("sort", keys)})

    def sort_within(self, *keys: Expressions) -> "Dataset":
        """Sorts each partition."""
        return self._derive("sort_within", {"key": gather("sort_within", keys)})

    def limit(self, count: int) -> "Dataset":
        return self._derive("limit", {"count": count})

    def sample(self, fraction: float, seed: int | None = None) -> "Dataset":
        return self._derive("sample", {"fraction": fraction, "seed": seed})

    def repartition(self, count: int, *keys: Expressions, mode: str | None = None) -> "Dataset":
        """By the hash of the keys, as Spark places rows; round-robin with no key."""
        return self._derive("repartition", {"count": count, "key": gather("repartition", keys), "mode": mode})

    def repartition_by_range(self, count: int, *keys: Expressions, mode: str | None = None) -> "Dataset":
        verb = "repartition_by_range"
        return self._derive(verb, {"count": count, "key": gather(verb, keys), "mode": mode})

    def coalesce(self, count: int) -> "Dataset":
        return self._derive("coalesce", {"count": count})

    def cache(self, level: Literal["memory_and_disk", "memory", "disk"] = "memory_and_disk") -> "Dataset":
        """The same rows, kept in the engine by the first job that reads them all, for as long as the result lives."""
        return self._derive("cache", {"level": level}, source=Kept())

    def uncache(self) -> "Dataset":
        """Drops the rows that `cache` has kept."""
        with self._plan.lock:
            lib.dt_dataset_uncache(self._plan.handle)
        return self

    def join(
        self,
        other: "Dataset",
        on: Expressions | None = None,
        *,
        left_on: Expressions | None = None,
        right_on: Expressions | None = None,
        where: Expression | None = None,
        how: Literal["inner", "left", "right", "full", "semi", "anti", "cross"] | None = None,
        strategy: Literal["auto", "hash", "merge", "broadcast"] | None = None,
        suffix: str | None = None,
    ) -> "Dataset":
        """`where="left.a < right.b"` is part of the match. A clashing right column gets `suffix`, or "_right"."""
        keys = {"on": on, "left_on": left_on, "right_on": right_on, "where": where}
        return self._derive("join", {**keys, "how": how, "strategy": strategy, "suffix": suffix}, other)

    def union(self, other: "Dataset") -> "Dataset":
        """Keeps duplicates, and matches columns by name."""
        return self._derive("union", {}, other)

    def intersect(self, other: "Dataset", *, all: bool = False) -> "Dataset":
        return self._derive("intersect", {"all": all}, other)

    def except_(self, other: "Dataset", *, all: bool = False) -> "Dataset":
        return self._derive("except", {"all": all}, other)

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

    # Actions.

    def start(self, **options: Any) -> Job:
        """Returns a job at once, to step or to await. Pass `write=path`, `collect=True` or `stream=True`."""
        return Job(self._plan, options)

    def _run(self, options: dict[str, Any], read: Callable[[Batch], list[Any]] = Batch.rows) -> Job:
        with Job(self._plan, options, read) as job:
            job.wait()
        return job

    def collect(self, **options: Any) -> Rows:
        rows: Rows = self._run({**options, "collect": True}).result()
        return rows

    def count(self, **options: Any) -> int:
        return int(self.agg("count(*) as n").collect(**options)[0]["n"])

    def write(self, path: Path, **options: Any) -> Status:
        """Atomic: the path holds the old content or all of the new. "-" is standard output."""
        expect(isinstance(path, str | os.PathLike), "write", "a path", path)
        return self._run({**options, "write": path}).status()

    def rows(self, **options: Any) -> Stream[Row]:
        return Stream(self.start(**options, stream=True), Batch.rows)

    def batches(self, **options: Any) -> Stream[Columns]:
        """Each is a dict of lists."""
        return Stream(self.start(**options, stream=True), lambda batch: [batch.columns()])

    def __arrow_c_schema__(self) -> object:
        """Plans a job, which the next stream goes on with if the consumer still holds this schema."""
        return self._arrow.schema(lambda: Reading(self.start(stream=True)))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Runs a job for a consumer of Arrow, as in `pyarrow.table(dataset)`."""
        return self._arrow.stream(lambda: Reading(self.start(stream=True)))

    def start_each_partition(self, function: UserFunction, **options: Any) -> Job:
        """Like `each_partition`, but returns its job at once."""
        job = self._apply("each_partition", function).start(**options, collect=True)
        job._kind = "consume"
        return job

    def each_partition(self, function: UserFunction, **options: Any) -> Status:
        """Runs `function(rows)` or `function(rows, partition)` for each partition. They count from 0."""
        with self.start_each_partition(function, **options) as job:
            job.wait()
        return job.status()

    def schema(self, **options: Any) -> list[Field]:
        """The columns, in order. Reads only as much as it takes to know their types."""
        return self._run({**options, "describe": True})._schema or []

    def explain(self, **options: Any) -> str:
        """The plan as text, with what was detected in each file."""
        return self._run({**options, "describe": True})._report("dt_job_explain") or ""

    def run_on(self, spark: Any, **options: Any) -> "OnSpark":
        """The same actions, run by a SparkSession. `options`, such as `memory`, are those of each task's engine."""
        from ._spark import OnSpark

        return OnSpark(self, spark, options)

    def plan(self) -> str:
        """The dataset as JSON, which `load` reads in any binding."""
        return self._plan.to_json()

    def show(self, count: int = 20, **options: Any) -> None:
        """Prints the first rows as a table."""
        if not isinstance(count, int) or count < 0:
            raise Error("misuse", f"show takes a whole number of rows, not {count!r}")
        job = self.limit(count + 1)._run({**options, "collect": True}, Batch.spelled_rows)
        rows = job.result()
        print(format_table(job._schema or [], rows[:count], has_more=len(rows) > count))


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
