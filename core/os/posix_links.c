/* posix_links.c: where a path leads: to another path, or to an open descriptor. */
#define _GNU_SOURCE
#include "os/posix.h"

#ifndef _WIN32

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_LINKS 40

/* Replaces a link by its target. False if it is no link, or with `*failure` set. */
static bool follow_link(char path[DT_PATH_BYTES], int *failure) {
    char target[DT_PATH_BYTES];
    ssize_t size = readlink(path, target, sizeof target);
    if (size <= 0) return false;
    char *at = target[0] == '/' ? path : dt_name_in(path);
    if (size >= path + DT_PATH_BYTES - at) {
        *failure = ENAMETOOLONG;
        return false;
    }
    while (size > 1 && target[size - 1] == '/') size--;
    memcpy(at, target, (size_t)size);
    at[size] = 0;
    return true;
}

int dt_follow_links(char path[DT_PATH_BYTES]) {
    int failure = 0;
    for (int links = 0; follow_link(path, &failure); links++) {
        if (links == MAX_LINKS) return ELOOP;
    }
    return failure;
}

static int descriptor_named(char *path) {
    char *name = dt_name_in(path), first = *name, folder[PATH_MAX];
    uint32_t pid = (uint32_t)getpid();
    if (dt_descriptor_named("/dev/fd", name, pid) < 0 && dt_descriptor_named("/dev", name, pid) < 0) {
        return DT_NO_DESCRIPTOR; /* Spares an ordinary name the search for its folder. */
    }
    *name = 0;
    if (!realpath(*path ? path : ".", folder)) strcpy(folder, strcmp(path, "/dev/fd/") == 0 ? "/dev/fd" : "");
    *name = first;
    return dt_descriptor_named(folder, name, pid);
}

int dt_descriptor_at(const char *path) {
    char step[DT_PATH_BYTES];
    int failure = dt_path_copy(step, dt_slice_of(path)), descriptor = descriptor_named(step);
    for (int links = 0; descriptor == DT_NO_DESCRIPTOR && links < MAX_LINKS && follow_link(step, &failure); links++) {
        descriptor = descriptor_named(step);
    }
    return descriptor;
}

#endif
