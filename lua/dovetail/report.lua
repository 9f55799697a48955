-- A job as one HTML page that needs nothing else: its status, plan and trace, and the code that draws them.
-- The build copies the checkout's report/ beside this file.
local core = require "dovetail.core"
local errors = require "dovetail.errors"
local options = require "dovetail.options"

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
  local assets = { page = read_asset("page.html"), style = read_asset("style.css"), script = read_asset("draw.mjs") }
  return core.fill_report(options.to_core("report", options.merge("report", job, assets)))
end
