-- What the planner chooses and says: push-down, exchanges, modes, adaptation, caches, saved plans and pools.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

local out = support.path("out.csv")

local function decisions(status)
  local kinds = {}
  for _, decision in ipairs(status.adaptive) do
    kinds[decision.decision] = decision.detail
  end
  return kinds
end

local function transports(status)
  return table.concat(support.column(status.exchanges, "transport"), " ")
end

local function status_of(dataset, settings)
  return select(2, dataset:collect(settings))
end

local numbers = dt.range(20000):with("id % 100 as k")

TestPlanner = {}

function TestPlanner.test_filters_and_columns_go_down_to_the_scan()
  local path = support.file("wide.csv", "a,b,c\n1,2,3\n4,5,6\n")
  local rows = dt.read(path):rename({ a = "x" }):sort("b"):repartition(2, "b"):filter("x > 1"):select("x")
  lu.assertStrMatches(rows:explain(), ".*columns a int64, b int64\n  filter [^\n]*\n  sort.*")
  lu.assertEquals(rows:collect(), { { x = 4 } })
end

function TestPlanner.test_a_condition_that_can_fail_stays_behind_its_guard()
  local rows = dt.from { { s = "1" }, { s = "x" } }:sort("s"):filter("s <> 'x'"):filter("cast(s as int64) = 1")
  lu.assertEquals(rows:count(), 1)
end

function TestPlanner.test_a_filter_does_not_pass_a_limit_or_the_null_side_of_a_join()
  lu.assertEquals(numbers:sort("id desc"):limit(10):filter("k < 95"):count(), 5)
  local right = dt.range(10):with("id as v")
  lu.assertEquals(numbers:join(right, { on = "id", how = "left" }):filter("v is null"):count(), 19990)
end

