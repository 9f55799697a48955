-- Datasets: immutable plans, and how one is made from others.
-- Their methods are in verbs.lua, grouping.lua, function_verbs.lua and actions.lua.
local calls = require "dovetail.calls"
local core = require "dovetail.core"
local errors = require "dovetail.errors"
local options = require "dovetail.options"
local suggestions = require "dovetail.suggestions"

---@class dovetail.Dataset
---@field handle userdata
---@field sources table<any, table> The lists, functions and inlets under it, which its jobs must serve.
local Dataset = { __name = "dovetail.dataset" }

---An unknown name gives a function that refuses to be called, except on an inlet, whose fields may be nil.
function Dataset:__index(name)
  local method = Dataset[name]
  if method or type(name) ~= "string" or name:find("^_") or not rawget(self, "handle") then return method end
  return function()
    suggestions.refuse_verb(name, Dataset)
  end
end

---A dataset with keys, which waits for what to do with each group.
---@class dovetail.Grouped
---@field input dovetail.Dataset
---@field keys dovetail.Expression[]
---@field settings? table
local Grouped = { __name = "dovetail.grouped" }

function Grouped.__index(_, name)
  if Grouped[name] or type(Dataset[name]) ~= "function" then return Grouped[name] end
  return function()
    errors.misuse('group_by needs an :agg(...) before :%s, as in :agg("count(*) as n")', name)
  end
end

local function refuse_as_list()
  errors.misuse("a dataset is a plan, not a list; use `for row in dataset:rows()`, :collect() or :count()")
end

Dataset.__len, Dataset.__call = refuse_as_list, refuse_as_list

local datasets = { Dataset = Dataset, Grouped = Grouped, refuse_as_list = refuse_as_list }

---@param value any
---@return boolean
function datasets.is(value)
  local class = getmetatable(value)
  return class == Dataset or getmetatable(class) == Dataset -- An inlet's class extends ours.
end

---@param verb string
---@param arguments table
---@param input? dovetail.Dataset
---@param other? dovetail.Dataset
---@return dovetail.Dataset
function datasets.new(verb, arguments, input, other)
  local sources = input and input.sources or {}
  if other then sources = options.merge(verb, sources, other.sources) end
  local handle = core.dataset(verb, options.to_core(verb, arguments), input and input.handle, other and other.handle)
  return setmetatable({ handle = handle, sources = sources }, Dataset)
end

---@param producers dovetail.Dataset[]
---@param arguments table
---@return dovetail.Dataset
function datasets.shuffled(producers, arguments)
  local handles, sources = {}, {}
  for i, producer in ipairs(producers) do
    handles[i] = producer.handle
    for handle, source in pairs(producer.sources) do
      sources[handle] = source
    end
  end
  return setmetatable(
    { handle = core.shuffle(options.to_core("shuffle", arguments), handles), sources = sources },
    Dataset
  )
end

local last_handle = 0

---A dataset whose jobs ask the script for rows.
---@param verb string
---@param arguments table Is given a handle.
---@param open fun(engine: dovetail.Engine, request: dovetail.Request): dovetail.Supplier
---@param input? dovetail.Dataset
---@param other? dovetail.Dataset
---@return dovetail.Dataset
function datasets.served(verb, arguments, open, input, other)
  last_handle = last_handle + 1
  arguments.handle = last_handle
  local dataset = datasets.new(verb, arguments, input, other)
  dataset.sources = options.merge(verb, dataset.sources, { [last_handle] = { open = open } })
  return dataset
end

---@param name string The method that was called.
---@param self any
function datasets.check_self(name, self)
  errors.expect_self(datasets.is(self), "dataset", name)
end

---@param name string The method that was called.
---@param self any
function datasets.check_grouped(name, self)
  errors.expect_self(getmetatable(self) == Grouped, "dataset", name)
end

---A dataset that calls a function of the script's.
---@param name string The method that was given it.
---@param input dovetail.Dataset
---@param fn function|string
---@param settings? table The script's.
---@param arguments? table Ours.
---@param other? dovetail.Dataset
---@return dovetail.Dataset
function datasets.apply(name, input, fn, settings, arguments, other)
  datasets.check_self(name, input)
  errors.expect(type(fn) == "function" or type(fn) == "string", name, "a function", fn)
  local given = options.merge(name, settings, arguments)
  given.name, given.payload = name, type(fn) == "string" and fn or nil
  local dataset = datasets.served(calls.verb(name), given, function(engine, request)
    return calls.open(name, fn --[[@as function]], engine, request)
  end, input, other)
  local source = dataset.sources[given.handle]
  source.verb, source.fn = name, fn -- For a job whose dispatcher runs it elsewhere.
  return dataset
end

return datasets
