/* pages.c: a body is decompressed in place if its store is a block, and otherwise a piece at a time. */
#include "format/parquet/pages.h"

#include "codec/crc32.h"

/* Most headers are far shorter. What is read beyond one is the start of its body. */
#define HEADER_WINDOW 512
#define PIECE_BYTES (32 * DT_KIB)

enum { DATA_HEADER = 5, DICTIONARY_HEADER = 7, V2_HEADER = 8 };

static size_t body_window(const dt_pages *pages) {
    return dt_clamp(dt_memory_limit(pages->context->memory) / 256, 32 * DT_KIB, DT_BLOCK_BYTES);
}

static void start_thrift(dt_pages *pages, uint64_t offset, uint64_t stop, size_t window) {
    if (!pages->input.store) dt_cursor_open(&pages->input, pages->file, window);
    pages->input.window = window;
    pages->offset = offset;
    dt_cursor_seek(&pages->input, offset, stop);
    dt_thrift_start(&pages->thrift, &pages->input);
}

void dt_pages_start_struct(dt_pages *pages, uint64_t offset, uint64_t size) {
    start_thrift(pages, offset, offset + size, body_window(pages));
}

/* ---- The header ---- */

static void take_header_field(dt_page_header *header, const dt_thrift *field) {
    uint32_t value = dt_thrift_count(field, UINT32_MAX);
    switch (field->path) {
    case 1: header->type = value; break;
    case 2: header->plain_size = value; break;
    case 3: header->end = value; break;
    case 4:
        header->crc = (uint32_t)field->integer;
        header->has_crc = true;
        break;
    case DT_FIELD(DATA_HEADER, 1):
    case DT_FIELD(DICTIONARY_HEADER, 1):
    case DT_FIELD(V2_HEADER, 1): header->value_count = value; break;
    case DT_FIELD(DATA_HEADER, 2):
    case DT_FIELD(DICTIONARY_HEADER, 2):
    case DT_FIELD(V2_HEADER, 4): header->encoding = value; break;
    case DT_FIELD(DATA_HEADER, 3): header->definition_encoding = value; break;
    case DT_FIELD(DATA_HEADER, 4): header->repetition_encoding = value; break;
    case DT_FIELD(V2_HEADER, 5): header->definition_size = value; break;
    case DT_FIELD(V2_HEADER, 6): header->repetition_size = value; break;
    case DT_FIELD(V2_HEADER, 7): header->is_compressed = value; break;
    default: break;
    }
}

static uint64_t levels_size(const dt_page_header *header) {
    return header->type == DT_PARQUET_DATA_PAGE_V2 ? (uint64_t)header->definition_size + header->repetition_size : 0;
}

dt_poll dt_pages_read_header(dt_pages *pages, uint64_t offset, dt_fuel *fuel) {
    dt_page_header *header = &pages->header;
    if (pages->state != DT_IN_HEADER) {
        if (offset >= pages->data_end) return dt_parquet_damaged(pages->context, "its pages run into its footer");
        start_thrift(pages, offset, pages->data_end, HEADER_WINDOW);
        *header =
            (dt_page_header){.end = UINT32_MAX, .type = UINT32_MAX, .plain_size = UINT32_MAX, .is_compressed = true};
        pages->state = DT_IN_HEADER;
    }
    dt_poll poll;
    while ((poll = dt_thrift_next(&pages->thrift, fuel)) == DT_POLL_READY) take_header_field(header, &pages->thrift);
    if (poll != DT_POLL_DONE) return poll;
    pages->state = DT_BETWEEN_PAGES;
    uint64_t size = header->end;
    header->body = dt_cursor_offset(&pages->input);
    header->end += header->body;
    bool is_sound = header->type != UINT32_MAX && size <= INT32_MAX && header->end <= pages->data_end &&
                    header->plain_size <= INT32_MAX && header->value_count <= INT32_MAX &&
                    levels_size(header) <= DT_MIN(size, (uint64_t)header->plain_size);
    return is_sound ? DT_POLL_READY : dt_parquet_damaged(pages->context, "the page's header is malformed");
}

