"""Every window function and frame gives DuckDB's result, in input order, at a roomy budget and at the least."""

import csv
import json
import math
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb
from harness import DOVETAIL, lua

COLUMNS = {"id": "bigint", "g": "bigint", "k": "text", "i": "bigint", "f": "double", "t": "text", "b": "bool"}
SETTINGS = [["--mode", "pipelined"], ["--mode", "staged", "--memory", "8MB", "--partitions", "7"]]
ROWS = 3000
FRAMES = [
    "",
    "rows between unbounded preceding and current row",
    "rows between unbounded preceding and 2 preceding",
    "rows between unbounded preceding and 3 following",
    "rows between unbounded preceding and unbounded following",
    "rows between current row and unbounded following",
    "rows between 2 following and unbounded following",
    "rows between 2 preceding and 1 following",
    "rows between 5 preceding and 3 preceding",
    "rows between 1 following and 4 following",
    "rows between current row and current row",
    "rows between 700 preceding and 20 following",
]
PEER_FRAMES = [
    "",
    "range between current row and current row",
    "range between current row and unbounded following",
    "range between unbounded preceding and unbounded following",
]

RANGES = [
    "{} preceding and current row",
    "{0} preceding and {0} following",
    "unbounded preceding and {} preceding",
    "{} following and unbounded following",
    "{0} following and 2 * {0} following",
]
STAMP = "(timestamp '2023-12-20' + interval (id * 7919 % 3001) hours + interval (i) minutes)"
KEYS_AND_DISTANCES = [
    ("i", "3"),
    ("i", "1.5"),
    ("(i / 8)::decimal(9, 2)", "0.255"),
    ("i::decimal(38, 3)", "2"),
    ("f", "12.5"),
    (f"{STAMP}::date", "interval 6 days"),
    (f"{STAMP}::date", "interval 36 hours"),
    (f"{STAMP}::date", "interval 1 month"),
    (STAMP, "interval '1 day 2 hours'"),
    (f"{STAMP}::time", "interval 1 microsecond"),
]


def make_row(rng, number):
    row = [
        rng.choice([0, 0, 0, 1, 2]),
        "a key that is long " * rng.randrange(2) + str(rng.randrange(150)),
        rng.randrange(-20, 20),
        round(1e6 + rng.gauss(0, 50), 2),
        "".join(rng.choices('ab,"é', k=rng.choice([1, 2, 90]))),
        rng.choice(["true", "false"]),
    ]
    return [number] + [None if rng.random() < 0.1 else value for value in row]


def same(ours, theirs):
    if isinstance(theirs, float) and ours is not None:
        return ours == "NaN" if math.isnan(theirs) else math.isclose(float(ours), theirs, rel_tol=1e-7, abs_tol=1e-6)
    return ours == theirs


