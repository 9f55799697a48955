-- The script's own functions inside a job.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

local column, fails = support.column, support.fails
local small = dt.engine { memory = "8MB" }

-- Every way to run a plan that must not change its rows.
local SETTINGS = {
  {},
  { mode = "staged" },
  { mode = "staged", partitions = 5, shuffle_to_disk = true },
  { mode = "pipelined", partitions = 3, reduce_tasks = 3, batch_size = 7 },
  { map_tasks = 3, combine = false, engine = small },
}

local function assert_rows(dataset, expected)
  for _, settings in ipairs(SETTINGS) do
    lu.assertEquals((dataset:collect(settings)), expected)
  end
end

local function describe(dataset)
  local parts = {}
  for i, field in ipairs(dataset:schema()) do
    parts[i] = field.name .. " " .. field.type
  end
  return table.concat(parts, ", ")
end

local function same(row)
  return row
end

local function endless(emit)
  for i = 0, math.huge do
    emit { id = math.floor(i) }
  end
end

local function copy_rows(rows, emit)
  for row in rows do
    emit(row)
  end
end

TestRows = {}

function TestRows.test_map_keeps_the_order_with_or_without_a_schema()
  local expected = {}
  for id = 0, 2999 do
    expected[id + 1] = { id = id, twice = 2 * id }
  end
  for _, settings in ipairs { {}, { schema = "*, twice int64" }, { schema = "id int64, twice int64" } } do
    local doubled = dt.range(3000):map(function(row)
      row.twice = 2 * row.id
      return row
    end, settings)
    assert_rows(doubled, expected)
  end
end

function TestRows.test_flat_map_emits_rows_or_values()
  local lines = dt.from { { line = "a b" }, { line = "" }, { line = "c" } }
  local words = lines:flat_map(function(row, emit)
    for word in row.line:gmatch("%S+") do
      emit(word, 1)
      emit { n = 2, word = word }
    end
  end, { schema = "word text, n int64" })
  lu.assertEquals(column(words:collect(), "word"), { "a", "a", "b", "b", "c", "c" })
  lu.assertEquals(column(words:collect(), "n"), { 1, 2, 1, 2, 1, 2 })
end

function TestRows.test_emit_works_inside_a_callback_of_gsub()
  local letters = dt.from({ { line = ("ab"):rep(3000) } }):flat_map(function(row, emit)
    row.line:gsub(".", emit)
  end, { schema = "letter text" })
  lu.assertEquals(letters:count(), 6000)
end

function TestRows.test_filter_keeps_truthy_rows_untouched()
  local rows = dt.range(5000):with("date '2026-01-31' as day"):filter(function(row)
    row.day = "changed"
    return row.id % 1000 == 999 and "yes" or nil
  end)
  lu.assertEquals(describe(rows), "id int64, day date")
  assert_rows(rows:limit(2), { { id = 999, day = "2026-01-31" }, { id = 1999, day = "2026-01-31" } })
end

function TestRows.test_map_batches_may_change_the_row_count()
  local sums = dt.range(3000):map_batches(function(columns, n)
    local sum = 0
    for i = 1, n do
      sum = sum + columns.id[i]
    end
    return { sum = { sum }, n = { n } }
  end)
  assert_rows(sums:agg("sum(sum) as sum", "sum(n) as n"), { { sum = 2999 * 1500, n = 3000 } })
  local long = dt.range(1):map_batches(function()
    return { x = { 7 } }, 5000
  end)
  assert_rows(long:agg("count(*) as n", "count(x) as values"), { { n = 5000, values = 1 } })
end

function TestRows.test_map_batches_keeps_trailing_nulls_of_its_input()
  assert_rows(dt.from({ { x = 1 }, {}, {} }):map_batches(same), { { x = 1 }, {}, {} })
end

