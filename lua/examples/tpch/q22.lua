-- TPC-H query 22: well-off customers who have never ordered, by country code.
local dt = require "dovetail"
local folder = assert(arg[1], "usage: dovetail q22.lua FOLDER_OF_CSV_TABLES")

local customers = dt.read(folder .. "/customer.csv")
  :with("substr(c_phone, 1, 2) as cntrycode")
  :filter("cntrycode in ?", { "13", "31", "23", "29", "30", "18", "17" })
local average = customers:filter("c_acctbal > 0"):agg("avg(c_acctbal) as usual_balance")

return customers
  :join(average, { how = "cross" })
  :filter("c_acctbal > usual_balance")
  :join(dt.read(folder .. "/orders.csv"), { left_on = "c_custkey", right_on = "o_custkey", how = "anti" })
  :group_by("cntrycode")
  :agg("count(*) as numcust", "sum(c_acctbal) as totacctbal")
  :sort("cntrycode")
