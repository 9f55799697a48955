/* interrupt.c: signals, for the command alone. A host that only loads the package keeps its own.
 *
 * SIGINT, SIGTERM and SIGHUP raise "interrupted!" at the next instruction of the coroutine that is running, so that the
 * job is cancelled in good order. Once the state has been closed, the process dies of that signal: a shell stops its
 * loop only then. The error cannot reach a loop that LuaJIT has compiled, one that catches it, or one inside a C
 * function. So the process also dies after a second outside the core, or at another Ctrl-C. */
#define _XOPEN_SOURCE 700

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#include "binding.h"

/* Ticks do not pile up while the process waits for a CPU, so a busy machine does not cut an orderly end short. */
#define TICK_US 10000
#define GRACE_TICKS 100
#define ECHO_TICKS 10 /* `timeout` signals both a process and its group, which is not a second Ctrl-C. */

static const int caught_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
#define CAUGHT_COUNT (sizeof caught_signals / sizeof caught_signals[0])

static lua_State *volatile running;
static volatile sig_atomic_t received, is_ending, is_in_core, ticks, ticks_outside_core;

static void set_handler(int number, void (*handler)(int), int flags) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static bool is_ignored(int number) {
    struct sigaction current;
    return sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_IGN;
}

static void die(void) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, received);
    set_handler(received, SIG_DFL, 0);
    sigprocmask(SIG_UNBLOCK, &blocked, NULL);
    raise(received);
    _exit(128 + received); /* The first process of a container does not die of it. */
}

static void raise_interrupt(lua_State *L, lua_Debug *where) {
    (void)where;
    lua_sethook(L, NULL, 0, 0);
    if (is_ending) return;
    lua_pushliteral(L, "interrupted!");
    lua_error(L);
}

static void on_tick(int number) {
    (void)number;
    if (ticks < ECHO_TICKS) ticks++;
    if (!is_in_core && ++ticks_outside_core == GRACE_TICKS) die();
}

static void on_signal(int number) {
    if (number == SIGXFSZ) return; /* The write fails, and says why. Unlike SIG_IGN, this is not passed to children. */
    if (number == SIGINT && ticks == ECHO_TICKS) die();
    if (received) return;
    received = number;
    set_handler(SIGALRM, on_tick, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = TICK_US}, {.tv_usec = TICK_US}}, NULL);
    if (!is_ending) lua_sethook(running, raise_interrupt, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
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

/* Stands in for its upvalue, a call that may have a large draft to remove, and so gets all the time that it needs. */
static int patient_call(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    is_in_core++;
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    is_in_core--;
    return status == 0 ? lua_gettop(L) : lua_error(L);
}

static void wrap_field(lua_State *L, int table, const char *name, lua_CFunction wrapper) {
    lua_getfield(L, table, name);
    lua_pushcclosure(L, wrapper, 1);
    lua_setfield(L, table, name);
}

/* A finalizer that runs after those of all jobs, and before this module, with its handlers, is unloaded. */
static int release_signals(lua_State *L) {
    (void)L;
    fflush(NULL);
    for (size_t i = 0; i < CAUGHT_COUNT; i++) {
        if (!is_ignored(caught_signals[i])) set_handler(caught_signals[i], SIG_DFL, 0);
    }
    if (received) die();
    return 0;
}

/* catch_interrupts(core, whether SIGINT was ignored before the interpreter took it): for the main coroutine to call. */
static int catch_interrupts(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    running = L;
    if (lua_toboolean(L, 2)) set_handler(SIGINT, SIG_IGN, 0);
    wrap_field(L, 1, "step", patient_call);
    wrap_field(L, 1, "free", patient_call);
    wrap_field(L, lua_upvalueindex(DT_LUA_JOB + 1), "__gc", patient_call);
    if (LUA_VERSION_NUM >= 502) { /* LuaJIT has one hook for all coroutines. */
        lua_getglobal(L, "coroutine");
        wrap_field(L, lua_gettop(L), "resume", tracking_resume);
    }
    lua_newuserdata(L, 1);
    lua_newtable(L);
    lua_pushcfunction(L, release_signals);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    luaL_ref(L, LUA_REGISTRYINDEX);
    for (size_t i = 0; i < CAUGHT_COUNT; i++) {
        if (!is_ignored(caught_signals[i])) set_handler(caught_signals[i], on_signal, 0);
    }
    return 0;
}

/* interrupted() -> whether a signal has come */
static int interrupted(lua_State *L) {
    lua_pushboolean(L, received);
    return 1;
}

/* defer_interrupts(): from now on a signal raises nothing, since the command is ending in any case. */
static int defer_interrupts(lua_State *L) {
    (void)L;
    is_ending = 1;
    return 0;
}

const luaL_Reg dt_lua_interrupt_functions[] = {
    {"catch_interrupts", catch_interrupts},
    {"interrupted", interrupted},
    {"defer_interrupts", defer_interrupts},
    {NULL, NULL},
};
