-- TPC-H query 20: the Canadian suppliers who stock more of some part than half of a year's sales.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q20.lua FOLDER_OF_CSV_TABLES")

local parts = dt.read(folder .. "/part.csv"):filter("p_name like 'forest%'")
local sales = dt.read(folder .. "/lineitem.csv")
  :filter("l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'")
  :group_by("l_partkey", "l_suppkey")
  :agg("sum(l_quantity) as sold")
local surpluses = dt.read(folder .. "/partsupp.csv")
  :join(parts, { left_on = "ps_partkey", right_on = "p_partkey", how = "semi" })
  :join(sales, {
    left_on = { "ps_partkey", "ps_suppkey" },
    right_on = { "l_partkey", "l_suppkey" },
    where = "ps_availqty > 0.5 * sold",
  })
local canada = dt.read(folder .. "/nation.csv"):filter("n_name = ?", "CANADA")

return dt.read(folder .. "/supplier.csv")
  :join(canada, { left_on = "s_nationkey", right_on = "n_nationkey", how = "semi" })
  :join(surpluses, { left_on = "s_suppkey", right_on = "ps_suppkey", how = "semi" })
  :select("s_name", "s_address")
  :sort("s_name")
