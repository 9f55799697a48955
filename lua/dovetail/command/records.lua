-- The files of --status, --trace and --report, which must never take the place of a file that the code uses.
local Engine = require "dovetail.engine"
local arguments = require "dovetail.command.arguments"
local core = require "dovetail.core"
local dt = require "dovetail"
local errors = require "dovetail.errors"
local jobs = require "dovetail.job"
local json = require "dovetail.json"
local write_text = require "dovetail.command.write_text"

---@alias dovetail.RecordKind "trace"|"report"|"status"

---@class dovetail.Outcome
---@field state "done"|"failed"|"cancelled"
---@field message? string

---@class dovetail.Records
---@field package invocation dovetail.Invocation
---@field package paths table<dovetail.RecordKind, string> Those that are still to be written.
---@field package replaces table<dovetail.RecordKind, boolean> False for a stream.
---@field package used table<string, string> What each path that the code uses is to it.
---@field package is_watching boolean
local Records = {}
Records.__index = Records

---@type dovetail.RecordKind[] The status is last, so that it can tell of a failure to write another.
Records.KINDS = { "trace", "report", "status" }

local INPUT = "an input"
local MOST_DEPTH, LINK_DEPTH = 64, 4
local OPENINGS = {
  '^{"state":"done"',
  '^{"state":"failed"',
  '^{"state":"cancelled"',
  '^{"traceEvents":',
  '^{"displayTimeUnit":"ms","otherData":',
  "^<!doctype html>.*<title>Dovetail job</title>",
}

---@param invocation dovetail.Invocation
---@return dovetail.Records
function Records.new(invocation)
  local paths = { trace = invocation.trace, report = invocation.report, status = invocation.status }
  return setmetatable({ invocation = invocation, paths = paths, replaces = {}, used = {}, is_watching = true }, Records)
end

---Whether `read(input)` finds the file, or would once it is written.
---@param input string
---@param file string
---@return boolean
local function is_read_through(input, file)
  local is_glob, handle = input:find("[*?[]"), Engine.choose().handle
  if is_glob and core.glob_has_file(handle, input, file) then return true end
  local folder, name = file:match("^(.-)([^/]*)$")
  if name:find("^[_.]") then return false end
  folder = folder .. "."
  for _ = 1, MOST_DEPTH do
    if core.is_same_file(folder, input) then return true end
    if core.is_same_file(folder, folder .. "/..") then break end
    folder = folder .. "/.."
  end
  -- A link may lead into the folder, or out of it.
  for depth = 1, is_glob and 0 or LINK_DEPTH do
    if core.glob_has_file(handle, input .. ("/*"):rep(depth), file) then return true end
  end
  return false
end

---@param records dovetail.Records
---@param kind dovetail.RecordKind
---@param path string
---@param role string
local function refuse_overlap(records, kind, path, role)
  local own = records.replaces[kind] and records.paths[kind]
  if not own then return end
  if core.is_same_file(own, path) or role == INPUT and is_read_through(path, own) then
    for other, other_path in pairs(records.paths) do
      if core.is_same_file(own, other_path) then records.paths[other] = nil end
    end
    arguments.reject("--%s would replace %s, which is %s; give it a file of its own", kind, own, role)
  end
end

---@param records dovetail.Records
---@param path any A path or a list of them. Whoever it is given to refuses anything else.
---@param role string
local function note_use(records, path, role)
  for _, each in ipairs(type(path) == "table" and path or { path }) do
    if type(each) == "string" and (each ~= "-" or role == INPUT) then
      each = each == "-" and "/dev/stdin" or each
      if records.used[each] ~= INPUT then records.used[each] = role end
      for _, kind in ipairs(Records.KINDS) do
        refuse_overlap(records, kind, each, role)
      end
    end
  end
end

---An error of one of Lua's own functions is to name the script's line, and not this file's.
local function blame_caller(ok, ...)
  if not ok then error((...), 2) end
  return ...
end

