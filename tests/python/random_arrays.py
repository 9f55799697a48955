"""Arrow arrays of random types and layouts, each with the type and the values that it must come back with."""

import decimal
import itertools
import json
from typing import NamedTuple

import pyarrow as pa

DAY_US = 86_400_000_000
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class Sample(NamedTuple):
    array: pa.Array
    type: pa.DataType
    values: list


def pack(numbers, width):
    return pa.py_buffer(b"".join(number.to_bytes(width, "little", signed=True) for number in numbers))


def bitmap(flags):
    return None if all(flags) else pa.array(flags, pa.bool_()).buffers()[1]


def masked(values, flags):
    return [value if flag else None for value, flag in zip(values, flags, strict=True)]


def of_any_size(dice, most):
    return dice.choice((0, most, -most, dice.randint(-most, most) >> dice.randrange(most.bit_length())))


def plain(dice, flags):
    def text():
        return "".join(dice.choices("aé\0😀", k=dice.choice((0, 3, 12, 13, 130))))

    given, wanted, make = dice.choice(
        [
            (pa.bool_(), pa.bool_(), lambda: dice.random() < 0.5),
            (pa.int16(), pa.int64(), lambda: of_any_size(dice, 2**15 - 1)),
            (pa.int64(), pa.int64(), lambda: of_any_size(dice, 2**63 - 1)),
            (pa.uint64(), pa.decimal128(20), lambda: abs(of_any_size(dice, 2**64 - 1))),
            (pa.float32(), pa.float64(), lambda: dice.randint(-99, 99) / 8),
            (pa.float64(), pa.float64(), lambda: dice.gauss(0, 1e9)),
            (pa.date32(), pa.date32(), lambda: dice.randint(-30_000, 30_000)),
            (pa.timestamp("us"), pa.timestamp("us"), lambda: of_any_size(dice, 2**55)),
            (pa.timestamp("ns"), pa.timestamp("ns"), lambda: of_any_size(dice, 2**62)),
            (dice.choice((pa.string(), pa.large_string(), pa.string_view())), pa.string(), text),
            (dice.choice((pa.binary(), pa.binary_view(), pa.binary(5))), pa.binary(), lambda: dice.randbytes(5)),
            (pa.json_(), pa.json_(), lambda: json.dumps([text(), dice.randrange(9)])),
        ]
    )
    values = masked([make() for _ in flags], flags)
    return Sample(pa.array(values, given), wanted, pa.array(values, wanted).to_pylist())


def decimals(dice, flags):
    make, most = dice.choice(((pa.decimal32, 9), (pa.decimal64, 18), (pa.decimal128, 38), (pa.decimal256, 76)))
    precision, scale = dice.randint(1, most), dice.randint(-3, min(most, 37))
    kept = min(max(precision - min(scale, 0), scale), 38)
    digits = [of_any_size(dice, 10 ** min(precision, kept + min(scale, 0)) - 1) for _ in flags]
    given = make(precision, scale)
    array = pa.Array.from_buffers(given, len(flags), [bitmap(flags), pack(digits, given.byte_width)])
    values = [decimal.Decimal(f"{number}e{-scale}") for number in digits]
    return Sample(array, pa.decimal128(kept, max(scale, 0)), masked(values, flags))


