/* key.h: the key of a value: bytes that are equal for equal values, and that order as the values do.
 *
 * Operators compare a view by its bytes. For JSON, intervals and nested values that would be wrong, so the planner
 * hands them a column of keys instead. No key is the start of another, so a nested value's key is those of its elements
 * in a row. `hash` gives users a digest of the key of a JSON array or object, so that encoding must never change. */
#ifndef DT_TYPES_KEY_H
#define DT_TYPES_KEY_H

#include "types/nested.h"

/* The bits of a float, made the same for floats that are the same key. */
static inline uint64_t dt_float_key(double value) {
    return value != value ? UINT64_C(0x7ff8000000000000) : dt_float_bits(value + 0.0);
}

/* A word of `type` as a number whose unsigned order is the order of the values. */
static inline uint64_t dt_word_rank(dt_type type, uint64_t word) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (type != DT_FLOAT64) return word ^ sign;
    uint64_t bits = dt_float_key(dt_float_from_bits(word));
    return bits & sign ? ~bits : bits | sign;
}

typedef enum dt_key_use {
    DT_FOR_EQUALITY,
    DT_FOR_ORDER,
    DT_FOR_SPARK_HASH /* Which goes by value, except for JSON. */
} dt_key_use;

/* False where an operator can use the slots as they are. */
bool dt_type_needs_key(dt_type type, dt_key_use use);

/* A NULL is above every value, and a JSON null is a NULL. Returns false for those two. */
bool dt_key_append(dt_string *key, const dt_value *value);

/* ---- Sorting values by their keys. Start with dt_key_list_new; running out of memory is sticky. ---- */

typedef struct dt_key_entry {
    uint32_t start, size; /* Of its key. */
    uint32_t tag;         /* The caller's. It orders equal keys. */
} dt_key_entry;

typedef struct dt_key_list {
    dt_string keys, entries;
} dt_key_list;

static inline dt_key_list dt_key_list_new(dt_memory *memory) {
    return (dt_key_list){{.memory = memory}, {.memory = memory}};
}
static inline bool dt_key_list_has_failed(const dt_key_list *list) { return list->keys.failed || list->entries.failed; }

/* Adds nothing, and returns false, for a NULL. */
bool dt_key_list_add(dt_key_list *list, const dt_value *value, uint32_t tag);
/* Returns the entries, which last until the next addition, and leaves the list empty. With `drops_repeats`, only the
 * first of equal keys stays. */
dt_key_entry *dt_key_list_sort(dt_key_list *list, bool drops_repeats, size_t *count);
void dt_key_list_clear(dt_key_list *list);

/* By their bytes in `keys`, and then by their tags. It takes n log n steps at most, and no memory. */
void dt_key_entries_sort(const char *keys, dt_key_entry *entries, size_t count);

/* ---- What json_key.c shares with key.c ---- */

enum { DT_KEY_END = 0, DT_KEY_NULL = 255, DT_KEY_INTEGER_MAX = 9 };

/* Each returns the end of what it wrote. A text takes a byte more, and another for each of its bytes that is 0 or 1. */
char *dt_key_write_integer(char *out, int64_t value);
char *dt_key_write_text(char *out, dt_slice text);
bool dt_key_append_json(dt_string *key, dt_slice json);
/* The key that a number has in JSON. It may be spelled in any way that dt_parse_float64 reads. */
void dt_key_append_number(dt_string *key, dt_slice number);

#endif
