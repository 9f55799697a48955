-- The names, limits and mistakes of pivot, unpivot, describe, sample, hop and session. Their values are the oracle's.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local column, fails = support.column, support.fails

local TIMES = dt.range(5):select("id", "timestamp '2026-01-01' + id * id * interval 1 second as at")

local function names(dataset)
  local list = {}
  for i, field in ipairs(dataset:schema()) do
    list[i] = field.name
  end
  return list
end

local function at_8mb(code)
  local result = support.shell("dovetail --memory 8MB -e " .. support.quote(code))
  lu.assertEquals(result.status, 0, result.err)
  return result.out
end

function test_a_pivot_names_its_columns_in_the_order_of_the_values()
  lu.assertEquals(names(dt.range(3):pivot { on = "id * 5" }), { "0", "5", "10" })
  local words = dt.from { { k = 1, m = "k" }, { k = 1, m = "" }, { k = 2 }, { k = 1, m = "k_1" } }
  lu.assertEquals(names(words:pivot { on = "m" }), { "k", "(empty)", "k_1", "k_1_1" })
  lu.assertEquals(names(words:pivot { on = "m", agg = "sum(k) as s", values = "k" }), { "k_s" })
  lu.assertEquals(words:filter("k > 2"):pivot({ on = "m" }):collect(), {})
end

function test_a_pivot_goes_by_the_values_of_json()
  local lines = '{"k":[1],"m":1,"x":0.1}\n{"k":[1.0],"m":1.0,"x":0.2}\n{"k":2,"m":"a","x":"3"}\n{"k":2,"m":null}\n'
  local rows = dt.read(support.file("mixed.jsonl", lines), { types = { ["*"] = "json" } })
  local wide = rows:pivot { by = "k", on = "m", agg = "count(x)" }
  lu.assertEquals(names(wide), { "k", "1", "a" })
  lu.assertItemsEquals(column(wide:collect(), "1"), { 0, 2 })
end

function test_a_pivot_reads_its_input_once_however_it_is_used()
  local next_id = 0
  local once = dt.from(function()
    next_id = next_id + 1
    return next_id <= 6 and { k = next_id % 2, m = next_id % 3 } or nil
  end)
  local wide = once:pivot { on = "m" }
  local twice = wide:union(wide):unpivot({ keep = "k" }):pivot { on = "name", agg = "sum(value)" }
  local mapped = twice:map(function(row)
    return { sum = row["0"] + row["1"] + row["2"] }
  end)
  lu.assertEquals(column(mapped:collect(), "sum"), { 6, 6 })
end

function test_a_pivot_sees_a_type_that_widens_late()
  local path = support.file("late.csv", "m,x\n" .. ("a,1\n"):rep(400000) .. "b,0.5\n")
  lu.assertEquals(dt.read(path):pivot({ on = "m", agg = "sum(x)" }):collect(), { { a = 400000, b = 0.5 } })
end

function test_the_widest_pivot_can_be_described_and_turned_back_in_the_least_memory()
  local wide = "range(30000):pivot{by = 'id % 3 as k', on = 'id // 3', agg = 'sum(id)'}"
  lu.assertEquals(at_8mb(wide .. ":unpivot{keep = 'k'}:agg('sum(value) as n')"), "n\n449985000\n")
  lu.assertEquals(at_8mb(wide .. ":describe():agg('sum(\"distinct\") as n')"), "n\n30003\n")
end

function test_describe_cuts_a_long_text_and_takes_no_rows()
  local row = dt.range(1):select("'a' || repeat('é', 200) as s"):describe():collect()[1]
  lu.assertEquals(row.max, "a" .. ("é"):rep(127) .. "...")
  local nothing = { column = "id", type = "int64", count = 0, nulls = 0, distinct = 0, estimated = false }
  lu.assertEquals(dt.range(0):describe():collect(), { nothing })
end

function test_windows_of_nanoseconds()
  local times = dt.from({ { at = "2026-01-01 00:00:01" }, { at = "2026-01-01 00:00:02.000000001" } }, {
    schema = "at timestamp_ns",
  })
  lu.assertEquals(times:session("at", { gap = "1 second" }):distinct("session_start"):count(), 2)
  lu.assertEquals(times:hop("at", { size = "10 seconds", every = "1 ms" }):count(), 20000)
end

function test_each_saves_as_a_plan()
  for _, dataset in ipairs {
    TIMES:pivot { by = "at", on = "id", values = { 4, 1 } },
    TIMES:unpivot { columns = "id" },
    TIMES:describe(),
    TIMES:sample { rows = 2, seed = 3 },
    TIMES:hop("at", { size = "4 seconds", every = "2 seconds" }),
    TIMES:session("at", { gap = "3 seconds" }),
  } do
    lu.assertEquals(dt.load(dataset:plan()):collect(), (dataset:collect()))
  end
end

function test_mistakes()
  for _, case in ipairs {
    { "bad_data", "more than 10000 values", dt.range(10001):pivot { on = "id" } },
    { "bad_option", "12000 new columns", dt.range(6000):pivot { on = "id", agg = { "min(id)", "max(id)" } } },
    { "bad_option", "is there twice", TIMES:pivot { on = "id", values = { 1, "1" } } },
    { "bad_option", "in `values`", TIMES:pivot { on = "id", values = { 1.5 } } },
    { "bad_option", "one expression", TIMES:pivot { on = { "id", "at" } } },
    { "bad_expression", "many values in a group", TIMES:pivot { on = "at", agg = "id" } },
    { "bad_expression", '"at" is timestamp and those before it are int64', TIMES:unpivot {} },
    { "bad_expression", "named twice", TIMES:unpivot { columns = { "id", "id" } } },
    { "bad_expression", 'two columns named "at"', TIMES:unpivot { columns = "id", name = "at" } },
    { "bad_option", "not both", TIMES:unpivot { columns = "id", keep = "at" } },
    { "bad_option", "either", TIMES:sample { rows = 1, fraction = 0.5 } },
    { "bad_option", "86400 windows", TIMES:hop("at", { size = "1 day", every = "1 second" }) },
    { "bad_option", "positive length", TIMES:hop("at", { size = "0 seconds" }) },
    { "bad_expression", "not int64", TIMES:hop("id", { size = "1 day" }) },
    { "bad_option", "`gap` is missing", TIMES:session("at") },
    { "bad_option", "months differ", TIMES:session("at", { gap = "1 month" }) },
  } do
    fails(case[1], function()
      case[3]:collect()
    end, case[2])
  end
end

support.run()
