"""The suites of the WebAssembly package, and of sizes."""

import gzip
import subprocess
from dataclasses import replace
from functools import partial
from string import Template

from answers import sql_text
from cases import CASES
from measure import HERE, Sample, Workload, built, provided, self_timed
from registry import Row, Settings, columns, suite

ARQUERO_HEAP_MB = 8192  # It holds every value as a JavaScript one, and Node's default heap is too small for that.


def run_peer(*words: object) -> Sample:
    packages = provided("need_javascript_peers", "JAVASCRIPT_PEERS")
    return self_timed("node", f"--max-old-space-size={ARQUERO_HEAP_MB}", HERE / "wasm_peer.mjs", packages, *words)


def duckdb_wasm(work: Workload) -> Sample:
    tables = {name: f"read_csv({sql_text(path)})" for name, path in zip("ab", work.inputs, strict=False)}
    query = Template(CASES[work.name].sql).substitute(tables)
    return run_peer("duckdb-wasm", f"copy ({query}) to {sql_text(work.output)} (header)")


def arquero(work: Workload) -> Sample:
    return run_peer("arquero", work.name, work.inputs[0], work.output)


@suite(("q1", "q3", "sort-int"))
def wasm(work: Workload, settings: Settings) -> Row:
    """The npm package in Node, CSV in and CSV out. Target: 2x DuckDB-Wasm, 5x Arquero, 0.5x our native build."""
    peers = {"duckdb-wasm": partial(duckdb_wasm, work), "arquero": partial(arquero, work)}
    others = (peers if settings.with_peers else {}) | {"native": work.dovetail}
    samples = work.compare({**others, "wasm": work.wasm}, settings.runs)
    ratios = {f"x {label}": samples[label].seconds / samples["wasm"].seconds for label in others}
    return columns(samples) | {"floor s": work.floor_seconds()} | ratios


@suite(("sort-int",))
def size(work: Workload, settings: Settings) -> Row:
    """Sizes, and a job of ten rows. Target: the core under 1.1 MB, WASM under 400 KB gzipped, the job in 25 ms."""
    stripped = work.scratch / "stripped.so"
    subprocess.run(["strip", "-o", stripped, built() / "lib/libdovetail.so"], check=True)
    module = (built("wasm") / "wasm/src/dovetail.wasm").read_bytes()
    tiny = replace(work, rows=10)
    samples = tiny.compare({"native": tiny.dovetail, "wasm": partial(tiny.wasm, runs=2)}, settings.runs)
    return {
        "core KB": stripped.stat().st_size // 1024,
        "wasm KB": len(module) // 1024,
        "gzipped KB": len(gzip.compress(module)) // 1024,
        "native ms": 1000 * samples["native"].seconds,
        "wasm ms": 1000 * samples["wasm"].seconds,
        "wasm again ms": 1000 * samples["wasm"].printed[1],
    }
