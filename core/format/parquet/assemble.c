/* assemble.c: the first leaf below a node tells by its levels whether the node is NULL, empty or goes on. Every leaf
 * below has one entry for a node that is NULL or empty. */
/* Optimise: rows */
#include "format/parquet/assemble.h"

enum {
    STEP_FUEL = 10,
    ELEMENT_BYTES = 9 /* Besides a view's own. */,
    SHORT_BYTES = 126 /* With a count of one byte. */
};

typedef struct dt_assembly_frame frame;

dt_assembler *dt_assembler_new(dt_context *context, const dt_schema_node *root, dt_leaf *leaves,
                               const uint32_t *read_before) {
    dt_assembler *self = dt_alloc(context->memory, sizeof *self + dt_type_nested(root->type)->depth * sizeof(frame));
    if (self) {
        *self = (dt_assembler){.context = context,
                               .root = root,
                               .leaves = leaves,
                               .read_before = read_before,
                               .value = {.memory = context->memory}};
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

static DT_NO_INLINE dt_poll grow(dt_assembler *self, size_t more) {
    dt_string *value = &self->value;
    dt_poll poll = dt_parquet_expect(self->context, (uint64_t)value->size + more);
    if (poll != DT_POLL_READY) return poll;
    self->expected = value->size + more + DT_MIN(value->size / 8 + 256, self->context->batch_bytes);
    bool has_room = dt_string_room(value, self->expected - value->size + DT_TEXT_SLACK);
    return has_room ? DT_POLL_READY : dt_poll_no_memory(self->context);
}

static DT_ALWAYS_INLINE dt_poll need_room(dt_assembler *self, size_t more) {
    return DT_LIKELY(self->value.size + more <= self->expected) ? DT_POLL_READY : grow(self, more);
}

/* An element with no bytes: one that is NULL, or else empty. */
static DT_ALWAYS_INLINE dt_poll append_bare(dt_assembler *self, bool is_null) {
    dt_poll poll = need_room(self, 1);
    if (poll == DT_POLL_READY) self->value.data[self->value.size++] = (char)!is_null;
    return poll;
}

static DT_ALWAYS_INLINE dt_poll append_entry(dt_assembler *self, dt_leaf *leaf) {
    const dt_vector *vector = leaf->piece.vector;
    uint32_t slot = (uint32_t)leaf->piece.at;
    bool is_view = dt_type_is_view(vector->type);
    dt_slice text = is_view ? dt_text_slice(&vector->texts[slot]) : (dt_slice){0};
    dt_poll poll = need_room(self, text.size + ELEMENT_BYTES);
    if (poll != DT_POLL_READY) return poll;
    char *out = self->value.data + self->value.size;
    if (!dt_vector_has_value(vector, slot)) {
        *out++ = 0;
    } else if (is_view) {
        out = dt_element_write_size(out, text.size);
        dt_text_copy_bytes(out, text.data, text.size);
        out += text.size;
    } else {
        out = dt_element_write_word(out, vector->words[slot]);
    }
    self->value.size = (size_t)(out - self->value.data);
    leaf->piece.at++;
    return DT_POLL_READY;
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
static DT_ALWAYS_INLINE dt_poll enter(dt_assembler *self, const dt_schema_node *node, dt_fuel *fuel) {
    dt_leaf *leaf = self->leaves + self->read_before[node->first_leaf],
            *end = self->leaves + self->read_before[node->end_leaf];
    if (leaf == end) return append_bare(self, true);
    dt_poll poll = need_entry(self, leaf, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (node->size == 1) return append_entry(self, leaf);
    unsigned definition = leaf->max_definition ? leaf->definitions[leaf->piece.at] : 0;
    if (definition >= node->definition + (unsigned)(dt_type_id(node->type) != DT_STRUCT)) {
        if (self->depth) poll = append_bare(self, false); /* Its count, for now. */
        if (poll == DT_POLL_READY)
            self->frames[self->depth++] = (frame){node, node + 1, node + node->size, leaf, self->value.size};
        return poll;
    }
    bool is_null = definition < node->definition;
    poll = self->depth ? append_bare(self, is_null) : finish_row(self, is_null, fuel);
    dt_burn(fuel, 2 * (uint64_t)(end - leaf));
    for (; poll == DT_POLL_READY && leaf < end; leaf++) leaf->piece.at++;
    return poll;
}

/* A long element needs more than the one byte that it has for its count. */
static dt_poll leave(dt_assembler *self, size_t start, dt_fuel *fuel) {
    if (--self->depth == 0) return finish_row(self, false, fuel);
    dt_string *value = &self->value;
    size_t size = value->size - start;
    if (size <= SHORT_BYTES) {
        dt_element_write_size(value->data + start - 1, size);
        return DT_POLL_READY;
    }
    memmove(value->data + start - 1, value->data + start, size);
    value->size--;
    dt_element_enclose(value, start - 1);
    dt_burn(fuel, size / 4);
    return value->failed ? dt_poll_no_memory(self->context) : DT_POLL_READY;
}

/* Adds the children of the top frame, and again for as long as its list goes on, until one of them has a frame. */
static dt_poll fill_frame(dt_assembler *self, dt_fuel *fuel) {
    const uint32_t depth = self->depth;
    frame *top = &self->frames[depth - 1];
    const dt_schema_node *node = top->node;
    dt_leaf *first = top->first_leaf;
    bool is_of_leaf = dt_type_id(node->type) == DT_LIST && node->size == 2;
    for (;;) {
        while (top->child < top->end) {
            dt_poll poll = enter(self, top->child, fuel);
            if (poll != DT_POLL_READY) return poll;
            dt_burn(fuel, STEP_FUEL);
            top->child += top->child->size;
            if (self->depth > depth) return DT_POLL_READY;
        }
        if (dt_type_id(node->type) == DT_STRUCT) return leave(self, top->start, fuel);
        for (;;) {
            dt_poll poll = dt_fuel_remains(fuel) ? need_entry(self, first, fuel) : DT_POLL_YIELD;
            if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
            if (poll == DT_POLL_DONE || first->repetitions[first->piece.at] != node->repetition)
                return leave(self, top->start, fuel);
            if (!is_of_leaf) break;
            if ((poll = append_entry(self, first)) != DT_POLL_READY) return poll;
            dt_burn(fuel, STEP_FUEL);
        }
        top->child = node + 1;
    }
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
        dt_poll poll = !dt_fuel_remains(fuel) ? DT_POLL_YIELD
                       : self->depth          ? fill_frame(self, fuel)
                                              : enter(self, self->root, fuel);
        if (poll != DT_POLL_READY) return poll;
        dt_burn(fuel, STEP_FUEL);
    }
    self->piece = (dt_piece){self->vector, self->count, 0};
    self->vector = NULL;
    return DT_POLL_READY;
}
