"""The suites of the WebAssembly package, and of sizes."""

import gzip
import subprocess
from dataclasses import replace

from measure import Workload, built
from registry import Row, Settings, columns, suite


@suite(("q1", "q3", "sort-int"))
def wasm(work: Workload, settings: Settings) -> Row:
    """The npm package in Node, CSV in and CSV out. Target: at least 0.5x our native build."""
    samples = work.compare({"native": work.dovetail, "wasm": work.wasm}, settings.runs)
    ratio = samples["native"].seconds / samples["wasm"].seconds
    return columns(samples) | {"floor s": work.floor_seconds(), "of native": ratio}


@suite(("sort-int",))
def size(work: Workload, settings: Settings) -> Row:
    """Sizes, and a job of ten rows. Target: the core under 600 KB, WASM under 200 KB gzipped, the job in 10 ms."""
    stripped = work.scratch / "stripped.so"
    subprocess.run(["strip", "-o", stripped, built() / "lib/libdovetail.so"], check=True)
    module = (built("wasm") / "wasm/src/dovetail.wasm").read_bytes()
    tiny = replace(work, rows=10)
    samples = tiny.compare({"native": tiny.dovetail, "wasm": tiny.wasm}, settings.runs)
    return {
        "core KB": stripped.stat().st_size // 1024,
        "wasm KB": len(module) // 1024,
        "gzipped KB": len(gzip.compress(module)) // 1024,
    } | {f"{label} ms": 1000 * sample.seconds for label, sample in samples.items()}
