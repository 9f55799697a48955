-- Lua's values on their way into the engine and back.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local fails = support.fails

local function spell_schema(dataset)
  local columns = {}
  for i, column in ipairs(dataset:schema()) do
    columns[i] = column.name .. " " .. column.type
  end
  return table.concat(columns, ", ")
end

function test_rows_come_back_as_they_went_in()
  local rows = {
    { n = 1, x = 0.1, yes = true, s = "" },
    { n = -7, x = -math.huge, yes = false, s = "a long text with a \0 and é" },
    {},
  }
  lu.assertEquals(dt.from(rows):collect(), rows)
  lu.assertEquals(spell_schema(dt.from(rows)), "n int64, s text, x float64, yes bool")
end

function test_null_is_accepted_and_comes_back_as_nil()
  lu.assertEquals(dt.from { { a = dt.null, b = 1 } }:collect(), { { b = 1 } })
  lu.assertEquals(dt.from { { a = 1 }, { a = dt.null } }:filter("a is null"):count(), 1)
end

function test_large_integers_keep_every_digit()
  local row = dt.range(1):select("9007199254740993 as big"):collect()[1]
  lu.assertEquals(row.big, math.type and tonumber("9007199254740993") or "9007199254740993")
end

function test_large_integers_come_back_from_a_function()
  local same = dt.range(3):select("(id - 1) * 9007199254740993 as big"):map(function(row)
    return row
  end, { schema = "big int64" })
  local digits = support.column(same:select("big::text as big"):collect(), "big")
  lu.assertEquals(digits, { "-9007199254740993", "0", "9007199254740993" })
end

function test_large_integers_keep_their_type_through_a_function_with_no_schema()
  local rows = dt.range(3):select("(id - 1) * 9007199254740993 as big", "'9007199254740993' as code")
  local function same(row)
    return row
  end
  for _, passed in ipairs {
    rows:map(same),
    rows:map_batches(same),
    rows:map_partitions(function(input, emit)
      for row in input do
        emit(row)
      end
    end),
  } do
    lu.assertEquals(passed:schema(), { { name = "big", type = "int64" }, { name = "code", type = "text" } })
    lu.assertEquals(passed:agg("(max(big) - 1)::text as n"):collect(), { { n = "9007199254740992" } })
  end
end

function test_large_integers_in_json_keep_every_digit()
  local text =
    '{"a":[-9007199254740993,9007199254740992,100000000000000],"b":18446744073709551617,"c":"9007199254740993"}'
  local rows = dt.range(1):select(dt.expr("?::json as doc", text))
  local doc = rows:collect()[1].doc
  lu.assertEquals({ tostring(doc.a[1]), doc.b }, { "-9007199254740993", "18446744073709551617" })
  local same = rows:map(function(row)
    return row
  end)
  lu.assertEquals(same:select("doc::text as text"):collect(), { { text = text } })
end

