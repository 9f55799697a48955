/* text_window.c: filling, decoding and growing the window.
 * Lines are counted as text comes in, in the pass that also checks for ASCII, so parsers need not count them: the line
 * of a place is found by counting back from the end. */
#include "format/text_window.h"

#include "base/simd.h"
#include "base/utf8.h"

enum {
    READ_BYTES = 64 * 1024,
    TRANSCODED_READ_BYTES = 24 * 1024,
    MOVE_SLICE_BYTES = 128 * 1024,
    LEAST_READ_ROOM = 4096,
    TRANSCODING_GAP = 2048, /* A read leaves this much free, so that its bytes can swell in place. */
    EASY_FILLS_TO_SHRINK = 32
};

/* ---- Counting lines ---- */

typedef struct tally {
    size_t line_ends;
    bool has_non_ascii;
} tally;

static DT_ALWAYS_INLINE tally tally_with(const char *text, size_t size, char previous, dt_match_function match,
                                         dt_high_function high) {
    uint64_t line_ends = 0, non_ascii = 0, after_return = previous == '\r';
    for (size_t at = 0; at < size; at += DT_SIMD_BLOCK) {
        uint64_t within = DT_LIKELY(size - at >= DT_SIMD_BLOCK) ? UINT64_MAX : (UINT64_C(1) << (size - at)) - 1;
        uint64_t returns = match(text + at, '\r');
        line_ends += dt_count_bits((returns | (match(text + at, '\n') & ~(returns << 1 | after_return))) & within);
        after_return = returns >> 63;
        non_ascii |= high(text + at) & within;
    }
    return (tally){(size_t)line_ends, non_ascii != 0};
}

#ifdef __wasm_simd128__
/* Bit masks cost more here than comparisons do, so each place of a vector keeps a count, for as long as a byte can. */
DT_NO_INLINE static tally tally_baseline(const char *text, size_t size, char previous) {
    enum { WIDTH = sizeof(v128_t), RUN_BYTES = 128 * WIDTH };
    const v128_t returns = wasm_i8x16_splat('\r'), feeds = wasm_i8x16_splat('\n');
    size_t head = DT_MIN(size, 1 + (size - 1) % RUN_BYTES); /* So that the runs are whole, and have a byte before. */
    tally counted = tally_with(text, head, previous, dt_match_baseline, dt_high_baseline);
    v128_t seen = wasm_i8x16_splat(0), totals = seen;
    for (const char *run = text + head; run < text + size; run += RUN_BYTES) {
        v128_t counts = wasm_i8x16_splat(0);
#pragma clang loop unroll_count(4)
        for (size_t at = 0; at < RUN_BYTES; at += WIDTH) {
            v128_t bytes = wasm_v128_load(run + at),
                   after_return = wasm_i8x16_eq(wasm_v128_load(run - 1 + at), returns);
            v128_t ends = wasm_i8x16_eq(bytes, returns) | wasm_v128_andnot(wasm_i8x16_eq(bytes, feeds), after_return);
            counts = wasm_i8x16_sub(counts, ends);
            seen |= bytes;
        }
        totals = wasm_i32x4_add(totals, wasm_u32x4_extadd_pairwise_u16x8(wasm_u16x8_extadd_pairwise_u8x16(counts)));
    }
    for (unsigned i = 0; i < 4; i++) counted.line_ends += (size_t)totals[i];
    counted.has_non_ascii |= wasm_i8x16_bitmask(seen) != 0;
    return counted;
}
#else
DT_NO_INLINE static tally tally_baseline(const char *text, size_t size, char previous) {
    return tally_with(text, size, previous, dt_match_baseline, dt_high_baseline);
}
#endif

#ifdef DT_HAS_AVX2
DT_TARGET_AVX2 static tally tally_avx2(const char *text, size_t size, char previous) {
    return tally_with(text, size, previous, dt_match_avx2, dt_high_avx2);
}
#endif

static tally tally_new_text(const dt_window *window, size_t size) {
#ifdef DT_HAS_AVX2
    if (window->bytes.context->simd == DT_SIMD_AVX2)
        return tally_avx2(window->data + window->end, size, window->last_byte);
#endif
    return tally_baseline(window->data + window->end, size, window->last_byte);
}

size_t dt_count_line_ends(const char *text, size_t size, char previous) {
    return tally_baseline(text, size, previous).line_ends;
}

/* ---- Reporting ---- */

