/* file_transport.c: how long the file transport keeps its groups, and what it does about a lost block. */
#include "shuffle/file_exchange.h"

enum {
    PIECE_BYTES = 1024,      /* What is allowed for each, a few times an empty spool. */
    BYTES_PER_PARTITION = 20 /* Its counts. */
};

static size_t file_least_share(const dt_exchange_spec *spec) {
    size_t counts = (size_t)spec->partition_count * BYTES_PER_PARTITION;
    bool has_one_group = spec->partition_count == 1 || dt_is_by_producer(spec);
    return counts + (has_one_group ? DT_WHOLE_BLOCK_BYTES : DT_LEAST_SHARE / 2);
}

static bool file_init(dt_exchange *exchange) {
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    dt_memory *memory = exchange->context->memory;
    const dt_exchange_spec *spec = &exchange->spec;
    uint32_t count = spec->schema->count;
    dt_field *fields = self->mixed_schema.fields = dt_alloc(memory, (count + 1) * sizeof *fields);
    self->outputs = dt_alloc_zeroed(memory, spec->producer_count * sizeof(dt_producer_output));
    exchange->stats.partition_bytes = dt_alloc_zeroed(memory, spec->partition_count * sizeof(uint64_t));
    if (!fields || !self->outputs || !exchange->stats.partition_bytes) return false;
    for (uint32_t i = 0; i < count; i++) fields[i] = spec->schema->fields[i];
    fields[count] = (dt_field){.type = DT_INT64};
    self->mixed_schema.count = count + 1;

    self->scattering_share = spec->share - DT_MIN((size_t)spec->partition_count * BYTES_PER_PARTITION, spec->share / 2);
    self->root = (dt_group){.end = spec->partition_count, .live_count = spec->partition_count};
    if (dt_is_by_producer(spec))
        return dt_group_branch(&self->root, memory, spec->partition_count, 1, exchange->reads_left);
    size_t affordable = self->scattering_share / PIECE_BYTES / DT_MAX(spec->producer_count, 1U);
    uint32_t groups = (uint32_t)dt_clamp(affordable, 1, dt_most_groups(self, dt_producer_share(self), 1));
    return dt_group_branch(&self->root, memory, groups, spec->producer_count, exchange->reads_left);
}

static void file_clear(dt_exchange *exchange) {
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    dt_group_split_clear(&self->split);
    for (uint32_t i = 0; self->outputs && i < exchange->spec.producer_count; i++)
        dt_partition_writer_free(self->outputs[i].partition_writer);
    dt_group_clear(&self->root);
    dt_free(self->outputs);
    dt_free(self->mixed_schema.fields);
}

static void file_drop(dt_exchange *exchange, uint32_t partition) {
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    for (dt_group *group = &self->root; group->children;) {
        group = &group->children[dt_group_child_of(group, partition)];
        if (--group->live_count) continue;
        const dt_group *splitting = self->split.scan.group;
        if (splitting && splitting->first >= group->first && splitting->end <= group->end)
            dt_group_split_clear(&self->split);
        if (!dt_group_is_retained(self, group)) dt_group_free_pieces(group);
        dt_group_free_children(group);
    }
}

/* ---- Lost blocks ---- */

static dt_spool **piece_of(const dt_file_exchange *self, uint32_t producer, uint32_t part) {
    const dt_group *group = dt_output_group(self, producer, part);
    dt_spool **piece = group->pieces ? &group->pieces[dt_output_piece(self, producer)] : NULL;
    return piece && *piece ? piece : NULL;
}

/* How the rows of a mixed group were spread is not known, so they are counted anew when it is split. */
static void forget_output(dt_file_exchange *self, uint32_t producer) {
    dt_exchange_stats *stats = &self->base.stats;
    for (uint32_t part = 0; part < dt_output_width(self); part++) {
        const dt_group *group = dt_output_group(self, producer, part);
        dt_spool **piece = piece_of(self, producer, part);
        if (!piece) continue;
        stats->rows -= dt_spool_rows(*piece);
        if (!group->is_mixed) stats->partition_rows[group->first] -= dt_spool_rows(*piece);
        dt_spool_free(*piece);
        *piece = NULL;
    }
    self->outputs[producer] = (dt_producer_output){0};
    stats->files--;
}

static void file_rewind(dt_exchange *exchange) {
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    dt_group_split_clear(&self->split);
    for (uint32_t i = 0; i < self->root.child_count; i++) {
        dt_group *group = &self->root.children[i];
        dt_group_free_children(group);
        group->live_count = group->end - group->first;
    }
    if (exchange->loss.has_producer) forget_output(self, exchange->loss.producer);
}

/* The last, so that as much as can be has been read when it is missed. */
static bool file_lose_block(dt_exchange *exchange, uint32_t producer) {
    const dt_file_exchange *self = (dt_file_exchange *)exchange;
    for (uint32_t part = dt_output_width(self); part-- > 0;) {
        const dt_group *group = dt_output_group(self, producer, part);
        dt_spool **piece = piece_of(self, producer, part);
        if (!piece || !dt_spool_rows(*piece) || !group->live_count || group->children) continue;
        dt_spool_lose(*piece);
        return true;
    }
    return false;
}

const dt_transport_class dt_file_transport = {
    .exchange_size = sizeof(dt_file_exchange),
    .reader_size = sizeof(dt_file_reader),
    .least_share = file_least_share,
    .init = file_init,
    .clear = file_clear,
    .make_room = dt_file_exchange_make_room,
    .send = dt_file_exchange_send,
    .finish = dt_file_exchange_finish,
    .close_reader = dt_file_exchange_close_reader,
    .receive = dt_file_exchange_receive,
    .drop = file_drop,
    .rewind = file_rewind,
    .lose_block = file_lose_block,
};