function test_map_batches_takes_thousands_of_columns()
  local wide = dt.range(2):map_batches(function(given)
    local columns = {}
    for i = 1, 9000 do
      columns["c" .. i] = { i, given.id[2] }
    end
    return columns
  end)
  local rows = wide:collect()
  lu.assertEquals({ #rows, rows[1].c1, rows[1].c9000, rows[2].c9000 }, { 2, 1, 9000, 1 })
end

function test_dates_and_timestamps_are_iso_text()
  local rows = dt.from({ { d = "2024-02-29", t = "2024-02-29T10:00:00Z" } }, { schema = "t timestamp, d date" })
  lu.assertEquals(rows:collect(), { { d = "2024-02-29", t = "2024-02-29 10:00:00" } })
  lu.assertEquals(spell_schema(rows), "t timestamp, d date")
end

function test_json_values_are_tables_that_remember_being_arrays()
  local value = { list = { 1, 0.1, dt.null, 'q"\n\1é😀' }, none = dt.array(), empty = {}, no = false }
  local text = '{"empty":{},"list":[1,0.1,null,"q\\"\\n\\u0001é😀"],"no":false,"none":[]}'
  local back = dt.from { { v = value } }:collect()
  lu.assertEquals(back[1].v, value)
  lu.assertEquals(dt.from(back):select("cast(v as text) as t"):collect()[1].t, text)
end

function test_json_escapes_are_decoded()
  local text = [=[ [ "\u00e9\u20ac\ud83d\ude00\/\b", "\ud800", -1.5e2, {"a" : [ ] } ] ]=]
  local row = dt.from { { t = text } }:select("cast(t as json) as v"):collect()[1]
  lu.assertEquals(row.v, { "é€😀/\b", "\239\191\189", -150, { a = {} } })
end

function test_a_late_float_or_column_widens_a_list()
  local rows = {}
  for i = 1, 5000 do
    rows[i] = { n = i }
  end
  rows[4999] = { n = 0.5, late = "here" }
  local dataset = dt.from(rows)
  lu.assertEquals(dataset:collect(), rows)
  local streamed = {}
  for row in dataset:rows() do
    streamed[#streamed + 1] = row
  end
  lu.assertEquals(streamed, rows)
end

function test_a_value_that_does_not_fit_names_its_row_its_column_and_the_cure()
  local cycle = {}
  cycle[1] = cycle
  for _, case in ipairs {
    { { { a = 1 }, { a = "x" } }, nil, "row 2", '"a"', "schema" },
    { { { a = "\255" } }, nil, '"a"', "UTF-8", "schema" },
    { { { a = 1.5 } }, "a int64", '"a"', "1.5", "schema" },
    { { { a = 1, b = 2 } }, "a int64", '"b"', "schema", "row 1" },
    { { { a = print } }, nil, '"a"', "function", "row 1" },
    { { { a = cycle } }, nil, '"a"', "itself", "row 1" },
    { { { a = { 1, x = 2 } } }, nil, '"a"', "keys", "row 1" },
    { { { 1, 2 } }, nil, "column names", "keys", "row 1" },
    { { { a = 1 }, 7 }, nil, "row 2", "table", "number" },
  } do
    fails("bad_data", function()
      dt.from(case[1], { schema = case[2] }):collect()
    end, case[3], case[4], case[5])
  end
end

function test_a_schema_orders_converts_and_may_stay_open()
  local rows = dt.from({ { a = 1, z = 2, raw = "\255" } }, { schema = "z text, raw bytes, *" })
  lu.assertEquals(spell_schema(rows), "z text, raw bytes, a int64")
  lu.assertEquals(rows:collect(), { { a = 1, z = "2", raw = "\255" } })
end

function test_an_empty_list_has_no_rows()
  lu.assertEquals(dt.from {}:collect(), {})
  lu.assertEquals(dt.from({}, { schema = "a int64" }):agg("count(a) as n"):collect(), { { n = 0 } })
end

function test_wide_rows_and_long_text_survive()
  local row = { long = ("x"):rep(500000) }
  for i = 1, 1500 do
    row["c" .. i] = i
  end
  lu.assertTrue(pcall(lu.assertEquals, dt.from { row, row }:collect(), { row, row }))
end

function test_parameters_stay_values()
  local names = dt.from { { s = "a" }, { s = "x' or 'a' = 'a" }, { s = "?" } }
  lu.assertEquals(names:filter("s = ?", "x' or 'a' = 'a"):count(), 1)
  lu.assertEquals(names:filter("s in ?", { "a", "?" }):count(), 2)
  lu.assertEquals(names:filter("s in ?", {}):count(), 0)
  lu.assertEquals(names:filter("? is null", nil):count(), 3)
  lu.assertEquals(dt.range(1):select(dt.expr("? + ? as n", 1, 0.5), dt.expr("? as b", false)):collect(), {
    { n = 1.5, b = false },
  })
end

support.run()
