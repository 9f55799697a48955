"""A dataset on PySpark. Each stage of the core's plan is an RDD, and each exchange is a shuffle of opaque blocks.

Spark schedules the tasks, retries them and carries the blocks. A task gives the same blocks each time that it runs,
which is what makes its retries safe.
"""

import importlib
import json
import os
import pickle
import re
import shutil
import tempfile
import weakref
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

from . import _parts
from ._actions import Actions, calling, counted, limited
from ._arrow_output import ArrowOutput, Reading
from ._blocks import Blocks
from ._calls import UserFunction
from ._engine import default_engine
from ._errors import Error, expect, kind_of
from ._job import Rows, Status, logger
from ._plan import Plan, make_plan
from ._spark_shuffle import Routes, shuffle
from ._stream import Stream
from ._task import Block, Work
from ._values import Columns, Field, Row

Stage = dict[str, Any]
Statuses = dict[tuple[int, int], Status]  # By stage and task.

FAILURE_MARK = "a Dovetail task failed: "
LOCAL_OPTIONS = {"engine", "pause", "on_progress", "strategy", "pool", "pools", "tags", "trace"}
LOCAL_OPTIONS |= {"adaptive", "fallback", "max_attempts"}  # Spark alone decides what runs again.

shipped_packages: weakref.WeakKeyDictionary[Any, object] = weakref.WeakKeyDictionary()


def ship_package(context: Any) -> None:
    """Sends this package, with its library, to every executor. The zip file must last as long as the context."""
    if context in shipped_packages:
        return
    folder = tempfile.TemporaryDirectory(prefix="dovetail-")
    path = os.path.join(folder.name, "dovetail-engine.zip")
    with zipfile.ZipFile(path, "w") as archive:
        for file in resources.files(__package__).iterdir():
            if file.is_file():
                archive.writestr(f"dovetail/{file.name}", file.read_bytes())
    context.addPyFile(path)
    shipped_packages[context] = weakref.finalize(context, folder.cleanup)


# On the executors.


class MergeStatuses:
    """An accumulator's rule. A task that runs again replaces its status."""

    def zero(self, _: Statuses) -> Statuses:
        return {}

    def addInPlace(self, statuses: Statuses, more: Statuses) -> Statuses:
        statuses.update(more)
        return statuses


def run_task(work: Any, stage: Stage, reports: Any, task: int, records: Iterable[bytes]) -> Iterator[tuple[int, Block]]:
    statuses: list[Status] = []
    temp_dir = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
    try:
        yield from work.value.run_task(stage, task, map(pickle.loads, records), statuses, temp_dir)
    except Error as error:
        raise RuntimeError(FAILURE_MARK + json.dumps([error.code, error.message])) from error
    reports.add({(stage["id"], task): {key: statuses[0][key] for key in ("memory", "spill", "warnings")}})


def remove_on_executor(path: Path, *_: object) -> list[None]:
    shutil.rmtree(path, ignore_errors=True)
    return []


# On the driver.


def find_routes(stage: Stage) -> dict[int, Routes]:
    routes: dict[int, Routes] = defaultdict(dict)
    for task, reads in enumerate(stage["tasks"]):
        wanted = {(read["exchange"], at) for read in reads for at in range(read["first"], read["end"])}
        for exchange, partition in sorted(wanted):
            routes[exchange].setdefault(partition, []).append(task)
    return routes


class Run:
    """One job. Making it plans, and so raises any refusal before a task starts."""

    def __init__(self, context: Any, work: Work) -> None:
        self._context, self._work = context, work
        self.planning = work.plan_stages()
        listing = json.loads(self.planning._report("dt_job_stages") or "")
        self._stages: list[Stage] = listing["stages"]
        self._reports: Any = None
        work.briefing = listing["briefing"]

    def blocks(self, all_at_once: bool) -> Iterator[bytes]:
        """Runs the job. The last stage's tasks are in the order of their rows."""
        with self._last_stage() as records:
            for _, (_, content) in records.collect() if all_at_once else records.toLocalIterator(True):
                yield content
        for warning in self.status()["warnings"]:
            if warning not in self.planning.status()["warnings"] and self._work.engine_options.get("log") != "off":
                logger.warning("%s", warning)

    def status(self) -> Status:
        planning = self.planning.status()
        tasks = [status for _, status in sorted(self._reports.value.items())]
        return {
            "state": "done",
            "stages": [{"id": each["id"], "name": each["name"], "tasks": len(each["tasks"])} for each in self._stages],
            "memory": {
                "limit": planning["memory"]["limit"],
                "peak": max((task["memory"]["peak"] for task in tasks), default=0),
            },
            "spill": {"bytes": sum(task["spill"]["bytes"] for task in tasks)},
            "warnings": list(dict.fromkeys(warning for each in (planning, *tasks) for warning in each["warnings"])),
        }

    @contextmanager
    def _last_stage(self) -> Iterator[Any]:
        ship_package(self._context)
        work = self._context.broadcast(self._work)
        self._reports = self._context.accumulator({}, MergeStatuses())
        try:
            yield self._build_stages(work)
        except Exception as raised:
            found = re.search(FAILURE_MARK + r"(\[.*\])$", str(raised), re.MULTILINE)
            if not found:
                raise
            raise Error(*json.loads(found[1])) from raised
        finally:
            work.destroy()

    def _build_stages(self, work: Any) -> Any:
        written: dict[int | None, Any] = {}
        shuffled: dict[str, Any] = {}  # Stages that read an exchange alike share one shuffle of it.
        for stage in self._stages:
            count, routes, inputs = len(stage["tasks"]), find_routes(stage), None
            for exchange, targets in routes.items():
                key = repr((exchange, count, targets))
                if key not in shuffled:
                    shuffled[key] = shuffle(written[exchange], targets, count)
                # Spark unites RDDs that are partitioned alike partition by partition, with no further shuffle.
                inputs = shuffled[key] if inputs is None else inputs.union(shuffled[key])
            if inputs is None:
                inputs = self._context.parallelize([], count)
            brief = {key: stage[key] for key in stage.keys() & {"id", "exchange"}} | {"reads": list(routes)}
            written[stage.get("exchange")] = inputs.mapPartitionsWithIndex(
                partial(run_task, work, brief, self._reports)
            )
        return written[None]


