"""A standalone Spark cluster on loopback: a master, and two workers with an executor each.

The workers have an address each, since Spark speculates only on another host. Under root they run as another user.
"""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyspark
from support import ROOT

sys.path.append(str(ROOT / "tests/bench"))
from spark_session import spark_session  # noqa: E402

IS_ROOT = os.geteuid() == 0
EXECUTOR_USER, DRIVER_USER = 65534, 65533


def within_reach(prefix, scratch):
    """The Python environment, or a twin of it if another user could not enter it where it is."""
    if not IS_ROOT or all(folder.stat().st_mode & 0o001 for folder in (prefix, *prefix.parents)):
        return prefix

    def link_or_copy(source, target):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    return Path(shutil.copytree(prefix, scratch / "python", symlinks=True, copy_function=link_or_copy))


@contextlib.contextmanager
def daemon(prefix, folder, role, host, *arguments, until):
    """Gives what the pattern `until` finds in its log. Its executors end with it."""
    home = prefix / Path(pyspark.__file__).parent.relative_to(sys.prefix)
    folder.mkdir()
    folder.chmod(0o777)
    settings = {
        "PATH": os.environ["PATH"],
        "HOME": folder,
        "SPARK_HOME": home,
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": host,
        "SPARK_LOCAL_DIRS": folder,
        "SPARK_WORKER_DIR": folder,
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    command = [home / "bin/spark-class", f"org.apache.spark.deploy.{role}", "--host", host, "--port", "0"]
    command += ["--webui-port", "0", *arguments]
    user = {"user": EXECUTOR_USER, "group": EXECUTOR_USER, "extra_groups": []} if IS_ROOT else {}
    log = folder / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=folder, env=settings, stdout=output, stderr=output, start_new_session=True, umask=0o022, **user
        ) as process,
    ):
        try:
            while not (found := re.search(until, log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            yield found[0]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def standalone_spark():
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        scratch.chmod(0o755)
        prefix = within_reach(Path(sys.prefix), scratch)
        master = daemon(
            prefix, scratch / "master", "master.Master", "127.0.0.1", until=r"spark://127\.0\.0\.1:\d+(?=\s)"
        )
        address = stack.enter_context(master)
        for host in ("127.0.0.1", "127.0.0.2"):
            arguments = ("--cores", "1", "--memory", "1g", address)
            stack.enter_context(daemon(prefix, scratch / host, "worker.Worker", host, *arguments, until="registered"))
        speculation = {
            "spark.speculation": "true",
            "spark.speculation.quantile": "0.5",
            "spark.speculation.efficiency.enabled": "false",
            "spark.locality.wait": "0",
        }
        python = prefix / Path(sys.executable).relative_to(sys.prefix)
        yield stack.enter_context(spark_session(address, str(python), speculation))


@contextlib.contextmanager
def as_plain_user(spark):
    """Makes the driver a second user without privileges, where that is possible. It must have run a job before."""
    if not IS_ROOT:
        yield
        return
    context = spark.sparkContext
    own_folder = context._temp_dir  # For broadcasts.
    os.setegid(DRIVER_USER)
    os.seteuid(DRIVER_USER)
    try:
        with tempfile.TemporaryDirectory() as context._temp_dir:
            yield
    finally:
        context._temp_dir = own_folder
        os.seteuid(0)
        os.setegid(0)
