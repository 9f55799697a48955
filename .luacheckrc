-- The package runs on both Lua 5.4 and LuaJIT.
std = "max"
max_line_length = 120
self = false

-- LuaUnit finds tests among the globals.
files["tests/lua"] = { allow_defined_top = true, ignore = { "131" } }
