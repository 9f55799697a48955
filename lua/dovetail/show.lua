-- Prints rows as an aligned table, which the core lays out. On a terminal it fits the width.
local errors = require "dovetail.errors"
local options = require "dovetail.options"
local terminal = require "dovetail.terminal"

---@param rows? integer The most to show.
---@param is_for_stdout boolean
local function table_option(rows, is_for_stdout)
  local width = is_for_stdout and terminal.width(terminal.STDOUT) or nil
  return {
    rows = rows,
    width = width and math.max(width, 1),
    color = is_for_stdout and terminal.takes_color(terminal.STDOUT),
  }
end

local show = {}

---@param text string
function show.to_stdout(text)
  local ok, problem = io.stdout:write(text)
  if not ok then error(errors.new("io_error", "cannot write standard output: " .. problem)) end
end

---Prints the first rows to standard output. The job makes only one more than that.
---@param dataset dovetail.Dataset
---@param count integer
---@param settings? dovetail.JobOptions
function show.first_rows(dataset, count, settings)
  errors.expect(type(count) == "number", "show", "a count", count)
  if count < 0 or count ~= math.floor(count) then errors.misuse("show takes a whole number of rows, not %s", count) end
  local is_limited = count < 2 ^ 53
  local limited = is_limited and dataset:limit(count + 1) or dataset
  local given = options.merge("show", settings, { table = table_option(is_limited and count or nil, true) })
  for _, row in ipairs((limited:collect(given))) do
    show.to_stdout(row.line .. "\n")
  end
end

---Writes every row as it comes. The first ones set the widths.
---@param dataset dovetail.Dataset
---@param put fun(lines: string)
function show.all_rows(dataset, put)
  for row in dataset:rows { table = table_option(nil, put == show.to_stdout) } do
    put(row.line .. "\n")
  end
end

return show
