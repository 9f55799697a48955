/* group_find.c: finds the groups of a batch of rows, in a few short loops whose cache misses overlap.
 *
 * Each row first takes the first group whose slot has its tag, or a new one. Then new groups get their keys, and the
 * others' keys are checked, a column at a time, so any mix of key types runs in loops made for one. The few rows that
 * a tag misled are looked up again one by one. */
/* Optimise: unrolled */
#include "ops/aggregate/group_table.h"

#define LOOKAHEAD 32

typedef struct lookup {
    dt_group_table *table;
    const dt_batch *batch;
    uint64_t **groups;
    uint64_t hashes[DT_GROUP_BATCH_ROWS + LOOKAHEAD];
    uint16_t new_rows[DT_GROUP_BATCH_ROWS]; /* Those that started a group. */
    uint32_t new_count;
    uint64_t misled[DT_GROUP_BATCH_ROWS / 64];
} lookup;

void dt_group_hash(const dt_batch *batch, uint32_t key_count, uint64_t seed, uint64_t *hashes) {
    dt_hash_rows(batch, NULL, key_count, seed, hashes);
    for (uint32_t column = 0; column < key_count; column++) {
        const uint64_t *validity = batch->columns[column]->validity;
        for (uint32_t first = 0; validity && first < batch->row_count; first += 64) {
            for (uint64_t nulls = ~validity[first / 64]; nulls; nulls &= nulls - 1) {
                uint32_t row = first + dt_lowest_bit(nulls);
                if (row >= batch->row_count) break;
                hashes[row] = dt_hash_finish(dt_hash_step(hashes[row] + seed, column));
            }
        }
    }
}

/* ---- Slots ---- */

static DT_ALWAYS_INLINE uint32_t tag_of(uint64_t hash) { return (uint32_t)hash & ~DT_GROUP_NUMBER_MASK; }
/* Whether a slot, with a tag taken off by exclusive or, was in use and had that tag. */
static DT_ALWAYS_INLINE bool is_number(uint32_t untagged) { return untagged - 1 < DT_GROUP_NUMBER_MASK; }

/* A table within its first chunk is in the nearest caches, and its slots are sparse. */
static bool is_small(const dt_group_table *table) {
    return table->count > 0 && table->count >> table->chunk_shift == 0;
}

static DT_ALWAYS_INLINE uint64_t *prefetch_group(const dt_group_table *table, uint32_t index) {
    uint64_t *group = dt_group_at(table, index);
    DT_PREFETCH(group);
    DT_PREFETCH(group + table->row_words - 1);
    return group;
}

static DT_ALWAYS_INLINE uint32_t start_group(lookup *look, const dt_group_table *table, uint32_t row) {
    look->new_rows[look->new_count++] = (uint16_t)row;
    return table->count + look->new_count;
}

static DT_ALWAYS_INLINE void settle_by_tag(lookup *look, const dt_group_table *table, uint32_t row) {
    uint32_t *slots = table->slots, mask = table->slot_count - 1;
    uint32_t tag = tag_of(look->hashes[row]), at = look->hashes[row] & mask;
    while (slots[at] && !is_number(slots[at] ^ tag)) at = (at + 1) & mask;
    if (!slots[at]) slots[at] = tag | start_group(look, table, row);
    look->groups[row] = prefetch_group(table, (slots[at] ^ tag) - 1);
}

static DT_NO_INLINE void probe_small_by_tag(lookup *look) {
    const dt_group_table table = *look->table;
    uint64_t *first_chunk = table.chunks[0], **groups = look->groups;
    for (size_t row = 0, count = look->batch->row_count; row < count; row++) {
        uint64_t hash = look->hashes[row];
        uint32_t index = (table.slots[hash & (table.slot_count - 1)] ^ tag_of(hash)) - 1;
        if (DT_LIKELY(index < table.count)) {
            groups[row] = first_chunk + (size_t)index * table.row_words;
        } else {
            settle_by_tag(look, look->table, (uint32_t)row);
        }
    }
}

