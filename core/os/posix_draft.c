/* posix_draft.c: files that leave nothing behind.
 * With O_TMPFILE a file has no name until it is complete, so even a killed process leaves none. Elsewhere it has a
 * hidden name beside its target. The folder is held open, so the host may change its working folder meanwhile. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40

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

static int link_as(const dt_draft *draft, int descriptor, const char *name) {
    return linkat(AT_FDCWD, path_of(descriptor).text, draft->folder, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

/* Gives a temporary name to the file `*descriptor`, or to a new one if that is negative. */
static int take_temporary_name(dt_draft *draft, mode_t mode, int *descriptor) {
    int failure = EEXIST;
    for (unsigned tries = 0; failure == EEXIST && tries < DT_MOST_NAME_TRIES; tries++) {
        dt_temporary_name(draft->temporary_name, tries);
        if (*descriptor >= 0) {
            failure = link_as(draft, *descriptor, draft->temporary_name);
        } else {
            *descriptor = openat(draft->folder, draft->temporary_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            failure = *descriptor < 0 ? errno : 0;
        }
    }
    if (failure) draft->temporary_name[0] = 0;
    return failure;
}

static int create(dt_draft *draft, const char *folder, mode_t mode, int *descriptor) {
    draft->folder = dt_hold_folder(folder);
    if (draft->folder < 0) return errno;
#if defined(O_TMPFILE) && !defined(__EMSCRIPTEN__)
    *descriptor = openat(draft->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (*descriptor >= 0 && access(path_of(*descriptor).text, F_OK) == 0) return 0;
    if (*descriptor >= 0) close(*descriptor);
#endif
    *descriptor = -1;
    return take_temporary_name(draft, mode, descriptor);
}

int dt_follow_links(char path[DT_PATH_BYTES]) {
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[DT_PATH_BYTES];
        ssize_t size = readlink(path, target, sizeof target);
        if (size <= 0) return 0;
        char *at = target[0] == '/' ? path : dt_name_in(path);
        if (size >= path + DT_PATH_BYTES - at) return ENAMETOOLONG;
        memcpy(at, target, (size_t)size);
        at[size] = 0;
    }
    return ELOOP;
}

void dt_inherit_permissions(int descriptor, const struct stat *old) {
    bool has_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = old->st_mode & 0777;
    if (!has_group) mode &= 0707 | (mode & 07) << 3; /* Another group gets no more than everyone had. */
    fchmod(descriptor, mode);
}

int dt_draft_open(dt_draft *draft, const char *path, int *descriptor) {
    *draft = (dt_draft){.folder = -1};
    char target[DT_PATH_BYTES];
    int failure = dt_path_copy(target, dt_slice_of(path));
    if (!failure) failure = dt_follow_links(target);
    if (failure) return failure;
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (exists && access(target, W_OK) != 0) return errno; /* A rename would pass over a read-only file. */

    char *name = dt_name_in(target);
    if (!*name) return name == target ? ENOENT : EISDIR;
    if (strlen(name) >= sizeof draft->name) return ENAMETOOLONG;
    memcpy(draft->name, name, strlen(name) + 1);
    *name = 0;
    failure = create(draft, *target ? target : ".", exists ? 0600 : 0666, descriptor);
    if (!failure && exists) dt_inherit_permissions(*descriptor, &old);
    return failure;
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

static int take_place(dt_draft *draft, int descriptor) {
    if (!draft->temporary_name[0]) {
        int failure = link_as(draft, descriptor, draft->name);
        if (failure != EEXIST) return failure;
        failure = take_temporary_name(draft, 0, &descriptor); /* Only a rename replaces a file at once. */
        if (failure) return failure;
    }
    if (renameat(draft->folder, draft->temporary_name, draft->folder, draft->name) != 0) return errno;
    draft->temporary_name[0] = 0;
    return 0;
}

int dt_draft_commit(dt_draft *draft, int descriptor) {
    int failure = dt_sync(descriptor);
    if (!failure) failure = take_place(draft, descriptor);
    return failure ? failure : dt_sync_folder(draft->folder, ".");
}

void dt_draft_close(dt_draft *draft) {
    if (draft->temporary_name[0]) unlinkat(draft->folder, draft->temporary_name, 0);
    if (draft->folder >= 0) close(draft->folder);
}

int dt_scratch_open(const char *folder, int *descriptor) {
    dt_draft draft = {0};
    int failure = create(&draft, folder, 0600, descriptor);
    dt_draft_close(&draft);
    return failure;
}

#endif
