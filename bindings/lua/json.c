/* json.c: JSON into Lua's tables, from the core's tokens. lua/dovetail/json.lua goes the other way. */
#include <string.h>

#include "numbers.h"

typedef struct json_reader {
    char *text;
    size_t size, at;
    dt_json_token token;
    dt_error error;
} json_reader;

static int32_t advance(lua_State *L, json_reader *reader) {
    dt_status status = dt_json_next_token(reader->text, reader->size, &reader->at, &reader->token, &reader->error);
    dt_lua_check(L, status, &reader->error);
    return reader->token.kind;
}

/* Pushes the value that starts with the current token. True for an integer that no Lua number holds, whose digits
 * stand for it. */
static bool push_json_value(lua_State *L, json_reader *reader) {
    const dt_json_token *token = &reader->token;
    int32_t kind = token->kind;
    if (kind == DT_NULL) {
        lua_pushlightuserdata(L, NULL);
    } else if (kind == DT_BOOL) {
        lua_pushboolean(L, token->integer != 0);
    } else if (kind == DT_FLOAT64) {
        lua_pushnumber(L, token->real);
    } else if (kind == '[' || kind == '{') {
        luaL_checkstack(L, 8, "JSON is nested too deeply");
        lua_newtable(L);
        if (kind == '[') {
            lua_getfield(L, DT_LUA_LENT, "array_metatable");
            lua_setmetatable(L, -2);
        }
        for (lua_Integer index = 1; advance(L, reader) != (kind == '[' ? ']' : '}'); index++) {
            kind == '[' ? lua_pushinteger(L, index) : (void)lua_pushlstring(L, token->text, token->size);
            if (kind == '{') advance(L, reader);
            if (push_json_value(L, reader)) {
                lua_getfield(L, DT_LUA_LENT, "note_long_integer");
                for (int i = 0; i < 3; i++) lua_pushvalue(L, -4);
                lua_call(L, 3, 0);
            }
            lua_rawset(L, -3);
        }
    } else if (kind != DT_INT64 || !dt_lua_push_int64(L, token->integer)) {
        lua_pushlstring(L, token->text, token->size);
        return kind != DT_TEXT;
    }
    return false;
}

void dt_lua_push_json(lua_State *L, const char *text, size_t size) {
    char small[512];
    json_reader reader = {.text = size <= sizeof small ? small : lua_newuserdata(L, size), .size = size};
    memcpy(reader.text, text, size); /* Strings are unescaped in place. */
    advance(L, &reader);
    push_json_value(L, &reader);
    if (reader.text != small) lua_remove(L, -2);
}

/* decode_json(text) -> value */
static int decode_json(lua_State *L) {
    size_t size;
    const char *text = luaL_checklstring(L, 1, &size);
    dt_lua_push_json(L, text, size);
    return 1;
}

/* verbs() -> the core's table of verbs */
static int describe_verbs(lua_State *L) {
    size_t size;
    dt_error error;
    dt_lua_check(L, dt_describe_verbs(NULL, 0, &size, &error), &error);
    char *json = lua_newuserdata(L, size);
    dt_lua_check(L, dt_describe_verbs(json, size, &size, &error), &error);
    dt_lua_push_json(L, json, size);
    return 1;
}

const luaL_Reg dt_lua_json_functions[] = {{"decode_json", decode_json}, {"verbs", describe_verbs}, {NULL, NULL}};
