/* output.c: where a join's columns come from, and how many pairs of rows make a batch. */
/* Optimise: rows */
#include "ops/join/output.h"

static dt_join_origin find_origin(const dt_join_spec *spec, uint32_t id) {
    uint32_t column = dt_schema_find_id(spec->inputs[DT_LEFT], id);
    if (column != DT_NO_COLUMN) return (dt_join_origin){DT_LEFT, column};
    column = dt_schema_find_id(spec->inputs[DT_RIGHT], id);
    assert(column != DT_NO_COLUMN);
    return (dt_join_origin){DT_RIGHT, column};
}

static bool find_origins(dt_join_layout *layout, const dt_join_spec *spec, dt_arena *arena) {
    layout->origins = dt_arena_alloc(arena, layout->schema.count, sizeof *layout->origins);
    for (uint32_t i = 0; layout->origins && i < layout->schema.count; i++) {
        layout->origins[i] = find_origin(spec, layout->schema.fields[i].id);
    }
    return layout->origins != NULL;
}

bool dt_join_layout_of_output(dt_join_layout *layout, const dt_join_spec *spec, dt_arena *arena) {
    layout->schema = *spec->output;
    return find_origins(layout, spec, arena);
}

typedef struct column_collector {
    const dt_join_spec *spec;
    dt_arena *arena;
    dt_schema *schema;
} column_collector;

static bool collect_column(void *state, uint32_t id) {
    column_collector *collector = state;
    if (dt_schema_find_id(collector->schema, id) != DT_NO_COLUMN) return true;
    dt_join_origin origin = find_origin(collector->spec, id);
    return dt_schema_add(collector->schema, collector->arena,
                         collector->spec->inputs[origin.side]->fields[origin.column]);
}

bool dt_join_layout_of_condition(dt_join_layout *layout, const dt_join_spec *spec, dt_arena *arena) {
    column_collector collector = {spec, arena, &layout->schema};
    layout->schema = (dt_schema){0};
    return dt_expr_all_columns(spec->condition, collect_column, &collector) && find_origins(layout, spec, arena);
}

/* ---- Sizing a batch ---- */

static uint32_t long_size(const dt_text *text) { return dt_text_is_inline(text) ? 0 : text->size; }

static bool has_long_text(const dt_join_pairs *pairs, dt_join_origin origin) {
    if (origin.side == pairs->table->side) return pairs->table->columns[origin.column].has_long_text;
    return pairs->probe && pairs->probe->columns[origin.column]->heap;
}

static void add_text_sizes(const dt_join_pairs *pairs, dt_join_origin origin, size_t *restrict sizes) {
    if (origin.side == pairs->table->side) {
        dt_join_values values = dt_join_values_of(pairs->table, origin.column);
        for (uint32_t i = 0; i < pairs->count; i++) sizes[i] += long_size(dt_join_text(values, pairs->ids[i]));
    } else {
        const dt_text *texts = pairs->probe->columns[origin.column]->texts;
        for (uint32_t i = 0; i < pairs->count; i++) sizes[i] += long_size(&texts[pairs->rows[i]]);
    }
}

/* Drops the pairs that do not fit in a batch. Shared text counts as often as it appears, because whoever gets the
 * batch may copy it. */
static void keep_to_bounds(const dt_join_layout *layout, dt_join_pairs *pairs, dt_fuel *fuel) {
    dt_context *context = pairs->table->context;
    size_t width = dt_schema_row_width(&layout->schema);
    pairs->count = DT_MIN(pairs->count, dt_batch_rows_for(context, width));

    size_t sizes[DT_MAX_BATCH_ROWS];
    bool measured = false;
    for (uint32_t i = 0; i < layout->schema.count; i++) {
        if (!has_long_text(pairs, layout->origins[i])) continue;
        if (!measured) memset(sizes, 0, pairs->count * sizeof *sizes);
        measured = true;
        add_text_sizes(pairs, layout->origins[i], sizes);
        dt_burn(fuel, pairs->count * dt_join_table_access_fuel(pairs->table));
    }
    if (!measured) return;
    size_t bytes = width + sizes[0];
    if (bytes > context->batch_bytes) dt_expect_row(context, bytes);
    uint32_t count = 1;
    while (count < pairs->count && bytes + width + sizes[count] <= context->batch_bytes)
        bytes += width + sizes[count++];
    pairs->count = count;
    dt_burn(fuel, bytes / 4);
}

/* ---- Filling it ---- */

static bool is_identity(const uint32_t *rows, uint32_t count) {
    uint32_t difference = 0;
    for (uint32_t i = 0; i < count; i++) difference |= rows[i] ^ i;
    return difference == 0;
}

/* Sets a bit for each pair that has a row of the table, and returns how many have none. */
static uint32_t list_present(const dt_join_pairs *pairs, uint64_t *present) {
    uint32_t absent = 0;
    for (uint32_t i = 0; i < pairs->count; i++) absent += pairs->ids[i] == 0;
    for (uint32_t first = 0; absent && first < pairs->count; first += 64) {
        uint64_t missing = 0;
        for (uint32_t i = first; i < DT_MIN(pairs->count, first + 64); i++) {
            missing |= (uint64_t)(pairs->ids[i] == 0) << (i - first);
        }
        present[first / 64] = ~missing;
    }
    return absent;
}

static dt_vector *table_column(const dt_join_pairs *pairs, uint32_t column, const uint64_t *present, dt_fuel *fuel) {
    dt_vector *vector = dt_join_table_gather(pairs->table, column, pairs->ids, pairs->count);
    if (vector && present) {
        uint64_t *validity = dt_vector_own_validity(vector);
        for (size_t i = 0; i < dt_bitmap_words(pairs->count); i++) validity[i] &= present[i];
    }
    dt_burn(fuel, pairs->count * dt_join_table_access_fuel(pairs->table));
    return vector;
}

dt_batch *dt_join_assemble(const dt_join_layout *layout, dt_join_pairs pairs, dt_fuel *fuel) {
    dt_memory *memory = pairs.table->context->memory;
    keep_to_bounds(layout, &pairs, fuel);
    uint64_t present[DT_MAX_BATCH_ROWS / 64];
    uint32_t absent = list_present(&pairs, present);
    const uint32_t *rows = pairs.probe && !is_identity(pairs.rows, pairs.count) ? pairs.rows : NULL;
    dt_burn(fuel, (100 + (uint64_t)pairs.count) * (layout->schema.count + 1));

    dt_batch *batch = dt_batch_new(memory, layout->schema.count, pairs.count);
    for (uint32_t i = 0; batch && i < batch->column_count; i++) {
        dt_join_origin origin = layout->origins[i];
        bool is_held = origin.side == pairs.table->side;
        if (is_held ? absent == pairs.count : !pairs.probe) {
            batch->columns[i] = dt_vector_new_null(memory, layout->schema.fields[i].type);
        } else if (is_held) {
            batch->columns[i] = table_column(&pairs, origin.column, absent ? present : NULL, fuel);
        } else {
            batch->columns[i] = dt_vector_pick(pairs.probe->columns[origin.column], rows, pairs.count);
        }
        if (!batch->columns[i]) {
            dt_batch_free(batch);
            return NULL;
        }
    }
    return batch;
}
