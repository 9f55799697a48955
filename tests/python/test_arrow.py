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
        frame = polars.DataFrame({"a": [1], "tags": [[1, 2]]})
        with self.fails("bad_data", '"tags"', "before handing the data over, drop the column"):
            dt.from_(frame).select("a").collect()
        self.assertEqual(dt.from_(frame.drop("tags")).collect(), [{"a": 1}])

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
