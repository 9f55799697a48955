/* set.h: sets of characters: how one is built, and how a text is tested against it. */
#ifndef DT_EXPR_REGEX_SET_H
#define DT_EXPR_REGEX_SET_H

#include "base/arena.h"
#include "base/simd.h"
#include "base/string.h"
#include "base/utf8.h"

#define DT_LAST_CHARACTER 0x10FFFFU

/* As one word, it sorts by `first`. */
typedef struct dt_char_range {
    uint32_t last, first;
} dt_char_range;

typedef int8_t dt_byte_lanes __attribute__((vector_size(16), aligned(1)));
typedef uint8_t dt_unsigned_lanes __attribute__((vector_size(16), aligned(1)));

/* A set's widest ranges of bytes, for testing 16 at once. A byte is outside one if byte + shift > bound. */
typedef struct dt_byte_ranges {
    dt_unsigned_lanes shifts[4];
    dt_byte_lanes bounds[4];
    uint32_t count; /* Of all that it has, which may be more. */
} dt_byte_ranges;

typedef struct dt_char_set {
    uint64_t ascii[2];
    const dt_byte_ranges *bytes; /* Once dt_set_prepare_span has made them. */
    uint64_t guard;              /* See program.h. */
    struct dt_char_set *next;    /* Of its pattern. */
    uint32_t count;
    dt_char_range ranges[]; /* In order, and apart. */
} dt_char_set;

/* Ranges in any order. Each function works on those from index `start` on. Running out of memory is sticky. */
typedef struct dt_set_builder {
    dt_string ranges;
    dt_arena *arena;
    dt_char_set *sets; /* All that it has finished. */
    uint64_t work;
} dt_set_builder;

static inline size_t dt_set_mark(const dt_set_builder *builder) { return builder->ranges.size / sizeof(dt_char_range); }
void dt_set_add(dt_set_builder *builder, uint32_t first, uint32_t last);
/* A POSIX class by its name, or Perl's by its small letter. False when there is none. */
bool dt_set_add_ascii_class(dt_set_builder *builder, dt_slice name);
/* A general category, a script or Any. False when there is none. */
bool dt_set_add_property(dt_set_builder *builder, dt_slice name);
void dt_set_add_other_cases(dt_set_builder *builder, size_t start);
void dt_set_negate(dt_set_builder *builder, size_t start);
/* Takes all ranges. NULL when there is no memory. */
dt_char_set *dt_set_finish(dt_set_builder *builder);
bool dt_set_prepare_span(dt_char_set *set, dt_arena *arena);

/* Sorts ranges, and returns the fuel for that. */
uint64_t dt_ranges_sort(dt_char_range *ranges, size_t count);
/* The index of the first range that ends at `character` or later, or `count`. */
size_t dt_ranges_find(const dt_char_range *ranges, size_t count, uint32_t character);

/* unicode_tables.c: runs of characters from U+0000 on. Each is 32 times its length plus the position of its name among
 * the names, in LEB128. */
extern const char dt_category_names[], dt_script_names[];
extern const uint8_t dt_category_runs[], dt_script_runs[];

static inline bool dt_set_has(const dt_char_set *set, uint32_t character) {
    if (character < 0x80) return set->ascii[character / 64] >> (character % 64) & 1;
    size_t at = dt_ranges_find(set->ranges, set->count, character);
    return at < set->count && set->ranges[at].first <= character;
}

/* The size of the character at `at`, which is before `end`, if the set has it. Otherwise 0. */
static DT_ALWAYS_INLINE size_t dt_set_take(const dt_char_set *set, const char *at, const char *end) {
    if (DT_LIKELY((uint8_t)*at < 0x80)) return dt_set_has(set, (uint8_t)*at);
    uint32_t character;
    size_t size = dt_utf8_decode(at, (size_t)(end - at), &character);
    return dt_set_has(set, character) ? size : 0;
}

static DT_ALWAYS_INLINE dt_byte_lanes dt_lanes_outside(const dt_byte_ranges *bytes, dt_unsigned_lanes text, int range) {
    return (dt_byte_lanes)(text + bytes->shifts[range]) > bytes->bounds[range];
}

/* The position of the first lane that is set, or 16. */
static DT_ALWAYS_INLINE unsigned dt_first_lane(dt_byte_lanes lanes) {
#ifdef __SSE2__
    return dt_lowest_bit((unsigned)_mm_movemask_epi8((__m128i)lanes) | 1U << sizeof lanes);
#else
    uint64_t halves[2];
    memcpy(halves, &lanes, sizeof halves);
    return halves[0] ? dt_lowest_bit(halves[0]) / 8 : halves[1] ? 8 + dt_lowest_bit(halves[1]) / 8 : 16;
#endif
}

/* The first character from `at` on that the set lacks, or `end`. Adds to `*steps` those that it took one at a time. */
static DT_ALWAYS_INLINE const char *dt_set_span(const dt_char_set *set, const char *at, const char *end,
                                                int64_t *steps) {
    const dt_byte_ranges *bytes = set->bytes;
    for (;;) {
        dt_unsigned_lanes text;
        memcpy(&text, at, sizeof text);
        dt_byte_lanes outside = dt_lanes_outside(bytes, text, 0) & dt_lanes_outside(bytes, text, 1);
        if (bytes->count > 2) outside &= dt_lanes_outside(bytes, text, 2) & dt_lanes_outside(bytes, text, 3);
        unsigned taken = dt_first_lane(outside);
        if ((at += taken) >= end) return end;
        if (taken == sizeof text) continue;
        size_t size = bytes->count <= 4 && (uint8_t)*at < 0x80 ? 0 : dt_set_take(set, at, end);
        if (DT_LIKELY(!size)) return at;
        at += size;
        *steps += 2;
    }
}

#endif
