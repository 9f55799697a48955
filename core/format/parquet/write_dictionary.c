/* write_dictionary.c: open addressing over entries that are already in their plain form. The table is sparse while it
 * is small, so that nearly every value is found at the first try. */
/* Optimise: kernel */
#include "format/parquet/write_dictionary.h"

#include "base/hash.h"
#include "format/parquet/write_encodings.h"

enum { FIRST_BITS = 13, MOST_BITS = 17, MOST_ENTRIES = DT_SCALED(UINT16_MAX) };
enum { MOST_TRIES = 200 }; /* Values that were made to collide get no dictionary. */

static uint32_t capacity_of(unsigned bits) { return bits < MOST_BITS ? UINT32_C(1) << (bits - 3) : MOST_ENTRIES; }

static DT_ALWAYS_INLINE uint64_t hash_of_word(uint64_t word) { return (word ^ word >> 32) * DT_HASH_ODD_A; }

static DT_ALWAYS_INLINE uint64_t hash_of_view(const dt_text *view) {
    if (!dt_text_is_inline(view)) return dt_hash_bytes(0, view->data, view->size);
    return dt_hash_step(view->words[0] * DT_HASH_ODD_B, view->words[1]);
}

static dt_text view_at(const dt_chunk_dictionary *self, uint32_t number) {
    const char *entry = self->entries.data + self->offsets[number];
    return dt_text_view(entry + sizeof(uint32_t), dt_load32(entry));
}

static bool grow_for_views(dt_chunk_dictionary *self, size_t capacity) {
    uint32_t *offsets = dt_resize(self->entries.memory, self->offsets, capacity * sizeof *offsets);
    if (offsets) self->offsets = offsets;
    uint8_t *is_seen = dt_resize(self->entries.memory, self->is_seen, capacity);
    if (is_seen) self->is_seen = is_seen;
    if (is_seen) memset(is_seen + self->count, 0, capacity - self->count);
    return offsets && is_seen;
}

static DT_NO_INLINE bool grow(dt_chunk_dictionary *self, bool has_views) {
    if (self->table_bits == MOST_BITS || self->count >= MOST_ENTRIES) return false;
    unsigned bits = self->table_bits = self->table ? DT_MIN(self->table_bits + 2, (unsigned)MOST_BITS) : FIRST_BITS;
    dt_memory *memory = self->entries.memory;
    dt_free(self->table);
    self->table = dt_alloc_zeroed(memory, sizeof *self->table << bits);
    self->entries.failed |= !self->table || (has_views && !grow_for_views(self, capacity_of(bits)));
    if (self->entries.failed) return false;
    for (uint32_t number = 0; number < self->count; number++) {
        dt_text view =
            has_views ? view_at(self, number) : (dt_text){{dt_load64(self->entries.data + 8 * (size_t)number)}};
        size_t slot = (size_t)((has_views ? hash_of_view(&view) : hash_of_word(view.words[0])) >> (64 - bits));
        while (self->table[slot]) slot = (slot + 1) & (((size_t)1 << bits) - 1);
        self->table[slot] = (uint16_t)(number + 1);
    }
    return true;
}

/* The bits of each word of a short view that belong to its size and its bytes. */
#define MASKS_OF(size)                                                                                                 \
    {                                                                                                                  \
        (size)<4 ? UINT64_MAX >> (32 - 8 * (size) % 32) : UINT64_MAX, (size)> 4 ? UINT64_MAX >> (96 - 8 * (size)) % 64 \
                                                                                : 0                                    \
    }
static const uint64_t view_masks[DT_TEXT_INLINE + 1][2] = {
    MASKS_OF(0), MASKS_OF(1), MASKS_OF(2), MASKS_OF(3),  MASKS_OF(4),  MASKS_OF(5), MASKS_OF(6),
    MASKS_OF(7), MASKS_OF(8), MASKS_OF(9), MASKS_OF(10), MASKS_OF(11), MASKS_OF(12)};

/* `value` is a view or a word. */
static DT_ALWAYS_INLINE bool is_entry(const dt_chunk_dictionary *self, size_t number, const void *value, bool is_view) {
    if (!is_view) return dt_load64(self->entries.data + 8 * number) == dt_load64(value);
    const dt_text *view = value;
    const char *entry = self->entries.data + self->offsets[number];
    if (!dt_text_is_inline(view))
        return dt_load64(entry) == view->words[0] && memcmp(entry + sizeof view->size, view->data, view->size) == 0;
    const uint64_t *masks = view_masks[view->size];
    return !(((dt_load64(entry) ^ view->words[0]) & masks[0]) | ((dt_load64(entry + 8) ^ view->words[1]) & masks[1]));
}