---Notes the paths that the code names, before anything is done with them.
---@param records dovetail.Records
local function watch_code(records)
  local function watch(module, name, role, find_paths)
    local original = module[name]
    module[name] = function(...)
      if records.is_watching then note_use(records, find_paths(...), role) end
      if module ~= io then return original(...) end
      return blame_caller(pcall(original, ...))
    end
  end
  local function first(path)
    return path
  end
  watch(dt, "read", INPUT, first)
  watch(dt, "load", INPUT, function(plan)
    local paths = {}
    local is_plan, handle = pcall(core.load, plan)
    for _, node in ipairs(is_plan and json.decode(core.save(handle)).nodes or {}) do
      local path = node.arguments.path
      for _, each in ipairs(type(path) == "table" and path or { path }) do
        paths[#paths + 1] = each
      end
    end
    return paths
  end)
  watch(jobs, "new", "an output", function(_, settings)
    return type(settings) == "table" and settings.write
  end)
  for module, names in pairs { [io] = { "open", "lines", "input", "output" }, [_G] = { "dofile", "loadfile" } } do
    for _, name in ipairs(names) do
      watch(module, name, "opened by the code", first)
    end
  end
end

---Raises if a record cannot be written, or must not be. From then on, so does code that names the same file.
function Records:check()
  local invocation, wanted, problem = self.invocation, self.paths, nil
  if not next(wanted) then return end
  self.paths = {}
  for _, kind in ipairs(Records.KINDS) do
    if wanted[kind] then
      local ok, result = pcall(core.would_replace, Engine.choose().handle, wanted[kind])
      self.paths[kind], self.replaces[kind] = ok and wanted[kind] or nil, ok and result
      problem = problem or not ok and result
    end
  end
  if problem then error(problem) end
  for at, kind in ipairs(Records.KINDS) do
    for earlier = 1, at - 1 do
      local other = Records.KINDS[earlier]
      if self.replaces[other] then refuse_overlap(self, kind, wanted[other], "the file of --" .. other) end
    end
  end
  note_use(self, invocation.script, "the script")
  note_use(self, invocation.output, "the file of --output")
  for _, stream in ipairs { { "stdin", "input" }, { "stdout", "output" }, { "stderr", "error" } } do
    note_use(self, "/dev/" .. stream[1], "standard " .. stream[2])
  end
  watch_code(self)
end

---@param path string
---@return boolean
local function is_empty_or_a_record(path)
  if core.file_size(path) == 0 then return true end
  local lines = dt.lines(path):limit(8):agg("string_agg(line) as text")
  local ok, rows = pcall(lines.collect, lines, { engine = dt.engine { log = "off" } })
  local text = ok and rows[1].text or ""
  for _, opening in ipairs(OPENINGS) do
    if text:find(opening) then return true end
  end
  return false
end

---The job's status, unless that would hide that the code failed after it, or around it.
---@param job? dovetail.Job
---@param outcome dovetail.Outcome
---@return string json
local function status_of(job, outcome)
  local state, rest = (job and jobs.status_json(job) or '{"state":"done"}'):match('^{"state":"(%a+)"(.*)$')
  if state == "failed" or state == "cancelled" then return ('{"state":"%s"%s'):format(state, rest) end
  local message = outcome.message and ',"error":' .. json.encode(outcome.message) or ""
  return ('{"state":"%s"%s%s'):format(outcome.state, message, rest)
end

---@param kind dovetail.RecordKind
---@param job? dovetail.Job Nothing when the code ended before it started one.
---@param outcome dovetail.Outcome
function Records:write(kind, job, outcome)
  local path = self.paths[kind]
  self.is_watching = false
  if not path then return end
  for used, role in pairs(self.used) do
    refuse_overlap(self, kind, used, role) -- A link may lead somewhere only now.
  end
  -- Code that did not reach its end may not have named all of its inputs.
  if outcome.state ~= "done" and self.replaces[kind] and not is_empty_or_a_record(path) then
    local problem = "--%s left %s as it is, since it may be an input; remove it if it is not"
    error(errors.new("io_error", problem:format(kind, path)))
  end
  local text = status_of(job, outcome)
  if kind == "trace" then
    text = job and job:trace() or '{"traceEvents":[]}'
  elseif kind == "report" then
    local title = self.invocation.code or self.invocation.script
    text = job and jobs.report(job, title, text) or require "dovetail.report" { title = title, status = text }
  end
  write_text(path, function(put)
    put(text .. "\n")
  end)
  if path ~= "-" then self.used[path] = "the file of --" .. kind end
end

return Records
