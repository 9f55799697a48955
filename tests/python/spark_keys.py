"""Keys in Spark's SQL, the same keys for Arrow, and what Spark's `hash` gives. test_spark.py checks the record."""

import datetime
import math
from decimal import Decimal

import pyarrow as pa


def decimal(text, precision, scale):
    return f"cast('{text}' as decimal({precision},{scale}))", pa.array([Decimal(text)], pa.decimal128(precision, scale))


ORDER = pa.struct({"day": pa.date32(), "paid": pa.bool_(), "prices": pa.list_(pa.decimal128(20, 1))})

KEYS = [
    (*decimal("12.50", 4, 2), -524872140),
    (*decimal("-" + "9" * 18, 18, 0), 1962370902),
    (*decimal("0", 19, 2), -783713497),
    (*decimal("1.27", 19, 2), 1185089389),
    (*decimal("1.28", 19, 2), -544401882),
    (*decimal("-1.28", 19, 2), 775851899),
    (*decimal("-1.29", 19, 2), -771458971),
    (*decimal("-" + "9" * 28 + "." + "9" * 10, 38, 10), 1400911110),
    ("cast('18446744073709551615' as decimal(20,0))", pa.array([2**64 - 1], pa.uint64()), -853727376),
    ("time '12:34:56.789012'", pa.array([datetime.time(12, 34, 56, 789012)]), -1863542701),
    ("interval '-3 04:05:06.5' day to second", pa.array([-datetime.timedelta(3, 14706.5)]), 1081087529),
    ("interval '31' day", pa.array([(1, 1, 0)], pa.month_day_nano_interval()), -118282268),
    ("timestamp_micros(-2)", pa.array([-1001], pa.timestamp("ns")), -981642528),
    ("array(1L, null, -300L)", pa.array([[1, None, -300]]), 1300351079),
    ("array()", pa.array([[]]), 42),
    ("array(double('nan'), -0.0d, 0.5d)", pa.array([[-math.nan, -0.0, 0.5]]), 631862611),
    (
        "array(array('a', 'é🐎 and a longer text'), null)",
        pa.array([[["a", "é🐎 and a longer text"], None]]),
        -1381174456,
    ),
    ("array(interval '1' second)", pa.array([[datetime.timedelta(seconds=1)]]), -1715802514),
    (
        "struct(date '1969-12-31', true, array(cast(-0.5 as decimal(20,1))))",
        pa.array([(-1, True, [Decimal("-0.5")])], ORDER),
        -1062825184,
    ),
    ("map('b', 1L, 'a', null)", pa.array([[("b", 1), ("a", None)]], pa.map_(pa.string(), pa.int64())), 2074951527),
]
SETTINGS = {"spark.sql.timeType.enabled": "true", "spark.sql.legacy.allowHashOnMapType": "true"}