/* Here a row's first slot is too often another's for a branch to be predicted. So 64 rows at a time take their first
 * slots blindly, and then those for which that was wrong are settled. */
static DT_NO_INLINE void probe_large_by_tag(lookup *look) {
    const dt_group_table table = *look->table;
    uint64_t **groups = look->groups;
    uint32_t mask = table.slot_count - 1, count = look->batch->row_count;
    memset(look->hashes + count, 0, LOOKAHEAD * sizeof *look->hashes);
    for (size_t row = 0; !DT_CAN_PREFETCH && row < count; row++) DT_TOUCH(&table.slots[look->hashes[row] & mask]);
    for (size_t row = 0; row < count;) {
        uint64_t wrong = 0;
        for (size_t end = DT_MIN(row + 64, count); row < end; row++) {
            DT_PREFETCH(&table.slots[look->hashes[row + LOOKAHEAD] & mask]);
            uint32_t index = (table.slots[look->hashes[row] & mask] ^ tag_of(look->hashes[row])) - 1;
            uint32_t is_wrong = index >= DT_GROUP_NUMBER_MASK;
            wrong = wrong * 2 + is_wrong;
            groups[row] = prefetch_group(&table, index & (is_wrong - 1));
        }
        for (; wrong; wrong ^= UINT64_C(1) << dt_highest_bit(wrong)) {
            settle_by_tag(look, &table, (uint32_t)row - 1 - dt_highest_bit(wrong));
        }
    }
    for (size_t row = 0; !DT_CAN_PREFETCH && row < count; row++) DT_TOUCH(groups[row]);
}

static DT_ALWAYS_INLINE void probe_by_key(lookup *look, bool has_nulls, bool small) {
    const dt_group_table table = *look->table;
    const dt_vector keys = *look->batch->columns[0];
    uint64_t *first_chunk = table.chunks[0], **groups = look->groups;
    uint32_t mask = table.slot_count - 1;
    for (size_t row = 0, count = look->batch->row_count; row < count; row++) {
        uint32_t at = keys.words[row] & mask;
        if (has_nulls) at += !dt_bit(keys.validity, row) * (mask + 1); /* The word of a NULL is zero. */
        if (small && DT_LIKELY(table.slots[at] - 1 < table.count)) {
            groups[row] = first_chunk + (size_t)(table.slots[at] - 1) * table.row_words;
            continue;
        }
        if (DT_UNLIKELY(!table.slots[at])) table.slots[at] = start_group(look, &table, (uint32_t)row);
        groups[row] = prefetch_group(&table, table.slots[at] - 1);
    }
}

/* ---- Keys ---- */

typedef enum key_shape { KEY_WORD, KEY_FLOAT, KEY_SHORT_TEXT, KEY_TEXT } key_shape;

static key_shape shape_of(const dt_vector *keys) {
    switch (dt_type_layout(keys->type)) {
    case DT_LAYOUT_VIEW: return keys->heap ? KEY_TEXT : KEY_SHORT_TEXT;
    case DT_LAYOUT_WORD: break;
    }
    return keys->type == DT_FLOAT64 ? KEY_FLOAT : KEY_WORD;
}

static DT_ALWAYS_INLINE bool key_equals(key_shape shape, const dt_vector *keys, uint32_t row, const uint64_t *kept) {
    if (shape == KEY_WORD) return keys->words[row] == kept[0];
    if (shape == KEY_FLOAT) return dt_float_key(keys->floats[row]) == kept[0];
    const dt_text *text = &keys->texts[row];
    if (shape == KEY_SHORT_TEXT) return ((text->words[0] ^ kept[0]) | (text->words[1] ^ kept[1])) == 0;
    dt_text kept_text = dt_text_from_words(kept);
    return dt_text_equals(text, &kept_text);
}

