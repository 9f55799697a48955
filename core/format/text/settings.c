/* settings.c: the checks that the rules of the options cannot express. */
#include "format/text/settings.h"

#include "base/datetime.h"
#include "base/json_path.h"
#include "base/number.h"
#include "base/utf8.h"
#include "format/text/window.h"

/* Empty text and false say that there is none. */
static dt_status decode_character(const dt_options *options, const char *key, char *character, dt_error *error) {
    const dt_option *option = dt_options_last(options, key);
    if (!option || option->kind == DT_OPTION_NULL) return DT_OK;
    dt_slice text = option->kind == DT_OPTION_TEXT ? dt_option_character(option->text) : dt_slice_of("");
    bool is_none =
        text.size == 0 && (option->kind == DT_OPTION_TEXT || (option->kind == DT_OPTION_BOOL && !option->integer));
    if (!is_none && (text.size != 1 || !text.data[0] || !dt_is_ascii(text.data, 1) || dt_is_line_end(text.data[0]))) {
        return dt_fail(error, DT_BAD_OPTION,
                       "read: %s must be one ASCII character that ends no line, or \"\" for none, not %s", key,
                       dt_quote(text).text);
    }
    *character = is_none ? DT_NO_BYTE : text.data[0];
    return DT_OK;
}

static dt_status decode_dialect(dt_read_settings *settings, const dt_options *options, dt_error *error) {
    dt_status status = decode_character(options, "delimiter", &settings->delimiter, error);
    if (status == DT_OK) status = decode_character(options, "quote", &settings->quote, error);
    if (status == DT_OK) status = decode_character(options, "escape", &settings->escape, error);
    if (status != DT_OK) return status;
    if (settings->delimiter != DT_NO_BYTE && settings->delimiter == (settings->quote ? settings->quote : '"')) {
        return dt_fail(error, DT_BAD_OPTION, "read: delimiter and quote must differ");
    }
    if (settings->delimiter && !settings->format) settings->format = DT_FORMAT_CSV;
    settings->decimal = "\0.,"[dt_options_choice(options, "decimal", DT_DECIMAL_MARKS, -1) + 1];
    settings->has_header = dt_options_bool(options, "header", true);
    settings->says_header = settings->has_header == dt_options_bool(options, "header", false);
    settings->says_skip = dt_options_int(options, "skip", -1) >= 0;
    settings->skip = (uint64_t)dt_options_int(options, "skip", 0);
    return DT_OK;
}

static dt_status decode_date_format(dt_read_settings *settings, const dt_options *options, dt_error *error) {
    dt_slice pattern = settings->date_format = dt_options_text(options, "date_format", "");
    if (pattern.size == 0) return DT_OK;
    dt_pattern_info info;
    if (!dt_check_pattern(pattern.data, pattern.size, &info) || !info.can_parse || !strchr(pattern.data, '%')) {
        return dt_fail(error, DT_BAD_OPTION,
                       "read: date_format must be a strptime pattern such as \"%%d/%%m/%%Y\", not %s",
                       dt_quote(pattern).text);
    }
    settings->date_format_info = info;
    return DT_OK;
}

static dt_status decode_timezone(dt_read_settings *settings, const dt_options *options, dt_arena *arena,
                                 dt_context *context) {
    dt_slice name = dt_options_text(options, "timezone", "UTC");
    if (dt_slice_is(name, "UTC")) return DT_OK;
    settings->zone = dt_arena_alloc(arena, 1, sizeof *settings->zone);
    if (!settings->zone) return dt_fail_memory(arena->memory, context->error);
    dt_status status = dt_zone_open(context->zones, arena, name, settings->zone, context->error);
    if (status != DT_OK) dt_error_prepend(context->error, "read: timezone: ");
    return status;
}

static dt_status decode_null_values(dt_read_settings *settings, const dt_options *options, dt_arena *arena,
                                    dt_error *error) {
    const char *key = "null_values";
    settings->null_values = dt_arena_alloc(arena, dt_options_count(options, key), sizeof *settings->null_values);
    if (!settings->null_values) return dt_fail_memory(arena->memory, error);
    for (const dt_option *option = dt_options_first(options, key); option; option = dt_options_next(option, key)) {
        char digits[DT_NUMBER_TEXT_MAX];
        dt_slice word = option->text;
        if (option->kind == DT_OPTION_NULL ||
            (option->kind == DT_OPTION_GROUP && !dt_options_first(option->group, NULL))) {
            continue;
        }
        if (option->kind == DT_OPTION_INT) {
            word = dt_arena_copy(arena, (dt_slice){digits, dt_format_int64(option->integer, digits)});
        } else if (option->kind != DT_OPTION_TEXT) {
            return dt_fail(error, DT_BAD_OPTION, "read: null_values must be text, or a list such as {\"NA\", \"-\"}");
        }
        if (!word.data) return dt_fail_memory(arena->memory, error);
        settings->null_values[settings->null_value_count++] = word;
    }
    return DT_OK;
}

