-- TPC-H query 9: the profit on green parts, by the supplier's nation and year.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q09.lua FOLDER_OF_CSV_TABLES")

local parts = dt.read(folder .. "/part.csv"):filter("p_name like '%green%'")
local suppliers = dt.read(folder .. "/supplier.csv")
  :join(dt.read(folder .. "/nation.csv"), { left_on = "s_nationkey", right_on = "n_nationkey" })
local offers = dt.read(folder .. "/partsupp.csv")
  :join(parts, { left_on = "ps_partkey", right_on = "p_partkey", how = "semi" })
  :join(suppliers, { left_on = "ps_suppkey", right_on = "s_suppkey" })

return dt.read(folder .. "/lineitem.csv")
  :join(offers, { left_on = { "l_partkey", "l_suppkey" }, right_on = { "ps_partkey", "ps_suppkey" } })
  :join(dt.read(folder .. "/orders.csv"), { left_on = "l_orderkey", right_on = "o_orderkey" })
  :group_by("n_name as nation", "year(o_orderdate) as o_year")
  :agg("sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity) as sum_profit")
  :sort("nation", "o_year desc")
