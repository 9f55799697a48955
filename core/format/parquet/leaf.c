/* leaf.c: a piece is filled with levels and values in turns, across pages. It ends early if it has enough text, and the
 * levels beyond its end then start the next. */
/* Optimise: kernel */
#include "format/parquet/leaf.h"

enum { PIECE_FUEL = 150 };

/* ---- Chunks ---- */

static void drop_piece(dt_leaf *leaf) {
    dt_vector_release(leaf->piece.vector);
    dt_vector_release(leaf->out.vector);
    leaf->piece = (dt_piece){0};
    leaf->out.vector = NULL;
    leaf->out.count = leaf->level_count = leaf->due = leaf->left_in_page = 0;
    leaf->repetition_count = leaf->definition_count = 0;
    leaf->rows_to_skip = 0;
    leaf->is_filling = leaf->is_skipping_row = false;
    leaf->state = DT_LEAF_HEADER;
}

static void close_page(dt_leaf *leaf) {
    dt_cursor_close(&leaf->repetition_runs.cursor);
    dt_cursor_close(&leaf->definition_runs.cursor);
    dt_values_close(&leaf->values);
}

void dt_leaf_clear(dt_leaf *leaf) {
    drop_piece(leaf);
    close_page(leaf);
    dt_dictionary_clear(&leaf->dictionary, leaf->out.context);
    dt_store_clear(&leaf->page);
    dt_free(leaf->definitions);
    leaf->definitions = leaf->repetitions = NULL;
}

/* Tells storage of the bytes up to `offset` and some way beyond, in steps that are worth a request. */
static void tell_storage(dt_leaf *leaf, uint64_t offset) {
    uint64_t ahead = leaf->setting->prefetch, end = DT_MIN(offset + ahead, leaf->wanted_end);
    if (leaf->told >= end || leaf->told > offset + ahead / 2) return;
    dt_store_prefetch(leaf->setting->pages.file, leaf->told, end - leaf->told);
    leaf->told = end;
}

void dt_leaf_start(dt_leaf *leaf, uint32_t codec, uint64_t start, uint64_t end, uint64_t entry_count) {
    drop_piece(leaf);
    close_page(leaf);
    dt_dictionary_clear(&leaf->dictionary, leaf->out.context);
    leaf->codec = (uint8_t)DT_MIN(codec, UINT8_MAX);
    leaf->start = leaf->page_offset = leaf->next_page = leaf->told = start;
    leaf->end = end;
    leaf->left_in_chunk = entry_count;
}

void dt_leaf_skip(dt_leaf *leaf, uint64_t rows, uint64_t page, uint64_t rows_in_page, uint64_t wanted_end) {
    if (page >= leaf->next_page && rows_in_page < rows) {
        drop_piece(leaf);
        leaf->next_page = page;
        leaf->told = DT_MAX(leaf->told, page);
        leaf->left_in_chunk = UINT64_MAX;
        rows = rows_in_page;
    }
    *(leaf->max_repetition ? &leaf->rows_to_skip : &leaf->piece.at) += rows;
    leaf->wanted_end = wanted_end;
    tell_storage(leaf, leaf->next_page);
}

/* ---- Pages ---- */

/* Some old writers left the dictionary's header out of a chunk's size, so its count of entries goes first. */
static bool has_more_pages(const dt_leaf *leaf) {
    return leaf->left_in_chunk == UINT64_MAX ? leaf->next_page < leaf->end : leaf->left_in_chunk > 0;
}

static dt_poll read_header(dt_leaf *leaf, dt_fuel *fuel) {
    const dt_page_header *header = &leaf->setting->pages.header;
    if (!has_more_pages(leaf)) return DT_POLL_DONE;
    if (leaf->next_page >= leaf->end) return dt_parquet_damaged(leaf->out.context, "the column has too few values");
    leaf->page_offset = leaf->next_page;
    dt_poll poll = dt_pages_read_header(&leaf->setting->pages, leaf->next_page, fuel);
    if (poll != DT_POLL_READY) return poll;
    leaf->next_page = header->end;
    tell_storage(leaf, header->end);
    bool is_data = header->type == DT_PARQUET_DATA_PAGE || header->type == DT_PARQUET_DATA_PAGE_V2;
    if (!is_data || !header->value_count) return DT_POLL_READY;
    if (leaf->left_in_chunk != UINT64_MAX) leaf->left_in_chunk -= DT_MIN(leaf->left_in_chunk, header->value_count);
    close_page(leaf);
    if (!dt_is_dictionary_encoding(header->encoding)) dt_dictionary_clear(&leaf->dictionary, leaf->out.context);
    leaf->state = DT_LEAF_BODY;
    return DT_POLL_READY;
}

