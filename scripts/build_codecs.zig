//! The libraries of the codecs: zlib, and the optional zstd and Brotli. A build for this machine links the system's.
//! One for another system, or for WebAssembly, compiles them from the source that an option names.

const std = @import("std");
const Build = std.Build;

const shared_steps = @import("build_support.zig");
const Strings = shared_steps.Strings;
const concat = shared_steps.concat;

pub const Library = struct {
    /// Tells the core that it has an optional library.
    macro: ?[]const u8 = null,
    /// For the linker. Only a static link needs more than the first.
    names: Strings,
    /// In its source: the folder of its headers, and the files, or whole folders, that decode and that only encode.
    headers: []const u8,
    decoder: Strings,
    encoder: Strings = &.{},
    flags: Strings = &.{},
    source: ?[]const u8 = null,
    is_on_system: bool = true,

    pub fn headerFolder(self: Library, b: *Build) []const u8 {
        return b.pathJoin(&.{ self.source.?, self.headers });
    }

    /// The full paths of the C files among `parts`.
    pub fn files(self: Library, b: *Build, parts: Strings) Strings {
        var paths: Strings = &.{};
        for (parts) |part| {
            const path = b.pathJoin(&.{ self.source.?, part });
            const found: Strings = if (std.mem.endsWith(u8, part, ".c")) &.{path} else shared_steps.findFiles(b, path, "", ".c");
            paths = concat(b, []const u8, &.{ paths, found });
        }
        return paths;
    }
};

pub const Codecs = struct {
    b: *Build,
    zlib: Library = .{
        .names = &.{"z"},
        .headers = "",
        .decoder = &.{ "adler32.c", "crc32.c", "inffast.c", "inflate.c", "inftrees.c", "zutil.c" },
        .encoder = &.{ "deflate.c", "trees.c" },
        .flags = &.{"-Dfdopen=fdopen"}, // Left to itself, an older zlib takes macOS for Mac OS 9 and defines fdopen away.
    },
    zstd: Library = .{
        .macro = "DT_WITH_ZSTD",
        .names = &.{"zstd"},
        .headers = "lib",
        .decoder = &.{ "lib/common", "lib/decompress" },
        .encoder = &.{"lib/compress"},
        .flags = &.{ "-DZSTD_DISABLE_ASM", "-DZSTD_TRACE=0", "-DZSTDLIB_VISIBLE=", "-DZSTDERRORLIB_VISIBLE=" },
    },
    brotli: Library = .{
        .macro = "DT_WITH_BROTLI",
        .names = &.{ "brotlidec", "brotlicommon" },
        .headers = "c/include",
        .decoder = &.{ "c/common", "c/dec" },
    },

    pub fn init(b: *Build) Codecs {
        var self: Codecs = .{ .b = b };
        inline for (.{ "zlib", "zstd", "brotli" }) |name| {
            const library = &@field(self, name);
            library.source = b.option([]const u8, name ++ "-source", "The folder of " ++ name ++ "'s source, for other systems");
            if (library.macro != null) library.is_on_system = b.option(bool, name, "Link the system's " ++ name) orelse false;
        }
        return self;
    }

    /// Those that a build for `target` has. Each has a `source` only if it is compiled from that.
    pub fn librariesFor(self: Codecs, target: Build.ResolvedTarget) []const Library {
        const is_native = target.query.isNativeOs() and target.query.cpu_arch == null;
        var chosen: []const Library = &.{};
        for ([_]Library{ self.zlib, self.zstd, self.brotli }) |candidate| {
            var library = candidate;
            if (is_native) library.source = null;
            const is_there = library.source != null or library.macro == null or (is_native and library.is_on_system);
            if (is_there) chosen = concat(self.b, Library, &.{ chosen, &.{library} });
        }
        return chosen;
    }

    /// For a module that compiles the core.
    pub fn declare(self: Codecs, module: *Build.Module) *Build.Module {
        for (self.librariesFor(module.resolved_target.?)) |library| {
            if (library.macro) |macro| module.addCMacro(macro, "1");
            if (library.source != null) module.addSystemIncludePath(.{ .cwd_relative = library.headerFolder(self.b) });
        }
        return module;
    }

    /// For a module that links it. A static library must not, or it would hold the system's shared ones.
    pub fn link(self: Codecs, module: *Build.Module) void {
        const b = self.b;
        for (self.librariesFor(module.resolved_target.?)) |library| {
            if (library.source == null) {
                module.linkSystemLibrary(library.names[0], .{});
                continue;
            }
            module.addSystemIncludePath(.{ .cwd_relative = library.headerFolder(b) });
            const flags = concat(b, []const u8, &.{ &.{ "-O3", "-w", "-fvisibility=hidden" }, library.flags });
            for (library.files(b, concat(b, []const u8, &.{ library.decoder, library.encoder }))) |file| {
                module.addCSourceFile(.{ .file = .{ .cwd_relative = file }, .flags = flags });
            }
        }
    }

    /// For another compiler on this machine.
    pub fn compilerFlags(self: Codecs) Strings {
        var flags: Strings = &.{};
        for (self.librariesFor(self.b.graph.host)) |library| {
            if (library.macro) |macro| flags = concat(self.b, []const u8, &.{ flags, &.{self.b.fmt("-D{s}", .{macro})} });
        }
        return flags;
    }

    /// Enough for a static link too.
    pub fn linkerFlags(self: Codecs, target: Build.ResolvedTarget) Strings {
        var flags: Strings = &.{};
        for (self.librariesFor(target)) |library| {
            for (library.names) |name| flags = concat(self.b, []const u8, &.{ flags, &.{self.b.fmt("-l{s}", .{name})} });
        }
        return flags;
    }
};
