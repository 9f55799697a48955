-- TPC-H query 11: the parts that make up most of the value of German suppliers' stock.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q11.lua FOLDER_OF_CSV_TABLES")

local germany = dt.read(folder .. "/nation.csv"):filter("n_name = ?", "GERMANY")
local suppliers = dt.read(folder .. "/supplier.csv")
  :join(germany, { left_on = "s_nationkey", right_on = "n_nationkey", how = "semi" })
local stock = dt.read(folder .. "/partsupp.csv")
  :join(suppliers, { left_on = "ps_suppkey", right_on = "s_suppkey", how = "semi" })
  :group_by("ps_partkey")
  :agg("sum(ps_supplycost * ps_availqty) as value")

return stock
  :join(stock:agg("sum(value) as total"), { how = "cross" })
  :filter("value > total * 0.0001")
  :drop("total")
  :sort("value desc")