static dt_poll start_levels(dt_leaf *leaf, dt_run_reader *runs, uint8_t max, uint32_t encoding, uint64_t size,
                            dt_fuel *fuel) {
    const dt_page_header *header = &leaf->setting->pages.header;
    dt_cursor *cursor = &runs->cursor;
    uint64_t start = leaf->section;
    unsigned width = max ? dt_highest_bit(max) + 1 : 0;
    bool is_first_version = header->type == DT_PARQUET_DATA_PAGE;
    bool is_bit_packed = is_first_version && encoding == DT_PARQUET_BIT_PACKED;
    if (!cursor->store) dt_cursor_open(cursor, &leaf->page, leaf->setting->window / 4);
    if (is_first_version) size = ((uint64_t)header->value_count * width + 7) / 8;
    if (is_first_version && max && !is_bit_packed) {
        if (encoding != DT_PARQUET_RLE)
            return dt_parquet_damaged(leaf->out.context, "its levels have no known encoding");
        dt_cursor_seek(cursor, start, leaf->page.size);
        dt_poll poll = dt_cursor_need(cursor, 4, fuel);
        if (poll != DT_POLL_READY) return poll;
        size = dt_load32(cursor->at);
        start += 4;
    }
    if (size > leaf->page.size - start) return dt_parquet_damaged(leaf->out.context, "its levels are beyond the page");
    dt_cursor_seek(cursor, start, start + size);
    if (is_bit_packed) dt_runs_start_packed(runs, width, true);
    if (!is_bit_packed) dt_runs_start(runs, width);
    leaf->section = (uint32_t)(start + size);
    return DT_POLL_READY;
}

/* One step toward a page that can be decoded. */
static dt_poll open_page(dt_leaf *leaf, dt_fuel *fuel) {
    dt_leaf_setting *setting = leaf->setting;
    const dt_page_header *header = &setting->pages.header;
    dt_poll poll = DT_POLL_READY;
    switch (leaf->state) {
    case DT_LEAF_DECODING: leaf->state = DT_LEAF_HEADER; return DT_POLL_READY;
    case DT_LEAF_HEADER: return read_header(leaf, fuel);
    case DT_LEAF_BODY:
        leaf->section = 0;
        poll = dt_pages_read_body(&setting->pages, leaf->codec, &leaf->page, setting->window, fuel);
        break;
    case DT_LEAF_REPETITIONS:
        poll = start_levels(leaf, &leaf->repetition_runs, leaf->max_repetition, header->repetition_encoding,
                            header->repetition_size, fuel);
        break;
    case DT_LEAF_DEFINITIONS:
        poll = start_levels(leaf, &leaf->definition_runs, leaf->max_definition, header->definition_encoding,
                            header->definition_size, fuel);
        if (poll != DT_POLL_READY) break;
        dt_values_open(&leaf->values, header->encoding, &leaf->page, leaf->section, setting->window);
        leaf->left_in_page = leaf->page_entries = header->value_count;
        break;
    }
    if (poll == DT_POLL_READY) leaf->state++;
    return poll;
}

/* ---- Levels ---- */

/* How many of the levels are `max`, or UINT32_MAX if one is more. Bytes are summed a short stretch at a time, so that
 * the loop stays in narrow lanes. */
static uint32_t count_greatest(const uint8_t *levels, size_t count, uint8_t max) {
    enum { STRETCH = 128 };
    uint32_t total = 0;
    uint8_t highest = 0;
    for (size_t first = 0; first < count; first += STRETCH) {
        uint8_t sum = 0;
        for (size_t i = first, end = DT_MIN(count, first + STRETCH); i < end; i++) {
            sum += levels[i] == max;
            highest = DT_MAX(highest, levels[i]);
        }
        total += sum;
    }
    return highest > max ? UINT32_MAX : total;
}

