-- Each verb, against the same work done in plain Lua.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local column, fails = support.column, support.fails

local sales = {}
for i = 1, 3000 do
  sales[i] = { id = i, shop = "shop " .. i * 7 % 11, amount = i * 37 % 101 }
end

local function keep(test)
  local rows = {}
  for _, row in ipairs(sales) do
    if test(row) then rows[#rows + 1] = row end
  end
  return rows
end

function test_filter_and_limit_keep_the_order()
  local expected = keep(function(row)
    return row.amount > 90
  end)
  local filtered = dt.from(sales):filter("amount > ?", 90)
  lu.assertEquals(filtered:collect(), expected)
  lu.assertEquals(filtered:limit(2):collect(), { expected[1], expected[2] })
  lu.assertEquals(filtered:limit(0):collect(), {})
end

function test_select_with_drop_and_rename_shape_the_columns()
  local shaped = dt.from(sales):with("amount * 2 as twice"):drop("shop"):rename { id = "key" }:limit(1)
  lu.assertEquals(shaped:collect(), { { key = 1, amount = 37, twice = 74 } })
  lu.assertEquals(column(shaped:select { "twice", "key" }:schema(), "name"), { "twice", "key" })
end

function test_group_by_is_the_same_for_any_partitions_and_batch_size()
  local groups, expected = {}, {}
  for _, row in ipairs(sales) do
    local group = groups[row.shop] or { shop = row.shop, n = 0, total = 0 }
    if group.n == 0 then expected[#expected + 1] = group end
    groups[row.shop], group.n, group.total = group, group.n + 1, group.total + row.amount
  end
  table.sort(expected, function(a, b)
    return a.shop < b.shop
  end)
  local totals = dt.from(sales):group_by("shop"):agg("count(*) as n", "sum(amount) as total"):sort("shop")
  for _, partitions in ipairs { 1, 7, 200 } do
    for _, batch_size in ipairs { 1, 1024 } do
      lu.assertEquals(totals:collect { partitions = partitions, batch_size = batch_size }, expected)
    end
  end
end

function test_agg_alone_and_count_see_every_row()
  lu.assertEquals(dt.range(1000):agg("sum(id) as total", "max(id) as top"):collect(), { { total = 499500, top = 999 } })
  lu.assertEquals(dt.range(0):count(), 0)
end

function test_sort_is_stable()
  local expected = keep(function()
    return true
  end)
  table.sort(expected, function(a, b)
    if a.amount ~= b.amount then return a.amount > b.amount end
    return a.id < b.id
  end)
  lu.assertEquals(column(dt.from(sales):sort("amount desc"):collect(), "id"), column(expected, "id"))
end

function test_repartition_and_coalesce_lose_no_row()
  local moved = dt.from(sales):repartition(7, "shop"):repartition(3):coalesce(2)
  lu.assertEquals(moved:sort("id"):collect(), sales)
end

function test_coalesce_keeps_the_order()
  lu.assertEquals(dt.from(sales):coalesce(1):collect(), sales)
end

function test_an_option_that_would_do_nothing_is_refused()
  fails("bad_option", function()
    dt.from(sales):coalesce(1, { mode = "staged" })
  end, "mode")
  fails("bad_option", function()
    dt.from(sales):collect { partition_by = "shop" }
  end, "`partition_by` is an option of `write`")
  fails("bad_option", function()
    dt.from(sales):write(support.path("out.csv"), { keep_keys = false })
  end, "`keep_keys`")
end

function test_distinct_keeps_the_first_row_of_each_key()
  local seen = {}
  local expected = keep(function(row)
    local is_new = not seen[row.shop]
    seen[row.shop] = true
    return is_new
  end)
  lu.assertEquals(dt.from(sales):distinct("shop"):sort("id"):collect(), expected)
  lu.assertEquals(dt.from(sales):select("amount"):distinct():count(), 101)
end

function test_join_and_union_serve_both_inputs()
  local towns = dt.from { { shop = "shop 3", town = "Ely" }, { shop = "shop 99", town = "Rye" } }
  local expected = keep(function(row)
    return row.shop == "shop 3"
  end)
  local joined = dt.from(sales):join(towns, { on = "shop" }):sort("id"):collect()
  lu.assertEquals(column(joined, "id"), column(expected, "id"))
  lu.assertEquals(joined[1].town, "Ely")
  lu.assertEquals(towns:union(towns):count(), 4)
end

function test_join_options_reach_the_core()
  local left, right = dt.range(3), dt.range(2):with("id + 10 as other")
  local joined = left:join(right, { on = { "id" }, how = "left", where = dt.expr("right.other > ?", 10) })
  lu.assertEquals(joined:sort("id"):collect(), { { id = 0 }, { id = 1, other = 11 }, { id = 2 } })
end

function test_intersect_and_except_drop_duplicates_unless_told()
  local twice, once = dt.range(3):union(dt.range(3)), dt.range(2)
  lu.assertEquals(column(twice:intersect(once):sort("id"):collect(), "id"), { 0, 1 })
  lu.assertEquals(column(twice:except(once):collect(), "id"), { 2 })
  lu.assertEquals(column(twice:except(once, { all = true }):sort("id"):collect(), "id"), { 0, 1, 2, 2 })
end

function test_a_sample_repeats_for_its_seed()
  local picked = dt.range(10000):sample(0.1, 7):collect()
  lu.assertAlmostEquals(#picked, 1000, 150)
  lu.assertEquals(dt.range(10000):sample(0.1, 7):collect(), picked)
  lu.assertNotEquals(dt.range(10000):sample(0.1, 8):collect(), picked)
end

function test_partitions_by_range_may_be_sorted_within()
  local sorted = dt.from(sales):repartition_by_range(1, "id", { mode = "staged" }):sort_within("id desc"):collect()
  lu.assertEquals({ #sorted, sorted[1], sorted[#sales] }, { #sales, sales[#sales], sales[1] })
end

function test_explain_names_the_steps()
  lu.assertStrIContains(dt.range(10):filter("id > 3"):explain(), "id > 3")
end

function test_a_wrong_call_says_what_was_expected()
  local numbers = dt.range(3)
  for _, case in ipairs {
    { "misuse", "with a colon", numbers.filter, "id > 1" },
    { "misuse", ":agg(...) before :count", numbers:group_by("id").count },
    { "misuse", "a count", numbers.limit, numbers },
    { "misuse", "it is called group_by", numbers.groupBy, numbers, "id" },
    { "misuse", "it is called distinct", numbers.drop_duplicates, numbers },
    { "misuse", "it is called read", dt.read_csv, "a.csv" },
    { "misuse", '"id * 2 as twice"', numbers.with, numbers, { twice = "id * 2" } },
    { "bad_expression", '"id * 2 as id"', numbers.collect, numbers:with("id = id * 2") },
    { "bad_expression", "x is null", numbers.collect, numbers:filter("id = nil") },
    { "bad_expression", '"total desc"', numbers.collect, numbers:sort("id", "desc") },
    { "bad_expression", "with ||", numbers.collect, numbers:select("id .. id") },
    { "bad_expression", "single quotes", numbers.collect, numbers:filter("date '2026-01-01' > 2026-01-01") },
    { "misuse", "another dataset", numbers.join, numbers, "other.csv" },
    { "misuse", "names or expressions", numbers.select, numbers, nil, "id" },
    { "misuse", "a list of rows", dt.from, { a = 1 } },
    { "misuse", "a path", dt.read },
    { "bad_option", '"delimiter"', dt.read, "a.csv", { delimeter = ";" } },
    { "bad_option", '"partitions"', numbers.collect, numbers, { partitons = 2 } },
    { "bad_option", "memory", dt.configure, { memory = "lots" } },
  } do
    fails(case[1], function()
      case[3]((table.unpack or unpack)(case, 4, case[6] and 6 or 5))
    end, case[2])
  end
end

support.run()