static DT_ALWAYS_INLINE bool append(dt_chunk_dictionary *self, const void *value, bool is_view) {
    dt_string *entries = &self->entries;
    size_t size = is_view ? sizeof(uint32_t) + ((const dt_text *)value)->size : sizeof(uint64_t);
    if (size > self->most_bytes - entries->size) return false;
    /* To copy megabytes would take too long for a step, so a large dictionary gets all its room at once. */
    bool is_large = entries->size + size > 2 * DT_BLOCK_BYTES;
    char *room = dt_string_room(entries, (is_large ? self->most_bytes - entries->size : size) + DT_ENCODING_SLOP);
    if (!room) return false;
    if (is_view) {
        self->offsets[self->count] = (uint32_t)entries->size;
        dt_encode_plain_views(room, value, 1, true);
    } else {
        dt_store64(room, dt_load64(value));
    }
    entries->size += size;
    self->count++;
    return true;
}

/* The value's number plus one, or 0. */
static DT_NO_INLINE uint32_t find_or_add(dt_chunk_dictionary *self, uint64_t hash, const void *value, bool is_view) {
    size_t slot = (size_t)(hash >> (64 - self->table_bits));
    for (size_t tries = 0; self->table[slot]; slot = (slot + 1) & (((size_t)1 << self->table_bits) - 1)) {
        if (is_entry(self, self->table[slot] - 1U, value, is_view)) return self->table[slot];
        if (++tries == MOST_TRIES) return 0;
    }
    if (self->count == capacity_of(self->table_bits))
        return grow(self, is_view) ? find_or_add(self, hash, value, is_view) : 0;
    return append(self, value, is_view) ? self->table[slot] = (uint16_t)self->count : 0;
}

static DT_ALWAYS_INLINE bool number_values(dt_chunk_dictionary *self, const char *values, size_t count,
                                           uint16_t *restrict numbers, bool is_view) {
    if (!self->table && !grow(self, is_view)) return false;
    dt_chunk_dictionary local = *self;
    for (size_t i = 0; i < count; i++) {
        const void *value = values + i * (is_view ? sizeof(dt_text) : sizeof(uint64_t));
        uint64_t hash = is_view ? hash_of_view(value) : hash_of_word(dt_load64(value));
        uint32_t found = local.table[hash >> (64 - local.table_bits)];
        if (DT_UNLIKELY(!found || !is_entry(&local, found - 1, value, is_view))) {
            found = find_or_add(self, hash, value, is_view);
            if (!found) return false;
            local = *self;
        }
        numbers[i] = (uint16_t)(found - 1);
    }
    return true;
}

bool dt_number_words(dt_chunk_dictionary *self, const uint64_t *words, size_t count, uint16_t *numbers) {
    return number_values(self, (const char *)words, count, numbers, false);
}

bool dt_number_views(dt_chunk_dictionary *self, const dt_text *views, size_t count, uint16_t *numbers) {
    return number_values(self, (const char *)views, count, numbers, true);
}

size_t dt_keep_unseen(dt_chunk_dictionary *self, const dt_text *views, const uint16_t *numbers, size_t count,
                      dt_text *out) {
    size_t kept = 0;
    uint8_t *is_seen = self->is_seen;
    for (size_t i = 0, unseen = self->count - self->seen_count; i < count && kept < unseen; i++) {
        out[kept] = views[i];
        kept += !is_seen[numbers[i]];
        is_seen[numbers[i]] = true;
    }
    self->seen_count += (uint32_t)kept;
    return kept;
}

void dt_forget_seen(dt_chunk_dictionary *self) {
    if (self->seen_count) memset(self->is_seen, 0, self->count);
    self->seen_count = 0;
}

dt_slice dt_chunk_dictionary_finish(dt_chunk_dictionary *self, size_t width, bool has_sizes) {
    char *start = self->entries.data, *end = has_sizes ? start + self->entries.size : start;
    if (width) end = dt_encode_plain_words(start, (const void *)start, self->count, width);
    for (uint32_t i = 0; !width && !has_sizes && i < self->count; i++) {
        size_t size = dt_load32(start + self->offsets[i]);
        end = (char *)memmove(end, start + self->offsets[i] + sizeof(uint32_t), size) + size;
    }
    return (dt_slice){start, (size_t)(end - start)};
}

void dt_chunk_dictionary_clear(dt_chunk_dictionary *self) {
    dt_string_clear(&self->entries);
    dt_free(self->table);
    dt_free(self->offsets);
    dt_free(self->is_seen);
    *self = (dt_chunk_dictionary){self->entries, .most_bytes = self->most_bytes};
}
