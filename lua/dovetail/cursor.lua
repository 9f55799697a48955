-- Reads one input of a call as rows, a group at a time. A partition is one group, number 0.
local core = require "dovetail.core"

local read_rows, find_group, min = core.read_rows, core.find_group, math.min

---@class dovetail.Cursor
---@field group? integer The number of the group that it is in. Nothing at the end.
---@field package runner dovetail.Runner
---@field package input integer
---@field package hidden integer How many last columns hold keys and the group's number.
---@field package batch? userdata
---@field package at integer The next row of the batch.
---@field package stop integer Where the group ends in the batch.
---@field package size integer
local Cursor = {}
Cursor.__index = Cursor

---Moves to the row after the group's last in this batch.
---@param cursor dovetail.Cursor
local function advance(cursor)
  cursor.at = cursor.stop
  if cursor.at == cursor.size then
    local runner = cursor.runner
    core.free(cursor.batch)
    -- A partition may be a trickle, whose results must not wait for more.
    if cursor.hidden == 0 then runner:flush() end
    local batch, size = runner:read(cursor.input)
    runner.held[cursor] = batch
    cursor.batch, cursor.at, cursor.size = batch, 0, size
  end
  if not cursor.batch then
    cursor.group = nil
  elseif cursor.hidden == 0 then
    cursor.stop = cursor.size
  else
    cursor.group, cursor.stop = find_group(cursor.batch, cursor.at)
  end
end

---@param runner dovetail.Runner
---@param input integer
---@param key_count? integer With it, the cursor starts in the first group.
---@return dovetail.Cursor
function Cursor.new(runner, input, key_count)
  local hidden = key_count and key_count + 1 or 0
  local cursor = { runner = runner, input = input, hidden = hidden, group = 0, at = 0, stop = 0, size = 0 }
  if key_count then advance(cursor) end
  return setmetatable(cursor, Cursor)
end

---@return dovetail.Row key Of the group that it has just come to.
function Cursor:key()
  return core.read_key(self.batch, self.at, self.hidden - 1)
end

---@param group integer
---@return dovetail.Rows rows Those of that group, which are none unless the cursor is in it.
function Cursor:rows(group)
  local rows, index, count = {}, 0, 0
  return function()
    if index == count then
      if self.group ~= group then return nil end
      local stride = self.runner:pace()
      if self.at == self.stop then advance(self) end
      if self.group ~= group then return nil end
      local at = self.at
      index, count = 0, read_rows(self.batch, at, rows, 0, min(at + stride, self.stop), self.hidden)
      self.at = at + count
    end
    index = index + 1
    return rows[index]
  end
end

---Passes what is left of a group.
---@param group integer
function Cursor:skip(group)
  while self.group == group do
    self.runner:pace()
    advance(self)
  end
end

return Cursor
