//! The C package: the libraries, their headers, and the files by which pkg-config, CMake and Zig find them.

const std = @import("std");
const Build = std.Build;

const levels = @import("build_levels.zig");
const shared_steps = @import("build_support.zig");
const Native = shared_steps.Native;
const Strings = shared_steps.Strings;
const core_includes = shared_steps.core_includes;
const install = shared_steps.install;
const release_flags = shared_steps.release_flags;

const version_text = @import("../build.zig.zon").version;
const version = std.SemanticVersion.parse(version_text) catch unreachable;

/// Adds the step `libraries`, and returns the static library.
/// For another system, the shared library has the codecs inside it.
pub fn add(native: Native, core: Strings) *Build.Step.Compile {
    const b = native.b;
    const step = b.step("libraries", "Install the C package alone");
    b.getInstallStep().dependOn(step);
    _ = b.option(std.builtin.OptimizeMode, "optimize", "Taken from a dependent, and ignored: the core is always optimised");
    const is_windows = native.target.result.os.tag == .windows;

    const static = native.library("dovetail", .static, native.codecs.declare(coreModule(native, core)));
    static.installHeader(b.path("core/include/dovetail.h"), "dovetail.h");
    const installed_static = b.addInstallArtifact(static, .{ .dest_sub_path = "libdovetail.a" });
    step.dependOn(&installed_static.step);
    b.getInstallStep().dependOn(&installed_static.step); // Where a dependent's `artifact("dovetail")` looks.
    addZigModule(native, static);

    const shared = b.addLibrary(.{ .name = "dovetail", .linkage = .dynamic, .version = version, .root_module = native.module(&.{}, &.{}, &.{}) });
    exportFromArchive(shared, static);
    native.codecs.link(shared.root_module);
    step.dependOn(&b.addInstallArtifact(shared, .{ .implib_dir = .disabled }).step);
    if (is_windows) install(step, shared.getEmittedImplib(), "lib/libdovetail.dll.a") else addDispatchers(native, step);

    const shared_path = b.fmt("{s}/{s}", .{ if (is_windows) "bin" else "lib", shared.out_filename });
    inline for (.{ "pkgconfig/dovetail.pc", "cmake/dovetail/dovetail-config.cmake", "cmake/dovetail/dovetail-config-version.cmake" }) |path| {
        const name = comptime std.fs.path.basenamePosix(path);
        const text = fillTemplate(native, @embedFile("package/" ++ name ++ ".in"), shared_path);
        install(step, b.addWriteFiles().add(name, text), "lib/" ++ path);
    }
    return static;
}

fn coreModule(native: Native, core: Strings) *Build.Module {
    const module = native.module(&.{}, &.{}, &core_includes);
    // A sixth of the library. Nothing unwinds through the core, and a debugger has the debug information's own tables.
    if (native.target.result.os.tag == .linux) module.unwind_tables = .none;
    for (core) |source| {
        const flags: Strings = switch (levels.heatOf(native.b, source)) {
            .unrolled, .kernel => &release_flags,
            .rows => &(release_flags ++ .{ "-O2", "-fno-unroll-loops", "-falign-loops=1" }),
            .cold => &(release_flags ++ .{"-Oz"}),
        };
        module.addCSourceFile(.{ .file = native.b.path(source), .flags = flags });
    }
    return module;
}

/// Asks the linker for each function of the header, so that the core is not compiled a second time.
fn exportFromArchive(shared: *Build.Step.Compile, static: *Build.Step.Compile) void {
    const b = shared.step.owner;
    const system = shared.rootModuleTarget().os.tag;
    shared.root_module.linkLibrary(static);
    var exports: []const u8 = "";
    var declarations = std.mem.splitSequence(u8, @embedFile("../core/include/dovetail.h"), "\nDT_API ");
    _ = declarations.first();
    while (declarations.next()) |declaration| {
        const head = std.mem.sliceTo(declaration, '(');
        const name = head[std.mem.lastIndexOfAny(u8, head, " *").? + 1 ..];
        shared.forceUndefinedSymbol(if (system.isDarwin()) b.fmt("_{s}", .{name}) else name);
        exports = b.fmt("{s} -export:{s}", .{ exports, name });
    }
    if (system != .windows) return;
    const directives = b.fmt(".section .drectve\n.ascii \"{s}\"\n", .{exports});
    shared.root_module.addAssemblyFile(b.addWriteFiles().add("exports.s", directives));
}

/// `@import("dovetail")`: the header in Zig, with the library and its codecs linked.
fn addZigModule(native: Native, static: *Build.Step.Compile) void {
    const b = native.b;
    const header = b.addTranslateC(.{
        .root_source_file = b.path("core/include/dovetail.h"),
        .target = native.target,
        .optimize = .ReleaseSafe,
    });
    const module = b.addModule("dovetail", .{ .root_source_file = header.getOutput(), .target = native.target, .link_libc = true });
    module.linkLibrary(static);
    native.codecs.link(module);
}

fn addDispatchers(native: Native, step: *Build.Step) void {
    const b = native.b;
    const sources = shared_steps.findFiles(b, "bindings/dispatchers", "", ".c");
    const module = native.module(sources, &release_flags, &shared_steps.binding_includes);
    step.dependOn(&b.addInstallArtifact(native.library("dovetail_dispatchers", .static, module), .{}).step);
    install(step, b.path("bindings/dispatchers/dovetail_dispatchers.h"), "include/dovetail_dispatchers.h");
}

fn fillTemplate(native: Native, template: []const u8, shared_path: []const u8) []const u8 {
    const b = native.b;
    const optional_codecs = native.codecs.linkerFlags(native.target)[1..];
    const values = [_][2][]const u8{
        .{ "@VERSION@", version_text },
        .{ "@MAJOR@", b.fmt("{d}", .{version.major}) },
        .{ "@SHARED@", shared_path },
        .{ "@CODECS@", std.mem.join(b.allocator, " ", optional_codecs) catch @panic("out of memory") },
    };
    var text = template;
    for (values) |pair| text = std.mem.replaceOwned(u8, b.allocator, text, pair[0], pair[1]) catch @panic("out of memory");
    return text;
}
