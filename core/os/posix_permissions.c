/* posix_permissions.c: gives a draft the owner, group, mode and access lists of what it is to replace. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <unistd.h>

#if defined(__linux__) && !defined(__EMSCRIPTEN__)
#include <sys/xattr.h>

#define LONGEST_LIST_BYTES 8192 /* A thousand entries. */

/* Where the old file has no such list, the draft must lose the one that it got from its folder. */
static int copy_list(int descriptor, const char *old_path, const char *name) {
    char list[LONGEST_LIST_BYTES];
    ssize_t size = getxattr(old_path, name, list, sizeof list);
    if (size >= 0) return fsetxattr(descriptor, name, list, (size_t)size, 0) == 0 ? 0 : errno;
    if (errno != ENODATA) return errno == ENOTSUP ? 0 : errno;
    bool has_one = fgetxattr(descriptor, name, NULL, 0) >= 0;
    return has_one && fremovexattr(descriptor, name) != 0 ? errno : 0;
}

static int copy_lists(int descriptor, const char *old_path, bool is_folder) {
    /* A server or a security module may refuse these two, and then gives the draft what it sees fit. */
    copy_list(descriptor, old_path, "system.nfs4_acl");
    copy_list(descriptor, old_path, "security.selinux");
    int failure = copy_list(descriptor, old_path, "system.posix_acl_access");
    return failure || !is_folder ? failure : copy_list(descriptor, old_path, "system.posix_acl_default");
}
#elif defined(__APPLE__)
#include <sys/acl.h>

static int copy_lists(int descriptor, const char *old_path, bool is_folder) {
    (void)is_folder;
    acl_t list = acl_get_file(old_path, ACL_TYPE_EXTENDED);
    if (!list && errno == ENOENT) list = acl_init(0); /* Clears what the draft got from its folder. */
    int failure = list && acl_set_fd_np(descriptor, list, ACL_TYPE_EXTENDED) == 0 ? 0 : errno;
    if (list) acl_free(list);
    return failure == ENOTSUP || failure == EOPNOTSUPP ? 0 : failure;
}
#else
static int copy_lists(int descriptor, const char *old_path, bool is_folder) {
    (void)descriptor, (void)old_path, (void)is_folder;
    return 0;
}
#endif

int dt_inherit_permissions(int descriptor, const char *old_path, const struct stat *old) {
    bool has_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t mode = (mode_t)dt_kept_mode(old->st_mode, S_ISDIR(old->st_mode), has_group);
    fchmod(descriptor, mode);
    int failure = copy_lists(descriptor, old_path, S_ISDIR(old->st_mode));
    if (!has_group) fchmod(descriptor, mode); /* A list brings the old mode back with it. */
    return failure;
}

#endif
