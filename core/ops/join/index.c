/* index.c: finding the rows of a join's table by key.
 *
 * The index is built once, when the number of rows is known. It has a slot for each distinct key, found by linear
 * probing, or directly when the key is an integer of a small range. Rows with the same key are chained by their links,
 * so a hot key costs one slot and one comparison. Slots lie in pages, which come from the budget like any small block.
 *
 * A search first takes each row's likeliest candidate by the hash bits in the slots, then checks the candidates one
 * column at a time. Only the few that prove wrong are searched for again, row by row. */
/* Optimise: kernel */
#include "ops/join/order.h"

enum { PAGE_BITS = 13, PAGE_SLOTS = 1 << PAGE_BITS, SLOTS_PER_ROW = 3, DIRECT_SLOTS_PER_ROW = 16 };

static uint32_t *slot_at(uint32_t *const *pages, uint32_t position) {
    return pages[position >> PAGE_BITS] + (position & (PAGE_SLOTS - 1));
}

static uint32_t tag_of(uint64_t hash) { return (uint32_t)hash << DT_JOIN_ID_BITS; }
static uint32_t following(uint32_t position, uint32_t slot_count) {
    return position + 1 < slot_count ? position + 1 : 0;
}

/* Whether a slot is taken by a key that cannot have this tag. */
static bool is_foreign(uint32_t slot, uint32_t tag) { return (slot != 0) & ((slot ^ tag) > DT_JOIN_ID_MASK); }

static bool values_equal(const dt_vector *a, uint32_t a_row, const dt_vector *b, uint32_t b_row) {
    if (dt_vector_has_value(a, a_row) != dt_vector_has_value(b, b_row)) return false;
    switch (dt_type_layout(a->type)) {
    case DT_LAYOUT_VIEW: return dt_text_equals(&a->texts[a_row], &b->texts[b_row]);
    case DT_LAYOUT_WORD: break;
    }
    if (a->type == DT_FLOAT64) return dt_float_key(a->floats[a_row]) == dt_float_key(b->floats[b_row]);
    return a->words[a_row] == b->words[b_row];
}

static bool keys_equal(const dt_join_table *table, uint32_t id, const dt_batch *batch, int side, uint32_t row) {
    const dt_join_spec *spec = table->spec;
    const dt_batch *segment = dt_join_segment(table, id);
    for (uint32_t i = 0; i < spec->key_count; i++) {
        const dt_vector *held = segment->columns[spec->keys[table->side][i]];
        if (!values_equal(held, dt_join_slot(id), batch->columns[spec->keys[side][i]], row)) return false;
    }
    return true;
}

/* The slot that has the key of a row from `side`, or else the empty one where it belongs. */
static DT_ALWAYS_INLINE uint32_t *locate(const dt_join_table *table, const dt_batch *batch, int side, uint32_t row,
                                         uint64_t hash) {
    const dt_join_index *index = &table->index;
    for (uint32_t at = dt_hash_reduce(hash, index->slot_count);; at = following(at, index->slot_count)) {
        uint32_t *slot = slot_at(index->pages, at);
        if (is_foreign(*slot, tag_of(hash))) continue;
        if (!*slot || keys_equal(table, *slot & DT_JOIN_ID_MASK, batch, side, row)) return slot;
    }
}

static void hash_keys(const dt_join_table *table, const dt_batch *batch, int side, uint64_t *hashes) {
    const dt_join_index *index = &table->index;
    dt_hash_rows(batch, table->spec->keys[side], table->spec->key_count, DT_FIRST_OPERATOR_SEED, hashes);
    if (!dt_join_table_is_large(table)) return;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        DT_PREFETCH(slot_at(index->pages, dt_hash_reduce(hashes[row], index->slot_count)));
    }
}

/* Zeroes the ids of the rows whose value is NULL. */
static void exclude_nulls(const dt_vector *key, uint32_t count, uint32_t *ids) {
    for (uint32_t row = 0; key->validity && row < count; row++) ids[row] = dt_bit(key->validity, row) ? ids[row] : 0;
}

/* Whether some row that can match has a NULL as this key. */
static bool holds_null_key(const dt_join_table *table, uint32_t key) {
    return table->spec->nulls_match && table->columns[table->spec->keys[table->side][key]].has_nulls;
}

/* ---- Building ---- */

uint32_t *dt_join_table_add_block(dt_join_table *table, uint32_t count) {
    dt_memory *memory = table->context->memory;
    dt_batch *owner = dt_batch_new(memory, 1, 0);
    if (owner) owner->columns[0] = dt_vector_new(memory, DT_INT64, (count + 1) / 2);
    if (!owner || !owner->columns[0]) {
        dt_batch_free(owner);
        return NULL;
    }
    dt_batch_list_push(&table->index.blocks, owner);
    return owner->columns[0]->indices;
}

