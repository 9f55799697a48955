-- Generated from core/logical/verbs.c by scripts/verbs. Do not edit.
-- luacheck: no max comment line length
local derive = require "dovetail.derive"

---@class dovetail.Dataset
local Dataset = require("dovetail.dataset").Dataset

---@class dovetail.ReadOptions
---@field format? string
---@field delimiter? string
---@field header? boolean
---@field decimal? "."|","|string
---@field quote? string|number|boolean
---@field escape? string|number|boolean
---@field skip? integer
---@field date_format? string
---@field timezone? string
---@field encoding? string
---@field null_values? string|number|boolean|(string|number|boolean)[]
---@field types? table<string, string> `types` gives columns their types by name, where "*" stands for all others.
---@field infer? "auto"|"all"|"none"|string
---@field filename? string|number|boolean
---@field on_error? "fail"|"skip"|"replace"|string
---@field multiline? boolean
---@field path? string
---@field partition? integer
---@field [string] any

---Makes these the columns.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:select(...)
  return derive.from_list("select", self, {}, "expr", ...)
end

---Adds columns, or replaces those of the same name.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:with(...)
  return derive.from_list("with", self, {}, "expr", ...)
end

---Leaves these columns out.
---@param ... string|string[]
---@return dovetail.Dataset
function Dataset:drop(...)
  return derive.from_list("drop", self, {}, "name", ...)
end

---Renames columns.
---@param names table<string, string> `names` has each new name under the old one.
---@return dovetail.Dataset
function Dataset:rename(names)
  derive.check("rename", self, "group", names)
  return derive.dataset("rename", self, { names = names })
end

---Keeps the first rows.
---@param count integer
---@return dovetail.Dataset
function Dataset:limit(count)
  derive.check("limit", self, "int", count)
  return derive.dataset("limit", self, { count = count })
end

---@class dovetail.SampleOptions
---@field fraction? number
---@field seed? integer
---@field rows? integer

---A random share of the rows, or exactly so many `rows`, the same for the same seed.
---@param fraction? number
---@param seed? integer
---@overload fun(self: dovetail.Dataset, settings: dovetail.SampleOptions): dovetail.Dataset
---@return dovetail.Dataset
function Dataset:sample(fraction, seed)
  if type(fraction) == "table" then return derive.dataset("sample", self, { seed = seed }, fraction) end
  return derive.dataset("sample", self, { fraction = fraction, seed = seed })
end

---A stable sort, by keys such as "total desc nulls first".
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:sort(...)
  return derive.from_list("sort", self, {}, "key", ...)
end

---Sorts each partition.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:sort_within(...)
  return derive.from_list("sort_within", self, {}, "key", ...)
end

---@class dovetail.JoinOptions
---@field on? dovetail.Expression|dovetail.Expression[]
---@field left_on? dovetail.Expression|dovetail.Expression[]
---@field right_on? dovetail.Expression|dovetail.Expression[]
---@field where? dovetail.Expression `where` is part of the match, as in "left.a < right.b".
---@field asof? dovetail.Expression `asof`, as in "left.at >= right.at", takes only the nearest right row that meets it.
---@field tolerance? string|number `tolerance` is how far away that may be: a number, or an interval such as "5 minutes".
---@field how? "inner"|"left"|"right"|"full"|"semi"|"anti"|"cross"
---@field strategy? "auto"|"hash"|"merge"|"broadcast"
---@field suffix? string `suffix` ends the name of a right column that the left has too. It is "_right" by default.

---Pairs the rows whose keys are equal.
---@param other dovetail.Dataset
---@param settings dovetail.JoinOptions
---@return dovetail.Dataset
function Dataset:join(other, settings)
  derive.check("join", self, "dataset", other)
  return derive.dataset("join", self, {}, settings, other)
end

---Keeps the first row of each key, or of each whole row.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:distinct(...)
  return derive.from_list("distinct", self, {}, "key", ...)
end

---Keeps duplicates, and matches columns by name.
---@param other dovetail.Dataset
---@param settings? table
---@return dovetail.Dataset
function Dataset:union(other, settings)
  derive.check("union", self, "dataset", other)
  return derive.dataset("union", self, {}, settings, other)
end

---@class dovetail.IntersectOptions
---@field all? boolean `all` keeps duplicates.

---The rows that the other dataset has too.
---@param other dovetail.Dataset
---@param settings? dovetail.IntersectOptions
---@return dovetail.Dataset
function Dataset:intersect(other, settings)
  derive.check("intersect", self, "dataset", other)
  return derive.dataset("intersect", self, {}, settings, other)
end

---@class dovetail.ExceptOptions
---@field all? boolean `all` keeps duplicates.

---The rows that the other dataset lacks.
---@param other dovetail.Dataset
---@param settings? dovetail.ExceptOptions
---@return dovetail.Dataset
function Dataset:except(other, settings)
  derive.check("except", self, "dataset", other)
  return derive.dataset("except", self, {}, settings, other)
