local dt = require "dovetail"

local count = 1000000

-- The numbers below a million, out of order.
return dt.range(count)
  :select(
    dt.expr("id * 7919 % ? as key", count),
    "id as position"
  )
  :sort("key")
