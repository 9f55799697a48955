/* exchange.c: the writer and the reader, and all that is the same on every transport.
 *
 * A channel's writer first waits for a reader to be pulled. That wait ends because a reader is either pulled or, when
 * its consumer has no use for it, stopped; and stopping the last one wakes the writers too. The transports explain
 * theirs.
 */
#include "shuffle/partitioner.h"
#include "shuffle/range.h"
#include "shuffle/transport.h"

/* A batch this long moves by reference when its rows turn out to share a partition. */
enum { WHOLE_BATCH_ROWS = 256 };

static const dt_transport_class *transport_of(const dt_exchange_spec *spec) {
    return spec->transport == DT_TRANSPORT_CHANNEL ? &dt_channel_transport : &dt_file_transport;
}

static bool needs_bounds(const dt_exchange_spec *spec) {
    return spec->placement == DT_PLACE_RANGE && spec->partition_count > 1;
}

size_t dt_exchange_least_share(const dt_exchange_spec *spec) {
    return DT_MAX(transport_of(spec)->least_share(spec), needs_bounds(spec) ? DT_LEAST_SHARE : 0);
}

bool dt_exchange_accepts(const dt_exchange_spec *spec, const dt_batch *batch) {
    if (batch->column_count != spec->schema->count) return false;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (batch->columns[i]->type != spec->schema->fields[i].type) return false;
    }
    return spec->placement != DT_PLACE_BY_LABEL || batch->partition < spec->partition_count;
}

static bool build_exchange(dt_exchange *exchange) {
    dt_memory *memory = exchange->context->memory;
    const dt_exchange_spec *spec = &exchange->spec;
    exchange->key_columns = dt_alloc(memory, spec->key_count * sizeof(uint32_t));
    exchange->producers = dt_alloc_zeroed(memory, spec->producer_count * sizeof(dt_producer));
    exchange->reads_left = dt_alloc(memory, spec->partition_count * sizeof(uint32_t));
    exchange->stats.partition_rows = dt_alloc_zeroed(memory, spec->partition_count * sizeof(uint64_t));
    if (!exchange->key_columns || !exchange->producers || !exchange->reads_left || !exchange->stats.partition_rows) {
        return false;
    }
    if (exchange->context->trace) {
        exchange->rows_read = dt_alloc_zeroed(memory, spec->partition_count * sizeof(uint64_t));
        if (!exchange->rows_read) return false;
    }
    for (uint32_t i = 0; i < spec->key_count; i++) exchange->key_columns[i] = spec->keys[i].column;
    for (uint32_t i = 0; i < spec->partition_count; i++) exchange->reads_left[i] = DT_MAX(spec->read_count, 1U);
    exchange->live_count = spec->partition_count;
    if (needs_bounds(spec)) {
        exchange->range = dt_range_new(exchange->context, spec, exchange->key_columns);
        if (!exchange->range) return false;
    }
    return exchange->transport->init(exchange);
}

dt_exchange *dt_exchange_new(dt_context *context, const dt_exchange_spec *spec) {
    assert(spec->partition_count > 0 && (spec->read_count <= 1 || spec->transport == DT_TRANSPORT_FILE));
    assert(spec->placement != DT_PLACE_SINGLE || spec->partition_count == 1);
    assert(spec->placement != DT_PLACE_BY_PRODUCER || spec->partition_count == spec->producer_count);
    const dt_transport_class *transport = transport_of(spec);
    dt_exchange *exchange = dt_alloc_zeroed(context->memory, transport->exchange_size);
    if (!exchange) return NULL;
    *exchange = (dt_exchange){.transport = transport, .context = context, .spec = *spec};
    exchange->started = spec->transport == DT_TRANSPORT_FILE;
    if (build_exchange(exchange)) return exchange;
    dt_exchange_free(exchange);
    return NULL;
}

void dt_exchange_free(dt_exchange *exchange) {
    if (!exchange) return;
    exchange->transport->clear(exchange);
    dt_range_free(exchange->range);
    dt_free(exchange->key_columns);
    dt_free(exchange->producers);
    dt_free(exchange->reads_left);
    dt_free(exchange->rows_read);
    dt_free(exchange->stats.partition_rows);
    dt_free(exchange->stats.partition_bytes);
    dt_free(exchange);
}

