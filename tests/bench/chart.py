"""Draws the `files` suite as an SVG: for each case, a bar for each engine's CPU seconds."""

from registry import SPEEDUP, Row

ENGINES = {"Dovetail": "#1a6fc4", "DuckDB": "#a9b1ba", "Polars, its faster engine": "#d8b36a"}
WIDTH, LEFT, LONGEST_BAR, TOP, BAR, CASE = 720, 86, 500, 44, 9, 38


def seconds_of(row: Row) -> list[float]:
    return [row["ours s"], row["duckdb s"], min(row["polars s"], row["polars-stream s"])]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def draw_times(rows: dict[str, Row]) -> str:
    height = TOP + CASE * len(rows)
    scale = LONGEST_BAR / max(max(seconds_of(row)) for row in rows.values())
    parts = [f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>']
    for index, (engine, colour) in enumerate(ENGINES.items()):
        parts += [bar(LEFT + 100 * index, 14, 14, colour), text(LEFT + 100 * index + 19, 22, engine)]
    parts.append(text(WIDTH - 12, 22, "CPU seconds, and speed-up", 'text-anchor="end"'))
    for index, (case, row) in enumerate(rows.items()):
        top = TOP + CASE * index
        parts.append(text(LEFT - 8, top + 17, case, 'text-anchor="end"'))
        parts.append(text(WIDTH - 12, top + 17, f"{row[SPEEDUP]:.1f}&#215;", 'text-anchor="end" font-weight="bold"'))
        for place, (seconds, colour) in enumerate(zip(seconds_of(row), ENGINES.values(), strict=True)):
            y = top + BAR * place
            parts.append(bar(LEFT, y, seconds * scale, colour))
            parts.append(text(LEFT + seconds * scale + 4, y + 7, f"{seconds:.2f}", 'font-size="9"'))
    style = 'font-family="sans-serif" font-size="12" fill="#24292f"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" {style}>'
    return "\n".join([opening, "<title>CPU seconds from CSV to CSV, on one thread</title>", *parts, "</svg>\n"])
