"""Range joins and as-of joins through the command give the rows that DuckDB gives."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import duckdb
from harness import DOVETAIL, lua, run_script

KINDS = ("inner", "left", "right", "full", "semi", "anti")
STAGED = {"mode": "staged", "partitions": 3}
MOMENT = "timestamp '2026-01-30' + to_seconds({0} * 3600)"

# The same small numbers in each type, so that many values tie.
SPELLINGS = {
    "int": ("int64", "{0}"),
    "float": ("float64", "case {0} when 5 then 'nan' when 6 then 'inf' when 0 then '-0.0' else {0} / 2 end::double"),
    "cents": ("decimal(9, 2)", "({0} / 4)::decimal(9, 2)"),
    "long": ("decimal(38, 4)", "({0} / 8)::decimal(38, 4)"),
    "text": ("text", "'a text of some length ' || {0}"),
    "date": ("date", "date '2026-01-30' + ({0} // 12)::int"),
    "stamp": ("timestamp", MOMENT),
    "nanos": ("timestamp_ns", f"({MOMENT})::timestamp_ns"),
    "time": ("time", "time '12:00' + to_minutes({0})"),
    "span": ("interval", "to_hours({0})"),
}
TYPES = {f"{name}_{end}": kind for name, (kind, _) in SPELLINGS.items() for end in "ab"}
TYPED = ", ".join(f"{sql.format(end)} as {name}_{end}" for name, (_, sql) in SPELLINGS.items() for end in "ab")
MIXED = [
    ("int", "float"),
    ("cents", "int"),
    ("long", "cents"),
    ("float", "cents"),
    ("date", "stamp"),
    ("stamp", "nanos"),
]

# `h` and `g` stand for pseudo-random numbers below a million. A range runs from `a` to `b`, and may be inverted.
SMALL = (
    "nullif(h % 120 - 20, 7) as a, nullif(h % 120 - 23 + g % if(i % 50 = 0, 200, 9), 9) as b, "
    "nullif(g // 9 % 5, 4) as k"
)
LARGE = (
    "nullif(h // 5, 7) as a, if(i % 97 = 0, null, h // 5 + g % if(i % 9001 = 0, 100000, 9) - 1) as b, "
    "if(i % 3 > 0, 1, nullif(g % 50, 4)) as k, repeat('x', g % 70) || i as pad"
)
TABLES = {
    "small": (400, SMALL, f"k, {TYPED}"),
    "other": (300, SMALL, f"k, {TYPED}"),
    "large": (70_000, LARGE, "k, a, b, pad"),
    "larger": (90_000, LARGE, "k, a, b, pad"),
    "ticks": (30_000, "i * 5 + h % 5 + i // 25000 * 90000 as a", "1 as k, a, a as b, 'x' as pad"),
    "lapsing": (60_000, "if(i < 30000, i * 3, h // 4) as a", "1 as k, a, a as b, 'x' as pad"),
    # All of these are open at once, in a gap between the rows of `gapped`, and take more than 8 MB.
    "open": (60_000, "500000 + h as a, 1600000 + g as b, repeat(md5(i::text), 6) as pad", "1 as k, a, b, pad"),
    "gapped": (
        90_000,
        "if(i < 4, 1000000 + i * 300000, h // 2 + i % 2 * 3000000) as a",
        "1 as k, a, a as b, 'x' as pad",
    ),
}

# Prints the digest of each case: its rows, and sums that depend on which rows were paired.
SCRIPT = """
local dt, types = require "dovetail", %s
local function rows(name)
  return dt.read(name .. ".csv", {types = (name == "small" or name == "other") and types or nil})
end
for _, case in ipairs(%s) do
  local joined = rows(case.left):join(rows(case.right), case.join)
  if case.filter then joined = joined:filter(case.filter) end
  local sums = joined:agg(case.sums):collect(case.job)
  print(sums[1].n, sums[1].pairs, joined:explain(case.job):match("join %%(.-\\n"))
