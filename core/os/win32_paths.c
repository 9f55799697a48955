/* win32_paths.c: Windows' calls on files and folders, with UTF-8 paths and errno values. */
#include "os/win32.h"

#ifdef _WIN32

#include <stdio.h>
#include <wchar.h>

#define LONG_PATH_PREFIX L"\\\\?\\"

int dt_win32_failure(void) {
    DWORD code = GetLastError();
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: return ENOENT;
    case ERROR_DIRECTORY: return ENOTDIR;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return ETXTBSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_TOO_MANY_OPEN_FILES: return ENFILE;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER: return ENAMETOOLONG;
    case ERROR_CANT_RESOLVE_FILENAME: return ELOOP;
    case ERROR_INVALID_NAME:
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_BROKEN_PIPE:
    case ERROR_PIPE_NOT_CONNECTED:
    case ERROR_NO_DATA: return EPIPE;
    case ERROR_INVALID_HANDLE: return EBADF;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    default: return code ? -(int)(code & INT32_MAX) : EIO;
    }
}

/* ---- Paths ---- */

int dt_widen_path(const char *path, dt_wide_path *wide) {
    dt_wide_path given;
    if (!*path) return ENOENT;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given.text, DT_PATH_BYTES)) {
        return dt_win32_failure();
    }
    for (wchar_t *slash = given.text; (slash = wcschr(slash, L'/'));) *slash = L'\\';
    if (wcsncmp(given.text, LONG_PATH_PREFIX, 4) == 0) {
        *wide = given; /* As it is, or the folder of a key such as "Inc." would lose its dot. */
        return 0;
    }
    enum { PREFIX_ROOM = 8 };
    wchar_t *full = wide->text + PREFIX_ROOM;
    DWORD size = GetFullPathNameW(given.text, DT_PATH_BYTES - PREFIX_ROOM, full, NULL);
    if (size == 0 || size >= DT_PATH_BYTES - PREFIX_ROOM) return size ? ENAMETOOLONG : dt_win32_failure();
    const wchar_t *prefix = LONG_PATH_PREFIX;
    if (wcsncmp(full, L"\\\\.\\", 4) == 0) {
        prefix = L"";
    } else if (wcsncmp(full, L"\\\\", 2) == 0) {
        prefix = LONG_PATH_PREFIX L"UNC";
        full++;
    }
    wmemmove(wide->text + wcslen(prefix), full, wcslen(full) + 1);
    wmemcpy(wide->text, prefix, wcslen(prefix));
    return 0;
}

static int narrow(const wchar_t *wide, char *text, int capacity) {
    if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, capacity, NULL, NULL)) return dt_win32_failure();
    for (char *slash = text; (slash = strchr(slash, '\\'));) *slash = '/';
    return 0;
}

int dt_resolve_path(char path[DT_PATH_BYTES]) {
    dt_wide_path wide;
    HANDLE handle;
    DWORD size = 0;
    if (dt_win32_open(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL, &handle) == 0) {
        size = GetFinalPathNameByHandleW(handle, wide.text, DT_PATH_BYTES, 0);
        CloseHandle(handle);
    }
    int failure = size > 0 && size < DT_PATH_BYTES ? 0 : dt_widen_path(path, &wide);
    return failure ? failure : narrow(wide.text, path, DT_PATH_BYTES);
}

int dt_join_path(char joined[DT_PATH_BYTES], const char *folder, const char *name) {
    return snprintf(joined, DT_PATH_BYTES, "%s/%s", folder, name) < DT_PATH_BYTES ? 0 : ENAMETOOLONG;
}

int dt_path_beside(char beside[DT_PATH_BYTES], const char *target, unsigned tries) {
    dt_path_copy(beside, dt_slice_of(target));
    char *name = dt_name_in(beside);
    if (name + DT_TEMPORARY_NAME_BYTES > beside + DT_PATH_BYTES) return ENAMETOOLONG;
    dt_temporary_name(name, tries);
    return 0;
}

int dt_temporary_folder(char path[DT_PATH_BYTES]) {
    wchar_t wide[MAX_PATH + 1];
    *path = 0;
    return GetTempPathW(DT_COUNT_OF(wide), wide) ? narrow(wide, path, DT_PATH_BYTES) : dt_win32_failure();
}

/* ---- Files and folders ---- */

