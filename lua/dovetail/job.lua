-- Jobs, and the loops that drive them. The loops are in Lua so that a script's functions may yield and raise.
-- A job frees its native part as soon as it has nothing more to give, and keeps only its outcome.
local Engine = require "dovetail.engine"
local core = require "dovetail.core"
local dispatch = require "dovetail.dispatch"
local errors = require "dovetail.errors"
local json = require "dovetail.json"
local options = require "dovetail.options"

local clock = core.clock
local SLICE_MS = 20 -- Of a blocking action: how long Ctrl-C or a first row may have to wait.
local PAUSED_SLICE_MS = 2 -- The same, when there is a host's loop to keep turning.
local PROGRESS_INTERVAL_MS = 100

---@alias dovetail.Row table<string, any>
---@alias dovetail.Columns table<string, any[]> As `columns[name][i]`, with nil for a NULL.
---@alias dovetail.Schema { name: string, type: string }[]
---@alias dovetail.Why "more"|"input"|"output"|"done"

---@class dovetail.Status
---@field state "running"|"done"|"failed"|"cancelled"
---@field progress number
---@field warnings string[]
---@field memory { limit: integer, used: integer, peak: integer }
---@field spill { bytes: integer, files: integer }
---@field stages table[]
---@field exchanges table[]
---@field [string] any

---@class dovetail.StartOptions: dovetail.JobOptions
---@field write? string The path to write to.
---@field format? string
---@field collect? boolean
---@field stream? boolean The default: the rows are polled.

---@class dovetail.Job
---@field is_queued? boolean Its last step found no room beside the other jobs.
---@field package handle? userdata
---@field package engine dovetail.Engine
---@field package sources table<any, table> The dataset's, which also keeps its inlets alive.
---@field package suppliers table<integer, dovetail.Supplier> By a source's handle, or by minus a call's number.
---@field package callbacks table<string, function>
---@field package request? dovetail.Request The one being answered.
---@field package batch? userdata The one being collected.
---@field package batch_in_hand? userdata The one being iterated over.
---@field package batch_size integer
---@field package batch_read integer
---@field package rows? table[]
---@field package row_count integer
---@field package failure? dovetail.Error
---@field package stopped? boolean The core has ended it, though rows may remain to be collected.
---@field package ended? boolean
---@field package stepping? boolean
---@field package reported_at number
---@field package final_json string
---@field package final_progress number
---@field package final_trace? string
---@field kind "write"|"consume"|"collect"|"describe"|"stream"
---@field writes_stdout boolean
---@field is_rehearsal? boolean It was to write, and is only planned for the monitor's `explain`.
---@field schema? dovetail.Schema Once it has seen its columns.
---@field plan? string What `explain` says, once a job that got as far as a plan has ended.
---@field receipt? dovetail.Status The status that `result` returns.
local Job = { __name = "dovetail.job" }
Job.__index = Job

---What the package itself does with jobs. Only the methods of `Job` are public.
local jobs = { Job = Job }

local function check_self(name, self)
  errors.expect_self(getmetatable(self) == Job, "job", name)
end

---@param dataset dovetail.Dataset
---@param settings? dovetail.StartOptions
---@return dovetail.Job
function jobs.new(dataset, settings)
  local given = options.merge("start", settings)
  local engine = Engine.choose(given.engine)
  given.engine, given.payloads = nil, dispatch.payloads(engine.dispatcher, dataset.sources)
  local callbacks = Engine.take_callbacks(given, engine.callbacks)
  local is_rehearsal = given.write and not given.describe and engine.monitor and engine.monitor.explain ~= nil
  given.describe = given.describe or is_rehearsal or nil
  local kind = given.describe and "describe" or given.write and "write" or given.collect and "collect" or "stream"
  Engine.name_strategies(engine)
  if given.write == "-" then io.stdout:flush() end -- The core writes past Lua's buffer.
  local job = setmetatable({
    handle = core.job(engine.handle, dataset.handle, options.to_core("start", given)),
    engine = engine,
    kind = kind,
    is_rehearsal = is_rehearsal,
    writes_stdout = given.write == "-",
    sources = dataset.sources,
    suppliers = {},
    callbacks = callbacks,
    rows = (kind == "collect" or kind == "describe") and {} or nil,
    row_count = 0,
    reported_at = clock(),
  }, Job)
  engine.jobs[job] = true
  if engine.monitor then engine.monitor.started(job) end
  return job
end

---@param job dovetail.Job
local function close_suppliers(job)
  local suppliers = job.suppliers
  job.suppliers, job.request = {}, nil
  for _, supplier in pairs(suppliers) do
    supplier:close()
  end
