-- TPC-H query 3: the ten most valuable orders that had not been shipped on a given day.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q03.lua FOLDER_OF_CSV_TABLES")

local customers = dt.read(folder .. "/customer.csv"):filter("c_mktsegment = ?", "BUILDING")
local orders = dt.read(folder .. "/orders.csv")
  :filter("o_orderdate < date '1995-03-15'")
  :join(customers, { left_on = "o_custkey", right_on = "c_custkey" })

return dt.read(folder .. "/lineitem.csv")
  :filter("l_shipdate > date '1995-03-15'")
  :join(orders, { left_on = "l_orderkey", right_on = "o_orderkey" })
  :group_by("l_orderkey", "o_orderdate", "o_shippriority")
  :agg("sum(l_extendedprice * (1 - l_discount)) as revenue")
  :select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
  :sort("revenue desc", "o_orderdate")
  :limit(10)
