-- The benchmark's scripts use the package's insides, so a change there can break them unseen. Only their answers count.
local lu = require "luaunit"
local support = require "support"

local QUERY = ':group_by("city"):agg("sum(fare) as total"):sort("city")'
local TOTALS = "city,total\nLima,3\nOslo,24\n"

support.file("trips.csv", "city,fare\nOslo,10\nLima,3\nOslo,14\n")

local function command(script, ...)
  local words = { "dovetail", support.quote(support.root .. "/tests/bench/" .. script) }
  for _, word in ipairs { ... } do
    words[#words + 1] = support.quote(word)
  end
  return table.concat(words, " ")
end

local function answer_of(code)
  local run = support.shell("set -o pipefail; rm -f answer.csv; " .. code)
  lu.assertEquals(run.status, 0, run.err)
  return support.read(support.path("answer.csv"))
end

function test_a_query_on_cached_rows()
  lu.assertEquals(answer_of(command("cached.lua", "a" .. QUERY, "answer.csv", "checked", "trips.csv")), TOTALS)
end

function test_a_stepped_job()
  lu.assertEquals(answer_of(command("steps.lua", 'read("trips.csv")' .. QUERY, "answer.csv")), TOTALS)
end

function test_each_transport()
  local function as(role, goal)
    return command("transports.lua", "rows" .. QUERY, "trips.csv", "answer.csv", goal, role)
  end
  for _, goal in ipairs { "answer", "first-row" } do
    for _, code in ipairs { as("channel", goal), as("file", goal), as("send", goal) .. " | " .. as("receive", goal) } do
      lu.assertEquals(answer_of(code), goal == "answer" and TOTALS or nil)
    end
  end
end

support.run()
