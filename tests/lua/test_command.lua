-- The `dovetail` command, from a shell.
local json = require "dovetail.json"
local lu = require "luaunit"
local support = require "support"
local shell = support.shell

support.file("trips.csv", "city,fare\nOslo,10\nRome,2.5\nOslo,5\n")
support.file("broken.csv", "a,b\n1,2\n3,4\n5,6,7\n")
local TOTALS = [[dovetail -e 'read("trips.csv"):group_by("city"):agg("sum(fare) as total"):sort("total desc")']]

local function assert_prints(code, expected)
  lu.assertEquals(shell(code), { status = 0, out = expected, err = "" })
end

local function assert_fails(code, status, part)
  local result = shell(code)
  lu.assertEquals({ result.status, result.out }, { status, "" }, code .. "\n" .. result.err)
  lu.assertStrContains(result.err, part)
  lu.assertEquals(select(2, result.err:gsub("dovetail: ", "")), 1, result.err)
  lu.assertNotStrContains(result.err, "traceback")
end

local function status_file()
  return json.decode(support.read(support.path("status.json")))
end

-- What the code shows on a terminal of that width.
local function on_terminal(code, width)
  lu.skipIf(shell("script -qec true /dev/null").status ~= 0, "util-linux's script is not installed")
  support.file("terminal.sh", ("export TERM=xterm; stty cols %d\n%s"):format(width, code))
  return (shell("env -u NO_COLOR script -qec 'bash terminal.sh' /dev/null").out:gsub("\r\n", "\n"))
end

function test_a_dataset_goes_to_a_pipe_as_csv_or_as_asked()
  assert_prints(TOTALS, "city,total\nOslo,15.0\nRome,2.5\n")
  assert_prints(TOTALS .. " --format tsv", "city\ttotal\nOslo\t15.0\nRome\t2.5\n")
  assert_prints(TOTALS .. " --format=jsonl | head -1", '{"city":"Oslo","total":15.0}\n')
  assert_prints(TOTALS .. " -o totals.tsv && cat totals.tsv", "city\ttotal\nOslo\t15.0\nRome\t2.5\n")
  local drawn = "city          total\ntext  decimal(38,1)\n────  ─────────────\n"
    .. "Oslo           15.0\nRome            2.5\n(2 rows)\n"
  assert_prints(TOTALS .. " --format table", drawn)
  assert_prints(TOTALS .. " --format table -o table.txt && cat table.txt", drawn)
end

function test_a_table_that_does_not_fit_the_disk_leaves_the_old_file()
  support.file("kept.txt", "old\n")
  assert_fails("ulimit -f 8; dovetail -e 'range(1e5)' --format table -o kept.txt", 1, "kept.txt")
  assert_fails([[dovetail -e 'read("broken.csv")' --format table -o kept.txt]], 1, "dovetail: broken.csv, line 4")
  lu.assertEquals(support.read(support.path("kept.txt")), "old\n")
end

function test_set_takes_the_options_of_the_output()
  assert_prints(TOTALS .. " --set delimiter=';' --set header=false", "Oslo;15.0\nRome;2.5\n")
  assert_prints(TOTALS .. " --set partition_by=city -o cities && ls cities", "city=Oslo\ncity=Rome\n")
  assert_prints([[dovetail -e 'range(1)' --format json]], '[\n{"id":0}\n]\n')
  assert_fails(TOTALS .. " --format table --set decimal=,", 2, "does not go with --format table")
  assert_fails(TOTALS .. " -o same.json --status same.json", 2, "same.json, which is the file of --output")
  assert_fails([[dovetail -e '1' --set header=false]], 2, "--set header needs a dataset")
end

function test_a_record_flag_that_lacks_its_value_does_not_replace_an_input()
  for _, case in ipairs {
    { "--report", "sales.csv", "HTML" },
    { "--report", "sales.json", "HTML" },
    { "--status", "SALES.TSV", "JSON" },
    { "--status", "other.lua", "JSON" },
    { "--trace", "sales.jsonl.gz", "JSON" },
  } do
    local flag, input, kind = case[1], case[2], case[3]
    local command = ("echo old > %s; %s %s %s"):format(input, TOTALS, flag, input)
    assert_fails(command, 2, ("%s would write %s over %s"):format(flag, kind, input))
    lu.assertEquals(support.read(support.path(input)), "old\n")
  end
  assert_prints(TOTALS .. " -o totals.csv --trace events.json.gz && gzip -t events.json.gz", "")
