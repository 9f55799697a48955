/* file_version.c: storage tells a file's size and time when it is opened, so a check opens it again. */
#include "format/file_version.h"

#include "base/hash.h"

enum { END_BYTES = 512 };

dt_poll dt_fail_changed_file(dt_context *context, const char *name, const char *change) {
    return dt_poll_fail(context, DT_BAD_DATA,
                        "%s %s while the job read it; run the job again when nothing is writing the file", name,
                        change);
}

/* Of the first `size` bytes. It does not depend on how storage slices them. */
static dt_poll take_fingerprint(dt_version_check *check, dt_file *file, uint64_t size, dt_context *context,
                                dt_fuel *fuel, uint64_t *fingerprint) {
    while (check->offset < size) {
        if (check->offset == END_BYTES && size > 2 * (uint64_t)END_BYTES) check->offset = size - END_BYTES;
        uint8_t bytes[END_BYTES];
        uint64_t stop = check->offset < END_BYTES ? DT_MIN(size, (uint64_t)END_BYTES) : size;
        size_t moved;
        dt_poll poll = dt_file_read(file, context, check->offset, bytes, (size_t)(stop - check->offset), &moved, fuel);
        if (poll == DT_POLL_DONE) break;
        if (poll != DT_POLL_READY) return poll;
        for (size_t i = 0; i < moved; i++) check->hash = dt_hash_step(check->hash, bytes[i]);
        check->offset += moved;
    }
    *fingerprint = check->hash;
    check->offset = check->hash = 0;
    return DT_POLL_READY;
}

static bool is_another_file(const dt_file_info *now, const dt_file_info *before) {
    return now->identity && before->identity && now->identity != before->identity;
}

dt_poll dt_version_check_opened(dt_version_check *check, dt_file_version *version, dt_file *file, dt_context *context,
                                const char *name, dt_fuel *fuel) {
    const dt_file_info *now = &file->info, *before = &version->info;
    if (!version->is_known) {
        version->info = *now;
        dt_poll poll = dt_file_stamp(now)
                           ? take_fingerprint(check, file, now->size, context, fuel, &version->fingerprint)
                           : DT_POLL_READY;
        version->is_known = poll == DT_POLL_READY;
        return poll;
    }
    if (now->is_stream) return DT_POLL_READY;
    if (now->size < before->size) return dt_fail_changed_file(context, name, "became shorter");
    if (!dt_file_stamp(before)) return DT_POLL_READY;
    if (is_another_file(now, before)) return dt_fail_changed_file(context, name, "was replaced");
    bool is_same = now->modified_ns == before->modified_ns;
    if (now->size > before->size) {
        uint64_t fingerprint;
        dt_poll poll = take_fingerprint(check, file, before->size, context, fuel, &fingerprint);
        if (poll != DT_POLL_READY) return poll;
        is_same = fingerprint == version->fingerprint;
    }
    return is_same ? DT_POLL_READY : dt_fail_changed_file(context, name, "was rewritten");
}

/* A file that has been removed or replaced since it was opened has been read as it was. */
dt_poll dt_version_check_path(dt_version_check *check, dt_file_version *version, dt_slice path, dt_context *context,
                              const char *name, dt_fuel *fuel) {
    if (!dt_file_stamp(&version->info)) return DT_POLL_READY;
    dt_poll poll = dt_file_open(&check->again, context, path, DT_OPEN_READ, fuel);
    if (poll == DT_POLL_FAILED && context->error->code == DT_IO_ERROR) {
        *context->error = (dt_error){.code = DT_OK};
        return DT_POLL_READY;
    }
    if (poll == DT_POLL_READY && !is_another_file(&check->again.info, &version->info))
        poll = dt_version_check_opened(check, version, &check->again, context, name, fuel);
    if (poll == DT_POLL_READY) dt_file_close(&check->again);
    return poll;
}
