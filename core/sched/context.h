/* context.h: all that the working parts of a job see of it and of its engine. */
#ifndef DT_SCHED_CONTEXT_H
#define DT_SCHED_CONTEXT_H

#include "base/decoder.h"
#include "base/zone.h"
#include "column/batch.h"
#include "sched/poll.h"

/* The last three are for Parquet's pages, and leave blocks light. */
#define DT_COMPRESSION_CHOICES "none|light|zlib|snappy|zstd|gzip"
typedef enum dt_compression {
    DT_COMPRESSION_NONE,
    DT_COMPRESSION_LIGHT,
    DT_COMPRESSION_ZLIB,
    DT_COMPRESSION_SNAPPY,
    DT_COMPRESSION_ZSTD,
    DT_COMPRESSION_GZIP
} dt_compression;
typedef enum dt_simd { DT_SIMD_NONE, DT_SIMD_BASELINE /* SSE2, NEON or SIMD128 */, DT_SIMD_AVX2 } dt_simd;

/* What `on_error` has let pass. */
typedef struct dt_repairs {
    uint64_t skipped_rows, replaced_characters;
} dt_repairs;

static inline dt_repairs dt_repairs_plus(dt_repairs a, dt_repairs b) {
    return (dt_repairs){a.skipped_rows + b.skipped_rows, a.replaced_characters + b.replaced_characters};
}
static inline dt_repairs dt_repairs_minus(dt_repairs a, dt_repairs b) {
    return (dt_repairs){a.skipped_rows - b.skipped_rows, a.replaced_characters - b.replaced_characters};
}

/* What scans have read and left out by the statistics of Parquet files. */
typedef struct dt_skipping {
    uint64_t read_row_groups, skipped_row_groups, skipped_pages;
} dt_skipping;

/* Of each kind, this many get a warning of their own. */
enum { DT_WARNED_REPAIRS = 5 };

/* The last pipes that an engine has read by their descriptors. To open one again would give only what is left of it. */
typedef struct dt_spent_pipes {
    uint64_t identities[16];
    uint64_t count;
} dt_spent_pipes;

typedef struct dt_context dt_context;
struct dt_context {
    /* The engine's: */
    dt_memory *memory;
    const dt_storage *storage;
    const dt_decoder_class *decoders;
    const dt_zone_class *zones;
    struct dt_spill_file *spill_file;
    struct dt_spillables *spillables;
    struct dt_cache_slot **caches;
    struct dt_dispatchers *dispatchers;
    dt_spent_pipes *spent_pipes;
    uint64_t (*clock_ns)(void *clock_context);
    void *clock_context;
    dt_simd simd;
    uint32_t max_open_files;
    size_t max_bytes_in_flight;

    /* The job's: */
    dt_error *error;
    struct dt_mailbox *mailbox;
    struct dt_task *task;                                   /* The one that is running. */
    void (*warn)(dt_context *context, const char *message); /* The same message counts once. */
    struct dt_trace *trace;                                 /* NULL unless the job keeps one. */
    dt_compression compression;
    bool exact_decimals; /* The job option. */
    /* An operator takes batches of any size, and makes them of at most this many rows and about this many bytes. */
    uint32_t batch_rows;
    size_t batch_bytes;
    /* The largest outsize row so far, or 0. Whoever holds a row for each of many inputs or outputs counts on it. */
    size_t widest_row;
    uint64_t spilled_bytes;
    dt_repairs repairs;
    dt_skipping skipping;
    uint32_t page_scans; /* Its open scans of Parquet, */
    size_t page_bytes;   /* and what they hold of pages and dictionaries. */
    struct dt_regex_cache *regexes;
    int64_t time_us;    /* What `now()` gives: when the job was made, or the one that it goes on from. */
    bool has_told_time; /* To an expression. */
};

/* For what outlives the job: the engine's part and the settings, with no pointer into the job. */
dt_context dt_context_beyond_job(const dt_context *context, dt_error *error);

/* For reporting only. */
static inline uint64_t dt_now_ns(const dt_context *context) { return context->clock_ns(context->clock_context); }

/* Words a failure or a refused allocation in the context's error, and answers DT_POLL_FAILED. */
DT_PRINTF(3, 4) dt_poll dt_poll_fail(dt_context *context, dt_status code, const char *format, ...);
dt_poll dt_poll_no_memory(dt_context *context);

/* For a source, before it makes room for a row above `batch_bytes`. Rows may take an eighth of the budget. */
void dt_expect_row(dt_context *context, size_t row_bytes);
/* The `batch_bytes` for a memory limit. */
static inline size_t dt_batch_bytes_for(size_t limit) {
    return DT_SCALED(dt_clamp(limit / 256, 32 * DT_KIB, 192 * DT_KIB));
}
/* How many rows of this width make a batch: at least one. */
uint32_t dt_batch_rows_for(const dt_context *context, size_t row_width);

#endif
