/* binding.h: what the parts of the Lua module `dovetail.core` share.
 *
 * The module is a thin layer over dovetail.h; the package in lua/ gives it its shape and keeps the driving loops.
 * Any Lua call may raise, so a native object is only ever created straight into a box that Lua already owns. */
#ifndef DT_LUA_BINDING_H
#define DT_LUA_BINDING_H

#include <stdbool.h>

#include <lauxlib.h>
#include <lua.h>

#include "dovetail.h"

#if LUA_VERSION_NUM < 502
#define lua_rawlen lua_objlen
#endif

typedef enum dt_lua_kind {
    DT_LUA_OPTIONS,
    DT_LUA_ENGINE,
    DT_LUA_DATASET,
    DT_LUA_JOB,
    DT_LUA_BATCH,
    DT_LUA_BUILDER,
    DT_LUA_INLET,
    DT_LUA_KINDS
} dt_lua_kind;

/* A userdata that owns one native object, or none before it is filled and after it is freed. */
typedef struct dt_lua_box {
    dt_lua_kind kind;
    union {
        void *object;
        dt_options *options;
        dt_engine *engine;
        dt_dataset *dataset;
        dt_job *job;
        dt_batch *batch;
        dt_builder *builder;
        dt_inlet *inlet;
    };
} dt_lua_box;

/* Every function of the module has these upvalues: the metatable of each kind of box, in order, and then the table of
 * what the package lends it through `core.lend`. */
#define DT_LUA_LENT lua_upvalueindex(DT_LUA_KINDS + 1)

/* Pushes an empty box. */
dt_lua_box *dt_lua_new_box(lua_State *L, dt_lua_kind kind);
/* The box at `index`, which must be of that kind and not empty. */
dt_lua_box *dt_lua_check_box(lua_State *L, int index, dt_lua_kind kind);

/* Pushes the package's error object for a failure. */
void dt_lua_push_error(lua_State *L, const dt_error *error);
/* Raises that object if `status` is a failure, and otherwise returns it. */
dt_status dt_lua_check(lua_State *L, dt_status status, const dt_error *error);

/* Milliseconds that never go back. */
double dt_lua_clock_ms(void);

/* Adds the function's arguments to a builder: a row, or if `positional` a value for each column. `positions` is the
 * index of the table that caches the builder's column numbers by name. Answers as dt_builder_end_row does. */
dt_status dt_lua_add_arguments(lua_State *L, dt_builder *builder, int positions, bool positional, dt_error *error);
/* Raises the package's error object for a failure, after the name at `owner`. */
void dt_lua_raise_for(lua_State *L, int owner, dt_error *error);

/* Pushes the value that a JSON text spells. */
void dt_lua_push_json(lua_State *L, const char *text, size_t size);

extern const luaL_Reg dt_lua_json_functions[];
extern const luaL_Reg dt_lua_emitter_functions[];
extern const luaL_Reg dt_lua_engine_functions[];
extern const luaL_Reg dt_lua_file_functions[];
extern const luaL_Reg dt_lua_job_functions[];
extern const luaL_Reg dt_lua_input_functions[];
extern const luaL_Reg dt_lua_output_functions[];
extern const luaL_Reg dt_lua_system_functions[];
extern const luaL_Reg dt_lua_worker_functions[];
extern const luaL_Reg dt_lua_interrupt_functions[];

#endif
