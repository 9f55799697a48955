"""Joins through the command give the rows that DuckDB gives."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared/data"
KINDS = ("inner", "left", "right", "full", "semi", "anti")
STRATEGIES = ("auto", "hash", "merge", "broadcast")
MODES = ("pipelined", "staged")

# `h` stands for a pseudo-random number below a million, and `i` for the row's number.
TABLES = {
    "a": (3000, "i as x, nullif(h % 900, 7) as k, 'a key of some length ' || nullif(h // 900 % 4, 3) as s, h as v"),
    "b": (2000, "i as y, nullif(h % 1200, 9) as k, 'a key of some length ' || nullif(h // 1200 % 5, 4) as s, h as w"),
    "few": (40, "i as z, h as u"),
    "floats": (1500, "i as y, case when i % 100 = 0 then 'NaN'::double else h % 2000 / 2 end as f"),
    # Each has one key whose rows alone are larger than 8 MB, and which the other has a few times.
    "hot_a": (
        90000,
        "i as x, case when i % 3 > 0 then 1 when i < 9 then 2 else nullif(h % 40000 + 3, 5) end as k, "
        "repeat(md5(i::text), 5) as p",
    ),
    "hot_b": (
        90000,
        "i as y, case when i % 3 > 0 then 2 when i < 9 then 1 else nullif(h % 40000 + 3, 6) end as k, "
        "repeat(md5(i::text), 5) as q",
    ),
    "equal_a": (500, "i as x, 1 as k, repeat(md5(i::text), 640) as p"),
    "equal_b": (450, "i as y, 1 as k, repeat(md5(i::text), 640) as q"),
}


def has_right_columns(kind):
    return kind not in ("semi", "anti")


class Joins(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.database = duckdb.connect(config={"threads": 1})
        for name, (count, columns) in TABLES.items():
            numbers = f"select i, (hash(i, '{name}') % 1000000)::bigint as h from range({count}) t(i)"
            cls.database.execute(f"create table {name} as select {columns} from ({numbers})")
            cls.database.table(name).write_csv(str(cls.folder / f"{name}.csv"))

    def check(self, lua, sql, *flags):
        """Compares names, and rows as a multiset. Returns the job's status."""
        command = [os.environ["DOVETAIL"], "-e", lua, "-o", "out.csv", "--status", "status.json", *flags]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120)
        self.assertEqual(result.returncode, 0, result.stderr)
        expected = self.database.sql(sql)
        types = {name: str(kind) for name, kind in zip(expected.columns, expected.types, strict=True)}
        with open(self.folder / "out.csv") as output:
            self.assertEqual(output.readline().rstrip("\n").split(","), expected.columns)
        path = str(self.folder / "out.csv")
        found = self.database.read_csv(path, header=True, columns=types, escapechar='"', auto_detect=False)
        self.assertEqual(expected.except_(found).limit(3).fetchall(), [], "rows are missing")
        self.assertEqual(found.except_(expected).limit(3).fetchall(), [], "rows are extra")
        return json.loads((self.folder / "status.json").read_text())

    def test_every_kind_by_every_strategy_in_both_modes(self):
        for kind in KINDS:
            columns = "k, x, a.s, v, y, b.s as s_right, w" if has_right_columns(kind) else "k, x, s, v"
            shown = ", ".join(f'"{column.split()[-1].removeprefix("a.")}"' for column in columns.split(", "))
            for strategy in STRATEGIES:
                for mode in MODES:
                    with self.subTest(kind=kind, strategy=strategy, mode=mode):
                        settings = f'{{on = "k", how = "{kind}", strategy = "{strategy}"}}'
                        lua = f'read("a.csv"):join(read("b.csv"), {settings}):select({shown})'
                        sql = f"select {columns} from a {kind} join b using (k)"
                        self.check(lua, sql, "--mode", mode, "--partitions", "7")

    def test_several_keys_and_a_condition(self):
        for kind in KINDS:
            columns = ["k", "s", "x"] + ["y"] * has_right_columns(kind)
            for strategy in ("hash", "merge"):
                with self.subTest(kind=kind, strategy=strategy):
                    settings = f'on = {{"k", "s"}}, where = "left.v < right.w", how = "{kind}", strategy = "{strategy}"'
                    lua = f'read("a.csv"):join(read("b.csv"), {{{settings}}}):select({json.dumps(columns)[1:-1]})'
                    key = "coalesce(a.{0}, b.{0}) as {0}" if has_right_columns(kind) else "a.{0}"
                    shown = ", ".join(key.format(name) if name in "ks" else name for name in columns)
                    self.check(lua, f"select {shown} from a {kind} join b on a.k = b.k and a.s = b.s and v < w")

    def test_a_condition_on_one_side_is_part_of_the_match_and_a_later_filter_is_not(self):
        for kind in ("left", "right", "full"):
            with self.subTest(kind=kind):
                lua = (
                    f'read("a.csv"):join(read("b.csv"), {{on = "k", how = "{kind}", where = "x % 2 = 0 and y > 500"}})'
                    ':filter("(v is null or v > 1000) and (w is null or w > 300000)"):select("x", "y")'
                )
                sql = (
                    f"select x, y from a {kind} join b on a.k = b.k and x % 2 = 0 and y > 500 "
                    "where (v is null or v > 1000) and (w is null or w > 300000)"
                )
                self.check(lua, sql)

    def test_joins_without_keys(self):
        for mode in MODES:
            flags = ("--mode", mode, "--partitions", "3")
            with self.subTest(kind="cross", mode=mode):
                self.check('read("a.csv"):join(read("few.csv"), {how = "cross"})', "from a, few", *flags)
            for kind in KINDS:
                with self.subTest(kind=kind, mode=mode):
                    lua = f'read("a.csv"):join(read("few.csv"), {{how = "{kind}", where = "abs(v - u) < 300"}})'
                    self.check(lua, f"from a {kind} join few on abs(v - u) < 300", *flags)

    def test_an_integer_key_joins_the_floats_that_equal_it(self):
        for kind in KINDS:
            for strategy in ("hash", "merge"):
                with self.subTest(kind=kind, strategy=strategy):
                    settings = f'left_on = "k", right_on = "f", how = "{kind}", strategy = "{strategy}"'
                    lua = f'read("a.csv"):join(read("floats.csv"), {{{settings}}})'
                    self.check(lua, f"from a {kind} join floats on k = f", "--mode", "staged", "--partitions", "5")

    def test_a_text_key_against_a_declared_number_is_an_error_that_names_the_cure(self):
        lua = 'read("a.csv"):join(read("b.csv", {types = {k = "int64"}}), {left_on = "s", right_on = "k"})'
        result = subprocess.run([os.environ["DOVETAIL"], "-e", lua], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("types", result.stderr)

    def test_hot_keys_join_in_8_mb(self):
        for kind, strategy, mode in [
            *((kind, "hash", "pipelined") for kind in KINDS),
            ("full", "hash", "staged"),
            ("full", "merge", "pipelined"),
            ("anti", "merge", "staged"),
            ("left", "broadcast", "staged"),
        ]:
            totals = ["count(*) as n", "sum(x) as xs", "sum(length(p)) as ps"]
            totals += ["sum(y) as ys", "sum(length(q)) as qs"] * has_right_columns(kind)
            with self.subTest(kind=kind, strategy=strategy, mode=mode):
                lua = (
                    f'read("hot_a.csv"):join(read("hot_b.csv"), {{on = "k", how = "{kind}", strategy = "{strategy}"}})'
                    f':group_by("k"):agg({json.dumps(totals)[1:-1]})'
                )
                sql = f"select k, {', '.join(totals)} from hot_a {kind} join hot_b using (k) group by all"
                status = self.check(lua, sql, "--memory", "8MB", "--mode", mode)
                self.assertLessEqual(status["memory"]["peak"], 8 << 20)

    def test_one_key_larger_than_memory_on_both_sides_of_an_outer_join(self):
        # Few pairs match, and they alone have their long text looked at.
        for strategy in ("hash", "merge"):
            with self.subTest(strategy=strategy):
                settings = f'on = "k", where = "x = 2 * y + 100", how = "full", strategy = "{strategy}"'
                lua = f'read("equal_a.csv"):join(read("equal_b.csv"), {{{settings}}}):drop("k")'
                sql = "select x, p, y, q from equal_a full join equal_b on x = 2 * y + 100"
                self.assertGreater(self.check(lua, sql, "--memory", "8MB")["spill"]["bytes"], 0)

    @unittest.skipUnless(SHARED_DATA.is_dir(), "../shared/data is absent")
    def test_flights_join_their_airports(self):
        for name, file in (("flights", "flights-airport.csv"), ("airports", "airports.csv")):
            (self.folder / f"{name}.csv").symlink_to(SHARED_DATA / file)
            self.database.read_csv(str(SHARED_DATA / file)).create(name)
        for kind in KINDS:
            with self.subTest(kind=kind):
                settings = f'left_on = "origin", right_on = "iata", how = "{kind}"'
                lua = f'read("flights.csv"):join(read("airports.csv"), {{{settings}}})'
                self.check(lua, f"from flights {kind} join airports on origin = iata")
