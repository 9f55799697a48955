-- Turns the arguments of a verb's method into a new dataset. The generated verbs.lua calls these.
local datasets = require "dovetail.dataset"
local errors = require "dovetail.errors"
local options = require "dovetail.options"

---@alias dovetail.Expression string|dovetail.Expr
---An expression or a list of them; or, as the last argument, the verb's options.
---@alias dovetail.Argument dovetail.Expression|dovetail.Expression[]|table<string, any>

local derive = {}

local WANTED = {
  dataset = "another dataset",
  int = "a count",
  group = 'a table like {old = "new"}',
  any = "an expression",
}

---Checks an argument that a verb needs, after `input`, since a dot in place of the colon shifts the arguments.
---@param verb string
---@param input any
---@param kind "dataset"|"int"|"group"|"any"
---@param value any
function derive.check(verb, input, kind, value)
  datasets.check_self(verb, input)
  local fits = kind == "dataset" and datasets.is(value)
    or kind == "int" and type(value) == "number"
    or kind == "group" and options.are_named(value)
    or kind == "any" and (type(value) == "string" or type(value) == "table")
  errors.expect(fits, verb, WANTED[kind], value)
end

---@param verb string
---@param input dovetail.Dataset
---@param arguments table They win over `settings`.
---@param settings? table
---@param other? dovetail.Dataset
---@return dovetail.Dataset
function derive.dataset(verb, input, arguments, settings, other)
  datasets.check_self(verb, input)
  return datasets.new(verb, options.merge(verb, settings, arguments), input, other)
end

---Splits a verb's arguments into one list, and its options.
---@param verb string
---@param key string The list's. One of `expr` makes columns, which a table of names would seem to name.
---@return dovetail.Expression[] list
---@return table? settings
function derive.gather(verb, key, ...)
  local list, count = {}, select("#", ...)
  for i, argument in ipairs { ... } do
    if i == count and options.are_named(argument) then
      local name, text = next(argument)
      if key == "expr" and type(text) == "string" then
        errors.misuse("%s names a result with as: write %q", verb, text .. " as " .. tostring(name))
      end
      return list, argument
    end
    for _, item in ipairs(type(argument) == "table" and argument[1] ~= nil and argument or { argument }) do
      local fits = type(item) == "string" or type(item) == "table"
      errors.expect(fits, verb, "names or expressions (dt.expr fills in a ?)", item)
      list[#list + 1] = item
    end
  end
  for i = 1, count - 1 do
    errors.expect(select(i, ...), verb, "names or expressions", (select(i, ...)))
  end
  return list
end

---@param verb string
---@param input dovetail.Dataset
---@param arguments table
---@param key string Gets the list that `...` holds.
---@return dovetail.Dataset
function derive.from_list(verb, input, arguments, key, ...)
  datasets.check_self(verb, input)
  local list, settings = derive.gather(verb, key, ...)
  arguments[key] = list
  return derive.dataset(verb, input, arguments, settings)
end

---For an option that names a column: `true` stands for the option's own name, and `false` for no column.
---@param verb string
---@param settings? table
---@param key string
---@return table
function derive.default_name(verb, settings, key)
  local given = options.merge(verb, settings)
  given[key] = given[key] == true and key or given[key] or nil
  return given
end

return derive
