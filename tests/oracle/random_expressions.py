"""Random expressions that Dovetail and DuckDB spell alike, and on which they must agree to the last bit.

Numbers stay small, and floats are multiples of a quarter, so no sum depends on its order.
"""

import random
import re

LITERALS = {
    "int": ["0", "1", "3", "(-2)", "40"],
    "float": ["0.25::double", "2::double", "(-1.5)::double"],
    "text": ["'a'", "'é1'", "'k2'", "''"],
    "bool": ["true", "false"],
    "date": ["date '2026-01-31'", "date '2024-02-29'"],
    "time": ["timestamp '2026-01-31 08:00:00'"],
    "money": ["0.00", "1.25", "(-0.10)"],
    "large": ["123456789012345678901234567.890", "(-0.001)::decimal(38,3)"],
    "nanos": ["timestamp_ns '2026-01-31 08:00:00.000000007'"],
    "clock": ["time '08:00:00'", "time '23:59:59.5'"],
    "span": ["interval 90 minutes", "interval 2 days"],
    "list": ["[1, 2]", "[0]", "[1, null]"],
    "pair": ["{'n': 1, 's': 'k2'}"],
    "map": ["map {'a': 1}"],
}
TYPES = list(LITERALS)

# <type> stands for an operand. All the <same> in a form are of one type, and <own> is the type of the result.
FORMS = {
    "int": [
        *["(<int> + <int>)", "(<int> % 7)", "(<int> // 3)", "length(<text>)", "month(<date>)", "(<date> - <date>)"],
        *["(<list>)[1]", "len(<list>)", "(<pair>).n", "(<map>)['a']", "hour(<clock>)"],
    ],
    "float": ["(<float> - <int>)", "(<int> / 4)", "abs(<float>)", "floor(<float>)"],
    "text": ["upper(<text>)", "left(<text>, 2)", "(<text> || '-')", "concat(<text>, <int>)", "strftime(<date>, '%b')"],
    "bool": [
        "(<same> < <same>)",
        "(<same> = <same>)",
        "(<same> is distinct from <same>)",
        "(<same> is null)",
        "(<same> is not null)",
        "(<int> >= <float>)",
        "(<money> < <int>)",
        "(<large> > <money>)",
        "list_contains(<list>, 1)",
        "(<int> in (0, 1, 5))",
        "(<text> like '%1%')",
        "(<bool> or <bool>)",
        "(<bool> and <bool>)",
        "(not <bool>)",
    ],
    "date": ["(<date> + 3)", "cast(<time> as date)"],
    "time": ["(<time> + interval 90 minutes)", "cast(<date> as timestamp)"],
    "money": ["(<money> + <money>)", "round(<money> * 1.075, 2)", "abs(<money>)", "(<money> % 3)"],
    "large": ["(<large> - <money>)", "(-<large>)"],
    "nanos": [],
    "clock": ["(<clock> + interval 90 minutes)"],
    "span": ["(<time> - <time>)"],
    "list": ["[<int>, <int>]", "list_sort(<list>)"],
    "pair": ["struct_pack(n := <int>, s := <text>)"],
    "map": [],
}
FORMS_OF_ANY_TYPE = ["coalesce(<own>, <own>)", "case when <bool> then <own> end", "greatest(<own>, <own>)"]

# Each has its result's type, where None is that of <same>.
AGGREGATES = [
    ("count(*)", "int"),
    ("count(<same>)", "int"),
    ("sum(<int> % 1000)", "int"),
    ("sum(<float>)", "float"),
    ("sum(<money>)", "money"),
    ("sum(<large>)", "large"),
    ("min(<same>)", None),
    ("max(<same>)", None),
    ("bool_or(<bool>)", "bool"),
    ("count(*) filter (where <bool>)", "int"),
]
COSTLY_AGGREGATES = [("count(distinct <same>)", "int"), ("floor(median(<float>))", "float")]


class Expressions:
    """Over the given columns, which map names to types."""

    def __init__(self, dice: random.Random, columns: dict[str, str]) -> None:
        self.dice = dice
        self.columns = columns

    def any_type(self) -> str:
        return self.dice.choice(list(self.columns.values()))

    def fill(self, form: str, depth: int, **stand_ins: str) -> str:
        return re.sub(r"<([a-z]+)>", lambda found: self.of_type(stand_ins.get(found[1], found[1]), depth), form)

    def of_type(self, wanted: str, depth: int = 2) -> str:
        if depth > 0 and self.dice.random() < (0.9 if wanted == "bool" else 0.4):
            form = self.dice.choice(FORMS[wanted] + FORMS_OF_ANY_TYPE)
            return self.fill(form, depth - 1, same=self.any_type(), own=wanted)
        names = [name for name, kind in self.columns.items() if kind == wanted]
        return self.dice.choice(names if names and self.dice.random() < 0.85 else LITERALS[wanted])

    def key(self) -> tuple[str, str]:
        """With its type. It names a column, since SQL takes a bare number for a position."""
        while True:
            kind = self.any_type()
            text = self.of_type(kind, 1)
            if set(re.findall(r"(?<!['%.])\b\w+\b(?!'| :=)", text)) & set(self.columns):
                return text, kind

    def aggregate(self, choices: list[tuple[str, str | None]]) -> tuple[str, str]:
        form, kind = self.dice.choice(choices)
        same = self.any_type()
        return self.fill(form, 1, same=same), kind or same
