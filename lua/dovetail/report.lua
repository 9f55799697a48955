-- A job as one HTML page that needs nothing else: its status, plan and trace, and the code that draws them.
-- The build copies the checkout's report/ beside this file.
local errors = require "dovetail.errors"
local json = require "dovetail.json"

local FOLDER = debug.getinfo(1, "S").source:match("^@(.*[/\\])") or ""

local function read_asset(name)
  local file, problem = io.open(FOLDER .. "report/" .. name, "rb")
  if not file then
    error(errors.new("io_error", "a part of the package is missing, so install it again: " .. problem))
  end
  local text = file:read("*a")
  file:close()
  return text
end

---@class dovetail.ReportParts
---@field status string JSON, as the next is.
---@field trace? string
---@field explain? string
---@field title? string

---@param job dovetail.ReportParts
---@return string html
return function(job)
  local data = ('{"title":%s,"explain":%s,"status":%s,"trace":%s}'):format(
    json.encode(job.title or ""),
    json.encode(job.explain or ""),
    job.status,
    job.trace or "null"
  )
  -- In JSON a < can only be inside a string. Without one, no text can end the element.
  return read_asset("page.html"):format(read_asset("style.css"), data:gsub("<", "\\u003c"), read_asset("draw.mjs"))
end
