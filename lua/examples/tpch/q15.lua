-- TPC-H query 15: the supplier with the most revenue in a quarter.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q15.lua FOLDER_OF_CSV_TABLES")

-- Sums of floats are rounded, so that the two uses of them compare equal.
local revenues = dt.read(folder .. "/lineitem.csv")
  :filter("l_shipdate >= date '1996-01-01' and l_shipdate < date '1996-04-01'")
  :group_by("l_suppkey")
  :agg("round(sum(l_extendedprice * (1 - l_discount)), 4) as total_revenue")
local best = revenues:join(revenues:agg("max(total_revenue) as total_revenue"), { on = "total_revenue" })

return dt.read(folder .. "/supplier.csv")
  :join(best, { left_on = "s_suppkey", right_on = "l_suppkey" })
  :select("s_suppkey", "s_name", "s_address", "s_phone", "total_revenue")
  :sort("s_suppkey")
