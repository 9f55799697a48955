/* sniff.h: a file's format and dialect, from its first text and the options. */
#ifndef DT_FORMAT_TEXT_SNIFF_H
#define DT_FORMAT_TEXT_SNIFF_H

#include "format/csv/non_rows.h"
#include "format/text/settings.h"

/* No more than this is looked at, so the outcome does not depend on how the bytes arrive. */
#define DT_SNIFF_BYTES (48 * DT_KIB)

typedef struct dt_layout {
    dt_text_format
        format; /* DT_FORMAT_JSON_LINES if each value is a row, and DT_FORMAT_JSON if arrays hold the rows. */
    dt_dialect dialect;
    bool has_header;
    bool header_may_repeat; /* Unless it is one word above words. */
    dt_non_rows passed_over;
    uint64_t skipped_lines;
    uint64_t header_hash; /* Of the file's first line, if that is the header. */
} dt_layout;

/* Start with the first three fields. */
typedef struct dt_sniffer {
    const dt_read_settings *settings;
    const char *name;
    const dt_layout *sibling; /* That of another file, or NULL. A file with the same header has the same delimiter. */
    uint32_t tried;
    uint64_t best_score;
    dt_dialect best;
    bool doubts_title;
} dt_sniffer;

/* `text` starts after the lines that `layout` skips so far, and stays the same until the answer is READY. If the
 * format is then still unknown, there are more lines to skip before asking again. */
dt_poll dt_sniff(dt_sniffer *sniffer, dt_slice text, dt_layout *layout, dt_context *context, dt_fuel *fuel);
void dt_layout_explain(const dt_layout *layout, dt_string *text);

#endif
