/* main.c: one Lua state, which runs web-demo/lua/driver.lua as a coroutine that the page's worker resumes.
 * Lua sees the worker through the module `host` and through its files, and has no other way out. */
#include <stdio.h>

#include <emscripten/em_macros.h>
#include <lualib.h>

#include "lua/binding.h"
#include "protected_call.h"

#define IMPORT(name) __attribute__((import_module("playground"), import_name(#name))) playground_##name

void IMPORT(post)(const char *kind, const char *text, size_t size);
void IMPORT(hold_clock)(int is_held);
int luaopen_dovetail_core(lua_State *L);

static lua_State *state, *driver;

void playground_call(void (*function)(lua_State *, void *), lua_State *L, void *data) {
    static volatile bool has_returned;
    function(L, data);
    has_returned = true; /* Follows the call into the `try`, where the linker inlines this. */
    (void)has_returned;
}

/* post(kind, text) */
static int post(lua_State *L) {
    size_t size;
    const char *kind = luaL_checkstring(L, 1), *text = luaL_checklstring(L, 2, &size);
    playground_post(kind, text, size);
    return 0;
}

/* hold_clock(is_held) */
static int hold_clock(lua_State *L) {
    playground_hold_clock(lua_toboolean(L, 1));
    return 0;
}

static int load_driver(void) {
    static const luaL_Reg host_functions[] = {{"post", post}, {"hold_clock", hold_clock}, {NULL, NULL}};
    state = luaL_newstate();
    luaL_openlibs(state);
    luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(state, luaopen_dovetail_core);
    lua_setfield(state, -2, "dovetail.core");
    luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    luaL_newlib(state, host_functions);
    lua_setfield(state, -2, "host");
    driver = lua_newthread(state);
    return luaL_loadfile(driver, "/lua/driver.lua");
}

/* Hands the driver an order, and says whether it has more to do. */
EMSCRIPTEN_KEEPALIVE bool playground_resume(const char *order, size_t size);

bool playground_resume(const char *order, size_t size) {
    int status = state ? LUA_OK : load_driver(), result_count = 0;
    if (status == LUA_OK) {
        lua_pushlstring(driver, order, size);
        status = lua_resume(driver, state, 1, &result_count);
    }
    if (status == LUA_YIELD) {
        lua_pop(driver, result_count);
        return true;
    }
    if (status != LUA_OK) {
        const char *message = luaL_tolstring(driver, -1, &size);
        playground_post("crash", message, size);
    }
    fflush(NULL); /* A script need not close its files. */
    return false;
}
