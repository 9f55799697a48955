-- A job with a checkpoint resumes after a kill, and never serves what is stale or damaged.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

dt.configure { log = "off" }

local ROWS, KEYS = 6000, 40
local serial = 0

local function new_folder()
  serial = serial + 1
  return support.path(("checkpoints [%d]/job"):format(serial))
end

local function lines_of(count, line)
  local lines = {}
  for i = 1, count do
    lines[i] = line(i)
  end
  return table.concat(lines)
end

local function events_text(offset)
  return "k,v\n" .. lines_of(ROWS, function(i)
    return ("%d,%d\n"):format(i % KEYS, 10000 + i + offset)
  end)
end

local function expected_totals(offset)
  local rows = {}
  for i = 1, ROWS do
    local k = i % KEYS
    rows[k + 1] = { k = k, total = (rows[k + 1] and rows[k + 1].total or 0) + 10000 + i + offset }
  end
  return rows
end

local events = support.file("events.csv", events_text(0))

local function totals(rows)
  return rows:repartition(3):group_by("k"):agg("sum(v) as total"):sort("k")
end

local function settings(folder, more)
  local all = { checkpoint = folder, map_tasks = 4, reduce_tasks = 2 }
  for key, value in pairs(more or {}) do
    all[key] = value
  end
  return all
end

-- Stops a job once it has left that many files.
local function interrupt(dataset, options, file_count)
  options.collect = true
  local job = dataset:start(options)
  options.collect = nil
  local done = -1
  repeat
    lu.assertFalse(job:step(0), "the job ended too soon")
    local now = 0
    for _, stage in ipairs(job:status().stages) do
      now = now + stage.tasks_done
    end
    local has_enough = now ~= done and #support.list(options.checkpoint) >= file_count
    done = now
  until has_enough
  job:close()
end

local function reused(status)
  return support.column(status.stages, "reused")
end

local function assert_warned(status, part)
  lu.assertStrContains(table.concat(status.warnings, "\n"), part)
end

local function file_of(folder, ending)
  for _, name in ipairs(support.list(folder)) do
    if name:find("-" .. ending .. ".checkpoint", 1, true) then return folder .. "/" .. name end
  end
end

local function overwrite(path, text)
  local file = assert(io.open(path, "wb"))
  file:write(text)
  file:close()
end

TestResuming = {}

function TestResuming.test_a_resumed_job_keeps_its_time_unless_its_input_has_changed()
  local function times(path)
    local stamped = dt.read(path):with("epoch_us(now()) as at"):repartition(3, "k")
    return stamped:agg("min(at) as first", "max(at) as last", "epoch_us(now()) as at")
  end
  for _, changes in ipairs { false, true } do
    local options, path = settings(new_folder()), support.file("timed.csv", events_text(0))
    interrupt(times(path), options, 2)
    if changes then support.file("timed.csv", events_text(100000)) end
    local between = dt.range(1):select("epoch_us(now()) as at"):collect()[1].at
    local rows, status = times(path):collect(options)
    lu.assertEquals({ rows[1].first, rows[1].last }, { rows[1].at, rows[1].at })
    lu.assertEquals(rows[1].at >= between, changes)
    lu.assertEquals(reused(status)[1], changes and 0 or 2)
    lu.assertEquals(support.list(options.checkpoint), {})
  end
end

function TestResuming.test_finished_producers_are_reused_and_unneeded_stages_do_not_run()
  for files, outcome in pairs {
    [1] = { { 1, 0, 0, 0 }, { 1, 1, 1, 1 } },
    [5] = { { 4, 1, 0, 0 }, { 1, 1, 1, 1 } },
    [6] = { { 4, 2, 0, 0 }, { 0, 1, 1, 1 } },
    [8] = { { 4, 2, 2, 0 }, { 0, 0, 1, 1 } },
  } do
    local options = settings(new_folder())
    interrupt(totals(dt.read(events)), options, files)
    local rows, status = totals(dt.read(events)):collect(options)
    lu.assertEquals(rows, expected_totals(0))
    lu.assertEquals({ reused(status), support.column(status.stages, "attempts") }, outcome)
    lu.assertEquals({ status.mode, status.warnings }, { "staged", {} })
    lu.assertEquals(support.list(options.checkpoint), {})
  end
