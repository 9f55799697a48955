"""Reading Parquet against pyarrow, DuckDB and Polars: the values, what is skipped, and the memory that it takes."""

import contextlib
import datetime
import gzip
import os
import random
import subprocess
import unittest
import uuid
from decimal import Decimal

import dovetail as dt
import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
from parquet_tables import COMMON_KINDS, columns_of, random_pyarrow_options, random_table
from support import ROOT, Case

PUBLIC_FILES = ROOT.parent / "shared/formats"
SEEDS = int(os.environ.get("PARQUET_SEEDS", "1"))  # Raise it for a longer search.


def table_of(dataset, **options):
    return pa.table(dataset.batches(**options))


def status_of(dataset, **options):
    with dataset.start(**options) as job:
        job.wait()
        return job.status()


def read_by_peer(path, int96_unit):
    if path.name == "int96_from_spark.parquet":  # Both peers overflow in its last row. These are from its own page.
        micros = [1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000, None, 9089380393200000000]
        return pa.table({"a": pa.array(micros, pa.timestamp("us"))})
    if path.name != "enum.parquet":  # pyarrow leaves an enum as bytes.
        with contextlib.suppress(OSError, pa.ArrowException):
            return pq.ParquetFile(path, coerce_int96_timestamp_unit=int96_unit).read()
    return duckdb.read_parquet(str(path)).to_arrow_table()


class ParquetCase(Case):
    def written(self, table, name="t.parquet", **options):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), path, **options)
        return path

    def assert_same(self, found, wanted):
        found, wanted = columns_of(found), columns_of(wanted)
        self.assertEqual(list(found), list(wanted))
        for name, values in wanted.items():
            self.assertEqual(len(found[name]), len(values), name)
            row = next((row for row, value in enumerate(values) if found[name][row] != value), None)
            if row is not None:
                self.fail(f"{name}, row {row}: {found[name][row]!r} is not {values[row]!r}")


