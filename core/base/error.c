/* error.c: wording failures into a fixed buffer. */
#include "base/error.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

const char *dt_status_name(dt_status status) {
    static const char *const names[] = {"internal_error", "host_error", "cancelled", "no_memory",      "corrupt",
                                        "io_error",       "overflow",   "bad_data",  "bad_expression", "bad_option",
                                        "misuse",         "ok",         "again",     "done",           "restarted"};
    return status >= DT_INTERNAL_ERROR && status <= DT_RESTARTED ? names[status - DT_INTERNAL_ERROR] : "unknown";
}

/* A message that does not fit is cut between characters. */
DT_PRINTF(3, 0) static void word_from(dt_error *error, size_t at, const char *format, va_list arguments) {
    size_t room = sizeof error->message - at;
    if ((size_t)vsnprintf(error->message + at, room, format, arguments) < room) return;
    size_t end = sizeof error->message - sizeof "...";
    while (dt_utf8_is_continuation(error->message[end]) && end > 0) end--;
    memcpy(error->message + end, "...", sizeof "...");
}

dt_status dt_fail_with(dt_error *error, dt_status code, const char *format, va_list arguments) {
    if (!error) return code;
    error->code = code;
    word_from(error, 0, format, arguments);
    return code;
}

dt_status dt_fail(dt_error *error, dt_status code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    dt_fail_with(error, code, format, arguments);
    va_end(arguments);
    return code;
}

void dt_error_append(dt_error *error, const char *format, ...) {
    if (!error) return;
    va_list arguments;
    va_start(arguments, format);
    word_from(error, strlen(error->message), format, arguments);
    va_end(arguments);
}

void dt_error_prepend(dt_error *error, const char *format, ...) {
    if (!error) return;
    dt_error rest = *error;
    va_list arguments;
    va_start(arguments, format);
    word_from(error, 0, format, arguments);
    va_end(arguments);
    dt_error_append(error, "%s", rest.message);
}

/* The length of the first character if a terminal may be shown it, else 0. */
static size_t printable_length(const char *text, size_t size) {
    uint32_t code_point;
    size_t length = dt_utf8_decode(text, size, &code_point);
    bool is_control = code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
    return is_control || !dt_utf8_is_valid(text, length) ? 0 : length;
}

dt_quoted dt_quote(dt_slice text) {
    enum { LONGEST_SHOWN = 100 };
    dt_quoted quoted = {"\""};
    size_t size = 1;
    size_t at = 0;
    while (at < text.size && size < LONGEST_SHOWN) {
        size_t length = printable_length(text.data + at, text.size - at);
        if (length) {
            memcpy(quoted.text + size, text.data + at, length);
            size += length;
            at += length;
        } else {
            uint8_t byte = (uint8_t)text.data[at++];
            const char *name = byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : byte == '\t' ? "\\t" : NULL;
            size += (size_t)(name ? snprintf(quoted.text + size, 8, "%s", name)
                                  : snprintf(quoted.text + size, 8, "\\x%02x", byte));
        }
    }
    snprintf(quoted.text + size, 8, "%s", at < text.size ? "...\"" : "\"");
    return quoted;
}

dt_quoted dt_spell_size(uint64_t bytes) {
    static const char *const units[] = {" bytes", "KB", "MB", "GB", "TB"};
    size_t unit = bytes ? DT_MIN(dt_highest_bit(bytes) / 10, DT_COUNT_OF(units) - 1) : 0;
    unsigned long long whole = bytes >> (10 * unit);
    unsigned tenths = (unsigned)((bytes - (whole << (10 * unit))) * 10 >> (10 * unit));
    dt_quoted spelled;
    if (tenths && whole < 100) {
        snprintf(spelled.text, sizeof spelled.text, "%llu.%u%s", whole, tenths, units[unit]);
    } else {
        snprintf(spelled.text, sizeof spelled.text, "%llu%s", whole, units[unit]);
    }
    return spelled;
}

enum { LONGEST_COMPARED = 64, SHORT_NAME = 6 };

/* Insertions, deletions, changes and swaps of neighbours, with letter case ignored. */
static size_t edit_distance(dt_slice a, dt_slice b) {
    uint8_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b.size; j++) rows[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a.size; i++) {
        uint8_t *row = rows[i % 3];
        const uint8_t *above = rows[(i - 1) % 3];
        row[0] = (uint8_t)i;
        for (size_t j = 1; j <= b.size; j++) {
            int best = above[j - 1] + (dt_ascii_lower(a.data[i - 1]) != dt_ascii_lower(b.data[j - 1]));
            best = DT_MIN(best, DT_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1]) {
                best = DT_MIN(best, rows[(i - 2) % 3][j - 2] + 1);
            }
            row[j] = (uint8_t)best;
        }
    }
    return rows[a.size % 3][b.size];
}

void dt_suggestion_offer(dt_suggestion *suggestion, dt_slice known) {
    dt_slice wrong = suggestion->wrong;
    if (wrong.size > LONGEST_COMPARED || known.size > LONGEST_COMPARED) return;
    size_t distance = edit_distance(wrong, known);
    size_t shorter = DT_MIN(wrong.size, known.size);
    size_t longer = DT_MAX(wrong.size, known.size);
    bool is_abbreviation = shorter >= 3 && distance == longer - shorter &&
                           dt_ascii_equal_ignoring_case(wrong.data, shorter, known.data, shorter);
    /* Many short words differ in their first letter alone, which is seldom the one that is mistyped. */
    bool starts_alike = shorter && dt_ascii_lower(wrong.data[0]) == dt_ascii_lower(known.data[0]);
    bool starts_swapped = shorter > 1 && wrong.data[0] == known.data[1] && wrong.data[1] == known.data[0];
    size_t doubt = longer <= SHORT_NAME && !starts_alike && !starts_swapped;
    if (distance + doubt > (longer + 1) / 3 && !is_abbreviation) return;
    if (suggestion->nearest.data && suggestion->distance <= distance) return;
    suggestion->nearest = known;
    suggestion->distance = distance;
}

bool dt_suggestion_append(const dt_suggestion *suggestion, dt_error *error) {
    if (!suggestion->nearest.data) return false;
    dt_error_append(error, "; did you mean %s?", dt_quote(suggestion->nearest).text);
    return true;
}