end

function test_explain_leaves_the_files_of_a_script_alone()
  local result = shell([[dovetail -e 'range(3):sort("id desc"):write("rehearsed.csv")' --explain]])
  lu.assertEquals({ result.status, result.err }, { 0, "" })
  lu.assertStrContains(result.out, "sort by id desc")
  lu.assertNil(support.read(support.path("rehearsed.csv")))
end

function test_the_status_can_go_to_standard_output()
  lu.assertEquals(json.decode(shell(TOTALS .. " -o totals.csv --status -").out).state, "done")
end

function test_what_is_not_a_script_or_a_result_is_named()
  assert_fails("dovetail trips.csv", 2, [[dovetail -e 'read("trips.csv")']])
  assert_fails([[dovetail -e 'range(3):start { write = "never.csv" }']], 1, ":wait()")
  assert_fails([[dovetail -e 'range(3):rows()']], 1, "return a dataset")
  assert_fails([[dovetail -e 'error { message = "no such year" }']], 1, "no such year")
end

function test_an_empty_result_still_has_its_columns()
  assert_prints("dovetail -e 'range(0)'", "id\n")
  assert_prints("dovetail -e 'range(0):show()'", "   id\nint64\n─────\n(0 rows)\n")
  assert_prints("dovetail -e 'range(0)' --format table", "   id\nint64\n─────\n(0 rows)\n")
end

function test_standard_input_is_a_file()
  assert_prints(
    [[gzip <trips.csv | dovetail -e 'read("-"):select("city"):distinct():sort("city")']],
    "city\nOslo\nRome\n"
  )
end

function test_code_may_be_statements_and_may_return_any_value()
  assert_prints([[dovetail -e 'local n = 2; print("first"); return range(n)']], "first\nid\n0\n1\n")
  assert_prints([[dovetail -e 'range(5):count()']], "5\n")
  assert_prints([[dovetail -e 'dt.range(1):schema()']], '[{"name":"id","type":"int64"}]\n')
  assert_prints([[dovetail -e 'range(1):write("quiet.csv")']], "")
end

function test_a_script_gets_its_arguments_and_flags_beat_its_settings()
  support.file(
    "script.lua",
    [[local dt = require "dovetail"
      dt.configure { memory = "64MB" }
      print(arg[0], ...)
      return dt.range(tonumber(arg[1])):repartition(3):group_by("id % 1 as k"):agg("count(*) as n")]]
  )
  assert_prints(
    "dovetail --partitions 7 script.lua 4 --own -1 --memory 16MB --set batch_size=1 --status status.json -- -o",
    "script.lua\t4\t--own\t-1\t-o\nk,n\n0,4\n"
  )
  local status = status_file()
  lu.assertEquals({ status.state, status.memory.limit, status.exchanges[2].partitions }, { "done", 16 * 2 ^ 20, 7 })
end

function test_explain_runs_nothing()
  local result = shell(TOTALS .. " --explain -o explained.csv")
  lu.assertStrContains(result.out, "trips.csv")
  lu.assertNil(support.read(support.path("explained.csv")))
end

function test_a_failed_job_gives_one_message_a_status_and_no_file()
  local folder = support.new_folder("failed")
  for code, part in pairs {
    ['read("missing.csv")'] = "missing.csv",
    ['read("broken.csv")'] = "broken.csv, line 4",
    ['read("trips.csv"):filter("fare >")'] = "fare >",
    ['read("trips.csv"):select("fares")'] = '"fare"',
    ['read("trips.csv"):group_by("city")'] = "agg",
    ['read("trips.csv"'] = "-e:1: ')' expected",
    ['error("mine")'] = "-e:1: mine",
  } do
    os.remove(support.path("status.json"))
    assert_fails("dovetail -o failed/out.csv --status status.json -e " .. support.quote(code), 1, part)
    lu.assertEquals(status_file().state, "failed")
    lu.assertEquals(support.list(folder), {})
  end
end

