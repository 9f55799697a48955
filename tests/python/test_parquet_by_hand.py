"""Parquet files that no writer at hand makes, put together here by the specification: old spellings, and damage."""

import struct
import zlib

import dovetail as dt
import pyarrow.parquet as pq
from support import Case

INT32, INT64, DOUBLE, BYTE_ARRAY = 1, 2, 5, 6
REQUIRED, OPTIONAL, REPEATED = range(3)
UTF8, MAP_KEY_VALUE, LIST, DECIMAL, UINT_32, JSON = 0, 2, 3, 5, 13, 19
PLAIN, RLE, BIT_PACKED, RLE_DICTIONARY = 0, 3, 4, 8


class Long(int):
    """An i64. Any other int is an i32."""


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def thrift(value):
    """Returns the type and the bytes of a value in the compact protocol. A struct is a dict by field id."""
    if isinstance(value, int):
        return 5 + isinstance(value, Long), varint(value << 1 ^ value >> 63)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        items = [thrift(each) for each in value]
        return 9, bytes([0xF0 | (items[0][0] if items else 12)]) + varint(len(items)) + b"".join(
            data for _, data in items
        )
    fields = [(key, *thrift(each)) for key, each in value.items()]
    return 12, b"".join(bytes([kind]) + varint(2 * key) + data for key, kind, data in fields) + b"\0"


def element(name, repetition, physical=None, children=None, converted=None, **more):
    fields = {1: physical, 3: repetition, 4: name.encode(), 5: children, 6: converted}
    return {key: each for key, each in fields.items() if each is not None} | {
        int(key[1:]): each for key, each in more.items()
    }


def levels(*values):
    return struct.pack("<i", 2 * len(values)) + b"".join(bytes([2, each]) for each in values)


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def texts(*values):
    return b"".join(ints(len(each)) + each for each in values)


def page(body, count, encoding=PLAIN, level_encoding=RLE, header=None):
    fields = {1: 0, 2: len(body), 3: len(body), 5: {1: count, 2: encoding, 3: level_encoding, 4: level_encoding}}
    return thrift(fields | (header or {}))[1] + body


def dictionary_page(body, count):
    return thrift({1: 2, 2: len(body), 3: len(body), 7: {1: count, 2: PLAIN}})[1] + body


