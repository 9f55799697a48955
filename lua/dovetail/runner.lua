-- Runs a script's function as a coroutine for a job: a producer, or one call of a verb's function.
-- The coroutine is suspended when it has a batch to give, needs rows, or is out of time, and then yields itself.
-- Anything else that it yields is for the host's scheduler or an outer runner, and is passed on up.
local core = require "dovetail.core"
local errors = require "dovetail.errors"

local clock, running, isyieldable = core.clock, coroutine.running, coroutine.isyieldable
local LOOK_INTERVAL_MS = 0.05 -- About how long a slice of rows should take.
local LONGEST_STRIDE = 128

local own_threads = setmetatable({}, { __mode = "k" })

---@class dovetail.Runner: dovetail.Supplier
---@field owner string The verb, for messages.
---@field emit dovetail.Emit
---@field builder userdata
---@field positions table<string, integer>
---@field held table<any, userdata> Batches that the function is reading, which are freed with it.
---@field package thread thread
---@field package ready userdata[]
---@field package set_deadline fun(deadline: number)
---@field package deadline number
---@field package looked_at number
---@field package stride integer
---@field package request dovetail.Request
---@field package wanted_input? integer
---@field package closed? boolean
local Runner = {}
Runner.__index = Runner

---@param owner string
---@param builder userdata Becomes the runner's.
---@param positional boolean Whether `emit` may take values in place of a row.
---@param body fun(runner: dovetail.Runner)
---@return dovetail.Runner
function Runner.new(owner, builder, positional, body)
  local runner = setmetatable({ owner = owner, builder = builder, positions = {}, held = {}, ready = {} }, Runner)
  runner.stride = 1
  runner.thread = coroutine.create(function()
    body(runner)
    runner:flush()
  end)
  runner.emit, runner.set_deadline =
    core.emitter(builder, runner.positions, runner.ready, runner.thread, owner, positional)
  own_threads[runner.thread] = true
  return runner
end

---Makes a batch of the rows that were emitted, however few.
function Runner:flush()
  local batch, count = core.take(self.builder)
  if count == 0 then return core.free(batch) end
  self.ready[#self.ready + 1] = batch
end

---For what a function with an `emit` has returned. Rows there would be lost without a word.
---@param result any
function Runner:refuse_returned_rows(result)
  if type(result) ~= "table" and type(result) ~= "function" then return end
  errors.misuse("%s: its function returned a %s; pass each row to emit, and return nothing", self.owner, type(result))
end

---Gives way if a batch is ready or the time is up.
---@return integer stride How many rows to work on before the next call.
function Runner:pace()
  if self.closed then errors.misuse("%s: its rows were read after its function or job had ended", self.owner) end
  local now, stride = clock(), self.stride
  if now - self.looked_at > 2 * LOOK_INTERVAL_MS then
    stride = math.ceil(stride / 4)
  elseif now - self.looked_at < LOOK_INTERVAL_MS and stride < LONGEST_STRIDE then
    stride = stride * 2
  end
  self.stride, self.looked_at = stride, now
  if (now >= self.deadline or self.ready[1]) and running() == self.thread and isyieldable() then
    coroutine.yield(self.thread)
  end
  return stride
end

---Waits for the next batch of one of the call's inputs.
---@param input integer 0 or 1.
---@return userdata? batch Nothing at its end.
---@return integer row_count
function Runner:read(input)
  if not (own_threads[running()] and isyieldable()) then
    errors.misuse(
      "%s: its rows cannot be read from a coroutine of the script's own or a callback of C's; "
        .. "read them in the function itself",
      self.owner
    )
  end
  self.wanted_input = input
  coroutine.yield(self.thread)
  if self.request.rows then core.note_input(self.builder, self.positions, self.request.rows) end
  return self.request.rows, self.request.row_count
end

local function resume(thread, ok, ...)
  if not ok then error(errors.wrap((...), debug.traceback(thread))) end
  if ... == thread or coroutine.status(thread) == "dead" then return end
  return resume(thread, coroutine.resume(thread, coroutine.yield(...)))
end

---A job reads a producer once and in order, so offsets do not matter.
---@param request dovetail.Request
---@param deadline number
---@return boolean complete
---@return userdata? batch
---@return integer? wanted_input
function Runner:fill(request, deadline)
  local thread, ready = self.thread, self.ready
  if not (ready[1] or self.wanted_input or coroutine.status(thread) == "dead") then
    self.request, self.deadline, self.looked_at = request, deadline, clock()
    self.set_deadline(deadline)
    resume(thread, coroutine.resume(thread))
  end
  if ready[1] then return true, table.remove(ready, 1) end
  local wanted_input = self.wanted_input
  self.wanted_input = nil
  return wanted_input ~= nil or coroutine.status(thread) == "dead", nil, wanted_input
end

function Runner:close()
  if coroutine.close then coroutine.close(self.thread) end
  self.closed = true
  for _, batches in ipairs { self.ready, self.held } do
    for _, batch in pairs(batches) do
      core.free(batch)
    end
  end
  core.free(self.builder)
end

return Runner
