//! Which files are worth compiling for speed. A file says so itself, in a line such as `/* Optimise: kernel */` under
//! its opening comment. One that does not is compiled for size.

const std = @import("std");

pub const Heat = enum {
    /// Its inner loops are to be unrolled.
    unrolled,
    /// Its loops are most of a usual job's time.
    kernel,
    /// It has other loops that run once for each row.
    rows,
    /// It runs once for each batch, or each job.
    cold,
};

const marker = "\n/* Optimise: ";

/// Of a file of the core.
pub fn heatOf(b: *std.Build, source: []const u8) Heat {
    const text = b.build_root.handle.readFileAlloc(b.allocator, source, 1 << 20) catch |err|
        std.process.fatal("cannot read {s}: {t}", .{ source, err });
    const start = (std.mem.indexOf(u8, text, marker) orelse return .cold) + marker.len;
    const word = std.mem.sliceTo(text[start..], ' ');
    return std.meta.stringToEnum(Heat, word) orelse
        std.process.fatal("{s}: \"Optimise: {s}\" must be unrolled, kernel or rows", .{ source, word });
}
