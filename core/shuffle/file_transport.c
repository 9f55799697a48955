/* file_transport.c: the staged transport: producers write all of their rows, and then partitions are read in order.
 *
 * Each producer deals its rows to as many groups of partitions (tracker.h) as its part of the share has good blocks
 * for. A reader that meets a mixed group splits it with the whole share, as often as it takes. So memory and block size
 * do not depend on the number of partitions: only the number of passes does, by its logarithm.
 *
 * A producer never waits. A reader waits only for the last end marker, which wakes it. There is one split at a time,
 * and no waiting for it: a reader that needs a split first finishes the one that is under way. */
#include "shuffle/dealer.h"
#include "shuffle/tracker.h"
#include "shuffle/transport.h"

enum {
    MOST_GROUPS = 1024,
    PIECE_BYTES = 1024,          /* What is allowed for each, a few times an empty spool. */
    BYTES_PER_PARTITION = 20,    /* Its counts. */
    WHOLE_BLOCK_BYTES = 8 * 1024 /* A batch with fewer bytes of values is packed with others. */
};

typedef struct output {
    struct file_exchange *exchange; /* Set with the dealer. */
    dt_dealer *dealer;      /* Made when it is first needed. Its parts are the groups that the producer writes to. */
    uint32_t label;         /* With `keeps_labels`: that of the rows in the dealer. */
    uint32_t next_to_evict; /* With `to_disk`: the groups before this one have nothing of it in memory. */
} output;

typedef struct split {
    dt_group_scan scan; /* Its group is NULL while there is no split. */
    dt_dealer *dealer;
    dt_batch *batch;
    uint32_t dealt;
} split;

typedef struct file_exchange {
    dt_exchange base;
    dt_schema mixed_schema;
    size_t dealing_share;
    dt_group root;
    output *outputs;
    split split;
} file_exchange;

typedef struct file_reader {
    dt_exchange_reader base;
    dt_group_scan scan;
} file_reader;

static bool is_by_producer(const dt_exchange_spec *spec) { return spec->placement == DT_PLACE_BY_PRODUCER; }

static size_t file_least_share(const dt_exchange_spec *spec) {
    size_t counts = (size_t)spec->partition_count * BYTES_PER_PARTITION;
    bool has_one_group = spec->partition_count == 1 || is_by_producer(spec);
    return counts + (has_one_group ? WHOLE_BLOCK_BYTES : DT_LEAST_SHARE / 2);
}

static uint32_t most_groups(const file_exchange *self, size_t share, uint32_t at_least) {
    return (uint32_t)dt_clamp(dt_dealer_max_parts(&self->mixed_schema, share), at_least, MOST_GROUPS);
}

static size_t producer_share(const file_exchange *self) {
    const dt_exchange_spec *spec = &self->base.spec;
    bool is_alone = spec->takes_turns && spec->placement != DT_PLACE_RANGE; /* Those all wait for the bounds. */
    return is_alone ? self->dealing_share : self->dealing_share / DT_MAX(spec->producer_count, 1U);
}

static bool file_init(dt_exchange *exchange) {
    file_exchange *self = (file_exchange *)exchange;
    dt_memory *memory = exchange->context->memory;
    const dt_exchange_spec *spec = &exchange->spec;
    uint32_t count = spec->schema->count;
    dt_field *fields = self->mixed_schema.fields = dt_alloc(memory, (count + 1) * sizeof *fields);
    self->outputs = dt_alloc_zeroed(memory, spec->producer_count * sizeof(output));
    exchange->stats.partition_bytes = dt_alloc_zeroed(memory, spec->partition_count * sizeof(uint64_t));
    if (!fields || !self->outputs || !exchange->stats.partition_bytes) return false;
    for (uint32_t i = 0; i < count; i++) fields[i] = spec->schema->fields[i];
    fields[count] = (dt_field){.type = DT_INT64};
    self->mixed_schema.count = count + 1;

    self->dealing_share = spec->share - DT_MIN((size_t)spec->partition_count * BYTES_PER_PARTITION, spec->share / 2);
    self->root = (dt_group){.end = spec->partition_count, .live_count = spec->partition_count};
    if (is_by_producer(spec))
        return dt_group_branch(&self->root, memory, spec->partition_count, 1, exchange->reads_left);
    size_t affordable = self->dealing_share / PIECE_BYTES / DT_MAX(spec->producer_count, 1U);
    uint32_t groups = (uint32_t)dt_clamp(affordable, 1, most_groups(self, producer_share(self), 1));
    return dt_group_branch(&self->root, memory, groups, spec->producer_count, exchange->reads_left);
}

