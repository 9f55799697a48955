/* assemble.c: the first leaf below a node tells by its levels whether the node is NULL, empty or goes on. Every leaf
 * below has one entry for a node that is NULL or empty. */
/* Optimise: rows */
#include "format/parquet/assemble.h"

enum { STEP_FUEL = 15 };

typedef struct dt_assembly_frame frame;

dt_assembler *dt_assembler_new(dt_context *context, const dt_schema_node *root, dt_leaf *leaves,
                               const uint32_t *read_before) {
    dt_assembler *self = dt_alloc(context->memory, sizeof *self + dt_type_nested(root->type)->depth * sizeof(frame));
    if (self) {
        *self = (dt_assembler){.context = context, .root = root, .leaves = leaves, .read_before = read_before,
                               .value = {context->memory}};
    }
    return self;
}

void dt_assembler_free(dt_assembler *self) {
    if (!self) return;
    dt_vector_release(self->piece.vector);
    dt_vector_release(self->vector);
    dt_string_clear(&self->value);
    dt_free(self);
}

static DT_ALWAYS_INLINE dt_poll need_entry(dt_assembler *self, dt_leaf *leaf, dt_fuel *fuel) {
    if (DT_LIKELY(leaf->piece.at < leaf->piece.count)) return DT_POLL_READY;
    self->failed = leaf;
    return dt_leaf_fill(leaf, leaf->setting->entries, fuel);
}

static DT_ALWAYS_INLINE dt_poll append(dt_assembler *self, const dt_value *element) {
    dt_string *value = &self->value;
    size_t most = dt_element_max(element);
    if (DT_UNLIKELY(value->size + most > self->expected)) {
        dt_poll poll = dt_parquet_expect(self->context, (uint64_t)value->size + most);
        if (poll != DT_POLL_READY) return poll;
        self->expected = value->size + most + DT_MIN(value->size / 8 + 256, self->context->batch_bytes);
        if (!dt_string_room(value, self->expected - value->size)) return dt_poll_no_memory(self->context);
    }
    value->size = (size_t)(dt_element_write(value->data + value->size, element) - value->data);
    return DT_POLL_READY;
}

static DT_ALWAYS_INLINE dt_poll append_entry(dt_assembler *self, dt_leaf *leaf) {
    const dt_vector *vector = leaf->piece.vector;
    uint32_t slot = (uint32_t)leaf->piece.at;
    dt_value element = {vector->type, .is_null = !dt_vector_has_value(vector, slot)};
    if (dt_type_is_view(vector->type)) {
        element.text = dt_text_slice(&vector->texts[slot]);
    } else {
        element.word = vector->words[slot];
    }
    dt_poll poll = append(self, &element);
    leaf->piece.at += poll == DT_POLL_READY;
    return poll;
}

static dt_poll finish_row(dt_assembler *self, bool is_null, dt_fuel *fuel) {
    dt_slice value = dt_string_slice(&self->value);
    self->bytes += value.size;
    self->longest = DT_MAX(self->longest, value.size);
    dt_burn(fuel, value.size / 2);
    if (is_null) dt_vector_set_null(self->vector, self->count);
    if (self->value.failed || (!is_null && !dt_vector_set_text(self->vector, self->count, value)))
        return dt_poll_no_memory(self->context);
    self->count++;
    self->value.size = 0;
    if (self->expected <= self->context->batch_bytes) return DT_POLL_READY;
    dt_string_clear(&self->value);
    self->expected = 0;
    return DT_POLL_READY;
}

/* Adds a node that has nothing inside, or else starts a frame for it. After a pause nothing has changed. */
static dt_poll enter(dt_assembler *self, const dt_schema_node *node, dt_fuel *fuel) {
    dt_leaf *leaf = self->leaves + self->read_before[node->first_leaf], *end = self->leaves + self->read_before[node->end_leaf];
    if (leaf == end) return append(self, &(dt_value){.is_null = true});
    dt_poll poll = need_entry(self, leaf, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (node->size == 1) return append_entry(self, leaf);
    unsigned definition = leaf->max_definition ? leaf->definitions[leaf->piece.at] : 0;
    if (definition >= node->definition + (unsigned)(dt_type_id(node->type) != DT_STRUCT)) {
        self->frames[self->depth++] = (frame){node, node + 1, self->value.size};
        return DT_POLL_READY;
    }
    bool is_null = definition < node->definition;
    poll = self->depth ? append(self, &(dt_value){DT_BYTES, is_null}) : finish_row(self, is_null, fuel);
    dt_burn(fuel, 2 * (uint64_t)(end - leaf));
    for (; poll == DT_POLL_READY && leaf < end; leaf++) leaf->piece.at++;
    return poll;
}

/* After the last child of the top frame: goes round again if the list goes on, and otherwise ends the frame. */
static dt_poll repeat_or_leave(dt_assembler *self, frame *top, dt_fuel *fuel) {
    const dt_schema_node *node = top->node;
    if (dt_type_id(node->type) != DT_STRUCT) {
        dt_leaf *leaf = self->leaves + self->read_before[node->first_leaf];
        dt_poll poll = need_entry(self, leaf, fuel);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
        if (poll == DT_POLL_READY && leaf->repetitions[leaf->piece.at] == node->repetition) {
            top->child = node + 1;
            return DT_POLL_READY;
        }
    }
    if (--self->depth == 0) return finish_row(self, false, fuel);
    dt_element_enclose(&self->value, top->start);
    dt_burn(fuel, (self->value.size - top->start) / 8);
    return self->value.failed ? dt_poll_no_memory(self->context) : DT_POLL_READY;
}

static dt_poll step(dt_assembler *self, dt_fuel *fuel) {
    if (!self->depth) return enter(self, self->root, fuel);
    frame *top = &self->frames[self->depth - 1];
    if (top->child == top->node + top->node->size) return repeat_or_leave(self, top, fuel);
    dt_poll poll = enter(self, top->child, fuel);
    if (poll == DT_POLL_READY) top->child += top->child->size;
    return poll;
}

dt_poll dt_assembler_fill(dt_assembler *self, uint32_t wanted, dt_fuel *fuel) {
    if (self->piece.at < self->piece.count) return DT_POLL_READY;
    if (!self->vector) {
        dt_vector_release(self->piece.vector);
        self->piece = (dt_piece){0};
        self->count = 0;
        self->bytes = self->longest = 0;
        self->vector = dt_vector_new(self->context->memory, self->root->type, wanted);
        if (!self->vector) return dt_poll_no_memory(self->context);
    }
    while (self->count < self->vector->capacity && self->bytes < self->enough) {
        dt_poll poll = dt_fuel_remains(fuel) ? step(self, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
        dt_burn(fuel, STEP_FUEL);
    }
    self->piece = (dt_piece){self->vector, self->count, 0};
    self->vector = NULL;
    return DT_POLL_READY;
}
