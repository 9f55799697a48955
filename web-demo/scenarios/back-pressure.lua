local dt = require "dovetail"

-- Looks at its rows one at a time, in Lua.
local function consume(rows, emit, partition)
  local count, total = 0, 0
  for row in rows do
    count, total = count + 1, total + row.id
  end
  emit(partition, count, total)
end

return dt.range(160000)
  :repartition(4)
  :map_partitions(consume, {
    schema = "part int64, count int64, total int64",
  })
