/* checkpoint.c: a job resumes from a checkpoint in which the input has taken the place of one file. The input's first
 * byte says which. A fuzzer cannot forge the hashes of a trailer, so they are made right for it. */
#include "fuzz/trial.h"

#include "base/hash.h"
#include "job/record.h"
#include "storage/block.h"

#include <stdlib.h>

/* Two tasks read the table, and two pass on its groups. The first of each stage's files is then there to be read. */
enum { KEPT_FILES = 3, MAGIC_BYTES = 8, TRAILER_BYTES = MAGIC_BYTES + sizeof(dt_record) + 8 };

typedef struct kept_file {
    dt_slice path, content;
} kept_file;

typedef struct kept_files {
    const dt_storage *storage;
    kept_file files[KEPT_FILES];
    uint32_t count;
} kept_files;

static void plan_job(trial *t) {
    read_table(t);
    add_text(t->arguments, "key", "s");
    static const char *const calls[] = {"avg(f)",   "min(t)",     "max(j)",   "count(*)",
                                        "first(d)", "bool_or(b)", "stddev(k)"};
    for (size_t i = 0; i < DT_COUNT_OF(calls); i++) add_text(t->arguments, "expr", calls[i]);
    apply(t, "aggregate");
    add_text(t->arguments, "count", "3");
    apply(t, "repartition");
    add_text(t->arguments, "key", "s");
    apply(t, "sort");
    add_text(t->engine_options, "checkpoint", "kept");
    add_text(t->engine_options, "partitions", "2");
    add_text(t->engine_options, "map_tasks", "2");
    add_text(t->engine_options, "reduce_tasks", "2");
}

static dt_status note_file(void *context, const char *path, size_t size) {
    kept_files *kept = context;
    dt_slice name = {path, size};
    if (kept->count < KEPT_FILES)
        kept->files[kept->count++] = (kept_file){name, dt_memory_storage_get(kept->storage, name)};
    return DT_OK;
}

/* The files of a job that was stopped part of the way. It is kept for good, since they point into its storage. */
static const kept_files *interrupted_job(void) {
    static trial t;
    static kept_files kept;
    if (kept.count) return &kept;
    trial_open(&t);
    add_text(t.job_options, "write", "out.csv");
    plan_job(&t);
    start_job(&t);
    while (kept.count < KEPT_FILES) {
        if (step_job(&t) == DT_STEP_ENDED) abort();
        kept = (kept_files){.storage = t.files};
        t.files->list(t.files->context, "kept/*", SIZE_MAX, note_file, &kept, NULL);
    }
    return &kept;
}

static uint64_t digest_frames(const char *bytes, size_t size) {
    uint64_t digest = 0;
    for (size_t at = 0, frame_size; at + DT_FRAME_HEADER_BYTES <= size; at += frame_size) {
        if (dt_frame_size(bytes + at, &frame_size, NULL) != DT_OK) break;
        digest = dt_hash_bytes(digest, bytes + at, DT_FRAME_HEADER_BYTES);
    }
    return digest;
}

static void forge_trailer(char *bytes, size_t size, dt_slice genuine) {
    if (size < TRAILER_BYTES) return;
    char *trailer = bytes + size - TRAILER_BYTES;
    dt_record record, model;
    memcpy(&record, trailer + MAGIC_BYTES, sizeof record);
    memcpy(&model, genuine.data + genuine.size - TRAILER_BYTES + MAGIC_BYTES, sizeof model);
    record.key = model.key;
    record.size = size - TRAILER_BYTES;
    if (record.digest) record.digest = digest_frames(bytes, size - TRAILER_BYTES);
    memcpy(trailer + MAGIC_BYTES, &record, sizeof record);
    dt_store64(trailer + TRAILER_BYTES - 8, dt_hash_bytes(0, trailer, TRAILER_BYTES - 8));
}

void fuzz_checkpoint(trial *t, dt_slice input) {
    if (input.size == 0) return;
    const kept_files *kept = interrupted_job();
    plan_job(t);
    for (int i = 0; i < KEPT_FILES; i++) dt_memory_storage_put(t->files, kept->files[i].path, kept->files[i].content);
    const kept_file *replaced = &kept->files[(uint8_t)input.data[0] % KEPT_FILES];
    dt_memory_storage_put(t->files, replaced->path, (dt_slice){input.data + 1, input.size - 1});
    forge_trailer((char *)dt_memory_storage_get(t->files, replaced->path).data, input.size - 1, replaced->content);
    run_job(t);
}

void save_checkpoint_seeds(const char *folder) {
    for (int i = 0; i < KEPT_FILES; i++) {
        dt_slice content = interrupted_job()->files[i].content;
        char *seed = malloc(content.size + 1);
        if (!seed) abort();
        seed[0] = (char)i;
        memcpy(seed + 1, content.data, content.size);
        save_seed(folder, (dt_slice){seed, content.size + 1});
        free(seed);
    }
}
