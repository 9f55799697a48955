local dt = require "dovetail"

-- Any 20,000 of a million rows will do.
return dt.range(1000000)
  :with("id * id as square")
  :repartition(6, "id")
  :limit(20000)
