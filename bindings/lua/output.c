/* output.c: batches into Lua's tables. Work goes a column at a time, so that a value costs one push and one store. */
#include "numbers.h"

typedef struct column_view {
    const dt_batch *batch;
    uint32_t position;
    int32_t type;
    uint32_t scale;
    const uint8_t *validity;
    const int64_t *int64s;
    const double *float64s;
} column_view;

static column_view view_column(const dt_batch *batch, uint32_t position) {
    int32_t type = dt_batch_column_type(batch, position);
    return (column_view){batch,
                         position,
                         type,
                         dt_batch_scale(batch, position),
                         dt_batch_validity(batch, position),
                         dt_batch_int64s(batch, position),
                         type == DT_FLOAT64 ? dt_batch_float64s(batch, position) : NULL};
}

static bool has_value(const column_view *column, uint32_t row) {
    return column->type != DT_NULL && (!column->validity || column->validity[row / 8] >> (row % 8) & 1);
}

static void push_spelling(lua_State *L, const column_view *column, uint32_t row) {
    char scratch[64];
    size_t size;
    const char *text = column->type == DT_TEXT ? dt_batch_text(column->batch, column->position, row, &size)
                                               : dt_batch_spell(column->batch, column->position, row, scratch, &size);
    lua_pushlstring(L, text, size);
}

/* A decimal is a number that is whole if its type is. */
static void push_number(lua_State *L, double number, uint32_t scale) {
    scale ? lua_pushnumber(L, number) : (void)dt_lua_push_int64(L, (int64_t)number);
}

static void push_decimal(lua_State *L, const column_view *column, uint32_t row) {
    double number;
    bool is_spelled = dt_batch_numbers(column->batch, column->position, row, 1, &number);
    is_spelled ? push_spelling(L, column, row) : push_number(L, number, column->scale);
}

static void push_datum(lua_State *L, dt_datum *datum);

static void push_nested(lua_State *L, dt_datum *nested) {
    luaL_checkstack(L, 8, "a value is nested too deeply");
    lua_newtable(L);
    if (nested->type == DT_LIST) {
        lua_getfield(L, DT_LUA_LENT, "array_metatable");
        lua_setmetatable(L, -2);
    }
    dt_datum element;
    for (lua_Integer index = 1; dt_datum_next(nested, &element); index++) {
        if (nested->type == DT_LIST) lua_pushinteger(L, index);
        if (nested->type == DT_STRUCT) lua_pushlstring(L, element.name, element.name_size);
        if (nested->type == DT_MAP) {
            bool is_nan = element.type == DT_FLOAT64 && isnan(element.real); /* No table has that key. */
            is_nan ? (void)lua_pushstring(L, "NaN") : push_datum(L, &element);
            if (!dt_datum_next(nested, &element)) element.type = DT_NULL;
        }
        push_datum(L, &element);
        lua_rawset(L, -3);
    }
}

static void push_datum(lua_State *L, dt_datum *datum) {
    switch (datum->type) {
    case DT_NULL: lua_pushlightuserdata(L, NULL); return;
    case DT_BOOL: lua_pushboolean(L, datum->integer != 0); return;
    case DT_FLOAT64: lua_pushnumber(L, datum->real); return;
    case DT_JSON: dt_lua_push_json(L, datum->text, datum->size); return;
    case DT_LIST:
    case DT_STRUCT:
    case DT_MAP: push_nested(L, datum); return;
    case DT_INT64:
        if (dt_lua_push_int64(L, datum->integer)) return;
        break;
    case DT_DECIMAL64:
    case DT_DECIMAL128:
        if (isnan(datum->real)) break;
        push_number(L, datum->real, datum->scale);
        return;
    default: break;
    }
    lua_pushlstring(L, datum->text, datum->size);
}

static inline void push_value(lua_State *L, const column_view *column, uint32_t row) {
    switch (column->type) {
    case DT_BOOL: lua_pushboolean(L, column->int64s[row] != 0); break;
    case DT_FLOAT64: lua_pushnumber(L, column->float64s[row]); break;
    case DT_INT64:
        if (!dt_lua_push_int64(L, column->int64s[row])) push_spelling(L, column, row);
        break;
    case DT_DECIMAL64:
    case DT_DECIMAL128: push_decimal(L, column, row); break;
    case DT_JSON:
    case DT_LIST:
    case DT_STRUCT:
    case DT_MAP: {
        dt_datum datum;
        dt_batch_datum(column->batch, column->position, row, &datum);
        push_datum(L, &datum);
        break;
    }
    default: push_spelling(L, column, row); break;
    }
}

static void push_name(lua_State *L, const dt_batch *batch, uint32_t position) {
    size_t size;
    const char *name = dt_batch_column_name(batch, position, &size);
    lua_pushlstring(L, name, size);
}

static const dt_batch *check_batch(lua_State *L) { return dt_lua_check_box(L, 1, DT_LUA_BATCH)->batch; }

/* read_rows(batch, first, list, its length, end?, how many last columns to hide?) -> how many were appended
 * Appends a table to the list for each of the next few rows, from `first`, counted from 0. Taking few keeps a step
 * within its budget, and the new tables in the cache. */
