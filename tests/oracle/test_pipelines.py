"""Whole pipelines against DuckDB: no setting of mode, partitions, tasks, batches or memory may change the rows."""

import itertools
import json
import tempfile
import unittest
from pathlib import Path

import duckdb
from harness import lua, run_script

# Each has the rows of `a` and `b` in their input order, which `n` gives. Those that end in "order by" must keep it.
PIPELINES = {
    "repartition": ('a:repartition(P, "k")', "from a"),
    "round_robin": ("a:repartition(P)", "from a"),
    "group_by": (
        'a:group_by("k"):agg("count(*) as c", "sum(n) as t", "min(s) as lo")',
        "select k, count(*), sum(n), min(s) from a group by k",
    ),
    "group_by_where_placed": (
        'a:repartition(P, "s"):group_by("s", "k"):agg("max(n) - min(n) as spread")',
        "select s, k, max(n) - min(n) from a group by all",
    ),
    "global": ('a:agg("count(k) as c", "sum(n) as t")', "select count(k), sum(n) from a"),
    "first_and_last": (
        'a:group_by("k"):agg("first(s) as f", "last(n) as l")',
        "select k, first(s order by n), max(n) from a group by k",
    ),
    "through_one_partition": (
        'a:repartition(P, "k"):coalesce(1):repartition(1):group_by("k"):agg("count(*) as c")'
        ':repartition(P, "c"):agg("sum(c) as t", "count(*) as g")',
        "select sum(c), count(*) from (select count(*) c from a group by k)",
    ),
    "distinct": ('a:select("k", "s"):distinct()', "select distinct k, s from a"),
    "distinct_by_key": (
        'a:distinct("k")',
        "from a qualify row_number() over (partition by k order by n) = 1 order by n",
    ),
    "stable_sort": ('a:sort("k desc")', "from a order by k desc nulls last, n"),
    "sort_of_partitions": ('a:repartition(P, "k"):sort("s nulls first", "n")', "from a order by s nulls first, n"),
    "top": ('a:sort("s"):filter("k > 2"):limit(25)', "from (from a where k > 2 order by s, n limit 25) order by s, n"),
    "ranges": ('a:repartition_by_range(P, "k"):sort_within("k", "n")', "from a order by k, n"),
    "limit": ("a:limit(1500)", "from a where n < 1500 order by n"),
    "limit_of_a_shuffle": ('a:repartition(P, "n"):limit(7):agg("count(*) as c")', "select 7"),
    "union": (
        'a:union(b:drop("s"):with("n + 1000000000 as n"))',
        "from (from a union all select n + 1000000000, k, null from b) order by n",
    ),
    "join": ('a:join(b, {on = "n", strategy = "hash"})', "from a join b using (n)"),
    "merge_join": ('a:join(b, {on = "n", strategy = "merge", how = "full"})', "from a full join b using (n)"),
    "self_join": (
        'a:join(a:group_by("k"):agg("max(n) as top"), {on = "k", how = "left"}):filter("n % 3 = 0")',
        "from a left join (select k, max(n) from a group by k) using (k) where n % 3 = 0",
    ),
    "intersect": ('a:drop("n"):intersect(b:drop("n"))', "select k, s from a intersect select k, s from b"),
    "except_all": (
        'a:drop("n"):except(b:drop("n"), {all = true})',
        "select k, s from a except all select k, s from b",
    ),
    "intersect_all": (
        'a:select("k"):intersect(b:select("k"), {all = true})',
        "select k from a intersect all select k from b",
    ),
}

KEYS = {
    "uniform": "hash(i, {seed}) % {rows}",
    "sorted": "i // 2",
    "equal": "7",
    "zipf": "floor(pow({rows}, (hash(i, {seed}) % 1000000) / 1000000))",
}

STREAM = {"mode": "pipelined", "transport": "stream"}


