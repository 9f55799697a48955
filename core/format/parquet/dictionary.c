/* dictionary.c: loading, expanding and looking up. */
/* Optimise: kernel */
#include "format/parquet/dictionary.h"

#include "sched/scheduler.h"

#define EXPANDED_AT_ONCE (32 * DT_KIB)

typedef struct dt_dictionary_load {
    enum { READING_HEADER, READING_BODY, CHOOSING, DECODING, FINDING_ENTRIES, EXPANDING } state;
    dt_store page; /* Always a block. */
    uint32_t count;
    dt_values values;
    dt_decoded decoded;

    uint32_t *starts; /* Of each BYTE_ARRAY in the page, and of the next. */
    uint32_t found, expanded;
    uint32_t index_count, next_index; /* In the scratch. */
    dt_string bytes;                  /* On their way to the spill file. */
    dt_slice pending;
    size_t moved;
} dt_dictionary_load;

static void free_load(dt_dictionary *dictionary) {
    dt_dictionary_load *load = dictionary->load;
    if (!load) return;
    dt_values_close(&load->values);
    dt_store_clear(&load->page);
    dt_vector_release(load->decoded.vector);
    dt_string_clear(&load->bytes);
    dt_free(load->starts);
    dt_free(load);
    dictionary->load = NULL;
}

void dt_dictionary_clear(dt_dictionary *dictionary, dt_context *context) {
    free_load(dictionary);
    dt_vector_release(dictionary->vector);
    if (dictionary->expansion) dt_store_clear(dictionary->expansion);
    dt_free(dictionary->expansion);
    dt_parquet_unclaim(context, &dictionary->claimed);
    *dictionary = (dt_dictionary){0};
}

/* ---- Loading ---- */

