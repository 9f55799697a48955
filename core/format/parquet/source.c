/* source.c: opens one Parquet file, by its footer. That is at its end, so a pipe or a compressed file is copied to the
 * spill file first.
 *
 * Its metadata is read by thrift.c, footer.c and schema.c. A scan is groups.c, which has the columns of projection.c
 * and the rows of skip.c. A column comes from leaf.c, or if it is nested from several by way of assemble.c. A leaf
 * loads its pages by pages.c into a store.c, and decodes them by values.c and dictionary.c.
 */
#include "format/parquet/source.h"

#include "format/parquet/groups.h"

#define COPIED_AT_ONCE (60 * DT_KIB)
#define ENCRYPTED_MAGIC "PARE"

/* Among the findings, above those of the schema: which of them the first rows of some file have been examined for. */
enum { SAMPLED_SHIFT = 8 };

typedef struct parquet_file {
    dt_typed_file file;
    const dt_reader *reader;
    dt_context *context;
    dt_origin *origin;
    enum { MAGIC, CHECKING_MAGIC, COPYING, TRAILER, FOOTER, SCHEMA, SAMPLING, OPEN } state;
    dt_byte_stream stream;
    dt_store bytes;
    char head[DT_PARQUET_MAGIC_BYTES];
    char *piece; /* On its way to the spill file. */
    size_t size, moved;
    dt_cursor trailer;
    dt_footer footer;
    dt_arena arena;
    dt_parquet_schema schema;
    dt_typed_request sample;
    uint32_t sampled_doubts;
    dt_groups *groups;
} parquet_file;

static void free_file(dt_typed_file *file) {
    parquet_file *self = (parquet_file *)file;
    if (!self) return;
    dt_groups_free(self->groups);
    dt_parquet_schema_clear(&self->schema);
    dt_footer_clear(&self->footer);
    dt_cursor_close(&self->trailer);
    dt_store_clear(&self->bytes);
    dt_byte_stream_close(&self->stream);
    dt_arena_clear(&self->arena);
    dt_free(self->piece);
    dt_free(self);
}

static dt_typed_file *create_file(const dt_reader *reader, dt_origin *origin) {
    dt_context *context = reader->source.context;
    parquet_file *self = dt_alloc(context->memory, sizeof *self);
    if (!self) return NULL;
    *self = (parquet_file){.reader = reader,
                           context,
                           origin,
                           .stream = {context, .origin = origin},
                           .bytes = {.context = context},
                           .arena = {.memory = context->memory},
                           .schema = {{.memory = context->memory}, *dt_typed_findings(reader), .reader = reader}};
    return &self->file;
}

/* Adds the place and the cure to a failure, and notes what it says about a type. Storage and the stream name the file
 * themselves. */
static dt_poll fail_here(parquet_file *self) {
    dt_error *error = self->context->error;
    const char *name = dt_origin_name(self->origin);
    if (error->code == DT_IO_ERROR) return DT_POLL_FAILED;
    const dt_parquet_type *leaf = self->groups ? dt_groups_name_place(self->groups) : NULL;
    if (leaf && error->code == DT_TYPES_CHANGED) *dt_typed_findings(self->reader) |= dt_parquet_doubt(leaf);
    if (self->state == FOOTER)
        dt_error_prepend(error,
                         "in its footer, at byte %llu: ", (unsigned long long)dt_cursor_offset(&self->footer.cursor));
    dt_error_prepend(error, "%.600s: ", name);
    if (error->code == DT_CORRUPT) {
        dt_error_append(error, self->origin->is_pipe ? "; check that its writer succeeded, and send it again"
                                                     : "; copy or write the file again");
    }
    return DT_POLL_FAILED;
}

/* ---- The ends of the file ---- */

static dt_poll fail_encrypted(const parquet_file *self) {
    return dt_poll_fail(self->context, DT_BAD_DATA,
                        "it is encrypted, which Dovetail cannot read; write it without encryption");
}

static dt_poll fail_cut_short(const parquet_file *self) {
    return dt_poll_fail(self->context, DT_CORRUPT, "it ends at byte %llu with no footer, so it was probably cut short",
                        (unsigned long long)self->bytes.size);
}

