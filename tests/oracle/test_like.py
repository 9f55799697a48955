"""Long patterns of `like` with _ in them, which take a path of their own, against Python's regular expressions."""

import os
import random
import re
import subprocess
import unittest


def draw_case(draw):
    """Pieces of the text with holes in them, which sometimes overlap or have a wrong letter."""
    letters = draw.choice(["ab", "aé", "aé鍵😁"])
    text = "".join(draw.choices(letters, k=draw.randint(250, 500)))
    pieces, at = [], 0
    for _ in range(draw.randint(1, 3)):
        at, length = draw.randint(at, len(text)), draw.randint(10, 150)
        piece = [letter if draw.random() < 0.6 else "_" for letter in text[at : at + length]]
        at = min(len(text), at + length - draw.choice([0, 0, 0, 1]))
        if piece and draw.random() < 0.2:
            piece[draw.randrange(len(piece))] = draw.choice(letters)
        pieces.append("".join(piece))
    return text, "%" + "%".join(pieces) + "%"


class Like(unittest.TestCase):
    def test_long_pieces_with_wildcards_match_as_regular_expressions_do(self):
        draw = random.Random(1)
        cases = [draw_case(draw) for _ in range(1000)]
        expected = [bool(re.fullmatch(pattern.replace("%", ".*").replace("_", "."), text)) for text, pattern in cases]
        command = [os.environ["DOVETAIL"], "-e", 'read("-", {header = true}):select("t like p as found")']
        table = "t,p\n" + "".join(f"{text},{pattern}\n" for text, pattern in cases)
        printed = subprocess.run(command, input=table, capture_output=True, encoding="utf-8", check=True).stdout
        self.assertEqual([word == "true" for word in printed.split()[1:]], expected)
        self.assertEqual(set(expected), {True, False})
