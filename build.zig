//! Builds the libraries, the Lua module, the command, the C tests and the npm package.
//! Sources are found by walking their folders, so a new file needs no edit here.
//! `./dev` installs the tools and passes their locations as options.

const std = @import("std");
const Build = std.Build;
const LazyPath = Build.LazyPath;
const Strings = []const []const u8;

/// Contraction into fused multiply-adds would make float results differ between CPUs.
const language_flags = [_][]const u8{ "-std=c11", "-fvisibility=hidden", "-ffp-contract=off" };
const warning_flags = [_][]const u8{
    "-Wall",      "-Wextra",         "-Wshadow",               "-Wstrict-prototypes",
    "-Wvla",      "-Wpointer-arith", "-Wimplicit-fallthrough", "-Wmissing-prototypes",
    "-Wformat=2", "-Wundef",         "-Wno-format-nonliteral", "-Werror",
};
const strict_flags = language_flags ++ warning_flags;
const release_flags = strict_flags ++ .{ "-O3", "-DNDEBUG" };
const asserting_flags = strict_flags ++ .{ "-O2", "-UNDEBUG" };
const sanitizer_flags = [_][]const u8{ "-fsanitize=address,undefined", "-fno-sanitize-recover=all" };
const sanitized_flags = strict_flags ++ sanitizer_flags ++ .{ "-O1", "-g", "-fno-omit-frame-pointer" };
const wasm_flags = [_][]const u8{ "-msimd128", "-DNDEBUG" };
const wasm_link_flags = [_][]const u8{
    "-O2",                  "-msimd128",        "--no-entry",                         "-sSTANDALONE_WASM",  "-sALLOW_MEMORY_GROWTH", "-sMAXIMUM_MEMORY=2GB",
    "-sINITIAL_MEMORY=2MB", "-sSTACK_SIZE=1MB", "-Wl,--stack-first,--wrap=vsnprintf", "-Wno-version-check",
};
/// A test's `test_suite` has no prototype in sight, and Check's macros lean on GNU extensions.
const test_only_flags = [_][]const u8{ "-Wno-missing-prototypes", "-Wno-format-extra-args" };

const public_includes = [_][]const u8{"core/include"};
const core_includes = public_includes ++ .{"core"};
const binding_includes = public_includes ++ .{"bindings"};
const test_includes = core_includes ++ .{"tests/core"};

pub fn build(b: *Build) void {
    const native: Native = .{
        .b = b,
        .target = b.standardTargetOptions(.{ .default_target = .{ .cpu_model = .baseline } }),
    };
    const core = findFiles(b, "core", "", ".c");
    addLuaPackage(native, addLibraries(native, core));

    const support = findFiles(b, "tests/core/support", "", ".c");
    const tests = findFiles(b, "tests/core", "test_", ".c");
    const plain_core = native.library("core", .static, native.module(core, &asserting_flags, &core_includes));
    addPlainTests(native, plain_core, support, tests);
    addSanitizedTests(b, core, support, tests);
    addSimulation(native, core, plain_core);
    addFuzzer(b, core);
    addWasmPackage(b, core);
    addBenchTools(native);
}

/// Installs libdovetail and its header, and returns the static library.
fn addLibraries(native: Native, core: Strings) *Build.Step.Compile {
    const b = native.b;
    const static = native.library("dovetail", .static, native.module(core, &release_flags, &core_includes));
    const shared = native.library("dovetail", .dynamic, native.module(core, &release_flags, &core_includes));
    shared.root_module.linkSystemLibrary("z", .{});
    if (core.len == 0) return static;
    b.installArtifact(static);
    b.installArtifact(shared);
    const dispatchers = native.module(findFiles(b, "bindings/dispatchers", "", ".c"), &release_flags, &binding_includes);
    b.installArtifact(native.library("dovetail_dispatchers", .static, dispatchers));
    b.installFile("bindings/dispatchers/dovetail_dispatchers.h", "include/dovetail_dispatchers.h");
    for (findFiles(b, "core/include", "", ".h")) |header| {
        b.installFile(header, header["core/".len..]);
    }
    return static;
}

