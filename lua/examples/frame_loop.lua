-- Groups a million rows inside a game's loop, giving the job 2 ms of each frame.
--   dovetail lua/examples/frame_loop.lua
local dt = require "dovetail"

local job = dt.range(1000000):group_by("id % 1000 as bucket"):agg("sum(id) as total"):start { collect = true }

local frames = 0
repeat
  frames = frames + 1 -- The game would update and draw here, perhaps with job:progress() as a bar.
until job:step(2)

print(("%d groups in %d frames"):format(#job:result(), frames))
