/* failure.h: wording a failure. */
#ifndef DT_DISPATCHERS_FAILURE_H
#define DT_DISPATCHERS_FAILURE_H

#include <stdarg.h>
#include <stdio.h>

#include "dovetail.h"

/* Returns `code`. `error` may be NULL. */
__attribute__((format(printf, 3, 4))) static inline dt_status dt_word(dt_error *error, dt_status code,
                                                                      const char *format, ...) {
    if (!error) return code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return error->code = code;
}

#endif
