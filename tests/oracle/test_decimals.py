"""Decimals against Python's `decimal`, on generated values of every width, with NULLs and the edges of each type."""

import csv
import decimal
import json
import random
import tempfile
import unittest
from collections import Counter, defaultdict
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from pathlib import Path

from harness import lua, run_script

decimal.setcontext(decimal.Context(prec=200))

ROW_COUNT = 2500  # More than one batch.
EXPRESSION_ROW_COUNT = 400
SHAPES = [(4, 2), (9, 0), (15, 6), (18, 2), (18, 18), (19, 1), (28, 4), (30, 10), (38, 0), (38, 20), (38, 38)]
COLUMNS = {f"d{precision}_{scale}": (precision, scale) for precision, scale in SHAPES}
TYPES = {**{name: f"decimal({p},{s})" for name, (p, s) in COLUMNS.items()}, "n": "int64", "id": "int64", "g": "int64"}
NUMBERS = [*COLUMNS, "n"]

# Prints the type and the spelled values of each job's last column, or its failure.
SCRIPT = """
local dt = require "dovetail"
local casts = {}
for name, kind in pairs(TYPES) do casts[#casts + 1] = ("%s::%s as %s"):format(name, kind, name) end
local rows = dt.read("rows.csv", { types = { ["*"] = "text" } }):select(table.unpack(casts)):cache()
for _, job in ipairs(JOBS) do
  local ok, answer = pcall(function()
    local result = load("local rows = ... return " .. job)(rows)
    local columns, values = result:schema(), {}
    for row in result:select("coalesce(v::text, 'NULL') as v"):rows() do values[#values + 1] = '"' .. row.v .. '"' end
    return ('{"type": "%s", "values": [%s]}'):format(columns[#columns].type, table.concat(values, ","))
  end)
  print(ok and answer or ('{"failure": %q}'):format((tostring(answer):gsub("\\n", " "))))
end
"""


def draw(dice, precision, scale):
    most = 10**precision - 1
    edges = [0, 1, 5, 10**scale, 5 * 10 ** max(scale - 1, 0), most, 2**63, 2**64, 2**95 - 2**64, 2**95]
    digits = dice.choice(edges) if dice.random() < 0.2 else dice.randrange(10 ** dice.randint(1, precision))
    return None if dice.random() < 0.05 else Decimal(dice.choice([1, -1]) * min(digits, most)).scaleb(-scale)


def unit(scale):
    return Decimal(1).scaleb(-scale)


def spell(value, scale):
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).lower()
    assert value == value.quantize(unit(scale)), f"{value} has more than {scale} places"
    return f"{value.quantize(unit(scale)) + 0:f}"


def shape_of(kind):
    return (19, 0) if kind in ("int64", "bool") else tuple(map(int, kind.removeprefix("decimal(")[:-1].split(",")))


def fits(value, kind):
    precision, scale = shape_of(kind)
    return value is None or (-(2**63) <= value < 2**63 if kind == "int64" else abs(value) < 10 ** (precision - scale))


