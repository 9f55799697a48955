"""Decimals, times and nested values as Python's own, checked against `decimal` and `datetime`."""

import random
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import dovetail as dt
from support import Case, column

SCHEMA = (
    "price decimal(12,2), wide decimal(38,10), at time, span interval, fine timestamp_ns, days list(date), "
    "item struct(blob bytes, big int64, costs list(decimal(30,2)), extra json), stock map(date, interval)"
)
FIRST = {"price": 12.5, "wide": 0.5, "span": timedelta(-3, 5, 7), "fine": datetime(2026, 1, 31), "days": []}
SECOND = {
    "price": None,
    "wide": Decimal("1234567890123456789012345678.0123456789"),
    "at": time(23, 59, 58, 250),
    "span": "1 month 2 days",
    "fine": "2026-01-31 08:00:00.123456789",
    "days": [date(2026, 1, 31), None],
    "item": {"blob": b"\xff\0", "big": -(2**63), "costs": [0.25, Decimal("12345678901234567890.10")], "extra": [{}]},
    "stock": {date(2026, 2, 1): timedelta(hours=36), date(1, 1, 1): None},
}
ROWS = [dict.fromkeys(SECOND) | FIRST, SECOND]


class Types(Case):
    def test_every_type_comes_back_as_it_went_in_and_survives_a_function(self):
        rows = dt.from_(ROWS, schema=SCHEMA)
        for passed in (rows, rows.map(dict), rows.map(dict, schema="*"), rows.map_partitions(iter)):
            self.assertEqual(passed.collect(), ROWS)
            self.assertEqual(passed.schema(), rows.schema())
            self.assertEqual(passed.schema(exact_decimals=True), rows.schema())

    def test_a_decimal_is_a_float_exactly_when_that_prints_as_the_same_value(self):
        generator = random.Random(1)
        for scale in (1, 2, 9, 17, 25):
            sizes = [generator.randrange(1, 28) for _ in range(500)]
            values = [Decimal(generator.randrange(-(10**size), 10**size)).scaleb(-scale) for size in sizes]
            rows = dt.from_({"v": values})
            wanted = [float(value) if Decimal(repr(float(value))) == value else value for value in values]
            self.assertEqual([(type(v), v) for v in column(rows, "v")], [(type(v), v) for v in wanted])
            self.assertEqual([str(row["v"]) for row in rows.collect(exact_decimals=True)], list(map(str, values)))

    def test_undeclared_values_get_their_own_types(self):
        row = {"d": Decimal("1.50"), "n": 2**64, "t": time(8), "i": timedelta(days=1), "j": [Decimal("1.50")]}
        types = ["decimal(18,2)", "decimal(38,0)", "time", "interval", "json"]
        self.assertEqual(dt.from_([row]).schema(), list(zip(row, types, strict=True)))

    def test_a_late_decimal_with_more_places_widens_a_list(self):
        values = [10**17, *[Decimal("0.5")] * 3000, Decimal("0.001")]
        for order in (values, values[::-1]):
            total = dt.from_({"v": order}).agg("sum(v) as v").collect(exact_decimals=True)
            self.assertEqual(total, [{"v": sum(values)}])

    def test_exact_arithmetic_in_a_function_stays_exact(self):
        rows = dt.range(1).select("12.50 as price").map(lambda row: {"price": row["price"] * Decimal("1.19")})
        self.assertEqual(rows.collect(exact_decimals=True), [{"price": Decimal("14.875")}])

    def test_they_are_parameters(self):
        values = {"d": Decimal("0.12345678901234567890"), "n": 2**64, "t": time(8, 30), "i": timedelta(-1, 1, 1)}
        rows = dt.range(1).select(*(dt.expr(f"? as {name}", value) for name, value in values.items()))
        self.assertEqual(rows.collect(), [values])
        self.assertEqual(rows.filter("d in ? and t in (?, ?)", [1, values["d"]], time(9), values["t"]).count(), 1)
        self.assertEqual(rows.filter("d = ?", Decimal("0.12345678901234567891")).count(), 0)

    def test_what_python_cannot_hold_names_its_column(self):
        with self.fails("bad_data", 'column "v"', "cast it to text"):
            dt.from_([{"v": "24:00:00"}], schema="v time").collect()
