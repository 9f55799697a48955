/* zones.c: time zones from the system's TZif files. Windows has none, so there TZDIR must name a folder of them. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "base/string.h"
#include "os/posix.h"
#include "os/tzif.h"
#include "os/win32.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_FILE_BYTES (64 * DT_KIB) /* Real ones have under 4 KB. */

static bool is_folder(const char *path) {
    dt_listing listing;
    if (dt_listing_open(&listing, path) != 0) return false;
    dt_listing_close(&listing);
    return true;
}

/* NULL when there is none. */
static const char *zone_folder(void) {
    const char *given = getenv("TZDIR");
    if (given && *given) return strlen(given) + DT_ZONE_NAME_BYTES < DT_PATH_BYTES && is_folder(given) ? given : NULL;
#ifndef _WIN32
    static const char *const usual[] = {"/usr/share/zoneinfo", "/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo",
                                        "/etc/zoneinfo"};
    for (size_t i = 0; i < DT_COUNT_OF(usual); i++)
        if (is_folder(usual[i])) return usual[i];
#endif
    return NULL;
}

/* Leaves `bytes` empty for what is too large, or no regular file. */
static dt_status read_whole(const dt_storage *storage, const char *path, dt_string *bytes, dt_error *error) {
    void *file;
    dt_file_info info = {0};
    dt_status status = storage->open(storage->context, path, strlen(path), DT_OPEN_READ, &file, &info, error);
    if (status != DT_OK) return status;
    size_t size = info.is_stream || info.size > MOST_FILE_BYTES ? 0 : (size_t)info.size;
    if (size && !dt_string_room(bytes, size)) status = dt_fail_memory(bytes->memory, error);
    for (size_t moved = 1; status == DT_OK && moved && bytes->size < size; bytes->size += moved)
        status = storage->read(storage->context, file, bytes->size, bytes->data + bytes->size, size - bytes->size,
                               &moved, error);
    storage->close(storage->context, file);
    return status;
}

static dt_status parse_file(dt_arena *arena, const char *path, dt_slice bytes, const dt_zone_rules **out,
                            dt_error *error) {
    dt_status status = dt_tzif_read(arena, bytes, out);
    if (status != DT_CORRUPT) return status == DT_OK ? DT_OK : dt_fail_memory(arena->memory, error);
    return dt_fail(error, DT_CORRUPT,
                   "the time zone file \"%s\" is damaged, or counts leap seconds; install the package tzdata again, or "
                   "set TZDIR to a folder of TZif files",
                   path);
}

static dt_status open_zone(dt_arena *arena, const char *name, const dt_zone_rules **out, dt_error *error) {
    const char *folder = zone_folder();
    if (!folder) {
        return dt_fail(
            error, DT_IO_ERROR,
            "found no folder of time zones to look up \"%s\" in; install the package tzdata, or set TZDIR to "
            "a folder of TZif files",
            name);
    }
    char path[DT_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!dt_is_file(path)) return DT_OK;
    dt_storage *storage = dt_os_storage_new(arena->memory);
    if (!storage) return dt_fail_memory(arena->memory, error);
    dt_string bytes = {.memory = arena->memory};
    dt_status status = read_whole(storage, path, &bytes, error);
    if (status == DT_OK) status = parse_file(arena, path, dt_string_slice(&bytes), out, error);
    dt_string_clear(&bytes);
    dt_os_storage_free(storage);
    return status;
}

/* Offers what is at `path`, whose zone name starts at `name`. The length of a name bounds the depth. */
static void offer_tree(dt_zone_search *search, char *path, const char *name, size_t size) {
    dt_listing listing;
    if (dt_listing_open(&listing, path) != 0) {
        dt_zone_offer(search, dt_slice_of(name));
        return;
    }
    for (const char *entry; (entry = dt_listing_next(&listing));) {
        size_t end = size + 1 + strlen(entry);
        if (end - (size_t)(name - path) >= DT_ZONE_NAME_BYTES) continue;
        snprintf(path + size, DT_PATH_BYTES - size, "/%s", entry);
        if (dt_is_zone_name(dt_slice_of(name))) offer_tree(search, path, name, end);
    }
    dt_listing_close(&listing);
}

static void list_zones(dt_zone_search *search) {
    const char *folder = zone_folder();
    if (!folder) return;
    char path[DT_PATH_BYTES] = {0};
    dt_path_copy(path, dt_slice_of(folder));
    offer_tree(search, path, path + strlen(path) + 1, strlen(path));
}

const dt_zone_class dt_os_zones = {open_zone, dt_tzif_span_at, list_zones};
