/* system.c: the little that the package and the command need of the system and that Lua's libraries lack. */
#define _POSIX_C_SOURCE 200809L
#define _DARWIN_C_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "binding.h"

double dt_lua_clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* clock() -> milliseconds that never go back */
static int clock_ms(lua_State *L) {
    lua_pushnumber(L, dt_lua_clock_ms());
    return 1;
}

/* terminal_width(descriptor) -> columns, 0 if the terminal does not say | nothing if it is no terminal */
static int terminal_width(lua_State *L) {
    int descriptor = (int)luaL_checkinteger(L, 1);
    struct winsize size;
    if (!isatty(descriptor)) return 0;
    lua_pushinteger(L, ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0);
    return 1;
}

/* survive_closed_pipes(): a write to one fails from now on, in place of killing the process. For the command alone. */
static int survive_closed_pipes(lua_State *L) {
    (void)L;
    signal(SIGPIPE, SIG_IGN);
    return 0;
}

/* has_lost_output() -> whether a write to standard output has failed, which `print` does not report */
static int has_lost_output(lua_State *L) {
    lua_pushboolean(L, ferror(stdout));
    return 1;
}

/* pipe() -> the descriptor for read_available, the one to write to. They stay open. For the command alone. */
static int open_pipe(lua_State *L) {
    int ends[2];
    if (pipe(ends) != 0) return luaL_error(L, "cannot make a pipe: %s", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    lua_pushinteger(L, ends[0]);
    lua_pushinteger(L, ends[1]);
    return 2;
}

/* read_available(descriptor) -> some bytes | nothing when there are none now */
static int read_available(lua_State *L) {
    char bytes[16384];
    ssize_t size = read((int)luaL_checkinteger(L, 1), bytes, sizeof bytes);
    if (size > 0) lua_pushlstring(L, bytes, (size_t)size);
    return size > 0;
}

const luaL_Reg dt_lua_system_functions[] = {
    {"clock", clock_ms}, {"terminal_width", terminal_width}, {"survive_closed_pipes", survive_closed_pipes},
    {"pipe", open_pipe}, {"read_available", read_available}, {"has_lost_output", has_lost_output},
    {NULL, NULL},
};
