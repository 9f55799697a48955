"""Generated from core/logical/verbs.c by scripts/verbs. Do not edit."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

from ._arguments import Expression, Expressions, default_name, gather, merge_group

DatasetT = TypeVar("DatasetT")


class Verbs(Generic[DatasetT]):
    def _derive(self, verb: str, arguments: Mapping[str, Any], *others: DatasetT) -> DatasetT:
        raise NotImplementedError

    def select(self, *expressions: Expressions) -> DatasetT:
        """Makes these the columns."""
        return self._derive("select", {"expr": gather("select", expressions)})

    def with_(self, *expressions: Expressions) -> DatasetT:
        """Adds columns, or replaces those of the same name."""
        return self._derive("with", {"expr": gather("with_", expressions)})

    def drop(self, *names: str | Sequence[str]) -> DatasetT:
        """Leaves these columns out."""
        return self._derive("drop", {"name": gather("drop", names)})

    def rename(self, names: Mapping[str, str] | None = None, /, **more_names: str) -> DatasetT:
        """Renames columns.

        `names` has each new name under the old one.
        """
        return self._derive("rename", {"names": merge_group("rename", names, more_names)})

    def limit(self, count: int) -> DatasetT:
        """Keeps the first rows."""
        return self._derive("limit", {"count": count})

    def sample(self, fraction: float | None = None, seed: int | None = None, *, rows: int | None = None) -> DatasetT:
        """A random share of the rows, or exactly so many `rows`, the same for the same seed."""
        return self._derive("sample", {"fraction": fraction, "seed": seed, "rows": rows})

    def sort(self, *keys: Expressions) -> DatasetT:
        """A stable sort, by keys such as "total desc nulls first"."""
        return self._derive("sort", {"key": gather("sort", keys)})

    def sort_within(self, *keys: Expressions) -> DatasetT:
        """Sorts each partition."""
        return self._derive("sort_within", {"key": gather("sort_within", keys)})

    def join(
        self,
        other: DatasetT,
        on: Expressions | None = None,
        *,
        left_on: Expressions | None = None,
        right_on: Expressions | None = None,
        where: Expression | None = None,
        asof: Expression | None = None,
        tolerance: str | float | None = None,
        how: Literal["inner", "left", "right", "full", "semi", "anti", "cross"] | None = None,
        strategy: Literal["auto", "hash", "merge", "broadcast"] | None = None,
        suffix: str | None = None,
    ) -> DatasetT:
        """Pairs the rows whose keys are equal.

        `where` is part of the match, as in "left.a < right.b".
        `asof`, as in "left.at >= right.at", takes only the nearest right row that meets it.
        `tolerance` is how far away that may be: a number, or an interval such as "5 minutes".
        `suffix` ends the name of a right column that the left has too. It is "_right" by default.
        """
        return self._derive(
            "join",
            {
                "on": on,
                "left_on": left_on,
                "right_on": right_on,
                "where": where,
                "asof": asof,
                "tolerance": tolerance,
                "how": how,
                "strategy": strategy,
                "suffix": suffix,
            },
            other,
        )

    def distinct(self, *keys: Expressions) -> DatasetT:
        """Keeps the first row of each key, or of each whole row."""
        return self._derive("distinct", {"key": gather("distinct", keys)})

    def union(self, other: DatasetT) -> DatasetT:
        """Keeps duplicates, and matches columns by name."""
        return self._derive("union", {}, other)

    def intersect(self, other: DatasetT, *, all: bool = False) -> DatasetT:
        """The rows that the other dataset has too.

        `all` keeps duplicates.
        """
        return self._derive("intersect", {"all": all}, other)

    def except_(self, other: DatasetT, *, all: bool = False) -> DatasetT:
        """The rows that the other dataset lacks.

        `all` keeps duplicates.
        """
        return self._derive("except", {"all": all}, other)

    def coalesce(self, count: int) -> DatasetT:
        """Merges neighbouring partitions, with no exchange."""
        return self._derive("coalesce", {"count": count})

    def repartition(
        self, count: int, *keys: Expressions, mode: Literal["auto", "staged", "pipelined"] | None = None
    ) -> DatasetT:
        """Places rows by hash as Spark does, or round-robin with no key."""
        return self._derive("repartition", {"count": count, "key": gather("repartition", keys), "mode": mode})

    def repartition_by_range(
        self, count: int, *keys: Expressions, mode: Literal["auto", "staged", "pipelined"] | None = None
    ) -> DatasetT:
        """Places rows by ranges of the keys."""
        return self._derive(
            "repartition_by_range", {"count": count, "key": gather("repartition_by_range", keys), "mode": mode}
        )

    def cache(self, level: Literal["memory_and_disk", "memory", "disk"] | None = None) -> DatasetT:
        """Keeps the rows in the engine for later jobs.

        `level` is "memory_and_disk" by default. At "memory", evicted rows are computed again.
        """
        return self._derive("cache", {"level": level})

    def extract(
        self,
        column: Expression,
        pattern: str,
        *,
        types: Mapping[str, str] | None = None,
        on_error: Literal["error", "skip", "null"] | None = None,
    ) -> DatasetT:
        """A column for each named group of a regular expression.

        `types` gives groups their types by name, where "*" stands for all others. They are text by default.
        `on_error` is for a row that does not match or convert: "skip" leaves it out, and "null" gives NULLs.
        """
        return self._derive("extract", {"column": column, "pattern": pattern, "types": types, "on_error": on_error})

    def explode(
        self, expression: Expression, *, outer: bool = False, index: str | bool = False, type: str | None = None
    ) -> DatasetT:
        """One row for each element of a list, map or JSON array, as in "tags as tag".

        `outer` keeps a row whose list is empty or NULL, with a NULL element.
        `index` names a column for the element's position, from 0. True names it "index".
        `type` casts the elements. Those of a JSON array are `json`, and those of a map are structs.
        """
        return self._derive(
            "explode", {"expr": expression, "outer": outer, "index": default_name(index, "index"), "type": type}
        )

    def pivot(
        self,
        by: Expressions | None = None,
        *,
        on: Expression,
        agg: Expressions | None = None,
        values: Sequence[Any] | None = None,
    ) -> DatasetT:
        """A column for each value of `on`, and a row for each group.

        `by` has the keys of the groups. They are all other columns by default.
        `agg` fills the cells. It is "count(*)" by default.
        `values` lists those that get columns, in order. Without it, a pass over the rows finds them.
        """
        return self._derive("pivot", {"by": by, "on": on, "agg": agg, "values": values})

    def unpivot(
        self,
        columns: str | Sequence[str] | None = None,
        *,
        keep: str | Sequence[str] | None = None,
        name: str | None = None,
        value: str | None = None,
        keep_nulls: bool = False,
    ) -> DatasetT:
        """A row for each value of these columns, with the column's name.

        `keep` lists the other columns, in place of `columns`.
        `name` is what the column of names is called, "name" by default.
        `value` is what the column of values is called, "value" by default.
        `keep_nulls` gives a NULL a row too.
        """
        return self._derive(
            "unpivot", {"columns": columns, "keep": keep, "name": name, "value": value, "keep_nulls": keep_nulls}
        )

    def describe(self) -> DatasetT:
        """A row for each column: its type, counts, extremes, mean and most frequent value."""
        return self._derive("describe", {})

    def hop(self, time: Expression, *, size: str | None = None, every: str | None = None) -> DatasetT:
        """A copy of the row for each window that holds it, with `window_start` and `window_end`.

        `size` is the length of a window, such as "10 minutes".
        `every` is the time from one window's start to the next. It is `size` by default.
        """
        return self._derive("hop", {"time": time, "size": size, "every": every})

    def session(self, time: Expression, *, gap: str | None = None, by: Expressions | None = None) -> DatasetT:
        """Adds `session_start` and `session_end`, the first and last time of the row's session.

        `gap` is the longest pause within a session, such as "30 minutes".
        `by` has the keys, each of which has sessions of its own.
        """
        return self._derive("session", {"time": time, "gap": gap, "by": by})
