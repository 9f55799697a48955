-- dovetail transports.lua QUERY INPUT OUTPUT GOAL ROLE: repartitions cached rows by the key of QUERY, a group_by.
-- GOAL is "answer", to write the groups, or "first-row", to take the first repartitioned row and stop.
-- ROLE is "channel", "file", "none" for no repartition at all, or "send" and "receive" for the ends of a pipe.
-- Prints on standard error the job's CPU seconds, and its start and end by the system's clock in milliseconds.
local core = require "dovetail.core"
local dt = require "dovetail"

local PARTITIONS = 8
local query, input, output, goal, role = ...
local SETTINGS = {
  channel = { mode = "pipelined" },
  receive = { mode = "pipelined" },
  none = { mode = "pipelined" },
  file = { mode = "staged", shuffle_to_disk = true, adaptive = false },
}

local function grouped(rows)
  return assert(load("return " .. query, "=query", "t", { rows = rows }))()
end

-- Only the columns that the query names, since a sender cannot know which ones its receiver drops.
local function cached_rows()
  local names = {}
  for _, column in ipairs(dt.read(input):schema()) do
    if query:find(column.name, 1, true) then names[#names + 1] = column.name end
  end
  local rows = dt.read(input):select(table.unpack(names)):cache()
  rows:count()
  return role == "none" and rows or rows:repartition(PARTITIONS, query:match('group_by%("(%w+)"'))
end

local function take_first_row(rows)
  local job = rows:start(SETTINGS[role])
  repeat
    if select(2, job:step(0.1)) == "input" then core.sleep(job.handle, 100) end
  until job:poll()
end

local rows = role == "receive" and dt.read("-", { format = "dvt" }) or cached_rows()
local started_cpu, started_ms = os.clock(), core.clock()
if role == "send" then
  core.survive_closed_pipes()
  local sent, failure = pcall(rows.write, rows, "-", { format = "dvt" })
  if not sent and goal == "answer" then error(failure) end
elseif goal == "answer" then
  grouped(rows):write(output, SETTINGS[role])
else
  take_first_row(rows)
end
io.stderr:write(os.clock() - started_cpu, " ", started_ms, " ", core.clock(), "\n")
