-- What the Lua tests share: a scratch folder, a shell, and checks on errors.
local lu = require "luaunit"

local support = {}

function support.quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

local function output_of(command)
  local pipe = assert(io.popen(command))
  local text = pipe:read("*a")
  pipe:close()
  return text
end

support.root = output_of("pwd"):match("[^\n]+")
support.folder = output_of("mktemp -d"):match("[^\n]+")

function support.path(name)
  return support.folder .. "/" .. name
end

-- Nil when there is no such file.
function support.read(path)
  local file = io.open(path, "rb")
  if not file then return nil end
  local text = file:read("*a")
  file:close()
  return text
end

function support.file(name, text)
  local file = assert(io.open(support.path(name), "wb"))
  file:write(text)
  file:close()
  return support.path(name)
end

function support.list(folder)
  local names = {}
  for name in output_of("ls -A " .. support.quote(folder) .. " 2>/dev/null"):gmatch("[^\n]+") do
    names[#names + 1] = name
  end
  return names
end

function support.new_folder(name)
  os.execute("mkdir " .. support.quote(support.path(name)))
  return support.path(name)
end

-- Runs shell code in the scratch folder, with the built `dovetail` on the PATH.
function support.shell(code)
  local script = support.file(".script", code)
  local command = ('cd %s && PATH="${DOVETAIL%%/*}:$PATH" bash %s >.out 2>.err </dev/null; echo $?'):format(
    support.quote(support.folder),
    support.quote(script)
  )
  local status = tonumber(output_of(command))
  return { status = status, out = support.read(support.path(".out")), err = support.read(support.path(".err")) }
end

-- Checks that `action` raises an error object with that code, whose message has each of the other arguments.
function support.fails(code, action, ...)
  local ok, failure = pcall(action)
  lu.assertFalse(ok, "no error was raised")
  lu.assertEquals(type(failure), "table", tostring(failure))
  lu.assertEquals(failure.code, code, failure.message)
  lu.assertEquals(tostring(failure), failure.message)
  for _, part in ipairs { ... } do
    lu.assertStrContains(failure.message, part)
  end
  return failure
end

function support.column(rows, name)
  local values = {}
  for i, row in ipairs(rows) do
    values[i] = row[name]
  end
  return values
end

function support.run()
  local failures = lu.LuaUnit.run()
  os.execute("rm -rf " .. support.quote(support.folder))
  os.exit(failures == 0 and 0 or 1, true)
end

return support
