/* syntax.c: pointing at syntax in a message. */
#include "sql/syntax.h"

#include <stdarg.h>

#include "base/utf8.h"

/* How many bytes of a long line are shown before and from the start of the place. */
enum { SHOWN_BEFORE = 40, SHOWN_FROM = 70 };

dt_status dt_syntax_blame(const dt_syntax *syntax, dt_error *error) {
    const char *begin = syntax->source.data, *end = begin + syntax->source.size;
    const char *place = syntax->span.data, *first = place, *last = place;
    while (first > begin && first[-1] != '\n' && place - first < SHOWN_BEFORE) first--;
    while (first < place && dt_utf8_is_continuation(*first)) first++;
    while (last < end && *last != '\n' && last - place < SHOWN_FROM) last++;
    while (last > place && last < end && dt_utf8_is_continuation(*last)) last--;
    const char *lead = first > begin && first[-1] != '\n' ? "..." : "";

    dt_error_append(error, "\n  %s", lead);
    for (const char *at = first; at < last; at++) dt_error_append(error, "%c", (uint8_t)*at < ' ' ? ' ' : *at);
    int indent = (int)(strlen(lead) + dt_utf8_count(first, (size_t)(place - first)));
    dt_error_append(error, "%s\n  %*s^", last < end && *last != '\n' ? "..." : "", indent, "");
    size_t width = dt_utf8_count(place, DT_MIN(syntax->span.size, (size_t)(last - place)));
    for (size_t i = 1; i < width; i++) dt_error_append(error, "^");
    if (error) error->code = DT_BAD_EXPRESSION;
    return DT_BAD_EXPRESSION;
}

dt_status dt_syntax_fail(const dt_syntax *syntax, dt_error *error, const char *format, ...) {
    if (!error) return DT_BAD_EXPRESSION;
    va_list arguments;
    va_start(arguments, format);
    dt_fail_with(error, DT_BAD_EXPRESSION, format, arguments);
    va_end(arguments);
    return dt_syntax_blame(syntax, error);
}
