//! Sums the fares of each city, from CSV on standard input to CSV on standard output.

const std = @import("std");
const dt = @import("dovetail");

const Pairs = []const [2][]const u8;

fn check(status: dt.dt_status, failure: *const dt.dt_error) !void {
    if (status >= dt.DT_OK) return;
    std.log.err("{s}", .{std.mem.sliceTo(&failure.message, 0)});
    return error.Dovetail;
}

fn makeOptions(pairs: Pairs) !*dt.dt_options {
    const options = dt.dt_options_new(null) orelse return error.OutOfMemory;
    for (pairs) |pair| dt.dt_options_add_text(options, pair[0].ptr, pair[0].len, pair[1].ptr, pair[1].len);
    return options;
}

/// Frees `input`, which the result keeps alive.
fn apply(input: ?*dt.dt_dataset, verb: []const u8, pairs: Pairs) !?*dt.dt_dataset {
    defer dt.dt_dataset_free(input);
    const arguments = try makeOptions(pairs);
    defer dt.dt_options_free(arguments);
    var failure: dt.dt_error = undefined;
    var dataset: ?*dt.dt_dataset = null;
    try check(dt.dt_dataset_new(verb.ptr, verb.len, arguments, input, null, &dataset, &failure), &failure);
    return dataset;
}

pub fn main() !void {
    var failure: dt.dt_error = undefined;
    var engine: ?*dt.dt_engine = null;
    try check(dt.dt_engine_new(null, null, &engine, &failure), &failure);
    defer dt.dt_engine_free(engine);

    const trips = try apply(null, "read", &.{.{ "path", "-" }});
    const totals = try apply(trips, "aggregate", &.{ .{ "key", "city" }, .{ "expr", "sum(fare) as total" } });
    const sorted = try apply(totals, "sort", &.{.{ "key", "total desc" }});
    defer dt.dt_dataset_free(sorted);

    const output = try makeOptions(&.{.{ "write", "-" }});
    defer dt.dt_options_free(output);
    var job: ?*dt.dt_job = null;
    try check(dt.dt_job_new(engine, sorted, output, &job, &failure), &failure);
    defer dt.dt_job_free(job);

    var why: i32 = dt.DT_STEP_MORE;
    while (why != dt.DT_STEP_ENDED) {
        if (why == dt.DT_STEP_INPUT) _ = dt.dt_job_sleep(job, 100_000);
        try check(dt.dt_job_step(job, 10_000, &why, &failure), &failure);
    }
}
