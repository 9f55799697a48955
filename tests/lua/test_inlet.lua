-- Inlets, for hosts that are called back with their rows.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local fails = support.fails

function test_a_trickle_comes_straight_through()
  local inlet = dt.inlet()
  local job = inlet:with("n * 2 as twice"):start { stream = true }
  for n = 1, 3 do
    lu.assertEquals({ job:step(60000) }, { false, "input" })
    lu.assertTrue(inlet:push { n = n })
    job:step(60000)
    lu.assertEquals({ job:poll() }, { { n = { n }, twice = { 2 * n } }, 1 })
  end
  inlet:finish()
  lu.assertTrue(job:step(60000))
  lu.assertEquals({ job:poll() }, { nil, "done" })
end

function test_a_full_inlet_takes_nothing_and_calls_on_drain()
  local inlet, pushed, drains = dt.inlet { schema = "n int64" }, 0, 0
  local function fill()
    while pushed < 100000 and inlet:push { n = pushed + 1 } do
      pushed = pushed + 1
    end
    if pushed == 100000 then inlet:finish() end
  end
  fill()
  lu.assertEquals({ inlet:push { n = -1 } }, { false, "full" })
  inlet:on_drain(function()
    drains = drains + 1
    fill()
  end)
  lu.assertEquals(inlet:agg("count(*) as n", "sum(n) as total"):collect(), { { n = 100000, total = 5000050000 } })
  lu.assertTrue(drains > 0)
end

function test_a_blocking_action_on_an_open_inlet_fails_in_place_of_hanging()
  for _, action in ipairs {
    function(inlet)
      inlet:count()
    end,
    function(inlet)
      for _ in inlet:rows() do
      end
    end,
  } do
    local inlet = dt.inlet()
    inlet:push { n = 1 }
    fails("misuse", function()
      action(inlet)
    end, "finish()")
  end
end

function test_pause_may_feed_an_inlet()
  local inlet, fed = dt.inlet(), false
  local function feed()
    if not fed then fed = inlet:push { n = 1 } end
    inlet:finish()
  end
  lu.assertEquals(inlet:start({ collect = true }):wait(feed), { { n = 1 } })
end

function test_a_refused_row_does_not_spoil_the_inlet()
  local inlet = dt.inlet { schema = "a int64, b int64" }
  for _, row in ipairs { { a = 1, b = "x" }, { a = "x", b = 1 }, { a = 1, b = print }, { a = print, b = 1 } } do
    fails("bad_data", function()
      inlet:push(row)
    end)
    inlet:push {}
  end
  inlet:finish()
  lu.assertEquals(inlet:collect(), { {}, {}, {}, {} })
end

function test_an_inlet_is_read_once_but_may_be_described_first()
  local inlet = dt.inlet()
  inlet:push { n = 1 }
  inlet:finish()
  lu.assertEquals(inlet:schema(), { { name = "n", type = "int64" } })
  lu.assertEquals(inlet:count(), 1)
  fails("misuse", function()
    inlet:count()
  end, "only once")
  fails("misuse", function()
    inlet:push { n = 2 }
  end, "finished")
end

function test_a_satisfied_job_closes_its_inlet()
  local inlet = dt.inlet()
  inlet:push { n = 1 }
  lu.assertEquals(inlet:limit(1):collect(), { { n = 1 } })
  lu.assertEquals({ inlet:push { n = 2 } }, { false, "closed" })
end

function test_fail_reaches_the_job_with_its_value()
  local inlet, reason = dt.inlet(), { errno = 104 }
  local job = inlet:start { collect = true }
  inlet:push { n = 1 }
  job:step(1)
  inlet:fail(reason)
  local failure = fails("host_error", function()
    job:wait()
  end)
  lu.assertIs(failure.value, reason)
end

function test_an_inlet_of_bytes_is_read_as_a_file_however_it_is_cut()
  local inlet = dt.inlet { bytes = true }
  local job = dt.read(inlet):start { collect = true }
  for byte in ('name,n\n"é,\n",1\nb,2\n'):gmatch(".") do
    lu.assertTrue(inlet:push(byte))
    job:step(1)
  end
  inlet:finish()
  lu.assertEquals(job:wait(), { { name = "é,\n", n = 1 }, { name = "b", n = 2 } })
end

support.run()
