/* channel.c: the pipelined transport: one bounded queue for each partition, shared by all producers.
 *
 *     writers -> one partition writer -> queue 0 .. n-1 -> each reader's list of its queues that have rows
 *
 * A whole batch skips the partition writer and moves by reference. A queue never refuses a batch: once it is over its
 * limit, the producer that filled it waits before it sends more. Why each wait ends:
 *
 * - A reader waits only while its queues are empty and an end marker is missing. Whoever puts a batch into one of them
 *   wakes it, and so does the last end marker. Rows still in the partition writer move on before that marker, and
 * whenever the job is about to wait for outside input.
 * - A producer waits for one full queue. Its reader wakes the producer when it has made room or abandons the queue.
 * - That reader may not exist yet, or may be waiting for rows that the producer can only send later. Then nothing can
 *   run, the scheduler says so, and the limits are lifted: queues are spools, so they spill in order. A queue gets its
 *   limit back only when its reader has emptied it, so one deadlock pays for any number of batches.
 *
 * With a wire it is the stream transport. A queue counts as having rows from when they are posted to the wire, and its
 * reader moves the wire's backlog on before it reads, so the same reasons hold. */
#include "shuffle/partition_writer.h"
#include "shuffle/transport.h"
#include "shuffle/wire.h"

#define NO_QUEUE UINT32_MAX
#define NO_PRODUCER UINT32_MAX

enum {
    QUEUE_OVERHEAD = 256,
    LEAST_BATCH_ROWS = 4,
    GOOD_BATCH_ROWS = 32,
    BATCHES_PER_QUEUE = 4 /* More would only go cold before they are read. */
};

typedef struct channel_reader {
    dt_exchange_reader base;
    uint32_t first_ready, last_ready; /* Its queues that have rows, oldest first. */
    uint32_t ended_count;             /* By producer only: how many of its first partitions are known to have ended. */
    dt_wire_reader decoding;
} channel_reader;

typedef struct queue {
    dt_spool *spool; /* NULL while it is empty. */
    channel_reader *reader;
    uint32_t next_ready;
    bool is_awaited;
    uint64_t limited_at; /* Its limit holds while this equals the count of broken deadlocks. */
} queue;

typedef struct channel {
    dt_exchange base;
    queue *queues;
    uint32_t *awaited;                     /* For each producer: the fullest queue that it has filled, or NO_QUEUE. */
    dt_partition_writer *partition_writer; /* NULL when batches always go whole. */
    dt_wire *wire;                         /* NULL when they move by reference. */
    size_t queue_limit;
    uint32_t scattering_producer; /* NO_PRODUCER between sends. */
} channel;

static size_t channel_least_share(const dt_exchange_spec *spec) {
    size_t batch = dt_exchange_places_rows(spec) ? dt_partition_writer_batch_bytes(spec->schema, LEAST_BATCH_ROWS) : 0;
    return (size_t)DT_MIN((uint64_t)spec->partition_count * (QUEUE_OVERHEAD + batch), SIZE_MAX / 4);
}

/* Half, or more where that would make tiny batches: those cost more than short queues do. */
static size_t partition_writer_share(const dt_exchange_spec *spec) {
    uint64_t wanted = (uint64_t)spec->partition_count * dt_partition_writer_batch_bytes(spec->schema, GOOD_BATCH_ROWS);
    return (size_t)DT_MIN(DT_MAX(wanted, spec->share / 2), spec->share / 8 * 7);
}

static bool take_scattered(void *owner, dt_batch *batch, dt_fuel *fuel);

static bool channel_init(dt_exchange *exchange) {
    channel *self = (channel *)exchange;
    dt_context *context = exchange->context;
    const dt_exchange_spec *spec = &exchange->spec;
    size_t queues_share = spec->share;
    self->scattering_producer = NO_PRODUCER;
    if (dt_exchange_places_rows(spec)) {
        self->partition_writer =
            dt_partition_writer_new(context, spec->schema, spec->partition_count, partition_writer_share(spec),
                                    (dt_outlet){take_scattered, self});
        if (!self->partition_writer) return false;
        queues_share -= partition_writer_share(spec);
    }
    if (spec->encodes) {
        self->wire = dt_wire_new(context, spec->keeps_labels);
        if (!self->wire) return false;
    }
    self->queue_limit = dt_clamp(queues_share / spec->partition_count, 1, BATCHES_PER_QUEUE * context->batch_bytes);
    self->queues = dt_alloc_zeroed(context->memory, spec->partition_count * sizeof(queue));
    self->awaited = dt_alloc(context->memory, spec->producer_count * sizeof(uint32_t));
    if (!self->queues || !self->awaited) return false;
    for (uint32_t i = 0; i < spec->producer_count; i++) self->awaited[i] = NO_QUEUE;
    return true;
}

