/* write_spools.c: a radix partition of pieces by their leaf.
 *
 * With a spool for each of thousands of leaves, a small budget would spill a few values at a time. So neighbouring
 * leaves share a spool, which is partitioned again when their turn comes. Small pieces are joined at each pass. */
/* Optimise: rows */
#include "format/parquet/write_spools.h"

enum { MOST_SPOOLS = DT_MINIATURE ? 4 : 64, PASSING_ROWS = 128 };

struct dt_leaf_spools {
    dt_context *context;
    uint32_t first, count, leaves_per_spool;
    size_t quota;    /* The bytes of a leaf's open piece. */
    uint32_t closed; /* The leaves whose last piece has been pushed. */
    uint32_t next_spool;
    dt_leaf_spools *inner; /* The leaves of that spool. */
    dt_spool *spools[MOST_SPOOLS];
    dt_batch *open[];
};

dt_leaf_spools *dt_leaf_spools_new(dt_context *context, uint32_t first_leaf, uint32_t leaf_count) {
    dt_leaf_spools *self = dt_alloc_zeroed(context->memory, sizeof *self + leaf_count * sizeof(dt_batch *));
    if (!self) return NULL;
    self->context = context;
    self->first = first_leaf;
    self->count = leaf_count;
    self->leaves_per_spool = (leaf_count + MOST_SPOOLS - 1) / MOST_SPOOLS;
    self->quota = DT_SCALED(DT_MIN(dt_memory_limit(context->memory) / 16 / leaf_count, 32 * DT_KIB));
    for (uint32_t i = 0; i * self->leaves_per_spool < leaf_count; i++) {
        self->spools[i] = dt_spool_new(context);
        if (self->spools[i]) continue;
        dt_leaf_spools_free(self);
        return NULL;
    }
    return self;
}

void dt_leaf_spools_free(dt_leaf_spools *self) {
    if (!self) return;
    dt_leaf_spools_free(self->inner);
    for (uint32_t i = self->closed; i < self->count; i++) dt_batch_free(self->open[i]);
    for (uint32_t i = 0; i < MOST_SPOOLS; i++) dt_spool_free(self->spools[i]);
    dt_free(self);
}

static void push(dt_leaf_spools *self, dt_batch *piece) {
    dt_spool_push(self->spools[(piece->partition - self->first) / self->leaves_per_spool], piece);
}

static void close_piece(dt_leaf_spools *self, uint32_t leaf) {
    dt_batch **open = &self->open[leaf - self->first];
    if (*open) push(self, *open);
    *open = NULL;
}

static size_t heap_bytes(const dt_batch *piece) {
    const dt_heap *heap = piece->columns[DT_PIECE_VALUES]->heap;
    return heap ? heap->bytes : 0;
}

static uint32_t capacity_for(const dt_leaf_spools *self, dt_type type, uint32_t column_count) {
    return (uint32_t)DT_MIN(self->quota / (dt_type_width(type) + 8 * (column_count - 1)), (size_t)DT_MAX_BATCH_ROWS);
}

/* The leaf's open piece, with room for that many more rows. */
static dt_batch *open_piece(dt_leaf_spools *self, uint32_t leaf, dt_type type, uint32_t column_count, uint32_t rows) {
    dt_batch **open = &self->open[leaf - self->first];
    if (*open && (*open)->row_count + rows <= (*open)->columns[DT_PIECE_VALUES]->capacity) return *open;
    close_piece(self, leaf);
    dt_field fields[] = {[DT_PIECE_VALUES] = {.type = type}, [DT_PIECE_LEVELS] = {.type = DT_INT64}};
    uint32_t capacity = DT_MAX(capacity_for(self, type, column_count), rows);
    *open = dt_batch_new_flat(self->context->memory, &(dt_schema){fields, column_count}, capacity);
    if (*open) (*open)->partition = leaf;
    return *open;
}

static void close_if_full(dt_leaf_spools *self, const dt_batch *piece) {
    if (piece->row_count == piece->columns[DT_PIECE_VALUES]->capacity || heap_bytes(piece) > self->quota)
        close_piece(self, piece->partition);
}