end

function TestResuming.test_a_process_killed_at_any_moment_resumes_in_another()
  support.file(
    "doomed.lua",
    [[
    local dt = require "dovetail"
    local job = dt.read("events.csv"):repartition(3):group_by("k"):agg("sum(v) as total"):sort("k")
      :start { write = "totals.csv", map_tasks = 4, reduce_tasks = 2 }
    for _ = 1, tonumber(arg[1]) do
      if job:step(0) then return print(job:result().stages[1].reused) end
    end
    os.execute("kill -9 $PPID")
  ]]
  )
  local seen = {}
  for moment = 1, math.huge, 3 do
    local killed = support.shell(("rm -f totals.csv; dovetail --checkpoint kept doomed.lua %d"):format(moment))
    if killed.status == 0 then break end
    lu.assertEquals(killed.status, 137, killed.err)
    local resumed = support.shell("dovetail --checkpoint kept doomed.lua 1000000")
    lu.assertEquals({ resumed.status, resumed.err }, { 0, "" })
    lu.assertEquals(dt.read(support.path("totals.csv")):collect(), expected_totals(0))
    lu.assertEquals(support.list(support.path("kept")), {})
    seen[tonumber(resumed.out)] = true
  end
  lu.assertEquals(seen, { [0] = true, true, true, true, true })
end

function TestResuming.test_every_kind_of_plan_resumes_at_every_file()
  local rows = dt.read(events)
  for _, dataset in ipairs {
    rows:filter("v % 3 = 0"),
    rows:limit(2000),
    rows:distinct("k"),
    rows:union(dt.read(events)):sort("k"),
    rows:repartition_by_range(3, "v"):sort_within("v"):sort("v"),
    rows:join(rows:group_by("k"):agg("max(v) as most"), { on = "k" }):sort("v"),
    rows:group_by("k"):agg("first(v) as v", "median(v) as m"):sort("k"),
    dt.range(5000):repartition(2, "id", { mode = "pipelined" }):agg("sum(id) as s"),
  } do
    local expected, status = dataset:collect(settings(new_folder()))
    lu.assertEquals(expected, (dataset:collect()))
    local files = -1
    for _, stage in ipairs(status.stages) do
      files = files + stage.tasks
    end
    for count = 1, files, 2 do
      local options = settings(new_folder())
      interrupt(dataset, options, count)
      local actual, resumed = dataset:collect(options)
      lu.assertEquals(actual, expected)
      lu.assertEquals(resumed.warnings, {})
      lu.assertTrue(resumed.stages[1].reused > 0)
    end
  end
end

function TestResuming.test_a_job_whose_types_widened_resumes_in_its_second_attempt()
  local padding = ("x"):rep(200)
  local path = support.file("late.csv", "v,s\n" .. ("1," .. padding .. "\n"):rep(12000) .. "0.5,x\n")
  local sum, options = dt.read(path):agg("sum(v) as s"), settings(new_folder())
  local job = sum:start(settings(options.checkpoint, { collect = true }))
  repeat
    job:step(0)
    local stage = job:status().stages[1]
  until stage and stage.attempts == 2 and stage.tasks_done == 2
  job:close()
  local rows, status = sum:collect(options)
  lu.assertEquals({ rows, reused(status), status.warnings }, { { { s = 12000.5 } }, { 2, 0 }, {} })
  lu.assertEquals(support.list(options.checkpoint), {})
end

function TestResuming.test_a_lost_block_is_made_again_from_the_checkpoint()
  local path = support.file("passing.csv", events_text(0))
  local job = totals(dt.read(path)):start(settings(new_folder(), { collect = true }))
  repeat
    job:step(0)
  until job:lose_block(1, 1)
  os.remove(path)
  local rows, status = job:wait()
  lu.assertEquals(rows, expected_totals(0))
  assert_warned(status, "exchange 1 lost a block")
