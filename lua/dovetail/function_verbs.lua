-- The verbs that call a function of the script's. calls.lua has the loops that call it.
local datasets = require "dovetail.dataset"
local derive = require "dovetail.derive"
local options = require "dovetail.options"

---@class dovetail.Dataset
local Dataset = datasets.Dataset
---@class dovetail.Grouped
local Grouped = datasets.Grouped
local apply = datasets.apply

---@class dovetail.FunctionOptions
---@field schema? string Such as "word text, n int64", where * stands for the input's columns.

---@alias dovetail.Emit fun(...) Takes a row or, with a schema, its values in order.
---@alias dovetail.Rows fun(): dovetail.Row? A single pass over rows, which the script may keep.

---Keeps the rows for which the expression is true, or for which the function returns neither nil nor false.
---@param expression dovetail.Expression|fun(row: dovetail.Row): any
---@param ... any A value for each `?`, or a list for `in ?`.
---@return dovetail.Dataset
function Dataset:filter(expression, ...)
  if type(expression) == "function" then return apply("filter", self, expression) end
  derive.check("filter", self, "any", expression)
  if select("#", ...) > 0 then
    expression = options.expr(expression --[[@as string]], ...)
  end
  return derive.dataset("filter", self, { expr = expression })
end

---One row for each row.
---@param fn string|fun(row: dovetail.Row): dovetail.Row A string names a function of a worker or plug-in.
---@param settings? dovetail.FunctionOptions
---@return dovetail.Dataset
function Dataset:map(fn, settings)
  return apply("map", self, fn, settings)
end

---Any number of rows for each row.
---@param fn fun(row: dovetail.Row, emit: dovetail.Emit)
---@param settings? dovetail.FunctionOptions
---@return dovetail.Dataset
function Dataset:flat_map(fn, settings)
  return apply("flat_map", self, fn, settings)
end

---@param fn fun(columns: dovetail.Columns, count: integer): dovetail.Columns, integer? Also returns their row count.
---@param settings? dovetail.FunctionOptions
---@return dovetail.Dataset
function Dataset:map_batches(fn, settings)
  return apply("map_batches", self, fn, settings)
end

---Runs `fn` as one coroutine for each partition.
---@param fn fun(rows: dovetail.Rows, emit: dovetail.Emit, partition: integer) Partitions count from 0.
---@param settings? dovetail.FunctionOptions
---@return dovetail.Dataset
function Dataset:map_partitions(fn, settings)
  return apply("map_partitions", self, fn, settings)
end

---Calls `fn` for each key that either side has. It may read the sides in any order.
---@param other dovetail.Dataset
---@param settings { on: string|string[], schema: string? }
---@param fn fun(key: dovetail.Row, left: dovetail.Rows, right: dovetail.Rows, emit: dovetail.Emit)
---@return dovetail.Dataset
function Dataset:cogroup(other, settings, fn)
  derive.check("cogroup", self, "dataset", other)
  return apply("cogroup", self, fn, settings, nil, other)
end

local function apply_to_groups(name, grouped, fn, settings)
  datasets.check_grouped(name, grouped)
  return apply(name, grouped.input, fn, options.merge(name, grouped.settings, settings), { key = grouped.keys })
end

---Folds each group's rows into one, in input order. `fn` also combines its own results, so it must be associative.
---@param fn fun(a: dovetail.Row, b: dovetail.Row): dovetail.Row It need not set the keys.
---@param settings? dovetail.FunctionOptions
---@return dovetail.Dataset
function Grouped:reduce(fn, settings)
  return apply_to_groups("reduce", self, fn, settings)
end

---Calls `fn` for each group, which may be larger than memory.
---@param fn fun(key: dovetail.Row, rows: dovetail.Rows, emit: dovetail.Emit)
---@param settings? { sort: string|string[]?, schema: string? } Rows come in `sort` order, and then in input order.
---@return dovetail.Dataset
function Grouped:map_groups(fn, settings)
  return apply_to_groups("map_groups", self, fn, settings)
end
