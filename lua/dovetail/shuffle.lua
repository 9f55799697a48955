-- The shuffle alone: producer coroutines, one exchange by key, and a consumer coroutine for each partition.
local datasets = require "dovetail.dataset"
local errors = require "dovetail.errors"
local jobs = require "dovetail.job"
local options = require "dovetail.options"

---@class dovetail.ShuffleOptions: dovetail.JobOptions
---@field key? string|string[] Without one, rows are placed round-robin.
---@field partitions? integer 1 by default.
---@field sort? string|string[] The order of each partition.
---@field combine? string|string[] Aggregates such as "sum(n) as n", which make one row for each key.
---@field schema? string Of the producers' rows.

---@class dovetail.Shuffle
---@field package settings table Its own options.
---@field package schema? string
---@field package job_settings table
---@field package generate function
---@field package producers dovetail.Dataset[]
---@field package consume? function
local Shuffle = { __name = "dovetail.shuffle" }
Shuffle.__index = Shuffle

---@param settings dovetail.ShuffleOptions
---@param generate function `dt.generate`.
---@return dovetail.Shuffle
function Shuffle.new(settings, generate)
  local own, others = {}, options.merge("shuffle", settings)
  for _, name in ipairs { "key", "partitions", "sort", "combine" } do
    own[name], others[name] = others[name], nil
  end
  -- As a job option, `combine` is a switch.
  if type(own.combine) == "boolean" then
    own.combine, others.combine = nil, own.combine
  end
  local shuffle = { settings = own, schema = others.schema, job_settings = others, generate = generate, producers = {} }
  others.schema = nil
  return setmetatable(shuffle, Shuffle)
end

local function check_use(name, self, fn)
  errors.expect_self(getmetatable(self) == Shuffle, "shuffle", name)
  errors.expect(type(fn) == "function", name, "a function", fn)
end

---Adds a producer, which `emit` suspends while the shuffle is full.
---@param produce fun(emit: dovetail.Emit)
---@return dovetail.Shuffle self
function Shuffle:producer(produce)
  check_use("producer", self, produce)
  self.producers[#self.producers + 1] = self.generate(produce, { schema = self.schema })
  return self
end

---Sets the function that runs once for each partition.
---@param consume fun(rows: dovetail.Rows, partition: integer) Partitions count from 0.
---@return dovetail.Shuffle self
function Shuffle:consumer(consume)
  check_use("consumer", self, consume)
  if self.consume then errors.misuse("a shuffle has one consumer function, which runs for each partition") end
  self.consume = consume
  return self
end

---The rows that the consumers would get, to go on from with other verbs.
---@return dovetail.Dataset
function Shuffle:dataset()
  return datasets.shuffled(self.producers, self.settings)
end

---@param settings? dovetail.JobOptions
---@return dovetail.Job
function Shuffle:start(settings)
  if not self.consume then errors.misuse("the shuffle has no consumer; add one with shuffle:consumer(fn)") end
  return self:dataset():start_each_partition(self.consume, options.merge("shuffle", self.job_settings, settings))
end

---@param settings? dovetail.JobOptions
---@return dovetail.Status
function Shuffle:run(settings)
  return jobs.run(self:start(settings))
end

return Shuffle
