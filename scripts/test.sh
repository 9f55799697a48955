# Builds and runs the tests that the filters select, and adds up their results. Runs in the checkout's root.
# A program that does not build, crashes, hangs or reports no tests counts as one failure.

PASSED=0 FAILED=0 SKIPPED=0
FILTERS=()
TIME_LIMIT_SECONDS=900

# select_tests FOLDER PATTERN: prints the matching files whose path contains any filter.
select_tests() {
    local file filter
    [[ -d $1 ]] || return 0
    find "$1" -name "$2" | sort | while read -r file; do
        for filter in "${FILTERS[@]:-}"; do
            if [[ $file == *"$filter"* ]]; then
                echo "$file"
                break
            fi
        done
    done
}

record_build_failure() {
    echo "FAIL  $1: did not build"
    FAILED=$((FAILED + 1))
}

# run_program LABEL COMMAND...: shows the output in full after a failure, and otherwise only the skips.
run_program() {
    local label=$1 output status=0 passed failed skipped verdict="ok  " started=$SECONDS
    shift
    if has timeout; then set -- timeout --foreground "$TIME_LIMIT_SECONDS" "$@"; fi
    output=$("$@" 2>&1 </dev/null) || status=$?
    read -r passed failed skipped < <(awk -f scripts/tally.awk <<<"$output")
    if ((failed == 0 && (status != 0 || passed + skipped == 0))); then
        output+=$'\n'"ended with status $status after reporting $passed tests"
        failed=1
    fi
    if ((failed > 0)); then
        verdict=FAIL
        grep -avE '^[0-9]+ passed, ' <<<"$output" || true
    elif ((skipped > 0)); then
        grep -aiE '^ *skip|\.\.\. skip' <<<"$output" || true
    fi
    echo "$verdict  $label: $passed of $((passed + failed + skipped)) in $((SECONDS - started)) s"
    PASSED=$((PASSED + passed)) FAILED=$((FAILED + failed)) SKIPPED=$((SKIPPED + skipped))
}

