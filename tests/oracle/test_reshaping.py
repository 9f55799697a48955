"""pivot, unpivot, describe, sample, hop and session against DuckDB, on generated values, at 8MB and at the default."""

import json
import tempfile
import unittest
from collections import Counter
from decimal import Decimal
from pathlib import Path

import duckdb
from harness import lua, run_script

ROWS = 40_000
COLUMNS = {
    "id": ("int64", "i"),
    "k": ("int64", "hash(i, 1) % 9000"),
    "few": ("text", "['a', 'b', 'a text too long to lie in a view'][1 + (hash(i, 2) % 3)::int]"),
    "month": ("int64", "1 + hash(i, 3) % 12"),
    "cents": ("decimal(9,2)", "((hash(i, 4) % 2000)::int - 500) * 0.01"),
    "big": ("decimal(30,2)", "(hash(i, 5) % 50)::int * 10000000000000000000000.25"),
    "real": ("float64", "(hash(i, 6) % 100)::int / 8"),
    "moment": ("timestamp", "timestamp '1969-12-01' + to_minutes((hash(i, 7) % 150000)::bigint)"),
    "day": ("date", "date '2026-01-01' + (hash(i, 8) % 400)::int"),
    "note": ("text", "repeat('x', 60) || if(hash(i, 9) % 50 = 0, 7, i)"),
}
SCRIPT = """
local dt = require "dovetail"
local rows = dt.read("rows.csv", { types = TYPES })
print(load("local rows, dt = ... return " .. JOB)(rows, dt):write("answer.jsonl", OPTIONS).spill.bytes)
"""
SETTINGS = [(["--memory", "8MB"], {"map_tasks": 3, "partitions": 5}), ([], {"mode": "pipelined"})]


def read_rows(path):
    return [json.loads(line, parse_float=Decimal) for line in path.read_text().splitlines()]


