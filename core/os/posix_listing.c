/* posix_listing.c: reading a folder on POSIX. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <fcntl.h>

int dt_listing_open(dt_listing *listing, const char *path) {
    listing->folder = opendir(path);
    return listing->folder ? 0 : errno;
}

const char *dt_listing_next(dt_listing *listing) {
    for (const struct dirent *entry; (entry = readdir(listing->folder));) {
        listing->name = entry->d_name;
        if (strcmp(listing->name, ".") != 0 && strcmp(listing->name, "..") != 0) return listing->name;
    }
    return NULL;
}

bool dt_listing_is_at_link(const dt_listing *listing) {
    struct stat status;
    return fstatat(dirfd(listing->folder), listing->name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
}

void dt_listing_close(dt_listing *listing) { closedir(listing->folder); }

bool dt_is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

#endif
