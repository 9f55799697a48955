//! What the native and the WebAssembly builds share: the warnings, the search for sources, and the compilers.

const std = @import("std");
const Build = std.Build;
const LazyPath = Build.LazyPath;
pub const Strings = []const []const u8;

/// Contraction into fused multiply-adds would make float results differ between CPUs.
const language_flags = [_][]const u8{ "-std=c11", "-fvisibility=hidden", "-ffp-contract=off" };
const warning_flags = [_][]const u8{
    "-Wall",      "-Wextra",         "-Wshadow",               "-Wstrict-prototypes",
    "-Wvla",      "-Wpointer-arith", "-Wimplicit-fallthrough", "-Wmissing-prototypes",
    "-Wformat=2", "-Wundef",         "-Wno-format-nonliteral", "-Werror",
};
pub const strict_flags = language_flags ++ warning_flags;
pub const release_flags = strict_flags ++ .{ "-O3", "-DNDEBUG" };

pub const public_includes = [_][]const u8{"core/include"};
pub const core_includes = public_includes ++ .{"core"};
pub const binding_includes = public_includes ++ .{"bindings"};

/// Compiles with Zig's own C compiler.
pub const Native = struct {
    b: *Build,
    target: Build.ResolvedTarget,
    codecs: @import("build_codecs.zig").Codecs,

    pub fn module(self: Native, sources: Strings, flags: Strings, includes: Strings) *Build.Module {
        const result = self.b.createModule(.{
            .target = self.target,
            .optimize = .ReleaseFast,
            .link_libc = true,
            .pic = true,
            .strip = false,
            .omit_frame_pointer = true,
        });
        if (sources.len > 0) result.addCSourceFiles(.{ .files = sources, .flags = flags });
        for (includes) |folder| result.addIncludePath(self.b.path(folder));
        return result;
    }

    pub fn library(self: Native, name: []const u8, linkage: std.builtin.LinkMode, root: *Build.Module) *Build.Step.Compile {
        return self.b.addLibrary(.{ .name = name, .linkage = linkage, .root_module = root });
    }
};

/// Compiles with a clang-like program on PATH, one cached step per file.
pub const External = struct {
    b: *Build,
    program: []const u8,

    pub fn object(self: External, source: LazyPath, flags: Strings, includes: Strings) LazyPath {
        const b = self.b;
        const run = b.addSystemCommand(&.{ self.program, "-c", "-MMD", "-MF" });
        _ = run.addDepFileOutputArg("headers.d");
        run.addArgs(flags);
        for (includes) |folder| run.addArg(b.fmt("-I{s}", .{b.pathFromRoot(folder)}));
        run.addFileArg(source);
        return run.addPrefixedOutputFileArg("-o", b.fmt("{s}.o", .{std.fs.path.stem(source.getDisplayName())}));
    }

    pub fn objects(self: External, sources: Strings, flags: Strings, includes: Strings) []const LazyPath {
        const result = self.b.allocator.alloc(LazyPath, sources.len) catch @panic("out of memory");
        for (sources, result) |source, *output| output.* = self.object(self.b.path(source), flags, includes);
        return result;
    }

    /// The archive is thin: it names its members, so an edit does not copy them all into the cache again.
    pub fn archive(self: External, members: []const LazyPath) LazyPath {
        const run = self.b.addSystemCommand(&.{ self.b.graph.zig_exe, "ar", "qcs", "--thin" });
        const result = run.addOutputFileArg("objects.a");
        for (members) |member| run.addFileArg(member);
        return result;
    }

    pub fn link(self: External, inputs: []const LazyPath, flags: Strings) *Build.Step.Run {
        const run = self.b.addSystemCommand(&.{self.program});
        for (inputs) |input| run.addFileArg(input);
        run.addArgs(flags);
        return run;
    }
};

pub fn concat(b: *Build, comptime T: type, lists: []const []const T) []const T {
    return std.mem.concat(b.allocator, T, lists) catch @panic("out of memory");
}

pub fn install(step: *Build.Step, file: LazyPath, destination: []const u8) void {
    step.dependOn(&step.owner.addInstallFile(file, destination).step);
}

/// The sorted paths of the files under `folder` whose names have this prefix and suffix.
pub fn findFiles(b: *Build, folder: []const u8, prefix: []const u8, suffix: []const u8) Strings {
    return walk(b, folder, prefix, suffix) catch |err| switch (err) {
        error.FileNotFound => &.{},
        else => std.process.fatal("cannot list {s}: {t}", .{ folder, err }),
    };
}

fn walk(b: *Build, folder: []const u8, prefix: []const u8, suffix: []const u8) !Strings {
    var dir = try b.build_root.handle.openDir(folder, .{ .iterate = true });
    defer dir.close();
    var walker = try dir.walk(b.allocator);
    defer walker.deinit();
    var paths: std.ArrayList([]const u8) = .empty;
    while (try walker.next()) |entry| {
        const matches = std.mem.startsWith(u8, entry.basename, prefix) and std.mem.endsWith(u8, entry.basename, suffix);
        if (matches and entry.kind != .directory) try paths.append(b.allocator, b.pathJoin(&.{ folder, entry.path }));
    }
    std.mem.sort([]const u8, paths.items, {}, precedes);
    return paths.items;
}

fn precedes(_: void, left: []const u8, right: []const u8) bool {
    return std.mem.lessThan(u8, left, right);
}
