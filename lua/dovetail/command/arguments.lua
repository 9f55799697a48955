-- The command line of `dovetail`.
local errors = require "dovetail.errors"

local arguments = {}

arguments.HELP = [[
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

sources:  read lines from range generate
verbs:    filter select with drop rename explode group_by agg join union intersect except
          distinct sort limit sample repartition coalesce cache map flat_map
actions:  count collect show schema explain rows write

flags:
  -e LUA            An expression or statements, with the sources in scope.
  -o, --output FILE Write the result there, all or nothing. Its ending gives the format.
  --format FORMAT   csv, tsv, jsonl, json, lines, dvt for another dovetail, or table for every row as a table.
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
local FORMATS = { csv = true, tsv = true, jsonl = true, json = true, lines = true, dvt = true, table = true }
local INPUT_ENDINGS = { csv = true, tsv = true, json = true, jsonl = true, ndjson = true, dvt = true, lua = true }
local RECORD_ENDINGS = { status = "json", trace = "json", report = "html" }
local OF_THE_OUTPUT =
  { header = true, delimiter = true, decimal = true, spreadsheet = true, partition_by = true, keep_keys = true }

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
  local ending, wanted = path:lower():gsub("%.gz$", ""):match("%.(%a+)$"), RECORD_ENDINGS[field]
  if wanted and INPUT_ENDINGS[ending] and ending ~= wanted then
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
  if invocation.format and not FORMATS[invocation.format] then
    arguments.reject('--format takes csv, tsv, jsonl, json, lines, dvt or table, not "%s"', invocation.format)
  end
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