static dt_status decode_types(dt_read_settings *settings, const dt_options *options, dt_arena *arena, dt_error *error) {
    const dt_option *types = dt_options_last(options, "types");
    if (settings->infer == DT_INFER_NONE) settings->other_type = DT_TEXT;
    for (const dt_option *entry = dt_options_first(types ? types->group : NULL, NULL); entry; entry = entry->next) {
        dt_field field = {.name = entry->key};
        dt_slice name = entry->kind == DT_OPTION_TEXT ? entry->text : dt_slice_of("");
        dt_status status = dt_type_parse(arena->memory, name, &field.type, error);
        if (status != DT_OK) {
            dt_error_prepend(error, "read: types, column %s: ", dt_quote(field.name).text);
            return status;
        }
        if (dt_type_is_decimal(field.type) && !memchr(name.data, '(', name.size)) field.type = DT_ANY_DECIMAL;
        if (dt_slice_is(field.name, "*")) {
            settings->other_type = field.type;
        } else if (!dt_schema_add(&settings->types, arena, field)) {
            return dt_fail_memory(arena->memory, error);
        }
    }
    return DT_OK;
}

static dt_status decode_filename(dt_read_settings *settings, const dt_options *options, dt_error *error) {
    const dt_option *option = dt_options_last(options, "filename");
    if (!option || option->kind == DT_OPTION_NULL) return DT_OK;
    bool is_text = option->kind == DT_OPTION_TEXT;
    if (!is_text && option->kind != DT_OPTION_BOOL) {
        return dt_fail(error, DT_BAD_OPTION, "read: filename must be true, or the name of the column to add");
    }
    if (is_text ? dt_slice_is(option->text, "false") : !option->integer) return DT_OK;
    settings->filename = is_text && !dt_slice_is(option->text, "true") ? option->text : dt_slice_of("filename");
    return DT_OK;
}

static dt_status decode_json_path(dt_read_settings *settings, const dt_options *options, dt_error *error) {
    const dt_option *option = dt_options_last(options, "json_path");
    if (!option || option->kind == DT_OPTION_NULL) return DT_OK;
    dt_slice text = settings->json_path = option->text;
    const char *fault = settings->format == DT_FORMAT_CSV ? "is for JSON; leave out that option or `delimiter`" : NULL;
    dt_json_step step;
    for (dt_json_path path = dt_json_path_of(text); !fault && path.at < path.end;) {
        if (!dt_json_read_step(&path, &step)) {
            fault = "is no JSON path; " DT_JSON_PATH_CURE;
        } else if (step.has_index && step.index < 0) {
            fault = "counts from the end of an array, which is not known in time; count from its start";
        }
    }
    return fault ? dt_fail(error, DT_BAD_OPTION, "read: the path %s %s", dt_quote(text).text, fault) : DT_OK;
}

dt_poll dt_fail_filename_taken(dt_context *context, dt_slice name) {
    return dt_poll_fail(context, DT_BAD_OPTION,
                        "read: the files have a column %s; give the filename option another name for its own",
                        dt_quote(name).text);
}

dt_status dt_read_settings_decode(dt_read_settings *settings, dt_text_format format, const dt_options *options,
                                  dt_arena *arena, dt_context *context) {
    dt_error *error = context->error;
    settings->format = format == DT_FORMAT_TSV ? DT_FORMAT_CSV : format;
    if (format == DT_FORMAT_TSV) settings->delimiter = '\t';
    settings->infer = (dt_infer)dt_options_choice(options, "infer", DT_INFER_CHOICES, DT_INFER_AUTO);
    settings->on_error = (dt_on_error)dt_options_choice(options, "on_error", DT_ON_ERROR_CHOICES, DT_ON_ERROR_FAIL);
    settings->has_a_row_per_line = !dt_options_bool(options, "multiline", true);
    dt_status status = decode_dialect(settings, options, error);
    dt_slice encoding = dt_options_text(options, "encoding", "auto");
    settings->says_encoding = !dt_slice_is(encoding, "auto");
    if (status == DT_OK) status = dt_encoding_named(encoding, context, arena, &settings->encoding);
    if (status == DT_OK) status = decode_date_format(settings, options, error);
    if (status == DT_OK) status = decode_timezone(settings, options, arena, context);
    if (status == DT_OK) status = decode_null_values(settings, options, arena, error);
    if (status == DT_OK) status = decode_types(settings, options, arena, error);
    if (status == DT_OK) status = decode_json_path(settings, options, error);
    return status == DT_OK ? decode_filename(settings, options, error) : status;
}
