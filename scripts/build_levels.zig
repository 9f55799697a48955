//! Which files are worth compiling for speed. The rest are compiled for size.

const std = @import("std");

pub const Heat = enum {
    /// Its inner loops are to be unrolled.
    unrolled,
    /// Its loops are most of a usual job's time.
    kernel,
    /// It has other loops that run once for each row.
    rowwise,
    /// It runs once for each batch, or each job.
    cold,
};

const unrolled_files = [_][]const u8{
    "format/csv_scan.c", "format/text_window.c", "ops/group_find.c", "ops/sort_gather.c", "storage/frame.c",
};
const kernel_files = [_][]const u8{
    "base/hash.c",             "base/json_scan.c",      "base/number_format.c",    "base/number_parse.c",
    "base/utf8.c",             "column/keys.c",         "column/sort_key.c",       "column/vector.c",
    "expr/arithmetic.c",       "expr/compare.c",        "format/convert",          "/inffast.c",
    "format/csv_rows.c",       "format/json_row.c",     "format/write_fields.c",   "format/write_rows.c",
    "ops/aggregate_numbers.c", "ops/group_table.c",     "ops/join_index.c",        "ops/merge_tree.c",
    "ops/sort_radix.c",        "shuffle/partitioner.c", "storage/column_decode.c", "storage/column_encode.c",
};
const cold_files = [_][]const u8{
    "base/error.c",            "base/option",               "column/declaration",    "column/schema.c",
    "expr/bind.c",             "expr/decimal.c",            "expr/explain.c",        "expr/forms.c",
    "expr/lexer.c",            "expr/names.c",              "expr/node.c",           "expr/overload.c",
    "expr/parse",              "expr/split.c",              "expr/syntax.c",         "format/byte_stream.c",
    "format/columns.c",        "format/dvt_",               "format/file_rows.c",    "format/pass.c",
    "format/paths.c",          "format/reader.c",           "format/sample.c",       "format/settings.c",
    "format/sniff.c",          "format/splits.c",           "format/write_folder.c", "format/write_o",
    "format/writer.c",         "core/job/",                 "ops/aggregate.c",       "ops/cache.c",
    "ops/call.c",              "ops/call_result.c",         "ops/feed.c",            "ops/host_source.c",
    "ops/inlet.c",             "ops/merge.c",               "ops/merge_runs.c",      "ops/sort.c",
    "core/os/",                "core/plan/",                "sched/dispatch.c",      "sched/holder.c",
    "sched/host_dispatcher.c", "sched/mailbox.c",           "sched/scheduler.c",     "sched/trace.c",
    "shuffle/tracker.c",       "shuffle/wire.c",            "shuffle/channel.c",     "format/findings.c",
    "column/arrow_type.c",     "storage/file.c",            "storage/glob.c",        "shuffle/file_",
    "storage/spill_file.c",    "storage/spool.c",           "shuffle/exchange.c",    "shuffle/splitter.c",
    "storage/block_reader.c",  "ops/aggregate_functions.c", "column/inference.c",    "format/encoding.c",
    "format/file_version.c",   "format/folder_keys.c",      "format/header.c",       "format/signature.c",
    "format/strays.c",         "format/value_column.c",
};

pub fn heatOf(source: []const u8) Heat {
    if (isAmong(source, &unrolled_files)) return .unrolled;
    if (isAmong(source, &kernel_files)) return .kernel;
    return if (isAmong(source, &cold_files)) .cold else .rowwise;
}

fn isAmong(source: []const u8, parts: []const []const u8) bool {
    for (parts) |part| {
        if (std.mem.indexOf(u8, source, part) != null) return true;
    }
    return false;
}
