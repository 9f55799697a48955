-- The verbs that take expressions and options. Each returns a new dataset.
local core = require "dovetail.core"
local datasets = require "dovetail.dataset"
local errors = require "dovetail.errors"
local options = require "dovetail.options"

---@alias dovetail.Expression string|dovetail.Expr
---An expression or a list of them; or, as the last argument, the verb's options.
---@alias dovetail.Argument dovetail.Expression|dovetail.Expression[]|table<string, any>

---@class dovetail.Dataset
local Dataset = datasets.Dataset
---@class dovetail.Grouped
local Grouped = datasets.Grouped
local check_self = datasets.check_self

local function derive(verb, input, settings, arguments)
  check_self(verb, input)
  return datasets.new(verb, options.merge(verb, settings, arguments), input)
end

local function combine(verb, input, other, settings)
  check_self(verb, input)
  errors.expect(datasets.is(other), verb, "another dataset", other)
  return datasets.new(verb, options.merge(verb, settings), input, other)
end

local MAKES_COLUMNS = { select = true, with = true, agg = true }

local function refuse_named_expressions(verb, named)
  local name, text = next(named)
  if type(text) ~= "string" then return end
  errors.misuse("%s names a result with as: write %q", verb, text .. " as " .. tostring(name))
end

---Splits a verb's arguments into one list of expressions, and its options.
local function gather(verb, ...)
  local list, count = {}, select("#", ...)
  for i, argument in ipairs { ... } do
    if i == count and options.are_named(argument) then
      if MAKES_COLUMNS[verb] then refuse_named_expressions(verb, argument) end
      return list, argument
    end
    for _, item in ipairs(type(argument) == "table" and argument[1] ~= nil and argument or { argument }) do
      errors.expect(
        type(item) == "string" or type(item) == "table",
        verb,
        "names or expressions (dt.expr fills in a ?)",
        item
      )
      list[#list + 1] = item
    end
  end
  for i = 1, count - 1 do
    errors.expect(select(i, ...), verb, "names or expressions", (select(i, ...)))
  end
  return list
end

local function derive_from_list(verb, input, key, count, ...)
  check_self(verb, input)
  local list, settings = gather(verb, ...)
  return derive(verb, input, settings, { [key] = list, count = count })
end

local function check_count(verb, count)
  errors.expect(type(count) == "number", verb, "a count", count)
  return count
end

---Keeps the rows for which the expression is true, or for which the function returns neither nil nor false.
---@param expression dovetail.Expression|fun(row: dovetail.Row): any
---@param ... any A value for each `?`, or a list for `in ?`.
---@return dovetail.Dataset
function Dataset:filter(expression, ...)
  check_self("filter", self)
  if type(expression) == "function" then return datasets.apply("filter", self, expression) end
  errors.expect(type(expression) == "string" or type(expression) == "table", "filter", "an expression", expression)
  if select("#", ...) > 0 then
    expression = options.expr(expression --[[@as string]], ...)
  end
  return derive("filter", self, nil, { expr = expression })
end

---Makes these the columns.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:select(...)
  return derive_from_list("select", self, "expr", nil, ...)
end

---Adds columns, or replaces those of the same name.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:with(...)
  return derive_from_list("with", self, "expr", nil, ...)
end

---@param ... string|string[]
---@return dovetail.Dataset
function Dataset:drop(...)
  return derive_from_list("drop", self, "name", nil, ...)
end

---@param names table<string, string> As `{old = "new"}`.
---@return dovetail.Dataset
function Dataset:rename(names)
  errors.expect(options.are_named(names), "rename", 'a table like {old = "new"}', names)
  return derive("rename", self, nil, { names = names })
end

---@class dovetail.ExplodeOptions
---@field outer? boolean Keeps a row whose array is empty or NULL, with a NULL element.
---@field index? string|boolean Names a column for the element's position, from 0. `true` names it "index".
---@field type? string What the elements are cast to. They are `text` from `string_split`, and otherwise `json`.

---One row for each element of a JSON array.
---@param expression dovetail.Expression Such as "tags as tag".
---@param settings? dovetail.ExplodeOptions
---@return dovetail.Dataset
function Dataset:explode(expression, settings)
  check_self("explode", self)
  errors.expect(type(expression) == "string" or type(expression) == "table", "explode", "an expression", expression)
  local given = options.merge("explode", settings, { expr = expression })
  if type(given.index) == "boolean" then given.index = given.index and "index" or nil end
  return derive("explode", self, given)
end

---Keeps the first row of each key, or of each whole row.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:distinct(...)
  return derive_from_list("distinct", self, "key", nil, ...)
end

---A stable sort.
---@param ... dovetail.Argument Keys such as "total desc nulls first".
---@return dovetail.Dataset
function Dataset:sort(...)
  return derive_from_list("sort", self, "key", nil, ...)
end

---Sorts each partition.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:sort_within(...)
  return derive_from_list("sort_within", self, "key", nil, ...)
end

---@param count integer
---@return dovetail.Dataset
function Dataset:limit(count)
  check_self("limit", self)
  return derive("limit", self, nil, { count = check_count("limit", count) })
end

---@param fraction number
---@param seed? integer
---@return dovetail.Dataset
function Dataset:sample(fraction, seed)
  return derive("sample", self, nil, { fraction = fraction, seed = seed })
end

---By the hash of the keys, as Spark places rows; round-robin with no key.
---@param count integer
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:repartition(count, ...)
  return derive_from_list("repartition", self, "key", check_count("repartition", count), ...)
end

---@param count integer
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:repartition_by_range(count, ...)
  return derive_from_list("repartition_by_range", self, "key", check_count("repartition_by_range", count), ...)
end

---@param count integer
---@return dovetail.Dataset
function Dataset:coalesce(count, ...)
  return derive("coalesce", self, ..., { count = check_count("coalesce", count) })
end

---The same rows, kept in the engine by the first job that reads them all, for as long as the result is referred to.
---@param level? "memory_and_disk"|"memory"|"disk" At "memory" they are computed again after an eviction.
---@return dovetail.Dataset
function Dataset:cache(level)
  return derive("cache", self, nil, { level = level })
end

---Drops the rows that `cache` has kept.
---@return dovetail.Dataset self
function Dataset:uncache()
  check_self("uncache", self)
  core.uncache(self.handle)
  return self
end

---@class dovetail.JoinOptions
---@field on? string|string[]
---@field left_on? string|string[]
---@field right_on? string|string[]
---@field where? dovetail.Expression
---@field how? "inner"|"left"|"right"|"full"|"semi"|"anti"|"cross"
---@field strategy? "auto"|"hash"|"merge"|"broadcast"
---@field suffix? string For a right column whose name the left has too.

---@param other dovetail.Dataset
---@param settings dovetail.JoinOptions
---@return dovetail.Dataset
function Dataset:join(other, settings)
  return combine("join", self, other, settings)
end

---Keeps duplicates, and matches columns by name.
---@param other dovetail.Dataset
---@param settings? table
---@return dovetail.Dataset
function Dataset:union(other, settings)
  return combine("union", self, other, settings)
end

---@param other dovetail.Dataset
---@param settings? { all: boolean? }
---@return dovetail.Dataset
function Dataset:intersect(other, settings)
  return combine("intersect", self, other, settings)
end

---@param other dovetail.Dataset
---@param settings? { all: boolean? }
---@return dovetail.Dataset
function Dataset:except(other, settings)
  return combine("except", self, other, settings)
end

---@param ... dovetail.Argument
---@return dovetail.Grouped
function Dataset:group_by(...)
  check_self("group_by", self)
  local keys, settings = gather("group_by", ...)
  return setmetatable({ input = self, keys = keys, settings = settings }, Grouped)
end

---One row for each group: its keys, then these aggregates.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Grouped:agg(...)
  datasets.check_grouped("agg", self)
  local list, settings = gather("agg", ...)
  return derive(
    "aggregate",
    self.input,
    options.merge("agg", self.settings, settings),
    { key = self.keys, expr = list }
  )
end

---Aggregates all rows into one.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:agg(...)
  check_self("agg", self)
  return self:group_by():agg(...)
end
