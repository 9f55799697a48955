//! Builds the libraries, the Lua module, the command, the C tests and the npm package.
//! Sources are found by walking their folders, so a new file needs no edit here.
//! `./dev` installs the tools and passes their locations as options.

const std = @import("std");
const Build = std.Build;
const LazyPath = Build.LazyPath;

const shared_steps = @import("scripts/build_support.zig");
const Codecs = @import("scripts/build_codecs.zig").Codecs;
const demo = @import("scripts/build_demo.zig");
const instrumented = @import("scripts/build_instrumented.zig");
const libraries = @import("scripts/build_libraries.zig");
const wasm = @import("scripts/build_wasm.zig");
const Native = shared_steps.Native;
const Strings = shared_steps.Strings;
const binding_includes = shared_steps.binding_includes;
const core_includes = shared_steps.core_includes;
const findFiles = shared_steps.findFiles;
const install = shared_steps.install;
const release_flags = shared_steps.release_flags;
const strict_flags = shared_steps.strict_flags;

const asserting_flags = strict_flags ++ .{ "-O2", "-UNDEBUG" };
/// See tests/core/support/meter.h.
const metered_flags = asserting_flags ++ .{"-fsanitize-coverage=trace-pc"};

pub fn build(b: *Build) void {
    const native: Native = .{
        .b = b,
        .target = b.standardTargetOptions(.{ .default_target = .{ .cpu_model = .baseline } }),
        .codecs = Codecs.init(b),
    };
    const core = findFiles(b, "core", "", ".c");
    const lua_headers = b.option([]const u8, "lua-include", "The folder of Lua 5.4's lua.h") orelse "/usr/include/lua5.4";
    const emscripten: wasm.Emscripten = .{ .b = b, .core = core, .codecs = native.codecs };
    addLuaPackage(native, libraries.add(native, core), lua_headers);
    addPlainTests(native, core);
    instrumented.addSteps(native.codecs, core, lua_headers);
    wasm.addPackage(emscripten);
    demo.addModule(emscripten);
    addBenchTools(native);
}

/// Installs the Lua C module, the Lua package and the command. scripts/build_cc.sh mirrors this layout.
fn addLuaPackage(native: Native, core: *Build.Step.Compile, headers: []const u8) void {
    const b = native.b;
    const interpreter = b.option([]const u8, "lua", "The Lua 5.4 that runs the command") orelse "lua5.4";

    const step = b.step("command", "Install the Lua package and the command, without the C libraries");
    b.getInstallStep().dependOn(step);

    install(step, luaModule(native, core, headers), "lib/lua/5.4/dovetail/core.so");
    const jit_headers = b.option([]const u8, "luajit-include", "The folder of LuaJIT's lua.h") orelse "/usr/include/luajit-2.1";
    install(b.step("luajit", "Install the C module for LuaJIT"), luaModule(native, core, jit_headers), "lib/lua/5.1/dovetail/core.so");

    for (findFiles(b, "lua/dovetail", "", "")) |file| {
        install(step, b.path(file), b.pathJoin(&.{ "share/lua/5.4", file["lua/".len..] }));
    }
    for (findFiles(b, "report", "", "")) |file| install(step, b.path(file), b.pathJoin(&.{ "share/lua/5.4/dovetail", file }));
    for (findFiles(b, "lua/bin", "dovetail", "dovetail")) |script| {
        install(step, b.path(script), "libexec/dovetail/dovetail");
    }
    const precompile = b.addSystemCommand(&.{interpreter});
    precompile.addFileArg(b.path("scripts/precompile.lua"));
    install(step, precompile.addOutputFileArg("modules"), "libexec/dovetail/modules");
    for (findFiles(b, "lua/dovetail", "", ".lua")) |file| precompile.addFileArg(b.path(file));
    install(step, b.addWriteFiles().add("interpreter", b.fmt("{s}\n", .{interpreter})), "libexec/dovetail/interpreter");
    install(step, b.path("scripts/launcher.sh"), "bin/dovetail");
}

fn luaModule(native: Native, core: *Build.Step.Compile, headers: []const u8) LazyPath {
    const module = native.module(findFiles(native.b, "bindings/lua", "", ".c"), &release_flags, &binding_includes);
    module.addCSourceFiles(.{ .files = findFiles(native.b, "bindings/dispatchers", "", ".c"), .flags = &release_flags });
    module.addSystemIncludePath(.{ .cwd_relative = headers });
    module.linkLibrary(core);
    native.codecs.link(module);
    const library = native.library("core", .dynamic, module);
    library.linker_allow_shlib_undefined = true; // The host supplies Lua's own symbols.
    return library.getEmittedBin();
}

/// Optimised by the compiler that builds releases, with assertions on and its work counted.
/// The step `plain/core/base/test_x` builds tests/core/base/test_x.c into zig-out/tests/plain/core/base/test_x.
fn addPlainTests(native: Native, core: Strings) void {
    const b = native.b;
    const flags = asserting_flags ++ instrumented.test_only_flags;
    const includes = &instrumented.test_includes;
    const core_archive = native.library("core", .static, native.codecs.declare(native.module(core, &metered_flags, &core_includes)));
    const support = findFiles(b, "tests/core/support", "", ".c");
    const support_archive = native.library("support", .static, native.module(support, &flags, includes));
    for (findFiles(b, "tests/core", "test_", ".c")) |source| {
        const module = native.module(&.{source}, &flags, includes);
        module.linkLibrary(support_archive);
        module.linkSystemLibrary("check", .{});
        addPlainProgram(native, instrumented.testName(source), module, core_archive);
    }
    addPlainProgram(native, "sim", native.module(instrumented.simulationSources(b), &asserting_flags, includes), core_archive);
}

fn addPlainProgram(native: Native, name: []const u8, module: *Build.Module, core: *Build.Step.Compile) void {
    const b = native.b;
    module.linkLibrary(core);
    native.codecs.link(module);
    const program = b.addExecutable(.{ .name = std.fs.path.basename(name), .root_module = module });
    instrumented.addTestStep(b, "plain", name, program.getEmittedBin());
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
