-- A worker process: runs the calls that a driver sends to its standard input. docs/worker-protocol.md has the protocol.
local Engine = require "dovetail.engine"
local calls = require "dovetail.calls"
local core = require "dovetail.core"
local errors = require "dovetail.errors"
local pack = require "dovetail.pack"

local FIRST_LASTING_SHAPE = 3 -- DT_CALL_PARTITION
local LONGEST_MESSAGE = 600 -- The driver keeps 1 KB of an error, which must leave room for the traceback.

---@class dovetail.Message: dovetail.Request
---@field kind "F"|"X"|"S"|"C"
---@field text string
---@field shape integer
---@field slot integer

---@class dovetail.WorkerCall
---@field runner dovetail.Runner
---@field is_lasting boolean
---@field ahead? userdata The batch after the last one that was sent.

---@param call dovetail.WorkerCall
---@param message dovetail.Message
---@return userdata? batch
---@return integer? wanted_input
local function next_result(call, message)
  while true do
    local complete, batch, wanted_input = call.runner:fill(message, math.huge)
    if complete then return batch, wanted_input end
  end
end

---A call that was given all its rows looks one batch ahead, and so mostly ends in its first turn.
---@param call dovetail.WorkerCall
---@param message dovetail.Message
---@return "m"|"w"|"d" kind
---@return userdata? batch
---@return integer? wanted_input
local function take_turn(call, message)
  if call.is_lasting then
    local batch, wanted_input = next_result(call, message)
    return batch and "m" or wanted_input and "w" or "d", batch, wanted_input
  end
  local batch = call.ahead or next_result(call, message)
  call.ahead = batch and next_result(call, message)
  return call.ahead and "m" or "d", batch
end

---@param raised any
---@param call? dovetail.WorkerCall
---@return string
local function describe(raised, call)
  local failure = errors.wrap(raised)
  -- The driver names the verb.
  local message = call and failure.message:gsub("^" .. call.runner.owner .. ": ", "") or failure.message
  return message:sub(1, LONGEST_MESSAGE) .. (failure.traceback and "\n" .. failure.traceback or "")
end

local function serve()
  local input, output = core.take_standard_streams()
  local engine = Engine.choose()
  engine:configure { ["udf.role"] = "worker" }
  local payloads, functions, open_calls = {}, {}, {}

  local function forget(id)
    local call = open_calls[id]
    if not call then return end
    open_calls[id] = nil
    core.free(call.ahead)
    call.runner:close()
  end

  local function run(message)
    if message.kind == "S" then
      functions[message.slot] = functions[message.slot] or pack.load(payloads[message.slot])
      message.schema = message.text
      open_calls[message.call] = {
        runner = calls.open(functions[message.slot].verb, functions[message.slot].fn, engine, message),
        is_lasting = message.shape >= FIRST_LASTING_SHAPE,
      }
    end
    return take_turn(open_calls[message.call], message)
  end

  local function answer(message)
    local ok, kind, batch, wanted_input = pcall(run, message)
    local problem = not ok and describe(kind, open_calls[message.call]) or nil
    core.reply(engine.handle, output, message.call, ok and kind or "e", batch, wanted_input, problem)
    core.free(batch)
    if not ok or kind == "d" then forget(message.call) end
  end

  while true do
    local message = core.receive(engine.handle, input) ---@type dovetail.Message?
    if not message then return end
    if message.kind == "F" then
      payloads[message.slot], functions[message.slot] = message.text, nil
    elseif message.kind == "X" then
      forget(message.call)
    else
      answer(message)
    end
  end
end

local worker = {}

---Returns when the driver has closed its pipe. A function that yields, as to a host's scheduler, just goes on.
function worker.serve()
  local thread = coroutine.create(serve)
  while coroutine.status(thread) ~= "dead" do
    assert(coroutine.resume(thread))
  end
end

return worker
