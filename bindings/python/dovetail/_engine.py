"""Engines: a memory budget, and the defaults of the jobs that share it."""

import threading
from collections.abc import Callable
from typing import Any

from ._errors import Error, expect
from ._native import Handle, call, lib, sized
from ._options import to_native

Strategy = Callable[[dict[str, Any]], str | tuple[str, str]]
Callbacks = dict[str, Callable[..., Any] | None]

# The named ones, whose handles count from 1. The handle 0 is a function that is given as the option itself.
strategies: list[tuple[str, Strategy]] = []


def strategy(name: str, decide: Strategy) -> None:
    """Lets the `strategy` option name a function that gets a job's plan and sizes, and returns a mode and a reason."""
    expect(isinstance(name, str), "strategy", "a name", name)
    expect(callable(decide), "strategy", "a function", decide)
    strategies.append((name, decide))


def take_callbacks(options: dict[str, Any], defaults: Callbacks) -> Callbacks:
    """Moves the options that are functions, which the core does not know, out of `options`."""
    callbacks = dict(defaults)
    for name in options.keys() & {"pause", "on_progress", "strategy"}:
        if name == "strategy" and isinstance(options[name], str):
            continue
        given = callbacks[name] = options.pop(name)
        expect(given is None or callable(given), name, "a function", given)
        if name == "strategy":
            options[name] = 0 if given else "default"
    return callbacks


def refuse_dispatcher_options(options: dict[str, Any]) -> None:
    """The core leaves them to the dispatcher, and Python's one dispatcher has none."""
    for key, value in options.items():
        if key.startswith("udf.") and value is not None and (key, value) != ("udf.dispatcher", "host"):
            message = f"`{key}` is not an option in Python, where functions run in this process; for more, use run_on"
            raise Error("bad_option", message)


class Engine:
    """A memory budget. Threads that share an engine take turns on it; separate engines run side by side."""

    def __init__(self, **options: Any) -> None:
        refuse_dispatcher_options(options)
        self._lock = threading.RLock()
        self._handle = Handle(lib.dt_engine_free, self._lock)
        self._callbacks = take_callbacks(options, {})
        self._options = options
        self._strategy_count = 0
        call(lib.dt_engine_new, to_native("engine", {"udf.dispatcher": "host", **options}), None, self._handle.pointer)

    def configure(self, **options: Any) -> None:
        """Changes the options that are given. Job options become the defaults of later jobs."""
        refuse_dispatcher_options(options)
        callbacks = take_callbacks(options, self._callbacks)
        with self._lock:
            call(lib.dt_engine_configure, self._handle, to_native("configure", options))
        self._callbacks = callbacks
        self._options = {**self._options, **options}

    def _name_strategies(self) -> None:
        """Names are for every engine, so each is told the new ones when it starts a job. The caller holds the lock."""
        for name, _ in strategies[self._strategy_count :]:
            call(lib.dt_engine_name_strategy, self._handle, *sized(name), self._strategy_count + 1)
            self._strategy_count += 1


default_engine = Engine()


def choose_engine(chosen: Engine | None) -> Engine:
    expect(chosen is None or isinstance(chosen, Engine), "the engine option", "a dovetail.engine()", chosen)
    return chosen or default_engine


def engine(**options: Any) -> Engine:
    """A separate engine with a budget of its own, which the job option `engine` chooses."""
    return Engine(**options)


def configure(**options: Any) -> None:
    """Sets options of the default engine, such as `memory="64MB"`, and the defaults of its jobs."""
    default_engine.configure(**options)
