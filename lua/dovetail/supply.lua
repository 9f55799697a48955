-- What a job asks of its script, and the supplier that answers from a list. Functions have theirs in runner.lua.
-- Batches end where the builder is full, never where a step's time ran out, so results do not depend on the clock.
local core = require "dovetail.core"

local clock = core.clock
local ROWS_PER_SLICE = 64 -- Between two looks at the clock.

---For the next rows of a source, or the next results of a call.
---@class dovetail.Request
---@field id integer
---@field handle integer
---@field offset integer Of a source: the first row that is wanted, from 0.
---@field question? string For the `strategy` function, in place of all the rest.
---@field call? integer Of a call, as are the rest: its number.
---@field partition integer
---@field key_count integer
---@field schema string
---@field rows? userdata
---@field row_count integer

---One job's use of a source, or one call of a function.
---`fill` returns false if the deadline came first, and is then called again. Otherwise it returns true with a batch, or
---with the input that a call needs rows of, or with neither when the rows have ended.
---@class dovetail.Supplier
---@field fill fun(self, request: dovetail.Request, deadline: number): boolean, userdata?, integer?
---@field close fun(self)

local supply = {}

---@param rows table[]
---@param count integer
---@param builder userdata
---@return dovetail.Supplier
function supply.list(rows, count, builder)
  local positions, added = {}, nil
  local function fill(_, request, deadline)
    local offset = request.offset
    if offset >= count then return true end
    repeat
      local last = added or offset
      local full
      added, full = core.add_rows(builder, positions, rows, last + 1, math.min(last + ROWS_PER_SLICE, count))
      if full or added == count then
        added = nil
        return true, (core.take(builder))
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

return supply
