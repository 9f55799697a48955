/* feed.c: a source over a host's batches, whose columns may differ from one to the next. */
#include "ops/source/feed.h"

#include "column/conversion.h"
#include "column/declaration.h"

/* ---- Learning the columns ---- */

/* Floats are left out of a decimal, where few would fit. */
static bool holds(dt_type wide, dt_type narrow) {
    if (!dt_type_is_decimal(wide) || narrow == DT_NULL) return dt_host_type_takes(wide, narrow);
    return narrow != DT_FLOAT64 && dt_host_type_takes(wide, narrow) && dt_type_width(narrow) <= dt_type_width(wide);
}

/* Widens `known` for one column of a batch. */
static dt_status learn_column(dt_feed *feed, dt_field field) {
    dt_context *context = feed->source.context;
    uint32_t position = dt_schema_find(&feed->known, field.name);
    if (position == DT_NO_COLUMN) {
        if (!feed->open) {
            return dt_fail(context->error, DT_BAD_DATA, "column %s is not in the schema option",
                           dt_quote(field.name).text);
        }
        field.name = dt_arena_copy(&feed->arena, field.name);
        if (!field.name.data || !dt_schema_add(&feed->known, &feed->arena, field)) {
            return dt_fail_memory(context->memory, context->error);
        }
        return DT_OK;
    }
    dt_type *type = &feed->known.fields[position].type;
    if (holds(*type, field.type)) return DT_OK;
    dt_type wider[3];
    uint32_t count = position < feed->declared_count ? 0 : dt_host_wider_types(*type, field.type, wider);
    for (uint32_t i = 0; i < count; i++) {
        if (!holds(wider[i], *type) || !holds(wider[i], field.type)) continue;
        *type = wider[i];
        return DT_OK;
    }
    return dt_fail(context->error, DT_BAD_DATA, "column %s: cannot take %s values as %s; check the schema option",
                   dt_quote(field.name).text, dt_spell_type(field.type).text, dt_spell_type(*type).text);
}

static bool learn(dt_feed *feed, const dt_batch *batch) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (learn_column(feed, batch->schema->fields[i]) != DT_OK) return false;
    }
    return true;
}

/* Fails unless every column of the batch has a place in the schema of this attempt. */
static dt_poll check_columns(dt_feed *feed, const dt_batch *batch) {
    const dt_schema *schema = &feed->source.schema;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        dt_field field = batch->schema->fields[i];
        uint32_t position = dt_schema_find(schema, field.name);
        dt_type type = position == DT_NO_COLUMN ? DT_NULL : schema->fields[position].type;
        if (holds(type, field.type)) continue;
        if (!learn(feed, batch)) return DT_POLL_FAILED;
        feed->outgrown = true;
        return dt_poll_fail(feed->source.context, feed->source.repeatable ? DT_TYPES_CHANGED : DT_BAD_DATA,
                            "%s: column %s has %s values, but had %s in the first rows, which set the types; "
                            "declare it as %s in the schema option",
                            feed->methods->name, dt_quote(field.name).text, dt_spell_type(field.type).text,
                            type == DT_NULL ? "none" : dt_spell_type(type).text, dt_spell_type(field.type).text);
    }
    return DT_POLL_READY;
}

static dt_poll fetch(dt_feed *feed, dt_feed_cursor *cursor, dt_fuel *fuel, dt_batch **out) {
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = feed->methods->fetch(feed, cursor, fuel, out);
        if (poll != DT_POLL_READY) return poll;
        uint64_t columns = (*out)->column_count;
        dt_burn(fuel, 500 + columns * (columns * 4 + (*out)->row_count));
        cursor->offset += (*out)->row_count;
        if ((*out)->row_count) return DT_POLL_READY;
        bool fits = cursor != &feed->survey || learn(feed, *out); /* A batch with no rows still tells its columns. */
        dt_batch_free(*out);
        *out = NULL;
        if (!fits) return DT_POLL_FAILED;
    }
    return DT_POLL_YIELD;
}