function test_a_script_s_mistake_names_its_line()
  support.file("wrong.lua", 'local dt = require "dovetail"\nlocal rows = dt.range(3):select("di"):collect()\n')
  assert_fails("dovetail wrong.lua", 1, "wrong.lua:2: ")
  support.file("wrong.lua", 'local dt = require "dovetail"\n\nreturn dt.range(3):limit("all"):sort("id")\n')
  assert_fails("dovetail wrong.lua", 1, "wrong.lua:3: ")
end

function test_wrong_usage_ends_with_status_2()
  for flags, part in pairs {
    [""] = "give a script",
    ["-e"] = "-e needs a value",
    ["absent.lua"] = "absent.lua",
    ["-e 1 --memroy 1GB"] = "--memroy",
    ["-e 1 --memory lots"] = "lots",
    ["-e 1 --set nonsense=1"] = "nonsense",
    ["-e 1 --set batch_size"] = "KEY=VALUE",
    ["-e 1 --format xml"] = "xml",
    ["-e 1 -o out.csv"] = "needs a dataset",
  } do
    assert_fails("dovetail " .. flags, 2, part)
  end
end

function test_help_and_version()
  local help = shell("dovetail --help").out
  for _, call in ipairs { "group_by(key...)", "repartition(count, key..., {...})", "join(other, {...})" } do
    lu.assertStrContains(help, "\n  " .. call)
  end
  lu.assertStrMatches(shell("dovetail --version").out, "dovetail %d+%.%d+%.%d+\n")
end

function test_a_reader_that_leaves_ends_the_job_quietly()
  assert_prints("set -o pipefail; dovetail -e 'range(1e12)' | head -2", "id\n0\n")
  assert_prints("set -o pipefail; dovetail -e 'range(1e12)' --format table | head -1 | tr -d ' '", "id\n")
end

function test_ctrl_c_ends_with_status_130_and_leaves_nothing()
  local folder = support.new_folder("interrupted")
  local result = shell([[
    set -m
    mkfifo rows
    dovetail -e 'read("-")' -o interrupted/out.csv --status status.json <rows &
    exec 3>rows
    (echo n; seq 300000) >&3 # More than a pipe holds, so the job is running by the end of it.
    kill -INT $!
    wait $! 2>/dev/null]])
  lu.assertEquals(result.status, 130, result.err)
  lu.assertNotStrContains(result.err, "dovetail:")
  lu.assertEquals(status_file().state, "cancelled")
  lu.assertEquals(support.list(folder), {})
end

-- Interrupts code once it has called `ready()`.
local function interrupt(code)
  local ready = "local function ready() if not told then told = true; io.open('ready', 'w'):close() end end "
  return shell(([[
    set -m
    rm -f ready status.json; mkfifo ready
    dovetail -e %s -o looping/out.csv --status status.json &
    cat ready
    kill -INT $!
    wait $! 2>/dev/null]]):format(support.quote(ready .. code)))
end

function test_ctrl_c_ends_code_that_loops_for_ever()
  local folder = support.new_folder("looping")
  for _, source in ipairs { "generate", "range(9):map", "range(9):map_partitions" } do
    local result = interrupt("return " .. source .. "(function() ready(); while true do end end)")
    lu.assertEquals({ result.status, status_file().state }, { 130, "cancelled" }, source .. result.err)
  end
  for _, code in ipairs {
    "return generate(function() while true do pcall(function() while true do ready() end end) end end)",
    "return generate(function() ready(); coroutine.wrap(function() while true do end end)() end)",
    "return generate(function() ready(); ('a'):rep(999):find(('a*'):rep(20) .. 'b') end)",
    "pcall(function() ready(); while true do end end); return range(1)",
  } do
    local result = interrupt(code)
    lu.assertEquals(result.status, 130, code .. result.err)
    lu.assertNotStrContains(result.err, "dovetail:")
  end
  lu.assertEquals(support.list(folder), {})
end

function test_ctrl_c_stops_a_loop_of_the_shell()
  -- A shell goes on after a command that exits with 130, since that one seems to have dealt with the signal.
  support.file(
    "loop.sh",
    [[for round in 1 2; do
        echo $round
        [ $round = 2 ] || dovetail -e 'io.open("begun", "w"):close(); while true do end'
      done]]
  )
  lu.assertEquals(shell("set -m; mkfifo begun; bash loop.sh & cat begun; kill -INT -$!; wait $!").out, "1\n")
end

