/* write_shred.c: a plain column is passed on as it is. A nested value is walked once, with a stack of its own, so that
 * the walk can pause inside a long list. */
/* Optimise: rows */
#include "format/parquet/write_shred.h"

enum { VALUE_FUEL = 40 };

/* Each leaf below a NULL or an empty list gets one entry, whose level says how much of its path exists. */
static bool add_absent(const dt_written_schema *schema, const dt_written_node *node, uint64_t levels,
                       dt_leaf_spools *spools, dt_fuel *fuel) {
    dt_burn(fuel, VALUE_FUEL * (uint64_t)node->leaf_count);
    for (uint32_t leaf = node->first_leaf; leaf < node->first_leaf + node->leaf_count; leaf++) {
        dt_value null = {schema->nodes[schema->leaves[leaf].node].type, .is_null = true};
        if (!dt_leaf_spools_add_value(spools, leaf, &null, levels)) return false;
    }
    return true;
}

static dt_poll visit(dt_shredder *self, uint32_t at, const dt_value *value, uint8_t repetition, dt_leaf_spools *spools,
                     dt_fuel *fuel) {
    const dt_written_node *node = &self->schema->nodes[at];
    uint64_t levels = dt_piece_levels(repetition, node->definition - value->is_null);
    bool is_added = true;
    if (value->is_null && node->is_key) {
        return dt_poll_fail(self->context, DT_BAD_DATA,
                            "write: column %s has a map with a NULL key, which Parquet cannot hold; cast it to json",
                            dt_quote(dt_written_column_name(self->schema, at)).text);
    }
    if (value->is_null) {
        is_added = add_absent(self->schema, node, levels, spools, fuel);
    } else if (!dt_type_is_nested(node->type)) {
        is_added = dt_leaf_spools_add_value(spools, node->first_leaf, value, levels);
        dt_burn(fuel, dt_type_is_view(node->type) ? value->text.size / 2 : 0);
    } else if (!value->text.size && dt_type_id(node->type) != DT_STRUCT) {
        is_added = add_absent(self->schema, node, levels, spools, fuel);
    } else {
        self->frames[self->depth++] = (dt_shred_frame){dt_elements_of(node->type, value->text), at, at + 1, repetition};
    }
    dt_burn(fuel, VALUE_FUEL);
    return is_added ? DT_POLL_READY : dt_poll_no_memory(self->context);
}

static dt_poll visit_next_element(dt_shredder *self, dt_leaf_spools *spools, dt_fuel *fuel) {
    const dt_written_node *nodes = self->schema->nodes;
    dt_shred_frame *frame = &self->frames[self->depth - 1];
    if (frame->child == nodes[frame->node].end) {
        if (!frame->elements.rest.size || dt_type_id(nodes[frame->node].type) == DT_STRUCT) {
            self->depth--;
            return DT_POLL_READY;
        }
        frame->child = frame->node + 1;
        frame->repetition = nodes[frame->child].repetition;
    }
    uint32_t child = frame->child;
    frame->child = nodes[child].end;
    dt_value element;
    if (!dt_elements_next(&frame->elements, &element)) element.is_null = true;
    return visit(self, child, &element, frame->repetition, spools, fuel);
}

static dt_poll shred_nested(dt_shredder *self, const dt_batch *rows, dt_leaf_spools *spools, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && (self->depth || self->row < rows->row_count)) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        if (self->depth) {
            poll = visit_next_element(self, spools, fuel);
        } else {
            dt_value value = dt_vector_value(rows->columns[self->column], self->row++);
            poll = visit(self, self->node, &value, 0, spools, fuel);
        }
    }
    self->row = 0;
    return poll;
}

static dt_poll pass_on(const dt_shredder *self, const dt_batch *rows, dt_leaf_spools *spools, dt_fuel *fuel) {
    dt_batch *piece = dt_batch_share(rows, &self->column, 1);
    if (piece) piece->partition = self->schema->nodes[self->node].first_leaf;
    return piece && dt_leaf_spools_add(spools, piece, fuel) ? DT_POLL_READY : dt_poll_no_memory(self->context);
}

dt_poll dt_shred(dt_shredder *self, const dt_batch *rows, dt_leaf_spools *spools, dt_fuel *fuel) {
    for (; self->node < self->schema->node_count; self->column++, self->node = self->schema->nodes[self->node].end) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        bool is_nested = dt_type_is_nested(self->schema->nodes[self->node].type);
        dt_poll poll = (is_nested ? shred_nested(self, rows, spools, fuel) : pass_on(self, rows, spools, fuel));
        if (poll != DT_POLL_READY) return poll;
    }
    self->column = self->node = 0;
    return DT_POLL_READY;
}
