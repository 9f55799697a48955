"""What we write as Parquet, read by pyarrow, DuckDB, Polars and Spark. Each must see what it sees in pyarrow's file."""

import itertools
import json
import os
import random
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import DOVETAIL, lua, run_script
from polars.testing import assert_frame_equal
from random_tables import EXTENSIONS, LEAVES, SPARK_LEAVES, in_a_pattern, random_column, random_table

FIRST_SEED, SEED_COUNT = map(int, os.environ.get("DOVETAIL_SEEDS", "1:16").split(":"))
COMPRESSIONS = {"snappy": "SNAPPY", "zstd": "ZSTD", "gzip": "GZIP", "none": "UNCOMPRESSED"}

SPARK_SCRIPT = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = spark.config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1")
spark = spark.config("spark.hadoop.parquet.page.verify-checksum.enabled", "true").getOrCreate()
for name in sys.argv[1:]:
    theirs, ours = (spark.read.parquet(f"{name}{end}.parquet") for end in ("", "-out"))
    assert theirs.schema == ours.schema, name
    for condition in ("true", "n between 16000 and 16010"):  # The second is answered through the page index.
        rows = [each.where(condition).selectExpr("to_json(struct(*))").collect() for each in (theirs, ours)]
        assert rows[0] == rows[1] and rows[0], (name, condition)
"""


def leaves_of(array):
    """Its shape and its values, exactly: as Python's, -0.0 would equal 0.0 and NaN nothing."""
    array = getattr(array, "storage", array)
    yield array.is_null()
    if pa.types.is_map(array.type):
        array = array.cast(pa.list_(pa.struct([array.type.key_field, array.type.item_field])))
    if pa.types.is_list(array.type):
        yield array.value_lengths()
        yield from leaves_of(array.flatten())
    elif pa.types.is_struct(array.type):
        yield from itertools.chain(*map(leaves_of, array.flatten()))
    else:
        yield array.cast(pa.float64()).cast(pa.string()) if pa.types.is_floating(array.type) else array


