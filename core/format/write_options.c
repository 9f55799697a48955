/* write_options.c: chooses the format, and refuses what would not read back. */
#include "format/write_options.h"

#include "base/utf8.h"
#include "format/writer.h"

#define FORMATS "csv|tsv|jsonl|json|lines|dvt"
#define MARKS ".|,"
#define NOT_WRITTEN (-1)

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

static int format_by_ending(dt_slice path) {
    static const char others[][9] = {".parquet", ".arrow", ".feather", ".orc", ".avro", ".xlsx",
                                     ".xls",     ".zip",   ".zst",     ".bz2", ".xz",   ".lz4"};
    for (size_t i = 0; i < DT_COUNT_OF(others); i++) {
        if (has_ending(path, others[i])) return NOT_WRITTEN;
    }
    if (has_ending(path, ".dvt")) return DT_WRITE_DVT;
    if (has_ending(path, ".tsv") || has_ending(path, ".tab")) return DT_WRITE_TSV;
    if (has_ending(path, ".jsonl") || has_ending(path, ".ndjson")) return DT_WRITE_JSON_LINES;
    return has_ending(path, ".json") ? DT_WRITE_JSON_ARRAY : DT_WRITE_CSV;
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
    *settings = (dt_write_settings){.path = path, .gzip = has_ending(path, ".gz")};
    if (!path.size) return dt_fail(error, DT_BAD_OPTION, "write: the path is empty; \"-\" is standard output");
    if (check_partition_keys(options, path, error) != DT_OK) return DT_BAD_OPTION;
    if (settings->gzip) path.size -= strlen(".gz");
    int format = dt_options_choice(options, "format", FORMATS, format_by_ending(path));
    if (format == NOT_WRITTEN) {
        return dt_fail(error, DT_BAD_OPTION,
                       "write: the ending of %s names a format that is not written; end it in .csv, .tsv, .jsonl or "
                       ".json, with .gz after that for gzip, or in .dvt; or pass `format`",
                       dt_quote(settings->path).text);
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
    return dt_write_settings_of(options, &(dt_write_settings){0}, error);
}

bool dt_writer_needs_labels(const dt_options *options) {
    dt_write_settings settings;
    return dt_write_settings_of(options, &settings, NULL) == DT_OK && settings.format == DT_WRITE_DVT &&
           !dt_options_first(options, "partition_by");
}
