-- TPC-H query 8: Brazil's share of the American market for one type of part, by year.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q08.lua FOLDER_OF_CSV_TABLES")

local region = dt.read(folder .. "/region.csv"):filter("r_name = ?", "AMERICA")
local america = dt.read(folder .. "/nation.csv"):join(region, { left_on = "n_regionkey", right_on = "r_regionkey" })
local customers = dt.read(folder .. "/customer.csv")
  :join(america, { left_on = "c_nationkey", right_on = "n_nationkey", how = "semi" })
local orders = dt.read(folder .. "/orders.csv")
  :filter("o_orderdate between date '1995-01-01' and date '1996-12-31'")
  :join(customers, { left_on = "o_custkey", right_on = "c_custkey", how = "semi" })
local parts = dt.read(folder .. "/part.csv"):filter("p_type = ?", "ECONOMY ANODIZED STEEL")
local suppliers = dt.read(folder .. "/supplier.csv")
  :join(dt.read(folder .. "/nation.csv"), { left_on = "s_nationkey", right_on = "n_nationkey" })

return dt.read(folder .. "/lineitem.csv")
  :join(parts, { left_on = "l_partkey", right_on = "p_partkey", how = "semi" })
  :join(orders, { left_on = "l_orderkey", right_on = "o_orderkey" })
  :join(suppliers, { left_on = "l_suppkey", right_on = "s_suppkey" })
  :with("l_extendedprice * (1 - l_discount) as volume")
  :group_by("year(o_orderdate) as o_year")
  :agg("sum(case when n_name = 'BRAZIL' then volume else 0 end) / sum(volume) as mkt_share")
  :sort("o_year")