DT_PRINTF(5, 0)
static DT_COLD void word_with(const dt_window *window, const char *at, dt_error *error, dt_status code,
                              const char *format, va_list arguments) {
    size_t later = dt_count_line_ends(at, (size_t)(window->data + window->end - at), at[-1]);
    dt_fail_with(error, code, format, arguments);
    dt_error_prepend(error, ": ");
    if (window->lines_count_from)
        dt_error_prepend(error, " after byte %llu", (unsigned long long)window->lines_count_from);
    dt_error_prepend(error, "%s, line %llu", dt_origin_name(window->bytes.origin),
                     (unsigned long long)window->line_ends - later + 1);
}

void dt_window_word(const dt_window *window, const char *at, dt_error *error, dt_status code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    word_with(window, at, error, code, format, arguments);
    va_end(arguments);
}

void dt_window_warn(const dt_window *window, const char *at, const char *format, ...) {
    dt_error warning;
    va_list arguments;
    va_start(arguments, format);
    word_with(window, at, &warning, DT_OK, format, arguments);
    va_end(arguments);
    window->bytes.context->warn(window->bytes.context, warning.message);
}

bool dt_window_skips(const dt_window *window, const char *at, const char *format, ...) {
    dt_context *context = window->bytes.context;
    bool skips = window->bad_rows != DT_BAD_ROWS_FAIL;
    if (window->bad_rows == DT_BAD_ROWS_IGNORE || (skips && ++context->skipped_rows > DT_WARNED_BAD_ROWS)) return true;
    dt_error warning;
    va_list arguments;
    va_start(arguments, format);
    word_with(window, at, skips ? &warning : context->error, DT_BAD_DATA, format, arguments);
    va_end(arguments);
    if (skips) {
        dt_error_prepend(&warning, "skipped ");
        context->warn(context, warning.message);
    } else {
        dt_error_append(context->error, ", or pass on_error = \"skip\" to leave such rows out");
    }
    return skips;
}

/* ---- Room ---- */

static size_t usual_capacity(const dt_context *context) {
    return dt_memory_limit(context->memory) >= 64 * DT_MIB ? 112 * DT_KIB : 64 * DT_KIB;
}

static size_t held_bytes(const dt_window *window) { return dt_window_size(window) + window->undecoded; }
static size_t free_room(const dt_window *window) { return window->capacity - window->end - window->undecoded; }

static void free_buffer(char *data) { dt_free(data ? data - DT_WINDOW_PADDING : NULL); }

static DT_COLD dt_poll start_moving(dt_window *window, size_t capacity) {
    dt_context *context = window->bytes.context;
    if (!dt_reserve(context, capacity)) return DT_POLL_WAIT_MEMORY;
    char *block = dt_alloc(context->memory, capacity + 2 * (size_t)DT_WINDOW_PADDING);
    if (!block) return dt_poll_no_memory(context);
    memset(block, 0, DT_WINDOW_PADDING);
    window->successor = block + DT_WINDOW_PADDING;
    window->successor_capacity = capacity;
    window->moved = 0;
    return DT_POLL_READY;
}

static dt_poll keep_moving(dt_window *window, dt_fuel *fuel) {
    while (window->moved < held_bytes(window)) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        size_t part = DT_MIN(held_bytes(window) - window->moved, (size_t)MOVE_SLICE_BYTES);
        memcpy(window->successor + window->moved, dt_window_text(window) + window->moved, part);
        window->moved += part;
        dt_burn(fuel, part);
    }
    free_buffer(window->data);
    window->data = window->successor;
    window->capacity = window->successor_capacity;
    window->successor = NULL;
    window->end -= window->start;
    window->start = 0;
    return DT_POLL_READY;
}

static DT_COLD dt_poll start_growing(dt_window *window) {
    dt_context *context = window->bytes.context;
    size_t longest_row = DT_MIN(dt_memory_limit(context->memory) / 8, 1024 * DT_MIB);
    size_t largest = longest_row + 2 * (size_t)LEAST_READ_ROOM;
    if (window->capacity < largest) return start_moving(window, DT_MIN(2 * window->capacity, largest));
    dt_window_word(window, dt_window_text(window), context->error, DT_BAD_DATA,
                   "the row is longer than %s, which is the limit (an eighth of memory, and at most 1GB); look for a "
                   "quote that is never closed, or raise the memory option",
                   dt_spell_size(longest_row).text);
    return DT_POLL_FAILED;
}

static dt_poll make_room(dt_window *window, dt_fuel *fuel) {
    if (window->successor) return keep_moving(window, fuel);
    if (window->start > 0) {
        memmove(window->data, dt_window_text(window), held_bytes(window));
        dt_burn(fuel, held_bytes(window) / 8);
        window->end -= window->start;
        window->start = 0;
    }
    size_t usual = usual_capacity(window->bytes.context);
    window->easy_fills = held_bytes(window) <= usual / 2 ? window->easy_fills + 1 : 0;
    dt_poll poll;
    if (!window->data || (window->capacity > usual && window->easy_fills >= EASY_FILLS_TO_SHRINK)) {
        poll = start_moving(window, usual);
    } else if (free_room(window) < (window->undecoded >= DT_UTF8_MAX ? DT_UTF8_MAX : LEAST_READ_ROOM)) {
        poll = start_growing(window);
    } else {
        return DT_POLL_READY;
    }
    return poll == DT_POLL_READY ? keep_moving(window, fuel) : poll;
}

