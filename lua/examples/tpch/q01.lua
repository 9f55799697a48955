-- TPC-H query 1: the amount of business that was billed, shipped and returned.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q01.lua FOLDER_OF_CSV_TABLES")

return dt.read(folder .. "/lineitem.csv")
  :filter("l_shipdate <= date '1998-09-02'")
  :group_by("l_returnflag", "l_linestatus")
  :agg(
    "sum(l_quantity) as sum_qty",
    "sum(l_extendedprice) as sum_base_price",
    "sum(l_extendedprice * (1 - l_discount)) as sum_disc_price",
    "sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) as sum_charge",
    "avg(l_quantity) as avg_qty",
    "avg(l_extendedprice) as avg_price",
    "avg(l_discount) as avg_disc",
    "count(*) as count_order"
  )
  :sort("l_returnflag", "l_linestatus")
