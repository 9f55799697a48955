/* win32_folder.c: a draft folder on Windows. Two names cannot be exchanged there, so the target is missing for a
 * moment. Names that differ only in case are one name, so two such keys fail the job rather than share a file. */
#include "os/win32.h"

#ifdef _WIN32

typedef struct walk {
    uint32_t depth;
    dt_listing listings[DT_DEEPEST_FOLDER];
    char path[DT_PATH_BYTES]; /* Of the deepest. */
} walk;

struct dt_draft_folder {
    enum { WRITING, CHECKING_OLD, REMOVING_OLD } state;
    walk walk;
    char draft[DT_PATH_BYTES]; /* Empty unless it exists. */
    char target[DT_PATH_BYTES];
    char path[DT_PATH_BYTES]; /* As given. */
};

/* ---- Walking a tree ---- */

static int enter(walk *tree, const char *path) {
    int failure = dt_listing_open(&tree->listings[tree->depth], path);
    if (failure) return failure;
    dt_path_copy(tree->path, dt_slice_of(path));
    tree->depth++;
    return 0;
}

static void end_walk(walk *tree) {
    while (tree->depth) dt_listing_close(&tree->listings[--tree->depth]);
}

/* Visits one more entry, and removes it if asked. Returns its name if it is not one of ours, and then it stays. */
static const char *step(walk *tree, bool removes) {
    dt_listing *listing = &tree->listings[tree->depth - 1];
    const char *name = dt_listing_next(listing);
    if (!name) {
        dt_listing_close(listing);
        if (removes) dt_win32_remove(tree->path, true);
        if (--tree->depth) dt_name_in(tree->path)[-1] = 0;
        return NULL;
    }
    char path[DT_PATH_BYTES];
    if (dt_listing_is_at_link(listing) || dt_join_path(path, tree->path, name) != 0) return name;
    if (listing->entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) {
        return dt_is_our_folder_name(name, tree->depth) && enter(tree, path) == 0 ? NULL : name;
    }
    if (!dt_is_our_file_name(name, tree->depth)) return name;
    if (removes) dt_win32_remove(path, false);
    return NULL;
}

/* ---- Opening ---- */

/* Starts a walk of what is at the target now, if that is anything, and refuses a folder with content but no marker. */
static dt_status enter_target(dt_draft_folder *draft, dt_error *error) {
    char marker[DT_PATH_BYTES];
    int failure = dt_join_path(marker, draft->target, DT_FOLDER_MARKER);
    if (!failure) failure = enter(&draft->walk, draft->target);
    if (failure == ENOENT) return DT_OK;
    if (failure == ENOTDIR) return dt_refuse_folder(error, draft->path, DT_PATH_IS_A_FILE);
    if (failure) return dt_fail_system(error, failure, "write", draft->path);
    if (dt_is_file(marker) || !dt_listing_next(&draft->walk.listings[0])) return DT_OK;
    return dt_refuse_folder(error, draft->path, DT_FOLDER_IS_NOT_OURS);
}

static int find_target(dt_draft_folder *draft) {
    size_t size = strlen(draft->path);
    while (size > 1 && strchr("/\\", draft->path[size - 1])) size--;
    dt_path_copy(draft->target, (dt_slice){draft->path, size});
    const char *name = draft->target + size;
    while (name > draft->target && !strchr("/\\:", name[-1])) name--;
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return EINVAL;
    return dt_resolve_path(draft->target);
}

/* The draft has the permissions of the folder that it is to replace, so its rows are never open to more people. */
static int create(dt_draft_folder *draft) {
    dt_permissions permissions;
    int failure = dt_path_beside(draft->draft, draft->target, 0);
    if (!failure) failure = dt_win32_make_folder(draft->draft, dt_read_permissions(draft->target, &permissions));
    if (failure) {
        draft->draft[0] = 0;
        return failure;
    }
    HANDLE marker = NULL;
    failure = dt_draft_folder_add(draft, dt_slice_of(DT_FOLDER_MARKER), &marker);
    if (!failure) CloseHandle(marker);
    return failure;
}

static dt_status prepare(dt_draft_folder *draft, dt_slice path, dt_error *error) {
    int failure = dt_path_copy(draft->path, path);
    if (!failure) failure = find_target(draft);
    if (failure == EINVAL) return dt_refuse_folder(error, draft->path, DT_PATH_HAS_NO_NAME);
    dt_status status = failure ? DT_OK : enter_target(draft, error);
    end_walk(&draft->walk);
    if (!failure && status == DT_OK) failure = create(draft);
    return failure ? dt_fail_system(error, failure, "write", draft->path) : status;
}

dt_status dt_draft_folder_open(dt_memory *memory, dt_slice path, dt_draft_folder **out, dt_error *error) {
    *out = dt_alloc_zeroed(memory, sizeof **out);
    if (!*out) return dt_fail_memory(memory, error);
    dt_status status = prepare(*out, path, error);
    if (status == DT_OK) return DT_OK;
    dt_draft_folder_close(NULL, *out);
    *out = NULL;
    return status;
}

const char *dt_draft_folder_path(const dt_draft_folder *draft) { return draft->path; }

int dt_draft_folder_add(dt_draft_folder *draft, dt_slice name, HANDLE *handle) {
    char inside[DT_PATH_BYTES], path[DT_PATH_BYTES];
    int failure = dt_path_copy(inside, name);
    if (!failure) failure = dt_join_path(path, draft->draft, inside);
    if (failure) return failure;
    dt_win32_make_parents(path);
    return dt_win32_open(path, GENERIC_WRITE, CREATE_NEW, 0, NULL, handle);
}

/* ---- Committing ---- */

/* Afterwards the walk is of the old folder, if there is one. */
static int take_place(dt_draft_folder *draft) {
    char aside[DT_PATH_BYTES];
    bool replaces = dt_win32_attributes(draft->target) != INVALID_FILE_ATTRIBUTES;
    int failure = dt_path_beside(aside, draft->target, 1);
    if (!failure && replaces) failure = dt_win32_rename(draft->target, aside);
    if (failure) return failure == EACCES ? ETXTBSY : failure; /* A file in it is open. */
    failure = dt_win32_rename(draft->draft, draft->target);
    if (failure) {
        if (replaces) dt_win32_rename(aside, draft->target);
        return failure;
    }
    draft->state = REMOVING_OLD;
    if (replaces) enter(&draft->walk, aside);
    return 0;
}

dt_status dt_draft_folder_commit(void *context, void *folder, dt_error *error) {
    (void)context;
    dt_draft_folder *draft = folder;
    if (draft->state == WRITING) {
        draft->state = CHECKING_OLD;
        return enter_target(draft, error);
    }
    bool removes = draft->state == REMOVING_OLD;
    for (int i = 0; i < DT_ENTRIES_PER_SLICE && draft->walk.depth; i++) {
        const char *stranger = step(&draft->walk, removes);
        if (stranger && !removes) return dt_refuse_stranger(error, draft->path, stranger);
    }
    if (draft->walk.depth || removes) return draft->walk.depth ? DT_OK : DT_DONE;
    int failure = take_place(draft);
    return failure ? dt_fail_system(error, failure, "write", draft->path) : DT_OK;
}

void dt_draft_folder_close(void *context, void *folder) {
    (void)context;
    dt_draft_folder *draft = folder;
    if (draft->state != REMOVING_OLD) {
        end_walk(&draft->walk);
        if (draft->draft[0]) enter(&draft->walk, draft->draft);
    }
    while (draft->walk.depth) step(&draft->walk, true);
    dt_free(draft);
}

#endif