end
"""


def digest(kind, is_padded):
    right = "coalesce(i_right, -1)" if kind not in ("semi", "anti") else "0"
    pads = ""
    if is_padded:
        pads = " + coalesce(length(pad), 0)" + " + coalesce(length(pad_right), 0)" * (right != "0")
    return ["count(*) as n", f"coalesce(sum((coalesce(i, -1) + 2) * ({right} + 3) % 1000003{pads}), 0) as pairs"]


def in_sql(condition):
    return condition.replace("left.", "l.").replace("right.", "r.")


class Joins(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.database = duckdb.connect(config={"threads": 1})
        for name, (count, drawn, columns) in TABLES.items():
            dice = ", ".join(f"(hash(i, '{name}{die}') % 1000000)::bigint as {die}" for die in "hg")
            numbers = f"select i, {drawn} from (select i, {dice} from range({count}) t(i))"
            cls.database.execute(f"create table {name} as select i, {columns} from ({numbers})")
            cls.database.table(name).write_csv(str(cls.folder / f"{name}.csv"))

    def expect(self, case, pairs):
        """`pairs` is a query for the numbers of the rows that match, from which every kind of join follows."""
        if pairs != getattr(self, "last_pairs", None):
            self.database.execute(f"create or replace table pairs(li, ri) as {pairs}")
            self.last_pairs = pairs
        kind, left, right = case["join"]["how"], case["left"], case["right"]
        if kind in ("semi", "anti"):
            rows = f"from {left} {kind} join pairs on i = li"
        else:
            pad = ", pad as pad_right" * (left != "small")
            first = "left" if kind in ("left", "full") else "inner"
            rights = f"(select i as i_right{pad} from {right})"
            rows = f"from {left} {first} join pairs on i = li {kind} join {rights} on i_right = ri"
        return [str(number) for number in self.database.sql(f"select {', '.join(case['sums'])} {rows}").fetchone()]

    def check(self, cases, method, memory="512MB"):
        """Each case is the two tables, the join's settings, the query for its pairs, and further fields."""
        specs = [
            {"left": left, "right": right, "join": join, "sums": digest(join["how"], left != "small"), **more}
            for left, right, join, _, more in cases
        ]
        printed = run_script(SCRIPT % (lua(TYPES), lua(specs)), self.folder, "--memory", memory)
        for spec, case, line in zip(specs, cases, filter(None, printed.splitlines()), strict=True):
            with self.subTest(left=spec["left"], right=spec["right"], join=spec["join"], **case[4]):
                *found, explained = line.split("\t")
                self.assertEqual(found, self.expect(spec, case[3]))
                self.assertIn(method, explained)


def range_case(left, right, where, how, on=None, **more):
    match = in_sql(where) + f" and l.{on} = r.{on}" * bool(on)
    if on and left != "small":  # So that DuckDB joins by the range, and not by the hot key.
        match = in_sql(where) + f" and l.{on} - r.{on} = 0"
    pairs = f"select l.i, r.i from {left} l join {right} r on {match}"
    return left, right, {"where": where, "how": how, "on": on}, pairs, more


def asof_case(left, right, asof, how, on=None, tolerance=None, near="true", **more):
    """DuckDB takes any of the rows that tie, so it is shown only the one that must win. It is shown no NULL
    on the left either, which version 1.5.1 can match."""
    ours, sign, theirs = in_sql(asof).split()
    winner = f"row_number() over (partition by {theirs}, {on or 0} order by i {'desc' if '>' in sign else 'asc'}) = 1"
    match = in_sql(asof) + f" and l.{on} = r.{on}" * bool(on)
    rights = f"(from {right} r where {theirs} is not null qualify {winner})"
    lefts = f"(from {left} l where {ours} is not null)"
    nearest = f"select l.i as li, r.i as ri, {ours} as x, {theirs} as y from {lefts} l asof join {rights} r on {match}"
    join = {"asof": asof, "how": how, "on": on, "tolerance": tolerance}
    return left, right, join, f"select li, ri from ({nearest}) where {near}", more