static void clear_split(split *current) {
    dt_group_scan_clear(&current->scan);
    dt_dealer_free(current->dealer);
    dt_batch_free(current->batch);
    *current = (split){0};
}

static void file_clear(dt_exchange *exchange) {
    file_exchange *self = (file_exchange *)exchange;
    clear_split(&self->split);
    for (uint32_t i = 0; self->outputs && i < exchange->spec.producer_count; i++)
        dt_dealer_free(self->outputs[i].dealer);
    dt_group_clear(&self->root);
    dt_free(self->outputs);
    dt_free(self->mixed_schema.fields);
}

/* Whether the producers wrote the group, and not a split. */
static bool is_original(const file_exchange *self, const dt_group *group) {
    return group == &self->root.children[dt_group_child_of(&self->root, group->first)];
}

static bool is_retained(const file_exchange *self, const dt_group *group) {
    return self->base.spec.is_retained && is_original(self, group);
}

static void file_drop(dt_exchange *exchange, uint32_t partition) {
    file_exchange *self = (file_exchange *)exchange;
    for (dt_group *group = &self->root; group->children;) {
        group = &group->children[dt_group_child_of(group, partition)];
        if (--group->live_count) continue;
        const dt_group *splitting = self->split.scan.group;
        if (splitting && splitting->first >= group->first && splitting->end <= group->end) clear_split(&self->split);
        if (!is_retained(self, group)) dt_group_free_pieces(group);
        dt_group_free_children(group);
    }
}

/* The schema of the rows in a group's children. */
static const dt_schema *schema_below(const file_exchange *self, const dt_group *group) {
    return group->child_width > 1 ? &self->mixed_schema : self->base.spec.schema;
}

/* ---- Writing ---- */

/* How many groups each producer writes to. */
static uint32_t output_width(const file_exchange *self) {
    return is_by_producer(&self->base.spec) ? 1 : self->root.child_count;
}

static dt_group *output_group(const file_exchange *self, uint32_t producer, uint32_t part) {
    return &self->root.children[is_by_producer(&self->base.spec) ? producer : part];
}

static uint32_t output_piece(const file_exchange *self, uint32_t producer) {
    return is_by_producer(&self->base.spec) ? 0 : producer;
}

static uint32_t output_part(const file_exchange *self, uint32_t partition) {
    return is_by_producer(&self->base.spec) ? 0 : dt_group_child_of(&self->root, partition);
}

/* Takes the batch, which may be NULL, even when there is no memory. */
static bool store_output(file_exchange *self, uint32_t producer, uint32_t part, dt_batch *batch, dt_fuel *fuel) {
    if (!batch) return true;
    output *to = &self->outputs[producer];
    to->next_to_evict = DT_MIN(to->next_to_evict, part);
    batch->partition = to->label;
    dt_group *group = output_group(self, producer, part);
    return dt_group_store(group, self->base.context, output_piece(self, producer), batch, fuel);
}

static bool take_part_filled(void *owner, dt_batch *batch, dt_fuel *fuel) {
    output *from = owner;
    return store_output(from->exchange, (uint32_t)(from - from->exchange->outputs), batch->partition, batch, fuel);
}

static bool flush_part(file_exchange *self, uint32_t producer, uint32_t part, dt_fuel *fuel) {
    dt_dealer *dealer = self->outputs[producer].dealer;
    return store_output(self, producer, part, dealer ? dt_dealer_take(dealer, part) : NULL, fuel);
}