static bool plan_slots(dt_join_table *table) {
    dt_join_index *index = &table->index;
    uint64_t rows = table->spec->key_count ? table->segments.rows : 1; /* With no key, all share a slot. */
    uint64_t hashed_slots = rows * SLOTS_PER_ROW + 1;
    uint64_t spare_slots = (table->limit - DT_MIN(table->limit, dt_join_table_bytes(table))) / sizeof(uint32_t);
    /* While the slots stay in cache, a collision costs more than an empty slot. */
    uint64_t extra_slots = dt_join_table_is_large(table) ? 0 : DT_MIN(hashed_slots * 2, spare_slots);
    uint64_t span = (uint64_t)table->greatest_key - (uint64_t)table->least_key;
    index->is_direct = table->least_key <= table->greatest_key && !holds_null_key(table, 0) &&
                       span < DT_MIN(rows * DIRECT_SLOTS_PER_ROW, hashed_slots + spare_slots);
    /* A direct index ends with an empty slot, for the keys out of its range. */
    index->slot_count = (uint32_t)(index->is_direct ? span + 2 : hashed_slots + extra_slots);
    index->pages = dt_alloc(table->context->memory, (index->slot_count / PAGE_SLOTS + 1) * sizeof *index->pages);
    return index->pages != NULL;
}

static bool add_page(dt_join_table *table, dt_fuel *fuel) {
    dt_join_index *index = &table->index;
    uint32_t count = DT_MIN(index->slot_count - index->page_count * PAGE_SLOTS, (uint32_t)PAGE_SLOTS);
    uint32_t *page = dt_join_table_add_block(table, count);
    if (page) index->pages[index->page_count++] = memset(page, 0, count * sizeof *page);
    dt_burn(fuel, (uint64_t)count * 3);
    return page != NULL;
}

static uint64_t search_fuel(const dt_join_table *table, const dt_batch *batch) {
    uint64_t accesses = table->index.is_direct ? 1 : 2 + table->spec->key_count;
    return 100 + batch->row_count * accesses * dt_join_table_access_fuel(table) + dt_batch_bytes(batch) / 16;
}

static bool index_segment(dt_join_table *table, dt_fuel *fuel) {
    dt_join_index *index = &table->index;
    const dt_join_spec *spec = table->spec;
    const uint32_t *keys = spec->keys[table->side];
    uint32_t first_id = dt_join_id(++index->segment_count, 0);
    const dt_batch *segment = dt_join_segment(table, first_id);
    uint32_t count = segment->row_count;
    uint32_t *links = dt_join_table_add_block(table, count);
    if (!links) return false;
    dt_join_line(table, first_id)[DT_JOIN_LINKS_ENTRY].links = links;

    /* Until a row is indexed, its link is its own id, or 0 if it cannot match. */
    for (uint32_t row = 0; row < count; row++) links[row] = first_id + row;
    for (uint32_t i = 0; !spec->nulls_match && i < spec->key_count; i++) {
        exclude_nulls(segment->columns[keys[i]], count, links);
    }
    if (spec->inequality_count)
        exclude_nulls(segment->columns[spec->inequalities[0].columns[table->side]], count, links);
    uint32_t end = count;
    while (end && !links[end - 1]) end--;
    if (end) index->last_id = links[end - 1];
    uint64_t hashes[DT_MAX_BATCH_ROWS];
    const uint64_t *direct_keys = index->is_direct ? segment->columns[keys[0]]->words : NULL;
    if (!direct_keys) hash_keys(table, segment, table->side, hashes);
    uint32_t *only_slot =
        direct_keys || spec->key_count || !count ? NULL : locate(table, segment, table->side, 0, hashes[0]);
    uint32_t indexed = 0;
    uint32_t any_link = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (!links[row]) continue;
        uint32_t *slot = direct_keys ? slot_at(index->pages, (uint32_t)(direct_keys[row] - (uint64_t)table->least_key))
                         : only_slot ? only_slot
                                     : locate(table, segment, table->side, row, hashes[row]);
        any_link |= links[row] = *slot & DT_JOIN_ID_MASK;
        *slot = (direct_keys ? 0 : tag_of(hashes[row])) | (first_id + row);
        indexed++;
    }
    index->row_count += indexed;
    index->has_duplicates |= any_link != 0;
    dt_burn(fuel, search_fuel(table, segment));
    if (spec->inequality_count && !dt_join_find_key_starts(table, first_id, fuel)) return false;
    return spec->inequality_count < 2 || dt_join_find_ancestors(table, first_id, fuel);
}