end

---@param report fun(handle: userdata): string
---@param handle userdata
---@return string?
local function if_available(report, handle)
  local ok, text = pcall(report, handle)
  return ok and text or nil
end

---@param job dovetail.Job
local function release(job)
  local handle = job.handle
  if not handle then return end
  local state = job.failure and "failed" or "done"
  -- A job that ran out of memory may have none for its status, and that must not hide its own error.
  job.final_json = if_available(core.status, handle) or json.encode { state = state } --[[@as string]]
  job.final_progress = core.progress(handle)
  job.plan, job.final_trace = if_available(core.explain, handle), if_available(core.trace, handle)
  core.free(job.batch_in_hand)
  core.free(handle)
  job.handle, job.batch_in_hand = nil, nil
end

---@param job dovetail.Job
local function finish(job)
  job.ended = true
  close_suppliers(job)
  if job.failure then job.rows = nil end
  if job.kind ~= "stream" or job.failure then release(job) end
  if job.engine.monitor then job.engine.monitor.ended(job) end
end

---@param job dovetail.Job
---@param failure? dovetail.Error The core's.
local function note_stop(job, failure)
  job.stopped = true
  job.failure = job.failure or failure
  if not failure or failure.code ~= "host_error" or job.failure ~= failure then return end
  dispatch.split_traceback(failure)
  for _, source in pairs(job.sources) do
    job.failure = source.failure or job.failure
  end
end

---@param job dovetail.Job
---@param request dovetail.Request
local function choose_mode(job, request)
  job.request = nil
  local decide = Engine.strategies[request.handle] or job.callbacks.strategy
  local mode, reason = decide(json.decode(request.question))
  if not job.failure then core.decide(job.handle, tostring(mode), reason and tostring(reason)) end
end

---@param job dovetail.Job
---@param deadline number
local function answer_request(job, deadline)
  local request = assert(job.request)
  if request.question then return choose_mode(job, request) end
  local key = request.call and -request.call or request.handle
  local supplier = job.suppliers[key] or job.sources[request.handle].open(job.engine, request)
  job.suppliers[key] = supplier
  local complete, batch, wanted_input = supplier:fill(request, deadline)
  if not (complete and job.request) then return core.free(batch) end
  if wanted_input then
    core.ask_for_rows(job.handle, request.id, wanted_input)
  else
    core.answer(job.handle, request.id, batch)
  end
  if request.call and not (batch or wanted_input) then
    job.suppliers[key] = nil
    supplier:close()
  end
  job.request = core.next_request(job.handle)
end

---@param job dovetail.Job
---@return boolean found
local function poll_to_collect(job)
  local batch, detail = core.poll(job.handle)
  if batch then
    job.batch, job.batch_size, job.batch_read = batch, detail, 0
    job.schema = job.schema or core.read_schema(batch)
  elseif detail == "restarted" then
    job.rows, job.row_count, job.schema = {}, 0, nil
  end
  return batch ~= nil or detail == "restarted"
end

---@param job dovetail.Job
local function collect_some(job)
  local count = core.read_rows(job.batch, job.batch_read, job.rows, job.row_count)
  job.row_count, job.batch_read = job.row_count + count, job.batch_read + count
  if job.batch_read == job.batch_size then
    core.free(job.batch)
    job.batch = nil
  end
end

---Steps the core, then looks for what the host can do for it.
---@param job dovetail.Job
---@param deadline number
---@return dovetail.Why
local function run_core(job, deadline)
  local why, failure = core.step(job.handle, deadline - clock())
  job.is_queued = why == "queued"
  if why == "done" then
    note_stop(job, failure)
    return "more"
  end
  if job.is_queued then return "more" end
  job.request = core.next_request(job.handle)
  local drained = false
  for _, source in pairs(job.sources) do
    drained = source.signal_drain and source.signal_drain(source.inlet) or drained
  end
  return (job.request or drained or job.rows and poll_to_collect(job)) and "more" or why
end

---@param job dovetail.Job
---@param deadline number
---@return dovetail.Why
local function advance(job, deadline)
  repeat
    if job.request then
      answer_request(job, deadline)
    elseif job.batch then
      collect_some(job)
    elseif not job.stopped then
      local why = run_core(job, deadline)
      if why ~= "more" or job.is_queued then return why end
    elseif job.failure or not (job.rows and poll_to_collect(job)) then
      return "done"
    end
  until clock() >= deadline
  return "more"
end