class OnSpark:
    """The actions of a dataset, run by Spark. Each takes job options."""

    def __init__(self, plan: Plan, spark: Any, options: dict[str, Any]) -> None:
        try:
            self._context = spark if hasattr(type(spark), "parallelize") else spark.sparkContext
        except Exception as problem:
            message = (
                f"run_on takes a SparkContext, or a SparkSession that is not Spark Connect's, not {kind_of(spark)}"
            )
            raise Error("misuse", message) from problem
        self._plan, self._arrow = plan, ArrowOutput()
        self._options = {"memory": default_engine._options.get("memory"), **options}

    def collect(self, **options: Any) -> Rows:
        return self._collect(self._plan, options)

    def count(self, **options: Any) -> int:
        return int(self._collect(counted(self._plan), options)[0]["n"])

    def rows(self, **options: Any) -> Stream[Row]:
        """The driver holds the rows of two tasks at a time."""
        return self._results(self._plan_run(self._plan, options), all_at_once=False).rows()

    def batches(self, **options: Any) -> Stream[Columns]:
        return self._results(self._plan_run(self._plan, options), all_at_once=False).batches()

    def __arrow_c_schema__(self) -> object:
        return self._arrow.schema(self._start_reading)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._arrow.stream(self._start_reading)

    def show(self, count: int = 20, **options: Any) -> None:
        expect(isinstance(count, int), "show", "a number of rows", count)
        self._results(self._plan_run(limited(self._plan, count + 1), options)).show(count)

    def each_partition(self, function: UserFunction, **options: Any) -> Status:
        """Runs `function(rows, partition)` on the executors, and again for a task that Spark retries."""
        return self._collect(calling("each_partition", function, (self._plan,)), options).status

    def write(self, path: str | os.PathLike[str], **options: Any) -> Status:
        """Writes a folder with a file `part-NNNNN` from each task, in the order of the rows."""
        if path == "-":
            raise Error("misuse", "a cluster cannot write to standard output; write a folder, or loop over rows()")
        with _parts.Parts(path, options.get("format"), self._remove_as_executor) as parts:
            run = self._plan_run(self._plan, {**options, "write": parts.path_for_tasks})
            parts.publish([Path(os.fsdecode(output)) for output in run.blocks(all_at_once=True)])
        return run.status()

    def schema(self, **options: Any) -> list[Field]:
        return self._plan_run(self._plan, options).planning._schema or []

    def explain(self, **options: Any) -> str:
        return self._plan_run(self._plan, options).planning._report("dt_job_explain") or ""

    def _collect(self, plan: Plan, options: dict[str, Any]) -> Rows:
        run = self._plan_run(plan, options)
        rows = self._results(run).collect()
        rows.status = run.status()
        return rows

    def _start_reading(self) -> Reading:
        run = self._plan_run(self._plan, {})
        return Reading(self._results(run).start(stream=True), run.planning._columns)

    def _remove_as_executor(self, path: Path) -> None:
        self._context.parallelize([], 1).mapPartitionsWithIndex(partial(remove_on_executor, path)).collect()

    @staticmethod
    def _results(run: Run, all_at_once: bool = True) -> Actions:
        return Actions(make_plan("host", {}, source=Blocks(partial(run.blocks, all_at_once))))

    def _plan_run(self, plan: Plan, options: dict[str, Any]) -> Run:
        given = {**self._options, **options}
        if local := sorted(key for key in given.keys() & LOCAL_OPTIONS if given[key]):
            raise Error("bad_option", f"`{local[0]}` is for a job in this process; leave it out on a cluster")
        width = max(self._context.defaultParallelism, 2)
        partitions = given.get("partitions") or width
        defaults = {"map_tasks": width, "partitions": partitions, "reduce_tasks": partitions}
        try:
            pickled_plan = importlib.import_module("pyspark.cloudpickle").dumps(plan)
        except Exception as problem:
            raise Error(
                "misuse", f"this plan cannot run on a cluster: a part of it cannot be sent: {problem}"
            ) from None
        return Run(self._context, Work(pickled_plan, defaults | self._options, options, os.getcwd()))
