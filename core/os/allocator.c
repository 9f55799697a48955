/* allocator.c: large blocks are mapped, because malloc may keep what is freed, and the process would then stay larger
 * than its budget. They are not offered as huge pages: in a virtual machine the first touch of one can take ten
 * milliseconds, which no step can afford. */
#define _GNU_SOURCE
#include "os/os.h"

#ifdef __EMSCRIPTEN__

const dt_allocator *dt_os_allocator(void) { return dt_malloc_allocator(); }

#else

#include <stdlib.h>
#include <sys/mman.h>

#define LEAST_MAPPED_BYTES (64 * DT_KIB)

static void *allocate(void *context, size_t size) {
    (void)context;
    if (size < LEAST_MAPPED_BYTES) return malloc(size);
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static void release(void *context, void *block, size_t size) {
    (void)context;
    if (size < LEAST_MAPPED_BYTES) {
        free(block);
    } else {
        munmap(block, size);
    }
}

const dt_allocator *dt_os_allocator(void) {
    static const dt_allocator allocator = {.allocate = allocate, .release = release};
    return &allocator;
}

#endif
