-- One row for each element of an array or part of a text.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local column, fails = support.column, support.fails

local POSTS = dt.from {
  { id = 1, tags = { "a", 'b"\n', "a tag that is not short" } },
  { id = 2, tags = dt.array() },
  { id = 3 },
  { id = 4, tags = { dt.null, 7, { k = true } } },
}

function test_elements_come_in_order_as_json_beside_their_row()
  for _, batch_size in ipairs { 1, 2, 1024 } do
    lu.assertEquals((POSTS:explode("tags as tag"):drop("tags"):collect { batch_size = batch_size }), {
      { id = 1, tag = "a" },
      { id = 1, tag = 'b"\n' },
      { id = 1, tag = "a tag that is not short" },
      { id = 4 },
      { id = 4, tag = 7 },
      { id = 4, tag = { k = true } },
    })
  end
end

function test_outer_keeps_rows_with_no_element_and_index_counts_from_zero()
  for _, batch_size in ipairs { 1, 3, 1024 } do
    local rows = POSTS:explode("tags", { outer = true, index = "at", type = "text" })
    lu.assertEquals(column(rows:schema(), "name"), { "id", "tags", "at" })
    lu.assertEquals((rows:collect { batch_size = batch_size }), {
      { id = 1, at = 0, tags = "a" },
      { id = 1, at = 1, tags = 'b"\n' },
      { id = 1, at = 2, tags = "a tag that is not short" },
      { id = 2 },
      { id = 3 },
      { id = 4, at = 0 },
      { id = 4, at = 1, tags = "7" },
      { id = 4, at = 2, tags = '{"k":true}' },
    })
  end
end

function test_elements_may_be_cast_and_text_may_hold_the_array()
  local sums = dt.from({ { list = " [1, 2] " }, { list = "[30]" } }):explode("list as n", { type = "int64" })
  lu.assertEquals(sums:agg("sum(n) as n"):collect(), { { n = 33 } })
end

function test_half_of_a_surrogate_pair_is_replaced_with_a_warning()
  local rows, status = dt.from({ { list = '["a\\ud800"]' } }):explode("list", { type = "text" }):collect()
  lu.assertEquals(rows, { { list = "a\239\191\189" } })
  lu.assertStrContains(status.warnings[1], "half of a surrogate pair")
end

function test_parts_of_a_text_are_those_of_string_split()
  local rows = { {}, { line = "x" }, { separator = "," } }
  local samples = { "", ",", "a,,b,", "één,twee", '12345678,123456789012,1234567890123,,"q"', ("ab,"):rep(900) }
  for _, line in ipairs(samples) do
    for _, separator in ipairs { ",", ",,", "" } do
      rows[#rows + 1] = { line = line, separator = separator }
    end
  end
  local lines = dt.from(rows)
  local direct = lines:explode("string_split(line, separator) as part", { index = true, outer = true })
  local by_json = lines:with("string_split(line, separator) as part"):explode("part", { index = true, outer = true })
  lu.assertEquals(direct:schema()[3], { name = "part", type = "text" })
  lu.assertEquals((direct:drop("line"):collect()), (by_json:drop("line"):collect()))
end

function test_a_long_list_beside_wide_text_stays_within_memory()
  local row = dt.from { { wide = ("w"):rep(50000), line = ("x "):rep(999) .. "x" } }
  local sorted = row:explode("string_split(line, ' ') as x", { index = "i" }):sort("i desc")
  local rows = sorted:agg("first(i) as i", "sum(length(wide)) as n"):collect { engine = dt.engine { memory = "8MB" } }
  lu.assertEquals(rows, { { i = 999, n = 50000000 } })
end

function test_filters_apply_on_either_side()
  local rows = POSTS:explode("tags as tag", { type = "text" }):filter("id = 1 and tag = 'a'"):select("id")
  lu.assertEquals(rows:collect(), { { id = 1 } })
  lu.assertEquals(POSTS:explode("tags"):count(), 6)
end

function test_what_is_not_an_array_is_refused()
  local function explode(value, expression, settings)
    return function()
      dt.from({ { v = value } }):explode(expression or "v", settings):collect()
    end
  end
  fails("bad_data", explode { k = 1 }, "explode", '"v"', "not a JSON array")
  fails("bad_data", explode "[1,", "not a JSON array")
  fails("bad_data", explode "[1] 2", "not a JSON array")
  fails("bad_expression", explode(1), "explode takes a list, a map or a JSON array, not int64")
  fails("bad_expression", explode("[]", "v as e", { index = "v" }), "two columns")
  fails("bad_expression", explode("[]", "*"))
end

support.run()
