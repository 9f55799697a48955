-- The actions, which run a dataset as a job.
local core = require "dovetail.core"
local datasets = require "dovetail.dataset"
local errors = require "dovetail.errors"
local jobs = require "dovetail.job"
local options = require "dovetail.options"

---@class dovetail.Dataset
local Dataset = datasets.Dataset
local check_self = datasets.check_self

---Returns a job at once, for a host with its own loop.
---@param settings? dovetail.StartOptions
---@return dovetail.Job
function Dataset:start(settings)
  check_self("start", self)
  return jobs.new(self, settings)
end

local function start(action, dataset, settings, purpose)
  check_self(action, dataset)
  return jobs.new(dataset, options.merge(action, settings, purpose))
end

---@param settings? dovetail.JobOptions
---@return dovetail.Row[] rows
---@return dovetail.Status status
function Dataset:collect(settings)
  return jobs.run(start("collect", self, settings, { collect = true }))
end

---@param settings? dovetail.JobOptions
---@return integer
function Dataset:count(settings)
  check_self("count", self)
  return self:agg("count(*) as n"):collect(settings)[1].n
end

---Atomic: the path holds the old content or all of the new.
---@param path string "-" is standard output.
---@param settings? dovetail.StartOptions
---@return dovetail.Status
function Dataset:write(path, settings)
  check_self("write", self)
  errors.expect(type(path) == "string", "write", "a path", path)
  return jobs.run(start("write", self, settings, { write = path }))
end

---Like `each_partition`, but returns its job at once.
---@param fn fun(rows: dovetail.Rows, partition: integer)
---@param settings? dovetail.JobOptions
---@return dovetail.Job
function Dataset:start_each_partition(fn, settings)
  local job = start("each_partition", datasets.apply("each_partition", self, fn), settings, { collect = true })
  job.kind = "consume"
  return job
end

---Runs `fn` as one consumer coroutine for each partition.
---@param fn fun(rows: dovetail.Rows, partition: integer) Partitions count from 0.
---@param settings? dovetail.JobOptions
---@return dovetail.Status
function Dataset:each_partition(fn, settings)
  return jobs.run(self:start_each_partition(fn, settings))
end

---The columns, in order. Reads only as much as it takes to know their types.
---@param settings? dovetail.JobOptions
---@return dovetail.Schema
function Dataset:schema(settings)
  local job = start("schema", self, settings, { describe = true })
  jobs.run(job)
  return assert(job.schema)
end

---The plan as text, with what was detected in each file.
---@param settings? dovetail.StartOptions
---@return string
function Dataset:explain(settings)
  local job = start("explain", self, settings, { describe = true })
  jobs.run(job)
  return assert(job.plan)
end

---The dataset as JSON, which `dt.load` reads.
---@return string
function Dataset:plan()
  check_self("plan", self)
  return core.save(self.handle)
end

---Drops the rows that `cache` has kept.
---@return dovetail.Dataset self
function Dataset:uncache()
  check_self("uncache", self)
  core.uncache(self.handle)
  return self
end

---Prints the first rows as a table.
---@param count? integer 20 by default.
---@param settings? dovetail.JobOptions
---@overload fun(self: dovetail.Dataset, settings: dovetail.JobOptions)
function Dataset:show(count, settings)
  check_self("show", self)
  if type(count) == "table" then
    count, settings = nil, count
  end
  require("dovetail.show").first_rows(self, count or 20, settings)
end

---Iterates over the rows, which the script may keep. Leaving the loop early cancels the job: at once on Lua 5.4, and
---at the next garbage collection on LuaJIT.
---@param settings? dovetail.JobOptions
---@return fun(): dovetail.Row? iterator
---@return nil
---@return nil
---@return dovetail.Job job
function Dataset:rows(settings)
  local job = start("rows", self, settings, { stream = true })
  return jobs.iterate(job), nil, nil, job
end

---Iterates over batches, as `for columns, n in dataset:batches()`. It ends as `rows` does.
---@param settings? dovetail.JobOptions
---@return fun(): dovetail.Columns?, integer iterator
---@return nil
---@return nil
---@return dovetail.Job job
function Dataset:batches(settings)
  local job = start("batches", self, settings, { stream = true })
  local function next_batch()
    local batch, count = jobs.await_batch(job)
    if not batch then return nil end
    local columns = core.read_columns(batch)
    core.free(batch)
    return columns, count
  end
  return next_batch, nil, nil, job
end