static void channel_clear(dt_exchange *exchange) {
    channel *self = (channel *)exchange;
    for (uint32_t i = 0; self->queues && i < exchange->spec.partition_count; i++) dt_spool_free(self->queues[i].spool);
    dt_partition_writer_free(self->partition_writer);
    dt_wire_free(self->wire);
    dt_free(self->queues);
    dt_free(self->awaited);
}

/* ---- Queues ---- */

/* What a queue holds if that is too much, and otherwise zero. */
static uint64_t overload(const channel *self, uint32_t partition) {
    if (partition == NO_QUEUE) return 0;
    const queue *at = &self->queues[partition];
    if (!at->spool || at->limited_at != self->base.stats.deadlocks_broken) return 0;
    uint64_t bytes = dt_spool_bytes(at->spool);
    return bytes >= self->queue_limit ? bytes : 0;
}

uint64_t dt_channel_queued(const dt_exchange *exchange, uint32_t partition) {
    const dt_spool *spool = ((const channel *)exchange)->queues[partition].spool;
    return spool ? dt_spool_bytes(spool) : 0;
}

dt_queue_fill dt_channel_fill(const dt_exchange *exchange) {
    const channel *self = (const channel *)exchange;
    dt_queue_fill fill = {.limit = (uint64_t)self->queue_limit * exchange->spec.partition_count};
    for (uint32_t i = 0; i < exchange->spec.partition_count; i++) {
        uint64_t bytes = dt_channel_queued(exchange, i);
        fill.bytes += bytes;
        fill.full_count += bytes >= self->queue_limit;
    }
    return fill;
}

static void list_as_ready(channel *self, channel_reader *reader, uint32_t partition) {
    self->queues[partition].next_ready = NO_QUEUE;
    *(reader->first_ready == NO_QUEUE ? &reader->first_ready : &self->queues[reader->last_ready].next_ready) =
        partition;
    reader->last_ready = partition;
    dt_task_wake(reader->base.task);
}

static void await_if_fullest(channel *self, uint32_t producer, uint32_t partition) {
    if (overload(self, partition) > overload(self, self->awaited[producer])) self->awaited[producer] = partition;
}

/* Takes the batch, which may be NULL, even when there is no memory. `producer` may be NO_PRODUCER. */
static bool enqueue(channel *self, uint32_t producer, uint32_t partition, dt_batch *batch, dt_fuel *fuel) {
    queue *to = &self->queues[partition];
    bool is_live = batch && self->base.reads_left[partition];
    if (is_live && !to->spool) {
        to->spool = dt_spool_new(self->base.context);
        if (to->reader && to->reader->base.task) to->limited_at = self->base.stats.deadlocks_broken;
        if (to->spool && to->reader) list_as_ready(self, to->reader, partition);
    }
    if (batch) dt_burn(fuel, 200 + (uint64_t)batch->column_count * 20);
    if (!is_live || !to->spool) {
        dt_batch_free(batch);
        return !is_live;
    }
    if (self->wire) {
        dt_wire_post(self->wire, partition, batch);
    } else {
        dt_spool_push(to->spool, batch);
    }
    if (producer != NO_PRODUCER) await_if_fullest(self, producer, partition);
    return true;
}

static bool take_scattered(void *owner, dt_batch *batch, dt_fuel *fuel) {
    channel *self = owner;
    return enqueue(self, self->scattering_producer, batch->partition, batch, fuel);
}

/* READY once all that was posted to the wire is in its queue, as frames. `mover` may be NO_PRODUCER. */
static dt_poll move_backlog(channel *self, uint32_t mover, dt_fuel *fuel) {
    bool is_private = self->base.spec.placement == DT_PLACE_BY_PRODUCER;
    while (self->wire) {
        uint32_t partition;
        dt_batch *frame;
        size_t bytes;
        dt_poll poll = dt_wire_next_frame(self->wire, fuel, &partition, &frame, &bytes);
        if (poll == DT_POLL_DONE) break;
        if (poll != DT_POLL_READY) return poll;
        self->base.stats.stream_bytes += bytes;
        if (!self->queues[partition].spool) { /* It has been abandoned. */
            dt_batch_free(frame);
            continue;
        }
        dt_spool_push(self->queues[partition].spool, frame);
        if (is_private ? mover == partition : mover != NO_PRODUCER) await_if_fullest(self, mover, partition);
    }
    return DT_POLL_READY;
}