/* Learns from the first batch, or from all of them. */
static dt_poll survey(dt_feed *feed, bool all, dt_fuel *fuel) {
    while (!feed->survey_ended && (all || feed->survey.offset == 0)) {
        dt_batch *batch = NULL;
        dt_poll poll = fetch(feed, &feed->survey, fuel, &batch);
        feed->survey_ended = poll == DT_POLL_DONE;
        if (poll != DT_POLL_READY) return feed->survey_ended ? DT_POLL_READY : poll;
        bool learnt = learn(feed, batch);
        if (feed->survey.offset == batch->row_count) {
            feed->first = batch;
        } else {
            dt_batch_free(batch);
        }
        if (!learnt) return DT_POLL_FAILED;
    }
    return DT_POLL_READY;
}

static void expect_rows(dt_source *source, uint64_t count) {
    source->total = count;
    source->value_count = count * source->schema.count + 1;
}

static dt_poll feed_describe(dt_source *source, bool can_restart, dt_fuel *fuel) {
    dt_feed *feed = (dt_feed *)source;
    if (!feed->parsed) {
        dt_error *error = source->context->error;
        if (dt_declaration_parse(feed->declaration, &feed->arena, &feed->known, &feed->open, error) != DT_OK) {
            return DT_POLL_FAILED;
        }
        feed->declared_count = feed->known.count;
        feed->parsed = true;
    }
    dt_poll poll = feed->methods->open ? feed->methods->open(feed) : DT_POLL_READY;
    if (poll == DT_POLL_READY && feed->open) {
        poll = survey(feed, source->repeatable && (feed->outgrown || !can_restart), fuel);
    }
    if (poll != DT_POLL_READY) return poll;
    dt_field *fields = dt_arena_alloc(&feed->arena, feed->known.count, sizeof *fields);
    if (!fields) return dt_poll_no_memory(source->context);
    for (uint32_t i = 0; i < feed->known.count; i++) fields[i] = feed->known.fields[i];
    source->schema = (dt_schema){fields, feed->known.count};
    if (feed->survey_ended) source->total = feed->survey.offset;
    if (feed->survey_ended || source->total) expect_rows(source, source->total);
    return DT_POLL_READY;
}

/* ---- Scanning ---- */

typedef struct feed_scan {
    dt_operator base;
    dt_feed *feed;
    dt_scan_spec spec;
    dt_feed_cursor cursor;
    dt_batch *fitted; /* Handed on in slices when it has more rows than the job's batches. */
    uint32_t next_row;
} feed_scan;

static dt_poll widen(dt_context *context, const dt_field *field, const dt_batch *batch, uint32_t position,
                     dt_vector **out) {
    uint32_t row;
    dt_status status =
        dt_host_vector_convert(batch->columns[position], batch->row_count, field->type, DT_EXACTLY, out, &row);
    if (status != DT_BAD_DATA) return status == DT_OK ? DT_POLL_READY : dt_poll_no_memory(context);
    dt_value value = dt_vector_value(batch->columns[position], row);
    return dt_poll_fail(context, DT_BAD_DATA,
                        "column %s has %s values, and %s, which that type does not hold; "
                        "declare it as text in the schema option to keep both",
                        dt_quote(field->name).text, dt_spell_type(field->type).text, dt_value_quote(&value).text);
}

static dt_poll fit_column(dt_context *context, const dt_field *field, const dt_batch *batch, dt_vector **out) {
    uint32_t position = dt_schema_find(batch->schema, field->name);
    dt_type type = position == DT_NO_COLUMN ? DT_NULL : batch->schema->fields[position].type;
    if (type == DT_NULL) {
        *out = dt_vector_new_null(context->memory, field->type);
        return *out ? DT_POLL_READY : dt_poll_no_memory(context);
    }
    if (type != field->type) return widen(context, field, batch, position, out);
    *out = dt_vector_retain(batch->columns[position]);
    return DT_POLL_READY;
}

void dt_announce_outsize_rows(dt_context *context, const dt_batch *batch) {
    if (dt_batch_bytes(batch) <= context->batch_bytes) return;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        size_t bytes = 0;
        for (uint32_t i = 0; i < batch->column_count; i++) {
            if (dt_type_is_view(batch->columns[i]->type)) bytes += batch->columns[i]->texts[row].size;
        }
        if (bytes > context->batch_bytes) dt_expect_row(context, bytes);
    }
}

