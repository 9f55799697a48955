"""Every operator and scalar function against DuckDB, on generated rows with NULLs and edge values.

Where DuckDB fails on some rows, the other rows must agree, and those rows must fail here too. A pair of texts is a
deliberate difference (docs/expressions.md): our expression, and the one that means the same in DuckDB.
"""

import datetime
import json
import math
import random
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from harness import lua, run_script

ROW_COUNT = 1500  # More than one batch.
MOST_FAILING_ROWS = 5  # Each takes a job of its own.

INTS = [0, 1, -1, 2, 7, -7, 10, 15, -25, 2**31, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), -(2**63) + 1, 3037000500]
FLOATS = [0.0, -0.0, 0.5, 1.5, 2.5, -2.5, 1.0, -1.0, 0.1, 1.005, 1e-7, 1e15, 1e16, 2.0**63, -(2.0**63), 1e308, 5e-324]
PIECES = ["a", "a", "b", "ab", "A", " ", " ", ",", "%", "_", "é", "É", "ß", "ж", "天", "😁", '"', "\\", "\t", "\u00a0"]
NUMERALS = [
    *["0", "-0", "+7", " 42 ", "007", "1.5", "2.5", "-2.5", ".5", "-.5", "5.", "1e3", "1.5e1", "1e-2", "1e999", "x"],
    *["9223372036854775807", "9223372036854775808", "-9223372036854775808", "9007199254740993.4", "", "1,5", "1 2"],
    *["nan", "inf", "-Infinity", "true", "FALSE", "t", "no", "1"],
]
TIME_TEXTS = [
    *["2026-01-31", "2024-02-29", "2025-02-29", "2026-1-5", " 2026-01-31 ", "2026-01-31 08:00:00", "x", ""],
    *["2026-01-31T23:59:59.5", "2026-01-31 08:00", "2026-01-31 08:00:00Z", "2026-13-01", "31/01/2026", "1/2/2026"],
]
DOCUMENTS = [
    *['{"a":1,"b":[1,"x",null,{"c":true}]}', '{"a":{"b":[[0],[1,2]]},"a b":"\\u00e9\\n"}', '{"a":null}', "{}", "[]"],
    *['[1,2.5,"a long enough string, with \\"quotes\\""]', '"12"', "7", "-1.25", "true", "null", '{"\\u0061":"x"}'],
    *['{"a/b":1,"0":2}', '"2026-01-31"', '[[1,2],{"a":9007199254740993}]'],
]
PATHS = ["$", "$.a", "$.b[1]", "$.b[3].c", "$.a.b[1][0]", '$."a b"', "$[0]", "$[-1]", "$[#-2]", "$[9]", "a", "a b"]
PATHS += ["/a/b/1", "/0", "/a~1b", "$[1].a"]
DAYS = ["1970-01-01", "1969-12-31", "2000-02-29", "2024-12-30", "2021-01-03", "2026-01-31", "1900-03-01", "9000-12-31"]

COLUMNS = {
    "int64": "id i j k m",
    "float64": "x y",
    "bool": "p q",
    "text": "s t pattern numeral written path",
    "date": "d e",
    "timestamp": "u v",
    "json": "doc",
}
TYPES = {name: kind for kind, names in COLUMNS.items() for name in names.split()}
DUCKDB_TYPES = {
    **dict.fromkeys(["BIGINT", "INTEGER", "TINYINT", "UBIGINT"], "int64"),
    **{"DOUBLE": "float64", "BOOLEAN": "bool", "VARCHAR": "text", "DATE": "date", "TIMESTAMP": "timestamp"},
    "JSON": "json",
}


