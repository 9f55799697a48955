"""The package as pip installs it, outside the checkout."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import dovetail as dt
from support import ROOT, Case

MAIN_JOB = """
import dovetail as dt
assert "environment" in dt.__file__
dt.read("trips.csv").group_by("city").agg("sum(fare) as total").sort("total desc").write("-")
"""


class Install(Case):
    def install_and_run(self, source):
        clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        python = self.folder / "environment/bin/python"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", python.parents[1]], check=True)
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-index", "--no-cache-dir"]
        subprocess.run([*pip, "--root-user-action=ignore", source], check=True, env=clean)
        self.file("trips.csv", "city,fare\nOslo,1\nRome,5\nOslo,2\n")
        self.assertEqual(self.run_python(MAIN_JOB, python, env=clean), "city,total\nRome,5\nOslo,3\n")

    def test_the_wheel(self):
        self.install_and_run(next(Path(dt.__file__).parents[1].glob("*.whl")))

    @unittest.skipUnless(os.environ.get("DOVETAIL_TEST_ALL"), "it compiles the core again, so it runs under --all")
    def test_a_git_url(self):
        self.install_and_run(f"git+{ROOT.as_uri()}")
