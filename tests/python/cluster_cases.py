"""What must hold on any cluster. A subclass supplies `spark`."""

import csv
import datetime
import io
import json
import os
import random
import subprocess

import dovetail as dt
import pyarrow
from random_arrays import random_table


def spelled(rows):
    return [repr(row) for row in rows]


def write_trips(path, count, seed=0):
    """Returns the rows. The fares are quarters, so their sums are exact in any order."""
    chance = random.Random(seed)
    cities = ["Oslo", "Rome", "São Paulo", "Llanfairpwllgwyngyll, Wales", None]
    rows = [
        {
            "id": seed * count + n,
            "city": chance.choice(cities),
            "zone": chance.randrange(300),
            "fare": chance.randrange(400) / 4,
            "day": datetime.date(2026, 1, chance.randrange(1, 29)),
        }
        for n in range(count)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    path.write_bytes(text.getvalue().encode())
    return rows


class ClusterCases:
    def setUp(self):
        super().setUp()
        self.rows = write_trips(self.folder / "trips-0.csv", 9000) + write_trips(self.folder / "trips-1.csv", 9000, 1)
        self.trips = dt.read(self.folder / "trips-*.csv", multiline=False)
        self.zones = dt.range(200).select("id as zone", "id % 7 as borough")

    def assert_same(self, dataset, in_order=False, **options):
        """Returns the status on the cluster."""
        arrange = list if in_order else sorted
        rows = dataset.run_on(self.spark, **options).collect()
        self.assertEqual(arrange(spelled(rows)), arrange(spelled(dataset.collect())))
        return rows.status

    def test_a_group_by_is_combined_in_each_split(self):
        totals = self.trips.group_by("city", "day").agg("sum(fare) as fare", "count(*) as n", "first(id) as first")
        stages = self.assert_same(totals, map_tasks=3)["stages"]
        self.assertEqual([(each["name"], each["tasks"]) for each in stages], [("scan, combine", 3), ("aggregate", 2)])

    def test_a_join_gives_the_local_rows(self):
        self.assert_same(self.trips.join(self.zones, on="zone", how="full", strategy="hash"))

    def test_range_joins_and_as_of_joins_give_the_local_rows(self):
        few = self.trips.filter("id % 50 = 0")
        for keys in ({}, {"on": "zone", "strategy": "hash"}):
            self.assert_same(self.trips.join(few, where="abs(left.id - right.id) < 40", how="full", **keys))
            self.assert_same(self.trips.join(few, asof="left.fare > right.fare", how="full", **keys))

    def test_reshaping_gives_the_local_rows(self):
        wide = self.trips.pivot("zone", on="city", agg="sum(fare)", values=["Oslo", "Rome"])
        self.assert_same(wide.unpivot(keep="zone"))
        self.assert_same(self.trips.session("day", gap="1 day", by="zone").hop("day", size="2 days", every="1 day"))
        self.assert_same(self.trips.sample(rows=50).describe())

    def test_a_sort_is_stable_and_spread_over_tasks(self):
        wanted = sorted(self.rows, key=lambda row: -row["fare"])
        self.trips.sort("fare desc").run_on(self.spark).write(self.folder / "sorted.csv")
        parts = [dt.read(part).collect() for part in sorted((self.folder / "sorted.csv").glob("part-*.csv"))]
        self.assertEqual(spelled(parts[0] + parts[1]), spelled(wanted))
        self.assertGreater(min(map(len, parts)), len(wanted) * 0.4)

    def test_every_type_crosses_between_tasks_and_to_the_driver(self):
        given, schema, columns = random_table(random.Random(1), 200, width=40, depth=2)
        for part in range(2):
            dt.from_(given.slice(part * 100, 100)).write(self.folder / f"types-{part}.dvt")
        rows = dt.read(self.folder / "types-*.dvt").repartition(3, given.column_names).sort("id")
        table = pyarrow.table(rows.run_on(self.spark))
        self.assertEqual(table.schema, schema)
        self.assertTrue(table.to_pydict() == columns)

    def test_a_plan_from_lua_runs_with_its_relative_paths(self):
        script = 'do io.write(read("trips-*.csv"):filter("zone < ?", 9):sort("fare", "id"):limit(5):plan()) end'
        plan = subprocess.run([os.environ["DOVETAIL"], "-e", script], capture_output=True, text=True, check=True).stdout
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        wanted = sorted((row for row in self.rows if row["zone"] < 9), key=lambda row: row["fare"])[:5]
        self.assertEqual(list(dt.load(plan).run_on(self.spark).rows()), wanted)

    def test_relative_paths_start_from_the_drivers_folder_and_keep_their_spelling(self):
        start = self.folder / "odd [1] *"
        (start / "in").mkdir(parents=True)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(start)
        for ending in ("csv", "dvt"):
            names = [f"in/a.{ending}", f"in/b[0].{ending}"]
            for name in names:
                dt.range(1).write(name)
            for path, wanted in ((f"in/*.{ending}", names), (names[1], names[1:])):
                rows = dt.read(path, filename=True).run_on(self.spark).rows()
                os.chdir("/")  # Stands for an executor's folder, where the tasks run in this process.
                self.assertEqual([row["filename"] for row in rows], wanted)
                os.chdir(start)

    def test_a_failed_task_keeps_its_error_and_leaves_no_output(self):
        before = set(self.folder.iterdir())
        self.file("trips-1.csv", "id,city,zone,fare,day\n1,x,1,1,2026-01-01\n")
        with self.fails("overflow", "9223372036854775807"):
            self.trips.select("id + 9223372036854775807").run_on(self.spark).write(self.folder / "out")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_what_cannot_run_is_refused_with_the_reason(self):
        for dataset, reason in (
            (dt.read("-"), "a pipe"),
            (dt.inlet(), "an inlet"),
            (dt.generate(list), "a generator"),
            (dt.from_(json.loads(line) for line in []), "cannot be sent"),
            (self.trips.pivot("zone", on="city"), "pivot; give that its `values`"),
            (self.trips.flat_map(list), "flat_map; give that a `schema`"),
        ):
            with self.subTest(reason), self.fails("misuse", "cannot run on a cluster", reason):
                dataset.run_on(self.spark).count()
        with self.fails("misuse", "checkpoint"):
            self.trips.run_on(self.spark, checkpoint=self.folder).count()
        for option in ({"adaptive": True}, {"max_attempts": 5}, {"trace": True}, {"pool": "default"}):
            with self.fails("bad_option", *option, "leave it out"):
                self.trips.run_on(self.spark, **option).count()
        with self.fails("bad_expression", '"fare"'):
            self.trips.select("fair").run_on(self.spark).collect()
