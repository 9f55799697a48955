/* draft_folder.c: a folder that is built under a hidden name beside its target, and then exchanged with it. */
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

typedef struct walk {
    uint32_t depth;
    DIR *folders[DT_DEEPEST_FOLDER];
    char names[DT_DEEPEST_FOLDER][DT_NAME_BYTES];
} walk;

struct dt_draft_folder {
    int parent, folder;
    enum { WRITING, SYNCING, CHECKING_OLD, REMOVING_OLD } state;
    uint64_t file_count;
    char name[DT_NAME_BYTES];
    char temporary_name[DT_TEMPORARY_NAME_BYTES]; /* Of the draft, and after the exchange of the old folder. */
    char stranger[DT_NAME_BYTES];                 /* The last entry that a walk found not to be ours. */
    walk walk;
    char path[DT_PATH_BYTES];
};

/* ---- Walking a tree ---- */

static int enter(walk *tree, int parent, const char *name) {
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

static void end_walk(walk *tree) {
    while (tree->depth) closedir(tree->folders[--tree->depth]);
}

/* Visits one more entry, and removes it if asked. False if it is not one of ours, and then it stays. */
static bool step(dt_draft_folder *draft, bool removes) {
    walk *tree = &draft->walk;
    DIR *folder = tree->folders[tree->depth - 1];
    const char *name = dt_listing_next(&(dt_listing){.folder = folder});
    if (!name) {
        closedir(folder);
        int parent = --tree->depth ? dirfd(tree->folders[tree->depth - 1]) : draft->parent;
        if (removes) unlinkat(parent, tree->names[tree->depth], AT_REMOVEDIR);
        return true;
    }
    if (dt_is_our_folder_name(name, tree->depth) && enter(tree, dirfd(folder), name) == 0) return true;
    struct stat status;
    bool has_our_name = dt_is_our_file_name(name, tree->depth);
    if (has_our_name && fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode)) {
        if (removes) unlinkat(dirfd(folder), name, 0);
        return true;
    }
    snprintf(draft->stranger, sizeof draft->stranger, "%s", name);
    return false;
}

/* ---- Opening ---- */

/* Starts a walk of what is at the target now, if that is anything, and refuses a folder with content but no marker. */
static dt_status enter_target(dt_draft_folder *draft, dt_error *error) {
    int failure = enter(&draft->walk, draft->parent, draft->name);
    if (failure == ENOENT) return DT_OK;
    if (failure == ENOTDIR) return dt_refuse_folder(error, draft->path, DT_PATH_IS_A_FILE);
    if (failure) return dt_fail_system(error, failure, "write", draft->path);
    DIR *folder = draft->walk.folders[0];
    if (faccessat(dirfd(folder), ".", W_OK, 0) != 0) return dt_fail_system(error, errno, "write", draft->path);
    if (faccessat(dirfd(folder), DT_FOLDER_MARKER, F_OK, 0) == 0 || !dt_listing_next(&(dt_listing){.folder = folder}))
        return DT_OK;
    return dt_refuse_folder(error, draft->path, DT_FOLDER_IS_NOT_OURS);
}

