-- The `dovetail` command: runs a script or an expression, and presents what it returns.
-- Ctrl-C raises "interrupted!" at the next Lua instruction: within one slice of a job.
local Engine = require "dovetail.engine"
local arguments = require "dovetail.command.arguments"
local core = require "dovetail.core"
local datasets = require "dovetail.dataset"
local dt = require "dovetail"
local errors = require "dovetail.errors"
local jobs = require "dovetail.job"
local json = require "dovetail.json"
local new_monitor = require "dovetail.command.monitor"
local options = require "dovetail.options"

local DONE, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130
local TERMINAL_ROWS = 40
local TEXT_MEMORY = "16GB" -- Not taken: it only lifts the limit on a line, such as a long trace.
local STDOUT, STDERR = 1, 2
local unpack = table.unpack or rawget(_G, "unpack")

local function print_text(text)
  if core.terminal_width(STDOUT) then text = require("dovetail.terminal").escape_lines(text) end
  io.stdout:write(text, text:sub(-1) == "\n" and "" or "\n")
end

---@param invocation dovetail.Invocation
---@param monitor dovetail.Monitor
local function configure(invocation, monitor)
  local engine = Engine.choose()
  if invocation.quiet then invocation.settings.log = invocation.settings.log or "off" end
  if invocation.trace or invocation.report then invocation.settings.trace = "true" end
  if invocation.explain then monitor.explain = print_text end
  engine.overrides, engine.monitor = invocation.settings, monitor
  local ok, failure = pcall(engine.configure, engine, {})
  if not ok then arguments.reject("%s", tostring(failure)) end
end

local function load_code(code)
  local scope = setmetatable({ dt = dt }, {
    __index = function(_, name)
      return dt[name] or _G[name]
    end,
  })
  local chunk, expression_problem = load("return " .. code, "=-e", "t", scope)
  if chunk then return chunk end
  local statements, problem = load(code, "=-e", "t", scope)
  -- Either reading can be the one that was meant. An expression is, unless the code starts like a statement.
  local is_statement = code:find("^%s*[%w_]+%s+[%w_]") or code:find("^%s*[%w_]+%s*=") or code:find("[;\n]")
  return statements or error(is_statement and problem or expression_problem, 0)
end

local DATA_ENDINGS = { csv = true, tsv = true, json = true, jsonl = true, ndjson = true, gz = true, dvt = true }

local function load_script(path)
  if DATA_ENDINGS[path:lower():match("%.(%a+)$")] then
    arguments.reject("%s is data, not a script; to look at it, run dovetail -e 'read(%q)'", path, path)
  end
  local chunk, problem = loadfile(path ~= "-" and path or nil, "t")
  if problem and (problem:find("^cannot open") or problem:find("^cannot read")) then arguments.reject("%s", problem) end
  return chunk or error(problem, 0)
end

---Has the core write the file, which then appears whole or not at all. Its engine is not the script's, so that job is
---neither monitored nor subject to the flags.
---@param path string
---@param fill fun(put: fun(lines: string))
local function write_text(path, fill)
  if path == "-" then return fill(require("dovetail.show").to_stdout) end
  dt.generate(function(emit)
    fill(function(lines)
      for line in lines:gmatch("(.-)\n") do
        emit(line)
      end
    end)
  end, { schema = "line bytes" }):write(path, { format = "lines", engine = Engine.new { memory = TEXT_MEMORY } })
end

---@param dataset dovetail.Dataset
---@param invocation dovetail.Invocation
---@param monitor dovetail.CommandMonitor
local function present_dataset(dataset, invocation, monitor)
  local path, format = invocation.output or "-", invocation.format
  local settings =
    options.merge("write", invocation.write_settings, { format = format or path == "-" and "csv" or nil })
  core.survive_closed_pipes()
  if invocation.explain then
    print_text(dataset:explain())
  elseif format == "table" then
    write_text(path, function(put)
      require("dovetail.show").all_rows(dataset, put)
    end)
  elseif not (format or invocation.output or next(invocation.write_settings)) and core.terminal_width(STDOUT) then
    dataset:show(TERMINAL_ROWS)
  elseif path == "-" and core.terminal_width(STDOUT) then
    if format == "dvt" then arguments.reject("--format dvt is not text; pipe it to another dovetail, or give -o") end
    require("dovetail.command.relay")(dataset, settings, monitor)
  else
    dataset:write(path, settings)
  end
end

