"""The few calls of PySpark that the runner makes, in this process. A shuffle delivers its records in a random order."""

import pickle
import random
import sys
import types


class RDD:
    """It stands for its twin in the JVM too."""

    context = property(lambda _: Context())
    _jrdd = property(lambda self: self)

    def __init__(self, partitions, _context=None, _serializer=None):
        self.partitions = getattr(partitions, "partitions", partitions)

    def mapPartitionsWithIndex(self, function):
        return RDD([list(function(index, iter(records))) for index, records in enumerate(self.partitions)])

    def union(self, other):
        return RDD([ours + theirs for ours, theirs in zip(self.partitions, other.partitions, strict=True)])

    def collect(self):
        return [record for records in self.partitions for record in records]

    def toLocalIterator(self, _prefetches):
        return iter(self.collect())

    def rdd(self):
        return self


class Pairs:
    def __init__(self, rdd):
        records = rdd.collect()
        self.pairs = list(zip(records[::2], records[1::2], strict=True))

    def asJavaPairRDD(self):
        return self

    def partitionBy(self, count):
        random.Random(len(self.pairs)).shuffle(self.pairs)
        return RDD([[value for key, value in self.pairs if int.from_bytes(key, "big") == at] for at in range(count)])


sys.modules.setdefault("pyspark", types.SimpleNamespace(RDD=RDD))
sys.modules.setdefault("pyspark.cloudpickle", pickle)
sys.modules.setdefault("pyspark.serializers", types.SimpleNamespace(NoOpSerializer=object))


class Context:
    defaultParallelism = 2
    _jvm = types.SimpleNamespace(
        PairwiseRDD=Pairs,
        PythonPartitioner=lambda count, _function: count,
        PythonRDD=types.SimpleNamespace(valueOfPair=lambda rdd: rdd),
    )

    def addPyFile(self, _path):
        pass

    def parallelize(self, _nothing, count):
        return RDD([[] for _ in range(count)])

    def broadcast(self, value):
        return types.SimpleNamespace(value=pickle.loads(pickle.dumps(value)), destroy=lambda: None)

    def accumulator(self, value, rule):
        return types.SimpleNamespace(value=value, add=lambda more: rule.addInPlace(value, more))
