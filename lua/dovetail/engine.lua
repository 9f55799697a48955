-- Engines: a memory budget, and the defaults of the jobs that share it.
local core = require "dovetail.core"
local dispatch = require "dovetail.dispatch"
local errors = require "dovetail.errors"
local options = require "dovetail.options"

---@class dovetail.JobOptions
---@field engine? dovetail.Engine
---@field pause? fun() Called between the slices of a blocking action, such as `copas.pause`.
---@field on_progress? fun(progress: number, job: dovetail.Job) At most ten times a second, and once on success.
---@field strategy? string|dovetail.Strategy
---@field tags? table
---@field pool? string
---@field mode? "auto"|"staged"|"pipelined"
---@field transport? "channel"|"stream" Of pipelined exchanges.
---@field trace? boolean Keeps the event log for `job:trace()`.
---@field checkpoint? string A folder that keeps finished work, so that a killed job resumes.
---@field checkpoint_version? string|integer Vouches for the job's functions and pipes.
---@field exact_decimals? boolean Gives every decimal as a string.
---@field max_attempts? integer
---@field fallback? boolean
---@field partitions? integer
---@field batch_size? integer
---@field [string] any

---@class dovetail.EngineOptions: dovetail.JobOptions
---@field memory? string|integer Such as "64MB".
---@field temp_dir? string
---@field max_spill? string|integer
---@field pools? table<string, { mode: "fifo"|"fair"?, weight: integer? }>
---@field log? "off"|"warnings"|"info"

---How the command follows the jobs of a script.
---@class dovetail.Monitor
---@field started fun(job: dovetail.Job)
---@field waiting fun(job: dovetail.Job) Between the slices of a blocking action.
---@field ended fun(job: dovetail.Job)
---@field explain? fun(plan: string) If it is set, a job that would write is only planned.

---@class dovetail.Engine
---@field handle userdata
---@field callbacks table<string, function> The default `pause` and `on_progress`, which the core does not know.
---@field jobs table<dovetail.Job, true> They are held weakly, so a dropped job still ends.
---@field strategy_count integer How many of the named strategies its core knows.
---@field dispatcher string Its `udf.dispatcher`.
---@field overrides? table Options that `configure` does not change: the command's flags.
---@field monitor? dovetail.Monitor
local Engine = { __name = "dovetail.engine" }
Engine.__index = Engine

---@alias dovetail.Strategy fun(job: table): "staged"|"pipelined", string?

---@type dovetail.Strategy[] The named ones, by handle. The handle 0 is a function that is given as the option itself.
Engine.strategies = {}
local strategy_names = {}

---Lets the `strategy` option name a function that chooses the mode of a job under "auto".
---@param name string
---@param decide dovetail.Strategy Gets the plan, sizes, options and tags, and returns a mode and a reason.
function Engine.add_strategy(name, decide)
  errors.expect(type(name) == "string", "strategy", "a name", name)
  errors.expect(type(decide) == "function", "strategy", "a function", decide)
  table.insert(Engine.strategies, decide)
  table.insert(strategy_names, name)
end

---Names are for every engine, so each is told the new ones when it starts a job.
---@param engine dovetail.Engine
function Engine.name_strategies(engine)
  for handle = engine.strategy_count + 1, #strategy_names do
    core.name_strategy(engine.handle, strategy_names[handle], handle)
    engine.strategy_count = handle
  end
end

---Moves the options that are functions from `given` to a new table, which falls back on `defaults`.
---@param given table
---@param defaults? table<string, function>
---@return table<string, function>
function Engine.take_callbacks(given, defaults)
  local callbacks = options.merge("options", defaults)
  local strategy = given.strategy
  if type(strategy) == "string" then given.strategy = nil end
  for _, name in ipairs { "pause", "on_progress", "strategy" } do
    local callback = given[name]
    errors.expect(not callback or type(callback) == "function", name, "a function", callback)
    if callback ~= nil then callbacks[name] = callback or nil end
    given[name] = nil
  end
  given.strategy = type(strategy) == "function" and 0 or strategy == false and "default" or strategy
  return callbacks
end

---@param settings? dovetail.EngineOptions
---@return dovetail.Engine
function Engine.new(settings)
  local given = options.merge("engine", settings)
  given["udf.dispatcher"] = given["udf.dispatcher"] or "host"
  given["udf.command"] = given["udf.command"] or dispatch.worker_command()
  local callbacks = Engine.take_callbacks(given)
  local handle = core.engine(options.to_core("engine", given))
  local jobs = setmetatable({}, { __mode = "k" })
  return setmetatable(
    { handle = handle, callbacks = callbacks, jobs = jobs, strategy_count = 0, dispatcher = given["udf.dispatcher"] },
    Engine
  )
end

local default

---@param chosen? dovetail.Engine The value of an `engine` option.
---@return dovetail.Engine
function Engine.choose(chosen)
  errors.expect(chosen == nil or getmetatable(chosen) == Engine, "the engine option", "a dt.engine()", chosen)
  if not chosen and not default then default = Engine.new() end
  return chosen or default
end

---Changes the options that are given. Job options become the defaults of later jobs.
---@param settings dovetail.EngineOptions
function Engine:configure(settings)
  local given = options.merge("configure", settings, self.overrides)
  local callbacks = Engine.take_callbacks(given, self.callbacks)
  core.configure(self.handle, options.to_core("configure", given))
  self.callbacks, self.dispatcher = callbacks, given["udf.dispatcher"] or self.dispatcher
end

return Engine
