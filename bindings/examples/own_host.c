/* own_host.c: a host that supplies the memory and the files, as a game or a device would.
 *
 *     ./own_host > sorted.csv
 *
 * Its one input, "log", is computed as it is read. Output goes to standard output, and spills to a tmpfile(). The job
 * sorts 22 MB in 8 MB, and the allocator's own count shows that it kept to that. */
#include "example.h"

#include <string.h>

/* ---- Memory ---- */

typedef struct tally {
    size_t held, peak;
} tally;

static void *allocate(void *context, size_t size) {
    tally *bytes = context;
    void *block = malloc(size);
    if (block) bytes->held += size;
    if (bytes->held > bytes->peak) bytes->peak = bytes->held;
    return block;
}

static void release(void *context, void *block, size_t size) {
    ((tally *)context)->held -= size;
    free(block);
}

/* ---- Files. A handle is a FILE, or the context itself for the log. ---- */

enum { LOG_LINES = 1000000, LINE_BYTES = 22 };

typedef struct device {
    unsigned long long spilled_bytes;
} device;

static dt_status fail(dt_error *failure, const char *message) {
    snprintf(failure->message, sizeof failure->message, "%s", message);
    return failure->code = DT_IO_ERROR;
}

static dt_status open_file(void *context, const char *path, size_t path_size, int32_t mode, void **file,
                           dt_file_info *info, dt_error *failure) {
    *info = (dt_file_info){.is_stream = mode == DT_OPEN_REPLACE};
    if (mode == DT_OPEN_READ) {
        if (path_size != 3 || memcmp(path, "log", 3) != 0) return fail(failure, "the only file is \"log\"");
        info->size = (uint64_t)LOG_LINES * LINE_BYTES;
        *file = context;
    } else {
        *file = mode == DT_OPEN_SCRATCH ? tmpfile() : stdout;
    }
    return *file ? DT_OK : fail(failure, "cannot make a temporary file");
}

static size_t read_log(uint64_t offset, char *bytes, size_t size) {
    size_t moved = 0;
    while (moved < size && offset + moved < (uint64_t)LOG_LINES * LINE_BYTES) {
        char line[64];
        uint64_t number = (offset + moved) / LINE_BYTES;
        size_t skipped = (size_t)((offset + moved) % LINE_BYTES), count = LINE_BYTES - skipped;
        snprintf(line, sizeof line, "sensor reading %06u\n", (unsigned)(number * 7919 % LOG_LINES));
        if (count > size - moved) count = size - moved;
        memcpy(bytes + moved, line + skipped, count);
        moved += count;
    }
    return moved;
}

static dt_status read_file(void *context, void *file, uint64_t offset, void *bytes, size_t size, size_t *moved,
                           dt_error *failure) {
    if (file == context) {
        *moved = read_log(offset, bytes, size);
        return DT_OK;
    }
    if (fseek(file, (long)offset, SEEK_SET) != 0) return fail(failure, "cannot seek in the temporary file");
    *moved = fread(bytes, 1, size, file);
    return ferror(file) ? fail(failure, "cannot read the temporary file") : DT_OK;
}

static dt_status write_file(void *context, void *file, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                            dt_error *failure) {
    if (file != stdout) {
        if (fseek(file, (long)offset, SEEK_SET) != 0) return fail(failure, "cannot seek in the temporary file");
        ((device *)context)->spilled_bytes += size;
    }
    *moved = fwrite(bytes, 1, size, file);
    return *moved == size ? DT_OK : fail(failure, "cannot write the output or the temporary file");
}

static dt_status commit_file(void *context, void *file, dt_error *failure) {
    (void)context;
    return fflush(file) == 0 ? DT_OK : fail(failure, "cannot write the output");
}

static void close_file(void *context, void *file) {
    if (file != context && file != stdout) fclose(file);
}

int main(void) {
    tally bytes = {0};
    device disk = {0};
    dt_allocator allocator = {&bytes, allocate, release};
    dt_storage storage = {.struct_size = sizeof storage,
                          .context = &disk,
                          .open = open_file,
                          .read = read_file,
                          .write = write_file,
                          .commit = commit_file,
                          .close = close_file};
    dt_host host = {.struct_size = sizeof host, .allocator = &allocator, .storage = &storage};

    dt_engine *engine = make_engine(OPTIONS("memory", "8MB"), &host);
    dt_dataset *lines = apply(NULL, "read", OPTIONS("path", "log", "format", "lines"));
    dt_job *job = start(engine, apply(lines, "sort", OPTIONS("key", "line")), OPTIONS("write", "-"));
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED;) check(dt_job_step(job, 10000, &why, &error));
    dt_job_free(job);
    dt_engine_free(engine);
    fprintf(stderr, "held at most %zu bytes, and %zu at the end; spilled %llu\n", bytes.peak, bytes.held,
            disk.spilled_bytes);
    return 0;
}
