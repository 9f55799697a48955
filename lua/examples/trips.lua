-- Makes a small file of taxi trips, trips.csv, and sums it up by city. A trips.csv that exists is used as it is.
--   dovetail lua/examples/trips.lua
local dt = require "dovetail"

local CITIES = { "Lisbon", "Oslo", "Kyoto", "Quito", "Lisbon", "Oslo", "Lisbon" }

local function make_trips(emit)
  for id = 1, 1000 do
    local km = 1 + id * 37 % 23
    local day = ("2026-01-%02d"):format(1 + id * 11 % 31)
    emit(id, day, CITIES[1 + id * id % 11 % #CITIES], km, 3 + km * 1.25)
  end
end

local existing = io.open("trips.csv")
if existing then
  existing:close()
else
  dt.generate(make_trips, { schema = "id int64, day date, city text, km int64, fare float64" }):write("trips.csv")
end

return dt.read("trips.csv")
  :group_by("city")
  :agg("count(*) as trips", "sum(fare) as total", "max(km) as longest_km")
  :sort("total desc")
