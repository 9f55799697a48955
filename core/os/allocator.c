/* allocator.c: large blocks are mapped, because malloc may keep what is freed, and the process would then stay larger
 * than its budget. They are not offered as huge pages: in a virtual machine the first touch of one can take ten
 * milliseconds, which no step can afford. */
#define _GNU_SOURCE
#include "os/os.h"

#ifdef __EMSCRIPTEN__

const dt_allocator *dt_os_allocator(void) { return dt_malloc_allocator(); }
dt_pager dt_os_pager(void) { return (dt_pager){0}; }

#elif !defined(_WIN32)

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *allocate(void *context, size_t size) {
    (void)context;
    if (size < DT_LEAST_MAPPED_BYTES) return malloc(size);
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static void release(void *context, void *block, size_t size) {
    (void)context;
    if (size < DT_LEAST_MAPPED_BYTES) {
        free(block);
    } else {
        munmap(block, size);
    }
}

const dt_allocator *dt_os_allocator(void) {
    static const dt_allocator allocator = {.allocate = allocate, .release = release};
    return &allocator;
}

static size_t decommit(void *start, size_t size) {
    size_t whole = dt_whole_pages(&start, size, (size_t)sysconf(_SC_PAGESIZE));
    return whole && madvise(start, whole, MADV_DONTNEED) == 0 ? whole : 0;
}

#ifdef MADV_POPULATE_WRITE
/* Where the kernel is too old for this, faults do the work. */
static void commit(void *start, size_t size) { (void)madvise(start, size, MADV_POPULATE_WRITE); }
dt_pager dt_os_pager(void) { return (dt_pager){decommit, commit}; }
#else
dt_pager dt_os_pager(void) { return (dt_pager){decommit, NULL}; }
#endif

#endif