/// Installs the Lua C module, the Lua package and the command. scripts/build.sh mirrors this layout.
fn addLuaPackage(native: Native, core: *Build.Step.Compile) void {
    const b = native.b;
    const interpreter = b.option([]const u8, "lua", "The Lua 5.4 that runs the command") orelse "lua5.4";
    const headers = b.option([]const u8, "lua-include", "The folder of Lua 5.4's lua.h") orelse "/usr/include/lua5.4";

    const step = b.step("command", "Install the Lua package and the command, without the C libraries");
    b.getInstallStep().dependOn(step);

    install(step, luaModule(native, core, headers), "lib/lua/5.4/dovetail/core.so");
    const jit_headers = b.option([]const u8, "luajit-include", "The folder of LuaJIT's lua.h") orelse "/usr/include/luajit-2.1";
    install(b.step("luajit", "Install the C module for LuaJIT"), luaModule(native, core, jit_headers), "lib/lua/5.1/dovetail/core.so");

    for (findFiles(b, "lua/dovetail", "", "")) |file| {
        install(step, b.path(file), b.pathJoin(&.{ "share/lua/5.4", file["lua/".len..] }));
    }
    for (findFiles(b, "lua/bin", "dovetail", "dovetail")) |script| {
        install(step, b.path(script), "libexec/dovetail/dovetail");
    }
    install(step, b.addWriteFiles().add("interpreter", b.fmt("{s}\n", .{interpreter})), "libexec/dovetail/interpreter");
    install(step, b.path("scripts/launcher.sh"), "bin/dovetail");
}

fn luaModule(native: Native, core: *Build.Step.Compile, headers: []const u8) LazyPath {
    const module = native.module(findFiles(native.b, "bindings/lua", "", ".c"), &release_flags, &binding_includes);
    module.addCSourceFiles(.{ .files = findFiles(native.b, "bindings/dispatchers", "", ".c"), .flags = &release_flags });
    module.addSystemIncludePath(.{ .cwd_relative = headers });
    module.linkLibrary(core);
    module.linkSystemLibrary("z", .{});
    const library = native.library("core", .dynamic, module);
    library.linker_allow_shlib_undefined = true; // The host supplies Lua's own symbols.
    return library.getEmittedBin();
}

/// Optimised by the compiler that builds releases, with assertions on.
fn addPlainTests(native: Native, core_archive: *Build.Step.Compile, support: Strings, tests: Strings) void {
    const flags = asserting_flags ++ test_only_flags;
    const support_archive = native.library("support", .static, native.module(support, &flags, &test_includes));
    for (tests) |source| {
        const module = native.module(&.{source}, &flags, &test_includes);
        module.linkLibrary(support_archive);
        module.linkLibrary(core_archive);
        module.linkSystemLibrary("check", .{});
        module.linkSystemLibrary("z", .{});
        const program = native.b.addExecutable(.{ .name = std.fs.path.stem(source), .root_module = module });
        addTestStep(native.b, "plain", testName(source), program.getEmittedBin());
    }
}

/// Built by the system's clang, because Zig ships no address sanitizer.
fn addSanitizedTests(b: *Build, core: Strings, support: Strings, tests: Strings) void {
    const clang: External = .{ .b = b, .program = "clang" };
    const check_libraries = b.option([]const u8, "check-libs", "Linker flags for Check") orelse "-lcheck";
    const flags = sanitized_flags ++ test_only_flags;
    const core_archive = clang.archive(clang.objects(core, &sanitized_flags, &core_includes));
    const support_archive = clang.archive(clang.objects(support, &flags, &test_includes));
    for (tests) |source| {
        const object = clang.object(b.path(source), &flags, &test_includes);
        const link = clang.link(&.{ object, support_archive, core_archive }, &(sanitizer_flags ++ .{ "-lz", "-lm" }));
        var words = std.mem.tokenizeScalar(u8, check_libraries, ' ');
        while (words.next()) |word| link.addArg(word);
        addTestStep(b, "sanitize", testName(source), link.addPrefixedOutputFileArg("-o", std.fs.path.stem(source)));
    }
}

/// `plain/sim` has the core as it ships. `sanitize/sim` has a miniature one, in which small inputs go deep.
fn addSimulation(native: Native, core: Strings, plain_core: *Build.Step.Compile) void {
    const b = native.b;
    const sources = concat(b, []const u8, &.{ findFiles(b, "tests/sim", "", ".c"), &.{"tests/core/support/faulty_storage.c"} });
    const includes = test_includes ++ .{"tests"};
    const module = native.module(sources, &asserting_flags, &includes);
    module.linkLibrary(plain_core);
    module.linkSystemLibrary("z", .{});
    addTestStep(b, "plain", "sim", b.addExecutable(.{ .name = "sim", .root_module = module }).getEmittedBin());

    const clang: External = .{ .b = b, .program = "clang" };
    const flags = sanitized_flags ++ .{"-DDT_MINIATURE=1"};
    const objects = clang.objects(concat(b, []const u8, &.{ sources, core }), &flags, &includes);
    const link = clang.link(objects, &(sanitizer_flags ++ .{ "-lz", "-lm" }));
    addTestStep(b, "sanitize", "sim", link.addPrefixedOutputFileArg("-o", "sim"));
}

