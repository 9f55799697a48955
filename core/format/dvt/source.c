/* source.c: reads one .dvt file from its start to its end, or one partition by its index, and checks all that it reads.
 * A plain file is opened at both ends, so one that is cut short fails before any of its rows is used. A pipe or a
 * compressed file can only be read from its start, and fails when its end comes too soon. */
#include "format/dvt/dvt.h"
#include "format/typed_source.h"
#include "storage/block.h"

#define ALL_PARTITIONS (-1)
#define BUFFER_BYTES DT_BLOCK_BYTES
#define LEAST_READ_BYTES (4 * DT_KIB)

_Static_assert(BUFFER_BYTES >= DT_FRAME_BYTES + DT_FRAME_SLACK, "a frame fits in the buffer");

typedef struct dvt_input {
    dt_typed_file file;
    dt_context *context;
    dt_origin *origin;
    int64_t partition;
    enum { HEADER, SCHEMA, TRAILER, END_MARKER, DATA, INDEX, LAST_BYTES, SEEKING_RUN, IN_RUN, FINISHED } state;
    uint64_t totals[DT_DVT_END_COLUMNS]; /* From the end marker. */
    dt_arena arena;
    dt_byte_stream stream;
    dt_block_decoder *decoder;
    uint64_t *wanted; /* A bit for each column. */

    char *buffer; /* Its bytes from `start` to `end` are the file's from `offset` on. */
    size_t start, end;
    uint64_t offset;
    size_t read_ahead; /* Small after a jump, and doubling from there. */

    uint64_t data_offset, end_offset, index_offset;
    uint64_t rows_seen; /* In data blocks, or in the index when that is used. */
    uint64_t runs_seen;
    dt_batch *runs; /* The index block in use. */
    uint32_t next_run;
    uint64_t rows_left_in_run;
} dvt_input;

static void free_input(dt_typed_file *file) {
    dvt_input *input = (dvt_input *)file;
    if (!input) return;
    dt_byte_stream_close(&input->stream);
    dt_block_decoder_free(input->decoder);
    dt_batch_free(input->runs);
    dt_arena_clear(&input->arena);
    dt_free(input->wanted);
    dt_free(input->buffer);
    dt_free(input);
}

static dt_typed_file *create_input(const dt_reader *reader, dt_origin *origin) {
    dt_context *context = reader->source.context;
    dvt_input *input = dt_alloc(context->memory, sizeof *input);
    if (!input) return NULL;
    *input = (dvt_input){.context = context,
                         .origin = origin,
                         .stream = {.context = context, .origin = origin},
                         .partition = dt_options_int(reader->arguments, "partition", ALL_PARTITIONS),
                         .arena = {.memory = context->memory},
                         .decoder = dt_block_decoder_new(context),
                         .buffer = dt_alloc(context->memory, BUFFER_BYTES),
                         .read_ahead = LEAST_READ_BYTES};
    if (input->decoder && input->buffer) return &input->file;
    free_input(&input->file);
    return NULL;
}

/* ---- Failures ---- */

static dt_poll name_the_file(const dvt_input *input) {
    dt_slice name = dt_slice_of(dt_origin_name(input->origin));
    dt_error_prepend(input->context->error, "%.*s: ", (int)DT_MIN(name.size, (size_t)600), name.data);
    return DT_POLL_FAILED;
}

static const char *cure_for(const dvt_input *input) {
    return input->origin->is_pipe ? "check that its writer succeeded, and send it again"
                                  : "copy or write the file again";
}

/* Adds the offset and the cure to a DT_CORRUPT error. */
static dt_poll name_the_place(const dvt_input *input) {
    dt_error_prepend(input->context->error, "at byte %llu: ", (unsigned long long)input->offset);
    dt_error_append(input->context->error, "; %s", cure_for(input));
    return name_the_file(input);
}

static dt_poll fail_damaged(const dvt_input *input, const char *problem) {
    dt_fail(input->context->error, DT_CORRUPT, "damaged file: %s", problem);
    return name_the_place(input);
}

