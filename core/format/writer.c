/* writer.c: chooses the format and the codec from the options of `write` and the ending of its path. */
#include "format/writer.h"

#include "format/sink.h"

/* From the last dot of the last name. The dot that starts a hidden name is no ending's. */
static dt_slice ending_of(dt_slice path) {
    for (size_t at = path.size; at > 1 && !strchr("/\\", path.data[at - 1]); at--) {
        if (path.data[at - 1] != '.' || strchr("/\\", path.data[at - 2])) continue;
        return (dt_slice){path.data + at - 1, path.size - at + 1};
    }
    return (dt_slice){"", 0};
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

static void fail_unknown_ending(dt_slice path, dt_slice ending, dt_error *error) {
    dt_fail(error, DT_BAD_OPTION, "write: %s ends in %s, which is no format that is written; end it in ",
            dt_quote(path).text, dt_quote(ending).text);
    for (uint32_t i = 0; dt_format_at(i); i++) dt_error_append(error, "%s, ", dt_format_at(i)->endings[0]);
    for (uint32_t i = 0; dt_codec_at(i); i++)
        dt_error_append(error, "%s %s", i ? " or" : "perhaps with", dt_codec_at(i)->ending);
    dt_error_append(error, " after that; or pass `format`");
}

/* Fills in all of the target that follows from the options. Its format is NULL after a failure. */
static void choose_format(const dt_options *options, dt_write_target *target, dt_error *error) {
    dt_slice path = target->path = dt_options_text(options, "write", "-");
    target->options = options;
    while (path.size && path.data[path.size - 1] == '/') path.size--; /* A folder's. */
    const dt_format *by_ending = dt_format_by_ending(path);
    target->codec = dt_codec_by_ending(&path);
    target->format = dt_format_named(dt_options_text(options, "format", "auto"), DT_WRITING, error);
    if (target->format != dt_format_auto()) return;
    target->format = ending_of(path).size > 1 || by_ending ? by_ending : dt_format_at(0);
    if (!target->format) fail_unknown_ending(target->path, ending_of(path), error);
}

dt_status dt_check_encoder(const dt_codec_class *codec, dt_error *error) {
    dt_status status = codec ? dt_codec_check(codec, true, error) : DT_OK;
    if (status != DT_OK) dt_error_prepend(error, "write: ");
    return status;
}

/* Any job takes the first three names, for its blocks. */
static dt_status check_compression(const dt_write_target *target, dt_error *error) {
    if (dt_options_choice(target->options, "compression", DT_COMPRESSION_CHOICES, 0) <= DT_COMPRESSION_ZLIB ||
        strcmp(target->format->name, "parquet") == 0) {
        return dt_check_encoder(target->codec, error);
    }
    return dt_fail(error, DT_BAD_OPTION, "write: compression = %s is for Parquet; %s",
                   dt_quote(dt_options_text(target->options, "compression", "")).text,
                   target->format->has_index ? "use \"zlib\"" : "end the path in .gz or .zst");
}

static dt_status check_target(const dt_options *options, dt_error *error) {
    dt_write_target target = {0};
    choose_format(options, &target, error);
    if (!target.format) return DT_BAD_OPTION;
    if (!target.path.size) return dt_fail(error, DT_BAD_OPTION, "write: the path is empty; \"-\" is standard output");
    dt_status status = check_partition_keys(options, target.path, error);
    if (status == DT_OK) status = dt_format_check_options(target.format, DT_WRITING, options, error);
    if (status == DT_OK) status = check_compression(&target, error);
    if (status != DT_OK) return status;
    if (target.codec && target.format->has_index) {
        return dt_fail(error, DT_BAD_OPTION,
                       "write: %s would hide the index of a %s file; leave out %s and pass `compression`",
                       target.codec->name, target.format->endings[0], target.codec->ending);
    }
    return target.format->check_sink ? target.format->check_sink(&target, error) : DT_OK;
}

dt_status dt_writer_check(const dt_options *options, dt_error *error) {
    if (dt_options_first(options, "write")) return check_target(options, error);
    for (const dt_option_rule *rule = dt_write_rules; rule->key; rule++) {
        if (!dt_options_first(options, rule->key)) continue;
        return dt_fail(error, DT_BAD_OPTION, "job: `%s` is an option of `write`; give that a path, or leave it out",
                       rule->key);
    }
    return DT_OK;
}

bool dt_writer_needs_labels(const dt_options *options) {
    dt_write_target target;
    choose_format(options, &target, NULL);
    return target.format && target.format->keeps_partitions && !dt_options_first(options, "partition_by");
}

dt_operator *dt_writer_new(dt_context *context, const dt_options *options, const dt_schema *schema,
                           bool *rows_have_left, dt_operator *input) {
    dt_write_target target = {.schema = schema, .rows_have_left = rows_have_left};
    choose_format(options, &target, NULL);
    assert(target.format); /* The options have passed dt_writer_check. */
    if (dt_options_first(options, "partition_by")) return dt_folder_sink_new(context, &target, input);
    return target.format->open_sink(context, &target, input);
}
