-- Nested values and JSON: what tests/oracle/test_nested.py cannot ask of DuckDB.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local column, fails = support.column, support.fails

local function value_of(dataset, expression)
  return dataset:select(expression .. " as v"):collect()[1].v
end

local ROW = dt.from { { id = 1, s = "a,b", user = { plan = "pro", tags = { "x", 2 } }, ["user.id"] = 7 } }

function test_a_column_with_a_dot_in_its_name_wins_over_a_field()
  lu.assertEquals(ROW:select("user.id + 0", "user.plan", "user.tags[-1]"):collect()[1], {
    ["user.id + 0"] = 7,
    ["user.plan"] = "pro",
    ["user.tags[-1]"] = 2,
  })
  lu.assertEquals(ROW:select("{'a': id} as made", "made.a as v"):collect()[1].v, 1)
  lu.assertEquals(
    ROW:group_by("user as u"):agg("user.plan as p", "u.tags[1] as t"):drop("u"):collect()[1],
    { p = "pro", t = "x" }
  )
  lu.assertNil(value_of(ROW, "user" .. (".a"):rep(1000)))
end

function test_a_mistake_is_named()
  for expression, part in pairs {
    ["{'plan': 1}.plam"] = 'has no field "plam"; did you mean "plan"?',
    ["usr.plan"] = 'unknown column "usr.plan"',
    ["id.x"] = '"id" is int64, which has no fields or elements',
    ["s[1]"] = "cast it to json if it holds that",
    ["[user].plan"] = "pick an element first",
    ["{'a': 1, 'a': 2}"] = 'two fields named "a"',
    ["{1: 2}"] = "is not the name of a field",
    ["map {[1]: 2}"] = "the key of a map cannot be list(int64)",
    ["[id, s]"] = "cannot mix int64 with text",
    ["[id] = [s]"] = "cannot compare list(int64) with list(text)",
    ["{'a': id}::struct(b int64)"] = "cannot cast",
    ["list_sort([id], 'up')"] = "'asc' or 'desc'",
    [("["):rep(65) .. "id" .. ("]"):rep(65)] = "nested 64 deep",
  } do
    fails("bad_expression", function()
      value_of(ROW, expression)
    end, part)
  end
  for expression, part in pairs {
    ["map {id: 1, 1: 2}"] = "a key twice",
    ["map([null], [id])"] = "a NULL key",
    ["map([1, 2], [id])"] = "as many values as keys",
    ["user.tags::int64[]"] = '"x" does not fit int64',
  } do
    fails("bad_data", function()
      value_of(ROW, expression)
    end, part)
  end
  lu.assertNil(value_of(ROW, "try_cast(user.tags as int64[])"))
end

function test_a_list_serves_where_json_or_text_does()
  local parts = ROW:select("string_split(s, ',') as p")
  for expression, expected in pairs {
    ["p ->> 1"] = "b",
    ["p -> -1"] = "b",
    ["p ->> '$[0]'"] = "a",
    ["json_array_length(p)"] = 2,
    ["p || '!'"] = '["a","b"]!',
    ['p = \'["a","b"]\''] = true,
    ["p ilike '%\"A\"%'"] = true,
    ["coalesce(p, 'none')"] = '["a","b"]',
  } do
    lu.assertEquals(value_of(parts, expression), expected, expression)
  end
  local mixed = parts:union(ROW:select("user.tags as p")):union(ROW:agg("list(id) as p"))
  lu.assertEquals(column(mixed:select("p::text as v"):collect(), "v"), { '["a","b"]', '["x",2]', "[1]" })
  lu.assertEquals(ROW:agg("list(id::text) as p"):explode("p", { type = "int64" }):collect()[1].p, 1)
end

function test_the_type_of_an_element_is_that_of_the_value()
  for _, dataset in ipairs { ROW:explode("string_split(s, ',') as p"), ROW:with("split(s, ',') as p"):explode("p") } do
    lu.assertEquals(dataset:select("p"):schema()[1].type, "text")
    lu.assertEquals(column(dataset:collect(), "p"), { "a", "b" })
  end
  local holes = dt.range(3):explode("[id, null][:id] as n", { outer = true, index = "at" })
  lu.assertEquals(
    (holes:collect()),
    { { id = 0 }, { id = 1, n = 1, at = 0 }, { id = 2, n = 2, at = 0 }, { id = 2, at = 1 } }
  )
end

function test_a_month_and_thirty_days_are_one_key()
  local spans = dt.range(4):select("id", "if(id % 2 = 0, interval 1 month, interval 30 days) as span")
  for _, rows in ipairs { spans, spans:with("[{'s': span}] as span") } do
    lu.assertEquals(rows:distinct("span"):count(), 1)
    lu.assertEquals(rows:join(rows, { on = "span" }):count(), 16)
    lu.assertEquals(column(rows:sort("span"):collect(), "id"), { 0, 1, 2, 3 })
    for _, call in ipairs {
      "count(distinct span)",
      "approx_count_distinct(span)",
      "len(list(distinct span))",
      "count(distinct hash(span))",
    } do
      lu.assertEquals(rows:agg(call .. " as n"):collect()[1].n, 1, call)
    end
  end
  lu.assertEquals(spans:filter("span in ('720 hours', '1 day')"):count(), 4)
