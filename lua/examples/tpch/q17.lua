-- TPC-H query 17: the yearly revenue from unusually small orders of some parts.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q17.lua FOLDER_OF_CSV_TABLES")

local parts = dt.read(folder .. "/part.csv"):filter("p_brand = 'Brand#23' and p_container = 'MED BOX'")
local items = dt.read(folder .. "/lineitem.csv")
  :join(parts, { left_on = "l_partkey", right_on = "p_partkey", how = "semi" })
local averages = items:group_by("l_partkey"):agg("avg(l_quantity) as usual_quantity")

return items
  :join(averages, { on = "l_partkey", where = "l_quantity < 0.2 * usual_quantity" })
  :agg("sum(l_extendedprice) / 7 as avg_yearly")