static DT_ALWAYS_INLINE bool store_values(lookup *look, const dt_vector *keys, uint32_t word, key_shape shape) {
    for (uint32_t i = 0, count = look->new_count; i < count; i++) {
        uint32_t row = look->new_rows[i];
        uint64_t *kept = look->groups[row] + word;
        if (shape == KEY_WORD || shape == KEY_FLOAT) {
            *kept = shape == KEY_WORD ? keys->words[row] : dt_float_key(keys->floats[row]);
            continue;
        }
        dt_text text = keys->texts[row];
        if (shape == KEY_TEXT && !dt_heap_adopt(look->table->key_text, &text)) return false;
        memcpy(kept, text.words, sizeof text.words);
    }
    return true;
}

static bool store_column(lookup *look, uint32_t column) {
    dt_group_table *table = look->table;
    const dt_vector keys = *look->batch->columns[column];
    dt_cell *cell = &table->cells[column];
    for (uint32_t i = 0; keys.validity && i < look->new_count; i++) {
        if (dt_bit(keys.validity, look->new_rows[i])) continue;
        dt_cell_set_null(cell, look->groups[look->new_rows[i]], true);
        cell->has_nulls = true;
    }
    switch (shape_of(&keys)) {
    case KEY_WORD: return store_values(look, &keys, cell->word, KEY_WORD);
    case KEY_FLOAT: return store_values(look, &keys, cell->word, KEY_FLOAT);
    case KEY_SHORT_TEXT: return store_values(look, &keys, cell->word, KEY_SHORT_TEXT);
    case KEY_TEXT: break;
    }
    if (!table->key_text) table->key_text = dt_heap_new(table->context->memory);
    return table->key_text && store_values(look, &keys, cell->word, KEY_TEXT);
}

/* Writes the headers and keys of the groups that `new_rows` started. */
static bool store_new_groups(lookup *look) {
    dt_group_table *table = look->table;
    table->indexed = table->count += look->new_count;
    for (uint32_t word = 0; word < table->header_words; word++) {
        uint64_t flags = table->new_header[word], hash_mask = word == 0 ? UINT32_MAX : 0;
        for (uint32_t i = 0, count = look->new_count; i < count; i++) {
            uint32_t row = look->new_rows[i];
            look->groups[row][word] = flags | (look->hashes[row] & hash_mask);
        }
    }
    for (uint32_t column = 0; column < table->key_count; column++) {
        if (!store_column(look, column)) return false;
    }
    return true;
}

static DT_NO_INLINE void mark_misled(lookup *look, uint32_t row) {
    look->misled[row / 64] |= UINT64_C(1) << (row % 64);
}

static DT_ALWAYS_INLINE void prefetch_text(const uint64_t *kept) {
    dt_text text = dt_text_from_words(kept);
    if (dt_text_is_inline(&text)) return;
    DT_PREFETCH(text.data);
    DT_PREFETCH(text.data + text.size - 1);
}

static DT_ALWAYS_INLINE void check_values(lookup *look, const dt_vector *keys, uint32_t word, key_shape shape) {
    uint64_t *const *groups = look->groups;
    for (uint32_t row = 0, count = look->batch->row_count; row < count; row++) {
        if (shape == KEY_TEXT && row + LOOKAHEAD < count) prefetch_text(groups[row + LOOKAHEAD] + word);
        if (DT_UNLIKELY(!key_equals(shape, keys, row, groups[row] + word))) mark_misled(look, row);
    }
}

