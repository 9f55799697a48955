/* values.c: each encoding gives PLAIN values, where they lie or in the scratch, and convert.c takes those. */
/* Optimise: rows */
#include "format/parquet/values.h"

#include "format/parquet/deltas.h"

enum { LENGTHS_AT_ONCE = 32 };

typedef struct length_stream {
    dt_deltas deltas;
    uint64_t lengths[LENGTHS_AT_ONCE];
    uint32_t count, next;
} length_stream;

/* Integers use the first stream. Bytes have one for their lengths, after one for their prefixes if they share those. */
typedef struct dt_delta_values {
    dt_string previous;
    uint32_t stream_count;
    length_stream streams[];
} dt_delta_values;

static bool is_delta_encoding(uint32_t encoding) {
    return encoding >= DT_PARQUET_DELTA_BINARY_PACKED && encoding <= DT_PARQUET_DELTA_BYTE_ARRAY;
}

void dt_values_close(dt_values *values) {
    if (is_delta_encoding(values->encoding) && values->deltas) {
        for (uint32_t i = 0; i < values->deltas->stream_count; i++)
            dt_cursor_close(&values->deltas->streams[i].deltas.cursor);
        dt_string_clear(&values->deltas->previous);
        dt_free(values->deltas);
    }
    dt_cursor_close(&values->runs.cursor);
    *values = (dt_values){.deltas = NULL};
}

void dt_values_open(dt_values *values, uint32_t encoding, const dt_store *store, uint64_t start, size_t window) {
    dt_values_close(values);
    values->encoding = encoding;
    values->start = start;
    dt_cursor_open(&values->runs.cursor, store, window);
    dt_cursor_seek(&values->runs.cursor, start, store->size);
}

/* A pause with some values to show for it is left to come again. */
static dt_poll unless_some(dt_poll poll, uint32_t count) {
    return count && poll != DT_POLL_FAILED ? DT_POLL_READY : poll;
}

/* ---- PLAIN, and runs ---- */

