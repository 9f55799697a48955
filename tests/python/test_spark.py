"""The runner on a real Spark, with two executor processes that all the tests share."""

import contextlib
import datetime
import io
import math
import os
import signal
import sys
import unittest
import warnings
from functools import reduce

import dovetail as dt
from cluster_cases import ClusterCases, spelled
from pyspark import TaskContext
from pyspark.sql import DataFrame, functions
from support import ROOT, Case, examples_of

sys.path.append(str(ROOT / "tests/bench"))
from spark_session import TWO_EXECUTORS, spark_session  # noqa: E402


def setUpModule():
    warnings.simplefilter("ignore", ResourceWarning)  # PySpark leaves its sockets to the collector.
    OnSpark.spark = unittest.enterModuleContext(spark_session(TWO_EXECUTORS))


def dies_once(marker):
    """A filter that keeps every row, but kills its own process in the middle of the first attempt at a task."""
    seen = []

    def keep(_row):
        seen.append(None)
        context = TaskContext.get()
        if len(seen) == 1500 and context.partitionId() == 1 and context.attemptNumber() == 0:
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return True

    return keep


def keys_of_each_type():
    def moment(n):
        return datetime.datetime(1960, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(microseconds=n * 7**16)

    numbers = range(-100, 100)
    return {
        "boolean": [n % 2 == 0 for n in numbers],
        "bigint": [-(2**63), 2**63 - 1, *(n**9 for n in numbers[2:])],
        "double": [math.nan, math.inf, -math.inf, -0.0, *(n / 7 for n in numbers[4:])],
        "string": ["aé🐎"[n % 3] * (abs(n) // 5) + "z" * (n % 4) for n in numbers],
        "binary": [
            bytes(range(156 + n, 156 + n + abs(n) // 6))[:20] if n < 80 else b"\xff" * (n - 80) for n in numbers
        ],
        "date": [datetime.date(1970, 1, 1) + datetime.timedelta(n * 99) for n in numbers],
        "timestamp": [moment(n) for n in numbers],
    }


class OnSpark(ClusterCases, Case):
    def test_tasks_run_on_two_executors_with_the_library_that_the_job_brought(self):
        def locate(rows):
            import dovetail

            yield dovetail.__file__, os.getcwd()

        folder = os.getcwd()
        places = dt.range(2).map_partitions(locate, schema="package text, folder text").run_on(self.spark).collect()
        self.assertEqual({(".zip/" in row["package"], row["folder"]) for row in places}, {(True, folder)})
        executors_and_driver = self.spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
        self.assertEqual(len(executors_and_driver), 3)

    def test_results_are_the_same_when_tasks_are_killed(self):
        def group_by(before, after):
            return self.trips.filter(before).group_by("zone", "day").agg("list(id) as ids").filter(after)

        def join(before, after):
            return self.trips.filter(before).join(self.zones, on="zone", strategy="hash").filter(after)

        def sort(before, after):
            return self.trips.filter(before).sort("city desc", "fare").filter(after)

        for plan, arrange in ((group_by, sorted), (join, sorted), (sort, list)):
            markers = [self.folder / f"{plan.__name__}-{side}" for side in ("map", "reduce")]
            with self.subTest(plan.__name__):
                rows = plan(*map(dies_once, markers)).run_on(self.spark).collect()
                self.assertEqual(arrange(spelled(rows)), arrange(spelled(plan("true", "true").collect())))
                self.assertEqual([marker.exists() for marker in markers], [True, True])

    def test_repartition_places_rows_where_spark_does(self):
        types = keys_of_each_type()
        columns = {f"a_{name}": [*values, None] for name, values in types.items()} | {"id": list(range(201))}
        schema = ", ".join([*(f"a_{name} {name}" for name in types), "id bigint"])
        theirs, ours = self.spark.createDataFrame(zip(*columns.values(), strict=True), schema), dt.from_(columns)
        keys = [[name] for name in columns] + [list(columns)]
        places = [functions.spark_partition_id().alias("place"), "id"]
        frames = [theirs.repartition(7, *key).select(functions.lit(at), *places) for at, key in enumerate(keys)]
        wanted = sorted(map(tuple, reduce(DataFrame.union, frames).collect()))
        datasets = [
            ours.repartition(7, key).select(f"{at} as k", "partition_id()", "id") for at, key in enumerate(keys)
        ]
        placed = reduce(dt.Dataset.union, datasets)
        for rows in (placed.collect(), placed.run_on(self.spark).collect()):
            self.assertEqual(sorted(tuple(row.values()) for row in rows), wanted)

    def test_the_examples_of_the_manual_print_what_it_says(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        names, examples = {}, list(examples_of("spark.md"))
        self.assertTrue(examples)
        for code, printed in examples:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(code, names)
            self.assertEqual(output.getvalue(), printed, code)