class Thrift:
    """Reads the compact protocol: a struct becomes a dict by field id."""

    def __init__(self, data, at):
        self.data, self.at = data, at

    def take(self, size):
        self.at += size
        return self.data[self.at - size : self.at]

    def varint(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.varint()

    def read(self, kind=12):
        if kind <= 3:
            return self.take(1)[0] == 1
        if kind <= 6:
            return (number := self.varint()) >> 1 ^ -(number & 1)
        if kind == 8:
            return self.take(self.varint())
        if kind == 9:
            count, kind = divmod(self.take(1)[0], 16)
            return [self.read(kind) for _ in range(self.varint() if count == 15 else count)]
        fields, last = {}, 0
        while byte := self.take(1)[0]:
            last = last + byte // 16 if byte > 15 else self.read(4)
            fields[last] = byte % 16 == 1 if byte % 16 <= 2 else self.read(byte % 16)
        return fields


def plain(value):
    return value.encode() if isinstance(value, str) else value.to_bytes(8, "little")


def footer_of(data):
    return Thrift(data, len(data) - 8 - int.from_bytes(data[-8:-4], "little")).read()


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source, self.copy = self.folder / "in.parquet", self.folder / "in-out.parquet"

    def run_lua(self, code, *arguments):
        return run_script(f'local dt = require "dovetail"\n{code}', self.folder, "--memory", "8MB", *arguments)

    def rewrite(self, table, options=None, *arguments, name="in", **their_options):
        pq.write_table(table, self.folder / f"{name}.parquet", store_schema=False, **their_options)
        self.run_lua(f'dt.read("{name}.parquet"):write("{name}-out.parquet", {lua(options or {})})', *arguments)

    def check_pyarrow(self):
        theirs, ours = pq.read_table(self.source), pq.read_table(self.copy, page_checksum_verification=True)
        self.assertEqual(ours.schema, theirs.schema)
        for name in theirs.column_names:
            for pair in zip(*(leaves_of(each[name].combine_chunks()) for each in (theirs, ours)), strict=True):
                self.assertTrue(pair[0].equals(pair[1]), f"{name}: {theirs[name].type}")

    def check_duckdb(self):
        answers = [duckdb.sql(f"select hash(t::text) from '{path}' t").fetchall() for path in (self.source, self.copy)]
        self.assertTrue(answers[0] == answers[1])

    def check_readers(self):
        self.check_pyarrow()
        self.check_duckdb()
        assert_frame_equal(pl.read_parquet(self.copy), pl.read_parquet(self.source), check_exact=True)

    def check_statistics(self):
        """Against those of the same row groups by pyarrow, whose bounds are never cut and pass over NaN."""
        ours = pq.ParquetFile(self.copy)
        for group in range(ours.num_row_groups):
            rows = ours.read_row_group(group)
            pq.write_table(rows, sink := pa.BufferOutputStream(), store_decimal_as_integer=True)
            expected = pq.ParquetFile(sink.getvalue()).metadata.row_group(0)
            for leaf in range(expected.num_columns):
                wanted, found = (each.column(leaf) for each in (expected, ours.metadata.row_group(group)))
                self.assertEqual(found.num_values, wanted.num_values)
                if wanted.statistics and found.statistics.has_min_max:
                    self.check_bounds(found.statistics, wanted.statistics)
                elif wanted.statistics and wanted.statistics.has_min_max:
                    is_long = isinstance(wanted.statistics.max_raw, bytes)
                    self.assertTrue(is_long or found.physical_type in ("FLOAT", "DOUBLE"), found)

    def check_bounds(self, found, wanted):
        if isinstance(wanted.min_raw, bytes) and len(wanted.min_raw) > 64:
            self.assertTrue(wanted.min.startswith(found.min))
        else:
            self.assertEqual(repr(found.min_raw), repr(wanted.min_raw))
        if isinstance(wanted.max_raw, bytes) and len(wanted.max_raw) > 64:
            self.assertGreater(found.max, wanted.max)
        else:
            self.assertEqual(repr(found.max_raw), repr(wanted.max_raw))


class RandomTest(Case):
    def test_every_type_reads_back_with_its_logical_type_and_its_bounds(self):
        dice = random.Random(0)
        for patterned in (False, True):
            kinds = [(arrow, in_a_pattern(dice, draw) if patterned else draw) for arrow, draw in LEAVES + EXTENSIONS]
            self.rewrite(pa.table({f"c{at}": random_column(dice, *kind, 900) for at, kind in enumerate(kinds)}))
            self.check_readers()
            self.check_statistics()

    def test_random_tables_read_back_equal(self):
        for seed in range(FIRST_SEED, FIRST_SEED + SEED_COUNT):
            with self.subTest(seed=seed):
                dice = random.Random(seed)
                rows, columns = dice.choice([(0, 5), (1, 9), (70, 90), (700, 9), (700, 9), (33_000, 2)])
                compression = dice.choice(list(COMPRESSIONS))
                options = {"compression": compression, "row_group_rows": dice.choice([None, rows // 3 + 1])}
                options["deltas"] = dice.random() < 0.7
                self.rewrite(random_table(dice, rows, columns), options)
                self.check_readers()
                self.check_statistics()
                metadata = pq.read_metadata(self.copy)
                if rows:
                    self.assertEqual(metadata.row_group(0).num_rows, options["row_group_rows"] or rows)
                    self.assertEqual(metadata.row_group(0).column(0).compression, COMPRESSIONS[compression])
                    encodings = [metadata.row_group(0).column(leaf).encodings for leaf in range(metadata.num_columns)]
                    self.assertTrue(options["deltas"] or "DELTA" not in str(encodings))
                first = self.copy.read_bytes()
                self.run_lua(f'dt.read("in.parquet"):write("again.parquet", {lua({**options, "batch_size": 37})})')
                self.assertTrue((self.folder / "again.parquet").read_bytes() == first, "the batches changed the bytes")

    def test_spark_reads_them_equal(self):
        if "SPARK_PYTHON" not in os.environ:
            self.skipTest("it runs under --all")
        for seed, compression in enumerate(COMPRESSIONS):
            dice, rows = random.Random(seed), 20_000
            table = random_table(dice, rows, 6, SPARK_LEAVES).append_column("n", pa.array(range(rows)))
            for at, (arrow, draw) in list(enumerate(SPARK_LEAVES))[seed::2]:
                table = table.append_column(f"f{at}", random_column(dice, arrow, in_a_pattern(dice, draw), rows))
            self.rewrite(table, {"compression": compression}, name=compression)
        command = [os.environ["SPARK_PYTHON"], "-c", SPARK_SCRIPT, *COMPRESSIONS]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr[-3000:])


class LayoutTest(Case):
    def test_the_page_index_has_the_place_and_the_bounds_of_every_page(self):
        dice, rows = random.Random(1), 50_000
        columns = {
            "rising": [None if 15_000 < n < 32_000 else n for n in range(rows)],
            "falling": [f"{rows - n:020}" for n in range(rows)],
            "mixed": [dice.randrange(50) + 100 * (n // 10_000 % 3) for n in range(rows)],
        }
        self.rewrite(pa.table(columns))
        data = self.copy.read_bytes()
        for chunk, values, order in zip(footer_of(data)[4][0][1], columns.values(), (1, 2, 0), strict=True):
            places, index = Thrift(data, chunk[4]).read()[1], Thrift(data, chunk[6]).read()
            self.assertEqual((places[0][1], places[0][3], index[4]), (chunk[3][9], 0, order))
            for at, (place, end) in enumerate(zip(places, [place[3] for place in places[1:]] + [rows], strict=True)):
                header = (reader := Thrift(data, place[1])).read()
                self.assertEqual(header[4] % 2**32, zlib.crc32(data[reader.at : place[1] + place[2]]))
                self.assertEqual(header[5][1], end - place[3])
                present = [value for value in values[place[3] : end] if value is not None]
                bounds = (plain(min(present)), plain(max(present))) if present else (b"", b"")
                self.assertEqual((index[1][at], index[2][at], index[3][at]), (not present, *bounds))
                self.assertEqual(index[5][at], end - place[3] - len(present))

    def test_a_filter_still_finds_nan(self):
        self.rewrite(pa.table({"x": [1.0, float("nan"), 2.0]}))
        self.assertEqual(duckdb.sql(f"select count(*) from '{self.copy}' where x > 5").fetchall(), [(1,)])

    def test_a_dictionary_that_fills_up_late_is_given_up(self):
        self.rewrite(pa.table({"s": [f"a value of some length {n % 9 if n < 40_000 else n}" for n in range(70_000)]}))
        self.assertFalse(pq.read_metadata(self.copy).row_group(0).column(0).has_dictionary_page)
        self.check_readers()

    def test_a_row_may_be_longer_than_a_page(self):
        lists = [[1], list(range(50_000)), None, [], [2] * 15_000, [3]]
        self.rewrite(pa.table({"l": lists, "s": [["x" * 300_000] * 2, ["y"], None, [], [""], ["z" * 200_000]]}))
        self.check_readers()

    def test_thousands_of_columns_fit_in_the_least_memory(self):
        columns = ", ".join(
            f"""\"{f"id + {n}" if n % 2 else f"'t' || (id % {n + 1})"} as c{n}\"""" for n in range(2000)
        )
        self.run_lua(f'dt.range(300):select({{{columns}}}):write("a.csv")', "--memory", "64MB")
        self.run_lua('dt.read("a.csv"):write("a.parquet")')
        self.assertEqual(pq.read_metadata(self.folder / "a.parquet").num_row_groups, 1)
        self.assertTrue(pl.read_parquet(self.folder / "a.parquet").equals(pl.read_csv(self.folder / "a.csv")))

    def test_a_footer_may_be_larger_than_memory(self):
        self.run_lua(f'dt.range(9000):select("id as {"n" * 1000}"):write("a.parquet", {{row_group_rows = 1}})')
        file = pq.ParquetFile(self.folder / "a.parquet")
        self.assertGreater(file.metadata.serialized_size, 8 << 20)
        self.assertEqual(file.read().column(0).to_pylist(), list(range(9000)))

    def test_it_is_no_larger_than_duckdbs_by_a_tenth(self):
        columns = "i, hash(i) % 100, (hash(i + 1) % 100000)::bigint, 'id' || hash(i) % 5000, md5(i::text), sqrt(i)"
        columns += ", repeat(md5((hash(i) % 9000)::text), 4)"
        duckdb.sql(f"copy (select {columns} from range(150000) t(i)) to '{self.source}'")
        self.run_lua('dt.read("in.parquet"):write("in-out.parquet")', "--memory", "256MB")
        self.check_duckdb()
        self.assertLess(self.copy.stat().st_size, 1.1 * self.source.stat().st_size)


class UseTest(Case):
    def test_each_type_of_ours_has_the_type_that_duckdb_gives_it(self):
        values = [
            *("true", "1::bigint", "1.5::double", "'é'", "'a'::blob", """'{"a":1}'::json""", "date '2026-01-31'"),
            *("-1.5::decimal(9,1)", "-1.5::decimal(18,1)", "-1.5::decimal(38,1)", "time '12:00:01.5'"),
            *("timestamp '1969-01-31 01:02:03.000004'", "'2026-01-31 01:02:03.000000004'::timestamp_ns"),
            *("interval '1 month 2 days 00:00:03.004'", "interval '-3 days'", "['a', null]"),
        ]
        columns = [f"{value} as c{at}" for at, value in enumerate(values)]
        self.run_lua(f'dt.range(1):select({lua(columns)}):write("in-out.parquet")')
        expected, found = duckdb.sql(f"select {', '.join(columns)}"), duckdb.sql(f"from '{self.copy}'")
        self.assertEqual(found.types, expected.types)
        self.assertEqual(*(each.select("columns(*)::text").fetchall() for each in (found, expected)))

    def test_int96_stays_int96(self):
        times = pa.array([-(10**15) - 1, None, 10**18 + 1], pa.timestamp("ns"))
        self.rewrite(pa.table({"t": times}), use_deprecated_int96_timestamps=True)
        self.assertEqual(pq.read_metadata(self.copy).schema.column(0).physical_type, "INT96")
        self.check_readers()

    def test_a_value_that_has_outgrown_its_old_type_gets_a_wider_one(self):
        pq.write_table(
            pa.table({"n": pa.array([100, None], pa.int8()), "u": random_column(random.Random(0), *EXTENSIONS[0], 2)}),
            self.source,
        )
        columns = [
            "n",
            "n + 100 as m",
            "coalesce(n, 1000) as c",
            "lag(n, 1, 1000) over () as l",
            "trim(u, '0123456789abcdef') as u",
        ]
        self.run_lua(
            f'local rows = dt.read("in.parquet"):select({lua(columns)}) rows:write("a.parquet") rows:write("a.jsonl")'
        )
        table = pq.read_table(self.folder / "a.parquet")
        self.assertEqual(table.schema.types, [pa.int8(), pa.int64(), pa.int64(), pa.int64(), pa.string()])
        self.assertEqual(
            table.to_pylist(), [json.loads(line) for line in (self.folder / "a.jsonl").read_text().splitlines()]
        )

    def test_a_value_may_outgrow_its_old_type_after_the_first_row_group(self):
        ids = pa.array([bytes([17] * 16)] * 3, pa.uuid())
        pq.write_table(pa.table({"g": [1, 2, 2], "n": pa.array([1, 100, 100], pa.int8()), "u": ids}), self.source)
        for verbs, wanted in {
            'select("lead(n, 1, 1000) over () as n")': [100, 100, 1000],
            'drop("u"):map(function(row) return {g = row.g, n = row.n * 2} end, {schema = "*"})': [2, 200, 200],
            'drop("u"):group_by("g"):reduce(function(a, b) return {g = a.g, n = a.n + b.n} end):sort("g")': [1, 200],
            'select("n"):union(dt.range(1):select("1000 as n"))': [1, 100, 100, 1000],
            """select("trim(u, case when g = 1 then 'x' else '1-' end) as n")""": [str(ids[0].as_py()), "", ""],
        }.items():
            with self.subTest(verbs):
                self.run_lua(f'dt.read("in.parquet"):{verbs}:write("a.parquet", {{row_group_rows = 1}})')
                self.assertEqual(pq.read_table(self.folder / "a.parquet")["n"].to_pylist(), wanted)

    def test_what_parquet_cannot_hold_is_refused(self):
        for code, message in {
            """select("interval '1 microsecond' as i"):write("a.parquet")""": 'column "i" .* whole milliseconds',
            'write("a.parquet.gz")': "leave out .gz",
            'write("a.csv", {compression = "zstd"})': "end the path in .gz or .zst",
            'write("a.csv", {row_group_rows = 5})': "is for parquet",
        }.items():
            with self.assertRaisesRegex(AssertionError, message):
                self.run_lua(f"dt.range(1):{code}")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["script.lua"])

    def test_a_folder_for_each_key_and_standard_output(self):
        rows = 'dt.range(5000):with("id % 3 as k")'
        self.run_lua(f'{rows}:write("out.parquet", {{partition_by = "k", keep_keys = false}})')
        query = f"select count(*), sum(id) from '{self.folder}/out.parquet/*/*.parquet' where k = id % 3"
        self.assertEqual(duckdb.sql(query).fetchall(), [(5000, sum(range(5000)))])
        piped = subprocess.check_output([DOVETAIL, "-e", rows[3:], "--format", "parquet", "--set", "compression=zstd"])
        self.assertEqual(pc.sum(pq.read_table(pa.BufferReader(piped))["id"]).as_py(), sum(range(5000)))


class ZstdFileTest(Case):
    def test_text_files_go_through_zstd_both_ways(self):
        text = "n\n" + "".join(f"{n * 7919 % 1_000_003}\n" for n in range(600_000))
        with pa.CompressedOutputStream(self.folder / "first.zst", "zstd") as file:
            file.write(text.encode())
        skipped, last = b"P*M\x18\2\0\0\0ab", pa.compress(b"-1\n", "zstd", asbytes=True)
        (self.folder / "in.csv.zst").write_bytes(skipped + (self.folder / "first.zst").read_bytes() + skipped + last)
        self.run_lua('dt.read("in.csv.zst"):sort("n"):write("out.csv.zst")')
        written = pa.CompressedInputStream(pa.OSFile(str(self.folder / "out.csv.zst")), "zstd").read().decode()
        self.assertTrue(written.split() == ["n", "-1", *sorted(text.split()[1:], key=int)])

    def test_a_cut_file_and_a_wide_window_are_refused(self):
        whole = pa.compress(b"n\n1\n" * 99, "zstd", asbytes=True)
        wide = b"\x28\xb5\x2f\xfd\0\x68\x21\0\0n\n1\n"  # One raw block, in a window of 8 MB.
        for content, message in ((whole[:-1], "zstd data is cut short"), (wide, "`memory` of at least 22MB")):
            (self.folder / "in.csv.zst").write_bytes(content)
            with self.assertRaisesRegex(AssertionError, f"in.csv.zst: .*{message}"):
                self.run_lua('dt.read("in.csv.zst"):count()')
        self.assertEqual(self.run_lua('print(dt.read("in.csv.zst"):count())', "--memory", "22MB"), "1\n")