dt_poll dt_join_table_index(dt_join_table *table, dt_fuel *fuel) {
    dt_join_index *index = &table->index;
    if (!index->pages && !plan_slots(table)) return dt_poll_no_memory(table->context);
    for (;;) {
        bool lacks_pages = index->page_count * PAGE_SLOTS < index->slot_count;
        if (!lacks_pages && index->segment_count + 1 == table->line_count) return DT_POLL_READY;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        if (!(lacks_pages ? add_page(table, fuel) : index_segment(table, fuel))) {
            return dt_poll_no_memory(table->context);
        }
    }
}

/* ---- Searching ---- */

static void find_directly(const dt_join_table *table, const dt_vector *key, uint32_t count, uint32_t *restrict ids) {
    uint32_t *const *pages = table->index.pages;
    const uint64_t *words = key->words;
    uint64_t least = (uint64_t)table->least_key;
    uint64_t last = table->index.slot_count - 1;
    for (uint32_t row = 0; row < count; row++) ids[row] = *slot_at(pages, (uint32_t)DT_MIN(words[row] - least, last));
    exclude_nulls(key, count, ids);
}

static void find_candidates(const dt_join_index *index, const uint64_t *hashes, uint32_t count,
                            uint32_t *restrict ids) {
    uint32_t *const *pages = index->pages;
    uint32_t slot_count = index->slot_count;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t at = dt_hash_reduce(hashes[row], slot_count);
        while (is_foreign(*slot_at(pages, at), tag_of(hashes[row]))) at = following(at, slot_count);
        ids[row] = *slot_at(pages, at) & DT_JOIN_ID_MASK;
    }
}

static DT_NO_INLINE uint32_t find_row(const dt_join_table *table, const dt_batch *probe, uint32_t row, uint64_t hash) {
    return *locate(table, probe, !table->side, row, hash) & DT_JOIN_ID_MASK;
}

static uint64_t mask_of(uint32_t id) { return (uint64_t)(-(int64_t)id >> 63); }

/* Searches again for each row whose candidate is not plainly equal in this key. */
static void check_candidates(const dt_join_table *table, const dt_batch *probe, uint32_t key, const uint64_t *hashes,
                             uint32_t *ids) {
    const dt_vector *vector = probe->columns[table->spec->keys[!table->side][key]];
    dt_join_values held = dt_join_values_of(table, table->spec->keys[table->side][key]);
    uint32_t count = probe->row_count;
    if (holds_null_key(table, key)) {
        for (uint32_t row = 0; row < count; row++) ids[row] = ids[row] ? find_row(table, probe, row, hashes[row]) : 0;
        return;
    }
    exclude_nulls(vector, count, ids);
    /* Masks, because a branch on whether a row has a candidate is hard to predict. */
    switch (dt_type_layout(vector->type)) {
    case DT_LAYOUT_WORD:
        for (uint32_t row = 0; row < count; row++) {
            uint64_t difference = dt_join_word(held, ids[row]) ^ vector->words[row];
            if (DT_UNLIKELY(difference & mask_of(ids[row]))) ids[row] = find_row(table, probe, row, hashes[row]);
        }
        return;
    case DT_LAYOUT_VIEW: break;
    }
    for (uint32_t row = 0; dt_join_table_is_large(table) && row < count; row++) {
        DT_PREFETCH(dt_join_text(held, ids[row]));
    }
    for (uint32_t row = 0; row < count; row++) {
        const dt_text *text = dt_join_text(held, ids[row]);
        const dt_text *sought = &vector->texts[row];
        uint64_t difference = (text->words[0] ^ sought->words[0]) | (text->words[1] ^ sought->words[1]);
        if ((difference & mask_of(ids[row])) && !dt_text_equals(text, sought)) {
            ids[row] = find_row(table, probe, row, hashes[row]);
        }
    }
}

void dt_join_table_find(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, dt_fuel *fuel) {
    const dt_join_spec *spec = table->spec;
    dt_burn(fuel, search_fuel(table, probe));
    if (spec->key_count == 0) {
        for (uint32_t row = 0, count = probe->row_count, id = table->index.last_id; row < count; row++) ids[row] = id;
        return;
    }
    if (table->index.is_direct) {
        find_directly(table, probe->columns[spec->keys[!table->side][0]], probe->row_count, ids);
        return;
    }
    uint64_t hashes[DT_MAX_BATCH_ROWS];
    hash_keys(table, probe, !table->side, hashes);
    find_candidates(&table->index, hashes, probe->row_count, ids);
    for (uint32_t key = 0; key < spec->key_count; key++) check_candidates(table, probe, key, hashes, ids);
}