static dt_poll fail_cut_short(const dvt_input *input) {
    dt_fail(input->context->error, DT_CORRUPT, "its end is missing or damaged, so it was probably cut short; %s",
            cure_for(input));
    return name_the_file(input);
}

/* ---- Bytes and blocks ---- */

static void jump(dvt_input *input, uint64_t offset) {
    if (offset >= input->offset && offset - input->offset <= input->end - input->start) {
        input->start += (size_t)(offset - input->offset);
    } else {
        input->start = input->end = 0;
        input->read_ahead = LEAST_READ_BYTES;
        dt_byte_stream_seek(&input->stream, offset);
    }
    input->offset = offset;
}

/* READY when the buffer has `size` bytes from the offset on, and DONE if the file does not. */
static dt_poll fill(dvt_input *input, size_t size, dt_fuel *fuel) {
    while (input->end - input->start < size) {
        size_t held = input->end - input->start;
        memmove(input->buffer, input->buffer + input->start, held);
        input->start = 0;
        input->end = held;
        size_t wanted = DT_MIN(size + input->read_ahead, BUFFER_BYTES - DT_FRAME_SLACK) - held;
        size_t moved;
        dt_poll poll = dt_byte_stream_read(&input->stream, input->buffer + held, wanted, &moved, fuel);
        if (poll != DT_POLL_READY) return poll;
        input->end += moved;
        input->read_ahead = DT_MIN(2 * input->read_ahead, BUFFER_BYTES);
    }
    return DT_POLL_READY;
}

static dt_poll require_bytes(dvt_input *input, size_t size, dt_fuel *fuel) {
    dt_poll poll = fill(input, size, fuel);
    return poll == DT_POLL_DONE ? fail_cut_short(input) : poll;
}

static dt_poll read_block(dvt_input *input, dt_fuel *fuel, dt_batch **out) {
    dt_error *error = input->context->error;
    for (;;) {
        size_t size;
        dt_poll poll = require_bytes(input, DT_FRAME_HEADER_BYTES, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (dt_frame_size(input->buffer + input->start, &size, error) != DT_OK) return name_the_place(input);
        poll = require_bytes(input, size, fuel);
        if (poll != DT_POLL_READY) return poll;
        poll = dt_block_decode(input->decoder, (dt_slice){input->buffer + input->start, size}, out, fuel);
        if (poll == DT_POLL_FAILED && error->code == DT_CORRUPT) return name_the_place(input);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
        jump(input, input->offset + size);
        if (poll == DT_POLL_DONE) return DT_POLL_READY;
    }
}

static bool is_list(const dt_batch *block, uint32_t tag, uint32_t column_count) {
    if (block->partition != tag || block->column_count != column_count || block->row_count > DT_DVT_LIST_ROWS)
        return false;
    for (uint32_t i = 0; i < column_count; i++) {
        dt_type type = block->columns[i]->type;
        bool may_be_text = tag == DT_DVT_SCHEMA_TAG, may_be_int = !may_be_text || i == DT_DVT_TYPE;
        if (!(type == DT_TEXT && may_be_text) && !(type == DT_INT64 && may_be_int)) return false;
    }
    return true;
}

static bool is_data(const dvt_input *input, const dt_batch *block) {
    const dt_schema *schema = &input->file.schema;
    if (block->partition > DT_DVT_MAX_PARTITION || !block->row_count || block->column_count != schema->count)
        return false;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (!block->columns[i]) continue;
        if (dt_type_layout(block->columns[i]->type) != dt_type_layout(schema->fields[i].type)) return false;
        block->columns[i]->type = schema->fields[i].type;
    }
    return true;
}

/* ---- Opening ---- */

