-- TPC-H query 19: the revenue from three kinds of part that were flown and delivered in person.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q19.lua FOLDER_OF_CSV_TABLES")

local wanted = [[
     (p_brand = 'Brand#12' and p_container in ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
      and l_quantity between 1 and 11 and p_size between 1 and 5)
  or (p_brand = 'Brand#23' and p_container in ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
      and l_quantity between 10 and 20 and p_size between 1 and 10)
  or (p_brand = 'Brand#34' and p_container in ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
      and l_quantity between 20 and 30 and p_size between 1 and 15)
]]

return dt.read(folder .. "/lineitem.csv")
  :filter("l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON'")
  :join(dt.read(folder .. "/part.csv"), { left_on = "l_partkey", right_on = "p_partkey", where = wanted })
  :agg("sum(l_extendedprice * (1 - l_discount)) as revenue")
