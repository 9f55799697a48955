-- TPC-H query 5: each Asian nation's revenue from sales within its own borders.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q05.lua FOLDER_OF_CSV_TABLES")

local region = dt.read(folder .. "/region.csv"):filter("r_name = ?", "ASIA")
local asia = dt.read(folder .. "/nation.csv"):join(region, { left_on = "n_regionkey", right_on = "r_regionkey" })
local suppliers = dt.read(folder .. "/supplier.csv"):join(asia, { left_on = "s_nationkey", right_on = "n_nationkey" })
local orders = dt.read(folder .. "/orders.csv")
  :filter("o_orderdate >= date '1994-01-01' and o_orderdate < date '1995-01-01'")
  :join(dt.read(folder .. "/customer.csv"), { left_on = "o_custkey", right_on = "c_custkey" })

return dt.read(folder .. "/lineitem.csv")
  :join(orders, { left_on = "l_orderkey", right_on = "o_orderkey" })
  :join(suppliers, { left_on = { "l_suppkey", "c_nationkey" }, right_on = { "s_suppkey", "s_nationkey" } })
  :group_by("n_name")
  :agg("sum(l_extendedprice * (1 - l_discount)) as revenue")
  :sort("revenue desc")
