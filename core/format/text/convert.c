/* convert.c: fields as text, with their escapes undone. */
/* Optimise: kernel */
#include "format/text/convert.h"

#include "base/json.h"
#include "base/utf8.h"

enum { COPY_SLICE_BYTES = 32 * 1024, LARGEST_PLAIN_COPY = 80 * 1024 };

void dt_hide_null_values(dt_fields *fields, const dt_read_settings *settings, uint32_t *scratch) {
    for (uint32_t row = 0; row < fields->count; row++) {
        dt_slice text = dt_field_text(fields, row);
        memmove(scratch + 2 * row, fields->bounds + row * fields->stride, 2 * sizeof *scratch);
        for (uint32_t i = 0; i < settings->null_value_count; i++) {
            dt_slice word = settings->null_values[i];
            bool is_null = dt_slice_equals(text, word) || (word.size > 0 && dt_slice_equals(dt_trim(text), word));
            if (is_null) dt_bound_nothing(scratch + 2 * row);
        }
    }
    fields->bounds = scratch;
    fields->stride = 2;
}

void dt_unwrap_formulas(dt_fields *fields, uint32_t *scratch) {
    for (uint32_t row = 0; row < fields->count; row++) {
        dt_slice text = dt_field_text(fields, row);
        memmove(scratch + 2 * row, fields->bounds + row * fields->stride, 2 * sizeof *scratch);
        if (!dt_field_is_quoted(fields, text) || !dt_is_text_formula(text)) continue;
        scratch[2 * row] += (uint32_t)strlen("=\"\"");
        scratch[2 * row + 1] -= (uint32_t)strlen("\"\"");
    }
    fields->bounds = scratch;
    fields->stride = 2;
}

/* ---- Text ---- */

/* Writes the view of a text with readable bytes around it: one masked load. A long one's pointer is left to be set. */
static DT_ALWAYS_INLINE void write_view(dt_text *view, const char *data, uint32_t size) {
    typedef uint32_t quad __attribute__((vector_size(sizeof(dt_text))));
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    quad bytes, mask;
    memcpy(&bytes, data - sizeof view->size, sizeof bytes);
    memcpy(&mask, (const char *)ones_then_zeros + DT_TEXT_INLINE - DT_MIN(size, (uint32_t)DT_TEXT_INLINE), sizeof mask);
    bytes &= mask;
    bytes[0] = size;
    memcpy(view, &bytes, sizeof bytes);
}

static bool convert_plain_text(const dt_fields *fields, dt_vector *vector, uint32_t first, uint32_t *others,
                               size_t *heap_bytes) {
    const char *text = fields->text + 1;
    const uint32_t *bounds = fields->bounds, count = fields->count;
    const size_t stride = fields->stride;
    dt_text *views = vector->texts + first;
    uint32_t longest = 0;
    for (uint32_t row = 0; row < count; row++, bounds += stride) {
        uint32_t size = bounds[1] - bounds[0] - 1;
        write_view(&views[row], text + bounds[0], size);
        longest = DT_MAX(longest, size - 1); /* An empty one wraps around. */
    }
    if (longest < DT_TEXT_INLINE) return true;
    size_t other_count = 0, long_bytes = 0;
    for (uint32_t row = 0; row < count; row++) {
        others[other_count] = row;
        other_count += views[row].size - 1 >= DT_TEXT_INLINE;
    }
    for (size_t i = 0; i < other_count; i++) long_bytes += views[others[i]].size;
    char *copy = long_bytes && dt_vector_own_heap(vector) ? dt_heap_alloc(vector->heap, long_bytes) : NULL;
    if (long_bytes && !copy) return false;
    for (size_t i = 0; i < other_count; i++) {
        dt_slice field = dt_field_text(fields, others[i]);
        if (copy && field.size > 0) {
            dt_text_copy_bytes(copy, field.data, field.size);
            views[others[i]].data = copy;
            copy += field.size;
        } else if (dt_field_is_null(fields, field)) {
            dt_vector_set_null(vector, first + others[i]);
        }
    }
    *heap_bytes += long_bytes;
    return true;
}

