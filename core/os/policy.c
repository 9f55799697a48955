/* policy.c: see policy.h. */
#include "os/policy.h"

#include <stdio.h>

#include "base/hash.h"

#define PART_PREFIX "part-0."

static bool skip_text(const char **at, const char *text) {
    if (strncmp(*at, text, strlen(text)) != 0) return false;
    *at += strlen(text);
    return true;
}

/* Negative unless up to nine digits come next. */
static int32_t skip_number(const char **at) {
    int32_t number = 0, digits = 0;
    for (; **at >= '0' && **at <= '9'; ++*at) {
        if (++digits > 9) return -1;
        number = number * 10 + (**at - '0');
    }
    return digits ? number : -1;
}

int dt_descriptor_named(const char *folder, const char *name, uint32_t pid) {
    static const char standard[][7] = {"stdin", "stdout", "stderr"};
    for (int i = 0; i < 3; i++) {
        if (strcmp(folder, "/dev") == 0 && strcmp(name, standard[i]) == 0) return i;
    }
    int32_t descriptor = skip_number(&name);
    if (descriptor < 0 || *name) return DT_NO_DESCRIPTOR;
    if (strcmp(folder, "/dev/fd") == 0) return descriptor;
    int32_t owner = skip_text(&folder, "/proc/") ? skip_number(&folder) : -1;
    if (skip_text(&folder, "/task/")) skip_number(&folder);
    if (owner < 0 || strcmp(folder, "/fd") != 0) return DT_NO_DESCRIPTOR;
    return (uint32_t)owner == pid ? descriptor : DT_FOREIGN_DESCRIPTOR;
}

uint32_t dt_kept_mode(uint32_t old_mode, bool is_folder, bool has_same_users) {
    uint32_t mode = old_mode & (is_folder ? 03777 : 0777); /* Writing to a file clears its setuid and setgid too. */
    uint32_t common = mode & mode >> 3 & 07;
    return has_same_users ? mode : (mode & 03700) | common << 3 | common;
}

bool dt_is_our_folder_name(const char *name, uint32_t depth) { return strchr(name, '=') && depth < DT_DEEPEST_FOLDER; }

/* On a cluster, a part has the number of its task, in five digits or more. */
static bool is_part_of_a_task(const char *name) {
    size_t digits = skip_text(&name, "part-") ? strspn(name, "0123456789") : 0;
    return digits >= 5 && name[digits] == '.';
}

bool dt_is_our_file_name(const char *name, uint32_t depth) {
    if (is_part_of_a_task(name) || (depth == 1 && strcmp(name, "_SUCCESS") == 0)) return true;
    return depth == 1 ? strcmp(name, DT_FOLDER_MARKER) == 0 : skip_text(&name, PART_PREFIX);
}

/* ---- Drafts ---- */

/* A draft's name is these, each as eight hexadecimal digits, with dashes between. 0 is for what is not known. */
enum { MACHINE, BOOT, NAMESPACES, PID, START, SERIAL, FIELDS, FIELD_BYTES = 9, NAME_SIZE = FIELDS * FIELD_BYTES - 1 };

static uint32_t digest(uint32_t seed, const char *text, size_t size) {
    return size ? (uint32_t)dt_hash_bytes(seed, text, size) | 1 : 0;
}

static uint32_t digest_text(uint32_t seed, const char *text) { return digest(seed, text, strlen(text)); }

/* The time at which a process started is the 20th word after its name, which is in parentheses and may hold any. */
static uint32_t digest_start(const char *process_status) {
    const char *at = strrchr(process_status, ')');
    for (int words = 0; at && words < 20; words++) at = strchr(at + 1, ' ');
    const char *end = at ? strchr(at + 1, ' ') : NULL;
    return end ? digest(0, at, (size_t)(end - at)) : 0;
}

void dt_drafts_folder_name(char name[DT_DRAFT_NAME_BYTES], const char *target_name, uint32_t user) {
    uint64_t hash = dt_hash_bytes(user, target_name, strlen(target_name));
    snprintf(name, DT_DRAFT_NAME_BYTES, ".dovetail-%08x%08x.tmp", (unsigned)(hash >> 32), (unsigned)hash);
}

void dt_draft_name(char name[DT_DRAFT_NAME_BYTES], const char *host, const char *machine, const char *boot,
                   const char *namespaces, const char *process_status, uint32_t pid, uint32_t serial) {
    snprintf(name, DT_DRAFT_NAME_BYTES, "%08x-%08x-%08x-%08x-%08x-%08x",
             (unsigned)digest_text(digest_text(0, host), machine), (unsigned)digest_text(0, boot),
             (unsigned)digest_text(0, *boot && *namespaces ? namespaces : host), (unsigned)pid,
             (unsigned)digest_start(process_status), (unsigned)serial);
}

static bool read_fields(const char *name, uint32_t fields[FIELDS]) {
    static const char digits[] = "0123456789abcdef";
    if (strlen(name) != NAME_SIZE && !dt_draft_is_set_aside(name)) return false;
    for (int at = 0; at < NAME_SIZE; at++) {
        if (at % FIELD_BYTES == FIELD_BYTES - 1) continue;
        const char *digit = strchr(digits, name[at]);
        if (!digit) return false;
        fields[at / FIELD_BYTES] = fields[at / FIELD_BYTES] << 4 | (uint32_t)(digit - digits);
    }
    return true;
}

int32_t dt_draft_owner(const char *name, const char *own_name) {
    uint32_t theirs[FIELDS] = {0}, ours[FIELDS] = {0};
    if (!read_fields(name, theirs) || !read_fields(own_name, ours)) return DT_OWNER_UNKNOWN;
    if (theirs[BOOT] != ours[BOOT]) {
        bool has_rebooted = theirs[BOOT] && ours[BOOT] && ours[MACHINE] && theirs[MACHINE] == ours[MACHINE];
        return has_rebooted ? DT_OWNER_GONE : DT_OWNER_UNKNOWN;
    }
    bool is_in_sight = theirs[NAMESPACES] == ours[NAMESPACES] && theirs[PID] > 0 && theirs[PID] <= INT32_MAX;
    return is_in_sight ? (int32_t)theirs[PID] : DT_OWNER_UNKNOWN;
}

bool dt_draft_pid_is_reused(const char *name, const char *process_status) {
    uint32_t fields[FIELDS] = {0}, start = digest_start(process_status);
    return read_fields(name, fields) && fields[START] && start && fields[START] != start;
}

bool dt_draft_is_set_aside(const char *name) {
    return strlen(name) > NAME_SIZE && strcmp(name + NAME_SIZE, DT_SET_ASIDE_ENDING) == 0;
}
