"""Reading with no options, where the outcome depends on the job or on the system: through the command."""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import duckdb
from harness import DOVETAIL, run_script

CASES = Path(__file__).resolve().parents[3] / "shared/cases"


class Reading(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def put(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def run_job(self, job, given=None):
        command = [DOVETAIL, "-e", job, "--format", "jsonl"]
        return subprocess.run(command, cwd=self.folder, input=given, capture_output=True, encoding="utf-8", check=False)

    def rows(self, job, given=None):
        done = self.run_job(job, given)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]

    def assert_fails(self, job, *phrases, given=None):
        done = self.run_job(job, given)
        self.assertEqual((done.returncode, done.stdout), (1, ""), job)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr, job)


class NoPlausibleWrongAnswer(Reading):
    def test_what_only_looks_like_numbers_or_dates_is_not_ordered_silently(self):
        self.put("signs.csv", "v\n(9)\n(10)\n")
        self.assert_fails('read("signs.csv"):agg("max(v)")', "negative numbers", "types")
        self.put("days.jsonl", '{"v":"01/02/2024"}\n{"v":"02/01/2023"}\n')
        self.assert_fails('read("days.jsonl"):agg("max(v)")', "date_format")
        self.put("marks.csv", "v\nNA\nNA\n")
        self.assert_fails('read("marks.csv"):agg("sum(v)")', "types")
        for text in ("v\n9 Ft\n10 Ft\n", "v\nR9.00\nR10.00\n"):
            self.assertIn("unit", self.run_job('read("-"):sort("v")', text).stderr)
            self.assertEqual(self.run_job('read("-")', text).stderr, "")

    def test_numbers_that_are_matched_with_text_warn_when_ordered(self):
        self.put("a.csv", "k\n9\n10\n")
        self.put("b.csv", "k\nx\n")
        self.assertIn("sorts as text", self.run_job('read("a.csv"):union(read("b.csv")):sort("k")').stderr)
        self.assertEqual(self.run_job('read("a.csv"):union(read("b.csv"))').stderr, "")

    def test_a_late_ambiguous_value_is_the_one_named(self):
        text = "id;n;v\n" + "1;x;5\n" * 300_000 + "1;x;1.200\n" + "1;x;7\n" * 300_000
        (self.folder / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
        job = 'read("a.csv.gz"):agg("max(v)"):collect { engine = dt.engine { memory = "8MB" } }'
        self.assert_fails(job, "line 300002", '"1.200"', "decimal")

    def test_a_file_with_semicolons_does_not_decide_for_one_with_commas(self):
        self.put("a.csv", "k;v\nx;2,5\n")
        self.put("b.csv", "k,v\ny,1.200\n")
        self.put("c.csv", "k,w\ny,1.200\n")
        self.assert_fails('read({"a.csv", "b.csv"}):agg("max(v)")', "decimal")
        self.assertEqual(self.rows('read({"a.csv", "c.csv"}):agg("max(v)", "max(w)")'), [(2.5, 1.2)])

    def test_a_filter_on_a_folder_key_agrees_with_the_whole(self):
        self.put("q/y=1/f.csv", "a,b\n1,2\n")
        self.put("q/y=2/f.csv", "a,y\n3,5\n")
        self.assertEqual(self.rows('read("q"):select("a", "y")'), [(1, 1), (3, 2)])
        self.assertEqual(self.rows('read("q"):filter("y = 2"):select("a", "y")'), [(3, 2)])
        self.assertIn("differs from its folder", self.run_job('read("q")').stderr)

    def test_padded_folder_keys_are_numbers(self):
        self.put("p/m=01/f.csv", "a\n1\n")
        self.put("p/m=02/f.csv", "a\n7\n")
        self.assertEqual(self.rows('read("p"):filter("m = 2")'), [(7, 2)])
        self.assertEqual(self.rows('read("p", {types = {m = "text"}})'), [(1, "01"), (7, "02")])

    def test_a_record_does_not_go_into_a_folder_that_is_read(self):
        self.put("f/in/j.json", '[{"a":1}]')
        for path, status in (("f/in/j.json", 2), ("f/new.json", 2), ("f/_s.json", 0), ("s.json", 0)):
            command = [DOVETAIL, "-e", 'read("f")', "--status", path]
            self.assertEqual(
                subprocess.run(command, cwd=self.folder, capture_output=True, check=False).returncode, status
            )
        self.assertEqual(self.rows('read("f")'), [(1,)])

    def test_an_ambiguous_column_stays_so_in_a_copy(self):
        for text in ("k,v\nx,01/02/2024\ny,02/01/2023\n", "v\n01/02/2024\n02/01/2023\n"):
            self.put("a.csv", text)
            self.run_job('read("a.csv"):write("b.csv")')
            self.assert_fails('read("b.csv"):agg("max(v)")', "date_format")

    def test_lines_that_look_like_rows_read_back_however_late(self):
        for name, delimiter in (("rt.csv", ","), ("rt.tsv", "\t")):
            value = "x\n1,2\n3,y".replace(",", delimiter)
            expected = [(n, value if n == 4000 else "ok") for n in range(5000)]
            column = f'dt.expr("case when id = 4000 then ? else ? end as n", {json.dumps(value)}, "ok")'
            self.run_job(f'range(5000):select("id", {column}):write("{name}")')
            self.assertEqual(self.rows(f'read("{name}")'), expected)
            with (self.folder / name).open(newline="") as file:
                self.assertEqual(
                    [(int(n), text) for n, text in list(csv.reader(file, delimiter=delimiter))[1:]], expected
                )

    def test_a_formula_beside_lines_reads_back(self):
        self.run_job(r"""from({{a = '="0012"', b = "x\n1,2\n3,y"}, {a = "1", b = "x\n1,2\n3,y"}}):write("f.csv")""")
        self.assertEqual(self.rows('read("f.csv"):select("a")'), [('="0012"',), ("1",)])


class SharedCases(unittest.TestCase):
    @unittest.skipUnless(CASES.is_dir(), "there is no ../shared/cases")
    def test_each_gives_its_rows(self):
        cases = [str(job.parent) for job in CASES.glob("*/job.lua")]
        for flags in ([], ["--", "--memory", "8MB", "--mode", "staged"]):
            command = [sys.executable, CASES / "run", DOVETAIL, *cases, *flags]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            self.assertEqual(done.stdout, f"{len(cases)} passed, 0 failed\n")


AMBIGUOUS = [
    ("k,v\na,01/02/2024\nb,03/01/2023\n", "01/02/2024", "date_format"),
    ("k,v\na,24-01-31\nb,24-02-15\n", "24-01-31", "date_format"),
    ("k,v\na,13/01/2024\nb,01/13/2024\n", "13/01/2024", "date_format"),
    ("k;v\na;1.200\nb;950\n", "1.200", "decimal"),
    ('k,v\na,"1,2"\nb,3\n', "1,2", "decimal"),
    ("k,v\na,$5\nb,€7\n", "$5", "types"),
]
ORDERING = [
    ':sort("v")',
    ':sort_within("v desc")',
    ':repartition_by_range(2, "v")',
    ':agg("max(v)")',
    ':agg("arg_min(k, v)")',
    ':agg("sum(v)")',
    ":filter(\"v > '1'\")",
    ":filter(\"v between '0' and '9'\")",
    ':select("greatest(v, k)")',
    ':select("v * 2")',
    ':select("try_cast(v as double)")',
    ':with("rank() over (order by v) as r")',
    ':with("min(v) over () as r")',
    ':select("v as w"):sort("w")',
    ':select("coalesce(trim(v), \'\') as w"):sort("w")',
    ':group_by("k"):agg("first(v) as w"):sort("w")',
    ':with("lag(v) over (order by k) as w"):sort("w")',
    ':distinct():union(read("in.csv")):sort("v")',
]


class Ambiguity(Reading):
    def test_a_column_is_passed_on_grouped_and_matched_by_its_spelling(self):
        for text, first, _ in AMBIGUOUS:
            self.put("in.csv", text)
            self.assertEqual(self.rows('read("in.csv"):limit(1)'), [("a", first)])
            self.assertEqual(
                self.rows(f'read("in.csv"):filter("v = \'{first}\'"):group_by("v"):agg("count(*)")'), [(first, 1)]
            )
            self.assertEqual(self.rows('read("in.csv"):join(read("in.csv"), {on = "v"}):agg("count(*)")'), [(2,)])

    def test_ordering_or_computing_names_the_option(self):
        for text, _, option in AMBIGUOUS:
            self.put("in.csv", text)
            for verbs in ORDERING if text == AMBIGUOUS[0][0] else ORDERING[:6]:
                self.assert_fails('read("in.csv")' + verbs, option, "in.csv, line")

    def test_the_option_settles_it(self):
        self.put("in.csv", "k;v;d\na;1.200;01/02/2024\nb;950;03/01/2024\n")
        job = 'read("in.csv", {decimal = ",", date_format = "%d/%m/%Y"}):agg("sum(v)", "max(d)")'
        self.assertEqual(self.rows(job), [(2150, "2024-02-01")])
        self.assertEqual(self.rows('read("in.csv", {types = {v = "text"}}):agg("max(v)")'), [("950",)])

    def test_a_cache_keeps_the_doubt(self):
        self.put("in.csv", AMBIGUOUS[0][0])
        script = 'local rows = require("dovetail").read("in.csv"):cache()\nrows:count()\nrows:sort("v"):count()'
        with self.assertRaisesRegex(AssertionError, "date_format"):
            run_script(script, self.folder)

    def test_a_stray_cell_is_named_whenever_a_job_orders_by_its_column(self):
        for values, stray in (
            ("9 soon", "soon"),
            ("soon 9 10", "soon"),
            ("9 10 007", "007"),
            ("2024-01-31 tbd", "tbd"),
        ):
            self.put("in.csv", "k,v\n" + "".join(f"1,{value}\n" for value in values.split()))
            for verbs in (':sort("v")', ':agg("max(v)")', ":filter(\"v < '5'\")"):
                self.assertIn(f'because of "{stray}"', self.run_job('read("in.csv")' + verbs).stderr)
            self.assert_fails('read("in.csv"):agg("sum(v)")', f'because of "{stray}"')


class Quotes(Reading):
    def test_values_that_were_merely_quoted_are_numbers_to_a_job_that_needs_numbers(self):
        self.put("in.csv", 'id,amount,pin\n1,"9.50","4410"\n2,"12.50","1200"\n')
        self.assertEqual(self.rows('read("in.csv"):sort("pin")'), [(2, "12.50", "1200"), (1, "9.50", "4410")])
        self.assertEqual(self.rows('read("in.csv"):agg("max(amount)", "sum(pin)")'), [(12.5, 5610)])
        self.assertEqual(self.rows('read("in.csv"):sort("amount desc"):select("id")'), [(2,), (1,)])
        self.assertEqual(self.rows('read("in.csv"):filter("pin in (1200)"):select("id")'), [(2,)])
        piped = (self.folder / "in.csv").read_text()
        self.assertEqual(self.rows('read("-"):filter("amount > 10"):select("id")', piped), [(2,)])

    def test_text_that_was_written_sorts_as_text(self):
        self.put("in.jsonl", '{"id":1,"v":"1.10"}\n{"id":2,"v":"1.9"}\n{"id":3,"v":"1.1"}\n')
        run_script('require("dovetail").read("in.jsonl"):write("out.csv")', self.folder)
        self.assertEqual(self.rows('read("out.csv"):sort("v")'), [(3, "1.1"), (1, "1.10"), (2, "1.9")])


class Matching(Reading):
    def test_a_key_that_is_text_in_one_file_matches_by_its_spelling(self):
        self.put("a.csv", "k,d,n\n1.50,1/31/2024,1\n+7,2/13/2024,2\n")
        self.put("b.csv", "k,d\n1.50,1/31/2024\n1.5,later\nA7,2/13/2024\n+7,never\n")
        self.assertEqual(
            self.rows('read("a.csv"):join(read("b.csv"), {on = "k"}):sort("n"):select("k")'), [("1.50",), ("+7",)]
        )
        self.assertEqual(self.rows('read("b.csv"):join(read("a.csv"), {on = {"k", "d"}}):select("n")'), [(1,)])
        self.assertEqual(
            self.rows('read("a.csv"):union(read("b.csv")):select("k"):limit(3)'), [("1.50",), ("+7",), ("1.50",)]
        )
        self.assertEqual(self.rows('read("a.csv"):select("k"):except(read("b.csv"):select("k"))'), [])
        with_function = (
            'read("a.csv"):join(read("b.csv"), {on = "k"}):map(function(row) return {n = row.n} end):sort("n")'
        )
        self.assertEqual(self.rows(with_function), [(1,), (2,)])

    def test_a_declared_type_is_kept(self):
        self.put("a.csv", "k\n1\n")
        self.put("b.csv", "k\nA\n")
        self.assert_fails(
            'read("a.csv", {types = {k = "int64"}}):join(read("b.csv"), {on = "k"})', "can never be equal"
        )


class Folders(Reading):
    def test_keys_are_typed_columns_as_duckdb_reads_them(self):
        query = """select i, 2023 + i % 2 as year, date '2024-01-30' + (i % 3)::int as day,
            ['San José', 'a/b=c', '50%'][1 + i % 3] as city from range(12) t(i)"""
        duckdb.sql(f"copy ({query}) to '{self.folder}/sales [1]' (format csv, partition_by (year, day, city))")
        self.put("sales [1]/_SUCCESS", "done")
        self.put("sales [1]/_temporary/0/part.csv", "i\n99\n")
        self.put("sales [1]/year=2023/.part.csv.crc", "i\n99\n")
        expected = duckdb.sql(f"select i, year, day::text, city from ({query}) order by i").fetchall()
        self.assertEqual(self.rows('read("sales [1]"):sort("i")'), expected)
        self.assertEqual(self.rows('read("sales*/year=*/*/*/*.csv"):sort("i")'), expected)

    def test_a_filter_on_keys_leaves_other_files_unread(self):
        self.put("t/year=2023/a.csv", "PK\3\4\0\0\0\0 not a table")
        self.put("t/year=2024/a.csv", "n\n1\n")
        self.put("t/year=2025/a.jsonl", '{"n":2,"late":true}\n')
        self.put("t/year=__HIVE_DEFAULT_PARTITION__/a.csv", "n\n3\n")
        self.put("t/year=2026/a.csv", "n\n1,2,3\n")
        self.assertEqual(
            self.rows('read("t"):filter("year between 2024 and 2025")'), [(1, None, 2024), (2, True, 2025)]
        )
        self.assertEqual(self.rows('read("t"):with("n + 1 as m"):filter("year is null and n > 0")'), [(3, None, 4)])
        self.assertEqual(self.rows('read("t"):filter("year = 1999"):agg("count(*)")'), [(0,)])
        self.assert_fails('read("t"):filter("year < 2025")', "year=2023")
        self.assert_fails('read("t"):filter("year = 2024 or n = 1")', "year=2023")

    def test_a_column_that_only_later_files_have_can_be_named(self):
        self.put("t/k=1/a.csv", "n\n1\n")
        self.put("t/k=2/a.csv", "n,more\n2.5,x\n")
        self.assertEqual(self.rows('read("t"):select("k", "n", "more")'), [(1, 1.0, None), (2, 2.5, "x")])

    def test_a_file_keeps_its_own_values_of_a_key(self):
        self.put("t/k=1/a.csv", "k\n2\n")
        self.put("t/k=2/a.csv", "k\n1\n")
        self.assertEqual(self.rows('read("t", {filename = true}):filter("k = 1")'), [(1, "t/k=2/a.csv")])

    def test_what_partition_by_writes_reads_back(self):
        self.put("in.jsonl", '{"n":1,"k":"a b"}\n{"n":2,"k":null}\n{"n":3,"k":"null"}\n')
        for ending in ("csv", "jsonl", "dvt"):
            for keeps in ("true", "false"):
                path = f"{keeps}.{ending}"
                options = f'{{partition_by = "k", keep_keys = {keeps}}}'
                run_script(f'require("dovetail").read("in.jsonl"):write("{path}", {options})', self.folder)
                self.assertEqual(self.rows(f'read("{path}"):sort("n")'), [(1, "a b"), (2, None), (3, "null")], path)
                self.assertEqual(self.rows(f'read("{path}"):filter("k = \'null\'")'), [(3, "null")], path)

    def test_an_empty_folder_or_a_missing_file_is_named(self):
        self.put("empty/_SUCCESS", "")
        self.assert_fails('read("empty")', "empty")
        self.assert_fails('read("absent.csv")', "absent.csv")


class JsonPath(Reading):
    def test_the_error_for_a_large_document_names_the_option_that_reads_it(self):
        self.put("a.json", json.dumps({"meta": {"n": 1}, "data": [{"id": i} for i in range(200_000)]}, indent=1))
        small = '(dt.configure{memory = "8MB"} and nil) or '
        self.assert_fails(small + 'read("a.json")', 'pass path = "$.data"')
        job = 'read("a.json", {path = "$.data"}):agg("count(*)", "max(id)")'
        self.assertEqual(self.rows(small + job), [(200_000, 199_999)])
        self.assertEqual(self.rows("dt.load(" + job + ":plan())"), [(200_000, 199_999)])


class LateKeys(Reading):
    # More than a pipe's sample, which is an eighth of 8MB.
    ROWS = '{"a":1,"pad":"' + "x" * 1000 + '"}\n'
    GIVEN = ROWS * 1500 + '{"a":2,"b":1}\n'

    def run_job(self, job, given=None):
        return super().run_job(f'(dt.configure{{memory = "8MB"}} and nil) or {job}', given)

    def test_a_key_that_the_job_does_not_use_is_no_error(self):
        self.assertEqual(self.rows('read("-"):agg("sum(a)")', self.GIVEN), [(1502,)])
        self.assertEqual(self.rows('read("-"):filter("a > 1"):select("a * 2")', self.GIVEN), [(4,)])

    def test_one_that_it_would_use_is(self):
        self.put("other.jsonl", '{"b":5}\n')
        for job in (
            'read("-"):sort("a")',
            'read("-"):distinct():agg("count(*)")',
            'read("-"):union(read("other.jsonl")):agg("sum(b)")',
        ):
            self.assert_fails(job, 'column "b" first appears here', given=self.GIVEN)

    def test_more_keys_than_the_limit_on_columns_can_be_counted(self):
        given = "".join(f'{{"id":{i},"k{i}":1}}\n' for i in range(150000))
        self.assertEqual(self.rows('read("-"):agg("count(*)", "max(id)", "sum(k5000)")', given), [(150000, 149999, 1)])


class ChangingFiles(Reading):
    def step_and_change(self, ending, change):
        """Changes the file once the job has read a part of it, and gives the job's count or its error."""
        script = f"""
            local dt = require "dovetail"
            dt.range(400000):select("id + 1000000 as n"):write("in.{ending}", {{compression = "none"}})
            dt.range(400000):select("id + 2000000 as n"):write("new.{ending}", {{compression = "none"}})
            local job = dt.read("in.{ending}"):agg("count(*) as n", "max(n) as most"):start {{write = "out.csv"}}
            while job:status().progress < 0.2 do job:step(0) end
            assert(os.execute [[{change}]])
            local ok, failure = pcall(job.wait, job)
            io.write(ok and io.open("out.csv"):read "a" or tostring(failure))"""
        return run_script(script, self.folder)

    def test_a_file_that_is_rewritten_in_place_is_an_error(self):
        self.assertIn("in.csv was rewritten", self.step_and_change("csv", "cat new.csv > in.csv"))
        self.assertIn("in.csv was rewritten", self.step_and_change("csv", "cat new.csv new.csv > in.csv"))
        self.assertIn("in.dvt was rewritten", self.step_and_change("dvt", "cp in.dvt new.dvt; cat new.dvt > in.dvt"))

    def test_a_file_that_grows_or_is_replaced_is_read_as_it_was(self):
        for change in ("cat new.csv >> in.csv", "mv new.csv in.csv", "rm in.csv"):
            self.assertEqual(self.step_and_change("csv", change), "n,most\n400000,1399999\n")

    def test_a_job_can_append_to_its_own_input(self):
        self.put("c.csv", "n\n" + "1\n" * 500000)
        with (self.folder / "c.csv").open("ab") as file:
            subprocess.run([DOVETAIL, "-e", 'read("c.csv")'], cwd=self.folder, stdout=file, check=True, timeout=60)
        self.assertEqual((self.folder / "c.csv").read_text(), ("n\n" + "1\n" * 500000) * 2)
