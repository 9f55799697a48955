/* win32.h: what the parts of the Windows storage share. Paths are in UTF-8, with either kind of slash. */
#ifndef DT_OS_WIN32_H
#define DT_OS_WIN32_H

#include "os/files.h"

#ifdef _WIN32

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#define DT_NAME_BYTES (3 * MAX_PATH)

/* The thread's last error, as an errno value. */
int dt_win32_failure(void);

/* An absolute path, in the form that may be longer than MAX_PATH. */
typedef struct dt_wide_path {
    wchar_t text[DT_PATH_BYTES];
} dt_wide_path;
int dt_widen_path(const char *path, dt_wide_path *wide);
/* Makes a path absolute, with forward slashes, so that the host may change its working folder meanwhile. If something
 * is there, links are followed, so that a link stays a link. */
int dt_resolve_path(char path[DT_PATH_BYTES]);
/* Makes `folder/name`. */
int dt_join_path(char joined[DT_PATH_BYTES], const char *folder, const char *name);
/* A temporary name in the folder of `target`, which is resolved. */
int dt_path_beside(char beside[DT_PATH_BYTES], const char *target, unsigned tries);

/* Who may use a file or folder, to be given to the one that replaces it. */
typedef struct dt_permissions {
    SECURITY_ATTRIBUTES attributes;
    uint64_t descriptor[1024];
} dt_permissions;
/* NULL, which stands for those of its folder, if there is nothing at the path or they cannot be read. */
SECURITY_ATTRIBUTES *dt_read_permissions(const char *path, dt_permissions *permissions);

/* Others may read, write, rename and remove the file meanwhile, as on POSIX. `*handle` is NULL after a failure. */
int dt_win32_open(const char *path, DWORD access, DWORD disposition, DWORD flags, SECURITY_ATTRIBUTES *permissions,
                  HANDLE *handle);
DWORD dt_win32_attributes(const char *path);
int dt_win32_make_folder(const char *path, SECURITY_ATTRIBUTES *permissions);
/* Makes the folders that lead to the last part of the path, as far as it can. */
void dt_win32_make_parents(char *path);
/* Replaces a file at `to`, but no folder. */
int dt_win32_rename(const char *from, const char *to);
/* A file, or an empty folder. */
void dt_win32_remove(const char *path, bool is_folder);

struct dt_listing {
    HANDLE search;
    bool is_at_first;
    WIN32_FIND_DATAW entry;
    char name[DT_NAME_BYTES];
};

struct dt_os_file {
    dt_os_file *next;
    HANDLE handle;
    int32_t mode;
    enum { DT_FILE_SEEKABLE, DT_FILE_SEQUENTIAL, DT_FILE_PIPE } kind;
    bool is_borrowed; /* The handle is the host's, and stays open. */
    bool needs_sync;
    uint64_t start;             /* Where a borrowed file stood when it was opened. */
    char draft[DT_PATH_BYTES];  /* Empty unless the file is yet to take the place of `target`. */
    char target[DT_PATH_BYTES]; /* Resolved. */
    char path[];                /* As given. Of a scratch file, its folder. */
};

struct dt_walk {
    uint32_t depth;
    dt_listing listings[DT_DEEPEST_FOLDER];
    char path[DT_PATH_BYTES]; /* Of the deepest. */
};

struct dt_draft_folder {
    dt_folder_state state;
    dt_walk walk;
    char drafts[DT_PATH_BYTES]; /* Empty until it is known. */
    char draft[DT_PATH_BYTES];  /* Empty unless it exists. */
    char target[DT_PATH_BYTES];
    char path[DT_PATH_BYTES]; /* As given. */
};

#endif
#endif
