/* bytes.c: copies and compares for the module. The libc that is built for size does these a byte at a time, or by
 * `memory.copy`, which leaves the module and so costs more than a short text takes to copy. */
#include "base/compiler.h"

enum { WIDEST = 16, LONGEST_LOOP = 256 };

/* From one to two times `width` bytes, as two pieces that may overlap. */
static DT_ALWAYS_INLINE void copy_ends(char *to, const char *from, size_t size, size_t width) {
    __builtin_memcpy(to, from, width);
    __builtin_memcpy(to + size - width, from + size - width, width);
}

__attribute__((no_builtin)) void *memcpy(void *restrict target, const void *restrict source, size_t size) {
    char *to = target;
    const char *from = source;
    if (size > LONGEST_LOOP) return __builtin_memmove(to, from, size); /* Becomes the instruction. */
    for (; size > 2 * WIDEST; size -= WIDEST, to += WIDEST, from += WIDEST) __builtin_memcpy(to, from, WIDEST);
    if (size >= WIDEST) {
        copy_ends(to, from, size, WIDEST);
    } else if (size >= 8) {
        copy_ends(to, from, size, 8);
    } else if (size >= 4) {
        copy_ends(to, from, size, 4);
    } else {
        while (size--) to[size] = from[size];
    }
    return target;
}

__attribute__((no_builtin)) void *memmove(void *to, const void *from, size_t size) {
    bool overlaps = (uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size;
    return overlaps ? __builtin_memmove(to, from, size) : memcpy(to, from, size);
}

int memcmp(const void *left, const void *right, size_t size) {
    const uint8_t *a = left, *b = right, *end = a + size;
    for (; end - a >= 8 && dt_load64(a) == dt_load64(b); b += 8) a += 8;
    for (; a < end; a++, b++) {
        if (*a != *b) return *a - *b;
    }
    return 0;
}
