-- TPC-H query 7: the value of the goods shipped between France and Germany, by direction and year.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q07.lua FOLDER_OF_CSV_TABLES")

local nations = dt.read(folder .. "/nation.csv"):filter("n_name in ?", { "FRANCE", "GERMANY" })
local suppliers = dt.read(folder .. "/supplier.csv")
  :join(nations, { left_on = "s_nationkey", right_on = "n_nationkey" })
  :select("s_suppkey", "n_name as supp_nation")
local customers = dt.read(folder .. "/customer.csv")
  :join(nations, { left_on = "c_nationkey", right_on = "n_nationkey" })
  :select("c_custkey", "n_name as cust_nation")
local orders = dt.read(folder .. "/orders.csv"):join(customers, { left_on = "o_custkey", right_on = "c_custkey" })

return dt.read(folder .. "/lineitem.csv")
  :filter("l_shipdate between date '1995-01-01' and date '1996-12-31'")
  :join(suppliers, { left_on = "l_suppkey", right_on = "s_suppkey" })
  :join(orders, { left_on = "l_orderkey", right_on = "o_orderkey", where = "supp_nation <> cust_nation" })
  :group_by("supp_nation", "cust_nation", "year(l_shipdate) as l_year")
  :agg("sum(l_extendedprice * (1 - l_discount)) as revenue")
  :sort("supp_nation", "cust_nation", "l_year")