static dt_poll file_make_room(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel) {
    file_exchange *self = (file_exchange *)exchange;
    if (!exchange->spec.to_disk) return DT_POLL_READY;
    for (output *from = &self->outputs[producer]; from->next_to_evict < output_width(self); from->next_to_evict++) {
        const dt_group *group = output_group(self, producer, from->next_to_evict);
        dt_spool *piece = group->pieces ? group->pieces[output_piece(self, producer)] : NULL;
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

static void count_bytes(file_exchange *self, const dt_shipment *shipment) {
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
static bool accept_shipment(file_exchange *self, uint32_t producer, dt_shipment *shipment, dt_fuel *fuel) {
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
    if (shipment->parts || !is_dense || value_bytes < WHOLE_BLOCK_BYTES) return true;

    uint32_t part = output_part(self, shipment->partition);
    if (!flush_part(self, producer, part, fuel)) return false;
    dt_batch *whole = shipment->batch;
    shipment->batch = NULL;
    return store_output(self, producer, part, whole, fuel);
}

static bool file_send(dt_exchange *exchange, uint32_t producer, dt_shipment *shipment, dt_fuel *fuel) {
    file_exchange *self = (file_exchange *)exchange;
    if (!shipment->sent && !accept_shipment(self, producer, shipment, fuel)) return false;
    if (!shipment->batch) return true;
    output *to = &self->outputs[producer];
    if (!to->dealer) {
        to->exchange = self;
        to->dealer = dt_dealer_new(exchange->context, schema_below(self, &self->root), output_width(self),
                                   producer_share(self), (dt_outlet){take_part_filled, to});
        if (!to->dealer) return false;
    }
    uint32_t groups[DT_MAX_BATCH_ROWS];
    const uint32_t *parts = shipment->parts;
    if (!parts || self->root.child_width > 1) {
        for (uint32_t row = shipment->sent; row < shipment->batch->row_count; row++) {
            groups[row] = output_part(self, partition_of_row(shipment, row));
        }
        parts = groups;
    }
    dt_batch_list full = {0};
    bool ok = dt_dealer_add(to->dealer, shipment->batch, parts, &shipment->sent, &full, fuel);
    while (ok && full.first) {
        dt_batch *batch = dt_batch_list_pop(&full);
        ok = store_output(self, producer, batch->partition, batch, fuel);
    }
    dt_batch_list_clear(&full);
    return ok;
}

static dt_poll file_finish(dt_exchange *exchange, uint32_t producer, dt_fuel *fuel) {
    file_exchange *self = (file_exchange *)exchange;
    output *from = &self->outputs[producer];
    for (dt_batch *batch; from->dealer && (batch = dt_dealer_take_any(from->dealer));) {
        if (!store_output(self, producer, batch->partition, batch, fuel)) return dt_poll_no_memory(exchange->context);
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    }
    dt_dealer_free(from->dealer);
    from->dealer = NULL;
    dt_poll poll = file_make_room(exchange, producer, fuel);
    if (poll == DT_POLL_READY) exchange->stats.files++;
    return poll;
}

/* ---- Lost blocks ---- */

static dt_poll scan_group(file_exchange *self, dt_group_scan *scan, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = self->base.context;
    dt_poll poll = dt_group_scan_next(scan, context, fuel, out);
    if (poll == DT_POLL_FAILED && context->error->code != DT_NO_MEMORY) {
        uint32_t producer = is_by_producer(&self->base.spec) ? scan->group->first : scan->piece;
        self->base.loss = (dt_loss){true, is_original(self, scan->group), producer};
    }
    return poll;
}

static dt_spool **piece_of(const file_exchange *self, uint32_t producer, uint32_t part) {
    const dt_group *group = output_group(self, producer, part);
    dt_spool **piece = group->pieces ? &group->pieces[output_piece(self, producer)] : NULL;
    return piece && *piece ? piece : NULL;
}

/* How the rows of a mixed group were spread is not known, so they are counted anew when it is split. */
static void forget_output(file_exchange *self, uint32_t producer) {
    dt_exchange_stats *stats = &self->base.stats;
    for (uint32_t part = 0; part < output_width(self); part++) {
        const dt_group *group = output_group(self, producer, part);
        dt_spool **piece = piece_of(self, producer, part);
        if (!piece) continue;
        stats->rows -= dt_spool_rows(*piece);
        if (!group->is_mixed) stats->partition_rows[group->first] -= dt_spool_rows(*piece);
        dt_spool_free(*piece);
        *piece = NULL;
    }
    self->outputs[producer] = (output){0};
    stats->files--;
}

static void file_rewind(dt_exchange *exchange) {
    file_exchange *self = (file_exchange *)exchange;
    clear_split(&self->split);
    for (uint32_t i = 0; i < self->root.child_count; i++) {
        dt_group *group = &self->root.children[i];
        dt_group_free_children(group);
        group->live_count = group->end - group->first;
    }
    if (exchange->loss.has_producer) forget_output(self, exchange->loss.producer);
}

/* The last, so that as much as can be has been read when it is missed. */
static bool file_lose_block(dt_exchange *exchange, uint32_t producer) {
    const file_exchange *self = (file_exchange *)exchange;
    for (uint32_t part = output_width(self); part-- > 0;) {
        const dt_group *group = output_group(self, producer, part);
        dt_spool **piece = piece_of(self, producer, part);
        if (!piece || !dt_spool_rows(*piece) || !group->live_count || group->children) continue;
        dt_spool_lose(*piece);
        return true;
    }
    return false;
}

/* ---- Splitting a mixed group ---- */

static bool is_recounted(const file_exchange *self, const dt_group *group) {
    return self->base.is_rewritten && is_original(self, group);
}

static bool store_child(void *exchange, dt_batch *batch, dt_fuel *fuel) {
    const file_exchange *self = exchange;
    return dt_group_store(&self->split.scan.group->children[batch->partition], self->base.context, 0, batch, fuel);
}

static bool start_split(file_exchange *self, dt_group *group, dt_fuel *fuel) {
    dt_context *context = self->base.context;
    dt_burn(fuel, 1000 + (uint64_t)(group->end - group->first) * 20);
    if (!dt_group_branch(group, context->memory, most_groups(self, self->dealing_share, 2), 1, self->base.reads_left)) {
        return false;
    }
    if (is_recounted(self, group)) {
        memset(self->base.stats.partition_rows + group->first, 0, (group->end - group->first) * sizeof(uint64_t));
    }
    bool keeps = is_retained(self, group);
    self->split.scan = (dt_group_scan){.group = group, .keeps = keeps, .resident_first = !keeps};
    self->split.dealer = dt_dealer_new(context, schema_below(self, group), group->child_count, self->dealing_share,
                                       (dt_outlet){store_child, self});
    return self->split.dealer != NULL;
}

static bool deal_to_children(file_exchange *self, dt_fuel *fuel) {
    split *current = &self->split;
    dt_batch *batch = current->batch;
    if (!dt_batch_flatten(batch)) return false;
    uint32_t children[DT_MAX_BATCH_ROWS];
    const uint64_t *partitions = batch->columns[self->base.spec.schema->count]->words;
    for (uint32_t row = current->dealt; row < batch->row_count; row++) {
        children[row] = dt_group_child_of(current->scan.group, (uint32_t)partitions[row]);
    }
    if (current->dealt == 0 && is_recounted(self, current->scan.group)) {
        for (uint32_t row = 0; row < batch->row_count; row++) self->base.stats.partition_rows[partitions[row]]++;
    }
    dt_burn(fuel, (uint64_t)batch->row_count * 3);
    dt_batch_list full = {0};
    bool ok = dt_dealer_add(current->dealer, batch, children, &current->dealt, &full, fuel);
    while (ok && full.first) ok = store_child(self, dt_batch_list_pop(&full), fuel);
    dt_batch_list_clear(&full);
    if (current->dealt == batch->row_count) {
        dt_batch_free(batch);
        current->batch = NULL;
        current->dealt = 0;
    }
    return ok;
}

static dt_poll continue_split(file_exchange *self, dt_fuel *fuel) {
    dt_context *context = self->base.context;
    split *current = &self->split;
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = DT_POLL_READY;
        if (!current->batch) poll = scan_group(self, &current->scan, fuel, &current->batch);
        if (poll == DT_POLL_READY) {
            if (!deal_to_children(self, fuel)) return dt_poll_no_memory(context);
            if (dt_holders_can_help(context->holders, 0)) break;
            continue;
        }
        if (poll != DT_POLL_DONE) return poll;
        dt_batch *rest = dt_dealer_take_any(current->dealer);
        if (!rest) {
            if (!current->scan.keeps) dt_group_free_pieces(current->scan.group);
            clear_split(current);
            return DT_POLL_READY;
        }
        if (!store_child(self, rest, fuel)) return dt_poll_no_memory(context);
    }
    return DT_POLL_YIELD;
}

/* ---- Reading ---- */

/* Finds the group that holds one partition's rows and no others. */
static dt_poll find_leaf(file_exchange *self, uint32_t partition, dt_fuel *fuel, dt_group **leaf) {
    dt_group *group = &self->root.children[dt_group_child_of(&self->root, partition)];
    while (group->is_mixed) {
        if (group->children && group != self->split.scan.group) {
            group = &group->children[dt_group_child_of(group, partition)];
            continue;
        }
        if (!self->split.scan.group && !start_split(self, group, fuel)) return dt_poll_no_memory(self->base.context);
        dt_poll poll = continue_split(self, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    *leaf = group;
    return DT_POLL_READY;
}

static dt_poll read_partition(file_reader *reader, uint32_t partition, dt_fuel *fuel, dt_batch **out) {
    dt_exchange *exchange = reader->base.exchange;
    file_exchange *self = (file_exchange *)exchange;
    if (!exchange->stats.partition_rows[partition] && !exchange->is_rewritten) return DT_POLL_DONE;
    if (!reader->scan.group) {
        dt_poll poll = find_leaf(self, partition, fuel, &reader->scan.group);
        if (poll != DT_POLL_READY) return poll;
        assert(reader->scan.group);
        reader->scan.keeps = exchange->reads_left[partition] > 1 || is_retained(self, reader->scan.group);
        reader->scan.resident_first = !reader->scan.keeps && exchange->spec.partition_count > 1;
    }
    return scan_group(self, &reader->scan, fuel, out);
}

static dt_poll file_receive(dt_exchange_reader *base, dt_fuel *fuel, dt_batch **out, uint32_t *partition) {
    file_reader *reader = (file_reader *)base;
    if (!dt_exchange_has_ended(base->exchange)) return DT_POLL_WAIT_INPUT;
    while (base->first < base->end) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        *partition = base->first;
        dt_poll poll = read_partition(reader, *partition, fuel, out);
        if (poll != DT_POLL_DONE) return poll;
        dt_group_scan_clear(&reader->scan);
        poll = dt_exchange_reader_advance(base, *partition + 1, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
    return DT_POLL_DONE;
}

static void file_close_reader(dt_exchange_reader *base) { dt_group_scan_clear(&((file_reader *)base)->scan); }

const dt_transport_class dt_file_transport = {
    .exchange_size = sizeof(file_exchange),
    .reader_size = sizeof(file_reader),
    .least_share = file_least_share,
    .init = file_init,
    .clear = file_clear,
    .make_room = file_make_room,
    .send = file_send,
    .finish = file_finish,
    .close_reader = file_close_reader,
    .receive = file_receive,
    .drop = file_drop,
    .rewind = file_rewind,
    .lose_block = file_lose_block,
};
