"""Decimals in text files against Python's `decimal`: the type that a column gets, its values, and what is written."""

import csv
import decimal
import json
import random
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

from harness import lua, run_script

EXACT = decimal.Context(prec=200)
PLAIN = ("csv", "tsv", "json", "jsonl")


def grouped(value):
    return f"{value:,f}"


def with_comma(text):
    return text.translate(str.maketrans(",.", ".,"))


# How a value is spelled, and the decimal mark of that.
SPELLINGS = {
    "comma": (lambda value: with_comma(f"{value:f}"), ","),
    "thousands": (grouped, "."),
    "dollars": (lambda value: f"(${grouped(value.copy_abs())})" if value < 0 else f"${grouped(value)}", "."),
    "euros": (lambda value: f"{with_comma(grouped(value))} €", ","),
    "percent": (lambda value: f"{value:f}%", "."),
}


def places_of(value):
    return -value.as_tuple().exponent


def type_of(values):
    """As docs/reading.md says."""
    places = {places_of(value) for value in values}
    digits = max(max(value.adjusted() + 1, 0) if value else 0 for value in values) + max(places)
    is_long = any(places_of(value) and len(value.as_tuple().digits) > 15 for value in values)
    if digits > 38 or (is_long and len(places) > 1):
        return "float64"
    return f"decimal({15 if digits <= 15 else 18 if digits <= 18 else 38},{max(places)})"


def draw_values(dice):
    scale, whole = dice.choice([1, 2, 2, 3, 6, 8, 9, 17, 24]), dice.choice([0, 1, 3, 6, 8, 13, 15, 16, 25])
    least = dice.choice([scale, scale, scale - 1, 0])
    values = []
    for row in range(dice.choice([1, 3, 20, 600])):
        places = dice.randint(least, scale) if row else scale
        digits = dice.randrange(10 ** (dice.randint(0, whole if places else min(whole, 15)) + places))
        values.append(Decimal(digits * dice.choice([1, 1, -1])).scaleb(-places, EXACT))
    dice.shuffle(values)
    return values


def write_values(path, way, values):
    texts = [SPELLINGS[way][0](value) if way in SPELLINGS else f"{value:f}" for value in values]
    objects = [f'{{"v":{text},"k":"x"}}' for text in texts]
    if way in ("json", "jsonl"):
        path.write_text("\n".join(objects) if way == "jsonl" else f"[{','.join(objects)}]")
    else:
        delimiter = "," if way == "csv" else "\t"
        path.write_text(f"v{delimiter}k\n" + "".join(f"{text}{delimiter}x\n" for text in texts), encoding="utf-8")


def read_back(path):
    return [json.loads(line, parse_float=Decimal)["v"] for line in path.read_text().splitlines()]


