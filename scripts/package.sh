# Makes what a release consists of, in zig-out/package, and tests it. Runs in the checkout's root.

PACKAGES=$ROOT/zig-out/package
PACKAGE_KINDS=(c amalgamation rock npm wheel site)
VERSION=$(sed -n 's/.*\.version = "\(.*\)".*/\1/p' "$ROOT/build.zig.zon")

# archive_folder NAME: packs $PACKAGES/NAME as NAME.tar.gz beside it.
archive_folder() { tar -czf "$PACKAGES/$1.tar.gz" -C "$PACKAGES" "$1"; }

# package_c [TARGET]: for this machine, or for one of Zig's targets, such as aarch64-macos.
package_c() {
    local name flags=()
    name=dovetail-$VERSION-${1:-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')}
    need_zig
    if [[ ${1:-} ]]; then
        need_codec_sources
        flags=("-Dtarget=$1" "${CODEC_SOURCES[@]}")
    fi
    C_PACKAGE=$PACKAGES/$name
    rm -rf "$C_PACKAGE"
    zig_build libraries --prefix "$C_PACKAGE" "${flags[@]}" &&
        mkdir -p "$C_PACKAGE/share/doc/dovetail" &&
        cp -R LICENSE CHANGELOG.md docs/*.md bindings/examples "$C_PACKAGE/share/doc/dovetail" &&
        archive_folder "$name"
}

package_amalgamation() {
    need_python
    python3 scripts/amalgamate.py "$PACKAGES/dovetail-$VERSION-amalgamation" &&
        archive_folder "dovetail-$VERSION-amalgamation"
}

# A source rock is a zip file of a rockspec and the archive that it names.
package_rock() {
    local name=dovetail-$VERSION work=$PACKAGES/rock
    need_python
    rm -rf "$work" "$PACKAGES/$name-1.src.rock"
    mkdir -p "$work/$name"/{bindings,scripts}
    cp scripts/find_codecs.sh "$work/$name/scripts"
    cp -R LICENSE CHANGELOG.md core docs lua report "$work/$name"
    cp -R bindings/{lua,dispatchers} "$work/$name/bindings"
    sed -e "s/^version = .*/version = \"$VERSION-1\"/" -e "s/^source = .*/source = { url = \"$name.tar.gz\" }/" -e '/^--/d' \
        dovetail-scm-1.rockspec >"$work/$name-1.rockspec"
    tar -czf "$work/$name.tar.gz" -C "$work" "$name" &&
        python3 -m zipfile --create "$PACKAGES/$name-1.src.rock" "$work/$name-1.rockspec" "$work/$name.tar.gz" &&
        rm -rf "$work"
}

package_npm() {
    require node "has npm" nodejs npm
    build_wasm && npm pack --silent --pack-destination "$PACKAGES" "$ROOT/zig-out/wasm" >/dev/null
}

package_wheel() { build_wheel "$PACKAGES" >/dev/null; }

package_site() {
    source "$ROOT/scripts/demo.sh"
    rm -rf "$PACKAGES/playground"
    build_demo && cp -R web-demo/dist "$PACKAGES/playground"
}

run_package() {
    local kind kinds=() targets=() target
    while (($# > 0)); do
        if [[ $1 == --target && ${2:-} =~ ^[a-z0-9_]+-[a-z0-9_.-]+$ ]]; then
            targets+=("$2")
            shift
        elif [[ " ${PACKAGE_KINDS[*]} " == *" $1 "* ]]; then
            kinds+=("$1")
        else
            usage_error "package takes --target ARCH-SYSTEM, or any of: ${PACKAGE_KINDS[*]}"
        fi
        shift
    done
    ((${#kinds[@]} + ${#targets[@]} > 0)) || kinds=("${PACKAGE_KINDS[@]}")
    mkdir -p "$PACKAGES"
    for kind in "${kinds[@]}"; do "package_$kind" || die "cannot make the package '$kind'"; done
    for target in "${targets[@]}"; do package_c "$target" || die "cannot make the C package for $target"; done
    say "zig-out/package has:"
    ls -1 "$PACKAGES" >&2
}

# ---- Tests ----

probe_c_tools() { has gcc g++ clang cmake make pkg-config nm readelf; }
need_c_tools() { require c-tools probe_c_tools "" "gcc g++ clang cmake make pkg-config binutils"; }

need_qemu() { require qemu "has qemu-aarch64" "" qemu-user; }
need_wine() { require wine "has wine x86_64-w64-mingw32-gcc" "" "wine wine64 gcc-mingw-w64-x86-64-win32"; }

# The tests get the C package. One that needs another runs `./dev package` for it, so they go one at a time.
run_package_tests() {
    local files file
    files=$(select_tests tests/package 'test_*.py')
    [[ $files ]] && tools_for tests/package need_zig need_peers need_c_tools || return 0
    mkdir -p "$PACKAGES"
    if ! package_c; then
        record_build_failure "the C package"
        return
    fi
    # The tests that need the rest skip themselves without it.
    tools_for "the example in LuaJIT" need_luajit || true
    if [[ ${DOVETAIL_TEST_ALL:-} ]]; then
        need_lua
        export LUA LUA_INCLUDE
        tools_for "the rock" need_lua_hosts || true
        tools_for "the package for aarch64" need_qemu need_aarch64_libraries || true
        tools_for "the package for Windows" need_wine || true
    fi
    export DOVETAIL_PACKAGE=$C_PACKAGE.tar.gz
    for file in $files; do run_oracle_test "$file"; done
}

# Unpacks Debian's packages through apt with a state of its own, which needs no root and installs nothing.
download_aarch64_libraries() (
    local work=$AARCH64.download file
    rm -rf "$work" "$AARCH64" && mkdir -p "$work/lists/partial" && cd "$work" && touch status || exit
    local apt=(apt-get -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o "Dir::State::Lists=$work/lists"
        -o "Dir::State::Status=$work/status" -o "Dir::Cache=$work")
    "${apt[@]}" update || true # One unreachable source need not stop the others.
    "${apt[@]}" download check libsubunit-dev libc6 zlib1g-dev || exit
    for file in *.deb; do dpkg-deb --extract "$file" root || exit; done
    local libraries=root/usr/lib/aarch64-linux-gnu
    cp "$libraries/libz.a" root/usr/lib && # Check needs subunit, and the build names only Check.
        zig ar qcL root/usr/lib/libcheck.a "$libraries"/lib{check_pic,subunit}.a &&
        mv root "$AARCH64" && rm -rf "$work"
)

# Sets AARCH64 to a root folder with Check, zlib and the C library for that processor.
need_aarch64_libraries() {
    export AARCH64=$CACHE/aarch64
    [[ -f $AARCH64/usr/include/check.h ]] && return
    say "fetching the libraries for aarch64 into $AARCH64"
    run_installer download_aarch64_libraries || die "cannot fetch the libraries for aarch64, which needs apt-get"
}

# The C tests again, for aarch64 under qemu. They run under --all, and a filter of "aarch64" alone selects every one.
run_aarch64_tests() {
    local file step steps=() FILTERS=("${FILTERS[@]}")
    if [[ ${FILTERS[*]:-} == aarch64 ]]; then
        FILTERS=()
    elif [[ ! ${DOVETAIL_TEST_ALL:-} ]]; then
        ((${#FILTERS[@]} > 0)) && return
        record_skip "the C tests for aarch64" "they run under --all"
        return
    fi
    for file in $(select_tests tests/core 'test_*.c'); do
        file=${file#tests/}
        steps+=("plain/${file%.c}")
    done
    ((${#steps[@]} > 0)) && tools_for "the C tests for aarch64" need_zig need_qemu need_aarch64_libraries need_codec_sources || return 0
    rm -rf zig-out/aarch64
    PKG_CONFIG_LIBDIR=/nonexistent zig_build -Dtarget=aarch64-linux-gnu.2.36 --search-prefix "$AARCH64/usr" \
        "${CODEC_SOURCES[@]}" --prefix zig-out/aarch64 "${steps[@]}" || true
    for step in "${steps[@]}"; do
        if [[ -x zig-out/aarch64/tests/$step ]]; then
            # Emulation is ten times slower, so it gets the usual number of samples, and more time for them.
            start_program "aarch64/${step#plain/}" env -u DOVETAIL_TEST_ALL CK_TIMEOUT_MULTIPLIER=5 \
                qemu-aarch64 -L "$AARCH64" "zig-out/aarch64/tests/$step"
        else
            record_build_failure "aarch64/${step#plain/}"
        fi
    done
    await_parts
}
