"""Nested values against DuckDB, and JSON by value against Python's `json`, on generated values."""

import csv
import json
import random
import tempfile
import unittest
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Context, Decimal, setcontext
from pathlib import Path

import duckdb
from harness import lua, run_script

setcontext(Context(prec=100))

# Writes each job's rows to a file of its own, and prints how many bytes it spilled, or its failure.
SCRIPT = """
local dt = require "dovetail"
local rows = dt.read("rows.csv", { types = { ["*"] = "text" } }):select(table.unpack(CASTS))
for index, job in ipairs(JOBS) do
  local ok, status = pcall(function()
    return load("local rows, dt = ... return " .. job)(rows, dt):write(index .. ".jsonl", OPTIONS)
  end)
  print(ok and status.spill.bytes or (tostring(status):gsub("\\n", " ")))
end
"""


class Jobs(unittest.TestCase):
    types = {}

    @classmethod
    def write_rows(cls, rows):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        with (cls.folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(cls.types), *rows])
        cls.casts = [f"{name}::{kind} as {name}" for name, kind in cls.types.items()]

    def outcomes(self, jobs, **options):
        script = f"CASTS, JOBS, OPTIONS = {lua(self.casts)}, {lua(jobs)}, {lua(options)}\n{SCRIPT}"
        return run_script(script, self.folder, "--memory", "8MB").splitlines()

    def results(self, jobs, parse_float=float, **options):
        """The rows of each job, as lists."""
        self.spilled, results = 0, []
        for index, (job, outcome) in enumerate(zip(jobs, self.outcomes(jobs, **options), strict=True), 1):
            self.assertTrue(outcome.isdigit(), f"{job}: {outcome}")
            self.spilled += int(outcome) > 0
            lines = (self.folder / f"{index}.jsonl").read_text(encoding="utf-8").split("\n")[:-1]
            results.append([list(json.loads(line, parse_float=parse_float).values()) for line in lines])
        return results

    def assert_rows(self, ours, theirs, job):
        for index, (our, their) in enumerate(zip(ours, theirs, strict=False)):
            self.assertEqual(our, their, f"{job}, row {index}")
        self.assertEqual(len(ours), len(theirs), job)


# ---- Nested values ----

WORDS = ["", "a", "ab", "a\0", "a\1b", "b", "é", 'q"\\', "a text that is too long to lie in a view", "x" * 130]
INTEGERS = [0, 1, -1, 2, 3, 127, 128, -128, -129, 255, 256, 65536, -(2**63), 2**63 - 1]


def draw_row(dice, number):
    def maybe(value):
        return None if dice.random() < 0.08 else value

    def some(draw, most=4):
        return maybe([maybe(draw()) for _ in range(dice.randint(0, most))])

    def integer():
        return dice.choice(INTEGERS)

    def word():
        return dice.choice(WORDS)

    def item():
        return {"sku": maybe(word()), "price": maybe(dice.choice([-2.5, 0, 0.25, 10])), "sizes": some(integer, 1)}

    values = [
        some(integer, 6),
        some(word),
        some(lambda: dice.choice([0.0, -0.0, 1.5, -1.5, 1e300, 5e-324, 2.0]), 5),
        some(lambda: some(lambda: dice.randint(-1, 1), 2)),
        maybe(item()),
        some(item, 2),
        maybe({key: maybe(integer()) for key in dice.sample(["a", "b", "c", "é"], dice.randint(0, 3))}),
        some(lambda: dice.choice(["1969-12-31", "1970-01-01", "2026-01-31"]), 3),
    ]
    spelled = [None if value is None else json.dumps(value) for value in values]
    return [
        number,
        maybe(dice.randint(-5, 5)),
        maybe(dice.randint(-5, 5)),
        dice.choice(["a", "b", "é", None]),
        *spelled,
    ]


ITEM = "struct(sku text, price decimal(4,2), sizes bigint[])"
NESTED = {
    "ints": "bigint[]",
    "texts": "text[]",
    "floats": "double[]",
    "lists": "bigint[][]",
    "item": ITEM,
    "items": f"{ITEM}[]",
    "counts": "map(text, bigint)",
    "days": "date[]",
}
LISTS = [name for name, kind in NESTED.items() if kind.endswith("[]")]