/* ---- The body ---- */

static dt_poll fail_wrong_size(const dt_pages *pages) {
    return dt_parquet_damaged(pages->context, "the page is not of the size that its header says");
}

static dt_poll choose_decoder(dt_pages *pages, uint32_t number) {
    static const dt_codec_class *const codecs[] = {
        [DT_PARQUET_SNAPPY] = &dt_snappy_codec, [DT_PARQUET_GZIP] = &dt_gzip_codec,
        [DT_PARQUET_LZ4] = &dt_lz4_codec,       [DT_PARQUET_BROTLI] = &dt_brotli_codec,
        [DT_PARQUET_ZSTD] = &dt_zstd_codec,     [DT_PARQUET_LZ4_RAW] = &dt_lz4_codec};
    const dt_codec_class *codec = number < DT_COUNT_OF(codecs) ? codecs[number] : NULL;
    if (!codec) {
        return dt_poll_fail(pages->context, DT_BAD_DATA,
                            "it is compressed with %s, which Dovetail cannot read; write the file with Snappy or zstd",
                            number == DT_PARQUET_LZO ? "LZO" : "an unknown codec");
    }
    if (pages->decoder && codec == pages->codec) return DT_POLL_READY;
    if (dt_codec_check(codec, false, pages->context->error) != DT_OK) return DT_POLL_FAILED;
    dt_coder_free(pages->decoder);
    pages->codec = codec;
    pages->decoder = codec->new_decoder(pages->context->memory);
    return pages->decoder ? DT_POLL_READY : dt_poll_no_memory(pages->context);
}

/* How many bytes at the start of the body are not compressed. */
static uint64_t stored_plainly(const dt_page_header *header, uint32_t codec) {
    bool is_plain = codec == DT_PARQUET_UNCOMPRESSED || !header->is_compressed;
    return is_plain ? header->end - header->body : levels_size(header);
}

static dt_poll start_body(dt_pages *pages, uint32_t codec, dt_store *store, size_t small) {
    const dt_page_header *header = &pages->header;
    uint64_t plain = stored_plainly(header, codec);
    bool is_all_plain = plain == header->end - header->body;
    if (is_all_plain && plain != header->plain_size) return fail_wrong_size(pages);
    dt_poll poll = is_all_plain ? DT_POLL_READY : choose_decoder(pages, codec);
    if (poll == DT_POLL_READY) poll = dt_store_begin(store, header->plain_size, small);
    if (poll != DT_POLL_READY) return poll;
    if (!is_all_plain) dt_coder_start_page(pages->decoder, header->plain_size - plain, store->place == DT_IN_BLOCK);
    pages->input.window = body_window(pages);
    dt_cursor_seek(&pages->input, header->body, header->end);
    pages->checked = header->body;
    pages->crc = 0;
    pages->is_drained = true;
    pages->piece_size = pages->piece_moved = 0;
    pages->state = DT_IN_BODY;
    return DT_POLL_READY;
}

/* Has some of the body at hand, which the checksum then covers. */
static dt_poll fetch(dt_pages *pages, dt_fuel *fuel) {
    dt_cursor *input = &pages->input;
    dt_poll poll = dt_cursor_need(input, 1, fuel);
    if (poll != DT_POLL_READY || !pages->header.has_crc || input->end_offset <= pages->checked) return poll;
    size_t size = (size_t)(input->end_offset - pages->checked);
    pages->crc = dt_crc32(pages->context->simd, pages->crc, (dt_slice){input->end - size, size});
    pages->checked = input->end_offset;
    dt_burn(fuel, size);
    if (pages->checked < pages->header.end || pages->crc == pages->header.crc) return DT_POLL_READY;
    return dt_parquet_damaged(pages->context, "the page's checksum is wrong");
}

