-- Dovetail: groups, joins, sorts and repartitions more data than fits in memory, on the script's own thread.
local Engine = require "dovetail.engine"
local Inlet = require "dovetail.inlet"
local Runner = require "dovetail.runner"
local Shuffle = require "dovetail.shuffle"
local core = require "dovetail.core"
local datasets = require "dovetail.dataset"
local errors = require "dovetail.errors"
local suggestions = require "dovetail.suggestions"
local json = require "dovetail.json"
local options = require "dovetail.options"
local supply = require "dovetail.supply"

require "dovetail.verbs"
require "dovetail.grouping"
require "dovetail.function_verbs"
require "dovetail.actions"

---@class dovetail
local dt = {
  ---@type string
  version = core.version,
  ---NULL where nil cannot stand: in a list or a `json` value. It is accepted anywhere.
  ---@type lightuserdata
  null = core.null,
  array = json.array,
  expr = options.expr,
  engine = Engine.new,
  inlet = Inlet.new,
  strategy = Engine.add_strategy,
}

---Sets options of the default engine, and the defaults of its jobs.
---@param settings dovetail.EngineOptions
function dt.configure(settings)
  Engine.choose():configure(settings)
end

---@param path string|string[]|dovetail.Inlet A file, a folder, a glob, a list of them, "-", or an inlet of bytes.
---@param settings? dovetail.ReadOptions
---@return dovetail.Dataset
function dt.read(path, settings)
  if path == dt then errors.misuse("read is not a method: write dt.read(...), with a dot") end
  local named = options.merge("read", settings)
  named.json_path, named.path = named.path or named.json_path, nil -- The core's `path` is the files.
  if datasets.is(path) then
    if not path.bytes then errors.misuse("read takes only an inlet that was made with {bytes = true}") end
    return datasets.new("read", named, path --[[@as dovetail.Inlet]])
  end
  errors.expect(type(path) == "string" or type(path) == "table", "read", "a path or a list of paths", path)
  return datasets.new("read", options.merge("read", named, { path = path }))
end

---One text column, `line`.
---@param path string|string[]|dovetail.Inlet
---@param settings? dovetail.ReadOptions
---@return dovetail.Dataset
function dt.lines(path, settings)
  return dt.read(path, options.merge("lines", settings, { format = "lines" }))
end

---The column `id`, from 0 to `count` - 1.
---@param count integer
---@param settings? table
---@return dovetail.Dataset
function dt.range(count, settings)
  errors.expect(type(count) == "number", "range", "a count", count)
  return datasets.new("range", options.merge("range", settings, { count = count }))
end

---The dataset that `dataset:plan()` saved.
---@param plan string
---@return dovetail.Dataset
function dt.load(plan)
  errors.expect(type(plan) == "string", "load", "the JSON of a plan", plan)
  return setmetatable({ handle = core.load(plan), sources = {} }, datasets.Dataset)
end

---Works on all the started jobs of an engine for about `ms` milliseconds, sharing the time by their pools.
---@param ms? number 1 by default.
---@param engine? dovetail.Engine
---@return boolean ended True when no job is left.
---@return dovetail.Why why "more" unless each of them waits for the outside.
function dt.step(ms, engine)
  return require("dovetail.turns").step(Engine.choose(engine), ms)
end

---@class dovetail.SourceOptions
---@field schema? string Such as "word text, n int64". Without it, columns are typed by their values.

---@param owner string
---@param settings? dovetail.SourceOptions
---@param count? integer Of a list, which can be read again.
---@param open fun(builder: userdata, declared: boolean): dovetail.Supplier
local function host_dataset(owner, settings, count, open)
  local given = options.merge(owner, settings, { repeatable = count ~= nil, count = count })
  return datasets.served("host", given, function(engine)
    return open(core.builder(engine.handle, given.schema), given.schema ~= nil)
  end)
end

---Each job runs `produce` as a coroutine, which `emit(row)` suspends while the engine is full.
---With a schema, `emit` also takes a row's values in order, which is faster.
---@param produce fun(emit: fun(...))
---@param settings? dovetail.SourceOptions
---@return dovetail.Dataset
function dt.generate(produce, settings)
  errors.expect(type(produce) == "function", "generate", "a function", produce)
  return host_dataset("generate", settings, nil, function(builder, declared)
    return Runner.new("generate", builder, declared, function(runner)
      runner:refuse_returned_rows(produce(runner.emit))
    end)
  end)
end

---@param rows dovetail.Row[]|fun(): dovetail.Row? A list, which is not copied, or an iterator, which is read once.
---@param settings? dovetail.SourceOptions
---@return dovetail.Dataset
function dt.from(rows, settings)
  if type(rows) == "function" then
    local used = false
    return dt.generate(function(emit)
      if used then errors.misuse("an iterator can be read only once; use a list, or dt.generate") end
      used = true
      for row in rows do
        emit(row)
      end
    end, settings)
  end
  local is_list = type(rows) == "table" and (rows[1] ~= nil or next(rows) == nil)
  errors.expect(is_list, "from", "a list of rows or an iterator", rows)
  return host_dataset("from", settings, #rows, function(builder)
    return supply.list(rows, #rows, builder)
  end)
end

---The shuffle alone, with the script's own coroutines on both sides.
---@param settings dovetail.ShuffleOptions
---@return dovetail.Shuffle
function dt.shuffle(settings)
  return Shuffle.new(settings, dt.generate)
end

suggestions.install(dt, suggestions.for_module)
suggestions.install(datasets.Dataset, suggestions.for_datasets, datasets.refuse_as_list)

return dt
