"""Ctrl-C and exit, for a job that another library runs on a thread of its own, as DuckDB does with an Arrow stream.

Python tells only the main thread of them, and that cannot stop the library's.
"""

import atexit
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._native import lib

EXIT_PATIENCE_SECONDS = 2.0
UNWINDING_SECONDS = 0.1

exiting_threads: list[threading.Thread] = []


def is_left_behind() -> bool:
    return bool(exiting_threads) and threading.current_thread() not in exiting_threads


@contextmanager
def hearing_ctrl_c_for(thread: threading.Thread | None) -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether to stop the work that this thread does for that one."""
    stands_in = thread is threading.main_thread() and thread is not threading.current_thread()
    if not stands_in or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield is_left_behind
        return
    count = lib.dt_python_interrupt_count()
    lib.dt_python_start_listening()
    try:
        yield lambda: is_left_behind() or lib.dt_python_interrupt_count() != count
    finally:
        lib.dt_python_stop_listening()


@atexit.register
def let_other_threads_leave() -> None:
    """A thread that wants the GIL after this never gets it, and its library would wait for it for ever."""
    exiting_threads.append(threading.current_thread())
    deadline = time.monotonic() + EXIT_PATIENCE_SECONDS
    while lib.dt_python_shut_out_threads() and time.monotonic() < deadline:
        time.sleep(0.001)
    if lib.dt_python_interrupt_count():
        time.sleep(UNWINDING_SECONDS)  # DuckDB needs the GIL to report the failure, and gives no sign when it has.
