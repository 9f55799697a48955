/* partition_writer.c: scatters rows by column.
 *
 * A round first gives each row a seat, which is a slot in one of the round's target batches, and then copies one column
 * at a time in a loop with no branch. A part that fills up in the middle of a round simply gets a second target.
 *
 * A part's batches start small and double, so a few rows cost little. Parts start at different sizes, so they fill up
 * at different times and the share is never allocated all in one quantum. */
/* Optimise: rows */
#include "shuffle/partition_writer.h"

#include "sched/spillable.h"

enum {
    MAX_TARGETS = 512,
    FIRST_CAPACITY = 16,
    UNSPILLED_BATCHES = 4, /* A partition writer that holds less than so many whole batches is never asked for them. */
    PREFETCH_DISTANCE = 64,
    VECTOR_OVERHEAD = sizeof(dt_vector) + DT_TEXT_SLACK + 32,
    WORTHWHILE_BLOCK_BYTES = 8 * 1024
};

typedef struct part {
    dt_batch *batch; /* Its `row_count` is set when it is handed on. */
    uint32_t text_bytes;
    uint16_t rows;
    uint16_t capacity; /* Of `batch`, or of the next one. */
    uint16_t room;     /* The rows that its target can still take. Zero between rounds. */
    uint16_t target;
} part;

struct dt_partition_writer {
    dt_spillable spillable;
    dt_outlet outlet;
    dt_context *context;
    const dt_schema *schema;
    size_t row_width;
    size_t part_bytes; /* For the values and the text of one batch. */
    uint32_t part_count, open_count;
    uint32_t sweep; /* Where dt_partition_writer_take_any looks first. */
    part parts[];
};

typedef struct seat {
    uint16_t target, slot;
} seat;

typedef struct scatter_round {
    uint32_t first, count; /* The rows that have seats. */
    uint32_t target_count;
    size_t allocated;
    bool failed;
    dt_batch *targets[MAX_TARGETS];
    seat seats[DT_MAX_BATCH_ROWS];
} scatter_round;

static size_t batch_overhead(const dt_schema *schema) { return sizeof(dt_batch) + schema->count * VECTOR_OVERHEAD; }

size_t dt_partition_writer_batch_bytes(const dt_schema *schema, uint32_t rows) {
    return batch_overhead(schema) + rows * dt_schema_row_width(schema);
}

size_t dt_partition_writer_max_parts(const dt_schema *schema, size_t share) {
    return share / DT_MAX(dt_partition_writer_batch_bytes(schema, 32), (size_t)WORTHWHILE_BLOCK_BYTES);
}

static uint16_t capacity_within(const dt_partition_writer *writer, size_t wanted, size_t text_per_row) {
    size_t fitting = writer->part_bytes / (writer->row_width + text_per_row);
    return (uint16_t)dt_clamp(DT_MIN(wanted, fitting), 1, writer->context->batch_rows);
}

/* At most. */
static void report_bytes(dt_partition_writer *writer) {
    size_t bytes = writer->open_count * (batch_overhead(writer->schema) + writer->part_bytes);
    dt_spillable_set_bytes(&writer->spillable, bytes > UNSPILLED_BATCHES * writer->context->batch_bytes ? bytes : 0);
}

/* A share is given before outsize rows or other jobs show how little of the budget is left for it. */
static dt_poll spill(dt_spillable *spillable, dt_fuel *fuel) {
    dt_partition_writer *writer = DT_CONTAINER_OF(spillable, dt_partition_writer, spillable);
    while (dt_fuel_remains(fuel)) {
        dt_batch *batch = dt_partition_writer_take_any(writer);
        if (!batch) return DT_POLL_READY;
        part *from = &writer->parts[batch->partition];
        from->capacity = DT_MIN(from->capacity, (uint16_t)FIRST_CAPACITY);
        dt_burn(fuel, 200);
        if (!writer->outlet.take(writer->outlet.owner, batch, fuel)) return dt_poll_no_memory(writer->context);
    }
    return DT_POLL_YIELD;
}

dt_partition_writer *dt_partition_writer_new(dt_context *context, const dt_schema *schema, uint32_t part_count,
                                             size_t share, dt_outlet outlet) {
    dt_partition_writer *writer = dt_alloc_zeroed(context->memory, sizeof *writer + part_count * sizeof(part));
    if (!writer) return NULL;
    size_t each = share / part_count;
    dt_spillable_init(&writer->spillable, context, DT_SPILLABLE_PART_FILLED, spill);
    writer->outlet = outlet;
    writer->context = context;
    writer->schema = schema;
    writer->row_width = DT_MAX(dt_schema_row_width(schema), (size_t)1);
    writer->part_bytes = dt_clamp(each - DT_MIN(each, batch_overhead(schema)), 1, context->batch_bytes);
    writer->part_count = part_count;
    uint16_t most = capacity_within(writer, DT_MAX_BATCH_ROWS, 0);
    for (uint32_t i = 0; i < part_count; i++) {
        writer->parts[i].capacity = (uint16_t)DT_MIN(FIRST_CAPACITY + i % FIRST_CAPACITY, most);
    }
    return writer;
}