def generate_row(dice: random.Random) -> dict[str, Any]:
    def integer() -> int:
        return dice.choice([dice.choice(INTS), dice.randint(-20, 20), dice.randint(-(10**9), 10**9)])

    def real() -> float:
        special = dice.choice([*FLOATS, math.nan, math.inf, -math.inf])
        return dice.choice([special, float(dice.randint(-20, 20)), round(dice.uniform(-1000, 1000), 3)])

    def text(most: int, pieces: list[str]) -> str:
        return "".join(dice.choices(dice.choice([pieces, pieces[:8]]), k=dice.randint(0, most)))

    def day() -> datetime.date:
        ordinary = datetime.date(1960, 1, 1) + datetime.timedelta(dice.randint(0, 30000))
        return dice.choice([ordinary, datetime.date.fromisoformat(dice.choice(DAYS))])

    def moment() -> datetime.datetime:
        micros = dice.choice([0, 86399999999, dice.randrange(86400) * 10**6, dice.randrange(86400 * 10**6)])
        return datetime.datetime.combine(day(), datetime.time()) + datetime.timedelta(microseconds=micros)

    row = {
        **{"i": integer(), "j": integer(), "k": dice.randint(-6, 9), "m": dice.randint(-4, 14)},
        **{"x": real(), "y": real(), "p": dice.random() < 0.5, "q": dice.random() < 0.5},
        **{"s": text(dice.choice([3, 12, 12, 40, 300]), PIECES), "t": text(2, PIECES)},
        "pattern": text(5, ["%", "%", "%", "_", "a", "b", "A", " ", "é", "É", "天", "\\"]),
        **{"numeral": dice.choice(NUMERALS), "written": dice.choice(TIME_TEXTS), "path": dice.choice(PATHS)},
        **{"d": day(), "e": day(), "u": moment(), "v": moment(), "doc": dice.choice(DOCUMENTS)},
    }
    return {name: None if dice.random() < 0.08 else value for name, value in row.items()}


def csv_field(value: Any) -> str:
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else str(value).lower()


# Prints a line of JSON for each job: the type and the values, or the failure.
SCRIPT = """
local dt = require "dovetail"
local function spell(value)
  if math.type(value) == "float" then return ('"%.17g"'):format(value) end
  if type(value) ~= "string" then return value == nil and "null" or tostring(value) end
  return '"' .. value:gsub('[%c"\\\\]', function(c) return ("\\\\u%04x"):format(c:byte()) end) .. '"'
end
local function run(expression, ids)
  local rows = dt.read("rows.csv", { types = TYPES })
  local result = (ids and rows:filter("id in ?", ids) or rows):select(expression .. " as value")
  local kind = result:schema()[1].type
  if kind == "json" then result = result:select("cast(value as text) as value") end
  local values = {}
  for i, row in ipairs((result:collect())) do values[i] = spell(row.value) end
  return ('{"type": "%s", "values": [%s]}'):format(kind, table.concat(values, ","))
end
for _, job in ipairs(JOBS) do
  local ok, answer = pcall(run, job[1], job[2])
  print(ok and answer or ('{"failure": %s}'):format(spell(tostring(answer))))
end
"""


@dataclass
class Job:
    expression: str
    ids: list[int] | None  # None stands for all rows.
    type: str
    values: list[Any] | None  # None says that it must fail.


def same(kind: str, ours: Any, theirs: Any) -> bool:
    if ours is None or theirs is None:
        return ours is theirs
    if kind == "float64":
        return math.isnan(theirs) if "nan" in ours else math.isclose(float(ours), theirs, rel_tol=4e-16)
    return bool(json.loads(ours) == json.loads(theirs) if kind == "json" else ours == theirs)


def each(template: str, *choices: object) -> list[str]:
    return [template.replace("#", str(choice)) for choice in choices]


