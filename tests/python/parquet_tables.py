"""Random tables for other programs to write as Parquet, and Arrow's values in a form that compares exactly."""

import math
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def values_of(array):
    """As Python values, with times in nanoseconds, and with floats that tell NaN and -0.0."""
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in values_of(chunk)]
    kind, types = array.type, pa.types
    if kind == pa.uuid():
        return [each and str(uuid.UUID(bytes=each)) for each in array.storage.to_pylist()]
    if isinstance(kind, pa.BaseExtensionType):
        return values_of(array.storage)
    if types.is_dictionary(kind):
        return values_of(array.dictionary_decode())
    if types.is_struct(kind):
        fields = zip(*map(values_of, array.flatten()), strict=True)
        values = [dict(zip(kind.names, each, strict=True)) for each in fields]
    elif types.is_nested(kind):
        items, ends = values_of(array.values), array.offsets.to_pylist()
        items = [tuple(each.values()) for each in items] if types.is_map(kind) else items
        values = [items[ends[at] : ends[at + 1]] for at in range(len(array))]
    elif types.is_temporal(kind) and not types.is_interval(kind):
        counts = array.view(pa.int64() if kind.bit_width == 64 else pa.int32()).to_pylist()
        return [each and each * NANOS.get(getattr(kind, "unit", None), 1) for each in counts]
    elif types.is_floating(kind):
        return [
            each if each is None or (each and math.isfinite(each)) else repr(each)
            for each in array.cast(pa.float64()).to_pylist()
        ]
    else:
        return array.to_pylist()
    return [value if is_valid else None for value, is_valid in zip(values, array.is_valid().to_pylist(), strict=True)]


def columns_of(table):
    return {name: values_of(table[name]) for name in table.column_names}


def of_any_size(dice, least, most):
    return dice.choice(
        (least, most, dice.randint(least, most), dice.randint(least, most) >> dice.randrange(most.bit_length()))
    )


def random_leaf(dice, kinds):
    """Returns an Arrow type, and a function that draws one of its values."""
    kind = dice.choice(kinds)
    if kind == "decimal":
        precision = dice.choice((1, 9, 10, 18, 19, 28, 38))
        scale, most = dice.randint(0, precision), 10**precision - 1
        return pa.decimal128(precision, scale), lambda: Decimal(f"{of_any_size(dice, -most, most)}e-{scale}")
    if pa.types.is_integer(kind):
        least = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
        return kind, lambda: of_any_size(dice, least, least + 2**kind.bit_width - 1)
    if pa.types.is_floating(kind):
        return kind, lambda: dice.choice(
            (math.nan, math.inf, -0.0, dice.gauss(0, 1e-5), dice.gauss(0, 99), dice.gauss(0, 99))
        )
    if pa.types.is_time(kind):
        return (
            kind,
            lambda: dice.randrange(86_400 * 10**9 // max(NANOS[kind.unit], 1000)) * (1000 if kind.unit == "ns" else 1),
        )
    if pa.types.is_temporal(kind):
        most = 2**62 // NANOS[kind.unit] if pa.types.is_timestamp(kind) else 700_000
        return kind, lambda: of_any_size(dice, -most, most)
    letters, sizes = dice.choice(("ab", "aé\0😀")), dice.choice(((0, 1, 4, 5, 12), (3, 12, 13, 40), (1, 130, 700)))
    return kind, {
        pa.bool_(): lambda: dice.random() < 0.5,
        pa.string(): lambda: "".join(dice.choices(letters, k=dice.choice(sizes))),
        pa.binary(): lambda: dice.randbytes(dice.choice(sizes)),
    }.get(kind, lambda: dice.randbytes(kind.byte_width))


COMMON_KINDS = (
    *(pa.bool_(), pa.int8(), pa.int32(), pa.int64(), pa.uint16(), pa.uint32(), pa.uint64(), pa.float32(), pa.float64()),
    *("decimal", "decimal", pa.string(), pa.string(), pa.string(), pa.binary(), pa.date32(), pa.time64("us")),
    *(pa.timestamp("ms"), pa.timestamp("us", "UTC"), pa.timestamp("ns")),
)
ALL_KINDS = (*COMMON_KINDS, pa.float16(), pa.time32("ms"), pa.time64("ns"), pa.binary(3), pa.binary(20))


def random_field(dice, name, depth, kinds):
    """Returns an Arrow field, and a function that draws one of its values."""
    shape = dice.choice(("leaf", "leaf", "list", "struct", "map")) if depth else "leaf"
    if shape == "leaf":
        kind, draw_any = random_leaf(dice, kinds)
        few = [draw_any() for _ in range(dice.choice((1, 3, 40)))]
        draw = dice.choice((draw_any, lambda: dice.choice(few)))
    elif shape == "struct":
        members = [random_field(dice, member, depth - 1, kinds) for member in "abc"[: dice.randint(1, 3)]]
        kind, draw = pa.struct([field for field, _ in members]), lambda: {field.name: each() for field, each in members}
    else:
        item, draw_item = random_field(dice, "item", depth - 1, kinds)
        kind = pa.list_(item) if shape == "list" else pa.map_(pa.string(), item)

        def draw():
            items = [draw_item() for _ in range(dice.choice((0, 1, 1, 2, 6)))]
            return items if shape == "list" else [(f"key {at}", each) for at, each in enumerate(items)]

    null_share = dice.choice((None, 0, 0.02, 0.5, 0.99))
    return pa.field(name, kind, null_share is not None), lambda: None if dice.random() < (null_share or 0) else draw()


def random_table(dice, length, width, depth, kinds=ALL_KINDS):
    fields = [random_field(dice, f"c{at}", depth, kinds) for at in range(width)]
    arrays = [pa.array([draw() for _ in range(length)], field.type) for field, draw in fields]
    return pa.table(arrays, pa.schema([field for field, _ in fields]))


def random_pyarrow_options(dice, table):
    """For `pyarrow.parquet.write_table`: any codec, page version and encoding, and pages and row groups of any size."""
    options = {
        "compression": dice.choice(("none", "snappy", "snappy", "gzip", "zstd", "lz4", "brotli")),
        "data_page_version": dice.choice(("1.0", "2.0")),
        "data_page_size": dice.choice((1, 300, 5000, 2**20)),
        "write_batch_size": dice.choice((7, 100, 1024)),
        "dictionary_pagesize_limit": dice.choice((200, 2**20)),
        "row_group_size": dice.choice((len(table) // 3 + 1, len(table) + 1)),
        "write_page_checksum": dice.random() < 0.5,
        "write_page_index": dice.random() < 0.7,
        "store_decimal_as_integer": dice.random() < 0.5,
    }
    if dice.random() < 0.4:
        return options
    encodings = {
        "BOOLEAN": ("RLE",),
        "INT32": ("DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"),
        "INT64": ("DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"),
        "BYTE_ARRAY": ("DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"),
        "FIXED_LEN_BYTE_ARRAY": ("DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"),
    }
    empty = pa.BufferOutputStream()
    pq.write_table(table[:0], empty, **options)
    chosen = {
        leaf.path: dice.choice(("PLAIN", *encodings.get(leaf.physical_type, ("BYTE_STREAM_SPLIT",))))
        for leaf in pq.ParquetFile(empty.getvalue()).schema
    }
    return options | {"use_dictionary": False, "column_encoding": chosen}
