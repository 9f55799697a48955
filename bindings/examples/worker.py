"""A Dovetail worker in plain Python, written from docs/worker-protocol.md and docs/formats.md.

dovetail -e 'read("people.csv"):map("shout")' --set udf.dispatcher=process --set 'udf.command=python3 worker.py'
"""

import struct
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Column(NamedTuple):
    kind: int  # The type's number.
    values: list[Any]  # None for NULL. A decimal is its digits, and a type that is stored as texts is their bytes.
    parameters: bytes = b""  # Of a decimal, list, struct or map.


Batch = dict[str, Column]

HEADER = struct.Struct("<4scBBBQIIII")
MAGIC = b"DTW\x01"
NAMES_TAG = 0xFFFFFFFC
FLOAT64, TEXT = 3, 6
DECIMALS, NESTED, STORED_AS_TEXTS = (9, 10), (11, 12, 13), (6, 7, 8, 10, 11, 12, 13, 14)
SHORT_TEXT_BYTES, PAYLOAD_BYTES, MASK = 12, 61392, 2**64 - 1
read = sys.stdin.buffer.read


def shout(batch: Batch) -> Batch:
    return batch | {
        name: Column(TEXT, [value and value.decode().upper().encode() for value in column.values])
        for name, column in batch.items()
        if column.kind == TEXT
    }


FUNCTIONS: dict[bytes, Callable[[Batch], Batch]] = {b"shout": shout}


class BlockReader:
    """Reads the joined payloads of frames. It trusts the driver, and so skips their checksums."""

    def __init__(self) -> None:
        self.pending = bytearray()

    def take(self, size: int) -> bytes:
        while len(self.pending) < size:
            self.pending += read(int.from_bytes(read(16)[4:6], "little"))
        taken = bytes(self.pending[:size])
        del self.pending[:size]
        return taken

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def words(self, count: int) -> list[int]:
        width = self.number(1)
        base = self.number(8) if width < 8 else 0
        return [(base + self.number(width)) & MASK for _ in range(count)]

    def texts(self, count: int) -> list[bytes]:
        sizes = self.words(count)
        short = iter([self.take(size) for size in sizes if size <= SHORT_TEXT_BYTES])
        return [next(short) if size <= SHORT_TEXT_BYTES else self.take(size) for size in sizes]

    def values(self, kind: int, is_dictionary: int, count: int) -> list[Any]:
        if kind not in STORED_AS_TEXTS:
            packed = struct.pack(f"<{count}Q", *self.words(count))
            return list(struct.unpack(f"<{count}{'d' if kind == FLOAT64 else 'q'}", packed))
        if not is_dictionary:
            return self.texts(count)
        entry_count = self.number(4)
        indexes, entries = self.words(count), self.texts(entry_count)
        return [entries[index] for index in indexes]

    def column(self, rows: int) -> Column:
        kind, has_nulls, encoding = self.take(3)
        parameters = self.take(2) if kind in DECIMALS + NESTED else b""
        if kind in NESTED:
            parameters += self.take(int.from_bytes(parameters, "little"))
        bits = self.number((rows + 7) // 8) if has_nulls else -1
        present = [bits >> row & 1 for row in range(rows)]
        values = iter(self.values(kind, encoding, sum(present)))
        return Column(kind, [next(values) if is_present else None for is_present in present], parameters)

    def block(self) -> list[Column]:
        rows, columns, _ = struct.unpack("<III", self.take(12))
        return [self.column(rows) for _ in range(columns)]

    def batch(self) -> Batch:
        return dict(zip([name.values[0].decode() for name in self.block()], self.block(), strict=True))


def mix(state: int, x: int, y: int) -> int:
    a, b = x ^ state, y ^ 0xA3B195354A39B70D
    return ((a * b ^ a * b >> 64) + a + b) & MASK


def frame(payload: bytes) -> bytes:
    start = b"DTB\x01" + struct.pack("<HH", len(payload), 0)
    lanes = [(i + 1) * 0x9E3779B97F4A7C15 & MASK for i in range(4)]
    for n, (x, y) in enumerate(struct.iter_unpack("<QQ", payload + bytes(64 - len(payload) % 64))):
        lanes[n % 4] = mix(lanes[n % 4], x, y)
    checksum = mix(mix(int.from_bytes(start, "little"), lanes[0], lanes[1]), lanes[2], lanes[3])
    return start + struct.pack("<Q", checksum) + payload


def payloads(columns: list[Column], partition: int) -> Iterator[bytes]:
    """Each column gets a frame of its own, which always has room for it."""
    rows = len(columns[0].values)
    yield struct.pack("<III", rows, len(columns), partition)
    for kind, column, parameters in columns:
        values = [value for value in column if value is not None]
        bits = sum(1 << row for row, value in enumerate(column) if value is not None)
        numbers, texts = (values, []) if kind not in STORED_AS_TEXTS else ([len(text) for text in values], values)
        words = b"\x08" + struct.pack(f"<{len(numbers)}{'d' if kind == FLOAT64 else 'q'}", *numbers)
        short = b"".join(text for text in texts if len(text) <= SHORT_TEXT_BYTES)
        yield bytes([kind, 1, 0]) + parameters + bits.to_bytes((rows + 7) // 8, "little") + words + short
        long = b"".join(text for text in texts if len(text) > SHORT_TEXT_BYTES)
        yield from (long[at : at + PAYLOAD_BYTES] for at in range(0, len(long), PAYLOAD_BYTES))


def encode(batch: Batch) -> bytes:
    names = [Column(TEXT, [name.encode()]) for name in batch]
    return b"".join(map(frame, [*payloads(names, NAMES_TAG), *payloads(list(batch.values()), 0)]))


def reply(kind: bytes, call: int, text: bytes = b"", batch: bytes = b"") -> None:
    sys.stdout.buffer.write(HEADER.pack(MAGIC, kind, bool(batch), 0, 0, call, 0, 0, 0, len(text)) + text + batch)
    sys.stdout.buffer.flush()


def serve() -> None:
    """Every call ends in its first turn, so the driver never has one to continue or to forget."""
    names = {}
    while header := read(HEADER.size):
        _, kind, has_batch, _, slot, call, _, _, _, text_size = HEADER.unpack(header)
        text = read(text_size)
        batch = BlockReader().batch() if has_batch else None
        if kind == b"F":
            names[slot] = text
        elif batch is None:
            reply(b"e", call, b"this worker runs only functions of rows")
        else:
            try:
                reply(b"d", call, batch=encode(FUNCTIONS[names[slot]](batch)))
            except Exception:
                reply(b"e", call, traceback.format_exc().encode())


if __name__ == "__main__":
    serve()