/* ---- Decoding ---- */

static void accept_text(dt_window *window, size_t size, tally counted) {
    if (size == 0) return;
    window->end += size;
    window->text_bytes += size;
    window->line_ends += counted.line_ends;
    window->last_byte = window->data[window->end - 1];
}

static DT_COLD void warn_of_windows_1252(const dt_window *window) {
    dt_error warning;
    dt_fail(&warning, DT_OK,
            "%s is not UTF-8, so it is read as Windows-1252; pass the encoding option to say what it is",
            dt_origin_name(window->bytes.origin));
    window->bytes.context->warn(window->bytes.context, warning.message);
}

void dt_window_take_windows_1252(dt_window *window) {
    *window->found = DT_ENCODING_WINDOWS_1252;
    if (!window->declared) warn_of_windows_1252(window);
}

static DT_COLD dt_poll fail_decoding(dt_window *window, dt_status code, const char *cure) {
    dt_window_word(window, window->data + window->end, window->bytes.context->error, code,
                   "the text is not valid %s; %s", dt_encoding_name(*window->found), cure);
    return DT_POLL_FAILED;
}

static dt_poll transcode(dt_window *window, dt_fuel *fuel) {
    char *text = window->data + window->end, *out = text;
    char *stop = window->data + DT_MIN(window->capacity, window->end + 3 * window->undecoded + DT_UTF8_MAX);
    const char *in = memmove(stop - window->undecoded, text, window->undecoded);
    bool valid = dt_transcode(*window->found, &in, DT_MIN(stop, in + TRANSCODED_READ_BYTES), &out);
    dt_burn(fuel, 3 * (size_t)(out - text));
    bool is_cut_short = window->bytes_ended && out == text && window->undecoded > 0;
    window->undecoded = (size_t)(stop - in);
    memmove(out, in, window->undecoded);
    accept_text(window, (size_t)(out - text), tally_new_text(window, (size_t)(out - text)));
    if (valid && !is_cut_short) return DT_POLL_READY;
    return fail_decoding(window, DT_BAD_DATA, "the file is damaged or cut short, or needs the encoding option");
}

/* `at` may lie in text that has not been accepted yet. */
static DT_COLD void warn_of_mixed_encodings(const dt_window *window, const char *at) {
    const char *end = window->data + window->end;
    uint64_t line = window->line_ends + dt_count_line_ends(end, (size_t)(at - end), window->last_byte) + 1;
    dt_error warning;
    dt_fail(&warning, DT_OK,
            "%s, line %llu: a byte is not UTF-8, unlike the text before it; repair it, or that text comes out garbled",
            dt_origin_name(window->bytes.origin), (unsigned long long)line);
    window->bytes.context->warn(window->bytes.context, warning.message);
}

static dt_poll validate(dt_window *window, dt_fuel *fuel) {
    size_t size = window->undecoded;
    tally counted = tally_new_text(window, size);
    dt_burn(fuel, counted.has_non_ascii ? size : size / 16);
    dt_utf8_result result = DT_UTF8_VALID;
    if (counted.has_non_ascii) result = dt_utf8_validate(window->data + window->end, window->undecoded, &size);
    if (result == DT_UTF8_VALID || (result == DT_UTF8_CUT_OFF && !window->bytes_ended)) {
        window->has_non_ascii |= counted.has_non_ascii && !dt_is_ascii(window->data + window->end, size);
        window->undecoded -= size;
        accept_text(window, size, counted);
        return DT_POLL_READY;
    }
    bool began_as_utf8 = window->has_non_ascii || !dt_is_ascii(window->data + window->end, size);
    bool is_cut_short = began_as_utf8 && result == DT_UTF8_CUT_OFF;
    if (!window->declared && !window->has_non_ascii && !is_cut_short) { /* The text so far reads the same in both. */
        if (began_as_utf8) warn_of_mixed_encodings(window, window->data + window->end + size);
        dt_window_take_windows_1252(window);
        return transcode(window, fuel);
    }
    accept_text(window, size, tally_new_text(window, size));
    if (window->declared) return fail_decoding(window, DT_BAD_DATA, "repair it, or pass another encoding");
    if (is_cut_short) return fail_decoding(window, DT_BAD_DATA, "the file is cut short within a character");
    warn_of_mixed_encodings(window, window->data + window->end);
    fail_decoding(window, DT_TYPES_CHANGED, "pass encoding = \"windows-1252\" to read all of it as that");
    *window->found = DT_ENCODING_WINDOWS_1252;
    return DT_POLL_FAILED;
}

