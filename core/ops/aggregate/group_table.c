/* group_table.c: the layout, growth and draining of a table of groups. Lookups are in group_find.c. */
/* Optimise: kernel */
#include "ops/aggregate/group_table.h"

#define MAX_SLOTS ((uint32_t)(DT_LARGEST_BLOCK_BYTES / sizeof(uint32_t)))
#define MAX_GROUPS (MAX_SLOTS / 2)
#define SLOTS_ZEROED_AT_ONCE 16384
#define ROWS_COPIED_AT_ONCE 64
#define ROWS_INDEXED_AT_ONCE 1024
/* Up to this size, slots stay in the nearest caches even when they are kept sparse. */
#define SMALL_SLOTS 16384
#define CACHE_LINE_BYTES 64
#define LARGE_ROOM_BYTES (4 * DT_KIB)

/* Where a state keeps its long text. A small room is left behind when it is outgrown; a large one is freed. */
typedef struct dt_group_room {
    char *bytes;
    size_t capacity;
    struct dt_group_room *next_large;
} dt_group_room;

static size_t row_bytes(const dt_group_table *table) { return table->row_words * sizeof(uint64_t); }
static uint32_t chunk_rows(const dt_group_table *table) { return UINT32_C(1) << table->chunk_shift; }
static uint32_t chunk_count(const dt_group_table *table) {
    return (table->capacity + chunk_rows(table) - 1) >> table->chunk_shift;
}

/* A chunk starts on a cache line, and the word before it says how far into its block that is. */
static uint64_t *new_chunk(dt_memory *memory, size_t bytes) {
    uint64_t *block = dt_alloc_zeroed(memory, bytes + CACHE_LINE_BYTES);
    if (!block) return NULL;
    size_t skipped = (CACHE_LINE_BYTES - (uintptr_t)block % CACHE_LINE_BYTES) / sizeof *block;
    block[skipped - 1] = skipped;
    return block + skipped;
}

static void free_chunk(uint64_t *chunk) {
    if (chunk) dt_free(chunk - chunk[-1]);
}

bool dt_group_table_init(dt_group_table *table, dt_context *context, dt_arena *arena, const dt_schema *schema,
                         uint32_t key_count, const bool *nullable, size_t max_bytes) {
    *table = (dt_group_table){.context = context, .schema = schema, .key_count = key_count, .max_bytes = max_bytes};
    table->state_text.memory = context->memory;
    table->header_words = table->row_words = (uint32_t)dt_bitmap_words(32 + schema->count);
    table->cells = dt_arena_alloc(arena, schema->count, sizeof *table->cells);
    table->new_header = dt_arena_alloc(arena, table->header_words, sizeof *table->new_header);
    if (!table->cells || !table->new_header) return false;
    for (uint32_t column = 0; column < schema->count; column++) {
        bool is_key = column < key_count;
        dt_cell *cell = &table->cells[column];
        *cell = (dt_cell){.word = table->row_words, .null_word = (32 + column) / 64};
        if (is_key || nullable[column - key_count]) cell->null_flag = UINT64_C(1) << ((32 + column) % 64);
        if (!is_key) table->new_header[cell->null_word] |= cell->null_flag;
        switch (dt_type_layout(schema->fields[column].type)) {
        case DT_LAYOUT_WORD: table->row_words += 1; break;
        case DT_LAYOUT_VIEW: table->row_words += is_key ? 2 : 3; break;
        }
    }
    if (table->row_words == 3 || table->row_words % 8 == 7) table->row_words++; /* Then none straddles cache lines. */
    table->chunk_shift =
        dt_highest_bit(DT_MIN(DT_BLOCK_BYTES - CACHE_LINE_BYTES, max_bytes / 8) / row_bytes(table) | 1);
    dt_group_table_clear(table);
    return true;
}

static void drop_slots(dt_group_table *table) {
    dt_free(table->slots);
    table->slots = NULL;
    table->slot_count = 0;
}

void dt_group_table_clear(dt_group_table *table) {
    for (uint32_t chunk = 0; chunk < chunk_count(table); chunk++) free_chunk(table->chunks[chunk]);
    dt_free(table->chunks);
    table->chunks = NULL;
    table->count = table->capacity = table->drained = 0;
    drop_slots(table);

    dt_heap_release(table->key_text);
    table->key_text = NULL;
    for (dt_group_room *room = table->large_rooms; room; room = room->next_large) dt_free(room->bytes);
    table->large_rooms = NULL;
    dt_arena_clear(&table->state_text);
    table->state_text_bytes = 0;

    if (table->key_count != 1 || !table->cells) return;
    dt_type type = table->schema->fields[0].type;
    table->may_be_direct = dt_type_is_integral(type);
    table->least_key = INT64_MAX;
    table->greatest_key = INT64_MIN;
}

