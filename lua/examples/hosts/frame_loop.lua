-- A loop at 60 frames a second, which gives a job whatever time each frame has left.
--   dovetail lua/examples/hosts/frame_loop.lua [ROWS]
local dt = require "dovetail"

local FRAME_MS = 1000 / 60
local MARGIN_MS = 1 -- A step may run this much past its budget.
local row_count = tonumber(arg[1]) or 5000000

-- A real host has a wall clock and waits for the display. This loop never idles, so CPU time will do.
local function now_ms()
  return os.clock() * 1000
end

local function update_and_draw(frame, progress)
  io.write(("frame %d: %d%%\n"):format(frame, math.floor(progress * 100)))
end

local job = dt.range(row_count)
  :group_by("id % 100000 as player")
  :agg("sum(id) as score")
  :sort("score desc")
  :limit(1)
  :start { collect = true }

local started_ms, frame = now_ms(), 0
repeat
  frame = frame + 1
  update_and_draw(frame, job:progress())
  -- Deadlines count from the start, so a late frame does not delay the ones after it.
  local left_ms = started_ms + frame * FRAME_MS - now_ms()
until job:step(math.max(left_ms - MARGIN_MS, 0))

local best = job:result()[1]
print(("player %d leads with %d, after %d frames"):format(best.player, best.score, frame))
