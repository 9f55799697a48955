"""One task of a plan, as it runs on a machine of a cluster. The core plans; this only moves blocks in and out."""

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from . import _parts
from ._blocks import Blocks, Codec
from ._engine import Engine
from ._job import Job, Status
from ._native import lib

BLOCK_BYTES = 256 << 10

# Its exchange, its producer and its number among that one's blocks; then whole batches of one partition.
Block = tuple[tuple[int, int, int], bytes]


class Arrivals:
    """A task's blocks, in a file. They come in any order, and are read in that of their producers."""

    def __init__(self, file: IO[bytes], blocks: Iterable[Block]) -> None:
        self._file = file
        self._places = sorted((key, file.tell(), file.write(content)) for key, content in blocks)

    def read(self, exchange: int) -> Iterator[bytes]:
        for key, offset, size in self._places:
            if key[0] == exchange:
                self._file.seek(offset)
                yield self._file.read(size)


def encode_output(job: Job, engine: Engine) -> Iterator[tuple[int, bytes]]:
    codec, block, partition = Codec(engine), bytearray(), 0
    while batch := job._next_batch():
        if block and (len(block) >= BLOCK_BYTES or lib.dt_batch_partition(batch) != partition):
            yield partition, bytes(block)
            block.clear()
        partition = lib.dt_batch_partition(batch)
        codec.encode(batch, block)
        batch.free()
    if block:
        yield partition, bytes(block)


@dataclass
class Work:
    """What all the tasks of a job are sent."""

    pickled_plan: bytes
    engine_options: dict[str, Any]
    job_options: dict[str, Any]
    folder: str  # The driver's, where the plan's relative paths start.
    briefing: str = ""

    def plan_stages(self) -> Job:
        """On an engine of its own and a copy of the plan, as a task has, so that no cache makes the two differ."""
        options = {**self.job_options, "engine": Engine(**self.engine_options), "cluster": {}, "describe": True}
        with Job(pickle.loads(self.pickled_plan), options) as job:
            job.wait()
        return job

    def run_task(
        self, stage: dict[str, Any], task: int, blocks: Iterable[Block], statuses: list[Status], temp_dir: str | None
    ) -> Iterator[tuple[int, Block]]:
        """Yields its blocks with their partitions, or else the path that it wrote, and then appends its status."""
        if own_temp_dir := self.engine_options.get("temp_dir"):
            temp_dir = os.path.join(self.folder, own_temp_dir)
        engine = Engine(**self.engine_options | {"temp_dir": temp_dir, "log": "off"})
        cluster = {"briefing": self.briefing, "folder": self.folder, "stage": stage["id"], "task": task}
        options = {**self.job_options, "engine": engine, "cluster": cluster}
        if "write" in options:
            options["write"] = _parts.path_for_attempt(options["write"])
        with tempfile.TemporaryFile(dir=temp_dir) as file, Job(pickle.loads(self.pickled_plan), options) as job:
            arrivals = Arrivals(file, blocks)
            job._mailbox.exchanges = {exchange: Blocks(partial(arrivals.read, exchange)) for exchange in stage["reads"]}
            output: Iterable[tuple[int, bytes]]
            if "write" in options and "exchange" not in stage:
                job.wait()
                _parts.hand_over(options["write"])
                output = [(0, os.fsencode(options["write"]))]
            else:
                job._kind = "stream"
                output = encode_output(job, engine)
            for number, (partition, content) in enumerate(output):
                yield partition, ((stage.get("exchange", -1), task, number), content)
        statuses.append(job.status())
