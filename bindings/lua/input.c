/* input.c: Lua's rows into builders and inlets.
 *
 * Each builder has a `positions` table, which caches its column numbers by name. A row that raises half-way is dropped
 * before the next one starts. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "numbers.h"

enum { POSITIONS = 2 };       /* Its stack slot, in each function here that adds rows. */
enum { SPELLED_COLUMNS = 0 }; /* The key in it of the names of the int64 columns that came with digits for a number. */

static dt_status refuse(dt_error *error, const char *message) {
    error->code = DT_BAD_DATA;
    snprintf(error->message, sizeof error->message, "%s", message);
    return DT_BAD_DATA;
}

/* Whether a text is an integer that the function was given as digits, under the name that it is giving it back by. */
static bool is_lent_integer(lua_State *L, int positions, int name, const char *text, size_t size, int64_t *integer) {
    if (LUA_VERSION_NUM >= 503 || size < 16 || size > 20 || !name) return false;
    int top = lua_gettop(L);
    lua_rawgeti(L, positions, SPELLED_COLUMNS);
    lua_pushvalue(L, name);
    bool is_spelled = lua_istable(L, -2) && (lua_rawget(L, -2), lua_toboolean(L, -1));
    lua_settop(L, top);
    if (!is_spelled) return false;
    char spelling[24];
    *integer = strtoll(text, NULL, 10);
    return (size_t)snprintf(spelling, sizeof spelling, "%" PRId64, *integer) == size && !memcmp(spelling, text, size) &&
           !dt_lua_holds_int64(*integer);
}

static dt_status set_value(lua_State *L, dt_builder *builder, int positions, uint32_t column, int index, int name,
                           dt_error *error);

static bool is_sequence(lua_State *L, int table) {
    size_t count = 0, length = lua_rawlen(L, table);
    int64_t key;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1), count++) {
        if (lua_type(L, -2) == LUA_TNUMBER && dt_lua_to_int64(L, -2, &key) && key >= 1 && (size_t)key <= length)
            continue;
        lua_pop(L, 2);
        return false;
    }
    return count == length;
}

/* Sets the top `count` values of the stack as elements, and leaves the stack at `top` unless that fails. */
static dt_status set_elements(lua_State *L, dt_builder *builder, uint32_t column, int count, int top, dt_error *error) {
    dt_status status = DT_OK;
    for (int last = lua_gettop(L), index = last - count + 1; status == DT_OK && index <= last; index++)
        status = set_value(L, builder, 0, column, index, 0, error);
    if (status == DT_OK) lua_settop(L, top);
    return status;
}

/* Sets a table as the list, struct or map that the builder expects. DT_AGAIN says to set it as JSON. */
static dt_status set_nested(lua_State *L, dt_builder *builder, uint32_t column, int table, dt_error *error) {
    int32_t type = dt_builder_expected_type(builder, column);
    luaL_checkstack(L, 8, "a table is nested too deeply");
    if (type == DT_LIST ? !is_sequence(L, table) : type != DT_STRUCT && type != DT_MAP) return DT_AGAIN;
    int top = lua_gettop(L), next = top + 1;
    dt_status status = dt_builder_begin_nested(builder, column, error);
    if (type == DT_STRUCT) {
        for (lua_pushnil(L); status == DT_OK && lua_next(L, table);)
            status = set_elements(L, builder, column, 2, next, error);
    } else if (type == DT_LIST) {
        for (int i = 1, count = (int)lua_rawlen(L, table); status == DT_OK && i <= count; i++) {
            lua_rawgeti(L, table, i);
            status = set_elements(L, builder, column, 1, top, error);
        }
    } else {
        lua_getfield(L, DT_LUA_LENT, "sorted_keys_of_any_type"); /* A table's own order changes from run to run. */
        lua_pushvalue(L, table);
        lua_call(L, 1, 1);
        for (int i = 1, count = (int)lua_rawlen(L, next); status == DT_OK && i <= count; i++) {
            lua_rawgeti(L, next, i);
            lua_pushvalue(L, -1);
            lua_rawget(L, table);
            status = set_elements(L, builder, column, 2, next, error);
        }
    }
    lua_settop(L, top);
    return status == DT_OK ? dt_builder_end_nested(builder, error) : status;
}

