/* numbers.h: integers, which Lua 5.4 has and LuaJIT does not. */
#ifndef DT_LUA_NUMBERS_H
#define DT_LUA_NUMBERS_H

#include <math.h>

#include "binding.h"

#define DT_LUA_EXACT_LIMIT (INT64_C(1) << 53)

/* Whether the number at `index` is an integer. Where all numbers are floats, the whole ones count. */
static inline bool dt_lua_to_int64(lua_State *L, int index, int64_t *value) {
#if LUA_VERSION_NUM >= 503
    if (!lua_isinteger(L, index)) return false;
    *value = lua_tointeger(L, index);
    return true;
#else
    double real = lua_tonumber(L, index);
    if (!(fabs(real) <= (double)DT_LUA_EXACT_LIMIT) || (real == 0 && signbit(real))) return false;
    *value = (int64_t)real;
    return (double)*value == real;
#endif
}

static inline bool dt_lua_holds_int64(int64_t value) {
    return LUA_VERSION_NUM >= 503 || (value <= DT_LUA_EXACT_LIMIT && value >= -DT_LUA_EXACT_LIMIT);
}

/* False, with nothing pushed, when no Lua number holds the value. */
static inline bool dt_lua_push_int64(lua_State *L, int64_t value) {
#if LUA_VERSION_NUM >= 503
    lua_pushinteger(L, value);
#else
    if (!dt_lua_holds_int64(value)) return false;
    lua_pushnumber(L, (double)value);
#endif
    return true;
}

/* Sets a field of the table on top of the stack. */
static inline void dt_lua_set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, key);
}

#endif