class AgainstDuckDB(Jobs):
    types = {"id": "bigint", "i": "bigint", "k": "bigint", "s": "text", **NESTED}
    row_count = 0

    @classmethod
    def setUpClass(cls):
        dice = random.Random(20)
        cls.write_rows(draw_row(dice, number) for number in range(cls.row_count))
        cls.duckdb = cls.enterClassContext(duckdb.connect(config={"threads": 1}))
        casts = [f"{name}{'::json' * (name in NESTED)}::{kind} as {name}" for name, kind in cls.types.items()]
        source = f"read_csv('{cls.folder}/rows.csv', all_varchar = true, escape = '\"')"
        cls.duckdb.execute(f"create table t as select {', '.join(casts)} from {source}")

    def agree(self, pairs, **options):
        for (job, query), ours in zip(pairs, self.results([job for job, _ in pairs], **options), strict=True):
            theirs = self.duckdb.execute(f"select to_json(answer) from ({query}) answer").fetchall()
            self.assert_rows(ours, [list(json.loads(row).values()) for (row,) in theirs], job)


class Functions(AgainstDuckDB):
    row_count = 1100  # More than one batch.

    def check(self, *expressions):
        pairs = [pair if isinstance(pair, tuple) else (pair, pair) for pair in expressions]
        self.agree([(f"rows:select({lua(ours + ' as v')})", f"select {theirs} as v from t") for ours, theirs in pairs])

    def test_literals(self):
        many = [f"i + {n}" for n in range(300)]
        self.check(
            *["[]", "[null]", "[i, k, 7]", "[i, 0.5]", "[s, 'z', null]", "[ints, [], [i]]", "[[i], [0.5]]"],
            *["{'a': i, b: [s], \"c d\": item}", "struct_pack(a := i, b := texts)", "[{'a': i}, {'b': s, 'a': 0.5}]"],
            *["map {'k': i, 'j': k}", "map {id: s, -1: 'z'}", "map(map_keys(counts), map_values(counts))", "map {}"],
            f"[{', '.join(many)}]",
            "{" + ", ".join(f"f{n}: {value}" for n, value in enumerate(many)) + "}",
            "map {" + ", ".join(f"{n}: {value}" for n, value in enumerate(many)) + "}",
        )

    def test_elements(self):
        self.check(
            *[f"{name}[{index}]" for name in LISTS for index in ("i", "i:k")],
            *["ints[:2]", "ints[-2:]", "ints[:]", "lists[1][-1]", "item.sku", "item.SKU", "item['price']"],
            *["items[1].sku", "items[i].sizes[1]", "item.sizes[1]", "(item).price * 2", "{'a': {'b': i}}.a.b"],
            *["counts['a']", "counts[s]", "map {1: s}[i]", "-ints[1]::double"],
            *["list_extract(ints, i)", "list_slice(texts, i, k)", "struct_extract(item, 'sku')"],
        )

    def test_functions(self):
        calls = ["len(#)", "list_sort(#)", "list_sort(#, 'desc', 'nulls first')", "list_sort(list_distinct(#))"]
        calls += ["list_contains(#, #[i])", "list_position(#, #[-1])", "list_concat(#, #[2:], #)", "# || #[:1]"]
        self.check(
            *[call.replace("#", name) for call in calls for name in LISTS],
            *["list_contains(ints, 1.0)", "list_contains(floats, 0)", "list_contains(days, '2026-01-31')"],
            *["contains(texts, s)", "list_reverse_sort(ints)", "list_append(ints, i)", "list_prepend(s, texts)"],
            *["array_to_string(texts, ', ')", "array_to_string(days, '')", "array_to_string(ints, '-')"],
            *["map_keys(counts)", "map_values(counts)", "cardinality(counts)", "map_contains(counts, s)"],
            *["json_keys(item)", "json_array_length(lists)", "to_json(items)", "texts ->> 0", "items -> '$[0].sku'"],
            *["string_split(s || ',é,', ',')", "string_split(array_to_string(texts, '--'), '--')"],
        )

    def test_casts(self):
        self.check(
            *["lists::double[][]", "ints::text[]", "days::timestamp[]", "item::struct(price double, sku text)"],
            "counts::map(text, decimal(38,2))",
            *["coalesce(ints, [0.5])", "if(i > 0, lists, [[0.5]])", f"items::json::{ITEM}[]"],
        )

    def test_comparisons(self):
        sides = [("ints", "ints[:i]"), ("texts", "list_sort(texts)"), ("floats", "list_sort(floats)")]
        sides += [("lists[1]", "lists[2]"), ("item", "items[1]"), ("floats", "[1.5]"), ("counts", "map {'a': 1}")]
        operators = ["=", "<", ">=", "is distinct from"]
        self.check(
            *[f"{left} {operator} {right}" for left, right in sides for operator in operators],
            *[f"{name}({left}, {right})" for left, right in sides[:5] for name in ("least", "greatest")],
            *["ints in ([], [1], [2, 3])", "floats in ([0.0::double], [2.0::double], floats[:1])"],
            "case floats when [0.0::double] then 1 when [] then 2 end",
            ("hash(floats) = hash(list_sort(floats))", "floats is not distinct from list_sort(floats)"),
        )

    def test_explode(self):
        self.agree(
            [(f"rows:explode('{name} as e'):select('id', 'e')", f"select id, unnest({name}) from t") for name in LISTS]
            + [("rows:explode('counts as e'):select('id', 'e')", "select id, unnest(map_entries(counts)) from t")]
        )