static dt_poll copy_some(dt_pages *pages, dt_store *store, uint64_t most, dt_fuel *fuel) {
    dt_cursor *input = &pages->input;
    size_t moved = 0;
    dt_poll poll = fetch(pages, fuel);
    if (poll == DT_POLL_READY)
        poll = dt_store_append(store, input->at, (size_t)DT_MIN(most, (uint64_t)dt_cursor_held(input)), &moved, fuel);
    input->at += moved;
    return poll;
}

static dt_poll fail_decoding(const dt_pages *pages) {
    if (!pages->decoder->problem) return dt_fail_window(pages->decoder, pages->codec, pages->context);
    return dt_poll_fail(pages->context, DT_CORRUPT, "damaged file: its %s data is malformed (%s)", pages->codec->name,
                        pages->decoder->problem);
}

static dt_poll decode_some(dt_pages *pages, dt_store *store, uint64_t start, dt_fuel *fuel) {
    dt_cursor *input = &pages->input;
    dt_coder *decoder = pages->decoder;
    bool is_in_place = store->place == DT_IN_BLOCK;
    dt_poll poll = pages->is_drained ? fetch(pages, fuel) : DT_POLL_READY;
    if (poll != DT_POLL_READY) return poll;
    if (!is_in_place && !pages->piece && !(pages->piece = dt_alloc(pages->context->memory, PIECE_BYTES)))
        return dt_poll_no_memory(pages->context);
    size_t missing = (size_t)(pages->header.plain_size - store->size);
    size_t room = decoder->room = is_in_place ? missing : DT_MIN(missing, PIECE_BYTES);
    decoder->output = is_in_place ? store->block + store->size : pages->piece;
    decoder->input = (dt_slice){input->at, dt_cursor_held(input)};
    poll = dt_decode(decoder, pages->context, fuel);
    if (poll == DT_POLL_FAILED) return fail_decoding(pages);
    input->at = input->end - decoder->input.size;
    pages->piece_moved = 0;
    pages->piece_size = is_in_place ? 0 : room - decoder->room;
    if (is_in_place) store->size += room - decoder->room;
    if (poll == DT_POLL_WAIT_INPUT) dt_cursor_seek(input, start, pages->header.end);
    pages->is_drained = poll == DT_POLL_READY || poll == DT_POLL_WAIT_INPUT;
    if (poll == DT_POLL_WAIT_OUTPUT && !room) return fail_wrong_size(pages);
    return poll == DT_POLL_YIELD || poll == DT_POLL_WAIT_MEMORY ? poll : DT_POLL_READY;
}

dt_poll dt_pages_read_body(dt_pages *pages, uint32_t codec, dt_store *store, size_t small, dt_fuel *fuel) {
    const dt_page_header *header = &pages->header;
    uint64_t plain = stored_plainly(header, codec);
    dt_poll poll = pages->state == DT_IN_BODY ? DT_POLL_READY : start_body(pages, codec, store, small);
    while (poll == DT_POLL_READY) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, 100);
        if (pages->piece_moved < pages->piece_size) {
            poll = dt_store_append(store, pages->piece, pages->piece_size, &pages->piece_moved, fuel);
        } else if (store->size < plain) {
            poll = copy_some(pages, store, plain - store->size, fuel);
        } else if (dt_cursor_left(&pages->input) || (!pages->is_drained && store->size < header->plain_size)) {
            poll = decode_some(pages, store, header->body + plain, fuel);
        } else {
            break;
        }
    }
    if (poll != DT_POLL_READY) return poll;
    pages->state = DT_BETWEEN_PAGES;
    if (pages->decoder && pages->decoder->window > DT_BLOCK_BYTES) { /* Too much to hold until the next page. */
        dt_coder_free(pages->decoder);
        pages->decoder = NULL;
    }
    return store->size == header->plain_size ? DT_POLL_READY : fail_wrong_size(pages);
}

void dt_pages_clear(dt_pages *pages) {
    dt_cursor_close(&pages->input);
    dt_coder_free(pages->decoder);
    dt_free(pages->piece);
    *pages = (dt_pages){pages->context, pages->file, .data_end = pages->data_end};
}
