/* syntax.c: comparing syntax, and pointing at it in a message. */
#include "sql/syntax.h"

#include <stdarg.h>

#include "base/utf8.h"

static bool values_equal(const dt_option *a, const dt_option *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == DT_OPTION_FLOAT) return dt_float_bits(a->real) == dt_float_bits(b->real);
    if (a->kind == DT_OPTION_TEXT) return dt_slice_equals(a->text, b->text);
    if (a->kind != DT_OPTION_GROUP) return a->kind == DT_OPTION_NULL || a->integer == b->integer;
    a = dt_options_first(a->group, NULL);
    b = dt_options_first(b->group, NULL);
    for (; a && b; a = a->next, b = b->next)
        if (a->kind == DT_OPTION_GROUP || !values_equal(a, b)) return false;
    return a == b;
}

static bool items_equal(const dt_item *a, const dt_item *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (a[i].descending != b[i].descending || a[i].nulls_first != b[i].nulls_first) return false;
        if (!dt_syntax_equals(a[i].syntax, b[i].syntax)) return false;
    }
    return true;
}

static bool windows_equal(const dt_syntax_window *a, const dt_syntax_window *b) {
    if (!a || !b) return a == b;
    return a->first == b->first && a->last == b->last && a->by_rows == b->by_rows &&
           a->partition_count == b->partition_count && a->order_count == b->order_count &&
           items_equal(a->partition, b->partition, a->partition_count) &&
           items_equal(a->order, b->order, a->order_count);
}

bool dt_syntax_equals(const dt_syntax *a, const dt_syntax *b) {
    if (!a || !b) return a == b;
    if (a->kind != b->kind) return false;
    if (a->kind == DT_SYNTAX_LITERAL) return values_equal(a->value, b->value);
    if (!dt_slice_equals(a->name, b->name) || a->side != b->side || a->type != b->type || a->depth != b->depth ||
        a->distinct != b->distinct || a->argument_count != b->argument_count)
        return false;
    for (uint32_t i = 0; i < a->argument_count; i++)
        if (!dt_syntax_equals(a->arguments[i], b->arguments[i])) return false;
    return dt_syntax_equals(a->filter, b->filter) && windows_equal(a->window, b->window);
}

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
