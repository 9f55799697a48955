local dt = require "dovetail"

local cities = "Accra Bern Cairo Delhi Hanoi Kyoto"
  .. " Lima Oslo Paris Pune Quito Riga"
local city = "split_part(?, ' ', 1 + id % 12) as city"

-- Every task starts with trips of every city.
local trips = dt.range(300000)
  :with(dt.expr(city, cities))
  :select("city", "5 + id % 7 as fare")

-- To be added up, a city's trips must meet.
return trips
  :group_by("city")
  :agg("count(*) as trips", "sum(fare) as total")
