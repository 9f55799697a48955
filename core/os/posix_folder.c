/* posix_folder.c: a draft folder on POSIX. Its parent is held open, and every name is taken from there. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__) && !defined(__EMSCRIPTEN__)
#include <sys/syscall.h>
#define HAS_LINUX_CALLS 1
#define EXCHANGE_FLAG 2
#else
#define HAS_LINUX_CALLS 0
#endif

#define FILES_SYNCED_ALONE 16 /* For more, one sync of the file system is quicker, where there is such a call. */

/* ---- Walking a tree ---- */

int dt_os_folder_enter_target(dt_draft_folder *draft) {
    int failure = dt_walk_enter(&draft->walk, draft->place.parent, draft->place.name);
    if (failure) return failure;
    DIR *folder = draft->walk.folders[0];
    if (faccessat(dirfd(folder), ".", W_OK, 0) != 0) return errno;
    if (faccessat(dirfd(folder), DT_FOLDER_MARKER, F_OK, 0) == 0) return 0;
    return dt_listing_next(&(dt_listing){.folder = folder}) ? ENOTEMPTY : 0;
}

static int enter_draft(dt_draft_folder *draft) {
    return dt_walk_enter(&draft->walk, draft->place.drafts, draft->place.draft_name);
}

void dt_os_folder_enter_draft(dt_draft_folder *draft) {
    if (draft->place.draft_name[0]) enter_draft(draft);
}

/* ---- Opening ---- */

int dt_os_folder_locate(dt_draft_folder *draft, dt_slice path) {
    draft->place = DT_NO_PLACE;
    draft->folder = -1;
    int failure = dt_path_copy(draft->path, path);
    if (failure) return failure;
    char target[DT_PATH_BYTES];
    size_t size = strlen(draft->path);
    while (size > 1 && draft->path[size - 1] == '/') size--;
    dt_path_copy(target, (dt_slice){draft->path, size});
    failure = dt_follow_links(target);
    if (failure) return failure;
    const char *name = dt_name_in(target);
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return EINVAL;
    return dt_place_open(&draft->place, target);
}

static int make_draft(int folder, const char *name, void *context) {
    (void)context;
    return mkdirat(folder, name, 0777) == 0 ? 0 : errno;
}

/* The draft gets the old folder's permissions first, since its group and default ACL pass to what is made in it. */
int dt_os_folder_create(dt_draft_folder *draft) {
    dt_place *place = &draft->place;
    int failure = dt_place_add_draft(place, make_draft, NULL);
    if (failure) return failure;
    draft->folder = openat(place->drafts, place->draft_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (draft->folder < 0) return errno;
    struct stat old;
    if (stat(draft->path, &old) == 0) failure = dt_inherit_permissions(draft->folder, draft->path, &old);
    if (failure) return failure;
    int marker = openat(draft->folder, DT_FOLDER_MARKER, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return marker < 0 || close(marker) != 0 ? errno : 0;
}

int dt_os_folder_add(dt_draft_folder *draft, dt_slice name, dt_os_file *file) {
    file->descriptor = -1;
    char path[DT_PATH_BYTES];
    int failure = dt_path_copy(path, name);
    if (failure) return failure;
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = 0;
        if (mkdirat(draft->folder, path, 0777) != 0 && errno != EEXIST) return errno;
    }
    file->descriptor = openat(draft->folder, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    file->needs_sync = ++draft->file_count <= FILES_SYNCED_ALONE || !HAS_LINUX_CALLS;
    return file->descriptor < 0 ? errno : 0;
}

/* ---- Committing ---- */

/* Syncs all at once, or else starts a walk of the folders that are left to be synced. */
static int start_syncing(dt_draft_folder *draft) {
#if HAS_LINUX_CALLS
    if (draft->file_count > FILES_SYNCED_ALONE) return syscall(SYS_syncfs, draft->folder) == 0 ? 0 : errno;
#endif
    int failure = enter_draft(draft);
    return failure ? failure : dt_sync(draft->folder);
}

/* A file that was synced is still lost with any folder on its path that was not. */
static int sync_next_folder(dt_draft_folder *draft) {
    dt_walk *tree = &draft->walk;
    uint32_t depth = tree->depth;
    dt_walk_step(tree, false);
    return tree->depth > depth ? dt_sync(dirfd(tree->folders[depth])) : 0;
}

int dt_os_folder_sync(dt_draft_folder *draft) {
    return draft->walk.depth ? sync_next_folder(draft) : start_syncing(draft);
}

/* Where the system cannot exchange two names at once, the target is missing for a moment. */
static int exchange(dt_place *place) {
    int parent = place->parent, drafts = place->drafts;
#if HAS_LINUX_CALLS
    if (syscall(SYS_renameat2, drafts, place->draft_name, parent, place->name, EXCHANGE_FLAG) == 0) return 0;
#elif defined(__APPLE__)
    if (renameatx_np(drafts, place->draft_name, parent, place->name, RENAME_SWAP) == 0) return 0;
#endif
    char aside[DT_DRAFT_NAME_BYTES + sizeof DT_SET_ASIDE_ENDING];
    snprintf(aside, sizeof aside, "%s" DT_SET_ASIDE_ENDING, place->draft_name);
    if (renameat(parent, place->name, drafts, aside) != 0) return errno;
    if (renameat(drafts, place->draft_name, parent, place->name) != 0) {
        int failure = errno;
        renameat(drafts, aside, parent, place->name);
        return failure;
    }
    renameat(drafts, aside, drafts, place->draft_name); /* Half removed, it must not be put back. */
    return 0;
}

int dt_os_folder_take_place(dt_draft_folder *draft) {
    dt_place *place = &draft->place;
    if (renameat(place->drafts, place->draft_name, place->parent, place->name) != 0) {
        int failure = errno == ENOTEMPTY || errno == EEXIST ? exchange(place) : errno;
        if (failure) return failure;
        enter_draft(draft);
    }
    draft->state = DT_FOLDER_REMOVING_OLD;
    /* Or a loss of power could bring back an old folder that is half gone. */
    return dt_sync_folder(place->parent, ".");
}

void dt_os_folder_release(dt_draft_folder *draft) {
    if (draft->folder >= 0) close(draft->folder);
    dt_place_close(&draft->place);
}

#endif
