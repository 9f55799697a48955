/* registry.c: the table of formats and the rules of their options. A new format is added here and nowhere else. */
#include "format/registry.h"

#include "base/utf8.h"
#include "format/dvt/dvt.h"
#include "format/text/text.h"
#include "format/writer.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_WORDS ((const char *const[]){NULL})
#define TEXT_FORMAT(which) dt_text_source_open, dt_text_sink_new, dt_text_sink_check, .variant = (which)

#define TEXT_OPTIONS                                                                                                   \
    "delimiter", "quote", "escape", "header", "skip", "decimal", "date_format", "encoding", "null_values", "types",    \
        "timezone", "infer", "on_error", "multiline"

static const char *const reading_text[] = {TEXT_OPTIONS, NULL};
static const char *const reading_json[] = {TEXT_OPTIONS, "json_path", NULL};
static const char *const writing_csv[] = {"delimiter", "header", "decimal", "spreadsheet", NULL};

static const dt_format automatic = {"auto", .options = {reading_json}, dt_text_source_open};
/* Name, alias, endings, magic, options for reading and for writing, and functions. */
static const dt_format formats[] = {
    {"csv", NULL, WORDS(".csv", ".txt", ".dat"), NULL, {reading_text, writing_csv}, TEXT_FORMAT(DT_FORMAT_CSV)},
    {"tsv", NULL, WORDS(".tsv", ".tab"), NULL, {reading_text, writing_csv}, TEXT_FORMAT(DT_FORMAT_TSV)},
    {"jsonl", "ndjson", WORDS(".jsonl", ".ndjson"), NULL, {reading_json, NO_WORDS}, TEXT_FORMAT(DT_FORMAT_JSON_LINES)},
    {"json", NULL, WORDS(".json"), NULL, {reading_json, NO_WORDS}, TEXT_FORMAT(DT_FORMAT_JSON)},
    {"lines", NULL, WORDS(".txt"), NULL, {reading_text, NO_WORDS}, TEXT_FORMAT(DT_FORMAT_LINES)},
    {"dvt", NULL, WORDS(".dvt"), DT_DVT_MAGIC, .options = {WORDS("partition"), NO_WORDS}, dt_dvt_source_open,
     dt_dvt_sink_new, .has_index = true, .keeps_partitions = true},
};

static const dt_option_rule read_rules[] = {
    {.key = "path", .kind = DT_OPTION_TEXT},
    {.key = "format", .kind = DT_OPTION_TEXT},
    {.key = "delimiter", .kind = DT_OPTION_TEXT},
    {.key = "header", .kind = DT_OPTION_BOOL},
    {.key = "decimal", .kind = DT_OPTION_CHOICE, .choices = DT_DECIMAL_MARKS},
    {.key = "quote", .kind = DT_OPTION_ANY},
    {.key = "escape", .kind = DT_OPTION_ANY},
    {.key = "skip", .kind = DT_OPTION_INT, .min = 0, .max = INT64_MAX},
    {.key = "date_format", .kind = DT_OPTION_TEXT},
    {.key = "timezone", .kind = DT_OPTION_TEXT},
    {.key = "encoding", .kind = DT_OPTION_TEXT},
    {.key = "null_values", .kind = DT_OPTION_ANY},
    {.key = "types", .kind = DT_OPTION_GROUP},
    {.key = "infer", .kind = DT_OPTION_CHOICE, .choices = DT_INFER_CHOICES},
    {.key = "filename", .kind = DT_OPTION_ANY},
    {.key = "on_error", .kind = DT_OPTION_CHOICE, .choices = DT_ON_ERROR_CHOICES},
    {.key = "multiline", .kind = DT_OPTION_BOOL},
    {.key = "json_path", .kind = DT_OPTION_TEXT}, /* Scripts call it `path`, since they give the files by position. */
    {.key = "partition", .kind = DT_OPTION_INT, .min = 0, .max = DT_DVT_MAX_PARTITION},
    {.key = NULL},
};
const dt_option_rule *const dt_read_rules[] = {read_rules, NULL};

