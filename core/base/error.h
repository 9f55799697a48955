/* error.h: wording a failure. Whoever detects it words it, once; nothing here allocates. */
#ifndef DT_BASE_ERROR_H
#define DT_BASE_ERROR_H

#include "base/slice.h"
#include "dovetail.h"

#include <stdarg.h>

/* Never leaves the core: a source has widened its types, and the job is to start a new attempt. Its message is the
 * DT_BAD_DATA error that the user gets if the job cannot. */
enum { DT_TYPES_CHANGED = -100 };

/* Sets `error`, which may be NULL, and returns `code`. Formats take no floats: those depend on the locale. */
DT_PRINTF(3, 4) dt_status dt_fail(dt_error *error, dt_status code, const char *format, ...);
DT_PRINTF(3, 0) dt_status dt_fail_with(dt_error *error, dt_status code, const char *format, va_list arguments);
DT_PRINTF(2, 3) void dt_error_append(dt_error *error, const char *format, ...);
DT_PRINTF(2, 3) void dt_error_prepend(dt_error *error, const char *format, ...);

/* A user's text made fit for a message: in double quotes, cut short if long, control bytes escaped.
 * Use as dt_fail(error, code, "no column %s", dt_quote(name).text). */
typedef struct dt_quoted {
    char text[128];
} dt_quoted;
dt_quoted dt_quote(dt_slice text);

/* A size for people, such as "1.5MB". */
dt_quoted dt_spell_size(uint64_t bytes);

/* Finds the known name nearest to a wrong one. Start with {.wrong = name}. */
typedef struct dt_suggestion {
    dt_slice wrong;
    dt_slice nearest; /* Its data is NULL while nothing is near enough. */
    size_t distance;
} dt_suggestion;
void dt_suggestion_offer(dt_suggestion *suggestion, dt_slice known);
/* Appends `; did you mean "name"?` and returns true, if there is such a name. */
bool dt_suggestion_append(const dt_suggestion *suggestion, dt_error *error);

#endif
