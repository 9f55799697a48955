-- Turns a script's lists and producer functions into the batches that a job asks for.
-- Batches end where the builder is full, never where a step's time ran out, so results do not depend on the clock.
local core = require "dovetail.core"
local errors = require "dovetail.errors"

local clock = core.clock
local ROWS_PER_SLICE = 64 -- Of a list, between two looks at the clock.
local ROWS_PER_LOOK = 8 -- Of a producer, whose rows may each take much longer.

---Works on the batch that starts at row `offset`, from 0. Returns false if the deadline came first, and is then called
---again; otherwise true and the batch, or no batch when the rows have ended.
---@alias dovetail.Fill fun(offset: integer, deadline: number): boolean, userdata?

---One job's use of a source.
---@class dovetail.Supplier
---@field fill dovetail.Fill
---@field close? fun()

local supply = {}

---@param rows table[]
---@param count integer
---@param builder userdata
---@return dovetail.Supplier
function supply.list(rows, count, builder)
  local positions, added = {}, nil
  local function fill(offset, deadline)
    if offset >= count then return true end
    repeat
      local last = added or offset
      local full
      added, full = core.add_rows(builder, positions, rows, last + 1, math.min(last + ROWS_PER_SLICE, count))
      if full or added == count then
        added = nil
        return true, core.take(builder)
      end
    until clock() >= deadline
    return false
  end
  return {
    fill = fill,
    close = function()
      core.free(builder)
    end,
  }
end

local SUSPENDED = {} -- What `emit` yields, to tell it from a yield that is meant for the host's scheduler.

local function resume(thread, ok, ...)
  if not ok then error(errors.wrap((...), debug.traceback(thread))) end
  if ... == SUSPENDED or coroutine.status(thread) == "dead" then return end
  return resume(thread, coroutine.resume(thread, coroutine.yield(...)))
end

---Runs a producer function in a coroutine. A job reads it once and in order, so offsets do not matter.
---@param produce fun(emit: function)
---@param builder userdata
---@param declared boolean Whether `emit` may take values in place of a row.
---@return dovetail.Supplier
function supply.producer(produce, builder, declared)
  local add, positions = declared and core.add_values or core.add_row, {}
  local ready, thread = {}, nil
  local deadline, until_look, closed = 0, ROWS_PER_LOOK, false

  local function emit(...)
    if closed then errors.misuse("emit was called after its job had ended") end
    until_look = until_look - 1
    if add(builder, positions, ...) then
      ready[#ready + 1] = core.take(builder)
    elseif until_look > 0 then
      return
    end
    until_look = ROWS_PER_LOOK
    -- Inside a callback of C's (string.gsub) or a coroutine of the script's own, batches pile up until it is left.
    if (ready[1] or clock() >= deadline) and coroutine.running() == thread and coroutine.isyieldable() then
      coroutine.yield(SUSPENDED)
    end
  end

  thread = coroutine.create(function()
    produce(emit)
    ready[#ready + 1] = core.take(builder)
  end)

  local function fill(_, until_time)
    deadline = until_time
    if not ready[1] and coroutine.status(thread) ~= "dead" then resume(thread, coroutine.resume(thread)) end
    local batch = table.remove(ready, 1)
    return batch ~= nil or coroutine.status(thread) == "dead", batch
  end

  local function close()
    closed = true
    if coroutine.close then coroutine.close(thread) end
    for _, batch in ipairs(ready) do
      core.free(batch)
    end
    core.free(builder)
  end

  return { fill = fill, close = close }
end

return supply
