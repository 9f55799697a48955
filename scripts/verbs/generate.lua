-- Prints one language's methods for the table in core/logical/verbs.c. `./dev lint` formats and checks the result.
-- usage: dovetail scripts/verbs/generate.lua lua|javascript|python

---@class verbs.Key
---@field name string
---@field kind "bool"|"int"|"float"|"text"|"group"|"size"|"choice"|"span"|"any"|"value" "any" is an expression.
---@field choices? string As "a|b".
---@field mark? string From the signature: "*" for a list, and "?" for a name that `true` may stand for.
---@field parameter? string Its name as a parameter.
---@field is_required? boolean
---@field note? string

---@class verbs.Verb
---@field name string
---@field inputs integer
---@field help string[]
---@field parameters verbs.Key[] Without `rest`.
---@field rest? verbs.Key The list that takes all remaining arguments.
---@field options verbs.Key[]
---@field takes_options boolean
---@field has_keys boolean Whether its first option lists its keys, as a join's does, so that a call needs options.
---@field is_named_whole boolean Whether a table of all its keys may stand in place of its arguments.
---@field options_type string Such as "JoinOptions".

---@return verbs.Verb
local function parse(verb)
  local positional, braces = verb.signature:match("^([^{]*)(.*)")
  local keys = {} ---@type table<string, verbs.Key?>
  verb.parameters, verb.options = {}, {}
  for _, key in ipairs(verb.keys) do
    keys[key.name] = keys[key.name] or key -- Two formats may share an option.
  end
  for name, mark in verb.signature:gmatch("([%w_]+)([*?=]?)") do
    local key = assert(keys[name], verb.name .. " has no key " .. name)
    key.mark = mark
    if mark == "=" then
      key.kind, key.mark = "value", "*"
    end
  end
  local help = {}
  for line in verb.help:gmatch("[^\n]+") do
    local key = keys[line:match("^`([%w_]+)`")]
    if key then key.note = line end
    help[#help + 1] = line
  end
  for name in positional:gmatch("[%w_]+") do
    local key = assert(keys[name])
    key.parameter = (name == "expr" and "expression" or name) .. (key.mark == "*" and "s" or "")
    if key.mark == "*" then
      verb.rest = key
    else
      table.insert(verb.parameters, key)
    end
  end
  for _, key in ipairs(verb.keys) do
    key.is_required = key.name == verb.required
    if key == keys[key.name] and not key.parameter and not key.name:find("*") then table.insert(verb.options, key) end
  end
  for i = #verb.parameters - 1, 1, -1 do -- One that is required cannot follow one that is left out.
    verb.parameters[i].is_required = verb.parameters[i].is_required or verb.parameters[i + 1].is_required
  end
  verb.help, verb.takes_options = help, not verb.rest and (#verb.options > 0 or braces ~= "")
  verb.is_named_whole = positional:find("|") ~= nil
  verb.has_keys = verb.options[1] and verb.options[1].mark == "*"
  verb.options_type = ("_" .. verb.name):gsub("_(%l)", string.upper) .. "Options"
  return verb
end

local methods, read = {}, nil
for _, verb in ipairs(require("dovetail.core").verbs()) do
  if verb.name == "read" then read = parse(verb) end
  if verb.signature and not verb.usage then methods[#methods + 1] = parse(verb) end
end

for _, key in ipairs(assert(read).options) do
  if key.name == "json_path" then key.name = "path" end -- The core's `path` is the files.
end

---@class verbs.Writer
local out = { NOTICE = "Generated from core/logical/verbs.c by scripts/verbs. Do not edit." }

function out.line(format, ...)
  io.write(format:format(...), "\n")
end

---The type of one value of a key.
---@param key verbs.Key
---@param types table<string, string> By kind. That of a choice has a %s for the quoted words.
---@param separator string Between those words.
---@return string
function out.type(key, types, separator)
  return types[key.kind]:format(key.choices and '"' .. key.choices:gsub("|", '"' .. separator .. '"') .. '"')
end

dofile(arg[0]:gsub("generate%.lua$", arg[1] .. ".lua"))(out, methods, read)
