"""What the tests of the packages share: the C package, unpacked outside the checkout, and the main job's rows."""

import atexit
import os
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ROOT / "zig-out/package"
WORK = Path(tempfile.mkdtemp(prefix="dovetail-package-"))
atexit.register(shutil.rmtree, WORK)

TRIPS = "city,fare\nOslo,10\nRome,2.5\nKyōto,7\nOslo,1.25\n"
TOTALS = "city,total\nOslo,11.25\nKyōto,7.00\nRome,2.50\n"
WARNINGS = "-Wall -Wextra -Werror"

heavy = unittest.skipUnless(os.environ.get("DOVETAIL_TEST_ALL"), "./dev test --all runs it")


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"it needs {program}")


def unpack(archive):
    with tarfile.open(archive) as opened:
        opened.extractall(WORK, filter="data")
        return WORK / opened.getnames()[0]


PREFIX = unpack(os.environ["DOVETAIL_PACKAGE"])
EXAMPLES = PREFIX / "share/doc/dovetail/examples"
VERSION = PREFIX.name.split("-")[1]
VARIABLES = {
    "PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig",
    "LD_LIBRARY_PATH": PREFIX / "lib",
    "PREFIX": PREFIX,
    "EXAMPLES": EXAMPLES,
    "ROOT": ROOT,
    "PACKAGES": PACKAGES,
}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | VARIABLES


def shell(script, given="", status=0):
    """Runs a script in the scratch folder, with VARIABLES set, and checks how it ended."""
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(
        command, cwd=WORK, env=ENVIRONMENT, input=given, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode != status:
        raise AssertionError(
            f"{script}\nended with status {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-6000:]}"
        )
    return done


def package(arguments):
    shell(f'env -u LD_LIBRARY_PATH -u PKG_CONFIG_PATH "$ROOT/dev" package {arguments}')


def assert_runs_main_job(command):
    """The command reads TRIPS from its standard input."""
    unittest.TestCase().assertEqual(shell(command, TRIPS).stdout, TOTALS)
