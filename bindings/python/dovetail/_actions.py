"""The actions, which run a plan as a job in this process."""

import os
from typing import Any

from ._arrow_output import ArrowOutput, Reading
from ._calls import Function, UserFunction
from ._errors import Error, expect
from ._job import Job, Rows, Status
from ._plan import Plan, make_plan
from ._stream import Stream
from ._values import Batch, Columns, Field, Row

Path = str | os.PathLike[str]

WIDEST_CELL = 60


def counted(plan: Plan) -> Plan:
    return make_plan("aggregate", {"expr": "count(*) as n"}, (plan,))


def limited(plan: Plan, count: int) -> Plan:
    return make_plan("limit", {"count": count}, (plan,))


def calling(method: str, function: UserFunction, inputs: tuple[Plan, ...], **arguments: Any) -> Plan:
    source = Function(method, function)
    return make_plan(source.verb, {**arguments, "name": method}, inputs, source)


class Actions:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._arrow = ArrowOutput()

    def start(self, **options: Any) -> Job:
        """Returns a job at once, to step or to await. Pass `write=path`, `collect=True` or `stream=True`."""
        return Job(self._plan, options)

    def _run(self, options: dict[str, Any]) -> Job:
        with Job(self._plan, options) as job:
            job.wait()
        return job

    def collect(self, **options: Any) -> Rows:
        rows: Rows = self._run({**options, "collect": True}).result()
        return rows

    def count(self, **options: Any) -> int:
        return int(Actions(counted(self._plan)).collect(**options)[0]["n"])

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
        job = Actions(calling("each_partition", function, (self._plan,))).start(**options, collect=True)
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

    def plan(self) -> str:
        """The dataset as JSON, which `load` reads in any binding."""
        return self._plan.to_json()

    def show(self, count: int = 20, **options: Any) -> None:
        """Prints the first rows as a table."""
        if not isinstance(count, int) or count < 0:
            raise Error("misuse", f"show takes a whole number of rows, not {count!r}")
        lines = Actions(limited(self._plan, count + 1)).collect(
            **options, table={"rows": count, "cell_width": WIDEST_CELL}
        )
        print("\n".join(row["line"] for row in lines))