static dt_poll read_header(dt_dictionary_load *load, const dt_dictionary_use *use, dt_fuel *fuel) {
    dt_context *context = use->pages->context;
    const dt_page_header *header = &use->pages->header;
    dt_poll poll = dt_pages_read_header(use->pages, use->offset, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (header->type != DT_PARQUET_DICTIONARY_PAGE) return dt_parquet_damaged(context, "its dictionary is missing");
    uint64_t width = dt_parquet_width(use->out->stored), count = load->count = header->value_count;
    uint64_t least = use->out->stored->physical == DT_PARQUET_BOOLEAN ? count / 8 : count * (width ? width : 4);
    if (least > header->plain_size ||
        (header->encoding != DT_PARQUET_PLAIN && header->encoding != DT_PARQUET_PLAIN_DICTIONARY))
        return dt_parquet_damaged(context, "its dictionary is malformed");
    /* It cannot spill, and its decoder may have a window beside it. */
    uint64_t bytes = header->plain_size + (width ? 0 : 4 * count), needed = bytes * 8 / 3;
    if (needed > dt_memory_limit(context->memory)) {
        return dt_poll_fail(context, DT_NO_MEMORY,
                            "its dictionary has %s, which takes a `memory` of at least %lluMB; raise that option, or "
                            "leave the column out",
                            dt_spell_size(bytes).text, (unsigned long long)needed / DT_MIB + 1);
    }
    load->state = READING_BODY;
    return DT_POLL_READY;
}

/* Dictionaries may have more of the budget than pages, since expanding one costs more than spilling one. */
static dt_poll choose_way(dt_dictionary *dictionary, const dt_dictionary_use *use) {
    dt_dictionary_load *load = dictionary->load;
    dt_context *context = use->pages->context;
    uint64_t bytes =
        load->count * (uint64_t)dt_type_width(use->type) + (dt_type_is_view(use->type) ? load->page.size : 0);
    size_t most = DT_SCALED(dt_memory_limit(context->memory) / 5);
    bool is_kept = bytes <= use->window || use->out->stored->physical == DT_PARQUET_BOOLEAN || dictionary->claimed ||
                   (bytes <= most && dt_parquet_claim(context, &dictionary->claimed, (size_t)bytes, most));
    if (!is_kept) bytes = dt_parquet_width(use->out->stored) ? 0 : 4 * ((uint64_t)load->count + 1);
    if (bytes > INT32_MAX) return dt_parquet_damaged(context, "its dictionary is malformed");
    if (bytes > context->batch_bytes && !dt_reserve(context, (size_t)bytes)) return DT_POLL_WAIT_MEMORY;
    load->state = is_kept ? DECODING : bytes ? FINDING_ENTRIES : EXPANDING;
    if (is_kept) {
        load->decoded = (dt_decoded){context,
                                     use->out->stored,
                                     use->out->zone,
                                     use->out->may_truncate,
                                     .vector = dt_vector_new(context->memory, use->type, load->count),
                                     .enough = SIZE_MAX};
        dt_values_open(&load->values, DT_PARQUET_PLAIN, &load->page, 0, 0);
        return load->decoded.vector ? DT_POLL_READY : dt_poll_no_memory(context);
    }
    if (bytes && !(load->starts = dt_alloc(context->memory, (size_t)bytes))) return dt_poll_no_memory(context);
    if (bytes) load->starts[0] = 0;
    if (!(dictionary->expansion = dt_alloc(context->memory, sizeof(dt_store)))) return dt_poll_no_memory(context);
    *dictionary->expansion = (dt_store){.context = context};
    return DT_POLL_READY;
}

static dt_poll decode_some(dt_dictionary *dictionary, const dt_dictionary_use *use, dt_fuel *fuel) {
    dt_dictionary_load *load = dictionary->load;
    dt_context *context = use->pages->context;
    uint32_t count = DT_MIN(load->count - load->decoded.count, (uint32_t)DT_MAX_BATCH_ROWS);
    if (load->page.size > context->batch_bytes && !dt_reserve(context, 0)) return DT_POLL_WAIT_MEMORY;
    dt_burn(fuel, count * dt_type_width(use->type) / 2); /* Its slots may be fresh pages. */
    if (count) return dt_values_read(&load->values, &load->decoded, count, use->scratch, fuel);
    dictionary->vector = dt_vector_retain(load->decoded.vector);
    dictionary->longest = load->decoded.longest;
    if (dictionary->claimed) {
        dt_parquet_unclaim(context, &dictionary->claimed);
        dt_parquet_claim(context, &dictionary->claimed, dt_vector_bytes(dictionary->vector), SIZE_MAX);
    }
    return DT_POLL_DONE;
}

/* ---- Expanding ---- */

static dt_poll find_entries(dt_dictionary_load *load, dt_fuel *fuel) {
    uint32_t end = DT_MIN(load->count, load->found + DT_MAX_BATCH_ROWS);
    dt_burn(fuel, 8 * (uint64_t)(end - load->found));
    for (; load->found < end; load->found++) {
        uint64_t start = load->starts[load->found], next = start + 4 + dt_load32(load->page.block + start);
        if (next > load->page.size) return dt_parquet_damaged(load->page.context, "its dictionary is malformed");
        load->starts[load->found + 1] = (uint32_t)next;
    }
    if (end == load->count) load->state = EXPANDING;
    return DT_POLL_READY;
}

static dt_slice entry_at(const dt_dictionary_load *load, size_t width, uint32_t index) {
    if (width) return (dt_slice){load->page.block + index * width, width};
    return (dt_slice){load->page.block + load->starts[index], load->starts[index + 1] - load->starts[index]};
}

/* Only the levels tell how many indices count. The rest is padding, so the end of the page or a wrong index just ends
 * the expansion, and it is whoever needs more values that fails. */
static dt_poll fetch_indices(dt_dictionary_load *load, const dt_dictionary_use *use, dt_fuel *fuel) {
    dt_context *context = use->pages->context;
    load->next_index = 0;
    load->index_count = DT_MIN(use->most - load->expanded, (uint32_t)DT_MAX_BATCH_ROWS);
    uint32_t count = load->index_count;
    dt_poll poll = count ? dt_values_read_indices(use->values, &count, use->scratch, fuel) : DT_POLL_DONE;
    bool has_ended = poll == DT_POLL_FAILED && context->error->code == DT_CORRUPT && use->values->has_started;
    if (has_ended) *context->error = (dt_error){.code = DT_OK};
    load->index_count = poll == DT_POLL_READY || has_ended ? count : 0;
    load->expanded = has_ended ? use->most : load->expanded + load->index_count;
    return has_ended ? DT_POLL_READY : poll;
}

static dt_poll expand_some(dt_dictionary *dictionary, const dt_dictionary_use *use, dt_fuel *fuel) {
    dt_dictionary_load *load = dictionary->load;
    dt_poll poll = dt_store_append(dictionary->expansion, load->pending.data, load->pending.size, &load->moved, fuel);
    if (poll == DT_POLL_READY && load->next_index == load->index_count) poll = fetch_indices(load, use, fuel);
    if (poll == DT_POLL_DONE) dt_values_open(use->values, DT_PARQUET_PLAIN, dictionary->expansion, 0, use->window);
    if (poll != DT_POLL_READY) return poll;
    size_t width = dt_parquet_width(use->out->stored), size = load->moved = 0;
    char *room = dt_string_room(&load->bytes, EXPANDED_AT_ONCE + DT_TEXT_SLACK);
    if (!room) return dt_poll_no_memory(use->pages->context);
    load->pending = (dt_slice){room, 0};
    for (; load->next_index < load->index_count; load->next_index++) {
        uint32_t index = use->scratch->indices[load->next_index];
        if (index >= load->count) {
            load->index_count = load->next_index;
            load->expanded = use->most;
            break;
        }
        dt_slice entry = entry_at(load, width, index);
        dt_burn(fuel, 10);
        if (size + entry.size > EXPANDED_AT_ONCE) {
            if (size) break;
            load->pending = entry;
            load->next_index++;
            return DT_POLL_READY;
        }
        dt_text_copy_bytes(room + size, entry.data, entry.size);
        size += entry.size;
    }
    load->pending.size = size;
    return DT_POLL_READY;
}

dt_poll dt_dictionary_prepare(dt_dictionary *dictionary, const dt_dictionary_use *use, dt_fuel *fuel) {
    dt_context *context = use->pages->context;
    if (dictionary->vector) return DT_POLL_READY;
    if (!dictionary->load) {
        dt_dictionary_clear(dictionary, context);
        if (!(dictionary->load = dt_alloc(context->memory, sizeof(dt_dictionary_load))))
            return dt_poll_no_memory(context);
        *dictionary->load = (dt_dictionary_load){.page = {.context = context}, .bytes = {.memory = context->memory}};
    }
    dt_dictionary_load *load = dictionary->load;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && dt_fuel_remains(fuel)) {
        switch (load->state) {
        case READING_HEADER: poll = read_header(load, use, fuel); break;
        case READING_BODY:
            poll = dt_pages_read_body(use->pages, use->codec, &load->page, SIZE_MAX, fuel);
            if (poll == DT_POLL_READY) load->state = CHOOSING;
            break;
        case CHOOSING: poll = choose_way(dictionary, use); break;
        case DECODING: poll = decode_some(dictionary, use, fuel); break;
        case FINDING_ENTRIES: poll = find_entries(load, fuel); break;
        case EXPANDING: poll = expand_some(dictionary, use, fuel); break;
        }
    }
    /* The page cannot spill, so no other task may start on one of its own meanwhile. */
    if (poll != DT_POLL_DONE && context->task && load->state != READING_HEADER) context->task->runs_next = true;
    if (poll != DT_POLL_DONE) return poll == DT_POLL_READY ? DT_POLL_YIELD : poll;
    free_load(dictionary);
    return DT_POLL_READY;
}

