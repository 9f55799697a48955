/* win32_folder.c: a draft folder on Windows. Two names cannot be exchanged there, so the target is missing for a
 * moment. Names that differ only in case are one name, so two such keys fail the job rather than share a file. */
#include "os/win32.h"

#ifdef _WIN32

#include <stdio.h>

/* ---- Walking a tree ---- */

static int enter(dt_walk *tree, const char *path) {
    int failure = dt_listing_open(&tree->listings[tree->depth], path);
    if (failure) return failure;
    dt_path_copy(tree->path, dt_slice_of(path));
    tree->depth++;
    return 0;
}

void dt_walk_end(dt_walk *tree) {
    while (tree->depth) dt_listing_close(&tree->listings[--tree->depth]);
}

const char *dt_walk_step(dt_walk *tree, bool removes) {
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

/* ---- What killed processes left ---- */

static void name_draft(char name[DT_DRAFT_NAME_BYTES]) {
    char host[MAX_COMPUTERNAME_LENGTH + 1] = "";
    GetComputerNameA(host, &(DWORD){sizeof host});
    dt_draft_name(name, host, "", "", "", "", GetCurrentProcessId(), (uint32_t)dt_os_clock_ns());
}

static bool is_abandoned(const char *name, const char *own_name) {
    int32_t owner = dt_draft_owner(name, own_name);
    if (owner <= 0) return owner == DT_OWNER_GONE;
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, (DWORD)owner);
    if (!process) return GetLastError() == ERROR_INVALID_PARAMETER;
    bool has_ended = WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
    CloseHandle(process);
    return has_ended;
}

/* Each is renamed first, so that an owner who was wrongly taken for gone cannot publish a part of it. */
static void sweep(dt_draft_folder *draft) {
    dt_listing drafts;
    if (dt_listing_open(&drafts, draft->drafts) != 0) return;
    for (const char *name; (name = dt_listing_next(&drafts));) {
        char own_name[DT_DRAFT_NAME_BYTES], path[DT_PATH_BYTES], own_path[DT_PATH_BYTES];
        name_draft(own_name);
        if (dt_listing_is_at_link(&drafts) || !is_abandoned(name, own_name)) continue;
        if (dt_join_path(path, draft->drafts, name) || dt_join_path(own_path, draft->drafts, own_name)) continue;
        if (dt_draft_is_set_aside(name) && dt_win32_rename(path, draft->target) == 0) continue;
        if (dt_win32_rename(path, own_path) == 0) enter(&draft->walk, own_path);
        while (draft->walk.depth) dt_walk_step(&draft->walk, true);
    }
    dt_listing_close(&drafts);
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
    failure = dt_resolve_path(draft->target);
    if (failure) return failure;
    size_t folder_size = (size_t)(dt_name_in(draft->target) - draft->target);
    if (folder_size + DT_DRAFT_NAME_BYTES > DT_PATH_BYTES) return ENAMETOOLONG;
    memcpy(draft->drafts, draft->target, folder_size);
    dt_drafts_folder_name(draft->drafts + folder_size, draft->target + folder_size, 0);
    sweep(draft);
    return 0;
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
    int failure = ENOENT; /* A write that ends removes the drafts folder if it is empty. */
    for (unsigned tries = 0; (failure == ENOENT || failure == EEXIST) && tries < DT_MOST_NAME_TRIES; tries++) {
        char name[DT_DRAFT_NAME_BYTES];
        name_draft(name);
        failure = dt_win32_make_folder(draft->drafts, NULL);
        if (!failure || failure == EEXIST) failure = dt_join_path(draft->draft, draft->drafts, name);
        if (!failure) failure = dt_win32_make_folder(draft->draft, dt_read_permissions(draft->target, &permissions));
    }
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
    int failure =
        snprintf(aside, sizeof aside, "%s" DT_SET_ASIDE_ENDING, draft->draft) < DT_PATH_BYTES ? 0 : ENAMETOOLONG;
    if (!failure && replaces) failure = dt_win32_rename(draft->target, aside);
    if (failure) return failure == EACCES ? ETXTBSY : failure; /* A file in it is open. */
    failure = dt_win32_rename(draft->draft, draft->target);
    if (failure) {
        if (replaces) dt_win32_rename(aside, draft->target);
        return failure;
    }
    draft->state = DT_FOLDER_REMOVING_OLD;
    /* Half removed, it must not be put back. */
    if (replaces && dt_win32_rename(aside, draft->draft) == 0) enter(&draft->walk, draft->draft);
    return 0;
}

void dt_os_folder_release(dt_draft_folder *draft) {
    if (draft->drafts[0]) dt_win32_remove(draft->drafts, true);
}

#endif
