-- TPC-H query 10: the twenty customers whose returns cost the most revenue in a quarter.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q10.lua FOLDER_OF_CSV_TABLES")

local orders = dt.read(folder .. "/orders.csv")
  :filter("o_orderdate >= date '1993-10-01' and o_orderdate < date '1994-01-01'")
local losses = dt.read(folder .. "/lineitem.csv")
  :filter("l_returnflag = 'R'")
  :join(orders, { left_on = "l_orderkey", right_on = "o_orderkey" })
  :group_by("o_custkey")
  :agg("sum(l_extendedprice * (1 - l_discount)) as revenue")

return dt.read(folder .. "/customer.csv")
  :join(losses, { left_on = "c_custkey", right_on = "o_custkey" })
  :join(dt.read(folder .. "/nation.csv"), { left_on = "c_nationkey", right_on = "n_nationkey" })
  :select("c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment")
  :sort("revenue desc")
  :limit(20)
