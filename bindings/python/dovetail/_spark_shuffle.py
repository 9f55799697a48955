"""Spark's shuffle for blocks, one at a time.

`RDD.partitionBy` gathers records by their number, as if they were small, and so holds hundreds of megabytes of blocks
outside any budget. This hands each block straight to the classes in the JVM that `partitionBy` itself uses.
"""

import importlib
import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ._task import Block

Routes = dict[int, list[int]]  # The tasks that read each partition.

PLACED_BY_KEY = 0  # The JVM takes partitioners with the same count and this same number for equal.


def address_blocks(routes: Routes, _task: int, blocks: Iterable[tuple[int, Block]]) -> Iterator[bytes]:
    """Keys and values in turn, as PairwiseRDD takes them."""
    for partition, block in blocks:
        record = pickle.dumps(block)
        for task in routes.get(partition, ()):
            yield task.to_bytes(8, "big")
            yield record


def shuffle(blocks: Any, routes: Routes, task_count: int) -> Any:
    """From an RDD of blocks with their partitions, one with a partition of pickled blocks for each task."""
    context, jvm = blocks.context, blocks.context._jvm
    addressed = blocks.mapPartitionsWithIndex(partial(address_blocks, routes))
    addressed._bypass_serializer = True
    pairs = jvm.PairwiseRDD(addressed._jrdd.rdd()).asJavaPairRDD()
    records = jvm.PythonRDD.valueOfPair(pairs.partitionBy(jvm.PythonPartitioner(task_count, PLACED_BY_KEY)))
    as_they_are = importlib.import_module("pyspark.serializers").NoOpSerializer()
    return importlib.import_module("pyspark").RDD(records, context, as_they_are)
