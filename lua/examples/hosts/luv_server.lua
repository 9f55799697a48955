-- A luv event loop that sorts the lines of a socket, while a timer keeps ticking. It is its own client.
--   dovetail lua/examples/hosts/luv_server.lua [LINES] [OUTPUT]
local dt = require "dovetail"
local uv = require "luv"

local STEP_MS, TICK_MS = 2, 10
local line_count, output = tonumber(arg[1]) or 1000000, arg[2] or "sorted.csv"
dt.configure { memory = "16MB" }

-- The inlet takes chunks as they come, and `lines` finds the line ends.
local inlet = dt.inlet { bytes = true }
local job = dt.lines(inlet):sort("line"):start { write = output }

-- The job is stepped from an idle handle, which is active only while there is work. Otherwise the loop sleeps.
local idle, timer = uv.new_idle(), uv.new_timer()
local sleeps = 0

local function step()
  local ended, why = job:step(STEP_MS)
  if ended then
    idle:close()
    timer:close()
  elseif why == "input" then
    sleeps = sleeps + 1
    idle:stop()
  end
end

local function wake()
  if not idle:is_closing() then idle:start(step) end
end

-- While the inlet is full the socket is not read, so TCP slows the sender down and memory stays flat.
local function feed_from(socket)
  local refused
  local function on_read(problem, chunk)
    if problem then
      inlet:fail(problem)
    elseif not chunk then
      inlet:finish()
    elseif not inlet:push(chunk) then
      refused = chunk
      socket:read_stop()
    end
    if not chunk then socket:close() end
    wake()
  end
  inlet:on_drain(function()
    if inlet:push(refused) then socket:read_start(on_read) end
  end)
  socket:read_start(on_read)
end

local server = uv.new_tcp()
assert(server:bind("127.0.0.1", 0))
assert(server:listen(1, function()
  local socket = uv.new_tcp()
  assert(server:accept(socket))
  server:close()
  feed_from(socket)
end))

-- The client sends the numbers below `line_count` out of order, a piece at a time.
local function send_from(client, first)
  if first >= line_count then return client:close() end
  local lines = {}
  for i = first, math.min(first + 1000, line_count) - 1 do
    lines[#lines + 1] = ("event-%09d\n"):format(i * 15485863 % line_count)
  end
  client:write(table.concat(lines), function(problem)
    assert(not problem, problem)
    send_from(client, first + #lines)
  end)
end

-- The timer stands for the server's other work. The client connects at its third tick, so the job first has to wait.
local ticks, longest_gap_ms, ticked_at = 0, 0, uv.hrtime()
timer:start(TICK_MS, TICK_MS, function()
  local now = uv.hrtime()
  ticks, longest_gap_ms, ticked_at = ticks + 1, math.max(longest_gap_ms, (now - ticked_at) / 1e6), now
  if ticks ~= 3 then return end
  local client = uv.new_tcp()
  client:connect("127.0.0.1", server:getsockname().port, function(problem)
    assert(not problem, problem)
    send_from(client, 0)
  end)
end)

wake()
uv.run()

local status = job:result()
print(("sorted %d lines into %s, spilling %d bytes"):format(line_count, output, status.spill.bytes))
print(("the job waited for input %d times"):format(sleeps))
print(("the %d ms timer ticked %d times, at most %.1f ms apart"):format(TICK_MS, ticks, longest_gap_ms))
