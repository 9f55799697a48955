-- dovetail steps.lua EXPRESSION OUTPUT: writes the dataset in steps of 1 ms, as a host's loop would.
-- Prints its CPU seconds, the CPU time of the longest step in milliseconds, and the number of steps. Then the floor:
-- the longest of as many steps that only read the clock.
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
local stepped_seconds = os.clock()

local floor = 0
for _ = 1, count do
  local started, spent = os.clock(), 0
  while spent < 0.001 do
    spent = os.clock() - started
  end
  floor = math.max(floor, spent)
end
print(stepped_seconds, longest * 1000, count, floor * 1000)