static DT_COLD dt_poll read_head(dt_window *window, dt_fuel *fuel) {
    dt_slice head = {window->data, window->undecoded};
    size_t mark_size;
    dt_encoding detected = dt_encoding_detect(head, &mark_size);
    const char *other = window->declared || detected ? NULL : dt_describe_non_text(head);
    dt_burn(fuel, 2000);
    if (other) {
        return dt_poll_fail(window->bytes.context, DT_BAD_DATA, "cannot read %s: this is %s",
                            dt_origin_name(window->bytes.origin), other);
    }
    if (mark_size) window->declared = detected;
    if (window->declared || detected) *window->found = window->declared ? window->declared : detected;
    if (!*window->found) *window->found = DT_ENCODING_UTF8;
    if (!window->declared && *window->found == DT_ENCODING_WINDOWS_1252) warn_of_windows_1252(window);
    window->undecoded -= mark_size;
    if (mark_size) memmove(window->data, window->data + mark_size, window->undecoded);
    window->knows_head = true;
    return DT_POLL_READY;
}

static dt_poll decode(dt_window *window, dt_fuel *fuel) {
    if (!window->knows_head) {
        bool has_all_there_is = window->bytes_ended || (window->undecoded >= 2 && dt_window_is_trickle(window));
        if (window->undecoded < DT_HEAD_BYTES && !has_all_there_is) return DT_POLL_READY;
        if (read_head(window, fuel) != DT_POLL_READY) return DT_POLL_FAILED;
    }
    return *window->found == DT_ENCODING_UTF8 ? validate(window, fuel) : transcode(window, fuel);
}

/* ---- Filling ---- */

static dt_poll read_more(dt_window *window, dt_fuel *fuel) {
    size_t moved, most = *window->found > DT_ENCODING_UTF8 ? TRANSCODED_READ_BYTES : READ_BYTES;
    size_t size = DT_MIN(free_room(window) - TRANSCODING_GAP, most);
    dt_poll poll =
        dt_byte_stream_read(&window->bytes, window->data + window->end + window->undecoded, size, &moved, fuel);
    if (poll == DT_POLL_READY) {
        window->undecoded += moved;
        window->dry_polls_in_a_row = 0;
    } else if (dt_poll_is_dry(poll)) {
        window->dry_polls += window->bytes.offset > 0;
        window->dry_polls_in_a_row++;
    }
    window->bytes_ended = poll == DT_POLL_DONE;
    return window->bytes_ended ? DT_POLL_READY : poll;
}

static dt_poll end_text(dt_window *window) {
    window->ended = true;
    if (window->text_bytes == 0 || dt_is_line_end(window->last_byte)) return DT_POLL_DONE;
    window->data[window->end] = '\n';
    accept_text(window, 1, (tally){.line_ends = 1});
    return DT_POLL_READY;
}

dt_poll dt_window_fill(dt_window *window, dt_fuel *fuel) {
    uint64_t before = window->text_bytes;
    while (!window->ended) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_poll poll = make_room(window, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (window->bytes_ended && window->undecoded == 0) return end_text(window);
        bool is_behind = window->knows_head && window->undecoded >= DT_UTF8_MAX;
        if (!window->bytes_ended && !is_behind) poll = read_more(window, fuel);
        if (poll != DT_POLL_READY && !dt_poll_is_dry(poll)) return poll;
        if (decode(window, fuel) != DT_POLL_READY) return DT_POLL_FAILED;
        if (window->text_bytes > before) return DT_POLL_READY;
        if (poll != DT_POLL_READY) return poll;
    }
    return DT_POLL_DONE;
}

/* The core has no clock to wait by, but a host sleeps between polls. A trickle either pauses for several of them, or
 * keeps running dry after a few bytes. */
bool dt_window_is_trickle(const dt_window *window) {
    return window->dry_polls_in_a_row >= 4 || window->dry_polls >= 1000 + window->bytes.offset / 1024;
}

void dt_window_seek(dt_window *window, uint64_t offset, uint64_t line_ends, char last_byte) {
    dt_byte_stream_seek(&window->bytes, offset);
    window->start = window->end = window->undecoded = 0;
    window->text_bytes = offset;
    window->line_ends = line_ends;
    window->last_byte = last_byte;
}

void dt_window_close(dt_window *window) {
    dt_byte_stream_close(&window->bytes);
    free_buffer(window->data);
    free_buffer(window->successor);
    *window = (dt_window){0};
}
