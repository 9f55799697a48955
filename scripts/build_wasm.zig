//! Builds for WebAssembly, with Emscripten.
//!
//! Another module, such as one with Lua in it, takes the `Emscripten` that build.zig makes once, and then:
//! calls `requireCodecs` on its step, links `engineObjects` with its own `object`s through `link`, and installs the output.
//! The engine's objects are compiled once, for all modules. They leave out core/os but for its allocator and policy, so a
//! module either supplies those functions, as wasm/module/system.c does, or compiles the rest of that folder.

const std = @import("std");
const Build = std.Build;
const LazyPath = Build.LazyPath;

const levels = @import("build_levels.zig");
const shared_steps = @import("build_support.zig");
const Codecs = @import("build_codecs.zig").Codecs;
const Library = @import("build_codecs.zig").Library;
const Strings = shared_steps.Strings;
const concat = shared_steps.concat;
const findFiles = shared_steps.findFiles;
const install = shared_steps.install;

const target_flags = [_][]const u8{ "-msimd128", "-DNDEBUG" };
const link_flags = [_][]const u8{ "-O2", "-msimd128", "-sALLOW_MEMORY_GROWTH", "-sMAXIMUM_MEMORY=2GB", "-Wno-version-check" };
const package_link_flags = [_][]const u8{
    "--no-entry",
    "-sSTANDALONE_WASM",
    "-sINITIAL_MEMORY=2MB",
    "-Wl,--stack-first,--wrap=vsnprintf",
    "-sSTACK_SIZE=896KB", // The data follows it, and an address below 1 MB is a byte shorter.
    "-Oz", // Also picks the `pow` and logarithms that need no tables.
    "-sMALLOC=emmalloc",
    // A browser optimises a whole function, and only between calls, so merged functions start slow and compile long.
    "-sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=0,--low-memory-unused",
};

const small_zlib_flags = [_][]const u8{ "-DDYNAMIC_CRC_TABLE", "-DBUILDFIXED" };
const small_zstd_flags = [_][]const u8{ "-DHUF_FORCE_DECOMPRESS_X1", "-DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT" };
const library_kernels = [_][]const u8{ "/inffast.c", "/huf_decompress.c", "/zstd_decompress_block.c" };

pub const Emscripten = struct {
    b: *Build,
    core: Strings,
    codecs: Codecs,

    /// False when a source was not named. `step` then fails with advice, and nothing else here may be called.
    pub fn requireCodecs(self: Emscripten, step: *Build.Step) bool {
        if (self.codecs.zlib.source != null and self.codecs.zstd.source != null) return true;
        step.dependOn(&self.b.addFail("pass -Dzlib-source=FOLDER and -Dzstd-source=FOLDER, or build through ./dev").step);
        return false;
    }

    /// Compiles any C file. `flags` gives its optimisation level and warnings; `includes` are folders of the checkout.
    pub fn object(self: Emscripten, source: LazyPath, flags: Strings, includes: Strings) LazyPath {
        return self.emcc().object(source, concat(self.b, []const u8, &.{ &target_flags, flags }), includes);
    }

    /// Compiles a file of the checkout as the core is compiled.
    pub fn coreObject(self: Emscripten, source: []const u8) LazyPath {
        const own_flags: Strings = &.{
            "-Wno-missing-prototypes", "-DDT_WITH_ZSTD",
            "-isystem",                self.codecs.zlib.headerFolder(self.b),
            "-isystem",                self.codecs.zstd.headerFolder(self.b),
        };
        const flags = concat(self.b, []const u8, &.{ &shared_steps.strict_flags, own_flags, level(levels.heatOf(self.b, source)) });
        return self.object(self.b.path(source), flags, &shared_steps.core_includes);
    }

    /// The core, zlib, and the decoder of zstd.
    pub fn engineObjects(self: Emscripten) []const LazyPath {
        const b = self.b;
        var objects: std.ArrayList(LazyPath) = .empty;
        for (self.core) |source| {
            const is_portable = std.mem.endsWith(u8, source, "/allocator.c") or std.mem.endsWith(u8, source, "/policy.c");
            if (std.mem.startsWith(u8, source, "core/os/") and !is_portable) continue;
            objects.append(b.allocator, self.coreObject(source)) catch @panic("out of memory");
        }
        const zlib = self.codecs.zlib;
        const zstd = self.codecs.zstd;
        return concat(b, LazyPath, &.{
            objects.items,
            self.libraryObjects(zlib, concat(b, []const u8, &.{ zlib.decoder, zlib.encoder }), &small_zlib_flags),
            self.libraryObjects(zstd, zstd.decoder, &small_zstd_flags),
        });
    }

    fn libraryObjects(self: Emscripten, library: Library, parts: Strings, own_flags: Strings) []const LazyPath {
        const b = self.b;
        const sources = library.files(b, parts);
        const objects = b.allocator.alloc(LazyPath, sources.len) catch @panic("out of memory");
        for (sources, objects) |source, *output| {
            var heat: levels.Heat = .cold;
            for (library_kernels) |name| {
                if (std.mem.endsWith(u8, source, name)) heat = .kernel;
            }
            const flags = concat(b, []const u8, &.{ &.{"-w"}, library.flags, own_flags, level(heat) });
            output.* = self.object(.{ .cwd_relative = source }, flags, &.{});
        }
        return objects;
    }

    /// The caller adds the output, with `addPrefixedOutputFileArg("-o", name)`.
    pub fn link(self: Emscripten, objects: []const LazyPath, flags: Strings) *Build.Step.Run {
        return self.emcc().link(objects, concat(self.b, []const u8, &.{ &link_flags, flags }));
    }

    fn emcc(self: Emscripten) shared_steps.External {
        return .{ .b = self.b, .program = "emcc" };
    }
};

