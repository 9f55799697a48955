-- Decimals, times and nested values: as a script gets them, as it gives them, and through its functions.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local column, fails = support.column, support.fails

local function types_of(dataset, settings)
  return table.concat(column(dataset:schema(settings), "type"), ", ")
end

local function spelled(dataset, name, settings)
  return column(dataset:select(name .. "::text as v"):collect(settings), "v")
end

local function same(row)
  return row
end

local EVERY_TYPE = "id int64, price decimal(12,2), wide decimal(38,10), at time, span interval, fine timestamp_ns, "
  .. "days list(date), "
  .. "item struct(blob bytes, big int64, costs list(decimal(30,2)), extra json), stock map(int64, text)"

local ROWS = {
  { id = 1, wide = 0.5, stock = { "a", "b" }, days = {} },
  {
    id = 2,
    price = 12.5,
    wide = "1234567890123456789012345678.0123456789",
    at = "08:00:00.25",
    span = "1 month 2 days 03:00:00",
    fine = "2026-01-31 08:00:00.123456789",
    days = { "2026-01-31", dt.null },
    item = { blob = "\255\\x00", big = -7, costs = { 0.25, "12345678901234567890.10" }, extra = { a = { 1 } } },
    stock = { [-5] = "x", [100] = dt.null },
  },
  { id = 3, price = -0.01, wide = 7 },
}

local function every_type()
  return dt.from(ROWS, { schema = EVERY_TYPE })
end

function test_every_type_comes_back_as_it_went_in()
  lu.assertEquals((every_type():collect()), ROWS)
  lu.assertEquals(spelled(every_type(), "stock"), { '{"1":"a","2":"b"}', '{"-5":"x","100":null}' })
  lu.assertEquals(every_type():schema()[8].type, "struct(blob bytes, big int64, costs list(decimal(30,2)), extra json)")
end

function test_a_decimal_is_a_number_only_if_that_prints_as_the_same_value()
  local numbers = dt.range(1):select(
    "12.50 as a",
    "0.30000000000000004 as b",
    "0.30000000000000005 as c",
    "9007199254740991::decimal(20,0) as d",
    "9007199254740993::decimal(20,0) as e",
    "[1.50] as f"
  )
  lu.assertEquals(
    numbers:collect()[1],
    { a = 12.5, b = 0.1 + 0.2, c = "0.30000000000000005", d = 9007199254740991, e = "9007199254740993", f = { 1.5 } }
  )
  local exact = numbers:collect { exact_decimals = true }[1]
  lu.assertEquals({ exact.a, exact.d, exact.f }, { "12.50", "9007199254740991", { "1.50" } })
end

function test_a_value_that_does_not_fit_its_type_names_its_column()
  for schema, value in pairs {
    ["decimal(4,2)"] = 1.005,
    ["list(int64)"] = { a = 1 },
    ["list(date)"] = { "tomorrow" },
    ["struct(a int64)"] = { b = 1 },
    ["map(text, int64)"] = { 1, ["1"] = 2 },
  } do
    fails("bad_data", function()
      dt.from({ { v = value } }, { schema = "v " .. schema }):collect()
    end, 'column "v"')
  end
end

-- Each calls `change` for every row of its input.
local VERBS = {
  map = function(rows, change, schema)
    return rows:map(change, { schema = schema })
  end,
  flat_map = function(rows, change, schema)
    return rows:flat_map(function(row, emit)
      emit(change(row))
    end, { schema = schema })
  end,
  map_groups = function(rows, change, schema)
    return rows:group_by("id"):map_groups(function(_, group, emit)
      emit(change(group()))
    end, { schema = schema })
  end,
  cogroup = function(rows, change, schema)
    return rows:cogroup(dt.range(0), { on = "id", schema = schema }, function(_, left, _, emit)
      emit(change(left()))
    end)
  end,
}

local IN_WORKERS = { engine = dt.engine { ["udf.dispatcher"] = "process", ["udf.workers"] = 1 } }

function test_a_row_that_is_passed_through_keeps_its_types_and_digits()
  for _, settings in ipairs { {}, { exact_decimals = true }, IN_WORKERS } do
    for name, verb in pairs(VERBS) do
      for _, schema in ipairs { "", "*" } do
        local rows = verb(every_type(), same, schema):sort("id")
        lu.assertEquals(types_of(rows, settings), types_of(every_type()), name)
        lu.assertEquals(rows:collect(settings), every_type():collect(settings), name)
      end
    end
  end
end

local function prices()
  return dt.range(3000):with("(id * 0.25)::decimal(6,2) as price", "1.50 as fee")
