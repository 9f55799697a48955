/* system.c: stands in for the parts of the Lua module, and of libc, that need processes, terminals or signals. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "dispatchers/dovetail_dispatchers.h"
#include "lua/binding.h"

#define IMPORT(module, name) __attribute__((import_module(#module), import_name(#name))) module##_##name

double IMPORT(host, now_ms)(void);
int IMPORT(playground, open)(const char *path, int writes, int creates, int truncates, int appends);
int IMPORT(playground, unlink)(const char *path);
int IMPORT(playground, rename)(const char *from, const char *to);

double dt_lua_clock_ms(void) { return host_now_ms(); }

static int clock_ms(lua_State *L) {
    lua_pushnumber(L, host_now_ms());
    return 1;
}

static int no_terminal(lua_State *L) {
    (void)L;
    return 0;
}

const luaL_Reg dt_lua_system_functions[] = {{"clock", clock_ms}, {"terminal_width", no_terminal}, {NULL, NULL}};
const luaL_Reg dt_lua_interrupt_functions[] = {{NULL, NULL}};
const luaL_Reg dt_lua_file_functions[] = {{NULL, NULL}};
const luaL_Reg dt_lua_worker_functions[] = {{NULL, NULL}};

dt_status dt_process_dispatcher(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                                dt_dispatcher *out, dt_error *error) {
    (void)context, (void)engine, (void)options, (void)is_worker, (void)out;
    *error = (dt_error){DT_BAD_OPTION, "a browser has no processes or plug-ins; leave `udf.dispatcher` as it is"};
    return error->code;
}

dt_status dt_plugin_dispatcher(void *context, dt_engine *engine, const dt_options *options, int32_t is_worker,
                               dt_dispatcher *out, dt_error *error) {
    return dt_process_dispatcher(context, engine, options, is_worker, out, error);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr): libc's names. */
#pragma clang diagnostic ignored "-Wmissing-prototypes"

/* WASI, through which libc reads and writes, has no calls that take a plain path. */
int __syscall_openat(int folder, intptr_t path, int flags, ...) {
    (void)folder;
    return playground_open((const char *)path, (flags & O_ACCMODE) != O_RDONLY, flags & O_CREAT, flags & O_TRUNC,
                           flags & O_APPEND);
}

int __syscall_unlinkat(int folder, intptr_t path, int flags) {
    (void)folder, (void)flags;
    return playground_unlink((const char *)path);
}

int __syscall_renameat(int from_folder, intptr_t from, int to_folder, intptr_t to) {
    (void)from_folder, (void)to_folder;
    return playground_rename((const char *)from, (const char *)to);
}

/* os.tmpname asks this whether a name is free. */
int __syscall_readlinkat(int folder, intptr_t path, intptr_t target, size_t size) {
    (void)folder, (void)path, (void)target, (void)size;
    return -ENOENT;
}

int __syscall_rmdir(intptr_t path) {
    (void)path;
    return -ENOSYS;
}

int __syscall_dup3(int from, int to, int flags) {
    (void)from, (void)to, (void)flags;
    return -ENOSYS;
}

/* Without a command, os.execute asks whether there is a shell. */
int _emscripten_system(const char *command) { return command ? -ENOSYS : 0; }

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,performance-no-int-to-ptr) */
