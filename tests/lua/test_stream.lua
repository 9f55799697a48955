-- The stream transport: inside an engine, between two processes, and through a host's own pipe.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local shell = support.shell

local ROWS = [[range(5000):with("'row number ' || id as name", "id / 4 as x"):repartition(7, "id")]]
local WRITER = ("dovetail -e %s --format dvt"):format(support.quote(ROWS))
local STREAM = shell(WRITER).out
local TOTALS = { { n = 5000, total = 4999 * 5000 / 2 } }

local function totals_of(dataset)
  return dataset:agg("count(name) as n", "sum(id) as total")
end

-- Pushes the bytes in pieces of that size, with steps between them.
local function receive(bytes, piece, settings)
  local inlet = dt.inlet { bytes = true }
  local job = totals_of(dt.read(inlet, settings)):start { collect = true }
  for at = 1, #bytes, piece do
    while select(2, inlet:push(bytes:sub(at, at + piece - 1))) == "full" and not job:step() do
    end
    job:step(0)
  end
  inlet:finish()
  return (job:wait())
end

function test_a_stream_inside_an_engine_gives_the_same_rows_and_counts_its_bytes()
  local rows = dt.range(5000):with("'row ' || id as name"):repartition(7, "id")
  local totals, status = totals_of(rows):collect { transport = "stream" }
  lu.assertEquals(totals, TOTALS)
  lu.assertEquals(status.exchanges[1].transport, "stream")
  lu.assertTrue(status.exchanges[1].bytes > 5000 * #"row 0")
  lu.assertStrContains(rows:explain { transport = "stream" }, "exchange 0: stream")
  lu.assertEquals(select(2, rows:collect { transport = "stream", mode = "staged" }).exchanges[1].transport, "file")
end

function test_a_limit_stops_the_endless_producer_of_a_stream()
  lu.assertEquals(#dt.range(2 ^ 50):repartition(3, "id"):limit(5):collect { transport = "stream" }, 5)
end

function test_the_example_joins_two_processes()
  local expected = "bucket,n,total\n"
  for bucket = 0, 3 do
    expected = expected .. ("%d,250000,%d\n"):format(bucket, 250000 * (bucket + 2 * 249999))
  end
  local result = shell(support.quote(support.root .. "/lua/examples/two_processes.sh"))
  lu.assertEquals(result, { status = 0, out = expected, err = "" })
end

function test_standard_input_is_recognised_by_its_first_bytes()
  local expected = shell("dovetail -e " .. support.quote(ROWS .. ':sort("id")'))
  local reader = [[dovetail -e 'read("-"):sort("id")']]
  lu.assertEquals(shell(WRITER .. " | " .. reader), expected)
  lu.assertEquals(shell(WRITER .. " | gzip | " .. reader), expected)
  lu.assertEquals(shell(WRITER .. " >saved && " .. reader .. " <saved"), expected)
end

function test_partitions_survive_a_relay()
  local relay = [[dovetail -e 'read("-"):filter("id >= 0"):with("id + 1 as next")' --format dvt]]
  local third = [[dovetail -e 'read("-", {partition = 3}):select("id"):sort("id")']]
  local expected = shell(WRITER .. " | " .. third)
  lu.assertAlmostEquals(select(2, expected.out:gsub("\n", "")), 5000 / 7, 100)
  lu.assertEquals(shell(WRITER .. " | " .. relay .. " | " .. third), expected)
end

function test_rows_arrive_while_their_writer_still_runs()
  local endless = [[dovetail -e 'range(2 ^ 50):repartition(2, "id")' --format dvt]]
  local result = shell(endless .. [[ | dovetail -e 'read("-"):limit(3):count()'; echo "${PIPESTATUS[*]}"]])
  lu.assertEquals(result, { status = 0, out = "3\n0 0\n", err = "" })
end

function test_an_inlet_takes_a_stream_in_pieces_of_any_size()
  for _, piece in ipairs { 3, 1000, #STREAM } do
    lu.assertEquals(receive(STREAM, piece), TOTALS)
  end
  lu.assertEquals(receive(STREAM, 1000, { format = "dvt" }), TOTALS)
end

local function places_in_the_stream()
  local places = {}
  for at = 1, #STREAM - 1 do
    if at < 120 or at > #STREAM - 200 or at % 997 == 0 then places[#places + 1] = at end
  end
  return places
end

function test_a_stream_that_is_cut_anywhere_is_an_error()
  for _, size in ipairs(places_in_the_stream()) do
    support.fails("corrupt", function()
      receive(STREAM:sub(1, size), 4096)
    end, "cut short", "its writer")
  end
  local result = shell([[true | dovetail -e 'read("-", {format = "dvt"})']])
  lu.assertEquals(result.status, 1)
  lu.assertStrContains(result.err, "cut short")
end

function test_a_stream_that_is_damaged_anywhere_is_an_error()
  for _, at in ipairs(places_in_the_stream()) do
    local damaged = STREAM:sub(1, at - 1) .. string.char((STREAM:byte(at) + 1) % 256) .. STREAM:sub(at + 1)
    lu.assertFalse(pcall(receive, damaged, 4096, { format = "dvt" }), "byte " .. at)
  end
end

function test_a_channel_cannot_leave_its_engine()
  local result = shell(WRITER .. " --set transport=channel")
  lu.assertEquals({ result.status, result.out }, { 1, "" })
  lu.assertStrContains(result.err, "a channel cannot leave its own")
  lu.assertEquals(shell(WRITER .. " --set transport=stream").status, 0)
  local inlet = dt.inlet { schema = "n int64" }
  support.fails("misuse", function()
    inlet:count { engine = dt.engine() }
  end, "the engine that made it")
end

support.run()