def in_unit(dice, micros):
    """Returns a unit, and the microseconds cut to it: as they are, and as counts of it."""
    unit = dice.choice(list(PER_SECOND))
    micros = [each - each % max(10**6 // PER_SECOND[unit], 1) for each in micros]
    return unit, micros, [each * PER_SECOND[unit] // 10**6 for each in micros]


def times(dice, flags):
    unit, micros, counts = in_unit(dice, [dice.randrange(DAY_US) for _ in flags])
    array = pa.array(masked(counts, flags), (pa.time32 if unit in ("s", "ms") else pa.time64)(unit))
    return Sample(array, pa.time64("us"), pa.array(masked(micros, flags), pa.time64("us")).to_pylist())


def interval(months, micros):
    sign, (days, rest) = -1 if micros < 0 else 1, divmod(abs(micros), DAY_US)
    return pa.MonthDayNano([months, sign * days, sign * rest * 1000])


def intervals(dice, flags):
    unit, micros, counts = in_unit(dice, [of_any_size(dice, 2**52) for _ in flags])
    if dice.random() < 0.5:
        array, values = pa.array(masked(counts, flags), pa.duration(unit)), [interval(0, each) for each in micros]
    else:
        parts = [(dice.randint(-99, 99), dice.randint(-99, 99), each * 1000) for each in micros]
        array = pa.array(masked(parts, flags), pa.month_day_nano_interval())
        values = [interval(months, days * DAY_US + nanos // 1000) for months, days, nanos in parts]
    return Sample(array, pa.month_day_nano_interval(), masked(values, flags))


def find_offsets(dice, count):
    return list(itertools.accumulate(dice.choices((0, 1, 2, 5), k=count + 1)))


def lists(dice, flags, depth):
    offsets = find_offsets(dice, len(flags))
    make, width = dice.choice(
        ((pa.list_, 4), (pa.large_list, 8), (pa.list_view, 4), (pa.large_list_view, 8), (None, 0))
    )
    size = dice.randrange(4)
    items = random_array(dice, offsets[-1] if make else size * len(flags), depth)
    if make in (pa.list_, pa.large_list):
        spans, buffers = list(itertools.pairwise(offsets)), [pack(offsets, width)]
    elif make:
        spans = dice.choices(list(itertools.pairwise(offsets)), k=len(flags))
        buffers = [pack([start for start, _ in spans], width), pack([end - start for start, end in spans], width)]
    else:
        spans, buffers = [(at * size, (at + 1) * size) for at in range(len(flags))], []
    given = make(items.array.type) if make else pa.list_(items.array.type, size)
    array = pa.Array.from_buffers(given, len(flags), [bitmap(flags), *buffers], children=[items.array])
    return Sample(array, pa.list_(items.type), masked([items.values[start:end] for start, end in spans], flags))


def structs(dice, flags, depth):
    names = dice.sample(["a", "two words", 'é"', "select"], dice.randint(1, 3))
    fields = {name: random_array(dice, len(flags), depth) for name in names}
    given = pa.struct({name: field.array.type for name, field in fields.items()})
    array = pa.Array.from_buffers(given, len(flags), [bitmap(flags)], children=[each.array for each in fields.values()])
    values = [{name: field.values[at] for name, field in fields.items()} for at in range(len(flags))]
    return Sample(array, pa.struct({name: field.type for name, field in fields.items()}), masked(values, flags))


def maps(dice, flags, depth):
    offsets = find_offsets(dice, len(flags))
    keys = dice.choice((plain, decimals, times))(dice, [True] * offsets[-1])
    items = random_array(dice, offsets[-1], depth)
    given = pa.map_(keys.array.type, items.array.type)
    entries = pa.StructArray.from_arrays([keys.array, items.array], fields=[given.key_field, given.item_field])
    array = pa.Array.from_buffers(given, len(flags), [bitmap(flags), pack(offsets, 4)], children=[entries])
    pairs = list(zip(keys.values, items.values, strict=True))
    values = [pairs[start:end] for start, end in itertools.pairwise(offsets)]
    return Sample(array, pa.map_(keys.type, items.type), masked(values, flags))


def dictionaries(dice, flags, depth):
    entries = random_array(dice, 5, depth)
    if pa.types.is_dictionary(entries.array.type) or entries.type == pa.json_():
        return plain(dice, flags)  # pyarrow cannot export these.
    indices = dice.choices(range(5), k=len(flags))
    given = pa.array(masked(indices, flags), dice.choice((pa.int8(), pa.uint16(), pa.int32(), pa.uint64())))
    values = masked([entries.values[index] for index in indices], flags)
    return Sample(pa.DictionaryArray.from_arrays(given, entries.array), entries.type, values)


def random_array(dice, length, depth):
    """A slice of a longer array. Under a NULL lie values that must not be seen."""
    start, null_share = dice.choice((0, 1, 11)), dice.choice((0, 0.2))
    flags = [dice.random() >= null_share for _ in range(start + length + 1)]
    if depth and dice.random() < 0.7:
        array, kind, values = dice.choice((lists, lists, structs, maps, dictionaries))(dice, flags, depth - 1)
    elif dice.random() < 0.03:
        array, kind, values = pa.nulls(len(flags)), pa.null(), [None] * len(flags)
    else:
        array, kind, values = dice.choice((plain, plain, plain, decimals, times, intervals))(dice, flags)
    return Sample(array.slice(start, length), kind, values[start : start + length])


def random_table(dice, length, width, depth):
    """Returns a table whose first column is `id`, and the schema and the columns that it must come back with."""
    ids = list(range(length))
    samples = {"id": Sample(pa.array(ids, pa.int64()), pa.int64(), ids)}
    samples |= {f"c{at}": random_array(dice, length, depth) for at in range(width)}
    table = pa.table({name: each.array for name, each in samples.items()})
    table.validate(full=True)
    schema = pa.schema({name: each.type for name, each in samples.items()})
    return table, schema, {name: each.values for name, each in samples.items()}
