/* file_write.c: the producers' end of the file transport: scattering rows to their groups. */
#include "shuffle/file_exchange.h"

static uint32_t output_part(const dt_file_exchange *self, uint32_t partition) {
    return dt_is_by_producer(&self->base.spec) ? 0 : dt_group_child_of(&self->root, partition);
}

/* Takes the batch, which may be NULL, even when there is no memory. */
static bool store_output(dt_file_exchange *self, uint32_t producer, uint32_t part, dt_batch *batch, dt_fuel *fuel) {
    if (!batch) return true;
    dt_producer_output *to = &self->outputs[producer];
    to->next_to_evict = DT_MIN(to->next_to_evict, part);
    batch->partition = to->label;
    dt_group *group = dt_output_group(self, producer, part);
    return dt_group_store(group, self->base.context, dt_output_piece(self, producer), batch, fuel);
}

static bool take_scattered(void *owner, dt_batch *batch, dt_fuel *fuel) {
    dt_producer_output *from = owner;
    return store_output(from->exchange, (uint32_t)(from - from->exchange->outputs), batch->partition, batch, fuel);
}

static bool flush_part(dt_file_exchange *self, uint32_t producer, uint32_t part, dt_fuel *fuel) {
    dt_partition_writer *partition_writer = self->outputs[producer].partition_writer;
    return store_output(self, producer, part,
                        partition_writer ? dt_partition_writer_take(partition_writer, part) : NULL, fuel);
}

dt_poll dt_file_exchange_make_room(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel) {
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    if (!exchange->spec.to_disk) return DT_POLL_READY;
    for (dt_producer_output *from = &self->outputs[producer]; from->next_to_evict < dt_output_width(self);
         from->next_to_evict++) {
        const dt_group *group = dt_output_group(self, producer, from->next_to_evict);
        dt_spool *piece = group->pieces ? group->pieces[dt_output_piece(self, producer)] : NULL;
        dt_burn(fuel, 10);
        if (!piece || !dt_spool_resident_bytes(piece)) continue;
        dt_poll poll = dt_fuel_remains(fuel) ? dt_spool_evict(piece, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    }
    return DT_POLL_READY;
}

static uint32_t partition_of_row(const dt_shipment *shipment, uint32_t row) {
    return shipment->parts ? shipment->parts[row] : shipment->partition;
}

static void count_bytes(dt_file_exchange *self, const dt_shipment *shipment) {
    const dt_batch *batch = shipment->batch;
    const dt_schema *schema = self->base.spec.schema;
    uint64_t *bytes = self->base.stats.partition_bytes;
    size_t width = dt_schema_row_width(schema);
    if (shipment->parts) {
        for (uint32_t row = 0; row < batch->row_count; row++) bytes[shipment->parts[row]] += width;
    } else {
        bytes[shipment->partition] += (uint64_t)batch->row_count * width;
    }
    for (uint32_t column = 0; column < schema->count; column++) {
        const dt_vector *vector = batch->columns[column];
        for (uint32_t row = 0; vector->heap && row < batch->row_count; row++) {
            if (!dt_text_is_inline(&vector->texts[row]))
                bytes[partition_of_row(shipment, row)] += vector->texts[row].size;
        }
    }
}

static bool add_partition_column(dt_shipment *shipment, uint32_t column_count) {
    dt_batch *plain = shipment->batch;
    dt_batch *mixed = dt_batch_new(plain->memory, column_count + 1, plain->row_count);
    if (!mixed) return false;
    for (uint32_t i = 0; i < column_count; i++) mixed->columns[i] = dt_vector_retain(plain->columns[i]);
    dt_batch_free(plain);
    shipment->batch = mixed;
    dt_vector *partitions = mixed->columns[column_count] = dt_vector_new(mixed->memory, DT_INT64, mixed->row_count);
    if (!partitions) return false;
    for (uint32_t row = 0; row < mixed->row_count; row++) partitions->words[row] = partition_of_row(shipment, row);
    return true;
}

/* Gives a new shipment the form that groups hold, and stores it by reference if it makes a good block as it is. */
static bool accept_shipment(dt_file_exchange *self, uint32_t producer, dt_shipment *shipment, dt_fuel *fuel) {
    const dt_exchange_spec *spec = &self->base.spec;
    bool is_dense = !shipment->batch->selection; /* What a selection leaves may share far more text than it needs. */
    if (!dt_batch_flatten(shipment->batch)) return false;
    if (!self->base.is_rewritten) count_bytes(self, shipment);
    size_t value_bytes = shipment->batch->row_count * dt_schema_row_width(spec->schema);
    dt_burn(fuel, (uint64_t)shipment->batch->row_count * 3 + value_bytes / 8);
    if (spec->keeps_labels && shipment->batch->partition != self->outputs[producer].label) {
        if (!flush_part(self, producer, 0, fuel)) return false;
        self->outputs[producer].label = shipment->batch->partition;
    }
    if (self->root.child_width > 1 && !add_partition_column(shipment, spec->schema->count)) return false;
    if (shipment->parts || !is_dense || value_bytes < DT_WHOLE_BLOCK_BYTES) return true;

    uint32_t part = output_part(self, shipment->partition);
    if (!flush_part(self, producer, part, fuel)) return false;
    dt_batch *whole = shipment->batch;
    shipment->batch = NULL;
    return store_output(self, producer, part, whole, fuel);
}

bool dt_file_exchange_send(dt_exchange *exchange, uint32_t producer, dt_shipment *shipment, dt_fuel *fuel) {
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    if (!shipment->sent && !accept_shipment(self, producer, shipment, fuel)) return false;
    if (!shipment->batch) return true;
    dt_producer_output *to = &self->outputs[producer];
    if (!to->partition_writer) {
        to->exchange = self;
        to->partition_writer =
            dt_partition_writer_new(exchange->context, dt_schema_below(self, &self->root), dt_output_width(self),
                                    dt_producer_share(self), (dt_outlet){take_scattered, to});
        if (!to->partition_writer) return false;
    }
    uint32_t groups[DT_MAX_BATCH_ROWS];
    const uint32_t *parts = shipment->parts;
    if (!parts || self->root.child_width > 1) {
        for (uint32_t row = shipment->sent; row < shipment->batch->row_count; row++) {
            groups[row] = output_part(self, partition_of_row(shipment, row));
        }
        parts = groups;
    }
    return dt_partition_writer_add(to->partition_writer, shipment->batch, parts, &shipment->sent, fuel);
}

dt_poll dt_file_exchange_finish(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel) {
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    dt_producer_output *from = &self->outputs[producer];
    for (dt_batch *batch; from->partition_writer && (batch = dt_partition_writer_take_any(from->partition_writer));) {
        if (!store_output(self, producer, batch->partition, batch, fuel)) return dt_poll_no_memory(exchange->context);
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    }
    dt_partition_writer_free(from->partition_writer);
    from->partition_writer = NULL;
    dt_poll poll = dt_file_exchange_make_room(exchange, producer, fuel);
    if (poll == DT_POLL_READY) exchange->stats.files++;
    return poll;
}
