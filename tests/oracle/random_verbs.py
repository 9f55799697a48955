"""Draws a pipeline one verb at a time: as Lua, and as a DuckDB table of the rows that it must give."""

import itertools
import random
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
from harness import lua
from random_expressions import AGGREGATES, COSTLY_AGGREGATES, TYPES, Expressions

MOST_ROWS = 150_000
MOST_COLUMNS = 14

# Each makes its value from a whole number, N.
SOURCE_COLUMNS = {
    "k": ("int", "N - 2"),
    "v": ("int", "N"),
    "f": ("float", "N / 4 - 1"),
    "s": ("text", """['k', 'é', 'a "long", long text ', 'two' || chr(10) || 'lines'][N % 4 + 1] || N"""),
    "b": ("bool", "N % 3 = 0"),
    "d": ("date", "date '2024-02-20' + N::int"),
    "t": ("time", "timestamp '2026-01-31 08:00:00' + to_milliseconds(N * 60250)"),
}
# A pipeline has two of these. The last item is the type that `read` is told, if any.
RARER_COLUMNS = {
    "m": ("money", "N * 0.35 - 7", None),
    "g": ("large", "N::decimal(30,0) * 1000000000000000000000 - 0.125", "decimal(38,3)"),
    "ns": ("nanos", "('2026-01-31 08:00:00.' || lpad((N * 10 + 1)::text, 9, '0'))::timestamp_ns", "timestamp_ns"),
    "c": ("clock", "time '08:00:00' + to_seconds(N * 61)", "time"),
    "iv": ("span", "to_minutes(N % 1440)", "interval"),
    "l": ("list", "[N % 3, N][: N % 3]", "bigint[]"),
    "p": ("pair", "{'n': N % 3, 's': 'k' || N}", "struct(n bigint, s text)"),
    "mp": ("map", "map {'a': N % 3, 'b': N}", "map(text, bigint)"),
}
FILE_FORMATS = {
    "csv": "",
    "csv.gz": "",
    "tsv": "(format csv, delimiter '\t')",
    "jsonl": "(format json)",
    "json": "(format json, array true)",
    "parquet": "(format parquet, row_group_size 2048)",
}


@dataclass(frozen=True)
class Rows:
    lua: str
    table: str  # Also has `place`, which gives the order.
    columns: dict[str, str]
    is_ordered: bool


def call(verb: str, *arguments: object) -> str:
    return f":{verb}({', '.join(map(lua, arguments))})"


def as_saved(name: str, kind: str) -> str:
    """DuckDB's own text for a nested value is not JSON, and its JSON for a long decimal is a float."""
    if kind in ("list", "pair", "map"):
        return f"to_json({name}) as {name}"
    return f"{name}::text as {name}" if kind == "large" else name


