/* draft_folder.c: the life of a folder that is built out of sight, and then takes its target's place. */
#include "os/posix.h"
#include "os/win32.h"

enum { ENTRIES_PER_SLICE = 4 };

static dt_status status_of(const dt_draft_folder *draft, int failure, dt_error *error) {
    return failure ? dt_fail_system(error, failure, "write", draft->path) : DT_OK;
}

static dt_status enter_target(dt_draft_folder *draft, dt_error *error) {
    int failure = dt_os_folder_enter_target(draft);
    if (failure == ENOTDIR) return dt_refuse_folder(error, draft->path, DT_PATH_IS_A_FILE);
    if (failure == ENOTEMPTY) return dt_refuse_folder(error, draft->path, DT_FOLDER_IS_NOT_OURS);
    return failure == ENOENT ? DT_OK : status_of(draft, failure, error);
}

static dt_status prepare(dt_draft_folder *draft, dt_slice path, dt_error *error) {
    int failure = dt_os_folder_locate(draft, path);
    if (failure == EINVAL) return dt_refuse_folder(error, draft->path, DT_PATH_HAS_NO_NAME);
    if (failure) return status_of(draft, failure, error);
    dt_status status = enter_target(draft, error);
    dt_walk_end(&draft->walk);
    return status == DT_OK ? status_of(draft, dt_os_folder_create(draft), error) : status;
}

dt_status dt_draft_folder_open(dt_memory *memory, dt_slice path, void **out, dt_error *error) {
    *out = dt_alloc_zeroed(memory, sizeof(dt_draft_folder));
    if (!*out) return dt_fail_memory(memory, error);
    dt_status status = prepare(*out, path, error);
    if (status == DT_OK) return DT_OK;
    dt_draft_folder_close(NULL, *out);
    *out = NULL;
    return status;
}

dt_status dt_draft_folder_commit(void *context, void *folder, dt_error *error) {
    (void)context;
    dt_draft_folder *draft = folder;
    if (draft->state == DT_FOLDER_WRITING || (draft->state == DT_FOLDER_SYNCING && draft->walk.depth)) {
        draft->state = DT_FOLDER_SYNCING;
        return status_of(draft, dt_os_folder_sync(draft), error);
    }
    if (draft->state == DT_FOLDER_SYNCING) {
        draft->state = DT_FOLDER_CHECKING_OLD;
        return enter_target(draft, error);
    }
    bool removes = draft->state == DT_FOLDER_REMOVING_OLD;
    for (int i = 0; i < ENTRIES_PER_SLICE && draft->walk.depth; i++) {
        const char *stranger = dt_walk_step(&draft->walk, removes);
        if (stranger && !removes) return dt_refuse_stranger(error, draft->path, stranger);
    }
    if (draft->walk.depth) return DT_OK;
    return removes ? DT_DONE : status_of(draft, dt_os_folder_take_place(draft), error);
}

void dt_draft_folder_close(void *context, void *folder) {
    (void)context;
    dt_draft_folder *draft = folder;
    if (draft->state != DT_FOLDER_REMOVING_OLD) {
        dt_walk_end(&draft->walk);
        dt_os_folder_enter_draft(draft);
    }
    while (draft->walk.depth) dt_walk_step(&draft->walk, true);
    dt_os_folder_release(draft);
    dt_free(draft);
}
