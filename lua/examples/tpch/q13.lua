-- TPC-H query 13: how many customers have placed each number of orders, none included.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q13.lua FOLDER_OF_CSV_TABLES")

local orders = dt.read(folder .. "/orders.csv"):filter("o_comment not like '%special%requests%'")

return dt.read(folder .. "/customer.csv")
  :join(orders, { left_on = "c_custkey", right_on = "o_custkey", how = "left" })
  :group_by("c_custkey")
  :agg("count(o_orderkey) as c_count")
  :group_by("c_count")
  :agg("count(*) as custdist")
  :sort("custdist desc", "c_count desc")
