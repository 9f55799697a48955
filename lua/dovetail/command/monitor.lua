-- Follows a script's jobs for the command: keeps the last for --status, and draws the progress line.
local core = require "dovetail.core"

local DELAY_MS = 300 -- A job shorter than this shows no line.
local REDRAW_MS = 100
local BAR_WIDTH = 20
local STDOUT, STDERR = 1, 2

---@class dovetail.CommandMonitor: dovetail.Monitor
---@field last_job? dovetail.Job
---@field erase fun()
---@field shows_progress boolean
---@field has_explained? boolean

local function describe(progress, seconds)
  if progress <= 0 then return ("working  %.1f s"):format(seconds) end
  local filled = math.floor(progress * BAR_WIDTH)
  local bar = ("█"):rep(filled) .. ("░"):rep(BAR_WIDTH - filled)
  if (core.terminal_width(STDERR) or 0) < 2 * BAR_WIDTH then bar = "" end
  return ("%s %3d%%  %.1f s"):format(bar, math.floor(progress * 100), seconds)
end

---@param quiet? boolean
---@return dovetail.CommandMonitor
return function(quiet)
  local monitor = { shows_progress = not quiet and core.terminal_width(STDERR) ~= nil and os.getenv("TERM") ~= "dumb" }
  local started_at, drawn_at = 0, nil
  -- Rows that go down a pipe may end up on the same terminal, where the line would get in their way.
  local stdout_is_a_file = monitor.shows_progress and not core.terminal_width(STDOUT) and io.stdout:seek() ~= nil

  function monitor.erase()
    if drawn_at then io.stderr:write("\r\27[K") end
    drawn_at = nil
  end

  function monitor.started(job)
    monitor.last_job, started_at = job, core.clock()
    if core.interrupted() then error("interrupted!", 0) end -- The script caught it, and went on.
  end

  function monitor.waiting(job)
    local now = core.clock()
    if not monitor.shows_progress or now < started_at + DELAY_MS then return end
    if job.writes_stdout and not stdout_is_a_file then return end
    if drawn_at and now < drawn_at + REDRAW_MS then return end
    drawn_at = now
    -- The cursor goes back to the start, so that a warning covers the line.
    io.stderr:write(describe(job:progress(), (now - started_at) / 1000) .. "\27[K\r")
  end

  function monitor.ended(job)
    monitor.last_job = job
    monitor.erase()
    if job.is_rehearsal and job.plan then
      monitor.has_explained = true
      monitor.explain(job.plan)
    end
  end

  return monitor
end
