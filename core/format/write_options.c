/* write_options.c: chooses the format, and refuses what would not read back. */
#include "format/write_options.h"

#include "base/utf8.h"
#include "format/writer.h"

#define FORMATS "csv|tsv|jsonl|json|lines|dvt"
#define MARKS ".|,"
#define UNKNOWN_FORMAT (-1)

const dt_option_rule dt_write_rules[] = {
    {.key = "write", .kind = DT_OPTION_TEXT},
    {.key = "format", .kind = DT_OPTION_CHOICE, .choices = FORMATS},
    {.key = "header", .kind = DT_OPTION_BOOL},
    {.key = "delimiter", .kind = DT_OPTION_TEXT},
    {.key = "spreadsheet", .kind = DT_OPTION_BOOL},
    {.key = "partition_by", .kind = DT_OPTION_TEXT},
    {.key = "keep_keys", .kind = DT_OPTION_BOOL},
    {.key = "decimal", .kind = DT_OPTION_CHOICE, .choices = MARKS},
    {.key = NULL},
};

static bool has_ending(dt_slice path, const char *ending) {
    size_t size = strlen(ending);
    return path.size >= size && dt_ascii_equal_ignoring_case(path.data + path.size - size, size, ending, size);
}

/* From the last dot of the last name. The dot that starts a hidden name is no ending's. */
static dt_slice ending_of(dt_slice path) {
    for (size_t at = path.size; at > 1 && !strchr("/\\", path.data[at - 1]); at--) {
        if (path.data[at - 1] != '.' || strchr("/\\", path.data[at - 2])) continue;
        return (dt_slice){path.data + at - 1, path.size - at + 1};
    }
    return (dt_slice){"", 0};
}

static int format_by_ending(dt_slice path) {
    static const struct {
        char ending[8];
        dt_write_format format;
    } known[] = {{".csv", DT_WRITE_CSV},         {".txt", DT_WRITE_CSV},          {".dat", DT_WRITE_CSV},
                 {".tsv", DT_WRITE_TSV},         {".tab", DT_WRITE_TSV},          {".dvt", DT_WRITE_DVT},
                 {".json", DT_WRITE_JSON_ARRAY}, {".jsonl", DT_WRITE_JSON_LINES}, {".ndjson", DT_WRITE_JSON_LINES}};
    for (size_t i = 0; i < DT_COUNT_OF(known); i++) {
        if (has_ending(path, known[i].ending)) return (int)known[i].format;
    }
    return ending_of(path).size > 1 ? UNKNOWN_FORMAT : DT_WRITE_CSV;
}

/* Numbers are never quoted, so nothing that they are made of can part them. */
static dt_status choose_delimiter(const dt_options *options, dt_write_settings *settings, dt_error *error) {
    const char *usual = settings->format == DT_WRITE_TSV ? "\t" : settings->has_decimal_comma ? ";" : ",";
    dt_slice text = dt_options_text(options, "delimiter", usual);
    if (dt_slice_is(text, "\\t")) text = dt_slice_of("\t");
    char delimiter = settings->delimiter = text.size == 1 ? text.data[0] : '\0';
    if ((uint8_t)delimiter < 0x80 && !dt_ascii_is_letter(delimiter) && !strchr("0123456789+-.\"'\\\r\n", delimiter) &&
        !(delimiter == ',' && settings->has_decimal_comma)) {
        return DT_OK;
    }
    return dt_fail(error, DT_BAD_OPTION,
                   "write: `delimiter` must be one ASCII character that is not a quote, a line end or a part of a "
                   "number, such as \";\" or \"|\", not %s",
                   dt_quote(text).text);
}

static dt_status refuse_csv_options(const dt_options *options, dt_error *error) {
    const char *key = dt_options_last(options, "delimiter") ? "delimiter" : NULL;
    if (dt_options_bool(options, "header", false)) key = "header";
    if (dt_options_bool(options, "spreadsheet", false)) key = "spreadsheet";
    if (dt_options_last(options, "decimal")) key = "decimal";
    if (!key) return DT_OK;
    return dt_fail(error, DT_BAD_OPTION, "write: `%s` is for CSV and TSV, and the output is neither; leave it out",
                   key);
}