class ByHand(Case):
    def made(self, elements, rows, *chunks, metadata=None, chunk=None, footer=None):
        """A file of one column and one row group. A chunk is its pages and its count of entries."""
        data, columns = b"PAR1", []
        for leaf, (pages, count) in zip((each for each in elements if 1 in each), chunks, strict=True):
            sizes = {5: Long(count), 6: Long(len(pages)), 7: Long(len(pages)), 9: Long(len(data))}
            columns.append(
                {2: Long(0), 3: {1: leaf[1], 2: [0], 3: [leaf[4]], 4: 0} | sizes | (metadata or {})} | (chunk or {})
            )
            data += pages
        groups = [{1: columns, 2: Long(0), 3: Long(rows)}]
        end = thrift({1: 1, 2: [{4: b"schema", 5: 1}, *elements], 3: Long(rows), 4: groups} | (footer or {}))[1]
        self.path = self.folder / "t.parquet"
        self.path.write_bytes(data + end + ints(len(end)) + b"PAR1")
        return dt.read(self.path)

    def test_the_lists_and_maps_of_old_writers(self):
        outer, number = element("x", REQUIRED, children=1, converted=LIST), element("n", REQUIRED, INT32)
        pair = (page(levels(0, 1, 0) + levels(1, 1, 0) + ints(1, 2), 3), 3)
        for elements, wanted in (
            ([element("x", REPEATED, INT32)], [1, 2]),
            ([outer, element("item", REPEATED, INT32)], [1, 2]),
            ([outer, element("bag", REPEATED, children=1), number], [1, 2]),
            ([outer, element("array", REPEATED, children=1), number], [{"n": 1}, {"n": 2}]),
            ([outer, element("x_tuple", REPEATED, children=1), number], [{"n": 1}, {"n": 2}]),
            (
                [outer, element("e", REPEATED, children=2), number, number | {4: b"m"}],
                [{"n": 1, "m": 1}, {"n": 2, "m": 2}],
            ),
            (
                [outer | {6: MAP_KEY_VALUE}, element("map", REPEATED, children=2), number, number | {4: b"m"}],
                {1: 1, 2: 2},
            ),
        ):
            with self.subTest(elements):
                rows = self.made(elements, 2, *[pair] * sum(1 in each for each in elements))
                self.assertEqual(rows.collect(), [{"x": wanted}, {"x": type(wanted)()}])

    def test_bit_packed_levels_start_at_the_top_bit(self):
        pages = page(bytes([0b10110000, 0b01000000]) + ints(1, 2, 3, 4), 10, level_encoding=BIT_PACKED)
        rows = self.made([element("x", OPTIONAL, INT32)], 10, (pages, 10))
        self.assertEqual([row["x"] for row in rows.collect()], [1, None, 2, 3, None, None, None, None, None, 4])

    def test_a_list_may_go_on_in_the_next_page(self):
        pages = page(levels(0, 1) + levels(1, 1) + ints(1, 2), 2) + page(levels(1, 0) + levels(1, 1) + ints(3, 4), 2)
        self.assertEqual(
            self.made([element("x", REPEATED, INT32)], 2, (pages, 4)).collect(), [{"x": [1, 2, 3]}, {"x": [4]}]
        )

    def test_a_decimal_with_more_digits_than_its_schema_says(self):
        rows = self.made([element("x", REQUIRED, INT32, converted=DECIMAL, f7=1, f8=3)], 1, (page(ints(123456), 1), 1))
        self.assertEqual(rows.select("(x * x)::text as y").collect(), [{"y": "152413839.36"}])

    def test_statistics_in_the_order_of_old_writers_skip_nothing(self):
        text, unsigned = (
            element("x", REQUIRED, BYTE_ARRAY, converted=UTF8),
            element("x", REQUIRED, INT32, converted=UINT_32),
        )
        words, nan = texts(b"a", b"b", "é".encode()), struct.pack("<d", float("nan"))
        one, two = struct.pack("<d", 1), struct.pack("<d", 2)
        for leaf, values, statistics, orders, condition in (
            (text, words, {1: b"b", 2: b"a"}, [{1: {}}], "x = 'é'"),
            (text, words, {5: b"b", 6: b"a"}, [], "x = 'é'"),
            (text, words, {5: b"b", 6: b"a"}, [{9: {}}], "x = 'é'"),
            (unsigned, ints(1, 2, -1), {1: ints(2), 2: ints(1)}, [], "x > 9"),
            (element("x", REQUIRED, DOUBLE), one + two + nan, {5: two, 6: one}, [{1: {}}], "x > 9"),
            (element("x", REQUIRED, DOUBLE), nan + one + two, {5: nan, 6: nan}, [{1: {}}], "x < 2"),
        ):
            with self.subTest(condition):
                rows = self.made([leaf], 3, (page(values, 3), 3), metadata={12: statistics}, footer={7: orders})
                self.assertEqual(rows.filter(condition).count(), 1)
        rows = self.made([text], 3, (page(words, 3), 3), metadata={12: {5: b"b", 6: b"a"}}, footer={7: [{1: {}}]})
        self.assertIn("skipping 1 of 1 row groups", rows.filter("x = 'é'").explain())

    def test_damaged_pages_name_the_file_the_column_and_the_byte(self):
        number, body = element("x", REQUIRED, INT32), ints(1, 2)
        self.assertEqual(self.made([number], 2, (page(body, 2, header={4: zlib.crc32(body)}), 2)).count(), 2)
        for leaf, pages, problem in (
            (number, page(body, 2, header={4: zlib.crc32(body) ^ 1}), "checksum"),
            (number, page(body, 2, header={3: 2**31 - 1}), "header is malformed"),
            (number, page(body, 2, header={2: -1}), "header is malformed"),
            (number, page(body, 2, header={2: 9}), "size"),
            (number, page(body[:7], 2), "ends too soon"),
            (number, page(body, 1), "too few values"),
            (number, page(b"\1\4\0", 2, RLE_DICTIONARY), "dictionary is missing"),
            (number, dictionary_page(body, 2**30) + page(b"\1\4\0", 2, RLE_DICTIONARY), "dictionary is malformed"),
            (number, dictionary_page(body, 2) + page(b"\2\4\2", 2, RLE_DICTIONARY), "beyond its dictionary"),
            (number | {3: OPTIONAL}, page(ints(999) + body, 2), "levels are beyond"),
            (number | {3: OPTIONAL}, page(levels(1, 2) + body, 2), "level is out of range"),
            (number | {1: BYTE_ARRAY}, page(ints(2**31 - 1, 0), 2), "ends too soon"),
        ):
            with self.subTest(problem), self.fails("corrupt", 't.parquet: column "x", row group 1, at byte ', problem):
                self.made([leaf], 2, (pages, 2)).collect()

    def test_damaged_footers(self):
        number, chunk = element("x", REQUIRED, INT32), (page(ints(1), 1), 1)
        for changes, problem in (
            ({"footer": {3: Long(2)}}, "do not add up"),
            ({"footer": {2: [{4: b"schema", 5: 2**31 - 1}, number]}}, "schema is malformed"),
            ({"footer": {2: [{4: b"schema", 5: 1}, number | {4: b"\xff"}]}}, "not valid text"),
            ({"metadata": {9: Long(2**62)}}, "not within the file"),
            ({"metadata": {1: INT64}}, "not the schema's"),
        ):
            with self.subTest(problem), self.fails("corrupt", "t.parquet: ", problem):
                self.made([number], 1, chunk, **changes).collect()
        self.path.write_bytes(self.path.read_bytes()[:-8] + ints(2**31 - 1) + b"PAR1")
        with self.fails("corrupt", "footer is larger than the file"):
            dt.read(self.path).count()

    def test_what_is_refused_says_why(self):
        number, chunk = element("x", REQUIRED, INT32), (page(ints(1), 1), 1)
        for elements, changes, problem in (
            ([number], {"chunk": {8: {1: {}}}}, "encrypted"),
            ([number], {"chunk": {1: b"part-0.parquet"}}, "in another file"),
            ([number], {"metadata": {4: 3}}, "LZO"),
            ([element("x", REQUIRED, children=1)] * 999 + [number], {}, "deeper than the limit of 64"),
            ([number | {4: b"x" * 20_000}], {}, "longer than the limit"),
        ):
            with self.subTest(problem), self.fails("bad_data", "t.parquet: ", problem):
                self.made(elements, 1, chunk, **changes).collect()
        self.path.write_bytes(b"PARE" + bytes(30) + b"PARE")
        with self.fails("bad_data", "t.parquet: it is encrypted"):
            dt.read(self.path).count()

    def test_text_that_is_not_what_it_says_can_be_read_by_its_cure(self):
        for converted, value, cure, wanted in ((UTF8, b"caf\xe9", "bytes", b"caf\xe9"), (JSON, b"{", "text", "{")):
            rows = self.made([element("x", REQUIRED, BYTE_ARRAY, converted=converted)], 1, (page(texts(value), 1), 1))
            self.assertEqual(pq.read_metadata(self.path).num_rows, 1)
            with self.fails("bad_data", "is not valid", f'give the column "{cure}"'):
                rows.collect()
            self.assertEqual(dt.read(self.path, types={"x": cure}).collect(), [{"x": wanted}])