end

---Merges neighbouring partitions, with no exchange.
---@param count integer
---@param settings? table
---@return dovetail.Dataset
function Dataset:coalesce(count, settings)
  derive.check("coalesce", self, "int", count)
  return derive.dataset("coalesce", self, { count = count }, settings)
end

---Places rows by hash as Spark does, or round-robin with no key.
---@param count integer
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:repartition(count, ...)
  derive.check("repartition", self, "int", count)
  return derive.from_list("repartition", self, { count = count }, "key", ...)
end

---Places rows by ranges of the keys.
---@param count integer
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:repartition_by_range(count, ...)
  derive.check("repartition_by_range", self, "int", count)
  return derive.from_list("repartition_by_range", self, { count = count }, "key", ...)
end

---Keeps the rows in the engine for later jobs.
---@param level? "memory_and_disk"|"memory"|"disk" `level` is "memory_and_disk" by default. At "memory", evicted rows are computed again.
---@return dovetail.Dataset
function Dataset:cache(level)
  return derive.dataset("cache", self, { level = level })
end

---@class dovetail.ExtractOptions
---@field types? table<string, string> `types` gives groups their types by name, where "*" stands for all others. They are text by default.
---@field on_error? "error"|"skip"|"null" `on_error` is for a row that does not match or convert: "skip" leaves it out, and "null" gives NULLs.

---A column for each named group of a regular expression.
---@param column dovetail.Expression
---@param pattern string
---@param settings? dovetail.ExtractOptions
---@return dovetail.Dataset
function Dataset:extract(column, pattern, settings)
  derive.check("extract", self, "any", column)
  return derive.dataset("extract", self, { column = column, pattern = pattern }, settings)
end

---@class dovetail.ExplodeOptions
---@field outer? boolean `outer` keeps a row whose list is empty or NULL, with a NULL element.
---@field index? string|boolean `index` names a column for the element's position, from 0. True names it "index".
---@field type? string `type` casts the elements. Those of a JSON array are `json`, and those of a map are structs.

---One row for each element of a list, map or JSON array, as in "tags as tag".
---@param expression dovetail.Expression
---@param settings? dovetail.ExplodeOptions
---@return dovetail.Dataset
function Dataset:explode(expression, settings)
  derive.check("explode", self, "any", expression)
  return derive.dataset("explode", self, { expr = expression }, derive.default_name("explode", settings, "index"))
end

---@class dovetail.PivotOptions
---@field by? dovetail.Expression|dovetail.Expression[] `by` has the keys of the groups. They are all other columns by default.
---@field on dovetail.Expression
---@field agg? dovetail.Expression|dovetail.Expression[] `agg` fills the cells. It is "count(*)" by default.
---@field values? string|number|boolean|(string|number|boolean)[] `values` lists those that get columns, in order. Without it, a pass over the rows finds them.

---A column for each value of `on`, and a row for each group.
---@param settings dovetail.PivotOptions
---@return dovetail.Dataset
function Dataset:pivot(settings)
  return derive.dataset("pivot", self, {}, settings)
end

---@class dovetail.UnpivotOptions
---@field columns? string|string[]
---@field keep? string|string[] `keep` lists the other columns, in place of `columns`.
---@field name? string `name` is what the column of names is called, "name" by default.
---@field value? string `value` is what the column of values is called, "value" by default.
---@field keep_nulls? boolean `keep_nulls` gives a NULL a row too.

---A row for each value of these columns, with the column's name.
---@param settings dovetail.UnpivotOptions
---@return dovetail.Dataset
function Dataset:unpivot(settings)
  return derive.dataset("unpivot", self, {}, settings)
end

---A row for each column: its type, counts, extremes, mean and most frequent value.
---@return dovetail.Dataset
function Dataset:describe()
  return derive.dataset("describe", self, {})
end

---@class dovetail.HopOptions
---@field size? string `size` is the length of a window, such as "10 minutes".
---@field every? string `every` is the time from one window's start to the next. It is `size` by default.

---A copy of the row for each window that holds it, with `window_start` and `window_end`.
---@param time dovetail.Expression
---@param settings? dovetail.HopOptions
---@return dovetail.Dataset
function Dataset:hop(time, settings)
  derive.check("hop", self, "any", time)
  return derive.dataset("hop", self, { time = time }, settings)
end

---@class dovetail.SessionOptions
---@field gap? string `gap` is the longest pause within a session, such as "30 minutes".
---@field by? dovetail.Expression|dovetail.Expression[] `by` has the keys, each of which has sessions of its own.

---Adds `session_start` and `session_end`, the first and last time of the row's session.
---@param time dovetail.Expression
---@param settings? dovetail.SessionOptions
---@return dovetail.Dataset
function Dataset:session(time, settings)
  derive.check("session", self, "any", time)
  return derive.dataset("session", self, { time = time }, settings)
end
