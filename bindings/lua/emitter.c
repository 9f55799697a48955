/* emitter.c: the `emit` that a script's function is given. It is a C closure, since it runs once for every row.
 *
 * It adds a row to a builder, and moves each full batch to a list. It suspends its coroutine when that list has a batch
 * or the step's time is up, yielding the coroutine itself to tell this from a yield for the host's scheduler. Where it
 * cannot (in a callback of C's, such as string.gsub's, or a coroutine of the script's own) batches pile up instead. */
#include "binding.h"

/* These follow the module's own upvalues. */
enum { BUILDER = DT_LUA_KINDS + 2, POSITIONS, READY, THREAD, OWNER, STATE };

/* It looks at the clock about this often, however long a row takes. */
#define LOOK_INTERVAL_MS 0.05
enum { LONGEST_STRIDE = 256 };

typedef struct emitter {
    dt_lua_box *builder;
    lua_State *thread;
    bool positional;
    int stride, until_look;
    double looked_at, deadline;
} emitter;

static bool is_time_up(emitter *state) {
    double now = dt_lua_clock_ms();
    if (now - state->looked_at > 2 * LOOK_INTERVAL_MS) {
        state->stride = state->stride / 4 + 1;
    } else if (now - state->looked_at < LOOK_INTERVAL_MS && state->stride < LONGEST_STRIDE) {
        state->stride *= 2;
    }
    state->looked_at = now;
    state->until_look = state->stride;
    return now >= state->deadline;
}

static void shelve_batch(lua_State *L, dt_builder *builder) {
    dt_error error;
    dt_lua_check(L, dt_builder_take(builder, &dt_lua_new_box(L, DT_LUA_BATCH)->batch, &error), &error);
    lua_rawseti(L, lua_upvalueindex(READY), (int)lua_rawlen(L, lua_upvalueindex(READY)) + 1);
}

/* emit(row | value...) */
static int emit(lua_State *L) {
    emitter *state = lua_touserdata(L, lua_upvalueindex(STATE));
    dt_builder *builder = state->builder->builder;
    if (!builder) {
        dt_lua_raise_for(L, lua_upvalueindex(OWNER),
                         &(dt_error){DT_MISUSE, "emit was called after its function or job had ended"});
    }
    dt_error error;
    dt_status status = dt_lua_add_arguments(L, builder, lua_upvalueindex(POSITIONS), state->positional, &error);
    if (status == DT_OK && --state->until_look > 0) return 0;
    if (status < 0) dt_lua_raise_for(L, lua_upvalueindex(OWNER), &error);
    if (status == DT_DONE) shelve_batch(L, builder);
    bool should_yield = lua_rawlen(L, lua_upvalueindex(READY)) > 0;
    if (status == DT_OK) should_yield |= is_time_up(state);
    if (!should_yield || L != state->thread || !lua_isyieldable(L)) return 0;
    lua_pushthread(L);
    return lua_yield(L, 1);
}

static int set_deadline(lua_State *L) {
    emitter *state = lua_touserdata(L, lua_upvalueindex(1));
    state->deadline = luaL_checknumber(L, 1);
    state->looked_at = dt_lua_clock_ms();
    return 0;
}

/* emitter(builder, positions, ready list, coroutine, owner's name, positional) -> emit, a function that sets its
 * deadline */
static int emitter_new(lua_State *L) {
    enum { KEPT_ARGUMENTS = OWNER - BUILDER + 1 };
    dt_lua_box *builder = dt_lua_check_box(L, 1, DT_LUA_BUILDER);
    luaL_checktype(L, 2, LUA_TTABLE);
    luaL_checktype(L, 3, LUA_TTABLE);
    luaL_checktype(L, 4, LUA_TTHREAD);
    luaL_checktype(L, 5, LUA_TSTRING);
    bool positional = lua_toboolean(L, 6);
    lua_settop(L, KEPT_ARGUMENTS);
    emitter *state = lua_newuserdata(L, sizeof *state);
    *state = (emitter){builder, lua_tothread(L, 4), positional, .stride = 1, .until_look = 1};
    luaL_checkstack(L, STATE + 1, NULL);
    for (int i = 1; i < BUILDER; i++) lua_pushvalue(L, lua_upvalueindex(i));
    for (int i = 1; i <= KEPT_ARGUMENTS + 1; i++) lua_pushvalue(L, i);
    lua_pushcclosure(L, emit, STATE);
    lua_pushvalue(L, KEPT_ARGUMENTS + 1);
    lua_pushcclosure(L, set_deadline, 1);
    return 2;
}

const luaL_Reg dt_lua_emitter_functions[] = {{"emitter", emitter_new}, {NULL, NULL}};