static bool is_worth_joining(const dt_leaf_spools *self, const dt_batch *piece) {
    const dt_vector *values = piece->columns[DT_PIECE_VALUES];
    if (piece->row_count >= PASSING_ROWS ||
        2 * piece->row_count > capacity_for(self, values->type, piece->column_count))
        return false;
    size_t text_bytes = 0;
    for (uint32_t i = 0; values->heap && i < piece->row_count; i++) text_bytes += values->texts[i].size;
    return text_bytes <= self->quota / 2;
}

bool dt_leaf_spools_add(dt_leaf_spools *self, dt_batch *piece, dt_fuel *fuel) {
    uint32_t leaf = piece->partition;
    dt_burn(fuel, 300 + 10 * DT_MIN(piece->row_count, (uint32_t)PASSING_ROWS));
    if (!is_worth_joining(self, piece)) {
        close_piece(self, leaf);
        push(self, piece);
        return true;
    }
    dt_batch *open =
        open_piece(self, leaf, piece->columns[DT_PIECE_VALUES]->type, piece->column_count, piece->row_count);
    bool is_copied = open != NULL;
    for (uint32_t i = 0; is_copied && i < piece->column_count; i++)
        is_copied = dt_vector_copy(open->columns[i], open->row_count, piece->columns[i], NULL, piece->row_count);
    if (is_copied) {
        open->row_count += piece->row_count;
        close_if_full(self, open);
    }
    dt_batch_free(piece);
    return is_copied;
}

bool dt_leaf_spools_add_value(dt_leaf_spools *self, uint32_t leaf, const dt_value *value, uint64_t levels) {
    dt_batch *open = open_piece(self, leaf, value->type, 2, 1);
    if (!open || !dt_vector_set_value(open->columns[DT_PIECE_VALUES], open->row_count, value)) return false;
    open->columns[DT_PIECE_LEVELS]->words[open->row_count++] = levels;
    close_if_full(self, open);
    return true;
}

/* Moves the pieces of a shared spool to `inner`. */
static dt_poll partition_again(dt_leaf_spools *self, dt_spool **spool, dt_fuel *fuel) {
    while (*spool) {
        dt_batch *piece;
        dt_poll poll = dt_fuel_remains(fuel) ? dt_spool_pop(*spool, fuel, &piece) : DT_POLL_YIELD;
        if (poll == DT_POLL_DONE) {
            dt_spool_free(*spool);
            *spool = NULL;
        } else if (poll != DT_POLL_READY) {
            return poll;
        } else if (!dt_batch_flatten(piece)) {
            dt_batch_free(piece);
            return dt_poll_no_memory(self->context);
        } else if (!dt_leaf_spools_add(self->inner, piece, fuel)) {
            return dt_poll_no_memory(self->context);
        }
    }
    return DT_POLL_READY;
}

dt_poll dt_leaf_spools_next(dt_leaf_spools *self, dt_fuel *fuel, dt_spool **out) {
    for (; self->closed < self->count; self->closed++, dt_burn(fuel, 100)) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        close_piece(self, self->first + self->closed);
    }
    for (uint32_t first; (first = self->next_spool * self->leaves_per_spool) < self->count; self->next_spool++) {
        dt_spool **spool = &self->spools[self->next_spool];
        uint32_t count = DT_MIN(self->leaves_per_spool, self->count - first);
        if (count == 1) {
            *out = *spool;
            *spool = NULL;
            self->next_spool++;
            return DT_POLL_READY;
        }
        if (!self->inner) self->inner = dt_leaf_spools_new(self->context, self->first + first, count);
        if (!self->inner) return dt_poll_no_memory(self->context);
        dt_poll poll = partition_again(self, spool, fuel);
        if (poll == DT_POLL_READY) poll = dt_leaf_spools_next(self->inner, fuel, out);
        if (poll != DT_POLL_DONE) return poll;
        dt_leaf_spools_free(self->inner);
        self->inner = NULL;
    }
    return DT_POLL_DONE;
}
