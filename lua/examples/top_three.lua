-- The three dearest trips of each city. The function reads three rows of a group, and the rest are skipped.
--   dovetail lua/examples/top_three.lua [FILE]    with the columns city and fare
local dt = require "dovetail"

local function first_three(_, trips, emit)
  for place = 1, 3 do
    local trip = trips()
    if not trip then return end
    trip.place = place
    emit(trip)
  end
end

local trips = arg[1] and dt.read(arg[1])
  or dt.range(1000):with("case when id % 3 = 0 then 'Oslo' else 'Rome' end as city", "id * 37 % 1000 as fare")

return trips
  :group_by("city")
  :map_groups(first_three, { sort = "fare desc", schema = "place int64, *" })
  :sort("city", "place")