const dt_option_rule dt_write_rules[] = {
    {.key = "write", .kind = DT_OPTION_TEXT},
    {.key = "format", .kind = DT_OPTION_TEXT},
    {.key = "delimiter", .kind = DT_OPTION_TEXT},
    {.key = "header", .kind = DT_OPTION_BOOL},
    {.key = "decimal", .kind = DT_OPTION_CHOICE, .choices = DT_DECIMAL_MARKS},
    {.key = "spreadsheet", .kind = DT_OPTION_BOOL},
    {.key = "partition_by", .kind = DT_OPTION_TEXT},
    {.key = "keep_keys", .kind = DT_OPTION_BOOL},
    {.key = NULL},
};

/* ---- Looking up ---- */

const dt_format *dt_format_at(uint32_t index) { return index < DT_COUNT_OF(formats) ? &formats[index] : NULL; }
const dt_format *dt_format_auto(void) { return &automatic; }

static const char *verb_of(dt_direction direction) { return direction == DT_READING ? "read" : "write"; }

static bool is_name(dt_slice text, const char *name) { return name && dt_slice_is_in_any_case(text, name); }

const dt_format *dt_format_named(dt_slice name, dt_direction direction, dt_error *error) {
    if (is_name(name, automatic.name)) return &automatic;
    for (size_t i = 0; i < DT_COUNT_OF(formats); i++) {
        if (is_name(name, formats[i].name) || is_name(name, formats[i].alias)) return &formats[i];
    }
    dt_fail(error, DT_BAD_OPTION, "%s: `format` must be ", verb_of(direction));
    for (size_t i = 0; i < DT_COUNT_OF(formats); i++)
        dt_error_append(error, "%s\"%s\"", i ? ", " : "", formats[i].name);
    dt_error_append(error, " or \"%s\", not %s", automatic.name, dt_quote(name).text);
    return NULL;
}

const dt_format *dt_format_by_ending(dt_slice path) {
    dt_codec_by_ending(&path);
    for (size_t i = 0; i < DT_COUNT_OF(formats); i++) {
        for (const char *const *ending = formats[i].endings; *ending; ending++) {
            if (dt_ascii_ends_with(path, *ending)) return &formats[i];
        }
    }
    return NULL;
}

const dt_format *dt_format_by_magic(dt_slice head) {
    for (size_t i = 0; i < DT_COUNT_OF(formats); i++) {
        if (dt_magic_agrees(formats[i].magic, head)) return &formats[i];
    }
    return NULL;
}

static bool takes(const dt_format *format, dt_direction direction, const char *key) {
    const char *const *own = format->options[direction];
    while (*own && strcmp(*own, key) != 0) own++;
    return *own != NULL;
}

dt_status dt_format_check_options(const dt_format *format, dt_direction direction, const dt_options *options,
                                  dt_error *error) {
    for (const dt_option_rule *rule = direction == DT_READING ? read_rules : dt_write_rules; rule->key; rule++) {
        const dt_option *option = dt_options_last(options, rule->key);
        if (!option || option->kind == DT_OPTION_NULL || takes(format, direction, rule->key)) continue;
        if (rule->kind == DT_OPTION_BOOL && !dt_options_bool(options, rule->key, true)) continue;
        uint32_t takers = 0;
        for (size_t i = 0; i < DT_COUNT_OF(formats); i++) {
            if (!takes(&formats[i], direction, rule->key)) continue;
            if (!takers++) dt_fail(error, DT_BAD_OPTION, "%s: `%s` is for ", verb_of(direction), rule->key);
            dt_error_append(error, "%s, ", formats[i].name);
        }
        if (!takers) continue;
        dt_error_append(error, "not for %s; leave it out", format == &automatic ? "text" : format->name);
        return DT_BAD_OPTION;
    }
    return DT_OK;
}
