/* dispatch.c: the registry of dispatcher factories, and the life of the one that is chosen. */
#include "sched/dispatch.h"

#define HOST_NAME "host"

typedef struct dt_named_factory {
    dt_slice name;
    dt_dispatcher_factory make;
    void *context;
    struct dt_named_factory *next;
} dt_named_factory;

/* The link to the factory of that name, or the empty one at the end. */
static dt_named_factory **find_factory(dt_dispatchers *dispatchers, dt_slice name) {
    dt_named_factory **link = &dispatchers->factories;
    while (*link && !dt_slice_equals((*link)->name, name)) link = &(*link)->next;
    return link;
}

dt_status dt_dispatchers_register(dt_dispatchers *dispatchers, dt_slice name, dt_dispatcher_factory make, void *context,
                                  dt_error *error) {
    if (!name.size || !make) return dt_fail(error, DT_MISUSE, "a dispatcher needs a name and a factory");
    dt_named_factory **link = find_factory(dispatchers, name);
    if (*link || dt_slice_is(name, HOST_NAME)) {
        return dt_fail(error, DT_MISUSE, "this engine has a dispatcher named %s already", dt_quote(name).text);
    }
    name = dt_arena_copy(&dispatchers->arena, name);
    *link = name.data ? dt_arena_alloc(&dispatchers->arena, 1, sizeof **link) : NULL;
    if (!*link) return dt_fail_memory(dispatchers->arena.memory, error);
    **link = (dt_named_factory){name, make, context, NULL};
    return DT_OK;
}

static void free_dispatcher(dt_dispatchers *dispatchers) {
    dt_dispatcher made = dispatchers->made;
    dispatchers->made = (dt_dispatcher){0};
    if (made.free) made.free(made.context);
}

dt_status dt_dispatchers_reconsider(dt_dispatchers *dispatchers, const dt_options *changes, dt_error *error) {
    for (const dt_option *option = dt_options_first(changes, NULL); option; option = option->next) {
        if (strncmp(option->key.data, "udf.", 4) != 0) continue;
        if (dispatchers->user_count) {
            return dt_fail(error, DT_BAD_OPTION, "engine: %s cannot change while a job calls functions; end it first",
                           dt_quote(option->key).text);
        }
        free_dispatcher(dispatchers);
    }
    return DT_OK;
}

bool dt_dispatchers_wait(dt_dispatchers *dispatchers, uint32_t timeout_us) {
    if (!dispatchers->made.wait) return false;
    dispatchers->made.wait(dispatchers->made.context, timeout_us);
    return true;
}

void dt_dispatchers_clear(dt_dispatchers *dispatchers) {
    free_dispatcher(dispatchers);
    dt_arena_clear(&dispatchers->arena);
}

static dt_status fail_choice(const dt_dispatchers *dispatchers, const char *verb, dt_slice name, dt_error *error) {
    if (name.size) {
        dt_fail(error, DT_BAD_OPTION, "%s: `udf.dispatcher` is %s, and there is no such dispatcher", verb,
                dt_quote(name).text);
    } else {
        dt_fail(error, DT_BAD_OPTION, "%s: nothing can run its function, since `udf.dispatcher` is not set", verb);
    }
    dt_error_append(error, "; the engine has \"" HOST_NAME "\"");
    for (const dt_named_factory *known = dispatchers->factories; known; known = known->next) {
        dt_error_append(error, ", %s", dt_quote(known->name).text);
    }
    return DT_BAD_OPTION;
}

static dt_status make_dispatcher(dt_dispatchers *dispatchers, const dt_named_factory *factory, dt_error *error) {
    int32_t is_worker = dt_options_choice(dispatchers->options, "udf.role", DT_ROLE_CHOICES, 0);
    dt_dispatcher made = {.struct_size = sizeof made};
    dt_error failure = {0};
    dt_status status =
        factory->make(factory->context, dispatchers->engine, dispatchers->options, is_worker, &made, &failure);
    if (status == DT_OK) {
        dispatchers->made = made;
        if (made.start && made.submit && made.poll && made.end) return DT_OK;
        free_dispatcher(dispatchers);
        status = dt_fail(&failure, DT_MISUSE, "its factory must set start, submit, poll and end");
    }
    return dt_fail(error, status < 0 ? status : DT_MISUSE, "`udf.dispatcher` %s: %s", dt_quote(factory->name).text,
                   failure.message);
}

dt_status dt_dispatcher_borrow(dt_context *context, const char *verb, dt_dispatcher *out) {
    dt_dispatchers *dispatchers = context->dispatchers;
    dt_slice name = dt_options_text(dispatchers->options, "udf.dispatcher", "");
    bool is_host = dt_slice_is(name, HOST_NAME);
    if (!is_host && !dispatchers->made.start) {
        const dt_named_factory *factory = *find_factory(dispatchers, name);
        dt_status status = factory ? make_dispatcher(dispatchers, factory, context->error)
                                   : fail_choice(dispatchers, verb, name, context->error);
        if (status != DT_OK) return status;
    }
    *out = is_host ? dt_host_dispatcher(context) : dispatchers->made;
    dispatchers->user_count++;
    return DT_OK;
}

void dt_dispatcher_return(dt_context *context) { context->dispatchers->user_count--; }