function test_a_signal_that_was_ignored_stays_ignored()
  local result = shell([[
    mkfifo there back
    trap '' INT HUP
    dovetail -e 'io.open("there", "w"):close(); return io.read()' <>back &
    cat there; kill -INT $!; kill -HUP $!; echo alive 1<>back; wait $!]])
  lu.assertEquals({ result.status, result.out }, { 0, "alive\n" })
end

function test_ctrl_c_waits_for_a_large_draft_to_be_removed()
  local folder = support.new_folder("large")
  local result = shell([[
    set -m
    dovetail -e 'range(60000):with("id as p")' --set partition_by=p -o large/out --status status.json &
    until find large -name p=14000 -prune -print -o -name 'p=*' -prune | grep -q .; do
      kill -0 $! || exit; sleep 0.1
    done
    kill -INT $!
    wait $! 2>/dev/null]])
  lu.assertEquals({ result.status, status_file().state, support.list(folder) }, { 130, "cancelled", {} })
end

function test_a_terminal_gets_no_raw_control_character_in_any_format()
  local code = [[dovetail -e 'from{{a = "é\27[2J\u{9b}\7", b = 1}}' ]]
  lu.assertEquals(on_terminal(code .. "--format csv", 80), "a,b\né\\x1b[2J\\u009b\\x07,1\n")
  lu.assertEquals(on_terminal(code .. "-o -", 80), "a,b\né\\x1b[2J\\u009b\\x07,1\n")
  lu.assertEquals(on_terminal(code .. "--format tsv", 80), "a\tb\né\\x1b[2J\\u009b\\x07\t1\n")
  lu.assertEquals(on_terminal(code .. "--format jsonl", 80), '{"a":"é\\u001b[2J\\u009b\\u0007","b":1}\n')
  local many = [[dovetail -e 'range(200000):select(expr("? as a", "日本語"), "id")' --format csv]]
  lu.assertEquals(on_terminal(many, 80), shell(many).out)
end

function test_a_warning_is_printed_once_unless_quiet()
  support.file("latin.csv", "name\ncaf\233\n")
  local read = [[dovetail -e 'read("latin.csv", {on_error = "replace"})']]
  lu.assertEquals(select(2, shell(read).err:gsub("dovetail: warning: ", "")), 1)
  assert_prints(read .. " --quiet", "name\ncaf\u{FFFD}\n")
  assert_prints(read .. " --set log=off", "name\ncaf\u{FFFD}\n")
end

function test_a_terminal_gets_a_table_that_fits_and_is_safe()
  local code =
    [[dovetail -e 'from{{a = "日本語", b = "\27[2J\n\u{9b}", c = ("x"):rep(99), d = 1}, {a = "e\u{301}"}}']]
  lu.assertEquals(
    on_terminal("NO_COLOR=1 " .. code, 36),
    table.concat({
      "a       b              c",
      "text    text           text",
      "──────  ─────────────  ─────────────",
      "日本語  \\x1b[2J\\n\\u0…  xxxxxxxxxxxx…",
      "e\204\129       NULL           NULL",
      "(2 rows; no room for 1 more column)\n",
    }, "\n")
  )
  lu.assertStrContains(on_terminal(code, 36), "\27[1ma\27[0m")
end

function test_a_terminal_gets_a_schema_as_a_table()
  local shown = on_terminal("NO_COLOR=1 dovetail -e 'range(1):schema()'", 80)
  lu.assertEquals(shown, "name  type\ntext  text\n────  ─────\nid    int64\n(1 row)\n")
end

function test_an_unknown_verb_is_refused_with_its_line_and_the_nearest_name()
  for verb, cure in pairs { fitler = 'did you mean "filter"?', colect = '"collect"?', frobnicate = "--help" } do
    support.file("typo.lua", ('local rows = require("dovetail").range(1)\nrows:%s()\n'):format(verb))
    local said = shell("dovetail typo.lua").err
    lu.assertStrContains(said, ('typo.lua:2: unknown verb "%s"'):format(verb))
    lu.assertStrContains(said, cure)
  end
end

function test_a_terminal_gets_the_first_rows_of_an_endless_result()
  lu.assertStrContains(on_terminal("NO_COLOR=1 dovetail -e 'range(1e15)'", 80), "   39\n(the first 40 rows)\n")
end

support.run()
