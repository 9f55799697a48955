/* reading.h: reads files as a job would, attempt by attempt, and spells the table so that tests can compare text. */
#ifndef DT_TESTS_FORMAT_READING_H
#define DT_TESTS_FORMAT_READING_H

#include "expr/expr.h"
#include "format/reader.h"
#include "sched/simd_detect.h"
#include "support/fixture_storage.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

typedef struct text {
    char *data;
    size_t size, capacity;
} text;

static inline void add_bytes(text *t, const char *bytes, size_t size) {
    if (t->size + size >= t->capacity) {
        t->capacity = 2 * (t->size + size) + 64;
        char *grown = realloc(t->data, t->capacity);
        if (!grown) abort();
        t->data = grown;
    }
    if (size) memcpy(t->data + t->size, bytes, size);
    t->size += size;
    t->data[t->size] = 0;
}

static inline void add_text(text *t, const char *more) { add_bytes(t, more, strlen(more)); }

DT_PRINTF(2, 3) static inline void add_format(text *t, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    add_text(t, line);
}

static inline void add_repeated(text *t, const char *part, size_t count) {
    for (size_t i = 0; i < count; i++) add_text(t, part);
}

/* Appends one gzip member. */
static inline void add_gzipped(text *t, const char *bytes, size_t size) {
    z_stream z = {0};
    deflateInit2(&z, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    uLong room = deflateBound(&z, size);
    Bytef *packed = malloc(room);
    z.next_in = (Bytef *)bytes;
    z.avail_in = (uInt)size;
    z.next_out = packed;
    z.avail_out = (uInt)room;
    ck_assert_int_eq(deflate(&z, Z_FINISH), Z_STREAM_END);
    add_bytes(t, (const char *)packed, z.total_out);
    deflateEnd(&z);
    free(packed);
}

typedef struct reading {
    fixture *f;
    fixture_storage *storage;
    bool cannot_restart;
    uint64_t columns; /* A bit for each column to scan, or 0 for all. */
    uint64_t limit;
    uint32_t condition_count; /* Of the scan's filter: none, or one that is always true. */
    dt_source *chunks;
    /* What the last read gave: */
    text table; /* "a int64, b text\n1|x\n2|NULL", or "error: " and the message. */
    char explained[512];
    unsigned attempts;
    size_t largest_batch_bytes;
    uint32_t largest_batch_rows;
    int64_t most_fuel;
} reading;

static inline reading *reading_new(size_t memory_limit) {
    reading *r = calloc(1, sizeof *r);
    r->f = fixture_new(memory_limit);
    r->f->context.simd = dt_simd_detect();
    r->storage = fixture_add_storage(r->f);
    return r;
}

static inline void reading_free(reading *r) {
    fixture_free(r->f);
    free(r->table.data);
    free(r);
}

static inline void put_bytes(reading *r, const char *path, const char *bytes, size_t size) {
    ck_assert(dt_memory_storage_put(r->storage->files, dt_slice_of(path), (dt_slice){bytes, size}));
}

static inline void put(reading *r, const char *path, const char *content) {
    put_bytes(r, path, content, strlen(content));
}

/* Frees the text. */
static inline void put_text(reading *r, const char *path, text *content) {
    put_bytes(r, path, content->data, content->size);
    free(content->data);
    *content = (text){0};
}

/* From "path=a.csv&types.zip=text". */
static inline dt_options *options_from(const char *spelled) {
    dt_options *options = dt_options_new(NULL), *types = NULL;
    for (const char *at = spelled; *at;) {
        const char *value = strchr(at, '=') + 1, *end = value + strcspn(value, "&");
        bool is_type = strncmp(at, "types.", 6) == 0;
        if (is_type && !types) types = dt_options_add_group(options, "types", SIZE_MAX);
        at += is_type ? 6 : 0;
        dt_options_add_text(is_type ? types : options, at, (size_t)(value - 1 - at), value, (size_t)(end - value));
        at = end + (*end == '&');
    }
    return options;
}

static inline bool goes_on(reading *r, dt_poll poll, const dt_fuel *fuel) {
    r->most_fuel = DT_MAX(r->most_fuel, DT_QUANTUM_FUEL - fuel->left);
    return poll != DT_POLL_READY && poll != DT_POLL_DONE && poll != DT_POLL_FAILED;
}

static inline dt_poll describe(reading *r, dt_source *source) {
    for (;;) {
        dt_fuel fuel = {DT_QUANTUM_FUEL};
        dt_poll poll = source->methods->describe(source, !r->cannot_restart, &fuel);
        if (!goes_on(r, poll, &fuel)) return poll;
    }
}

static inline dt_poll next_batch(reading *r, dt_operator *scan, dt_batch **batch) {
    for (;;) {
        dt_fuel fuel = {DT_QUANTUM_FUEL};
        dt_poll poll = dt_pull(scan, &fuel, batch);
        if (!goes_on(r, poll, &fuel)) return poll;
    }
}

/* Frees the batch. */
static inline bool spell_batch(reading *r, dt_batch *batch) {
    r->largest_batch_bytes = DT_MAX(r->largest_batch_bytes, dt_batch_bytes(batch));
    r->largest_batch_rows = DT_MAX(r->largest_batch_rows, batch->row_count);
    bool is_flat = dt_batch_flatten(batch);
    for (uint32_t row = 0; is_flat && row < batch->row_count; row++) {
        add_text(&r->table, "\n");
        for (uint32_t column = 0; column < batch->column_count; column++) {
            char scratch[64];
            const dt_vector *vector = batch->columns[column];
            dt_value value = dt_vector_value(vector, row);
            dt_slice spelled = value.is_null ? dt_slice_of("NULL") : (dt_slice){scratch, 0};
            if (!value.is_null && !dt_type_is_nested(value.type)) spelled = dt_value_spell(&value, scratch);
            if (!value.is_null && dt_type_is_nested(value.type)) {
                size_t size = dt_value_write_json(&value, scratch, sizeof scratch);
                spelled.size = size <= sizeof scratch ? size : 0;
            }
            if (column) add_text(&r->table, "|");
            add_bytes(&r->table, spelled.data, spelled.size);
        }
    }
    dt_batch_free(batch);
    return is_flat;
}

static inline dt_poll attempt(reading *r, dt_source *source) {
    r->attempts++;
    r->table.size = 0;
    r->f->context.repairs = (dt_repairs){0};
    add_text(&r->table, "");
    if (describe(r, source) == DT_POLL_FAILED) return DT_POLL_FAILED;
    uint32_t *columns = malloc((source->schema.count + 1) * sizeof *columns), count = 0;
    for (uint32_t i = 0; i < source->schema.count; i++) {
        if (r->columns && !(r->columns >> i & 1)) continue;
        if (count) add_text(&r->table, ", ");
        add_bytes(&r->table, source->schema.fields[i].name.data, source->schema.fields[i].name.size);
        add_format(&r->table, " %s", dt_spell_type(source->schema.fields[i].type).text);
        columns[count++] = i;
        dt_inference *inference = source->schema.fields[i].inference;
        if (dt_inference_warning(inference)) r->f->context.warn(&r->f->context, dt_inference_warning(inference));
    }
    const dt_expr *always = r->condition_count ? dt_expr_from_text(&r->f->arena, "true", NULL, 0) : NULL;
    dt_scan_spec spec = {
        0, source->split_count, columns, count, {&always, .count = r->condition_count}, .limit = r->limit};
    dt_operator *scan = source->methods->scan(source, &spec);
    dt_poll poll = scan ? DT_POLL_READY : dt_poll_no_memory(source->context);
    while (poll == DT_POLL_READY) {
        dt_batch *batch;
        poll = next_batch(r, scan, &batch);
        if (poll == DT_POLL_READY && !spell_batch(r, batch)) poll = dt_poll_no_memory(source->context);
    }
    dt_operator_free(scan);
    free(columns);
    return poll;
}

static inline const char *read_with(reading *r, const char *spelled_options) {
    dt_options *options = options_from(spelled_options);
    ck_assert_msg(dt_options_check(options, dt_read_rules, "read", &r->f->error) == DT_OK, "%s", r->f->error.message);
    dt_source *source = dt_reader_new(&r->f->context, options, r->chunks);
    r->chunks = NULL;
    r->attempts = 0;
    dt_poll poll = source ? attempt(r, source) : dt_poll_no_memory(&r->f->context);
    bool can_restart = source && source->repeatable && !r->cannot_restart;
    while (can_restart && poll == DT_POLL_FAILED && r->f->error.code == DT_TYPES_CHANGED) {
        ck_assert_uint_lt(r->attempts, 10);
        poll = attempt(r, source);
    }
    if (!source || poll == DT_POLL_FAILED) {
        r->table.size = 0;
        add_text(&r->table, "error: ");
        add_text(&r->table, r->f->error.message);
    } else {
        dt_string explained = {.memory = r->f->context.memory};
        source->methods->explain(source, &explained);
        snprintf(r->explained, sizeof r->explained, "%.*s", DT_SLICE_ARGS(dt_string_slice(&explained)));
        dt_string_clear(&explained);
    }
    if (source) source->methods->free(source);
    dt_options_free(options);
    return r->table.data;
}

#define assert_contains(whole, part) ck_assert_msg(strstr(whole, part), "\"%s\" is not in: %.600s", part, whole)

/* Unlike Check's own comparison, this copes with megabytes. */
static inline void assert_same_text(const char *got, const char *expected) {
    size_t at = 0;
    while (got[at] && got[at] == expected[at]) at++;
    size_t from = at - DT_MIN(at, (size_t)80);
    ck_assert_msg(got[at] == expected[at], "at byte %zu, got\n%.300s\nfor\n%.300s", at, got + from, expected + from);
}

typedef struct example {
    const char *content;
    const char *expected; /* The table, or "error: " and a part of the message. */
    const char *options;  /* Besides the path. */
    const char *warning;  /* A part of one. NULL says that there is none. */
    size_t size;          /* Of content with zeros in it. */
} example;

/* The same must come of a file, of a few delayed bytes at a time without vector code, and of gzip. */
static inline void check_example(example e) {
    for (int way = 0; way < 3; way++) {
        reading *r = reading_new(8 * DT_MIB);
        text content = {0};
        (way == 2 ? add_gzipped : add_bytes)(&content, e.content, e.size ? e.size : strlen(e.content));
        put_text(r, "in", &content);
        if (way == 1) {
            r->storage->faults.delays = r->cannot_restart = true;
            r->storage->faults.max_move = 3;
            r->f->context.simd = DT_SIMD_NONE;
            r->f->context.batch_rows = 1;
        }
        char options[256];
        snprintf(options, sizeof options, "path=in&%s", e.options ? e.options : "");
        const char *got = read_with(r, options);
        if (strncmp(e.expected, "error: ", 7) == 0) {
            assert_contains(got, "error: ");
            assert_contains(got, e.expected + 7);
        } else {
            assert_same_text(got, e.expected);
            if (e.warning) assert_contains(r->f->warnings, e.warning);
            if (!e.warning) ck_assert_str_eq(r->f->warnings, "");
        }
        reading_free(r);
    }
}

#endif
