/* inlet.c: the queue between a host that pushes and the job that reads.
 *
 * Rows wait in the queue, and the newest in the builder, which the job empties whenever the queue runs dry. One source
 * at a time claims the inlet. If it never scans, as when a job only describes, all is left as it was. */
#include "ops/source/inlet.h"

#include "column/builder.h"
#include "ops/source/feed.h"

enum { QUEUED_BATCHES = 4 };

struct dt_inlet {
    uint32_t references;
    dt_builder *builder;
    dt_supplier *supplier; /* Or NULL. */
    dt_batch_list queue;
    uint64_t max_queued_rows;
    size_t max_queued_bytes;
    const dt_feed *reader;
    uint64_t rows_taken;
    bool finished;    /* The host has no more. */
    bool closed;      /* The job wants no more. */
    dt_error failure; /* The host's, unless its code is DT_OK. */
    size_t declaration_size;
    char declaration[];
};

dt_status dt_inlet_create(dt_memory *memory, const dt_options *options, uint32_t max_rows, size_t max_bytes,
                          dt_inlet **out, dt_error *error) {
    static const dt_option_rule rules[] = {{.key = "schema", .kind = DT_OPTION_TEXT}, {0}};
    *out = NULL;
    dt_status status = dt_options_check(options, (const dt_option_rule *const[]){rules, NULL}, "inlet", error);
    if (status != DT_OK) return status;
    dt_slice declaration = dt_options_text(options, "schema", "");
    dt_inlet *inlet = dt_alloc_zeroed(memory, sizeof *inlet + declaration.size);
    if (!inlet) return dt_fail_memory(memory, error);
    inlet->references = 1;
    inlet->max_queued_rows = (uint64_t)max_rows * QUEUED_BATCHES;
    inlet->max_queued_bytes = max_bytes * QUEUED_BATCHES;
    inlet->declaration_size = declaration.size;
    memcpy(inlet->declaration, declaration.data, declaration.size);
    status = dt_builder_create(memory, declaration, max_rows, max_bytes, &inlet->builder, error);
    if (status != DT_OK) {
        dt_inlet_release(inlet);
        return status;
    }
    *out = inlet;
    return DT_OK;
}

dt_inlet *dt_inlet_retain(dt_inlet *inlet) {
    if (inlet) inlet->references++;
    return inlet;
}

void dt_inlet_release(dt_inlet *inlet) {
    if (!inlet || --inlet->references) return;
    if (inlet->supplier) inlet->supplier->free(inlet->supplier);
    dt_builder_free(inlet->builder);
    dt_batch_list_clear(&inlet->queue);
    dt_free(inlet);
}

void dt_inlet_set_supplier(dt_inlet *inlet, dt_supplier *supplier) { inlet->supplier = supplier; }

/* ---- The host's side ---- */

static dt_status flush_builder(dt_inlet *inlet, dt_error *error) {
    if (!dt_builder_row_count(inlet->builder)) return DT_OK;
    dt_batch *batch;
    dt_status status = dt_builder_take(inlet->builder, &batch, error);
    if (status == DT_OK) dt_batch_list_push(&inlet->queue, batch);
    return status;
}

static dt_status check_open(const dt_inlet *inlet, dt_error *error) {
    if (!inlet) return dt_fail(error, DT_MISUSE, "there is no inlet");
    if (inlet->finished) return dt_fail(error, DT_MISUSE, "cannot push to an inlet after it has finished or failed");
    return inlet->closed ? DT_DONE : DT_OK;
}

/* Queues the builder's rows, so that what comes next follows them. */
static dt_status make_way(dt_inlet *inlet, dt_error *error) {
    if (inlet->queue.rows >= inlet->max_queued_rows || inlet->queue.bytes >= inlet->max_queued_bytes) return DT_AGAIN;
    return flush_builder(inlet, error);
}

dt_status dt_inlet_push(dt_inlet *inlet, dt_batch *batch, dt_error *error) {
    if (!batch) return dt_fail(error, DT_MISUSE, "dt_inlet_push needs a batch");
    dt_status status = check_open(inlet, error);
    if (status == DT_OK && batch->memory != dt_builder_memory(inlet->builder)) {
        return dt_fail(error, DT_MISUSE, "an inlet takes only batches that were made on its own engine");
    }
    if (status == DT_OK) status = make_way(inlet, error);
    if (status == DT_OK) dt_batch_list_push(&inlet->queue, batch);
    return status;
}

