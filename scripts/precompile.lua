-- Compiles the package's modules into one chunk that preloads them. Compiling them is a third of a small job's time.
-- usage: lua precompile.lua OUTPUT FILE...

---@param path string
---@return string module_name
---@return string short_path As error messages show it.
local function names_of(path)
  local short_path = assert(path:match("^.*lua/(dovetail/.*%.lua)$"), path)
  return (short_path:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")), short_path
end

local lines = {}
for _, path in ipairs { table.unpack(arg, 2) } do
  local name, short_path = names_of(path)
  local file = assert(io.open(path, "rb"))
  local bytecode = string.dump(assert(load(file:read("a"), "@" .. short_path, "t")))
  file:close()
  -- The report finds its page, style and script by the path of its own source.
  if name ~= "dovetail.report" then
    lines[#lines + 1] = ("package.preload[%q] = function() return assert(load(%q))() end"):format(name, bytecode)
  end
end

local output = assert(io.open(arg[1], "wb"))
assert(output:write(string.dump(assert(load(table.concat(lines, "\n"))), true)))
assert(output:close())