fn addFuzzer(b: *Build, core: Strings) void {
    const clang: External = .{ .b = b, .program = "clang" };
    const flags = sanitized_flags ++ .{ "-fsanitize=fuzzer-no-link", "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION" };
    const objects = clang.objects(concat(b, []const u8, &.{ &.{"tests/fuzz/targets.c"}, core }), &flags, &core_includes);
    const link = clang.link(objects, &(sanitizer_flags ++ .{ "-fsanitize=fuzzer", "-lz", "-lm" }));
    addTestStep(b, "sanitize", "fuzz", link.addPrefixedOutputFileArg("-o", "fuzz"));
}

/// The step `plain/core/base/test_x` builds tests/core/base/test_x.c into zig-out/tests/plain/core/base/test_x.
fn addTestStep(b: *Build, flavour: []const u8, test_name: []const u8, program: LazyPath) void {
    const name = b.pathJoin(&.{ flavour, test_name });
    install(b.step(name, "Build one C test"), program, b.pathJoin(&.{ "tests", name }));
}

fn testName(source: []const u8) []const u8 {
    return source["tests/".len .. source.len - ".c".len];
}

/// Installs dovetail.wasm into its npm package, zig-out/wasm. The module stands alone, without Emscripten's JavaScript.
fn addWasmPackage(b: *Build, core: Strings) void {
    const step = b.step("wasm", "Build the npm package into zig-out/wasm");
    const zlib = b.option([]const u8, "zlib-source", "The folder of zlib's source, for WebAssembly") orelse {
        return step.dependOn(&b.addFail("pass -Dzlib-source=FOLDER, or run ./dev build wasm").step);
    };
    const emcc: External = .{ .b = b, .program = "emcc" };
    var objects: std.ArrayList(LazyPath) = .empty;
    for (concat(b, []const u8, &.{ core, findFiles(b, "wasm/module", "", ".c") })) |source| {
        if (std.mem.startsWith(u8, source, "core/os/") and !std.mem.endsWith(u8, source, "/allocator.c")) continue;
        const flags = concat(b, []const u8, &.{ &strict_flags, &wasm_flags, &.{ "-Wno-missing-prototypes", "-isystem", zlib }, wasmLevel(source) });
        objects.append(b.allocator, emcc.object(b.path(source), flags, &core_includes)) catch @panic("out of memory");
    }
    for ([_][]const u8{ "adler32", "crc32", "deflate", "inffast", "inflate", "inftrees", "trees", "zutil" }) |unit| {
        const source = b.fmt("{s}/{s}.c", .{ zlib, unit });
        const flags = concat(b, []const u8, &.{ &wasm_flags, &.{ "-w", "-DDYNAMIC_CRC_TABLE", "-DBUILDFIXED" }, wasmLevel(source) });
        objects.append(b.allocator, emcc.object(.{ .cwd_relative = source }, flags, &.{})) catch @panic("out of memory");
    }
    const link = emcc.link(objects.items, &wasm_link_flags);
    link.addPrefixedFileArg("-sEXPORTED_FUNCTIONS=@", b.path("wasm/module/exports.txt"));
    install(step, link.addPrefixedOutputFileArg("-o", "dovetail.wasm"), "wasm/src/dovetail.wasm");
    for (findFiles(b, "wasm/src", "", ".js")) |file| install(step, b.path(file), file);
    install(step, b.path("wasm/package.json"), "wasm/package.json");
    install(step, b.path("docs/javascript.md"), "wasm/README.md");
    install(step, b.path("LICENSE"), "wasm/LICENSE");
}