class Pipeline:
    def __init__(self, dice: random.Random, db: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.dice, self.db, self.folder = dice, db, folder
        self.numbers = itertools.count()
        self.is_large = dice.random() < 0.05
        self.source_columns = SOURCE_COLUMNS | dict(dice.sample(list(RARER_COLUMNS.items()), 2))

    def draw(self) -> Rows:
        rows = self.source()
        for _ in range(self.dice.randint(1, 6)):
            verb = self.dice.choice(VERBS)
            result = verb(self, rows, Expressions(self.dice, rows.columns))
            if result and len(result.columns) <= MOST_COLUMNS and self.count(result.table) <= MOST_ROWS:
                rows = result
        return rows

    def name(self, prefix: str = "c") -> str:
        return f"{prefix}{next(self.numbers)}"

    def count(self, query: str) -> int:
        return self.db.sql(f"select count(*) from {query}").fetchall()[0][0]

    def make(self, text: str, query: str, columns: dict[str, str], is_ordered: bool) -> Rows:
        table = self.name("table")
        self.db.execute(f"create table {table} as from ({query}) limit {MOST_ROWS + 1}")
        return Rows(text, table, columns, is_ordered)

    def some(self, most: int, draw):
        return [draw() for _ in range(self.dice.randint(1, most))]

    # ---- Files ----

    def source_column(self, name: str, count: int) -> str:
        """Some have no value until their last rows, which in a large file lie beyond the sample."""
        salt, distinct = self.dice.randrange(1000), self.dice.choice([2, 10, count // 3 + 1, count * 2 + 1])
        has_value = self.dice.choice(["true"] * 3 + [f"hash(i, {salt}, 1) % 5 > 0"] * 3 + [f"i >= {count} - 9"])
        value = self.source_columns[name][1].replace("N", f"(hash(i, {salt}) % {distinct})::bigint")
        return f"case when {'true' if name == 'v' else has_value} then {value} end as {name}"

    def source(self) -> Rows:
        count = self.dice.choice([60_000, 2000] if self.is_large else [0, 1, 30, 30, 30, 300, 300, 300, 3000])
        values = ", ".join(self.source_column(name, count) for name in self.source_columns)
        ending = self.dice.choice(list(FILE_FORMATS)) if count else "csv"
        stem, parts = self.name("in"), self.dice.choice([1, 1, 3])
        columns = {name: kind for name, (kind, *_) in self.source_columns.items()}
        declared = {
            name: RARER_COLUMNS[name][2] for name in columns if name in RARER_COLUMNS and RARER_COLUMNS[name][2]
        }
        saved = ", ".join(as_saved(name, kind) for name, kind in columns.items())
        query = f"select {values}, i as place from range({count}) r(i)"
        rows = self.make(f"read({lua(f'{stem}-*.{ending}')}, {lua({'types': declared})})", query, columns, True)
        for part in range(parts):
            query = f"select {saved} from {rows.table} where place * {parts} // {max(count, 1)} = {part}"
            self.db.execute(f"copy ({query}) to '{self.folder}/{stem}-{part}.{ending}' {FILE_FORMATS[ending]}")
        return rows

    def other(self, rows: Rows) -> Rows:
        other = self.source() if self.dice.random() < 0.7 else rows
        return self.filter(other, Expressions(self.dice, other.columns)) if self.dice.random() < 0.4 else other

    # ---- Verbs. One that answers None is passed over. ----

    def filter(self, rows: Rows, expressions: Expressions) -> Rows:
        condition = expressions.of_type("bool")
        query = f"from {rows.table} where {condition}"
        return self.make(rows.lua + call("filter", condition), query, rows.columns, rows.is_ordered)

    def compute(self, rows: Rows, expressions: Expressions) -> Rows:
        added = {self.name(): kind for kind in self.some(3, lambda: self.dice.choice(TYPES))}
        items = [f"{expressions.of_type(kind)} as {name}" for name, kind in added.items()]
        kept = {name: kind for name, kind in rows.columns.items() if self.dice.random() < 0.6}
        query = f"select {', '.join([*kept, *items])}, place from {rows.table}"
        return self.make(rows.lua + call("select", *kept, *items), query, kept | added, rows.is_ordered)

    def sort_keys(self, rows: Rows, expressions: Expressions) -> list[str]:
        """Rows in no order get keys enough to leave no ties."""
        ways = ["", " desc", " nulls first", " desc nulls first"]
        keys = self.some(2, lambda: expressions.key()[0] + self.dice.choice(ways))
        return keys if rows.is_ordered else [*keys, *rows.columns]

    def sort(self, rows: Rows, expressions: Expressions) -> Rows:
        keys = self.sort_keys(rows, expressions)
        query = f"select * replace (row_number() over (order by {', '.join(keys)}, place) as place) from {rows.table}"
        return self.make(rows.lua + call("sort", *keys), query, rows.columns, True)

    def limit(self, rows: Rows, expressions: Expressions) -> Rows:
        rows = rows if rows.is_ordered and self.dice.random() < 0.5 else self.sort(rows, expressions)
        count = self.dice.choice([1, 20, 2500])
        query = f"from {rows.table} order by place limit {count}"
        return self.make(rows.lua + call("limit", count), query, rows.columns, True)

    def aggregate(self, rows: Rows, expressions: Expressions) -> Rows:
        keys = {self.name(): expressions.key() for _ in range(self.dice.choice([0, 1, 1, 1, 2]))}
        calls = {
            self.name(): item for item in self.some(4, lambda: expressions.aggregate(AGGREGATES + COSTLY_AGGREGATES))
        }
        key_items, call_items = ([f"{text} as {name}" for name, (text, _) in part.items()] for part in (keys, calls))
        text = rows.lua + (call("group_by", *key_items) if keys else "") + call("agg", *call_items)
        grouping = f"group by {', '.join(keys)}" if keys else ""
        query = f"select {', '.join(key_items + call_items)}, 0 as place from {rows.table} {grouping}"
        return self.make(text, query, {name: kind for name, (_, kind) in (keys | calls).items()}, False)

    def distinct(self, rows: Rows, expressions: Expressions) -> Rows:
        keys = [expressions.key()[0]] if rows.is_ordered and self.dice.random() < 0.5 else []
        window = f"partition by {', '.join(keys or rows.columns)} order by place"
        query = f"from {rows.table} qualify row_number() over ({window}) = 1"
        return self.make(rows.lua + call("distinct", *keys), query, rows.columns, bool(keys))

    def window(self, rows: Rows, expressions: Expressions) -> Rows:
        """Ties are in input order, which DuckDB has to be told where it matters."""
        rows = rows if rows.is_ordered else self.sort(rows, expressions)
        partition = self.dice.choice(["", f"partition by {expressions.key()[0]}"])
        order = f"order by {', '.join(self.sort_keys(rows, expressions))}"
        by_rows = self.dice.random() < 0.5
        others = [("row_number()", "int"), ("lag(<same>)", None)] if by_rows else [("rank()", "int")] * 2
        function, kind = expressions.aggregate(AGGREGATES + others)
        has_frame = by_rows and not function.startswith(("row_number", "lag"))
        frame = " rows between 2 preceding and 1 following" if has_frame else ""
        name = self.name()
        ours, theirs = (
            f"{function} over ({partition} {order}{ties}{frame}) as {name}" for ties in ("", ", place" * by_rows)
        )
        query = f"select *, {theirs} from {rows.table}"
        return self.make(rows.lua + call("with", ours), query, rows.columns | {name: kind}, True)

    def join(self, rows: Rows, expressions: Expressions) -> Rows | None:
        other = self.other(rows)
        renamed = {name: self.name() for name in other.columns if self.dice.random() < 0.7}
        left_key, kind = expressions.key()
        right_columns = {new: other.columns[old] for old, new in renamed.items()}
        right_keys = [
            name
            for name, its_kind in right_columns.items()
            if {kind, its_kind} in ({kind}, {"int", "float"}, {"int", "money"})
        ]
        if not right_keys:
            return None
        items = [f"{old} as {new}" for old, new in renamed.items()]
        how = self.dice.choice(["inner", "left", "right", "full", "semi", "anti"])
        options = {"left_on": left_key, "right_on": self.dice.choice(right_keys), "how": how}
        options["strategy"] = self.dice.choice(["auto", "auto", "hash", "merge"])
        match = f"{left_key} = {options['right_on']}"
        right = f"(select {', '.join(items)} from {other.table})"
        if self.dice.random() < 0.3:
            return self.join_by_order(rows, replace(other, columns=right_columns), items, options, match)
        if self.count(f"(from {rows.table} join {right} on {match} limit {MOST_ROWS + 1})") > MOST_ROWS:
            return None
        if self.dice.random() < 0.3:
            options["where"] = Expressions(self.dice, rows.columns | right_columns).of_type("bool")
            match += f" and {options['where']}"
        columns = rows.columns if how in ("semi", "anti") else rows.columns | right_columns
        text = f"{rows.lua}:join({other.lua}{call('select', *items)}, {lua(options)})"
        return self.make(text, f"from {rows.table} {how} join {right} on {match}", columns, False)

    def join_by_order(
        self, rows: Rows, other: Rows, items: list[str], options: dict[str, str], keys: str
    ) -> Rows | None:
        """A range join, or an as-of join. `other` has the columns that `items` give it."""
        pairs = [(a, b) for a, kind in rows.columns.items() for b in other.columns if other.columns[b] == kind]
        if not pairs or self.count(rows.table) * self.count(other.table) > 100 * MOST_ROWS:
            return None
        numbered = "select * replace (row_number() over (order by place) as place) from "  # A place names one row.
        rows, other = (
            self.make(side.lua, numbered + side.table, side.columns, side.is_ordered) for side in (rows, other)
        )
        terms = [(a, self.dice.choice(["<", "<=", ">", ">="]), b) for a, b in self.dice.choices(pairs, k=2)]
        if self.dice.random() < 0.5:
            options, keys = {"how": options["how"]}, "true"
        right = f"(select {', '.join(items)}, place as right_place from {other.table})"
        if other.is_ordered and self.dice.random() < 0.5:
            options["asof"] = " ".join(terms[0])
            way = "desc" if ">" in terms[0][1] else "asc"
            nearest = f"row_number() over (partition by place order by {terms[0][2]} {way}, right_place {way}) = 1"
            match = f"{keys} and {options['asof']} qualify {nearest}"
        else:
            options["where"] = " and ".join(" ".join(term) for term in terms[: self.dice.randint(1, 2)])
            match = f"{keys} and {options['where']}"
        found = f"(select place as ours, right_place as theirs from {rows.table} join {right} on {match})"
        if self.count(f"(from {found} limit {MOST_ROWS + 1})") > MOST_ROWS:
            return None
        how, columns = options["how"], rows.columns
        first = {"right": "inner", "full": "left"}.get(how, how)
        query = f"from {rows.table} {first} join {found} on place = ours"
        if how not in ("semi", "anti"):
            query, columns = f"{query} {how} join {right} on right_place = theirs", columns | other.columns
        query = f"select {', '.join(columns)}, place {query}"
        return self.make(f"{rows.lua}:join({other.lua}{call('select', *items)}, {lua(options)})", query, columns, False)

    def combine(self, rows: Rows, _: Expressions) -> Rows | None:
        other = self.other(rows)
        shared = {name: kind for name, kind in rows.columns.items() if name in other.columns}
        shared = dict(self.dice.sample(list(shared.items()), min(len(shared), self.dice.choice([1, 2, 9]))))
        if not shared:
            return None
        verb = self.dice.choice(["union", "intersect", "except"])
        keeps_all = verb == "union" or self.dice.random() < 0.5
        options = ", {all = true}" if keeps_all and verb != "union" else ""
        text = f"{rows.lua}{call('select', *shared)}:{verb}({other.lua}{call('select', *shared)}{options})"
        places = ("place", f"place + {MOST_ROWS}") if verb == "union" else (0, 0)
        sides = [
            f"select {', '.join(shared)}, {at} as place from {side.table}"
            for side, at in zip((rows, other), places, strict=True)
        ]
        query = f" {verb} {'all' * keeps_all} ".join(sides)
        query = f"select * replace (row_number() over (order by place) as place) from ({query})"
        return self.make(text, query, shared, verb == "union" and rows.is_ordered and other.is_ordered)

    def move(self, rows: Rows, expressions: Expressions) -> Rows:
        verb = self.dice.choice(["repartition", "repartition_by_range"])
        text = rows.lua + call(verb, self.dice.choice([1, 3, 50]), expressions.key()[0])
        return replace(rows, lua=text, is_ordered=False)


VERBS = [
    *[Pipeline.filter, Pipeline.compute, Pipeline.aggregate, Pipeline.join] * 2,
    *[Pipeline.sort, Pipeline.limit, Pipeline.distinct, Pipeline.window, Pipeline.combine, Pipeline.move],
]