class Values(ParquetCase):
    @unittest.skipUnless(PUBLIC_FILES.is_dir(), "there is no ../shared/formats")
    def test_public_files(self):
        paths = sorted(PUBLIC_FILES.glob("parquet-*/**/*.parquet"))
        self.assertGreaterEqual(len(paths), 94)
        for path in paths:
            with self.subTest(path.name):
                found = table_of(dt.read(path))
                wanted = read_by_peer(path, "ns" if pa.timestamp("ns") in found.schema.types else "us")
                self.assert_same(found, wanted)
                self.assertEqual(dt.read(path).count(), len(wanted))

    def test_random_tables_from_pyarrow(self):
        for seed in range(60 * SEEDS):
            with self.subTest(seed):
                dice = random.Random(seed)
                table = random_table(dice, dice.choice((0, 1, 70, 400, 2500)), width=4, depth=dice.choice((0, 0, 1, 3)))
                path = self.written(table, **random_pyarrow_options(dice, table))
                engine = dt.engine(memory=dice.choice(("8MB", "512MB")), batch_size=dice.choice((5, 100, 2048)))
                self.assert_same(table_of(dt.read(path), engine=engine), table)

    def test_random_tables_from_duckdb_and_polars(self):
        path = self.folder / "t.parquet"
        for seed in range(30 * SEEDS):
            with self.subTest(seed):
                dice = random.Random(seed)
                table = random_table(dice, dice.choice((1, 70, 2500)), 4, dice.choice((0, 2)), COMMON_KINDS)
                codec = dice.choice(("uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"))
                if seed % 2:
                    options = f"compression {codec}, parquet_version {dice.choice(('v1', 'v2'))}, row_group_size 2048"
                    duckdb.from_arrow(table).query("t", f"copy t to '{path}' ({options})")
                    wanted = duckdb.read_parquet(str(path)).to_arrow_table()
                else:
                    size = dice.choice((100, 2**20))
                    polars.from_arrow(table).write_parquet(
                        path, compression=codec, data_page_size=size, row_group_size=999
                    )
                    wanted = pq.read_table(path)
                self.assert_same(table_of(dt.read(path)), wanted)

    def test_types_that_arrow_spells_otherwise(self):
        path = self.folder / "t.parquet"
        key = uuid.UUID(int=0xF123456789ABCDEF0123456789ABCDEF)
        duckdb.sql(f"""copy (select '{key}'::uuid as key, ' [1, "a"] '::json as doc, 'b'::enum('a', 'b') as kind,
            interval '14 months 3 days 4.005 seconds' as span, 18446744073709551615::ubigint as most) to '{path}'""")
        types = [kind for _, kind in dt.read(path).schema()]
        self.assertEqual(types, ["text", "json", "text", "interval", "decimal(20,0)"])
        spelled = dt.read(path).select("key", "doc::text as doc", "kind", "span::text as span", "most::text as most")
        wanted = [str(key), '[1, "a"]', "b", "1 year 2 months 3 days 00:00:04.005", str(2**64 - 1)]
        self.assertEqual(list(spelled.collect()[0].values()), wanted)

    def test_a_decimal_of_more_than_38_digits_is_exact_text(self):
        spelled = ["-" + "9" * 38 + "." + "9" * 38, "0." + "0" * 37 + "1", "0." + "0" * 38, None]
        path = self.written({"x": pa.array([each and Decimal(each) for each in spelled], pa.decimal256(76, 38))})
        self.assertEqual(table_of(dt.read(path))["x"].to_pylist(), spelled)

    def test_nanoseconds_are_kept_wherever_they_first_come(self):
        for row in (0, 5000):
            nanos = [1000] * row + [1001]
            columns = {"at": pa.array(nanos, pa.timestamp("ns")), "clock": pa.array(nanos, pa.time64("ns"))}
            path = self.written(columns, use_deprecated_int96_timestamps=True, use_dictionary=False)
            last = dt.read(path).select("at::text as at", "clock::text as clock").collect()[-1]
            self.assertEqual(last, {"at": "1970-01-01 00:00:00.000001001", "clock": "00:00:00.000001001"})
        with self.assertRaisesRegex(OSError, 'column "at".*nanoseconds.*`types`'):  # Its columns have been announced.
            table_of(dt.read(path).select("at"))
        kept = table_of(dt.read(path, types={"at": "timestamp_ns", "clock": "time"}))
        self.assertEqual(columns_of(kept), {"at": nanos, "clock": [1000] * len(nanos)})

    def test_int96_holds_the_last_day_of_9999(self):
        days = [datetime.datetime(9999, 12, 31, 23, 59, 59, 999999), datetime.datetime(1, 1, 1)]
        path = self.written({"at": days}, use_deprecated_int96_timestamps=True)
        self.assertEqual(table_of(dt.read(path))["at"].to_pylist(), days)

    def test_timezone_is_that_of_timestamps_not_in_utc(self):
        noon = datetime.datetime(2026, 7, 1, 12)
        path = self.written({"local": [noon], "utc": pa.array([noon], pa.timestamp("ms", "UTC"))})
        rows = dt.read(path, timezone="Europe/Berlin").filter("local < '2026-07-01 11:00'")
        self.assertEqual(table_of(rows).to_pylist(), [{"local": noon.replace(hour=10), "utc": noon}])

    def test_a_repeated_name_gets_a_number(self):
        path = self.written(pa.table([[1], [2], [3]], names=["a", "a", "a"]))
        self.assertEqual(dt.read(path).collect(), [{"a": 1, "a_2": 2, "a_3": 3}])


