"""A Spark for the tests and the benchmark: on this machine, listening on loopback alone, with no UI."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession

TWO_EXECUTORS = "local-cluster[2,1,1024]"


@contextmanager
def spark_session(master: str, python: str = sys.executable, more: dict[str, str] | None = None) -> Iterator[Any]:
    home = Path(pyspark.__file__).parent
    os.environ.pop("PYTHONPATH", None)  # Executors must get Dovetail from the job.
    os.environ |= {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_HOME": str(home),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": python,
    }
    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            "spark.master": master,
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.master.rest.enabled": "false",
            "spark.log.level": "OFF",
            "spark.local.dir": scratch,
            "spark.sql.warehouse.dir": scratch,
            "spark.sql.shuffle.partitions": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.cores.max": "2",
        }
        spark = SparkSession.builder.config(map=settings | (more or {})).getOrCreate()
        application = spark.sparkContext.applicationId
        try:
            yield spark
        finally:
            spark.stop()
            shutil.rmtree(home / "work" / application, ignore_errors=True)
