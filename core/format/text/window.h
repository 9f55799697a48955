/* window.h: a sliding window on one input, as valid UTF-8. Only where bad rows are skipped does it hold
 * DT_UNDECODED, for each byte that did not decode.
 *
 * The text always ends with a line end, added if the input lacks one. DT_WINDOW_PADDING bytes on each side of it may
 * be read. The window grows to hold one row, up to an eighth of the budget, and moves only within dt_window_fill. */
#ifndef DT_FORMAT_TEXT_WINDOW_H
#define DT_FORMAT_TEXT_WINDOW_H

#include "format/text/encoding.h"
#include "format/text/settings.h"

#define DT_WINDOW_PADDING 64

/* A byte that UTF-8 never holds, for a delimiter, quote or mark that is not in use. */
#define DT_NO_BYTE ((char)0xFF)

/* Start with the first three fields. */
typedef struct dt_window {
    dt_byte_stream bytes;
    const dt_read_settings *settings;
    bool counts_repairs;
    dt_transcoder *transcoder; /* Unless the input is UTF-8. */

    char *data;
    size_t capacity;
    size_t start, end; /* Of the text. The user moves `start`. */
    size_t undecoded;  /* Bytes that follow `end`, and are not known to be text yet. */
    char *successor;   /* A buffer of another size, while the text is being moved there. */
    size_t successor_capacity, moved;
    uint32_t easy_fills; /* In a row, that a buffer of the usual size would have served. */

    uint64_t text_bytes, line_ends; /* Up to `end`. */
    uint64_t lines_count_from;      /* The byte that a pass has jumped to, without counting the lines before it. */
    uint64_t damage_end;            /* In `text_bytes`: after the last DT_UNDECODED, or 0. */
    char last_byte;
    bool knows_head, bytes_ended, ended;
    bool is_overfull;    /* It has failed for a row that is too long. */
    bool lacks_line_end; /* So the last one has been added. */
    uint32_t dry_polls, dry_polls_in_a_row;
} dt_window;

static inline const char *dt_window_text(const dt_window *window) {
    return window->data ? window->data + window->start : "";
}
static inline size_t dt_window_size(const dt_window *window) { return window->end - window->start; }
static inline bool dt_is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

static inline bool dt_window_skips_rows(const dt_window *window) {
    return window->settings->on_error == DT_ON_ERROR_SKIP;
}
/* False promises that the text holds no DT_UNDECODED. */
static inline bool dt_window_is_damaged(const dt_window *window) {
    return window->damage_end > window->text_bytes - dt_window_size(window);
}

/* Adds text (READY), or answers DONE. */
dt_poll dt_window_fill(dt_window *window, dt_fuel *fuel);
/* Whether the input is a trickle, so that waiting for a sample of it could take for ever. */
bool dt_window_is_trickle(const dt_window *window);
/* Drops the text, and goes on from a byte of a plain file. `line_ends` and `last_byte` are of all that is before it. */
void dt_window_seek(dt_window *window, uint64_t offset, uint64_t line_ends, char last_byte);
void dt_window_close(dt_window *window); /* Accepts one that is all zeros. */

/* LF, CR LF and CR each count once. `previous` is the byte before the text, which has its padding. */
size_t dt_count_line_ends(const char *text, size_t size, char previous);

/* Words a failure at a place in the window, after the input's name and the line. */
DT_PRINTF(5, 6)
void dt_window_word(const dt_window *window, const char *at, dt_error *error, dt_status code, const char *format, ...);
DT_PRINTF(3, 4) void dt_window_warn(const dt_window *window, const char *at, const char *format, ...);
/* Reports a bad row. True if it is to be skipped; otherwise the context's error has been worded. */
DT_PRINTF(3, 4) bool dt_window_skips(const dt_window *window, const char *at, const char *format, ...);
/* Words, or counts as a skipped row, the DT_UNDECODED at `at`. */
bool dt_window_skips_damage(const dt_window *window, const char *at);

#endif
