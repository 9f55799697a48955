local dt = require "dovetail"

return dt.range(300000)
  :group_by("id % 10 as digit")
  :agg("count(*) as n", "sum(id) as total")
