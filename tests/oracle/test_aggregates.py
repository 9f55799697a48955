"""Every aggregate gives DuckDB's result, through the command, at a roomy budget and at the least."""

import csv
import datetime
import json
import math
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb
from harness import DOVETAIL, lua

TYPES = {
    "few": "int64",
    "many": "text",
    "i": "int64",
    "f": "float64",
    "t": "text",
    "d": "date",
    "ts": "timestamp",
    "b": "bool",
}
SETTINGS = [["--mode", "pipelined"], ["--mode", "staged", "--memory", "8MB", "--partitions", "7"]]
ROWS = 20_000
START = datetime.datetime(2001, 2, 3)


def make_row(rng):
    row = [
        rng.randrange(-3, 4),
        "a key that is long " * rng.randrange(2) + str(int(rng.paretovariate(0.1)) % 100_000),
        rng.randrange(-500, 500),
        round(1e6 + rng.gauss(0, 50), 2),
        "".join(rng.choices('ab,"é', k=rng.choice([1, 2, 20]))),
        (START + datetime.timedelta(days=rng.randrange(9000))).date(),
        START + datetime.timedelta(seconds=rng.randrange(10**9)),
        rng.choice(["true", "false"]),
    ]
    return [None if rng.random() < 0.1 else value for value in row]


def same(ours, theirs):
    if isinstance(theirs, list):
        return isinstance(ours, list) and len(ours) == len(theirs) and all(map(same, ours, theirs))
    if ours is None or theirs is None:
        return ours is theirs
    if isinstance(theirs, float):
        return ours == "NaN" if math.isnan(theirs) else math.isclose(float(ours), theirs, rel_tol=1e-8, abs_tol=1e-7)
    if isinstance(theirs, datetime.datetime):
        return abs(datetime.datetime.fromisoformat(ours) - theirs) <= datetime.timedelta(microseconds=1)
    return ours == (theirs.isoformat() if isinstance(theirs, datetime.date) else theirs)


