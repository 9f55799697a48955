-- TPC-H query 18: the customers who have placed very large orders.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q18.lua FOLDER_OF_CSV_TABLES")

local large_orders = dt.read(folder .. "/lineitem.csv")
  :group_by("l_orderkey")
  :agg("sum(l_quantity) as quantity")
  :filter("quantity > ?", 300)

return dt.read(folder .. "/orders.csv")
  :join(large_orders, { left_on = "o_orderkey", right_on = "l_orderkey" })
  :join(dt.read(folder .. "/customer.csv"), { left_on = "o_custkey", right_on = "c_custkey" })
  :select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", [[quantity as "sum(l_quantity)"]])
  :sort("o_totalprice desc", "o_orderdate")
  :limit(100)