void dt_partition_writer_free(dt_partition_writer *writer) {
    if (!writer) return;
    dt_batch_list open = {0};
    for (dt_batch *batch; (batch = dt_partition_writer_take_any(writer));) dt_batch_list_push(&open, batch);
    dt_discard(writer->context, &open);
    dt_spillable_leave(&writer->spillable);
    dt_free(writer);
}

dt_batch *dt_partition_writer_take(dt_partition_writer *writer, uint32_t part_index) {
    part *from = &writer->parts[part_index];
    dt_batch *batch = from->batch;
    if (!batch) return NULL;
    batch->row_count = from->rows;
    *from = (part){.capacity = from->capacity};
    if (--writer->open_count == 0) report_bytes(writer);
    return batch;
}

dt_batch *dt_partition_writer_take_any(dt_partition_writer *writer) {
    if (!writer->open_count) {
        writer->sweep = 0;
        return NULL;
    }
    while (!writer->parts[writer->sweep].batch) {
        if (++writer->sweep == writer->part_count) writer->sweep = 0;
    }
    return dt_partition_writer_take(writer, writer->sweep);
}

/* ---- Seating ---- */

static bool is_full(const dt_partition_writer *writer, const part *to) {
    return to->rows == to->capacity || to->text_bytes >= writer->part_bytes;
}

/* Detaches a full batch, which stays among the round's targets, and sizes the next one by the text that this one had.
 */
static void close_part(dt_partition_writer *writer, uint32_t part_index) {
    part *to = &writer->parts[part_index];
    to->capacity = capacity_within(writer, (size_t)to->capacity * 2, to->text_bytes / to->rows);
    dt_partition_writer_take(writer, part_index);
}

/* Makes a part's batch one of the round's targets, with room for a row. False ends the round. */
static DT_NO_INLINE bool enter_part(dt_partition_writer *writer, scatter_round *round, uint32_t part_index) {
    part *to = &writer->parts[part_index];
    if (round->target_count == MAX_TARGETS) return false;
    if (to->batch && is_full(writer, to)) close_part(writer, part_index);
    if (!to->batch) {
        if (round->allocated > writer->context->batch_bytes) return false;
        to->batch = dt_batch_new_flat(writer->context->memory, writer->schema, to->capacity);
        round->failed = !to->batch;
        if (round->failed) return false;
        to->batch->partition = part_index;
        writer->open_count++;
        round->allocated += batch_overhead(writer->schema) + to->capacity * writer->row_width;
    }
    to->room = (uint16_t)(to->capacity - to->rows);
    to->target = (uint16_t)round->target_count;
    round->targets[round->target_count++] = to->batch;
    return true;
}

static DT_ALWAYS_INLINE void seat_rows(dt_partition_writer *writer, scatter_round *round, const uint32_t *parts,
                                       uint32_t count, const uint32_t *text_sizes) {
    uint32_t row = 0;
    for (; row < count; row++) {
        part *to = &writer->parts[parts[row]];
        if (DT_UNLIKELY(!to->room) && !enter_part(writer, round, parts[row])) break;
        round->seats[row] = (seat){to->target, to->rows++};
        to->room--;
        if (text_sizes) {
            to->text_bytes += text_sizes[row];
            if (to->text_bytes >= writer->part_bytes) to->room = 0;
        }
    }
    round->count = row;
}

/* Sums each row's long text. False when no column can have any. */
static bool measure_text(const dt_batch *batch, uint32_t column_count, uint32_t first, uint32_t *sizes) {
    uint32_t count = batch->row_count - first;
    bool any = false;
    for (uint32_t column = 0; column < column_count; column++) {
        const dt_vector *vector = batch->columns[column];
        if (!vector->heap) continue;
        if (!any) memset(sizes, 0, count * sizeof *sizes);
        any = true;
        const dt_text *texts = vector->texts + first;
        for (uint32_t row = 0; row < count; row++) sizes[row] += dt_text_is_inline(&texts[row]) ? 0 : texts[row].size;
    }
    return any;
}

/* ---- Copying ---- */

/* A round writes too little to each target for the CPU to foresee the next lines. They may lie past the vector. */
static inline void prefetch_after(const void *slot) {
    DT_PREFETCH((const void *)((uintptr_t)slot + PREFETCH_DISTANCE));
}

