"""The frames of pandas, and the values of pandas and NumPy."""

import datetime
from decimal import Decimal

import dovetail as dt
import numpy as np
import pandas as pd
import polars
import pyarrow
from support import Case, column


class Frames(Case):
    def test_a_frame_goes_in_and_comes_out(self):
        frame = pd.DataFrame({"n": [1, 2], "text": ["a", None]})
        pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(dt.from_(frame)), frame)
        pd.testing.assert_frame_equal(pyarrow.table(dt.from_(frame)).to_pandas(), frame)

    def test_nanoseconds_decimals_times_and_nested_values_come_back(self):
        frame = pd.DataFrame(
            {
                "moment": pd.to_datetime(["2025-01-01 00:00:00.123456789", None]),
                "price": [Decimal("89.90"), None],
                "clock": [datetime.time(9, 30), None],
                "tags": [["a", "b"], None],
                "user": [{"name": "Ada", "paid": Decimal("0.10")}, None],
            }
        )
        pd.testing.assert_frame_equal(pd.DataFrame.from_arrow(dt.from_(frame)), frame)

    def test_whole_microseconds_in_a_column_of_nanoseconds_reach_python_as_datetimes(self):
        moment = datetime.datetime(2025, 1, 1, 8, 0, 0, 5)
        rows = dt.from_(pd.DataFrame({"t": pd.Series([moment], dtype="datetime64[ns]")}))
        self.assertEqual(rows.filter("t = ?", moment).collect(), [{"t": moment}])
        self.assertEqual(pd.DataFrame.from_arrow(rows.select("t::timestamp as t"))["t"].dtype, "datetime64[us]")

    def test_a_duration_comes_back_by_its_microseconds(self):
        frame = pd.DataFrame({"span": pd.to_timedelta(["-1 days 02:00:00.000001", None]).as_unit("us")})
        counts = pyarrow.table(dt.from_(frame).select("epoch_us(span) as span"))
        pd.testing.assert_frame_equal(counts.cast(pyarrow.schema({"span": pyarrow.duration("us")})).to_pandas(), frame)

    def test_an_unnamed_index_is_no_column(self):
        for index in (None, [0, 5, 6, 9], list("wxyz"), pd.MultiIndex.from_product([[1, 2], [3, 4]])):
            frame = pd.DataFrame({"a": [1, 1, 2, 1]}, index=index)
            self.assertEqual(dt.from_(frame).distinct().sort("a").collect(), frame.drop_duplicates().to_dict("records"))

    def test_a_named_index_is_a_column(self):
        half_named = pd.MultiIndex.from_arrays([[7, 8], [0, 1]], names=[None, "k"])
        for index in (pd.RangeIndex(2, name="k"), pd.Index([0, 1], name="k"), half_named):
            frame = pd.DataFrame({"a": [5, 6]}, index=index)
            self.assertEqual(dt.from_(frame).collect(), [{"k": 0, "a": 5}, {"k": 1, "a": 6}])
            self.assertEqual(list(frame.columns), ["a"])

    def test_an_index_may_share_a_columns_name_only_with_its_values(self):
        frame = pd.DataFrame({"a": [5, 9]})
        self.assertEqual(dt.from_(frame.set_index("a", drop=False)).collect(), frame.to_dict("records"))
        with self.fails("bad_data", '"a"', "rename one"):
            dt.from_(frame.rename_axis("a")).collect()

    def test_a_period_is_refused_until_it_is_text(self):
        frame = pd.DataFrame({"month": pd.period_range("2025-01", periods=2, freq="M")})
        with self.fails("bad_data", '"month"', "pandas.period", "make it text"):
            dt.from_(frame).collect()
        self.assertEqual(column(dt.from_(frame.astype(str)), "month"), ["2025-01", "2025-02"])


