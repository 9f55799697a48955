local dt = require "dovetail"

return dt.range(200000)
  :select("id % 50000 as user", "id % 7 as spent")
  :group_by("user")
  :agg("sum(spent) as total")
  :sort("total desc", "user")
