/* compiler.h: the few compiler extensions and bit tricks that the core relies on, each behind one name. */
#ifndef DT_BASE_COMPILER_H
#define DT_BASE_COMPILER_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Dovetail needs a little-endian target"
#endif

#if defined(__has_feature)
#define DT_CHECKS_ADDRESSES __has_feature(address_sanitizer)
#elif defined(__SANITIZE_ADDRESS__)
#define DT_CHECKS_ADDRESSES 1
#else
#define DT_CHECKS_ADDRESSES 0
#endif

#define DT_ALWAYS_INLINE inline __attribute__((always_inline))
#define DT_NO_INLINE __attribute__((noinline))
#define DT_COLD __attribute__((cold, noinline)) /* Compiled for size, even in a file that is not. */
#define DT_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define DT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define DT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define DT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define DT_CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* WebAssembly has no prefetch. There, a loop that does nothing but touch memory overlaps its cache misses instead. */
#ifdef __wasm__
#define DT_CAN_PREFETCH 0
#define DT_PREFETCH(address) ((void)(address))
#else
#define DT_CAN_PREFETCH 1
#define DT_PREFETCH(address) __builtin_prefetch(address)
#endif
#define DT_TOUCH(address) ((void)*(const volatile char *)(address))

/* Both evaluate an argument twice. */
#define DT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DT_MAX(a, b) ((a) > (b) ? (a) : (b))

#define DT_KIB ((size_t)1024)
#define DT_MIB (DT_KIB * DT_KIB)

/* A miniature build is for the simulation. It spills, splits and samples at far smaller sizes, and its hashes of rows
 * collide, so that small inputs reach the deep paths. */
#ifndef DT_MINIATURE
#define DT_MINIATURE 0
#endif
#define DT_SCALED(bytes) ((bytes) / (DT_MINIATURE ? 16 : 1))

static inline size_t dt_clamp(size_t value, size_t low, size_t high) { return DT_MIN(DT_MAX(value, low), high); }

/* `multiple` is a power of two. */
static inline size_t dt_round_up(size_t value, size_t multiple) { return (value + multiple - 1) & ~(multiple - 1); }

/* The positions of the lowest and the highest set bit. `bits` is not zero. */
static inline unsigned dt_lowest_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
static inline unsigned dt_highest_bit(uint64_t bits) { return 63U - (unsigned)__builtin_clzll(bits); }
static inline unsigned dt_count_bits(uint64_t bits) { return (unsigned)__builtin_popcountll(bits); }

static inline uint32_t dt_load32(const void *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline uint64_t dt_load64(const void *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline void dt_store32(void *to, uint32_t word) { memcpy(to, &word, sizeof word); }
static inline void dt_store64(void *to, uint64_t word) { memcpy(to, &word, sizeof word); }

static inline uint64_t dt_float_bits(double value) { return dt_load64(&value); }

static inline double dt_float_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The 128-bit product: returns its low half and stores its high half. */
static inline uint64_t dt_multiply_wide(uint64_t a, uint64_t b, uint64_t *high) {
#if defined(__SIZEOF_INT128__) && !defined(__wasm__)
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    *high = (uint64_t)(product >> 64);
    return (uint64_t)product;
#else
    uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
    uint64_t middle = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
    uint64_t cross = (a & UINT32_MAX) * (b >> 32) + (middle & UINT32_MAX);
    *high = (a >> 32) * (b >> 32) + (middle >> 32) + (cross >> 32);
    return a * b;
#endif
}

#endif
