//! Builds for WebAssembly, with Emscripten.
//!
//! Another module, such as one with Lua in it, takes the `Emscripten` that build.zig makes once, and then:
//! calls `requireZlib` on its step, links `engineObjects` with its own `object`s through `link`, and installs the output.
//! The engine's objects are compiled once, for all modules. They leave out core/os but for its allocator and policy, so a
//! module either supplies those functions, as wasm/module/system.c does, or compiles the rest of that folder.

const std = @import("std");
const Build = std.Build;
const LazyPath = Build.LazyPath;

const levels = @import("build_levels.zig");
const shared_steps = @import("build_support.zig");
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

pub const Emscripten = struct {
    b: *Build,
    core: Strings,
    zlib_source: ?[]const u8,

    pub fn init(b: *Build, core: Strings) Emscripten {
        const zlib_source = b.option([]const u8, "zlib-source", "The folder of zlib's source, for WebAssembly and other systems");
        return .{ .b = b, .core = core, .zlib_source = zlib_source };
    }

    /// False when zlib's source was not named. `step` then fails with advice, and nothing else here may be called.
    pub fn requireZlib(self: Emscripten, step: *Build.Step) bool {
        if (self.zlib_source != null) return true;
        step.dependOn(&self.b.addFail("pass -Dzlib-source=FOLDER, or build through ./dev").step);
        return false;
    }

    /// Compiles any C file. `flags` gives its optimisation level and warnings; `includes` are folders of the checkout.
    pub fn object(self: Emscripten, source: LazyPath, flags: Strings, includes: Strings) LazyPath {
        return self.emcc().object(source, concat(self.b, []const u8, &.{ &target_flags, flags }), includes);
    }

    /// Compiles a file of the checkout as the core is compiled.
    pub fn coreObject(self: Emscripten, source: []const u8) LazyPath {
        const own_flags: Strings = &.{ "-Wno-missing-prototypes", "-isystem", self.zlib_source.? };
        const flags = concat(self.b, []const u8, &.{ &shared_steps.strict_flags, own_flags, level(levels.heatOf(self.b, source)) });
        return self.object(self.b.path(source), flags, &shared_steps.core_includes);
    }

    /// The core and zlib.
    pub fn engineObjects(self: Emscripten) []const LazyPath {
        const b = self.b;
        var objects: std.ArrayList(LazyPath) = .empty;
        for (self.core) |source| {
            const is_portable = std.mem.endsWith(u8, source, "/allocator.c") or std.mem.endsWith(u8, source, "/policy.c");
            if (std.mem.startsWith(u8, source, "core/os/") and !is_portable) continue;
            objects.append(b.allocator, self.coreObject(source)) catch @panic("out of memory");
        }
        for (shared_steps.zlib_units) |unit| {
            const source = b.fmt("{s}/{s}.c", .{ self.zlib_source.?, unit });
            const heat: levels.Heat = if (std.mem.eql(u8, unit, "inffast")) .kernel else .cold;
            const flags = concat(b, []const u8, &.{ &.{ "-w", "-DDYNAMIC_CRC_TABLE", "-DBUILDFIXED" }, level(heat) });
            objects.append(b.allocator, self.object(.{ .cwd_relative = source }, flags, &.{})) catch @panic("out of memory");
        }
        return objects.items;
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
    if (!emscripten.requireZlib(step)) return;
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
