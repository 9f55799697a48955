"""How plans are cut into tasks, on a stand-in for Spark that is quick enough for many plans and splits."""

import json
import os
import random
from unittest import mock

import dovetail as dt
import duckdb
import pyarrow
import stand_in_spark
from cluster_cases import ClusterCases, spelled
from random_arrays import random_table
from spark_keys import KEYS
from support import Case


def first_two(key, rows):
    yield key["zone"], [row["id"] for row, _ in zip(rows, range(2), strict=False)]


def joined(a, b):
    return {"s": a["s"] + b["s"]}


def count_sides(key, left, right):
    yield key["zone"], len(list(left)), len(list(right))


def label(rows, partition):
    return ((row["id"], partition) for row in rows)


def own_folder(_row):
    return (os.getcwd(),)


class StandIn(ClusterCases, Case):
    spark = stand_in_spark.Context()

    def test_repartition_places_a_key_by_the_hash_that_spark_gave_it(self):
        for sql, key, recorded in KEYS:
            placed = dt.from_(pyarrow.table({"k": key})).repartition(997, "k").select("partition_id() as place")
            self.assertEqual(placed.collect(), [{"place": recorded % 997}], sql)

    def test_every_task_has_the_drivers_time(self):
        stamped = dt.range(100).repartition(3).with_("epoch_us(now()) as at").repartition(2, "id")
        times = stamped.agg("count(distinct at) as n", "min(at) = epoch_us(now()) as same")
        self.assertEqual(list(times.run_on(self.spark).collect()), [{"n": 1, "same": True}])

    def test_repartition_keeps_equal_json_together(self):
        spellings = pyarrow.array(['{"a":1,"b":"c"}', '{"b": "\\u0063", "a": 1}'], pyarrow.json_())
        for key in ("j", "[j]"):
            placed = dt.from_(pyarrow.table({"j": spellings})).repartition(997, key).select("partition_id()")
            self.assertEqual(placed.distinct().count(), 1)

    def test_parquet_is_divided_by_row_groups(self):
        self.trips.with_("[id, zone] as pair").write(
            self.folder / "trips", format="parquet", partition_by="city", row_group_rows=500
        )
        rows = dt.read(self.folder / "trips").filter("id > 3000 and city <> 'Rome'")
        self.assert_same(rows.sort("id"), in_order=True, map_tasks=12)

    def test_each_type_is_a_key_across_tasks(self):
        given = random_table(random.Random(2), 60, width=30, depth=2)[0]
        for part in range(2):
            dt.from_(given).write(self.folder / f"keys-{part}.dvt")
        rows = dt.read(self.folder / "keys-*.dvt")
        for key in given.column_names:
            with self.subTest(str(given[key].type)):
                self.assert_same(rows.sort(key, "id").select("id"), in_order=True)
                self.assert_same(rows.group_by(key).agg("sum(id) as total").select("total"))
                self.assert_same(rows.join(rows.select(key), on=key, strategy="hash").select("id"))

    def random_plan(self, chance, depth):
        """Gives the columns id and zone, with an order or without."""
        if depth == 0:
            sources = (
                self.trips.filter("id % 9 = 0"),
                dt.range(900).with_("id % 50 as zone"),
                dt.from_(self.rows[:70]),
            )
            return chance.choice(sources).select("id", "zone"), True
        rows, is_ordered = self.random_plan(chance, depth - 1)
        other, other_is_ordered = (rows, is_ordered) if chance.random() < 0.3 else self.random_plan(chance, depth - 1)
        ordered = rows if is_ordered else rows.sort("id", "zone")
        how = chance.choice(["inner", "left", "right", "full", "semi", "anti"])
        strategy = chance.choice(["auto", "hash", "merge", "broadcast"])
        count = chance.randrange(1, 6)
        return chance.choice(
            [
                (rows.join(other.select("id"), on="id", how=how, strategy=strategy), False),
                (rows.join(other.agg("max(id) as top"), where="left.id < right.top").drop("top"), False),
                (
                    rows.group_by("zone").agg("median(id) // 1 + count(distinct id) as id").with_("id::int64 as id"),
                    False,
                ),
                (ordered.group_by("zone").agg("last(id) as id"), False),
                (rows.union(other), is_ordered and other_is_ordered),
                (rows.except_(other.filter("id % 2 = 0"), all=True), False),
                (rows.intersect(other), False),
                (rows.distinct(), False),
                (ordered.distinct("zone"), True),
                (ordered.sort("zone desc"), True),
                (ordered.limit(500), True),
                (ordered.sample(0.5, 1), True),
                (ordered.with_("row_number() over (partition by zone order by id desc) as id"), True),
                (rows.repartition(count), False),
                (rows.repartition(count, "zone").sort_within("id"), False),
                (rows.repartition_by_range(count, "id"), False),
                (rows.coalesce(count), is_ordered),
                (rows.cache(), is_ordered),
            ]
        )

    def test_random_plans_give_the_local_rows(self):
        for seed in range(120):
            chance = random.Random(seed)
            dataset, is_ordered = self.random_plan(chance, chance.randrange(1, 4))
            options = {name: chance.randrange(1, 6) for name in ("map_tasks", "partitions", "reduce_tasks")}
            with self.subTest(seed=seed):
                self.assert_same(dataset, is_ordered, **options)

    def test_sketches_orders_and_top_rows_cross_tasks(self):
        by_id = self.trips.sort("id", "zone")
        self.assert_same(self.trips.group_by("zone").agg("approx_quantile(id, 0.9)", "first(id order by -id)"))
        self.assert_same(by_id.group_by("zone").agg("mode(id % 7)", "list(id order by id % 5)"))
        self.assert_same(by_id.filter("row_number() over (partition by zone order by id % 5) <= 3"), True)
        self.assert_same(by_id.with_("count(*) over (partition by zone order by id range 50 preceding)"), True)

    def test_functions_see_their_groups_in_order(self):
        by_zone = self.trips.group_by("zone")
        self.assert_same(by_zone.map_groups(first_two, schema="zone int64, ids json"))
        self.assert_same(self.trips.select("zone", "id::text as s").group_by("zone").reduce(joined))
        self.assert_same(self.trips.cogroup(self.zones, count_sides, on="zone", schema="z int64, l int64, r int64"))
        self.assert_same(self.trips.repartition(5, "city").map_partitions(label, schema="id int64, p int64"))

    def test_no_rows_and_no_columns(self):
        self.assertEqual(self.trips.run_on(self.spark).count(), 18000)
        nothing = self.trips.filter("id < 0").sort("city").run_on(self.spark)
        self.assertEqual((nothing.collect(), nothing.schema()), ([], self.trips.schema()))

    def test_a_task_keeps_to_its_budget(self):
        ids = dt.range(2_000_000).sort("id desc").run_on(self.spark, memory="8MB")
        status = ids.write(self.folder / "ids.dvt")
        self.assertGreater(status["spill"]["bytes"], 0)
        self.assertLessEqual(status["memory"]["peak"], 8 << 20)
        ends = dt.read(self.folder / "ids.dvt/*.dvt").agg("first(id) as a", "last(id) as z", "count(*) as n")
        self.assertEqual(ends.run_on(self.spark).collect(), [{"a": 1_999_999, "z": 0, "n": 2_000_000}])

    def test_byte_ranges_give_each_row_once(self):
        chance = random.Random(1)
        rows = [{"id": n, "text": "é" * chance.choice([1, 1, 1, 7, 40, 3000 * (n % 40 == 0) + 1])} for n in range(2500)]
        lines = [f"{row['id']},{row['text']}" for row in rows]
        for name, ending, content, encoding in (
            ("lf.csv", "\n", ["id,text", *lines, ""], "utf-8-sig"),
            ("crlf.csv", "\r\n", ["A title", "", "id,text", *lines], "cp1252"),
            ("cr.csv", "\r", ["id,text", *lines], "utf-8"),
            ("wide.csv", "\n", ["id,text", *lines], "utf-16"),
            ("rows.jsonl", "\r\n", [json.dumps(row, ensure_ascii=False) for row in rows], "utf-8"),
            ("rows.json", "\n", [json.dumps(rows, indent=1)], "utf-8"),
        ):
            (self.folder / name).write_bytes(ending.join(content).encode(encoding))
            named = "windows-1252" if encoding == "cp1252" else None
            for tasks in (2, 7, 23):
                with self.subTest(name, tasks=tasks):
                    read = (
                        dt.read(self.folder / name, multiline=False, encoding=named)
                        .run_on(self.spark, map_tasks=tasks, log="off")
                        .collect()
                    )
                    self.assertEqual(spelled(read), spelled(rows))
                    self.assertEqual(read.status["stages"][0]["tasks"] > 1, encoding.startswith("utf-8"))

    def test_a_line_break_in_a_field_needs_whole_files(self):
        path = self.file("notes.csv", "id,note\n" + "".join(f'{n},"a\n{n},{"b" * 90}"\n' for n in range(500)))
        self.assertEqual(self.assert_same(dt.read(path), True)["stages"][0]["tasks"], 1)
        with self.fails("bad_data", "notes.csv, line", "multiline"):
            dt.read(path, multiline=False).run_on(self.spark, map_tasks=7).collect()

    def test_all_splits_have_one_schema(self):
        self.file("a.csv", "n,day\n1,01/02/2026\n")
        self.file("b.csv", "day;n;extra\n31/01/2026;2,5;x\n")
        rows = dt.read([self.folder / "a.csv", self.folder / "b.csv"]).run_on(self.spark).collect()
        wanted = [["1.0", "2026-02-01", "None"], ["2.5", "2026-01-31", "x"]]
        self.assertEqual([[str(value) for value in row.values()] for row in rows], wanted)

    def test_a_value_that_the_driver_did_not_see_is_an_error_and_not_a_second_schema(self):
        path = self.file("numbers.csv", "n\n" + "100\n" * 9000)
        planned = dt.read(path, multiline=False).run_on(self.spark).rows()
        before = path.stat()
        self.file("numbers.csv", "n\n" + "100\n" * 4500 + "1.5\n" + "100\n" * 4499)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # Stands for a value beyond the driver's survey.
        with self.fails("bad_data", '"1.5"', "types"):
            list(planned)

    def test_an_error_in_a_later_split_says_where_its_lines_count_from(self):
        path = self.file("late.csv", "n,m\n" + "1,1\n" * 20000 + "x,1\n")
        with self.fails("bad_data", "late.csv, line ") as caught:
            dt.read(path, multiline=False, types={"*": "int64"}).run_on(self.spark).collect()
        _, line, _, _, offset = str(caught.exception).split(":")[0].split(", ")[1].split()
        self.assertEqual(path.read_bytes()[int(offset) :].split(b"\n")[int(line) - 1], b"x,1")

    def test_a_function_runs_in_the_executors_own_folder(self):
        self.addCleanup(os.chdir, os.getcwd())
        rows = dt.range(1).map(own_folder, schema="folder text").run_on(self.spark).rows()
        os.chdir(self.folder)
        self.assertEqual(list(rows), [{"folder": os.getcwd()}])

    def test_duckdb_runs_one_job_and_a_schema_runs_none(self):
        rows = self.trips.with_("if(id < 5000, null, id) as late", "null as nothing").run_on(self.spark)
        with mock.patch.object(self.spark, "broadcast", wraps=self.spark.broadcast) as start_job:
            self.assertEqual(pyarrow.schema(rows).field("late").type, pyarrow.int64())
            self.assertEqual(start_job.call_count, 0)
            found = duckdb.from_arrow(rows).aggregate("sum(late), count(nothing)").fetchall()
            self.assertEqual((found, start_job.call_count), ([(sum(range(5000, 18000)), 0)], 1))
