/* files.c: what the command asks about paths before it writes a status, a trace or a report. */
#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "binding.h"

static const dt_storage *check_storage(lua_State *L) {
    return dt_engine_storage(dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine);
}

/* would_replace(engine, path) -> whether writing there replaces a file, and is no stream. Raises if it would fail. */
static int would_replace(lua_State *L) {
    const dt_storage *storage = check_storage(L);
    size_t size;
    const char *path = luaL_checklstring(L, 2, &size);
    struct stat status;
    dt_file_info info = {.is_stream = stat(path, &status) == 0 && S_ISFIFO(status.st_mode)};
    if (!info.is_stream) { /* A FIFO's reader would take the closing for the end. */
        void *file;
        dt_error error;
        dt_status opened = storage->open(storage->context, path, size, DT_OPEN_REPLACE, &file, &info, &error);
        if (dt_lua_check(L, opened, &error) == DT_OK) storage->close(storage->context, file);
    }
    lua_pushboolean(L, !info.is_stream);
    return 1;
}

static bool is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The last name of a path, or NULL if its folder is not there. */
static const char *find_folder(lua_State *L, const char *path, struct stat *folder) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    lua_pushlstring(L, path, (size_t)(name - path));
    return stat(slash ? lua_tostring(L, -1) : ".", folder) == 0 ? name : NULL;
}

/* is_same_file(path, path) -> whether both lead to one file, or to one name that nothing has yet */
static int is_same_file(lua_State *L) {
    const char *first = luaL_checkstring(L, 1), *second = luaL_checkstring(L, 2);
    struct stat a, b;
    if (stat(first, &a) == 0) {
        lua_pushboolean(L, stat(second, &b) == 0 && is_same(&a, &b));
    } else {
        first = find_folder(L, first, &a);
        second = find_folder(L, second, &b);
        lua_pushboolean(L, first && second && strcmp(first, second) == 0 && is_same(&a, &b));
    }
    return 1;
}

static dt_status stop_at_file(void *wanted, const char *path, size_t size) {
    char terminated[4096];
    struct stat status;
    snprintf(terminated, sizeof terminated, "%.*s", (int)size, path);
    return stat(terminated, &status) == 0 && is_same(&status, wanted) ? DT_CANCELLED : DT_OK;
}

/* glob_has_file(engine, pattern, path) -> whether the file is among those that `read` would find */
static int glob_has_file(lua_State *L) {
    const dt_storage *storage = check_storage(L);
    size_t size;
    const char *pattern = luaL_checklstring(L, 2, &size);
    struct stat wanted;
    dt_error error;
    lua_pushboolean(L,
                    stat(luaL_checkstring(L, 3), &wanted) == 0 &&
                        storage->list(storage->context, pattern, size, stop_at_file, &wanted, &error) == DT_CANCELLED);
    return 1;
}

/* file_size(path) -> bytes, which are 0 if it is not there */
static int file_size(lua_State *L) {
    struct stat status;
    lua_pushnumber(L, stat(luaL_checkstring(L, 1), &status) == 0 ? (lua_Number)status.st_size : 0);
    return 1;
}

const luaL_Reg dt_lua_file_functions[] = {
    {"would_replace", would_replace},
    {"is_same_file", is_same_file},
    {"glob_has_file", glob_has_file},
    {"file_size", file_size},
    {NULL, NULL},
};