function TestRows.test_a_kept_row_stays_valid()
  local kept = {}
  dt.range(3000):with("'text number ' || id as text"):each_partition(function(rows)
    for row in rows do
      kept[#kept + 1] = row
    end
  end)
  collectgarbage()
  lu.assertEquals({ #kept, kept[1], kept[3000].text }, { 3000, { id = 0, text = "text number 0" }, "text number 2999" })
end

function TestRows.test_one_row_can_give_more_than_memory_holds()
  local filler = ("x"):rep(1000)
  local rows = dt.range(1):flat_map(function(_, emit)
    for i = 1, 30000 do
      emit { i = i, filler = filler }
    end
  end)
  local result, status = rows:agg("sum(length(filler)) as bytes"):collect { engine = small }
  lu.assertEquals({ result[1].bytes, status.spill.bytes }, { 30000000, 0 })
end

function TestRows.test_a_limit_ends_an_endless_chain()
  local chain = dt.generate(endless):map(same):map_partitions(copy_rows):filter(same)
  assert_rows(chain:limit(2), { { id = 0 }, { id = 1 } })
  local from_one_row = dt.range(1):flat_map(function(_, emit)
    endless(emit)
  end)
  assert_rows(from_one_row:limit(1), { { id = 0 } })
end

function TestRows.test_a_trickle_passes_through()
  local inlet = dt.inlet()
  local job = inlet:map(same):map_partitions(copy_rows):start { stream = true }
  for id = 1, 3 do
    inlet:push { id = id }
    repeat
    until select(2, job:step(5)) ~= "more"
    lu.assertEquals({ job:poll() }, { { id = { id } }, 1 })
  end
  job:close()
end

TestColumns = {}

local TYPED = dt.range(3000):select(
  "id as z",
  "date '2026-01-31' as day",
  "cast(id as float64) as real",
  "case when id > 2000 then 'late' end as sparse"
)

function TestColumns.test_input_columns_keep_their_order_and_types_and_new_ones_follow_by_name()
  local rows = TYPED:map(function(row)
    row.b, row.a = true, "x"
    return row
  end)
  lu.assertEquals(describe(rows), "z int64, day date, real float64, sparse text, a text, b bool")
  lu.assertEquals(rows:agg("count(sparse) as n"):collect()[1].n, 999)
end

function TestColumns.test_a_function_may_drop_and_retype_columns()
  local rows = TYPED:map(function(row)
    return { day = "someday", z = row.z + 0.5 }
  end)
  lu.assertEquals(describe(rows), "z float64, day text")
end

function TestColumns.test_a_star_stands_for_the_input_where_it_is_written()
  local rows = dt.range(1):with("null as nothing", [[1 as "a ""b"]])
  lu.assertEquals(
    describe(rows:map(same, { schema = "n bool, *, id text" })),
    'n bool, id text, nothing null, a "b int64'
  )
  lu.assertEquals(rows:map(same, { schema = "*, id text" }):collect(), { { id = "0", ['a "b'] = 1 } })
end

function TestColumns.test_a_surprise_names_the_column_and_the_option()
  local function run(surprise, settings)
    return function()
      dt.range(3000)
        :map(function(row)
          return row.id < 2048 and row or surprise
        end, settings)
        :collect()
    end
  end
  fails("bad_data", run { id = 1, extra = 2 }, "map", '"extra"', "schema")
  fails("bad_data", run { id = 1.5 }, "map", '"id"', "1.5", "schema")
  fails("bad_data", run { id = "one" }, "map", '"id"', "schema")
  fails("bad_data", run({ id = 1, extra = 2 }, { schema = "*" }), "map", '"extra"', "schema")
  fails("bad_data", run({ id = "one" }, { schema = "id int64" }), "map", '"id"', "schema")
  fails("bad_data", run(nil), "map", "must return a row", "flat_map")
  fails("bad_option", run({}, { schema = "id whole" }), "map", "whole")
  fails("bad_option", run({}, { shema = "" }), "schema")
end

function TestColumns.test_a_function_with_no_rows_has_the_columns_of_its_input()
  local nothing = dt.range(5):flat_map(function() end)
  lu.assertEquals({ describe(nothing), nothing:count() }, { "id int64", 0 })
  fails("bad_expression", function()
    nothing:sort("word"):collect()
  end, "word", "flat_map gave no rows", "schema")
end

function TestColumns.test_no_row_is_seen_twice_however_its_dataset_is_shared()
  for _, settings in ipairs(SETTINGS) do
    local calls, runs = 0, 0
    local function counted(row)
      calls = calls + 1
      return row
    end
    local source = dt.generate(function(emit)
      runs = runs + 1
      for id = 1, 2500 do
        emit { id = id }
      end
    end)
    local first = source:map(counted)
    local second = first:map(counted)
    local all = second:join(first, { on = "id" }):union(source):union(second:map(counted))
    lu.assertEquals({ all:count(settings), calls, runs }, { 7500, 7500, 1 })
  end
end

function TestColumns.test_a_late_value_in_a_file_does_not_start_the_job_over()
  local path = support.file("late.csv", "x\n" .. ("1\n"):rep(200000) .. "1.5\n")
  local calls = 0
  local rows = dt.read(path):filter(function()
    calls = calls + 1
    return true
  end)
  lu.assertEquals({ rows:agg("sum(x) as x"):collect()[1].x, calls }, { 200001.5, 200001 })
end

function TestColumns.test_the_stages_on_both_sides_are_reported()
  local rows = dt.range(100):repartition(2, "id"):map(same):group_by("id % 3 as k"):agg("count(*) as n")
  lu.assertStrContains(rows:explain(), "call the function of map")
  local _, status = rows:collect()
  for i, stage in ipairs(status.stages) do
    lu.assertEquals({ stage.id, stage.state }, { i - 1, "done" })
  end
  lu.assertEquals(column(status.exchanges, "id"), { 0, 1, 2 })
  lu.assertEquals(status.exchanges[1].rows, 100)
end

TestPartitions = {}

function TestPartitions.test_partitions_outlive_a_map_and_empty_ones_are_called_too()
  local placed = dt.range(6):repartition(20, "id")
  local function count(rows, emit, partition)
    local n = 0
    for _ in rows do
      n = n + 1
    end
    emit { partition = partition, n = n }
  end
  local expected = placed:map_partitions(count):sort("partition"):collect()
  lu.assertEquals(#expected, 20)
  assert_rows(placed:map(same):map_partitions(count):sort("partition"), expected)
  assert_rows(placed:map(same, { schema = "*" }):map_partitions(count):sort("partition"), expected)
end

function TestPartitions.test_a_consumer_may_stop_early()
  local seen = {}
  local status = dt.generate(endless):repartition(3):each_partition(function(rows, partition)
    seen[partition + 1] = rows() ~= nil
  end)
  lu.assertEquals({ seen, status.state }, { { true, true, true }, "done" })
end

function TestPartitions.test_a_function_may_feed_its_rows_to_another_job()
  local sums = dt.range(5000):map_partitions(function(rows, emit)
    emit(dt.from(rows):agg("sum(id) as sum"):collect()[1])
  end)
  lu.assertEquals(sums:collect(), { { sum = 4999 * 2500 } })
end

function TestPartitions.test_rows_and_emit_are_refused_out_of_place()
  local leaked_rows, leaked_emit
  dt.range(5000)
    :map_partitions(function(rows, emit)
      leaked_rows, leaked_emit = rows, emit
    end)
    :collect()
  fails("misuse", leaked_rows, "map_partitions", "had ended")
  fails("misuse", leaked_emit, "map_partitions", "had ended")
  fails("misuse", function()
    dt.range(5):each_partition(function(rows)
      coroutine.wrap(rows)()
    end)
  end, "coroutine")
end

TestGroups = {}

function TestGroups.test_groups_come_whole_in_the_order_asked_for()
  local rows = dt.range(3000):with("nullif(id % 3, 0) as k", "id % 2 as odd")
  local groups = rows:group_by("k"):map_groups(function(key, group, emit)
    local ids = {}
    for row in group do
      ids[#ids + 1] = row.id
    end
    emit { k = key.k, n = #ids, first = ids[1], second = ids[2], last = ids[#ids] }
  end, { sort = "odd desc" })
  assert_rows(groups:sort("k"), {
    { k = 1, n = 1000, first = 1, second = 7, last = 2998 },
    { k = 2, n = 1000, first = 5, second = 11, last = 2996 },
    { n = 1000, first = 3, second = 9, last = 2994 },
  })
end

function TestGroups.test_unread_rows_are_skipped_and_a_computed_key_is_only_in_the_key()
  local firsts = dt.range(5000):group_by("id // 2000 as block"):map_groups(function(key, rows, emit)
    local row = rows()
    lu.assertNil(row.block)
    emit(key.block, row.id)
  end, { schema = "block int64, id int64" })
  assert_rows(firsts:sort("id"), { { block = 0, id = 0 }, { block = 1, id = 2000 }, { block = 2, id = 4000 } })
end

local LARGE = dt.range(40000):with("0 as k", dt.expr("? || id as filler", ("x"):rep(400)))

local function count_in_order(rows)
  local n = 0
  for row in rows do
    assert(row.id == n)
    n = n + 1
  end
  return n
end

function TestGroups.test_a_group_may_exceed_memory()
  local groups = LARGE:sort("id desc"):group_by("k"):map_groups(function(_, rows, emit)
    emit { n = count_in_order(rows) }
  end, { sort = "id" })
  local result, status = groups:collect { engine = small }
  lu.assertEquals(result, { { n = 40000 } })
  lu.assertTrue(status.spill.bytes > 0)
end

function TestGroups.test_reduce_folds_in_input_order_and_keeps_the_keys()
  local expected = { { k = 0, text = "" }, { k = 1, text = "" } }
  for id = 0, 2999 do
    expected[id % 2 + 1].text = expected[id % 2 + 1].text .. id % 7
  end
  local folded = dt.range(3000):with("cast(id % 7 as text) as text"):group_by("id % 2 as k"):reduce(function(a, b)
    return { text = a.text .. b.text }
  end)
  assert_rows(folded:sort("k"), expected)
end

function TestGroups.test_reduce_combines_before_the_exchange()
  local sums = dt.range(10000):with("id % 5 as k"):group_by("k"):reduce(function(a, b)
    return { id = a.id + b.id / 2 }
  end, { schema = "*, id float64" })
  lu.assertEquals(describe(sums), "id float64, k int64")
  lu.assertEquals(select(2, sums:collect()).exchanges[1].rows, 5)
  lu.assertEquals(select(2, sums:collect { combine = false }).exchanges[1].rows, 10000)
end

function TestGroups.test_cogroup_visits_the_keys_of_both_sides()
  local left = dt.from { { k = 1, a = "x" }, { k = 2, a = "y" }, { k = 1, a = "z" }, { a = "n" } }
  local right = dt.from { { k = 3, a = 30 }, { k = 1, a = 10 }, { a = 0 } }
  local both = left:cogroup(right, { on = "k" }, function(key, left_rows, right_rows, emit)
    local text = ""
    for _, rows in ipairs { right_rows, left_rows } do
      for row in rows do
        text = text .. row.a
      end
    end
    emit { k = key.k, text = text }
  end)
  assert_rows(
    both:sort("k"),
    { { k = 1, text = "10xz" }, { k = 2, text = "y" }, { k = 3, text = "30" }, { text = "0n" } }
  )
  fails("bad_expression", function()
    left:cogroup(right, { on = "a" }, same):collect()
  end, "cogroup", '"a"', "types")
end

function TestGroups.test_cogroup_reads_huge_sides_in_any_order()
  local both = LARGE:cogroup(LARGE, { on = "k", schema = "r int64, l int64" }, function(_, left, right, emit)
    emit(count_in_order(right), count_in_order(left))
  end)
  lu.assertEquals((both:collect { engine = small }), { { r = 40000, l = 40000 } })
end

TestShuffle = {}

local function produce(shuffle, producers)
  for producer = 1, producers do
    shuffle:producer(function(emit)
      for i = 1, 1500 do
        emit { user = "u" .. i % 10, time = (i * 7919 + producer) % 1000, n = 1 }
      end
    end)
  end
  return shuffle
end

function TestShuffle.test_each_key_goes_to_one_sorted_partition()
  for _, mode in ipairs { "staged", "pipelined" } do
    local homes, total = {}, 0
    local shuffle = produce(dt.shuffle { key = "user", partitions = 4, sort = "time", mode = mode }, 3)
    shuffle:consumer(function(rows, partition)
      local time = 0
      for row in rows do
        assert(row.time >= time and (homes[row.user] or partition) == partition)
        homes[row.user], time, total = partition, row.time, total + 1
      end
    end)
    local status = shuffle:run()
    lu.assertEquals({ total, status.mode, status.exchanges[1].partitions }, { 4500, mode, 4 })
  end
end

function TestShuffle.test_combine_leaves_one_row_for_each_key()
  local counts = {}
  local shuffle = produce(dt.shuffle { key = "user", partitions = 3, combine = { "sum(n) as n" } }, 2)
  local job = shuffle
    :consumer(function(rows)
      for row in rows do
        counts[#counts + 1] = row.n
      end
    end)
    :start()
  repeat
  until job:step(1)
  lu.assertEquals({ job:result().state, counts }, { "done", { 300, 300, 300, 300, 300, 300, 300, 300, 300, 300 } })
end

TestControl = {}

function TestControl.test_an_error_keeps_its_value_and_traceback_and_is_not_retried()
  local value, calls = { reason = "mine" }, 0
  local function culprit()
    calls = calls + 1
    error(value)
  end
  local rows = dt.range(10)
  for i, dataset in ipairs {
    rows:map(culprit),
    rows:filter(culprit),
    rows:map_batches(culprit, { schema = "*" }),
    rows:group_by():reduce(culprit),
    rows:cogroup(rows, { on = "id" }, culprit),
  } do
    local failure = fails("host_error", function()
      dataset:sort("id"):collect()
    end)
    lu.assertIs(failure.value, value)
    lu.assertStrContains(failure.traceback, "test_functions.lua")
    lu.assertEquals(calls, i)
  end
end

function TestControl.test_a_function_may_run_another_job_or_yield_to_the_host()
  local rows = dt.range(3):map(function(row)
    return { n = dt.range(row.id):map(same):count() + coroutine.yield("ask") }
  end)
  local task = coroutine.wrap(function()
    return (rows:collect())
  end)
  lu.assertEquals({ task(), task(10), task(20) }, { "ask", "ask", "ask" })
  lu.assertEquals(task(30), { { n = 10 }, { n = 21 }, { n = 32 } })
end

function TestControl.test_a_function_may_close_its_own_job()
  local job
  job = dt.generate(endless):start_each_partition(function(rows)
    for _ in rows do
      job:close()
    end
  end)
  fails("cancelled", function()
    job:wait()
  end)
end

function TestControl.test_a_spent_budget_lets_only_a_slice_of_rows_through()
  local calls, most = 0, 0
  local function count()
    calls = calls + 1
  end
  local rows = dt.range(3000)
  for _, dataset in ipairs { rows:filter(count), rows:flat_map(count), rows:group_by("id"):map_groups(count) } do
    local job = dataset:start { collect = true }
    repeat
      calls = 0
      local ended = job:step(0)
      most = math.max(most, calls)
    until ended
  end
  lu.assertTrue(most > 0 and most <= 256, tostring(most))
end

function TestControl.test_ended_and_dropped_jobs_give_their_memory_back()
  local engine = dt.engine()
  local function used()
    if jit then jit.flush() end -- A trace keeps the closures that it was made for.
    collectgarbage()
    collectgarbage()
    return select(2, dt.range(1):collect { engine = engine }).memory.used
  end
  local before = used()
  local rows = dt.range(20000):map(same):group_by("id % 7"):map_groups(function(_, group, emit)
    copy_rows(group, emit)
  end)
  for steps = 0, 600, 40 do
    local job = rows:start { collect = true, engine = engine }
    for _ = 1, steps do
      job:step(0)
    end
    if steps % 80 == 0 then job:close() end
  end
  lu.assertEquals(used(), before)
end

function TestControl.test_the_dispatcher_is_needed_only_for_a_call()
  for name, problem in pairs { [""] = "is not set", nobody = '"nobody"' } do
    local settings = { engine = dt.engine { ["udf.dispatcher"] = name } }
    lu.assertEquals(dt.range(3):count(settings), 3)
    fails("bad_option", function()
      dt.range(3):map(same):count(settings)
    end, "udf.dispatcher", problem, '"host"')
  end
end

support.run()
