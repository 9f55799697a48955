/* input.c: Lua's rows into builders and inlets.
 *
 * Each builder has a `positions` table, which caches its column numbers by name. A row that raises half-way is dropped
 * before the next one starts. */
#include <stdio.h>

#include "numbers.h"

enum { POSITIONS = 2 }; /* Its stack slot, in each function here that adds rows. */

static dt_status refuse(dt_error *error, const char *message) {
    error->code = DT_BAD_DATA;
    snprintf(error->message, sizeof error->message, "%s", message);
    return DT_BAD_DATA;
}

/* Sets a column to the value at `index`. Its name, for an error, is at `name` unless that is 0. */
static dt_status set_value(lua_State *L, dt_builder *builder, uint32_t column, int index, int name, dt_error *error) {
    int64_t integer;
    size_t size;
    const char *text;
    switch (lua_type(L, index)) {
    case LUA_TNIL: return DT_OK;
    case LUA_TBOOLEAN: return dt_builder_set_int64(builder, column, DT_BOOL, lua_toboolean(L, index), error);
    case LUA_TNUMBER:
        if (dt_lua_to_int64(L, index, &integer)) return dt_builder_set_int64(builder, column, DT_INT64, integer, error);
        return dt_builder_set_float64(builder, column, lua_tonumber(L, index), error);
    case LUA_TSTRING:
        text = lua_tolstring(L, index, &size);
        return dt_builder_set_text(builder, column, DT_TEXT, text, size, error);
    case LUA_TLIGHTUSERDATA:
        if (!lua_touserdata(L, index)) return DT_OK;
        break;
    default: break;
    }
    lua_getfield(L, DT_LUA_LENT, "encode_json");
    lua_pushvalue(L, index);
    lua_call(L, 1, 2);
    text = lua_tolstring(L, -2, &size);
    if (!text) {
        const char *problem = lua_tostring(L, -1);
        return refuse(error, name ? lua_pushfstring(L, "column \"%s\": %s", lua_tostring(L, name), problem)
                                  : lua_pushfstring(L, "value %d: %s", (int)column + 1, problem));
    }
    dt_status status = dt_builder_set_text(builder, column, DT_JSON, text, size, error);
    lua_pop(L, 2);
    return status;
}

/* Adds a row's new keys as columns in the order of their names, since a table's own order changes from run to run. */
static dt_status add_columns(lua_State *L, dt_builder *builder, int positions, int row, dt_error *error) {
    lua_getfield(L, DT_LUA_LENT, "sorted_keys");
    lua_pushvalue(L, row);
    lua_call(L, 1, 1);
    if (lua_isnil(L, -1)) return refuse(error, "a row's keys must be column names, as in {word = \"the\", n = 1}");
    for (int i = 1, count = (int)lua_rawlen(L, -1); i <= count; i++) {
        size_t size;
        uint32_t column;
        lua_rawgeti(L, -1, i);
        const char *name = lua_tolstring(L, -1, &size);
        dt_status status = dt_builder_column(builder, name, size, &column, error);
        if (status != DT_OK) return status;
        lua_pushinteger(L, column + 1);
        lua_rawset(L, positions);
    }
    lua_pop(L, 1);
    return DT_OK;
}