static DT_NO_INLINE void check_column(lookup *look, uint32_t column) {
    const dt_vector keys = *look->batch->columns[column];
    const dt_cell cell = look->table->cells[column];
    switch (shape_of(&keys)) {
    case KEY_WORD: check_values(look, &keys, cell.word, KEY_WORD); break;
    case KEY_FLOAT: check_values(look, &keys, cell.word, KEY_FLOAT); break;
    case KEY_SHORT_TEXT: check_values(look, &keys, cell.word, KEY_SHORT_TEXT); break;
    case KEY_TEXT: check_values(look, &keys, cell.word, KEY_TEXT); break;
    }
    if (!keys.validity && !cell.has_nulls) return;
    for (uint32_t row = 0, count = look->batch->row_count; row < count; row++) {
        if (dt_cell_is_null(&cell, look->groups[row]) == dt_vector_has_value(&keys, row)) mark_misled(look, row);
    }
}

/* ---- One row at a time ---- */

static bool is_group_of(const lookup *look, uint32_t row, const uint64_t *group) {
    for (uint32_t column = 0; column < look->table->key_count; column++) {
        const dt_vector *keys = look->batch->columns[column];
        const dt_cell *cell = &look->table->cells[column];
        if (dt_cell_is_null(cell, group) == dt_vector_has_value(keys, row)) return false;
        if (!key_equals(shape_of(keys), keys, row, group + cell->word)) return false;
    }
    return true;
}

static bool find_exactly(lookup *look, uint32_t row) {
    dt_group_table *table = look->table;
    uint32_t tag = tag_of(look->hashes[row]), mask = table->slot_count - 1, at = look->hashes[row] & mask;
    for (; table->slots[at]; at = (at + 1) & mask) {
        uint32_t number = table->slots[at] ^ tag;
        if (!is_number(number)) continue;
        look->groups[row] = dt_group_at(table, number - 1);
        if (is_group_of(look, row, look->groups[row])) return true;
    }
    table->slots[at] = tag | (table->count + 1);
    look->groups[row] = dt_group_at(table, table->count);
    look->new_rows[0] = (uint16_t)row;
    look->new_count = 1;
    return store_new_groups(look);
}

/* ---- A batch ---- */

static bool find_by_hash(lookup *look, uint64_t seed) {
    uint32_t count = look->batch->row_count, key_count = look->table->key_count;
    dt_group_hash(look->batch, key_count, seed, look->hashes);
    if (is_small(look->table)) {
        probe_small_by_tag(look);
    } else {
        probe_large_by_tag(look);
    }
    if (look->new_count && !store_new_groups(look)) return false;
    if (look->new_count == count) return true;

    memset(look->misled, 0, sizeof look->misled);
    for (uint32_t column = 0; column < key_count; column++) check_column(look, column);
    for (uint32_t first = 0; first < count; first += 64) {
        for (uint64_t rows = look->misled[first / 64]; rows; rows &= rows - 1) {
            if (!find_exactly(look, first + dt_lowest_bit(rows))) return false;
        }
    }
    return true;
}

static bool find_by_key(lookup *look, uint64_t seed) {
    if (look->batch->columns[0]->validity) {
        probe_by_key(look, true, false);
    } else if (is_small(look->table)) {
        probe_by_key(look, false, true);
    } else {
        probe_by_key(look, false, false);
    }
    if (look->new_count == 0) return true;
    dt_group_hash(look->batch, 1, seed, look->hashes); /* For the day that the keys outgrow their range. */
    return store_new_groups(look);
}

static void find_only_group(dt_group_table *table, uint32_t count, uint64_t **groups) {
    uint64_t *group = table->chunks[0];
    if (table->count == 0) memcpy(group, table->new_header, table->header_words * sizeof *group);
    table->count = 1;
    for (uint32_t row = 0; row < count; row++) groups[row] = group;
}

bool dt_group_table_find(dt_group_table *table, const dt_batch *batch, uint64_t seed, uint64_t **groups) {
    if (table->key_count == 0) {
        find_only_group(table, batch->row_count, groups);
        return true;
    }
    lookup look; /* Too large to zero for each batch. */
    look.table = table;
    look.batch = batch;
    look.groups = groups;
    look.new_count = 0;
    return table->is_direct ? find_by_key(&look, seed) : find_by_hash(&look, seed);
}