end

function TestResuming.test_jobs_on_one_folder_leave_each_other_and_other_files_alone()
  local options = settings(support.new_folder("busy"), { collect = true })
  support.file("busy/notes.checkpoint", "mine")
  local other = dt.range(100):repartition(2):agg("sum(id) as s")
  interrupt(other, settings(options.checkpoint), 3)
  for lead = 0, 120, 15 do
    local first, second = totals(dt.read(events)):start(options), totals(dt.read(events)):start(options)
    for _ = 1, lead do
      first:step(0)
    end
    repeat
      local first_ended, second_ended = first:step(0), second:step(0)
    until first_ended and second_ended
    lu.assertEquals({ first:result(), (second:result()) }, { expected_totals(0), expected_totals(0) })
  end
  local rows, status = other:collect(settings(options.checkpoint))
  lu.assertEquals({ rows, reused(status)[1] }, { { { s = 4950 } }, 2 })
  lu.assertEquals(support.list(options.checkpoint), { "notes.checkpoint" })
end

function TestResuming.test_a_folder_that_cannot_be_made_is_an_error()
  support.fails("io_error", function()
    dt.range(1):collect { checkpoint = events }
  end, "cannot make the folder", "events.csv")
end

TestStaleness = {}

local function assert_afresh(dataset, options, expected, warning)
  local rows, status = dataset:collect(options)
  lu.assertEquals(rows, expected)
  lu.assertEquals(reused(status)[1], 0)
  assert_warned(status, warning)
end

function TestStaleness.test_an_input_of_another_size_time_or_identity_is_noticed()
  support.file("other.csv", events_text(1))
  for change, offset in pairs {
    ["cat other.csv > in.csv"] = 1,
    ["cat other.csv > in.csv; echo >> in.csv; touch -r events.csv in.csv"] = 1,
    ["cp other.csv new.csv; touch -r events.csv new.csv; mv new.csv in.csv"] = 1,
    ["touch in.csv"] = 0,
  } do
    support.shell("cp -p events.csv in.csv")
    local dataset, options = totals(dt.read(support.path("in.csv"))), settings(new_folder())
    interrupt(dataset, options, 6)
    lu.assertEquals(support.shell(change).status, 0)
    assert_afresh(dataset, options, expected_totals(offset), "other inputs or options")
    lu.assertEquals(support.list(options.checkpoint), {})
  end
end

function TestStaleness.test_a_file_that_joins_a_glob_or_a_changed_dvt_file_is_noticed()
  support.file("day1.csv", events_text(0))
  local days, options = totals(dt.read(support.path("day*.csv"))), settings(new_folder())
  interrupt(days, options, 5)
  support.file("day2.csv", "k,v\n0,0\n")
  assert_afresh(days, options, expected_totals(0), "other inputs")

  local stored = support.path("events.dvt")
  dt.read(events):write(stored)
  interrupt(totals(dt.read(stored)), options, 1)
  dt.read(events):with("v + 1 as v"):write(stored)
  assert_afresh(totals(dt.read(stored)), options, expected_totals(1), "other inputs")
end

function TestStaleness.test_another_option_is_noticed()
  for key, value in pairs {
    partitions = 5,
    map_tasks = 3,
    reduce_tasks = 3,
    batch_size = 100,
    combine = false,
    merge_in_task = false,
    adaptive = false,
    checkpoint_version = "2",
    engine = dt.engine { memory = "64MB", log = "off" },
  } do
    local folder = new_folder()
    interrupt(totals(dt.read(events)), settings(folder), 5)
    assert_afresh(totals(dt.read(events)), settings(folder, { [key] = value }), expected_totals(0), "or options")
  end
end