class Decimals(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        dice = random.Random(2027)
        cls.rows = []
        for number in range(ROW_COUNT):
            row = {name: draw(dice, *shape) for name, shape in COLUMNS.items()}
            cls.rows.append({**row, "n": draw(dice, 18, 0), "id": Decimal(number), "g": Decimal(dice.randrange(40))})
        with (cls.folder / "rows.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(TYPES)
            writer.writerows([None if row[name] is None else f"{row[name]:f}" for name in TYPES] for row in cls.rows)

    def ask(self, jobs, *arguments):
        printed = run_script(f"local TYPES, JOBS = {lua(TYPES)}, {lua(jobs)}\n{SCRIPT}", self.folder, *arguments)
        return [json.loads(line) for line in printed.splitlines()]

    def assert_values(self, job, answer, expected):
        self.assertNotIn("failure", answer, job)
        scale = shape_of(answer["type"])[1]
        for position, (ours, value) in enumerate(zip(answer["values"], expected, strict=True)):
            self.assertEqual(ours, spell(value, scale), f"{job}, row {position}")

    def agree(self, cases):
        """Each case is an expression, its operands and what it computes. A value beyond the type must be an error."""
        kinds = self.ask([f"rows:limit(0):select({lua(expression + ' as v')})" for expression, _, _ in cases])
        jobs, expectations = [], []
        for (expression, names, compute), answer in zip(cases, kinds, strict=True):
            self.assertNotIn("failure", answer, expression)
            if answer["type"] == "float64":
                continue
            operands = ([row[name] for name in names] for row in self.rows[:EXPRESSION_ROW_COUNT])
            values = [None if None in given else compute(*given) for given in operands]
            good = [number for number, value in enumerate(values) if fits(value, answer["type"])]
            bad = sorted(set(range(len(values))) - set(good), key=lambda number: abs(values[number]))
            for ids in [good, *([number] for number in bad[:2] + bad[-1:])]:
                jobs.append(f"rows:filter('id in ?', {lua(ids)}):select({lua(expression + ' as v')})")
                expectations.append((expression, [values[number] for number in good] if ids is good else None))
        for (expression, expected), answer in zip(expectations, self.ask(jobs), strict=True):
            if expected is None:
                self.assertRegex(answer.get("failure", ""), "overflow|cannot convert", expression)
            else:
                self.assert_values(expression, answer, expected)

    def agree_on_pairs(self, symbol, compute):
        self.agree([(f"{a} {symbol} {b}", (a, b), compute) for a in NUMBERS for b in NUMBERS])

    def test_sums_and_products(self):
        self.agree_on_pairs("+", lambda a, b: a + b)
        self.agree_on_pairs("-", lambda a, b: a - b)
        self.agree_on_pairs("*", lambda a, b: a * b)

    def test_quotients_and_remainders(self):
        self.agree_on_pairs("//", lambda a, b: a // b if b else None)
        self.agree_on_pairs("%", lambda a, b: a % b if b else None)

    def test_comparisons(self):
        self.agree_on_pairs("<", lambda a, b: a < b)
        self.agree_on_pairs("=", lambda a, b: a == b)
        listed = [Decimal(text) for text in ("0.5", "1", "-0.01", "0.005", "18446744073709551616")]
        cases = [(f"{a} >= {c:f}", (a,), lambda x, c=c: x >= c) for a in NUMBERS for c in listed]
        self.agree(cases + [(f"{a} in ({', '.join(map(str, listed))})", (a,), lambda x: x in listed) for a in NUMBERS])

    def test_rounding(self):
        ways = {"round": ROUND_HALF_UP, "floor": ROUND_FLOOR, "ceil": ROUND_CEILING, "trunc": ROUND_DOWN}
        cases = [(f"{f}({a})", (a,), lambda x, way=way: x.quantize(1, way)) for a in COLUMNS for f, way in ways.items()]
        for a in COLUMNS:
            cases += [(f"-{a}", (a,), lambda x: -x), (f"abs({a})", (a,), abs)]
            cases.append((f"round({a}, g - 20)", (a, "g"), lambda x, g: x.quantize(unit(g - 20), ROUND_HALF_UP)))
            for n in (-50, -37, -2, 1, 3, 19, 50):
                cases.append((f"round({a}, {n})", (a,), lambda x, n=n: x.quantize(unit(n), ROUND_HALF_UP)))
        self.agree(cases)

    def test_casts(self):
        cases = []
        for a in NUMBERS:
            for kind in (TYPES[name] for name in NUMBERS):
                step = unit(shape_of(kind)[1])
                for source in (a, f"{a}::text"):
                    cases.append((f"{source}::{kind}", (a,), lambda x, step=step: x.quantize(step, ROUND_HALF_UP)))
            shortest = (
                f"{a}::float64::decimal(38,9)",
                (a,),
                lambda x: Decimal(repr(float(x))).quantize(unit(9), ROUND_HALF_UP),
            )
            cases.append(shortest)
        self.agree(cases)

    def test_a_float_is_the_nearest(self):
        for name, answer in zip(COLUMNS, self.ask([f"rows:select('{a}::float64 as v')" for a in COLUMNS]), strict=True):
            ours = [None if text == "NULL" else float(text) for text in answer["values"]]
            self.assertEqual(ours, [row[name] if row[name] is None else float(row[name]) for row in self.rows])

    def test_division_and_a_product_of_too_many_places_are_floats(self):
        cases = {"d15_6 / d30_10": lambda a, b: b and a / b, "d38_20 * d18_18": lambda a, b: a * b}
        answers = self.ask([f"rows:select('{expression} as v')" for expression in cases])
        for (expression, compute), answer in zip(cases.items(), answers, strict=True):
            self.assertEqual(answer["type"], "float64")
            for row, ours in zip(self.rows, answer["values"], strict=True):
                a, b = (row[name] for name in expression.split()[::2])
                if a and b:
                    self.assertAlmostEqual(float(ours) / float(compute(a, b)), 1, 14)

    def test_aggregates_windows_and_sorts_in_little_memory(self):
        groups = defaultdict(list)
        for row in self.rows:
            groups[row["g"]].append(row)
        jobs = {}
        for name in COLUMNS:
            lists = [[row[name] for row in groups[g] if row[name] is not None] for g in sorted(groups)]
            present = sorted(value for values in lists for value in values)
            jobs[f"rows:sort('{name} desc'):select('{name} as v')"] = present[::-1] + [None] * (
                ROW_COUNT - len(present)
            )
            for call, compute in {"min": min, "max": max, "sum": sum}.items():
                jobs[f"rows:group_by('g'):agg('{call}({name}) as v'):sort('g')"] = list(map(compute, lists))
            jobs[f"rows:agg('count(distinct {name}) as v')"] = [Decimal(len(set(present)))]
            frames = ([row[name] for row in self.rows[max(end - 3, 0) : end]] for end in range(1, ROW_COUNT + 1))
            totals = [None if set(frame) == {None} else sum(filter(None, frame), Decimal(0)) for frame in frames]
            jobs[f"rows:select('sum({name}) over (order by id rows between 2 preceding and current row) as v')"] = (
                totals
            )
        for (job, expected), answer in zip(jobs.items(), self.ask(list(jobs), "--memory", "8MB"), strict=True):
            if all(value is None or len(value.as_tuple().digits) <= 38 for value in expected):
                self.assert_values(job, answer, expected)
            else:
                self.assertIn("overflows decimal(38,", answer.get("failure", ""), job)

    def test_a_total_may_pass_38_digits_on_its_way(self):
        job = "rows:select('d38_0'):sort('d38_0'):union(rows:select('-d38_0 as d38_0')):agg('sum(d38_0) as v')"
        self.assert_values(job, self.ask([job])[0], [Decimal(0)])

    def test_joins_match_equal_values_of_any_two_types(self):
        counts = {name: Counter(row[name] for row in self.rows if row[name] is not None) for name in NUMBERS}
        pairs = [(a, b) for a in NUMBERS for b in NUMBERS]
        joined = "rows:select('{} as k'):join(rows:select('{} as k'), {{ on = 'k' }}):agg('count(*) as v')"
        jobs = [joined.format(*pair) for pair in pairs]
        for (a, b), job, answer in zip(pairs, jobs, self.ask(jobs), strict=True):
            self.assert_values(job, answer, [Decimal(sum(n * counts[b][key] for key, n in counts[a].items()))])
        floats = Counter(float(value) for value in counts["d15_6"].elements())
        job = joined.format("d4_2", "d15_6::float64")
        matches = sum(n * floats[float(key)] for key, n in counts["d4_2"].items())
        self.assert_values(job, self.ask([job])[0], [Decimal(matches)])

    def test_every_amount_up_to_a_thousand_rounds_right_after_tax(self):
        job = "require('dovetail').range(100001):select('round(id * 0.01 * 1.075, 2) as v')"
        taxed = (Decimal(cents).scaleb(-2) * Decimal("1.075") for cents in range(100001))
        self.assert_values(job, self.ask([job])[0], [amount.quantize(unit(2), ROUND_HALF_UP) for amount in taxed])