static dt_poll read_levels(dt_leaf *leaf, uint32_t count, dt_fuel *fuel) {
    uint32_t due = count;
    if (leaf->max_definition) {
        const dt_run_reader *runs = &leaf->definition_runs;
        size_t room = leaf->setting->entries + DT_RUNS_SLACK;
        if (!leaf->definitions) leaf->definitions = dt_alloc(leaf->out.context->memory, (1 + leaf->is_nested) * room);
        if (!leaf->definitions) return dt_poll_no_memory(leaf->out.context);
        uint8_t *definitions = leaf->definitions + leaf->level_count;
        dt_poll poll = DT_POLL_READY;
        if (leaf->max_repetition) {
            leaf->repetitions = leaf->definitions + room;
            poll = dt_runs_read_levels(&leaf->repetition_runs, leaf->repetitions + leaf->level_count, count,
                                       &leaf->repetition_count, fuel);
        }
        bool has_no_null = !leaf->definition_count && runs->kind == DT_RUN_REPEATED && runs->left >= count &&
                           runs->value == leaf->max_definition;
        if (poll == DT_POLL_READY)
            poll = dt_runs_read_levels(&leaf->definition_runs, definitions, count, &leaf->definition_count, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!has_no_null) due = count_greatest(definitions, count, leaf->max_definition);
        if (due == UINT32_MAX) return dt_parquet_damaged(leaf->out.context, "a level is out of range");
        dt_burn(fuel, has_no_null && !leaf->max_repetition ? count / 16 : count);
    }
    leaf->repetition_count = leaf->definition_count = 0;
    leaf->level_count += count;
    leaf->left_in_page -= count;
    leaf->due += due;
    return DT_POLL_READY;
}

/* ---- Values ---- */

static dt_poll make_vector(dt_leaf *leaf, uint32_t capacity) {
    if (!leaf->out.vector) leaf->out.vector = dt_vector_new(leaf->out.context->memory, leaf->type, capacity);
    return leaf->out.vector ? DT_POLL_READY : dt_poll_no_memory(leaf->out.context);
}

/* A batch counts all of a dictionary as its own, so only a small one is handed on. Words cost no more when flat. */
static bool can_share_dictionary(const dt_leaf *leaf, uint32_t count, uint32_t wanted) {
    return count == wanted && !leaf->out.vector && !leaf->is_nested && dt_type_is_view(leaf->type) &&
           dt_vector_bytes(leaf->dictionary.vector) <= leaf->out.enough;
}

static dt_poll look_up(dt_leaf *leaf, uint32_t count, uint32_t wanted, dt_fuel *fuel) {
    dt_dictionary *dictionary = &leaf->dictionary;
    dt_decoded *out = &leaf->out;
    const uint32_t *indices = leaf->setting->scratch.indices;
    count = dt_decoded_room(out, count, dictionary->longest);
    dt_poll poll = dt_parquet_expect(out->context, dictionary->longest);
    if (poll == DT_POLL_READY) poll = dt_values_read_indices(&leaf->values, &count, &leaf->setting->scratch, fuel);
    if (poll == DT_POLL_READY) poll = dt_dictionary_check(dictionary, out->context, indices, count);
    if (poll != DT_POLL_READY) return poll;
    if (can_share_dictionary(leaf, count, wanted)) {
        out->vector = dt_vector_pick(dictionary->vector, indices, count);
        out->count = count;
        out->longest = dictionary->longest;
        return out->vector ? DT_POLL_READY : dt_poll_no_memory(out->context);
    }
    poll = make_vector(leaf, wanted);
    return poll == DT_POLL_READY ? dt_dictionary_look_up(dictionary, indices, count, out, fuel) : poll;
}

static dt_poll read_values(dt_leaf *leaf, uint32_t wanted, dt_fuel *fuel) {
    dt_leaf_setting *setting = leaf->setting;
    uint32_t count = leaf->due - leaf->out.count;
    if (leaf->type == DT_NULL) return dt_parquet_damaged(leaf->out.context, "it has a value, though its type has none");
    if (!dt_is_dictionary_encoding(leaf->values.encoding)) {
        dt_poll poll = make_vector(leaf, wanted);
        return poll == DT_POLL_READY ? dt_values_read(&leaf->values, &leaf->out, count, &setting->scratch, fuel) : poll;
    }
    if (leaf->dictionary.vector) return look_up(leaf, count, wanted, fuel);
    dt_dictionary_use use = {&setting->pages, leaf->start,        leaf->codec,     &leaf->out,       leaf->type,
                             &leaf->values,   leaf->page_entries, setting->window, &setting->scratch};
    return dt_dictionary_prepare(&leaf->dictionary, &use, fuel);
}

/* ---- Pieces ---- */