function TestStaleness.test_another_plan_is_noticed()
  local options = settings(new_folder())
  interrupt(totals(dt.read(events):with("v + 0 as v")), options, 5)
  assert_afresh(totals(dt.read(events):with("v + 1 as v")), options, expected_totals(1), "another plan")
end

function TestStaleness.test_the_hosts_rows_are_reused_only_under_a_version()
  local offset, runs = 0, 0
  local dataset = totals(dt.generate(function(emit)
    runs = runs + 1
    for i = 1, ROWS do
      emit(i % KEYS, 10000 + i + offset)
    end
  end, { schema = "k int64, v int64" }))
  local options = settings(new_folder())
  local job = dataset:start(settings(options.checkpoint, { collect = true }))
  repeat
    job:step(0)
    local stage = job:status().stages[2]
  until stage and stage.state == "done"
  lu.assertEquals(support.list(options.checkpoint), {})
  assert_warned(job:status(), "set checkpoint_version")
  job:close()

  options.checkpoint_version = 1
  interrupt(dataset, options, 1)
  offset, runs = 1, 0
  lu.assertEquals({ dataset:collect(options), runs }, { expected_totals(0), 0 })
  interrupt(dataset, options, 1)
  offset, options.checkpoint_version = 2, 2
  assert_afresh(dataset, options, expected_totals(2), "or options")
end

function TestStaleness.test_what_follows_a_function_is_reused_only_under_a_version()
  local offset, calls = 0, 0
  local function shift(row)
    calls = calls + 1
    return { k = row.k, v = row.v + offset }
  end
  local dataset = totals(dt.read(events):repartition(2):map(shift, { schema = "k int64, v int64" }))
  local options = settings(new_folder())
  local job = dataset:start(settings(options.checkpoint, { collect = true }))
  repeat
    job:step(0)
    local stage = job:status().stages[3]
  until stage and stage.state == "done"
  job:close()
  offset = 1
  local rows, status = dataset:collect(options)
  lu.assertEquals({ rows, reused(status) }, { expected_totals(1), { 4, 0, 0, 0, 0 } })

  options.checkpoint_version = "first"
  interrupt(dataset, options, 6)
  calls = 0
  lu.assertEquals({ dataset:collect(options), calls }, { expected_totals(1), 0 })

  local untyped = totals(dt.read(events):map(shift))
  interrupt(untyped, options, 1)
  rows, status = untyped:collect(options)
  lu.assertEquals({ rows, reused(status)[2] }, { expected_totals(1), 1 })
end

