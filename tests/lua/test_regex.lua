-- The verb extract, and what a bad pattern or a misused function says.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local column, fails = support.column, support.fails

local LINES = dt.from {
  { id = 1, line = "GET /a/long/enough/path 200 12.50" },
  { id = 2, line = "PUT / 404 " },
  { id = 3 },
  { id = 4, line = "noise" },
  { id = 5, line = "GET /é teapot" },
}
local PATTERN = [[^(?<verb>[A-Z]+) (?P<path>\S+) (?<status>\w+)( (?<cost>\S*))?$]]
local TYPES = { status = "int64", cost = "decimal(6, 2)" }

local function value(expression, ...)
  return dt.range(1):select(dt.expr(expression .. " as v", ...)):collect()[1].v
end

function test_each_named_group_is_a_column_of_its_type()
  local rows = LINES:filter("id <= 3"):extract("line", PATTERN, { types = TYPES }):drop("line")
  lu.assertEquals(column(rows:schema(), "type"), { "int64", "text", "text", "int64", "decimal(6,2)" })
  lu.assertEquals((rows:collect()), {
    { id = 1, verb = "GET", path = "/a/long/enough/path", status = 200, cost = 12.5 },
    { id = 2, verb = "PUT", path = "/", status = 404 },
    { id = 3 },
  })
  local texts = LINES:filter("id in (2, 5)"):extract("line", PATTERN):select("cost")
  lu.assertEquals((texts:collect()), { { cost = "" }, {} })
end

function test_on_error_skips_a_row_or_gives_nulls()
  local skipped = LINES:extract("line", PATTERN, { types = TYPES, on_error = "skip" })
  lu.assertEquals(column(skipped:select("id"):collect(), "id"), { 1, 2 })
  local nulled = LINES:extract("line", PATTERN, { types = TYPES, on_error = "null" }):filter("id > 3"):drop("line")
  lu.assertEquals((nulled:collect()), { { id = 4 }, { id = 5, verb = "GET", path = "/é" } })
end

function test_skipped_rows_count_whatever_follows()
  local texts = dt.range(9000):select("case id % 3 when 0 then '-' when 1 then 'n=x' else 'n=' || id end as s")
  local numbers = texts:extract("s", "n=(?<n>.+)", { types = { n = "int64" }, on_error = "skip" })
  local rows, status = numbers:filter("n < 6"):select("n"):collect()
  lu.assertEquals({ column(rows, "n"), status.skipped_rows }, { { 2, 5 }, 6000 })
end

function test_a_group_is_never_rounded()
  local texts = dt.from { { s = "2" }, { s = " 3.00" }, { s = "1.5" }, { s = "1.005" } }
  for _, type in ipairs { "int64", "decimal(9,2)", "decimal(30,2)" } do
    local kept = texts:extract("s", "(?<n>.+)", { types = { n = type }, on_error = "skip" })
    lu.assertEquals(column(kept:collect(), "n"), { 2, 3, type ~= "int64" and 1.5 or nil })
    fails("bad_data", function()
      texts:extract("s", "(?<n>.+)", { types = { n = type } }):collect()
    end, "does not fit " .. type)
  end
end

function test_a_row_that_does_not_match_or_convert_fails_and_is_shown()
  fails("bad_data", function()
    LINES:extract("line", PATTERN):select("id"):collect()
  end, 'does not match "noise"', "on_error")
  fails("bad_data", function()
    LINES:filter("id = 5"):extract("line", PATTERN, { types = TYPES }):collect()
  end, "status", '"teapot"')
end

function test_a_row_is_matched_once_and_a_group_may_replace_its_column()
  local rows = LINES:extract("lower(line)", [[^(?<line>\w+) (?<rest>.)]], { on_error = "skip" }):filter("line = 'put'")
  lu.assertEquals((rows:collect()), { { id = 2, line = "put", rest = "/" } })
  local stages = rows:explain():match("stage.*")
  lu.assertEquals(select(2, stages:gsub("match%(", "")), 1, stages)
  local numbers = dt.from({ { s = "1-2" } }):extract("s", "(?<a>.)-(?<b>.)", { types = { ["*"] = "int64" } })
  lu.assertEquals(numbers:select("a + b as n"):collect(), { { n = 3 } })
end

function test_mistakes_in_extract_are_named()
  for _, case in ipairs {
    { "bad_option", "line", "(a)", {}, "no named group" },
    { "bad_option", "line", "(?<a>b", {}, "extract: this ( is never closed, at character 1" },
    { "bad_option", "line", PATTERN, { staus = "int64" }, 'did you mean "status"?' },
    { "bad_option", "line", PATTERN, { status = "int65" }, "int65" },
    { "bad_expression", "id", PATTERN, {}, "takes a text, not int64" },
    { "bad_expression", "line", "(?<a>.)(?<a>.)", {}, '"a"' },
  } do
    fails(case[1], function()
      LINES:extract(case[2], case[3], { types = case[4] }):schema()
    end, case[5])
  end
end

function test_a_bad_pattern_shows_the_place()
  for pattern, message in pairs {
    ["éa(b"] = 'this ( is never closed, at character 3 of the pattern: "(b"',
    ["a)b"] = "this ) closes nothing, at character 2",
    ["a[b"] = "this [ is never closed, at character 2",
    ["[z-a]"] = "this range goes backward, at character 2",
    ["*a"] = "nothing to repeat",
    ["a**"] = "to repeat a repeat",
    ["a++"] = "possessive",
    ["a{1001}"] = "1,000 at most",
    ["a{2,1}"] = "counts go backward",
    ["(a)\\1"] = "backreferences are not supported",
    ["a(?=b)"] = "lookahead and lookbehind are not supported",
    ["(?<!b)"] = "lookahead and lookbehind are not supported",
    ["(?x)"] = "the flags i, m, s and U",
    ["\\p{Klingon}"] = "supported script",
    ["[[:alfa:]]"] = "no such POSIX class",
    ["\\x{110000}"] = "\\x takes",
    ["a\\"] = "escape is not known",
    [("("):rep(50) .. ("(?:"):rep(51)] = "more than 100 levels",
  } do
    fails("bad_expression", function()
      LINES:filter("regexp_matches(line, ?)", pattern):schema()
    end, message)
    fails("bad_data", function()
      dt.from({ { p = "a" }, { p = pattern } }):filter("regexp_matches('a', p)"):collect()
    end, message)
  end