def jobs_keyed_by(key):
    """Each operator, with that key."""
    narrow, ids = f"rows:select('id', 'i', '{key} as v')", f"(select id, i, {key} as v from t)"
    even, odd = f"{narrow}:filter('id % 2 = 0'):select('v')", f"{narrow}:filter('id % 2 = 1'):select('v')"
    first_ids = f"{narrow}:group_by('v'):agg('min(id) as first')"
    windows = [
        "dense_rank() over (order by v desc)",
        "count(*) over (partition by v)",
        "max(v) over (order by id rows 2 preceding)",
        "count(distinct v) over (partition by i order by id)",
    ]
    calls = ["min(v)", "max(v)", "count(distinct v)", "len(list(distinct v))"]
    named = [", ".join(lua(f"{call} as c{n}") for n, call in enumerate(each)) for each in (windows, calls)]
    count_group = "function(key, group, emit) local n = 0 for _ in group do n = n + 1 end emit { n = n } end"
    return [
        (f"{narrow}:sort('v desc nulls first'):select('id')", f"select id from {ids} order by v desc nulls first, id"),
        (f"{narrow}:sort('v'):limit(50):select('id')", f"select id from {ids} order by v, id limit 50"),
        (f"{first_ids}:sort('first')", f"select v, min(id) as first from {ids} group by v order by first"),
        (f"{narrow}:repartition(5, 'v'):select('v'):distinct():sort('v')", f"select distinct v from {ids} order by v"),
        (f"{narrow}:distinct('v'):select('id')", f"select min(id) as id from {ids} group by v order by id"),
        (
            f"{narrow}:group_by('i'):agg({named[1]}):sort('i')",
            f"select i, {', '.join(calls)} from {ids} group by i order by i",
        ),
        (f"{narrow}:select({named[0]})", f"select {', '.join(windows)} from {ids} order by id"),
        (
            f"{narrow}:join({first_ids}, {{ on = 'v' }}):sort('id'):select('id', 'first')",
            f"select id, min(id) over (partition by v) from {ids} where v is not null order by id",
        ),
        *[
            (
                f"{even}:{verb}({odd}):sort('v')",
                f"from (select v from {ids} where id % 2 = 0 {verb} select v from {ids} where id % 2 = 1) order by v",
            )
            for verb in ("intersect", "except")
        ],
        (
            f"{narrow}:group_by('v'):map_groups({count_group}):sort('n')",
            f"select count(*) as n from {ids} group by v order by n",
        ),
        (
            f"{narrow}:group_by('v'):reduce(function(a, b) a.id = a.id + b.id return a end):select('id'):sort('id')",
            f"select sum(id) as id from {ids} group by v order by id",
        ),
    ]


class Operators(AgainstDuckDB):
    row_count = 1500

    def test_each_type_is_a_key(self):
        for key in NESTED:
            self.agree(jobs_keyed_by(key))


class Spills(AgainstDuckDB):
    row_count = 14000

    def test_keys_that_do_not_fit_in_memory(self):
        self.agree(jobs_keyed_by("{a: floats, b: lpad(s, 300, s), c: [k, i]}"))
        self.assertGreater(self.spilled, 5)


# ---- JSON by value ----

NUMBERS = ["0", "-0.0", "0e9", "1", "1.0", "1e0", "10E-1", "0.1", "0.10", "1e-1", "-1", "-1.5", "-15e-1", "9", "10"]
NUMBERS += ["100", "1e2", "99.99", "-0.01", "-0.011", "9007199254740992", "9007199254740993", "1e400", "1e-400"]
NUMBERS += ["9007199254740993.0", "123456789012345678901234567890123456789012", "-1e400", "0.000101", "1010"]