function TestStaleness.test_a_damaged_file_is_computed_afresh_with_all_that_was_made_from_it()
  local function flip(at)
    return function(text)
      at = at % #text + 1
      return text:sub(1, at - 1) .. string.char((text:byte(at) + 1) % 256) .. text:sub(at + 1)
    end
  end
  local function cut(text)
    return text:sub(1, #text - 10)
  end
  local function empty()
    return ""
  end
  for _, damage in ipairs { flip(0), flip(5), flip(500), flip(-1), flip(-60), flip(-97), cut, empty } do
    local options = settings(new_folder())
    interrupt(totals(dt.read(events)), options, 5)
    local path = file_of(options.checkpoint, "0-2")
    overwrite(path, damage(support.read(path)))
    local rows, status = totals(dt.read(events)):collect(options)
    lu.assertEquals({ rows, reused(status) }, { expected_totals(0), { 3, 0, 0, 0 } })
    assert_warned(status, "stage 0, task 2 cannot be used")
  end
end

function TestStaleness.test_a_file_in_anothers_place_is_refused()
  local options = settings(new_folder())
  interrupt(totals(dt.read(events)), options, 4)
  overwrite(file_of(options.checkpoint, "0-1"), support.read(file_of(options.checkpoint, "0-0")))
  local rows, status = totals(dt.read(events)):collect(options)
  lu.assertEquals(rows, expected_totals(0))
  assert_warned(status, "another task's rows")
end

TestSplits = {}

local PAD = ("p"):rep(20)
local TEXTS = {
  ["quoted.csv"] = "a,b\r\n" .. lines_of(900, function(i)
    return ('%d,"%s\r\n%d,""é"""\r\n'):format(i, ("y"):rep(i % 37), i)
  end),
  ["one column.csv"] = "a\r\n" .. ("1\r\n\r\n22\r\n"):rep(4001),
  ["returns.csv"] = "\239\187\191a,b\r" .. ("1,€€\r"):rep(4000) .. "2,end",
  ["headless.csv"] = ("1,2,3\n"):rep(6000),
  ["titled.csv"] = "A report\n\na,b\n" .. ("1," .. PAD .. "\n"):rep(1500),
  ["western.csv"] = "a,b\n" .. ("1," .. PAD .. "\n"):rep(800) .. ("2,caf\233 \128\n"):rep(2000),
  ["long row.csv"] = "a,b\n1,x\n2," .. ("z"):rep(30000) .. "\n3,y\n",
  ["one line.txt"] = ("word "):rep(6000),
  ["text.txt"] = ("a line\n\n"):rep(4000),
  ["bad.csv"] = "a,b\n" .. lines_of(4000, function(i)
    return i % 450 == 0 and "1,2,3\n" or i .. ",ok\n"
  end),
  ["rows.jsonl"] = lines_of(1500, function(i)
    return i % 300 == 0 and '{"a": oops' .. PAD:rep(100) .. "\n" or ('{"a": %d, "b": {"c": "é"}}\r\n'):format(i)
  end),
  ["values.jsonl"] = lines_of(7000, function(i)
    return i .. "\n"
  end),
  ["array.json"] = "[\n" .. lines_of(1500, function(i)
    return (' {"a": %d,\n "b": [1, 2]},\n'):format(i)
  end) .. '{"a": 0}]',
}

local function read_text(name)
  local path = support.file(name, TEXTS[name])
  return name:find("txt$") and dt.lines(path) or dt.read(path, { on_error = "skip" })
end

function TestSplits.test_splits_give_the_rows_of_one_scan_wherever_they_end()
  for name in pairs(TEXTS) do
    local dataset = read_text(name)
    local expected, whole = dataset:collect()
    for tasks = 2, 7 do
      local rows, status = dataset:collect(settings(new_folder(), { map_tasks = tasks }))
      lu.assertEquals(status.stages[1].tasks, tasks, name)
      lu.assertEquals(rows, expected, name)
      lu.assertEquals({ status.skipped_rows, status.warnings }, { whole.skipped_rows, whole.warnings }, name)
    end
  end
end

function TestSplits.test_a_scan_starts_from_a_bookmark_or_finds_its_own_way()
  for name in pairs(TEXTS) do
    local dataset = read_text(name)
    local expected, whole = dataset:collect()
    local options = settings(new_folder(), { map_tasks = 6 })
    interrupt(dataset, options, 4)
    os.remove(file_of(options.checkpoint, "0-1"))
    local rows, status = dataset:collect(options)
    lu.assertEquals({ rows, status.skipped_rows, reused(status)[1] }, { expected, whole.skipped_rows, 3 }, name)
    lu.assertEquals(dataset:limit(3):collect(options), (dataset:limit(3):collect()), name)
  end
end

function TestSplits.test_a_resumed_scan_knows_its_line()
  local path = support.file("broken.csv", "a,b\r\n" .. ("1," .. PAD .. "\r\n"):rep(80000) .. "1,2,3\n")
  local options = settings(new_folder())
  for _ = 1, 2 do
    support.fails("bad_data", function()
      dt.read(path):count(options)
    end, "line 80002:")
    lu.assertEquals(#support.list(options.checkpoint), 3)
  end
end

function TestSplits.test_a_gzip_file_is_one_split()
  support.shell("gzip -k events.csv")
  local rows, status = totals(dt.read(events .. ".gz")):collect(settings(new_folder()))
  lu.assertEquals({ rows, status.stages[1].tasks }, { expected_totals(0), 1 })
end

support.run()
