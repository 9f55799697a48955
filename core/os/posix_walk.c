/* posix_walk.c: goes through a partitioned folder an entry at a time, without following links. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int dt_walk_enter(dt_walk *tree, int parent, const char *name) {
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        int failure = errno;
        if (descriptor >= 0) close(descriptor);
        return failure;
    }
    if (!tree->depth) tree->base = parent;
    snprintf(tree->names[tree->depth], DT_NAME_BYTES, "%s", name);
    tree->folders[tree->depth++] = folder;
    return 0;
}

const char *dt_walk_step(dt_walk *tree, bool removes) {
    DIR *folder = tree->folders[tree->depth - 1];
    const char *name = dt_listing_next(&(dt_listing){.folder = folder});
    if (!name) {
        closedir(folder);
        int parent = --tree->depth ? dirfd(tree->folders[tree->depth - 1]) : tree->base;
        if (removes) unlinkat(parent, tree->names[tree->depth], AT_REMOVEDIR);
        return NULL;
    }
    if (dt_is_our_folder_name(name, tree->depth) && dt_walk_enter(tree, dirfd(folder), name) == 0) return NULL;
    struct stat status;
    bool has_our_name = dt_is_our_file_name(name, tree->depth);
    if (has_our_name && fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode)) {
        if (removes) unlinkat(dirfd(folder), name, 0);
        return NULL;
    }
    return name;
}

void dt_walk_end(dt_walk *tree) {
    while (tree->depth) closedir(tree->folders[--tree->depth]);
}

#endif
