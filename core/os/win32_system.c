/* win32_system.c: the clocks and the pages of Windows. */
#include "os/win32.h"

#ifdef _WIN32

#include <stdlib.h>

#define PAGE_BYTES (4 * DT_KIB)

uint64_t dt_os_clock_ns(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)now.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * 1000000000 + ticks % per_second * 1000000000 / per_second;
}

/* A thread's own time moves only every 15 ms, which is longer than a step. */
uint64_t dt_os_cpu_clock_ns(void) { return dt_os_clock_ns(); }

int64_t dt_os_time_us(void) {
    const int64_t micros_from_1601 = INT64_C(11644473600) * 1000000;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return (int64_t)(((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10) - micros_from_1601;
}

static void *allocate(void *context, size_t size) {
    (void)context;
    return size < DT_LEAST_MAPPED_BYTES ? malloc(size)
                                        : VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

static void release(void *context, void *block, size_t size) {
    (void)context;
    if (size < DT_LEAST_MAPPED_BYTES) {
        free(block);
    } else {
        VirtualFree(block, 0, MEM_RELEASE);
    }
}

const dt_allocator *dt_os_allocator(void) {
    static const dt_allocator allocator = {.allocate = allocate, .release = release};
    return &allocator;
}

static size_t decommit(void *start, size_t size) {
    size_t whole = dt_whole_pages(&start, size, PAGE_BYTES);
    if (!whole || !VirtualAlloc(start, whole, MEM_RESET, PAGE_READWRITE)) return 0;
    VirtualUnlock(start, whole); /* On pages that are not locked, this takes them out of the working set. */
    return whole;
}

dt_pager dt_os_pager(void) { return (dt_pager){decommit, NULL}; }

#endif
