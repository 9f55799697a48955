/* job.c: jobs. A job's own failure is returned and not raised, since the package keeps it for `result`. */
#include "numbers.h"

static dt_job *check_job(lua_State *L) { return dt_lua_check_box(L, 1, DT_LUA_JOB)->job; }

static uint32_t check_milliseconds_as_us(lua_State *L, int index) {
    double us = luaL_checknumber(L, index) * 1000;
    return us >= UINT32_MAX ? UINT32_MAX : us > 0 ? (uint32_t)us : 0;
}

static int push_report(lua_State *L, dt_status (*report)(dt_job *, const char **, size_t *, dt_error *)) {
    const char *text;
    size_t size;
    dt_error error;
    if (dt_lua_check(L, report(check_job(L), &text, &size, &error), &error) == DT_AGAIN) return 0;
    lua_pushlstring(L, text, size);
    return 1;
}

/* job(engine, dataset, options) */
static int job_new(lua_State *L) {
    dt_engine *engine = dt_lua_check_box(L, 1, DT_LUA_ENGINE)->engine;
    dt_dataset *dataset = dt_lua_check_box(L, 2, DT_LUA_DATASET)->dataset;
    const dt_options *options = dt_lua_check_box(L, 3, DT_LUA_OPTIONS)->options;
    dt_error error;
    dt_lua_check(L, dt_job_new(engine, dataset, options, &dt_lua_new_box(L, DT_LUA_JOB)->job, &error), &error);
    return 1;
}

/* step(job, ms) -> why, failure? */
static int job_step(lua_State *L) {
    static const char *const reasons[] = {[DT_STEP_MORE] = "more",
                                          [DT_STEP_INPUT] = "input",
                                          [DT_STEP_OUTPUT] = "output",
                                          [DT_STEP_ENDED] = "done",
                                          [DT_STEP_QUEUED] = "queued"};
    dt_job *job = check_job(L);
    int32_t why = DT_STEP_ENDED;
    dt_error error;
    dt_status status = dt_job_step(job, check_milliseconds_as_us(L, 2), &why, &error);
    lua_pushstring(L, reasons[why]);
    if (status >= 0) return 1;
    dt_lua_push_error(L, &error);
    return 2;
}

/* choose(list of jobs) -> the position of the one whose turn it is */
static int job_choose(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    dt_job *pair[2] = {NULL, NULL};
    int chosen = 1;
    for (int i = 1; i <= (int)lua_rawlen(L, 1); i++) {
        lua_rawgeti(L, 1, i);
        pair[1] = dt_lua_check_box(L, -1, DT_LUA_JOB)->job;
        lua_pop(L, 1);
        if (dt_job_choose(pair, 2) == 0) continue;
        pair[0] = pair[1];
        chosen = i;
    }
    lua_pushinteger(L, chosen);
    return 1;
}

/* poll(job) -> batch, row count | nil, "again" | "done" | "restarted" | "failed" */
static int job_poll(lua_State *L) {
    dt_job *job = check_job(L);
    dt_lua_box *box = dt_lua_new_box(L, DT_LUA_BATCH);
    dt_status status = dt_job_poll(job, &box->batch, NULL);
    if (status == DT_OK) {
        lua_pushinteger(L, dt_batch_row_count(box->batch));
    } else {
        lua_pushnil(L);
        lua_pushstring(L, status < 0 ? "failed" : dt_status_name(status));
    }
    return 2;
}

/* sleep(job, ms) -> false when only the host can unblock the job */
static int job_sleep(lua_State *L) {
    lua_pushboolean(L, dt_job_sleep(check_job(L), check_milliseconds_as_us(L, 2)));
    return 1;
}