static int find_parent(dt_draft_folder *draft) {
    char target[DT_PATH_BYTES];
    size_t size = strlen(draft->path);
    while (size > 1 && draft->path[size - 1] == '/') size--;
    dt_path_copy(target, (dt_slice){draft->path, size});
    int failure = dt_follow_links(target);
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
static int create(dt_draft_folder *draft) {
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

static dt_status prepare(dt_draft_folder *draft, dt_slice path, dt_error *error) {
    int failure = dt_path_copy(draft->path, path);
    if (!failure) failure = find_parent(draft);
    if (failure == EINVAL) return dt_refuse_folder(error, draft->path, DT_PATH_HAS_NO_NAME);
    if (failure) return dt_fail_system(error, failure, "write", draft->path);
    dt_status status = enter_target(draft, error);
    end_walk(&draft->walk);
    if (status != DT_OK) return status;
    failure = create(draft);
    return failure ? dt_fail_system(error, failure, "write", draft->path) : DT_OK;
}

dt_status dt_draft_folder_open(dt_memory *memory, dt_slice path, dt_draft_folder **out, dt_error *error) {
    dt_draft_folder *draft = dt_alloc_zeroed(memory, sizeof *draft);
    if (!draft) return dt_fail_memory(memory, error);
    draft->parent = draft->folder = -1;
    dt_status status = prepare(draft, path, error);
    if (status == DT_OK) {
        *out = draft;
    } else {
        dt_draft_folder_close(NULL, draft);
    }
    return status;
}

const char *dt_draft_folder_path(const dt_draft_folder *draft) { return draft->path; }

int dt_draft_folder_add(dt_draft_folder *draft, dt_slice name, int *descriptor, bool *needs_sync) {
    char path[DT_PATH_BYTES];
    int failure = dt_path_copy(path, name);
    if (failure) return failure;
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = 0;
        if (mkdirat(draft->folder, path, 0777) != 0 && errno != EEXIST) return errno;
    }
    *descriptor = openat(draft->folder, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    *needs_sync = ++draft->file_count <= FILES_SYNCED_ALONE || !HAS_LINUX_CALLS;
    return *descriptor < 0 ? errno : 0;
}

/* ---- Committing ---- */

/* Syncs all at once, or else starts a walk of the folders that are left to be synced. */
static int start_syncing(dt_draft_folder *draft) {
    draft->state = SYNCING;
#if HAS_LINUX_CALLS
    if (draft->file_count > FILES_SYNCED_ALONE) return syscall(SYS_syncfs, draft->folder) == 0 ? 0 : errno;
#endif
    int failure = enter(&draft->walk, draft->parent, draft->temporary_name);
    return failure ? failure : dt_sync(draft->folder);
}

/* A file that was synced is still lost with any folder on its path that was not. */
static int sync_next_folder(dt_draft_folder *draft) {
    walk *tree = &draft->walk;
    uint32_t depth = tree->depth;
    step(draft, false);
    return tree->depth > depth ? dt_sync(dirfd(tree->folders[depth])) : 0;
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

/* Afterwards the walk is of the old folder, if there is one. */
static int take_place(dt_draft_folder *draft) {
    if (renameat(draft->parent, draft->temporary_name, draft->parent, draft->name) != 0) {
        int failure = errno == ENOTEMPTY || errno == EEXIST ? exchange(draft) : errno;
        if (failure) return failure;
        enter(&draft->walk, draft->parent, draft->temporary_name);
    }
    draft->state = REMOVING_OLD;
    return dt_sync_folder(draft->parent,
                          "."); /* Or a loss of power could bring back an old folder that is half gone. */
}

dt_status dt_draft_folder_commit(void *context, void *folder, dt_error *error) {
    (void)context;
    dt_draft_folder *draft = folder;
    if (draft->state == WRITING || (draft->state == SYNCING && draft->walk.depth)) {
        int failure = draft->state == WRITING ? start_syncing(draft) : sync_next_folder(draft);
        return failure ? dt_fail_system(error, failure, "write", draft->path) : DT_OK;
    }
    if (draft->state == SYNCING) {
        draft->state = CHECKING_OLD;
        return enter_target(draft, error);
    }
    bool removes = draft->state == REMOVING_OLD;
    for (int i = 0; i < DT_ENTRIES_PER_SLICE && draft->walk.depth; i++) {
        if (!step(draft, removes) && !removes) return dt_refuse_stranger(error, draft->path, draft->stranger);
    }
    if (draft->walk.depth) return DT_OK;
    if (removes) return DT_DONE;
    int failure = take_place(draft);
    return failure ? dt_fail_system(error, failure, "write", draft->path) : DT_OK;
}

void dt_draft_folder_close(void *context, void *folder) {
    (void)context;
    dt_draft_folder *draft = folder;
    if (draft->state != REMOVING_OLD) {
        end_walk(&draft->walk);
        if (draft->temporary_name[0]) enter(&draft->walk, draft->parent, draft->temporary_name);
    }
    while (draft->walk.depth) step(draft, true);
    if (draft->folder >= 0) close(draft->folder);
    if (draft->parent >= 0) close(draft->parent);
    dt_free(draft);
}

#endif
