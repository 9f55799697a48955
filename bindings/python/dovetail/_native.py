"""dovetail.h through ctypes.

Only a step and a sleep let go of the GIL. Whatever changes an engine holds that engine's lock, so any thread may use
it, and so may the garbage collector. No lock is held while the program's own code runs.
"""

import ctypes
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from importlib import resources
from typing import Any

from ._errors import Error

OK, AGAIN, DONE, RESTARTED = range(4)
NULL, BOOL, INT64, FLOAT64, DATE, TIMESTAMP, TEXT, BYTES, JSON, DECIMAL64, DECIMAL128 = range(11)
LIST, STRUCT, MAP, INTERVAL, TIME, TIMESTAMP_NS = range(11, 17)
REQUEST_INPUT, REQUEST_CALL, REQUEST_STRATEGY, REQUEST_EXCHANGE = range(1, 5)

Lock = AbstractContextManager[Any]
NO_LOCK: Lock = nullcontext()


class Failure(ctypes.Structure):
    _fields_ = (("code", c_int32), ("message", ctypes.c_char * 1020))

    def to_error(self) -> Error:
        return Error(lib.dt_status_name(self.code).decode(), self.message.decode(errors="replace"))


class Datum(ctypes.Structure):
    _fields_ = (
        ("type", c_int32),
        ("scale", c_uint32),
        ("integer", c_int64),
        ("high", c_int64),
        ("real", c_double),
        ("text", POINTER(ctypes.c_char)),
        ("size", c_size_t),
        ("name", POINTER(ctypes.c_char)),
        ("name_size", c_size_t),
        ("internal", c_uint64 * 12),
    )


class FunctionCall(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("shape", c_int32),
        ("id", c_uint64),
        ("handle", c_int64),
        ("input_count", c_uint32),
        ("key_count", c_uint32),
        ("partition", c_uint32),
        ("max_attempts", c_uint32),
        ("payload", c_void_p),
        ("payload_size", c_size_t),
        ("schema", c_void_p),
        ("schema_size", c_size_t),
    )


class RawRequest(ctypes.Structure):
    """A dt_request."""

    _fields_ = (
        ("struct_size", c_uint32),
        ("kind", c_int32),
        ("id", c_uint64),
        ("handle", c_int64),
        ("offset", c_uint64),
        ("call", POINTER(FunctionCall)),
        ("rows", c_void_p),
    )


STATUS, ANY, OUT, SIZE, ERROR = c_int32, c_void_p, POINTER(c_void_p), POINTER(c_size_t), POINTER(Failure)
STRING = (c_char_p, c_size_t)


class Storage(ctypes.Structure):
    """The start of a dt_storage, with the methods that make a folder."""

    _fields_ = (
        ("struct_size", c_uint32),
        ("context", ANY),
        ("open_read_write_commit", ANY * 4),
        ("close", CFUNCTYPE(None, ANY, ANY)),
        ("list_truncate_prefetch_wait", ANY * 4),
        ("open_folder", CFUNCTYPE(STATUS, ANY, *STRING, OUT, ERROR)),
        ("open_in_folder", CFUNCTYPE(STATUS, ANY, ANY, *STRING, OUT, ERROR)),
        ("commit_folder", CFUNCTYPE(STATUS, ANY, ANY, ERROR)),
        ("close_folder", CFUNCTYPE(None, ANY, ANY)),
    )