/* next_request(job) -> a dovetail.Request | nothing */
static int job_next_request(lua_State *L) {
    dt_job *job = check_job(L);
    dt_lua_box *rows = dt_lua_new_box(L, DT_LUA_BATCH);
    dt_request request = {.struct_size = sizeof request};
    if (dt_job_next_request(job, &request) != DT_OK) return 0;
    rows->batch = request.rows;
    lua_createtable(L, 0, 8);
    dt_lua_set_integer(L, "id", (int64_t)request.id);
    dt_lua_set_integer(L, "handle", request.handle);
    if (request.kind == DT_REQUEST_STRATEGY) {
        push_report(L, dt_job_question);
        lua_setfield(L, -2, "question");
        return 1;
    }
    if (request.kind == DT_REQUEST_INPUT) {
        dt_lua_set_integer(L, "offset", (int64_t)request.offset);
        return 1;
    }
    dt_lua_set_integer(L, "call", (int64_t)request.call->id);
    dt_lua_set_integer(L, "partition", request.call->partition);
    dt_lua_set_integer(L, "key_count", request.call->key_count);
    lua_pushlstring(L, request.call->schema, request.call->schema_size);
    lua_setfield(L, -2, "schema");
    if (!request.rows) return 1;
    dt_lua_set_integer(L, "row_count", dt_batch_row_count(request.rows));
    lua_pushvalue(L, -2);
    lua_setfield(L, -2, "rows");
    return 1;
}

/* ask_for_rows(job, id, input) */
static int job_ask_for_rows(lua_State *L) {
    dt_job_ask_for_rows(check_job(L), (uint64_t)luaL_checkinteger(L, 2), (uint32_t)luaL_checkinteger(L, 3));
    return 0;
}

/* answer(job, id, batch?) */
static int job_answer(lua_State *L) {
    dt_job *job = check_job(L);
    uint64_t id = (uint64_t)luaL_checkinteger(L, 2);
    dt_batch *batch = NULL;
    if (!lua_isnoneornil(L, 3)) {
        dt_lua_box *box = dt_lua_check_box(L, 3, DT_LUA_BATCH);
        batch = box->batch;
        box->batch = NULL;
    }
    dt_error error;
    dt_lua_check(L, dt_job_answer(job, id, batch, &error), &error);
    return 0;
}

/* decide(job, mode, reason?) */
static int job_decide(lua_State *L) {
    size_t mode_size, reason_size;
    const char *mode = luaL_checklstring(L, 2, &mode_size), *reason = luaL_optlstring(L, 3, "", &reason_size);
    dt_error error;
    dt_lua_check(L, dt_job_decide(check_job(L), mode, mode_size, reason, reason_size, &error), &error);
    return 0;
}

static int job_cancel(lua_State *L) {
    dt_job_cancel(check_job(L));
    return 0;
}

/* fail(job, message) */
static int job_fail(lua_State *L) {
    size_t size;
    const char *message = luaL_checklstring(L, 2, &size);
    dt_job_fail(check_job(L), message, size);
    return 0;
}

/* lose_block(job, exchange, producer) -> whether there was one */
static int job_lose_block(lua_State *L) {
    uint32_t exchange = (uint32_t)luaL_checkinteger(L, 2), producer = (uint32_t)luaL_checkinteger(L, 3);
    lua_pushboolean(L, dt_job_lose_block(check_job(L), exchange, producer));
    return 1;
}

static int job_progress(lua_State *L) {
    lua_pushnumber(L, dt_job_progress(check_job(L)));
    return 1;
}

static int job_status(lua_State *L) { return push_report(L, dt_job_status); }
static int job_explain(lua_State *L) { return push_report(L, dt_job_explain); }
static int job_trace(lua_State *L) { return push_report(L, dt_job_trace); }

const luaL_Reg dt_lua_job_functions[] = {
    {"job", job_new},       {"step", job_step},
    {"choose", job_choose}, {"poll", job_poll},
    {"sleep", job_sleep},   {"next_request", job_next_request},
    {"answer", job_answer}, {"ask_for_rows", job_ask_for_rows},
    {"decide", job_decide}, {"cancel", job_cancel},
    {"fail", job_fail},     {"progress", job_progress},
    {"status", job_status}, {"explain", job_explain},
    {"trace", job_trace},   {"lose_block", job_lose_block},
    {NULL, NULL},
};
