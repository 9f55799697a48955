-- TPC-H query 2: the cheapest European supplier of each brass part of one size.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q02.lua FOLDER_OF_CSV_TABLES")

local parts = dt.read(folder .. "/part.csv"):filter("p_size = 15 and p_type like '%BRASS'")
local region = dt.read(folder .. "/region.csv"):filter("r_name = ?", "EUROPE")
local europe = dt.read(folder .. "/nation.csv"):join(region, { left_on = "n_regionkey", right_on = "r_regionkey" })
local suppliers = dt.read(folder .. "/supplier.csv"):join(europe, { left_on = "s_nationkey", right_on = "n_nationkey" })
local offers = dt.read(folder .. "/partsupp.csv")
  :join(parts, { left_on = "ps_partkey", right_on = "p_partkey" })
  :join(suppliers, { left_on = "ps_suppkey", right_on = "s_suppkey" })
local best_prices = offers:group_by("p_partkey"):agg("min(ps_supplycost) as ps_supplycost")

return offers
  :join(best_prices, { on = { "p_partkey", "ps_supplycost" } })
  :select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment")
  :sort("s_acctbal desc", "n_name", "s_name", "p_partkey")
  :limit(100)