end

local function raise(row)
  row.price = row.price * 1.1
  return row
end

function test_arithmetic_on_a_decimal_gives_floats_and_leaves_the_other_columns()
  local expected = column(prices():select("price::float64 * 1.1::float64 as v"):collect(), "v")
  for _, settings in ipairs { {}, IN_WORKERS } do
    for name, verb in pairs(VERBS) do
      for _, schema in ipairs { "", "*" } do
        local rows = verb(prices(), raise, schema):sort("id")
        lu.assertEquals(types_of(rows, settings), "int64, float64, decimal(3,2)", name)
        lu.assertEquals(column(rows:collect(settings), "price"), expected, name)
      end
    end
  end
end

function test_arithmetic_that_happens_to_be_exact_does_not_hold_later_rows_to_the_type()
  local scaled = prices():map(function(row)
    return { price = row.price * 20 }
  end)
  lu.assertEquals(scaled:agg("max(price) as most"):collect()[1].most, 14995)
end

function test_each_function_of_a_plan_is_called_once_for_a_row()
  local calls = 0
  local function count(row)
    calls = calls + 1
    return row
  end
  local shared = prices():map(count, { schema = "*" })
  local rows = shared:map(count, { schema = "*" }):map(count):map(raise, { schema = "*" }):union(shared)
  lu.assertEquals({ rows:count(), calls }, { 6000, 9000 })
end

function test_a_late_value_that_a_decimal_cannot_hold_says_what_to_declare()
  local function raise_last(row)
    return row.id == 2999 and raise(row) or row
  end
  fails("bad_data", function()
    prices():map(raise_last, { schema = "*" }):collect()
  end, 'column "price"', "declare it as float64")
  lu.assertEquals(prices():map(raise_last, { schema = "*, price float64" }):count(), 3000)
end

function test_what_cannot_wait_for_a_first_batch_computes_in_floats_unless_told()
  local settings = { checkpoint = support.path("checkpoint"), checkpoint_version = 1 }
  lu.assertEquals(prices():map(raise, { schema = "*" }):collect(settings)[2].price, 0.25 * 1.1)
  local function add(a, b)
    return { amount = a.amount + b.amount }
  end
  local amounts = dt.from({ { k = 1, amount = 89.99 }, { k = 1, amount = 2999.95 } }, {
    schema = "k decimal(2,1), amount decimal(15,2)",
  }):group_by("k")
  lu.assertEquals(types_of(amounts:reduce(add)), "decimal(2,1), float64")
  lu.assertEquals(spelled(amounts:reduce(add, { schema = "*, amount decimal(18,2)" }), "amount"), { "3089.94" })
end

function test_the_right_side_of_a_cogroup_keeps_its_decimals()
  local rows = dt.range(0):cogroup(prices(), { on = "id" }, function(_, _, right, emit)
    emit(right())
  end)
  lu.assertEquals(types_of(rows), "int64, decimal(3,2), decimal(6,2)")
end

function test_a_nested_value_that_a_function_reshapes_becomes_json()
  local rows = dt.range(3000):with("[{'n': id}] as items"):map(function(row)
    if row.id % 7 == 3 then row.items[1].n = { "deep", 0.5 } end
    return row
  end)
  lu.assertEquals(types_of(rows), "int64, json")
  lu.assertEquals(
    spelled(rows:filter("id in (2, 3, 2998)"), "items"),
    { '[{"n":2}]', '[{"n":["deep",0.5]}]', '[{"n":2998}]' }
  )
end

function test_an_inlet_takes_declared_decimals_and_lists()
  local inlet = dt.inlet { schema = "price decimal(12,2), sizes list(int64)" }
  inlet:push { price = 12.5 * 1.1 * 2, sizes = { 1, 2 } }
  inlet:finish()
  lu.assertEquals(spelled(inlet, "(price * sizes[2])"), { "55.00" })
end

function test_a_table_aligns_decimals_and_spells_nested_values()
  local code = [[dovetail -e 'range(2):select("id * 100.5 as n", "[id, null] as l", "interval (id) day as d")']]
  lu.assertEquals(
    support.shell(code:gsub("id %* 100.5", "(%0)::decimal(4,1)") .. " --format table").out,
    table.concat({
      "           n  l            d",
      "decimal(4,1)  list(int64)  interval",
      "────────────  ───────────  ────────",
      "         0.0  [0,null]     00:00:00",
      "       100.5  [1,null]     1 day",
      "(2 rows)\n",
    }, "\n")
  )
end

support.run()
