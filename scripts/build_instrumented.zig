//! The tests that the system's clang builds, because Zig lacks their runtimes: sanitizers, libFuzzer and coverage.
//! The step `FLAVOUR/NAME` installs zig-out/tests/FLAVOUR/NAME.

const std = @import("std");
const Build = std.Build;
const LazyPath = Build.LazyPath;

const shared_steps = @import("build_support.zig");
const Codecs = @import("build_codecs.zig").Codecs;
const External = shared_steps.External;
const Strings = shared_steps.Strings;
const concat = shared_steps.concat;
const core_includes = shared_steps.core_includes;
const findFiles = shared_steps.findFiles;
const strict_flags = shared_steps.strict_flags;

/// A test's `test_suite` has no prototype in sight, and Check's macros lean on GNU extensions.
pub const test_only_flags = [_][]const u8{ "-Wno-missing-prototypes", "-Wno-format-extra-args" };
pub const test_includes = core_includes ++ .{ "tests/core", "tests", "bindings" };

const sanitizers = [_][]const u8{ "-fsanitize=address,undefined", "-fno-sanitize-recover=all" };
const sanitized_flags = strict_flags ++ sanitizers ++ .{ "-O1", "-g", "-fno-omit-frame-pointer" };
const profiler = [_][]const u8{"-fprofile-instr-generate"};
/// An assertion has a branch that no test should take, so they are left out.
const covered_flags = strict_flags ++ profiler ++ .{ "-fcoverage-mapping", "-O1", "-fPIC", "-DNDEBUG" };

pub fn addSteps(codecs: Codecs, core: Strings, lua_headers: []const u8) void {
    const b = codecs.b;
    const check = b.option([]const u8, "check-libs", "Linker flags for Check") orelse "-lcheck";
    const sanitize: Flavour = .{ .b = b, .codecs = codecs, .name = "sanitize", .flags = &sanitized_flags, .link_flags = &sanitizers };
    sanitize.addCheckTests(sanitize.compileCore(core), findFiles(b, "tests/core", "test_", ".c"), check);
    sanitize.addMiniatureSimulation(core);
    addFuzzer(sanitize, core);

    const races = [_][]const u8{"-fsanitize=thread"};
    const threads: Flavour = .{ .b = b, .codecs = codecs, .name = "threads", .flags = &(strict_flags ++ races ++ .{"-O0"}), .link_flags = &races };
    threads.addCheckTests(threads.compileCore(core), &.{"tests/core/job/test_threads.c"}, check);

    const coverage: Flavour = .{ .b = b, .codecs = codecs, .name = "coverage", .flags = &covered_flags, .link_flags = &profiler };
    const covered_core = coverage.compileCore(core);
    coverage.addCheckTests(covered_core, findFiles(b, "tests/core", "test_", ".c"), check);
    coverage.addMiniatureSimulation(core);
    coverage.addProgram("full-size-sim", &.{ coverage.compileTests(simulationSources(b)), covered_core }, &.{});
    addLuaModule(coverage, covered_core, lua_headers);
}

pub fn simulationSources(b: *Build) Strings {
    const support = [_][]const u8{
        "tests/core/support/faulty_storage.c",
        "tests/core/support/memory_storage.c",
        "tests/core/support/meter.c",
    };
    return concat(b, []const u8, &.{ findFiles(b, "tests/sim", "", ".c"), &support });
}

pub fn addTestStep(b: *Build, flavour: []const u8, test_name: []const u8, program: LazyPath) void {
    const name = b.pathJoin(&.{ flavour, test_name });
    shared_steps.install(b.step(name, "Build one C test"), program, b.pathJoin(&.{ "tests", name }));
}

pub fn testName(source: []const u8) []const u8 {
    return source["tests/".len .. source.len - ".c".len];
}

fn addFuzzer(sanitize: Flavour, core: Strings) void {
    const b = sanitize.b;
    const fuzz = sanitize.with(&.{ "-fsanitize=fuzzer-no-link", "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION" });
    const targets = concat(b, []const u8, &.{
        findFiles(b, "tests/fuzz", "", ".c"),
        findFiles(b, "bindings/dispatchers", "", ".c"),
        &.{ "tests/core/support/faulty_storage.c", "tests/core/support/memory_storage.c" },
    });
    fuzz.addProgram("fuzz", &.{ fuzz.compileTests(targets), fuzz.compileCore(core) }, &.{"-fsanitize=fuzzer"});
}

fn addLuaModule(flavour: Flavour, core: Objects, headers: []const u8) void {
    const b = flavour.b;
    const sources = concat(b, []const u8, &.{ findFiles(b, "bindings/lua", "", ".c"), findFiles(b, "bindings/dispatchers", "", ".c") });
    flavour.addProgram("core.so", &.{ flavour.with(&.{ "-isystem", headers }).compileTests(sources), core }, &.{"-shared"});
}

const Objects = []const LazyPath;

const Flavour = struct {
    b: *Build,
    codecs: Codecs,
    name: []const u8,
    flags: Strings,
    link_flags: Strings,

    fn clang(self: Flavour) External {
        return .{ .b = self.b, .program = "clang" };
    }

    fn with(self: Flavour, flags: Strings) Flavour {
        var result = self;
        result.flags = concat(self.b, []const u8, &.{ self.flags, flags });
        return result;
    }

    fn compileCore(self: Flavour, sources: Strings) Objects {
        return self.clang().objects(sources, self.with(self.codecs.compilerFlags()).flags, &core_includes);
    }

    /// Tests keep their assertions in any flavour.
    fn compileTests(self: Flavour, sources: Strings) Objects {
        return self.clang().objects(sources, self.with(&(test_only_flags ++ .{"-UNDEBUG"})).flags, &test_includes);
    }

    fn addProgram(self: Flavour, name: []const u8, parts: []const Objects, libraries: Strings) void {
        const flags = concat(self.b, []const u8, &.{ self.link_flags, libraries, self.codecs.linkerFlags(self.b.graph.host), &.{"-lm"} });
        const link = self.clang().link(concat(self.b, LazyPath, parts), flags);
        addTestStep(self.b, self.name, name, link.addPrefixedOutputFileArg("-o", std.fs.path.basename(name)));
    }

    fn addCheckTests(self: Flavour, core: Objects, tests: Strings, check_flags: []const u8) void {
        var libraries: std.ArrayList([]const u8) = .empty;
        var words = std.mem.tokenizeScalar(u8, check_flags, ' ');
        while (words.next()) |word| libraries.append(self.b.allocator, word) catch @panic("out of memory");
        const support = self.compileTests(findFiles(self.b, "tests/core/support", "", ".c"));
        const archives = [_]LazyPath{ self.clang().archive(support), self.clang().archive(core) };
        for (tests) |source| self.addProgram(testName(source), &.{ self.compileTests(&.{source}), &archives }, libraries.items);
    }

    /// In a miniature core, small inputs go deep.
    fn addMiniatureSimulation(self: Flavour, core: Strings) void {
        const miniature = self.with(&.{"-DDT_MINIATURE=1"});
        self.addProgram("sim", &.{ miniature.compileTests(simulationSources(self.b)), miniature.compileCore(core) }, &.{});
    }
};
