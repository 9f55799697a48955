"""What Dovetail writes as CSV reads back equal, with no options, and Python's csv module reads the same texts."""

import csv
import json
import os
import random
import tempfile
import unittest
from pathlib import Path

from harness import lua, run_script

TEXTS = [
    ["x", "word word", "é", "name", "a", "b"],
    ["12", "9", "1200", "007", "-3", "1.10", "1e5", "true", "NaN", "inf"],
    ["1,10", "1,234,567", "1,234.5", "1 200", "1.234", "1'200"],
    ["$5", "$1,100.00", "9%", "(12.50)", "5 €", "CHF 5", "R$ 3", "−7"],
    ["2024-01-31", "2024-01-31 08:00:00", "1/31/2024", "31 Jan 2024", "Jan 31, 2024", "Jan-31-2024", "1/31/24 9:05 PM"],
    ["NA", "NULL", "\\N", "-", "--", "", " ", "?"],
    ['="0012"', '="7"', '"', 'say "hi"', '12"', '"open', "back\\", 'a\\"b', ' "x"'],
    ["x\n2,y\n3,z", "a\tb\nc\td", "1;2\n3;4", "one\r\ntwo", "a|b", "a;b", "\t"],
    ["(2 rows)", "(1 row)", "1 row in set", "----+----", "==", "# note", "#", "\x1a", "﻿x", "Total:"],
]
NAMES = ["a", "b", "name", "n", "x y", " a ", "a, b", "a;b", "1", "2024", "true", "NA", "#id", "[x]", '{"a"', "--", "é"]
NAMES += ["a:", "<html>", "'q'", "$5", 'say "hi"', "a\nb"]
OTHERS = {
    "int64": [0, 7, -12, 1200, 2024, 2**63 - 1],
    "float64": [1.234, 12.5, -0.125, 950.0, 123.456, 1e-7, 1e22],
    "bool": [True, False],
    "date": ["2024-01-02", "1999-12-31"],
    "timestamp": ["2024-01-02 00:00:00", "2024-01-02 08:05:00.25"],
}
WAYS = [("csv", {}), ("csv", {}), ("tsv", {}), ("csv", {"delimiter": ";"}), ("csv", {"decimal": ","})]


def draw_table(draw):
    names = draw.sample(NAMES[:4] if draw.random() < 0.6 else NAMES, draw.randint(1, 4))
    if len(names) == 1 and names[0] in ("1", "2024", "true", "$5"):
        names.append("n")  # Alone above quoted values, such a name is spelled as a file with no header is.
    types = {name: "text" if draw.random() < 0.65 else draw.choice(list(OTHERS)) for name in names}
    pools = {}
    for name, kind in types.items():
        pool = OTHERS.get(kind) or [text for group in draw.sample(TEXTS, draw.choice([1, 1, 2, 5])) for text in group]
        pools[name] = draw.sample(pool, draw.randint(1, len(pool))) + [None] * draw.choice([0, 0, 1, 6])
    return types, [{name: draw.choice(pools[name]) for name in names} for _ in range(draw.choice([1, 2, 3, 8, 40]))]


class RoundTrip(unittest.TestCase):
    def test_random_tables_read_back_equal(self):
        first, count = map(int, os.environ.get("DOVETAIL_SEEDS", "0:1500").split(":"))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            lines, cases = ['local dt = require "dovetail"', 'dt.configure { log = "off" }'], []
            for seed in range(first, first + count):
                draw = random.Random(seed)
                types, rows = draw_table(draw)
                ending, options = draw.choice(WAYS)
                (folder / f"{seed}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
                lines.append(
                    f'dt.read("{seed}.jsonl", {{types = {lua(types)}}}):write("{seed}.{ending}", {lua(options)})'
                )
                lines.append(f'pcall(function() dt.read("{seed}.{ending}"):write("{seed}.back.jsonl") end)')
                cases.append((seed, types, rows, ending, options))
            run_script("\n".join(lines), folder)
            for seed, types, rows, ending, options in cases:
                saved = (folder / f"{seed}.{ending}").read_bytes().decode()
                with self.subTest(seed=seed, saved=saved[:300]):
                    back = (folder / f"{seed}.back.jsonl").read_bytes().split(b"\n")[:-1]
                    self.assertEqual(repr([json.loads(line) for line in back]), repr(rows))
                    delimiter = "\t" if ending == "tsv" else ";" if options else ","
                    self.check_with_python(folder / f"{seed}.{ending}", delimiter, types, rows)

    def check_with_python(self, path, delimiter, types, rows):
        with path.open(newline="", encoding="utf-8") as file:
            names, *fields = csv.reader(file, delimiter=delimiter, strict=True)
        self.assertEqual(names, list(types))
        texts = [
            [field for name, field in zip(names, row or [""], strict=True) if types[name] == "text"] for row in fields
        ]
        self.assertEqual(texts, [[row[name] or "" for name in names if types[name] == "text"] for row in rows])

    def test_a_json_scalar_is_written_as_what_it_holds(self):
        long = '=é"\\\n😁, ' * 9000
        values = ["pro", "12", "", 'a "b", é\n', "=1+1", long, long[1:], "x" * 9000, 100, -0.5, True, None, [1, "a"]]
        spelled = [
            v if isinstance(v, str) else "" if v is None else json.dumps(v, separators=(",", ":")) for v in values
        ]
        csv.field_size_limit(1 << 20)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "in.jsonl").write_text("".join(json.dumps({"o": {"v": value}}) + "\n" for value in values))
            script = """local rows = require("dovetail").read("in.jsonl"):select("1 as n", "o -> 'v' as v")
                rows:write("plain.csv") rows:write("sheet.csv", { spreadsheet = true })"""
            run_script(script, folder)
            guarded = ["'" + text if text.startswith("=") else text for text in spelled]
            for name, expected in (("plain.csv", spelled), ("sheet.csv", guarded)):
                with (folder / name).open(encoding="utf-8-sig", newline="") as file:
                    self.assertEqual([row["v"] for row in csv.DictReader(file)], expected)
            self.assertIn('\n1,"12"\n1,""\n', (folder / "plain.csv").read_text(encoding="utf-8"))
            self.assertIn("\n1,100\n1,-0.5\n1,true\n1,\n", (folder / "plain.csv").read_text(encoding="utf-8"))
