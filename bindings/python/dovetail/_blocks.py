"""Batches as bytes, for another process, and back."""

import ctypes
from collections.abc import Callable, Iterable

from . import _native as native
from ._engine import Engine
from ._native import Handle, call, lib
from ._supply import Answer, Body, Request, Source, Supplier
from ._values import Batch


class Codec(Handle):
    def __init__(self, engine: Engine) -> None:
        super().__init__(lib.dt_codec_free, engine._lock)
        self._lock = engine._lock
        with self._lock:
            call(lib.dt_codec_new, engine._handle, self.pointer)

    def encode(self, batch: Batch, block: bytearray) -> None:
        piece, size, status = ctypes.c_void_p(), ctypes.c_size_t(), native.OK
        with self._lock:
            while status != native.DONE:
                status = call(lib.dt_codec_encode, self, batch, piece, size)
                block += ctypes.string_at(piece, size.value)

    def decode(self, blocks: Iterable[bytes]) -> Body:
        used = ctypes.c_size_t()
        for block in blocks:
            start, offset, batch = ctypes.cast(ctypes.c_char_p(block), ctypes.c_void_p).value or 0, 0, Batch(self._lock)
            while offset < len(block):
                with self._lock:
                    call(lib.dt_codec_decode, self, start + offset, len(block) - offset, used, batch.pointer)
                offset += used.value
                if batch:
                    yield Answer(batch)
                    batch = Batch(self._lock)


class Blocks(Source):
    """Rows that come as blocks of whole batches."""

    def __init__(self, fetch: Callable[[], Iterable[bytes]]) -> None:
        self._fetch = fetch

    def open(self, engine: Engine, request: Request) -> Supplier:
        return Supplier("a block", engine, "", Codec(engine).decode(self._fetch()))
