/* projection.c: marks the leaves that are needed, and then makes their readers a column at a time. */
#include "format/parquet/projection.h"

#include "types/convert.h"

/* Sets `marks` for the leaves that a use needs, where `type` is the node's type in the source. A node that is used at
 * all needs some leaf to say where it is NULL, and a map needs its keys. */
static void mark_leaves(const dt_schema_node *node, dt_type type, const dt_member_use *use, uint32_t *marks) {
    bool is_whole = !use || use->is_whole || !dt_type_is_nested(type) || dt_type_id(type) != dt_type_id(node->type);
    if (is_whole) {
        for (uint32_t leaf = node->first_leaf; leaf < node->end_leaf; leaf++) marks[leaf] = 1;
        return;
    }
    const dt_nested_type *own = dt_type_nested(node->type), *other = dt_type_nested(type);
    const dt_schema_node *child = node + 1, *first_stored = NULL;
    bool has_any = false;
    for (uint32_t i = 0; i < own->count; i++, child += child->size) {
        if (child->first_leaf == child->end_leaf) continue;
        if (!first_stored) first_stored = child;
        uint32_t match = dt_type_id(type) == DT_STRUCT && own != other ? dt_struct_match(own, i, other) : i;
        const dt_member_use *part = use->members && match < other->count ? &use->members[match] : NULL;
        bool is_key = dt_type_id(type) == DT_MAP && i == 0;
        if (!is_key && !(part && (part->is_whole || part->members))) continue;
        mark_leaves(child, other->members[match].type, is_key ? NULL : part, marks);
        has_any = true;
    }
    if (!has_any && first_stored) mark_leaves(first_stored, first_stored->type, &(dt_member_use){0}, marks);
}

static bool choose_leaves(dt_projection *self) {
    const dt_parquet_schema *schema = self->schema;
    const dt_scan_spec *spec = &self->request->spec;
    dt_memory *memory = self->context->memory;
    self->columns = dt_alloc_zeroed(memory, spec->column_count * sizeof *self->columns);
    self->read_before = dt_alloc_zeroed(memory, (schema->leaf_count + 1) * sizeof *self->read_before);
    if (!self->columns || !self->read_before) return false;
    for (uint32_t i = 0; i < spec->column_count; i++) {
        const dt_schema_node *node =
            spec->columns[i] == DT_NO_COLUMN ? NULL : &schema->nodes[schema->column_nodes[spec->columns[i]]];
        if (!node || node->type == DT_NULL) continue;
        self->columns[i].node = node;
        mark_leaves(node, dt_requested_field(self->request, i)->type, spec->uses ? &spec->uses[i] : NULL,
                    self->read_before + 1);
    }
    for (uint32_t i = 0; i < schema->leaf_count; i++) self->read_before[i + 1] += self->read_before[i];
    self->leaf_count = self->read_before[schema->leaf_count];
    self->leaves = dt_alloc(memory, self->leaf_count * sizeof *self->leaves);
    for (uint32_t i = 0; self->leaves && i < self->leaf_count; i++) self->leaves[i].setting = NULL;
    return self->leaves;
}

static dt_poll make_column(dt_projection *self, uint32_t number, dt_fuel *fuel) {
    dt_projected *made = &self->columns[number];
    const dt_schema_node *root = made->node;
    dt_slice name = dt_requested_field(self->request, number)->name;
    bool is_declared = root->size == 1 && dt_typed_declared_type(self->schema->reader, name) == root->type;
    for (const dt_schema_node *node = root; node < root + root->size; node++) {
        if (node->size > 1 || node->first_leaf == node->end_leaf || !dt_projection_reads(self, node->first_leaf))
            continue;
        uint32_t at = self->read_before[node->first_leaf];
        self->leaves[at] =
            (dt_leaf){self->setting,
                      node->type,
                      node->definition,
                      node->repetition,
                      node != root,
                      .out = {self->context, &self->schema->leaves[node->first_leaf],
                              dt_parquet_zone_of(self->schema, node->first_leaf), .may_truncate = is_declared},
                      .page = {.context = self->context}};
        self->slot_bytes += dt_type_width(node->type);
        self->view_count += dt_type_is_view(node->type);
        dt_burn(fuel, 500);
    }
    if (root->size == 1) return DT_POLL_READY;
    self->view_count++;
    made->assembler = dt_assembler_new(self->context, root, self->leaves, self->read_before);
    return made->assembler ? DT_POLL_READY : dt_poll_no_memory(self->context);
}

dt_poll dt_projection_make(dt_projection *self, dt_fuel *fuel) {
    if (!self->leaves && !choose_leaves(self)) return dt_poll_no_memory(self->context);
    for (; self->made_count < self->request->spec.column_count; self->made_count++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        if (!self->columns[self->made_count].node) continue;
        if (make_column(self, self->made_count, fuel) != DT_POLL_READY) return DT_POLL_FAILED;
    }
    return DT_POLL_READY;
}

void dt_projection_clear(dt_projection *self) {
    for (uint32_t i = 0; i < self->made_count; i++) dt_assembler_free(self->columns[i].assembler);
    for (uint32_t i = 0; self->leaves && i < self->leaf_count; i++) {
        if (self->leaves[i].setting) dt_leaf_clear(&self->leaves[i]);
    }
    dt_free(self->columns);
    dt_free(self->read_before);
    dt_free(self->leaves);
}
