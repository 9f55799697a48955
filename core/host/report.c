/* report.c: fills report/page.html, which has a %s for the style, the job's data and the script, in that order. */
#include "base/options.h"
#include "host/host_text.h"

/* Appends the text before the next `mark`, and takes both off `text`. False when there is no mark. */
static bool append_until(dt_string *html, dt_slice *text, const char *mark) {
    size_t size = strlen(mark), before = 0;
    while (before + size <= text->size && memcmp(text->data + before, mark, size) != 0) before++;
    bool is_found = before + size <= text->size;
    dt_string_append(html, is_found ? (dt_slice){text->data, before} : *text);
    size_t taken = is_found ? before + size : text->size;
    *text = (dt_slice){text->data + taken, text->size - taken};
    return is_found;
}

static void append_job(dt_string *html, const dt_options *parts) {
    dt_string job = {.memory = html->memory, .failed = html->failed};
    dt_string_append_text(&job, "{\"title\":");
    dt_string_append_json(&job, dt_options_text(parts, "title", ""));
    dt_string_append_text(&job, ",\"explain\":");
    dt_string_append_json(&job, dt_options_text(parts, "explain", ""));
    dt_string_append_text(&job, ",\"status\":");
    dt_string_append(&job, dt_options_text(parts, "status", "null"));
    dt_string_append_text(&job, ",\"trace\":");
    dt_string_append(&job, dt_options_text(parts, "trace", "null"));
    dt_string_append_text(&job, "}");
    /* In JSON a < can only be inside a string. Without one, no text can end the element. */
    for (dt_slice rest = dt_string_slice(&job); append_until(html, &rest, "<");) dt_string_append_text(html, "\\u003c");
    html->failed |= job.failed;
    dt_string_clear(&job);
}

dt_status dt_report_fill(const dt_options *parts, char *html, size_t capacity, size_t *size, dt_error *error) {
#define TEXT(key)                                                                                                      \
    { key, .kind = DT_OPTION_TEXT }
    static const dt_option_rule rules[] = {TEXT("page"),    TEXT("style"), TEXT("script"), TEXT("status"),
                                           TEXT("explain"), TEXT("trace"), TEXT("title"),  {0}};
#undef TEXT
    dt_status status = dt_options_check(parts, (const dt_option_rule *const[]){rules, NULL}, "report", error);
    if (status != DT_OK) return status;
    dt_string text = dt_host_text_new();
    dt_slice page = dt_options_text(parts, "page", "");
    if (append_until(&text, &page, "%s")) dt_string_append(&text, dt_options_text(parts, "style", ""));
    if (append_until(&text, &page, "%s")) append_job(&text, parts);
    if (append_until(&text, &page, "%s")) dt_string_append(&text, dt_options_text(parts, "script", ""));
    dt_string_append(&text, page);
    return dt_host_text_hand_over(&text, html, capacity, size, error);
}
