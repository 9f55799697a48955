//! A Zig project that depends on Dovetail: `zig fetch --save=dovetail URL_OR_FOLDER && zig build run`.

const std = @import("std");

pub fn build(b: *std.Build) void {
    const target = b.standardTargetOptions(.{ .default_target = .{ .cpu_model = .baseline } });
    const optimize = b.standardOptimizeOption(.{});
    const dovetail = b.dependency("dovetail", .{ .target = target, .optimize = optimize });

    const main = b.createModule(.{ .root_source_file = b.path("main.zig"), .target = target, .optimize = optimize });
    main.addImport("dovetail", dovetail.module("dovetail"));
    const program = b.addExecutable(.{ .name = "totals", .root_module = main });
    b.step("run", "Sum the fares of each city in standard input").dependOn(&b.addRunArtifact(program).step);
}