static dt_poll read_header(dvt_input *input, dt_fuel *fuel) {
    dt_poll poll = fill(input, DT_DVT_HEADER_BYTES, fuel);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    if (memcmp(input->buffer, DT_DVT_MAGIC, DT_MIN(input->end, (size_t)DT_DVT_MAGIC_BYTES)) != 0) {
        dt_fail(input->context->error, DT_BAD_DATA,
                "it does not start as a .dvt file does; if it is text, pass `format`");
        return name_the_file(input);
    }
    if (poll == DT_POLL_DONE) return fail_cut_short(input);
    uint64_t version = dt_load64(input->buffer + DT_DVT_MAGIC_BYTES);
    if (version < 1 || version > DT_DVT_VERSION) {
        dt_fail(input->context->error, DT_BAD_DATA,
                "it has .dvt format version %llu, and this build reads up to version %d; read it with a newer Dovetail",
                (unsigned long long)version, DT_DVT_VERSION);
        return name_the_file(input);
    }
    input->file.value_bytes = dt_origin_plain_size(input->origin); /* Until the end marker tells. */
    jump(input, DT_DVT_HEADER_BYTES);
    input->state = SCHEMA;
    return DT_POLL_READY;
}

/* Version 1 has the type's id, and later ones its name. */
static dt_status read_type(dt_memory *memory, dt_value given, dt_type *type) {
    *type = DT_NULL;
    if (given.type == DT_TEXT)
        return dt_slice_is(given.text, "null") ? DT_OK : dt_type_parse(memory, given.text, type, NULL);
    *type = (dt_type)given.word;
    return given.word <= DT_JSON ? DT_OK : DT_CORRUPT;
}

static dt_poll take_schema(dvt_input *input, const dt_batch *block) {
    if (!is_list(block, DT_DVT_SCHEMA_TAG, DT_DVT_SCHEMA_COLUMNS)) return fail_damaged(input, "its schema is missing");
    for (uint32_t row = 0; row < block->row_count; row++) {
        dt_type type;
        dt_status status = read_type(input->arena.memory, dt_vector_value(block->columns[DT_DVT_TYPE], row), &type);
        if (status == DT_NO_MEMORY) return dt_poll_no_memory(input->context);
        if (status != DT_OK) return fail_damaged(input, "a column has an unknown type");
        dt_slice name = dt_arena_copy(&input->arena, dt_text_slice(&block->columns[DT_DVT_NAME]->texts[row]));
        if (!name.data || !dt_schema_add(&input->file.schema, &input->arena, (dt_field){name, .type = type})) {
            return dt_poll_no_memory(input->context);
        }
    }
    if (block->row_count == DT_DVT_LIST_ROWS) return DT_POLL_READY;
    input->data_offset = input->offset;
    input->state = dt_origin_can_seek(input->origin) ? TRAILER : DATA;
    if (input->state == DATA) return DT_POLL_READY;
    if (input->origin->size < input->offset + DT_DVT_TRAILER_BYTES) return fail_cut_short(input);
    jump(input, input->origin->size - DT_DVT_TRAILER_BYTES);
    return DT_POLL_READY;
}

static dt_poll read_trailer(dvt_input *input, dt_fuel *fuel, uint64_t *end_offset) {
    dt_poll poll = require_bytes(input, DT_DVT_TRAILER_BYTES, fuel);
    if (poll != DT_POLL_READY) return poll;
    const char *trailer = input->buffer + input->start;
    *end_offset = dt_load64(trailer);
    bool is_trailer = memcmp(trailer + sizeof *end_offset, DT_DVT_MAGIC, DT_DVT_MAGIC_BYTES) == 0;
    return is_trailer && *end_offset < input->offset ? DT_POLL_READY : fail_cut_short(input);
}

static dt_poll find_end_marker(dvt_input *input, dt_fuel *fuel) {
    dt_poll poll = read_trailer(input, fuel, &input->end_offset);
    if (poll != DT_POLL_READY) return poll;
    jump(input, input->end_offset);
    input->state = END_MARKER;
    return DT_POLL_READY;
}

static bool take_totals(dvt_input *input, const dt_batch *block) {
    if (!is_list(block, DT_DVT_END_TAG, DT_DVT_END_COLUMNS) || block->row_count != 1) return false;
    for (uint32_t i = 0; i < DT_DVT_END_COLUMNS; i++) input->totals[i] = block->columns[i]->words[0];
    return true;
}