class DecimalText(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def run_lines(self, *lines):
        return run_script("\n".join(['local dt = require "dovetail"', *lines]), self.folder).splitlines()

    def test_a_column_has_the_digits_of_its_values_in_any_spelling_and_any_order(self):
        lines, cases = [], []
        for seed in range(400):
            dice = random.Random(seed)
            values, way = draw_values(dice), dice.choice([*PLAIN, *SPELLINGS])
            cut = dice.randint(1, len(values))
            parts = [part for part in (values[:cut], values[cut:]) if part]
            names = [f"{seed}-{i}.{way if way in PLAIN else 'tsv'}" for i in range(len(parts))]
            for name, part in zip(names, parts, strict=True):
                write_values(self.folder / name, way, part)
            options = lua({"decimal": SPELLINGS[way][1]} if way in SPELLINGS else {})
            lines.append(f'dt.read({lua(names)}, {options}):write("{seed}.out.jsonl")')
            lines.append(f"print(dt.read({lua(names[::-1])}, {options}):schema()[1].type)")
            cases.append([value.scaleb(-2, EXACT) for value in values] if way == "percent" else values)
        kinds = self.run_lines(*lines)
        self.assertLessEqual({"float64", "decimal(15,2)", "decimal(18,2)", "decimal(38,2)"}, set(kinds))
        for seed, (values, kind) in enumerate(zip(cases, kinds, strict=True)):
            with self.subTest(seed=seed):
                self.assertEqual(kind, type_of(values))
                back = read_back(self.folder / f"{seed}.out.jsonl")
                if kind == "float64":
                    self.assertEqual(list(map(float, back)), list(map(float, values)))
                else:
                    self.assertEqual(back, values)
                    self.assertEqual(set(map(places_of, back)), {max(map(places_of, values))})

    def test_what_is_written_has_its_places_and_reads_back_equal(self):
        dice = random.Random(1)
        for precision, scale in ((6, 3), (9, 1), (15, 2), (18, 3), (18, 7), (18, 8), (38, 2), (38, 3), (38, 38)):
            sizes = [
                0,
                10**precision - 1,
                1234,
                *(dice.randrange(10 ** dice.randint(1, precision)) for _ in range(300)),
            ]
            values = [Decimal(size * dice.choice([1, -1])).scaleb(-scale, EXACT) for size in sizes]
            write_values(self.folder / "in.csv", "csv", values)
            for options in ({}, {"decimal": ","}, {"delimiter": ";"}):
                with self.subTest(precision=precision, scale=scale, options=options):
                    self.run_lines(
                        f'local rows = dt.read("in.csv", {{types = {{v = "decimal({precision},{scale})"}}}})',
                        f'rows:write("out.csv", {lua(options)})',
                        'dt.read("out.csv"):write("back.jsonl")',
                    )
                    with (self.folder / "out.csv").open(newline="") as file:
                        written = [row["v"] for row in csv.DictReader(file, delimiter=";" if options else ",")]
                    zero = "0" if options and scale == 3 else ""
                    self.assertEqual(
                        written, [f"{v:f}{zero}".replace(".", options.get("decimal", ".")) for v in values]
                    )
                    if precision + len(zero) <= 38:
                        self.assertEqual(read_back(self.folder / "back.jsonl"), values)

    def test_floats_that_are_written_keep_their_values(self):
        dice = random.Random(2)
        pools = [[dice.random() * 10 ** dice.randint(-4, 16) for _ in range(dice.randint(1, 3))] for _ in range(200)]
        lines = []
        for i, pool in enumerate(pools):
            (self.folder / f"{i}.csv").write_text("v\n" + "".join(f"{value!r}\n" for value in pool))
            lines.append(f'dt.read("{i}.csv", {{types = {{v = "float64"}}}}):write("{i}.out.csv")')
            lines.append(f'dt.read("{i}.out.csv"):select("v::float64 as v"):write("{i}.jsonl")')
        self.run_lines(*lines)
        self.assertEqual([list(map(float, read_back(self.folder / f"{i}.jsonl"))) for i in range(200)], pools)

    def test_a_decimal_is_a_folder_key(self):
        for large, kind in (("-3.25", "decimal(15,2)"), ("1234567890123456789012345678901.25", "decimal(38,2)")):
            write_values(self.folder / "in.csv", "csv", [Decimal("12.50"), Decimal(large)])
            for ending in ("csv", "dvt"):
                kinds = self.run_lines(
                    f'dt.read("in.csv"):write("t.{ending}", {{partition_by = "v", keep_keys = false}})',
                    f'print(dt.read("t.{ending}"):schema()[2].type)',
                    f'dt.read("t.{ending}"):filter("v <> 12.5"):write("back.jsonl")',
                )
                self.assertTrue((self.folder / f"t.{ending}/v=12.50").is_dir())
                self.assertEqual((kinds, read_back(self.folder / "back.jsonl")), ([kind], [Decimal(large)]))

    def test_typed_files_meet_in_the_decimal_that_holds_them_all(self):
        columns = {"a": ("1.5", "decimal(2,1)"), "b": ("-0.125", "decimal(18,3)"), "c": (str(2**63 - 1), "int64")}
        columns |= {"d": ("9" * 38, "decimal(38,0)"), "e": ("0.5", "float64")}
        for name, (text, kind) in columns.items():
            (self.folder / "in.csv").write_text(f"v,k\n{text},x\n,x\n")
            self.run_lines(f'dt.read("in.csv", {{types = {{v = "{kind}"}}}}):write("{name}.dvt")')
        for names, kind in (("ab", "decimal(18,3)"), ("cba", "decimal(22,3)"), ("cd", "decimal(38,0)")):
            rows = f"dt.read({lua([f'{name}.dvt' for name in names])})"
            self.assertEqual(self.run_lines(f'{rows}:write("back.jsonl")', f"print({rows}:schema()[1].type)"), [kind])
            expected = [value for name in names for value in (Decimal(columns[name][0]), None)]
            self.assertEqual(read_back(self.folder / "back.jsonl"), expected)
        with self.assertRaisesRegex(AssertionError, "d.dvt"):  # With a place after the point, 38 nines do not fit.
            self.run_lines('dt.read({"a.dvt", "d.dvt"}):write("back.jsonl")')
        self.assertEqual(self.run_lines('print(dt.read({"a.dvt", "e.dvt"}):schema()[1].type)'), ["float64"])