/* ---- Looking up ---- */

dt_poll dt_dictionary_check(const dt_dictionary *dictionary, dt_context *context, const uint32_t *indices,
                            uint32_t count) {
    uint32_t last = dictionary->vector->capacity - 1, signs = last;
    for (size_t i = 0; i < count; i++) signs |= indices[i] | (last - indices[i]);
    return signs >> 31 ? dt_parquet_damaged(context, "an index is beyond its dictionary") : DT_POLL_READY;
}

dt_poll dt_dictionary_look_up(const dt_dictionary *dictionary, const uint32_t *indices, uint32_t count, dt_decoded *out,
                              dt_fuel *fuel) {
    const dt_vector *entries = dictionary->vector;
    dt_vector *vector = out->vector;
    size_t before = vector->heap ? vector->heap->bytes - vector->heap->room : 0;
    if (!dt_vector_copy(vector, out->count, entries, indices, count)) return dt_poll_no_memory(out->context);
    size_t added = vector->heap ? vector->heap->bytes - vector->heap->room - before : 0;
    out->count += count;
    out->bytes += added;
    out->longest = DT_MAX(out->longest, dictionary->longest);
    dt_burn(fuel, count * (uint64_t)(entries->capacity > 16 * DT_KIB ? 8 : 1) + added / 2);
    return DT_POLL_READY;
}