def draw_json(dice, depth=0):
    def string():
        return json.dumps(dice.choice([*WORDS[:8], "😁", "1"]), ensure_ascii=dice.random() < 0.5)

    kind, comma = dice.random() * (0.7 if depth > 1 else 1), dice.choice([",", " , "])
    if kind < 0.7:
        return (
            dice.choice(NUMBERS) if kind < 0.4 else string() if kind < 0.6 else dice.choice(["null", "true", "false"])
        )
    if kind < 0.85:
        return f"[{comma.join(draw_json(dice, depth + 1) for _ in range(dice.randint(0, 2)))}]"
    names = dice.sample([dice.choice(['"a"', '"\\u0061"']), '"b"', '"ab"'], dice.randint(0, 3))
    return "{" + comma.join(f"{name}: {draw_json(dice, 2 if len(names) > 1 else depth + 1)}" for name in names) + "}"


def rank(value):
    """What orders as the value does."""
    if value is None or isinstance(value, bool):
        return (9,) if value is None else (0, value)
    if isinstance(value, list):
        return (3, tuple(map(rank, value)))
    if isinstance(value, dict):
        return (4, tuple(sorted((name.encode(), rank(member)) for name, member in value.items())))
    return (2, value.encode()) if isinstance(value, str) else (1, value)


