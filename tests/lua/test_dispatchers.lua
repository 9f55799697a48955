-- Functions that run in worker processes and in plug-ins.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local column, fails, quote, shell = support.column, support.fails, support.quote, support.shell

local EXAMPLES = support.root .. "/bindings/examples"

-- Job options for an engine of its own, whose `udf.` options are given without that prefix.
local function on(dispatcher, udf, job_options)
  local settings = { ["udf.dispatcher"] = dispatcher, memory = "32MB" }
  for key, value in pairs(udf or {}) do
    settings["udf." .. key] = value
  end
  job_options = job_options or {}
  job_options.engine = dt.engine(settings)
  return job_options
end

local function failing(dataset, job_options, code, ...)
  return fails(code, function()
    dataset:collect(job_options)
  end, ...)
end

local function same(row)
  return row
end

local function own_pid()
  local pipe = io.popen("echo $PPID")
  local pid = pipe:read("*n")
  pipe:close()
  return pid
end

-- A function that counts its calls, in all processes together.
local function counter(name)
  local path = support.file(name, "")
  return function()
    local file = io.open(path, "a")
    file:write("x")
    file:flush()
    local count = file:seek("end")
    file:close()
    return count
  end
end

local function crash()
  os.execute("kill -9 $PPID")
end

-- Shell code that succeeds once no process in the file `pids` is alive.
local ALL_END = [[
  for try in $(seq 400); do
    ps -o stat= -p "$(paste -sd , pids)" | grep -qv Z || exit 0
    sleep 0.05
  done
  exit 1]]

