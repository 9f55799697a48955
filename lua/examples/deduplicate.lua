-- Merges the records of JSON Lines that have the same id: each field keeps its latest value.
--   dovetail lua/examples/deduplicate.lua [FILE] --format jsonl
local dt = require "dovetail"

local SAMPLE = [[
{"id": 1, "name": "Ann", "city": "Oslo"}
{"id": 2, "name": "Bob"}
{"id": 1, "city": "Rome", "tags": ["moved"]}
{"id": 2, "name": "Bob"}
]]

local function sample()
  local bytes = dt.inlet { bytes = true }
  bytes:push(SAMPLE)
  bytes:finish()
  return bytes
end

local function merge(earlier, later)
  for name, value in pairs(later) do
    earlier[name] = value
  end
  return earlier
end

-- To keep each id's first record whole, :distinct("id") is enough.
return dt.read(arg[1] or sample(), { format = "jsonl" }):group_by("id"):reduce(merge):sort("id")
