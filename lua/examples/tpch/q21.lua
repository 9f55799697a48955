-- TPC-H query 21: the Saudi suppliers who alone kept an order with several suppliers waiting.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q21.lua FOLDER_OF_CSV_TABLES")

local items = dt.read(folder .. "/lineitem.csv")
local late_items = items:filter("l_receiptdate > l_commitdate")
local finished_orders = dt.read(folder .. "/orders.csv"):filter("o_orderstatus = 'F'")
local saudi_arabia = dt.read(folder .. "/nation.csv"):filter("n_name = ?", "SAUDI ARABIA")
local suppliers = dt.read(folder .. "/supplier.csv")
  :join(saudi_arabia, { left_on = "s_nationkey", right_on = "n_nationkey" })
local from_another_supplier = "left.l_suppkey <> right.l_suppkey"

return late_items
  :join(suppliers, { left_on = "l_suppkey", right_on = "s_suppkey" })
  :join(finished_orders, { left_on = "l_orderkey", right_on = "o_orderkey", how = "semi" })
  :join(items, { on = "l_orderkey", where = from_another_supplier, how = "semi" })
  :join(late_items, { on = "l_orderkey", where = from_another_supplier, how = "anti" })
  :group_by("s_name")
  :agg("count(*) as numwait")
  :sort("numwait desc", "s_name")
  :limit(100)
