-- Inlets: datasets for hosts that are called back with their rows, and so can neither block nor be asked.
local Engine = require "dovetail.engine"
local core = require "dovetail.core"
local datasets = require "dovetail.dataset"
local errors = require "dovetail.errors"
local options = require "dovetail.options"

---@class dovetail.InletOptions
---@field schema? string Such as "word text, n int64".
---@field bytes? boolean It takes chunks of a file, for `dt.read(inlet)`.
---@field engine? dovetail.Engine

---@class dovetail.Inlet: dovetail.Dataset
---@field package queue userdata
---@field package positions table<string, integer>
---@field package drain_callback? fun()
---@field package refused? boolean A push found it full, and `on_drain` has not been told of room since.
---@field package finished? boolean
---@field bytes? boolean
local Inlet = setmetatable({ __name = "dovetail.inlet" }, datasets.Dataset)
Inlet.__index = Inlet

local function check_self(name, self)
  errors.expect_self(getmetatable(self) == Inlet, "inlet", name)
end

---@param inlet dovetail.Inlet
---@return boolean called
local function signal_drain(inlet)
  if not inlet.refused or not inlet.drain_callback or inlet.finished or not core.push(inlet.queue) then return false end
  inlet.refused = false
  inlet.drain_callback()
  return true
end

---@param settings? dovetail.InletOptions
---@return dovetail.Inlet
function Inlet.new(settings)
  local given = options.merge("inlet", settings)
  local engine, bytes = Engine.choose(given.engine), given.bytes
  if bytes and given.schema then errors.misuse("an inlet of bytes has no schema; give types to dt.read") end
  given.engine, given.bytes, given.schema = nil, nil, bytes and "chunk bytes" or given.schema
  local queue, handle = core.inlet(engine.handle, options.to_core("inlet", given))
  local inlet = setmetatable({ queue = queue, handle = handle, positions = {}, bytes = bytes }, Inlet)
  inlet.sources = { [inlet] = { inlet = inlet, signal_drain = signal_drain } }
  return inlet
end

---Never blocks. When it returns false it has taken nothing.
---@param row dovetail.Row|string A chunk, for an inlet of bytes.
---@return boolean taken
---@return "full"|"closed"? why_not "closed" when its job wants no more.
function Inlet:push(row)
  check_self("push", self)
  if self.bytes then
    errors.expect(type(row) == "string", "an inlet of bytes", "strings", row)
    row = { chunk = row }
  end
  local taken, why_not = core.push(self.queue, self.positions, row)
  if taken then return true end
  self.refused = why_not == "full"
  return false, why_not
end

---Has `callback` called, from the job's step, each time that there is room again after a push was refused.
---@param callback? fun()
function Inlet:on_drain(callback)
  check_self("on_drain", self)
  errors.expect(callback == nil or type(callback) == "function", "on_drain", "a function", callback)
  self.drain_callback = callback
end

---Says that there are no more rows.
function Inlet:finish()
  check_self("finish", self)
  self.finished = true
  core.finish(self.queue)
end

---Fails the job that reads it, with an error whose `value` is `reason`.
---@param reason any
function Inlet:fail(reason)
  check_self("fail", self)
  if self.finished then return end
  local failure = errors.wrap(reason == nil and "the inlet failed" or reason)
  self.finished, self.sources[self].failure = true, failure
  core.finish(self.queue, failure.message)
end

return Inlet