/* Moves each value up to its entry's slot, from the last, with no branch on the levels. */
static DT_ALWAYS_INLINE void spread(const dt_leaf *leaf, size_t count, size_t words_in_slot) {
    const uint8_t *levels = leaf->definitions, max = leaf->max_definition;
    uint64_t *words = leaf->out.vector->words, *validity = dt_vector_own_validity(leaf->out.vector), bits = 0;
    for (size_t i = count, value = leaf->out.count; i-- > 0;) {
        uint64_t has_value = levels[i] == max;
        value -= has_value;
        for (size_t w = 0; w < words_in_slot; w++)
            words[i * words_in_slot + w] = words[value * words_in_slot + w] & (0 - has_value);
        bits = bits << 1 | has_value;
        if (i % 64 == 0) validity[i / 64] = bits;
    }
}

static dt_poll finish_piece(dt_leaf *leaf, uint32_t wanted, dt_fuel *fuel) {
    uint32_t count = leaf->level_count;
    for (uint32_t missing = leaf->due - leaf->out.count; missing; count--)
        missing -= !leaf->max_definition || leaf->definitions[count - 1] == leaf->max_definition;
    if (make_vector(leaf, wanted) != DT_POLL_READY) return DT_POLL_FAILED;
    if (leaf->out.count < count) {
        switch (dt_type_layout(leaf->type)) {
        case DT_LAYOUT_WORD: spread(leaf, count, 1); break;
        case DT_LAYOUT_VIEW: spread(leaf, count, 2); break;
        }
        dt_burn(fuel, 2 * (uint64_t)count);
    }
    leaf->piece.vector = leaf->out.vector;
    leaf->piece.count = count;
    leaf->out.vector = NULL;
    leaf->is_filling = false;
    return DT_POLL_READY;
}

static void start_piece(dt_leaf *leaf) {
    dt_piece *piece = &leaf->piece;
    leaf->level_count -= piece->count;
    if (leaf->definitions) memmove(leaf->definitions, leaf->definitions + piece->count, leaf->level_count);
    if (leaf->repetitions) memmove(leaf->repetitions, leaf->repetitions + piece->count, leaf->level_count);
    dt_vector_release(piece->vector);
    *piece = (dt_piece){.at = piece->at - piece->count};
    leaf->due -= leaf->out.count;
    leaf->out.count = 0;
    leaf->out.bytes = leaf->out.longest = 0;
    leaf->is_filling = true;
}

static dt_poll read_piece(dt_leaf *leaf, uint32_t wanted, dt_fuel *fuel) {
    if (!leaf->is_filling) start_piece(leaf);
    /* Entries that are skipped get pieces of their own. */
    if (leaf->piece.at && !leaf->is_nested) wanted = (uint32_t)DT_MIN(leaf->piece.at, (uint64_t)leaf->setting->entries);
    wanted = DT_MAX(wanted, leaf->level_count);
    dt_burn(fuel, PIECE_FUEL);
    for (;;) {
        bool owes_values = leaf->out.count < leaf->due;
        if (owes_values ? dt_decoded_is_full(&leaf->out) : leaf->level_count == wanted) break;
        /* Where rows are not entries, the next page may not be wanted at all. */
        if (!owes_values && !leaf->left_in_page && leaf->level_count && leaf->is_nested) break;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_poll poll = owes_values ? read_values(leaf, wanted, fuel)
                       : leaf->left_in_page
                           ? read_levels(leaf, DT_MIN(wanted - leaf->level_count, leaf->left_in_page), fuel)
                           : open_page(leaf, fuel);
        if (poll == DT_POLL_DONE && leaf->level_count) break;
        if (poll != DT_POLL_READY) return poll;
    }
    return finish_piece(leaf, wanted, fuel);
}

dt_poll dt_leaf_fill(dt_leaf *leaf, uint32_t wanted, dt_fuel *fuel) {
    dt_piece *piece = &leaf->piece;
    for (;;) {
        /* A row is left behind at the first entry of the next. */
        for (; leaf->rows_to_skip && piece->at < piece->count; piece->at++) {
            dt_burn(fuel, 2);
            if (leaf->is_skipping_row && !leaf->repetitions[piece->at] && !--leaf->rows_to_skip) break;
            leaf->is_skipping_row = true;
        }
        if (piece->at < piece->count) {
            leaf->is_skipping_row = false;
            return DT_POLL_READY;
        }
        dt_poll poll = read_piece(leaf, wanted, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
}