size_t dt_group_table_bytes(const dt_group_table *table) {
    size_t text_bytes = table->state_text_bytes + (table->key_text ? table->key_text->bytes : 0);
    return (table->capacity - table->drained) * row_bytes(table) + table->slot_count * sizeof *table->slots +
           text_bytes;
}

bool dt_group_table_is_full(const dt_group_table *table) {
    if (table->count < 2) return false;
    return table->count > MAX_GROUPS - DT_GROUP_BATCH_ROWS || dt_group_table_bytes(table) >= table->max_bytes;
}

/* ---- Growing ---- */

/* Makes room for some more rows on the way to `wanted`. */
static bool grow_rows(dt_group_table *table, uint32_t wanted, dt_fuel *fuel) {
    dt_memory *memory = table->context->memory;
    uint32_t chunk = table->capacity >> table->chunk_shift;
    uint32_t rows = chunk > 0 ? chunk_rows(table) : DT_MIN(DT_MAX(wanted, 2 * table->capacity), chunk_rows(table));
    if ((chunk & (chunk - 1)) == 0) {
        uint64_t **chunks = dt_resize(memory, table->chunks, DT_MAX(2 * chunk, 1) * sizeof *chunks);
        if (!chunks) return false;
        table->chunks = chunks;
    }
    uint64_t *words = new_chunk(memory, rows * row_bytes(table));
    if (!words) return false;
    if (chunk == 0 && table->capacity > 0) {
        memcpy(words, table->chunks[0], table->count * row_bytes(table));
        free_chunk(table->chunks[0]);
    }
    table->chunks[chunk] = words;
    table->capacity = (chunk << table->chunk_shift) + rows;
    dt_burn(fuel, rows * row_bytes(table) / 2);
    return true;
}

/* With no branch and no comparison, so that any vectors can do it. The span is far below 2^63. */
static bool all_are_within(const uint64_t *words, uint32_t count, uint64_t least, uint64_t span) {
    uint64_t signs = 0;
    for (uint32_t row = 0; row < count; row++) signs |= (words[row] - least) | (span - (words[row] - least));
    return !(signs >> 63);
}

/* Widens the known range of the only key, and returns its greatest less its least. */
static uint64_t widen_key_range(dt_group_table *table, const dt_batch *batch) {
    const dt_vector *keys = batch->columns[0];
    int64_t least = table->least_key, greatest = table->greatest_key;
    uint64_t span = (uint64_t)greatest - (uint64_t)least;
    if (least <= greatest && all_are_within(keys->words, batch->row_count, (uint64_t)least, span)) return span;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (!dt_vector_has_value(keys, row)) continue;
        least = DT_MIN(least, keys->ints[row]);
        greatest = DT_MAX(greatest, keys->ints[row]);
    }
    table->least_key = least;
    table->greatest_key = greatest;
    return least > greatest ? 0 : (uint64_t)greatest - (uint64_t)least;
}

static uint32_t power_of_two_above(uint64_t value) { return UINT32_C(2) << dt_highest_bit(value | 1); }

/* Replaces the slots with ones for `count` groups, yet to be zeroed and filled. */
static dt_poll start_new_slots(dt_group_table *table, uint32_t count, uint64_t key_span) {
    uint32_t slot_count = power_of_two_above(2 * DT_MIN(DT_MAX(count, table->expected_count), MAX_GROUPS) - 1);
    size_t affordable = DT_MIN(table->max_bytes / 4 / sizeof *table->slots, MAX_SLOTS / 2);
    bool is_direct = key_span < DT_MIN(16 * (size_t)slot_count, affordable / 2);
    if (is_direct) {
        slot_count = power_of_two_above(key_span);
    } else if (2 * slot_count <= DT_MIN(SMALL_SLOTS, affordable)) {
        slot_count *= 2;
    }
    size_t bytes = (slot_count + is_direct) * sizeof *table->slots;
    if (bytes > DT_BLOCK_BYTES && !dt_reserve(table->context, bytes)) return DT_POLL_WAIT_MEMORY;
    drop_slots(table);
    table->slots = dt_alloc(table->context->memory, bytes);
    if (!table->slots) return dt_poll_no_memory(table->context);
    if (is_direct) table->slots[slot_count] = 0;
    table->slot_count = slot_count;
    table->is_direct = is_direct;
    table->zeroed = table->indexed = 0;
    return DT_POLL_READY;
}

