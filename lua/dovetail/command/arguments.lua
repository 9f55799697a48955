-- The command line of `dovetail`.
local core = require "dovetail.core"
local errors = require "dovetail.errors"

local arguments = {}

local HELP = [[
usage: dovetail SCRIPT.lua [ARGUMENT...] [FLAG...]
       dovetail -e 'LUA' [FLAG...]

Groups, joins and sorts more data than fits in memory. A dataset that the code returns
is shown as a table on a terminal, and written as CSV to a pipe.

examples:
  Look at a file, and at what was detected in it:
    dovetail -e 'read("trips.csv")'
    dovetail -e 'read("trips.csv")' --explain
  Total by city, largest first:
    dovetail -e 'read("trips.csv"):group_by("city"):agg("sum(fare) as total"):sort("total desc")'
  Filter many files and join them to another:
    dovetail -e 'read("trips-*.csv.gz"):filter("fare > ?", 10):join(read("zones.csv"), {on = "zone"})'
  Drop duplicates from a pipe, in little memory, into a file:
    zcat log.gz | dovetail -e 'read("-"):distinct("user")' --memory 32MB -o users.jsonl
  Run a script, which starts with `local dt = require "dovetail"` and finds 2026 in arg[1]:
    dovetail report.lua 2026

sources and verbs:
%s
other sources: lines from generate
actions: count collect show schema explain rows write

flags:
  -e LUA            An expression or statements, with the sources in scope.
  -o, --output FILE Write the result there, all or nothing. Its ending gives the format.
  --format FORMAT   A format to write, such as csv, jsonl or parquet; or table, for every row as a table.
  --memory SIZE     The most that the engine may hold, from 8MB. The default is 512MB.
  --temp-dir DIR    Where to spill what does not fit.
  --partitions N    How many partitions each shuffle has.
  --mode MODE       auto, pipelined or staged.
  --checkpoint DIR  Keep finished work there, so that the same command resumes after a kill.
  --set KEY=VALUE   Any option of the engine, the job or the output, such as delimiter=';'.
  --explain         Print the plan in place of running it, also for each write in a script.
  --status FILE     Write the last job's final status as JSON, also after a failure.
  --trace FILE      The same for its event log, in Chrome's trace format.
  --report FILE     The same for an HTML page with its stages, timeline and partitions.
  -q, --quiet       No progress line and no warnings.
  -h, --help        Show this text.
  --version         Show the version.
  --                All that follows is for the script.

exit status: 0 done, 1 the job or script failed, 2 wrong usage, 130 interrupted
]]