static dt_poll take_end_marker(dvt_input *input, const dt_batch *block) {
    if (!take_totals(input, block)) return fail_damaged(input, "its end marker is missing");
    input->file.value_bytes = input->totals[DT_DVT_VALUE_BYTES];
    input->file.widest_row = input->totals[DT_DVT_WIDEST_ROW];
    input->index_offset = input->offset;
    input->state = input->partition == ALL_PARTITIONS ? DATA : SEEKING_RUN;
    if (input->state == DATA) jump(input, input->data_offset);
    return DT_POLL_READY;
}

static dt_poll open_input(dt_typed_file *file, dt_fuel *fuel) {
    dvt_input *input = (dvt_input *)file;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && input->state < DATA) {
        dt_batch *block = NULL;
        if (input->state == HEADER) {
            poll = read_header(input, fuel);
        } else if (input->state == TRAILER) {
            poll = find_end_marker(input, fuel);
        } else if ((poll = read_block(input, fuel, &block)) == DT_POLL_READY) {
            poll = input->state == SCHEMA ? take_schema(input, block) : take_end_marker(input, block);
        }
        dt_batch_free(block);
    }
    return poll;
}

/* ---- From start to end ---- */

/* Leaves a data block in `*out` if its rows are wanted. */
static dt_poll read_data(dvt_input *input, dt_fuel *fuel, dt_batch **out) {
    dt_batch *block;
    dt_poll poll = read_block(input, fuel, &block);
    if (poll != DT_POLL_READY) return poll;
    if (is_data(input, block)) {
        input->rows_seen += block->row_count;
        input->data_offset = input->offset;
        if (input->partition == ALL_PARTITIONS || input->partition == block->partition) *out = block;
    } else if (!take_totals(input, block)) {
        poll = fail_damaged(input, "a block does not have the file's columns");
    } else if (input->rows_seen != input->totals[DT_DVT_ROWS]) {
        poll = fail_damaged(input, "it has more or fewer rows than its end marker says");
    } else {
        input->state = INDEX;
    }
    if (!*out) dt_batch_free(block);
    return poll;
}

static dt_poll read_runs(dvt_input *input, dt_fuel *fuel) {
    dt_batch_free(input->runs);
    input->runs = NULL;
    dt_poll poll = read_block(input, fuel, &input->runs);
    if (poll != DT_POLL_READY) return poll;
    if (!is_list(input->runs, DT_DVT_INDEX_TAG, DT_DVT_INDEX_COLUMNS))
        return fail_damaged(input, "its index is incomplete");
    input->runs_seen += input->runs->row_count;
    input->next_run = 0;
    input->index_offset = input->offset;
    return DT_POLL_READY;
}

static bool has_more_runs(const dvt_input *input) { return input->runs_seen < input->totals[DT_DVT_RUNS]; }

static dt_poll pass_index(dvt_input *input, dt_fuel *fuel) {
    if (has_more_runs(input)) return read_runs(input, fuel);
    uint64_t end_offset;
    dt_poll poll = read_trailer(input, fuel, &end_offset);
    if (poll != DT_POLL_READY) return poll;
    if (end_offset != input->data_offset) return fail_damaged(input, "its trailer does not point at its end marker");
    jump(input, input->offset + DT_DVT_TRAILER_BYTES);
    input->state = LAST_BYTES;
    return DT_POLL_READY;
}

static dt_poll expect_nothing_more(dvt_input *input, dt_fuel *fuel) {
    dt_poll poll = fill(input, 1, fuel);
    if (poll == DT_POLL_DONE) input->state = FINISHED;
    return poll == DT_POLL_READY ? fail_damaged(input, "bytes follow its trailer, as when two files are joined") : poll;
}

/* ---- By the index ---- */

static dt_poll seek_run(dvt_input *input, dt_fuel *fuel) {
    for (const dt_batch *runs = input->runs; runs && input->next_run < runs->row_count;) {
        uint32_t run = input->next_run++;
        uint64_t offset = runs->columns[DT_DVT_RUN_OFFSET]->words[run];
        input->rows_left_in_run = runs->columns[DT_DVT_RUN_ROWS]->words[run];
        input->rows_seen += input->rows_left_in_run;
        if (runs->columns[DT_DVT_RUN_PARTITION]->ints[run] != input->partition) continue;
        if (offset >= input->end_offset) return fail_damaged(input, "its index points past its rows");
        jump(input, offset);
        input->state = IN_RUN;
        return DT_POLL_READY;
    }
    if (has_more_runs(input)) {
        if (input->runs) jump(input, input->index_offset);
        return read_runs(input, fuel);
    }
    if (input->rows_seen != input->totals[DT_DVT_ROWS]) return fail_damaged(input, "its index is incomplete");
    bool is_last = input->index_offset + DT_DVT_TRAILER_BYTES == input->origin->size;
    input->state = FINISHED;
    return is_last ? DT_POLL_DONE : fail_damaged(input, "bytes follow its trailer, as when two files are joined");
}

