"""The benchmark's queries, each in the three engines' own words. A new case is one entry of CASES."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from shapes import SHAPES


@dataclass(frozen=True)
class Case:
    """In `lua` and `sql`, $a and $b stand for the tables; `polars` takes them as lazy frames."""

    tables: tuple[str, ...]
    lua: str
    sql: str
    polars: Callable[..., Any] | None = None
    sorted_by: str | None = None


def quoted(words: list[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)


def group_by(table: str, keys: str, **results: tuple[str, Any]) -> Case:
    """Each result is a column's name, with its expression in SQL and in Polars."""
    columns = [f"{sql} as {name}" for name, (sql, _) in results.items()]
    return Case(
        (table,),
        f"$a:group_by({quoted(keys.split(', '))}):agg({quoted(columns)})",
        f"select {keys}, {', '.join(columns)} from $a group by {keys}",
        lambda a: a.group_by(keys.split(", ")).agg(**{name: expression for name, (_, expression) in results.items()}),
    )


def total(column: str) -> tuple[str, Any]:
    return f"sum({column})", pl.col(column).sum()


def mean(column: str) -> tuple[str, Any]:
    return f"avg({column})", pl.col(column).mean()


def join(right: str, key: str, clashing: str, how: Any = "inner") -> Case:
    renamed = ", ".join(f"b.{name} as {name}_right" for name in clashing.split(", "))
    return Case(
        ("left", right),
        f'$a:join($b, {{on = "{key}", how = "{how}"}})',
        f"select a.*, {renamed}, b.v2 from $a a {how} join $b b using ({key})",
        lambda a, b: a.join(b, on=key, how=how),
    )


def sort(key: str, table: str = "sort") -> Case:
    return Case((table,), f'$a:sort("{key}")', f"from $a order by {key}", lambda a: a.sort(key), sorted_by=key)


def join_to_own_keys(table: str, key: str) -> Case:
    return Case(
        (table,),
        f'$a:join($a:select("{key}"):distinct(), {{on = "{key}"}})',
        f"from $a join (select distinct {key} from $a) using ({key})",
        lambda a: a.join(a.select(key).unique(), on=key),
    )


def range_join(left: str, right: str, where: str, *predicates: Any) -> Case:
    lua = f'$a:join($b, {{where = "{where}"}})'
    return Case((left, right), lua, f"from $a join $b on {where}", lambda a, b: a.join_where(b, *predicates))


def asof_join(by_symbol: bool) -> Case:
    """Both tables are in order of time, which Polars needs."""
    keys = {"by_left": "symbol", "by_right": "stock"} if by_symbol else {}
    options = 'asof = "t >= quoted", how = "left"' + ', left_on = "symbol", right_on = "stock"' * by_symbol
    columns = ["t", "symbol", "shares", "price"]
    return Case(
        ("trades", "quotes"),
        f"$a:join($b, {{{options}}}):select({quoted(columns)})",
        f"select {', '.join(columns)} from $a asof left join $b on t >= quoted{' and symbol = stock' * by_symbol}",
        lambda a, b: a.join_asof(b, left_on="t", right_on="quoted", check_sortedness=False, **keys).select(columns),
    )


def extraction(table: str) -> Case:
    pattern = r'^(?P<ip>\S+) \S+ \S+ \[[^]]+\] "\S+ /shop/(?P<section>\w+)[^"]*" (?P<status>\d+) (?P<bytes>\d+)'
    lines = "read_csv($a, columns = {line: text}, header = false, quote = '', delim = '|', auto_detect = false)"
    return Case(
        (table,),
        f'$a:extract("line", [==[{pattern}]==], {{types = {{status = "int64", bytes = "int64"}}}})'
        ':group_by("section", "status"):agg("sum(bytes) as bytes", "max(ip) as ip")',
        "select section, status::bigint as status, sum(bytes::bigint) as bytes, max(ip) as ip from (select "
        f"unnest(regexp_extract(line, '{pattern}', ['ip', 'section', 'status', 'bytes'])) from {lines}) group by all",
    )


def pivot(by: str, on: str) -> Case:
    """Each engine finds the values itself."""
    return Case(
        ("groupby",),
        f'$a:pivot{{by = "{by}", on = "{on}", agg = "max(v2)"}}',
        f"pivot $a on {on} using max(v2) group by {by}",
        lambda a: a.pivot(
            on, a.select(on).unique().collect().to_series(), index=by, values="v2", aggregate_function="max"
        ),
    )


