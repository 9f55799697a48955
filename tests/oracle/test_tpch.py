"""The TPC-H example scripts give the published answers at scale 0.1, in 16 MB."""

import csv
import io
import json
import math
import os
import subprocess
import tempfile
import unittest
from decimal import Decimal, InvalidOperation
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "lua/examples/tpch"
MEMORY_BYTES = 16 << 20


def same_value(name, found, expected):
    """Only a quotient or an average is a float. Every sum is exact."""
    if name.startswith("avg_") or name in ("mkt_share", "promo_revenue"):
        return math.isclose(float(found), float(expected), rel_tol=1e-14)
    try:
        return Decimal(found) == Decimal(expected)
    except InvalidOperation:
        return found == expected


@unittest.skipUnless(os.environ.get("TPCH_DATA"), "TPCH_DATA does not name the generated tables")
class Tpch(unittest.TestCase):
    def run_query(self, name, flags):
        with tempfile.NamedTemporaryFile(suffix=".json") as status:
            command = [os.environ["DOVETAIL"], SCRIPTS / f"{name}.lua", os.environ["TPCH_DATA"]]
            command += ["--memory", str(MEMORY_BYTES), "--status", status.name, *flags]
            result = subprocess.run(command, capture_output=True, text=True, timeout=120)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertLessEqual(json.loads(Path(status.name).read_text())["memory"]["peak"], MEMORY_BYTES)
        return list(csv.reader(io.StringIO(result.stdout)))[1:]

    def check(self, number, *flags):
        name = f"q{number:02}"
        answer = Path(os.environ["TPCH_DATA"], f"{name}.answer").read_text()
        names, *expected = (line.split("|") for line in answer.splitlines())
        with self.subTest(query=name, flags=flags):
            rows = self.run_query(name, flags)
            self.assertEqual(len(rows), len(expected))
            for row, expected_row in zip(rows, expected, strict=True):
                if len(row) != len(expected_row) or not all(map(same_value, names, row, expected_row)):
                    self.assertEqual(row, expected_row)

    def test_all_queries_give_the_published_answers(self):
        for number in range(1, 23):
            self.check(number)

    def test_mode_and_merging_in_the_task_change_no_answer(self):
        for number in (2, 3, 10, 18, 21):
            for mode in ("pipelined", "staged"):
                for merge in ("true", "false"):
                    self.check(number, "--mode", mode, "--set", f"merge_in_task={merge}")

    def test_many_partitions_in_few_tasks_change_no_answer(self):
        for number in (2, 3, 10, 18, 21):
            self.check(number, "--mode", "staged", "--partitions", "64", "--set", "reduce_tasks=16")
