-- Names that people bring from SQL, Spark and data frames. Calling one says what it is called here.
local errors = require "dovetail.errors"

local suggestions = {}

suggestions.for_datasets = {
  where = "filter",
  orderby = "sort",
  sortby = "sort",
  sortvalues = "sort",
  head = "limit",
  take = "limit",
  withcolumn = "with",
  withcolumns = "with",
  mutate = "with",
  selectexpr = "select",
  dropduplicates = "distinct",
  unique = "distinct",
  aggregate = "agg",
  summarize = "agg",
  merge = "join",
  concat = "union",
  unionall = "union",
  persist = "cache",
  save = "write",
  tocsv = "write",
  writecsv = "write",
  totable = "collect",
  print = "show",
  columns = "schema",
}

suggestions.for_module = { readcsv = "read", readjson = "read", scancsv = "read", csv = "read", open = "read" }

---@param name string
---@return string
local function plain(name)
  return (name:gsub("_", ""):lower())
end

---Has `functions` answer for foreign names, and for its own in another spelling, such as `groupBy`.
---@param functions table<string, any>
---@param foreign table<string, string> Our name, by theirs in lower case and without underscores.
---@param on_number? fun() Answers for a number, as `ipairs` asks.
function suggestions.install(functions, foreign, on_number)
  local ours_by_theirs = setmetatable({}, { __index = foreign })
  for name, value in pairs(functions) do
    if type(value) == "function" then ours_by_theirs[plain(name)] = name end
  end
  setmetatable(functions, {
    __index = function(_, name)
      if on_number and type(name) == "number" then return on_number() end
      local ours = type(name) == "string" and ours_by_theirs[plain(name)]
      return ours and function()
        errors.misuse("there is no %s; it is called %s here", name, ours)
      end or nil
    end,
  })
end

return suggestions
