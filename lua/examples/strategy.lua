-- Chooses each job's mode by the size of its input: quick first rows for a small job, stages for a large one.
--   dovetail lua/examples/strategy.lua
local dt = require "dovetail"

dt.strategy("by_size", function(job)
  if not job.input_bytes then return "pipelined", "the input has no known size, so it may be a trickle" end
  if job.input_bytes > job.memory / 4 then return "staged", "the input is over a quarter of the memory" end
  return "pipelined", "the input is small"
end)
dt.configure { memory = "16MB", strategy = "by_size" }

for _, count in ipairs { 1000, 1000000 } do
  local _, status = dt.range(count):group_by("id % 10"):agg("count(*)"):collect()
  print(("%d rows ran %s, because %s"):format(count, status.mode, status.reason))
end
