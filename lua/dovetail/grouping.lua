-- `group_by` and `agg`, which together make the core's one verb `aggregate`.
local datasets = require "dovetail.dataset"
local derive = require "dovetail.derive"
local options = require "dovetail.options"

---@class dovetail.Dataset
local Dataset = datasets.Dataset
---@class dovetail.Grouped
local Grouped = datasets.Grouped

---@param ... dovetail.Argument
---@return dovetail.Grouped
function Dataset:group_by(...)
  datasets.check_self("group_by", self)
  local keys, settings = derive.gather("group_by", "key", ...)
  return setmetatable({ input = self, keys = keys, settings = settings }, Grouped)
end

---One row for each group: its keys, then these aggregates.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Grouped:agg(...)
  datasets.check_grouped("agg", self)
  local list, settings = derive.gather("agg", "expr", ...)
  settings = options.merge("agg", self.settings, settings)
  return derive.dataset("aggregate", self.input, { key = self.keys, expr = list }, settings)
end

---Aggregates all rows into one.
---@param ... dovetail.Argument
---@return dovetail.Dataset
function Dataset:agg(...)
  datasets.check_self("agg", self)
  return self:group_by():agg(...)
end
