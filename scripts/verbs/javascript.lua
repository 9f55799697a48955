-- Writes wasm/src/verbs.js. The functions that it calls are in wasm/src/arguments.js.
local TYPES = {
  bool = "boolean",
  int = "number",
  float = "number",
  text = "string",
  group = "Record<string, string>",
  size = "string | number",
  choice = "%s",
  span = "string | number",
  any = "Expression",
  value = "string | number | bigint | boolean | Date | null",
}
local READ_TYPES = setmetatable({ choice = "%s | string & {}", any = "string | number | boolean" }, { __index = TYPES })
local CHECKED = { int = true, group = true, any = true }

local HEAD = [[
// %s
import { defaultName, listed, required } from "./arguments.js";
import { checked } from "./options.js";

/** @import { Argument, Expression } from "./arguments.js" */
/** @import { Dataset } from "./dataset.js" */
/**]]
local CLASS = [[
 */

export class Verbs {
#derive;

/** @param {(verb: string, settings: object, ...others: Dataset[]) => Dataset} derive */
constructor(derive) { this.#derive = derive; }]]

local function camel(name)
  return (name:gsub("_(%l)", string.upper))
end

---@param out verbs.Writer
---@param verbs verbs.Verb[]
---@param read verbs.Verb
return function(out, verbs, read)
  local function type_of(key, types)
    local type = out.type(key, types, " | ")
    return key.mark == "*" and ("%s | Array<%s>"):format(type, type) or key.mark == "?" and type .. " | boolean" or type
  end

  local function declare_options(verb, types, more)
    local line = " * @typedef {{"
    local keys = verb.is_named_whole and { table.unpack(verb.parameters) } or {}
    for _, key in ipairs(table.move(verb.options, 1, #verb.options, #keys + 1, keys)) do
      local field = (" %s?: %s,"):format(camel(key.name), type_of(key, types))
      if #line + #field > 116 then out.line("%s", line) end
      line = (#line + #field > 116 and " *  " or line) .. field
    end
    out.line("%s%s }} %s", line, more, verb.options_type)
  end

  out.line(HEAD, out.NOTICE)
  declare_options(read, READ_TYPES, "\n *   [option: string]: unknown")
  for _, verb in ipairs(verbs) do
    if verb.takes_options and #verb.options > 0 then declare_options(verb, TYPES, "") end
  end
  out.line(CLASS)
  for _, verb in ipairs(verbs) do
    local method, names, fields, doc = camel(verb.name), {}, {}, { table.unpack(verb.help) }
    local function parameter(type, name, is_required)
      table.insert(doc, (is_required and "@param {%s} %s" or "@param {%s} [%s]"):format(type, name))
      table.insert(names, type:find("^%.%.%.") and "..." .. name or name)
    end
    if verb.inputs == 2 then parameter("Dataset", "other", true) end
    for _, key in ipairs(verb.parameters) do
      local value = camel(key.parameter)
      local may_be_options = verb.is_named_whole and key == verb.parameters[1]
      parameter(type_of(key, TYPES) .. (may_be_options and " | " .. verb.options_type or ""), value, key.is_required)
      if key.is_required and CHECKED[key.kind] then value = ("required(%q, %q, %s)"):format(method, key.kind, value) end
      table.insert(fields, value == key.name and value or key.name .. ": " .. value)
    end
    local rest, options = verb.rest, ("checked(%q, options)"):format(method)
    for _, key in ipairs(verb.options) do
      if key.mark == "?" then options = ("defaultName(%s, %q)"):format(options, camel(key.name)) end
    end
    if rest then
      parameter(rest.kind == "any" and "...Argument" or "...(string | string[])", camel(rest.parameter), true)
      table.insert(fields, 1, ("...listed(%q, %q, %s)"):format(method, rest.name, camel(rest.parameter)))
    elseif verb.is_named_whole then
      local first = table.remove(fields, 1)
      table.insert(
        fields,
        ('...(typeof %s === "object" ? checked(%q, %s) : { %s })'):format(first, method, first, first)
      )
    elseif verb.takes_options then
      parameter(#verb.options > 0 and verb.options_type or "never", "options", verb.has_keys)
      table.insert(fields, 1, "..." .. options)
    end
    local settings = #fields == 1 and fields[1]:match("^%.%.%.(.*)") or "{" .. table.concat(fields, ", ") .. "}"
    out.line(#doc > 2 and "\n/**\n * %s\n */" or "\n/** %s */", table.concat(doc, #doc > 2 and "\n * " or " "))
    out.line("%s(%s) {", method, table.concat(names, ", "))
    out.line("return this.#derive(%q, %s%s);\n}", verb.name, settings, verb.inputs == 2 and ", other" or "")
  end
  out.line("}")
end
