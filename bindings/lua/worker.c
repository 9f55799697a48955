/* worker.c: a worker process's end of the messages. Its descriptors block, since it has nothing else to do. */
#define _POSIX_C_SOURCE 200809L

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "dispatchers/message.h"
#include "numbers.h"

/* take_standard_streams() -> the descriptors to receive from and to send to.
 * From now on a function reads nothing from standard input, and what it prints goes to standard error. */
static int take_standard_streams(lua_State *L) {
    int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (input < 0 || output < 0 || !freopen("/dev/null", "r", stdin)) return luaL_error(L, "a worker needs its pipes");
    if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ); /* A worker is killed, and so has no chance to flush. */
    lua_pushinteger(L, input);
    lua_pushinteger(L, output);
    return 2;
}

/* receive(engine, descriptor) -> a dovetail.Message | nothing once the driver has gone */
static int receive(lua_State *L) {
    dt_transfer transfer = {.engine = dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine};
    int descriptor = (int)luaL_checkinteger(L, 2);
    dt_lua_box *rows = dt_lua_new_box(L, DT_LUA_BATCH);
    dt_error error;
    dt_status status = DT_OK;
    while (status == DT_OK || status == DT_AGAIN)
        status = dt_transfer_receive(&transfer, descriptor, UINT32_MAX, &error);
    rows->batch = transfer.batch;
    transfer.batch = NULL;
    dt_header header = transfer.header;
    lua_createtable(L, 0, 8);
    if (status == DT_DONE) lua_pushlstring(L, transfer.text, transfer.size);
    dt_transfer_clear(&transfer);
    if (status == DT_IO_ERROR) return 0;
    dt_lua_check(L, status, &error);

    lua_setfield(L, -2, "text");
    lua_pushlstring(L, (const char *)&header.kind, 1);
    lua_setfield(L, -2, "kind");
    dt_lua_set_integer(L, "call", (int64_t)header.call);
    dt_lua_set_integer(L, "shape", header.shape);
    dt_lua_set_integer(L, "slot", header.slot);
    dt_lua_set_integer(L, "partition", header.partition);
    dt_lua_set_integer(L, "key_count", header.key_count);
    if (!rows->batch) return 1;
    dt_lua_set_integer(L, "row_count", dt_batch_row_count(rows->batch));
    lua_pushvalue(L, -2);
    lua_setfield(L, -2, "rows");
    return 1;
}

/* reply(engine, descriptor, call, kind, batch?, input?, text?): does nothing once the driver has gone. */
static int reply(lua_State *L) {
    dt_transfer transfer = {.engine = dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine};
    int descriptor = (int)luaL_checkinteger(L, 2);
    dt_header header = {.call = (uint64_t)luaL_checkinteger(L, 3),
                        .kind = (uint8_t)luaL_checkstring(L, 4)[0],
                        .input = (uint32_t)luaL_optinteger(L, 6, 0)};
    const dt_batch *batch = lua_isnoneornil(L, 5) ? NULL : dt_lua_check_box(L, 5, DT_LUA_BATCH)->batch;
    size_t size;
    const char *text = luaL_optlstring(L, 7, "", &size);
    dt_error error = {DT_NO_MEMORY, "no memory left for a reply"};
    dt_status status = dt_transfer_add(&transfer, header, text, size, batch) ? DT_OK : DT_NO_MEMORY;
    while (status == DT_OK || status == DT_AGAIN) status = dt_transfer_send(&transfer, descriptor, &error);
    dt_transfer_clear(&transfer);
    if (status != DT_IO_ERROR) dt_lua_check(L, status, &error);
    return 0;
}

const luaL_Reg dt_lua_worker_functions[] = {
    {"take_standard_streams", take_standard_streams},
    {"receive", receive},
    {"reply", reply},
    {NULL, NULL},
};