class Values(Case):
    def test_scalars_are_their_plain_values_in_rows_and_in_expressions(self):
        for given, plain in (
            (pd.Timestamp("2025-01-01 00:00:00.123456000"), datetime.datetime(2025, 1, 1, 0, 0, 0, 123456)),
            (pd.Timestamp("2025-01-01 12:00+02:00"), datetime.datetime(2025, 1, 1, 10)),
            (pd.Timestamp("1500-01-01"), datetime.datetime(1500, 1, 1)),
            (np.datetime64("1969-12-31T23:59:59.999999000"), datetime.datetime(1969, 12, 31, 23, 59, 59, 999999)),
            (np.datetime64("2025-01-01T08"), datetime.datetime(2025, 1, 1, 8)),
            (np.datetime64("2025-01-31"), datetime.date(2025, 1, 31)),
            (np.bool_(True), True),
            (np.uint8(200), 200),
            (np.float32(0.5), 0.5),
            (np.array(7), 7),
        ):
            with self.subTest(given):
                rows = dt.from_([{"v": given}]).filter("v = ?", given)
                self.assertEqual([(type(v), v) for v in column(rows, "v")], [(type(plain), plain)])

    def test_arrays_and_lists_of_scalars_are_columns(self):
        columns = {"n": np.arange(2), "x": [np.float32(0.5), np.int8(1)], "b": np.array([True, False])}
        self.assertEqual(dt.from_(columns).collect(), [{"n": 0, "x": 0.5, "b": True}, {"n": 1, "x": 1.0, "b": False}])

    def test_missing_values_are_null(self):
        for missing in (pd.NA, pd.NaT, np.datetime64("NaT", "ns"), np.timedelta64("NaT", "s"), np.ma.masked):
            with self.subTest(missing):
                rows = dt.from_([{"v": missing, "j": [missing]}]).filter("? is null", missing)
                self.assertEqual(rows.collect(), [{"v": None, "j": [None]}])

    def test_a_time_finer_than_a_microsecond_keeps_its_digits(self):
        text = "2025-01-01T00:00:00.123456789"
        for moment in (pd.Timestamp(text), np.datetime64(text)):
            for rows in ([{"t": moment}], {"t": np.array([moment])}, {"t": pd.Series([moment])}):
                self.assertEqual(dt.from_(rows).schema(), [("t", "timestamp_ns")])
                self.assertEqual(column(dt.from_(rows).filter("t = ?", moment), "t"), [text.replace("T", " ")])

    def test_other_scalars_that_no_column_holds_are_refused(self):
        far, long = np.datetime64("12000-01-01"), np.longdouble(1)
        for value in (far, pd.Timestamp(far), np.timedelta64(5, "ns"), pd.Timedelta(5), long, [long], np.complex64(1)):
            with self.subTest(value), self.fails("bad_data", 'column "v"'):
                dt.from_([{"v": value}]).collect()

    def test_times_in_arrays_never_become_integers(self):
        times = np.array(["2025-01-01", "NaT"], "datetime64[ns]")
        for values in (times, pd.Series(times)):
            self.assertEqual(column(dt.from_({"t": values}), "t"), [datetime.datetime(2025, 1, 1), None])
        records = np.rec.fromarrays([times])
        self.assertEqual(column(dt.from_({"r": records}), "r"), [["2025-01-01 00:00:00"], [None]])

    def test_in_takes_any_collection_of_one_dimension(self):
        for make in (np.array, pd.Series, pd.Index, pd.array, polars.Series, pyarrow.array, frozenset):
            with self.subTest(make):
                self.assertEqual(column(dt.range(5).filter("id in ?", make([1, 3]))), [1, 3])
        self.assertEqual(column(dt.range(5).filter("id in ?", {2: "a"}.keys())), [2])
        self.assertEqual(column(dt.range(5).filter("id in ?", np.array([]))), [])
        for table in (np.array([[1], [3]]), pd.DataFrame({1: [3]})):
            with self.fails("misuse", "cannot be of the type"):
                dt.range(5).filter("id in ?", table)

    def test_the_package_imports_neither(self):
        code = """import sys, dovetail as dt
dt.from_(dt.from_({"a": [bytearray(1)]})).filter("1 in ?", [1]).collect()
print({"numpy", "pandas"} & set(sys.modules))"""
        self.assertEqual(self.run_python(code), "set()\n")
