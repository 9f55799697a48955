-- A function that costs far more than its rows do. Prints the sum of the Collatz step counts of 1 to arg[1].
local dt = require "dovetail"
local floor = math.floor

local function count_steps(row, emit)
  local n, steps = row.id + 1, 0
  while n > 1 do
    n, steps = n % 2 == 0 and floor(n / 2) or 3 * n + 1, steps + 1
  end
  emit(steps)
end

local steps = dt.range(tonumber(arg[1])):flat_map(count_steps, { schema = "steps int64" })
print(steps:agg("sum(steps) as total"):collect()[1].total)