static dt_poll read_plain(dt_values *values, dt_decoded *out, uint32_t count, dt_fuel *fuel) {
    dt_cursor *cursor = &values->runs.cursor;
    uint64_t width = dt_parquet_width(out->stored), size = width;
    dt_poll poll = width ? DT_POLL_READY : dt_cursor_need(cursor, 4, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (!width) size = 4 + (uint64_t)dt_load32(cursor->at);
    if (size <= dt_cursor_left(cursor)) poll = dt_parquet_expect(out->context, size);
    if (poll == DT_POLL_READY) poll = dt_cursor_need(cursor, size, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (!width) return dt_decoded_add_arrays(out, cursor, count, fuel);
    count = dt_decoded_room(out, (uint32_t)DT_MIN((uint64_t)count, dt_cursor_held(cursor) / width), (size_t)width);
    cursor->at += count * width;
    return dt_decoded_add_fixed(out, cursor->at - count * width, count, fuel);
}

static dt_poll read_booleans(dt_values *values, dt_decoded *out, uint32_t count, dt_scratch *scratch, dt_fuel *fuel) {
    if (!values->has_started && values->encoding == DT_PARQUET_PLAIN) {
        dt_runs_start_packed(&values->runs, 1, false);
    } else if (!values->has_started) {
        if (dt_cursor_skip(&values->runs.cursor, 4) != DT_POLL_READY) return DT_POLL_FAILED; /* Their size. */
        dt_runs_start(&values->runs, 1);
    }
    values->has_started = true;
    uint32_t done = 0;
    dt_poll poll = dt_runs_read_levels(&values->runs, (uint8_t *)scratch->bytes, count, &done, fuel);
    uint64_t *words = out->vector->words + out->count;
    for (size_t i = 0; i < done; i++) words[i] = scratch->bytes[i] != 0;
    out->count += done;
    dt_burn(fuel, done);
    return poll;
}

dt_poll dt_values_read_indices(dt_values *values, uint32_t *count, dt_scratch *scratch, dt_fuel *fuel) {
    dt_cursor *cursor = &values->runs.cursor;
    if (!values->has_started) {
        dt_poll poll = dt_cursor_need(cursor, 1, fuel);
        if (poll != DT_POLL_READY) return poll;
        uint8_t width = (uint8_t)*cursor->at++;
        if (width > 32) return dt_parquet_damaged(cursor->store->context, "its indices are wider than 32 bits");
        dt_runs_start(&values->runs, width);
        values->has_started = true;
    }
    uint32_t wanted = *count;
    *count = 0;
    dt_poll poll = dt_runs_read(&values->runs, scratch->indices, wanted, count, fuel);
    dt_burn(fuel, *count);
    return unless_some(poll, *count);
}

/* ---- BYTE_STREAM_SPLIT: the first bytes of all values, then their second bytes, and so on ---- */

static dt_poll read_split(dt_values *values, dt_decoded *out, uint32_t count, dt_scratch *scratch, dt_fuel *fuel) {
    dt_cursor *cursor = &values->runs.cursor;
    size_t width = dt_parquet_width(out->stored);
    uint64_t size = cursor->store->size - values->start, total = size / width;
    count = dt_decoded_room(out, DT_MIN(count, (uint32_t)(sizeof scratch->bytes / width)), width);
    if (size % width || count > total - values->split_done)
        return dt_parquet_damaged(out->context, "its byte streams are of the wrong size");
    for (; values->progress < width; values->progress++) {
        uint64_t offset = values->start + values->progress * total + values->split_done;
        dt_cursor_seek(cursor, offset, offset + count);
        dt_poll poll = dt_cursor_need(cursor, count, fuel);
        if (poll != DT_POLL_READY) return poll;
        const char *restrict stream = cursor->at;
        char *restrict bytes = scratch->bytes + values->progress;
        for (size_t i = 0; i < count; i++) bytes[i * width] = stream[i];
        dt_burn(fuel, count);
    }
    values->progress = 0;
    values->split_done += count;
    return dt_decoded_add_fixed(out, scratch->bytes, count, fuel);
}

/* ---- The delta encodings ---- */

/* Only a pass over a stream of lengths tells where the next part of the page starts. */
static dt_poll start_deltas(dt_values *values, dt_fuel *fuel) {
    dt_cursor *rest = &values->runs.cursor;
    dt_context *context = rest->store->context;
    uint32_t count = values->encoding == DT_PARQUET_DELTA_BYTE_ARRAY ? 2 : 1;
    if (!values->deltas) {
        values->deltas = dt_alloc_zeroed(context->memory, sizeof(dt_delta_values) + count * sizeof(length_stream));
        if (!values->deltas) return dt_poll_no_memory(context);
        *values->deltas = (dt_delta_values){{.memory = context->memory}, count};
    }
    for (; values->progress < count; values->progress++) {
        dt_deltas *deltas = &values->deltas->streams[values->progress].deltas;
        uint64_t start = dt_cursor_offset(rest);
        if (!deltas->cursor.store) {
            dt_cursor_open(&deltas->cursor, rest->store, rest->window / count);
            dt_cursor_seek(&deltas->cursor, start, rest->stop);
        }
        if (values->encoding == DT_PARQUET_DELTA_BINARY_PACKED) break;
        dt_poll poll = dt_deltas_pass(deltas, fuel);
        if (poll != DT_POLL_READY) return poll;
        dt_cursor_seek(rest, dt_cursor_offset(&deltas->cursor), rest->stop);
        dt_cursor_seek(&deltas->cursor, start, dt_cursor_offset(rest));
        dt_deltas_start(deltas);
    }
    values->has_started = true;
    return DT_POLL_READY;
}

static dt_poll read_delta_integers(dt_values *values, dt_decoded *out, uint32_t count, dt_scratch *scratch,
                                   dt_fuel *fuel) {
    uint32_t done = 0;
    dt_poll poll = dt_deltas_read(&values->deltas->streams[0].deltas, scratch->words, count, &done, fuel);
    if (poll == DT_POLL_FAILED || !done) return poll;
    if (out->stored->physical == DT_PARQUET_INT32) {
        for (size_t i = 0; i < done; i++) dt_store32(scratch->bytes + 4 * i, (uint32_t)scratch->words[i]);
    }
    dt_burn(fuel, 2 * (uint64_t)done);
    return dt_decoded_add_fixed(out, scratch->bytes, done, fuel);
}

/* Has the next length at hand. `most` are sure to be in the page. */
static dt_poll fetch_lengths(length_stream *stream, uint32_t most, dt_fuel *fuel) {
    if (stream->next < stream->count) return DT_POLL_READY;
    stream->next = stream->count = 0;
    dt_poll poll =
        dt_deltas_read(&stream->deltas, stream->lengths, DT_MIN(most, LENGTHS_AT_ONCE), &stream->count, fuel);
    return unless_some(poll, stream->count);
}

static dt_poll read_delta_array(dt_values *values, dt_decoded *out, uint32_t most, dt_fuel *fuel) {
    dt_cursor *cursor = &values->runs.cursor;
    dt_string *previous = &values->deltas->previous;
    length_stream *prefixes = values->deltas->streams, *suffixes = prefixes + values->deltas->stream_count - 1;
    dt_poll poll = fetch_lengths(prefixes, most, fuel);
    if (poll == DT_POLL_READY) poll = fetch_lengths(suffixes, most, fuel);
    if (poll != DT_POLL_READY) return poll;
    uint32_t prefix = prefixes == suffixes ? 0 : (uint32_t)prefixes->lengths[prefixes->next];
    uint32_t size = (uint32_t)suffixes->lengths[suffixes->next];
    if (prefix > previous->size || size > dt_cursor_left(cursor))
        return dt_parquet_damaged(out->context, "a value's length is out of range");
    poll = dt_parquet_expect(out->context, (uint64_t)prefix + size);
    if (poll == DT_POLL_READY) poll = dt_cursor_need(cursor, size, fuel);
    if (poll != DT_POLL_READY) return poll;
    dt_slice value = {cursor->at, size};
    cursor->at += size;
    suffixes->next++;
    if (prefixes == suffixes) return dt_decoded_add(out, value, fuel);
    prefixes->next++;
    previous->size = prefix;
    dt_string_append(previous, value);
    return previous->failed ? dt_poll_no_memory(out->context) : dt_decoded_add(out, dt_string_slice(previous), fuel);
}

static dt_poll read_deltas(dt_values *values, dt_decoded *out, uint32_t count, dt_scratch *scratch, dt_fuel *fuel) {
    dt_poll poll = values->has_started ? DT_POLL_READY : start_deltas(values, fuel);
    if (poll == DT_POLL_READY && values->encoding == DT_PARQUET_DELTA_BINARY_PACKED)
        return read_delta_integers(values, out, count, scratch, fuel);
    for (; poll == DT_POLL_READY && count && !dt_decoded_is_full(out) && dt_fuel_remains(fuel); count--)
        poll = read_delta_array(values, out, count, fuel);
    return poll;
}

static dt_poll read_encoded(dt_values *values, dt_decoded *out, uint32_t count, dt_scratch *scratch, dt_fuel *fuel) {
    uint8_t physical = out->stored->physical;
    uint32_t width = dt_parquet_width(out->stored);
    switch (values->encoding) {
    case DT_PARQUET_PLAIN:
    case DT_PARQUET_RLE:
        if (physical == DT_PARQUET_BOOLEAN) return read_booleans(values, out, count, scratch, fuel);
        if (values->encoding == DT_PARQUET_PLAIN) return read_plain(values, out, count, fuel);
        break;
    case DT_PARQUET_DELTA_BINARY_PACKED:
        if (physical != DT_PARQUET_INT32 && physical != DT_PARQUET_INT64) break;
        return read_deltas(values, out, count, scratch, fuel);
    case DT_PARQUET_DELTA_LENGTH_BYTE_ARRAY:
    case DT_PARQUET_DELTA_BYTE_ARRAY:
        if (physical < DT_PARQUET_BYTE_ARRAY) break;
        return read_deltas(values, out, count, scratch, fuel);
    case DT_PARQUET_BYTE_STREAM_SPLIT:
        if (!width || width > sizeof scratch->bytes) break;
        return read_split(values, out, count, scratch, fuel);
    default: break;
    }
    return dt_poll_fail(out->context, DT_BAD_DATA,
                        "the page has encoding %u, which Dovetail cannot read for such a column; write the file with "
                        "the usual encodings",
                        (unsigned)values->encoding);
}

dt_poll dt_values_read(dt_values *values, dt_decoded *out, uint32_t count, dt_scratch *scratch, dt_fuel *fuel) {
    dt_poll poll = read_encoded(values, out, count, scratch, fuel);
    if (poll == DT_POLL_READY) dt_cursor_trim(&values->runs.cursor);
    return poll;
}
