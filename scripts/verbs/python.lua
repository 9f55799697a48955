-- Writes bindings/python/dovetail/_verbs.py. The functions that it calls are in _arguments.py there.
local TYPES = {
  bool = "bool",
  int = "int",
  float = "float",
  text = "str",
  group = "Mapping[str, str]",
  size = "str | int",
  choice = "Literal[%s]",
  span = "str | float",
  any = "Expression",
}
local LISTS = { any = "Expressions", text = "str | Sequence[str]", value = "Sequence[Any]" }
local KEYWORDS = " and as assert async await class except from global import in is lambda not or pass raise try with "

local HEAD = [[
"""%s"""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

from ._arguments import Expression, Expressions, default_name, gather, merge_group

DatasetT = TypeVar("DatasetT")

class Verbs(Generic[DatasetT]):
    def _derive(self, verb: str, arguments: Mapping[str, Any], *others: DatasetT) -> DatasetT:
        raise NotImplementedError]]

local function identifier(name)
  return KEYWORDS:find(" " .. name .. " ") and name .. "_" or name
end

---@param out verbs.Writer
---@param verbs verbs.Verb[]
return function(out, verbs)
  out.line(HEAD, out.NOTICE)
  for _, verb in ipairs(verbs) do
    local method, parameters, fields = identifier(verb.name), { "self" }, {}
    local function add(key)
      local name = identifier(key.parameter or key.name)
      local type, value = key.mark == "*" and LISTS[key.kind] or out.type(key, TYPES, ", "), name
      if key == verb.rest then
        name, value = "*" .. name, ("gather(%q, %s)"):format(method, name)
      elseif key.kind == "group" and key.parameter and #verb.options == 0 then -- It may be given as keywords.
        type = ("%s | None = None, /, **more_%s: str"):format(type, name)
        value = ("merge_group(%q, %s, more_%s)"):format(method, name, name)
      elseif key.mark == "?" then
        type, value = type .. " | bool = False", ("default_name(%s, %q)"):format(name, key.name)
      elseif not key.is_required then
        type = type .. (key.kind == "bool" and " = False" or " | None = None")
      end
      table.insert(parameters, name .. ": " .. type)
      table.insert(fields, ("%q: %s"):format(key.name, value))
    end
    if verb.inputs == 2 then table.insert(parameters, "other: DatasetT") end
    for _, key in ipairs(verb.parameters) do
      add(key)
    end
    if verb.rest then add(verb.rest) end
    for position, key in ipairs(verb.options) do
      if position == (verb.has_keys and 2 or 1) and not verb.rest then table.insert(parameters, "*") end
      add(key)
    end
    local doc = verb.help[1]:gsub('"$', '" ')
    if verb.help[2] then doc = ("%s\n\n        %s\n        "):format(doc, table.concat(verb.help, "\n        ", 2)) end
    out.line('\n    def %s(%s) -> DatasetT:\n        """%s"""', method, table.concat(parameters, ", "), doc)
    local other = verb.inputs == 2 and ", other" or ""
    out.line("        return self._derive(%q, {%s}%s)", verb.name, table.concat(fields, ", "), other)
  end
end
