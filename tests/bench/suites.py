"""The suites of the native engine."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cases import MAIN_CASES
from measure import Engines, RunFailed, Sample, Workload, median
from registry import SPEEDUP, Row, Settings, columns, suite

PEERS = ("duckdb", "polars", "polars-stream")
SPILLING_CASES = ("q10", "j5", "sort-int")
CAP_MB = 64
LEAST_MB = 8
NEAR = 1.25


def contenders(first: dict[str, Sample], peers: Engines) -> Engines:
    """The peers that are worth running again: those that came near the fastest."""
    fastest = min((first[peer].seconds for peer in peers), default=0)
    return {peer: run for peer, run in peers.items() if first[peer].seconds <= NEAR * fastest}


def with_speedup(samples: dict[str, Sample]) -> Row:
    peers = [sample.seconds for label, sample in samples.items() if label != "ours"]
    return columns(samples) | ({SPEEDUP: min(peers) / samples["ours"].seconds} if peers else {})


def race(work: Workload, settings: Settings, ours: Callable[[], Sample], peers: Engines) -> Row:
    peers = peers if settings.with_peers else {}
    first = work.check({**peers, "ours": ours})
    return with_speedup(work.repeat(first, {**contenders(first, peers), "ours": ours}, settings.runs))


@suite((*MAIN_CASES, "json-sum"))
def files(work: Workload, settings: Settings) -> Row:
    """CSV in, CSV out, default options. Target: 3x the fastest peer by geometric mean, no case below 2x."""
    row = race(work, settings, work.dovetail, {peer: partial(work.peer, peer) for peer in PEERS})
    return row | {"floor s": work.floor_seconds()}


@suite(MAIN_CASES)
def parquet(work: Workload, settings: Settings) -> Row:
    """Parquet in, Parquet out, with Snappy. Target: 2.5x, no case below 1.5x, and at most 1.1x DuckDB's size."""
    work = replace(work, is_parquet=True)
    sizes = {}

    def sized(label: str, engine: Callable[[], Sample]) -> Sample:
        sample = engine()
        sizes[label] = work.output.stat().st_size
        return sample

    peers: Engines = {peer: partial(sized, peer, partial(work.peer, peer)) for peer in PEERS}
    row = race(work, settings, partial(sized, "ours", work.dovetail), peers) | {"floor s": work.floor_seconds()}
    return row | ({"size/duckdb": sizes["ours"] / sizes["duckdb"]} if settings.with_peers else {})


@suite(MAIN_CASES)
def memory(work: Workload, settings: Settings) -> Row:
    """From cached tables to batches. Target: 1.5x the fastest peer by geometric mean, no case below 1x."""

    def peers(check: str) -> Engines:
        return {peer: partial(work.peer, peer, cached=check) for peer in PEERS if settings.with_peers}

    first = work.check({**peers("checked"), "ours": partial(work.cached, "checked")})
    later: Engines = {**contenders(first, peers("unchecked")), "ours": partial(work.cached, "unchecked")}
    return with_speedup(work.repeat(first, later, settings.runs)) | {"floor s": work.copy_seconds()}


def least_duckdb_memory_mb(work: Workload) -> int:
    for multiple in (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64):
        try:
            work.peer("duckdb", int(CAP_MB * multiple))
            return int(CAP_MB * multiple)
        except RunFailed as failure:
            if "Out of Memory" not in str(failure):
                raise
    raise RunFailed("DuckDB runs out of memory under every limit")


@suite(SPILLING_CASES)
def cap(work: Workload, settings: Settings) -> Row:
    """At 64MB, and DuckDB at the least limit from 64MB up that it finishes in. Target: 2x, and 1.5x our default."""
    engines: dict[str, Callable[[], Sample]] = {}
    if settings.with_peers:
        duckdb_mb = least_duckdb_memory_mb(work)
        engines["duckdb"] = partial(work.peer, "duckdb", duckdb_mb)
    engines |= {"ours": partial(work.dovetail, CAP_MB), "at 8MB": partial(work.dovetail, LEAST_MB)}
    samples = work.compare({**engines, "default": work.dovetail}, settings.runs)
    seconds = samples["ours"].seconds
    row = columns(samples) | {"floor s": work.floor_seconds(), "ours/default": seconds / samples["default"].seconds}
    if settings.with_peers:
        row |= {"duckdb limit": duckdb_mb, SPEEDUP: samples["duckdb"].seconds / seconds}
    return row


