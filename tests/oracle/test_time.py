"""Times of day, intervals and nanosecond timestamps against DuckDB, on generated values with NULLs and edges.

A pair of texts is our expression and the one that means the same in DuckDB, which drops nanoseconds in most functions.
"""

import csv
import io
import random
import tempfile
import unittest
from pathlib import Path

import duckdb
from harness import lua, run_script

ROW_COUNT = 1300  # More than one batch.
DAY = 86400 * 10**6
TYPES = {"id": "int64", "g": "int64", "k": "int64", "d": "date", "u": "timestamp", "n": "timestamp_ns"}
TYPES |= {"m": "timestamp_ns", "s": "time", "t": "time", "i": "interval", "j": "interval"}
CASTS = [f"{name}::{kind} as {name}" for name, kind in TYPES.items()]

# Each timestamp in nanoseconds, with no limit of range, and the one of `n` rounded down to microseconds.
NANOS = {"n": "epoch_ns(n)::hugeint", "m": "epoch_ns(m)::hugeint", "u": "epoch_us(u)::hugeint * 1000"}
NANOS["d"] = "epoch_us(d)::hugeint * 1000"
REST = "((epoch_ns(n) % 1000 + 1000) % 1000)"
FLOOR = f"make_timestamp((epoch_ns(n) - {REST}) // 1000)"


def draw_row(dice, number):
    def clock():
        micros = dice.choice([0, DAY - 1, dice.randrange(DAY), dice.randrange(86400) * 10**6])
        return f"{micros // 3600_000_000:02}:{micros // 60_000_000 % 60:02}:{micros % 60_000_000 / 1e6:09.6f}"

    def day(years):
        return dice.choice(["1969-12-31", "2024-02-29", f"{dice.choice(years):04}-0{dice.randint(1, 9)}-28"])

    def interval():
        return f"{dice.choice([0, 0, 1, 14])} months {dice.choice([0, 1, 30, 45])} days {clock()}"

    near, far = range(1700, 2250), range(1, 9999)
    stamps = [f"{day(near)} {clock()}{dice.choice(['', '', '001', '5', '999'])}" for _ in range(2)]
    values = [dice.randint(-40, 40), day(far), f"{day(far)} {clock()}", *stamps, clock(), clock(), interval()]
    return [number, number % 7, *(None if dice.random() < 0.05 else value for value in [*values, interval()])]


def each(template, *words):
    return [template.replace("#", word) for word in words]


