-- Shares one slice of time among the jobs of an engine. The core says whose turn it is.
local core = require "dovetail.core"
local errors = require "dovetail.errors"
local jobs = require "dovetail.job"

local TURN_MS = 0.25
local turns = {}

---@param started table<dovetail.Job, true>
---@param blocked table<dovetail.Job, dovetail.Why>
---@return dovetail.Job?
local function choose(started, blocked)
  local ready, handles = {}, {}
  for job in pairs(started) do
    local handle = not blocked[job] and jobs.steppable(job)
    if handle then
      ready[#ready + 1], handles[#handles + 1] = job, handle
    end
  end
  return ready[core.choose(handles)]
end

---@param engine dovetail.Engine
---@param ms? number
---@return boolean ended
---@return dovetail.Why why
function turns.step(engine, ms)
  errors.expect(ms == nil or type(ms) == "number" and ms == ms, "step", "a number of milliseconds", ms)
  local deadline, blocked = core.clock() + (ms or 1), {}
  local job = choose(engine.jobs, blocked)
  while job do
    local ended, why = job:step(math.min(TURN_MS, deadline - core.clock()))
    if ended then
      engine.jobs[job] = nil
    elseif why ~= "more" or job.is_queued then
      blocked[job] = why
    end
    job = choose(engine.jobs, blocked)
    if job and core.clock() >= deadline then return false, "more" end
  end
  local why = "done"
  for _, reason in pairs(blocked) do
    if why ~= "more" and (why ~= "output" or reason == "more") then why = reason end
  end
  return why == "done", why
end

return turns