static dt_status check_partition_keys(const dt_options *options, dt_slice path, dt_error *error) {
    uint32_t count = dt_options_count(options, "partition_by");
    if (count && dt_slice_is(path, "-")) {
        return dt_fail(error, DT_BAD_OPTION, "write: `partition_by` writes a folder, not standard output; name one");
    }
    if (!count && !dt_options_bool(options, "keep_keys", true)) {
        return dt_fail(error, DT_BAD_OPTION,
                       "write: `keep_keys` is about the columns of `partition_by`; give those too");
    }
    if (count <= DT_MAX_PARTITION_KEYS) return DT_OK;
    return dt_fail(error, DT_BAD_OPTION, "write: `partition_by` takes at most %d columns, not %u",
                   DT_MAX_PARTITION_KEYS, (unsigned)count);
}

const char *dt_write_ending(dt_write_format format) {
    static const char endings[][7] = {".csv", ".tsv", ".jsonl", ".json", ".txt", ".dvt"};
    return endings[format];
}

dt_status dt_write_settings_of(const dt_options *options, dt_write_settings *settings, dt_error *error) {
    dt_slice path = dt_options_text(options, "write", "-");
    *settings = (dt_write_settings){.path = path};
    if (!path.size) return dt_fail(error, DT_BAD_OPTION, "write: the path is empty; \"-\" is standard output");
    if (check_partition_keys(options, path, error) != DT_OK) return DT_BAD_OPTION;
    while (path.size && path.data[path.size - 1] == '/') path.size--; /* A folder's. */
    settings->gzip = has_ending(path, ".gz");
    if (settings->gzip) path.size -= strlen(".gz");
    int format = dt_options_choice(options, "format", FORMATS, format_by_ending(path));
    if (format == UNKNOWN_FORMAT) {
        return dt_fail(error, DT_BAD_OPTION,
                       "write: %s ends in %s, which is no format that is written; end it in .csv, .tsv, .jsonl or "
                       ".json, with .gz after that for gzip, or in .dvt; or pass `format`",
                       dt_quote(settings->path).text, dt_quote(ending_of(path)).text);
    }
    settings->format = (dt_write_format)format;
    settings->is_json = format == DT_WRITE_JSON_LINES || format == DT_WRITE_JSON_ARRAY;
    if (format == DT_WRITE_DVT && settings->gzip) {
        return dt_fail(
            error, DT_BAD_OPTION,
            "write: gzip would hide the index of a .dvt file; leave out .gz and pass compression = \"zlib\"");
    }
    if (format != DT_WRITE_CSV && format != DT_WRITE_TSV) return refuse_csv_options(options, error);
    settings->header = dt_options_bool(options, "header", true);
    settings->spreadsheet = dt_options_bool(options, "spreadsheet", false);
    settings->has_decimal_comma = dt_options_choice(options, "decimal", MARKS, 0) == 1;
    return choose_delimiter(options, settings, error);
}

dt_status dt_writer_check(const dt_options *options, dt_error *error) {
    if (dt_options_first(options, "write")) return dt_write_settings_of(options, &(dt_write_settings){0}, error);
    for (const dt_option_rule *rule = dt_write_rules; rule->key; rule++) {
        if (!dt_options_first(options, rule->key)) continue;
        return dt_fail(error, DT_BAD_OPTION, "job: `%s` is an option of `write`; give that a path, or leave it out",
                       rule->key);
    }
    return DT_OK;
}

bool dt_writer_needs_labels(const dt_options *options) {
    dt_write_settings settings;
    return dt_write_settings_of(options, &settings, NULL) == DT_OK && settings.format == DT_WRITE_DVT &&
           !dt_options_first(options, "partition_by");
}
