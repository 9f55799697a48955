-- A function as a string, for another process of the same Lua to run: its bytecode, and copies of its upvalues.
-- The string is a chunk that rebuilds them. Sharing and cycles among tables, functions and upvalues are kept.
local errors = require "dovetail.errors"
local json = require "dovetail.json"

local pack = {}

local function is_written_in_lua(fn)
  return debug.getinfo(fn, "S").what ~= "C"
end

---What a worker has of its own, with the code that fetches it there: globals, modules, and what is native in them.
---@return table<any, string>
local function landmarks()
  local known = {}
  for _, name in ipairs(json.sorted_keys(package.loaded) or {}) do
    local module, code = package.loaded[name], ("(require(%q))"):format(name)
    if type(module) == "table" then
      for key, member in next, module do
        local is_native = type(member) == "userdata" or type(member) == "function" and not is_written_in_lua(member)
        local is_fetched = is_native or type(member) == "function" and name ~= "_G"
        if is_fetched and type(key) == "string" then known[member] = known[member] or ("%s[%q]"):format(code, key) end
      end
    end
    if type(module) == "table" or type(module) == "function" then known[module] = code end
  end
  known[getmetatable(json.array {})] = 'getmetatable(require("dovetail").array {})'
  return known
end

---@param value number
---@return string
local function spell_number(value)
  if math.type then return ("%q"):format(value) end
  if value ~= value then return "0/0" end
  return math.abs(value) == math.huge and (value > 0 and "1/0" or "-1/0") or ("%a"):format(value)
end

---@class dovetail.Packer
---@field verb string
---@field known table<any, string> The code for each object that has been met.
---@field cells table<any, string> The function and number under which each upvalue was first met.
---@field waiting { object: any, code: string, path: string }[] Objects that exist, and are still to be filled.
---@field statements string[]

---@param packer dovetail.Packer
---@param value any
---@param path string How the function reaches it, for an error.
---@return string code
local function spell(packer, value, path)
  local kind = type(value)
  if kind == "number" then return spell_number(value) end
  if kind == "string" then return ("%q"):format(value) end
  if kind == "nil" or kind == "boolean" then return tostring(value) end
  if packer.known[value] then return packer.known[value] end

  local is_lua_function = kind == "function" and is_written_in_lua(value)
  if kind ~= "table" and not is_lua_function then
    errors.misuse(
      "%s: its function cannot be sent to a worker, since %s is a %s; "
        .. "make that inside the function, or capture only plain data",
      packer.verb,
      path,
      kind == "function" and "C function" or kind == "thread" and "coroutine" or kind
    )
  end
  local code = ("o[%d]"):format(#packer.waiting + 1)
  packer.known[value] = code
  table.insert(packer.waiting, { object = value, code = code, path = path })
  local creation = is_lua_function and ("=assert(load(%q))"):format(string.dump(value)) or "={}"
  table.insert(packer.statements, code .. creation)
  return code
end

local function fill_table(packer, object, code, path)
  for key, value in next, object do
    local place = type(key) == "string" and path .. "." .. key or ("%s[%s]"):format(path, tostring(key))
    local entry = ("%s[%s]=%s"):format(code, spell(packer, key, "a key of " .. path), spell(packer, value, place))
    table.insert(packer.statements, entry)
  end
  local metatable = debug.getmetatable(object)
  if not metatable then return end
  local metatable_code = spell(packer, metatable, "the metatable of " .. path)
  table.insert(packer.statements, ("debug.setmetatable(%s,%s)"):format(code, metatable_code))
end

local function fill_function(packer, object, code, path)
  local prefix = code == "o[1]" and "the upvalue " or path .. "'s upvalue "
  for number = 1, debug.getinfo(object, "u").nups do
    local name, value = debug.getupvalue(object, number)
    local cell, place = debug.upvalueid(object, number), ("%s,%d"):format(code, number)
    local statement = packer.cells[cell] and ("debug.upvaluejoin(%s,%s)"):format(place, packer.cells[cell])
      or ("debug.setupvalue(%s,%s)"):format(place, spell(packer, value, prefix .. name))
    packer.cells[cell] = packer.cells[cell] or place
    table.insert(packer.statements, statement)
  end
  local getfenv = rawget(_G, "getfenv") -- LuaJIT keeps a function's globals apart from its upvalues.
  if not getfenv then return end
  table.insert(packer.statements, ("setfenv(%s,%s)"):format(code, spell(packer, getfenv(object), "its environment")))
end

local STATEMENTS_PER_CHUNK = 4096 -- LuaJIT allows a function only so many constants.

local OPENING = "-- A Lua function.\n"

---@param verb string The method that was given it.
---@param fn function
---@return string
function pack.dump(verb, fn)
  ---@type dovetail.Packer
  local packer = { verb = verb, known = landmarks(), cells = {}, waiting = {}, statements = {} }
  local root = spell(packer, fn, "it")
  for _, entry in ipairs(packer.waiting) do
    local fill = type(entry.object) == "table" and fill_table or fill_function
    fill(packer, entry.object, entry.code, entry.path)
  end
  local paths = ("package.path,package.cpath=%q,%q"):format(package.path, package.cpath)
  local chunks, count = { OPENING .. paths, "local o={}" }, #packer.statements
  for first = 1, count, STATEMENTS_PER_CHUNK do
    local body = table.concat(packer.statements, ";", first, math.min(first + STATEMENTS_PER_CHUNK - 1, count))
    chunks[#chunks + 1] = "(function() " .. body .. " end)()"
  end
  return table.concat(chunks, ";") .. (";return {verb=%q,fn=%s}"):format(verb, root)
end

---@param text string From `dump`.
---@return { verb: string, fn: function }
function pack.load(text)
  if text:sub(1, #OPENING) ~= OPENING then
    errors.misuse('a Lua worker has no function named "%s"; set `udf.command` to a worker that has', text)
  end
  return assert(load(text, "=(sent function)", "t"))()
end

return pack