function TestPlanner.test_rows_that_are_partitioned_alike_are_not_shuffled_again()
  local left, right = numbers:repartition(5, "k"), dt.range(100):rename({ id = "k" }):repartition(5, "k")
  local rows, status = left:join(right, { on = "k" }):group_by("k"):agg("count(*) as n"):collect()
  lu.assertEquals({ #rows, rows[1].n, #status.exchanges }, { 100, 200, 2 })
end

function TestPlanner.test_rows_are_placed_as_spark_places_them()
  local rows = dt.from({ { k = 1 }, { k = 0 }, { k = -1 } }):repartition(200, "k"):with("partition_id() as p")
  lu.assertEquals(support.column(rows:sort("k"):collect(), "p"), { 193, 5, 69 })
end

function TestPlanner.test_a_dataset_that_is_used_twice_is_computed_once_and_staged()
  local runs = 0
  local source = dt.generate(function(emit)
    runs = runs + 1
    for n = 1, 10 do
      emit { n = n }
    end
  end)
  local rows, status = source:join(source, { on = "n" }):collect { mode = "pipelined" }
  lu.assertEquals({ #rows, runs, status.exchanges[1].transport }, { 10, 1, "file" })
end

function TestPlanner.test_merge_in_task_leaves_one_source_for_each_task()
  local sorted = numbers:group_by("id"):agg("max(k) as k"):sort("k", "id")
  for merge, sources in pairs { [true] = 16, [false] = 64 } do
    local status = sorted:write(out, { partitions = 64, reduce_tasks = 16, merge_in_task = merge })
    lu.assertEquals({ status.exchanges[2].sources, status.exchanges[2].files }, { sources, sources })
    lu.assertEquals(status.stages[2].tasks, 16)
  end
end

function TestPlanner.test_a_limit_stops_its_producers()
  local rows, status = dt.range(2 ^ 50):repartition(7, "id"):limit(3):collect { map_tasks = 3, reduce_tasks = 7 }
  lu.assertEquals(#rows, 3)
  lu.assertTrue(status.stages[1].rows_out < 1e8)
end

function TestPlanner.test_full_channels_spill_instead_of_deadlocking()
  local settings = { mode = "pipelined", reduce_tasks = 1, engine = dt.engine { memory = "8MB" } }
  local rows = dt.range(2000000):repartition(4, "id"):sort_within("id"):agg("sum(id) as total")
  local result, status = rows:collect(settings)
  lu.assertEquals(result[1].total, 1999999 * 1000000)
  lu.assertTrue(status.exchanges[1].deadlocks_broken > 0 and status.spill.bytes > 0)
end

function TestPlanner.test_a_sample_repeats_whatever_the_tasks()
  local sample = numbers:sample(0.25, 7):agg("count(*) as n", "sum(id) as total")
  local first = sample:collect()[1]
  lu.assertAlmostEquals(first.n, 5000, 250)
  lu.assertEquals(sample:collect({ map_tasks = 5, batch_size = 7, mode = "staged" })[1], first)
  lu.assertNotEquals(numbers:sample(0.25, 8):agg("sum(id) as total"):collect()[1].total, first.total)
end

function TestPlanner.test_rows_that_grow_long_go_in_slices()
  local long = dt.range(3000):filter("length(lpad(id::text, 50000, 'x')) = 50000 and id % 2 = 0")
  local rows = long:with("lpad(id::text, 100000, 'x') as s"):limit(9999):agg("sum(length(s)) as n", "sum(id) as t")
  lu.assertEquals(rows:collect { engine = dt.engine { memory = "8MB" } }, { { n = 150000000, t = 1499 * 1500 } })
end

function TestPlanner.test_an_input_with_no_rows_has_any_column_that_is_asked_for()
  local nothing = dt.from {}
  lu.assertEquals(nothing:filter("n > 1"):group_by("k"):agg("sum(n) as total"):sort("k"):collect(), {})
  lu.assertEquals(nothing:agg("count(n) as c"):collect(), { { c = 0 } })
  lu.assertEquals(dt.range(3):join(nothing, { on = "id", how = "left" }):count(), 3)
end

function TestPlanner.test_standard_input_is_not_split_between_two_readers()
  support.fails("misuse", function()
    dt.read("-"):union(dt.read("-")):count()
  end, "only once")
end

TestModes = {}

local grouped = numbers:group_by("k"):agg("count(*) as n")

function TestModes.test_the_default_is_staged_only_for_a_plan_that_writes()
  local written, collected = grouped:write(out), status_of(grouped)
  lu.assertEquals({ written.mode, transports(written) }, { "staged", "file" })
  lu.assertEquals({ collected.mode, transports(collected) }, { "pipelined", "channel" })
  lu.assertNil(collected.exchanges[1].bytes)
  lu.assertStrContains(grouped:explain { write = out }, "mode: staged, because " .. written.reason)
end

function TestModes.test_exchanges_mix_their_own_modes()
  local mixed =
    numbers:repartition(3, "k", { mode = "staged" }):repartition(2):repartition(4, "id", { mode = "staged" })
  local rows, status = mixed:collect()
  lu.assertEquals({ #rows, transports(status) }, { 20000, "file channel file" })
  lu.assertEquals(support.column(status.stages, "group"), { 0, 1, 1, 2 })
end

function TestModes.test_a_group_that_is_too_wide_is_refused_or_staged()
  for limit, part in pairs { [{ max_tasks = 10 }] = "`max_tasks` is 10", [{ memory = "8MB" }] = "it is 8MB" } do
    local settings = { engine = dt.engine(limit), partitions = 100, reduce_tasks = 100 }
    local rows, status = grouped:collect(settings)
    lu.assertEquals({ #rows, status.mode }, { 100, "staged" })
    lu.assertStrContains(status.reason, part)
    settings.mode = "pipelined"
    support.fails(limit.memory and "no_memory" or "bad_option", function()
      grouped:collect(settings)
    end, "102 tasks", part)
  end
end

function TestModes.test_no_more_files_are_open_than_allowed()
  for i = 1, 5 do
    support.file(("part%d.csv"):format(i), "n\n1\n")
  end
  local total = dt.read(support.path("part?.csv")):agg("sum(n) as n")
  local rows, status = total:collect { engine = dt.engine { max_open_files = 4 }, map_tasks = 5 }
  lu.assertEquals({ rows[1].n, status.mode }, { 5, "staged" })
  lu.assertStrContains(status.reason, "`max_open_files` is 4")
end

function TestModes.test_a_strategy_sees_the_job_and_is_asked_only_under_auto()
  local seen
  dt.strategy("careful", function(job)
    seen = job
    return "staged", "team " .. job.tags.team .. " is careful"
  end)
  local settings = { strategy = "careful", tags = { team = "a" }, partitions = 3 }
  local status = status_of(grouped, settings)
  lu.assertEquals({ status.mode, status.reason, transports(status) }, { "staged", "team a is careful", "file" })
  lu.assertEquals({ seen.writes, seen.options.partitions, seen.plan.nodes[1].verb }, { false, 3, "range" })
  lu.assertAlmostEquals(seen.input_bytes, 160000, 100)
  lu.assertStrContains(grouped:explain(settings), "staged, because team a is careful")
  seen, settings.mode = nil, "pipelined"
  lu.assertEquals({ status_of(grouped, settings).mode, seen }, { "pipelined" })
end

function TestModes.test_a_strategy_can_fail_its_job()
  for part, strategy in pairs {
    ["not today"] = function()
      error("not today")
    end,
    ['not "fast"'] = function()
      return "fast"
    end,
    ['no strategy "nobody"'] = "nobody",
  } do
    local ok, failure = pcall(grouped.collect, grouped, { strategy = strategy })
    lu.assertFalse(ok)
    lu.assertStrContains(failure.message, part)
  end
end

TestAdaptive = {}

local function with_and_without(dataset, settings)
  local totals = dataset:agg("count(*) as n", "sum(id) as total")
  settings.engine, settings.adaptive = dt.engine { memory = "16MB" }, false
  lu.assertEquals(totals:write(out, settings).adaptive, {})
  local expected = support.read(out)
  settings.adaptive = true
  local status = totals:write(out, settings)
  lu.assertEquals(support.read(out), expected)
  return status, expected
end

local large = dt.range(1000000)

function TestAdaptive.test_small_partitions_are_coalesced()
  local status = with_and_without(numbers:select("k as id"):distinct(), { partitions = 50 })
  lu.assertStrContains(decisions(status).coalesce, "50 partitions are read as 1")
end

function TestAdaptive.test_a_side_that_turns_out_small_is_broadcast()
  local status, totals = with_and_without(large:join(dt.range(1000000):filter("id < 10"), { on = "id" }), {})
  lu.assertEquals(totals, "n,total\n10,45\n")
  lu.assertNotNil(decisions(status).broadcast)
  lu.assertEquals({ status.exchanges[2].partitions, status.exchanges[2].transport }, { 1, "channel" })
end

function TestAdaptive.test_an_aggregate_that_turns_out_small_is_broadcast()
  local keys = dt.range(1000000):select("id // 100000 as id"):distinct()
  local status, totals = with_and_without(large:join(keys, { on = "id" }), {})
  lu.assertEquals(totals, "n,total\n10,45\n")
  lu.assertNotNil(decisions(status).broadcast)
end

function TestAdaptive.test_the_side_that_is_really_smaller_is_built()
  local few = dt.range(4000000):filter("id < 10"):select("id + 0 as id") -- So the filter stays on its side.
  local status, totals = with_and_without(few:join(large, { on = "id", how = "left" }), {})
  lu.assertEquals(totals, "n,total\n10,45\n")
  lu.assertStrContains(decisions(status).swap_build_side, "left")
end

function TestAdaptive.test_a_skewed_partition_is_never_held()
  local hot = dt.range(1000000):select("case when id % 10 > 0 then 5 else id end as id")
  local status, totals = with_and_without(large:join(hot, { on = "id", how = "full" }), { partitions = 16 })
  lu.assertStrContains(totals, "1899999,")
  lu.assertNotNil(decisions(status).split_skew)
end

function TestAdaptive.test_the_tail_runs_pipelined_unless_staging_was_asked_for()
  local twice = grouped:group_by("n"):agg("sum(k) as id")
  local status = with_and_without(twice, { partitions = 4 })
  lu.assertStrMatches(transports(status), "file channel.*")
  lu.assertNotNil(decisions(status).pipeline_tail)
  lu.assertNotStrContains(transports((with_and_without(twice, { mode = "staged", partitions = 4 }))), "channel")
end

function TestAdaptive.test_progress_never_goes_back_and_counts_the_output_of_a_sort()
  local job = dt.range(1000000):sort("-id"):start { write = out }
  local before, at_first_output = 0, nil
  while not job:step(0) do
    lu.assertTrue(job:progress() >= before)
    before = job:progress()
    local stage = not at_first_output and job:status().stages[1]
    if stage and stage.rows_out > 0 then at_first_output = before end
  end
  lu.assertTrue(at_first_output > 0.2 and at_first_output < 0.8 and before > 0.9)
  lu.assertEquals(job:progress(), 1)
end

TestCache = {}

local function is_cached(dataset, engine)
  return dataset:explain({ engine = engine }):find("from cache") ~= nil
end

function TestCache.test_each_level_serves_later_jobs_until_uncache()
  for _, level in ipairs { "memory_and_disk", "memory", "disk" } do
    local path = support.file("cached.csv", "n\n1\n2\n")
    local cached = dt.read(path):cache(level)
    lu.assertEquals(status_of(cached).spill.bytes > 0, level == "disk")
    support.file("cached.csv", "n\n7\n")
    lu.assertEquals(cached:collect(), { { n = 1 }, { n = 2 } })
    lu.assertEquals(cached:uncache():collect(), { { n = 7 } })
  end
end

function TestCache.test_only_the_memory_level_is_evicted_and_then_computed_again()
  for level, survives in pairs { memory = false, memory_and_disk = true } do
    local engine = dt.engine { memory = "8MB" }
    local cached = dt.range(200000):cache(level)
    cached:count { engine = engine }
    lu.assertTrue(is_cached(cached, engine))
    dt.range(2000000):sort("-id"):write(out, { engine = engine })
    lu.assertEquals(is_cached(cached, engine), survives)
    lu.assertEquals(cached:agg("sum(id) as total"):collect({ engine = engine })[1].total, 199999 * 100000)
  end
end

function TestCache.test_rows_that_were_not_all_read_are_not_kept()
  local cached = dt.range(100000):cache()
  lu.assertEquals(cached:limit(1):count(), 1)
  lu.assertEquals(cached:count(), 100000)
end

function TestCache.test_a_cache_keeps_its_partitioning()
  local cached = numbers:repartition(3, "k"):cache()
  cached:count()
  local rows, status = cached:group_by("k"):agg("count(*) as n"):collect()
  lu.assertEquals({ #rows, #status.exchanges }, { 100, 0 })
end

TestSavedPlans = {}

function TestSavedPlans.test_a_plan_loads_equal_with_its_values_and_shared_parts()
  local base = numbers:rename({ k = "$float" }):filter("id in ? or id > ?", { 1, 2, 3 }, 1 / 0)
  local dataset = base:union(base):with(dt.expr("? as s", '"é\0'), dt.expr("? as f", 2.5)):sort("id", "s desc")
  local loaded = dt.load(dataset:plan())
  lu.assertEquals(loaded:plan(), dataset:plan())
  lu.assertEquals(loaded:collect()[6], { id = 3, ["$float"] = 3, s = '"é\0', f = 2.5 })
  lu.assertEquals(select(2, dataset:plan():gsub('"range"', "")), 1)
end

function TestSavedPlans.test_format_version_1_opens()
  local rows = dt.load(support.read(support.root .. "/tests/stored/plan-v1.json")):collect()
  lu.assertEquals(rows, { { k = 1, total = 12 }, { k = 0, total = 9 } })
end

function TestSavedPlans.test_one_that_gave_coalesce_a_mode_opens()
  local plan = [[{"dovetail_plan":1,"nodes":[{"verb":"range","inputs":[],"arguments":{"count":3}},
    {"verb":"coalesce","inputs":[0],"arguments":{"count":1,"mode":"staged"}}]}]]
  lu.assertEquals(dt.load(plan):count(), 3)
end

function TestSavedPlans.test_what_cannot_be_loaded_is_refused_by_name()
  for plan, part in pairs {
    ['{"dovetail_plan":2}'] = "version 2",
    ["{"] = "at byte 1",
    ['{"dovetail_plan":1,"nodes":[{"verb":"limit","inputs":[0],"arguments":{}}]}'] = "earlier node",
    [dt.from({ { n = 1 } }):plan()] = "program that saved it",
  } do
    support.fails("bad_data", function()
      dt.load(plan)
    end, part)
  end
end

TestPools = {}

-- How far each job is when the first of them ends. A step of no time is one quantum, so this repeats.
local function race(pools, entries)
  local engine, jobs = dt.engine { pools = pools }, {}
  for i, pool in ipairs(entries) do
    jobs[i] = dt.range(30000000):agg("max(id)"):start { collect = true, engine = engine, pool = pool }
  end
  local reached
  repeat
    local ended = dt.step(0, engine)
    for _, job in ipairs(jobs) do
      if not reached and job:progress() == 1 then reached = { jobs[1]:progress(), jobs[2]:progress() } end
    end
  until ended
  lu.assertEquals(jobs[2]:result(), { { ["max(id)"] = 29999999 } })
  return reached
end

function TestPools.test_time_goes_first_in_first_out_evenly_or_by_weight()
  lu.assertEquals(race(nil, { "default", "default" }), { 1, 0 })
  lu.assertAlmostEquals(race({ default = { mode = "fair" } }, { "default", "default" })[2], 1, 0.05)
  lu.assertAlmostEquals(race({ urgent = { weight = 4 } }, { "default", "urgent" })[1], 0.25, 0.05)
  support.fails("bad_option", function()
    numbers:count { pool = "urgent" }
  end, '"urgent"', '"default"')
end

local function start_sorts(engine, count)
  local jobs = {}
  for index = 1, count do
    local groups = dt.range(100000):group_by("id::text as s"):agg("count(*) as n"):sort("s desc")
    jobs[index] = groups:agg("first(s) as top", "sum(n) as n"):start { collect = true, engine = engine }
  end
  return jobs
end

function TestPools.test_more_jobs_than_fit_wait_their_turn()
  local engine = dt.engine { memory = "8MB", pools = { default = { mode = "fair" } } }
  local function step_each(jobs)
    local all_ended = true
    for _, job in ipairs(jobs) do
      all_ended = job:step(1) and all_ended
    end
    return all_ended
  end
  local function step_by_pool()
    return dt.step(1, engine)
  end
  local function block_between_steps()
    lu.assertEquals(dt.range(3):count { engine = engine }, 3)
    return step_by_pool()
  end
  for _, step in ipairs { step_each, step_by_pool, block_between_steps } do
    local jobs = start_sorts(engine, 24)
    repeat
    until step(jobs)
    for _, job in ipairs(jobs) do
      lu.assertEquals(job:result(), { { top = "99999", n = 100000 } })
    end
  end
end

function TestPools.test_each_pool_has_room_for_a_job()
  local engine = dt.engine { memory = "8MB", pools = { default = { mode = "fair" }, urgent = {} } }
  local endless = {}
  for index = 1, 5 do
    endless[index] = dt.range(1e15):agg("max(id)"):start { collect = true, engine = engine }
  end
  dt.step(5, engine)
  local urgent = dt.range(10):agg("sum(id) as n"):start { collect = true, engine = engine, pool = "urgent" }
  while urgent:progress() < 1 do
    dt.step(1, engine)
  end
  lu.assertEquals(urgent:wait(), { { n = 45 } })
  for _, job in ipairs(endless) do
    job:close()
  end
end

function TestPools.test_a_job_does_not_wait_for_jobs_that_stand_still()
  local engine, idle = dt.engine { memory = "8MB" }, {}
  for index = 1, 4 do
    idle[index] = dt.inlet({ schema = "n int64" }):start { collect = true, engine = engine }
    idle[index]:step(1)
  end
  local job = start_sorts(engine, 1)[1]
  repeat
    for _, other in ipairs(idle) do
      other:step(1)
    end
  until job:step(1)
  lu.assertEquals(job:result(), { { top = "99999", n = 100000 } })
  lu.assertEquals(dt.range(3):count { engine = engine }, 3)
end

function TestPools.test_a_small_job_ends_promptly_beside_a_large_one_that_spills_for_it()
  local engine = dt.engine { memory = "8MB", pools = { default = { mode = "fair" } } }
  local big = dt.range(3000000):sort("-id"):start { write = out, engine = engine }
  while big:progress() < 0.1 do
    dt.step(0, engine)
  end
  local small = dt.range(100000):sort("-id"):agg("first(id) as top"):start { collect = true, engine = engine }
  while small:progress() < 1 do
    dt.step(0, engine)
  end
  lu.assertEquals(small:wait(), { { top = 99999 } })
  lu.assertTrue(big:progress() < 0.5)
  lu.assertTrue(big:wait().memory.peak <= 8 * 2 ^ 20)
end

support.run()
