local dt = require "dovetail"

local users = dt.range(100000)
  :select("id as user", "id % 5 as price")

-- Four clicks in five are by user 7.
local clicks = dt.range(500000):select(
  "if(id % 5 > 0, 7, id // 5) as user"
)

return users
  :join(clicks, { on = "user" })
  :agg("count(*) as clicks", "sum(price) as total")
