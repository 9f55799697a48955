"""Random pipelines through the command, against DuckDB. A seed draws the files, the verbs and the options.

Each pipeline runs with every rule of the optimiser, with none, with all but one, and with a few.

DOVETAIL_SEEDS=FIRST:COUNT chooses the seeds. With a count of 1, the files are left in a folder that is printed.
"""

import json
import os
import random
import shlex
import shutil
import subprocess
import tempfile
import unittest
from decimal import Decimal
from itertools import starmap
from pathlib import Path

import duckdb
from harness import DOVETAIL
from random_verbs import Pipeline, call

FIRST_SEED, SEED_COUNT = map(int, os.environ.get("DOVETAIL_SEEDS", "1:60").split(":"))

# Each is left at its default half of the time.
OPTIONS = {
    "memory": ["8MB", "8MB", "24MB"],
    "mode": ["staged", "auto"],
    "partitions": [1, 2, 7, 200],
    "map_tasks": [1, 3],
    "reduce_tasks": [1, 3],
    "batch_size": [7, 100, 5000],
    "combine": ["false"],
    "adaptive": ["false"],
    "shuffle_to_disk": ["true", "false"],
    "compression": ["none", "zlib"],
    "transport": ["stream"],
}

RULES = [
    "push_filters",
    "find_join_keys",
    "find_join_ranges",
    "infer_filters",
    "filter_shared",
    "merge_computes",
    "compute_before_explode",
    "push_limits",
    "drop_sorts",
    "prune_columns",
    "limit_partitions",
]


def as_read_back(name, kind):
    """DuckDB's expression for a column as it reads back from JSON. An interval is compared by its seconds."""
    if kind in ("date", "time", "nanos", "clock"):
        return f"{name}::text"
    return f"epoch({name})" if kind == "span" else name


def sort_key(value):
    if isinstance(value, (list, dict)):
        return (False, [sort_key(item) for item in (value.values() if isinstance(value, dict) else value)])
    return (value is None, value)


def in_any_order(rows):
    return sorted(rows, key=lambda row: sort_key(list(row)))


def parse(text):
    return json.loads(text, parse_float=Decimal)


class RandomPipelines(unittest.TestCase):
    def run_command(self, folder, *arguments):
        done = subprocess.run([DOVETAIL, "--quiet", *arguments], cwd=folder, capture_output=True, check=False)
        self.assertEqual(done.returncode, 0, f"dovetail {shlex.join(arguments)}\n{done.stderr.decode()}")
        return done.stdout.decode()

    def rows_of(self, dice, folder, arguments):
        """Down a pipe, where the job cannot start over, or by way of a file."""
        output = dice.choice([None, "out.jsonl", "out.json", "out.dvt"])
        if output:
            self.run_command(folder, *arguments, "-o", output)
        if output == "out.json":
            return parse((folder / output).read_text(encoding="utf-8"))
        if output == "out.jsonl":
            lines = (folder / output).read_text(encoding="utf-8")
        else:
            lines = self.run_command(folder, *(["-e", 'read("out.dvt")'] if output else arguments), "--format", "jsonl")
        return [parse(line) for line in lines.splitlines()]

    def check(self, seed, folder, db):
        dice = random.Random(seed)
        result = Pipeline(dice, db, folder).draw()
        seconds = [f"epoch({name}) as {name}" for name, kind in result.columns.items() if kind == "span"]
        arguments = ["-e", result.lua + (call("with", *seconds) if seconds else "")]
        for key, choices in OPTIONS.items():
            if dice.random() < 0.5:
                arguments += ["--set", f"{key}={dice.choice(choices)}"]
        self.compare(dice, folder, db, result, arguments)
        for rules in (["all"], [RULES[seed % len(RULES)]], dice.sample(RULES, dice.randint(2, 5))):
            settings = [word for rule in rules for word in ("--set", f"disable_rules={rule}")]
            self.compare(dice, folder, db, result, arguments + settings)

    def compare(self, dice, folder, db, result, arguments):
        command = f"dovetail {shlex.join(arguments)}"
        objects = self.rows_of(dice, folder, arguments)
        for row in objects[:1]:
            self.assertEqual(list(row), list(result.columns), command)
        actual = [tuple(row.values()) for row in objects]
        query = f"select {', '.join(starmap(as_read_back, result.columns.items()))} from {result.table} order by place"
        expected = db.sql(query).fetchall()
        if not result.is_ordered:
            actual, expected = in_any_order(actual), in_any_order(expected)
        first_difference = next((pair for pair in zip(actual, expected, strict=False) if pair[0] != pair[1]), None)
        self.assertEqual((len(actual), first_difference), (len(expected), None), command)

    def test_the_rows_are_those_of_duckdb(self):
        for seed in range(FIRST_SEED, FIRST_SEED + SEED_COUNT):
            folder = Path(tempfile.mkdtemp())
            with self.subTest(f"DOVETAIL_SEEDS={seed}:1"), duckdb.connect(config={"threads": 1}) as db:
                self.check(seed, folder, db)
            if SEED_COUNT == 1:
                print(f"the files are in {folder}")
            else:
                shutil.rmtree(folder)
