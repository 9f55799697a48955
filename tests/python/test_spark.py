"""The runner on a standalone Spark cluster, with speculation on, which all the tests share."""

import contextlib
import datetime
import io
import math
import os
import random
import signal
import tempfile
import threading
import time
import unittest
import warnings
from functools import reduce
from pathlib import Path

import dovetail as dt
import pyarrow
from cluster_cases import ClusterCases, spelled
from pyspark import SparkFiles, TaskContext
from pyspark.sql import DataFrame, functions
from spark_keys import KEYS, SETTINGS
from standalone import DRIVER_USER, EXECUTOR_USER, IS_ROOT, as_plain_user, standalone_spark
from support import Case, examples_of


def setUpModule():
    warnings.simplefilter("ignore", ResourceWarning)  # PySpark leaves its sockets to the collector.
    OnSpark.spark = unittest.enterModuleContext(standalone_spark())


def midway(marker, act):
    """A filter that keeps every row. The first attempt to get to the middle of task 1 makes the marker, and acts."""
    seen = []

    def keep(_row):
        seen.append(None)
        if len(seen) == 1500 and TaskContext.get().partitionId() == 1:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                marker.with_suffix(".again").touch()
            else:
                act(marker)
        return True

    return keep


# Lambdas, since cloudpickle sends a module's own functions by name, and the executors lack this module.
MISHAPS = {
    "kill the worker": lambda _: os.kill(os.getpid(), signal.SIGKILL),
    "kill the executor": lambda _: (
        os.kill(int(Path(f"/proc/{os.getppid()}/stat").read_text().rsplit(")")[-1].split()[1]), signal.SIGKILL),
        os.kill(os.getpid(), signal.SIGKILL),
    ),
    # Until a speculative attempt has come as far, so that the two race to the end.
    "stall": lambda marker: [time.sleep(0.01) for _ in iter(marker.with_suffix(".again").exists, True)],
}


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
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        self.shared = self.folder / "shared"
        self.shared.mkdir()
        self.shared.chmod(0o777)

    def test_tasks_run_on_two_executors_with_the_library_that_the_job_brought(self):
        def locate(rows):
            import dovetail

            yield dovetail.__file__, os.geteuid()

        places = dt.range(2).map_partitions(locate, schema="package text, user int64").run_on(self.spark).collect()
        user = EXECUTOR_USER if IS_ROOT else os.geteuid()
        self.assertEqual({(".zip/" in row["package"], row["user"]) for row in places}, {(True, user)})
        executors_and_driver = self.spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
        self.assertEqual(len(executors_and_driver), 3)

    def test_a_function_finds_the_files_and_modules_that_spark_has_sent(self):
        def look_up(_row):
            import sent_module

            return Path(SparkFiles.get("sent.txt")).read_text(), sent_module.VALUE

        sent = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))  # Any later executor fetches them.
        (sent / "sent.txt").write_text("a file")
        (sent / "sent_module.py").write_text("VALUE = 'a module'")
        self.spark.sparkContext.addFile(str(sent / "sent.txt"))
        self.spark.sparkContext.addPyFile(str(sent / "sent_module.py"))
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        found = dt.read("trips-*.csv").map(look_up, schema="f text, m text").distinct().run_on(self.spark).collect()
        self.assertEqual(found, [{"f": "a file", "m": "a module"}])

    def test_results_are_the_same_when_tasks_are_killed(self):
        def group_by(before, after):
            return self.trips.filter(before).group_by("zone", "day").agg("list(id) as ids").filter(after)

        def join(before, after):
            return self.trips.filter(before).join(self.zones, on="zone", strategy="hash").filter(after)

        def sort(before, after):
            return self.trips.filter(before).sort("city desc", "fare").filter(after)

        for plan, arrange in ((group_by, sorted), (join, sorted), (sort, list)):
            markers = [self.shared / f"{plan.__name__}-{side}" for side in ("map", "reduce")]
            with self.subTest(plan.__name__):
                rows = (
                    plan(*(midway(each, MISHAPS["kill the worker"]) for each in markers)).run_on(self.spark).collect()
                )
                self.assertEqual(arrange(spelled(rows)), arrange(spelled(plan("true", "true").collect())))
                self.assertEqual([marker.exists() for marker in markers], [True, True])

    def test_a_write_outlasts_a_lost_executor_and_speculation(self):
        dt.range(1).run_on(self.spark).write(self.shared / "first")
        wanted = sorted(self.rows, key=lambda row: (-row["fare"], row["id"]))
        for mishap in ("kill the executor", "stall"):
            for keys in ([], ["day"]):
                with self.subTest(mishap, keys=keys), as_plain_user(self.spark):
                    marker, out = self.shared / f"{mishap} {len(keys)}", self.shared / f"{mishap} {len(keys)} out/rows"
                    out.parent.mkdir(0o755)
                    rows = self.trips.sort("fare desc", "id").filter(midway(marker, MISHAPS[mishap]))
                    rows.run_on(self.spark).write(out, partition_by=keys)
                    written = dt.read(out / "**/part-*")
                    self.assertEqual((written.sort("fare desc", "id") if keys else written).collect(), wanted)
                    self.assertEqual((os.listdir(out.parent), marker.with_suffix(".again").exists()), (["rows"], True))

    @unittest.skipUnless(IS_ROOT, "only root can run the driver and the executors as two users")
    def test_executors_of_another_user_fill_a_private_folder(self):
        dt.range(1).run_on(self.spark).write(self.shared / "first")
        with as_plain_user(self.spark):
            out = self.shared / "mine/out"
            out.parent.mkdir(0o755)
            out.mkdir(0o700)
            for keys in (["day", "city"], [], ["city"]):
                self.trips.run_on(self.spark).write(out, partition_by=keys)
                self.assertEqual(dt.read(out / "**/part-*").sort("id").collect(), self.rows)
                self.assertEqual((out.stat().st_mode & 0o777, out.stat().st_uid), (0o700, DRIVER_USER))
                self.assertEqual(os.listdir(out.parent), ["out"])

    def test_spark_reads_a_table_with_an_empty_key(self):
        rows = dt.from_({"n": [0, 1, 2], "k": ["", "a b", None]})
        for name, writer in (("here", rows), ("there", rows.run_on(self.spark, log="off"))):
            out = self.folder / name
            with self.assertLogs("dovetail") if writer is rows else contextlib.nullcontext():
                status = writer.write(out, partition_by="k", format="jsonl")
            self.assertIn('empty values of column "k"', status["warnings"][0])
            table = self.spark.read.json(str(out)).select("n", "k").sort("n")
            self.assertEqual(list(map(tuple, table.collect())), [(0, None), (1, "a b"), (2, None)])
            self.assertEqual(dt.read(out / "*/part-*").sort("n").collect(), rows.collect())

    def test_blocks_do_not_pile_up_in_a_python_worker(self):
        report, count, size = self.shared / "growth", 2000, 100_000

        def inflate(rows):
            def peak():
                return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) << 10

            def watch(start):  # Blocks leave after this function has ended.
                with contextlib.suppress(OSError):
                    while True:
                        with report.open("a") as file:
                            print(peak() - start, file=file)
                        time.sleep(0.05)

            Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak of earlier tasks.
            threading.Thread(target=watch, args=[peak()], daemon=True).start()
            return ((random.Random(row["id"]).randbytes(size),) for row in rows)

        rows = dt.range(count).map_partitions(inflate, schema="b bytes").repartition(50)
        total = rows.agg("count(b) as n").run_on(self.spark, memory="8MB", map_tasks=1, reduce_tasks=50).collect()
        self.assertEqual(total, [{"n": count}])
        self.assertLess(max(map(int, report.read_text().split())), 32 << 20)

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

    def test_the_recorded_hashes_are_sparks(self):
        session = self.spark.newSession()
        for name, value in SETTINGS.items():
            session.conf.set(name, value)
        hashes = session.range(1).selectExpr(*(f"hash({sql})" for sql, _, _ in KEYS)).first()
        self.assertEqual(list(hashes), [recorded for _, _, recorded in KEYS])

    def test_a_frame_goes_through_a_job_and_keeps_its_types(self):
        frame = self.spark.range(500).selectExpr(
            "id",
            "cast(id / 8 as decimal(12,3)) as price",
            "cast(id * 1e30 as decimal(38,2)) as huge",
            "if(id % 3 = 0, null, array(id, null, id % 5)) as numbers",
            "named_struct('day', date_add(date '2026-01-01', int(id)), 'tags', array(string(id))) as item",
        )
        dt.from_(frame.toArrow()).write(self.folder / "frame.dvt")
        for key in (["price", "huge"], ["numbers", "item"]):
            rows = dt.read(self.folder / "frame.dvt").repartition(7, key).with_("partition_id() as place")
            ours = self.spark.createDataFrame(pyarrow.table(rows.run_on(self.spark)))
            theirs = frame.repartition(7, *key).withColumn("place", functions.spark_partition_id().cast("bigint"))
            self.assertEqual(ours.dtypes, theirs.dtypes)
            self.assertEqual(sorted(ours.collect()), sorted(theirs.collect()))

    def test_the_examples_of_the_manual_print_what_it_says(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        names, examples = {}, list(examples_of("spark.md"))
        self.assertTrue(examples)
        for code, printed in examples:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(code, names)
            self.assertEqual(output.getvalue(), printed, code)
