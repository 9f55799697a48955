-- A job as one HTML page that needs nothing else: its status, plan and trace, and the code that draws them.
local errors = require "dovetail.errors"
local json = require "dovetail.json"

local FOLDER = debug.getinfo(1, "S").source:match("^@(.*[/\\])") or ""

local PAGE = [[
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>Dovetail job</title>
<style>
html { color-scheme: light dark; }
%s</style>
<body class="dovetail-report">
<noscript>This report is drawn by JavaScript, which is turned off.</noscript>
<script type="application/json" id="job">%s</script>
<script type="module">
%s
document.body.innerHTML = drawReport(JSON.parse(document.getElementById("job").textContent));
</script>
</body>
</html>
]]

local function read_asset(name)
  local file, problem = io.open(FOLDER .. name, "rb")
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
  return PAGE:format(read_asset("style.css"), data:gsub("<", "\\u003c"), read_asset("draw.mjs"))
end