---@param job dovetail.Job
---@param why dovetail.Why
local function report_progress(job, why)
  local on_progress = job.callbacks.on_progress
  if not on_progress or job.failure then return end
  if why ~= "done" and clock() < job.reported_at + PROGRESS_INTERVAL_MS then return end
  job.reported_at = clock()
  on_progress(job:progress(), job)
end

---@param job dovetail.Job
---@param deadline number
local function take_turn(job, deadline)
  local why = advance(job, deadline)
  report_progress(job, why)
  return why
end

local function capture(raised)
  return errors.wrap(raised, debug.traceback(nil, 2))
end

---@param job dovetail.Job
local function abandon_work(job)
  core.free(job.batch)
  job.request, job.batch = nil, nil
end

---Fails the job with what was raised during its step. Ctrl-C is for the whole script, so it goes on up.
---@param job dovetail.Job
---@param failure dovetail.Error
local function fail(job, failure)
  if errors.is_interrupt(failure) then
    job:cancel()
    error(failure.value, 0)
  end
  job.failure = job.failure or failure
  abandon_work(job)
  core.fail(job.handle, failure.message)
end

---Works for about `ms` milliseconds, counting the time that it spends in Lua.
---@param ms? number 1 by default.
---@return boolean ended True once the job has ended, in any way.
---@return dovetail.Why why With "input" or "output", only the outside can unblock it.
function Job:step(ms)
  check_self("step", self)
  errors.expect(ms == nil or type(ms) == "number" and ms == ms, "step", "a number of milliseconds", ms)
  if self.ended then return true, "done" end
  if self.stepping then errors.misuse("a job cannot be stepped from inside its own step") end
  self.stepping = true
  local ok, why = xpcall(take_turn, capture, self, clock() + (ms or 1))
  self.stepping = false
  if not ok then
    fail(self, errors.wrap(why))
    return false, "more"
  end
  if why == "done" then finish(self) end
  return why == "done", why
end

---The next batch of a streaming job, for the caller to free.
---@param job dovetail.Job
---@return userdata? batch
---@return integer|"again"|"done" detail
local function poll_batch(job)
  if job.kind ~= "stream" then errors.misuse("only a job started with {stream = true} can be polled") end
  if job.failure then error(job.failure) end
  if not job.handle then return nil, "done" end
  local batch, detail = core.poll(job.handle)
  if batch then job.schema = job.schema or core.read_schema(batch) end
  if batch and detail == 0 then
    core.free(batch)
    return poll_batch(job)
  end
  if batch or detail == "again" then return batch, detail end
  if job.stepping then return nil, "again" end
  repeat
  until job:step(SLICE_MS)
  release(job)
  return poll_batch(job)
end

---Takes the next batch of a job started with `stream`, without working or waiting. Raises the job's error.
---@return dovetail.Columns? columns
---@return integer|"again"|"done" detail The number of rows, or why there is no batch.
function Job:poll()
  check_self("poll", self)
  local batch, detail = poll_batch(self)
  if not batch then return nil, detail end
  local columns = core.read_columns(batch)
  core.free(batch)
  return columns, detail
end

---Lets time pass until a blocked job is worth another step.
---@param job dovetail.Job
---@param why dovetail.Why
---@param pause? fun()
local function rest(job, why, pause)
  if pause then return pause() end
  if why == "output" then errors.misuse("a streaming job cannot end until its rows are polled") end
  if why == "input" and not core.sleep(job.handle, PROGRESS_INTERVAL_MS) then
    errors.misuse(
      "the job waits for an inlet that nothing can fill while the script is blocked; "
        .. "call finish() on it first, or use start() and push between steps"
    )
  end
end

---Blocks until a streaming job has its next batch, which the caller frees.
---@param job dovetail.Job
---@return userdata? batch Nothing at the end.
---@return integer|string row_count
function jobs.await_batch(job)
  local pause, why = job.callbacks.pause, nil
  while true do
    local batch, detail = poll_batch(job)
    if detail ~= "again" then return batch, detail end
    if why then rest(job, why, pause) end
    why = select(2, job:step(pause and PAUSED_SLICE_MS or SLICE_MS))
  end
end

---An iterator over the rows of a streaming job.
---@param job dovetail.Job
---@return fun(): table?
function jobs.iterate(job)
  local rows, index, count = {}, 0, 0
  local function refill()
    if not job.batch_in_hand or job.batch_read == job.batch_size then
      core.free(job.batch_in_hand)
      job.batch_in_hand = nil
      local batch, size = jobs.await_batch(job)
      if not batch then return false end
      ---@cast size integer
      job.batch_in_hand, job.batch_size, job.batch_read = batch, size, 0
    end
    index, count = 0, core.read_rows(job.batch_in_hand, job.batch_read, rows, 0)
    job.batch_read = job.batch_read + count
    return true
  end
  return function()
    if index == count and not refill() then return nil end
    index = index + 1
    return rows[index]
  end
