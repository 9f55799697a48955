"""Nested values in text files against Python's `json` and `csv`."""

import csv
import json
import random
import tempfile
import unittest
from pathlib import Path

from harness import lua, run_script

LONG_NAME = "n" * 3000
TYPES = {
    "sizes": "list(int64)",
    "user": f"struct(plan text, tags list(text), more json, {LONG_NAME} bool)",
    "stock": "map(int64, list(struct(at date, x float64)))",
}
csv.field_size_limit(2**24)


def draw_row(dice, size):
    def maybe(value):
        return None if dice.random() < 0.1 else value

    def text():
        return "".join(dice.choices('ab,"\\\n\x01é😀', k=dice.choice([0, 3, size])))

    def entries():
        return [maybe({"at": maybe("2026-01-31"), "x": dice.random()}) for _ in range(dice.randrange(3))]

    user = {"plan": maybe(text()), "tags": [text(), None], "more": {"a": [text()]}, LONG_NAME: maybe(True)}
    return {
        "sizes": maybe([maybe(dice.randrange(-(2**63), 2**63)) for _ in range(dice.randrange(size))]),
        "n": size,
        "user": maybe(user),
        "stock": maybe({str(key): maybe(entries()) for key in range(dice.randrange(size) // 10)}),
    }


class NestedText(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def run_lines(self, *lines):
        return run_script("\n".join(['local dt = require "dovetail"', *lines]), self.folder, "--memory", "8MB")

    def load_lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    def test_values_of_any_size_are_written_as_json_and_read_back(self):
        dice = random.Random(3)
        rows = [draw_row(dice, size) for size in [2, 12] * 300 + [200, 2000, 20000] * 3]
        (self.folder / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        options = lua({"types": TYPES})
        self.run_lines(
            *(f'dt.read("in.jsonl", {options}):write("out.{ending}")' for ending in ("jsonl", "json", "csv")),
            f'dt.read("out.csv", {options}):write("back.jsonl")',
        )
        self.assertTrue(self.load_lines("out.jsonl") == rows)
        self.assertTrue(self.load_lines("back.jsonl") == rows)
        self.assertTrue(json.loads((self.folder / "out.json").read_bytes()) == rows)
        with (self.folder / "out.csv").open(newline="", encoding="utf-8") as file:
            cells = [{name: json.loads(cell or "null") for name, cell in row.items()} for row in csv.DictReader(file)]
        self.assertTrue(cells == rows)

    def test_a_value_that_does_not_fit_is_named_or_skipped(self):
        (self.folder / "in.csv").write_text('n,v\n1,[1]\n2,"[2,""x""]"\n3,[1.5]\n4,[\n5,NA\n')
        with self.assertRaisesRegex(AssertionError, r'in.csv, line 3: column "v": .* as list\(int64\).*"x"'):
            self.run_lines('dt.read("in.csv", {types = {v = "list(int64)"}}):write("out.jsonl")')
        rows = 'dt.read("in.csv", {types = {v = "list(int64)"}, on_error = "skip"})'
        self.run_lines(f'{rows}:write("all.jsonl")', f'{rows}:select("n"):write("n.jsonl")')
        self.assertEqual(self.load_lines("all.jsonl"), [{"n": 1, "v": [1]}, {"n": 5, "v": None}])
        self.assertEqual(self.load_lines("n.jsonl"), [{"n": 1}, {"n": 5}])

    def test_a_nested_value_names_no_folder(self):
        (self.folder / "in.csv").write_text("n,v\n1,[1]\n")
        with self.assertRaisesRegex(AssertionError, r'column "v" is list\(int64\), which cannot name a folder'):
            self.run_lines('dt.read("in.csv", {types = {v = "list(int64)"}}):write("out", {partition_by = "v"})')
        self.assertFalse((self.folder / "out").exists())
