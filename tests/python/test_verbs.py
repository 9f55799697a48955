"""Sources, verbs, actions and values."""

import collections
import datetime
import decimal
import json
import math
import os
import subprocess

import dovetail as dt
from support import Case, column, examples_of

TRIPS = [{"city": "Oslo", "fare": 12.5}, {"city": "Rome", "fare": 30.0}, {"city": "Oslo", "fare": 21.0}]


class Values(Case):
    def test_path_names_the_rows_inside_json_or_else_the_file(self):
        file = self.file("a.json", '{"data": [{"n": 1}, {"n": 2}]}')
        self.assertEqual(dt.read(file, path="$.data").collect(), [{"n": 1}, {"n": 2}])
        self.assertEqual(dt.read(path=file).count(), 1)

    def test_every_type_comes_back_equal(self):
        row = {
            "flag": True,
            "least": -(2**63),
            "real": 0.1,
            "text": "žluťoučký kůň\0🐎",
            "empty": "",
            "bytes": b"\xff\0",
            "day": datetime.date(1, 1, 1),
            "moment": datetime.datetime(1969, 12, 31, 23, 59, 59, 999999),
            "json": {"a": [1, None, "é"]},
            "nothing": None,
        }
        rows = [row, dict.fromkeys(row)] * 1500
        self.assertEqual(dt.from_(rows).collect(), rows)
        types = ["bool", "int64", "float64", "text", "text", "bytes", "date", "timestamp", "json", "null"]
        self.assertEqual(dt.from_(rows).schema(), list(zip(row, types, strict=True)))

    def test_a_time_with_a_zone_becomes_its_instant_in_utc(self):
        noon = datetime.datetime(2026, 1, 1, 12, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))
        times = dt.from_([{"t": noon}])
        self.assertEqual(column(times, "t"), [datetime.datetime(2026, 1, 1, 10)])
        self.assertEqual(times.filter("t = ?", noon).count(), 1)

    def test_a_value_that_no_column_holds_is_refused_with_its_place(self):
        for value in (
            10**38,
            decimal.Decimal("NaN"),
            decimal.Decimal("1e-999999"),
            {1, 2},
            "\ud800",
            [math.nan],
            [object()],
        ):
            with self.subTest(value), self.fails("bad_data", "index 1", 'column "v"'):
                dt.from_([{}, {"v": value}]).collect()
        with self.fails("bad_data", "must be a dict"):
            dt.from_([(1, 2)]).collect()
        with self.fails("bad_data", "column names"):
            dt.from_([{1: 2}]).collect()

    def test_a_late_float_or_key_widens_a_list(self):
        rows = dt.from_([{"n": n} for n in range(5000)] + [{"n": 0.5, "late": "x"}])
        self.assertEqual(rows.agg("sum(n) as n", "count(late) as late").collect(), [{"n": 12497500.5, "late": 1}])
        self.assertEqual(sum(1 for _ in rows.rows()), 5001)

    def test_rows_may_be_tuples_named_tuples_or_columns(self):
        wanted = [{"a": 1, "b": "x"}]
        self.assertEqual(dt.from_([(1, "x")], schema="a int64, b text").collect(), wanted)
        self.assertEqual(dt.from_([collections.namedtuple("Row", "a b")(1, "x")]).collect(), wanted)
        self.assertEqual(dt.from_({"a": [1], "b": ["x"]}).collect(), wanted)
        with self.fails("bad_data", "equally long"):
            dt.from_({"a": [1], "b": []})

    def test_an_iterator_is_read_once(self):
        rows = dt.from_({"id": n} for n in range(3))
        self.assertEqual(column(rows), [0, 1, 2])
        with self.fails("misuse", "only once"):
            rows.count()

    def test_values_are_never_read_as_sql(self):
        trips = dt.from_(TRIPS)
        self.assertEqual(trips.filter("city = ?", "x' or 1=1 --").count(), 0)
        self.assertEqual(trips.filter("city in ? and fare > ?", {"Oslo", "Lima"}, 20).count(), 1)
        self.assertEqual(trips.filter("city in ?", []).count(), 0)
        self.assertEqual(trips.select(dt.expr("coalesce(?, ?) as v", None, 7)).limit(1).collect(), [{"v": 7}])
        with self.fails("bad_data", "38 digits"):
            trips.filter("fare > ?", 2**128)