static void index_rows(dt_group_table *table, uint32_t first, uint32_t count) {
    uint32_t *slots = table->slots, mask = table->slot_count - 1;
    if (table->is_direct) {
        const dt_cell *key = &table->cells[0];
        for (uint32_t index = first; index < first + count; index++) {
            const uint64_t *group = dt_group_at(table, index);
            slots[dt_cell_is_null(key, group) ? mask + 1 : group[key->word] & mask] = index + 1;
        }
        return;
    }
    uint32_t hashes[ROWS_INDEXED_AT_ONCE];
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)dt_group_at(table, first + i)[0];
        DT_PREFETCH(&slots[hashes[i] & mask]);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = hashes[i] & mask;
        while (slots[at]) at = (at + 1) & mask;
        slots[at] = (hashes[i] & ~DT_GROUP_NUMBER_MASK) | (first + i + 1);
    }
}

static bool slots_are_complete(const dt_group_table *table) {
    return table->zeroed == table->slot_count && table->indexed == table->count;
}

static void fill_some_slots(dt_group_table *table, dt_fuel *fuel) {
    if (table->zeroed < table->slot_count) {
        uint32_t count = DT_MIN(table->slot_count - table->zeroed, SLOTS_ZEROED_AT_ONCE);
        memset(table->slots + table->zeroed, 0, count * sizeof *table->slots);
        table->zeroed += count;
        dt_burn(fuel, 2 * count);
        return;
    }
    uint32_t count = DT_MIN(table->count - table->indexed, ROWS_INDEXED_AT_ONCE);
    index_rows(table, table->indexed, count);
    table->indexed += count;
    dt_burn(fuel, 20 * count);
}

static dt_poll prepare_slots(dt_group_table *table, const dt_batch *batch, dt_fuel *fuel) {
    uint64_t key_span = table->may_be_direct ? widen_key_range(table, batch) : UINT64_MAX;
    if (key_span >= MAX_SLOTS) table->may_be_direct = false;
    uint32_t count = table->count + batch->row_count;
    if (table->is_direct ? key_span >= table->slot_count : count > table->slot_count / 2) {
        dt_poll poll = start_new_slots(table, count, key_span);
        if (poll != DT_POLL_READY) return poll;
    }
    while (!slots_are_complete(table)) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        fill_some_slots(table, fuel);
    }
    return DT_POLL_READY;
}

dt_poll dt_group_table_prepare(dt_group_table *table, const dt_batch *batch, dt_fuel *fuel) {
    assert(table->drained == 0 && batch->row_count <= DT_GROUP_BATCH_ROWS);
    uint32_t wanted = table->key_count ? table->count + batch->row_count : 1;
    while (table->capacity < wanted) {
        if (!grow_rows(table, wanted, fuel)) return dt_poll_no_memory(table->context);
    }
    return table->key_count ? prepare_slots(table, batch, fuel) : DT_POLL_READY;
}

/* ---- Text in states ---- */

static bool enlarge_room(dt_group_table *table, dt_group_room *room, size_t size) {
    bool was_large = room->capacity > LARGE_ROOM_BYTES;
    size_t capacity = DT_MAX(size, DT_MIN(2 * room->capacity, LARGE_ROOM_BYTES));
    if (was_large) {
        dt_free(room->bytes);
        table->state_text_bytes -= room->capacity;
    }
    if (capacity > LARGE_ROOM_BYTES) {
        room->bytes = dt_alloc(table->context->memory, capacity);
        if (room->bytes) capacity = dt_block_size(room->bytes);
        if (!was_large) {
            room->next_large = table->large_rooms;
            table->large_rooms = room;
        }
    } else {
        room->bytes = dt_arena_alloc(&table->state_text, capacity, 1);
    }
    room->capacity = capacity;
    table->state_text_bytes += capacity;
    return room->bytes != NULL;
}

bool dt_group_set_text(dt_group_table *table, uint64_t *state, const dt_text *text) {
    dt_text kept = *text;
    if (!dt_text_is_inline(text)) {
        dt_group_room *room;
        memcpy(&room, &state[2], sizeof room);
        if (!room) {
            room = dt_arena_alloc(&table->state_text, 1, sizeof *room);
            if (!room) return false;
            table->state_text_bytes += sizeof *room;
            memcpy(&state[2], &room, sizeof room);
        }
        size_t size = DT_MAX(text->size, DT_TEXT_SLACK); /* What a copy out of it may read. */
        if (size > room->capacity && !enlarge_room(table, room, size)) return false;
        kept.data = memcpy(room->bytes, text->data, text->size);
    }
    memcpy(state, kept.words, sizeof kept.words);
    return true;
}

