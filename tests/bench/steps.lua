-- dovetail steps.lua EXPRESSION OUTPUT: writes the dataset in steps of 1 ms, as a host's loop would.
-- Prints the CPU time of the longest step in milliseconds, and the number of steps.
local dt = require "dovetail"

local dataset = assert(load("return " .. arg[1], "=case", "t", dt))()
local job = dataset:start { write = arg[2] }
local longest, count = 0, 0
repeat
  local started = os.clock()
  local ended = job:step(1)
  longest, count = math.max(longest, os.clock() - started), count + 1
until ended
job:result()
print(longest * 1000, count)
