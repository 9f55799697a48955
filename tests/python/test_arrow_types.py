"""Each type through Arrow and back, with no value changed."""

import datetime
import random
from decimal import Decimal

import dovetail as dt
import duckdb
import polars
import pyarrow as pa
from random_arrays import random_table
from support import Case, examples_of


def passed(data, **options):
    table = pa.table(dt.from_(data).batches(**options))
    table.validate(full=True)
    return table


class Types(Case):
    def test_random_tables_come_back_as_they_were(self):
        for seed in range(150):
            with self.subTest(seed):
                dice = random.Random(seed)
                given, schema, columns = random_table(dice, dice.choice((0, 1, 9, 70)), width=3, depth=4)
                table = passed(given, engine=dt.engine(batch_size=32))
                self.assertEqual(table.schema, schema)
                self.assertEqual(table.to_pydict(), columns)

    def test_they_outlast_a_shuffle_through_the_disk_and_a_file(self):
        given, schema, columns = random_table(random.Random(0), 300, width=30, depth=3)
        dt.from_(given).repartition(5, given.column_names).sort("id").write(self.folder / "t.dvt", shuffle_to_disk=True)
        table = pa.table(dt.read(self.folder / "t.dvt"))
        self.assertEqual((table.schema, table.to_pydict()), (schema, columns))

    def test_duckdb_gets_back_what_it_gave(self):
        query = """select (n / 8)::decimal(12, 3) as money, n::hugeint * 999999999999999999 * 1000 as huge,
            18446744073709551615::ubigint - n::ubigint as unsigned, time '01:02:03' + to_microseconds(n) as clock,
            to_months(n::int) + to_minutes(n % 1440) as span, make_timestamp_ns(n * 1000000007) as moment,
            [n, null, nullif(n % 3, 0)]::bigint[3] as triple,
            case when n % 5 > 0 then {'tags': range(n % 4), 'prices': map {'k' || n: [1.5, null]}} end as nest
            from range(5000) r(n)"""
        table = passed(duckdb.connect().sql(query))
        wanted = duckdb.sql(f"select * replace (triple::bigint[] as triple) from ({query})")
        self.assertTrue(duckdb.from_arrow(table).fetchall() == wanted.fetchall())

    def test_polars_gets_back_what_it_gave(self):
        n = polars.when(polars.col("n") % 7 > 0).then("n")
        frame = polars.DataFrame({"n": range(5000)}).select(
            money=n.cast(polars.Decimal(12, 2)) / 4,
            hashed=n.hash(),
            clock=(n * 1000).cast(polars.Time),
            pair=polars.concat_arr(n, n + 1),
            nest=polars.struct(
                tags=polars.int_ranges(n % 4), kind=(n % 3).cast(polars.String).cast(polars.Categorical)
            ),
        )[11:4000]
        self.assertEqual(polars.DataFrame(dt.from_(frame)).rows(), frame.rows())

    def test_a_decimal_of_256_bits_keeps_its_value_or_is_refused(self):
        for given, kept, fitting, beyond in (
            (pa.decimal256(76, 38), pa.decimal128(38, 18), "-12.000000000000000001", "1e-19"),
            (pa.decimal256(50, 2), pa.decimal128(38, 2), "9" * 36 + ".99", "1e36"),
            (pa.decimal256(50, 0), pa.decimal128(38, 0), "-1", str(2**128 + 1)),
            (pa.decimal256(40, -30), pa.decimal128(38, 0), "-99e36", "1e38"),
        ):
            table = pa.table({"d": pa.array([Decimal(fitting), Decimal(beyond)], given)})
            self.assertEqual(passed(table[:1]), pa.table({"d": pa.array([Decimal(fitting)], kept)}))
            with self.fails("overflow", 'column "d": row 1', f"more digits than decimal(38,{kept.scale})"):
                dt.from_(table).count()

    def test_a_fault_inside_a_nested_value_names_its_row(self):
        for kind, fine, faulty, reason in (
            (pa.json_(), "1", "{", "is not JSON"),
            (pa.time64("ns"), 1000, 1001, "finer than a microsecond"),
        ):
            column = pa.ListArray.from_arrays([0, 1, 2], pa.array([fine, faulty], kind))
            with self.fails("bad_data", 'column "c": row 1', reason):
                dt.from_(pa.table({"c": column})).count()

    def test_the_end_of_the_day_is_not_given_as_its_start(self):
        self.assertEqual(pa.table(dt.range(1).select("'23:59:59'::time"))[0][0].as_py(), datetime.time(23, 59, 59))
        with self.assertRaisesRegex(OSError, 'column "t": the time 24:00:00'):
            pa.table(dt.range(1).select("'24:00:00'::time as t"))

    def test_a_type_may_be_nested_64_deep(self):
        kind, value = pa.int64(), 1
        for _ in range(62):  # pyarrow's own limit.
            kind, value = pa.list_(kind), [value, None]
        table = pa.table({"c": pa.array([value], kind)})
        self.assertEqual(passed(table), table)
        with self.fails("bad_data", 'column "c"', "nested 64 deep"):
            dt.from_(pa.table({"c": pa.nulls(1, pa.list_(pa.list_(pa.list_(kind))))})).count()

    def test_long_lists_pass_within_a_small_budget(self):
        sizes = [150_000 if row % 10 == 0 else 3000 for row in range(100)]
        numbers = pa.array(range(2**20, 2**20 + 150_000))
        table = pa.table({"id": range(100), "c": pa.ListViewArray.from_arrays([0] * 100, sizes, numbers)})
        rows = pa.table(dt.from_(table).sort("id desc").batches(engine=dt.engine(memory="8MB")))
        self.assertEqual([row.values for row in rows["c"]], [numbers[:size] for size in reversed(sizes)])

    def test_a_list_beyond_the_budget_is_refused_without_reading_it(self):
        nulls = pa.Array.from_buffers(pa.null(), 10**15, [None])
        with self.fails("no_memory", 'column "c": row 0', "an eighth of the memory option"):
            dt.from_(pa.table({"c": pa.LargeListArray.from_arrays([0, len(nulls)], nulls)})).count()

    def test_the_examples_of_the_manual_print_what_it_says(self):
        examples = list(examples_of("arrow.md"))
        self.assertTrue(examples)
        for code, printed in examples:
            self.assertEqual(self.run_python(code), printed)
