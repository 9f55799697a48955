/* interrupt.c: Ctrl-C, for the command alone. A host that only loads the package keeps its own signals.
 *
 * The signal raises "interrupted!" at the next instruction of the coroutine that is running, so that the job is
 * cancelled in good order. That cannot reach a loop that LuaJIT has compiled, one that catches the error, or one inside
 * a C function. So the process exits by itself if it goes on computing, or at a second Ctrl-C. */
#define _XOPEN_SOURCE 700

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "binding.h"

#define INTERRUPTED_STATUS 130
#define GRACE_US 300000 /* Of CPU time, so that a busy machine does not cut an orderly end short. */

static lua_State *volatile running;
static volatile sig_atomic_t is_interrupted;

static void raise_interrupt(lua_State *L, lua_Debug *where) {
    (void)where;
    lua_sethook(L, NULL, 0, 0);
    lua_pushliteral(L, "interrupted!");
    lua_error(L);
}

static void exit_now(int number) {
    (void)number;
    _exit(INTERRUPTED_STATUS);
}

static void on_interrupt(int number) {
    if (is_interrupted) exit_now(number);
    is_interrupted = 1;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = GRACE_US}, NULL);
    lua_sethook(running, raise_interrupt, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

/* Stands in for coroutine.resume, its upvalue, since a hook belongs to one coroutine. */
static int tracking_resume(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_pushvalue(L, 2); /* Keeps the coroutine alive for as long as it is `running`. */
    lua_insert(L, 1);
    running = lua_tothread(L, 1);
    int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
    running = L;
    return status == 0 ? lua_gettop(L) - 1 : lua_error(L);
}

/* catch_interrupts(): for the main coroutine to call. */
static int catch_interrupts(lua_State *L) {
    running = L;
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = exit_now}, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    if (LUA_VERSION_NUM < 502) return 0; /* LuaJIT has one hook for all coroutines. */
    lua_getglobal(L, "coroutine");
    lua_getfield(L, -1, "resume");
    lua_pushcclosure(L, tracking_resume, 1);
    lua_setfield(L, -2, "resume");
    return 0;
}

/* interrupted() -> whether Ctrl-C has been pressed */
static int interrupted(lua_State *L) {
    lua_pushboolean(L, is_interrupted);
    return 1;
}

/* exit_at_interrupt(): before the state is closed, after which there is no coroutine to tell. */
static int exit_at_interrupt(lua_State *L) {
    (void)L;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = exit_now}, NULL);
    return 0;
}

const luaL_Reg dt_lua_interrupt_functions[] = {
    {"catch_interrupts", catch_interrupts},
    {"interrupted", interrupted},
    {"exit_at_interrupt", exit_at_interrupt},
    {NULL, NULL},
};