class Reshaping(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.duck = cls.enterClassContext(duckdb.connect(config={"threads": "1"}))
        columns = [
            f"if(hash(i, '{name}') % 20 = 0 and {name != 'id'}, null, {sql})"
            f"::{kind.replace('float64', 'double')} as {name}"
            for name, (kind, sql) in COLUMNS.items()
        ]
        cls.duck.execute(f"create table t as select {', '.join(columns)} from range({ROWS}) numbers(i)")
        cls.duck.execute(f"copy t to '{cls.folder}/rows.csv'")

    def ours(self, job):
        """Its rows, which must be the same under each of the settings."""
        types, answers = {name: kind for name, (kind, _) in COLUMNS.items()}, []
        for flags, options in reversed(SETTINGS):
            script = f"TYPES, JOB, OPTIONS = {lua(types)}, {lua(job)}, {lua(options)}\n{SCRIPT}"
            self.spilled = int(run_script(script, self.folder, *flags))
            answers.append(read_rows(self.folder / "answer.jsonl"))
        self.assertTrue(answers[0] == answers[1], f"{job} depends on the settings")
        return answers[0]

    def theirs(self, query):
        self.duck.execute(f"copy ({query}) to '{self.folder}/expected.jsonl' (format json)")
        return read_rows(self.folder / "expected.jsonl")

    def check(self, job, query):
        ours, theirs = self.ours(job), self.theirs(query)
        self.assertEqual(len(ours), len(theirs), job)
        self.assertTrue(ours, job)
        for our, their in zip(ours, theirs, strict=True):
            self.assertEqual(our, their, job)

    def test_pivot(self):
        several = ["sum(cents) as total", "count(*) + 1 as n", "max(note) as z", "count(distinct day) as days"]
        self.check(
            f"rows:pivot{lua({'by': 'k', 'on': 'few', 'agg': several})}",
            f"pivot t on few using {', '.join(several)} group by k order by k",
        )
        self.check(
            "rows:pivot{by = {'few', 'day'}, on = 'month', agg = 'median(real)', values = {3, 13, 1}}",
            "pivot t on month in (3, 13, 1) using median(real) group by few, day order by few, day",
        )
        self.check(
            "rows:select('few', 'day', 'k', 'month'):pivot{on = 'day', agg = 'min(k + month)'}",
            "pivot (select few, day, k, month from t) on day using min(k + month) order by few",
        )
        self.check("rows:select('cents'):pivot{on = 'cents'}", "pivot (select cents from t) on cents")

    def test_a_pivot_of_more_groups_than_fit(self):
        self.check(
            "rows:pivot{by = {'note', 'id'}, on = 'month % 2', agg = 'first(note)'}:filter('id % 7 > 0')",
            "from (pivot t on month % 2 using first(note) group by note, id) where id % 7 > 0 order by note, id",
        )
        self.assertGreater(self.spilled, 0)

    def test_unpivot(self):
        self.check(
            "rows:select('id', 'few', 'cents', 'month', 'k'):unpivot{columns = {'month', 'cents', 'k'}}",
            "unpivot (select id, few, cents, month, k from t) on month, cents, k "
            "order by id, list_position(['month', 'cents', 'k'], name)",
        )
        self.check(
            "rows:select('id', 'few', 'note'):unpivot{keep = 'id', name = 'n', value = 'v', keep_nulls = true}",
            "from (select id, few, note from t) unpivot include nulls (v for n in (few, note)) order by id, n",
        )

    def test_describe(self):
        for row, (name, (kind, _)) in zip(self.ours("rows:describe()"), COLUMNS.items(), strict=True):
            mean = f"avg({name})" if kind[:3] in ("int", "dec", "flo") else "null"
            top = f"select {name} from t where {name} is not null group by all order by count(*) desc, 1 limit 1"
            [exact] = self.theirs(
                f"""select '{name}' as column, '{kind}' as type, count({name}) as count,
                count(*) - count({name}) as nulls,
                count(distinct {name}) as "distinct", min({name})::text as min, max({name})::text as max,
                {mean} as mean, ({top})::text as top, count(distinct {name}) > 2048 as estimated from t"""
            )
            for inexact, error in (("mean", 1e-12), ("distinct", 0.03 * exact["estimated"])):
                value = float(exact.pop(inexact) or 0)
                self.assertAlmostEqual(float(row.pop(inexact) or 0), value, delta=abs(value) * error, msg=name)
            if exact["estimated"] and name != "note":  # No other has a value that stands out.
                del row["top"], exact["top"]
            self.assertEqual(row, exact)

    def test_a_sample_has_its_count_and_is_even(self):
        for count in (0, 1, 35_000, ROWS + 1):
            rows = self.ours(f"rows:sample{{rows = {count}}}:select('id', 'note')")
            ids = [row["id"] for row in rows]
            self.assertEqual(len(ids), min(count, ROWS))
            self.assertEqual(ids, sorted(set(ids)))
        samples = [{row["id"] for row in self.ours(f"rows:sample{{rows = 4000, seed = {seed}}}")} for seed in (1, 2)]
        self.assertAlmostEqual(len(samples[0] & samples[1]), 400, delta=80)
        for part in (lambda number: number % 20, lambda number: number // 2000):
            counts = Counter(map(part, samples[0]))
            self.assertLess(sum((counts[i] - 200) ** 2 / 200 for i in range(20)), 44)  # Chi-squared, at 0.999.

    def test_a_sample_of_groups_does_not_depend_on_their_order(self):
        self.assertEqual(len(self.ours("rows:group_by('k'):agg('count(*)'):sample{rows = 99}:sort('k')")), 99)

    def test_hop(self):
        for time, size, every in [
            ("moment", "10 minutes", "3 minutes"),
            ("moment", "1 hour", "7 hours"),
            ("moment", "1 month", "1 week"),
            ("day", "3 months", "2 months"),
            ("day", "2 days", "2 days"),
        ]:
            kind = COLUMNS[time][0]
            self.check(
                f"rows:limit(3000):select('id', '{time}'):hop('{time}', {lua({'size': size, 'every': every})})",
                f"""select id, {time}, (time_bucket(interval '{every}', {time}) - back * interval '{every}')::{kind}
                as window_start, (window_start + interval '{size}')::{kind} as window_end
                from t, range(9) steps(back) where id < 3000 and window_end > {time} order by id, window_start""",
            )

    def test_session(self):
        for time, gap, by in [
            ("moment", "7 minutes", ["few"]),
            ("moment", "1 day", []),
            ("day", "36 hours", ["month", "big"]),
        ]:
            keys = ", ".join([*by, f"{time} is null"])
            self.check(
                f"rows:session('{time}', {lua({'gap': gap, 'by': by})})"
                ":select('id', 'note', 'session_start', 'session_end')",
                f"""with marked as (select *, coalesce({time} > lag({time}) over w + interval '{gap}', true) as starts
                from t window w as (partition by {keys} order by {time}, id)),
                numbered as (select *, sum(starts::int) over (partition by {keys} order by {time}, id) as n from marked)
                select id, note, min({time}) over s as session_start, max({time}) over s as session_end from numbered
                window s as (partition by {keys}, n) order by {", ".join([*by, time])}, id""",
            )


if __name__ == "__main__":
    unittest.main()
