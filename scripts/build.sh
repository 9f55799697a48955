# Builds the product into zig-out: with Zig, or with build_cc.sh where Zig cannot be had. Runs in the checkout's root.

BUILD_STAMP=zig-out/.built

# After a compile error Zig prints each failed command, screens long, which would bury the error.
zig_build() {
    need_codecs
    zig build "-j$JOBS" --summary none "${ZIG_CODECS[@]}" "$@" 2>&1 |
        awk '/^error: the following .*command/ { getline; next } { print }' >&2
}

# build_product STEP: `install` is everything; `command` leaves out the shared library, which compiles the core again.
build_product() {
    need_lua
    need_codecs
    mkdir -p zig-out
    rm -f "$BUILD_STAMP"
    touch "$BUILD_STAMP.$$" # Dated before the build, so that an edit made during it counts as new.
    if try_zig; then
        zig_build "$1" "-Dlua=$LUA" "-Dlua-include=$LUA_INCLUDE"
    else
        if [[ $1 == install ]]; then say "the C libraries need Zig $ZIG_VERSION; building the command alone"; fi
        cc_command
    fi && mv "$BUILD_STAMP.$$" "$BUILD_STAMP" && return
    rm -f "$BUILD_STAMP.$$"
    return 1
}

# Folders are compared too, which notices a deleted source.
build_is_current() {
    [[ -f $BUILD_STAMP && -x zig-out/bin/dovetail && -x $(<zig-out/libexec/dovetail/interpreter) ]] &&
        [[ -z $(find build.zig scripts core bindings lua report -newer "$BUILD_STAMP" -print -quit 2>/dev/null) ]]
}

build_if_stale() {
    build_is_current && return
    [[ -d zig-out/bin ]] || say "building for the first time, which takes a minute or two"
    build_product command
}

# Builds the npm package into zig-out/wasm. Its declarations come from the JSDoc comments.
build_wasm() {
    local types=zig-out/wasm/types
    need_zig
    need_emscripten
    need_codec_sources
    zig_build wasm "${CODEC_SOURCES[@]}" || return
    [[ -f $types/index.d.ts && -z $(find wasm/src -newer "$types/index.d.ts" -print -quit) ]] && return
    need_javascript_linters
    rm -rf "$types"
    tsc --project wasm/tsconfig.json --outDir "$types" >&2
}
