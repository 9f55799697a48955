# Builds and runs the tests that the filters select, and adds up their results. Runs in the checkout's root.
# A program that does not build, crashes, hangs or reports no tests counts as one failure.

PASSED=0 FAILED=0 SKIPPED=0
FILTERS=()
STRICT=1 # Whether a missing tool is a failure. Only a plain `./dev test` forgives one.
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

record_failure() {
    echo "FAIL  $1: $2"
    FAILED=$((FAILED + 1))
}

record_build_failure() { record_failure "$1" "did not build"; }

record_skip() {
    echo "skip  $1: $2"
    SKIPPED=$((SKIPPED + 1))
}

# tools_for LABEL NEED...: calls each need_ function. Where one would end the run, records a skip with its advice
# instead, or a failure if STRICT, and fails.
tools_for() {
    local label=$1 need advice
    shift
    for need in "$@"; do
        if advice=$(
            # shellcheck disable=SC2317 # The need_ function calls it.
            die() { echo "$*" && exit 1; }
            "$need"
        ); then
            "$need" # Again, for the variables that it sets.
        else
            if [[ $STRICT ]]; then record_failure "$label" "$advice"; else record_skip "$label" "$advice"; fi
            return 1
        fi
    done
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

# build_c_tests STEP...
build_c_tests() {
    need_zlib
    [[ $1 == plain/* ]] || need_zig
    if try_zig; then zig_build "-Dcheck-libs=$(pkg-config --libs check 2>/dev/null)" "$@"; else cc_tests "$@"; fi
}

run_c_tests() {
    local flavour files file step steps=()
    files=$(select_tests tests/core 'test_*.c')
    [[ $files ]] && tools_for tests/core need_check || return 0
    for flavour in "$@"; do
        for file in $files; do
            file=${file#tests/}
            steps+=("$flavour/${file%.c}")
            if [[ $flavour/$file == sanitize/*/test_threads.c ]]; then steps+=("threads/${file%.c}"); fi
        done
    done
    if [[ $files == *test_misuse* ]] && tools_for "other locales" need_locales; then local -x LOCPATH=$CACHE/locales; fi
    rm -f "${steps[@]/#/zig-out/tests/}" # So that a failed build leaves no older program to run.
    build_c_tests "${steps[@]}" || true
    for step in "${steps[@]}"; do
        if [[ -x zig-out/tests/$step ]]; then
            run_program "$step" "zig-out/tests/$step"
        else
            record_build_failure "$step"
        fi
    done
}

build_simulation() {
    if [[ $1 == sanitize ]]; then need_sanitizers; fi
    build_c_tests "$1/sim"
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

# run_core_tests FLAVOUR...
run_core_tests() {
    local flavour flavours=()
    [[ $(select_tests tests/core 'test_*.c')$(select_tests tests/sim main.c) ]] || return 0
    for flavour in "$@"; do
        if [[ $flavour == plain ]] || tools_for "the sanitized tests" need_zig need_sanitizers; then
            flavours+=("$flavour")
        fi
    done
    ((${#flavours[@]} > 0)) || return 0
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
    run_c_tests "${flavours[@]}"
    run_simulation "${flavours[@]}"
}

run_lua_test() {
    local modules=$ROOT/zig-out/share/lua/5.4
    run_program "$1" env "LUA_PATH_5_4=$modules/?.lua;$modules/?/init.lua;$ROOT/tests/lua/?.lua;;$LUAUNIT_PATH" \
        "LUA_CPATH_5_4=$ROOT/zig-out/lib/lua/5.4/?.so;;" "LUA=$LUA" "$LUA" "$1" --verbose
}

build_luajit_module() {
    if try_zig; then zig_build luajit "-Dluajit-include=$LUAJIT_INCLUDE"; else cc_lua_module 5.1 "$LUAJIT_INCLUDE"; fi
}

# The package is the same for both, and the tests of the command have nothing to add on LuaJIT.
run_luajit_tests() {
    local modules=$ROOT/zig-out/share/lua/5.4 file
    tools_for "tests/lua on LuaJIT" need_luajit || return 0
    if build_luajit_module; then
        for file in "$@"; do
            [[ ! $file =~ /test_(bench|command|docs|hosts)\.lua$ ]] || continue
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
    if [[ $lua_tests ]] && tools_for tests/lua need_lua need_luaunit; then
        if [[ $lua_tests == *test_hosts.lua* ]]; then tools_for "the rock and the event loop" need_lua_hosts || true; fi
        for file in $lua_tests; do run_lua_test "$file"; done
        # shellcheck disable=SC2086 # These relative paths have no spaces.
        run_luajit_tests $lua_tests
    fi
    [[ $oracle_tests ]] && tools_for tests/oracle need_peers || return 0
    for file in $oracle_tests; do
        if [[ $file != */test_tpch.py ]] || tools_for "$file" need_tpch_data; then run_oracle_test "$file"; fi
    done
}

# The tests in a browser run under --all, or when a filter names them.
run_javascript_tests() {
    local node_tests browser_tests file
    node_tests=$(select_tests tests/wasm 'test_*.mjs')
    browser_tests=$(select_tests tests/browser 'test_*.mjs')
    if [[ $browser_tests && ! ${DOVETAIL_TEST_ALL:-} && ${FILTERS[*]:-} != *browser* ]]; then
        record_skip tests/browser "they run under --all"
        browser_tests=""
    fi
    [[ $node_tests$browser_tests ]] || return 0
    tools_for "the JavaScript tests" need_zig need_emscripten need_zlib_source need_javascript_linters || return 0
    if ! build_wasm || { [[ $node_tests == *test_native.mjs* ]] && ! build_if_stale; }; then
        record_build_failure "the npm package"
        return
    fi
    export DOVETAIL=$ROOT/zig-out/bin/dovetail
    if [[ $browser_tests ]] && ! tools_for tests/browser need_browser; then browser_tests=""; fi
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
    STRICT=""
    for argument in "$@"; do
        case $argument in
        --all) export DOVETAIL_TEST_ALL=1 ;;
        --strict) STRICT=1 ;;
        --plain | --sanitize) flavours=("${argument#--}") ;;
        -*) usage_error "unknown option '$argument'" ;;
        *) FILTERS+=("${argument#./}") ;;
        esac
    done
    trap 'print_summary $?' EXIT
    run_core_tests "${flavours[@]}"
    run_product_tests
    run_python_tests
    run_package_tests
    run_aarch64_tests
    run_javascript_tests
    ((PASSED + FAILED + SKIPPED > 0)) || die "no test's path contains: ${FILTERS[*]:-}"
    ((PASSED + FAILED > 0)) || die "every test was skipped"
    ((FAILED == 0))
}