static dt_poll read_magic(parquet_file *self, dt_fuel *fuel) {
    size_t moved = 0;
    dt_poll poll =
        dt_byte_stream_read(&self->stream, self->head + self->size, sizeof self->head - self->size, &moved, fuel);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    if (poll == DT_POLL_READY && (self->size += moved) < sizeof self->head) return poll;
    self->state = CHECKING_MAGIC;
    return DT_POLL_READY;
}

static dt_poll check_magic(parquet_file *self) {
    if (memcmp(self->head, ENCRYPTED_MAGIC, sizeof self->head) == 0) return fail_encrypted(self);
    if (memcmp(self->head, DT_PARQUET_MAGIC, self->size) != 0) {
        return dt_poll_fail(self->context, DT_BAD_DATA,
                            "it does not start as a Parquet file does; if it is text, pass `format`");
    }
    if (dt_origin_can_seek(self->origin)) {
        self->bytes = (dt_store){self->context, DT_IN_FILE, self->origin->size, .stream = &self->stream};
        self->state = TRAILER;
        return DT_POLL_READY;
    }
    if (!(self->piece = dt_alloc(self->context->memory, COPIED_AT_ONCE))) return dt_poll_no_memory(self->context);
    memcpy(self->piece, self->head, self->size);
    self->state = COPYING;
    return DT_POLL_READY;
}

static dt_poll copy_some(parquet_file *self, dt_fuel *fuel) {
    dt_poll poll = dt_store_append(&self->bytes, self->piece, self->size, &self->moved, fuel);
    if (poll != DT_POLL_READY) return poll;
    size_t size = self->size = self->moved = 0;
    poll = dt_byte_stream_read(&self->stream, self->piece, COPIED_AT_ONCE, &size, fuel);
    if (poll == DT_POLL_READY) self->size = size;
    if (poll != DT_POLL_DONE) return poll;
    dt_free(self->piece);
    self->piece = NULL;
    dt_byte_stream_close(&self->stream);
    self->state = TRAILER;
    return DT_POLL_READY;
}

static dt_poll read_trailer(parquet_file *self, dt_fuel *fuel) {
    uint64_t size = self->bytes.size, end = size - DT_PARQUET_TRAILER_BYTES;
    if (size < DT_PARQUET_MAGIC_BYTES + DT_PARQUET_TRAILER_BYTES) return fail_cut_short(self);
    if (!self->trailer.store) dt_cursor_open(&self->trailer, &self->bytes, 0);
    dt_cursor_seek(&self->trailer, end, size);
    dt_poll poll = dt_cursor_need(&self->trailer, DT_PARQUET_TRAILER_BYTES, fuel);
    if (poll != DT_POLL_READY) return poll;
    uint32_t footer_size = dt_load32(self->trailer.at);
    if (memcmp(self->trailer.at + 4, ENCRYPTED_MAGIC, DT_PARQUET_MAGIC_BYTES) == 0) return fail_encrypted(self);
    if (memcmp(self->trailer.at + 4, DT_PARQUET_MAGIC, DT_PARQUET_MAGIC_BYTES) != 0) return fail_cut_short(self);
    if (footer_size > end - DT_PARQUET_MAGIC_BYTES) {
        return dt_poll_fail(self->context, DT_CORRUPT, "at byte %llu: damaged file: its footer is larger than the file",
                            (unsigned long long)end);
    }
    dt_footer_start(&self->footer, &self->bytes, (dt_file_range){end - footer_size, footer_size});
    self->state = FOOTER;
    return DT_POLL_READY;
}

/* ---- The columns ---- */

static dt_poll finish_opening(parquet_file *self) {
    const dt_footer *footer = &self->footer;
    uint64_t slots = DT_MIN(footer->row_count, UINT64_C(1) << 40) * self->schema.columns.count;
    self->file = (dt_typed_file){self->schema.columns, self->bytes.place == DT_IN_FILE ? footer->group_count : 1,
                                 .value_bytes = DT_MAX(slots * DT_GUESSED_VALUE_BYTES, footer->plain_size),
                                 .row_count = footer->row_count};
    dt_string_clear(&self->footer.elements);
    self->state = OPEN;
    return DT_POLL_READY;
}

/* Most files that have nanoseconds where their schema does not say so have them in their first rows. To find them now
 * saves a job from starting over, which not every job can. Only early Arrow is known for decimals that are too long. */
