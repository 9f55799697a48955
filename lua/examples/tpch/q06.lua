-- TPC-H query 6: the revenue that a year without small discounts would have added.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q06.lua FOLDER_OF_CSV_TABLES")

return dt.read(folder .. "/lineitem.csv")
  :filter("l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'")
  :filter("l_discount between 0.06 - 0.01 and 0.06 + 0.01 and l_quantity < 24")
  :agg("sum(l_extendedprice * l_discount) as revenue")