def range_frame(function: str, width: int, by_symbol: bool) -> Case:
    frame = f"{'partition by symbol ' * by_symbol}order by t range between {width} preceding and current row"
    call = f"{function}(shares) over ({frame}) as moving"
    moving = getattr(pl.col("shares"), f"rolling_{function}_by")("t", f"{width}i", closed="both")
    return Case(
        ("trades",),
        f'$a:select("t", "{call}")',
        f"select t, {call} from $a",
        lambda a: a.select("t", moving=moving.over("symbol") if by_symbol else moving),
    )


MAIN_CASES = {
    "q1": group_by("groupby", "id1", v1=total("v1")),
    "q2": group_by("groupby", "id1, id2", v1=total("v1")),
    "q3": group_by("groupby", "id3", v1=total("v1"), v3=mean("v3")),
    "q4": group_by("groupby", "id4", v1=mean("v1"), v2=mean("v2"), v3=mean("v3")),
    "q5": group_by("groupby", "id6", v1=total("v1"), v2=total("v2"), v3=total("v3")),
    "q7": group_by("groupby", "id3", spread=("max(v1) - min(v2)", pl.col("v1").max() - pl.col("v2").min())),
    "q10": group_by("groupby", "id1, id2, id3, id4, id5, id6", v3=total("v3"), n=("count(*)", pl.len())),
    "j1": join("small", "id1", "id4"),
    "j2": join("medium", "id2", "id1, id4, id5"),
    "j3": join("medium", "id2", "id1, id4, id5", how="left"),
    "j5": join("big", "id3", "id1, id2, id4, id5, id6"),
    "sort-int": sort("k"),
    "sort-text": sort("s"),
    "top100": Case(
        ("sort",), '$a:sort("k"):limit(100)', "from $a order by k limit 100", lambda a: a.sort("k").head(100), "k"
    ),
    "skew-sum": group_by("skew", "s", v=total("v")),
    "skew-join": join_to_own_keys("skew", "s"),
}
SHAPE_CASES = {
    f"{shape}-{work}": case
    for shape in SHAPES
    for work, case in {
        "sum": group_by(shape, "k", v=total("v")),
        "sort": sort("k", shape),
        "join": join_to_own_keys(shape, "k"),
    }.items()
}
JOIN_CASES = {
    "range-lookup": range_join(
        "requests", "networks", "ip between lo and hi", pl.col("ip") >= pl.col("lo"), pl.col("ip") <= pl.col("hi")
    ),
    "range-band": range_join(
        "requests",
        "alarms",
        "ip between near - 10 and near + 10",
        pl.col("ip") >= pl.col("near") - 10,
        pl.col("ip") <= pl.col("near") + 10,
    ),
    "range-overlap": range_join(
        "visits", "outages", "came < up and down < went", pl.col("came") < pl.col("up"), pl.col("went") > pl.col("down")
    ),
    "asof-plain": asof_join(by_symbol=False),
    "asof-keys": asof_join(by_symbol=True),
}
LOG_CASES = {
    "log-extract": extraction("access"),
    "log-gzip": extraction("access-gzip"),
    "log-paths": Case(
        ("events",),
        '$a:filter("account.plan <> \'plan0\'"):group_by("account.geo.country as country")'
        ':agg("sum(request.ms::bigint) as ms")',
        "select account.geo.country as country, sum(request.ms::bigint) as ms "
        "from $a where account.plan <> 'plan0' group by all",
    ),
    "log-explode": Case(
        ("events",),
        '$a:explode("tags as tag", {type = "text"}):group_by("tag"):agg("count(*) as n")',
        "select tag, count(*) as n from (select unnest(tags) as tag from $a) group by all",
    ),
}
RESHAPING_CASES = {
    "pivot-few": pivot("id1", "id2"),
    "pivot-many": pivot("id6", "id1"),
    "frame-sum": range_frame("sum", 1000, by_symbol=False),
    "frame-keys": range_frame("max", 1_000_000, by_symbol=True),
}
CASES = MAIN_CASES | SHAPE_CASES | JOIN_CASES | LOG_CASES | RESHAPING_CASES
