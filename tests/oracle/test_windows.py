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

    def test_frames_by_range_take_in_peers(self):
        calls = ["count(*)", "sum(i)", "max(t)", "corr(id, id * id)", "count(distinct i)", "median(f)"]
        for frame in PEER_FRAMES:
            with self.subTest(frame):
                self.check([f"{call} over (partition by k order by b {frame})" for call in calls[:3] + calls[4:]])
        self.check([f"{call} over ({over})" for call in calls for over in ["", "partition by g"]])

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
        }.items():
            self.assertIn(words, self.run_command(f"{self.source}:with({lua(call)})").stderr)
        sliding = "range(6000):with('count(distinct id) over (rows between 5500 preceding and current row)')"
        self.assertIn("shorten the frame", self.run_command(sliding).stderr)
        running = "range(1000000):filter('median(id) over (rows between unbounded preceding and current row) < 0')"
        self.assertIn("raise `memory`, shorten it", self.run_command(running, ["--memory", "8MB"]).stderr)


if __name__ == "__main__":
    unittest.main()
