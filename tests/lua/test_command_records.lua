-- The files of --status, --trace and --report.
local json = require "dovetail.json"
local lu = require "luaunit"
local support = require "support"
local shell, quote = support.shell, support.quote

local INPUT = '[{"a":1}]\n'

local function status_file()
  return json.decode(support.read(support.path("status.json")))
end

function test_a_record_never_replaces_a_file_that_the_code_uses()
  support.file("j.json", INPUT)
  shell([[
    mkdir -p deep/er; ln -s j.json soft; ln j.json hard; ln j.json deep/er/j.data
    dovetail -e 'read("j.json"):plan()' >plan]])
  for _, command in ipairs {
    [[-e 'read("j.json")' --status j.json]],
    [[-e 'read("j.json")' --trace ./deep/../j.json]],
    [[-e 'read("j.json")' --report soft]],
    [[-e 'read("soft")' --status hard]],
    [[-e 'lines { "plan", "j.json" }' --status j.json]],
    [[-e 'read("**/*.data")' --status j.json]],
    [[-e 'read("-")' --status j.json <j.json]],
    [[-e 'load(io.open("plan"):read("a"))' --status j.json]],
    [[-e 'io.open("j.json"):read("a")' --status j.json]],
    [[-e 'read("j.json"):count { engine = engine() }' --status j.json]],
    [[-e 'range(1):write("soft")' --status j.json]],
    [[-e 'range(1)' -o soft --status j.json]],
    [[-e 'range(1)' --status j.json >>j.json]],
    [[-e 'range(1)' --status j.json --trace hard]],
    [[-e 'pcall(read, "j.json"); os.exit(2)' --status j.json 2>/dev/null; echo would replace >&2; exit 2]],
    [[hard --status j.json]],
  } do
    local result = shell("dovetail " .. command)
    lu.assertEquals({ result.status, result.out }, { 2, "" }, command .. "\n" .. result.err)
    lu.assertStrContains(result.err, "would replace")
    lu.assertEquals(shell("cat j.json hard").out, INPUT .. INPUT, command)
  end
end

function test_a_record_does_not_replace_an_output_that_is_not_there_yet()
  local result = shell([[dovetail -e 'range(1)' -o new.json --status ./new.json]])
  lu.assertEquals(result.status, 2)
  lu.assertNil(support.read(support.path("new.json")))
  result = shell([[ln -s new.json ahead; dovetail -e 'range(1)' -o new.json --status ahead]])
  lu.assertEquals({ result.status, support.read(support.path("new.json")) }, { 2, '[\n{"id":0}\n]\n' })
end

function test_code_that_fails_replaces_only_an_earlier_record()
  support.file("unnamed.json", INPUT)
  local result = shell([[dovetail -e 'raed("unnamed.json")' --status unnamed.json]])
  lu.assertEquals({ result.status, support.read(support.path("unnamed.json")) }, { 1, INPUT })
  lu.assertStrContains(result.err, "--status left unnamed.json as it is")

  local flags = " --status status.json --trace trace.json.gz --report job.html"
  for _, code in ipairs { "range(1)", "error('first')", "error('second')" } do
    lu.assertNotStrContains(shell("dovetail -e " .. quote(code) .. flags).err, "as it is")
  end
  lu.assertStrContains(status_file().error, "second")
  lu.assertStrContains(support.read(support.path("job.html")), "second")
end

function test_a_record_that_cannot_be_written_is_found_before_the_job()
  for _, flag in ipairs { "--status absent/s.json", "--trace .", "--report absent/r.html" } do
    local result = shell([[dovetail -e 'print("ran")' ]] .. flag)
    lu.assertEquals({ result.status, result.out }, { 1, "" }, flag)
    lu.assertEquals(select(2, result.err:gsub("cannot write", "")), 1, result.err)
  end
end

function test_a_file_that_the_code_cannot_open_is_its_own_mistake()
  lu.assertStrContains(
    shell([[dovetail -e 'local a = io.lines("absent")' --status status.json]]).err,
    "-e:1: cannot open"
  )
end

function test_records_may_share_a_stream()
  local result = shell([[
    mkfifo fifo; cat fifo >piped &
    dovetail -e 'range(1)' --status /dev/stdout --trace fifo >log; wait
    cut -c 1-15 log; head -n 1 piped | cut -c 1-9]])
  lu.assertEquals(result.out, 'id\n0\n{"state":"done"\n{"display\n', result.err)
end

function test_the_status_says_failed_whenever_the_command_does()
  for command, expected in pairs {
    [ [[-e 'range(3):count(); error("afterwards")']] ] = { 1, "afterwards" },
    [ [[-e 'range(3):count(); return range(1):limit("all")']] ] = { 1, "limit" },
    [ [[-e 'range(3):count(); os.exit(3)']] ] = { 3, "os.exit(3)" },
    [ [[-e 'range(3):map(function() os.exit(false) end)' -o never.csv]] ] = { 1, "" },
    [ [[-e 'range(3):count()' -o never.csv]] ] = { 2, "needs a dataset" },
    [ [[-e 'range(3):count()' >/dev/full]] ] = { 1, "standard output" },
    [ [[-e 'print(range(3):count())' >/dev/full]] ] = { 1, "standard output" },
    [ [[-e 'range(3):count()' --trace /dev/full]] ] = { 1, "/dev/full" },
    ["absent.lua"] = { 2, "absent.lua" },
  } do
    support.file("status.json", '{"state":"done"}\n')
    local result = shell("dovetail --status status.json " .. command)
    lu.assertEquals({ result.status, status_file().state }, { expected[1], "failed" }, command .. result.err)
    lu.assertStrContains(status_file().error, expected[2])
  end
  lu.assertEquals(shell([[dovetail -e 'range(3):count(); os.exit()' --status status.json]]).status, 0)
  lu.assertEquals(status_file().state, "done")
end

support.run()
