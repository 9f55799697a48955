"""A node of a dataset: the core's, and the parts under it that live in Python."""

import ctypes
import itertools
import json
from collections.abc import Mapping
from typing import Any

from ._engine import Engine
from ._errors import Error
from ._native import NO_LOCK, Handle, Lock, call, lib, make_text, sized
from ._options import to_native
from ._supply import Source

handles = itertools.count(1)


class CacheOwner(Source):
    """The rows of a cache are an engine's. Entering this holds the lock of that engine, once there is one."""

    engine: Engine | None = None

    def join(self, engine: Engine) -> None:
        if self.engine not in (None, engine):
            raise Error("misuse", "a cache belongs to the first engine that uses it; call cache() again for another")
        self.engine = engine

    def __enter__(self) -> None:
        self._entered = self.engine._lock if self.engine else NO_LOCK
        self._entered.__enter__()

    def __exit__(self, *_: object) -> None:
        self._entered.__exit__(None, None, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return CacheOwner, ()


class Plan:
    def __init__(self, inputs: tuple["Plan", ...], own_sources: Mapping[int, Source], lock: Lock = NO_LOCK) -> None:
        self.lock = lock
        self.handle: Handle = Handle(lib.dt_dataset_free, lock, [each.handle for each in inputs])
        self.sources: dict[int, Source] = dict(own_sources)
        for each in inputs:
            self.sources.update(each.sources)
        self.recipe: tuple[Any, ...] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.recipe:
            raise Error("misuse", "an inlet cannot leave its process; write its rows to a file, and read that")
        return self.recipe

    def to_json(self) -> str:
        return make_text(lib.dt_dataset_save, self.handle)


def make_plan(
    verb: str, arguments: Mapping[str, Any], inputs: tuple[Plan, ...] = (), source: Source | None = None
) -> Plan:
    number = next(handles)
    plan = Plan(inputs, {number: source} if source else {}, source if isinstance(source, CacheOwner) else NO_LOCK)
    plan.recipe = make_plan, (verb, arguments, inputs, source)
    if source and not isinstance(source, CacheOwner):
        arguments = {**arguments, "handle": number}
    first, second, *_ = [*(each.handle for each in inputs), None, None]
    call(lib.dt_dataset_new, *sized(verb), to_native(verb, arguments), first, second, plan.handle.pointer)
    return plan


def shuffle_plan(arguments: Mapping[str, Any], producers: tuple[Plan, ...]) -> Plan:
    plan = Plan(producers, {})
    plan.recipe = shuffle_plan, (arguments, producers)
    handles = (ctypes.c_void_p * len(producers))(*(each.handle.pointer for each in producers))
    call(lib.dt_dataset_shuffle, to_native("shuffle", arguments), handles, len(handles), plan.handle.pointer)
    return plan


def load_plan(text: str) -> Plan:
    owner = CacheOwner()
    plan = Plan((), {}, owner)
    plan.recipe = load_plan, (text,)
    call(lib.dt_dataset_load, *sized(text), None, plan.handle.pointer)
    if any(node["verb"] == "cache" for node in json.loads(text)["nodes"]):
        plan.sources[next(handles)] = owner
    return plan
