-- The trace, and the parts of the status that show a job as it runs.
local dt = require "dovetail"
local json = require "dovetail.json"
local lu = require "luaunit"
local support = require "support"

-- The tracks by name, each with its events and the microseconds that it spent in each state; and the counters.
local function read_trace(text)
  local trace = json.decode(text)
  local tracks, by_id, counters = {}, {}, { memory = {}, spilled = {} }
  for _, event in ipairs(trace.traceEvents) do
    if event.name == "thread_name" then
      by_id[event.tid] = { spent = {}, total = 0, ends = 0, args = event.args }
      tracks[event.args.name] = by_id[event.tid]
    elseif event.ph == "X" then
      local track = by_id[event.tid]
      lu.assertTrue(event.ts >= track.ends - 1e-3, "the events of a track overlap")
      track.starts, track.ends = track.starts or event.ts, event.ts + event.dur
      track.spent[event.name] = (track.spent[event.name] or 0) + event.dur
      track.total = track.total + event.dur
    elseif event.ph == "C" then
      table.insert(counters[event.name], event.args.bytes)
    end
  end
  return tracks, counters, trace
end

local function traced(dataset, settings)
  settings.trace, settings.collect = true, true
  local job = dataset:start(settings)
  job:wait()
  return job
end

function test_each_task_has_a_track_that_says_why_it_waited()
  local counts = dt.range(50000):repartition(3, "id"):agg("count(id) as n")
  local tracks = read_trace(traced(counts, { mode = "pipelined", reduce_tasks = 3 }):trace())
  lu.assertEquals(json.sorted_keys(tracks), {
    "planning",
    "stage 0 task 0: scan",
    "stage 1 task 0: combine",
    "stage 1 task 1: combine",
    "stage 1 task 2: combine",
    "stage 2 task 0: aggregate",
  })
  lu.assertNotNil(tracks["stage 0 task 0: scan"].spent.running)
  lu.assertNotNil(tracks["stage 0 task 0: scan"].spent["wait output"])
  lu.assertNotNil(tracks["stage 2 task 0: aggregate"].spent["wait input"])
end

function test_spills_and_memory_are_traced()
  local job = dt.range(1000000):sort("id desc"):start {
    engine = dt.engine { memory = "8MB" },
    write = support.path("sorted.csv"),
    trace = true,
  }
  local status = job:wait()
  local tracks, counters = read_trace(job:trace())
  lu.assertNotNil(tracks.spilling.spent.spilling)
  lu.assertEquals(counters.spilled[#counters.spilled], status.spill.bytes)
  table.sort(counters.memory)
  local most = counters.memory[#counters.memory]
  lu.assertTrue(most > status.memory.limit / 4 and most <= status.memory.peak)
end

function test_a_long_job_is_coarsened_and_still_covered_from_start_to_end()
  local inlet = dt.inlet { schema = "n int64" }
  local job = inlet:repartition(2, "n"):agg("count(*) as c"):start { collect = true, trace = true }
  local sizes = {}
  for round = 1, 2 do
    for n = 1, 10000 do
      inlet:push { n = n }
      repeat
      until select(2, job:step(100)) == "input"
    end
    sizes[round] = job:status().memory.used
  end
  lu.assertAlmostEquals(sizes[2], sizes[1], 100000)
  inlet:finish()
  lu.assertEquals(job:wait(), { { c = 20000 } })
  local tracks, _, trace = read_trace(job:trace())
  lu.assertTrue(trace.otherData.grain_us > 0 and #trace.traceEvents < 40000)
  local source = tracks["stage 0 task 0: scan"]
  lu.assertNotNil(source.spent["wait host_input"])
  lu.assertAlmostEquals(source.total, source.ends - source.starts, 1)
  lu.assertTrue(source.starts <= tracks["stage 1 task 0: combine"].starts)
end

function test_the_tasks_of_a_very_wide_stage_share_a_track()
  local wide = dt.range(20000):repartition(2000, "id"):agg("count(id) as n")
  local tracks = read_trace(traced(wide, { mode = "staged", reduce_tasks = 2000, adaptive = false }):trace())
  local tasks = 0
  for _, track in pairs(tracks) do
    tasks = tasks + (track.args.stage == 1 and track.args.tasks or 0)
  end
  lu.assertEquals(tasks, 2000)
  lu.assertEquals(json.sorted_keys(tracks["stage 1 tasks 256 to 1999: combine"].spent), { "running" })
  lu.assertNotNil(tracks["stage 2 task 0: aggregate"])
end

function test_a_job_has_no_trace_unless_asked()
  local job = dt.range(1):start { collect = true }
  support.fails("misuse", function()
    job:trace()
  end, "trace = true")
  job:wait()
  support.fails("misuse", function()
    job:trace()
  end, "trace = true")
end

function test_the_status_of_a_traced_job_follows_each_task_queue_and_run()
  local function total(values)
    local sum = 0
    for _, value in ipairs(values) do
      sum = sum + value
    end
    return sum
  end
  local job = dt.range(2 ^ 50):repartition(3, "id"):start { mode = "pipelined", map_tasks = 2, trace = true }
  repeat
  until select(2, job:step(100)) == "output"
  local producers, exchange = job:status().stages[1], job:status().exchanges[1]
  local first, second = producers.started_tasks[1], producers.started_tasks[2]
  lu.assertEquals({ first.task, first.state, second.task, second.state }, { 0, "output", 1, "output" })
  lu.assertEquals(first.rows_in + second.rows_in, producers.rows_in)
  lu.assertEquals({ exchange.placement, total(exchange.partition_queued) }, { "hash", exchange.queued_bytes })
  lu.assertTrue(total(exchange.partition_read) > 0 and total(exchange.partition_read) < exchange.rows)
  job:close()

  local sorted = dt.range(1000000):select("hash(id) as h"):sort("h")
  job = sorted:start { write = support.path("sorted.csv"), engine = dt.engine { memory = "8MB" }, trace = true }
  local sizes, most_being_read = {}, 0
  while not job:step(0) do
    local being_read = 0
    for _, run in ipairs(job:status().spill.runs or {}) do
      sizes[run.id], being_read = run.bytes, being_read + (run.read > 0 and 1 or 0)
    end
    most_being_read = math.max(most_being_read, being_read)
  end
  lu.assertTrue(most_being_read > 1)
  lu.assertEquals(total(sizes), job:status().spill.bytes)
end

function test_the_status_shows_waits_and_full_queues_while_a_job_runs()
  local job = dt.range(1000000000):repartition(2, "id"):start { stream = true, mode = "pipelined" }
  repeat
  until select(2, job:step(100)) == "output"
  local status = job:status()
  lu.assertEquals({ status.stages[1].waits.output, status.stages[1].waits.ready }, { 1, 0 })
  lu.assertEquals(status.stages[2].waits.host_output, 1)
  local exchange = status.exchanges[1]
  lu.assertTrue(exchange.full_queues >= 1 and exchange.queued_bytes >= exchange.queue_limit / 2)
  job:close()
  lu.assertNil(job:status().stages[1].waits)
  lu.assertNil(job:status().exchanges[1].queued_bytes)
end

support.run()