class Time(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        dice = random.Random(1)
        with (cls.folder / "rows.csv").open("w", newline="") as file:
            csv.writer(file).writerows([list(TYPES), *(draw_row(dice, number) for number in range(ROW_COUNT))])
        cls.duck = duckdb.connect()
        source = f"read_csv('{cls.folder}/rows.csv', all_varchar = true)"
        cls.duck.execute(f"create table rows as select {', '.join(CASTS)} from {source}")

    def ours(self, job):
        source = 'local dt = require "dovetail"\nlocal rows = dt.read("rows.csv", { types = { ["*"] = "text" } })'
        source += f':select(table.unpack({lua(CASTS)}))\n{job}:write("-", {{ header = false }})'
        return [row or [""] for row in csv.reader(io.StringIO(run_script(source, self.folder)))]

    def theirs(self, query):
        rows = self.duck.execute(f"select coalesce(columns(*)::varchar, '') from ({query})").fetchall()
        return [list(row) for row in rows]

    def agree(self, expressions, verb="select", rest="order by id"):
        pairs = [(e, e) if isinstance(e, str) else e for e in expressions]
        ours = self.ours(f"rows:{verb}(table.unpack({lua([f'{e} as c{n}' for n, (e, _) in enumerate(pairs)])}))")
        theirs = self.theirs(f"select {', '.join(f'{e} as c{n}' for n, (_, e) in enumerate(pairs))} from rows {rest}")
        for number, (our_row, their_row) in enumerate(zip(ours, theirs, strict=True)):
            for (expression, _), a, b in zip(pairs, our_row, their_row, strict=True):
                self.assertEqual(a, b, f"{expression} in row {number}")

    def test_spelling_and_casts(self):
        self.agree(
            ["n", "t", "i", "-i", "u::time", "time '8:05'", "'2026-01-31 08:00:00.5'::time", "'3 days ago'::interval"]
        )
        self.agree([(f"n::{kind}", f"{FLOOR}::{kind}") for kind in ("date", "timestamp", "time")])
        self.agree([("t::interval::time", "t"), ("(-i)::text::interval", "-i"), ("n::text::timestamp_ns", "n")])
        self.agree([("try_cast(u as timestamp_ns)", f"if(abs({NANOS['u']}) < 2::hugeint ** 63, u, null)")])

    def test_parts(self):
        clock = ["hour", "minute", "second", "millisecond", "microsecond", "epoch_ms", "epoch_us"]
        calendar = ["year", "quarter", "month", "day"]
        self.agree(each("#(t)", *clock, "nanosecond", "epoch", "epoch_ns") + each("#(u)", *clock, "nanosecond"))
        self.agree(each("#(i)", *clock, *calendar, "epoch_ns") + each("#(-i)", *clock, *calendar))
        self.agree([(f"{part}(n)", f"{part}({FLOOR})") for part in [*clock[:5], *calendar, "epoch_us", "isodow"]])
        self.agree(["nanosecond(n)", "epoch_ns(n)", "make_timestamp_ns(epoch_ns(n))", "extract(minute from t)"])
        self.agree(["make_time(hour(t), minute(s), second(t) + 0.25)", "make_timestamp(2024, 2, 29, g, 4, 5.5)"])

    def test_arithmetic(self):
        self.agree(["t + i", "i + t", "t - i", "d + t", "t + d", "u + i", "u - i"])
        self.agree(each("epoch_us(#)", "i + j", "i - j", "i * k") + ["i / 0"])
        self.agree([("epoch_us(i / 7)", "epoch_us(i) // 7"), ("epoch_us(t - s)", "epoch_us(t) - epoch_us(s)")])
        self.agree([(f"n {op} i", f"make_timestamp_ns(epoch_ns({FLOOR} {op} i) + {REST})") for op in "+-"])
        self.agree([(f"epoch_us(n - {b})", f"({NANOS['n']} - {NANOS[b]}) // 1000") for b in "mud"])

    def test_buckets_and_patterns(self):
        units = ["millisecond", "minute", "hour", "day", "month", "year"]
        self.agree(each("date_trunc('#', i)", *units) + each("date_diff('#', s, t)", *units[:3]))
        calls = [*each("date_trunc('#', N)", *units, "week"), "time_bucket(interval 15 minutes, N)"]
        self.agree([(call.replace("N", "n"), call.replace("N", FLOOR)) for call in [*calls, "date_diff('day', N, u)"]])
        start = f"{NANOS['n']} - (({NANOS['n']} - {NANOS['m']}) % 1000 + 1000) % 1000"
        self.agree([("time_bucket(interval 1 microsecond, n, m)", f"make_timestamp_ns(({start})::bigint)")])
        self.agree([("strptime(strftime(n, '%d.%m.%Y %T %n'), '%d.%m.%Y %T %n')", "n")])

    def test_comparisons_are_exact_and_never_overflow(self):
        operators = ["=", "<", ">="]
        self.agree([(f"n {op} {b}", f"{NANOS['n']} {op} {NANOS[b]}") for op in operators for b in "mud"])
        self.agree([(f"i {op} j", f"epoch_us(i) {op} epoch_us(j)") for op in operators] + each("s # t", *operators))
        last = "1969-12-31 23:59:59.999999"
        self.agree(
            [f"n = '{last}001'", "t < '12:00'", "t in ('00:00', '23:59:59.999999')", "i in ('30 days', '1 day')"]
        )
        self.agree([(f"u < '{last}001'", f"u <= '{last}'"), ("n < '9999-12-31'", "n = n")])
        self.agree([(f"n in ('{last}5', '9999-12-31', date '2024-02-29')", f"n in ('{last}5', '2024-02-29')")])

    def test_joins_across_precisions(self):
        for other in "mud":
            keys = f'{{ left_on = "n", right_on = "{other}" }}'
            ours = self.ours(f'rows:select("n"):join(rows:select("{other}"), {keys}):agg("count(*)")')
            left, right = (f"(select {NANOS[name]} as key from rows)" for name in ("n", other))
            self.assertEqual(ours, self.theirs(f"select count(*) from {left} join {right} using (key)"))
            self.assertNotEqual(ours, [["0"]])

    def test_sorts_and_aggregates(self):
        for key, theirs in ("n", "n"), ("t", "t"), ("i - j", "epoch_us(i) - epoch_us(j)"):
            ours = self.ours(f'rows:filter("({key}) is not null"):sort({lua(key)}, "id"):select("id")')
            self.assertEqual(ours, self.theirs(f"select id from rows where {theirs} is not null order by {theirs}, id"))
        mean = "(2 * sum(#) + count(#)) // (2 * count(#))"
        calls = ["min(n)", "max(t)", "epoch_us(max(i))", ("epoch_us(sum(i))", "sum(epoch_us(i))")]
        calls += [("epoch_us(avg(i))", "sum(epoch_us(i)) // count(i)")]
        calls += [("epoch_us(avg(t))", mean.replace("#", "epoch_us(t)"))]
        calls += [("epoch_ns(avg(n))", mean.replace("#", f"{NANOS['n']} + {10**19}") + f" - {10**19}")]
        calls += [(f"epoch_us(median({x}))", f"ceil(median(epoch_us({x})))::bigint") for x in "ti"]
        self.agree(calls, "agg", "")
        frame = "over (partition by g order by id rows 3 preceding)"
        windows = [(f"epoch_us(sum(i) {frame})", f"sum(epoch_us(i)) {frame}"), f"max(n) {frame}"]
        windows += [(f"epoch_us(median(i) {frame})", f"ceil(median(epoch_us(i)) {frame})::bigint")]
        ours = self.ours(
            f'rows:select("id", {", ".join(lua(w if isinstance(w, str) else w[0]) for w in windows)}):sort("id")'
        )
        theirs = ", ".join(w if isinstance(w, str) else w[1] for w in windows)
        self.assertEqual(ours, self.theirs(f"select id, {theirs} from rows order by id"))

    def test_a_month_and_thirty_days_are_one_key(self):
        self.agree(["count(distinct i)", "count(distinct t)", "count(distinct n)"], "agg", "")
        ours = self.ours('rows:select("i"):join(rows:select("j as i"), { on = "i" }):agg("count(*)")')
        self.assertEqual(ours, self.theirs("select count(*) from rows a join rows b on a.i = b.j"))

    def test_files_read_back_equal(self):
        expected = self.theirs("select id, n, t, i, -i from rows order by id")
        for name, delimiter in ("a.csv", ","), ("b.csv", " "), ("c.csv", ":"), ("d.jsonl", None), ("e.dvt", None):
            options = {"delimiter": delimiter} if delimiter else {}
            types = {} if name == "e.dvt" else {"types": {"i": "interval", "j": "interval"}}
            write = f'rows:select("id", "n", "t", "i", "-i as j"):write("{name}", {lua(options)})\n'
            read = f'dt.read("{name}", {lua(options | types)})'
            sums = ':with("n + interval 0 days as n", "t + interval 0 days as t", "i * 1 as i")'
            self.assertEqual(self.ours(write + read + sums), expected, name)

    def test_folder_keys_read_back_equal(self):
        write = 'rows:limit(20):select("id", "n", "t", "i"):write("keys", { partition_by = { "n", "t", "i" } })\n'
        read = 'dt.read("keys", { types = { i = "interval" } }):sort("id"):select("epoch_ns(n)", "epoch_us(t)", "i")'
        expected = self.theirs("select epoch_ns(n), epoch_us(t), i from rows order by id limit 20")
        self.assertEqual(self.ours(write + read), expected)

    def test_a_late_value_widens_a_column_to_nanoseconds(self):
        early, late = "2026-01-31 08:00:00\n" * 60000, "2026-01-31 08:00:00.000000001\n"
        job = 'dt.read("late.csv"):sort("t desc"):limit(1):write("top.csv")\ndt.read("top.csv")'
        (self.folder / "late.csv").write_text(f"t\n{early}{late}")
        self.assertEqual(self.ours(job), [[late.strip()]])
        for rows in f"{early}{late}0001-01-01\n", f"{early}0001-01-01\n{early}{late}":
            (self.folder / "late.csv").write_text(f"t\n{rows}")
            for way in job, 'dt.read("late.csv"):sort("t")':
                with self.assertRaisesRegex(AssertionError, "to drop the nanoseconds, name it as timestamp in types"):
                    self.ours(way)

    def test_what_is_out_of_range_is_refused(self):
        for expression, words in [
            ("u::timestamp_ns", "runs from 1677-09-22 to 2262-04-11"),
            ("n + interval 300 years", "runs from 1677-09-22"),
            ("epoch_ns(u)", "integer overflow"),
            ("i::time", "cannot convert interval to time"),
            ("t::timestamp", "add it to a date"),
            ("i * 1e9", "out of range"),
            ("make_time(g, 60, 0)", "no such time"),
            ("t > '25:00'", "write it as '08:00:00'"),
        ]:
            with self.subTest(expression), self.assertRaisesRegex(AssertionError, words):
                self.ours(f"rows:select({lua(expression)})")
