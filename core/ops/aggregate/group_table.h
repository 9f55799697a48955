/* group_table.h: a hash table of groups, each a row of words that holds its keys and then its states.
 *
 * Rows lie in chunks in the order that they were added. A row's header has the low half of its hash and, from bit 32
 * on, a NULL flag for each column that can be NULL. Slots hold row numbers, so the table grows by making new slots
 * from the rows, a slice at a time. While the only key is an integer of a small range, the key itself picks the slot.
 *
 * For each batch: dt_group_table_prepare, then dt_group_table_find. Draining empties the table for another use. */
#ifndef DT_OPS_AGGREGATE_GROUP_TABLE_H
#define DT_OPS_AGGREGATE_GROUP_TABLE_H

#include "column/keys.h"
#include "sched/spillable.h"

/* The most rows of a batch that is looked up or drained. */
#define DT_GROUP_BATCH_ROWS 1024

/* A slot is the top bits of a row's saved hash, then the row's number, counted from 1. Zero is an empty slot. */
#define DT_GROUP_NUMBER_BITS 20
#define DT_GROUP_NUMBER_MASK ((UINT32_C(1) << DT_GROUP_NUMBER_BITS) - 1)

/* Where a column lies in a row. A text key takes two words; a text state has a third, for the room that it reuses. */
typedef struct dt_cell {
    uint32_t word;
    uint32_t null_word;
    uint64_t null_flag; /* Zero for a state that is never NULL. */
    bool has_nulls;     /* Of a key: whether any group's is NULL. */
} dt_cell;

typedef struct dt_group_table {
    dt_context *context;
    const dt_schema *schema;
    uint32_t key_count;
    size_t max_bytes; /* The owner may change it. */

    dt_cell *cells;
    uint64_t *new_header; /* A new group's, whose states are NULL or zero. */
    uint32_t header_words, row_words;

    uint64_t **chunks;
    uint32_t chunk_shift; /* A chunk has 1 << chunk_shift rows, but a small table's only chunk has fewer. */
    uint32_t count, capacity, drained;

    uint32_t *slots;
    uint32_t slot_count;           /* A power of two. When keys pick slots, one more follows, for NULL. */
    uint32_t zeroed, indexed;      /* How many slots and rows new slots have got to. */
    uint32_t expected_count;       /* Set by the owner, to save the first slots from growing. */
    bool may_be_direct, is_direct; /* Whether keys pick slots. */
    int64_t least_key, greatest_key;

    dt_heap *key_text;
    dt_arena state_text;
    struct dt_group_room *large_rooms;
    size_t state_text_bytes;
} dt_group_table;

/* `nullable` says for each column after the keys whether it can be NULL. The layout goes in `arena`. */
bool dt_group_table_init(dt_group_table *table, dt_context *context, dt_arena *arena, const dt_schema *schema,
                         uint32_t key_count, const bool *nullable, size_t max_bytes);
/* Drops every group. Accepts a table that is all zeros. */
void dt_group_table_clear(dt_group_table *table);

size_t dt_group_table_bytes(const dt_group_table *table);
/* Whether it must be drained before it takes more. It takes a second group at any size: one cannot be split. */
bool dt_group_table_is_full(const dt_group_table *table);

/* Makes room for every row of a batch to be a new group. Its keys come first, and are flat. */
dt_poll dt_group_table_prepare(dt_group_table *table, const dt_batch *batch, dt_fuel *fuel);
/* Finds or adds the group of each row. The pointers hold until the next prepare or drain, and the seed must be the
 * same until the table is empty. False when there is no memory. */
bool dt_group_table_find(dt_group_table *table, const dt_batch *batch, uint64_t seed, uint64_t **groups);
/* Takes out the next groups, as a flat batch that owns its text. NULL when there is no memory. */
dt_batch *dt_group_table_drain(dt_group_table *table, uint32_t max_rows, size_t max_text_bytes, dt_fuel *fuel);

/* Like dt_hash_rows, but NULL differs from zero, so that some seed separates any two keys. */
void dt_group_hash(const dt_batch *batch, uint32_t key_count, uint64_t seed, uint64_t *hashes);

/* Sets a text state to a copy of `text`. */
bool dt_group_set_text(dt_group_table *table, uint64_t *state, const dt_text *text);

static inline uint64_t *dt_group_at(const dt_group_table *table, uint32_t index) {
    uint32_t within = index & ((UINT32_C(1) << table->chunk_shift) - 1);
    return table->chunks[index >> table->chunk_shift] + (size_t)within * table->row_words;
}

static inline bool dt_cell_is_null(const dt_cell *cell, const uint64_t *group) {
    return group[cell->null_word] & cell->null_flag;
}

static inline void dt_cell_set_null(const dt_cell *cell, uint64_t *group, bool is_null) {
    group[cell->null_word] = (group[cell->null_word] & ~cell->null_flag) | (is_null ? cell->null_flag : 0);
}

static inline dt_text dt_text_from_words(const uint64_t *words) { return (dt_text){.words = {words[0], words[1]}}; }

#endif