/* Sets a column to the value at `index`. Its name is at `name` unless that is 0. */
static dt_status set_value(lua_State *L, dt_builder *builder, int positions, uint32_t column, int index, int name,
                           dt_error *error) {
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
        if (is_lent_integer(L, positions, name, text, size, &integer)) {
            return dt_builder_set_int64(builder, column, DT_INT64, integer, error);
        }
        return dt_builder_set_text(builder, column, DT_TEXT, text, size, error);
    case LUA_TLIGHTUSERDATA:
        if (!lua_touserdata(L, index)) return dt_builder_set_null(builder, column, error);
        break;
    case LUA_TTABLE: {
        dt_status status = set_nested(L, builder, column, index, error);
        if (status != DT_AGAIN) return status;
        break;
    }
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
        dt_status status = set_value(L, builder, positions, position - 1, value, name, error);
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
        dt_status status = set_value(L, builder, positions, (uint32_t)index - 1, index, 0, error);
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
    enum { COLUMNS = 3, OWNER = 6, LISTS, NAMES, NUMBERS, NAME, LIST, VALUE };
    dt_builder *builder = check_builder(L);
    luaL_checktype(L, COLUMNS, LUA_TTABLE);
    int index = (int)luaL_checkinteger(L, 4) - 1, last = (int)luaL_checkinteger(L, 5), count = 0;
    dt_error error;
    lua_settop(L, OWNER);
    dt_builder_drop_row(builder);
    dt_status status = add_columns(L, builder, POSITIONS, COLUMNS, &error);
    if (status != DT_OK) dt_lua_raise_for(L, OWNER, &error);
    /* The lists and their names go in tables, since LuaJIT's stack holds only 8,000 values. */
    for (lua_pushnil(L); lua_next(L, COLUMNS); lua_pop(L, 1)) count++;
    lua_createtable(L, count, 0);
    lua_createtable(L, count, 0);
    uint32_t *columns = lua_newuserdata(L, (size_t)count * sizeof *columns);
    lua_pushnil(L);
    for (int i = 0; lua_next(L, COLUMNS); i++) {
        luaL_checktype(L, -1, LUA_TTABLE);
        lua_rawseti(L, LISTS, i + 1);
        columns[i] = find_position(L, POSITIONS, -1) - 1;
        lua_pushvalue(L, -1);
        lua_rawseti(L, NAMES, i + 1);
    }
    while (status == DT_OK && index < last) {
        index++;
        for (int i = 0; status == DT_OK && i < count; i++) {
            lua_rawgeti(L, NAMES, i + 1);
            lua_rawgeti(L, LISTS, i + 1);
            lua_rawgeti(L, LIST, index);
            status = set_value(L, builder, POSITIONS, columns[i], VALUE, NAME, &error);
            lua_settop(L, NUMBERS);
        }
        if (status == DT_OK) status = dt_builder_end_row(builder, &error);
    }
    if (status < 0) dt_lua_raise_for(L, OWNER, &error);
    lua_pushinteger(L, index);
    lua_pushboolean(L, status == DT_DONE);
    return 2;
}

/* note_input(builder, positions, batch): the function of that builder is about to be given the batch's rows. */
static int note_input(lua_State *L) {
    const dt_batch *batch = dt_lua_check_box(L, 3, DT_LUA_BATCH)->batch;
    dt_error error;
    dt_lua_check(L, dt_builder_note_input(check_builder(L), batch, &error), &error);
    for (uint32_t column = 0; column < dt_batch_column_count(batch); column++) {
        if (dt_lua_holds_int64(INT64_MAX) || dt_batch_column_type(batch, column) != DT_INT64) continue;
        const int64_t *values = dt_batch_int64s(batch, column), *end = values + dt_batch_row_count(batch);
        while (values < end && dt_lua_holds_int64(*values)) values++;
        if (values == end) continue;
        lua_settop(L, POSITIONS + 1);
        lua_rawgeti(L, POSITIONS, SPELLED_COLUMNS);
        if (lua_isnil(L, -1)) lua_newtable(L);
        size_t size;
        const char *name = dt_batch_column_name(batch, column, &size);
        lua_pushlstring(L, name, size);
        lua_pushboolean(L, true);
        lua_rawset(L, -3);
        lua_rawseti(L, POSITIONS, SPELLED_COLUMNS);
    }
    return 0;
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
    {"builder", builder_new},   {"add_cells", builder_add_cells},
    {"last_index", last_index}, {"add_rows", builder_add_rows},
    {"take", builder_take},     {"inlet", inlet_new},
    {"push", inlet_push},       {"finish", inlet_finish},
    {"note_input", note_input}, {NULL, NULL},
};
