-- The `dovetail` command: runs a script or an expression, and presents what it returns.
-- A signal raises "interrupted!" at the next Lua instruction: within one slice of a job.
local Engine = require "dovetail.engine"
local Records = require "dovetail.command.records"
local arguments = require "dovetail.command.arguments"
local core = require "dovetail.core"
local datasets = require "dovetail.dataset"
local dt = require "dovetail"
local errors = require "dovetail.errors"
local jobs = require "dovetail.job"
local json = require "dovetail.json"
local new_monitor = require "dovetail.command.monitor"
local options = require "dovetail.options"
local write_text = require "dovetail.command.write_text"

local DONE, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130
local TERMINAL_ROWS = 40
local STDOUT, STDERR = 1, 2
local exit = os.exit
local unpack = table.unpack or rawget(_G, "unpack")

local function print_text(text)
  if core.terminal_width(STDOUT) then text = core.escape(text) end
  io.stdout:write(text, text:sub(-1) == "\n" and "" or "\n")
end

local function flush_output()
  local _, problem = io.stdout:flush()
  local is_lost = core.has_lost_output() and io.stdout:seek() -- A pipe's reader may leave early.
  problem = problem or is_lost and "some of it was lost; check the free space and `ulimit -f`"
  if problem then error(errors.new("io_error", "cannot write standard output: " .. problem)) end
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

local function load_script(path)
  if arguments.looks_like_data(path, "lua") or path:lower():find("%.gz$") or path:lower():find("%.zst$") then
    arguments.reject("%s is data, not a script; to look at it, run dovetail -e 'read(%q)'", path, path)
  end
  local chunk, problem = loadfile(path ~= "-" and path or nil, "t")
  if problem and (problem:find("^cannot open") or problem:find("^cannot read")) then arguments.reject("%s", problem) end
  return chunk or error(problem, 0)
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
  if monitor.last_job and value and rawequal(value, monitor.last_job.schema) and core.terminal_width(STDOUT) then
    return dt.from(value, { schema = "name text, type text" }):show(math.huge)
  end
  local is_receipt = monitor.last_job and rawequal(value, monitor.last_job.receipt)
  if value ~= nil and not is_receipt then
    print_text(type(value) == "table" and json.encode(value) or tostring(value))
  end
end

---@param invocation dovetail.Invocation
---@param monitor dovetail.CommandMonitor
---@param records dovetail.Records
local function run(invocation, monitor, records)
  records:check()
  if not invocation.code and not invocation.script then arguments.reject("give a script, or code after -e") end
  configure(invocation, monitor)
  local chunk = invocation.code and load_code(invocation.code) or load_script(invocation.script)
  _G.arg = { [0] = invocation.script or "-e", unpack(invocation.script_arguments) }
  present(chunk(unpack(invocation.script_arguments)), invocation, monitor)
  flush_output()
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
  local name = require("dovetail.terminal").takes_color(STDERR) and "\27[1;31mdovetail:\27[0m" or "dovetail:"
  io.stdout:flush()
  io.stderr:write(name, " ", core.escape(failure.message), "\n")
  if failure.code ~= "usage" then return FAILED end
  io.stderr:write("Try dovetail --help for examples.\n")
  return WRONG_USAGE
end

---Writes the records, and ends the process. Closing the state has any job that is still live remove its unfinished
---output, and then has the process die of the signal, if one came.
---@param monitor dovetail.CommandMonitor
---@param records dovetail.Records
---@param exit_status integer
---@param message? string Why it failed.
local function finish(monitor, records, exit_status, message)
  monitor.erase()
  if core.interrupted() then
    exit_status, message = INTERRUPTED, "the command was interrupted"
  end
  if monitor.last_job then monitor.last_job:close() end
  for _, kind in ipairs(Records.KINDS) do
    local state = exit_status == DONE and "done" or exit_status == INTERRUPTED and "cancelled" or "failed"
    local outcome = { state = state, message = exit_status ~= DONE and message or nil }
    local written, problem = pcall(records.write, records, kind, monitor.last_job, outcome)
    if not written then
      local status = report(errors.wrap(problem))
      if exit_status == DONE then
        exit_status, message = status, tostring(problem)
      end
    end
  end
  exit(exit_status, true)
end

---Never returns.
---@param words string[]
return function(words)
  local parsed, invocation = pcall(arguments.parse, words)
  if not parsed then exit(report(errors.wrap(invocation)), true) end
  if invocation.help or invocation.version then
    io.stdout:write(invocation.help and arguments.help() or ("dovetail %s\n"):format(dt.version))
    exit(DONE, true)
  end
  local monitor, records = new_monitor(invocation.quiet), Records.new(invocation)
  rawset(os, "exit", function(code)
    local exit_status = (code == nil or code == true) and DONE or code == false and FAILED or code
    errors.expect(tonumber(exit_status), "os.exit", "a number or a boolean", code)
    if exit_status == DONE then flush_output() end
    core.defer_interrupts()
    finish(monitor, records, exit_status, ("the code called os.exit(%s)"):format(tostring(code)))
  end)
  local ok, raised = xpcall(function()
    run(invocation, monitor, records)
    core.defer_interrupts()
  end, function(raised)
    core.defer_interrupts()
    return locate(raised, invocation.script)
  end)
  if ok or core.interrupted() then finish(monitor, records, DONE) end
  monitor.erase()
  local failure = errors.wrap(raised)
  finish(monitor, records, report(failure), failure.message)
end