dt_status dt_inlet_next_row(dt_inlet *inlet, dt_builder **builder, dt_error *error) {
    *builder = NULL;
    if (!inlet) return check_open(inlet, error);
    dt_builder_drop_row(inlet->builder);
    dt_status status = check_open(inlet, error);
    if (status == DT_OK && dt_builder_is_full(inlet->builder)) status = make_way(inlet, error);
    *builder = status == DT_OK ? inlet->builder : NULL;
    return status;
}

void dt_inlet_finish(dt_inlet *inlet) {
    if (inlet) inlet->finished = true;
}

void dt_inlet_fail(dt_inlet *inlet, const char *message, size_t message_size) {
    if (!inlet || inlet->finished) return;
    inlet->finished = true;
    dt_fail(&inlet->failure, DT_HOST_ERROR, "%.*s", DT_SLICE_ARGS(dt_slice_from_host(message, message_size)));
}

void dt_inlet_free(dt_inlet *inlet) {
    dt_inlet_fail(inlet, "the inlet was freed before it was finished", SIZE_MAX);
    dt_inlet_release(inlet);
}

/* ---- The job's side ---- */

typedef struct inlet_source {
    dt_feed feed;
    dt_inlet *inlet;
} inlet_source;

static dt_inlet *inlet_of(dt_feed *feed) { return ((inlet_source *)feed)->inlet; }

static dt_poll fail_second_read(dt_feed *feed) {
    return dt_poll_fail(feed->source.context, DT_MISUSE,
                        "an inlet can be read only once; make a new one, or collect its rows and use those");
}

static dt_poll claim(dt_feed *feed) {
    dt_inlet *inlet = inlet_of(feed);
    if (feed->source.context->memory != dt_builder_memory(inlet->builder)) {
        return dt_poll_fail(feed->source.context, DT_MISUSE, "an inlet can be read only on the engine that made it");
    }
    if (inlet->closed || (inlet->reader && inlet->reader != feed)) return fail_second_read(feed);
    inlet->reader = feed;
    return DT_POLL_READY;
}

static dt_poll take_batch(dt_feed *feed, dt_feed_cursor *cursor, dt_fuel *fuel, dt_batch **out) {
    dt_inlet *inlet = inlet_of(feed);
    dt_context *context = feed->source.context;
    if (inlet->closed || cursor->offset != inlet->rows_taken) return fail_second_read(feed);
    if (inlet->failure.code != DT_OK) return dt_poll_fail(context, DT_HOST_ERROR, "%s", inlet->failure.message);
    if (!inlet->queue.first && flush_builder(inlet, context->error) != DT_OK) return DT_POLL_FAILED;
    *out = dt_batch_list_pop(&inlet->queue);
    if (!*out && inlet->supplier) {
        dt_status status = inlet->supplier->next(inlet->supplier, context, fuel, out);
        if (status == DT_AGAIN) return DT_POLL_YIELD;
        inlet->closed = status < DT_OK;
        if (status != DT_OK) return status == DT_DONE ? DT_POLL_DONE : DT_POLL_FAILED;
    }
    if (!*out) return inlet->finished ? DT_POLL_DONE : DT_POLL_WAIT_HOST_INPUT;
    inlet->rows_taken += (*out)->row_count;
    return DT_POLL_READY;
}

static void close_inlet(dt_feed *feed) {
    inlet_of(feed)->closed = true;
    dt_batch_list_clear(&inlet_of(feed)->queue);
}

static void give_up_claim(dt_feed *feed) {
    dt_inlet *inlet = inlet_of(feed);
    if (inlet->reader == feed) inlet->reader = NULL;
    if (feed->first && !inlet->closed) {
        dt_batch_list restored = {0};
        dt_batch_list_push(&restored, feed->first);
        dt_batch_list_splice(&restored, &inlet->queue);
        inlet->queue = restored;
        inlet->rows_taken = 0;
        feed->first = NULL;
    }
    dt_inlet_release(inlet);
}

dt_source *dt_inlet_source_new(dt_context *context, dt_inlet *inlet) {
    static const dt_feed_class methods = {"an inlet", claim, take_batch, close_inlet, give_up_claim};
    dt_slice declaration = {inlet->declaration, inlet->declaration_size};
    inlet_source *source = dt_feed_new(context, &methods, sizeof *source, declaration);
    if (!source) return NULL;
    source->inlet = dt_inlet_retain(inlet);
    return &source->feed.source;
}