static dt_poll choose_sample(parquet_file *self) {
    const dt_parquet_schema *schema = &self->schema;
    uint32_t *findings = dt_typed_findings(self->reader), *columns = NULL, count = 0, doubts = 0;
    uint32_t sought = ~(*findings >> SAMPLED_SHIFT | (self->footer.is_from_early_arrow ? 0 : DT_DECIMALS_ARE_LONGER));
    for (uint32_t i = 0; i < schema->columns.count; i++) {
        const dt_schema_node *node = &schema->nodes[schema->column_nodes[i]];
        unsigned doubt = 0;
        for (uint32_t leaf = node->first_leaf; leaf < node->end_leaf; leaf++)
            doubt |= dt_parquet_doubt(&schema->leaves[leaf]);
        if (!(doubt &= sought)) continue;
        if (!(columns = dt_arena_extend(&self->arena, columns, count, sizeof *columns)))
            return dt_poll_no_memory(self->context);
        columns[count++] = i;
        doubts |= doubt;
    }
    if (!count) return finish_opening(self);
    self->sampled_doubts = doubts;
    self->sample = (dt_typed_request){{0, UINT32_MAX, columns, .column_count = count}, schema->columns.fields, columns};
    self->groups = dt_groups_new(&self->file, schema, &self->footer, &self->sample);
    self->state = SAMPLING;
    return self->groups ? DT_POLL_READY : dt_poll_no_memory(self->context);
}

/* Other faults of the columns are left to a scan that reads them. */
static dt_poll read_sample(parquet_file *self, dt_fuel *fuel) {
    dt_error *error = self->context->error;
    uint32_t *findings = dt_typed_findings(self->reader);
    dt_batch *rows = NULL;
    dt_poll poll = dt_groups_next(self->groups, fuel, &rows);
    dt_batch_free(rows);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE && (poll != DT_POLL_FAILED || error->code == DT_IO_ERROR))
        return poll;
    const dt_parquet_type *changed = error->code == DT_TYPES_CHANGED ? dt_groups_name_place(self->groups) : NULL;
    *findings |= changed ? dt_parquet_doubt(changed) : self->sampled_doubts << SAMPLED_SHIFT;
    *error = (dt_error){.code = DT_OK};
    dt_groups_free(self->groups);
    self->groups = NULL;
    if (!changed) return finish_opening(self);
    self->schema.findings = *findings;
    dt_parquet_schema_clear(&self->schema);
    self->state = SCHEMA;
    return DT_POLL_READY;
}

static dt_poll open_file(dt_typed_file *file, dt_fuel *fuel) {
    parquet_file *self = (parquet_file *)file;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && self->state != OPEN) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        switch (self->state) {
        case MAGIC: poll = read_magic(self, fuel); break;
        case CHECKING_MAGIC: poll = check_magic(self); break;
        case COPYING: poll = copy_some(self, fuel); break;
        case TRAILER: poll = read_trailer(self, fuel); break;
        case FOOTER:
            poll = dt_footer_read(&self->footer, &self->arena, fuel);
            if (poll == DT_POLL_READY) self->state = SCHEMA;
            break;
        case SCHEMA:
            poll = dt_parquet_schema_build(&self->schema, &self->footer, fuel);
            if (poll == DT_POLL_READY) poll = choose_sample(self);
            break;
        case SAMPLING: poll = read_sample(self, fuel); break;
        case OPEN: break;
        }
    }
    bool is_the_streams =
        (self->state == MAGIC || self->state == COPYING) && self->context->error->code != DT_NO_MEMORY;
    return poll == DT_POLL_FAILED && !is_the_streams ? fail_here(self) : poll;
}

static dt_poll next_batch(dt_typed_file *file, const dt_typed_request *request, dt_fuel *fuel, dt_batch **out) {
    parquet_file *self = (parquet_file *)file;
    if (!self->groups && !(self->groups = dt_groups_new(file, &self->schema, &self->footer, request)))
        return dt_poll_no_memory(self->context);
    dt_poll poll = dt_groups_next(self->groups, fuel, out);
    if (poll == DT_POLL_FAILED) return fail_here(self);
    if (poll != DT_POLL_DONE || self->bytes.place != DT_IN_FILE) return poll;
    poll = dt_byte_stream_check(&self->stream, fuel);
    return poll == DT_POLL_READY ? DT_POLL_DONE : poll;
}

bool dt_parquet_source_open(dt_reader *reader) {
    static const dt_typed_file_class methods = {create_file, open_file, next_batch, free_file, .can_preview = true};
    return dt_typed_source_open(reader, &methods);
}
