"""Regular expressions against DuckDB, which has RE2, on generated patterns and texts. REGEX_SEED and REGEX_CASES
choose other and more of them."""

import json
import os
import random
import re
import tempfile
import unicodedata
import unittest
from pathlib import Path

import duckdb
from harness import lua, run_script

SEED, CASES = int(os.environ.get("REGEX_SEED", "1")), int(os.environ.get("REGEX_CASES", "400"))
LETTERS = [*"aaabbbc", *"AB1_ ,.\n", "k", "s", "é", "É", "ſ", "\u212a", "σ", "ς", "ж", "天", "😁"]
CLASSES = [
    *[".", ".", "[ab]", "[^a]", "[a-c]", "[^\\n,]", "[]a]", "[a-]", "[é-ж]", "[^\\W1]", "[\\d,]", "[[:alpha:]]"],
    *["[[:^lower:]]", "[[:punct:][:space:]]", "[_1,aA.ck]", "\\w", "\\W", "\\d", "\\D", "\\s", "\\S"],
    *["\\p{Greek}", "\\P{Han}", "\\p{^Zs}", "[\\p{Lt}😁]", "\\x61", "\\x{e9}", "\\141", "\\n", "\\Q.\\E"],
]
REPEATS = ["*", "*", "+", "+", "?", "{2}", "{0}", "{0,2}", "{1,3}", "{2,}"]
# RE2's \B also holds between the bytes of one character, so it has a test of its own.
ASSERTIONS = ["^", "$", "\\b", "\\A", "\\z", "(?m:^)", "(?m:$)"]


def draw_pattern(dice, assertions, depth=0):
    def atom():
        kind = dice.random()
        if kind < 0.4:
            return dice.choice(LETTERS).replace(".", "\\.")
        if kind < 0.65 or depth > 2:
            return dice.choice(CLASSES)
        if kind < 0.72 and assertions:
            return dice.choice(assertions)
        start = dice.choice(["(", "(", "(", "(?:", "(?:", "(?i:", "(?s:", "(?U:", "(?-i:"])
        return start + draw_pattern(dice, assertions, depth + 1) + ")"

    def piece():
        return atom() + (dice.choice(REPEATS) + dice.choice(["", "", "?"]) if dice.random() < 0.4 else "")

    choices = dice.choice([1, 1, 1, 2, 3])
    return "|".join("".join(piece() for _ in range(dice.choice([0, 1, 1, 2, 2, 3, 4]))) for _ in range(choices))


def draw_cases(assertions, letters=LETTERS):
    dice = random.Random(SEED)
    for _ in range(CASES):
        pattern = "(" + draw_pattern(dice, assertions) + ")" + draw_pattern(dice, assertions, 1)
        for most in (6, 12, 300):
            yield "".join(dice.choices(dice.choice([letters, letters[:7]]), k=dice.randint(0, most))), pattern