class Aggregates(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.path = Path(folder.name, "rows.csv")
        rng = random.Random(1)
        with cls.path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(TYPES)] + [make_row(rng) for _ in range(ROWS)])
        cls.duck = duckdb.connect(config={"threads": 1})
        cls.addClassCleanup(cls.duck.close)
        columns = {name: kind.replace("float64", "double") for name, kind in TYPES.items()}
        cls.duck.execute("create table t as from read_csv(?, header = true, columns = ?)", [str(cls.path), columns])

    def run_command(self, keys, calls, flags=(), where="true"):
        grouping = f":group_by({', '.join(map(lua, keys))})" if keys else ""
        named = ", ".join(lua(f"{call} as c{i}") for i, call in enumerate(calls))
        script = f"read({lua(str(self.path))}):filter({lua(where)}){grouping}:agg({named})"
        command = [DOVETAIL, "-e", script, "--format", "jsonl", *flags]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    def check(self, calls, theirs=None, groupings=([], ["few"], ["many", "b"]), where="true"):
        for keys in groupings:
            query = f"select {', '.join(keys + (theirs or calls))} from t where {where} group by all"
            expected = {row[: len(keys)]: row[len(keys) :] for row in self.duck.execute(query).fetchall()}
            for flags in SETTINGS:
                with self.subTest(keys=keys, flags=flags):
                    result = self.run_command(keys, calls, flags, where)
                    self.assertEqual(result.returncode, 0, result.stderr)
                    rows = [list(json.loads(line).values()) for line in result.stdout.splitlines()]
                    self.assertCountEqual([tuple(row[: len(keys)]) for row in rows], expected.keys())
                    for row in rows:
                        key = tuple(row[: len(keys)])
                        for call, ours, wanted in zip(calls, row[len(keys) :], expected[key], strict=True):
                            if not same(ours, wanted):
                                self.fail(f"{call} of {key}: {ours!r:.200} is not {wanted!r:.200}")

    def test_counts_sums_and_means(self):
        self.check(["count(*)", "count(t)", "sum(i)", "sum(f)", "sum(b)", "avg(i)", "avg(f)", "avg(d)", "avg(ts)"])

    def test_extremes_of_every_type(self):
        calls = [f"{name}({column})" for name in ("min", "max") for column in ("i", "f", "t", "d", "ts", "b")]
        self.check([*calls, "bool_and(b)", "bool_or(b)", "max(i) - min(i)"])

    def test_spread_and_correlation(self):
        names = ("stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop")
        self.check([f"{name}(f)" for name in names] + ["variance(i)", "corr(i, f)"])

    def test_order_decides_first_last_and_ties(self):
        self.check(["first(t)", "last(t)", "first(i)", "last(d)", "arg_min(t, i)", "arg_max(f, b)", "arg_max(i, t)"])

    def test_filters(self):
        calls = ["count(*)", "sum(i)", "avg(f)", "min(t)", "first(i)", "last(t)", "stddev(i)", "median(i)", "list(i)"]
        self.check([f"{call} filter (where i % 3 = 0 or b)" for call in calls])

    def test_quantiles(self):
        quantiles = [f"quantile_cont(f, {fraction})" for fraction in (0, 0.37, 1)]
        self.check(["median(i)", "median(d)", "median(ts)", *quantiles])

    def test_text_and_lists_follow_input_order(self):
        self.check(["string_agg(t)", "string_agg(i, '; ')", "list(t)", "list(f)", "list(d)", "list(b)"])

    def test_distinct_calls_mix_with_others(self):
        calls = ["count(distinct t)", "sum(distinct i)", "sum(i)", "avg(distinct f)", "median(distinct i)"]
        self.check([*calls, "count(distinct d) filter (where b)", "max(distinct t)", "first(t)"])

    def test_distinct_lists_keep_first_appearances(self):
        first_appearances = "list_filter(list(i), lambda x, n: list_position(list(i), x) = n)"
        self.check(["list(distinct i)"], [first_appearances], groupings=[["many"]], where="i is not null")

    def test_approximate_counts_are_exact_for_few_values_and_close_for_many(self):
        self.check(["approx_count_distinct(i)"], ["count(distinct i)"])
        [(exact,)] = self.duck.execute("select count(distinct ts) from t").fetchall()
        estimate = json.loads(self.run_command([], ["approx_count_distinct(ts)"]).stdout)["c0"]
        self.assertAlmostEqual(estimate / exact, 1, delta=0.1)

    def test_no_rows_give_one_row_only_without_keys(self):
        calls = ["count(*)", "sum(i)", "min(t)", "corr(i, f)"]
        self.check(calls, where="i > 1000")
        self.check([*calls, "median(f)", "list(i)", "count(distinct t)"], where="i > 1000")

    def test_lists_near_the_largest_row_fit_the_least_budget(self):
        script = """range(1000000):group_by("id % 6"):agg("list(id % 100000) as l", "count(*) as n")
            :agg("sum(length(l::text))", "sum(n)", "max(json_array_length(l))")"""
        characters = sum(len(str(number)) + 1 for number in range(100_000)) * 10 + 6
        for mode in ("pipelined", "staged"):
            command = [DOVETAIL, "-e", script, "--memory", "8MB", "--mode", mode]
            result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
            self.assertEqual(result.stdout.split()[-1:], [f"{characters},1000000,166667"], result.stderr)

    def test_mistakes_are_named(self):
        for call, message in [
            ("sum(t)", "sum needs a number, not text"),
            ("corr(i)", "corr takes 2 arguments, not 1"),
            ("quantile_cont(f, 95)", "must be from 0 to 1"),
            ("sum(9223372036854775807 - abs(i))", "overflows int64"),
        ]:
            with self.subTest(call):
                result = self.run_command([], [call])
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(message, result.stderr)
