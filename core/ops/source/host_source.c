/* host_source.c: a feed that asks the host for each batch. A request carries its offset, so the host of a repeatable
 * one keeps no state between passes. */
#include "ops/source/host_source.h"

#include "ops/source/feed.h"

const dt_option_rule dt_host_rules[] = {
    {.key = "handle", .kind = DT_OPTION_INT, .min = INT64_MIN, .max = INT64_MAX},
    {.key = "schema", .kind = DT_OPTION_TEXT},
    {.key = "repeatable", .kind = DT_OPTION_BOOL},
    {.key = "count", .kind = DT_OPTION_INT, .max = INT64_MAX},
    {0},
};

typedef struct host_source {
    dt_feed feed;
    int64_t handle;
} host_source;

static dt_poll ask_host(dt_feed *feed, dt_feed_cursor *cursor, dt_fuel *fuel, dt_batch **out) {
    (void)fuel;
    if (cursor->letter.state == DT_LETTER_IDLE) {
        cursor->letter.request = (dt_request){.struct_size = sizeof(dt_request),
                                              .kind = DT_REQUEST_INPUT,
                                              .handle = ((host_source *)feed)->handle,
                                              .offset = cursor->offset};
    }
    return dt_mailbox_ask(feed->source.context->mailbox, &cursor->letter, out);
}

dt_source *dt_host_source_new(dt_context *context, const dt_options *arguments) {
    static const dt_feed_class methods = {.name = "the host's rows", .fetch = ask_host};
    host_source *host = dt_feed_new(context, &methods, sizeof *host, dt_options_text(arguments, "schema", ""));
    if (!host) return NULL;
    host->handle = dt_options_int(arguments, "handle", 0);
    host->feed.source.repeatable = dt_options_bool(arguments, "repeatable", false);
    host->feed.source.total = (uint64_t)dt_options_int(arguments, "count", 0);
    return &host->feed.source;
}
