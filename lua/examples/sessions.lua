-- Cuts each user's clicks into sessions, wherever half an hour passes without one. A user's clicks stream past in
-- order, so there may be more of them than fit in memory.
--   dovetail lua/examples/sessions.lua [FILE]    with the columns user and time
local dt = require "dovetail"

local GAP_SECONDS = 30 * 60
local SAMPLE = {
  { user = "ann", time = "2026-01-31 09:20:00" },
  { user = "bob", time = "2026-01-31 09:05:00" },
  { user = "ann", time = "2026-01-31 11:00:00" },
  { user = "ann", time = "2026-01-31 09:00:00" },
}

local function cut_sessions(key, clicks, emit)
  local first = clicks()
  local last, count = first, 1
  for click in clicks do
    if click.second - last.second > GAP_SECONDS then
      emit(key.user, first.time, last.second - first.second, count)
      first, count = click, 0
    end
    last, count = click, count + 1
  end
  emit(key.user, first.time, last.second - first.second, count)
end

local log = arg[1] and dt.read(arg[1]) or dt.from(SAMPLE, { schema = "user text, time timestamp" })
return log
  :select("user", "time", "epoch(time) as second")
  :group_by("user")
  :map_groups(cut_sessions, { sort = "time", schema = "user text, start timestamp, seconds float64, clicks int64" })
  :sort("user", "start")
