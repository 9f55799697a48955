-- `json` values as Lua's tables. The decoder is in bindings/lua/json.c.
local core = require "dovetail.core"

local null = core.null
local MAX_DEPTH = 150 -- Fits the stack of either Lua, and stops at a table that contains itself.

local Array = { __name = "dovetail.array" }
local json = {}

local HAS_INTEGERS = rawget(math, "type") ~= nil
local EXACT_LIMIT = 2 ^ 53

---An integer that no Lua number holds is decoded as its digits. This has those of each table by key, so that they are
---encoded as numbers again.
---@type table<table, table<string|integer, string>>
local long_integers = setmetatable({}, { __mode = "k" })

---Marks a table as a JSON array, which matters when it is empty.
---@param list? table
---@return table list
function json.array(list)
  return setmetatable(list or {}, Array)
end

---@param map table
---@return string[]? keys Nothing unless all are strings.
function json.sorted_keys(map)
  local keys = {}
  for key in next, map do
    if type(key) ~= "string" then return nil end
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

local function note_long_integer(parent, key, digits)
  long_integers[parent] = long_integers[parent] or {}
  long_integers[parent][key] = digits
end

---@type fun(text: string): any
json.decode = core.decode_json

local ESCAPED = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character)
  return ESCAPED[character] or ("\\u%04x"):format(character:byte())
end

local function encode_string(text)
  return '"' .. text:gsub('[%z\1-\31"\\]', escape) .. '"'
end

local function encode_number(number)
  if number ~= number then return '"NaN"' end
  if math.abs(number) == math.huge then return number > 0 and '"Infinity"' or '"-Infinity"' end
  local is_integer = not HAS_INTEGERS and number % 1 == 0 and math.abs(number) <= EXACT_LIMIT
  local text = is_integer and ("%.0f"):format(number) or tostring(number)
  for digits = 15, 17 do
    if tonumber(text) == number then break end
    text = ("%." .. digits .. "g"):format(number)
  end
  return (text:gsub(",", "."))
end

local function is_sequence(list)
  local count = 0
  for _ in next, list do
    count = count + 1
  end
  for i = 1, count do
    if rawget(list, i) == nil then return false end
  end
  return true
end

local function encode(value, depth)
  local kind = type(value)
  if kind == "string" then return encode_string(value) end
  if kind == "number" then return encode_number(value) end
  if kind == "boolean" then return tostring(value) end
  if value == null then return "null" end
  if kind ~= "table" then return nil, "a " .. kind .. " cannot be stored" end
  if depth > MAX_DEPTH then return nil, "the table contains itself, or is nested too deeply" end
  local keys = getmetatable(value) ~= Array and json.sorted_keys(value)
  if not keys and not is_sequence(value) then
    return nil, "a table needs either names as its keys, or 1 to n with dt.null in any gaps"
  end
  local parts, long = {}, long_integers[value]
  for i, item in ipairs(keys or value) do
    if keys then item = value[item] end
    local text, problem = encode(item, depth + 1)
    if not text then return nil, problem end
    if long and long[keys and keys[i] or i] == item then text = item end
    parts[i] = keys and encode_string(keys[i]) .. ":" .. text or text
  end
  return (keys and "{" or "[") .. table.concat(parts, ",") .. (keys and "}" or "]")
end

---Keys are sorted, so equal tables give equal text.
---@param value any
---@return string? text
---@return string? problem
function json.encode(value)
  return encode(value, 1)
end

local function precedes(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" or type(a) == "string" then return a < b end
  return (json.encode(a) or "") < (json.encode(b) or "")
end

---For the entries of a `map`.
local function sorted_keys_of_any_type(map)
  local keys = {}
  for key in next, map do
    keys[#keys + 1] = key
  end
  table.sort(keys, precedes)
  return keys
end

core.lend("sorted_keys_of_any_type", sorted_keys_of_any_type)
core.lend("array_metatable", Array)
core.lend("note_long_integer", note_long_integer)
core.lend("encode_json", json.encode)
core.lend("sorted_keys", json.sorted_keys)

return json