static dt_poll read_run(dvt_input *input, dt_fuel *fuel, dt_batch **out) {
    dt_batch *block;
    dt_poll poll = read_block(input, fuel, &block);
    if (poll != DT_POLL_READY) return poll;
    if (!is_data(input, block) || block->partition != input->partition || block->row_count > input->rows_left_in_run) {
        dt_batch_free(block);
        return fail_damaged(input, "a block is not what its index says");
    }
    input->rows_left_in_run -= block->row_count;
    if (!input->rows_left_in_run) input->state = SEEKING_RUN;
    *out = block;
    return DT_POLL_READY;
}

static bool choose_columns(dvt_input *input, const dt_typed_request *request) {
    uint32_t count = input->file.schema.count;
    input->wanted = dt_alloc_zeroed(input->context->memory, dt_bitmap_words(count + 1) * sizeof *input->wanted);
    for (uint32_t i = 0; input->wanted && i < request->spec.column_count; i++) {
        uint32_t at = request->spec.columns[i];
        if (at != DT_NO_COLUMN) input->wanted[at / 64] |= UINT64_C(1) << at % 64;
    }
    if (input->wanted) dt_block_decoder_want(input->decoder, input->wanted, count);
    return input->wanted;
}

/* Frees the block. NULL when there is no memory. */
static dt_batch *arrange_columns(dt_batch *block, const dt_scan_spec *spec) {
    dt_batch *rows = dt_batch_new(block->memory, spec->column_count, block->row_count);
    if (rows) rows->partition = block->partition;
    for (uint32_t i = 0; rows && i < spec->column_count; i++) {
        if (spec->columns[i] != DT_NO_COLUMN) rows->columns[i] = dt_vector_retain(block->columns[spec->columns[i]]);
    }
    dt_batch_free(block);
    return rows;
}

static dt_poll next_block(dt_typed_file *file, const dt_typed_request *request, dt_fuel *fuel, dt_batch **out) {
    dvt_input *input = (dvt_input *)file;
    if (!input->wanted && !choose_columns(input, request)) return dt_poll_no_memory(input->context);
    *out = NULL;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && !*out) {
        switch (input->state) {
        case DATA: poll = read_data(input, fuel, out); break;
        case INDEX: poll = pass_index(input, fuel); break;
        case LAST_BYTES: poll = expect_nothing_more(input, fuel); break;
        case SEEKING_RUN: poll = seek_run(input, fuel); break;
        case IN_RUN: poll = read_run(input, fuel, out); break;
        default: poll = DT_POLL_DONE;
        }
    }
    file->offset = input->stream.offset;
    if (*out && !dt_origin_can_seek(input->origin)) file->widest_row = dt_dvt_widest_row(*out);
    if (*out && !(*out = arrange_columns(*out, &request->spec))) return dt_poll_no_memory(input->context);
    if (poll != DT_POLL_DONE) return poll;
    poll = dt_byte_stream_check(&input->stream, fuel);
    return poll == DT_POLL_READY ? DT_POLL_DONE : poll;
}

static void explain(const dt_reader *reader, dt_string *text) {
    int64_t partition = dt_options_int(reader->arguments, "partition", ALL_PARTITIONS);
    if (partition != ALL_PARTITIONS) dt_string_format(text, ", partition %lld", (long long)partition);
}

bool dt_dvt_source_open(dt_reader *reader) {
    static const dt_typed_file_class methods = {create_input, open_input, next_block, free_input, .explain = explain};
    return dt_typed_source_open(reader, &methods);
}