const dt_exchange_stats *dt_exchange_stats_of(const dt_exchange *exchange) { return &exchange->stats; }

uint64_t dt_exchange_rows_read(const dt_exchange *exchange, uint32_t partition) {
    return exchange->rows_read[partition];
}

static void wake_producers(const dt_exchange *exchange) {
    for (uint32_t i = 0; i < exchange->spec.producer_count; i++) dt_task_wake(exchange->producers[i].task);
}

void dt_exchange_abandon(dt_exchange *exchange, uint32_t first, uint32_t end) {
    for (uint32_t partition = first; partition < end; partition++) {
        if (!exchange->reads_left[partition] || --exchange->reads_left[partition]) continue;
        exchange->transport->drop(exchange, partition);
        if (exchange->spec.placement == DT_PLACE_BY_PRODUCER) dt_task_wake(exchange->producers[partition].task);
        if (--exchange->live_count == 0) wake_producers(exchange);
    }
}

/* ---- The writer ---- */

typedef struct exchange_writer {
    dt_operator op;
    dt_exchange *exchange;
    uint32_t producer;
    uint32_t next_in_turn;
    dt_shipment shipment;
} exchange_writer;

static void clear_shipment(dt_shipment *shipment) {
    dt_batch_free(shipment->batch);
    dt_free(shipment->parts);
    *shipment = (dt_shipment){0};
}

static bool is_wanted(const exchange_writer *writer) {
    const dt_exchange *exchange = writer->exchange;
    if (exchange->spec.placement == DT_PLACE_BY_PRODUCER) return exchange->reads_left[writer->producer] > 0;
    return exchange->live_count > 0;
}

static uint64_t hashing_fuel(const dt_exchange *exchange, const dt_batch *batch) {
    uint64_t units = 0;
    for (uint32_t i = 0; i < exchange->spec.key_count; i++) {
        const dt_vector *key = batch->columns[exchange->key_columns[i]];
        uint64_t bytes = batch->row_count * dt_type_width(key->type) + (key->heap ? key->heap->bytes : 0);
        bool is_by_element = exchange->spec.placement == DT_PLACE_SPARK_HASH && dt_type_is_nested(key->type);
        units += bytes * (is_by_element ? 8 : 1);
    }
    return units;
}

static bool place_rows(exchange_writer *writer, dt_fuel *fuel) {
    dt_exchange *exchange = writer->exchange;
    const dt_exchange_spec *spec = &exchange->spec;
    dt_batch *batch = writer->shipment.batch;
    uint32_t *parts = writer->shipment.parts = dt_alloc(batch->memory, batch->row_count * sizeof *parts);
    if (!parts || !dt_batch_flatten(batch)) return false;
    dt_burn(fuel, hashing_fuel(exchange, batch) + (uint64_t)batch->row_count * 2);
    switch (spec->placement) {
    case DT_PLACE_HASH:
        dt_place_by_hash(batch, exchange->key_columns, spec->key_count, spec->partition_count, parts);
        return true;
    case DT_PLACE_SPARK_HASH:
        dt_place_by_spark_hash(batch, exchange->key_columns, spec->key_count, spec->partition_count, parts,
                               exchange->context->simd);
        return true;
    case DT_PLACE_RANGE: return dt_range_place(exchange->range, batch, parts, fuel);
    default: dt_place_in_turn(batch, &writer->next_in_turn, spec->partition_count, parts); return true;
    }
}

static bool goes_whole(const dt_shipment *shipment) {
    size_t rows = shipment->batch->row_count;
    return rows >= WHOLE_BATCH_ROWS && memcmp(shipment->parts, shipment->parts + 1, (rows - 1) * sizeof(uint32_t)) == 0;
}

/* Decides where the rows of a new shipment go, and counts them there. */
static dt_poll address_shipment(exchange_writer *writer, dt_fuel *fuel) {
    dt_exchange *exchange = writer->exchange;
    const dt_exchange_spec *spec = &exchange->spec;
    dt_shipment *shipment = &writer->shipment;
    if (dt_exchange_places_rows(spec)) {
        if (!place_rows(writer, fuel)) return dt_poll_no_memory(exchange->context);
        if (goes_whole(shipment)) {
            shipment->partition = shipment->parts[0];
            dt_free(shipment->parts);
            shipment->parts = NULL;
        }
    } else if (spec->partition_count > 1) {
        shipment->partition = spec->placement == DT_PLACE_BY_LABEL ? shipment->batch->partition : writer->producer;
        assert(shipment->partition < spec->partition_count);
    }
    uint32_t rows = shipment->batch->row_count;
    uint64_t *partition_rows = exchange->stats.partition_rows;
    exchange->stats.rows += rows;
    if (shipment->parts) {
        for (uint32_t row = 0; row < rows; row++) partition_rows[shipment->parts[row]]++;
    } else {
        partition_rows[shipment->partition] += rows;
    }
    return DT_POLL_READY;
}

