-- Each rule of the optimiser: where it applies, and that it changes no row and raises no error.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

-- The names of the logical plan's nodes, inputs first.
local function nodes(dataset, settings)
  local names = {}
  for name in dataset:explain(settings):match("\nplan\n(.-)\nstage "):gmatch "%s*([%a_]+)[^\n]*" do
    names[#names + 1] = name
  end
  return table.concat(names, " ", 1, #names - 1) -- The last is the output.
end

local function sorted(dataset, column, settings)
  local values = support.column(dataset:collect(settings), column)
  table.sort(values)
  return values
end

local function assert_values(dataset, column, expected)
  lu.assertEquals(sorted(dataset, column), expected)
  lu.assertEquals(sorted(dataset, column, { disable_rules = "all" }), expected)
end

local left = dt.range(10):select("id as a")
local right = dt.range(10):select("id as b")

TestFilters = {}

function TestFilters.test_a_filter_passes_a_join_and_reaches_both_sides_through_equal_keys()
  local rows = dt.range(10):join(dt.range(20), { on = "id" }):filter("id < 3")
  lu.assertEquals(nodes(rows), "scan filter scan filter join")
  lu.assertEquals(nodes(rows, { disable_rules = "infer_filters" }), "scan filter scan join")
  lu.assertEquals(nodes(rows, { disable_rules = "all" }), "scan scan join filter")
  assert_values(rows, "id", { 0, 1, 2 })
end

function TestFilters.test_arithmetic_does_not_stop_a_filter()
  local rows = dt.range(10):join(dt.range(20), { on = "id" }):filter("id * 2 + 1 < 6")
  lu.assertStrMatches(nodes(rows), "scan filter scan filter join.*")
  assert_values(rows, "id", { 0, 1, 2 })
end

function TestFilters.test_a_row_that_a_join_drops_cannot_fail_a_filter_after_it()
  local large = dt.from({ { k = 1, s = "1" }, { k = 2, s = "x" } }):with("(k - 1) * 9223372036854775807 as n")
  local joined = large:join(dt.from { { k = 1 } }, { on = "k" })
  assert_values(joined:filter("n + 1 > 0"), "k", { 1 })
  assert_values(joined:filter("cast(s as int64) > 0"), "k", { 1 })
end

function TestFilters.test_a_row_that_a_join_keeps_still_fails_a_filter_after_it()
  local joined = dt.from({ { k = 1 } }):with("k * 9223372036854775807 as n"):join(dt.from { { k = 1 } }, { on = "k" })
  lu.assertErrorMsgContains("overflow", function()
    joined:filter("n + 1 > 0"):count()
  end)
end

function TestFilters.test_a_filter_cannot_split_a_group_of_signed_zeros()
  local zeros = dt.from({ { s = "0" }, { s = "-0.0" } }):select("cast(s as float64) as x")
  local groups = zeros:group_by("x"):agg("count(*) as n")
  assert_values(groups:filter("cast(x as text) not like '-%'"), "n", { 2 })
end

function TestFilters.test_the_null_side_of_an_outer_join_keeps_its_rows()
  local rows = left:join(right:filter("b < 2"), { where = "a = b", how = "left" })
  assert_values(rows:filter("coalesce(b, 100) > 50 and a < 5"), "a", { 2, 3, 4 })
end

TestJoinKeys = {}

function TestJoinKeys.test_an_equality_becomes_a_key()
  for _, rows in ipairs {
    left:join(right, { where = "a = b + 7" }),
    left:join(right, { how = "cross" }):filter("b + 7 = a and a + b > 0"),
  } do
    lu.assertStrMatches(rows:explain(), ".*join inner on .*")
    lu.assertNotStrContains(rows:explain { disable_rules = "find_join_keys" }, " on ")
    assert_values(rows, "a", { 7, 8, 9 })
  end
end

function TestJoinKeys.test_an_integer_meets_a_float_by_value_and_null_meets_nothing()
  local integers = dt.from { { a = 1 }, { a = 2 }, {} }
  local floats = dt.from { { b = 1.0 }, { b = 2.5 }, {} }
  assert_values(integers:join(floats, { where = "a = b" }), "a", { 1 })
end

function TestJoinKeys.test_an_overflow_within_a_key_drops_no_row_in_silence()
  local rows = left:join(right, { where = "a * 9223372036854775807 // 9223372036854775807 = b" })
  lu.assertErrorMsgContains("overflow", function()
    rows:count()
  end)
end

function TestJoinKeys.test_a_condition_guards_the_equality_after_it()
  local texts = dt.from { { s = "x" }, { s = "1" } }
  assert_values(texts:join(right, { where = "s <> 'x' and cast(s as int64) = b" }), "b", { 1 })
  assert_values(texts:join(right, { where = "s <> 'x' and cast(s as int64) = b", how = "anti" }), "s", { "x" })
end

TestOrder = {}

function TestOrder.test_rows_are_dealt_in_the_order_that_they_had_before_a_window()
  local dealt = dt.range(3):with("lag(id) over (order by id desc) as r"):repartition(3)
  assert_values(dealt:filter("r is null"):select("partition_id() as p"), "p", { 2 })
end

TestSharing = {}

function TestSharing.test_a_shared_dataset_holds_only_the_rows_and_columns_that_its_readers_need()
  local shared = dt.range(1000):with("id % 10 as k", "'x' || id as unused")
  local rows = shared:filter("id < 3"):select("k"):union(shared:filter("id > 997"):select("k"))
  lu.assertNotStrContains(rows:explain(), "unused")
  lu.assertEquals(select(2, rows:collect()).exchanges[1].rows, 5)
  assert_values(rows, "k", { 0, 1, 2, 8, 9 })
end

function TestSharing.test_a_reader_with_no_filter_gets_every_row()
  local shared = dt.range(4):sort("id")
  assert_values(shared:filter("id = 0"):union(shared), "id", { 0, 0, 1, 2, 3 })
end

TestExpressions = {}

function TestExpressions.test_equal_expressions_are_one()
  assert_values(dt.range(3):group_by("ID + 1 as k"):agg("id + 1 as s"), "s", { 1, 2, 3 })
end

function TestExpressions.test_what_does_not_depend_on_an_element_is_computed_before_the_explode()
  local rows = dt.from({ { s = "a b c" } }):explode("split(s, ' ') as word"):select("word || length(s) as w")
  lu.assertStrMatches(rows:explain(), ".*\nplan\n.*length%(s%).*explode.*\nstage .*")
  assert_values(rows, "w", { "a5", "b5", "c5" })
end

function TestExpressions.test_an_unknown_rule_is_refused_with_the_names_of_the_rules()
  lu.assertErrorMsgContains("push_filters", function()
    left:count { disable_rules = "push" }
  end)
end

TestLargePlans = {}

local function small()
  return { engine = dt.engine { memory = "8MB" } }
end

local function spelled(count, format)
  local items = {}
  for i = 1, count do
    items[i] = format:gsub("#", i)
  end
  return items
end

function TestLargePlans.test_a_select_of_20000_columns()
  local row = dt.range(1):select(spelled(20000, "id as c#")):collect(small())[1]
  lu.assertEquals({ row.c1, row.c20000 }, { 0, 0 })
end

function TestLargePlans.test_a_select_of_20000_computed_columns()
  local rows = dt.range(3):select(spelled(20000, "id + # as c#"))
  lu.assertEquals(rows:collect({ engine = dt.engine { memory = "12MB" } })[3].c20000, 20002)
end

function TestLargePlans.test_300_chained_computations()
  local rows = dt.range(3):with("id as c0")
  for i = 1, 300 do
    rows = rows:with(("c%d + 1 as c%d"):format(i - 1, i))
  end
  lu.assertEquals(rows:collect(small())[3].c300, 302)
end

function TestLargePlans.test_100_chained_joins()
  local rows = dt.range(5000)
  for i = 1, 100 do
    rows = rows:join(dt.range(5000):with(("id + %d as c%d"):format(i, i)), { on = "id" })
  end
  lu.assertEquals(rows:sort("id desc"):limit(1):collect(small())[1].c100, 5099)
end

local function joined_40_times(rows)
  for _ = 1, 40 do
    rows = rows:join(dt.range(6), { on = "id" })
  end
  return rows:select("id * 10 + partition_id() as place")
end

function TestLargePlans.test_a_chain_of_joins_keeps_its_partitions_however_it_is_cut()
  for _, rows in ipairs { dt.range(6):repartition(3), dt.range(6):repartition(3, "id % 2") } do
    local expected = sorted(rows:select("id * 10 + partition_id() as place"), "place")
    lu.assertEquals(sorted(joined_40_times(rows), "place", small()), expected)
  end
end

function TestLargePlans.test_a_limit_stops_a_chain_of_joins()
  local rows = dt.range(1e12)
  for _ = 1, 20 do
    rows = rows:join(dt.range(6), { on = "id" })
  end
  lu.assertEquals(rows:limit(1):collect(small()), { { id = 0 } })
end

function TestLargePlans.test_a_case_of_20000_arms()
  for _, arm in ipairs { "when id = # then 'v#'", "when id <= # then 'v#'" } do
    local rows = dt.range(3)
      :select("id + 19999 as id")
      :select("case " .. table.concat(spelled(20000, arm), " ") .. " else '' end as v")
    lu.assertEquals(support.column(rows:collect(small()), "v"), { "v19999", "v20000", "" })
  end
end

function TestLargePlans.test_a_list_of_200000_texts()
  local rows = dt.range(20):with("'key' || (id + 199990) as s")
  lu.assertEquals(rows:filter("s in (" .. table.concat(spelled(200000, "'key#'"), ", ") .. ")"):count(small()), 11)
  lu.assertEquals(rows:filter("s in ?", spelled(200000, "key#")):count(small()), 11)
end

os.exit(lu.LuaUnit.run())
