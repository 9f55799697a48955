-- Datasets: immutable plans, the verbs that extend them, and the actions that run them.
local Job = require "dovetail.job"
local calls = require "dovetail.calls"
local core = require "dovetail.core"
local errors = require "dovetail.errors"
local habits = require "dovetail.habits"
local options = require "dovetail.options"

---@alias dovetail.Expression string|dovetail.Expr
---An expression or a list of them; or, as the last argument, the verb's options.
---@alias dovetail.Argument dovetail.Expression|dovetail.Expression[]|table<string, any>

---@class dovetail.Dataset
---@field handle userdata
---@field sources table<any, table> The lists, functions and inlets under it, which its jobs must serve.
local Dataset = { __name = "dovetail.dataset" }
Dataset.__index = Dataset

---@param value any
---@return boolean
function Dataset.is(value)
  return type(value) == "table" and value.start == Dataset.start
end

---@param verb string
---@param arguments table
---@param input? dovetail.Dataset
---@param other? dovetail.Dataset
---@return dovetail.Dataset
function Dataset.new(verb, arguments, input, other)
  local sources = input and input.sources or {}
  if other then sources = options.merge(verb, sources, other.sources) end
  local handle = core.dataset(verb, options.to_core(verb, arguments), input and input.handle, other and other.handle)
  return setmetatable({ handle = handle, sources = sources }, Dataset)
end

local last_handle = 0

---A dataset whose jobs ask the script for rows.
---@param verb string
---@param arguments table Is given a handle.
---@param open fun(engine: dovetail.Engine, request: dovetail.Request): dovetail.Supplier
---@param input? dovetail.Dataset
---@param other? dovetail.Dataset
---@return dovetail.Dataset
function Dataset.served(verb, arguments, open, input, other)
  last_handle = last_handle + 1
  arguments.handle = last_handle
  local dataset = Dataset.new(verb, arguments, input, other)
  dataset.sources = options.merge(verb, dataset.sources, { [last_handle] = { open = open } })
  return dataset
end

local function check_self(name, self)
  errors.expect_self(Dataset.is(self), "dataset", name)
end

local function derive(verb, input, settings, arguments)
  check_self(verb, input)
  return Dataset.new(verb, options.merge(verb, settings, arguments), input)
end

local function combine(verb, input, other, settings)
  check_self(verb, input)
  errors.expect(Dataset.is(other), verb, "another dataset", other)
  return Dataset.new(verb, options.merge(verb, settings), input, other)
end

local function apply(name, input, fn, settings, arguments, other)
  check_self(name, input)
  errors.expect(type(fn) == "function" or type(fn) == "string", name, "a function", fn)
  local given = options.merge(name, settings, arguments)
  given.name, given.payload = name, type(fn) == "string" and fn or nil
  local dataset = Dataset.served(calls.verb(name), given, function(engine, request)
    return calls.open(name, fn, engine, request)
  end, input, other)
  local source = dataset.sources[given.handle]
  source.verb, source.fn = name, fn -- For a job whose dispatcher runs it elsewhere.
  return dataset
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
      errors.expect(type(item) == "string" or type(item) == "table", verb, "names or expressions", item)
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

-- Verbs

---Keeps the rows for which the expression is true, or for which the function returns neither nil nor false.
---@param expression dovetail.Expression|fun(row: dovetail.Row): any
---@param ... any A value for each `?`, or a list for `in ?`.
---@return dovetail.Dataset
function Dataset:filter(expression, ...)
  check_self("filter", self)
  if type(expression) == "function" then return apply("filter", self, expression) end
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
---@param settings? table
---@return dovetail.Dataset
function Dataset:coalesce(count, settings)
  return derive("coalesce", self, settings, { count = check_count("coalesce", count) })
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

---@class dovetail.FunctionOptions
---@field schema? string Such as "word text, n int64", where * stands for the input's columns.

---@alias dovetail.Emit fun(...) Takes a row or, with a schema, its values in order.
---@alias dovetail.Rows fun(): dovetail.Row? A single pass over rows, which the script may keep.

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
  check_self("cogroup", self)
  errors.expect(Dataset.is(other), "cogroup", "another dataset", other)
  return apply("cogroup", self, fn, settings, nil, other)
end

---@class dovetail.Grouped
---@field package input dovetail.Dataset
---@field package keys dovetail.Expression[]
---@field package settings? table
local Grouped = { __name = "dovetail.grouped" }

function Grouped.__index(_, name)
  if Grouped[name] or type(Dataset[name]) ~= "function" then return Grouped[name] end
  return function()
    errors.misuse('group_by needs an :agg(...) before :%s, as in :agg("count(*) as n")', name)
  end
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
  check_self("agg", getmetatable(self) == Grouped and self.input)
  local list, settings = gather("agg", ...)
  return derive(
    "aggregate",
    self.input,
    options.merge("agg", self.settings, settings),
    { key = self.keys, expr = list }
  )
