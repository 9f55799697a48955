-- TPC-H query 4: how many of a quarter's orders of each priority had a late item.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q04.lua FOLDER_OF_CSV_TABLES")

local late_items = dt.read(folder .. "/lineitem.csv"):filter("l_commitdate < l_receiptdate")

return dt.read(folder .. "/orders.csv")
  :filter("o_orderdate >= date '1993-07-01' and o_orderdate < date '1993-10-01'")
  :join(late_items, { left_on = "o_orderkey", right_on = "l_orderkey", how = "semi" })
  :group_by("o_orderpriority")
  :agg("count(*) as order_count")
  :sort("o_orderpriority")
