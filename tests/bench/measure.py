"""Runs a case in each engine, as a process of its own, and takes medians over alternating runs."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from string import Template

import polars as pl
from answers import digest
from cases import CASES
from data import TOOLS, parquet_file, table_file

HERE = Path(__file__).parent
DOVETAIL = os.environ["DOVETAIL"]
COPY_BYTES = 256 << 10


class RunFailed(Exception):
    """An engine ended with an error or gave a wrong answer."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mb: float
    printed: list[float] = field(default_factory=list)


Engines = Mapping[str, Callable[[], Sample]]


@cache
def built(*target: str) -> Path:
    """Builds what only some suites need, and returns zig-out."""
    root = HERE.parents[1]
    subprocess.run([root / "dev", "build", *target], check=True)
    return root / "zig-out"


@cache
def provided(need: str, variable: str) -> str:
    """Sets up a tool that only some suites need, by a function of scripts/setup.sh, and returns what it has set."""
    script = f'ROOT=$1 && source "$ROOT/scripts/setup.sh" && {need} && printf %s "${variable}"'
    return subprocess.check_output(["bash", "-c", script, "bash", HERE.parents[1]], text=True)


def metered(*command: object) -> Sample:
    words = [str(word) for word in command]
    environment = {**os.environ, "POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([str(TOOLS / "meter"), *words], capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        raise RunFailed(f"{Path(words[0]).name} ended with status {done.returncode}: {done.stderr.strip()}")
    *printed, seconds, peak_kb = map(float, done.stdout.split())
    return Sample(seconds, peak_kb / 1024, printed)


def self_timed(*command: object) -> Sample:
    """For a command that first prints the seconds of the part that counts."""
    sample = metered(*command)
    return replace(sample, seconds=sample.printed[0])


@dataclass(frozen=True)
class Workload:
    """One case at one size. Each engine's method writes the answer to `output`."""

    name: str
    rows: int
    scratch: Path
    is_parquet: bool = False

    @property
    def inputs(self) -> list[Path]:
        return [
            (parquet_file if self.is_parquet else table_file)(table, self.rows) for table in CASES[self.name].tables
        ]

    @property
    def output(self) -> Path:
        return self.scratch / ("answer.parquet" if self.is_parquet else "answer.csv")

    @property
    def expression(self) -> str:
        calls = (f"{'lines' if '.log' in path.suffixes else 'read'}([==[{path}]==])" for path in self.inputs)
        tables = dict(zip("ab", calls, strict=False))
        return Template(CASES[self.name].lua).substitute(tables)

    def dovetail(self, memory_mb: int | None = None, *flags: str) -> Sample:
        cap = ["--memory", f"{memory_mb}MB"] if memory_mb else []
        return metered(DOVETAIL, "--temp-dir", self.scratch, *cap, *flags, "-e", self.expression, "-o", self.output)

    def stepped(self) -> Sample:
        """Prints what steps.lua says."""
        return self_timed(DOVETAIL, "--temp-dir", self.scratch, HERE / "steps.lua", self.expression, self.output)

    def transported(self, transport: str, goal: str) -> Sample:
        """The CPU time of the job alone, over both ends of a pipe. Prints the milliseconds that it took."""
        query = Template(CASES[self.name].lua).substitute(a="rows")
        words = [
            DOVETAIL,
            "--temp-dir",
            self.scratch,
            HERE / "transports.lua",
            query,
            self.inputs[0],
            self.output,
            goal,
        ]
        pipe = '{ "$@" send 2>"$0" | "$@" receive; } 2>&1 && cat "$0"'
        script = pipe if transport == "stream" else f'"$@" {transport} 2>&1'
        sample = metered("bash", "-o", "pipefail", "-c", script, self.scratch / "sender", *words)
        seconds, starts, ends = (sample.printed[at::3] for at in range(3))  # The receiver's come first.
        return replace(sample, seconds=sum(seconds), printed=[ends[0] - starts[-1]])

    def heavy_function(self, dispatcher: str) -> Sample:
        """In wall seconds, since the point is to use several cores. Prints its answer."""
        started = time.perf_counter()
        sample = metered(DOVETAIL, "--set", f"udf.dispatcher={dispatcher}", HERE / "heavy.lua", self.rows // 10)
        return replace(sample, seconds=time.perf_counter() - started)

    def count_words(self, method: str, memory_mb: int = 512) -> Sample:
        words = [HERE / "words.lua", method, table_file("words", self.rows), self.output]
        return metered(DOVETAIL, "--temp-dir", self.scratch, "--memory", f"{memory_mb}MB", *words)

    def cached(self, check: str) -> Sample:
        query = Template(CASES[self.name].lua).substitute(a="a", b="b")
        return self_timed(DOVETAIL, "--memory", "8GB", HERE / "cached.lua", query, self.output, check, *self.inputs)

    def peer(self, peer: str, memory_mb: int | None = None, cached: str | None = None) -> Sample:
        flags = (["--memory-mb", memory_mb] if memory_mb else []) + (["--cached", cached] if cached else [])
        return self_timed(sys.executable, HERE / "peer.py", *flags, peer, self.name, self.output, *self.inputs)

    def wasm(self, runs: int = 1) -> Sample:
        """The CPU time of Node's threads, with the module's compilation and without Node's start."""
        built("wasm")
        plan = subprocess.check_output([DOVETAIL, "-e", f"io.write({self.expression}:plan()) return"], text=True)
        return self_timed("node", HERE / "wasm.mjs", plan, self.output, self.scratch, runs)

    def floor_seconds(self) -> float:
        """The cost of reading the inputs and doing nothing with them."""
        return sum(metered("dd", f"if={path}", "of=/dev/null", "bs=256k").seconds for path in self.inputs)

    def copy_files(self) -> Sample:
        """Copies the inputs to the output: what the system takes to hold that many new bytes."""
        return metered("sh", "-c", 'for path; do dd "if=$path" bs=256k; done >"$0"', self.output, *self.inputs)

    def copy_seconds(self) -> float:
        """The cost of copying once as many bytes as the columns that the case reads, through a buffer in cache."""
        case, size = CASES[self.name], 0
        for path in self.inputs:
            table = pl.scan_csv(path, glob=False)
            widths = {name: 16 if kind == pl.String else 8 for name, kind in table.collect_schema().items()}
            used = [name for name in widths if ":agg(" not in case.lua or re.search(rf"\b{name}\b", case.lua)]
            size += table.select(pl.len()).collect().item() * sum(widths[name] for name in used)
        source, buffer = memoryview(b"\1" * size), bytearray(COPY_BYTES)
        started = time.thread_time()
        for at in range(0, size - COPY_BYTES, COPY_BYTES):
            memoryview(buffer)[:] = source[at : at + COPY_BYTES]
        return time.thread_time() - started

    def check(self, engines: Engines) -> dict[str, Sample]:
        """Runs each engine once. Every answer must agree with the first engine's."""
        samples, expected = {}, None
        for label, engine in engines.items():
            samples[label] = self.run(engine)
            if len(engines) > 1:
                answer = digest(self.output, CASES[self.name].sorted_by if self.name in CASES else None)
                expected = expected or answer
                if difference := answer.difference(expected):
                    raise RunFailed(f"{label} disagrees with {next(iter(engines))}: {difference}")
        return samples

    def repeat(self, first: dict[str, Sample], engines: Engines, runs: int) -> dict[str, Sample]:
        """Runs the engines in turn until each has `runs` samples, with those of the first round."""
        samples = {label: [sample] for label, sample in first.items()}
        for _ in range(runs - 1):
            for label, engine in engines.items():
                samples[label].append(self.run(engine))
        return {label: median(each) for label, each in samples.items()}

    def compare(self, engines: Engines, runs: int) -> dict[str, Sample]:
        return self.repeat(self.check(engines), engines, runs)

    def run(self, engine: Callable[[], Sample]) -> Sample:
        self.output.unlink(missing_ok=True)  # Or the engine would pay for freeing its predecessor's file.
        return engine()


def median(samples: Sequence[Sample]) -> Sample:
    return Sample(
        statistics.median(sample.seconds for sample in samples),
        max(sample.peak_mb for sample in samples),
        [statistics.median(values) for values in zip(*(sample.printed for sample in samples), strict=True)],
    )