end

function test_a_misused_function_says_the_cure()
  for expression, message in pairs {
    ["regexp_replace(line, '(a)', '\\2')"] = "one of the pattern's groups",
    ["regexp_matches(line, 'a', 'g')"] = "g for regexp_replace",
    ["regexp_matches(line, 'a', line)"] = "constant text",
    ["regexp_matches(id, 'a')"] = "must be text",
    ["regexp_extract(line, '(a)', ['x', 'y'])"] = "more names than",
    ["(id > 1) & (id < 3)"] = "write and",
  } do
    fails("bad_expression", function()
      LINES:select(expression):schema()
    end, message)
  end
  for expression, message in pairs {
    ["printf('%d', 1.5)"] = "%d cannot print a decimal(2,1), as %f can",
    ["printf('%s %s', 1)"] = "more fields than",
    ["printf('%n', 1)"] = "ends with one of",
    ["printf('%999999999999d', 1)"] = "at most 100,000",
    ["repeat('ab', 9000000000000)"] = "larger than an eighth",
    ["ip_to_int('010.0.0.1')"] = "try_ip_to_int",
    ["url_decode('%e9')"] = "try_url_decode",
  } do
    fails("bad_data", function()
      dt.range(1):select(expression):collect()
    end, message)
  end
end

function test_printf_has_the_digits_of_c_and_of_a_decimal()
  for _, number in ipairs { 1e308, 5e-324, 2.2250738585072009e-308, 0.5, 2.5, 999999.5, 0.00009999995 } do
    for _, format in ipairs { "%.0f", "%.99f", "%.70e", "%g", "%#.3g" } do
      -- LuaJIT has a formatter of its own, which rounds a half up where C rounds it to even.
      local expected = format:format(number)
      if jit and format == "%.0f" and number % 2 == 0.5 then expected = ("%d"):format(number - 0.5) end
      lu.assertEquals(value("printf(?, ?)", format, number), expected)
    end
  end
  lu.assertEquals(value("printf('%,.2f', 12345678901234567890.125)"), "12,345,678,901,234,567,890.13")
end

function test_ip_to_int_takes_only_ipv4()
  lu.assertEquals(value("ip_to_int('255.255.255.254')"), 4294967294)
  for _, text in ipairs { "", "1.2.3", "1.2.3.4.", "1.2.3.256", "1.2.3.1000", "::1", " 1.2.3.4", "1..3.4" } do
    lu.assertNil(value("try_ip_to_int(?)", text), text)
  end
end

function test_now_is_one_time_for_the_whole_job()
  local before = os.time()
  local rows = dt.range(5000):with("now() as first"):map(function(row)
    return { first = row.first }
  end)
  local row = rows
    :agg("count(distinct first) as n", "min(first::timestamp) = current_timestamp as same", "epoch(now()) as at")
    :agg("min(n) as n", "min(same) as same", "min(at) as at", "from_utc_timestamp(now(), 'UTC') = now() as is_utc")
    :with("current_date = now()::date and today() = current_date as is_today")
    :collect()[1]
  lu.assertEquals({ row.n, row.same, row.is_today, row.is_utc }, { 1, true, true, true })
  lu.assertTrue(row.at >= before and row.at <= os.time() + 2)
  lu.assertEquals(dt.from({ { current_date = 7 } }):select("current_date + 1 as n"):collect(), { { n = 8 } })
end

function test_a_name_that_needs_quotes_is_pointed_out_and_a_short_one_gets_no_wild_suggestion()
  local costs = dt.from { { ["Cost Total $"] = 1 } }
  fails("bad_expression", function()
    costs:agg("sum(Cost Total $)"):schema()
  end, 'write the column as "Cost Total $"')
  fails("bad_expression", function()
    costs:join(LINES, { how = "cross", where = "id < Cost Total $" }):schema()
  end, 'write the column as "Cost Total $"')
  for name, suggestion in pairs { wow = false, fax = false, nwo = "now", bas = "abs", upperr = "upper" } do
    local failure = fails("bad_expression", function()
      LINES:select(name .. "(id)"):schema()
    end)
    lu.assertEquals(failure.message:match('did you mean "(%w+)"') or false, suggestion)
  end
end

function test_a_heavy_batch_gives_the_same_rows_in_slices()
  local text = dt.range(1):select("repeat('ab', 30000 + id) as s")
  local rows = dt.range(300):join(text, { how = "cross" })
  local options = { disable_rules = "push_filters" }
  local kept = rows:filter("regexp_matches(s || id, '[ab]\\d*7$')"):select("id", "length(upper(s)) + id as n")
  local expected = {}
  for id = 7, 299, 10 do
    expected[#expected + 1] = { id = id, n = 60000 + id }
  end
  lu.assertEquals((kept:sort("id"):collect(options)), expected)
  local paired = dt.range(300):join(text, { how = "cross", where = "strpos(s, 'c') + id % 10 = 7" })
  lu.assertEquals(column(paired:sort("id"):collect(options), "id"), column(expected, "id"))
end

support.run()