end

local function apply_to_groups(name, grouped, fn, settings)
  check_self(name, getmetatable(grouped) == Grouped and grouped.input)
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

---Aggregates all rows into one.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:agg(...)
  check_self("agg", self)
  return self:group_by():agg(...)
end

-- Actions

---Returns a job at once, for a host with its own loop.
---@param settings? dovetail.StartOptions
---@return dovetail.Job
function Dataset:start(settings)
  check_self("start", self)
  return Job.new(self, settings)
end

local function start(action, dataset, settings, purpose)
  check_self(action, dataset)
  return Job.new(dataset, options.merge(action, settings, purpose))
end

---@param settings? dovetail.JobOptions
---@return dovetail.Row[] rows
---@return dovetail.Status status
function Dataset:collect(settings)
  return start("collect", self, settings, { collect = true }):run()
end

---@param settings? dovetail.JobOptions
---@return integer
function Dataset:count(settings)
  check_self("count", self)
  return self:agg("count(*) as n"):collect(settings)[1].n
end

---Atomic: the path holds the old content or all of the new.
---@param path string "-" is standard output.
---@param settings? dovetail.StartOptions
---@return dovetail.Status
function Dataset:write(path, settings)
  check_self("write", self)
  errors.expect(type(path) == "string", "write", "a path", path)
  return start("write", self, settings, { write = path }):run()
end

---Like `each_partition`, but returns its job at once.
---@param fn fun(rows: dovetail.Rows, partition: integer)
---@param settings? dovetail.JobOptions
---@return dovetail.Job
function Dataset:start_each_partition(fn, settings)
  local job = start("each_partition", apply("each_partition", self, fn), settings, { collect = true })
  job.kind = "consume"
  return job
end

---Runs `fn` as one consumer coroutine for each partition.
---@param fn fun(rows: dovetail.Rows, partition: integer) Partitions count from 0.
---@param settings? dovetail.JobOptions
---@return dovetail.Status
function Dataset:each_partition(fn, settings)
  return self:start_each_partition(fn, settings):run()
end

---The columns, in order. Reads only as much as it takes to know their types.
---@param settings? dovetail.JobOptions
---@return dovetail.Schema
function Dataset:schema(settings)
  local job = start("schema", self, settings, { describe = true })
  job:run()
  return assert(job.schema)
end

---The plan as text, with what was detected in each file.
---@param settings? dovetail.StartOptions
---@return string
function Dataset:explain(settings)
  local job = start("explain", self, settings, { describe = true })
  job:run()
  return assert(job.plan)
end

---The dataset as JSON, which `dt.load` reads.
---@return string
function Dataset:plan()
  check_self("plan", self)
  return core.save(self.handle)
end

---Prints the first rows as a table.
---@param count? integer 20 by default.
---@param settings? dovetail.JobOptions
---@overload fun(self: dovetail.Dataset, settings: dovetail.JobOptions)
function Dataset:show(count, settings)
  check_self("show", self)
  if type(count) == "table" then
    count, settings = nil, count
  end
  require("dovetail.show").first_rows(self, check_count("show", count or 20), settings)
end

---Iterates over the rows, which the script may keep. Leaving the loop early cancels the job: at once on Lua 5.4, and
---at the next garbage collection on LuaJIT.
---@param settings? dovetail.JobOptions
---@return fun(): dovetail.Row? iterator
---@return nil
---@return nil
---@return dovetail.Job job
function Dataset:rows(settings)
  local job = start("rows", self, settings, { stream = true })
  return job:iterate(core.read_rows), nil, nil, job
end

---Iterates over batches, as `for columns, n in dataset:batches()`. It ends as `rows` does.
---@param settings? dovetail.JobOptions
---@return fun(): dovetail.Columns?, integer iterator
---@return nil
---@return nil
---@return dovetail.Job job
function Dataset:batches(settings)
  local job = start("batches", self, settings, { stream = true })
  local function next_batch()
    local batch, count = job:await_batch()
    if not batch then return nil end
    local columns = core.read_columns(batch)
    core.free(batch)
    return columns, count
  end
  return next_batch, nil, nil, job
end

local function refuse_as_list()
  errors.misuse("a dataset is a plan, not a list; use `for row in dataset:rows()`, :collect() or :count()")
end

Dataset.__len, Dataset.__call = refuse_as_list, refuse_as_list
habits.correct(Dataset, habits.of_datasets, refuse_as_list)

return Dataset
