# Finds or installs the tools, one group at a time and only when a command asks for the group.
# A group comes from the machine if it is there in the right version, else from conda-forge, else from apt-get.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/dovetail
JOBS=${DOVETAIL_JOBS:-2}
ZIG_VERSION=0.15.2
EMSCRIPTEN_VERSION=4.0.9

say() { printf 'dev: %s\n' "$*" >&2; }
has() { hash "$@" 2>/dev/null; }

die() {
    say "$@"
    exit 1
}

usage_error() {
    say "$*; see ./dev help"
    exit 2
}

# Runs an installer alone on this machine, and shows its output only if it fails.
run_installer() {
    mkdir -p "$CACHE"
    (
        if has flock; then flock 9; fi
        "$@" </dev/null >"$CACHE/install.log" 2>&1 && exit
        tail -n 15 "$CACHE/install.log" >&2
        exit 1
    ) 9>"$CACHE/install.lock"
}

# conda_install GROUP PACKAGE...
conda_install() {
    local prefix=$CACHE/$1 conda
    shift
    for conda in micromamba mamba conda; do
        has "$conda" || continue
        say "installing $* into $prefix"
        run_installer "$conda" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"
        return
    done
    return 1
}

apt_install() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    has apt-get || return
    if ((EUID != 0)); then
        has sudo || return
        as_root=(sudo "${as_root[@]}")
    fi
    say "installing $* with apt-get"
    run_installer "${as_root[@]}" apt-get update -qq || true # One unreachable source need not stop the others.
    run_installer "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@"
}

# provide GROUP PROBE CONDA_PACKAGES APT_PACKAGES: succeeds once the command PROBE does. Either list may be empty.
provide() {
    local group=$1 probe=$2 conda_packages apt_packages
    read -ra conda_packages <<<"$3"
    read -ra apt_packages <<<"$4"
    $probe &>/dev/null && return
    if [[ $3 ]]; then
        PATH=$CACHE/$group/bin:$PATH
        $probe &>/dev/null && return
        conda_install "$group" "${conda_packages[@]}" && hash -r && $probe &>/dev/null && return
    fi
    [[ $4 ]] && apt_install "${apt_packages[@]}" && hash -r && $probe &>/dev/null
}

# Like provide, but ends the run with advice.
require() {
    provide "$@" && return
    die "cannot set up $1; install ${4:+the Debian packages \"$4\" or their equivalents}${4:+${3:+, or }}${3:+micromamba, mamba or conda, which will fetch \"$3\"}"
}

probe_zig() { [[ $(zig version) == "$ZIG_VERSION" ]]; }
try_zig() { provide zig probe_zig "zig=$ZIG_VERSION" ""; }
need_zig() { try_zig || die "cannot set up Zig; put Zig $ZIG_VERSION on PATH, or install micromamba, mamba or conda"; }

need_cc() { require cc "has cc" "" "gcc libc6-dev"; }

# Sets LUA to a Lua 5.4 interpreter, and LUA_INCLUDE to the folder of its headers.
probe_lua() {
    local name
    for name in lua5.4 lua54 lua; do
        LUA=$(command -v "$name") || continue
        [[ $("$LUA" -v) == "Lua 5.4"* ]] || continue
        for LUA_INCLUDE in "${LUA%/bin/*}"/include{/lua5.4,/lua,} /usr/include/lua5.4; do
            grep -qs 'LUA_VERSION_NUM[[:space:]]*504' "$LUA_INCLUDE/lua.h" && return
        done
    done
    return 1
}
need_lua() { require lua probe_lua "lua=5.4" "lua5.4 liblua5.4-dev"; }

