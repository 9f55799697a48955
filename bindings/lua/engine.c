/* engine.c: options, and what is made from them: engines, datasets and reports. */
#include <stdio.h>

#include "dispatchers/dovetail_dispatchers.h"
#include "numbers.h"

static void add_entries(lua_State *L, dt_options *options);

/* Adds the key and the value on top of the stack. */
static void add_entry(lua_State *L, dt_options *options) {
    size_t key_size, size;
    const char *key = luaL_checklstring(L, -2, &key_size);
    int type = lua_type(L, -1);
    int64_t integer;
    if (type == LUA_TBOOLEAN) {
        dt_options_add_bool(options, key, key_size, lua_toboolean(L, -1));
    } else if (type == LUA_TNUMBER && dt_lua_to_int64(L, -1, &integer)) {
        dt_options_add_int64(options, key, key_size, integer);
    } else if (type == LUA_TNUMBER) {
        dt_options_add_float64(options, key, key_size, lua_tonumber(L, -1));
    } else if (type == LUA_TSTRING) {
        const char *text = lua_tolstring(L, -1, &size);
        dt_options_add_text(options, key, key_size, text, size);
    } else if (type == LUA_TTABLE) {
        dt_options *group = dt_options_add_group(options, key, key_size);
        if (group) add_entries(L, group);
    } else {
        dt_options_add_null(options, key, key_size);
    }
}

static void add_entries(lua_State *L, dt_options *options) {
    luaL_checkstack(L, 4, NULL);
    for (int i = 1, count = (int)lua_rawlen(L, -1); i < count; i += 2) {
        lua_rawgeti(L, -1, i);
        lua_rawgeti(L, -2, i + 1);
        add_entry(L, options);
        lua_pop(L, 2);
    }
}

/* options{key, value, key, value...}, where a value that is such a list is a group. */
static int options_new(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    dt_lua_box *box = dt_lua_new_box(L, DT_LUA_OPTIONS);
    box->options = dt_options_new(NULL);
    if (!box->options) dt_lua_check(L, DT_NO_MEMORY, &(dt_error){DT_NO_MEMORY, "no memory left for options"});
    lua_pushvalue(L, 1);
    add_entries(L, box->options);
    lua_pop(L, 1);
    return 1;
}

static void log_to_stderr(void *context, int32_t level, const char *message, size_t size) {
    (void)context;
    fprintf(stderr, "dovetail: %s%.*s\n", level == DT_LOG_WARNING ? "warning: " : "", (int)size, message);
}

/* engine(options) */
static int engine_new(lua_State *L) {
    static const dt_host host = {.struct_size = sizeof host, .log = log_to_stderr};
    const dt_options *options = dt_lua_check_box(L, 1, DT_LUA_OPTIONS)->options;
    dt_error error;
    dt_engine **engine = &dt_lua_new_box(L, DT_LUA_ENGINE)->engine;
    dt_lua_check(L, dt_engine_new(options, &host, engine, &error), &error);
    dt_status status = dt_engine_register_dispatcher(*engine, "process", SIZE_MAX, dt_process_dispatcher, NULL, &error);
    dt_lua_check(L, status, &error);
    status = dt_engine_register_dispatcher(*engine, "plugin", SIZE_MAX, dt_plugin_dispatcher, NULL, &error);
    dt_lua_check(L, status, &error);
    return 1;
}

/* configure(engine, options) */
static int engine_configure(lua_State *L) {
    dt_engine *engine = dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine;
    dt_error error;
    dt_lua_check(L, dt_engine_configure(engine, dt_lua_check_box(L, 2, DT_LUA_OPTIONS)->options, &error), &error);
    return 0;
}

/* name_strategy(engine, name, handle) */
static int engine_name_strategy(lua_State *L) {
    dt_engine *engine = dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine;
    size_t size;
    const char *name = luaL_checklstring(L, 2, &size);
    dt_error error;
    dt_lua_check(L, dt_engine_name_strategy(engine, name, size, luaL_checkinteger(L, 3), &error), &error);
    return 0;
}

static dt_dataset *optional_dataset(lua_State *L, int index) {
    return lua_isnoneornil(L, index) ? NULL : dt_lua_check_box(L, index, DT_LUA_DATASET)->dataset;
}

/* dataset(verb, options, input?, other?) */
static int dataset_new(lua_State *L) {
    size_t size;
    const char *verb = luaL_checklstring(L, 1, &size);
    const dt_options *arguments = dt_lua_check_box(L, 2, DT_LUA_OPTIONS)->options;
    dt_dataset *input = optional_dataset(L, 3), *other = optional_dataset(L, 4);
    dt_lua_box *box = dt_lua_new_box(L, DT_LUA_DATASET);
    dt_error error;
    dt_lua_check(L, dt_dataset_new(verb, size, arguments, input, other, &box->dataset, &error), &error);
    return 1;
}

/* shuffle(options, list of datasets) */
static int dataset_shuffle(lua_State *L) {
    const dt_options *arguments = dt_lua_check_box(L, 1, DT_LUA_OPTIONS)->options;
    luaL_checktype(L, 2, LUA_TTABLE);
    uint32_t count = (uint32_t)lua_rawlen(L, 2);
    dt_dataset **producers = lua_newuserdata(L, count * sizeof(dt_dataset *));
    for (uint32_t i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 2, (int)i + 1);
        producers[i] = dt_lua_check_box(L, -1, DT_LUA_DATASET)->dataset;
    }
    dt_lua_box *box = dt_lua_new_box(L, DT_LUA_DATASET);
    dt_error error;
    dt_lua_check(L, dt_dataset_shuffle(arguments, producers, count, &box->dataset, &error), &error);
    return 1;
}

/* fill_report(options) -> html */
static int fill_report(lua_State *L) {
    const dt_options *parts = dt_lua_check_box(L, 1, DT_LUA_OPTIONS)->options;
    size_t size;
    dt_error error;
    dt_lua_check(L, dt_report_fill(parts, NULL, 0, &size, &error), &error);
    char *html = lua_newuserdata(L, size);
    dt_lua_check(L, dt_report_fill(parts, html, size, &size, &error), &error);
    lua_pushlstring(L, html, size);
    return 1;
}

static int dataset_save(lua_State *L) {
    dt_dataset *dataset = dt_lua_check_box(L, 1, DT_LUA_DATASET)->dataset;
    size_t size;
    dt_error error;
    dt_lua_check(L, dt_dataset_save(dataset, NULL, 0, &size, &error), &error);
    char *json = lua_newuserdata(L, size);
    dt_lua_check(L, dt_dataset_save(dataset, json, size, &size, &error), &error);
    lua_pushlstring(L, json, size);
    return 1;
}

static int dataset_load(lua_State *L) {
    size_t size;
    const char *json = luaL_checklstring(L, 1, &size);
    dt_error error;
    dt_lua_check(L, dt_dataset_load(json, size, NULL, &dt_lua_new_box(L, DT_LUA_DATASET)->dataset, &error), &error);
    return 1;
}

static int dataset_uncache(lua_State *L) {
    dt_dataset_uncache(dt_lua_check_box(L, 1, DT_LUA_DATASET)->dataset);
    return 0;
}

const luaL_Reg dt_lua_engine_functions[] = {
    {"options", options_new},
    {"engine", engine_new},
    {"configure", engine_configure},
    {"dataset", dataset_new},
    {"uncache", dataset_uncache},
    {"save", dataset_save},
    {"load", dataset_load},
    {"name_strategy", engine_name_strategy},
    {"shuffle", dataset_shuffle},
    {"fill_report", fill_report},
    {NULL, NULL},
};