class JsonByValue(Jobs):
    types = {"id": "int64", "j": "json", "o": "json"}

    @classmethod
    def setUpClass(cls):
        dice = random.Random(20)
        cls.spellings, cls.orders, rows = [], [], []
        for number in range(3000):
            paid = dice.choice(["null", "0.1", "0.2", "-0.3", "7", "1.5e2", f"{dice.randrange(10**6) / 100:.2f}"])
            plan = json.dumps(dice.choice(["pro", "café", None]), ensure_ascii=dice.random() < 0.5)
            order = f'{{"paid": {paid}, "n": {dice.randint(1, 9)}, "plan": {plan}, "id": {2**53 + number % 3}}}'
            cls.spellings.append(draw_json(dice))
            cls.orders.append(json.loads(order, parse_float=Decimal))
            rows.append([number, cls.spellings[-1], order])
        cls.ranks = [rank(json.loads(spelling, parse_float=Decimal)) for spelling in cls.spellings]
        cls.write_rows(rows)

    def agree(self, expected, **options):
        for job, ours in zip(expected, self.results(list(expected), Decimal, **options), strict=True):
            self.assert_rows(ours, [list(row) if isinstance(row, tuple) else [row] for row in expected[job]], job)

    def test_keys(self):
        ranks, groups = self.ranks, defaultdict(list)
        for number, value in enumerate(ranks):
            groups[value].append(number)
        valued = [number for number, value in enumerate(ranks) if value != rank(None)]
        firsts = "rows:group_by('j'):agg('min(id) as first')"
        expected = {
            "rows:sort('j'):select('id')": sorted(range(len(ranks)), key=ranks.__getitem__),
            "rows:group_by('j'):agg('count(*) as n'):sort('j'):select('j::text', 'n')": [
                (self.spellings[groups[value][0]], len(groups[value])) for value in sorted(groups)
            ],
            "rows:group_by('j'):agg('count(distinct hash(j)) as n'):agg('max(n)')": [1],
            "rows:repartition(7, 'j'):with('partition_id() as p'):distinct('j', 'p'):agg('count(*)')": [len(groups)],
            "rows:agg('count(distinct j)', 'arg_max(id, j)', 'min(j)::text')": [
                (len(groups) - 1, max(valued, key=ranks.__getitem__), "false")
            ],
            f"rows:join({firsts}, {{ on = 'j' }}):sort('id'):select('first')": [groups[ranks[n]][0] for n in valued],
            "rows:filter('j is distinct from null'):select('j < lag(j) over (order by id)')": [None]
            + [ranks[b] < ranks[a] for a, b in zip(valued, valued[1:], strict=False)],
        }
        self.agree(expected)

    def test_a_filter_can_tell_spellings_apart_after_any_rule(self):
        ones = [spelling for spelling, value in zip(self.spellings, self.ranks, strict=True) if value == rank(1)]
        other = next(spelling for spelling in ones if spelling != ones[0])
        is_other = f"filter(\"j::text = '{other}'\")"
        self.agree(
            {
                f"rows:group_by('j'):agg('count(*) as n'):{is_other}": [],
                f"rows:select('j', 'count(*) over (partition by j) as n'):{is_other}:limit(1):select('n')": [len(ones)],
                f"rows:{is_other}:limit(1):select('j'):join(rows, {{ on = 'j' }}):agg('count(*)')": [len(ones)],
            }
        )

    def test_scalars(self):
        def each(compute, *names):
            values = [[order[name] for name in names] for order in self.orders]
            return [None if None in operands else compute(*operands) for operands in values]

        cent = Decimal("0.01")
        expressions = {
            "o.paid * o.n + 0.1": each(lambda paid, n: paid * n + Decimal("0.1"), "paid", "n"),
            "round(o.paid * 1.19, 2)": each(
                lambda paid: (paid * Decimal("1.19")).quantize(cent, ROUND_HALF_UP), "paid"
            ),
            "abs(-o.paid) % o.n": each(lambda paid, n: abs(paid) % n, "paid", "n"),
            "o.id % 10": each(lambda number: number % 10, "id"),
            "o.id = 9007199254740993": each(lambda number: number == 2**53 + 1, "id"),
            "o.paid > o.n": each(lambda paid, n: paid > n, "paid", "n"),
            "o -> 'paid' <= 0.1": each(lambda paid: paid <= Decimal("0.1"), "paid"),
            "o.paid in (150, 0.10, 8)": each(lambda paid: paid in (150, Decimal("0.1")), "paid"),
            "o.plan = 'café'": each(lambda plan: plan == "café", "plan"),
            "o -> 'plan' = '\"café\"'": each(lambda plan: plan == "café", "plan"),
            "o -> 'plan' in ('café', 'x')": each(lambda plan: plan == "café", "plan"),
            "upper(o.plan) || len(o.plan)": each(lambda plan: f"{plan.upper()}{len(plan)}", "plan"),
            "left('abcdefghi', o.n)": each(lambda n: "abcdefghi"[:n], "n"),
            "coalesce(o -> 'plan', 'free')": [order["plan"] or "free" for order in self.orders],
            "coalesce(o -> 'paid', 0)": [order["paid"] or 0 for order in self.orders],
            "hash(o.n, o.plan) = hash(o.n::int64, o ->> 'plan')": [True] * len(self.orders),
        }
        self.agree({f"rows:select({lua(expression)})": rows for expression, rows in expressions.items()})

    def test_sums_are_exact(self):
        paid = [(order["n"], order["paid"]) for order in self.orders if order["paid"] is not None]
        self.agree(
            {
                "rows:group_by('o.n as n'):agg('sum(o.paid)', 'sum(o.paid * o.n)', 'sum(distinct o.paid)'):sort('n')": [
                    (n, sum(amounts), n * sum(amounts), sum(set(amounts)))
                    for n in range(1, 10)
                    for amounts in [[amount for count, amount in paid if count == n]]
                ],
                "dt.range(1):explode(\"json '[0.1, 0.2, -0.3, null]' as x\"):agg('sum(x)', 'max(x)')": [
                    (0, Decimal("0.2"))
                ],
                "dt.range(1):explode(\"json '[1e-12, 0.5, 2]' as x\"):agg('sum(x)')": [Decimal("2.500000000001")],
            }
        )

    def test_joins_with_other_types(self):
        counts, plans = Counter(order["id"] for order in self.orders), Counter(o["plan"] for o in self.orders)
        ids, names = "dt.range(1):select('9007199254740993 as k')", "dt.range(1):select(\"'café' as k\")"
        expected = {}
        for field, other, count in [("id", ids, counts[2**53 + 1]), ("plan", names, plans["café"])]:
            for how in (f"left_on = 'o.{field}', right_on = 'k'", f"where = 'left.o.{field} = right.k'"):
                expected[f"rows:join({other}, {{ {how} }}):agg('count(*)')"] = [count]
        self.agree(expected)
        self.agree(expected, disable_rules="find_join_keys")

    def test_what_has_no_right_answer_is_an_error(self):
        failures = {
            "select('o.plan * 2')": 'expected json that holds a number in "o.plan * 2"',
            "agg('sum(j)')": 'expected json that holds a number in "j"',
            "agg('avg(o.plan)')": 'expected json that holds a number in "o.plan"',
            "filter('o.n')": "expected json that holds a value of type bool",
            "select('o.id + 0')": "a float64 would lose digits of this integer",
            "select(\"left('abc', o.paid)\")": "expected json that holds a value of type int64",
            "filter('o.plan > 1')": "cannot compare json that is no number with a number",
            "select('list_sort(o)')": "does not fit list(json)",
        }
        for (job, part), outcome in zip(
            failures.items(), self.outcomes([f"rows:{job}" for job in failures]), strict=True
        ):
            self.assertIn(part, outcome, job)


if __name__ == "__main__":
    unittest.main()