static dt_poll end_producer(exchange_writer *writer, dt_fuel *fuel) {
    dt_exchange *exchange = writer->exchange;
    dt_poll poll = exchange->transport->finish(exchange, writer->producer, fuel);
    if (poll != DT_POLL_READY) return poll;
    assert(!exchange->producers[writer->producer].ended);
    exchange->producers[writer->producer].ended = true;
    exchange->ended_count++;
    if (dt_exchange_has_ended(exchange)) {
        for (const dt_exchange_reader *reader = exchange->readers; reader; reader = reader->next) {
            dt_task_wake(reader->task);
        }
    }
    return DT_POLL_DONE;
}

/* Moves on by one step, after which either the shipment is empty or some of it is left. */
static dt_poll ship(exchange_writer *writer, dt_fuel *fuel) {
    dt_exchange *exchange = writer->exchange;
    dt_shipment *shipment = &writer->shipment;
    dt_poll poll = shipment->sent ? DT_POLL_READY : address_shipment(writer, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (!exchange->transport->send(exchange, writer->producer, shipment, fuel)) {
        return dt_poll_no_memory(exchange->context);
    }
    if (!shipment->batch || shipment->sent == shipment->batch->row_count) clear_shipment(shipment);
    return DT_POLL_READY;
}

static dt_poll writer_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    exchange_writer *writer = (exchange_writer *)op;
    dt_exchange *exchange = writer->exchange;
    exchange->producers[writer->producer].task = op->context->task;
    if (!is_wanted(writer)) {
        dt_operator_stop(op->inputs[0]);
        clear_shipment(&writer->shipment);
    } else if (!exchange->started) {
        return DT_POLL_WAIT_OUTPUT;
    }
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = exchange->transport->make_room(exchange, writer->producer, fuel);
        if (poll == DT_POLL_READY && !writer->shipment.batch)
            poll = dt_pull(op->inputs[0], fuel, &writer->shipment.batch);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;

        poll = poll == DT_POLL_DONE ? end_producer(writer, fuel) : ship(writer, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (writer->shipment.batch && dt_spillables_can_help(op->context->spillables, 0)) break;
    }
    return DT_POLL_YIELD;
}

static bool writer_unstall(dt_operator *op, dt_stall stall) {
    const exchange_writer *writer = (exchange_writer *)op;
    const dt_transport_class *transport = writer->exchange->transport;
    return transport->unstall && transport->unstall(writer->exchange, writer->producer, stall);
}

static void writer_clear(dt_operator *op) {
    exchange_writer *writer = (exchange_writer *)op;
    clear_shipment(&writer->shipment);
    writer->exchange->producers[writer->producer].task = NULL;
}

dt_operator *dt_exchange_writer_new(dt_exchange *exchange, uint32_t producer, dt_operator *input) {
    static const dt_operator_class methods = {.next = writer_next, .clear = writer_clear, .unstall = writer_unstall};
    assert(producer < exchange->spec.producer_count);
    if (exchange->range && !exchange->is_rewritten && !exchange->spec.has_outside_sample) {
        input = dt_range_hold_new(exchange->range, producer, input);
        if (!input) return NULL;
    }
    exchange_writer *writer = dt_operator_new(exchange->context, &methods, sizeof *writer, input, NULL);
    if (!writer) return NULL;
    writer->exchange = exchange;
    writer->producer = producer;
    writer->next_in_turn = producer % exchange->spec.partition_count;
    return &writer->op;
}

/* ---- The reader ---- */