---@param verb table From the core's table of verbs.
---@return string
local function usage(verb)
  if verb.usage then return verb.usage end
  local parameters, positional = { verb.inputs == 2 and "other" or nil }, 0
  for name, mark in verb.signature:match("^[^{]*"):gmatch("([%w_]+)(%*?)") do
    parameters[#parameters + 1], positional = name .. mark:gsub("%*", "..."), positional + 1
  end
  if #verb.keys > positional then parameters[#parameters + 1] = "{...}" end
  return ("%s(%s)"):format(verb.name, table.concat(parameters, ", "))
end

---@return string
function arguments.help()
  local lines = {}
  for _, verb in ipairs(core.verbs()) do
    if verb.help then lines[#lines + 1] = ("  %-43s %s\n"):format(usage(verb), verb.help:match("[^\n]*")) end
  end
  return HELP:format(table.concat(lines))
end

---Asks the core, by making a job that never starts.
---@param format string
---@return string? problem Nothing if there is such a format.
local function format_problem(format)
  local rows = core.dataset("range", core.options { "count", 0 })
  local ok, job = pcall(core.job, core.engine(core.options {}), rows, core.options { "write", "-", "format", format })
  if not ok then return (tostring(job):gsub("^.-`format` ", "")) end
  core.free(job)
end

---Whether the ending of a path, before any .gz or .zst, is the name of a format.
---@param path string
---@param expected string The ending that the path should have, which does not count.
---@return boolean
function arguments.looks_like_data(path, expected)
  local ending = path:lower():gsub("%.gz$", ""):gsub("%.zst$", ""):match("%.(%a+)$")
  return ending ~= nil and ending ~= expected and not format_problem(ending)
end

---@class dovetail.Invocation
---@field code? string
---@field script? string
---@field script_arguments string[]
---@field settings table<string, string> Engine and job options.
---@field write_settings table<string, string> For the dataset that the code returns.
---@field output? string
---@field format? string
---@field status? string
---@field trace? string
---@field report? string
---@field explain? boolean
---@field quiet? boolean
---@field help? boolean
---@field version? boolean

local SWITCHES = {
  ["--explain"] = "explain",
  ["--quiet"] = "quiet",
  ["-q"] = "quiet",
  ["--help"] = "help",
  ["-h"] = "help",
  ["--version"] = "version",
}
local FIELDS = {
  ["-e"] = "code",
  ["-o"] = "output",
  ["--output"] = "output",
  ["--format"] = "format",
  ["--status"] = "status",
  ["--trace"] = "trace",
  ["--report"] = "report",
}
local SETTINGS = {
  ["--checkpoint"] = "checkpoint",
  ["--memory"] = "memory",
  ["--mode"] = "mode",
  ["--partitions"] = "partitions",
  ["--temp-dir"] = "temp_dir",
}
local RECORD_ENDINGS = { status = "json", trace = "json", report = "html" }
local OF_THE_OUTPUT = {
  header = true,
  delimiter = true,
  decimal = true,
  spreadsheet = true,
  partition_by = true,
  keep_keys = true,
  row_group_rows = true,
  deltas = true,
}

---Raises the error that ends the command with status 2.
---@param format string
---@param ... any
function arguments.reject(format, ...)
  error(errors.new("usage", format:format(...)))
end

local function take_value(invocation, flag, value)
  if not value then arguments.reject("%s needs a value", flag) end
  if flag == "--set" then
    local key, setting = value:match("^([^=]+)=(.*)$")
    if not key then arguments.reject('--set takes KEY=VALUE, not "%s"', value) end
    invocation[OF_THE_OUTPUT[key] and "write_settings" or "settings"][key] = setting
  elseif SETTINGS[flag] then
    invocation.settings[SETTINGS[flag]] = value
  elseif flag == "-e" and invocation.code then
    arguments.reject("-e can be given only once")
  else
    invocation[FIELDS[flag]] = value
  end
end

---A flag that is taken for a switch swallows the next word, which is often data that the code then never names.
local function check_record_name(field, path)
  local wanted = RECORD_ENDINGS[field]
  if arguments.looks_like_data(path, wanted) or path:lower():find("%.lua$") then
    local cure = ("--%s %s.%s"):format(field, field, wanted)
    arguments.reject(
      "--%s would write %s over %s; give it a file of its own, as in %s",
      field,
      wanted:upper(),
      path,
      cure
    )
  end
end

---Our own flags count wherever they stand. After a script's name, all other words are the script's.
---@param words string[]
---@return dovetail.Invocation
function arguments.parse(words)
  local invocation = { settings = {}, write_settings = {} } ---@type table<string, any>
  local rest = {}
  local at, flags_ended = 1, false
  while words[at] do
    local word = words[at]
    local flag, attached = word:match("^(%-%-[^=]+)=(.*)$")
    flag = flag or word
    if flags_ended then
      rest[#rest + 1] = word
    elseif word == "--" then
      flags_ended = true
    elseif SWITCHES[word] then
      invocation[SWITCHES[word]] = true
    elseif FIELDS[flag] or SETTINGS[flag] or flag == "--set" then
      if not attached then at = at + 1 end
      take_value(invocation, flag, attached or words[at])
    elseif word:find("^%-[^%d]") and (invocation.code or not rest[1]) then
      arguments.reject('unknown flag "%s"', word)
    else
      rest[#rest + 1] = word
    end
    at = at + 1
  end
  local problem = invocation.format and invocation.format ~= "table" and format_problem(invocation.format)
  if problem then arguments.reject("--format, unless it is table, %s", problem) end
  local write_key = invocation.format == "table" and next(invocation.write_settings)
  if write_key then arguments.reject("--set %s does not go with --format table", write_key) end
  for field in pairs(RECORD_ENDINGS) do
    check_record_name(field, invocation[field] or "-")
  end
  invocation.script = not invocation.code and table.remove(rest, 1) or nil
  invocation.script_arguments = rest
  return invocation
end

return arguments