class Files(ParquetCase):
    def test_columns_match_by_name_and_widen(self):
        day = datetime.date(2026, 1, 2)
        self.written({"n": pa.array([1], pa.int8()), "at": [day], "s": [{"x": 1}], "z": [None]}, "d/1.parquet")
        self.written({"s": [{"y": "b", "x": 2.5}], "n": [Decimal("1.25")], "z": ["z"], "new": [True]}, "d/2.parquet")
        self.written({"at": [datetime.datetime(2026, 1, 2, 3)]}, "d/3.parquet")
        wanted = duckdb.sql(
            f"""select n, "at", s, z, new from read_parquet('{self.folder}/d/*', union_by_name = true)"""
        )
        found = table_of(dt.read(self.folder / "d").select("n", "at", "s", "z", "new"))
        self.assertEqual(duckdb.from_arrow(found).fetchall(), wanted.fetchall())

    def test_types_that_do_not_meet_need_to_be_given(self):
        self.written({"code": [7]}, "d/1.parquet")
        self.written({"code": ["x"]}, "d/2.parquet")
        with self.fails("bad_data", "2.parquet", '"code" is text, and int64', "`types`"):
            dt.read(self.folder / "d").count()
        self.assertEqual(dt.read(self.folder / "d", types={"code": "text"}).collect(), [{"code": "7"}, {"code": "x"}])
        with self.fails("bad_option", '"cod"', 'did you mean "code"'):
            dt.read(self.folder / "d/1.parquet", types={"cod": "text"}).count()

    def test_hive_folders_are_columns_and_are_skipped(self):
        table = pa.table({"n": range(100), "year": [2020 + n % 3 for n in range(100)], "city": ["a/b", None] * 50})
        pq.write_to_dataset(table, self.folder / "d", partition_cols=["year", "city"])
        self.file("d/_SUCCESS", "")
        self.assert_same(table_of(dt.read(self.folder / "d").sort("n")), table)
        one_year = dt.read(self.folder / "d").filter("year = 2021")
        self.assertEqual((one_year.count(), status_of(one_year)["read_row_groups"]), (33, 2))

    def test_a_key_that_only_some_files_hold_comes_from_the_folders_of_the_others(self):
        self.written({"n": [1], "year": [2020], "city": ["a"]}, "d/year=2020/city=a/0.parquet")
        self.written({"n": [2, 3]}, "d/year=2021/city=b%2Fc/0.parquet")
        self.written({"n": [4]}, "d/year=__HIVE_DEFAULT_PARTITION__/city=d/0.parquet")
        rows = dt.read(self.folder / "d")
        found = [tuple(row.values()) for row in rows.sort("n").collect()]
        self.assertEqual(found, [(1, 2020, "a"), (2, 2021, "b/c"), (3, 2021, "b/c"), (4, None, "d")])
        self.assertEqual(rows.filter("year = 2021").count(), 2)

    def test_an_integer_that_no_float_holds_does_not_meet_floats_unless_asked_to(self):
        self.written({"x": [2**53 + 1], "list": [[2**63 - 1]], "fits": [-(2**63)]}, "d/1.parquet")
        self.written({"x": [0.5], "list": [[0.5]], "fits": [0.5]}, "d/2.parquet")
        for name in ("x", "list"):
            with self.fails("bad_data", "1.parquet", "does not fit float64", "`types`"):
                dt.read(self.folder / "d").select(name).collect()
        asked = dt.read(self.folder / "d", types={"x": "float64"}).select("x", "fits")
        self.assertEqual(asked.collect(), [{"x": 2.0**53, "fits": -(2.0**63)}, {"x": 0.5, "fits": 0.5}])

    def test_row_groups_are_shared_among_tasks(self):
        for first in (0, 1000):
            self.written({"n": range(first, first + 1000)}, f"d/{first:04}.parquet", row_group_size=300)
        for tasks in (3, 8, 20):
            rows = dt.read(self.folder / "d").with_("partition_id() as task").collect(map_tasks=tasks)
            self.assertEqual([row["n"] for row in rows], list(range(2000)))
            self.assertEqual(len({row["task"] for row in rows}), min(tasks, 8))

    def test_a_pipe_and_a_compressed_file(self):
        path = self.written({"n": range(50_000)}, row_group_size=20_000)
        (self.folder / "t.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
        self.assertEqual(dt.read(self.folder / "t.gz").agg("sum(n) as n").collect(), [{"n": sum(range(50_000))}])
        command = [os.environ["DOVETAIL"], "-e", 'read("-"):filter("n >= 49998")']
        self.assertEqual(subprocess.check_output(command, input=path.read_bytes()), b"n\n49998\n49999\n")

    def test_text_that_starts_as_parquet_does_is_text(self):
        self.assertEqual(dt.read(self.file("t", "PAR1,PAR2\n1,2\n")).collect(), [{"PAR1": 1, "PAR2": 2}])


def clustered_table(dice, length):
    """Each column drifts, so that pages have ranges of their own."""

    def drifting(make, kind=None):
        start, values = dice.randrange(-20, 20), []
        for _ in range(length // 50):
            start += dice.randint(-8, 8)
            null_share = dice.choice((0, 0, 0, 0.1, 1))
            values += [None if dice.random() < null_share else make(start + dice.randrange(4)) for _ in range(50)]
        return pa.array(values, kind)

    epoch = datetime.datetime(2000, 1, 1)
    return pa.table({
        "id": range(length),
        "i": drifting(int, pa.int32()),
        "u": drifting(lambda n: n % 2**32, pa.uint32()),
        "big": drifting(lambda n: n % 2**64, pa.uint64()),
        "f": drifting(lambda n: float("nan") if dice.random() < 0.002 else n / 2),
        "d": drifting(lambda n: Decimal(n) / 4, pa.decimal128(dice.choice((9, 30)), 2)),
        "s": drifting(lambda n: "aé😀"[n // 20 % 3] + f"{n % 20:02}" + "x" * dice.choice((0, 80))),
        "day": drifting(lambda n: (epoch + datetime.timedelta(days=30 * n)).date()),
        "ts": drifting(lambda n: epoch + datetime.timedelta(hours=9 * n), pa.timestamp(dice.choice(("ms", "ns")))),
        "b": drifting(lambda n: n > 0),
        "nest": drifting(lambda n: {"tags": [str(n)] * (n % 4), "n": n}),
    })  # fmt: skip


def random_condition(dice, depth):
    if depth and dice.random() < 0.6:
        first, second = random_condition(dice, depth - 1), random_condition(dice, depth - 1)
        return dice.choice((f"({first} and {second})", f"({first} or {second})", f"not ({first})"))
    n = dice.randint(-30, 30)
    text = f"'{dice.choice('aé😀')}{dice.randrange(20):02}'"
    day = datetime.date(2000, 1, 1) + datetime.timedelta(days=n * dice.choice((1, 30)))
    subject, *constants = dice.choice((
        ("id", n * n, n * n + 99), ("i", n, n + 0.5), ("i", "d", "f"), ("u", n % 2**32, 5), ("big", n % 2**64, 5),
        ("f", n / 2, "'nan'::double"), ("d", n / 4, n), ("s", text, "'é'"), ("year(day)", 2000, 2001),
        ("day", f"date '{day}'", f"timestamp '{day} 01:00:00'"), ("ts", f"date '{day}'", f"timestamp '{day} 09:00:00'"),
        ("ts::date", f"date '{day}'", f"date '{day}'"), ("i::double", n, n), ("b", "true", "false"),
    ))  # fmt: skip
    first, second = dice.sample(constants, 2)
    sign = dice.choice(("=", "=", "<>", "<", "<=", ">", ">="))
    return dice.choice((
        f"{subject} {sign} {first}", f"{subject} {sign} {first}", f"{first} {sign} {subject}", f"{subject} is null",
        f"{subject} between {first} and {second}", f"{subject} in ({first}, {second})", f"s like {text[:-2]}%'",
    ))  # fmt: skip


def random_path(dice, path, kind):
    """An expression that looks at some part of a nested column."""
    if not pa.types.is_nested(kind) or dice.random() < 0.15:
        return path
    if dice.random() < 0.2:
        return f"{path} is null" if pa.types.is_struct(kind) else f"len({path})"
    if pa.types.is_struct(kind):
        field = dice.choice(list(kind))
        return random_path(dice, f"{path}.{field.name}", field.type)
    if pa.types.is_map(kind):
        return random_path(dice, f"{path}['key 1']", kind.item_type)
    return random_path(dice, f"{path}[{dice.choice((1, 2, -1))}]", kind.value_type)


class Skipping(ParquetCase):
    def test_random_paths_give_what_they_do_in_the_whole_value(self):
        for seed in range(40 * SEEDS):
            dice = random.Random(seed)
            table = random_table(dice, 60, 6, 4, (pa.int64(), pa.string()))
            path = self.written(table, **random_pyarrow_options(dice, table))
            fields = dice.choices(list(table.schema), k=8)
            paths = [f"{random_path(dice, field.name, field.type)} as p{at}" for at, field in enumerate(fields)]
            with self.subTest(seed=seed, paths=paths):
                self.assert_same(table_of(dt.read(path).select(*paths)), table_of(dt.from_(table).select(*paths)))

    def test_random_filters_keep_the_rows_that_duckdb_does(self):
        skipped = {"skipped_row_groups": 0, "skipped_pages": 0}
        for seed in range(6 * SEEDS):
            dice = random.Random(seed)
            table = clustered_table(dice, 1500)
            path = self.written(
                table, **random_pyarrow_options(dice, table) | {"row_group_size": 500, "data_page_size": 1}
            )
            if seed % 6 == 4:
                dt.read(path).write(path, row_group_rows=100)
            if seed % 6 == 5:
                polars.from_arrow(table).write_parquet(path, row_group_size=200, data_page_size=100)
            with duckdb.connect() as peer:
                peer.from_arrow(table).create("t")
                peer.sql("pragma disable_optimizer")
                for _ in range(25):
                    condition = random_condition(dice, 2)
                    with self.subTest(seed=seed, condition=condition):
                        ids = [
                            each for (each,) in peer.sql(f"select id from t where {condition} order by id").fetchall()
                        ]
                        kept = dt.read(path).filter(condition)
                        self.assert_same(table_of(kept), table.take(pa.array(ids, pa.int64())))
                        status = status_of(kept.select("id"))
                        skipped = {key: count + status[key] for key, count in skipped.items()}
        self.assertGreater(min(skipped.values()), 50)

    def test_the_nulls_that_polars_counts_twice_skip_nothing(self):
        path = self.folder / "t.parquet"
        for nulls in (10, 20, 25, 50):
            frame = polars.DataFrame({"x": [None] * nulls + [float("nan"), 1.0] * (100 - nulls // 2)})[:200]
            frame.with_columns(n=polars.col("x").is_nan().cast(polars.Int32)).write_parquet(path, data_page_size=100)
            counts = [dt.read(path).filter(f"{name} is not null").count() for name in "xn"]
            self.assertEqual(counts, [200 - nulls] * 2)

    def test_the_pages_that_polars_leaves_out_of_its_bounds_are_read(self):
        path = self.folder / "t.parquet"
        for kind in (polars.Float32, polars.Float64):
            values = polars.Series([float("nan"), *map(float, range(1, 1000))], dtype=kind)
            polars.DataFrame({"x": values}).write_parquet(path, data_page_size=100)
            self.assertEqual([dt.read(path).filter(test).count() for test in ("x < 4", "x = 2")], [3, 1])

    def test_the_status_and_the_plan_count_what_is_skipped(self):
        columns = {"n": range(10_000), "word": [f"w{n:05}" for n in range(10_000)]}
        rows = dt.read(self.written(columns, row_group_size=1000, max_rows_per_page=100, write_page_index=True))
        for condition in ("n = 4321", "word like 'w043%'", "n > 4300 and n < 4350.5", "n in (4321, 4322, 99999)"):
            with self.subTest(condition):
                status = status_of(rows.filter(condition))
                self.assertEqual(
                    [status[key] for key in ("read_row_groups", "skipped_row_groups", "skipped_pages")], [1, 9, 18]
                )
                self.assertIn(
                    "skipping 9 of 10 row groups and 18 pages by their statistics", rows.filter(condition).explain()
                )
        self.assertEqual(status_of(rows.limit(1500))["read_row_groups"], 2)

    def test_the_plan_has_the_rows_that_the_footers_count(self):
        path = self.written({"text": [f"{n:0500}" for n in range(300)]})
        self.assertIn("scan 1 of 1 columns (about 600 rows)", dt.read([path, path]).explain())

    def test_what_is_not_used_is_not_read(self):
        columns = {
            "n": range(100),
            "bad": range(100),
            "s": [{"good": n, "bad": n, "list": [{"good": n, "bad": n}]} for n in range(100)],
        }
        path = self.written(columns)
        data, group = bytearray(path.read_bytes()), pq.read_metadata(path).row_group(0)
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.path_in_schema.endswith("bad"):
                data[chunk.dictionary_page_offset : chunk.data_page_offset + 9] = b"\xff" * (
                    chunk.data_page_offset + 9 - chunk.dictionary_page_offset
                )
        path.write_bytes(data)
        self.assertEqual(dt.read(path).count(), 100)
        used = dt.read(path).filter("s.good = 7 and s is not null").select("n", "s.list[1].good as good")
        self.assertEqual(used.collect(), [{"n": 7, "good": 7}])
        for expression in ("bad", "s", "s.list[1]"):
            with self.fails("corrupt", "t.parquet: column"):
                dt.read(path).select(expression).collect()


class Memory(ParquetCase):
    def assert_reads_in_8mb(self, path, table):
        found = table_of(dt.read(path), engine=dt.engine(memory="8MB"))
        self.assertTrue(found.equals(table))

    def test_pages_of_many_megabytes(self):
        table = duckdb.sql("""select n, n * 0.37::double as f, md5(n::text) as hash,
            case when n % 3 > 0 then [n, n] end as pair from range(400_000) r(n)""").to_arrow_table()
        table = table.cast(pa.schema([*list(table.schema)[:3], ("pair", pa.list_(pa.int64()))]))
        encodings = {"n": "DELTA_BINARY_PACKED", "f": "BYTE_STREAM_SPLIT", "hash": "DELTA_BYTE_ARRAY"}
        for codec, chosen in (("snappy", None), ("zstd", encodings), ("none", encodings)):
            with self.subTest(codec):
                sizes = {"data_page_size": 2**30, "max_rows_per_page": 2**30}
                path = self.written(table, compression=codec, use_dictionary=False, column_encoding=chosen, **sizes)
                self.assert_reads_in_8mb(path, table)
        self.assertEqual(status_of(dt.read(path).agg("max(hash)"))["spill"]["bytes"], 0)

    def test_dictionaries_that_fit_only_one_at_a_time(self):
        columns = ", ".join(
            f"hash(n, {c}) // 2 % 50_000 || ' of a long name' as s{c},"
            f"nullif((hash(n, {c}) % 99_999)::bigint, 7) as n{c}"
            for c in range(5)
        )
        table = duckdb.sql(f"select {columns} from range(100_000) r(n)").to_arrow_table()
        self.assert_reads_in_8mb(self.written(table), table)

    def test_tasks_take_turns_to_load_their_dictionaries(self):
        words = [f"{n * 7919:036}" for n in range(40_000)]
        path = self.written({"word": words}, compression="zstd", dictionary_pagesize_limit=2**21)
        rows = dt.read([path] * 8).repartition(2, "word").agg("count(word) as n", "max(word) as last")
        found = rows.collect(engine=dt.engine(memory="8MB"), mode="pipelined", map_tasks=8)
        self.assertEqual(found, [{"n": 8 * len(words), "last": words[-1]}])

    def test_thousands_of_columns(self):
        numbers = pa.array(range(600))
        table = pa.table({f"c{c}": numbers if c % 2 else numbers.cast(pa.string()) for c in range(2000)})
        path = self.written(table, row_group_size=500)
        engine = dt.engine(memory="8MB")
        dt.read(path).write(self.folder / "t.csv", engine=engine)
        lines = (self.folder / "t.csv").read_text().replace('"', "").splitlines()
        self.assertTrue(lines[1:] == [",".join([str(n)] * 2000) for n in range(600)])

    def test_a_thousand_columns_of_text_leave_room_for_a_sort(self):
        draw = random.Random(1).random
        table = pa.table({f"c{c}": [str(draw()) for _ in range(400)] for c in range(1000)})
        found = table_of(dt.read(self.written(table, compression="gzip")).sort("c5"), engine=dt.engine(memory="8MB"))
        self.assertTrue(found.equals(table.sort_by("c5")))

    def test_long_values_among_short_ones(self):
        texts = ["x"] * 20_000 + ["y" * 100_000] * 200 + ["z" * 900_000]
        table = pa.table({"n": range(len(texts)), "text": texts})
        for use_dictionary in (False, True):
            self.assert_reads_in_8mb(self.written(table, use_dictionary=use_dictionary), table)

    def test_what_cannot_fit_says_how_much_it_takes(self):
        words = pa.array(range(400_000)).cast(pa.string())
        for columns, part in (
            ({"x": words}, "its dictionary"),
            ({"x": ["x" * 2**21]}, "a row"),
            ({"x": [[1.5] * 200_000]}, "a row"),
        ):
            path = self.written(columns, dictionary_pagesize_limit=2**30)
            with self.fails("no_memory", 't.parquet: column "x"', part, "`memory` of at least") as caught:
                dt.read(path).agg("count(x)").collect(engine=dt.engine(memory="8MB"))
            if part == "its dictionary":
                needed = str(caught.exception).split("at least ")[1].split(";")[0]
                self.assertEqual(len(table_of(dt.read(path), engine=dt.engine(memory=needed))), len(words))
