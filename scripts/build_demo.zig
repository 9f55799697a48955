//! Builds the playground's module: Lua 5.4, the Lua C module and the engine, as one WebAssembly file.

const std = @import("std");

const shared_steps = @import("build_support.zig");
const Emscripten = @import("build_wasm.zig").Emscripten;
const Strings = shared_steps.Strings;
const concat = shared_steps.concat;
const findFiles = shared_steps.findFiles;

/// Lua raises its errors with longjmp, which WebAssembly's own exceptions carry.
const longjmp_flag = "-sSUPPORT_LONGJMP=wasm";
const lua_flags = [_][]const u8{ "-O2", "-w", "-DLUA_COMPAT_5_3", longjmp_flag, "-include", "protected_call.h" };
const link_flags = [_][]const u8{
    "--no-entry",       "-sSTANDALONE_WASM", "-sINITIAL_MEMORY=4MB",
    "-sSTACK_SIZE=1MB", "-Wl,--stack-first", "-sEXPORTED_FUNCTIONS=_malloc,_free",
    longjmp_flag,
};
/// The parts of the C module that need no processes, terminals or signals. web-demo/module stands in for the others.
const binding_units = [_][]const u8{ "emitter", "engine", "input", "job", "json", "module", "output" };

pub fn addModule(emscripten: Emscripten) void {
    const b = emscripten.b;
    const step = b.step("demo", "Build the playground's module into zig-out/demo");
    const lua = b.option([]const u8, "lua-source", "The folder of Lua 5.4's C files, for WebAssembly") orelse {
        return step.dependOn(&b.addFail("pass -Dlua-source=FOLDER, or run ./dev demo").step);
    };
    if (!emscripten.requireCodecs(step)) return;
    const link = emscripten.link(emscripten.engineObjects(), &link_flags);
    link.addFileArg(emscripten.coreObject("wasm/module/system.c"));

    for (lua_units) |unit| {
        link.addFileArg(emscripten.object(.{ .cwd_relative = b.fmt("{s}/{s}.c", .{ lua, unit }) }, &lua_flags, &.{"web-demo/module"}));
    }
    const flags = concat(b, []const u8, &.{ &shared_steps.strict_flags, &.{ "-O2", "-isystem", lua } });
    const includes: Strings = &.{ "core/include", "bindings" };
    for (binding_units) |unit| {
        link.addFileArg(emscripten.object(b.path(b.fmt("bindings/lua/{s}.c", .{unit})), flags, includes));
    }
    for (findFiles(b, "web-demo/module", "", ".c")) |source| {
        link.addFileArg(emscripten.object(b.path(source), flags, includes));
    }
    shared_steps.install(step, link.addPrefixedOutputFileArg("-o", "playground.wasm"), "demo/playground.wasm");
}

const lua_units = [_][]const u8{
    "lapi",    "lauxlib", "lbaselib", "lcode",    "lcorolib", "lctype",   "ldblib", "ldebug",
    "ldo",     "ldump",   "lfunc",    "lgc",      "linit",    "liolib",   "llex",   "lmathlib",
    "lmem",    "loadlib", "lobject",  "lopcodes", "loslib",   "lparser",  "lstate", "lstring",
    "lstrlib", "ltable",  "ltablib",  "ltm",      "lundump",  "lutf8lib", "lvm",    "lzio",
};