/// The files whose loops run once per row are compiled for speed, and all others for size.
/// `memory.copy` leaves the module, which costs more than a short text takes to copy.
fn wasmLevel(source: []const u8) Strings {
    const kernels = [_][]const u8{
        "base/hash.c",             "base/json_scan.c",        "base/number_format.c",  "base/number_parse.c",
        "base/utf8.c",             "column/keys.c",           "column/sort_key.c",     "column/vector.c",
        "expr/arithmetic.c",       "expr/compare.c",          "format/convert.c",      "format/csv_rows.c",
        "format/csv_scan.c",       "format/json_row.c",       "format/write_fields.c", "format/write_rows.c",
        "ops/aggregate_numbers.c", "ops/group_find.c",        "ops/group_table.c",     "ops/join_index.c",
        "ops/merge_tree.c",        "ops/sort_gather.c",       "ops/sort_radix.c",      "shuffle/partitioner.c",
        "storage/column_decode.c", "storage/column_encode.c", "format/text_window.c",  "/inffast.c",
    };
    for (kernels) |kernel| if (std.mem.endsWith(u8, source, kernel)) return &.{ "-O2", "-mno-bulk-memory", "-mno-bulk-memory-opt" };
    return &.{"-Oz"};
}

/// Each tests/bench/NAME.c is a program of its own.
fn addBenchTools(native: Native) void {
    const b = native.b;
    const step = b.step("bench-tools", "Build the benchmark's programs into zig-out/bench");
    for (findFiles(b, "tests/bench", "", ".c")) |source| {
        const name = std.fs.path.stem(source);
        const program = b.addExecutable(.{ .name = name, .root_module = native.module(&.{source}, &release_flags, &.{}) });
        install(step, program.getEmittedBin(), b.pathJoin(&.{ "bench", name }));
    }
}

/// Compiles with Zig's own C compiler.
const Native = struct {
    b: *Build,
    target: Build.ResolvedTarget,

    fn module(self: Native, sources: Strings, flags: Strings, includes: Strings) *Build.Module {
        const result = self.b.createModule(.{
            .target = self.target,
            .optimize = .ReleaseFast,
            .link_libc = true,
            .pic = true,
            .strip = false,
            .omit_frame_pointer = true,
        });
        result.addCSourceFiles(.{ .files = sources, .flags = flags });
        for (includes) |folder| result.addIncludePath(self.b.path(folder));
        return result;
    }

    fn library(self: Native, name: []const u8, linkage: std.builtin.LinkMode, root: *Build.Module) *Build.Step.Compile {
        return self.b.addLibrary(.{ .name = name, .linkage = linkage, .root_module = root });
    }
};

/// Compiles with a clang-like program on PATH, one cached step per file.
const External = struct {
    b: *Build,
    program: []const u8,

    fn object(self: External, source: LazyPath, flags: Strings, includes: Strings) LazyPath {
        const b = self.b;
        const run = b.addSystemCommand(&.{ self.program, "-c", "-MMD", "-MF" });
        _ = run.addDepFileOutputArg("headers.d");
        run.addArgs(flags);
        for (includes) |folder| run.addArg(b.fmt("-I{s}", .{b.pathFromRoot(folder)}));
        run.addFileArg(source);
        return run.addPrefixedOutputFileArg("-o", b.fmt("{s}.o", .{std.fs.path.stem(source.getDisplayName())}));
    }

    fn objects(self: External, sources: Strings, flags: Strings, includes: Strings) []const LazyPath {
        const result = self.b.allocator.alloc(LazyPath, sources.len) catch @panic("out of memory");
        for (sources, result) |source, *output| output.* = self.object(self.b.path(source), flags, includes);
        return result;
    }

    /// The archive is thin: it names its members, so an edit does not copy them all into the cache again.
    fn archive(self: External, members: []const LazyPath) LazyPath {
        const run = self.b.addSystemCommand(&.{ self.b.graph.zig_exe, "ar", "qcs", "--thin" });
        const result = run.addOutputFileArg("objects.a");
        for (members) |member| run.addFileArg(member);
        return result;
    }

    fn link(self: External, inputs: []const LazyPath, flags: Strings) *Build.Step.Run {
        const run = self.b.addSystemCommand(&.{self.program});
        for (inputs) |input| run.addFileArg(input);
        run.addArgs(flags);
        return run;
    }
};

fn concat(b: *Build, comptime T: type, lists: []const []const T) []const T {
    return std.mem.concat(b.allocator, T, lists) catch @panic("out of memory");
}

fn install(step: *Build.Step, file: LazyPath, destination: []const u8) void {
    step.dependOn(&step.owner.addInstallFile(file, destination).step);
}

/// The sorted paths of the files under `folder` whose names have this prefix and suffix.
fn findFiles(b: *Build, folder: []const u8, prefix: []const u8, suffix: []const u8) Strings {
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
