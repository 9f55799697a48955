-- Rows as an aligned table. On a terminal it fits the width: long values are cut first, and then the last columns.
local core = require "dovetail.core"
local errors = require "dovetail.errors"
local jobs = require "dovetail.job"
local options = require "dovetail.options"
local terminal = require "dovetail.terminal"

local GAP = "  "
local LEAST_TEXT_WIDTH = 12 -- A column is left out rather than cut shorter than this.
local MEASURED_ROWS = 1000 -- Of a table that is written as its rows come.
local NULL = "NULL"

---@class dovetail.Layout
---@field columns { name: string, type: string, width: integer, least: integer, right: boolean }[]
---@field hidden integer How many more columns there are.
---@field cuts boolean
---@field paint fun(style: string, text: string): string

local function measure_column(field, position, rows)
  local name = terminal.escape(field.name)
  local width = math.max(terminal.measure(name), #field.type)
  for _, cells in ipairs(rows) do
    width = math.max(width, terminal.measure(terminal.escape(cells[position] or NULL)))
  end
  local is_number = field.type == "int64" or field.type == "float64"
  local least = math.min(width, (is_number or field.type == "timestamp") and 26 or LEAST_TEXT_WIDTH)
  return { name = name, type = field.type, width = width, least = least, right = is_number }
end

local function total_width(columns, cap)
  local total = -#GAP
  for _, column in ipairs(columns) do
    total = total + #GAP + math.min(column.width, math.max(column.least, cap))
  end
  return total
end

local function fit(columns, room)
  while #columns > 1 and total_width(columns, 0) > room do
    columns[#columns] = nil
  end
  local cap = room
  while cap > 0 and total_width(columns, cap) > room do
    cap = cap - 1
  end
  for _, column in ipairs(columns) do
    column.width = math.min(column.width, math.max(column.least, cap), room)
  end
end

---@return dovetail.Layout
local function lay_out(schema, rows, descriptor)
  local columns, room = {}, descriptor and terminal.width(descriptor)
  for position, field in ipairs(schema) do
    columns[position] = measure_column(field, position, rows)
  end
  if room then fit(columns, room) end
  return { columns = columns, hidden = #schema - #columns, cuts = room ~= nil, paint = terminal.painter(descriptor) }
end

---@param layout dovetail.Layout
---@param cell_at fun(position: integer, column: table): string, string? Its text, and perhaps a style.
local function format_line(layout, cell_at)
  local parts = {}
  for position, column in ipairs(layout.columns) do
    local text, style = cell_at(position, column)
    if layout.cuts then text = terminal.shorten(text, column.width) end
    local padding = (" "):rep(column.width - terminal.measure(text))
    if style then text = layout.paint(style, text) end
    parts[position] = column.right and padding .. text or position < #layout.columns and text .. padding or text
  end
  return table.concat(parts, GAP) .. "\n"
end

local function format_header(layout)
  if #layout.columns == 0 then return "" end
  return format_line(layout, function(_, column)
    return column.name, "bold"
  end) .. format_line(layout, function(_, column)
    return column.type, "dim"
  end) .. format_line(layout, function(_, column)
    return ("─"):rep(column.width), "dim"
  end)
end

local function format_row(layout, cells)
  return format_line(layout, function(position)
    if cells[position] then return terminal.escape(cells[position]) end
    return NULL, "dim"
  end)
end

local function counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

local function format_footer(layout, row_count, has_more)
  local text = (has_more and "the first " or "") .. counted(row_count, "row")
  if layout.hidden > 0 then text = text .. "; no room for " .. counted(layout.hidden, "more column") end
  return layout.paint("dim", "(" .. text .. ")") .. "\n"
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
  local limited = count < 2 ^ 53 and dataset:limit(count + 1) or dataset
  local job = jobs.new(limited, options.merge("show", settings, { collect = true }), core.read_cells)
  local rows = jobs.run(job)
  local has_more = #rows > count
  if has_more then rows[#rows] = nil end
  local layout = lay_out(job.schema, rows, terminal.STDOUT)
  show.to_stdout(format_header(layout))
  for _, cells in ipairs(rows) do
    show.to_stdout(format_row(layout, cells))
  end
  show.to_stdout(format_footer(layout, #rows, has_more))
end

---Writes every row as it comes. The first ones set the widths.
---@param dataset dovetail.Dataset
---@param put fun(lines: string)
function show.all_rows(dataset, put)
  local job = dataset:start { stream = true }
  local next_row, rows = jobs.iterate(job, core.read_cells), {}
  for cells in next_row do
    rows[#rows + 1] = cells
    if #rows == MEASURED_ROWS then break end
  end
  local layout, count = lay_out(job.schema, rows, put == show.to_stdout and terminal.STDOUT or nil), #rows
  put(format_header(layout))
  for _, cells in ipairs(rows) do
    put(format_row(layout, cells))
  end
  for cells in next_row do
    put(format_row(layout, cells))
    count = count + 1
  end
  put(format_footer(layout, count, false))
end

return show
