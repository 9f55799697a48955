/* window.c: filling, decoding and growing the window.
 * Lines are counted as text comes in, in the pass that also checks for ASCII, so parsers need not count them: the line
 * of a place is found by counting back from the end. */
/* Optimise: unrolled */
#include "format/text/window.h"

#include "base/simd.h"
#include "base/utf8.h"
#include "format/text/signature.h"

enum {
    READ_BYTES = 64 * 1024,
    REPAIRED_READ_BYTES = 12 * 1024,
    MOVE_SLICE_BYTES = 128 * 1024,
    LEAST_READ_ROOM = 4096,
    MOST_HELD_PADDING = 32 * 1024,
    REPLACEMENT_BYTES = 3,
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

static const char *encoding_name(const dt_window *window) {
    const char *name = dt_encoding_of(window->bytes.origin->mark, window->settings->encoding);
    return name ? name : "utf-8";
}

bool dt_window_skips(const dt_window *window, const char *at, const char *format, ...) {
    dt_context *context = window->bytes.context;
    bool skips = dt_window_skips_rows(window);
    if (skips && (!window->counts_repairs || ++context->repairs.skipped_rows > DT_WARNED_REPAIRS)) return true;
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

bool dt_window_skips_damage(const dt_window *window, const char *at) {
    return dt_window_skips(window, at, "the text is not valid %s; check the encoding option", encoding_name(window));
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
    window->is_overfull = true;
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
    } else if (free_room(window) < LEAST_READ_ROOM) {
        poll = start_growing(window);
    } else {
        return DT_POLL_READY;
    }
    return window->successor ? keep_moving(window, fuel) : poll;
}

/* ---- Decoding ---- */

static void accept_text(dt_window *window, size_t size, tally counted) {
    if (size == 0) return;
    window->end += size;
    window->text_bytes += size;
    window->line_ends += counted.line_ends;
    window->last_byte = window->data[window->end - 1];
}

static void accept_bytes(dt_window *window, size_t size) {
    window->undecoded -= size;
    accept_text(window, size, tally_new_text(window, size));
}

/* The bytes at the start of `text` that one U+FFFD stands for: as many as could have begun a character. */
static size_t invalid_size(const char *text, size_t size) {
    size_t length = 1;
    while (length < DT_MIN(size, (size_t)DT_UTF8_MAX - 1) &&
           dt_utf8_validate(text, length + 1, &(size_t){0}) == DT_UTF8_CUT_OFF)
        length++;
    return length;
}

/* Western text has a letter beyond ASCII here and there, and other scripts have runs of them. */
static const char *likely_encodings(const char *text, size_t size) {
    size_t run = 0;
    while (run < DT_MIN(size, (size_t)4) && (uint8_t)text[run] >= 0x80) run++;
    return run < 3 ? "\"windows-1252\" for a Western spreadsheet"
                   : "\"windows-1251\" for Cyrillic, \"gbk\" for Chinese, \"shift_jis\" for Japanese or "
                     "\"windows-1252\" for a Western spreadsheet";
}

/* The invalid bytes are the first of those that follow the text. */
static DT_COLD dt_poll fail_decoding(const dt_window *window, dt_utf8_result result) {
    dt_error *error = window->bytes.context->error;
    const char *at = window->data + window->end;
    dt_window_word(window, at, error, DT_BAD_DATA, "the text is not valid %s", encoding_name(window));
    if (window->transcoder || window->bytes.origin->mark) {
        dt_error_append(error, "; the file is damaged or cut short, or its encoding is another");
    } else {
        dt_error_append(error, " at byte 0x%02X; %sname the file's encoding, as in encoding = %s", (uint8_t)*at,
                        result == DT_UTF8_CUT_OFF ? "the file is cut short, or else " : "",
                        likely_encodings(at, window->undecoded));
    }
    dt_error_append(error, "; on_error = \"skip\" leaves such rows out, and \"replace\" puts U+FFFD");
    return DT_POLL_FAILED;
}

/* Puts U+FFFD or DT_UNDECODED for the invalid bytes at `*from`, which is at or after the end of the text. */
static void repair_bytes(dt_window *window, const char **from, size_t size) {
    dt_context *context = window->bytes.context;
    char *at = window->data + window->end;
    *from += size;
    if (dt_window_skips_rows(window)) {
        memset(at, DT_UNDECODED, size);
        accept_text(window, size, (tally){0});
        window->damage_end = window->text_bytes;
        return;
    }
    accept_text(window, dt_utf8_encode(DT_REPLACEMENT_CHARACTER, at), (tally){0});
    if (window->counts_repairs && ++context->repairs.replaced_characters <= DT_WARNED_REPAIRS)
        dt_window_warn(window, at, "replaced text that is not valid %s by U+FFFD", encoding_name(window));
}

/* The bytes first move out of the way of the longer text, for which the read has left room. */
static DT_COLD void repair_all(dt_window *window, size_t size, dt_fuel *fuel) {
    size_t shift = dt_window_skips_rows(window) ? 0 : DT_MIN(free_room(window), (REPLACEMENT_BYTES - 1) * size);
    const char *from = memmove(window->data + window->end + shift, window->data + window->end, window->undecoded);
    const char *stop = from + size, *end = from + window->undecoded;
    while (from < stop) {
        size_t valid;
        dt_utf8_result result = dt_utf8_validate(from, (size_t)(stop - from), &valid);
        memmove(window->data + window->end, from, valid);
        accept_text(window, valid, tally_new_text(window, valid));
        from += valid;
        if (result == DT_UTF8_VALID || (result == DT_UTF8_CUT_OFF && !window->bytes_ended && stop == end)) break;
        repair_bytes(window, &from, invalid_size(from, (size_t)(stop - from)));
        dt_burn(fuel, 30);
    }
    window->undecoded = (size_t)(end - from);
    memmove(window->data + window->end, from, window->undecoded);
}

/* Padding is held back until text follows it, and dropped if none does. */
static dt_poll validate(dt_window *window, dt_fuel *fuel) {
    const char *bytes = window->data + window->end;
    size_t padding = DT_MIN(dt_count_padding((dt_slice){bytes, window->undecoded}), (size_t)MOST_HELD_PADDING);
    size_t size = window->undecoded - padding, valid = size;
    if (window->bytes_ended) window->undecoded = size;
    tally counted = tally_new_text(window, size);
    dt_burn(fuel, padding + (counted.has_non_ascii ? size : size / 16));
    dt_utf8_result result = counted.has_non_ascii ? dt_utf8_validate(bytes, size, &valid) : DT_UTF8_VALID;
    if (result == DT_UTF8_VALID || (result == DT_UTF8_CUT_OFF && !window->bytes_ended && padding == 0)) {
        window->undecoded -= valid;
        accept_text(window, valid, counted);
        return DT_POLL_READY;
    }
    accept_bytes(window, valid);
    if (window->settings->on_error == DT_ON_ERROR_FAIL) return fail_decoding(window, result);
    repair_all(window, size - valid, fuel);
    return DT_POLL_READY;
}

static DT_COLD dt_poll read_head(dt_window *window, dt_fuel *fuel) {
    dt_origin *origin = window->bytes.origin;
    size_t mark_size;
    origin->mark = dt_find_byte_order_mark((dt_slice){window->data, window->undecoded}, &mark_size);
    dt_slice head = {window->data + mark_size, window->undecoded - mark_size};
    bool is_text = origin->mark || window->settings->says_encoding;
    dt_burn(fuel, 2000);
    if (!is_text && dt_check_is_text(head, dt_origin_name(origin), window->bytes.context->error) != DT_OK)
        return DT_POLL_FAILED;
    window->knows_head = true;
    window->undecoded = head.size;
    const char *encoding = dt_encoding_of(origin->mark, window->settings->encoding);
    if (!encoding) {
        memmove(window->data, head.data, head.size);
        return DT_POLL_READY;
    }
    window->transcoder = dt_transcoder_new(&window->bytes, encoding, head);
    window->undecoded = 0;
    window->bytes_ended = false;
    return window->transcoder ? DT_POLL_READY : DT_POLL_FAILED;
}

static dt_poll decode(dt_window *window, dt_fuel *fuel) {
    if (!window->knows_head) {
        bool has_all_there_is = window->bytes_ended || (window->undecoded >= 2 && dt_window_is_trickle(window));
        if (window->undecoded < DT_HEAD_BYTES && !has_all_there_is) return DT_POLL_READY;
        if (read_head(window, fuel) != DT_POLL_READY) return DT_POLL_FAILED;
    }
    return validate(window, fuel);
}

/* ---- Filling ---- */

static dt_poll read_more(dt_window *window, dt_fuel *fuel) {
    char *bytes = window->data + window->end + window->undecoded;
    size_t moved, size = DT_MIN(free_room(window) - 1, (size_t)READ_BYTES); /* A last line end may have to be added. */
    if (window->settings->on_error != DT_ON_ERROR_FAIL)
        size = DT_MIN(size / (REPLACEMENT_BYTES + 1), (size_t)REPAIRED_READ_BYTES);
    if (!window->knows_head) size = DT_MIN(size, DT_TRANSCODER_BYTES - window->undecoded);
    dt_poll poll = window->transcoder ? dt_transcoder_read(window->transcoder, bytes, size, &moved, fuel)
                                      : dt_byte_stream_read(&window->bytes, bytes, size, &moved, fuel);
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
    window->lacks_line_end = true;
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
        bool knew_head = window->knows_head;
        poll = read_more(window, fuel);
        if (poll != DT_POLL_READY && !dt_poll_is_dry(poll)) return poll;
        if (decode(window, fuel) != DT_POLL_READY) return DT_POLL_FAILED;
        if (window->text_bytes > before) return DT_POLL_READY;
        if (poll != DT_POLL_READY && (knew_head || !window->transcoder)) return poll;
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
    window->damage_end = 0;
    window->text_bytes = offset;
    window->line_ends = line_ends;
    window->last_byte = last_byte;
}

void dt_window_close(dt_window *window) {
    dt_transcoder_free(window->transcoder);
    dt_byte_stream_close(&window->bytes);
    free_buffer(window->data);
    free_buffer(window->successor);
    *window = (dt_window){0};
}
