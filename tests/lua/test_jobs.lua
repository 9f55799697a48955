-- Jobs inside a host's loop, and the script's own producers.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local fails = support.fails

local ENDLESS = 1e15

local function counter(count)
  return dt.generate(function(emit)
    for i = 1, count do
      emit { n = i }
    end
  end)
end

local function step_to_end(job)
  local steps = 1
  while not job:step(0) do
    steps = steps + 1
  end
  return steps
end

local function memory_used(engine)
  return select(2, dt.range(1):collect { engine = engine }).memory.used
end

function test_the_smallest_steps_reach_the_same_result()
  local job = counter(5000):start { collect = true }
  fails("misuse", function()
    job:result()
  end, "not ended")
  lu.assertTrue(step_to_end(job) > 5000 / 128)
  local rows, status = job:result()
  lu.assertEquals(rows, (counter(5000):collect()))
  lu.assertEquals({ #rows, status.state, job:progress() }, { 5000, "done", 1 })
  lu.assertEquals({ job:step(1) }, { true, "done" })
end

function test_a_stream_waits_for_its_rows_to_be_polled()
  local job = dt.range(2000000):start { stream = true }
  lu.assertEquals({ job:poll() }, { nil, "again" })
  lu.assertEquals({ job:step(60000) }, { false, "output" })
  fails("misuse", function()
    job:wait()
  end, "polled")
  local seen = 0
  repeat
    job:step(1)
    local columns, count = job:poll()
    if columns then
      lu.assertEquals({ columns.id[1], #columns.id }, { seen, count })
      seen = seen + count
    end
  until count == "done"
  lu.assertEquals({ seen, job:status().state }, { 2000000, "done" })
end

function test_batches_and_rows_give_every_row_once()
  local total, kept = 0, {}
  for columns, count in dt.range(5000):batches() do
    for i = 1, count do
      total = total + columns.id[i]
    end
  end
  for row in dt.range(5000):rows() do
    kept[#kept + 1] = row
  end
  lu.assertEquals(total, 5000 * 4999 / 2)
  lu.assertEquals(kept, (dt.range(5000):collect()))
end

function test_an_endless_producer_under_a_limit_ends()
  lu.assertEquals(counter(ENDLESS):limit(2):collect(), { { n = 1 }, { n = 2 } })
end

function test_leaving_a_loop_closes_the_producer()
  lu.skipIf(not coroutine.close, "this Lua has no to-be-closed variables")
  local log = {}
  local produce = load([[
    local log = ...
    return function(emit)
      local _ <close> = setmetatable({}, { __close = function() log.closed = true end })
      while true do emit { n = 1 } end
    end]])(log)
  for _ in dt.generate(produce):rows() do -- luacheck: ignore 512
    break
  end
  lu.assertTrue(log.closed)
end

function test_emit_takes_values_when_there_is_a_schema()
  local words = dt.generate(function(emit)
    emit("a", 1)
    emit(nil, 2)
    emit { word = "c" }
  end, { schema = "word text, n int64" })
  lu.assertEquals(words:collect(), { { word = "a", n = 1 }, { n = 2 }, { word = "c" } })
  lu.assertEquals(words:union(words):count(), 6)
end

function test_emit_works_where_it_cannot_yield()
  local words = dt.generate(function(emit)
    local _ = ("word "):rep(5000):gsub("%w+", function(word)
      emit { word = word }
    end)
    coroutine.wrap(function()
      for _ = 1, 5000 do
        emit { word = "more" }
      end
    end)()
  end)
  lu.assertEquals(words:count(), 10000)
end

function test_an_iterator_may_be_another_job_and_is_read_once()
  local copy = dt.from(dt.range(5000):rows())
  lu.assertEquals(copy:agg("sum(id) as total"):collect(), { { total = 5000 * 4999 / 2 } })
  fails("misuse", function()
    copy:count()
  end, "only once")
end

function test_a_late_type_from_a_producer_names_the_schema_option()
  fails("bad_data", function()
    dt.generate(function(emit)
      for i = 1, 5000 do
        emit { n = i < 5000 and i or 0.5 }
      end
    end):collect()
  end, '"n"', "schema")
end

function test_a_producer_s_error_keeps_its_value_and_traceback()
  local reason = {}
  local job = dt.generate(function()
    error(reason)
  end):start { collect = true }
  step_to_end(job)
  local failure = fails("host_error", function()
    job:result()
  end)
  lu.assertIs(failure.value, reason)
  lu.assertStrContains(failure.traceback, "test_jobs.lua")
  lu.assertEquals(job:status().state, "failed")
end

function test_producers_and_pause_may_yield_to_the_host()
  local heard = {}
  local host = coroutine.wrap(function()
    local asking = dt.generate(function(emit)
      emit { n = coroutine.yield("question") }
    end)
    local rows = asking:union(counter(100000)):agg("max(n) as n"):collect {
      pause = function()
        coroutine.yield("pause")
      end,
    }
    return "result", rows
  end)
  local said, rows
  repeat
    said, rows = host(7000000)
    heard[said] = true
  until rows
  lu.assertEquals(rows, { { n = 7000000 } })
  lu.assertEquals(heard, { question = true, pause = true, result = true })
end

function test_on_progress_ends_at_one()
  local last
  dt.range(10):count {
    on_progress = function(progress)
      last = progress
    end,
  }
  lu.assertEquals(last, 1)
end

function test_a_job_cannot_be_stepped_from_inside_itself()
  local job
  job = dt.generate(function()
    job:step(1)
  end):start { collect = true }
  fails("misuse", function()
    job:wait()
  end, "inside")
end

function test_a_job_closed_from_inside_itself_is_cancelled()
  local job
  job = dt.generate(function(emit)
    job:close()
    emit { n = 1 }
  end):start { collect = true }
  fails("cancelled", function()
    job:wait()
  end)
end

function test_a_cancelled_or_twice_closed_job_leaves_no_file()
  local folder = support.new_folder("cancelled")
  for _, stop in ipairs { "cancel", "close" } do
    local job = dt.range(ENDLESS):start { write = folder .. "/out.csv" }
    lu.assertEquals({ job:step(2) }, { false, "more" })
    job[stop](job)
    fails("cancelled", function()
      job:wait()
    end)
    job:close()
    job:close()
    job:cancel()
    lu.assertEquals(job:status().state, "cancelled")
    lu.assertEquals(support.list(folder), {})
  end
end

function test_dropped_jobs_give_back_their_memory_and_leave_no_file()
  local engine, folder = dt.engine { memory = "32MB" }, support.new_folder("dropped")
  local before = memory_used(engine)
  local function drop_jobs()
    dt.range(ENDLESS):start({ engine = engine, write = folder .. "/out.csv" }):step(2)
    counter(ENDLESS):group_by("n"):agg("count(*)"):start({ engine = engine }):step(5)
    dt.range(ENDLESS):rows { engine = engine }()
  end
  drop_jobs()
  collectgarbage()
  collectgarbage()
  lu.assertTrue(memory_used(engine) < before + 65536)
  lu.assertEquals(support.list(folder), {})
end

function test_a_job_outlives_its_engine_and_dataset()
  local job = counter(3000):start { engine = dt.engine(), collect = true }
  collectgarbage()
  lu.assertEquals(#job:wait(), 3000)
end

function test_engines_have_their_own_budgets_and_defaults()
  local engine = dt.engine { memory = "8MB" }
  engine:configure { memory = "16MB", partitions = 5 }
  local _, status = dt.range(100):group_by("id"):agg("count(*)"):collect { engine = engine }
  lu.assertEquals({ status.memory.limit, status.exchanges[1].partitions }, { 16 * 2 ^ 20, 5 })
  lu.assertEquals(select(2, dt.range(1):collect()).memory.limit, 512 * 2 ^ 20)
end

support.run()
