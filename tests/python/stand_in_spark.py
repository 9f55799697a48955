"""The few calls of PySpark that the runner makes, in this process. A shuffle delivers its records in a random order."""

import pickle
import random
import sys
import types

sys.modules.setdefault("pyspark", types.ModuleType("pyspark"))
sys.modules.setdefault("pyspark.cloudpickle", pickle)


class RDD:
    def __init__(self, partitions):
        self.partitions = partitions

    def mapPartitionsWithIndex(self, function):
        return RDD([list(function(index, iter(records))) for index, records in enumerate(self.partitions)])

    def flatMap(self, function):
        return RDD([[each for record in records for each in function(record)] for records in self.partitions])

    def partitionBy(self, count, place):
        records = self.collect()
        random.Random(len(records)).shuffle(records)
        return RDD([[record for record in records if place(record[0]) == index] for index in range(count)])

    def union(self, other):
        return RDD(self.partitions + other.partitions)

    def collect(self):
        return [record for records in self.partitions for record in records]

    def toLocalIterator(self, _prefetches):
        return iter(self.collect())


class Context:
    defaultParallelism = 2

    def addPyFile(self, _path):
        pass

    def parallelize(self, _nothing, count):
        return RDD([[] for _ in range(count)])

    def broadcast(self, value):
        return types.SimpleNamespace(value=pickle.loads(pickle.dumps(value)), unpersist=lambda: None)

    def accumulator(self, value, rule):
        return types.SimpleNamespace(value=value, add=lambda more: rule.addInPlace(value, more))