class RangeJoins(Joins):
    def test_every_shape_and_kind(self):
        shapes = [
            "left.int_a between right.int_a and right.int_b",
            "right.int_a between left.int_a and left.int_b",
            "left.int_a between right.int_a - 5 and right.int_a + 5",
            "left.int_a < right.int_b and right.int_a < left.int_b",
            "left.int_a < right.int_a and left.int_b <= right.int_b",
            "left.int_a > right.int_b + 90",
            "right.int_a >= left.int_a",
            "abs(left.int_a - right.int_b) < 2",
            "1.5 >= abs(right.float_a - left.float_b)",
            "abs(left.cents_a - right.int_b) <= 0.25",
            "left.date_a - right.date_b between 1 and 2",
            "left.stamp_a > right.stamp_a and left.stamp_a <= right.stamp_a + interval 2 hours",
            "left.k <= right.k and left.int_a between right.int_a and right.int_b and (left.i + right.i) % 3 = 0",
        ]
        cases = [
            range_case("small", "other", where, how, on, job=STAGED if (index + turn) % 3 == 0 else {})
            for index, where in enumerate(shapes)
            for on in (None, "k")
            for turn, how in enumerate(KINDS)
        ]
        self.check(cases, "range")

    def test_every_type_and_mixed_ones(self):
        shapes = (
            "left.{0}_a between right.{1}_a and right.{1}_b",
            "left.{0}_a < right.{1}_b and left.{0}_b > right.{1}_a",
        )
        pairs = [(name, name) for name in SPELLINGS] + MIXED + [pair[::-1] for pair in MIXED]
        self.check([range_case("small", "other", s.format(*pair), "full") for pair in pairs for s in shapes], "range")

    def test_rows_that_come_in_order_only_at_first(self):
        where = "left.a >= right.a and left.a <= right.b + 7"
        self.check([range_case("lapsing", "ticks", where, how) for how in KINDS], "range")

    def test_a_filter_over_a_cross_join(self):
        *case, pairs, _ = range_case("small", "other", "left.int_a between right.int_a and right.int_b", "inner")
        everything = {"how": "inner", "where": "true"}
        self.check([(*case[:2], everything, pairs, {"filter": "int_a between int_a_right and int_b_right"})], "range")

    def test_without_the_rule_it_compares_every_pair_and_says_so(self):
        where = "left.int_a between right.int_a and right.int_b"
        self.check(
            [range_case("small", "other", where, "full", job={"disable_rules": "find_join_ranges"})], "every pair"
        )

    def test_both_sides_larger_than_8_mb(self):
        shapes = [
            ("left.a between right.a and right.b", None, KINDS),
            ("left.a < right.b and right.a < left.b", "k", KINDS),
            ("left.a > right.a + 199000 and (left.i + right.i) % 2 = 0", None, ("full", "anti")),
            ("left.a + 199000 <= right.a", "k", ("left", "semi")),
            ("left.a >= right.a and left.a - 3 < right.a and left.pad < right.pad", None, ("full",)),
        ]
        cases = [range_case("large", "larger", where, how, on) for where, on, kinds in shapes for how in kinds]
        self.check([*cases, range_case("larger", "large", shapes[1][0], "full", "k", job=STAGED)], "range", "8MB")

    def test_more_open_ranges_than_fit_in_8_mb(self):
        cases = [range_case("open", "gapped", "right.a between left.a and left.b", how) for how in KINDS]
        cases += [range_case("gapped", "open", "left.a between right.a and right.b", how) for how in KINDS]
        self.check(cases, "range", "8MB")

    def test_joins_that_would_never_end_if_they_visited_every_near_pair(self):
        script = """
        local dt = require "dovetail"
        local points = dt.range(200000):select("1000000 + id * 7919 % 200000 as t")
        local nested = dt.range(200000):select("id as lo", "if(id = 0, 2000000, 400000 - id) as hi")
        local wide = dt.range(200000):select("id as lo", "1100000 + id % 7 as hi")
        print(points:join(nested, {where = "t between lo and hi"}):count())
        print(points:join(wide, {where = "t between lo and hi", how = "semi"}):count())
        print(wide:join(points, {where = "t < hi", how = "anti"}):count())
        """
        for memory in ("8MB", "512MB"):
            self.assertEqual(run_script(script, self.folder, "--memory", memory).split(), ["200000", "100007", "0"])

    def test_a_bound_that_overflows_fails_only_where_the_written_condition_does(self):
        right = 'dt.range(3):select("id * 4611686018427387903 as t")'
        sides = f'local dt = require "dovetail" print(dt.range(3):join({right}, {{where = "%s"}}):count())'
        guarded = sides % "t < id + 5 and id <= t + 5 and id >= t - 5"
        self.assertEqual(run_script(guarded, self.folder), "3\n")
        with self.assertRaisesRegex(AssertionError, "overflow|out of range"):
            run_script(sides % "id <= t + 5", self.folder)


