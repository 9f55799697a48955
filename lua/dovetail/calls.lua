-- How each verb calls the script's function: the loops that turn one call of the core into many of Lua's.
local Cursor = require "dovetail.cursor"
local Runner = require "dovetail.runner"
local core = require "dovetail.core"
local errors = require "dovetail.errors"

local min = math.min

---@alias dovetail.Loop fun(fn: function, runner: dovetail.Runner, request: dovetail.Request)

---@type table<string, dovetail.Loop>
local loops = {}

local function refuse_result(runner, wanted, given)
  local found = given == nil and "nil" or "a " .. type(given)
  error(errors.new("bad_data", ("%s: its function must return %s, not %s"):format(runner.owner, wanted, found)))
end

---Iterates over the rows that a call starts with, as `for rows, count in slices(...)`.
local function slices(runner, request)
  local batch, size, rows, at = request.rows, request.row_count, {}, 0
  return function()
    if at == size then return nil end
    local count = core.read_rows(batch, at, rows, 0, min(at + runner:pace(), size))
    at = at + count
    return rows, count
  end
end

function loops.map(fn, runner, request)
  local emit = runner.emit
  for rows, count in slices(runner, request) do
    for i = 1, count do
      local row = fn(rows[i])
      if type(row) ~= "table" then refuse_result(runner, "a row (use flat_map to leave some out)", row) end
      emit(row)
    end
  end
end

function loops.flat_map(fn, runner, request)
  local emit = runner.emit
  for rows, count in slices(runner, request) do
    for i = 1, count do
      local result = fn(rows[i], emit)
      if result then runner:refuse_returned_rows(result) end
    end
  end
end

function loops.filter(fn, runner, request)
  local emit = runner.emit
  for rows, count in slices(runner, request) do
    for i = 1, count do
      emit(not not fn(rows[i]))
    end
  end
end

function loops.map_batches(fn, runner, request)
  local given, input_lengths = core.read_columns(request.rows), {}
  for _, list in pairs(given) do
    input_lengths[list] = request.row_count
  end
  local columns, count = fn(given, request.row_count)
  if type(columns) ~= "table" then refuse_result(runner, "columns, as {name = {1, 2}}", columns) end
  if count ~= nil and type(count) ~= "number" then refuse_result(runner, "a row count after its columns", count) end
  local longest = 0
  for name, list in pairs(columns) do
    local length = type(list) == "table" and (count or core.last_index(list))
    if not length then refuse_result(runner, ('a list for column "%s"'):format(tostring(name)), list) end
    -- A list does not show its trailing NULLs, so one that came with the input keeps the length that it had.
    longest = math.max(longest, length --[[@as integer]], not count and input_lengths[list] or 0)
  end
  local added = 0
  while added < longest do
    local last = min(added + runner:pace() * 4, longest)
    local full
    added, full = core.add_cells(runner.builder, runner.positions, columns, added + 1, last, runner.owner)
    if full then runner:flush() end
  end
end

function loops.map_partitions(fn, runner, request)
  runner:refuse_returned_rows(fn(Cursor.new(runner, 0):rows(0), runner.emit, request.partition))
end

function loops.each_partition(fn, runner, request)
  fn(Cursor.new(runner, 0):rows(0), request.partition)
end

function loops.map_groups(fn, runner, request)
  local cursor = Cursor.new(runner, 0, request.key_count)
  while cursor.group do
    local group = cursor.group --[[@as integer]]
    local result = fn(cursor:key(), cursor:rows(group), runner.emit)
    if result then runner:refuse_returned_rows(result) end
    cursor:skip(group)
  end
end

function loops.reduce(fn, runner, request)
  loops.map_groups(function(key, rows, emit)
    local result = rows()
    for row in rows do
      result = fn(result, row)
      if type(result) ~= "table" then refuse_result(runner, "a row", result) end
      for name, value in next, key do
        result[name] = value
      end
    end
    emit(result)
  end, runner, request)
end

function loops.cogroup(fn, runner, request)
  local left, right = Cursor.new(runner, 0, request.key_count), Cursor.new(runner, 1, request.key_count)
  while left.group or right.group do
    local first = left.group and left.group <= (right.group or left.group) and left or right
    local group = first.group --[[@as integer]]
    runner:refuse_returned_rows(fn(first:key(), left:rows(group), right:rows(group), runner.emit))
    left:skip(group)
    right:skip(group)
  end
end

local VERBS = { flat_map = "map", map_batches = "map", filter = "filter_by" }
local calls = {}

---@param name string A method that takes a function.
---@return string verb The core's.
function calls.verb(name)
  return VERBS[name] or name
end

---Starts the call that a request is the first of.
---@param name string
---@param fn function
---@param engine dovetail.Engine
---@param request dovetail.Request
---@return dovetail.Runner
function calls.open(name, fn, engine, request)
  local runner = Runner.new(name, core.builder(engine.handle, request.schema), request.schema ~= "", function(runner)
    loops[name](fn, runner, request)
  end)
  runner.held.first = request.rows
  if request.rows then core.note_input(runner.builder, runner.positions, request.rows) end
  return runner
end

return calls
