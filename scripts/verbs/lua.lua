-- Writes lua/dovetail/verbs.lua. The functions that it calls are in lua/dovetail/derive.lua.
local TYPES = {
  bool = "boolean",
  int = "integer",
  float = "number",
  text = "string",
  group = "table<string, string>",
  size = "string|integer",
  choice = "%s",
  span = "string|number",
  any = "dovetail.Expression",
  value = "string|number|boolean",
}
local READ_TYPES = setmetatable({ choice = "%s|string", any = "string|number|boolean" }, { __index = TYPES })
local CHECKED = { int = true, group = true, any = true }

---@param out verbs.Writer
---@param verbs verbs.Verb[]
---@param read verbs.Verb
return function(out, verbs, read)
  local function annotate(tag, name, key, types)
    local type = out.type(key, types, "|")
    if key.mark == "*" then type = ("%s|(%s)[]"):format(type, type):gsub("%(([%w.]+)%)", "%1") end
    if key.mark == "?" then type = type .. "|boolean" end
    local optional = key.is_required and "" or "?"
    out.line("---@%s %s%s %s%s", tag, name, optional, type, key.note and " " .. key.note or "")
  end

  local function declare_options(verb, types)
    out.line("\n---@class dovetail.%s", verb.options_type)
    for _, keys in ipairs { verb.is_named_whole and verb.parameters or {}, verb.options } do
      for _, key in ipairs(keys) do
        annotate("field", key.name, key, types)
      end
    end
  end

  out.line('-- %s\n-- luacheck: no max comment line length\nlocal derive = require "dovetail.derive"\n', out.NOTICE)
  out.line('---@class dovetail.Dataset\nlocal Dataset = require("dovetail.dataset").Dataset')
  declare_options(read, READ_TYPES)
  out.line("---@field [string] any")
  for _, verb in ipairs(verbs) do
    local names, fields, checks, settings = {}, {}, {}, "settings"
    local has_type = verb.takes_options and #verb.options > 0
    if has_type then declare_options(verb, TYPES) end
    out.line("\n---%s", verb.help[1])
    if verb.inputs == 2 then
      out.line("---@param other dovetail.Dataset")
      names[1], checks[1] = "other", '"dataset", other'
    end
    for _, key in ipairs(verb.parameters) do
      annotate("param", key.parameter, key, TYPES)
      table.insert(names, key.parameter)
      table.insert(fields, key.name .. " = " .. key.parameter)
      if key.is_required and CHECKED[key.kind] then table.insert(checks, ("%q, %s"):format(key.kind, key.parameter)) end
    end
    for _, key in ipairs(verb.options) do
      if key.mark == "?" then settings = ("derive.default_name(%q, %s, %q)"):format(verb.name, settings, key.name) end
    end
    local call, tail = "dataset", ""
    if verb.rest then
      out.line("---@param ... %s", verb.rest.kind == "any" and "dovetail.Argument" or "string|string[]")
      names[#names + 1], call, tail = "...", "from_list", (", %q, ..."):format(verb.rest.name)
    elseif verb.is_named_whole then
      out.line("---@overload fun(self: dovetail.Dataset, settings: dovetail.%s): dovetail.Dataset", verb.options_type)
    elseif verb.takes_options or verb.inputs == 2 then
      local type = has_type and "dovetail." .. verb.options_type or "table"
      out.line("---@param settings%s %s", verb.has_keys and "" or "?", type)
      names[#names + 1], tail = "settings", ", " .. settings .. (verb.inputs == 2 and ", other" or "")
    end
    out.line("---@return dovetail.Dataset\nfunction Dataset:%s(%s)", verb.name, table.concat(names, ", "))
    for _, check in ipairs(checks) do
      out.line("derive.check(%q, self, %s)", verb.name, check)
    end
    if verb.is_named_whole then
      local rest = table.concat(fields, ", ", 2)
      out.line(
        'if type(%s) == "table" then return derive.dataset(%q, self, {%s}, %s) end',
        names[1],
        verb.name,
        rest,
        names[1]
      )
    end
    out.line("return derive.%s(%q, self, {%s}%s)\nend", call, verb.name, table.concat(fields, ", "), tail)
  end
end
