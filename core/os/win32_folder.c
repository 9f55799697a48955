/* win32_folder.c: a draft folder on Windows. Two names cannot be exchanged there, so the target is missing for a
 * moment. Names that differ only in case are one name, so two such keys fail the job rather than share a file. */
#include "os/win32.h"

#ifdef _WIN32

/* ---- Walking a tree ---- */

static int enter(dt_walk *tree, const char *path) {
    int failure = dt_listing_open(&tree->listings[tree->depth], path);
    if (failure) return failure;
    dt_path_copy(tree->path, dt_slice_of(path));
    tree->depth++;
    return 0;
}

void dt_os_folder_end_walk(dt_draft_folder *draft) {
    dt_walk *tree = &draft->walk;
    while (tree->depth) dt_listing_close(&tree->listings[--tree->depth]);
}

const char *dt_os_folder_step(dt_draft_folder *draft, bool removes) {
    dt_walk *tree = &draft->walk;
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

int dt_os_folder_enter_target(dt_draft_folder *draft) {
    char marker[DT_PATH_BYTES];
    int failure = dt_join_path(marker, draft->target, DT_FOLDER_MARKER);
    if (!failure) failure = enter(&draft->walk, draft->target);
    if (failure || dt_is_file(marker)) return failure;
    return dt_listing_next(&draft->walk.listings[0]) ? ENOTEMPTY : 0;
}

void dt_os_folder_enter_draft(dt_draft_folder *draft) {
    if (draft->draft[0]) enter(&draft->walk, draft->draft);
}

/* ---- Opening ---- */

int dt_os_folder_locate(dt_draft_folder *draft, dt_slice path) {
    int failure = dt_path_copy(draft->path, path);
    if (failure) return failure;
    size_t size = strlen(draft->path);
    while (size > 1 && strchr("/\\", draft->path[size - 1])) size--;
    dt_path_copy(draft->target, (dt_slice){draft->path, size});
    const char *name = draft->target + size;
    while (name > draft->target && !strchr("/\\:", name[-1])) name--;
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return EINVAL;
    return dt_resolve_path(draft->target);
}

static int add_file(dt_draft_folder *draft, dt_slice name, HANDLE *handle) {
    char inside[DT_PATH_BYTES], path[DT_PATH_BYTES];
    int failure = dt_path_copy(inside, name);
    if (!failure) failure = dt_join_path(path, draft->draft, inside);
    if (failure) return failure;
    dt_win32_make_parents(path);
    return dt_win32_open(path, GENERIC_WRITE, CREATE_NEW, 0, NULL, handle);
}

/* The draft has the permissions of the folder that it is to replace, so its rows are never open to more people. */
int dt_os_folder_create(dt_draft_folder *draft) {
    dt_permissions permissions;
    int failure = dt_path_beside(draft->draft, draft->target, 0);
    if (!failure) failure = dt_win32_make_folder(draft->draft, dt_read_permissions(draft->target, &permissions));
    if (failure) {
        draft->draft[0] = 0;
        return failure;
    }
    HANDLE marker = NULL;
    failure = add_file(draft, dt_slice_of(DT_FOLDER_MARKER), &marker);
    if (!failure) CloseHandle(marker);
    return failure;
}

int dt_os_folder_add(dt_draft_folder *draft, dt_slice name, dt_os_file *file) {
    file->needs_sync = true;
    return add_file(draft, name, &file->handle);
}

/* ---- Committing ---- */

/* Each file was synced by itself, and a folder cannot be. */
int dt_os_folder_sync(dt_draft_folder *draft) {
    (void)draft;
    return 0;
}

int dt_os_folder_take_place(dt_draft_folder *draft) {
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
    draft->state = DT_FOLDER_REMOVING_OLD;
    if (replaces) enter(&draft->walk, aside);
    return 0;
}

void dt_os_folder_release(dt_draft_folder *draft) { (void)draft; }

#endif