/// Installs dovetail.wasm into its npm package, zig-out/wasm. The module stands alone, without Emscripten's JavaScript.
pub fn addPackage(emscripten: Emscripten) void {
    const b = emscripten.b;
    const step = b.step("wasm", "Build the npm package into zig-out/wasm");
    if (!emscripten.requireCodecs(step)) return;
    const link = emscripten.link(emscripten.engineObjects(), &package_link_flags);
    for (findFiles(b, "wasm/module", "", ".c")) |source| link.addFileArg(emscripten.coreObject(source));
    link.addPrefixedFileArg("-sEXPORTED_FUNCTIONS=@", b.path("wasm/module/exports.txt"));
    install(step, link.addPrefixedOutputFileArg("-o", "dovetail.wasm"), "wasm/src/dovetail.wasm");
    for (findFiles(b, "wasm/src", "", ".js")) |file| install(step, b.path(file), file);
    install(step, reportParts(b), "wasm/src/report-parts.js");
    install(step, b.path("wasm/package.json"), "wasm/package.json");
    install(step, b.path("wasm/README.md"), "wasm/README.md");
    for (findFiles(b, "docs", "", "")) |file| install(step, b.path(file), b.pathJoin(&.{ "wasm", file }));
    install(step, b.path("LICENSE"), "wasm/LICENSE");
}

/// The HTML report's files as a module of strings that any bundler can carry.
fn reportParts(b: *Build) LazyPath {
    const parts = [_][2][]const u8{ .{ "page", "page.html" }, .{ "style", "style.css" }, .{ "script", "draw.mjs" } };
    var module: []const u8 = "";
    for (parts) |part| {
        const path = b.pathJoin(&.{ "report", part[1] });
        const text = b.build_root.handle.readFileAlloc(b.allocator, path, 1 << 20) catch |err| {
            std.process.fatal("cannot read {s}: {t}", .{ path, err });
        };
        module = b.fmt("{s}export const {s} = {f};\n", .{ module, part[0], std.json.fmt(text, .{}) });
    }
    return b.addWriteFiles().add("report-parts.js", module);
}

/// All but the kernels are compiled for size alone, as one unit. A link needs no -flto for that, and with one Emscripten
/// would compile its libc again. A kernel calls `memcpy` in place of the instruction: see wasm/module/bytes.c.
fn level(heat: levels.Heat) Strings {
    const calls_memcpy = [_][]const u8{ "-mno-bulk-memory", "-mno-bulk-memory-opt" };
    return switch (heat) {
        .unrolled => &(calls_memcpy ++ .{"-O2"}),
        .kernel => &(calls_memcpy ++ .{"-Os"}),
        // Inlined into a busy caller, rare code would go through the browser's slow optimiser with it.
        .rows, .cold => &.{ "-Oz", "-flto", "-fno-inline-functions" },
    };
}
