-- The rock, and the examples of hosts with loops of their own.
local lu = require "luaunit"
local support = require "support"
local quote, shell = support.quote, support.shell

local function run(code)
  local result = shell("set -e\n" .. code)
  lu.assertEquals(result.status, 0, result.out .. result.err)
  return result.out
end

local function example(name)
  return quote(support.root .. "/lua/examples/hosts/" .. name)
end

function test_a_frame_loop_draws_each_frame_and_gets_its_result()
  local out = run("dovetail " .. example("frame_loop.lua") .. " 300000")
  local player, score, frames = out:match("player (%d+) leads with (%d+), after (%d+) frames\n$")
  lu.assertEquals({ tonumber(player), tonumber(score) }, { 99999, 99999 + 199999 + 299999 })
  lu.assertEquals(select(2, out:gsub("frame %d+: %d+%%\n", "")), tonumber(frames))
end

function test_an_event_loop_sorts_a_socket_s_lines_and_sleeps_while_there_are_none()
  lu.skipIf(shell([[lua5.4 -e 'require "luv"']]).status ~= 0, "it needs lua5.4 with luv")
  local out = run("lua5.4 " .. example("luv_server.lua") .. " 600000 sorted.csv")
  run("(echo line; seq -f 'event-%09.0f' 0 599999) | cmp - sorted.csv")
  lu.assertTrue(tonumber(out:match("spilling (%d+) bytes")) > 0, out)
  lu.assertTrue(tonumber(out:match("waited for input (%d+) times")) > 0, out)
  lu.assertTrue(tonumber(out:match("ticked (%d+) times")) > 3, out)
end

local INTERPRETERS = {
  ["lua5.4"] = { version = "5.4", banner = "Lua 5.4" },
  luajit = { version = "5.1", banner = "LuaJIT" },
}

-- Installs from a copy of the checkout, deletes the copy, and uses the rock with nothing else on Lua's paths.
local function check_rock(interpreter)
  local found = shell("command -v luarocks && pkg-config --exists " .. interpreter).status == 0
  lu.skipIf(not found, "it needs luarocks, and " .. interpreter .. " with its headers")
  support.file("rocks.lua", ("lua_interpreter = %q\n"):format(interpreter))
  local out = run(
    ([[
    unset LUA_PATH LUA_CPATH LUA_PATH_5_4 LUA_CPATH_5_4
    lua=%s version=%s
    PATH=$(pkg-config --variable=prefix $lua)/bin:$PATH # Or LuaRocks may find another Lua first.
    export LUAROCKS_CONFIG=$PWD/rocks.lua
    tree=$PWD/tree headers=$(pkg-config --cflags-only-I $lua | sed 's/^-I//; s/ .*//')
    rocks() { luarocks --lua-version $version --tree "$tree" "$@" LUA_INCDIR="$headers" CFLAGS="-O0 -fPIC" >&2; }
    rm -rf tree checkout && mkdir checkout
    cp -R %s/{core,bindings,scripts,lua,report,docs,LICENSE,*.rockspec} checkout
    (cd checkout && rocks make)
    rm -rf checkout
    echo 'city,fare/Oslo,1/Rome,2/Oslo,3' | tr / '\n' | gzip > trips.csv.gz
    tree/bin/dovetail -e 'read("trips.csv.gz")' -o trips.csv.zst
    tree/bin/dovetail -e 'read("trips.csv.zst"):group_by("city"):agg("sum(fare) as total"):sort("city")'
    tree/bin/dovetail -e 'range(1):map(function() return {n = 42} end)' --set udf.dispatcher=process
    tree/bin/dovetail -e 'jit and jit.version or _VERSION'
    eval "$(luarocks --lua-version $version --tree "$tree" path)"
    $lua -e 'print(require("dovetail").range(7):count())']]):format(
      interpreter,
      INTERPRETERS[interpreter].version,
      quote(support.root)
    )
  )
  lu.assertStrMatches(out, "city,total\nOslo,4\nRome,2\nn\n42\n" .. INTERPRETERS[interpreter].banner .. "[^\n]*\n7\n")
end

function test_luarocks_make_gives_a_module_and_a_command()
  check_rock("lua5.4")
end

function test_luarocks_make_works_for_luajit()
  lu.skipIf(not os.getenv("DOVETAIL_TEST_ALL"), "it compiles the core once more; ./dev test --all runs it")
  check_rock("luajit")
end

support.run()
