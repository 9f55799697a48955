/* posix_folder.c: a draft folder on POSIX. Its parent is held open, and every name is taken from there. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <dirent.h>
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

static int enter(dt_walk *tree, int parent, const char *name) {
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        int failure = errno;
        if (descriptor >= 0) close(descriptor);
        return failure;
    }
    snprintf(tree->names[tree->depth], DT_NAME_BYTES, "%s", name);
    tree->folders[tree->depth++] = folder;
    return 0;
}

void dt_os_folder_end_walk(dt_draft_folder *draft) {
    dt_walk *tree = &draft->walk;
    while (tree->depth) closedir(tree->folders[--tree->depth]);
}

const char *dt_os_folder_step(dt_draft_folder *draft, bool removes) {
    dt_walk *tree = &draft->walk;
    DIR *folder = tree->folders[tree->depth - 1];
    const char *name = dt_listing_next(&(dt_listing){.folder = folder});
    if (!name) {
        closedir(folder);
        int parent = --tree->depth ? dirfd(tree->folders[tree->depth - 1]) : draft->parent;
        if (removes) unlinkat(parent, tree->names[tree->depth], AT_REMOVEDIR);
        return NULL;
    }
    if (dt_is_our_folder_name(name, tree->depth) && enter(tree, dirfd(folder), name) == 0) return NULL;
    struct stat status;
    bool has_our_name = dt_is_our_file_name(name, tree->depth);
    if (has_our_name && fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode)) {
        if (removes) unlinkat(dirfd(folder), name, 0);
        return NULL;
    }
    return name;
}

int dt_os_folder_enter_target(dt_draft_folder *draft) {
    int failure = enter(&draft->walk, draft->parent, draft->name);
    if (failure) return failure;
    DIR *folder = draft->walk.folders[0];
    if (faccessat(dirfd(folder), ".", W_OK, 0) != 0) return errno;
    if (faccessat(dirfd(folder), DT_FOLDER_MARKER, F_OK, 0) == 0) return 0;
    return dt_listing_next(&(dt_listing){.folder = folder}) ? ENOTEMPTY : 0;
}

void dt_os_folder_enter_draft(dt_draft_folder *draft) {
    if (draft->temporary_name[0]) enter(&draft->walk, draft->parent, draft->temporary_name);
}

/* ---- Opening ---- */

int dt_os_folder_locate(dt_draft_folder *draft, dt_slice path) {
    draft->parent = draft->folder = -1;
    int failure = dt_path_copy(draft->path, path);
    if (failure) return failure;
    char target[DT_PATH_BYTES];
    size_t size = strlen(draft->path);
    while (size > 1 && draft->path[size - 1] == '/') size--;
    dt_path_copy(target, (dt_slice){draft->path, size});
    failure = dt_follow_links(target);
    if (failure) return failure;
    for (size = strlen(target); size > 1 && target[size - 1] == '/';) target[--size] = 0;
    char *name = dt_name_in(target);
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return EINVAL;
    if (strlen(name) >= sizeof draft->name) return ENAMETOOLONG;
    memcpy(draft->name, name, strlen(name) + 1);
    *name = 0;
    draft->parent = dt_hold_folder(*target ? target : ".");
    return draft->parent < 0 ? errno : 0;
}

/* The draft has the permissions of the folder that it is to replace, so its rows are never open to more people. */
int dt_os_folder_create(dt_draft_folder *draft) {
    struct stat old;
    bool replaces = fstatat(draft->parent, draft->name, &old, 0) == 0;
    dt_temporary_name(draft->temporary_name, 0);
    if (mkdirat(draft->parent, draft->temporary_name, replaces ? 0700 : 0777) != 0) {
        draft->temporary_name[0] = 0;
        return errno;
    }
    draft->folder = openat(draft->parent, draft->temporary_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (draft->folder < 0) return errno;
    if (replaces) dt_inherit_permissions(draft->folder, &old);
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
    int failure = enter(&draft->walk, draft->parent, draft->temporary_name);
    return failure ? failure : dt_sync(draft->folder);
}

/* A file that was synced is still lost with any folder on its path that was not. */
static int sync_next_folder(dt_draft_folder *draft) {
    dt_walk *tree = &draft->walk;
    uint32_t depth = tree->depth;
    dt_os_folder_step(draft, false);
    return tree->depth > depth ? dt_sync(dirfd(tree->folders[depth])) : 0;
}

int dt_os_folder_sync(dt_draft_folder *draft) {
    return draft->walk.depth ? sync_next_folder(draft) : start_syncing(draft);
}

/* Where the system cannot exchange two names at once, the target is missing for a moment. */
static int exchange(dt_draft_folder *draft) {
    int parent = draft->parent;
#if HAS_LINUX_CALLS
    if (syscall(SYS_renameat2, parent, draft->temporary_name, parent, draft->name, EXCHANGE_FLAG) == 0) return 0;
#elif defined(__APPLE__)
    if (renameatx_np(parent, draft->temporary_name, parent, draft->name, RENAME_SWAP) == 0) return 0;
#endif
    char aside[DT_TEMPORARY_NAME_BYTES];
    dt_temporary_name(aside, 1);
    if (renameat(parent, draft->name, parent, aside) != 0) return errno;
    if (renameat(parent, draft->temporary_name, parent, draft->name) != 0) {
        int failure = errno;
        renameat(parent, aside, parent, draft->name);
        return failure;
    }
    memcpy(draft->temporary_name, aside, sizeof aside);
    return 0;
}

int dt_os_folder_take_place(dt_draft_folder *draft) {
    if (renameat(draft->parent, draft->temporary_name, draft->parent, draft->name) != 0) {
        int failure = errno == ENOTEMPTY || errno == EEXIST ? exchange(draft) : errno;
        if (failure) return failure;
        enter(&draft->walk, draft->parent, draft->temporary_name);
    }
    draft->state = DT_FOLDER_REMOVING_OLD;
    /* Or a loss of power could bring back an old folder that is half gone. */
    return dt_sync_folder(draft->parent, ".");
}

void dt_os_folder_release(dt_draft_folder *draft) {
    if (draft->folder >= 0) close(draft->folder);
    if (draft->parent >= 0) close(draft->parent);
}

#endif
