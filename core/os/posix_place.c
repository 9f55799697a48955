/* posix_place.c: the path that a draft is to replace, its drafts folder, and what killed processes left in that.
 * The folders are held open, so the host may change its working folder meanwhile. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "os/posix.h"

#ifndef _WIN32

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Whose a draft is ---- */

typedef struct fact {
    char text[1024];
} fact;

static fact read_fact(const char *path) {
    fact found = {{0}};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return found;
    if (read(descriptor, found.text, sizeof found.text - 1) < 0) found.text[0] = 0;
    close(descriptor);
    return found;
}

static fact read_process_status(int32_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    return read_fact(path);
}

static void name_draft(char name[DT_DRAFT_NAME_BYTES]) {
    enum { LINK_BYTES = 64 };
    char host[256] = {0}, namespaces[2 * LINK_BYTES + 1] = {0};
    gethostname(host, sizeof host - 1);
    ssize_t size = readlink("/proc/self/ns/pid", namespaces, LINK_BYTES);
    if (size > 0 && readlink("/proc/self/ns/time", namespaces + size, LINK_BYTES) < 0) namespaces[size] = 0;
    dt_draft_name(name, host, read_fact("/etc/machine-id").text, read_fact("/proc/sys/kernel/random/boot_id").text,
                  namespaces, read_process_status(getpid()).text, (uint32_t)getpid(), (uint32_t)dt_os_clock_ns());
}

static bool is_abandoned(const char *name, const char *own_name) {
    int32_t owner = dt_draft_owner(name, own_name);
    if (owner <= 0) return owner == DT_OWNER_GONE;
    return (kill(owner, 0) != 0 && errno == ESRCH) || dt_draft_pid_is_reused(name, read_process_status(owner).text);
}

/* ---- The drafts folder ---- */

static void leave_drafts(dt_place *place) {
    if (place->drafts < 0) return;
    close(place->drafts);
    place->drafts = -1;
    unlinkat(place->parent, place->drafts_name, AT_REMOVEDIR); /* It stays while another draft is in it. */
}

/* Whoever owns it could swap a draft, which the owner of the parent can do in any case. EEXIST for anyone else's. */
static int enter_drafts(dt_place *place, bool is_new) {
    int drafts = openat(place->parent, place->drafts_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (drafts < 0) return errno == ENOENT || is_new ? errno : EEXIST;
    struct stat own, parent;
    bool is_known = fstat(drafts, &own) == 0 && fstat(place->parent, &parent) == 0;
    if (is_new || (is_known && (own.st_uid == geteuid() || own.st_uid == parent.st_uid))) {
        place->drafts = drafts;
        return 0;
    }
    close(drafts);
    return EEXIST;
}

static int make_drafts(dt_place *place) {
    bool is_new = mkdirat(place->parent, place->drafts_name, 0700) == 0;
    int failure = is_new || errno == EEXIST ? enter_drafts(place, is_new) : errno;
    if (failure && is_new) unlinkat(place->parent, place->drafts_name, AT_REMOVEDIR);
    return failure;
}

/* It is renamed first, so that an owner who was wrongly taken for gone fails, and cannot publish a part of it. */
static void remove_abandoned(const dt_place *place, const char *name) {
    char own_name[DT_DRAFT_NAME_BYTES];
    name_draft(own_name);
    if (dt_draft_is_set_aside(name) && renameat(place->drafts, name, place->parent, place->name) == 0) return;
    if (renameat(place->drafts, name, place->drafts, own_name) != 0) return;
    dt_walk tree = {0};
    if (dt_walk_enter(&tree, place->drafts, own_name) != 0) unlinkat(place->drafts, own_name, 0);
    while (tree.depth) dt_walk_step(&tree, true);
}

static void sweep(dt_place *place) {
    if (enter_drafts(place, false) != 0) return;
    char own_name[DT_DRAFT_NAME_BYTES];
    name_draft(own_name);
    dt_walk drafts = {0};
    if (dt_walk_enter(&drafts, place->drafts, ".") == 0) {
        for (const char *name; (name = dt_listing_next(&(dt_listing){.folder = drafts.folders[0]}));) {
            if (is_abandoned(name, own_name)) remove_abandoned(place, name);
        }
    }
    dt_walk_end(&drafts);
    leave_drafts(place);
}

/* ---- Places ---- */

int dt_place_open(dt_place *place, char *target) {
    char *name = dt_name_in(target);
    if (strlen(name) >= sizeof place->name) return ENAMETOOLONG;
    memcpy(place->name, name, strlen(name) + 1);
    *name = 0;
    place->parent = dt_hold_folder(*target ? target : ".");
    if (place->parent < 0) return errno;
    dt_drafts_folder_name(place->drafts_name, place->name, geteuid());
    sweep(place);
    return 0;
}

int dt_place_add_draft(dt_place *place, dt_draft_maker make, void *context) {
    int failure = ENOENT;
    for (unsigned tries = 0; tries < DT_MOST_NAME_TRIES; tries++) {
        name_draft(place->draft_name);
        failure = make_drafts(place);
        if (failure == EEXIST) dt_drafts_folder_name(place->drafts_name, place->draft_name, geteuid());
        if (!failure) failure = make(place->drafts, place->draft_name, context);
        if (!failure) return 0;
        leave_drafts(place);
        if (failure != EEXIST && failure != ENOENT) break; /* A write that ends removes the folder if it is empty. */
    }
    place->draft_name[0] = 0;
    return failure;
}

void dt_place_close(dt_place *place) {
    leave_drafts(place);
    if (place->parent >= 0) close(place->parent);
}

#endif