end

---Runs the job to its end, calling `pause` between slices so that the host's loop keeps turning.
---@param pause? fun() For example `copas.pause`. The job's `pause` option by default.
---@return any ... What `result` does.
function Job:wait(pause)
  check_self("wait", self)
  errors.expect(pause == nil or type(pause) == "function", "wait", "a function", pause)
  pause = pause or self.callbacks.pause
  while true do
    local ended, why = self:step(pause and PAUSED_SLICE_MS or SLICE_MS)
    if ended then return self:result() end
    if self.engine.monitor then self.engine.monitor.waiting(self) end
    rest(self, why, pause)
  end
end

---Waits for a job that nobody else holds, and so closes it if the wait is cut short.
---@param job dovetail.Job
---@return any ... What `result` does.
function jobs.run(job)
  local ok, result, status = pcall(job.wait, job)
  if ok and status then return result, status end
  if ok then return result end
  job:close()
  error(result, 0)
end

---Raises the job's error, if it failed or was cancelled.
---@return any ... The rows of a collecting job, then the status.
function Job:result()
  check_self("result", self)
  if not self.ended then errors.misuse("the job has not ended; step it until it has, or call wait") end
  if self.failure then error(self.failure) end
  self.receipt = self.receipt or self:status()
  if self.kind == "collect" then return self.rows, self.receipt end
  return self.receipt
end

---@return number progress From 0 to 1. Cheap.
function Job:progress()
  check_self("progress", self)
  return self.handle and core.progress(self.handle) or self.final_progress
end

---@param job dovetail.Job
---@return string
function jobs.status_json(job)
  return job.handle and core.status(job.handle) or job.final_json
end

---@return dovetail.Status
function Job:status()
  check_self("status", self)
  return json.decode(jobs.status_json(self))
end

---The event log of a job with the option `trace`, at any time.
---@return string json In Chrome's trace format.
function Job:trace()
  check_self("trace", self)
  if self.handle then return core.trace(self.handle) end
  if not self.final_trace then errors.misuse("the job kept no trace; start it with the option trace = true") end
  return self.final_trace
end

---Loses a block of an exchange on purpose, to show or test recovery.
---@param exchange integer Its `id` in the status.
---@param producer? integer The task that wrote the block, from 0, which is the default.
---@return boolean lost False if that task has no block that is still to be read.
function Job:lose_block(exchange, producer)
  check_self("lose_block", self)
  local function is_index(value)
    return type(value) == "number" and value % 1 == 0 and value >= 0 and value < 2 ^ 31
  end
  errors.expect(is_index(exchange), "lose_block", "the id of an exchange", exchange)
  errors.expect(is_index(producer or 0), "lose_block", "the number of a task", producer)
  return self.handle ~= nil and core.lose_block(self.handle, exchange, producer or 0)
end

---A page that shows the job as it is now, and needs no other file. It has a timeline if the job has a trace.
---@param title? string
---@return string html
function Job:report(title)
  check_self("report", self)
  errors.expect(title == nil or type(title) == "string", "report", "a title", title)
  return jobs.report(self, title, jobs.status_json(self))
end

---@param job dovetail.Job
---@param title? string
---@param status string JSON.
---@return string html
function jobs.report(job, title, status)
  return require("dovetail.report") {
    title = title,
    status = status,
    explain = job.plan or job.handle and core.explain(job.handle),
    trace = job.final_trace or job.handle and if_available(core.trace, job.handle),
  }
end

---Only marks the job: its next steps free what it holds, and then it ends.
function Job:cancel()
  check_self("cancel", self)
  if self.ended then return end
  self.failure = self.failure or self.kind == "collect" and errors.new("cancelled", "the job was cancelled") or nil
  abandon_work(self)
  core.cancel(self.handle)
end

---Cancels the job if it is live, and frees it now. From inside the job's own step, it only cancels.
function Job:close()
  check_self("close", self)
  self:cancel()
  if self.stepping then return end
  repeat
  until self:step(SLICE_MS)
  release(self)
end

---Its native part, if it could take a step now.
---@param job dovetail.Job
---@return userdata?
function jobs.steppable(job)
  return not job.ended and not job.stepping and job.handle or nil
end

Job.__close = Job.close

return jobs
