# Builds the product into zig-out: with Zig, or with plain cc where Zig cannot be had. Runs in the checkout's root.

BUILD_STAMP=zig-out/.built

# After a compile error Zig prints each failed command, screens long, which would bury the error.
zig_build() {
    zig build "-j$JOBS" --summary none "$@" 2>&1 |
        awk '/^error: the following .*command/ { getline; next } { print }' >&2
}

# The same layout as addLuaPackage in build.zig, without the C libraries.
build_with_cc() {
    local sources module=zig-out/lib/lua/5.4/dovetail/core.so link=(-shared)
    need_cc
    say "Zig $ZIG_VERSION is not available, so cc builds the command alone"
    [[ $OSTYPE == darwin* ]] && link=(-bundle -undefined dynamic_lookup)
    mkdir -p "${module%/*}" zig-out/{bin,libexec/dovetail,share/lua/5.4}
    sources=$(find core bindings/lua bindings/dispatchers -name '*.c')
    # shellcheck disable=SC2086 # These relative paths have no spaces.
    cc -std=c11 -O3 -DNDEBUG -fPIC -fvisibility=hidden -ffp-contract=off -Icore -Icore/include -Ibindings \
        -I"$LUA_INCLUDE" "${link[@]}" $sources -lz -lm -ldl -o "$module" || return
    cp -R lua/dovetail zig-out/share/lua/5.4/ &&
        cp lua/bin/dovetail zig-out/libexec/dovetail/ &&
        printf '%s\n' "$LUA" >zig-out/libexec/dovetail/interpreter &&
        cp scripts/launcher.sh zig-out/bin/dovetail
}

# build_product STEP: `install` is everything; `command` leaves out the shared library, which compiles the core again.
build_product() {
    need_lua
    need_zlib
    mkdir -p zig-out
    rm -f "$BUILD_STAMP"
    touch "$BUILD_STAMP.$$" # Dated before the build, so that an edit made during it counts as new.
    if try_zig; then
        zig_build "$1" "-Dlua=$LUA" "-Dlua-include=$LUA_INCLUDE"
    else
        build_with_cc
    fi && mv "$BUILD_STAMP.$$" "$BUILD_STAMP" && return
    rm -f "$BUILD_STAMP.$$"
    return 1
}

# Folders are compared too, which notices a deleted source.
build_is_current() {
    [[ -f $BUILD_STAMP && -x zig-out/bin/dovetail && -x $(<zig-out/libexec/dovetail/interpreter) ]] &&
        [[ -z $(find build.zig scripts core bindings lua -newer "$BUILD_STAMP" -print -quit 2>/dev/null) ]]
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
    need_zlib_source
    zig_build wasm "-Dzlib-source=$ZLIB_SOURCE" || return
    [[ -f $types/index.d.ts && -z $(find wasm/src -newer "$types/index.d.ts" -print -quit) ]] && return
    need_javascript_linters
    rm -rf "$types"
    tsc --project wasm/tsconfig.json --outDir "$types" >&2
}