end

function test_functions_get_equal_json_as_one_group()
  local rows = dt.range(3):select("id", [=[[json '{"a":1,"b":2}', json '{"b":2.0,"a":1}', json '{}'][id + 1] as k]=])
  local function count(each)
    local n = 0
    for _ in each do
      n = n + 1
    end
    return n
  end
  local met = rows:cogroup(rows:filter("id = 1"), { on = "k" }, function(_, left, right, emit)
    emit { n = 10 * count(left) + count(right) }
  end)
  lu.assertEquals(column(met:sort("n"):collect(), "n"), { 10, 21 })
  local totals = rows:group_by("k"):reduce(function(a, b)
    return { k = a.k, id = a.id + b.id }
  end)
  lu.assertEquals(column(totals:sort("id"):collect(), "id"), { 1, 2 })
end

function test_large_values_fit_the_least_budget_or_are_refused()
  local small = { engine = dt.engine { memory = "8MB" } }
  local long = dt.range(200000):agg("list(id * 7919 % 30000) as l")
  local sorted = long:select("list_sort(l)[-1] as last", "len(list_distinct(l)) as n"):collect(small)
  lu.assertEquals(sorted[1], { last = 29999, n = 30000 })
  fails("bad_data", function()
    long:select("l || l"):collect(small)
  end, "an eighth of the memory limit")
  local wide = "[" .. ("id + 1, "):rep(2000) .. "0]"
  lu.assertEquals(dt.range(2000):agg(("sum(%s[2000]) as n"):format(wide)):collect(small)[1].n, 2001000)
end

function test_an_engine_forgets_the_types_that_nothing_holds()
  local small = { engine = dt.engine { memory = "8MB" } }
  local function make(number)
    return dt.range(1):select(("{%s%d: id} as v"):format(("f"):rep(15000), number))
  end
  for number = 1, 400 do -- Together they would take 12 MB.
    lu.assertEquals(make(number):count(small), 1)
  end
  local kept = dt.range(1):select("{a: [id]} as v"):cache()
  for number = 1, 3 do
    lu.assertEquals(kept:collect(small)[1], { v = { a = { 0 } } })
    make(number):count(small)
  end
end

function test_json_meets_numbers_in_verbs_defaults_and_formats()
  local lines = '{"id":1,"o":{"n":1.005,"s":"\\u0061"}}\n{"id":2,"o":{"n":70,"s":[1, 2]}}\n{"id":3,"o":{"n":null}}\n'
  local rows = dt.read(support.file("paid.jsonl", lines)):select("id", "o.n as n", "o.s as s")
  local function values(dataset)
    return support.column(dataset:collect(), "v")
  end
  local both = rows:select("n as v"):union(rows:select("id * 1.5 as v"))
  lu.assertEquals(values(both:filter("v is not null"):sort("v")), { 1.005, 1.5, 3, 4.5, 70 })
  lu.assertEquals(values(rows:unpivot { columns = { "id", "n" }, value = "v" }), { 1, 1.005, 2, 70, 3 })
  lu.assertEquals(values(rows:select("lag(n, 1, 0) over (order by id) as v"):sort("v")), { 0, 1.005, 70 })
  local days = rows:select("(lag(date '2026-01-01' + id, 1, '2020-01-01') over (order by id))::text as v")
  lu.assertEquals(values(days:sort("v")), { "2020-01-01", "2026-01-02", "2026-01-03" })
  local printed = rows:select("coalesce(printf('%.2f %s %s', n, n, s), 'none') as v")
  lu.assertEquals(values(printed), { "1.01 1.005 a", "70.00 70 [1,2]", "none" })
  fails("bad_data", function()
    rows:select("printf('%d', s)"):collect()
  end, "cannot print a text")
end

function test_json_is_subtracted_as_a_time_and_a_tolerance_asks_for_a_cast()
  local rows = dt.range(1):select([[json '"2026-01-01 06:00:00"' as j]], "timestamp '2026-01-02' as t")
  lu.assertEquals(rows:select("epoch(t - j) as a", "epoch(j - t) as b"):collect(), { { a = 64800, b = -64800 } })
  local others = rows:select("hour(time_bucket(interval 4 hours, j)) as h", [[json '"2026-01-05"' - t::date as days]])
  lu.assertEquals(others:collect(), { { h = 4, days = 3 } })
  local day = rows:with("date '2026-01-01' as d")
  local compared =
    day:select("j > d as later", "j = d as equal", "j in (date '2026-01-01', date '2026-01-02') as among")
  lu.assertEquals(compared:collect(), { { later = true, equal = false, among = false } })
  lu.assertEquals(day:join(day:select("d as j"), { on = "j" }):count(), 0)
  fails("bad_option", function()
    rows:join(rows:select("j as k"), { asof = "left.j >= right.k", tolerance = 1 }):collect()
  end, "needs numbers or times")
end

support.run()