/* The column's number from 1, or 0 for a name that is new. */
static uint32_t find_position(lua_State *L, int positions, int name) {
    lua_pushvalue(L, name);
    lua_rawget(L, positions);
    uint32_t position = (uint32_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return position;
}

/* Adds the row on top of the stack, and leaves it there unless it fails. */
static dt_status add_row(lua_State *L, dt_builder *builder, int positions, dt_error *error) {
    int row = lua_gettop(L), name = row + 1, value = row + 2;
    if (!lua_istable(L, row)) {
        return refuse(error, lua_pushfstring(L, "a row must be a table, not a %s value", luaL_typename(L, row)));
    }
    dt_builder_drop_row(builder);
    for (lua_pushnil(L); lua_next(L, row); lua_pop(L, 1)) {
        uint32_t position = find_position(L, positions, name);
        if (!position) {
            dt_status status = add_columns(L, builder, positions, row, error);
            if (status != DT_OK) return status;
            position = find_position(L, positions, name);
        }
        dt_status status = set_value(L, builder, position - 1, value, name, error);
        if (status != DT_OK) return status;
    }
    return dt_builder_end_row(builder, error);
}

dt_status dt_lua_add_arguments(lua_State *L, dt_builder *builder, int positions, bool positional, dt_error *error) {
    int top = lua_gettop(L);
    if (!positional || top == 0 || (top == 1 && lua_istable(L, 1))) {
        lua_settop(L, 1);
        return add_row(L, builder, positions, error);
    }
    dt_builder_drop_row(builder);
    for (int index = 1; index <= top; index++) {
        dt_status status = set_value(L, builder, (uint32_t)index - 1, index, 0, error);
        if (status != DT_OK) return status;
    }
    return dt_builder_end_row(builder, error);
}

/* builder(engine, schema?) */
static int builder_new(lua_State *L) {
    dt_engine *engine = dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine;
    size_t size;
    const char *schema = luaL_optlstring(L, 2, "", &size);
    dt_error error;
    dt_lua_check(L, dt_builder_new(engine, schema, size, &dt_lua_new_box(L, DT_LUA_BUILDER)->builder, &error), &error);
    return 1;
}

static dt_builder *check_builder(lua_State *L) {
    luaL_checktype(L, POSITIONS, LUA_TTABLE);
    return dt_lua_check_box(L, 1, DT_LUA_BUILDER)->builder;
}

/* add_rows(builder, positions, list, first, last) -> the last index added, whether the batch is full */
static int builder_add_rows(lua_State *L) {
    dt_builder *builder = check_builder(L);
    luaL_checktype(L, 3, LUA_TTABLE);
    int index = (int)luaL_checkinteger(L, 4) - 1, last = (int)luaL_checkinteger(L, 5);
    dt_status status = DT_OK;
    dt_error error;
    while (status == DT_OK && index < last) {
        lua_settop(L, 3);
        lua_rawgeti(L, 3, ++index);
        status = add_row(L, builder, POSITIONS, &error);
    }
    if (status < 0) {
        const char *message = lua_pushfstring(L, "row %d: %s", index, error.message);
        snprintf(error.message, sizeof error.message, "%s", message);
    }
    dt_lua_check(L, status, &error);
    lua_pushinteger(L, index);
    lua_pushboolean(L, status == DT_DONE);
    return 2;
}

/* add_cells(builder, positions, columns, first, last, owner) -> the same, from a list for each column by name */
static int builder_add_cells(lua_State *L) {
    enum { COLUMNS = 3, OWNER = 6 };
    dt_builder *builder = check_builder(L);
    luaL_checktype(L, COLUMNS, LUA_TTABLE);
    int index = (int)luaL_checkinteger(L, 4) - 1, last = (int)luaL_checkinteger(L, 5), count = 0;
    dt_error error;
    lua_settop(L, OWNER);
    dt_builder_drop_row(builder);
    dt_status status = add_columns(L, builder, POSITIONS, COLUMNS, &error);
    if (status != DT_OK) dt_lua_raise_for(L, OWNER, &error);
    /* Each column gets three slots: its name, its list and its number. */
    for (lua_pushnil(L); lua_next(L, COLUMNS); lua_pushvalue(L, -3), count++) {
        luaL_checktype(L, -1, LUA_TTABLE);
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        lua_pushinteger(L, find_position(L, POSITIONS, -2) - 1);
    }
    while (status == DT_OK && index < last) {
        index++;
        for (int name = OWNER + 1; status == DT_OK && name < OWNER + 3 * count; name += 3) {
            lua_rawgeti(L, name + 1, index);
            status = set_value(L, builder, (uint32_t)lua_tointeger(L, name + 2), OWNER + 3 * count + 1, name, &error);
            lua_pop(L, 1);
        }
        if (status == DT_OK) status = dt_builder_end_row(builder, &error);
    }
    if (status < 0) dt_lua_raise_for(L, OWNER, &error);
    lua_pushinteger(L, index);
    lua_pushboolean(L, status == DT_DONE);
    return 2;
}

/* last_index(list) -> its largest key, whatever gaps it has | nothing if it is no list */
static int last_index(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    int64_t last = 0, index;
    for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TNUMBER || !dt_lua_to_int64(L, -2, &index) || index < 1 || index > INT32_MAX)
            return 0;
        if (index > last) last = index;
    }
    lua_pushinteger(L, (lua_Integer)last);
    return 1;
}

/* take(builder) -> batch, row count */
static int builder_take(lua_State *L) {
    dt_builder *builder = dt_lua_check_box(L, 1, DT_LUA_BUILDER)->builder;
    dt_lua_box *box = dt_lua_new_box(L, DT_LUA_BATCH);
    dt_error error;
    dt_lua_check(L, dt_builder_take(builder, &box->batch, &error), &error);
    lua_pushinteger(L, dt_batch_row_count(box->batch));
    return 2;
}

static dt_inlet *check_inlet(lua_State *L) { return dt_lua_check_box(L, 1, DT_LUA_INLET)->inlet; }

/* inlet(engine, options) -> inlet, dataset */
static int inlet_new(lua_State *L) {
    dt_engine *engine = dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine;
    const dt_options *options = dt_lua_check_box(L, 2, DT_LUA_OPTIONS)->options;
    dt_lua_box *box = dt_lua_new_box(L, DT_LUA_INLET);
    dt_error error;
    dt_lua_check(L, dt_inlet_new(engine, options, &box->inlet, &error), &error);
    dt_lua_check(L, dt_inlet_dataset(box->inlet, &dt_lua_new_box(L, DT_LUA_DATASET)->dataset, &error), &error);
    return 2;
}

/* push(inlet, positions, row) -> true | false, "full" | "closed". With no row, it only asks whether there is room. */
static int inlet_push(lua_State *L) {
    dt_builder *builder;
    dt_error error;
    dt_status status = dt_lua_check(L, dt_inlet_next_row(check_inlet(L), &builder, &error), &error);
    if (status != DT_OK) {
        lua_pushboolean(L, false);
        lua_pushstring(L, status == DT_AGAIN ? "full" : "closed");
        return 2;
    }
    if (lua_gettop(L) > POSITIONS) {
        luaL_checktype(L, POSITIONS, LUA_TTABLE);
        lua_settop(L, POSITIONS + 1);
        dt_lua_check(L, add_row(L, builder, POSITIONS, &error), &error);
    }
    lua_pushboolean(L, true);
    return 1;
}

/* finish(inlet, failure's message?) */
static int inlet_finish(lua_State *L) {
    size_t size;
    const char *message = luaL_optlstring(L, 2, NULL, &size);
    if (message) {
        dt_inlet_fail(check_inlet(L), message, size);
    } else {
        dt_inlet_finish(check_inlet(L));
    }
    return 0;
}

const luaL_Reg dt_lua_input_functions[] = {
    {"builder", builder_new},       {"add_cells", builder_add_cells}, {"last_index", last_index},
    {"add_rows", builder_add_rows}, {"take", builder_take},           {"inlet", inlet_new},
    {"push", inlet_push},           {"finish", inlet_finish},         {NULL, NULL},
};