function test_every_verb_gives_the_rows_that_it_gives_in_the_host()
  local rows = dt.range(5000):with("id % 7 as k", "id / 4 as x", "case when id % 3 > 0 then 'é' || id end as s")
  local function count(iterator)
    local n = 0
    for _ in iterator do
      n = n + 1
    end
    return n
  end
  local datasets = {
    rows:map(same):filter(function(row)
      return row.s
    end),
    rows:flat_map(function(row, emit)
      for copy = 1, row.k * 2 do
        emit(row.id, copy)
      end
    end, { schema = "id int64, copy int64" }),
    rows:map_batches(function(columns, n)
      return { s = columns.s, id = columns.id }, n
    end),
    rows
      :repartition(5, "k")
      :map_partitions(function(iterator, emit, partition)
        emit { partition = partition, n = count(iterator) }
      end)
      :map(same)
      :sort("partition"),
    rows
      :group_by("k")
      :reduce(function(a, b)
        return { id = a.id + b.id, x = a.x + b.x }
      end)
      :sort("k"),
    rows
      :cogroup(rows:filter("k < 3 and id < 99"), { on = "k" }, function(key, left, right, emit)
        emit { k = key.k, right = count(right), left = count(left) }
      end)
      :sort("k"),
  }
  for _, workers in ipairs { 1, 3 } do
    local job_options = on("process", { workers = workers }, { reduce_tasks = 5, mode = "pipelined" })
    for _, dataset in ipairs(datasets) do
      local expected, actual = dataset:collect(), dataset:collect(job_options)
      lu.assertTrue(#expected > 0)
      lu.assertEquals(#actual, #expected)
      for i, row in ipairs(expected) do
        lu.assertEquals(actual[i], row)
      end
    end
  end
end

function test_each_worker_gets_a_share()
  local pid
  local pids = dt.range(20000):map(function()
    pid = pid or own_pid()
    return { pid = pid }
  end)
  local found = column(pids:distinct():collect(on("process", { workers = 3 })), "pid")
  lu.assertEquals(#found, 3)
  lu.assertNotTableContains(found, own_pid())
end

function test_a_row_larger_than_a_pipe_goes_both_ways()
  local text = ("0123456789"):rep(200000)
  local rows = dt.from { { text = text } }:map(function(row)
    return { text = row.text:reverse() }
  end)
  lu.assertTrue(rows:collect(on("process"))[1].text == text:reverse())
end

function test_a_function_is_sent_with_its_upvalues_as_they_are_when_the_job_starts()
  local floor, null, total = math.floor, dt.null, 0
  local graph = setmetatable({ name = "a\0\r\n\255", [2.5] = -1 / 0 }, { __index = { inherited = 0.1 } })
  graph.self = graph
  local function add(n)
    total = total + n
    return n > 0 and add(n - 1)
  end
  local dataset = dt.range(1):map(function()
    add(3)
    local is_intact = graph.self == graph and graph.name == "a\0\r\n\255" and graph[2.5] == -math.huge
    return { total = total, is_intact = is_intact, x = graph.inherited + floor(1.5), is_null = null == dt.null }
  end)
  total = 100
  lu.assertEquals(dataset:collect(on("process")), { { total = 106, is_intact = true, x = 1.1, is_null = true } })
  lu.assertEquals(total, 100)
end

function test_a_function_may_yield_and_run_a_job_of_its_own()
  local dataset = dt.range(1):map(function()
    local n = dt.range(9):map(same):count()
    coroutine.yield()
    return { n = n }
  end)
  lu.assertEquals(dataset:collect(on("process")), { { n = 9 } })
end

function test_calls_that_a_limit_cuts_short_leave_the_pool_usable()
  local job_options = on("process", { workers = 2 }, { reduce_tasks = 6, mode = "pipelined" })
  local endless = dt.range(9999):repartition(6, "id"):map_partitions(function(rows, emit)
    local row = rows()
    while true do
      emit(row)
    end
  end)
  for _ = 1, 3 do
    lu.assertEquals(#endless:limit(5):collect(job_options), 5)
  end
end

function test_a_function_that_cannot_be_sent_names_the_upvalue()
  local settings = { logs = { io.tmpfile() } }
  local function helper()
    return settings
  end
  local dataset = dt.range(1):map(function()
    return helper()
  end)
  failing(dataset, on("process"), "misuse", "map:", "the upvalue helper's upvalue settings.logs[1] is a userdata")
end

function test_a_function_s_error_has_its_traceback_and_is_not_retried()
  local count = counter("raised")
  local function inner()
    error("no good " .. count())
  end
  local job_options = on("process", { workers = 1 })
  local failure = failing(dt.range(1):map(inner), job_options, "host_error", "test_dispatchers.lua:", "no good 1")
  lu.assertStrContains(failure.traceback, "test_dispatchers.lua")
  lu.assertEquals(count(), 2)
  lu.assertEquals(dt.range(3):map(same):count(job_options), 3)
end

function test_a_call_whose_worker_crashes_or_hangs_is_retried()
  local count = counter("flaky")
  local dataset = dt.range(5000):map(function(row)
    local attempt = row.id == 3000 and count()
    if attempt == 1 then crash() end
    while attempt == 2 do
    end
    return row
  end)
  local ids = column(dataset:collect(on("process", { workers = 2, timeout = 2 }, { max_attempts = 9 })), "id")
  lu.assertEquals(ids, column(dt.range(5000):collect(), "id"))
  lu.assertTrue(count() > 3)
end

function test_a_call_is_tried_max_attempts_times()
  local count = counter("doomed")
  local dataset = dt.range(1):map(function()
    count()
    crash()
  end)
  failing(dataset, on("process", {}, { max_attempts = 2 }), "host_error", "signal 9", "`max_attempts` (2)")
  lu.assertEquals(count(), 3)
end

function test_a_call_that_has_given_rows_is_not_retried()
  local count = counter("midway")
  local dataset = dt.range(1):flat_map(function(_, emit)
    count()
    for n = 1, 20000 do
      emit { n = n }
    end
    crash()
  end)
  failing(dataset, on("process"), "host_error", "signal 9", "not tried again")
  lu.assertEquals(count(), 2)
end

function test_a_bad_worker_is_reported()
  local function header(kind, has_batch, call)
    return ("printf 'DTW\\001%s\\%o\\0\\0\\%o%s'; "):format(kind, has_batch, call, ("\\0"):rep(23))
  end
  for command, part in pairs {
    ["exit 3"] = "exited with status 3",
    ["./no-such-worker 2>/dev/null"] = "`udf.command`",
    ["exec >&-; sleep 999"] = "closed its pipe",
    ["echo hello; sleep 999"] = '"hello."',
    [header("d", 0, 77) .. "sleep 999"] = "another call",
    [header("?", 0, 1) .. "sleep 999"] = "unknown kind",
    [header("w", 0, 1) .. "sleep 999"] = "an input that",
    [header("d", 1, 1) .. "yes"] = "damaged block",
  } do
    failing(dt.range(1):map("f"), on("process", { command = command }, { max_attempts = 1 }), "host_error", part)
  end
  local silent = on("process", { command = "sleep 999", timeout = 0.05 })
  failing(dt.range(1):map("f"), silent, "host_error", "`udf.timeout` (0.05 s)", "`max_attempts` (3)")
end

function test_a_mistyped_option_is_refused_at_once_whatever_the_dispatcher()
  for _, dispatcher in ipairs { "host", "process", "plugin" } do
    for key, nearest in pairs { wrokers = "udf.workers", dispacher = "udf.dispatcher", plugins = "udf.plugin" } do
      fails("bad_option", function()
        on(dispatcher, { [key] = 2 })
      end, "udf." .. key, nearest .. '"')
    end
  end
end

function test_wrong_options_are_named()
  for key, value in pairs { workers = 0, timeout = "soon", pipes = "3", role = "worker" } do
    failing(dt.range(1):map(same), on("process", { [key] = value }), "bad_option", "`udf." .. key .. "`")
  end
  failing(dt.range(1):map("f"), on("host"), "misuse", "udf.dispatcher")
  failing(dt.range(1):map("f"), on("process"), "host_error", "udf.command")
  failing(dt.range(1):map("f"), on("proces"), "bad_option", '"process"', '"plugin"')
end

function test_steps_go_on_while_a_worker_is_stuck_and_closing_the_job_ends_it()
  local path = support.path("pids")
  os.remove(path)
  local job_options = on("process", { workers = 1 }, { collect = true })
  local job = dt.range(1)
    :map(function()
      os.execute("printf '%s\\n' $$ $PPID > " .. path .. "; exec sleep 999")
    end)
    :start(job_options)
  repeat
    lu.assertFalse(job:step(1))
  until (support.read(path) or "") ~= ""
  lu.assertEquals({ job:step(1000) }, { false, "input" })
  job:close()
  lu.assertEquals(shell(ALL_END).status, 0)
  lu.assertEquals(dt.range(3):map(same):count { engine = job_options.engine }, 3)
end

function test_workers_end_with_their_engine()
  local function pid()
    return { pid = own_pid() }
  end
  support.file("pids", dt.range(1):map(pid):collect(on("process"))[1].pid .. "\n")
  collectgarbage()
  collectgarbage()
  lu.assertEquals(shell(ALL_END).status, 0)
end

function test_workers_end_with_a_driver_that_is_killed_or_interrupted()
  for signal, status in pairs { KILL = "137\n", INT = "130\n" } do
    local result = shell(([[
      set -m
      rm -f started; mkfifo started
      dovetail --set udf.dispatcher=process -e 'range(1):map(function()
        os.execute("sleep 999 & echo $! $PPID > started") while true do end end)' &
      tr ' ' '\n' < started > pids
      kill -%s $!
      wait $!; echo $?
    ]]):format(signal) .. ALL_END)
    lu.assertEquals({ result.status, result.out }, { 0, status })
  end
end

function test_what_a_function_prints_goes_to_standard_error()
  local code = [[range(1):map(function(row) print("seen", io.read()) return row end)]]
  local result = shell("dovetail --set udf.dispatcher=process -e " .. quote(code))
  lu.assertEquals(result, { status = 0, out = "id\n0\n", err = "seen\tnil\n" })
end

local function need(program)
  lu.skipIf(shell("command -v " .. program).status ~= 0, program .. " is not installed")
end

function test_a_worker_can_be_written_in_python()
  need("python3")
  local rows = dt.range(3000):with(
    "-id / 8 as x",
    "id % 2 = 0 as even",
    "date '2026-01-31' as day",
    "null as nothing",
    "id * 0.25 as price",
    "1234567890123456789012345678901.25 + id as wide",
    "interval (id) day as span",
    "{'id': id, 'sizes': [id, null]} as item",
    "'the same long text' as constant",
    dt.expr("case when id = 5 then ? when id % 3 > 0 then 'é' || id * id * id * id end as s", ("x"):rep(99999))
  )
  local job_options = on("process", { command = "exec python3 " .. quote(EXAMPLES .. "/worker.py") })
  local expected = rows:with("upper(s) as s", "upper(constant) as constant"):collect()
  lu.assertEquals((rows:map("shout"):collect(job_options)), expected)
  failing(rows:map("whisper"), job_options, "host_error", "Traceback", "KeyError")
end

function test_a_host_hands_over_the_pipes_of_a_running_worker()
  need("python3")
  local function run(worker)
    return shell(([[
      rm -f to from; mkfifo to from
      %s < to > from &
      dovetail -e 'from{{a = "x"}}:map("shout")' --set udf.dispatcher=process --set udf.pipes=3,4 3> to 4< from
      wait]]):format(worker))
  end
  lu.assertEquals(run("python3 " .. quote(EXAMPLES .. "/worker.py")), { status = 0, out = "a\nX\n", err = "" })
  lu.assertStrContains(run("true").err, "the worker of `udf.pipes` closed its pipe")
end

local function compile(name, source)
  need("cc")
  local flags = "-shared -fPIC $([[ $OSTYPE == darwin* ]] && echo -undefined dynamic_lookup)"
  local command = "cc %s -I%s/core/include -I%s/bindings/dispatchers %s -o %s"
  local result = shell(command:format(flags, quote(support.root), quote(support.root), quote(source), name))
  lu.assertEquals(result.status, 0, result.err)
  return support.path(name)
end

function test_the_example_plug_in_runs_its_function()
  local job_options =
    on("plugin", { plugin = compile("collatz.so", EXAMPLES .. "/plugin.c"), ["plugin.most_steps"] = 120 })
  local rows = dt.range(3000):map("collatz"):collect(job_options)
  lu.assertEquals(#rows, 3000)
  lu.assertEquals(
    { rows[2], rows[7], rows[28] },
    { { id = 1, steps = 0 }, { id = 6, steps = 8 }, { id = 27, steps = 111 } }
  )
  lu.assertEquals(rows[872], { id = 871 }) -- It takes 178.
  failing(dt.range(1):map("other"), job_options, "misuse", "only the function")
  failing(dt.range(1):map(same), job_options, "misuse", "cannot run a Lua function")
end

function test_a_wrong_plug_in_names_the_option_and_the_file()
  local function check(path, part)
    failing(dt.range(1):map("f"), on("plugin", { plugin = path }), "bad_option", "`udf.plugin`", path, part)
  end
  for i, case in ipairs {
    { "int other;", "not a Dovetail plug-in" },
    { "const dt_plugin dovetail_plugin = {99, DT_PLUGIN_DISPATCHER, 0};", "ABI version 99" },
    { "const dt_plugin dovetail_plugin = {DT_PLUGIN_ABI_VERSION, 7, 0};", "kind 7" },
  } do
    check(compile(i .. ".so", support.file("wrong.c", '#include "dovetail_dispatchers.h"\n' .. case[1])), case[2])
  end
  check(support.path("absent.so"), "cannot be loaded")
end

function test_a_factory_is_told_whether_it_is_on_a_worker()
  local source = [[
    #include <stdio.h>
    #include "dovetail_dispatchers.h"
    static dt_status make(void *c, dt_engine *e, const dt_options *o, int32_t worker, dt_dispatcher *d, dt_error *why) {
        sprintf(why->message, "is_worker=%d %s", worker, dt_options_get_text(o, "udf.plugin.word", SIZE_MAX, 0));
        return DT_BAD_OPTION;
    }
    const dt_plugin dovetail_plugin = {DT_PLUGIN_ABI_VERSION, DT_PLUGIN_DISPATCHER, make};]]
  local path = compile("role.so", support.file("role.c", source))
  for role, told in pairs { driver = "is_worker=0 hi", worker = "is_worker=1 hi" } do
    failing(
      dt.range(1):map("f"),
      on("plugin", { plugin = path, role = role, ["plugin.word"] = "hi" }),
      "bad_option",
      told
    )
  end
end

support.run()
