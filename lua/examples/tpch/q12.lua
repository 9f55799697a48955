-- TPC-H query 12: whether cheap ways of shipping make urgent orders late.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q12.lua FOLDER_OF_CSV_TABLES")

return dt.read(folder .. "/lineitem.csv")
  :filter("l_shipmode in ?", { "MAIL", "SHIP" })
  :filter("l_shipdate < l_commitdate and l_commitdate < l_receiptdate")
  :filter("l_receiptdate >= date '1994-01-01' and l_receiptdate < date '1995-01-01'")
  :join(dt.read(folder .. "/orders.csv"), { left_on = "l_orderkey", right_on = "o_orderkey" })
  :with("o_orderpriority in ('1-URGENT', '2-HIGH') as is_urgent")
  :group_by("l_shipmode")
  :agg(
    "count(*) filter (where is_urgent) as high_line_count",
    "count(*) filter (where not is_urgent) as low_line_count"
  )
  :sort("l_shipmode")