/* Each of these copies from `progress->read` to `stop`, or as much further as ends an escape. */

static void copy_undoubling(dt_text_progress *progress, const char *text, size_t stop, char quote) {
    const char *in = text + progress->read;
    char *out = progress->copy + progress->written;
    while (in < text + stop) {
        const char *found = memchr(in, quote, (size_t)(text + stop - in));
        size_t size = (size_t)((found ? found + 1 : text + stop) - in);
        memcpy(out, in, size);
        out += size;
        in += size + (found != NULL);
    }
    progress->read = (size_t)(in - text);
    progress->written = (size_t)(out - progress->copy);
}

/* The escape makes a quote or itself plain, and before anything else is plain itself. */
static void copy_unquoting(dt_text_progress *progress, const char *text, size_t stop, char quote, char escape) {
    const char *in = text + progress->read;
    char *out = progress->copy + progress->written;
    while (in < text + stop) {
        in += *in == quote || (*in == escape && (in[1] == quote || in[1] == escape));
        *out++ = *in++;
    }
    progress->read = (size_t)(in - text);
    progress->written = (size_t)(out - progress->copy);
}

static void copy_unescaping(dt_text_progress *progress, dt_slice text, size_t stop, const char **lone) {
    size_t end = stop == text.size ? stop : progress->read;
    while (end < stop) {
        const char *at = text.data + end;
        bool is_code = at[0] == '\\' && at[1] == 'u';
        bool is_pair =
            is_code && (at[2] | 0x20) == 'd' && dt_ascii_hex_value(at[3]) >> 2 == 2 && at[6] == '\\' && at[7] == 'u';
        end += is_pair ? 12 : is_code ? 6 : at[0] == '\\' ? 2 : 1;
    }
    dt_json_value part = {text.data + progress->read - 1, end - progress->read + 2, DT_JSON_STRING, true};
    progress->written += dt_json_unescape(&part, progress->copy + progress->written, lone);
    progress->read = end;
}

/* Of NaN, Infinity or -Infinity, outside a string of a valid value. Otherwise 0. */
static size_t non_finite_size(const char *at) {
    return *at == 'N' ? strlen("NaN") : at[*at == '-'] == 'I' ? strlen("Infinity") + (*at == '-') : 0;
}

/* Without the white space between tokens, equal values are equal text, and fit on one line. */
static DT_ALWAYS_INLINE void copy_minifying(dt_text_progress *progress, const char *text, size_t stop,
                                            bool quotes_non_finite) {
    const char *in = text + progress->read;
    char *out = progress->copy + progress->written;
    bool in_string = progress->in_string;
    while (in < text + stop) {
        size_t word = quotes_non_finite && !in_string ? non_finite_size(in) : 0;
        if (word) {
            *out = out[word + 1] = '"';
            memcpy(out + 1, in, word);
            in += word;
            out += word + 2;
            continue;
        }
        char byte = *out = *in++;
        out += in_string | ((uint8_t)byte > ' ');
        in_string ^= byte == '"';
        if (DT_UNLIKELY(byte == '\\')) *out++ = *in++;
    }
    progress->in_string = in_string;
    progress->read = (size_t)(in - text);
    progress->written = (size_t)(out - progress->copy);
}

static void copy_slice(const dt_fields *fields, dt_slice field, bool is_quoted, bool quotes_non_finite,
                       dt_text_progress *progress, size_t stop) {
    if (!fields->is_json && is_quoted && fields->escape) {
        copy_unquoting(progress, field.data, stop, fields->quote, fields->escape);
    } else if (!fields->is_json) {
        copy_undoubling(progress, field.data, stop, is_quoted ? fields->quote : DT_NO_BYTE);
    } else if (is_quoted) {
        copy_unescaping(progress, field, stop, fields->lone_surrogate);
    } else if (quotes_non_finite) {
        copy_minifying(progress, field.data, stop, true);
    } else {
        copy_minifying(progress, field.data, stop, false);
    }
}