# The result's type, then the arguments'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "dt_version": (c_char_p,),
    "dt_status_name": (c_char_p, STATUS),
    "dt_type_name": (c_char_p, c_int32),
    "dt_options_new": (ANY, ANY),
    "dt_options_free": (None, ANY),
    "dt_options_add_null": (None, ANY, *STRING),
    "dt_options_add_bool": (None, ANY, *STRING, c_int32),
    "dt_options_add_int64": (None, ANY, *STRING, c_int64),
    "dt_options_add_float64": (None, ANY, *STRING, c_double),
    "dt_options_add_text": (None, ANY, *STRING, *STRING),
    "dt_options_add_group": (ANY, ANY, *STRING),
    "dt_engine_new": (STATUS, ANY, ANY, OUT, ERROR),
    "dt_engine_configure": (STATUS, ANY, ANY, ERROR),
    "dt_engine_storage": (POINTER(Storage), ANY),
    "dt_engine_free": (None, ANY),
    "dt_batch_row_count": (c_uint32, ANY),
    "dt_batch_column_count": (c_uint32, ANY),
    "dt_batch_partition": (c_uint32, ANY),
    "dt_batch_column_name": (ANY, ANY, c_uint32, SIZE),
    "dt_batch_column_type": (c_int32, ANY, c_uint32),
    "dt_batch_spell_type": (c_char_p, ANY, c_uint32, ANY, SIZE),
    "dt_batch_scale": (c_uint32, ANY, c_uint32),
    "dt_batch_numbers": (c_uint32, ANY, c_uint32, c_uint32, c_uint32, ANY),
    "dt_batch_validity": (POINTER(ctypes.c_uint8), ANY, c_uint32),
    "dt_batch_int64s": (POINTER(c_int64), ANY, c_uint32),
    "dt_batch_float64s": (POINTER(c_double), ANY, c_uint32),
    "dt_batch_text": (POINTER(ctypes.c_char), ANY, c_uint32, c_uint32, SIZE),
    "dt_batch_datum": (None, ANY, c_uint32, c_uint32, POINTER(Datum)),
    "dt_datum_next": (c_int32, POINTER(Datum), POINTER(Datum)),
    "dt_batch_free": (None, ANY),
    "dt_builder_new": (STATUS, ANY, *STRING, OUT, ERROR),
    "dt_builder_column": (STATUS, ANY, *STRING, POINTER(c_uint32), ERROR),
    "dt_builder_set_int64": (STATUS, ANY, c_uint32, c_int32, c_int64, ERROR),
    "dt_builder_set_float64": (STATUS, ANY, c_uint32, c_double, ERROR),
    "dt_builder_set_text": (STATUS, ANY, c_uint32, c_int32, *STRING, ERROR),
    "dt_builder_set_null": (STATUS, ANY, c_uint32, ERROR),
    "dt_builder_note_input": (STATUS, ANY, ANY, ERROR),
    "dt_builder_expected_type": (c_int32, ANY, c_uint32),
    "dt_builder_begin_nested": (STATUS, ANY, c_uint32, ERROR),
    "dt_builder_end_nested": (STATUS, ANY, ERROR),
    "dt_builder_end_row": (STATUS, ANY, ERROR),
    "dt_builder_drop_row": (None, ANY),
    "dt_builder_take": (STATUS, ANY, OUT, ERROR),
    "dt_builder_free": (None, ANY),
    "dt_codec_new": (STATUS, ANY, OUT, ERROR),
    "dt_codec_encode": (STATUS, ANY, ANY, OUT, SIZE, ERROR),
    "dt_codec_decode": (STATUS, ANY, ANY, c_size_t, SIZE, OUT, ERROR),
    "dt_codec_free": (None, ANY),
    "dt_dataset_new": (STATUS, *STRING, ANY, ANY, ANY, OUT, ERROR),
    "dt_dataset_shuffle": (STATUS, ANY, ANY, c_uint32, OUT, ERROR),
    "dt_engine_name_strategy": (STATUS, ANY, *STRING, c_int64, ERROR),
    "dt_report_fill": (STATUS, ANY, ANY, c_size_t, SIZE, ERROR),
    "dt_dataset_save": (STATUS, ANY, ANY, c_size_t, SIZE, ERROR),
    "dt_dataset_load": (STATUS, *STRING, ANY, OUT, ERROR),
    "dt_dataset_uncache": (None, ANY),
    "dt_dataset_free": (None, ANY),
    "dt_inlet_new": (STATUS, ANY, ANY, OUT, ERROR),
    "dt_inlet_dataset": (STATUS, ANY, OUT, ERROR),
    "dt_inlet_next_row": (STATUS, ANY, OUT, ERROR),
    "dt_inlet_finish": (None, ANY),
    "dt_inlet_fail": (None, ANY, *STRING),
    "dt_inlet_free": (None, ANY),
    "dt_job_new": (STATUS, ANY, ANY, ANY, OUT, ERROR),
    "dt_job_step": (STATUS, ANY, c_uint32, POINTER(c_int32), ERROR),
    "dt_job_choose": (c_uint32, ANY, c_uint32),
    "dt_job_poll": (STATUS, ANY, OUT, ERROR),
    "dt_job_announce_columns": (None, ANY),
    "dt_job_sleep": (c_int32, ANY, c_uint32),
    "dt_job_next_request": (STATUS, ANY, POINTER(RawRequest)),
    "dt_job_answer": (STATUS, ANY, c_uint64, ANY, ERROR),
    "dt_job_ask_for_rows": (None, ANY, c_uint64, c_uint32),
    "dt_job_question": (STATUS, ANY, OUT, SIZE, ERROR),
    "dt_job_decide": (STATUS, ANY, *STRING, *STRING, ERROR),
    "dt_job_cancel": (None, ANY),
    "dt_job_fail": (None, ANY, *STRING),
    "dt_job_progress": (c_double, ANY),
    "dt_job_status": (STATUS, ANY, OUT, SIZE, ERROR),
    "dt_job_explain": (STATUS, ANY, OUT, SIZE, ERROR),
    "dt_job_trace": (STATUS, ANY, OUT, SIZE, ERROR),
    "dt_job_stages": (STATUS, ANY, OUT, SIZE, ERROR),
    "dt_job_free": (None, ANY),
    "dt_batch_from_arrow": (STATUS, ANY, ANY, ANY, c_uint64, OUT, ERROR),
    "dt_batch_to_arrow": (STATUS, ANY, ANY, ANY, ERROR),
    "dt_python_stream_capsule": (ctypes.py_object, ctypes.py_object),
    "dt_python_shut_out_threads": (c_int32,),
    "dt_python_start_listening": (None,),
    "dt_python_stop_listening": (None,),
    "dt_python_interrupt_count": (c_int32,),
    "dt_python_schema_capsule": (ctypes.py_object, ANY, ctypes.py_object),
}
SLOW_FUNCTIONS = ("dt_job_step", "dt_job_sleep")
LIBRARY_NAME = "libdovetail.so"


