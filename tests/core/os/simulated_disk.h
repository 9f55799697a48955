/* simulated_disk.h: watches the system calls with which the core changes a real folder, and knows what a disk might
 * hold if the power went just then. Only what was synced is sure to be there: a file's bytes, and each folder's names.
 *
 * It replaces those calls for the whole program, so only one file of a test may include it. For Linux with glibc. */
#ifndef DT_TESTS_OS_SIMULATED_DISK_H
#define DT_TESTS_OS_SIMULATED_DISK_H

#include "support/main.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_INODES = 256, MOST_NAMES = 32, LONGEST_NAME = 128 };

typedef struct names {
    int count;
    struct {
        char text[LONGEST_NAME];
        struct inode *inode;
    } items[MOST_NAMES];
} names;

typedef struct inode {
    ino_t number;
    int descriptor; /* Held, so that the number is not given to another. */
    bool is_folder;
    names synced_names;
    char *synced_bytes;
    size_t synced_size;
} inode;

static struct {
    inode inodes[MOST_INODES]; /* The first is the root. */
    int inode_count;
    bool is_watching;
    void (*after_change)(void);
    int calls, failing_call; /* Counted from 1. */
    bool keeps_failing;
} disk;

static inode *inode_at(int folder, const char *path) {
    struct stat status;
    ck_assert_int_eq(fstatat(folder, path, &status, 0), 0);
    for (inode *known = disk.inodes; known < disk.inodes + disk.inode_count; known++) {
        if (known->number == status.st_ino) return known;
    }
    ck_assert_int_lt(disk.inode_count, MOST_INODES);
    inode *added = &disk.inodes[disk.inode_count++];
    *added = (inode){status.st_ino, openat(folder, path, O_RDONLY), .is_folder = S_ISDIR(status.st_mode)};
    ck_assert_int_ge(added->descriptor, 0);
    return added;
}

static int is_not_dots(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static names names_in(const inode *folder) {
    names found = {0};
    struct dirent **entries = NULL;
    int count = scandirat(folder->descriptor, ".", &entries, is_not_dots, alphasort);
    ck_assert_int_le(count, MOST_NAMES);
    for (; found.count < count; free(entries[found.count++])) {
        snprintf(found.items[found.count].text, LONGEST_NAME, "%.127s", entries[found.count]->d_name);
        found.items[found.count].inode = inode_at(folder->descriptor, entries[found.count]->d_name);
    }
    free(entries);
    return found;
}

static void sync_inode(inode *node) {
    if (node->is_folder) {
        node->synced_names = names_in(node);
        return;
    }
    node->synced_size = (size_t)lseek(node->descriptor, 0, SEEK_END);
    free(node->synced_bytes);
    node->synced_bytes = malloc(node->synced_size + 1);
    ck_assert_int_eq(pread(node->descriptor, node->synced_bytes, node->synced_size, 0), node->synced_size);
}

/* Syncing a folder brings to light the inodes in it, which are then synced in their turn. */
static void sync_everything(void) {
    for (int i = 0; i < disk.inode_count; i++) sync_inode(&disk.inodes[i]);
}

static void disk_watch(const char *root) {
    inode_at(AT_FDCWD, root);
    sync_everything();
    disk.is_watching = true;
}

static void disk_forget(void) {
    for (inode *node = disk.inodes; node < disk.inodes + disk.inode_count; node++) {
        close(node->descriptor);
        free(node->synced_bytes);
    }
    memset(&disk, 0, sizeof disk);
}

/* Which changes of names the disk had happened to write by itself. Bytes that were not synced are always lost. */
enum { KEEPS_NAMES_IN_ROOT = 1, KEEPS_NAMES_BELOW = 2, DISK_LUCKS = 4 };

static names names_after_restart(const inode *folder, int luck) {
    return luck & (folder == disk.inodes ? KEEPS_NAMES_IN_ROOT : KEEPS_NAMES_BELOW) ? names_in(folder)
                                                                                    : folder->synced_names;
}

/* Of what would be found after a restart. */
static uint64_t disk_digest(const inode *node, int luck) {
    uint64_t digest = node->number * 1000003 + node->synced_size;
    names found = node->is_folder ? names_after_restart(node, luck) : (names){0};
    for (int i = 0; i < found.count; i++) {
        for (const char *at = found.items[i].text; *at; at++) digest = digest * 1000003 + (uint8_t)*at;
        digest = (digest ^ digest >> 29) * 1000003 + disk_digest(found.items[i].inode, luck);
    }
    return digest;
}

/* Makes at `path` what would be found after a restart. */
static void disk_restore(const inode *node, int luck, const char *path) {
    if (!node->is_folder) {
        FILE *file = fopen(path, "wb");
        ck_assert_ptr_nonnull(file);
        if (node->synced_size) fwrite(node->synced_bytes, 1, node->synced_size, file);
        fclose(file);
        return;
    }
    ck_assert_int_eq(mkdir(path, 0777), 0);
    names found = names_after_restart(node, luck);
    for (int i = 0; i < found.count; i++) {
        char below[1024];
        snprintf(below, sizeof below, "%s/%s", path, found.items[i].text);
        disk_restore(found.items[i].inode, luck, below);
    }
}

/* ---- The calls ---- */

static bool is_to_fail(void) {
    if (!disk.is_watching) return false;
    disk.calls++;
    errno = EIO;
    return disk.failing_call &&
           (disk.keeps_failing ? disk.calls >= disk.failing_call : disk.calls == disk.failing_call);
}

static long changed(long result) {
    if (!disk.is_watching || !disk.after_change) return result;
    int failure = errno;
    disk.is_watching = false;
    disk.after_change();
    disk.is_watching = true;
    errno = failure;
    return result;
}

static long call_kernel(long number, long a, long b, long c, long d, long e) {
    long (*next)(long, ...);
    *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    return next(number, a, b, c, d, e);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long), d = va_arg(list, long);
    long e = va_arg(list, long);
    va_end(list);
    if (is_to_fail()) return -1;
    if (number != SYS_syncfs) return changed(call_kernel(number, a, b, c, d, e));
    if (disk.is_watching) sync_everything();
    return changed(0);
}

int fsync(int descriptor) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (is_to_fail()) return -1;
    if (disk.is_watching) sync_inode(inode_at(AT_FDCWD, path));
    return (int)changed(0);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return syscall(SYS_pwrite64, (long)descriptor, bytes, size, offset, 0L);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return (int)syscall(SYS_linkat, (long)from_folder, from, (long)to_folder, to, (long)flags);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return (int)syscall(SYS_renameat2, (long)from_folder, from, (long)to_folder, to, 0L);
}

int mkdirat(int folder, const char *path, mode_t mode) {
    return (int)syscall(SYS_mkdirat, (long)folder, path, (long)mode, 0L, 0L);
}

/* Removing never fails, or a test could not ask that nothing be left. */
int unlinkat(int folder, const char *path, int flags) {
    return (int)changed(call_kernel(SYS_unlinkat, folder, (long)path, flags, 0, 0));
}

int unlink(const char *path) { return unlinkat(AT_FDCWD, path, 0); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
