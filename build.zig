//! Builds the libraries, the Lua module, the command, the C tests and the npm package.
//! Sources are found by walking their folders, so a new file needs no edit here.
//! `./dev` installs the tools and passes their locations as options.

const std = @import("std");
const Build = std.Build;
const LazyPath = Build.LazyPath;

const shared_steps = @import("scripts/build_support.zig");
const wasm = @import("scripts/build_wasm.zig");
const External = shared_steps.External;
const Strings = shared_steps.Strings;
const concat = shared_steps.concat;
const core_includes = shared_steps.core_includes;
const findFiles = shared_steps.findFiles;
const install = shared_steps.install;
const public_includes = shared_steps.public_includes;
const strict_flags = shared_steps.strict_flags;

const release_flags = strict_flags ++ .{ "-O3", "-DNDEBUG" };
const asserting_flags = strict_flags ++ .{ "-O2", "-UNDEBUG" };
const sanitizer_flags = [_][]const u8{ "-fsanitize=address,undefined", "-fno-sanitize-recover=all" };
const sanitized_flags = strict_flags ++ sanitizer_flags ++ .{ "-O1", "-g", "-fno-omit-frame-pointer" };
/// A test's `test_suite` has no prototype in sight, and Check's macros lean on GNU extensions.
const test_only_flags = [_][]const u8{ "-Wno-missing-prototypes", "-Wno-format-extra-args" };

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
    const emscripten = wasm.Emscripten.init(b, core);
    wasm.addPackage(emscripten);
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
