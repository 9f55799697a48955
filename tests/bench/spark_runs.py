"""Times the cases of spark.py, in the Python that has PySpark. It takes JSON, and prints a line for each run."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

import dovetail as dt
from spark_session import TWO_EXECUTORS, spark_session

SPARK_TYPES = {"int64": "bigint", "float64": "double", "text": "string"}


def declare(spark: Any, case: dict[str, Any]) -> dt.Dataset:
    """Gives both engines the tables' types, so that neither infers them."""
    plan = json.loads(case["plan"])
    for node in plan["nodes"]:
        if node["verb"] == "read":
            node["arguments"] |= {"types": dict(dt.read(node["arguments"]["path"]).schema()), "multiline": False}
    for name, path in zip("ab", case["inputs"], strict=False):
        schema = ", ".join(f"{column} {SPARK_TYPES[kind]}" for column, kind in dt.read(path).schema())
        spark.read.csv(path, schema, header=True).createOrReplaceTempView(name)
    return dt.load(json.dumps(plan))


def contenders(spark: Any, master: str, case: dict[str, Any]) -> dict[str, Callable[[Path], object]]:
    dataset, query = declare(spark, case), Template(case["sql"]).substitute(a="a", b="b")

    def run_sql(output: Path) -> None:
        spark.sql(query).write.csv(str(output), "overwrite", header=True)

    if master == TWO_EXECUTORS:
        return {"runner": dataset.run_on(spark).write, "Spark SQL": run_sql}
    return {"one engine": dataset.write, "local Spark": run_sql}


def main() -> None:
    request = json.load(sys.stdin)
    for master in (TWO_EXECUTORS, "local[2]"):
        with spark_session(master) as spark:
            for name, case in request["cases"].items():
                engines = contenders(spark, master, case)
                for run in range(1 + request["runs"]):
                    for label, write in engines.items():
                        output, started = Path(request["scratch"], f"{name}-{label}.csv"), time.perf_counter()
                        write(output)
                        if run > 0:  # The first warms the JVM up.
                            print(json.dumps([name, label, time.perf_counter() - started, str(output)]))


if __name__ == "__main__":
    main()