---@param invocation dovetail.Invocation
---@param monitor dovetail.CommandMonitor
local function present(value, invocation, monitor)
  if datasets.is(value) then return present_dataset(value, invocation, monitor) end
  if getmetatable(value) == datasets.Grouped then errors.misuse("group_by needs an :agg(...) after it") end
  if getmetatable(value) == jobs.Job and not value.ended then
    errors.misuse("the code returned a job that has not run; call :wait() on it, or return the dataset")
  end
  if type(value) == "function" then errors.misuse("the code returned a function; return a dataset to see its rows") end
  local write_key = next(invocation.write_settings)
  local unused = invocation.output and "-o"
    or invocation.format and "--format"
    or write_key and "--set " .. write_key
    or invocation.explain and not monitor.has_explained and "--explain"
  if unused then arguments.reject("%s needs a dataset, and the code did not return one", unused) end
  local is_receipt = monitor.last_job and rawequal(value, monitor.last_job.receipt)
  if value ~= nil and not is_receipt then
    print_text(type(value) == "table" and json.encode(value) or tostring(value))
  end
end

---@param invocation dovetail.Invocation
---@param monitor dovetail.CommandMonitor
local function run(invocation, monitor)
  if invocation.help then return io.stdout:write(arguments.HELP) end
  if invocation.version then return io.stdout:write("dovetail ", dt.version, "\n") end
  if not invocation.code and not invocation.script then arguments.reject("give a script, or code after -e") end
  configure(invocation, monitor)
  local chunk = invocation.code and load_code(invocation.code) or load_script(invocation.script)
  _G.arg = { [0] = invocation.script or "-e", unpack(invocation.script_arguments) }
  present(chunk(unpack(invocation.script_arguments)), invocation, monitor)
  local flushed, problem = io.stdout:flush()
  if not flushed then error(errors.new("io_error", "cannot write standard output: " .. problem)) end
end

local SCRIPT_MISTAKES = { misuse = true, bad_option = true, bad_expression = true }

---Runs where an error is raised, to add the script's line to a mistake that the package or the core found.
local function locate(raised, script)
  local failure = errors.wrap(raised)
  if not script or not SCRIPT_MISTAKES[failure.code] then return failure end
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    if frame.source == "@" .. script then
      return errors.new(failure.code, ("%s:%d: %s"):format(script, frame.currentline, failure.message))
    end
  end
  return failure
end

---@param failure dovetail.Error
---@return integer exit_status
local function report(failure)
  if errors.is_interrupt(failure) then return INTERRUPTED end
  if failure.code == "io_error" and failure.message:find("standard output: [Bb]roken pipe") then return DONE end
  local terminal = require "dovetail.terminal"
  io.stdout:flush()
  io.stderr:write(terminal.painter(STDERR)("red", "dovetail:"), " ", terminal.escape_lines(failure.message), "\n")
  if failure.code ~= "usage" then return FAILED end
  io.stderr:write("Try dovetail --help for examples.\n")
  return WRONG_USAGE
end

---Writes the files of --status, --trace and --report.
---@param invocation dovetail.Invocation
---@param job? dovetail.Job Nothing when the code ended before it started one.
---@param exit_status integer
local function write_records(invocation, job, exit_status)
  local function write(path, text)
    write_text(path, function(put)
      put(text .. "\n")
    end)
  end
  local state = exit_status == DONE and "done" or exit_status == INTERRUPTED and "cancelled" or "failed"
  local status = job and jobs.status_json(job) or ('{"state":"%s"}'):format(state)
  local title = invocation.code or invocation.script
  if invocation.status then write(invocation.status, status) end
  if invocation.trace then write(invocation.trace, job and job:trace() or '{"traceEvents":[]}') end
  if invocation.report then
    write(invocation.report, job and job:report(title) or require("dovetail.report") { title = title, status = status })
  end
end

---@param words string[]
---@return integer exit_status
return function(words)
  local parsed, invocation = pcall(arguments.parse, words)
  if not parsed then return report(errors.wrap(invocation)) end
  local monitor = new_monitor(invocation.quiet)
  local ok, failure = xpcall(run, function(raised)
    return locate(raised, invocation.script)
  end, invocation, monitor)
  monitor.erase()
  local exit_status = core.interrupted() and INTERRUPTED or ok and DONE or report(errors.wrap(failure))
  if monitor.last_job then monitor.last_job:close() end
  if exit_status == WRONG_USAGE then return exit_status end
  local written, problem = pcall(write_records, invocation, monitor.last_job, exit_status)
  return written and exit_status or report(errors.wrap(problem))
end
