-- The driver's side of running functions elsewhere: how a Lua worker starts, and what a job sends to it.
local errors = require "dovetail.errors"

local dispatch = {}

---The program that runs this script, if it is a stand-alone Lua and not a host such as an editor.
---@return string
local function find_interpreter()
  local words, first = rawget(_G, "arg"), 0
  while type(words) == "table" and words[first - 1] do
    first = first - 1
  end
  local program = type(words) == "table" and words[first]
  if type(program) == "string" and ("/" .. program):find("/lua[%w.-]*$") then return program end
  return jit and "luajit" or "lua" .. _VERSION:match("[%d.]+")
end

local interpreter = find_interpreter() -- Now, since the command replaces `arg`.

local function quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

---@return string command The default of `udf.command`.
function dispatch.worker_command()
  local code = 'package.path, package.cpath = %q, %q; require("dovetail.worker").serve()'
  return ("exec %s -e %s"):format(quote(interpreter), quote(code:format(package.path, package.cpath)))
end

---Packs a dataset's functions as they are now, for the job option `payloads`.
---@param dispatcher string
---@param sources table<any, table>
---@return table<string, string>? payloads By handle.
function dispatch.payloads(dispatcher, sources)
  local payloads = {}
  for handle, source in pairs(sources) do
    if type(source.fn) == "function" and dispatcher == "process" then
      payloads[tostring(handle)] = require("dovetail.pack").dump(source.verb, source.fn)
    elseif type(source.fn) == "function" and dispatcher == "plugin" then
      errors.misuse("%s: a plug-in cannot run a Lua function; give the name of one of its own", source.verb)
    elseif type(source.fn) == "string" and dispatcher == "host" then
      errors.misuse(
        '%s takes a function, not a string, unless `udf.dispatcher` names something that knows "%s"',
        source.verb,
        source.fn
      )
    end
  end
  return next(payloads) and payloads
end

---Parts the traceback from the message of an error that a worker sent.
---@param failure dovetail.Error
function dispatch.split_traceback(failure)
  local message, traceback = failure.message:match("^(.-)\n(stack traceback:.*)$")
  if message then
    failure.message, failure.traceback = message, traceback
  end
end

return dispatch
