-- Text for a terminal: how wide it is, and how to keep data from being taken for commands.
local core = require "dovetail.core"

local terminal = { STDOUT = 1, STDERR = 2 }

---@param descriptor integer
---@return integer? columns Nothing when it is not a terminal.
function terminal.width(descriptor)
  local width = core.terminal_width(descriptor)
  if width ~= 0 then return width end
  return math.floor(tonumber(os.getenv("COLUMNS") or "") or 80)
end

---@param descriptor integer
---@return boolean
function terminal.takes_escapes(descriptor)
  return terminal.width(descriptor) ~= nil and os.getenv("TERM") ~= "dumb"
end

local STYLES = { bold = "1", dim = "2", red = "1;31" }

---@param descriptor? integer Nothing for a file.
---@return fun(style: "bold"|"dim"|"red", text: string): string
function terminal.painter(descriptor)
  local coloured = descriptor and terminal.takes_escapes(descriptor) and (os.getenv("NO_COLOR") or "") == ""
  return function(style, text)
    return coloured and "\27[" .. STYLES[style] .. "m" .. text .. "\27[0m" or text
  end
end

-- Ranges of code points, as first and last in ascending order.
-- stylua: ignore
local WIDE = {
  0x1100, 0x115F, 0x231A, 0x231B, 0x2329, 0x232A, 0x23E9, 0x23EC, 0x23F0, 0x23F0, 0x23F3, 0x23F3, 0x25FD, 0x25FE,
  0x2614, 0x2615, 0x2648, 0x2653, 0x267F, 0x267F, 0x2693, 0x2693, 0x26A1, 0x26A1, 0x26AA, 0x26AB, 0x26BD, 0x26BE,
  0x26C4, 0x26C5, 0x26CE, 0x26CE, 0x26D4, 0x26D4, 0x26EA, 0x26EA, 0x26F2, 0x26F3, 0x26F5, 0x26F5, 0x26FA, 0x26FA,
  0x26FD, 0x26FD, 0x2705, 0x2705, 0x270A, 0x270B, 0x2728, 0x2728, 0x274C, 0x274C, 0x274E, 0x274E, 0x2753, 0x2755,
  0x2757, 0x2757, 0x2795, 0x2797, 0x27B0, 0x27B0, 0x27BF, 0x27BF, 0x2B1B, 0x2B1C, 0x2B50, 0x2B50, 0x2B55, 0x2B55,
  0x2E80, 0x303E, 0x3041, 0x4DBF, 0x4E00, 0xA4CF, 0xA960, 0xA97F, 0xAC00, 0xD7A3, 0xF900, 0xFAFF, 0xFE10, 0xFE19,
  0xFE30, 0xFE6F, 0xFF01, 0xFF60, 0xFFE0, 0xFFE6, 0x16FE0, 0x1B2FF, 0x1F004, 0x1F004, 0x1F0CF, 0x1F0CF,
  0x1F18E, 0x1F18E, 0x1F191, 0x1F19A, 0x1F200, 0x1F320, 0x1F32D, 0x1F64F, 0x1F680, 0x1F6FC, 0x1F7E0, 0x1F7F0,
  0x1F90C, 0x1F9FF, 0x1FA70, 0x1FAFF, 0x20000, 0x3FFFD,
}
-- stylua: ignore
local ZERO_WIDTH = {
  0x300, 0x36F, 0x483, 0x489, 0x591, 0x5BD, 0x5BF, 0x5BF, 0x5C1, 0x5C2, 0x610, 0x61A, 0x64B, 0x65F, 0x670, 0x670,
  0x6D6, 0x6DC, 0x900, 0x902, 0x93C, 0x93C, 0x941, 0x948, 0x94D, 0x94D, 0xE31, 0xE31, 0xE34, 0xE3A, 0xE47, 0xE4E,
  0x1160, 0x11FF, 0x1AB0, 0x1AFF, 0x1DC0, 0x1DFF, 0x200B, 0x200F, 0x2060, 0x2064, 0x20D0, 0x20FF, 0x302A, 0x302D,
  0x3099, 0x309A, 0xFE00, 0xFE0F, 0xFE20, 0xFE2F, 0xFEFF, 0xFEFF, 0xE0001, 0xE01EF,
}
-- The second set of controls, line separators, and the marks that reorder what follows them.
local CONTROLS = { 0x80, 0x9F, 0x2028, 0x202E, 0x2066, 0x2069 }

local function within(ranges, code)
  for i = 1, #ranges, 2 do
    if code <= ranges[i + 1] then return code >= ranges[i] end
  end
  return false
end

local CHARACTER = "[%z\1-\127\192-\255][\128-\191]*"
local LEAST_CODE = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 }

---@return integer? code Nothing unless the bytes are exactly one valid character.
local function decode(character)
  local size, code = #character, character:byte()
  if size == 1 then return code < 0x80 and code or nil end
  code = code - (0x100 - 2 ^ (8 - size))
  if size > 4 or code < 0 or code >= 2 ^ (7 - size) then return nil end
  for i = 2, size do
    code = code * 0x40 + character:byte(i) - 0x80
  end
  local valid = code >= LEAST_CODE[size] and code <= 0x10FFFF and (code < 0xD800 or code > 0xDFFF)
  return valid and math.floor(code) or nil
end

local NAMED = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape_byte(byte)
  return NAMED[byte] or ("\\x%02x"):format(byte:byte())
end

local function escape_unless_printable(character)
  local code = decode(character)
  if not code then return (character:gsub(".", escape_byte)) end
  return within(CONTROLS, code) and ("\\u%04x"):format(code) or character
end

---Spells out control characters and bytes that are not UTF-8.
---@param text string
---@return string
function terminal.escape(text)
  if not text:find("[^ -~]") then return text end
  return (text:gsub("[%z\1-\31\127]", escape_byte):gsub("[\128-\255][\128-\191]*", escape_unless_printable))
end

---The same, but lines stay lines.
---@param text string
---@return string
function terminal.escape_lines(text)
  return (text:gsub("[^\n\t]+", terminal.escape))
end

local function character_width(character)
  local code = decode(character) or 0
  return within(ZERO_WIDTH, code) and 0 or within(WIDE, code) and 2 or 1
end

---@param text string Escaped.
---@return integer columns
function terminal.measure(text)
  if not text:find("[\128-\255]") then return #text end
  local width = 0
  for character in text:gmatch(CHARACTER) do
    width = width + character_width(character)
  end
  return width
end

---Cuts escaped text down to `width` columns, ending it with an ellipsis.
---@param text string
---@param width integer
---@return string
function terminal.shorten(text, width)
  if terminal.measure(text) <= width then return text end
  local size = 0
  for character in text:gmatch(CHARACTER) do
    width = width - character_width(character)
    if width < 1 then break end
    size = size + #character
  end
  return text:sub(1, size) .. "…"
end

return terminal
