rockspec_format = "3.0"
package = "dovetail"
version = "scm-1"

-- There is no repository to fetch: run `luarocks make` in a checkout, which ignores this required field.
-- `./dev package rock` makes a source rock for `luarocks install`.
source = { url = "." }

description = {
  summary = "Groups, joins and sorts more data than fits in memory, on the script's own thread",
  detailed = "Spark's shuffle as a small library for Lua 5.4 and LuaJIT, with the `dovetail` command.",
  license = "MIT",
}

supported_platforms = { "unix" }
dependencies = { "lua >= 5.1, < 5.5" }
external_dependencies = { ZLIB = { header = "zlib.h", library = "z" } }

-- The shell finds the sources, so a new file needs no edit here. The module stays outside the checkout.
-- zstd and Brotli are used if they are there.
build = {
  type = "command",
  build_command = "mkdir -p '$(LIBDIR)/dovetail' && $(CC) $(CFLAGS) $(LIBFLAG)"
    .. " -std=c11 -DNDEBUG -ftree-vectorize -fvisibility=hidden -ffp-contract=off"
    .. " -Icore -Icore/include -Ibindings '-I$(LUA_INCDIR)' '-I$(ZLIB_INCDIR)'"
    .. " core/*/*.c core/*/*/*.c bindings/lua/*.c bindings/dispatchers/*.c"
    .. " '-L$(ZLIB_LIBDIR)' `sh scripts/find_codecs.sh $(CC) $(CFLAGS)` -lz -lm -ldl"
    .. " -o '$(LIBDIR)/dovetail/core.so'",
  install_command = "mkdir -p '$(LUADIR)' && cp -R lua/dovetail '$(LUADIR)' && cp -R report '$(LUADIR)/dovetail'",
  install = { bin = { dovetail = "lua/bin/dovetail" } },
  copy_directories = { "docs" },
}