@suite(SPILLING_CASES)
def growth(work: Workload, settings: Settings) -> Row:
    """A tenth of the rows, then all, at 64MB, beside a copy of the files. Target: at most 12 times the time."""
    samples, floors = {}, {}
    for label, sized in {"tenth": replace(work, rows=work.rows // 10), "all": work}.items():
        ours = {"ours": partial(sized.dovetail, CAP_MB)}
        if settings.with_peers:
            sized.compare({"duckdb": partial(sized.peer, "duckdb"), **ours}, runs=1)
        engines: Engines = {**ours, "floor": sized.copy_files}
        medians = sized.repeat({name: sized.run(engine) for name, engine in engines.items()}, engines, settings.runs)
        samples[label], floors[label] = medians["ours"], medians["floor"].seconds
    return columns(samples) | {
        "floor s": floors["all"],
        "growth": samples["all"].seconds / samples["tenth"].seconds,
        "floor's growth": floors["all"] / floors["tenth"],
    }


@suite(("q10", "q3", "sort-int", "j5"))
def steps(work: Workload, settings: Settings) -> Row:
    """Steps of 1 ms against one call. Target: no step above 2 ms of CPU time, and at most 3% slower."""
    samples = work.compare({"one call": work.dovetail, "stepped": work.stepped}, settings.runs)
    whole, stepped = samples["one call"], samples["stepped"]
    _, longest_ms, count, floor_ms = stepped.printed
    return {
        "one call s": whole.seconds,
        "stepped s": stepped.seconds,
        "slower by %": 100 * (stepped.seconds / whole.seconds - 1),
        "steps": round(count),
        "longest ms": longest_ms,
        "floor ms": floor_ms,
    }


@suite(("q1", "q3", "q5"))
def transports(work: Workload, settings: Settings) -> Row:
    """At most 1,000,000 cached rows, repartitioned by the key and grouped. Target: the channel 2x the file on disk."""
    work = replace(work, rows=min(work.rows, 1_000_000))
    names = ("channel", "file", "stream")
    samples = work.compare(
        {name: partial(work.transported, name, "answer") for name in (*names, "none")}, settings.runs
    )
    row = {f"{name} ms": 1000 * samples[name].seconds for name in names}
    row |= {
        "floor ms": 1000 * samples["none"].seconds,
        "file/channel": samples["file"].seconds / samples["channel"].seconds,
    }
    for name in names:
        first_row = work.compare({name: partial(work.transported, name, "first-row")}, settings.runs)[name]
        row[f"{name} first ms"] = first_row.printed[0]
    return row


@suite(("skew-join",))
def adaptive(work: Workload, settings: Settings) -> Row:
    """A skewed join with `adaptive` on and off, by default and at 64MB."""
    engines: dict[str, Callable[[], Sample]] = {
        f"{label}{suffix}": partial(work.dovetail, memory_mb, "--set", f"adaptive={value}")
        for suffix, memory_mb in (("", None), (" at 64MB", CAP_MB))
        for label, value in (("on", "true"), ("off", "false"))
    }
    samples = work.compare(engines, settings.runs)
    return {f"{label} s": sample.seconds for label, sample in samples.items()} | {"floor s": work.floor_seconds()}


@suite(("collatz",))
def workers(work: Workload, settings: Settings) -> Row:
    """A heavy Lua function on a tenth of the rows, in the host and in a worker for each core. Wall seconds."""
    runs: dict[str, list[Sample]] = {"host": [], "process": []}
    for _ in range(settings.runs):
        for dispatcher, samples in runs.items():
            samples.append(work.heavy_function(dispatcher))
    host, process = median(runs["host"]), median(runs["process"])
    if host.printed != process.printed:
        raise RunFailed(f"workers give {process.printed}, and the host {host.printed}")
    return {
        "host s": host.seconds,
        "workers s": process.seconds,
        "cores": os.cpu_count() or 1,
        SPEEDUP: host.seconds / process.seconds,
    }


@suite(("words",))
def functions(work: Workload, settings: Settings) -> Row:
    """Word count over a fifth as many lines, against plain Lua. Target: 0.8x with flat_map, and 3x with explode."""
    work = replace(work, rows=work.rows // 5)
    engines: dict[str, Callable[[], Sample]] = {
        method: partial(work.count_words, method) for method in ("plain", "flat_map", "explode")
    }
    samples = work.compare({**engines, "at 8MB": partial(work.count_words, "flat_map", LEAST_MB)}, settings.runs)
    return columns(samples) | {
        f"plain/{method}": samples["plain"].seconds / samples[method].seconds for method in ("flat_map", "explode")
    }
