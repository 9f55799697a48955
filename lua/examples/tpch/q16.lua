-- TPC-H query 16: how many suppliers without complaints offer each kind of part.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q16.lua FOLDER_OF_CSV_TABLES")

local parts = dt.read(folder .. "/part.csv")
  :filter("p_brand <> 'Brand#45' and p_type not like 'MEDIUM POLISHED%'")
  :filter("p_size in ?", { 49, 14, 23, 45, 19, 3, 36, 9 })
local complained_about = dt.read(folder .. "/supplier.csv"):filter("s_comment like '%Customer%Complaints%'")

return dt.read(folder .. "/partsupp.csv")
  :join(complained_about, { left_on = "ps_suppkey", right_on = "s_suppkey", how = "anti" })
  :join(parts, { left_on = "ps_partkey", right_on = "p_partkey" })
  :select("p_brand", "p_type", "p_size", "ps_suppkey")
  :distinct()
  :group_by("p_brand", "p_type", "p_size")
  :agg("count(*) as supplier_cnt")
  :sort("supplier_cnt desc", "p_brand", "p_type", "p_size")