static int read_rows(lua_State *L) {
    enum { LIST = 3, MOST_ROWS = 128, MOST_VALUES = 1024 };
    const dt_batch *batch = check_batch(L);
    uint32_t first = (uint32_t)luaL_checkinteger(L, 2), columns = dt_batch_column_count(batch);
    uint32_t end = (uint32_t)luaL_optinteger(L, 5, dt_batch_row_count(batch)),
             hidden = (uint32_t)luaL_optinteger(L, 6, 0);
    luaL_argcheck(L, first <= end && end <= dt_batch_row_count(batch) && hidden <= columns, 2, "no such row");
    columns -= hidden;
    luaL_checktype(L, LIST, LUA_TTABLE);
    int length = (int)luaL_checkinteger(L, 4);
    int count = columns > MOST_VALUES / MOST_ROWS ? (int)(MOST_VALUES / columns + 1) : MOST_ROWS;
    if ((uint32_t)count > end - first) count = (int)(end - first);

    lua_settop(L, LIST);
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    for (int i = 0; i < count; i++) lua_createtable(L, 0, (int)columns);
    for (uint32_t position = 0; position < columns; position++) {
        column_view column = view_column(batch, position);
        push_name(L, batch, position);
        for (int i = 0; i < count; i++) {
            if (!has_value(&column, first + i)) continue;
            lua_pushvalue(L, -1);
            push_value(L, &column, first + i);
            lua_rawset(L, LIST + 1 + i);
        }
        lua_pop(L, 1);
    }
    for (int i = 1; i <= count; i++) {
        lua_pushvalue(L, LIST + i);
        lua_rawseti(L, LIST, length + i);
    }
    lua_pushinteger(L, count);
    return 1;
}

/* The batches of a function of groups end with its keys and the number of each row's group. */
static const int64_t *check_groups(lua_State *L, const dt_batch *batch, uint32_t row) {
    const int64_t *groups = dt_batch_int64s(batch, dt_batch_column_count(batch) - 1);
    luaL_argcheck(L, groups && row < dt_batch_row_count(batch), 2, "no such row");
    return groups;
}

/* find_group(batch, row) -> the number of its group, the row where that ends in this batch */
static int find_group(lua_State *L) {
    const dt_batch *batch = check_batch(L);
    uint32_t row = (uint32_t)luaL_checkinteger(L, 2), end = row, count = dt_batch_row_count(batch);
    const int64_t *groups = check_groups(L, batch, row);
    while (end < count && groups[end] == groups[row]) end++;
    lua_pushinteger(L, (lua_Integer)groups[row]);
    lua_pushinteger(L, end);
    return 2;
}

/* read_key(batch, row, key count) -> {name = value} */
static int read_key(lua_State *L) {
    const dt_batch *batch = check_batch(L);
    uint32_t row = (uint32_t)luaL_checkinteger(L, 2), count = (uint32_t)luaL_checkinteger(L, 3);
    uint32_t end = dt_batch_column_count(batch) - 1;
    check_groups(L, batch, row);
    lua_createtable(L, 0, (int)count);
    for (uint32_t position = end - count; position < end; position++) {
        column_view column = view_column(batch, position);
        if (!has_value(&column, row)) continue;
        push_name(L, batch, position);
        push_value(L, &column, row);
        lua_rawset(L, -3);
    }
    return 1;
}

/* read_columns(batch) -> {name = {value...}} */
static int read_columns(lua_State *L) {
    const dt_batch *batch = check_batch(L);
    uint32_t rows = dt_batch_row_count(batch), columns = dt_batch_column_count(batch);
    lua_createtable(L, 0, (int)columns);
    for (uint32_t position = 0; position < columns; position++) {
        column_view column = view_column(batch, position);
        push_name(L, batch, position);
        lua_createtable(L, (int)rows, 0);
        for (uint32_t row = 0; row < rows; row++) {
            if (!has_value(&column, row)) continue;
            push_value(L, &column, row);
            lua_rawseti(L, -2, (int)row + 1);
        }
        lua_rawset(L, -3);
    }
    return 1;
}

/* read_schema(batch) -> {{name =, type =}...} */
static int read_schema(lua_State *L) {
    const dt_batch *batch = check_batch(L);
    uint32_t columns = dt_batch_column_count(batch);
    lua_createtable(L, (int)columns, 0);
    for (uint32_t position = 0; position < columns; position++) {
        lua_createtable(L, 0, 2);
        push_name(L, batch, position);
        lua_setfield(L, -2, "name");
        char scratch[64];
        lua_pushstring(L, dt_batch_spell_type(batch, position, scratch, NULL));
        lua_setfield(L, -2, "type");
        lua_rawseti(L, -2, (int)position + 1);
    }
    return 1;
}

/* escape(text) -> the same with what could command a terminal spelled out */
static int escape(lua_State *L) {
    size_t text_size, size;
    const char *text = luaL_checklstring(L, 1, &text_size);
    char *escaped = lua_newuserdata(L, 4 * text_size); /* A byte becomes at most \xff. */
    dt_error error;
    dt_lua_check(L, dt_text_escape(text, text_size, escaped, 4 * text_size, &size, &error), &error);
    lua_pushlstring(L, escaped, size);
    return 1;
}

const luaL_Reg dt_lua_output_functions[] = {
    {"read_rows", read_rows},
    {"escape", escape},
    {"find_group", find_group},
    {"read_key", read_key},
    {"read_columns", read_columns},
    {"read_schema", read_schema},
    {NULL, NULL},
};
