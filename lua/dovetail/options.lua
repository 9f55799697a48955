-- Lua's option tables in the core's form: a list repeats its key, and a table of names is a group.
-- Only their shape is checked here. Which keys and values exist is the core's to say.
local core = require "dovetail.core"
local errors = require "dovetail.errors"
local json = require "dovetail.json"

local MAX_DEPTH = 8
local options = {}

---An expression with a value for each of its `?`.
---@class dovetail.Expr
---@field package text string
---@field package value any[]
local Expr = { __name = "dovetail.expr" }

---@param text string
---@param ... any A list stands for the values of `in ?`.
---@return dovetail.Expr
function options.expr(text, ...)
  errors.expect(type(text) == "string", "expr", "an expression's text", text)
  local values = { ... }
  for i = 1, select("#", ...) do
    local value = values[i]
    if value == nil then values[i] = core.null end
    if type(value) == "table" then
      errors.expect(value[1] ~= nil or next(value) == nil, "?", "a value or a list of values", value)
      values[i] = { value = value }
    end
  end
  return setmetatable({ text = text, value = values }, Expr)
end

---Whether a verb's last argument holds its options, as against an expression or a list.
---@param value any
---@return boolean
function options.are_named(value)
  return type(value) == "table" and getmetatable(value) ~= Expr and value[1] == nil
end

---A new table with the entries of both, where those of `overrides` win.
---@param owner string The function that was given `base`.
---@param base? table
---@param overrides? table
---@return table
function options.merge(owner, base, overrides)
  errors.expect(base == nil or type(base) == "table", owner, "a table of options", base)
  local merged = {}
  for _, entries in ipairs { base or {}, overrides or {} } do
    for key, value in pairs(entries) do
      merged[key] = value
    end
  end
  return merged
end

local STORABLE = { string = true, number = true, boolean = true, table = true }

---@param holds_groups? boolean Whether an empty table in `map` is a group, as a pool with no settings is, or a list.
local function flatten(owner, map, depth, holds_groups)
  local keys = depth <= MAX_DEPTH and json.sorted_keys(map)
  if not keys then errors.misuse("%s takes options by name, as in {key = value}", owner) end
  local entries = {}
  for _, key in ipairs(keys or {}) do
    local value = map[key]
    local is_list = type(value) == "table" and (value[1] ~= nil or next(value) == nil and not holds_groups)
    for _, item in ipairs(is_list and value or { value }) do
      if not STORABLE[type(item)] and item ~= core.null then
        errors.misuse('%s: "%s" cannot be a %s', owner, key, type(item))
      end
      entries[#entries + 1] = key
      entries[#entries + 1] = type(item) == "table" and flatten(owner, item, depth + 1, key == "pools") or item
    end
  end
  return entries
end

---@param owner string
---@param map table
---@return userdata
function options.to_core(owner, map)
  return core.options(flatten(owner, map, 1))
end

return options
