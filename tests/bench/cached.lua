-- dovetail cached.lua QUERY OUTPUT CHECK INPUT...: caches the inputs as `a` and `b`, and prints the CPU seconds that
-- QUERY takes from there to batches. With CHECK "checked", it then writes the answer.
local core = require "dovetail.core"
local dt = require "dovetail"
local jobs = require "dovetail.job"

local query, output, check = ...
local tables = {}
for index, path in ipairs { select(4, ...) } do
  local rows = dt.read(path):cache()
  rows:count()
  tables[("ab"):sub(index, index)] = rows
end

local answer = assert(load("return " .. query, "=query", "t", tables))()
local started = os.clock()
local job = answer:start { stream = true }
for batch in jobs.await_batch, job do
  core.free(batch)
end
print(os.clock() - started)
if check == "checked" then answer:write(output) end