def load_library() -> Any:
    # Inside a zip file, as on a Spark executor, this makes a copy that lasts until it is loaded.
    with resources.as_file(resources.files(__package__) / LIBRARY_NAME) as path:
        if not path.exists():
            raise ImportError(f"{path} is missing; install the package with pip, which builds it")
        library, without_gil = ctypes.PyDLL(str(path)), ctypes.CDLL(str(path))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(without_gil if name in SLOW_FUNCTIONS else library, name)
        function.restype, function.argtypes = result, arguments
        setattr(library, name, function)
    return library


lib = load_library()


def call(function: Callable[..., int], *arguments: object) -> int:
    """Calls a function whose last parameter is a dt_error, and raises its failure."""
    failure = Failure()
    status = function(*arguments, failure)
    if status < 0:
        raise failure.to_error()
    return status


def sized(text: str) -> tuple[bytes, int]:
    """Text as the header takes it. A path that is not UTF-8 gets its own bytes back."""
    encoded = text.encode(errors="surrogateescape")
    return encoded, len(encoded)


def read_text(address: int | None, size: int) -> str:
    return ctypes.string_at(address, size).decode(errors="replace") if address else ""


def make_text(function: Callable[..., int], source: object) -> str:
    """Calls a function that sizes a text, and writes it if there is room."""
    size = c_size_t()
    call(function, source, None, 0, size)
    text = ctypes.create_string_buffer(size.value + 1)
    call(function, source, text, len(text), size)
    return text.raw[: size.value].decode(errors="replace")


def free_pointer(free: Callable[[c_void_p], None], pointer: c_void_p, lock: Lock, _inputs: object) -> None:
    with lock:
        free(pointer)
        pointer.value = None


class Handle:
    """Owns a pointer of the core's, and stands for it in a call. It exists before it is filled, so nothing leaks.

    A loop frees its handles itself, even empty ones: Python ignores a Ctrl-C that lands in a finaliser.
    """

    def __init__(self, free: Callable[[c_void_p], None], lock: Lock = NO_LOCK, inputs: object = None) -> None:
        """`inputs` outlive it, even in a cycle of garbage."""
        self.pointer = self._as_parameter_ = c_void_p()
        self.free = weakref.finalize(self, free_pointer, free, self.pointer, lock, inputs)

    def __bool__(self) -> bool:
        return bool(self.pointer)

    def give_away(self) -> int | None:
        """For a function that takes ownership."""
        address, self.pointer.value = self.pointer.value, None
        return address
