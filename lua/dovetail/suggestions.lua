-- Names that people bring from SQL, Spark and data frames, or mistype. Calling one says what it is called here.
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
  melt = "unpivot",
  summary = "describe",
  unnest = "explode",
}

suggestions.for_module = { readcsv = "read", readjson = "read", scancsv = "read", csv = "read", open = "read" }

---@param name string
---@return string
local function plain(name)
  return (name:gsub("_", ""):lower())
end

---How many letters must be added, dropped, changed or swapped to make one text the other.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local costs = {}
  for i = 0, #a do
    costs[i] = { [0] = i }
    for j = 1, #b do
      local cost = j
      if i > 0 then
        local change = costs[i - 1][j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
        local is_swap = i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j)
        cost = math.min(change, costs[i - 1][j] + 1, costs[i][j - 1] + 1, is_swap and costs[i - 2][j - 2] + 1 or change)
      end
      costs[i][j] = cost
    end
  end
  return costs[#a][#b]
end

---@param name string That no dataset has.
---@param methods table<string, any>
function suggestions.refuse_verb(name, methods)
  local nearest, least = nil, math.min(math.floor(#name / 3), 2) + 1
  for known, value in pairs(methods) do
    local apart = type(value) == "function" and distance(plain(name), plain(known)) or math.huge
    if apart < least or apart == least and nearest and known < nearest then
      nearest, least = known, apart
    end
  end
  local cure = nearest and ('did you mean "%s"?'):format(nearest) or "dovetail --help lists the verbs"
  errors.misuse('unknown verb "%s"; %s', name, cure)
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
