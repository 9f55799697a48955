/* escape.c: makes a host's own text, such as an error, safe to print on a terminal. */
#include "base/terminal.h"
#include "host/host_text.h"

dt_status dt_text_escape(const char *text, size_t text_size, char *escaped, size_t capacity, size_t *size,
                         dt_error *error) {
    dt_string out = dt_host_text_new();
    dt_terminal_escape(&out, dt_slice_from_host(text, text_size), true);
    return dt_host_text_hand_over(&out, escaped, capacity, size, error);
}
