"""Tables unlike the benchmark's own, which show whether a gain is general. Each is SQL over the row number `i`."""


def draw(salt: int, limit: object) -> str:
    """An integer from 0 up to `limit`, the same on every run."""
    return f"(hash(i * 101 + {salt}) % ({limit}))::bigint"


def or_null(salt: int, value: str) -> str:
    return f"case when {draw(salt, 10)} < 4 then {value} end"


KEY = draw(1, "$rows // 100 + 1")
MEASURE = f"{draw(2, 100_000_000)} / 1e6 as v"
WIDE_COLUMNS = ", ".join(f"{draw(10 + n, 10 ** (1 + n % 5))} as c{n}" for n in range(98))
PATH = "'https://example.org/catalogue/products/department/'"

# The columns of each table, and the options that it is written with. All have a key `k` and a measure `v`.
SHAPES: dict[str, tuple[str, str]] = {
    "quoted": (
        f"""'Smith, ' || {KEY} as k, {MEASURE}, 'said "hello",' || chr(10) || 'then ' || {draw(3, 1000)} as note""",
        "force_quote *",
    ),
    "wide": (f"{KEY} as k, {WIDE_COLUMNS}, {MEASURE}", "header"),
    "long-keys": (f"{PATH} || md5({KEY}::text) || '?page=1' as k, {MEASURE}", "header"),
    "non-ascii": (f"'Ünïcödé ключ 鍵 ' || {KEY} as k, {MEASURE}, '東京' || {draw(3, 100)} as city", "header"),
    "nulls": (f"{or_null(4, KEY)} as k, {or_null(5, draw(2, 1000) + ' / 8')} as v, i as n", "header"),
    "sorted": (f"i // 4 as k, {MEASURE}", "header"),
    "nearly-sorted": (f"i // 4 + {draw(1, 100)} as k, {MEASURE}", "header"),
    "powers": (f"{KEY} * 4294967296 as k, {MEASURE}", "header"),
    "floats": (f"{KEY} as k, sqrt({draw(2, 10**9)}) as v, {draw(3, 10**9)} * 1.1e-17 as w", "header"),
    "times": (
        f"timestamp '2026-01-01' + to_seconds({KEY}) as k, {MEASURE}, date '2020-01-01' + {draw(3, 999)}::int as day",
        "header",
    ),
    "json": (
        f"'user' || {KEY} as k, {MEASURE}, {draw(3, 1000)} as n, i % 3 = 0 as flag, 'seen on page ' || i as note",
        "format json",
    ),
}

# For joins on inequalities: the columns of each table, and how many times fewer rows than the others it has.
JOIN_TABLES: dict[str, tuple[str, int]] = {
    "requests": (f"i as request, {draw(1, '$rows * 2')} as ip", 1),
    "networks": (f"i * 100 as lo, i * 100 + 50 + {draw(2, 50)} as hi, 'c' || {draw(3, 200)} as country", 50),
    "alarms": (f"i as alarm, {draw(2, '$rows * 2')} as near", 10),
    "visits": (f"i as visit, {draw(1, '$rows * 100')} as came, came + {draw(2, 200)} as went", 5),
    "outages": (f"{draw(3, '$rows * 100')} as down, down + if(i % 10000 = 0, 1000000, {draw(4, 200)}) as up", 5),
    "trades": (f"i * 10 + {draw(1, 10)} as t, {draw(2, 1000)} as symbol, {draw(3, 500)} as shares", 1),
    "quotes": (f"i * 50 + {draw(4, 50)} as quoted, {draw(5, 1000)} as stock, {draw(6, 100_000)} as price", 5),
}

ACCESS_LINE = f"""format(
    '10.{{}}.{{}}.7 - - [{{}} +0000] "GET /shop/section{{}}/{{}}?page=1 HTTP/1.1" {{}} {{}} "-" "Mozilla/5.0 (X11)"',
    {draw(1, 256)}, {draw(2, 256)}, strftime(timestamp '2026-01-01' + to_seconds(i // 10), '%d/%b/%Y:%H:%M:%S'),
    {draw(3, 50)}, {draw(4, 100_000)}, if({draw(5, 20)} = 0, 404, 200), {draw(6, 50_000)})"""
EVENT = f"""i as id,
    {{'id': {KEY}, 'plan': 'plan' || {draw(2, 5)}, 'geo': {{'country': 'c' || {draw(3, 200)}}}}} as account,
    {{'path': '/shop/' || {draw(4, 100_000)}, 'ms': {draw(5, 900)}}} as request,
    ['tag' || ((i * 7 + n * 31) % 1000) for n in range({draw(6, 6)})] as tags"""
AS_LINES = "format csv, header false, quote '', delimiter '|'"

# The columns of each log, the options that it is written with, and its ending. It has a fifth of the others' rows.
LOG_TABLES: dict[str, tuple[str, str, str]] = {
    "access": (ACCESS_LINE, AS_LINES, ".log"),
    "access-gzip": (ACCESS_LINE, f"{AS_LINES}, compression gzip", ".log.gz"),
    "events": (EVENT, "format json", ".jsonl"),
}