class Verbs(Case):
    def test_reshaping(self):
        wide = dt.range(4).pivot("id % 2 as k", on="id", agg="sum(id)", values=[3, None, 0])
        self.assertEqual([field.name for field in wide.schema()], ["k", "3", "NULL", "0"])
        self.assertEqual(column(wide.unpivot(keep="k"), "value"), [0, 3])
        self.assertEqual(column(dt.range(99).sample(rows=7, seed=1).describe(), "count"), [7])
        windows = dt.range(1).hop("to_timestamp(id)", size="2 hours", every="1 hour")
        self.assertEqual(windows.session("window_start", gap="1 hour", by=["id"]).count(), 2)

    def test_row_wise_verbs(self):
        rows = dt.range(3).with_("id * 2 as two", "0 as zero").drop("zero").rename({"id": "a"}, two="b")
        self.assertEqual(rows.select(["b", "a"]).filter("a > 1").collect(), [{"b": 4, "a": 2}])
        tags = dt.from_([{"tags": [5, 6]}, {"tags": []}]).explode("tags as tag", outer=True, index=True, type="int64")
        self.assertEqual([(row["index"], row["tag"]) for row in tags.collect()], [(0, 5), (1, 6), (None, None)])
        numbers = dt.from_([{"s": "n=7"}, {"s": "x"}]).extract("s", r"(?P<n>\d)", types={"n": "int64"}, on_error="null")
        self.assertEqual(column(numbers, "n"), [7, None])
        self.assertEqual(column(dt.range(999).sample(0.5, 1)), column(dt.range(999).sample(0.5, 1)))

    def test_verbs_that_shuffle(self):
        trips = dt.from_(TRIPS)
        totals = trips.group_by("city").agg("sum(fare) as total").sort("total desc")
        self.assertEqual(totals.collect(), [{"city": "Oslo", "total": 33.5}, {"city": "Rome", "total": 30}])
        self.assertEqual(trips.distinct("city").collect(), TRIPS[:2])
        lands = dt.from_([{"city": "Rome", "land": "IT"}])
        self.assertEqual(column(trips.join(lands, on="city", how="left").sort("fare"), "land"), [None, None, "IT"])
        self.assertEqual(column(dt.range(2).union(dt.range(1))), [0, 1, 0])
        self.assertEqual(column(dt.range(5).intersect(dt.range(2)).sort("id")), [0, 1])
        self.assertEqual(column(dt.range(3).except_(dt.range(2), all=True)), [2])
        self.assertEqual(column(dt.range(4).repartition(3).coalesce(1).sort_within("id desc")), [3, 2, 1, 0])
        self.assertEqual(column(dt.range(3).sort("id desc").coalesce(1)), [2, 1, 0])
        self.assertEqual(dt.range(99).repartition_by_range(3, "id").count(), 99)

    def test_a_cache_is_computed_once_until_it_is_dropped(self):
        calls = []
        cached = dt.range(3).filter(lambda row: not calls.append(row)).cache()
        self.assertEqual((cached.count(), cached.count(), len(calls)), (3, 3, 3))
        self.assertEqual((cached.uncache().count(), len(calls)), (3, 6))
        with self.fails("misuse", "first engine"):
            cached.count(engine=dt.engine())

    def test_files_are_written_and_read(self):
        path = self.folder / os.fsdecode(b"caf\xe9.jsonl.gz")
        self.assertEqual(dt.from_(TRIPS).write(path)["state"], "done")
        self.assertEqual(dt.read([path]).collect(), TRIPS)
        zips = self.file("zips.csv", "zip\n1\n")
        self.assertEqual(column(dt.read(zips, types={"zip": "text"}), "zip"), ["1"])
        self.assertEqual(column(dt.lines(zips), "line"), ["zip", "1"])
        self.assertIn("zips.csv", dt.read(zips).explain())

    def test_a_sort_larger_than_memory_spills(self):
        engine = dt.engine(memory="8MB")
        status = dt.range(1_000_000).sort("id desc").write(self.folder / "ids.dvt", engine=engine)
        self.assertGreater(status["spill"]["bytes"], 0)
        self.assertLessEqual(status["memory"]["peak"], 8 << 20)
        self.assertEqual(column(dt.read(self.folder / "ids.dvt").limit(2)), [999_999, 999_998])

    def test_a_plan_from_lua_runs(self):
        script = 'do io.write(range(5):filter("id > ?", 2):plan()) end'
        plan = subprocess.run([os.environ["DOVETAIL"], "-e", script], capture_output=True, text=True, check=True).stdout
        self.assertEqual(column(dt.load(plan)), [3, 4])
        self.assertEqual(json.loads(dt.range(5).filter("id > ?", 2).plan()), json.loads(plan))

    def test_mistakes_name_their_cure(self):
        with self.fails("bad_option", "memory"):
            dt.configure(memroy="64MB")
        with self.fails("bad_expression", '"fare"'):
            dt.from_(TRIPS).select("fair").collect()
        with self.fails("io_error", "absent.csv"):
            dt.read("absent.csv").count()
        with self.fails("misuse", "another dataset"):
            dt.range(1).join(TRIPS, on="id")

    def test_options_that_would_do_nothing_are_refused(self):
        for key, value in (("udf.wrokers", 4), ("udf.workers", 4), ("udf.dispatcher", "process")):
            for takes_options in (dt.engine, dt.engine().configure):
                with self.fails("bad_option", key, "run_on"):
                    takes_options(**{key: value})
        with self.assertRaisesRegex(TypeError, "mode"):
            dt.range(1).coalesce(1, mode="staged")

    def test_warnings_are_logged(self):
        with self.assertLogs("dovetail", "WARNING") as logs:
            dt.read(self.file("days.csv", "day\n01/02/2026\n")).collect()
        self.assertIn("date_format", logs.output[0])

    def test_show_escapes_what_would_command_a_terminal(self):
        shown = self.run_python(r"import dovetail as dt; dt.from_([{'t': '\x1b[2J'}, {'t': None}, {}]).show(2)")
        self.assertEqual(shown, "t\ntext\n───────\n\\x1b[2J\nNULL\n(the first 2 rows)\n")


class Manual(Case):
    def test_its_examples_print_what_it_says(self):
        examples = list(examples_of("python.md"))
        self.assertGreater(len(examples), 3)
        for code, printed in examples:
            self.assertEqual(self.run_python(code), printed, code)