size_t dt_unescape_field(const dt_fields *fields, dt_slice field, char *out) {
    dt_text_progress progress = {.copy = out};
    copy_slice(fields, field, dt_field_is_quoted(fields, field), false, &progress, field.size);
    return progress.written;
}

/* One slice of a value that may be outsize, or that is to be JSON: with its quotes, and NaN and the like in theirs. */
static dt_poll convert_one_text(dt_context *context, const dt_fields *fields, dt_slice field, dt_vector *vector,
                                dt_text *view, dt_text_progress *progress, dt_fuel *fuel) {
    bool is_quoted = dt_field_is_quoted(fields, field);
    if (is_quoted && fields->is_json && vector->type == DT_JSON) {
        field = (dt_slice){field.data - 1, field.size + 2};
        is_quoted = false;
    }
    bool quotes_non_finite = fields->has_non_finite && vector->type == DT_JSON;
    size_t room = field.size + (quotes_non_finite ? 2 * (field.size / strlen("NaN")) : 0);
    char short_copy[DT_TEXT_INLINE];
    if (!progress->copy && room > DT_TEXT_INLINE) {
        if (room > context->batch_bytes && !dt_reserve(context, room)) return DT_POLL_WAIT_MEMORY;
        progress->copy = dt_vector_own_heap(vector) ? dt_heap_alloc(vector->heap, room) : NULL;
        if (!progress->copy) return dt_poll_no_memory(context);
    }
    dt_text_progress now = *progress;
    if (!now.copy) now.copy = short_copy;
    size_t stop = DT_MIN(field.size, now.read + COPY_SLICE_BYTES);
    dt_burn(fuel, 20 + 2 * (stop - now.read));
    copy_slice(fields, field, is_quoted, quotes_non_finite, &now, stop);
    if (now.read < field.size) {
        *progress = now;
    } else {
        *view = dt_text_view(now.copy, now.written);
        *progress = (dt_text_progress){.row = now.row + 1};
    }
    return DT_POLL_READY;
}

/* Few values have escapes, and undoing them only shortens a value, so each is written again over its plain copy. */
static void undo_escapes(const dt_fields *fields, dt_text *views) {
    for (uint32_t row = 0; row < fields->count; row++) {
        dt_slice field = dt_field_text(fields, row);
        bool is_quoted = dt_field_is_quoted(fields, field);
        char escape = fields->is_json ? '\\' : fields->quote;
        if (is_quoted ? !fields->escape && !memchr(field.data, escape, field.size) : !fields->has_nested) continue;
        char short_copy[DT_TEXT_INLINE], *copy = field.size > DT_TEXT_INLINE ? (char *)views[row].data : short_copy;
        views[row] = dt_text_view(copy, dt_unescape_field(fields, field, copy));
    }
}

dt_poll dt_convert_text(dt_context *context, const dt_fields *fields, dt_vector *vector, uint32_t first,
                        dt_text_progress *progress, uint32_t *scratch, size_t *heap_bytes, dt_fuel *fuel) {
    size_t before = *heap_bytes;
    if (fields->size <= LARGEST_PLAIN_COPY && !(fields->is_json && vector->type == DT_JSON)) {
        if (!convert_plain_text(fields, vector, first, scratch, heap_bytes)) return dt_poll_no_memory(context);
        if (fields->has_escapes) undo_escapes(fields, vector->texts + first);
        size_t copied = *heap_bytes - before;
        dt_burn(fuel, fields->has_escapes ? 10 * fields->count + 2 * copied : 2 * fields->count + copied / 2);
        return DT_POLL_READY;
    }
    while (progress->row < fields->count) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        uint32_t row = progress->row;
        dt_slice field = dt_field_text(fields, row);
        if (dt_field_is_null(fields, field)) {
            dt_vector_set_null(vector, first + progress->row++);
            continue;
        }
        dt_poll poll = convert_one_text(context, fields, field, vector, &vector->texts[first + row], progress, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (progress->row > row && field.size > DT_TEXT_INLINE) *heap_bytes += field.size;
    }
    progress->row = 0;
    return DT_POLL_READY;
}
