/* key.c: the keys of scalars and of nested values, and sorting by keys. */
/* Optimise: rows */
#include "types/key.h"

#include "types/interval.h"

static bool has_spellings(dt_type type, dt_key_use use) {
    if (!dt_type_is_nested(type))
        return type == DT_JSON || (use != DT_FOR_SPARK_HASH && (type == DT_FLOAT64 || type == DT_INTERVAL));
    const dt_nested_type *nested = dt_type_nested(type);
    for (uint32_t i = 0; i < nested->count; i++)
        if (has_spellings(nested->members[i].type, use)) return true;
    return false;
}

bool dt_type_needs_key(dt_type type, dt_key_use use) {
    return (use == DT_FOR_ORDER && dt_type_is_nested(type)) || (dt_type_is_view(type) && has_spellings(type, use));
}

/* ---- Keys ---- */

enum { KEY_VALUE = 1 };

/* The first byte tells the sign, and how many follow. */
char *dt_key_write_integer(char *out, int64_t value) {
    uint64_t bits = value < 0 ? ~(uint64_t)value : (uint64_t)value;
    unsigned size = bits ? dt_highest_bit(bits) / 8 + 1 : 0;
    *out = (char)(value < 0 ? 127 - size : 128 + size);
    if (size) dt_store64(out + 1, __builtin_bswap64((uint64_t)value << (64 - 8 * size)));
    return out + 1 + size;
}

char *dt_key_write_text(char *out, dt_slice text) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (DT_UNLIKELY(byte <= 1)) *out++ = 1;
        *out++ = (char)(byte + (byte <= 1));
    }
    *out = DT_KEY_END;
    return out + 1;
}

static void append_byte(dt_string *key, uint8_t byte) {
    char *room = dt_string_room(key, 1);
    if (room) key->data[key->size++] = (char)byte;
}

static void append_scalar(dt_string *key, const dt_value *value) {
    bool is_view = dt_type_is_view(value->type);
    char *out = dt_string_room(key, (is_view ? 2 * value->text.size : 0) + DT_KEY_INTEGER_MAX);
    if (!out) return;
    if (value->type == DT_INTERVAL) {
        out = dt_key_write_integer(out, dt_interval_key(dt_interval_unpack(value->text)).micros);
    } else if (is_view) {
        *out = KEY_VALUE;
        out = dt_key_write_text(out + 1, value->text);
    } else {
        out = dt_key_write_integer(out, (int64_t)(dt_word_rank(value->type, value->word) ^ UINT64_C(1) << 63));
    }
    key->size = (size_t)(out - key->data);
}

bool dt_key_append(dt_string *key, const dt_value *value) {
    if (value->is_null) {
        append_byte(key, DT_KEY_NULL);
        return false;
    }
    if (value->type == DT_JSON) return dt_key_append_json(key, value->text);
    if (!dt_type_is_nested(value->type)) {
        append_scalar(key, value);
        return true;
    }
    append_byte(key, KEY_VALUE);
    dt_elements elements = dt_elements_of(value->type, value->text);
    for (dt_value element; dt_elements_next(&elements, &element);) dt_key_append(key, &element);
    append_byte(key, DT_KEY_END);
    return true;
}

/* ---- Sorting ---- */

static int compare_keys(const char *keys, const dt_key_entry *a, const dt_key_entry *b) {
    size_t size = DT_MIN(a->size, b->size);
    return size ? memcmp(keys + a->start, keys + b->start, size) : 0;
}

static bool precedes(const char *keys, const dt_key_entry *a, const dt_key_entry *b) {
    int order = compare_keys(keys, a, b);
    return order ? order < 0 : a->tag < b->tag;
}

static void sift_down(const char *keys, dt_key_entry *heap, size_t count, size_t at, dt_key_entry entry) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(keys, &heap[child], &heap[child + 1]);
        if (!precedes(keys, &entry, &heap[child])) break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

void dt_key_entries_sort(const char *keys, dt_key_entry *entries, size_t count) {
    for (size_t i = count / 2; i-- > 0;) sift_down(keys, entries, count, i, entries[i]);
    while (count > 1) {
        dt_key_entry last = entries[--count];
        entries[count] = entries[0];
        sift_down(keys, entries, count, 0, last);
    }
}

bool dt_key_list_add(dt_key_list *list, const dt_value *value, uint32_t tag) {
    size_t start = list->keys.size;
    if (!dt_key_append(&list->keys, value)) return false;
    dt_key_entry entry = {(uint32_t)start, (uint32_t)(list->keys.size - start), tag};
    dt_string_append(&list->entries, (dt_slice){(const char *)&entry, sizeof entry});
    return true;
}

dt_key_entry *dt_key_list_sort(dt_key_list *list, bool drops_repeats, size_t *count) {
    dt_key_entry *entries = (dt_key_entry *)(void *)list->entries.data;
    size_t all = dt_key_list_has_failed(list) ? 0 : list->entries.size / sizeof *entries;
    dt_key_entries_sort(list->keys.data, entries, all);
    *count = 0;
    for (size_t i = 0; i < all; i++) {
        if (!drops_repeats || i == 0 || compare_keys(list->keys.data, &entries[*count - 1], &entries[i]))
            entries[(*count)++] = entries[i];
    }
    list->keys.size = list->entries.size = 0;
    return entries;
}

void dt_key_list_clear(dt_key_list *list) {
    dt_string_clear(&list->keys);
    dt_string_clear(&list->entries);
}
