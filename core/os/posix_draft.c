/* posix_draft.c: files that leave nothing behind.
 * With O_TMPFILE a file has no name until it is complete, so even a killed process leaves none. Elsewhere it has one in
 * its target's drafts folder. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(O_PATH) && !defined(__EMSCRIPTEN__)
#define FOLDER_ACCESS O_PATH /* Needs no permission to list the folder. */
#else
#define FOLDER_ACCESS O_RDONLY
#endif

int dt_hold_folder(const char *path) { return open(path, FOLDER_ACCESS | O_DIRECTORY | O_CLOEXEC); }

/* The path by which a nameless file can be given a name. */
typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int descriptor) {
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* Negative where the system has no such files. */
static int create_nameless(int folder, mode_t mode) {
#if defined(O_TMPFILE) && !defined(__EMSCRIPTEN__)
    int descriptor = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (descriptor < 0 || access(path_of(descriptor).text, F_OK) == 0) return descriptor;
    close(descriptor);
#endif
    (void)folder, (void)mode;
    return -1;
}

static int create_named(int folder, const char *name, mode_t mode, int *descriptor) {
    *descriptor = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return *descriptor < 0 ? errno : 0;
}

static int create_draft(int folder, const char *name, void *descriptor) {
    return create_named(folder, name, 0666, descriptor);
}

static int link_as(int folder, const char *name, void *descriptor) {
    return linkat(AT_FDCWD, path_of(*(int *)descriptor).text, folder, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

int dt_draft_open(dt_place *place, const char *path, int *descriptor) {
    *place = DT_NO_PLACE;
    char target[DT_PATH_BYTES];
    int failure = dt_path_copy(target, dt_slice_of(path));
    if (!failure) failure = dt_follow_links(target);
    if (!failure && !*dt_name_in(target)) failure = *target ? EISDIR : ENOENT;
    if (!failure) failure = dt_place_open(place, target);
    if (failure) return failure;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && S_ISDIR(old.st_mode)) return EISDIR;
    if (exists && access(path, W_OK) != 0) return errno; /* A rename would pass over a read-only file. */

    *descriptor = create_nameless(place->parent, 0666);
    if (*descriptor < 0) failure = dt_place_add_draft(place, create_draft, descriptor);
    return failure || !exists ? failure : dt_inherit_permissions(*descriptor, path, &old);
}

int dt_sync(int descriptor) {
#ifdef F_FULLFSYNC
    if (fcntl(descriptor, F_FULLFSYNC) == 0) return 0; /* On macOS, fsync leaves the bytes in the drive's cache. */
#endif
    return fsync(descriptor) != 0 && errno != EINVAL && errno != ENOTSUP ? errno : 0;
}

int dt_sync_folder(int base, const char *path) {
    int descriptor = openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return errno == EACCES ? 0 : errno;
    int failure = dt_sync(descriptor);
    close(descriptor);
    return failure;
}

static int take_place(dt_place *place, int descriptor) {
    if (!place->draft_name[0]) {
        int failure = link_as(place->parent, place->name, &descriptor);
        if (failure != EEXIST) return failure;
        failure = dt_place_add_draft(place, link_as, &descriptor); /* Only a rename replaces a file at once. */
        if (failure) return failure;
    }
    if (renameat(place->drafts, place->draft_name, place->parent, place->name) != 0) return errno;
    place->draft_name[0] = 0;
    return 0;
}

int dt_draft_commit(dt_place *place, int descriptor) {
    int failure = dt_sync(descriptor);
    if (!failure) failure = take_place(place, descriptor);
    return failure ? failure : dt_sync_folder(place->parent, ".");
}

void dt_draft_close(dt_place *place) {
    if (place->draft_name[0]) unlinkat(place->drafts, place->draft_name, 0);
    dt_place_close(place);
}

int dt_scratch_open(const char *path, int *descriptor) {
    int folder = dt_hold_folder(path);
    if (folder < 0) return errno;
    *descriptor = create_nameless(folder, 0600);
    int failure = *descriptor < 0 ? EEXIST : 0;
    for (unsigned tries = 0; failure == EEXIST && tries < DT_MOST_NAME_TRIES; tries++) {
        char name[DT_TEMPORARY_NAME_BYTES];
        dt_temporary_name(name, tries);
        failure = create_named(folder, name, 0600, descriptor);
        if (!failure) unlinkat(folder, name, 0);
    }
    close(folder);
    return failure;
}

#endif