dt_poll dt_exchange_reader_advance(dt_exchange_reader *reader, uint32_t end, dt_fuel *fuel) {
    dt_exchange *exchange = reader->exchange;
    uint64_t written = 0;
    for (uint32_t i = reader->first; i < end; i++) written += exchange->stats.partition_rows[i];
    if (written != reader->rows) {
        return dt_poll_fail(
            exchange->context, DT_CORRUPT, "a shuffle wrote %llu rows to partitions %u to %u, but %llu were read back",
            (unsigned long long)written, (unsigned)reader->first, (unsigned)end - 1, (unsigned long long)reader->rows);
    }
    dt_burn(fuel, 50 * (uint64_t)(end - reader->first));
    dt_exchange_abandon(exchange, reader->first, end);
    reader->first = end;
    reader->rows = 0;
    return DT_POLL_READY;
}

static dt_poll receive(dt_exchange_reader *reader, dt_fuel *fuel) {
    dt_exchange *exchange = reader->exchange;
    reader->task = exchange->context->task;
    if (!exchange->started) {
        exchange->started = true;
        wake_producers(exchange);
    }
    uint32_t partition;
    dt_poll poll = exchange->transport->receive(reader, fuel, &reader->received, &partition);
    if (poll != DT_POLL_READY) return poll;
    reader->rows += reader->received->row_count;
    if (exchange->rows_read) exchange->rows_read[partition] += reader->received->row_count;
    if (!exchange->spec.keeps_labels) reader->received->partition = partition;
    return DT_POLL_READY;
}

static dt_poll reader_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    dt_exchange_reader *reader = (dt_exchange_reader *)op;
    dt_poll poll = reader->received ? DT_POLL_READY : receive(reader, fuel);
    if (poll != DT_POLL_READY) return poll;
    *out = dt_batch_take_rows(&reader->received, op->context->batch_rows);
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

static void reader_clear(dt_operator *op) {
    dt_exchange_reader *reader = (dt_exchange_reader *)op;
    dt_exchange *exchange = reader->exchange;
    dt_batch_free(reader->received);
    *(reader->previous ? &reader->previous->next : &exchange->readers) = reader->next;
    if (reader->next) reader->next->previous = reader->previous;
    if (exchange->transport->close_reader) exchange->transport->close_reader(reader);
    dt_exchange_abandon(exchange, reader->first, reader->end);
}

dt_operator *dt_exchange_reader_new(dt_exchange *exchange, uint32_t first, uint32_t end) {
    static const dt_operator_class methods = {.next = reader_next, .clear = reader_clear, .starts_stage = true};
    assert(first <= end && end <= exchange->spec.partition_count);
    const dt_transport_class *transport = exchange->transport;
    dt_exchange_reader *reader = dt_operator_new(exchange->context, &methods, transport->reader_size, NULL, NULL);
    if (!reader) return NULL;
    reader->exchange = exchange;
    reader->first = first;
    reader->end = end;
    reader->next = exchange->readers;
    if (reader->next) reader->next->previous = reader;
    exchange->readers = reader;
    exchange->was_read = true;
    if (transport->open_reader) transport->open_reader(reader);
    return &reader->op;
}

/* ---- Lost blocks ---- */

const dt_loss *dt_exchange_loss(const dt_exchange *exchange) { return &exchange->loss; }

bool dt_exchange_can_rewind(const dt_exchange *exchange) {
    return exchange->transport->rewind && dt_exchange_has_ended(exchange) &&
           (exchange->spec.is_retained || !exchange->was_read);
}

void dt_exchange_rewind(dt_exchange *exchange) {
    assert(dt_exchange_can_rewind(exchange) && !exchange->readers);
    const dt_exchange_spec *spec = &exchange->spec;
    for (uint32_t i = 0; i < spec->partition_count; i++) exchange->reads_left[i] = DT_MAX(spec->read_count, 1U);
    exchange->live_count = spec->partition_count;
    if (exchange->rows_read) memset(exchange->rows_read, 0, spec->partition_count * sizeof(uint64_t));
    exchange->transport->rewind(exchange);
    if (exchange->loss.has_producer) {
        exchange->producers[exchange->loss.producer].ended = false;
        exchange->ended_count--;
        exchange->is_rewritten = true;
    }
    exchange->loss = (dt_loss){0};
}

bool dt_exchange_lose_block(dt_exchange *exchange, uint32_t producer) {
    return producer < exchange->spec.producer_count && exchange->transport->lose_block(exchange, producer);
}