class AsOfJoins(Joins):
    def test_every_direction_and_kind(self):
        cases = [
            asof_case("small", "other", f"left.int_a {sign} right.int_b", how, on, job=job)
            for sign in (">=", ">", "<=", "<")
            for on, job in ((None, {}), ("k", {}), ("k", STAGED))
            for how in KINDS
        ]
        self.check(cases, "as-of")

    def test_every_type_and_mixed_ones(self):
        pairs = [(name, name) for name in SPELLINGS] + MIXED
        cases = [
            asof_case("small", "other", f"left.{a}_a {s} right.{b}_b", "left") for a, b in pairs for s in (">=", "<")
        ]
        self.check(cases, "as-of")

    def test_a_tolerance(self):
        limits = [
            ("int", 2, "abs(x - y) <= 2"),
            ("int", 0, "x = y"),
            ("float", "0.5", "abs(x - y) <= 0.5"),
            ("cents", "0.25", "abs(x - y) <= 0.25"),
            ("date", 0, "x = y"),
            ("date", "12 hours", "x = y"),
            ("stamp", "90 minutes", "abs(epoch(x) - epoch(y)) <= 5400"),
            ("time", "1 minute", "abs(epoch(x) - epoch(y)) <= 60"),
        ]
        cases = [
            asof_case("small", "other", f"left.{name}_a {sign} right.{name}_b", how, "k", most, near)
            for name, most, near in limits
            for sign, how in ((">=", "left"), ("<=", "full"), (">", "anti"))
        ]
        self.check(cases, "as-of")

    def test_a_later_filter_does_not_change_which_row_is_nearest(self):
        *case, pairs, _ = asof_case("small", "other", "left.int_a >= right.int_a", "inner")
        kept = f"from ({pairs}) where ri % 2 = 0 and li % 3 = ri % 3 and li < ri"
        self.check([(*case, kept, {"filter": "i_right % 2 = 0 and i % 3 = i_right % 3 and i < i_right"})], "as-of")

    def test_a_hot_key_and_ties_in_8_mb(self):
        cases = [asof_case("large", "larger", "left.a >= right.b", how, "k") for how in KINDS]
        cases += [asof_case("large", "larger", f"left.b {s} right.a", "full", job=STAGED) for s in (">", "<=", "<")]
        cases += [asof_case("large", "larger", f"left.k {s} right.k", "full") for s in (">=", "<")]
        cases += [asof_case("large", "larger", "left.a <= right.a", "left", "k", 1, "y - x <= 1", job=STAGED)]
        self.check(cases, "as-of", "8MB")

    def test_rows_that_come_in_order(self):
        cases = [asof_case("ticks", "larger", f"left.a {sign} right.a", "left") for sign in (">=", ">", "<=", "<")]
        self.check(cases, "as-of")

    def test_an_empty_file_matches_nothing(self):
        (self.folder / "empty.csv").touch()
        for option in ("asof", "where"):
            settings = lua({option: "left.i >= right.i", "how": "left"})
            rows = f'dt.read("small.csv"):join(dt.read("empty.csv"), {settings})'
            script = f'local dt = require "dovetail" print({rows}:count())'
            self.assertEqual(run_script(script, self.folder), "400\n")

    def test_mistakes_name_their_cure(self):
        for settings, words in [
            ({"asof": "left.i = right.i"}, "equal keys go in `on`"),
            ({"asof": "left.i < left.k"}, "a value of each side"),
            ({"asof": "left.i < right.i", "where": "left.k > 1"}, "filter the right side before"),
            ({"asof": "left.i < right.i", "how": "cross"}, "has no `asof`"),
            ({"on": "i", "tolerance": 1}, "needs `asof`"),
            ({"asof": "left.i < right.i", "tolerance": -1}, "not negative"),
            ({"asof": "left.i < right.i", "tolerance": "soon"}, "an interval such as"),
            ({"asof": "left.i < right.i", "tolerance": "1 hour"}, "must be a number"),
            ({"asof": "left.stamp_a < right.stamp_a", "tolerance": 5}, "must be an interval"),
            ({"asof": "left.text_a < right.text_a", "tolerance": 5}, "takes no `tolerance`"),
        ]:
            with self.subTest(settings=settings):
                query = f'read("small.csv"):join(read("other.csv"), {lua(settings)})'
                result = subprocess.run([DOVETAIL, "-e", query], cwd=self.folder, capture_output=True, text=True)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(words, result.stderr)
