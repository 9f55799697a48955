"""For people to look at: rows as an aligned table, and a job as a page."""

import json
import unicodedata
from collections.abc import Sequence
from importlib import resources

from ._values import Field

GAP = "  "
WIDEST_COLUMN = 60


def width_of(text: str) -> int:
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)


def make_cell(text: str | None) -> str:
    """Control characters are escaped, so that no value can command the terminal."""
    if text is None:
        return "NULL"
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text[: WIDEST_COLUMN + 1])
    return shown if len(shown) <= WIDEST_COLUMN else shown[: WIDEST_COLUMN - 1] + "…"


def format_table(schema: Sequence[Field], rows: Sequence[Sequence[str | None]], has_more: bool) -> str:
    columns = []
    for position, field in enumerate(schema):
        cells = [make_cell(field.name), field.type, *(make_cell(row[position]) for row in rows)]
        width = max(map(width_of, cells))
        cells.insert(2, "─" * width)
        paddings = [" " * (width - width_of(cell)) for cell in cells]
        parts = (paddings, cells) if field.type in ("int64", "float64") else (cells, paddings)
        columns.append([left + right for left, right in zip(*parts, strict=True)])
    lines = [GAP.join(cells).rstrip() for cells in zip(*columns, strict=True)]
    footer = f"({'the first ' if has_more else ''}{len(rows)} row{'' if len(rows) == 1 else 's'})"
    return "\n".join([*lines, footer])


def draw_report(title: str, explanation: str | None, status: object, trace: str | None) -> str:
    folder = resources.files(__package__) / "report"
    page, style, script = ((folder / name).read_text("utf-8") for name in ("page.html", "style.css", "draw.mjs"))
    job = {"title": title, "explain": explanation or "", "status": status, "trace": json.loads(trace or "null")}
    # In JSON a < can only be inside a string. Without one, no text can end the element.
    return page % (style, json.dumps(job).replace("<", "\\u003c"), script)
