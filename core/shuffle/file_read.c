/* file_read.c: the readers' end of the file transport: splitting mixed groups until one holds only the partition. */
#include "shuffle/file_exchange.h"

/* A failure is noted as a loss, for a retry. */
static dt_poll scan_group(dt_file_exchange *self, dt_group_scan *scan, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = self->base.context;
    dt_poll poll = dt_group_scan_next(scan, context, fuel, out);
    if (poll == DT_POLL_FAILED && context->error->code != DT_NO_MEMORY) {
        uint32_t producer = dt_is_by_producer(&self->base.spec) ? scan->group->first : scan->piece;
        self->base.loss = (dt_loss){true, dt_group_is_original(self, scan->group), producer};
    }
    return poll;
}

/* ---- Splitting a mixed group ---- */

void dt_group_split_clear(dt_group_split *current) {
    dt_group_scan_clear(&current->scan);
    dt_partition_writer_free(current->partition_writer);
    dt_batch_free(current->batch);
    *current = (dt_group_split){0};
}

static bool is_recounted(const dt_file_exchange *self, const dt_group *group) {
    return self->base.is_rewritten && dt_group_is_original(self, group);
}

static bool store_child(void *exchange, dt_batch *batch, dt_fuel *fuel) {
    const dt_file_exchange *self = exchange;
    return dt_group_store(&self->split.scan.group->children[batch->partition], self->base.context, 0, batch, fuel);
}

static bool start_split(dt_file_exchange *self, dt_group *group, dt_fuel *fuel) {
    dt_context *context = self->base.context;
    dt_burn(fuel, 1000 + (uint64_t)(group->end - group->first) * 20);
    if (!dt_group_branch(group, context->memory, dt_most_groups(self, self->scattering_share, 2), 1,
                         self->base.reads_left)) {
        return false;
    }
    if (is_recounted(self, group)) {
        memset(self->base.stats.partition_rows + group->first, 0, (group->end - group->first) * sizeof(uint64_t));
    }
    bool keeps = dt_group_is_retained(self, group);
    self->split.scan = (dt_group_scan){.group = group, .keeps = keeps, .resident_first = !keeps};
    self->split.partition_writer = dt_partition_writer_new(context, dt_schema_below(self, group), group->child_count,
                                                           self->scattering_share, (dt_outlet){store_child, self});
    return self->split.partition_writer != NULL;
}

static bool scatter_to_children(dt_file_exchange *self, dt_fuel *fuel) {
    dt_group_split *current = &self->split;
    dt_batch *batch = current->batch;
    if (!dt_batch_flatten(batch)) return false;
    uint32_t children[DT_MAX_BATCH_ROWS];
    const uint64_t *partitions = batch->columns[self->base.spec.schema->count]->words;
    for (uint32_t row = current->scattered; row < batch->row_count; row++) {
        children[row] = dt_group_child_of(current->scan.group, (uint32_t)partitions[row]);
    }
    if (current->scattered == 0 && is_recounted(self, current->scan.group)) {
        for (uint32_t row = 0; row < batch->row_count; row++) self->base.stats.partition_rows[partitions[row]]++;
    }
    dt_burn(fuel, (uint64_t)batch->row_count * 3);
    bool ok = dt_partition_writer_add(current->partition_writer, batch, children, &current->scattered, fuel);
    if (current->scattered == batch->row_count) {
        dt_batch_free(batch);
        current->batch = NULL;
        current->scattered = 0;
    }
    return ok;
}

static dt_poll continue_split(dt_file_exchange *self, dt_fuel *fuel) {
    dt_context *context = self->base.context;
    dt_group_split *current = &self->split;
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = DT_POLL_READY;
        if (!current->batch) poll = scan_group(self, &current->scan, fuel, &current->batch);
        if (poll == DT_POLL_READY) {
            if (!scatter_to_children(self, fuel)) return dt_poll_no_memory(context);
            if (dt_spillables_can_help(context->spillables, 0)) break;
            continue;
        }
        if (poll != DT_POLL_DONE) return poll;
        dt_batch *rest = dt_partition_writer_take_any(current->partition_writer);
        if (!rest) {
            if (!current->scan.keeps) dt_group_free_pieces(current->scan.group);
            dt_group_split_clear(current);
            return DT_POLL_READY;
        }
        if (!store_child(self, rest, fuel)) return dt_poll_no_memory(context);
    }
    return DT_POLL_YIELD;
}

/* ---- Reading ---- */

/* Finds the group that holds one partition's rows and no others. */
static dt_poll find_leaf(dt_file_exchange *self, uint32_t partition, dt_fuel *fuel, dt_group **leaf) {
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

static dt_poll read_partition(dt_file_reader *reader, uint32_t partition, dt_fuel *fuel, dt_batch **out) {
    dt_exchange *exchange = reader->base.exchange;
    dt_file_exchange *self = (dt_file_exchange *)exchange;
    if (!exchange->stats.partition_rows[partition] && !exchange->is_rewritten) return DT_POLL_DONE;
    if (!reader->scan.group) {
        dt_poll poll = find_leaf(self, partition, fuel, &reader->scan.group);
        if (poll != DT_POLL_READY) return poll;
        assert(reader->scan.group);
        reader->scan.keeps = exchange->reads_left[partition] > 1 || dt_group_is_retained(self, reader->scan.group);
        reader->scan.resident_first = !reader->scan.keeps && exchange->spec.partition_count > 1;
    }
    return scan_group(self, &reader->scan, fuel, out);
}

dt_poll dt_file_exchange_receive(dt_exchange_reader *base, dt_fuel *fuel, dt_batch **out, uint32_t *partition) {
    dt_file_reader *reader = (dt_file_reader *)base;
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

void dt_file_exchange_close_reader(dt_exchange_reader *base) { dt_group_scan_clear(&((dt_file_reader *)base)->scan); }
