-- TPC-H query 14: the percentage of a month's revenue that came from promoted parts.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q14.lua FOLDER_OF_CSV_TABLES")

return dt.read(folder .. "/lineitem.csv")
  :filter("l_shipdate >= date '1995-09-01' and l_shipdate < date '1995-10-01'")
  :join(dt.read(folder .. "/part.csv"), { left_on = "l_partkey", right_on = "p_partkey" })
  :with("l_extendedprice * (1 - l_discount) as revenue")
  :agg("100 * sum(case when p_type like 'PROMO%' then revenue else 0 end) / sum(revenue) as promo_revenue")
