"""Arrow in and out, against pyarrow, Polars and DuckDB."""

import datetime

import dovetail as dt
import duckdb
import pandas
import polars
import pyarrow
from support import Case

COLUMNS = {
    "flag": [True, None, False] * 2000,
    "n": [1, None, -(2**63)] * 2000,
    "real": [0.5, None, 1e300] * 2000,
    "text": ["", None, "longer than twelve bytes, é"] * 2000,
    "bytes": [b"\xff", None, b""] * 2000,
    "day": [datetime.date(2026, 1, 31), None, datetime.date(1900, 1, 1)] * 2000,
}


class Arrow(Case):
    def test_tables_go_in_and_can_be_read_again(self):
        wanted = pyarrow.table(COLUMNS).slice(1).to_pylist()
        for data in (pyarrow.table(COLUMNS).slice(1), polars.DataFrame(COLUMNS).slice(1)):
            dataset = dt.from_(data)
            self.assertEqual((dataset.collect(), dataset.count()), (wanted, len(wanted)))

    def test_datasets_come_out_through_python_functions(self):
        dataset = dt.from_(COLUMNS).map(dict)
        self.assertEqual(pyarrow.table(dataset).to_pydict(), COLUMNS)
        self.assertEqual(polars.DataFrame(dataset).to_dict(as_series=False), COLUMNS)
        self.assertEqual(duckdb.from_arrow(dataset).count("n").fetchone(), (4000,))

    def test_no_rows_keep_their_columns(self):
        table = pyarrow.table(dt.from_(pyarrow.table(COLUMNS).slice(0, 0)).select("n", "day"))
        self.assertEqual((table.num_rows, table.schema.types), (0, [pyarrow.int64(), pyarrow.date32()]))

    def test_one_dataset_may_feed_another_of_the_same_engine(self):
        reader = pyarrow.RecordBatchReader.from_stream(dt.range(5000))
        dataset = dt.from_(reader)
        self.assertEqual(dataset.count(), 5000)
        with self.fails("misuse", "only once"):
            dataset.count()

    def test_failures_cross_in_both_directions(self):
        with self.assertRaisesRegex(OSError, "ZeroDivisionError"):
            pyarrow.table(dt.range(5000).map(lambda row: {"n": 1 // (row["id"] - 4000)}))
        with self.assertRaisesRegex(Exception, "absent.csv"):
            polars.DataFrame(dt.read("absent.csv"))

        def batches():
            raise ValueError("the producer broke")
            yield

        with self.fails("host_error", "the producer broke"):
            dt.from_(pyarrow.RecordBatchReader.from_batches(pyarrow.schema([("n", "int64")]), batches())).count()
        with self.fails("bad_data", '"span"'):
            dt.from_(pyarrow.table({"span": [pyarrow.MonthDayNano([1, 2, 3])]})).count()

    def test_an_unsupported_column_must_go_before_the_data_is_handed_over(self):
        table = pyarrow.table({"a": [1], "runs": pyarrow.RunEndEncodedArray.from_arrays([1], [2])})
        with self.fails("bad_data", '"runs"', "before handing the data over, drop the column"):
            dt.from_(table).select("a").collect()
        self.assertEqual(dt.from_(table.drop("runs")).collect(), [{"a": 1}])

    def test_progress_is_the_share_of_a_tables_rows_that_were_read(self):
        seen = []
        for make in (pyarrow.table, pyarrow.record_batch, polars.DataFrame, pandas.DataFrame):
            seen.clear()
            with dt.from_(make({"n": range(100_000)})).filter(seen.append).start(collect=True) as job:
                while len(seen) < 50_000:
                    self.assertFalse(job.step(0))
                self.assertAlmostEqual(job.progress(), len(seen) / 100_000, delta=0.1, msg=make)

    def test_a_query_is_not_run_to_learn_its_length(self):
        dataset = dt.from_(duckdb.sql("select 1 as height, 2 as num_rows where error('it ran')"))
        with self.fails("host_error", "it ran"):
            dataset.count()

    def test_a_stream_that_is_dropped_during_an_exception_frees_its_job(self):
        engine = dt.engine()
        with self.assertRaises(ZeroDivisionError):
            print(dt.range(10**15).batches(engine=engine).__arrow_c_stream__(), 1 // 0)
        self.assertTrue(dt.step(1, engine))


def total_in_duckdb(data):
    return duckdb.sql("select sum(id) from data").fetchone()[0]


CONSUMERS = {
    "duckdb.sql": total_in_duckdb,
    "duckdb.execute": lambda data: duckdb.execute("select sum(id) from data").fetchone()[0],
    "duckdb.from_arrow": lambda data: duckdb.from_arrow(data).sum("id").fetchone()[0],
    "duckdb.register": lambda data: duckdb.connect().register("t", data).sql("select sum(id) from t").fetchone()[0],
    "polars": lambda data: polars.DataFrame(data)["id"].sum(),
    "pyarrow": lambda data: sum(pyarrow.table(data)["id"].to_pylist()),
    "pandas": lambda data: pandas.DataFrame.from_arrow(data)["id"].sum(),
}
IDS = range(10_000)


class Consumers(Case):
    def test_each_gets_every_row_of_one_job(self):
        seen = []

        def note(row):
            seen.append(row["id"])
            return row

        for name, total in CONSUMERS.items():
            for kind, data in {
                "dataset": dt.range(len(IDS)).map(note),
                "aggregate": dt.range(len(IDS)).map(note, schema="*").agg("sum(id) as id"),
                "iterator": dt.from_(note({"id": n}) for n in IDS),
                "batches": dt.range(len(IDS)).map(note).batches(),
                "rows": dt.range(len(IDS)).map(note).rows(),
            }.items():
                with self.subTest(name, kind=kind):
                    seen.clear()
                    self.assertEqual(total(data), sum(IDS))
                    self.assertEqual(seen, list(IDS))

    def test_duckdb_reads_standard_input(self):
        code = "import duckdb, dovetail as dt; g = dt.read('-'); print(duckdb.sql('select sum(n) from g').fetchall())"
        self.assertEqual(self.run_python(code, input="n\n1\n2\n"), "[(3,)]\n")

    def test_python_exits_while_a_consumer_is_reading_ahead(self):
        code = """import pyarrow.dataset, threading, dovetail as dt
is_reading = threading.Event()
def keep(row):
    if row["id"] > 50_000:
        is_reading.set()
    return row["id"] < 10_000
rows = pyarrow.RecordBatchReader.from_stream(dt.range(10**15).filter(keep))
scan = pyarrow.dataset.Scanner.from_batches(rows).to_reader()
print(scan.read_next_batch()["id"][0], is_reading.wait())"""
        self.assertEqual(self.run_python(code, timeout=20), "0 True\n")

    def test_a_schema_computes_no_row_and_leaves_no_job(self):
        seen, engine = [], dt.engine()
        dataset = dt.range(10**15).filter(seen.append).agg("count(*) as n")
        for data in (dataset, dataset.batches(engine=engine)):
            self.assertEqual(pyarrow.schema(data), pyarrow.schema({"n": pyarrow.int64()}))
        self.assertEqual((seen, dt.step(0)), ([], (True, "done")))

    def test_streams_that_are_not_read_take_no_rows(self):
        for finish in (total_in_duckdb, lambda batches: sum(sum(batch["id"]) for batch in batches)):
            batches = dt.range(len(IDS)).batches()
            for _ in range(3):
                self.assertEqual(pyarrow.RecordBatchReader.from_stream(batches).schema.names, ["id"])
            self.assertEqual(finish(batches), sum(IDS))

    def test_batches_are_never_split_between_consumers(self):
        batches = dt.range(len(IDS)).batches()
        first, second = (pyarrow.RecordBatchReader.from_stream(batches) for _ in range(2))
        count = first.read_next_batch().num_rows
        with self.assertRaisesRegex(OSError, "only once"):
            second.read_all()
        self.assertEqual(count + first.read_all().num_rows, len(IDS))
        with self.assertRaisesRegex(Exception, "only once"):
            total_in_duckdb(batches)

    def test_the_rest_of_an_iterator_is_whole_or_refused(self):
        batches, rows = dt.range(len(IDS)).batches(), dt.range(len(IDS)).rows()
        self.assertEqual(sum(next(batches)["id"]) + total_in_duckdb(batches), sum(IDS))
        next(rows)
        with self.fails("misuse", "in the middle of a batch"):
            pyarrow.table(rows)

    def test_the_schema_has_the_types_of_late_values(self):
        path = self.file("late.csv", "id\n" + "1\n" * 2_000_000 + "0.5\n")
        for name, total in CONSUMERS.items():
            self.assertEqual(total(dt.read(path).agg("sum(id) as id")), 2_000_000.5, name)

    def test_a_query_runs_again_unless_the_columns_have_changed(self):
        query = duckdb.from_arrow(dt.read(self.file("n.csv", "n\n1\n")))
        self.assertEqual(query.fetchall(), [(1,)])
        self.file("n.csv", "n\n2\n3\n")
        self.assertEqual(query.fetchall(), [(2,), (3,)])
        self.file("n.csv", "n\n0.5\n")
        with self.assertRaisesRegex(Exception, r"as \(n int64\), and they are now \(n decimal\(\d+,1\)\)"):
            query.fetchall()

    def test_a_relation_is_refused_to_a_query_of_its_own_connection(self):
        code = """import duckdb, dovetail as dt
dt._duckdb.PATIENCE_SECONDS = 0.1
g = dt.from_(duckdb.sql("from range(5000)"))
for data in (g, g.batches(), dt.from_(g), dt.range(1).select("id as range").union(g)):
    try:
        duckdb.sql("from data").fetchall()
    except Exception as error:
        print("duckdb.cursor()" in str(error))"""
        self.assertEqual(self.run_python(code, timeout=120), "True\n" * 4)

    def test_a_relation_serves_any_other_consumer(self):
        query = f"select range as id from range({len(IDS)})"
        self.assertEqual(total_in_duckdb(dt.from_(duckdb.cursor().sql(query))), sum(IDS))
        self.assertEqual(CONSUMERS["polars"](dt.from_(duckdb.sql(query))), sum(IDS))