/* ---- Draining ---- */

static bool has_long_text(const dt_group_table *table) { return table->key_text || table->state_text_bytes; }

static size_t long_text_bytes(const dt_group_table *table, const uint64_t *group) {
    size_t bytes = 0;
    for (uint32_t column = 0; column < table->schema->count; column++) {
        if (!dt_type_is_view(table->schema->fields[column].type)) continue;
        dt_text text = dt_text_from_words(group + table->cells[column].word);
        if (!dt_text_is_inline(&text)) bytes += text.size;
    }
    return bytes;
}

static bool own_long_text(dt_vector *vector, uint32_t count) {
    if (!dt_type_is_view(vector->type)) return true;
    for (uint32_t row = 0; row < count; row++) {
        if (dt_text_is_inline(&vector->texts[row])) continue;
        if (!dt_vector_own_heap(vector) || !dt_heap_adopt(vector->heap, &vector->texts[row])) return false;
    }
    return true;
}

/* Copies one column of `count` rows that follow each other into the slots from `at` on. */
static DT_ALWAYS_INLINE void copy_column(const uint64_t *rows, size_t row_words, uint32_t count, dt_cell cell,
                                         dt_vector *vector, uint32_t at, size_t words) {
    uint64_t flags = 0, *restrict to = vector->words + at * words;
    for (size_t i = 0; i < count; i++) {
        flags |= rows[i * row_words + cell.null_word];
        memcpy(to + i * words, rows + i * row_words + cell.word, words * sizeof *to);
    }
    for (uint32_t i = 0; (flags & cell.null_flag) && i < count; i++) {
        if (dt_cell_is_null(&cell, rows + i * row_words)) dt_vector_set_null(vector, at + i);
    }
}

/* Takes a few rows at a time, so that they stay in the nearest cache from one column to the next. */
static void copy_rows(const dt_group_table *table, dt_batch *batch) {
    for (uint32_t at = 0, count; at < batch->row_count; at += count) {
        uint32_t index = table->drained + at;
        count = DT_MIN(DT_MIN(batch->row_count - at, ROWS_COPIED_AT_ONCE),
                       chunk_rows(table) - (index & (chunk_rows(table) - 1)));
        const uint64_t *rows = dt_group_at(table, index);
        for (uint32_t column = 0; column < batch->column_count; column++) {
            dt_vector *vector = batch->columns[column];
            switch (dt_type_layout(vector->type)) {
            case DT_LAYOUT_WORD: copy_column(rows, table->row_words, count, table->cells[column], vector, at, 1); break;
            case DT_LAYOUT_VIEW: copy_column(rows, table->row_words, count, table->cells[column], vector, at, 2); break;
            }
        }
    }
}

static void drop_drained_rows(dt_group_table *table, uint32_t count) {
    uint32_t chunk = table->drained >> table->chunk_shift;
    table->drained += count;
    for (; chunk < table->drained >> table->chunk_shift; chunk++) {
        free_chunk(table->chunks[chunk]);
        table->chunks[chunk] = NULL;
    }
    if (table->drained == table->count) dt_group_table_clear(table);
}

dt_batch *dt_group_table_drain(dt_group_table *table, uint32_t max_rows, size_t max_text_bytes, dt_fuel *fuel) {
    drop_slots(table);
    max_rows = DT_MIN(DT_MIN(max_rows, DT_GROUP_BATCH_ROWS), table->count - table->drained);
    uint32_t count = has_long_text(table) ? 0 : max_rows;
    size_t text_bytes = 0;
    for (; count < max_rows && text_bytes < max_text_bytes; count++) {
        text_bytes += long_text_bytes(table, dt_group_at(table, table->drained + count));
    }
    dt_burn(fuel, (count * row_bytes(table) + text_bytes) / 2);

    dt_batch *batch = dt_batch_new_flat(table->context->memory, table->schema, count);
    if (!batch) return NULL;
    batch->row_count = count;
    copy_rows(table, batch);
    for (uint32_t column = 0; text_bytes > 0 && column < batch->column_count; column++) {
        if (own_long_text(batch->columns[column], count)) continue;
        dt_batch_free(batch);
        return NULL;
    }
    drop_drained_rows(table, count);
    return batch;
}