static void wake_those_awaiting(channel *self, uint32_t partition) {
    if (!self->queues[partition].is_awaited) return;
    self->queues[partition].is_awaited = false;
    bool is_private = self->base.spec.placement == DT_PLACE_BY_PRODUCER;
    uint32_t end = is_private ? partition + 1 : self->base.spec.producer_count;
    for (uint32_t producer = is_private ? partition : 0; producer < end; producer++) {
        if (self->awaited[producer] == partition) dt_task_wake(self->base.producers[producer].task);
    }
}

static void channel_drop(dt_exchange *exchange, uint32_t partition) {
    channel *self = (channel *)exchange;
    queue *dropped = &self->queues[partition];
    dt_spool_free(dropped->spool);
    dropped->spool = NULL;
    dropped->reader = NULL;
    wake_those_awaiting(self, partition);
}

/* ---- Writing ---- */

static dt_poll channel_make_room(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel) {
    channel *self = (channel *)exchange;
    dt_poll poll = move_backlog(self, producer, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (overload(self, self->awaited[producer]) && dt_task_may_wait_for_output(exchange->producers[producer].task)) {
        self->queues[self->awaited[producer]].is_awaited = true;
        return DT_POLL_WAIT_OUTPUT;
    }
    self->awaited[producer] = NO_QUEUE;
    return DT_POLL_READY;
}

static bool channel_send(dt_exchange *exchange, uint32_t producer, dt_shipment *shipment, dt_fuel *fuel) {
    channel *self = (channel *)exchange;
    if (!shipment->parts) {
        uint32_t partition = shipment->partition;
        dt_batch *earlier = self->partition_writer ? dt_partition_writer_take(self->partition_writer, partition) : NULL;
        if (!enqueue(self, producer, partition, earlier, fuel)) return false;
        dt_batch *whole = shipment->batch;
        shipment->batch = NULL;
        return enqueue(self, producer, partition, whole, fuel);
    }
    self->scattering_producer = producer;
    bool ok = dt_partition_writer_add(self->partition_writer, shipment->batch, shipment->parts, &shipment->sent, fuel);
    self->scattering_producer = NO_PRODUCER;
    return ok;
}

/* Moves one part-filled batch to its queue, and says whether its reader was waiting. DONE when there is none. */
static dt_poll flush_one(channel *self, uint32_t producer, bool *woke, dt_fuel *fuel) {
    dt_batch *batch = self->partition_writer ? dt_partition_writer_take_any(self->partition_writer) : NULL;
    if (!batch) return DT_POLL_DONE;
    const channel_reader *reader = self->queues[batch->partition].reader;
    *woke |= reader && reader->base.task && reader->base.task->state == DT_POLL_WAIT_INPUT;
    return enqueue(self, producer, batch->partition, batch, fuel) ? DT_POLL_READY
                                                                  : dt_poll_no_memory(self->base.context);
}

static dt_poll channel_finish(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel) {
    channel *self = (channel *)exchange;
    if (exchange->spec.placement == DT_PLACE_BY_PRODUCER && self->queues[producer].reader) {
        dt_task_wake(self->queues[producer].reader->base.task);
    }
    if (exchange->ended_count + 1 < exchange->spec.producer_count) return DT_POLL_READY;
    for (bool woke = false; dt_fuel_remains(fuel);) {
        dt_poll poll = flush_one(self, producer, &woke, fuel);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? DT_POLL_READY : poll;
    }
    self->awaited[producer] = NO_QUEUE; /* These rows are in memory either way, so waiting would save nothing. */
    return DT_POLL_YIELD;
}

/* Once a reader is awake the rest can wait, since the scheduler asks again when that reader has run. */
static bool move_part_filled_batches(channel *self, uint32_t producer) {
    dt_fuel fuel = {DT_QUANTUM_FUEL};
    uint32_t awaited = self->awaited[producer];
    bool woke = false;
    while ((!woke || dt_fuel_remains(&fuel)) && flush_one(self, producer, &woke, &fuel) == DT_POLL_READY) continue;
    if (awaited != NO_QUEUE) self->awaited[producer] = awaited; /* It may be asleep on that queue. */
    return woke;
}

static bool channel_unstall(dt_exchange *exchange, uint32_t producer, dt_stall stall) {
    channel *self = (channel *)exchange;
    if (stall == DT_STALL_STARVED) return move_part_filled_batches(self, producer);
    const dt_task *task = exchange->producers[producer].task;
    if (!task || task->state != DT_POLL_WAIT_OUTPUT || self->awaited[producer] == NO_QUEUE) return false;
    /* A spill repacks a queue's batches, so it may have room again although no reader has made any. */
    if (overload(self, self->awaited[producer])) exchange->stats.deadlocks_broken++;
    for (uint32_t i = 0; i < exchange->spec.producer_count; i++) {
        if (self->awaited[i] != NO_QUEUE) dt_task_wake(exchange->producers[i].task);
    }
    return true;
}

/* ---- Reading ---- */

static void channel_open_reader(dt_exchange_reader *base) {
    channel *self = (channel *)base->exchange;
    channel_reader *reader = (channel_reader *)base;
    reader->first_ready = NO_QUEUE;
    for (uint32_t partition = base->first; partition < base->end; partition++) {
        assert(!self->queues[partition].reader && self->base.reads_left[partition]);
        self->queues[partition].reader = reader;
        if (self->queues[partition].spool) list_as_ready(self, reader, partition);
    }
}

static void channel_close_reader(dt_exchange_reader *base) {
    dt_wire_reader_clear(&((channel_reader *)base)->decoding);
}

static dt_poll take_batch(channel *self, channel_reader *reader, dt_spool *from, dt_fuel *fuel, dt_batch **out) {
    if (!self->wire) return dt_spool_pop(from, fuel, out);
    dt_poll poll = move_backlog(self, NO_PRODUCER, fuel);
    return poll == DT_POLL_READY ? dt_wire_read(&reader->decoding, self->base.context, from, fuel, out) : poll;
}

static bool has_all_end_markers(channel_reader *reader) {
    const dt_exchange *exchange = reader->base.exchange;
    if (exchange->spec.placement != DT_PLACE_BY_PRODUCER) return dt_exchange_has_ended(exchange);
    const dt_producer *producers = exchange->producers + reader->base.first;
    uint32_t count = reader->base.end - reader->base.first;
    while (reader->ended_count < count && producers[reader->ended_count].ended) reader->ended_count++;
    return reader->ended_count == count;
}

static dt_poll channel_receive(dt_exchange_reader *base, dt_fuel *fuel, dt_batch **out, uint32_t *partition) {
    channel *self = (channel *)base->exchange;
    channel_reader *reader = (channel_reader *)base;
    if (reader->first_ready == NO_QUEUE) {
        if (!has_all_end_markers(reader)) return DT_POLL_WAIT_INPUT;
        return dt_exchange_reader_advance(base, base->end, fuel) == DT_POLL_READY ? DT_POLL_DONE : DT_POLL_FAILED;
    }
    *partition = reader->first_ready;
    queue *from = &self->queues[*partition];
    dt_poll poll = take_batch(self, reader, from->spool, fuel, out);
    assert(poll != DT_POLL_DONE);
    if (poll == DT_POLL_FAILED && self->base.context->error->code == DT_CORRUPT) self->base.loss.has_happened = true;
    if (poll != DT_POLL_READY) return poll;
    if (dt_spool_rows(from->spool) == 0) {
        dt_spool_free(from->spool);
        from->spool = NULL;
        reader->first_ready = from->next_ready;
    }
    if (!overload(self, *partition)) wake_those_awaiting(self, *partition);
    return DT_POLL_READY;
}

static bool channel_lose_block(dt_exchange *exchange, uint32_t producer) {
    (void)producer;
    const channel *self = (channel *)exchange;
    for (uint32_t i = 0; i < exchange->spec.partition_count; i++) {
        if (!dt_channel_queued(exchange, i)) continue;
        dt_spool_lose(self->queues[i].spool);
        return true;
    }
    return false;
}

const dt_transport_class dt_channel_transport = {
    .exchange_size = sizeof(channel),
    .reader_size = sizeof(channel_reader),
    .least_share = channel_least_share,
    .init = channel_init,
    .clear = channel_clear,
    .make_room = channel_make_room,
    .send = channel_send,
    .finish = channel_finish,
    .unstall = channel_unstall,
    .open_reader = channel_open_reader,
    .close_reader = channel_close_reader,
    .receive = channel_receive,
    .drop = channel_drop,
    .lose_block = channel_lose_block,
};
