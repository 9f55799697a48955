/* file_exchange.h: the staged transport: producers write all of their rows, and then partitions are read in order.
 *
 * Each producer scatters its rows to as many groups of partitions (tracker.h) as its part of the share has good blocks
 * for. A reader that meets a mixed group splits it with the whole share, as often as it takes. So memory and block size
 * do not depend on the number of partitions: only the number of passes does, by its logarithm.
 *
 * A producer never waits. A reader waits only for the last end marker, which wakes it. There is one split at a time,
 * and no waiting for it: a reader that needs a split first finishes the one that is under way. */
#ifndef DT_SHUFFLE_FILE_EXCHANGE_H
#define DT_SHUFFLE_FILE_EXCHANGE_H

#include "shuffle/partition_writer.h"
#include "shuffle/tracker.h"
#include "shuffle/transport.h"

enum {
    DT_MOST_GROUPS = 1024,
    DT_WHOLE_BLOCK_BYTES = 8 * 1024 /* A batch with fewer bytes of values is packed with others. */
};

typedef struct dt_producer_output {
    struct dt_file_exchange *exchange; /* Set with the partition writer. */
    dt_partition_writer
        *partition_writer;  /* Made when it is first needed. Its parts are the groups that the producer writes to. */
    uint32_t label;         /* With `keeps_labels`: that of the rows in the partition writer. */
    uint32_t next_to_evict; /* With `to_disk`: the groups before this one have nothing of it in memory. */
} dt_producer_output;

typedef struct dt_group_split {
    dt_group_scan scan; /* Its group is NULL while there is no split. */
    dt_partition_writer *partition_writer;
    dt_batch *batch;
    uint32_t scattered;
} dt_group_split;

typedef struct dt_file_exchange {
    dt_exchange base;
    dt_schema mixed_schema;
    size_t scattering_share;
    dt_group root;
    dt_producer_output *outputs;
    dt_group_split split;
} dt_file_exchange;

typedef struct dt_file_reader {
    dt_exchange_reader base;
    dt_group_scan scan;
} dt_file_reader;

static inline bool dt_is_by_producer(const dt_exchange_spec *spec) { return spec->placement == DT_PLACE_BY_PRODUCER; }

static inline uint32_t dt_most_groups(const dt_file_exchange *self, size_t share, uint32_t at_least) {
    return (uint32_t)dt_clamp(dt_partition_writer_max_parts(&self->mixed_schema, share), at_least, DT_MOST_GROUPS);
}

static inline size_t dt_producer_share(const dt_file_exchange *self) {
    const dt_exchange_spec *spec = &self->base.spec;
    bool is_alone = spec->takes_turns && spec->placement != DT_PLACE_RANGE; /* Those all wait for the bounds. */
    return is_alone ? self->scattering_share : self->scattering_share / DT_MAX(spec->producer_count, 1U);
}

/* Whether the producers wrote the group, and not a split. */
static inline bool dt_group_is_original(const dt_file_exchange *self, const dt_group *group) {
    return group == &self->root.children[dt_group_child_of(&self->root, group->first)];
}

static inline bool dt_group_is_retained(const dt_file_exchange *self, const dt_group *group) {
    return self->base.spec.is_retained && dt_group_is_original(self, group);
}

/* The schema of the rows in a group's children. */
static inline const dt_schema *dt_schema_below(const dt_file_exchange *self, const dt_group *group) {
    return group->child_width > 1 ? &self->mixed_schema : self->base.spec.schema;
}

/* How many groups each producer writes to. */
static inline uint32_t dt_output_width(const dt_file_exchange *self) {
    return dt_is_by_producer(&self->base.spec) ? 1 : self->root.child_count;
}

static inline dt_group *dt_output_group(const dt_file_exchange *self, uint32_t producer, uint32_t part) {
    return &self->root.children[dt_is_by_producer(&self->base.spec) ? producer : part];
}

static inline uint32_t dt_output_piece(const dt_file_exchange *self, uint32_t producer) {
    return dt_is_by_producer(&self->base.spec) ? 0 : producer;
}

/* The methods of dt_file_transport that write and read. */
dt_poll dt_file_exchange_make_room(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel);
bool dt_file_exchange_send(dt_exchange *exchange, uint32_t producer, dt_shipment *shipment, dt_fuel *fuel);
dt_poll dt_file_exchange_finish(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel);
dt_poll dt_file_exchange_receive(dt_exchange_reader *base, dt_fuel *fuel, dt_batch **out, uint32_t *partition);
void dt_file_exchange_close_reader(dt_exchange_reader *base);
void dt_group_split_clear(dt_group_split *current);

#endif