class Windows(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        path = Path(folder.name, "rows.csv")
        rng = random.Random(1)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(COLUMNS)] + [make_row(rng, number) for number in range(ROWS)])
        cls.source = f"read({lua(str(path))})"
        cls.duck = duckdb.connect(config={"threads": 1})
        cls.addClassCleanup(cls.duck.close)
        cls.duck.execute("create table t as from read_csv(?, header = true, columns = ?)", [str(path), COLUMNS])

    def run_command(self, script, flags=()):
        command = [DOVETAIL, "-e", script, "--format", "jsonl", *flags]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    def check_script(self, script, query, settings=SETTINGS):
        expected = self.duck.execute(query).fetchall()
        for flags in settings:
            done = self.run_command(script, flags)
            self.assertEqual(done.returncode, 0, f"{script}: {done.stderr}")
            rows = [json.loads(line) for line in done.stdout.splitlines()]
            self.assertEqual(len(rows), len(expected), script)
            for number, (ours, theirs) in enumerate(zip(rows, expected, strict=True)):
                for (name, value), wanted in zip(ours.items(), theirs, strict=True):
                    if not same(value, wanted):
                        self.fail(f"row {number} of {name} is {value!r}, not {wanted!r}, with {flags}")

    def check(self, calls, theirs=None, settings=SETTINGS):
        script = f"{self.source}:select('id', {', '.join(map(lua, calls))})"
        self.check_script(script, f"select id, {', '.join(theirs or calls)} from t order by id", settings)

    def test_ranks_count_peers_and_restart_in_each_partition(self):
        overs = ["partition by g order by i desc", "order by k nulls first, b", "partition by k, b", "order by i % 3"]
        self.check([f"{name}() over ({over})" for name in ["rank", "dense_rank"] for over in overs])

    def test_ties_are_numbered_in_input_order_whatever_other_windows_there_are(self):
        overs = {"order by i": ", id", "partition by g order by b desc": ", id", "partition by k": " order by id"}
        overs[""] = "order by id"
        self.check(
            [f"row_number() over ({over})" for over in overs],
            [f"row_number() over ({over}{ties})" for over, ties in overs.items()],
        )

    def test_lag_and_lead_take_any_offset_and_default(self):
        arguments = ["i", "t, 2", "f, 0", "i, -3", "t, 1500, k", "i, 1, 0", "f, 1 + 1, i", "b, 9000000000"]
        for over in ["partition by g order by i, id", "partition by k order by id desc"]:
            self.check([f"{name}({each}) over ({over})" for name in ["lag", "lead"] for each in arguments])

    def test_aggregates_with_a_state_take_every_frame(self):
        calls = ["count(*)", "count(t)", "sum(i)", "sum(f)", "avg(i) filter (where b)", "min(t)", "max(f)", "first(t)"]
        calls += ["last(i)", "arg_max(k, id % 7 * 10000 + id)", "bool_or(b)", "stddev(f)", "var_pop(i)"]
        for frame in FRAMES:
            with self.subTest(frame):
                self.check([f"{call} over (partition by g order by i, id {frame})" for call in calls])

    def test_windows_of_only_sums_and_extremes_take_every_frame(self):
        calls = ["count(*)", "count(t)", "sum(i)", "sum(f)", "avg(i) filter (where b)", "avg(f)", "min(i)", "max(f)"]
        overs = [f"partition by g order by i, id {frame}" for frame in FRAMES] + [
            f"{order} range between {frame.format(distance)}"
            for order, distance in [("order by id", 40), ("partition by g order by id // 3 desc", 150)]
            for frame in RANGES
        ]
        for number, over in enumerate(overs):
            with self.subTest(over):
                self.check([f"{call} over ({over})" for call in calls], settings=[SETTINGS[number % 2]])

    def test_a_sliding_float_total_has_the_same_bits_beside_any_other_call(self):
        for width in [2, 100, 700]:
            over = f"over (order by id range between {width} preceding and current row)"
            total = f"sum(sin(id) * pow(10, id % 40)) {over} as total"
            alone, beside = (
                self.run_command(f"{self.source}:select({lua(total)}{more}):sort('total')").stdout.splitlines()
                for more in ["", f", 'max(t) {over}'"]
            )
            self.assertEqual(len(alone), ROWS)
            self.assertEqual(*([json.loads(line)["total"] for line in lines] for lines in (alone, beside)))

    def test_frames_by_range_take_in_peers(self):
        calls = ["count(*)", "sum(i)", "max(t)", "corr(id, id * id)", "count(distinct i)", "median(f)"]
        for frame in PEER_FRAMES:
            with self.subTest(frame):
                self.check([f"{call} over (partition by k order by b {frame})" for call in calls[:3] + calls[4:]])
        self.check([f"{call} over ({over})" for call in calls for over in ["", "partition by g"]])

    def test_ranges_go_by_the_distance_of_the_key(self):
        for number, (key, distance) in enumerate(KEYS_AND_DISTANCES):
            overs = [
                f"over (partition by g order by {key} {direction} range between {frame.format(distance)})"
                for direction in ["", "desc", "nulls first", "desc nulls first"][number % 2 :: 2]
                for frame in RANGES
            ]
            with self.subTest(key=key, distance=distance):
                self.check([f"sum(id) {over}" for over in overs], settings=[SETTINGS[number // 2 % 2]])

    def test_nan_and_the_infinities_are_in_range_of_themselves(self):
        # DuckDB's own frames differ among such rows, so it counts the pairs instead.
        key = "['-inf', '-inf', '1', '1.5', 'inf', 'inf', 'nan', 'nan'][id + 1]::double"
        for frame, condition in {
            "range between 1 preceding and 1 following": "b.x between a.x - 1 and a.x + 1",
            "desc range between unbounded preceding and 0.5 preceding": "b.x >= a.x + 0.5",
            "range between 1 following and unbounded following": "b.x >= a.x + 1",
        }.items():
            self.check_script(
                f"range(8):select({lua(f'count(*) over (order by {key} {frame})')})",
                f"with u as (select id, {key} as x from range(8) as t(id))"
                f" select count(b.id) from u a left join u b on {condition} group by a.id order by a.id",
            )

    def test_a_range_of_months_is_right_at_the_ends_of_months(self):
        for key, direction, (low, high) in [(STAMP, "", "-+"), (f"{STAMP}::timestamp_ns", "desc", "+-")]:
            frame = "range between interval 1 month preceding and interval '2 months 1 hour' following"
            edges = [f"a.x {low} interval 1 month", f"a.x {high} interval 2 months {high} interval 1 hour"]
            between = " and ".join(edges[:: -1 if direction else 1])
            call = f"sum(id) over (order by {key} {direction} {frame})"
            self.check_script(
                f"{self.source}:filter('i is not null'):select({lua(call)})",
                f"with u as (select id, {STAMP} as x from t where i is not null)"
                f" select sum(b.id) from u a join u b on b.x between {between} group by a.id order by a.id",
            )

    def test_a_range_stops_at_the_ends_of_its_type(self):
        most = 2**63 - 1
        key = f"case id when 0 then {-most} - 1 when 1 then 0 when 2 then {most} end"
        calls = [f"count(*) over (order by {key} range between {d} preceding and {d} following)" for d in (most, 1e300)]
        calls.append("count(*) over (order by time '23:00' + interval (id) hours range interval 90 minutes preceding)")
        self.check_script(f"range(4):select({', '.join(map(lua, calls))})", "values (1,3,1), (2,3,1), (2,3,2), (1,1,2)")

    def test_every_kind_of_call_takes_a_range(self):
        calls = ["median(f)", "list(i)", "count(distinct b)", "max(t)", "first_value(t)", "last_value(f ignore nulls)"]
        for frame in RANGES:
            over = f"over (partition by k order by id * 7 % 3001 desc range between {frame.format(400)})"
            self.check([f"{call} {over}" for call in calls])

    def test_tiles_and_shares(self):
        calls = [f"{name}() over ({over})" for name in ["percent_rank", "cume_dist"] for over in ["order by i", ""]]
        calls += [f"{name}() over (partition by k, g order by b desc)" for name in ["percent_rank", "cume_dist"]]
        self.check(calls + [f"ntile({n}) over (partition by k order by i, id)" for n in (1, 3, 7, 1000)])

    def test_values_are_counted_with_or_without_nulls(self):
        calls = ["first_value(t{})", "last_value(i{})", "nth_value(f, 3{})"]
        calls = [call.format(nulls) for call in calls for nulls in ["", " ignore nulls"]]
        for frame in FRAMES[1::2]:
            with self.subTest(frame):
                self.check([f"{call} over (partition by g order by i, id {frame})" for call in calls])
        over = "over (partition by k order by id desc)"
        calls = [
            f"{name}({each}" for name in ["lag", "lead"] for each in ["i", "t, 2, k", "f, 0", "if(b, i, null), -3"]
        ]
        self.check(
            [f"{call}) ignore nulls {over}" for call in calls], [f"{call} ignore nulls) {over}" for call in calls]
        )

    def test_ordered_and_counting_aggregates_take_frames(self):
        calls = ["count_if(b)", "any_value(t)", "covar_pop(i, f)", "quantile_disc(i, 0.4)", "quantile_disc(t, 0.5)"]
        calls += ["list(i order by t desc, id)", "first(t order by id * 7 % 3001)", "last(i order by b, id desc)"]
        for frame in FRAMES[::3]:
            over = f"over (partition by k order by id {frame})"
            commonest = "list_aggregate(list(i % 3) {}, 'mode')"
            self.check(
                [f"{call} {over}" for call in [*calls, "approx_quantile(f, 0.3)", "mode(i % 3)"]],
                [f"{call} {over}" for call in [*calls, "quantile_cont(f, 0.3)"]] + [commonest.format(over)],
            )

    def test_the_top_rows_of_each_partition_are_those_of_the_whole_sort(self):
        overs = ["partition by k order by i desc", "partition by g, b order by t nulls first, f", "order by b"]
        for over, condition in zip([*overs, "partition by f"], ["n <= 3", "n < 40", "2 >= n", "n = 1"], strict=True):
            script = f"{self.source}:with('row_number() over ({over}) as n'):filter('{condition} and id % 9 > 0')"
            ties = ", id" if "order" in over else " order by id"
            query = (
                f"select *, row_number() over ({over}{ties}) as n from t qualify {condition} and id % 9 > 0 order by id"
            )
            self.check_script(script, query, [*SETTINGS, ["--set", "disable_rules=limit_partitions"]])
            self.assertIn("keep the top", self.run_command(script, ["--explain"]).stdout)
        over = "over (partition by k order by id)"
        self.check_script(
            f"{self.source}:with('lead(i) {over}', 'row_number() {over} as n'):filter('n = 1')",
            f"select *, lead(i) {over}, row_number() {over} as n from t qualify n = 1 order by id",
        )

    def test_the_top_rows_of_more_partitions_than_fit(self):
        for group in ["id * 7919 % 50021", "id // 6"]:
            over = f"row_number() over (partition by 'a text that is not short ' || ({group}) order by id % 7 desc"
            self.check_script(
                f"range(100000):filter({lua(over + ') <= 2')}):agg('count(*)', 'sum(id * id % 1009)')",
                f"select count(*), sum(id * id % 1009) from (from range(100000) as t(id) qualify {over}, id) <= 2)",
                [["--memory", "8MB"], []],
            )

    def test_aggregates_without_a_state_take_every_frame(self):
        calls = ["median(i)", "quantile_cont(f, 0.3)", "string_agg(t, '|')", "list(i)", "count(distinct b)"]
        calls += ["sum(distinct i) filter (where b)", "string_agg(k) filter (where b)"]
        for frame in FRAMES:
            with self.subTest(frame):
                self.check([f"{call} over (partition by k order by id {frame})" for call in calls])

    def test_a_quantile_moves_through_frames_of_many_thousand_values(self):
        frames = ["", "rows between 4000 preceding and 9 following", "rows between 1 following and unbounded following"]
        values = {"median": "id * 7919 % 10007", "quantile_cont": "id // 1500, 0.9"}
        calls = [
            f"{f}({x}) over (partition by id // 9000 order by id {frame})"
            for frame in frames
            for f, x in values.items()
        ]
        self.check_script(
            f"range(20000):select({', '.join(map(lua, calls))})",
            f"select {', '.join(calls)} from range(20000) as t(id) order by id",
            [[]],
        )

    def test_a_small_distinct_count_is_exact_in_a_sliding_frame(self):
        over = "over (partition by g order by id rows between 100 preceding and current row)"
        self.check([f"approx_count_distinct(k) {over}"], [f"count(distinct k) {over}"])

    def test_batches_of_one_row_give_the_same(self):
        over = "over (partition by g order by id rows between 300 preceding and 2 following)"
        calls = [f"min(t) {over}", "rank() over (order by i)", "lead(t, 3) over (order by id)"]
        self.check(calls, settings=[["--set", "batch_size=1"]])

    def test_a_filter_sees_windows_over_the_rows_before_it(self):
        self.check_script(
            f"{self.source}:filter('b'):filter('rank() over (partition by k order by f desc) <= 2 and i > 0')"
            ":filter('g = 0')",
            "from (from t where b qualify rank() over (partition by k order by f desc) <= 2 and i > 0) where g = 0"
            " order by id",
        )

    def test_a_window_may_take_the_result_of_another(self):
        self.check_script(
            f"{self.source}:with('i - lag(i) over (order by id) as step', 'max(step) over (partition by g) as most')"
            ":sort('k', 'id'):with('sum(most) over (partition by b) as total'):limit(50)",
            "select *, sum(most) over (partition by b) from (select *, max(step) over (partition by g) as most from"
            " (select *, i - lag(i) over (order by id) as step from t)) order by k, id limit 50",
        )

    def test_an_unused_window_is_not_computed(self):
        script = f"{self.source}:with('rank() over (order by i) as r'):agg('sum(i)')"
        self.check_script(script, "select sum(i) from t")
        self.assertNotIn("sort", self.run_command(script, ["--explain"]).stdout)

    def test_a_partition_and_a_frame_may_exceed_memory(self):
        rows = "'id', 'id * 7919 % 100003 as v', \"'a text that is not short ' || (id * 31 % 1009) as t\""
        calls = [
            "sum(v) over ()",
            "median(v) over ()",
            "min(t) over (order by v, id rows between current row and unbounded following)",
            "max(v) over (order by id rows between 150000 preceding and 1 preceding)",
            "lag(t, 200000) over (order by id)",
            "max(t) over (order by id range between 150000 preceding and 100000 following)",
            "count(distinct v) over (order by id)",
        ]
        named = [f"{call} as c{i}" for i, call in enumerate(calls)]
        self.check_script(
            f"range(400000):select({rows}):select('id', {', '.join(map(lua, named))}):filter('id % 997 = 0')",
            f"select id, {', '.join(calls)} from (select range as id, id * 7919 % 100003 as v,"
            " 'a text that is not short ' || (id * 31 % 1009) as t from range(400000))"
            " qualify id % 997 = 0 order by id",
            [["--memory", "8MB"]],
        )

    def test_a_wrong_call_says_what_to_do(self):
        for call, words in {
            "rank(i) over ()": "takes no arguments",
            "lag() over ()": "takes a value",
            "lag(i, g) over ()": "same for all rows",
            "lag(i, 1, t) over ()": "the default is text",
            "lead(i) filter (where b) over ()": "not an aggregate",
            "sum(t) over ()": "needs a number",
            "sum(9223372036854775807) over ()": "overflows",
            "rank()": "add over",
            "ntil(2) over ()": "ntile",
            "ntile(0) over ()": "must be a positive integer",
            "rank() ignore nulls over ()": "takes no ignore nulls",
            "sum(i) over (order by i, f range 1 preceding)": "exactly one key",
            "sum(i) over (order by t range 1 preceding)": "not text",
            "sum(i) over (order by i range -1 preceding)": "not negative",
            "sum(i) over (order by i range g preceding)": "same for all rows",
            "sum(i) over (order by to_timestamp(i) range 6 preceding)": "such as interval 6 days",
            "sum(i) over (order by i rows interval 6 days preceding)": "a time goes with range",
        }.items():
            self.assertIn(words, self.run_command(f"{self.source}:with({lua(call)})").stderr)
        sliding = "range(6000):with('count(distinct id) over (rows between 5500 preceding and current row)')"
        self.assertIn("shorten the frame", self.run_command(sliding).stderr)
        running = "range(1000000):filter('median(id) over (rows between unbounded preceding and current row) < 0')"
        self.assertIn("raise `memory`, shorten it", self.run_command(running, ["--memory", "8MB"]).stderr)


if __name__ == "__main__":
    unittest.main()
