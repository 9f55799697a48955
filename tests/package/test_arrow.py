"""The shared library's Arrow streams against pyarrow, Polars and DuckDB, as producers and as consumers."""

import ctypes
import datetime
import random
import unittest

import duckdb
import polars
import pyarrow as pa
from installed import PREFIX

LIBRARY = ctypes.CDLL(str(PREFIX / "lib/libdovetail.so"))
ROWS = 5000
POINTER = ctypes.c_void_p
WHOLE = ctypes.c_size_t(-1)


class Error(ctypes.Structure):
    _fields_ = (("code", ctypes.c_int32), ("message", ctypes.c_char * 1020))


def call(function, *arguments):
    error = Error()
    if getattr(LIBRARY, function)(*arguments, ctypes.byref(error)) != 0:
        raise ValueError(error.message.decode())


def make(function, *arguments):
    handle = POINTER()
    call(function, *arguments, ctypes.byref(handle))
    return handle


def through_dovetail(producer):
    """A reader of the producer's rows, after an engine of 8 MB has had them."""
    LIBRARY.dt_options_new.restype = POINTER
    options = POINTER(LIBRARY.dt_options_new(None))
    LIBRARY.dt_options_add_text(options, b"memory", WHOLE, b"8MB", WHOLE)
    engine = make("dt_engine_new", options, None)
    LIBRARY.dt_options_free(options)
    capsule = producer.__arrow_c_stream__()
    open_capsule = ctypes.PYFUNCTYPE(POINTER, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    try:
        dataset = make("dt_dataset_from_arrow_stream", engine, POINTER(open_capsule(capsule, b"arrow_array_stream")))
        job = make("dt_job_new", engine, dataset, None)
        LIBRARY.dt_dataset_free(dataset)
    finally:
        LIBRARY.dt_engine_free(engine)
    stream = (POINTER * 5)()
    call("dt_job_to_arrow_stream", job, stream)
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))


def sample_columns():
    """Each column, with the type that it comes back as."""
    dice = random.Random(1)

    def column(kind, value):
        return pa.array([None if dice.random() < 0.2 else value() for _ in range(ROWS)], kind)

    def text():
        return "".join(dice.choices("aé,\0😀", k=dice.choice((0, 3, 12, 13, 200))))

    for bits in (8, 16, 32, 64):
        low = -(1 << bits - 1)
        yield column(f"int{bits}", lambda low=low: dice.choice((low, ~low, dice.randrange(low, -low)))), pa.int64()
        yield (
            column(f"uint{bits}", lambda bits=bits: dice.getrandbits(bits)),
            pa.int64() if bits < 64 else pa.decimal128(20),
        )
    for kind in (pa.float16(), pa.float32(), pa.float64()):
        yield column(pa.float64(), lambda: dice.gauss(0, 1) * 10.0 ** dice.randint(-7, 3)).cast(kind), pa.float64()
    yield column(pa.bool_(), lambda: dice.random() < 0.5), pa.bool_()
    yield pa.nulls(ROWS), pa.null()
    for kind in (pa.string(), pa.large_string(), pa.string_view()):
        yield column(kind, text), pa.string()
    for kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        yield column(kind, lambda: dice.randbytes(dice.randrange(30))), pa.binary()
    yield column(pa.binary(16), lambda: dice.randbytes(16)), pa.binary()
    for kind in (pa.date32(), pa.date64()):
        yield column(kind, lambda: datetime.date.fromordinal(dice.randint(1, 900000))), pa.date32()
    for unit in ("s", "ms", "us", "ns"):
        for zone in (None, "Asia/Tokyo"):
            times = column(pa.timestamp(unit, zone), lambda: dice.randint(-(2**33), 2**33))
            yield times, pa.timestamp("ns" if unit == "ns" else "us")
    for index in (pa.int8(), pa.uint8(), pa.int16(), pa.uint32(), pa.int64()):
        for values, kind in (
            (pa.array(["cut", "a", None, "b" * 40]), pa.string()),
            (pa.array([0, 7, None, -1]), pa.int64()),
        ):
            yield pa.DictionaryArray.from_arrays(column(index, lambda: dice.randrange(3)), values[1:]), kind
    yield column(pa.decimal128(38, 0), lambda: dice.randrange(1 - 10**38, 10**38)), pa.decimal128(38, 0)
    yield column(pa.large_list(pa.string()), lambda: [text(), None][: dice.randrange(3)]), pa.list_(pa.string())


