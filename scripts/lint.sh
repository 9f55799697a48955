# Runs each language's formatter and linters on the files that git tracks or would track. Runs in the checkout's root.
# Every check runs even after another fails. Type checkers see source alone, not tests.

FIX=""
FILES=()
FAILED_CHECKS=()

# pick PATTERN [EXCLUDED_PATTERN]: sets PICKED to the files that match, and fails if there are none.
pick() {
    local file
    PICKED=()
    for file in "${FILES[@]}"; do
        if [[ -f $file && $file =~ $1 && ! $file =~ ${2:-^$} ]]; then PICKED+=("$file"); fi
    done
    ((${#PICKED[@]} > 0))
}

check() { "$@" || FAILED_CHECKS+=("$1"); }

# format TOOL CHECK_FLAGS FIX_FLAGS: checks the picked files, or rewrites them under --fix.
format() {
    local flags=$2
    [[ $FIX ]] && flags=$3
    # shellcheck disable=SC2086 # The flags are separate words.
    check "$1" $flags "${PICKED[@]}"
}

clang_tidy() {
    printf '%s\0' "$@" | xargs -0 -P "$JOBS" -I '{}' "$CLANG_TIDY" --quiet '{}' -- \
        -std=c11 -fno-caret-diagnostics -Icore -Icore/include -Ibindings -Ibindings/dispatchers -Itests/core -Itests "${TIDY_FLAGS[@]}"
}

# Emscripten lays its headers out the first time that it compiles.
emscripten_sysroot() {
    emcc -E -x c /dev/null >/dev/null 2>&1
    echo "$(em-config CACHE)/sysroot"
}

include_order() { awk -f scripts/include_order.awk "$@"; }

lint_c() {
    pick '\.[ch]$' || return 0
    need_clang_tools
    format "$CLANG_FORMAT" "--dry-run --Werror" -i
    if pick '^(core|bindings)/.*\.[ch]$'; then check include_order "${PICKED[@]}"; fi
    pick '\.c$' || return 0
    need_lua
    need_codecs
    need_check
    local file native=() wasm=()
    for file in "${PICKED[@]}"; do
        if [[ $file == wasm/* || $file == web-demo/* ]]; then wasm+=("$file"); else native+=("$file"); fi
    done
    TIDY_FLAGS=(-isystem "$LUA_INCLUDE" -DDT_WITH_ZSTD -DDT_WITH_BROTLI)
    ((${#native[@]} == 0)) || check clang_tidy "${native[@]}"
    ((${#wasm[@]} > 0)) || return 0
    need_emscripten
    need_lua_source
    TIDY_FLAGS=(--target=wasm32-unknown-emscripten "--sysroot=$(emscripten_sysroot)" -isystem "$LUA_SOURCE/src")
    check clang_tidy "${wasm[@]}"
}

# The server checks a whole workspace, which .luarc.json confines to source.
lua_types() {
    local scratch output status=0
    scratch=$(mktemp -d)
    output=$(lua-language-server --check "$ROOT" --checklevel Warning --logpath "$scratch" \
        --metapath "$CACHE/lua-meta") || status=$?
    rm -rf "$scratch"
    ((status == 0)) || tr '\r' '\n' <<<"$output" | grep -vE '^(Initializing|[>= ]*[0-9/]*( \[Found.*)? *$)'
    return "$status"
}

lint_lua() {
    pick '\.lua$|^lua/bin/' || return 0
    need_linters
    need_luacheck
    format stylua --check ""
    check luacheck --quiet --no-color "${PICKED[@]}"
    if pick '\.lua$|^lua/bin/' '^tests/'; then check lua_types; fi
}

# An import inside a function or for types alone counts too. tsort names the modules of a cycle.
python_import_cycles() {
    awk '$1 == "from" && $2 ~ /^\./ {
        own = FILENAME
        gsub(/.*\/|\.py$/, "", own)
        if ($2 != ".") print own, substr($2, 2)
        else for (i = 4; i <= NF; i++) { sub(/,/, "", $i); print own, $i }
    }' bindings/python/dovetail/*.py | tsort 2>&1 >/dev/null | { ! grep .; }
}

lint_python() {
    pick '\.py$' || return 0
    need_linters
    format ruff "format --quiet --diff" "format --quiet"
    format ruff "check --quiet" "check --quiet --fix"
    if pick '^bindings/python/dovetail/'; then check python_import_cycles; fi
    if pick '^(bindings|scripts|tests/bench)/.*\.py$'; then check mypy --no-error-summary "${PICKED[@]}"; fi
}

lint_javascript() {
    pick '\.([cm]?[jt]s|css)$' || return 0
    need_javascript_linters
    format biome check "check --write"
    if pick '^(report|wasm)/.*\.[cm]?[jt]s$'; then
        need_node_types
        check tsc --project tsconfig.json --typeRoots "$CACHE/node-types/node_modules/@types"
    fi
    if pick '^(report|wasm|web-demo)/.*\.[cm]?[jt]s$'; then
        source scripts/demo.sh
        need_demo_packages
        check tsc --project web-demo/tsconfig.json
    fi
}

lint_shell() {
    pick '\.sh$|^dev$|^\.ci/run$' || return 0
    need_shell_linters
    format shfmt "--indent 4 --diff" "--indent 4 --write"
    check shellcheck "${PICKED[@]}"
}

lint_zig() {
    pick '\.(zig|zon)$' || return 0
    need_zig
    format zig "fmt --check" fmt
}

# generated_verbs LANGUAGE FILE FORMATTER...: checks that FILE follows the table of verbs, or writes it under --fix.
generated_verbs() {
    local language=$1 file=$2 text
    shift 2
    text=$(zig-out/bin/dovetail scripts/verbs/generate.lua "$language" | "$@" "$file") || return
    diff -u "$file" - <<<"$text" && return
    [[ $FIX ]] || say "$file does not follow core/logical/verbs.c; run ./dev lint --fix $file"
    [[ $FIX ]] && printf '%s\n' "$text" >"$file"
}

# The options of `read` come from core/format.
lint_verbs() {
    pick '^(core/(logical|format)|scripts/verbs)/|/_?verbs\.(lua|js|py)$' '^tests/' || return 0
    need_linters
    need_javascript_linters
    build_if_stale
    check generated_verbs lua lua/dovetail/verbs.lua stylua - --stdin-filepath
    check generated_verbs javascript wasm/src/verbs.js biome format --stdin-file-path
    check generated_verbs python bindings/python/dovetail/_verbs.py ruff format --stdin-filename
}

run_lint() {
    local argument file paths=()
    for argument in "$@"; do
        case $argument in
        --fix) FIX=1 ;;
        -*) usage_error "unknown option '$argument'" ;;
        *)
            [[ -e $argument ]] || usage_error "the checkout has no '$argument'"
            paths+=("$argument")
            ;;
        esac
    done
    while IFS= read -r -d '' file; do
        FILES+=("$file")
    done < <(git ls-files -z --cached --others --exclude-standard -- "${paths[@]:-.}")
    ((${#FILES[@]} > 0)) || die "git lists no files to lint"
    lint_verbs
    lint_zig
    lint_shell
    lint_python
    lint_lua
    lint_javascript
    lint_c
    ((${#FAILED_CHECKS[@]} == 0)) || die "lint failed: ${FAILED_CHECKS[*]}"
    say "lint passed"
}
