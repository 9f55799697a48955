"""Random Arrow tables, of every type that Parquet has, whose values come in the patterns that choose an encoding."""

import math
import struct
import uuid
from decimal import Decimal

import pyarrow as pa

FLOATS = [0.0, -0.0, math.inf, -math.inf, math.nan, 1.5, -2.25, 65504.0, 2.0**-24]
CHARACTERS = "ab\0\x7fé\u07ff\ud7ff\uffff🐎\U0010ffff"


def integers(low, high):
    def draw(dice):
        size = dice.choice([low, high, dice.randint(low, high), dice.randint(low, high) >> dice.randrange(64)])
        return min(max(size, low), high)

    return draw


def floats(code):
    return lambda dice: (
        dice.choice(FLOATS) if dice.random() < 0.1 else struct.unpack(code, struct.pack(code, dice.gauss(0, 99)))[0]
    )


def decimals(precision, scale):
    digits = integers(1 - 10**precision, 10**precision - 1)
    return pa.decimal128(precision, scale), lambda dice: Decimal(f"{digits(dice)}e-{scale}")


def text(dice):
    lead = dice.choice(["", "", "twelve bytes", "x" * 62, "\U0010ffff" * 17])
    return lead + "".join(dice.choices(CHARACTERS, k=dice.randrange(6)))


def blob(dice):
    return dice.choice([b"", b"\xff" * 63]) + bytes(dice.choices(b"\0\x7f\x80\xff", k=dice.randrange(15)))


# Those that Spark reads too come first.
LEAVES = [
    (pa.bool_(), lambda dice: dice.random() < 0.5),
    *((getattr(pa, f"int{bits}")(), integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)) for bits in (8, 16, 32, 64)),
    *((getattr(pa, f"uint{bits}")(), integers(0, 2**bits - 1)) for bits in (8, 16, 32, 64)),
    (pa.int32(), integers(-(2**24), 2**24)),
    (pa.int64(), integers(-(2**52), 2**52)),
    (pa.float32(), floats("f")),
    (pa.float64(), floats("d")),
    (pa.float64(), lambda dice: dice.choice([0.0, -0.0, dice.random()])),
    *(decimals(*shape) for shape in [(1, 0), (9, 2), (10, 10), (18, 3), (19, 0), (26, 4), (31, 5), (38, 10)]),
    (pa.string(), text),
    (pa.string(), lambda dice: f"id{dice.randrange(10**6)}"),
    (pa.binary(), blob),
    *((pa.binary(size), lambda dice, size=size: dice.randbytes(size)) for size in (3, 70)),
    (pa.date32(), integers(-100_000, 100_000)),
    *((pa.timestamp(unit, zone), integers(-(10**12), 10**12)) for unit in ("ms", "us") for zone in (None, "UTC")),
]
SPARK_LEAVES = list(LEAVES)
LEAVES += [
    (pa.null(), lambda _: None),
    (pa.float16(), floats("e")),
    (pa.timestamp("ns"), integers(-(2**62), 2**62)),
    (pa.time32("ms"), integers(0, 86_399_999)),
    (pa.time64("us"), integers(0, 86_399_999_999)),
    (pa.time64("ns"), lambda dice: 1000 * dice.randrange(86_400_000_000)),
]
EXTENSIONS = [
    (pa.uuid(), lambda dice: uuid.UUID(int=dice.getrandbits(128)).bytes),
    (pa.json_(), lambda dice: f'{{"a":"{"x" * dice.randrange(90)}"}}'),
]


def in_a_pattern(dice, draw):
    """Values that are all new, come from a pool, or come in runs; and none, some or all of them NULL."""
    pool = [draw(dice) for _ in range(dice.choice([1, 3, 300]))] if dice.random() < 0.5 else None
    repeats, nulls = dice.choice([0, 0, 0.9, 0.999]), dice.choice([0, 0, 0, 0.01, 0.01, 0.5, 0.5, 0.999, 1])
    last = []

    def draw_next(dice):
        if not last or dice.random() >= repeats:
            last[:] = [None if dice.random() < nulls else dice.choice(pool) if pool else draw(dice)]
        return last[0]

    return draw_next


def random_struct(dice, member):
    members = {f"m{at}": member() for at in range(dice.randint(1, 3))}
    arrow = pa.struct({name: kind for name, (kind, _) in members.items()})
    return arrow, lambda dice: {name: draw(dice) for name, (_, draw) in members.items()}


def random_list(_, member):
    item, draw = member()
    return pa.list_(item), lambda dice: [draw(dice) for _ in range(dice.randrange(4))]


def random_map(dice, member):
    (key, spell), (item, draw) = dice.choice([(pa.string(), str), (pa.int32(), int)]), member()
    return pa.map_(key, item), lambda dice: [(spell(n), draw(dice)) for n in dice.sample(range(9), dice.randrange(3))]


def random_type(dice, leaves, depth):
    if depth and dice.random() < 0.5:
        nest = dice.choice([random_struct, random_list, random_map])
        arrow, draw = nest(dice, lambda: random_type(dice, leaves, depth - 1))
    else:
        arrow, draw = dice.choice(leaves)
    return arrow, in_a_pattern(dice, draw)


def random_column(dice, arrow, draw, rows):
    return pa.array([draw(dice) for _ in range(rows)], arrow)


def random_table(dice, rows, columns, leaves=LEAVES, depth=3):
    types = [random_type(dice, leaves, depth) for _ in range(columns)]
    return pa.table({f"c{at}": random_column(dice, *kind, rows) for at, kind in enumerate(types)})