static DT_ALWAYS_INLINE void scatter(const scatter_round *round, char *const *bases, const char *values, size_t width) {
    values += round->first * width;
    for (size_t row = 0, count = round->count; row < count; row++) {
        seat to = round->seats[row];
        char *slot = bases[to.target] + to.slot * width;
        prefetch_after(slot);
        memcpy(slot, values + row * width, width);
    }
}

/* Scatters text that may be long, each into its target's own heap. */
static bool scatter_text(const scatter_round *round, uint32_t column, const dt_vector *from, dt_fuel *fuel) {
    size_t bytes = 0;
    for (uint32_t row = 0; row < round->count; row++) {
        seat to = round->seats[row];
        dt_vector *vector = round->targets[to.target]->columns[column];
        dt_text text = from->texts[round->first + row];
        if (!dt_text_is_inline(&text)) {
            dt_heap *heap = vector->heap ? vector->heap : dt_vector_own_heap(vector);
            if (!heap || !dt_heap_adopt(heap, &text)) return false;
            bytes += text.size;
            prefetch_after(text.data);
        }
        prefetch_after(&vector->texts[to.slot]);
        vector->texts[to.slot] = text;
    }
    dt_burn(fuel, (uint64_t)round->count * 8 + bytes / 2);
    return true;
}

static void scatter_nulls(const scatter_round *round, uint32_t column, const dt_vector *from) {
    uint32_t end = round->first + round->count;
    for (uint32_t base = round->first / 64 * 64; base < end; base += 64) {
        for (uint64_t nulls = ~from->validity[base / 64]; nulls; nulls &= nulls - 1) {
            uint32_t row = base + dt_lowest_bit(nulls);
            if (row < round->first || row >= end) continue;
            seat to = round->seats[row - round->first];
            dt_vector *vector = round->targets[to.target]->columns[column];
            uint64_t *validity = vector->validity ? vector->validity : dt_vector_own_validity(vector);
            validity[to.slot / 64] &= ~(UINT64_C(1) << (to.slot % 64));
        }
    }
}

static bool scatter_column(const scatter_round *round, uint32_t column, const dt_vector *from, dt_fuel *fuel) {
    if (from->heap) {
        if (!scatter_text(round, column, from, fuel)) return false;
    } else {
        char *bases[MAX_TARGETS];
        for (uint32_t i = 0; i < round->target_count; i++) bases[i] = round->targets[i]->columns[column]->values;
        switch (dt_type_layout(from->type)) {
        case DT_LAYOUT_WORD: scatter(round, bases, from->values, sizeof(uint64_t)); break;
        case DT_LAYOUT_VIEW: scatter(round, bases, from->values, sizeof(dt_text)); break;
        }
    }
    if (from->validity) scatter_nulls(round, column, from);
    dt_burn(fuel, (uint64_t)round->count * (from->validity ? 6 : 3) + (uint64_t)round->target_count * 8);
    return true;
}

/* Hands on the full targets, in the order that they were opened. */
static void end_round(dt_partition_writer *writer, scatter_round *round, dt_fuel *fuel) {
    for (uint32_t i = 0; i < round->target_count; i++) {
        dt_batch *batch = round->targets[i];
        part *to = &writer->parts[batch->partition];
        to->room = 0;
        if (to->batch == batch && is_full(writer, to)) close_part(writer, batch->partition);
        if (to->batch == batch) continue;
        if (round->failed) {
            dt_batch_free(batch); /* Some of its columns may not have been copied. */
        } else {
            round->failed = !writer->outlet.take(writer->outlet.owner, batch, fuel);
        }
    }
}

bool dt_partition_writer_add(dt_partition_writer *writer, const dt_batch *batch, const uint32_t *parts,
                             uint32_t *scattered, dt_fuel *fuel) {
    scatter_round round;
    round.first = *scattered;
    round.target_count = 0;
    round.allocated = 0;
    round.failed = false;

    uint32_t text_sizes[DT_MAX_BATCH_ROWS];
    uint32_t count = batch->row_count - round.first;
    if (measure_text(batch, writer->schema->count, round.first, text_sizes)) {
        seat_rows(writer, &round, parts + round.first, count, text_sizes);
    } else {
        seat_rows(writer, &round, parts + round.first, count, NULL);
    }
    for (uint32_t column = 0; column < writer->schema->count && !round.failed; column++) {
        round.failed = !scatter_column(&round, column, batch->columns[column], fuel);
    }
    end_round(writer, &round, fuel);
    report_bytes(writer);
    *scattered += round.count;
    dt_burn(fuel, 100 + (uint64_t)round.count * 3 + round.allocated / 4);
    return !round.failed;
}