class Regex(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def save(self, cases):
        rows = "".join(json.dumps({"t": text, "p": pattern}) + "\n" for text, pattern in cases)
        (self.folder / "in.jsonl").write_text(rows, encoding="utf-8")
        return self.folder / "in.jsonl"

    def ours(self, cases, expressions):
        self.save(cases)
        items = lua([f"{expression} as c{i}" for i, expression in enumerate(expressions)])
        read = 'require("dovetail").read("in.jsonl", {types = {t = "text", p = "text"}})'
        run_script(f'{read}:select(table.unpack({items})):write("out.jsonl")', self.folder, "--memory", "8MB")
        lines = (self.folder / "out.jsonl").read_text(encoding="utf-8").split("\n")[:-1]
        return [[row.get(f"c{i}") for i in range(len(expressions))] for row in map(json.loads, lines)]

    def compare(self, cases, expressions, expected):
        wrong = [
            f"\n{expression} for {case!r} gives {got!r}, not {wanted!r}"
            for case, ours, theirs in zip(cases, self.ours(cases, expressions), expected, strict=True)
            for expression, got, wanted in zip(expressions, ours, theirs, strict=True)
            if got != wanted
        ]
        self.assertFalse(bool(wrong), f"{len(wrong)} differ:" + "".join(sorted(wrong, key=len)[:8]))

    def agree(self, cases, *expressions):
        cases = list(cases)
        query = f"select {', '.join(expressions)} from read_json('{self.save(cases)}', columns = {{t: text, p: text}})"
        self.compare(cases, expressions, duckdb.connect(config={"threads": 1}).execute(query).fetchall())

    def test_generated_patterns_with_assertions(self):
        self.agree(
            draw_cases(ASSERTIONS),
            *["regexp_matches(t, p)", "regexp_full_match(t, p, 's')", "regexp_extract(t, p)"],
            *["regexp_extract(t, p, 2)", "regexp_extract(t, p, 3, 'i')", "regexp_replace(t, p, '<\\1|\\0>', 'g')"],
        )

    def test_generated_patterns_into_lists(self):
        """No assertions: with those, DuckDB finds an empty match twice, and splits as if each part were the text."""
        self.agree(
            draw_cases([]), "regexp_extract_all(t, p)", "regexp_extract_all(t, p, 1)", "regexp_split_to_array(t, p)"
        )

    def test_lazy_loops_within_loops_that_can_be_empty(self):
        patterns = ["(?:.*?|x)*,", "(?U:[^a]*)*a", "(\\D*?\\z*)*a", "((?:b,)*?)+a", "(?:(.*?)b?)*,"]
        self.agree([("b,ab,b,a,ba", pattern) for pattern in patterns], "regexp_extract_all(t, p)")

    def test_no_word_boundary(self):
        cases = list(draw_cases(["\\B", "\\b"], [*"aaabbbc1_ ,\n"]))[:600]
        self.agree(cases, "regexp_matches(t, p)", "regexp_replace(t, p, '<\\1>', 'g')")

    def test_assertions_in_lists_see_the_whole_text(self):
        cases = [(text, pattern) for text in ["ab cd", "aaa", "a"] for pattern in ["\\b", "$", "^a", "\\bc"]]
        self.compare(cases, ["regexp_extract_all(t, p)"], [[re.findall(pattern, text)] for text, pattern in cases])
        cases = [("aaa", "^a"), ("a ab a", "\\ba"), ("a\nb", "(?m)^\\w")]
        self.compare(cases, ["regexp_split_to_array(t, p)"], [[re.split(pattern, text)] for text, pattern in cases])

    def test_constant_patterns_options_and_operators(self):
        texts = ["", "abc", "a.c", "A\nC", "k=v, x=1, =2", "ab" * 40 + "c", None]
        self.agree(
            [(text, pattern) for text in texts for pattern in ["a.c", "", None, "x{,2}|[b-c-e]{1"]],
            *[f"regexp_matches(t, 'a.c', '{options}')" for options in ["i", "is", "isn", "l", "li", "ic", "i s"]],
            *["t ~ p", "t !~ 'a.*'", "t similar to p", "t not similar to '(ab)+c'", "t || 'c' ~ '.*cc' = true"],
            *["regexp_extract(t, '(\\w)?=(\\w)', ['key', 'value'])", "regexp_extract(t, '(B)(.)', ['b'], 'i')"],
            *["regexp_extract_all(t, '(\\w)?=(\\w)', ['key', 'value'])", "regexp_extract_all(t, 'b', -1)"],
            *["regexp_extract(t, 'b', 1)", "regexp_replace(t, p, '\\\\\\0')", "regexp_replace(t, 'b', p, 'g')"],
            *["regexp_replace(t, '.', '\\0\\0', 'gl')", "regexp_split_to_array(t, 'B', 'i')"],
            "regexp_replace('a1b22', '(?P<digits>\\d+)', '<\\1>', 'g')",
        )

    def test_properties_and_letter_case_of_every_character(self):
        known = [
            chr(code) for code in range(1, 0x21000) if unicodedata.ucd_3_2_0.category(chr(code)) not in ("Cn", "Cs")
        ]
        text = "".join(known)
        names = ["L", "Lu", "Ll", "Lt", "Lm", "Lo", "M", "Mn", "N", "Nd", "P", "Pd", "S", "Sc", "Z", "C", "Co", "Any"]
        names += ["Latin", "Greek", "Cyrillic", "Arabic", "Hebrew", "Han", "Hiragana", "Hangul", "Thai", "Common"]
        self.agree([(text, f"\\P{{{name}}}+") for name in names], "regexp_replace(t, p, '', 'g')")
        cased = "".join(c for c in known if c.lower() != c or c.upper() != c)
        self.agree(
            [(cased, f"(?i){letter}") for letter in cased[SEED % 3 :: 3] + "kKsSiIıİσςßẞθϑ"], "regexp_extract_all(t, p)"
        )