run_c_tests() {
    local flavour file step steps=()
    for flavour in "$@"; do
        for file in $(select_tests tests/core 'test_*.c'); do
            file=${file#tests/}
            steps+=("$flavour/${file%.c}")
            if [[ $flavour/$file == sanitize/*/test_threads.c ]]; then steps+=("threads/${file%.c}"); fi
        done
    done
    ((${#steps[@]} > 0)) || return 0
    need_zig
    need_zlib
    need_check
    if [[ $* == *sanitize* ]]; then need_sanitizers; fi
    if [[ ${steps[*]} == *test_misuse* ]] && try_locales; then local -x LOCPATH=$CACHE/locales; fi
    rm -f "${steps[@]/#/zig-out/tests/}" # So that a failed build leaves no older program to run.
    zig_build "-Dcheck-libs=$(pkg-config --libs check)" "${steps[@]}" || true
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
    for step in "${steps[@]}"; do
        if [[ -x zig-out/tests/$step ]]; then
            run_program "$step" "zig-out/tests/$step"
        else
            record_build_failure "$step"
        fi
    done
}

build_simulation() {
    need_zig
    need_zlib
    if [[ $1 == sanitize ]]; then need_sanitizers; fi
    zig_build "$1/sim"
}

# A share of what `./dev soak` runs, with fixed seeds.
run_simulation() {
    local flavour
    [[ $(select_tests tests/sim main.c) ]] || return 0
    for flavour in "$@"; do
        if ! build_simulation "$flavour"; then
            record_build_failure "$flavour/sim"
        elif [[ $flavour == plain ]]; then
            run_program plain/sim zig-out/tests/plain/sim run 1 1500
            run_program "plain/sim strain" zig-out/tests/plain/sim strain 1 40
        else
            run_program sanitize/sim zig-out/tests/sanitize/sim run 2001 100
            run_program "sanitize/sim sweep" zig-out/tests/sanitize/sim sweep 1 20 --points 3
        fi
    done
}

run_lua_test() {
    local modules=$ROOT/zig-out/share/lua/5.4
    run_program "$1" env "LUA_PATH_5_4=$modules/?.lua;$modules/?/init.lua;$ROOT/tests/lua/?.lua;;$LUAUNIT_PATH" \
        "LUA_CPATH_5_4=$ROOT/zig-out/lib/lua/5.4/?.so;;" "LUA=$LUA" "$LUA" "$1" --verbose
}

# The package is the same for both, and the tests of the command have nothing to add on LuaJIT.
run_luajit_tests() {
    local modules=$ROOT/zig-out/share/lua/5.4 headers file
    headers=$(pkg-config --variable=includedir luajit 2>/dev/null) || true
    if ! has luajit || [[ ! -f $headers/lua.h ]] || ! try_zig; then
        echo "skip  LuaJIT: it needs luajit, its headers and Zig"
        SKIPPED=$((SKIPPED + 1))
    elif zig_build luajit "-Dluajit-include=$headers"; then
        for file in "$@"; do
            [[ $file != */test_command.lua && $file != */test_docs.lua && $file != */test_hosts.lua ]] || continue
            run_program "$file on LuaJIT" env "LUA_CPATH=$ROOT/zig-out/lib/lua/5.1/?.so;;" \
                "LUA_PATH=$modules/?.lua;$modules/?/init.lua;$ROOT/tests/lua/?.lua;;$LUAUNIT_PATH" luajit "$file" --verbose
        done
    else
        record_build_failure "the module for LuaJIT"
    fi
}

run_oracle_test() { run_program "$1" "$PYTHON" -m unittest discover --verbose -s "${1%/*}" -p "${1##*/}"; }

# The Lua and oracle tests, which use the product as it is installed.
run_product_tests() {
    local lua_tests oracle_tests file
    lua_tests=$(select_tests tests/lua 'test_*.lua')
    oracle_tests=$(select_tests tests/oracle 'test_*.py')
    [[ $lua_tests$oracle_tests ]] || return 0
    if ! build_if_stale; then
        record_build_failure "the dovetail command"
        return
    fi
    export DOVETAIL=$ROOT/zig-out/bin/dovetail
    if [[ $lua_tests ]]; then need_lua && need_luaunit; fi
    if [[ $lua_tests == *test_hosts.lua* ]]; then try_lua_hosts || true; fi
    for file in $lua_tests; do run_lua_test "$file"; done
    # shellcheck disable=SC2086 # These relative paths have no spaces.
    if [[ $lua_tests ]]; then run_luajit_tests $lua_tests; fi
    if [[ $oracle_tests ]]; then need_peers; fi
    if [[ $oracle_tests == *test_tpch.py* ]]; then need_tpch_data; fi
    for file in $oracle_tests; do run_oracle_test "$file"; done
}

# The tests in a browser run under --all, or when a filter names them.
run_javascript_tests() {
    local node_tests browser_tests file
    node_tests=$(select_tests tests/wasm 'test_*.mjs')
    browser_tests=$(select_tests tests/browser 'test_*.mjs')
    if [[ $browser_tests && ! ${DOVETAIL_TEST_ALL:-} && ${FILTERS[*]:-} != *browser* ]]; then
        echo "skip  tests/browser: they run under --all"
        SKIPPED=$((SKIPPED + 1)) browser_tests=""
    fi
    [[ $node_tests$browser_tests ]] || return 0
    if ! build_wasm || { [[ $node_tests == *test_native.mjs* ]] && ! build_if_stale; }; then
        record_build_failure "the npm package"
        return
    fi
    export DOVETAIL=$ROOT/zig-out/bin/dovetail
    if [[ $browser_tests ]]; then need_browser; fi
    source scripts/demo.sh
    if [[ $browser_tests == *test_playground* ]] && ! { build_demo && build_if_stale; }; then
        record_build_failure "the playground"
        return
    fi
    for file in $node_tests $browser_tests; do run_program "$file" node --test-reporter=spec "$file"; done
}

# Runs on exit, so that a tool that cannot be set up also ends in a summary with a failure.
print_summary() {
    local skips=""
    (($1 == 0 || FAILED > 0)) || FAILED=1
    ((SKIPPED == 0)) || skips=", $SKIPPED skipped"
    echo "$PASSED passed, $FAILED failed$skips"
}

run_test() {
    local argument flavours=(plain sanitize)
    for argument in "$@"; do
        case $argument in
        --all) export DOVETAIL_TEST_ALL=1 ;;
        --plain | --sanitize) flavours=("${argument#--}") ;;
        -*) usage_error "unknown option '$argument'" ;;
        *) FILTERS+=("${argument#./}") ;;
        esac
    done
    trap 'print_summary $?' EXIT
    run_c_tests "${flavours[@]}"
    run_simulation "${flavours[@]}"
    run_product_tests
    run_python_tests
    run_package_tests
    run_aarch64_tests
    run_javascript_tests
    ((PASSED + FAILED + SKIPPED > 0)) || die "no test's path contains: ${FILTERS[*]:-}"
    ((FAILED == 0))
}
