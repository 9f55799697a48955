/* terminal.h: text for a terminal: how wide it is, and how to keep data from being taken for commands. */
#ifndef DT_BASE_TERMINAL_H
#define DT_BASE_TERMINAL_H

#include "base/string.h"

/* Appends a text with its control characters, and its bytes that are not UTF-8, spelled out. */
void dt_terminal_escape(dt_string *out, dt_slice text, bool keeps_lines);
/* The start of an escaped text that takes at most `room` columns. Sets `width` to the columns that it takes. */
dt_slice dt_terminal_fit(dt_slice text, size_t room, size_t *width);

#endif
