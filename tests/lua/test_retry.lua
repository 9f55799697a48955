-- A lost block runs its producer again, and no row is lost or doubled. tests/core/job/test_retry.c has real faults.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

dt.configure { log = "off" }

local COUNT = 30000
local numbers = dt.range(COUNT):with("id % 100 as k")

local function staged(settings)
  local all = { mode = "staged", map_tasks = 3, partitions = 4, collect = true }
  for key, value in pairs(settings or {}) do
    all[key] = value
  end
  return all
end

-- Loses a block as soon as there is one, and as often as asked.
local function run_losing(dataset, settings, exchange, producer, times)
  local job, left = dataset:start(settings), times or 1
  local lost_in = -1
  while not job:step(0) do
    local attempt = left > 0 and job:status().stages[exchange + 1]
    if attempt and attempt.state == "done" and attempt.attempts > lost_in and job:lose_block(exchange, producer) then
      left, lost_in = left - 1, attempt.attempts
    end
  end
  lu.assertEquals(left, 0)
  return job
end

local function attempts(status)
  return support.column(status.stages, "attempts")
end

local function assert_each_id_once(rows)
  local ids = support.column(rows, "id")
  table.sort(ids)
  lu.assertEquals(#ids, COUNT)
  for i, id in ipairs(ids) do
    assert(id == i - 1, "a row is missing or doubled")
  end
end

local function assert_counts_by_key(rows)
  lu.assertEquals(#rows, 100)
  for _, row in ipairs(rows) do
    lu.assertEquals(row.n, COUNT / 100)
  end
end

function test_one_producer_runs_again_with_every_placement()
  for _, dataset in ipairs {
    numbers:repartition(4, "k"),
    numbers:repartition(4),
    numbers:repartition(3000, "id"),
    numbers:repartition_by_range(4, "id"),
    numbers:sort("id desc"),
    numbers,
  } do
    local rows, status = run_losing(dataset, staged(), 0, 1):result()
    assert_each_id_once(rows)
    lu.assertEquals(attempts(status), { 2, 2 })
    lu.assertEquals({ status.stages[1].rows_in, status.stages[1].rows_out }, { COUNT, COUNT })
    lu.assertEquals({ status.exchanges[1].rows, status.stages[2].rows_in }, { COUNT, COUNT })
    lu.assertEquals(#status.warnings, 1)
    lu.assertStrContains(status.warnings[1], "exchange 0 lost a block, so task 1 of stage 0 runs again (attempt 2)")
  end
end

function test_the_other_side_of_a_join_does_not_run_again()
  local joined = numbers:join(dt.range(COUNT), { on = "id", strategy = "hash" })
  for exchange, expected in pairs { [0] = { 2, 1, 2 }, [1] = { 1, 2, 2 } } do
    local rows, status = run_losing(joined, { mode = "staged", partitions = 4, collect = true }, exchange, 0):result()
    assert_each_id_once(rows)
    lu.assertEquals(attempts(status), expected)
  end
end

function test_the_other_producers_do_not_read_their_input_again()
  local paths = {}
  for i = 1, 3 do
    paths[i] = support.file(("part%d.csv"):format(i), ("id\n%d\n"):format(i - 1))
  end
  local job = dt.read(paths):repartition(2, "id"):start(staged())
  repeat
    job:step(0)
  until job:lose_block(0, 2)
  os.remove(paths[1])
  os.remove(paths[2])
  lu.assertItemsEquals(support.column(job:wait(), "id"), { 0, 1, 2 })
end

function test_the_other_side_of_a_join_is_kept()
  local joined = numbers:join(dt.range(COUNT):with("id as v"), { on = "id", strategy = "hash" })
  local rows, status = run_losing(joined, staged { adaptive = false }, 1, 0):result()
  assert_each_id_once(rows)
  lu.assertEquals(attempts(status), { 1, 2, 2 })
end

function test_an_exchange_that_gave_its_rows_away_is_written_again()
  local rows, status = run_losing(numbers:repartition(4, "k"), staged { map_tasks = 1 }, 0, 0):result()
  assert_each_id_once(rows)
  lu.assertStrContains(status.warnings[1], "so stage 0 runs again")
end

function test_a_producer_whose_input_is_gone_has_that_made_again()
  local twice = numbers:repartition(4):group_by("k"):agg("count(*) as n")
  local rows, status = run_losing(twice, staged { reduce_tasks = 2 }, 1, 1):result()
  assert_counts_by_key(rows)
  lu.assertEquals(attempts(status), { 2, 2, 2, 1 })
  lu.assertStrContains(status.warnings[1], "task 1 of stage 1")
end

function test_a_stage_whose_input_may_be_dealt_differently_runs_whole()
  local thrice = numbers:repartition(4, "k"):repartition(4):repartition(4, "id")
  local rows, status = run_losing(thrice, staged { reduce_tasks = 2 }, 2, 1):result()
  assert_each_id_once(rows)
  lu.assertStrContains(status.warnings[1], "so stage 2 runs again")
end

function test_a_group_that_reads_a_lost_block_starts_over_and_falls_back_under_auto()
  local counts = numbers:repartition(4, "id", { mode = "staged" }):group_by("k"):agg("count(*) as n")
  for mode, outcome in pairs { pipelined = { "pipelined", "channel" }, auto = { "staged", "file" } } do
    local rows, status = run_losing(counts, staged { mode = mode }, 0, 2):result()
    assert_counts_by_key(rows)
    lu.assertEquals({ status.mode, status.exchanges[2].transport }, outcome)
    lu.assertStrContains(status.warnings[1], "task 2 of stage 0")
  end
end

function test_a_written_file_has_each_row_once()
  local path = support.path("out.csv")
  run_losing(numbers:repartition(8, "id"), staged { collect = false, write = path }, 0, 0, 2):result()
  assert_each_id_once(dt.read(path):collect())
end

function test_skipped_rows_are_counted_once()
  local path = support.file("bad.csv", "id,k\n0,1\n1,2,3\n1,2\n")
  local rows = dt.read({ path, path }, { on_error = "skip" }):repartition(2, "id")
  for tasks = 1, 2 do
    lu.assertEquals(run_losing(rows, staged { map_tasks = tasks }, 0, 0):status().skipped_rows, 2)
  end
end

function test_a_cache_never_takes_a_row_twice()
  local before, after = numbers:cache(), numbers:repartition(8, "id"):cache()
  assert_each_id_once(run_losing(before:repartition(8, "id"), staged(), 0, 1):result())
  assert_each_id_once(run_losing(after, staged(), 0, 1):result())
  assert_each_id_once(before:collect())
  assert_each_id_once(after:collect())
end

local function assert_refused(job, reason)
  support.fails("corrupt", function()
    job:result()
  end, "a block was lost", "it is not tried again, since " .. reason)
end

function test_attempts_end_at_max_attempts()
  local rows = numbers:repartition(4, "k")
  assert_refused(run_losing(rows, staged(), 0, 0, 3), "stage 0 has reached `max_attempts` (3)")
  assert_refused(run_losing(rows, staged { max_attempts = 1 }, 0, 0), "stage 0 has reached `max_attempts` (1)")
  assert_each_id_once(run_losing(rows, staged { max_attempts = 4 }, 0, 0, 3):result())
end

function test_an_input_that_cannot_be_read_again_is_not()
  local once = dt.generate(function(emit)
    emit { id = 1 }
  end)
  assert_refused(run_losing(once:repartition(2, "id"), staged(), 0, 0), "stage 0 cannot read its input twice")
end

function test_a_function_is_not_called_twice_for_a_row()
  local mapped = dt.range(10):map(function(row)
    return row
  end, { schema = "id int64" })
  assert_refused(run_losing(mapped:repartition(2, "id"), staged(), 0, 0), "stage 0 would call a function twice")
end

function test_rows_that_have_been_streamed_end_the_retries()
  local job = numbers:repartition(8, "id"):start(staged { collect = false })
  repeat
    job:step(0)
  until job:poll()
  lu.assertTrue(job:lose_block(0, 0))
  support.fails("corrupt", function()
    repeat
      job:step(1)
    until select(2, job:poll()) == "done"
  end, "since rows have left the job")
end

function test_an_error_of_the_users_is_not_retried()
  local job = numbers:group_by("k"):agg("sum(id * 9223372036854775807) as s"):start { collect = true }
  support.fails("overflow", function()
    job:wait()
  end)
  lu.assertEquals({ job:status().mode, attempts(job:status()) }, { "pipelined", { 1, 1 } })
end

function test_a_block_lost_from_a_queue_fails_a_pipelined_job_and_makes_an_automatic_one_staged()
  local function lose_one(mode)
    local job = dt.range(100000):repartition(4, "id"):agg("sum(id) as total"):start { mode = mode, collect = true }
    repeat
      lu.assertFalse(job:step(0))
    until job:lose_block(0)
    return job
  end
  local failure = select(
    2,
    pcall(function()
      lose_one("pipelined"):wait()
    end)
  )
  lu.assertEquals(failure.code, "corrupt")
  lu.assertStrContains(failure.message, "not tried again, since a pipelined group fails as one")
  local rows, status = lose_one("auto"):wait()
  lu.assertEquals({ rows[1].total, status.mode }, { 4999950000, "staged" })
end

function test_there_is_no_block_to_lose_in_an_unknown_place()
  local job = numbers:repartition(4, "k"):start { mode = "pipelined", collect = true }
  repeat
    lu.assertFalse(job:lose_block(7) or job:lose_block(0, 99))
  until job:step(0)
  lu.assertFalse(job:lose_block(0))
end

support.run()