# probe_header GROUP HEADER
probe_header() {
    [[ -f /usr/include/$2 ]] || cc -E -include "$2" -x c /dev/null && return
    [[ -f $CACHE/$1/include/$2 ]] || return
    export C_INCLUDE_PATH=$CACHE/$1/include${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
    export LIBRARY_PATH=$CACHE/$1/lib${LIBRARY_PATH:+:$LIBRARY_PATH}
    export LD_RUN_PATH=$CACHE/$1/lib${LD_RUN_PATH:+:$LD_RUN_PATH}
}

# try_codec GROUP HEADER CONDA_PACKAGE APT_PACKAGE: the system's comes first, since programs find it without a run path.
try_codec() {
    provide "$1" "probe_header $1 $2" "" "$4" || provide "$1" "probe_header $1 $2" "$3" "" && return
    say "building without $1; to add it, install the Debian package \"$4\" or its equivalent"
    return 1
}

# Sets ZIG_CODECS, the options of build.zig for the optional codecs that could be had.
ZIG_CODECS=()
need_codecs() {
    ((${#ZIG_CODECS[@]} == 0)) || return 0
    require zlib "probe_header zlib zlib.h" zlib zlib1g-dev
    ZIG_CODECS=(-Dzstd=false -Dbrotli=false)
    if try_codec zstd zstd.h zstd libzstd-dev; then ZIG_CODECS[0]=-Dzstd=true; fi
    if try_codec brotli brotli/decode.h brotli libbrotli-dev; then ZIG_CODECS[1]=-Dbrotli=true; fi
}

need_check() { require check "pkg-config --exists check" "" "check pkg-config"; }

# Compiles a German and a Turkish locale into $CACHE/locales.
probe_locale_sources() { has localedef && [[ -f /usr/share/i18n/locales/tr_TR ]]; }
need_locales() {
    local name
    for name in de_DE tr_TR; do
        [[ -f $CACHE/locales/$name.UTF-8/LC_CTYPE ]] && continue
        require locales probe_locale_sources "" locales
        mkdir -p "$CACHE/locales"
        localedef -i "$name" -f UTF-8 "$CACHE/locales/$name.UTF-8" || die "cannot compile the locale $name"
    done
}

probe_sanitizers() { compgen -G "$(clang -print-runtime-dir)/libclang_rt.asan*"; }
need_sanitizers() { require sanitizers probe_sanitizers "" "clang libclang-rt-dev llvm"; }

# Sets LUAUNIT_PATH, a search path for an interpreter that does not look in the system's folders.
probe_luaunit() {
    LUAUNIT_PATH="/usr/share/lua/5.4/?.lua"
    LUA_PATH_5_4=";;$LUAUNIT_PATH" "$LUA" -e 'require "luaunit"'
}
need_luaunit() { require luaunit probe_luaunit "" lua-unit; }

# Sets LUAJIT_INCLUDE.
probe_luajit() {
    has luajit && LUAJIT_INCLUDE=$(pkg-config --variable=includedir luajit) && [[ -f $LUAJIT_INCLUDE/lua.h ]]
}
need_luajit() { require luajit probe_luajit "" "luajit libluajit-5.1-dev pkg-config"; }

# For the tests of the rock and the event loop. These go with the system's Lua.
probe_lua_hosts() { has luarocks && probe_luajit && pkg-config --exists lua5.4 && lua5.4 -e 'require "luv"'; }
need_lua_hosts() {
    require lua-hosts probe_lua_hosts "" "lua5.4 liblua5.4-dev luajit libluajit-5.1-dev luarocks lua-luv pkg-config"
}

# Sets PYTHON to one that has the engines that we compare answers and speed with.
probe_peers() {
    PYTHON=$(command -v python3) && "$PYTHON" -c '
from importlib.metadata import version
assert version("duckdb") == "1.5.1" and version("polars").startswith("1.44") and version("pyarrow") and version("pandas")'
}
need_peers() { require peers probe_peers "python-duckdb=1.5.1 polars=1.44 pyarrow pandas" ""; }

# Sets TPCH_DATA to a folder of TPC-H tables and answers. Only an older DuckDB has the generator built in.
need_tpch_data() {
    export TPCH_DATA=$CACHE/tpch-0.1
    [[ -f $TPCH_DATA/q22.sql ]] && return
    rm -rf "$TPCH_DATA"
    [[ -x $CACHE/tpch/bin/python ]] || conda_install tpch python-duckdb=0.10.2 ||
        die "cannot set up the TPC-H generator; install micromamba, mamba or conda"
    say "generating TPC-H tables into $TPCH_DATA"
    run_installer "$CACHE/tpch/bin/python" "$ROOT/tests/oracle/generate_tpch.py" "$TPCH_DATA" ||
        die "cannot generate the TPC-H tables"
}

probe_zones() {
    [[ -f ${TZDIR:-/usr/share/zoneinfo}/Europe/Berlin ]] && return
    [[ -f $CACHE/tzdata/share/zoneinfo/Europe/Berlin ]] && export TZDIR=$CACHE/tzdata/share/zoneinfo
}
need_zones() { require tzdata probe_zones tzdata tzdata; }

need_acl() { require acl "has setfacl getfacl" "" acl; }

need_miller() { require miller "has mlr" "" miller && export MILLER && MILLER=$(command -v mlr); }
need_valgrind() { require valgrind "has valgrind" "" valgrind && export VALGRIND && VALGRIND=$(command -v valgrind); }

probe_emscripten() { [[ $(emcc -dumpversion) == "$EMSCRIPTEN_VERSION"* ]] && has node; }
need_emscripten() {
    require emscripten probe_emscripten "emscripten=$EMSCRIPTEN_VERSION" ""
    [[ $(command -v emcc) == "$CACHE"/* ]] || return 0
    # conda-forge pairs this Emscripten with a Binaryen that is too old for its optimised links.
    [[ -x $CACHE/binaryen/bin/wasm-opt ]] || conda_install binaryen binaryen=121 || die "cannot set up Binaryen 121"
    export EM_BINARYEN_ROOT=$CACHE/binaryen
}

# download_source PACKAGE FOLDER
# Fetches through apt with a source list and state of its own, which needs no root and changes nothing outside the cache.
download_source() (
    local work=$2.download
    rm -rf "$work" && mkdir -p "$work"/{lists/partial,parts,source} && cd "$work" || exit
    local apt=(apt-get -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work")
    # shellcheck disable=SC2016 # The fields are apt's, not the shell's.
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' |
        grep " $(. /etc/os-release && echo "$VERSION_CODENAME") main$" | sort -u >sources.list
    "${apt[@]}" update && "${apt[@]}" source --download-only "$1" &&
        tar -xf "$1"_*.orig.tar.*[z2] -C source --strip-components=1 && mv source "$2" && rm -rf "$work"
)

# need_source NAME DEBIAN_PACKAGE FILE: unpacks it as $CACHE/NAME-source, unless that has the file.
need_source() {
    local folder=$CACHE/$1-source
    [[ -f $folder/$3 ]] && return
    say "fetching the source of $1 into $folder"
    run_installer download_source "$2" "$folder" || die "cannot fetch the source of $1; unpack a release of $2 as $folder"
}

# Sets CODEC_SOURCES, options of build.zig. WebAssembly and other systems cannot link this one's libraries.
need_codec_sources() {
    need_source zlib zlib inflate.c
    need_source zstd libzstd lib/zstd.h
    need_source brotli brotli c/dec/decode.c
    CODEC_SOURCES=("-Dzlib-source=$CACHE/zlib-source" "-Dzstd-source=$CACHE/zstd-source" "-Dbrotli-source=$CACHE/brotli-source")
}

# Sets LUA_SOURCE, for the playground.
need_lua_source() {
    LUA_SOURCE=$CACHE/lua-source
    need_source lua lua5.4 src/lvm.c
}

# Sets CLANG_FORMAT and CLANG_TIDY. Other versions format differently and run other checks.
probe_clang_tools() {
    CLANG_FORMAT=$(command -v clang-format-14 || command -v clang-format) &&
        CLANG_TIDY=$(command -v clang-tidy-14 || command -v clang-tidy) &&
        [[ $("$CLANG_FORMAT" --version) == *"version 14."* && $("$CLANG_TIDY" --version) == *"version 14."* ]]
}
need_clang_tools() { require clang-tools probe_clang_tools "" "clang-format-14 clang-tidy-14"; }

need_linters() { require lint "has stylua lua-language-server ruff mypy" "stylua=2.5 lua-language-server=3.17 ruff=0.16 mypy=2.3" ""; }
need_luacheck() { require luacheck "has luacheck" "" lua-check; }
need_shell_linters() { require shell-linters "has shellcheck shfmt" "" "shellcheck shfmt"; }

need_javascript_linters() {
    require lint-javascript "has biome tsc" "biome=2 typescript" ""
    # conda-forge's tsc finds its own files through this variable.
    if [[ $(command -v tsc) == "$CACHE"/* ]]; then export CONDA_PREFIX=$CACHE/lint-javascript; fi
}

# need_npm GROUP PACKAGE...: installs into $CACHE/GROUP/node_modules.
need_npm() {
    local prefix=$CACHE/$1
    shift
    [[ -f $prefix/installed && $(<"$prefix/installed") == "$*" ]] && return
    require node "has npm" nodejs npm
    say "installing $* into $prefix"
    run_installer npm install --prefix "$prefix" --no-package-lock --ignore-scripts "$@" || die "cannot install $*"
    echo "$*" >"$prefix/installed"
}

need_node_types() { need_npm node-types @types/node@20.19.43; }

# Sets JAVASCRIPT_PEERS to the folder that has the engines that the npm package is measured against.
need_javascript_peers() {
    need_npm wasm-peers @duckdb/duckdb-wasm@1.32.0 arquero@8.0.3
    export JAVASCRIPT_PEERS=$CACHE/wasm-peers
}

# Sets CHROMIUM, and BROWSER_TOOLS to the folder that has Playwright and Vite.
# Playwright must be no newer than Debian's Firefox, or it sends commands that Firefox does not know.
need_browser() {
    require chromium "has chromium" "" chromium
    need_npm browser playwright-core@1.62.1 vite@6.4.6
    CHROMIUM=$(command -v chromium)
    export CHROMIUM BROWSER_TOOLS=$CACHE/browser
}

probe_firefox() { FIREFOX=$(command -v firefox-esr || command -v firefox); }
need_firefox() { require firefox probe_firefox "" firefox-esr && export FIREFOX; }

# Sets WEBKIT to the driver of WebKitGTK, which needs a display.
need_webkit() {
    require webkit "has WebKitWebDriver xvfb-run xauth" "" "webkit2gtk-driver xvfb xauth"
    WEBKIT=$(command -v WebKitWebDriver)
    export WEBKIT
}
