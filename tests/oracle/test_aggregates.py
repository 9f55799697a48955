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

    def test_covariance_and_regression(self):
        names = ("covar_pop", "covar_samp", "regr_slope", "regr_r2")
        pairs = ("f - 1e6, i", "few, i", "i, few")
        self.check([f"{name}({pair})" for name in (*names, "regr_intercept") for pair in pairs])

    def test_count_if_and_any_value(self):
        self.check(["count_if(b)", "count_if(i > 0) filter (where b)", "any_value(t)", "any_value(d) filter (where b)"])

    def test_a_discrete_quantile_is_one_of_the_values(self):
        values = ("i", "f", "t", "ts", "i::decimal(30, 0)::text", "[i % 3, i]")
        calls = [f"quantile_disc({x}, {q})" for x, q in zip(values, (0, 0.55, 0.5, 1, 0.07, 0.9), strict=True)]
        self.check([*calls, "quantile_disc(distinct t, 0.3)", "quantile_disc(i::decimal(30, 0), 0.3)::int64"])

    def test_the_first_of_the_commonest_values_is_the_mode(self):
        calls = ["mode(i)", "mode(t)", "mode(d) filter (where b)", "mode(b)"]
        self.check(calls)
        self.check(["mode(to_json(i))::int64", "mode(i order by i desc)"], ["mode(i)", "mode(i order by i desc)"])

    def test_a_call_may_have_an_order_of_its_own(self):
        orders = ("i", "t desc", "f desc nulls first", "b nulls first, d desc", "[few, i]")
        for order in orders:
            calls = ["string_agg(t, '|' order by {})", "list(i order by {}) filter (where b)", "first(t order by {})"]
            calls += ["last(i order by {})", "any_value(d order by {})", "sum(i order by {})"]
            ours, theirs = ([call.format(each) for call in calls] for each in (order, f"{order}, rowid"))
            self.check(ours, theirs, groupings=[["few", "b"]] if order != "i" else [[], ["many"]])
        distinct = [
            "string_agg(distinct t order by t desc)",
            "list(distinct i order by i nulls first) filter (where b)",
        ]
        self.check([*distinct, "last(distinct d order by d)"])

    def test_approximate_quantiles_are_exact_for_few_values(self):
        calls = [
            "{}(i / 4, 0.3)",
            "{}(floor(f)::double, 0.95) filter (where b)",
            "{}(date_trunc('year', ts), 0.5)",
            "{}(i, 1)",
        ]
        self.check(*([call.format(name) for call in calls] for name in ("approx_quantile", "quantile_cont")))

    def test_approximate_quantiles_keep_their_bound_in_any_order_and_mode(self):
        values = {"id * 7919 % 1000003": 20, "exp(id % 99991 / 1e4)": 15, "-5 - id * id % 65521": 15}
        for value, powers in values.items():
            fractions = (0, 0.01, 0.5, 0.99, 1)
            calls = ", ".join(lua(f"approx_quantile({value}, {q})") for q in fractions)
            outputs = {
                subprocess.check_output([DOVETAIL, "-e", f"{rows}:agg({calls})", "--format", "jsonl", *flags])
                for rows in ("range(100000)", "range(100000):sort('hash(id)'):repartition(5)")
                for flags in SETTINGS
            }
            self.assertEqual(len(outputs), 1, outputs)
            query = f"select quantile_cont({value}, {list(fractions)}) from range(100000) as t(id)"
            [(exact,)] = self.duck.execute(query).fetchall()
            for q, ours, wanted in zip(fractions, json.loads(outputs.pop()).values(), exact, strict=True):
                self.assertAlmostEqual(ours, wanted, delta=abs(wanted) * (powers / 512 if 0 < q < 1 else 1e-12))

    def test_a_group_may_exceed_memory(self):
        text = "'a text that is not short ' || (id * 7919 % 200003)"
        calls = [f"quantile_disc({text}, 0.7)", f"mode({text})", f"first(id order by {text} desc, id desc)"]
        script = f"range(300000):agg({', '.join(map(lua, calls))})"
        output = subprocess.check_output([DOVETAIL, "-e", script, "--format", "jsonl", "--memory", "8MB"])
        [expected] = self.duck.execute(f"select {', '.join(calls)} from range(300000) as t(id)").fetchall()
        self.assertEqual(tuple(json.loads(output).values()), expected)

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
        calls = [
            "count(*)",
            "sum(i)",
            "min(t)",
            "corr(i, f)",
            "count_if(b)",
            "approx_quantile(i, 0.5)",
            "regr_r2(i, f)",
        ]
        self.check(calls, where="i > 1000")
        self.check([*calls, "median(f)", "list(i)", "count(distinct t)", "mode(t)"], where="i > 1000")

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
            ("approx_quantile(f, 95)", "must be from 0 to 1"),
            ("quantile_disc(f, i)", "the same for all rows"),
            ("approx_quantile(t, 0.5)", "needs a number or a time"),
            ("list(distinct i order by t)", "ordered only by its own argument"),
            ("list(i order by 1)", "this key is a constant"),
            ("first(i ignore nulls)", "add filter"),
            ("sum(abs(i order by t))", "takes no order by"),
            ("sum(9223372036854775807 - abs(i))", "overflows int64"),
        ]:
            with self.subTest(call):
                result = self.run_command([], [call])
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(message, result.stderr)
