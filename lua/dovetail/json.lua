-- `json` values as Lua's tables. Only the core's own output is decoded, so the decoder trusts its input.
local core = require "dovetail.core"

local null = core.null
local byte, char, find, sub, floor = string.byte, string.char, string.find, string.sub, math.floor
local MAX_DEPTH = 150 -- Well inside the stack of either Lua, and the end of a table that contains itself.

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

-- Decoding

local UNESCAPED = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }

local function utf8_char(code)
  if code < 0x80 then return char(code) end
  local tail, room = "", 0x40
  repeat
    tail, code, room = char(0x80 + code % 0x40) .. tail, floor(code / 0x40), room / 2
  until code < room
  return char(0x100 - 2 * room + code) .. tail
end

local function decode_escape(text, at)
  local letter = sub(text, at + 1, at + 1)
  if letter ~= "u" then return UNESCAPED[letter] or letter, at + 2 end
  local code = tonumber(sub(text, at + 2, at + 5), 16)
  if code < 0xD800 or code > 0xDFFF then return utf8_char(code), at + 6 end
  local low = code < 0xDC00 and text:match("^\\u([dD][c-fC-F]%x%x)", at + 6)
  if not low then return utf8_char(0xFFFD), at + 6 end
  return utf8_char(0x10000 + (code - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00), at + 12
end

local function decode_string(text, at)
  local stop = find(text, '["\\]', at)
  if byte(text, stop) == 34 then return sub(text, at, stop - 1), stop + 1 end
  local parts = {}
  while true do
    stop = find(text, '["\\]', at)
    parts[#parts + 1] = sub(text, at, stop - 1)
    if byte(text, stop) == 34 then return table.concat(parts), stop + 1 end
    parts[#parts + 1], at = decode_escape(text, stop)
  end
end

local SIGNIFICANT = "[^ \t\r\n,:]"

---@param spelling string
---@return boolean
local function is_long_integer(spelling)
  local digits = #spelling > 15 and spelling:match("^-?(%d+)$")
  if not digits then return false end
  if HAS_INTEGERS then return rawget(math, "type")(tonumber(spelling)) == "float" end
  return #digits > 16 or #digits == 16 and digits > "9007199254740992"
end

---@return any value
---@return integer after
---@return boolean? is_long_integer
local function decode(text, at)
  at = find(text, SIGNIFICANT, at)
  local first = byte(text, at)
  if first == 34 then return decode_string(text, at + 1) end
  if first == 116 then return true, at + 4 end
  if first == 102 then return false, at + 5 end
  if first == 110 then return null, at + 4 end
  if first ~= 91 and first ~= 123 then
    local number, after = text:match("^([-+.%deE]+)()", at)
    if is_long_integer(number) then return number, after, true end
    return tonumber(number), after
  end
  local result, closer = first == 91 and json.array() or {}, first + 2
  local key = 0 ---@type integer|string
  at = find(text, SIGNIFICANT, at + 1)
  while byte(text, at) ~= closer do
    if first == 91 then
      key = key + 1
    else
      key, at = decode_string(text, at + 1)
    end
    local is_long
    result[key], at, is_long = decode(text, at)
    if is_long then
      long_integers[result] = long_integers[result] or {}
      long_integers[result][key] = result[key]
    end
    at = find(text, SIGNIFICANT, at)
  end
  return result, at + 1
end

---@param text string Valid JSON.
---@return any
function json.decode(text)
  return (decode(text, 1))
end

-- Encoding

local ESCAPED = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character)
  return ESCAPED[character] or ("\\u%04x"):format(byte(character))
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

core.lend("decode_json", json.decode)
core.lend("encode_json", json.encode)
core.lend("sorted_keys", json.sorted_keys)

return json
