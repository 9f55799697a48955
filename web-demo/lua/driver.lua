-- Runs a visitor's script as the command would, and lets the page set the pace of its jobs.
-- It is a coroutine. Each resume brings an order as JSON, and it yields once that order's steps or time are spent.
-- The clock stands still in between, so times are the engine's own at any speed.
package.path, package.cpath = "/lua/?.lua;/lua/?/init.lua", ""

local Engine = require "dovetail.engine"
local core = require "dovetail.core"
local datasets = require "dovetail.dataset"
local errors = require "dovetail.errors"
local host = require "host"
local jobs = require "dovetail.job"
local json = require "dovetail.json"

local SCRIPT = "script.lua"
local UNPACED_REPORT_MS = 100

---@class playground.Order
---@field steps? integer How many single quanta to run.
---@field ms? number Or how long to run at full speed.
---@field trace? boolean The page wants the trace afterwards.
---@field lose? boolean
---@field cancel? boolean

---@type { settings: table, output: string }
local request = json.decode((...))
local own_thread = coroutine.running()

---@type playground.Order
local order = { steps = 0 }
local deadline, reported_at = 0, 0
local is_cancelled, is_losing = false, false

---@class playground.Record
---@field number integer Among the script's jobs, from 1.
---@field steps integer
---@field started_at number
---@field looked_at number
---@field first_row_ms? number

---@type table<dovetail.Job, playground.Record>
local records = setmetatable({}, { __mode = "k" })
local job_count = 0

local function record_of(job)
  if not records[job] then
    job_count = job_count + 1
    records[job] = { number = job_count, started_at = core.clock(), looked_at = core.clock(), steps = 0 }
  end
  return records[job]
end

---@param job dovetail.Job
---@param wants_trace? boolean
local function report(job, wants_trace)
  local record = record_of(job)
  local has_trace, trace = false, nil
  if wants_trace then
    has_trace, trace = pcall(job.trace, job)
  end
  local facts = { number = record.number, steps = record.steps, firstRowMs = record.first_row_ms, plan = job.plan }
  host.post("job", ("[%s,%s,%s]"):format(json.encode(facts), jobs.status_json(job), has_trace and trace or "null"))
  reported_at = core.clock()
end

local function take_order()
  order = json.decode(coroutine.yield())
  deadline = core.clock() + (order.ms or 0)
  is_cancelled, is_losing = is_cancelled or order.cancel or false, is_losing or order.lose or false
end

---@return number? ms How long the next step may be. Nothing once the order is spent.
local function allowance()
  if order.ms then return core.clock() < deadline and deadline - core.clock() or nil end
  if order.steps == 0 then return nil end
  order.steps = order.steps - 1
  return 0
end

---A job inside a coroutine of the script's own, or under a function of C's, cannot yield to the page and runs on.
---@param job dovetail.Job
---@return number ms
local function await_turn(job)
  if coroutine.running() ~= own_thread or not coroutine.isyieldable() then
    if core.clock() > reported_at + UNPACED_REPORT_MS then report(job) end
    return math.huge
  end
  local ms = allowance()
  while not ms do
    host.hold_clock(true)
    report(job, order.trace)
    take_order()
    ms = allowance()
    host.hold_clock(false)
  end
  return ms
end

---@param job dovetail.Job
local function try_to_lose_a_block(job)
  local status = job:status()
  for _, exchange in ipairs(status.exchanges) do
    for producer = exchange.sources - 1, 0, -1 do
      if job:lose_block(exchange.id, producer) then
        is_losing = false
        return host.post("lost", tostring(exchange.id))
      end
    end
  end
end

---The time of the first row is known to a fiftieth, so that a long job is not looked at after every step.
local function look_interval(record)
  return math.max(0.1, (core.clock() - record.started_at) / 50)
end

---@param job dovetail.Job
local function look_for_first_row(job)
  local record = record_of(job)
  local is_early = jobs.steppable(job) and core.clock() < record.looked_at + look_interval(record)
  if record.first_row_ms or is_early then return end
  record.looked_at = core.clock()
  local status = jobs.status_json(job)
  if (status:match('^.*"rows_out":(%d+)') or "0") ~= "0" then
    record.first_row_ms = status:match('"elapsed_us":(%d+)') / 1000
  end
end

local Job = jobs.Job
local step = Job.step

---@diagnostic disable-next-line: duplicate-set-field
function Job:step(ms)
  if not jobs.steppable(self) or ms ~= nil and type(ms) ~= "number" then return step(self, ms) end
  local record = record_of(self)
  local budget = math.min(ms or 1, await_turn(self), record.first_row_ms and math.huge or look_interval(record))
  if is_cancelled then self:cancel() end
  local ended, why = step(self, budget)
  record.steps = record.steps + 1
  host.hold_clock(true)
  look_for_first_row(self)
  if ended then
    report(self, true)
  elseif is_losing then
    try_to_lose_a_block(self)
  end
  host.hold_clock(false)
  return ended, why
end

---@param value any What the script returned.
local function present(value)
  if datasets.is(value) then
    value:write(request.output)
  elseif getmetatable(value) == datasets.Grouped then
    errors.misuse("group_by needs an :agg(...) after it")
  elseif value ~= nil and not (type(value) == "table" and value.stages) then
    print(type(value) == "table" and json.encode(value) or tostring(value))
  end
end

local function run()
  local engine = Engine.choose()
  engine.overrides = request.settings
  engine:configure {}
  io.stdout:setvbuf("line")
  _G.arg = { [0] = SCRIPT }
  local chunk, problem = loadfile(SCRIPT, "t")
  present((chunk or error(problem, 0))())
end

local ok, failure = xpcall(run, function(raised)
  return errors.wrap(raised, debug.traceback())
end)
if not ok then
  failure = errors.wrap(failure)
  local line = (failure.message .. (failure.traceback or "")):match("script%.lua:(%d+):")
  host.post("failure", json.encode { code = failure.code, message = failure.message, line = tonumber(line) })
end
