/* module.c: opens `dovetail.core`, and keeps the boxes and errors that its functions share. */
#include <stdio.h>

#include "binding.h"

static const char *const kind_names[DT_LUA_KINDS] = {"options", "engine",  "dataset", "job",
                                                     "batch",   "builder", "inlet"};

dt_lua_box *dt_lua_new_box(lua_State *L, dt_lua_kind kind) {
    dt_lua_box *box = lua_newuserdata(L, sizeof *box);
    *box = (dt_lua_box){.kind = kind};
    lua_pushvalue(L, lua_upvalueindex((int)kind + 1));
    lua_setmetatable(L, -2);
    return box;
}

static dt_lua_box *to_box(lua_State *L, int index, dt_lua_kind kind) {
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
    bool matches = lua_rawequal(L, -1, lua_upvalueindex((int)kind + 1));
    lua_pop(L, 1);
    return matches ? lua_touserdata(L, index) : NULL;
}

dt_lua_box *dt_lua_check_box(lua_State *L, int index, dt_lua_kind kind) {
    dt_lua_box *box = to_box(L, index, kind);
    if (!box || !box->object) luaL_argerror(L, index, lua_pushfstring(L, "live %s expected", kind_names[kind]));
    return box;
}

static void empty_box(dt_lua_box *box) {
    dt_lua_box owned = *box;
    box->object = NULL;
    switch (owned.kind) {
    case DT_LUA_OPTIONS: dt_options_free(owned.options); break;
    case DT_LUA_ENGINE: dt_engine_free(owned.engine); break;
    case DT_LUA_DATASET: dt_dataset_free(owned.dataset); break;
    case DT_LUA_JOB: dt_job_free(owned.job); break;
    case DT_LUA_BATCH: dt_batch_free(owned.batch); break;
    case DT_LUA_BUILDER: dt_builder_free(owned.builder); break;
    case DT_LUA_INLET: dt_inlet_free(owned.inlet); break;
    case DT_LUA_KINDS: break;
    }
}

void dt_lua_push_error(lua_State *L, const dt_error *error) {
    lua_getfield(L, DT_LUA_LENT, "new_error");
    lua_pushstring(L, dt_status_name(error->code));
    lua_pushstring(L, error->message);
    lua_call(L, 2, 1);
}

dt_status dt_lua_check(lua_State *L, dt_status status, const dt_error *error) {
    if (status < 0) {
        dt_lua_push_error(L, error);
        lua_error(L);
    }
    return status;
}

void dt_lua_raise_for(lua_State *L, int owner, dt_error *error) {
    const char *message = lua_pushfstring(L, "%s: %s", lua_tostring(L, owner), error->message);
    snprintf(error->message, sizeof error->message, "%s", message);
    dt_lua_check(L, error->code, error);
}

/* free(box): also behind __gc. Accepts nil, and a box that was freed before. */
static int free_box(lua_State *L) {
    for (dt_lua_kind kind = 0; kind < DT_LUA_KINDS; kind++) {
        dt_lua_box *box = to_box(L, 1, kind);
        if (box) empty_box(box);
    }
    return 0;
}

/* lend(name, value) */
static int lend(lua_State *L) {
    lua_settop(L, 2);
    lua_rawset(L, DT_LUA_LENT);
    return 0;
}

DT_API int luaopen_dovetail_core(lua_State *L);

int luaopen_dovetail_core(lua_State *L) {
    static const luaL_Reg own_functions[] = {{"free", free_box}, {"lend", lend}, {NULL, NULL}};
    const luaL_Reg *const parts[] = {own_functions,           dt_lua_engine_functions,    dt_lua_job_functions,
                                     dt_lua_input_functions,  dt_lua_emitter_functions,   dt_lua_output_functions,
                                     dt_lua_system_functions, dt_lua_interrupt_functions, dt_lua_worker_functions,
                                     dt_lua_file_functions,   dt_lua_json_functions};
    enum { UPVALUES = DT_LUA_KINDS + 1, MODULE = UPVALUES + 1 };
    lua_settop(L, 0);
    luaL_checkstack(L, 2 * MODULE + 2, NULL);
    for (int i = 1; i <= MODULE; i++) lua_newtable(L);
    for (size_t part = 0; part < sizeof parts / sizeof parts[0]; part++) {
        for (int i = 1; i <= UPVALUES; i++) lua_pushvalue(L, i);
        luaL_setfuncs(L, parts[part], UPVALUES);
    }
    for (int kind = 0; kind < DT_LUA_KINDS; kind++) {
        lua_getfield(L, MODULE, "free");
        lua_setfield(L, kind + 1, "__gc");
    }
    lua_pushstring(L, dt_version());
    lua_setfield(L, MODULE, "version");
    lua_pushlightuserdata(L, NULL);
    lua_setfield(L, MODULE, "null");
    return 1;
}