static dt_poll fit(feed_scan *scan, const dt_batch *batch) {
    dt_context *context = scan->base.context;
    dt_poll poll = check_columns(scan->feed, batch);
    if (poll != DT_POLL_READY) return poll;
    dt_announce_outsize_rows(context, batch);
    scan->next_row = 0;
    scan->fitted = dt_batch_new(context->memory, scan->spec.column_count, batch->row_count);
    if (!scan->fitted) return dt_poll_no_memory(context);
    for (uint32_t i = 0; poll == DT_POLL_READY && i < scan->spec.column_count; i++) {
        const dt_field *field = &scan->feed->source.schema.fields[scan->spec.columns[i]];
        poll = fit_column(context, field, batch, &scan->fitted->columns[i]);
    }
    return poll;
}

static dt_poll refill(feed_scan *scan, dt_fuel *fuel) {
    dt_feed *feed = scan->feed;
    dt_batch *batch = NULL;
    if (scan->cursor.offset == 0 && feed->first) {
        batch = feed->first;
        feed->first = NULL;
        scan->cursor.offset = batch->row_count;
    } else if (feed->survey_ended && scan->cursor.offset >= feed->survey.offset) {
        return DT_POLL_DONE;
    } else {
        dt_poll poll = fetch(feed, &scan->cursor, fuel, &batch);
        if (poll == DT_POLL_DONE) expect_rows(&feed->source, feed->source.done);
        if (poll != DT_POLL_READY) return poll;
    }
    feed->source.done += batch->row_count;
    dt_poll poll = fit(scan, batch);
    dt_batch_free(batch);
    return poll;
}

static dt_poll scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    feed_scan *scan = (feed_scan *)op;
    dt_poll poll = scan->fitted ? DT_POLL_READY : refill(scan, fuel);
    if (poll != DT_POLL_READY) return poll;
    dt_batch *batch = scan->fitted;
    uint32_t first = scan->next_row;
    uint32_t count = DT_MIN(batch->row_count - first, op->context->batch_rows);
    scan->next_row += count;
    dt_burn(fuel, 200 + count);
    if (scan->next_row == batch->row_count) {
        scan->fitted = NULL;
    } else {
        batch = dt_batch_share(batch, NULL, batch->column_count);
    }
    if (!batch || (count < batch->row_count && !dt_batch_slice(batch, first, count))) {
        dt_batch_free(batch);
        return dt_poll_no_memory(op->context);
    }
    *out = batch;
    return DT_POLL_READY;
}

static void scan_clear(dt_operator *op) {
    feed_scan *scan = (feed_scan *)op;
    dt_mailbox_withdraw(op->context->mailbox, &scan->cursor.letter);
    dt_batch_free(scan->fitted);
    if (scan->feed->methods->stop) scan->feed->methods->stop(scan->feed);
}

static dt_operator *feed_start_scan(dt_source *source, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = scan_next, .clear = scan_clear, .starts_stage = true};
    feed_scan *scan = dt_operator_new(source->context, &methods, sizeof *scan, NULL, NULL);
    if (!scan) return NULL;
    scan->feed = (dt_feed *)source;
    scan->spec = *spec;
    return &scan->base;
}

static void feed_explain(const dt_source *source, dt_string *text) {
    dt_string_append_text(text, ((const dt_feed *)source)->methods->name);
}

static void feed_free(dt_source *source) {
    dt_feed *feed = (dt_feed *)source;
    dt_mailbox_withdraw(source->context->mailbox, &feed->survey.letter);
    if (feed->methods->clear) feed->methods->clear(feed);
    dt_batch_free(feed->first);
    dt_arena_clear(&feed->arena);
    dt_free(feed);
}

void *dt_feed_new(dt_context *context, const dt_feed_class *methods, size_t size, dt_slice declaration) {
    static const dt_source_class source_methods = {feed_describe, feed_start_scan, feed_explain, .free = feed_free};
    dt_feed *feed = dt_alloc_zeroed(context->memory, size);
    if (!feed) return NULL;
    feed->source = (dt_source){.methods = &source_methods, .context = context, .split_count = 1};
    feed->methods = methods;
    feed->declaration = declaration;
    feed->arena.memory = context->memory;
    return feed;
}