class ArrowTest(unittest.TestCase):
    def check(self, producer, expected):
        table = through_dovetail(producer).read_all()  # Its job and engine are gone by now.
        table.validate(full=True)
        self.assertEqual(table.schema, expected.schema)
        for name in table.column_names:
            self.assertTrue(table[name].equals(expected[name]), name)

    def test_every_type_whole_sliced_chunked_and_empty(self):
        columns = {f"{number} {column.type}": (column, kind) for number, (column, kind) in enumerate(sample_columns())}
        given = pa.table({name: column for name, (column, _) in columns.items()})
        expected = pa.table({name: column.cast(kind) for name, (column, kind) in columns.items()})
        for cuts in ([(0, ROWS)], [(3, 2500)], [(4999, 1), (0, 0), (61, 70)], [(0, 0)]):
            with self.subTest(cuts=cuts):
                tables = [pa.concat_tables(whole.slice(*cut) for cut in cuts) for whole in (given, expected)]
                self.check(*tables)

    def test_a_sliced_struct_array_with_null_rows(self):
        rows = [{"a": 1, "b": "x"}, None, {"a": None, "b": "y"}, {"a": 4, "b": None}]
        expected = pa.table({"a": [None, None, 4], "b": [None, "y", None]})
        self.check(pa.chunked_array([pa.array(rows)[1:]]), expected)

    def test_json_keeps_its_extension_type(self):
        table = pa.table({"j": pa.array(['{"a": [1]}', None, "2"], pa.json_())})
        self.check(table, table)

    def test_bool8_is_true_unless_it_is_zero(self):
        column = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 1, None, -128, 2], pa.int8()))
        self.check(pa.table({"b": column}), pa.table({"b": column.to_pylist()}))

    def test_an_extension_type_is_read_as_its_storage_only_where_that_is_its_value(self):
        def extended(name, storage):
            field = pa.field("e", storage.type, metadata={"ARROW:extension:name": name})
            return pa.table([storage], pa.schema([field]))

        texts, blobs, ids = pa.array(["a", None]), pa.array([b"\1"]), pa.array([b"x" * 16], pa.binary(16))
        for name, storage, plain in (
            ("my.label", texts, texts),
            ("my.label", texts.dictionary_encode(), texts),
            ("geoarrow.wkb", blobs, blobs),
            ("arrow.uuid", ids, ids.cast(pa.binary())),
        ):
            self.check(extended(name, storage), pa.table({"e": plain}))
        for storage in (pa.array([660]), pa.array([660]).dictionary_encode(), pa.array([0.5]), ids):
            with self.assertRaisesRegex(ValueError, '^column "e": .* extension type "my.code" .* drop the column'):
                through_dovetail(extended("my.code", storage))

    def test_one_array_may_be_larger_than_the_engines_memory(self):
        table = pa.table(
            {"n": range(300), "t": [chr(97 + n % 26) * (900_000 if n % 10 == 0 else 9000) for n in range(300)]}
        )
        self.check(table, table)
        with self.assertRaisesRegex(Exception, 'column "t": row 0: the value makes its row larger than an eighth'):
            through_dovetail(pa.table({"t": ["x" * 2_000_000]})).read_all()

    def test_an_unsupported_type_names_its_column_before_any_job(self):
        kinds = {
            "union": pa.dense_union([pa.field("a", pa.int8())]),
            "run-end encoded": pa.run_end_encoded(pa.int32(), pa.int8()),
        }
        for name, kind in kinds.items():
            with self.assertRaisesRegex(ValueError, f'^column "odd one": Arrow\'s {name} type'):
                through_dovetail(pa.table({"fine": [1], "odd one": pa.nulls(1, kind)}))
        with self.assertRaisesRegex(ValueError, 'column "a": two columns have this name'):
            through_dovetail(pa.table([[1], [2]], names=["a", "a"]))
        with self.assertRaisesRegex(ValueError, "give a table"):
            through_dovetail(pa.chunked_array([[1]]))

    def test_a_producers_failure_reaches_the_consumer(self):
        def batches():
            yield pa.record_batch({"n": [1]})
            raise OSError("the cable is out")

        with self.assertRaisesRegex(Exception, "the Arrow stream failed: .*the cable is out"):
            through_dovetail(pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches())).read_all()

    def test_the_producers_buffers_are_given_back_when_the_consumer_leaves_early(self):
        before = pa.total_allocated_bytes()
        reader = through_dovetail(pa.table({"n": range(100_000)}))
        reader.read_next_batch()
        self.assertGreater(pa.total_allocated_bytes(), before)
        reader.close()
        self.assertEqual(pa.total_allocated_bytes(), before)

    def test_polars_on_both_sides(self):
        number = polars.when(polars.col("n") % 7 > 0).then("n")
        frame = polars.DataFrame({"n": range(ROWS)}).select(
            small=(number % 100).cast(polars.Int8),
            real=(number / 4).cast(polars.Float32),
            flag=number % 2 == 0,
            text=number.cast(polars.String) + " is not a short text",
            kind=(number % 5).cast(polars.String).cast(polars.Categorical),
            level=(number % 2).cast(polars.String).cast(polars.Enum(["1", "0"])),
            day=number.cast(polars.Date),
            time=(number * 1000).cast(polars.Datetime("ns")),
            nothing=None,
        )[11:4000]
        wider = {
            "small": polars.Int64,
            "real": polars.Float64,
            "kind": polars.String,
            "level": polars.String,
        }
        result = polars.DataFrame(through_dovetail(frame))
        self.assertEqual(result.schema, frame.cast(wider).schema)
        self.assertEqual(result.rows(), frame.rows())

    def test_duckdb_on_both_sides(self):
        query = "select n % 1500 as k, sum(n) as total, min('t' || n) as t from range(9000) r(n) group by k order by k"
        reader = through_dovetail(duckdb.connect().sql(query))
        self.assertEqual(duckdb.from_arrow(reader).fetchall(), duckdb.sql(query).fetchall())