class Pipelines(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.db = duckdb.connect(config={"threads": 1})

    def make_tables(self, rows, keys, padding="''"):
        """Each table is three files, so that there can be several producers."""
        for name, seed, count in (("a", 1, rows), ("b", 2, rows // 2)):
            key = KEYS[keys].format(seed=seed, rows=max(rows // 3, 3))
            self.db.execute(
                f"""create or replace table {name} as select i * {seed} as n,
                    case when i % 101 <> 5 then ({key})::bigint end as k,
                    case when i % 53 <> 7 then repeat('é', i % 11) || 'x' || i % 5 || {padding} end as s
                    from range({count}) t(i)"""
            )
            for part in range(3):
                self.db.execute(
                    f"copy (from {name} where n // {seed} * 3 // {count} = {part} order by n) "
                    f"to '{self.folder}/{name}{part}.csv'"
                )

    def check(self, settings, memory="512MB", names=tuple(PIPELINES)):
        """Runs the pipelines under each of the settings, and returns their statuses."""
        runs = list(itertools.product(names, settings))
        script = ['local dt = require "dovetail"', 'local a, b = dt.read("a?.csv"), dt.read("b?.csv")']
        for number, (name, options) in enumerate(runs):
            script.append(
                f"do local P = {options.get('partitions', 5)} local s = {PIPELINES[name][0]}"
                f":write('out{number}.csv', {lua(options)}) print(s.memory.peak, s.memory.limit, s.spill.bytes) end"
            )
        lines = run_script("\n".join(script), self.folder, "--memory", memory).splitlines()
        figures = [[int(word) for word in line.split()] for line in lines]
        expected = {name: self.digest(PIPELINES[name][1], name) for name in names}
        for number, (name, options) in enumerate(runs):
            with self.subTest(pipeline=name, options=json.dumps(options), memory=memory):
                path = self.folder / f"out{number}.csv"
                width = len(self.db.sql(PIPELINES[name][1]).columns)
                columns = {f"c{i}": "varchar" for i in range(width)}
                read = (
                    f"from read_csv('{path}', header=true, auto_detect=false, columns={columns}, max_line_size=9000000)"
                )
                self.assertEqual(self.digest(read, name), expected[name])
                self.assertLessEqual(figures[number][0], figures[number][1])
                path.unlink()
        return {name: figure[2] for (name, _), figure in zip(runs, figures, strict=True)}

    def digest(self, query, name):
        sql = PIPELINES[name][1]
        ordered = "order by" in sql and ")" not in sql.rsplit("order by", 1)[1]
        place = "row_number() over ()" if ordered else "0"
        columns = ", ".join(f"c{i}" for i in range(len(self.db.sql(sql).columns)))
        rows = f"select hash({place}, *columns(*)) h from (select columns(*)::varchar from ({query}) t({columns}))"
        return self.db.sql(f"select count(*), sum(h) from ({rows})").fetchone()

    def test_partitions_and_batch_sizes_do_not_change_the_rows(self):
        self.make_tables(3000, "zipf")
        grid = itertools.product(("pipelined", "staged"), (1, 7, 200), (1, 1024))
        self.check([{"mode": mode, "partitions": count, "batch_size": size} for mode, count, size in grid])
        self.check([{**STREAM, "partitions": count, "batch_size": size} for count, size in ((7, 1), (200, 1024))])

    def test_tasks_and_switches_do_not_change_the_rows(self):
        self.make_tables(6000, "uniform")
        switches = [
            {"map_tasks": 3, "reduce_tasks": 7},
            {"map_tasks": 2, "reduce_tasks": 3, "merge_in_task": False, "combine": False},
            {"adaptive": False, "shuffle_to_disk": True, "compression": "zlib"},
        ]
        self.check([{"mode": mode, "partitions": 7, **more} for mode in ("pipelined", "staged") for more in switches])
        self.check([{**STREAM, "partitions": 7, **more} for more in switches])

    def test_every_operator_spills_and_keeps_its_budget(self):
        names = ("group_by_where_placed", "distinct_by_key", "stable_sort", "ranges", "join", "merge_join", "self_join")
        for keys in KEYS:
            self.make_tables(250_000, keys)
            spilled = self.check([{"mode": "pipelined"}, STREAM, {"mode": "staged"}], "8MB", names)
            for name in ("stable_sort", "ranges", "join", "merge_join", "self_join"):
                self.assertGreater(spilled[name], 0, name)

    def test_rows_of_an_eighth_of_the_budget(self):
        self.make_tables(
            60, "uniform", "case when i % 3 = 0 then repeat(i::varchar, 1000000 // length(i::varchar)) else '' end"
        )
        names = tuple(name for name in PIPELINES if "join" not in name) + ("self_join",)
        self.check([{"mode": "pipelined"}, STREAM, {"mode": "staged"}], "8MB", names)

    def test_an_outsize_row_that_comes_when_memory_is_full(self):
        self.make_tables(300_000, "uniform", "case when i % 100000 = 99999 then repeat('y', 1000000) else '' end")
        names = ("repartition", "group_by", "distinct", "distinct_by_key", "stable_sort", "ranges", "self_join")
        self.check([{"mode": "pipelined"}, {"mode": "staged"}], "8MB", names)

    def test_ten_thousand_partitions_fit_in_16mb(self):
        self.make_tables(200_000, "uniform")
        self.check([{"partitions": 10_000}], "16MB", ("repartition", "group_by", "join", "ranges"))