SECURITY_ATTRIBUTES *dt_read_permissions(const char *path, dt_permissions *permissions) {
    dt_wide_path wide;
    DWORD needed;
    permissions->attributes = (SECURITY_ATTRIBUTES){sizeof permissions->attributes, permissions->descriptor, FALSE};
    bool is_read = dt_widen_path(path, &wide) == 0 &&
                   GetFileSecurityW(wide.text, DACL_SECURITY_INFORMATION, permissions->descriptor,
                                    sizeof permissions->descriptor, &needed);
    return is_read ? &permissions->attributes : NULL;
}

int dt_win32_open(const char *path, DWORD access, DWORD disposition, DWORD flags, SECURITY_ATTRIBUTES *permissions,
                  HANDLE *handle) {
    dt_wide_path wide;
    *handle = NULL;
    int failure = dt_widen_path(path, &wide);
    if (failure) return failure;
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE opened = CreateFileW(wide.text, access, sharing, permissions, disposition, flags, NULL);
    if (opened == INVALID_HANDLE_VALUE) return dt_win32_failure();
    *handle = opened;
    return 0;
}

DWORD dt_win32_attributes(const char *path) {
    dt_wide_path wide;
    return dt_widen_path(path, &wide) == 0 ? GetFileAttributesW(wide.text) : INVALID_FILE_ATTRIBUTES;
}

/* INVALID_FILE_ATTRIBUTES has every bit set. */
bool dt_is_file(const char *path) { return !(dt_win32_attributes(path) & FILE_ATTRIBUTE_DIRECTORY); }

int dt_win32_make_folder(const char *path, SECURITY_ATTRIBUTES *permissions) {
    dt_wide_path wide;
    int failure = dt_widen_path(path, &wide);
    return failure || CreateDirectoryW(wide.text, permissions) ? failure : dt_win32_failure();
}

void dt_win32_make_parents(char *path) {
    for (char *slash = path; *slash && (slash = strpbrk(slash + 1, "/\\"));) {
        *slash = 0;
        dt_win32_make_folder(path, NULL);
        *slash = '/';
    }
}

int dt_win32_rename(const char *from, const char *to) {
    dt_wide_path wide_from, wide_to;
    int failure = dt_widen_path(from, &wide_from);
    if (!failure) failure = dt_widen_path(to, &wide_to);
    DWORD flags = MOVEFILE_WRITE_THROUGH | (dt_is_file(from) ? MOVEFILE_REPLACE_EXISTING : 0);
    return failure || MoveFileExW(wide_from.text, wide_to.text, flags) ? failure : dt_win32_failure();
}

void dt_win32_remove(const char *path, bool is_folder) {
    dt_wide_path wide;
    if (dt_widen_path(path, &wide) == 0) (is_folder ? RemoveDirectoryW : DeleteFileW)(wide.text);
}

/* ---- Listings ---- */

int dt_listing_open(dt_listing *listing, const char *path) {
    char folder[DT_PATH_BYTES], pattern[DT_PATH_BYTES];
    size_t size = strlen(path);
    while (size && path[size - 1] == '/') size--;
    dt_path_copy(folder, (dt_slice){path, size});
    if (dt_is_file(folder)) return ENOTDIR;
    dt_wide_path wide;
    int failure = dt_join_path(pattern, folder, "*");
    if (!failure) failure = dt_widen_path(pattern, &wide);
    if (failure) return failure;
    listing->is_at_first = true;
    listing->search = FindFirstFileW(wide.text, &listing->entry);
    return listing->search == INVALID_HANDLE_VALUE ? dt_win32_failure() : 0;
}

const char *dt_listing_next(dt_listing *listing) {
    while (listing->is_at_first || FindNextFileW(listing->search, &listing->entry)) {
        listing->is_at_first = false;
        narrow(listing->entry.cFileName, listing->name, sizeof listing->name);
        if (strcmp(listing->name, ".") != 0 && strcmp(listing->name, "..") != 0) return listing->name;
    }
    return NULL;
}

/* Other reparse points, such as those of synced folders, are ordinary files. */
bool dt_listing_is_at_link(const dt_listing *listing) {
    const WIN32_FIND_DATAW *entry = &listing->entry;
    return (entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) && IsReparseTagNameSurrogate(entry->dwReserved0);
}

void dt_listing_close(dt_listing *listing) { FindClose(listing->search); }

#endif