class Expressions(unittest.TestCase):
    folder: Path
    rows: list[dict[str, Any]]
    duck: Any

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        dice = random.Random(2026)
        cls.rows = [{"id": number, **generate_row(dice)} for number in range(ROW_COUNT)]
        lines = [",".join(TYPES)] + [",".join(csv_field(row[name]) for name in TYPES) for row in cls.rows]
        path = cls.folder / "rows.csv"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        cls.duck = duckdb.connect(config={"threads": 1})
        types = {name: kind.replace("float64", "double") for name, kind in TYPES.items()}
        cls.duck.execute(
            f"create table rows as from read_csv('{path}', columns = {types}, header = true, auto_detect = false, "
            """quote = '"', escape = '"', allow_quoted_nulls = false)"""
        )

    def ask_duckdb(self, expression: str, kind: str, where: str = "true") -> list[Any] | None:
        value = f"({expression})::varchar" if kind in ("date", "timestamp") else expression
        try:
            return [row[0] for row in self.duck.execute(f"select {value} from rows where {where}").fetchall()]
        except (duckdb.DataError, duckdb.InvalidInputException):
            return None

    def jobs_for(self, ours: str, theirs: str) -> list[Job]:
        kind = DUCKDB_TYPES[str(self.duck.sql(f"select {theirs} from rows").types[0])]
        values = self.ask_duckdb(theirs, kind)
        if values is not None:
            return [Job(ours, None, kind, values)]
        tried = self.ask_duckdb(f"try({theirs})", kind) or []
        answered = [number for number, value in enumerate(tried) if value is not None]
        self.assertTrue(answered, theirs)
        jobs = [Job(ours, answered, kind, [tried[number] for number in answered])]
        for number in (number for number, value in enumerate(tried) if value is None):
            if self.ask_duckdb(theirs, kind, f"id = {number}") is None:
                jobs.append(Job(ours, [number], kind, None))
            if len(jobs) > MOST_FAILING_ROWS:
                break
        return jobs

    def complaint(self, job: Job, answer: dict[str, Any]) -> str | None:
        def inputs(position: int) -> dict[str, Any]:
            row = self.rows[job.ids[position] if job.ids else position]
            words = "".join(c if c.isalnum() else " " for c in job.expression).split()
            return {name: value for name, value in row.items() if name in words}

        if job.values is None:
            return None if "failure" in answer else f"gives {answer['values']} for {inputs(0)}, where DuckDB fails"
        if "failure" in answer:
            return str(answer["failure"])
        if answer["type"] != job.type:
            return f"is {answer['type']}, not {job.type}"
        for position, (ours, theirs) in enumerate(zip(answer["values"], job.values, strict=True)):
            if not same(job.type, ours, theirs):
                return f"gives {ours!r}, not {theirs!r}, for {inputs(position)}"
        return None

    def agree(self, *cases: str | tuple[str, str]) -> None:
        jobs = [job for case in cases for job in self.jobs_for(*((case, case) if isinstance(case, str) else case))]
        listed = lua([[job.expression, job.ids] for job in jobs])
        printed = run_script(f"local TYPES, JOBS = {lua(TYPES)}, {listed}\n{SCRIPT}", self.folder)
        answers = [json.loads(line) for line in printed.split("\n")[:-1]]
        complaints = [(job, self.complaint(job, answer)) for job, answer in zip(jobs, answers, strict=True)]
        report = "".join(f"\n{job.expression}: {complaint}" for job, complaint in complaints if complaint)
        self.assertFalse(bool(report), report)

    def test_arithmetic(self) -> None:
        self.agree(
            *each("i # j", "+", "-", "*", "/", "//"),
            *each("x # y", "+", "-", "*", "/", "%"),
            *each("3 # k", "+", "-", "*", "/", "//", "%"),
            *each("x # i", "+", "*"),
            *["-i", "-x", "+x", "k % m", "i % 7", "k ^ 2", "x ** y", "-k * m + 2 - m / 4", "x * (0.06 + 0.01)"],
            ("i % j", "case when j = -1 then i * 0 else i % j end"),
            ("x // y", "trunc(x // y)"),
        )

    def test_number_functions(self) -> None:
        self.agree(
            *each("#(x)", "abs", "round", "floor", "ceil", "trunc", "sqrt", "ln", "log2", "log10", "exp", "sign"),
            *each("#(x)", "isnan", "isinf", "isfinite"),
            *each("#(i)", "abs", "round", "floor", "ceil", "trunc", "sqrt", "sign"),
            *each("round(x, #)", 2, 20, 400),
            *[(f"round(x, {n})", f"if(isfinite(x), round(x, {n}::int), x + {n})") for n in ["-1", "k"]],
            *["round(i // 10, k::int)", "pow(x, y)", "pow(k, m)", "mod(k, m)"],
        )

    def test_comparisons(self) -> None:
        operators = ["=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from"]
        pairs = ["k # m", "x # y", "k # x", "y # m", "p # q", "s # t", "s # substr(s, 1, 20)", "d # e", "d # u"]
        pairs += ["k # 2", "x # 1.5", "y # 0", "x # 'nan'::double", "2 # k"]
        self.agree(
            *[expression for pair in pairs for expression in each(pair, *operators)],
            *each("# is null", "i", "x", "s", "doc", "u - v"),
            *["s is not null", "p is true", "p is not false", "p = 1", "k = '3'", "x > 0.5", "'ab' = t", "i >= j"],
            *["d >= '2000-02-29'", "u < '2000-02-29'", "u > '1999-01-01 12:30:00'", "u - v > interval 100 days"],
            *["k between m and 5", "x not between -1 and y", "s between 'a' and 'b'", "d between '1970-01-01' and e"],
        )

    def test_lists(self) -> None:
        self.agree(
            *["k in (0, 1, -3)", "k not in (1, null)", "k in (m, 2, m + 1)", "k in (1.0, 2.5)", "p in (true)"],
            *["x in (0, 1.5, 'nan'::double)", "t in ('', 'a', 'é')", "s not in (t, 'aaaaaaaaaaaaaaaa', 'ab')"],
            *["d in ('1970-01-01', date '2026-01-31')", "u in (date '1970-01-01', v)", "3 in (k, m)"],
            f"i in ({', '.join(map(str, range(-3000, 3000, 3)))})",
            "path || path in ('$.a.b[1][0]$.a.b[1][0]', '$.b[3].c$.b[3].c', '$.b[3].c$.b[3].d')",
        )

    def test_branches(self) -> None:
        self.agree(
            *["p and q", "p or q", "not p", "p and k > 0 or q and not m > 3 or x < y", "if(p, k, x)"],
            *["case when p then s when q then t end", "case k when 1 then 'one' when m then s else 'a long other' end"],
            *["case when abs(x) < 9 then x::int64 when p then k else 0 end", "case when x > 0 then ln(x) end"],
            *["coalesce(i, j, 0)", "coalesce(s, t)", "coalesce(k, x)", "coalesce(d, u)", "ifnull(d, '2000-01-01')"],
            *["nullif(k, m)", "nullif(t, '')", "nullif(x, y)", "nullif(k, 2.0)"],
            *each("least(#)", "i, j, k", "x, y", "s, t", "d, u", "k, x, 0", "p, q"),
            *each("greatest(#)", "i, j, k", "x, y", "s, t, 'b'", "d, e", "k"),
        )

    def test_casts(self) -> None:
        conversions = [
            *each("i as #", "double", "text", "bool", "json"),
            *each("x as #", "bigint", "bool"),
            *each("p as #", "bigint", "double", "text", "json"),
            *each("numeral as #", "bigint", "double", "bool"),
            "written as date",
            "trim(written) as timestamp",
            *each("d as #", "timestamp", "text", "json"),
            *each("u as #", "date", "text"),
            *each("doc as #", "bigint", "double", "bool", "date", "text"),
            "doc::text || t as json",
        ]
        self.agree(
            *each("cast(#)", *conversions),
            *each("try_cast(#)", *conversions),
            *["(case when isfinite(x) then x end)::text", "k + 2.5::int", "(u - v)::text"],
            "(k / 7)::decimal(9, 2)::double",
        )

    def test_text_functions(self) -> None:
        self.agree(
            *each("#(s)", "length", "strlen", "lower", "upper", "trim", "ltrim", "rtrim"),
            *each("#(s, t)", "trim", "ltrim", "rtrim", "contains", "starts_with", "ends_with", "strpos", "concat"),
            *each("#(s, k)", "substr", "left", "right"),
            *each("#(s, m::int, 'xé')", "lpad", "rpad"),
            *["substr(s, k, m)", "substr(s, 2, 20)", "substr('héllo', k, m)", "s || t", "k || '-' || d || p"],
            *["replace(s, t, pattern)", "replace(s, 'a', '')", "replace(s, 'ab', s)", "concat(s, k, null, d)"],
            *["split_part(s, t, k)", "split_part(s, ',', 2)", "contains(s, 'aab')"],
            *[
                (
                    f"string_split(s, {by})::json",
                    f"case when s || {by} is not null then to_json(string_split(s, {by})) end",
                )
                for by in ["' '", "'a'", "'ab'", "''", "t"]
            ],
        )

    def test_bits(self) -> None:
        self.agree(
            *each("i # j", "&", "|"),
            *each("# k", "i <<", "i >>", "m <<", "~"),
            *["xor(i, j)", "i >> 64", "abs(k) << m * 5", "k | m & 6 = 2", "1 << abs(k) + 1", "~k + 1", "2 * ~k & m"],
        )

    def test_trigonometry(self) -> None:
        self.agree(
            *each("#(x)", "sin", "cos", "tan", "cot", "atan", "degrees", "radians"),
            *["asin(k / 5)", "acos(k / 5)", "atan2(x, y)", "atan2(k, m)", "pi() * k"],
        )

    def test_composed_text(self) -> None:
        clusters = "e\u0301 🇩🇪🇫🇷 👩\u200d🔬 👍🏽 \r\n \u1112\u1161\u11ab"
        self.agree(
            *["concat_ws(t, s, k, null, d)", "concat_ws(', ', s, t)", "repeat(t, k)", "repeat(s, 3)", "reverse(s)"],
            f"reverse(t || '{clusters}')",
            *["hex(s)", "hex(i)", "url_encode(s)", "url_decode(url_encode(s))", "url_decode(pattern || k || m || '+')"],
            *["url_decode('%' || hex(k + 126))", "last_day(d)", "last_day(u)", "dayname(d)", "monthname(u)"],
        )

    def test_printf(self) -> None:
        integers = ["%d", "%5d|", "%-5d|", "%05d", "%+d", "% d", "%x", "%#X", "%o", "%b", "%.4d", "%,d", "%ld", "%u"]
        floats = ["%f", "%.0f", "%.2f", "%12.3f|", "%-12.1f|", "%012.2f", "%+.30f", "%,.2f", "%e", "%.0e"]
        floats += ["%.20E", "%g", "%.3g", "%G", "%.17g"]
        finite = "case when abs(x) < 1e17 then x end"  # Beyond that, DuckDB's digits are not C's.
        self.agree(
            *each("printf('#', i)", *integers),
            *each(f"printf('#', {finite})", *floats),
            *["printf('%g %G', x, y)", "printf('%s: %5s|%-5s|%.2s %%', s, t, t, s)", "printf('%2$s %1$d', k, t)"],
            *["printf('%*d|%.*f', abs(k), m, abs(m), 1 / 3)", "printf('%s %d %s %c', p, p, d, 70 + k)"],
            # Where DuckDB would print a float's digits.
            ("printf('%.2f', abs(i // 2) * 0.001)", "round(abs(i // 2)::decimal(38, 0) * 0.001, 2)::text"),
        )

    def test_ip_to_int(self) -> None:
        address = "concat_ws('.', abs(k) * 30, abs(m), 255, id % 256)"
        parts = "k * 0 + m * 0 + abs(k) * 30 * 16777216 + abs(m) * 65536 + 255 * 256 + id % 256"
        self.agree((f"try_ip_to_int({address})", f"case when k < 9 then {parts} end"))

    def test_letter_case_of_every_character(self) -> None:
        letters = "".join(chr(code) for code in range(40, 0x20000) if not 0xD800 <= code < 0xE000)
        self.agree(*each(f"case when id = 0 then #('{letters}') end", "upper", "lower"))

    def test_like(self) -> None:
        patterns = ["''", "'%'", "'a%'", "'%a'", "'%ab%'", "'_'", "'%é_'", "'a%b%a'", "'%a_b%'", "'%_天%_'", "pattern"]
        self.agree(
            *each("s like #", *patterns),
            *each("s not ilike #", *patterns),
            *["t like pattern", "s like '%!%%' escape '!'", "s ilike '%\\_A%' escape '\\'"],
        )

    def test_time_parts(self) -> None:
        parts = ["year", "quarter", "month", "week", "day", "dayofweek", "isodow", "dayofyear", "isoyear", "hour"]
        parts += ["minute", "second", "epoch", "epoch_ms", "epoch_us"]
        self.agree(
            *each("#(d)", *parts),
            *each("#(u)", *parts),
            *["extract(year from u)", "date_part('dow', d)", "make_date(2023 + k, m, 29)", "epoch_ms(i % 10000000000)"],
            "make_timestamp(i % 10000000000)",
            ("to_timestamp(k * 1e8 + m / 7)", "make_timestamp(epoch_us(to_timestamp(k * 1e8 + m / 7)))"),
        )

    def test_time_arithmetic(self) -> None:
        units = ["century", "decade", "year", "quarter", "month", "week", "day", "hour", "minute", "second"]
        units += ["millisecond", "microsecond"]
        self.agree(
            *each("date_trunc('#', u)", *units),
            *each("date_diff('#', u, v)", *units),
            *each("date_diff('#', d, e)", "year", "month", "week", "day", "hour"),
            *each("u + interval (k) #", *units[2:]),
            *each("d - interval '#'", "1 month", "1 year 2 months 3 days", "1.5 hours", "-90 min", "2 days 03:04:05.5"),
            *each("time_bucket(interval '#', u)", "15 minutes", "5 hours", "1 day", "2 weeks", "5 months", "1 year"),
            *each("time_bucket(interval '#', d)", "7 days", "3 months"),
            *["date_trunc('month', d)", "time_bucket(interval 10 days, u, v)", "time_bucket('1 hour', u)"],
            *["d + k::int", "7 + d", "d - 30", "d - e", "interval 1 day * k + u", "epoch(u - v)", "v + (u - v)"],
        )

    def test_time_patterns(self) -> None:
        self.agree(
            *each("strftime(u, '#')", "%Y-%m-%d %H:%M:%S.%f", "%a %A %b %B %j %-d %y", "%I:%M %p %U %W %G-%V %%"),
            *["strftime(d, '%d/%m/%Y')", "strftime('%x', d)", "strptime(strftime(u, '%d %b %Y %X'), '%d %b %Y %X')"],
            *each("#(written, '%d/%m/%Y')", "strptime", "try_strptime"),
            "try_strptime(written, '%Y-%m-%d %H:%M')",
        )

    def test_json(self) -> None:
        paths = [f"'{path}'" for path in PATHS if path != "$"]
        self.agree(
            *[f"doc -> {path}" for path in paths],
            *[f"json_extract_string(doc, {path})" for path in paths],
            *["json_extract(doc, path)", "doc -> 0", "doc ->> 1", "doc -> 'b' -> 3 ->> 'c'", "json_extract(doc, -1)"],
            *["json_array_length(doc)", "json_array_length(doc, path)", "doc::text -> 'a'", "(doc -> 'b' -> 0) = 1"],
            "json_extract(doc::text || t, 'a')",
        )
