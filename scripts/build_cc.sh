# What plain cc builds where Zig cannot be had: the command, and the C tests without sanitizers or a count of work.
# Runs in the checkout's root. The paths of sources have no spaces.

CC_FLAGS=(-std=c11 -fPIC -fvisibility=hidden -ffp-contract=off -Icore -Icore/include -Ibindings)
CC_RELEASE_FLAGS=("${CC_FLAGS[@]}" -O3 -DNDEBUG)
CC_TEST_FLAGS=("${CC_FLAGS[@]}" -O1 -Itests/core -Itests)

# codec_flags PATTERN: those flags of the optional codecs, one to a line.
codec_flags() { scripts/find_codecs.sh cc 2>/dev/null | tr ' ' '\n' | grep -e "$1" || true; }

# shellcheck disable=SC2046 # The flags are separate words.
cc_link() { cc "$@" $(codec_flags ^-l) -lz -lm; }

# cc_archive NAME FOLDER FLAGS...: compiles the folder's sources into zig-out/cc/NAME.a, unless that is current.
cc_archive() {
    local archive=zig-out/cc/$1.a objects=zig-out/cc/$1 folder=$2
    shift 2
    need_cc
    local macros
    macros=$(codec_flags ^-D)
    # shellcheck disable=SC2086 # The macros are separate words.
    set -- "$@" $macros
    [[ -f $archive && $(<"$objects/began") == "$macros" && -z $(find core "$folder" scripts/build_cc.sh -newer "$objects/began" -print -quit) ]] && return
    say "Zig $ZIG_VERSION is not available, so cc compiles $folder"
    rm -rf "$archive" "$objects"
    find "$folder" -type d -exec mkdir -p "$objects/{}" ';' && echo "$macros" >"$objects/began" &&
        find "$folder" -name '*.c' -print0 | xargs -0 -P "$JOBS" -I {} cc "$@" -c {} -o "$objects/{}.o" &&
        find "$objects" -name '*.o' -exec ar qcs "$archive" {} +
}

# cc_lua_module VERSION HEADERS
cc_lua_module() {
    local module=zig-out/lib/lua/$1/dovetail/core.so link=(-shared)
    [[ $OSTYPE == darwin* ]] && link=(-bundle -undefined dynamic_lookup)
    mkdir -p "${module%/*}"
    cc_archive release core "${CC_RELEASE_FLAGS[@]}" &&
        cc_link "${CC_RELEASE_FLAGS[@]}" -I"$2" "${link[@]}" bindings/{lua,dispatchers}/*.c zig-out/cc/release.a \
            -ldl -o "$module"
}

# The same layout as addLuaPackage in build.zig.
cc_command() {
    mkdir -p zig-out/{bin,libexec/dovetail,share/lua/5.4}
    cc_lua_module 5.4 "$LUA_INCLUDE" &&
        cp -R lua/dovetail zig-out/share/lua/5.4/ &&
        cp -R report zig-out/share/lua/5.4/dovetail/ &&
        cp lua/bin/dovetail zig-out/libexec/dovetail/ &&
        "$LUA" scripts/precompile.lua zig-out/libexec/dovetail/modules lua/dovetail/{,*/}*.lua &&
        printf '%s\n' "$LUA" >zig-out/libexec/dovetail/interpreter &&
        cp scripts/launcher.sh zig-out/bin/dovetail
}

# cc_tests STEP...: the steps plain/sim and plain/core/FOLDER/test_NAME of build.zig.
cc_tests() {
    local step inputs status=0
    cc_archive asserting core "${CC_TEST_FLAGS[@]}" || return
    for step in "$@"; do
        if [[ $step == plain/sim ]]; then
            inputs=(tests/sim/*.c tests/core/support/{faulty_storage,memory_storage,meter}.c zig-out/cc/asserting.a)
        else
            cc_archive support tests/core/support "${CC_TEST_FLAGS[@]}" || return
            read -ra inputs <<<"tests/${step#plain/}.c zig-out/cc/support.a zig-out/cc/asserting.a $(pkg-config --libs check)"
        fi
        mkdir -p "zig-out/tests/${step%/*}"
        cc_link "${CC_TEST_FLAGS[@]}" "${inputs[@]}" -o "zig-out/tests/$step" || status=1
    done
    return "$status"
}
