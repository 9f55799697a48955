# Builds and runs the tests that the filters select. Runs in the checkout's root.
source "$ROOT/scripts/results.sh"

FILTERS=()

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

# build_c_tests STEP...
build_c_tests() {
    need_codecs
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
            start_program "$step" "zig-out/tests/$step"
        else
            record_build_failure "$step"
        fi
    done
    await_parts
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
            start_program plain/sim zig-out/tests/plain/sim run 1 1500
            start_program "plain/sim strain" zig-out/tests/plain/sim strain 1 40
        else
            start_program sanitize/sim zig-out/tests/sanitize/sim run 2001 100
            start_program "sanitize/sim sweep" zig-out/tests/sanitize/sim sweep 1 20 --points 3
        fi
    done
    await_parts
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
    start_program "$1" env "LUA_PATH_5_4=$modules/?.lua;$modules/?/init.lua;$ROOT/tests/lua/?.lua;;$LUAUNIT_PATH" \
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
            [[ ! $file =~ /test_(bench|command.*|docs|hosts)\.lua$ ]] || continue
            start_program "$file on LuaJIT" env "LUA_CPATH=$ROOT/zig-out/lib/lua/5.1/?.so;;" \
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
    if [[ $lua_tests ]] && tools_for tests/lua need_lua need_luaunit need_zones; then
        if [[ $lua_tests == *test_hosts.lua* ]]; then tools_for "the rock and the event loop" need_lua_hosts || true; fi
        if [[ $lua_tests == *_outputs.lua* ]]; then tools_for "the cases with ACLs" need_acl || true; fi
        for file in $lua_tests; do run_lua_test "$file"; done
        # shellcheck disable=SC2086 # These relative paths have no spaces.
        run_luajit_tests $lua_tests
    fi
    if [[ $oracle_tests ]] && tools_for tests/oracle need_peers need_zones; then
        for file in $oracle_tests; do
            if [[ $file == */test_parquet_writing.py && ${DOVETAIL_TEST_ALL:-} ]] && tools_for "Parquet in Spark" need_spark; then
                export SPARK_PYTHON
            fi
            if [[ $file != */test_tpch.py ]] || tools_for "$file" need_tpch_data; then start_part run_oracle_test "$file"; fi
        done
    fi
    await_parts
}

# start_browser_tests FILE...: in each browser of DOVETAIL_BROWSERS. WebKit's driver can run only the basic ones.
start_browser_tests() {
    local browser file display
    for browser in ${DOVETAIL_BROWSERS:-chromium firefox webkit}; do
        display=()
        case $browser in
        chromium) ;;
        firefox) tools_for "tests/browser in Firefox" need_firefox || continue ;;
        webkit)
            [[ $* == *_basics.mjs* ]] || continue
            tools_for "tests/browser in WebKit" need_webkit || continue
            display=(xvfb-run --auto-servernum)
            ;;
        *) usage_error "DOVETAIL_BROWSERS takes chromium, firefox and webkit, not '$browser'" ;;
        esac
        for file in "$@"; do
            [[ $browser != webkit || $file == *_basics.mjs ]] || continue
            start_program "$file in $browser" env "BROWSER_NAME=$browser" "${display[@]}" node --test-reporter=spec "$file"
        done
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
    tools_for "the JavaScript tests" need_zig need_emscripten need_codec_sources need_javascript_linters || return 0
    if ! build_wasm || { [[ $node_tests =~ test_(native|outputs)\.mjs ]] && ! build_if_stale; }; then
        record_build_failure "the npm package"
        return
    fi
    export DOVETAIL=$ROOT/zig-out/bin/dovetail
    if [[ $node_tests == *_outputs.mjs* ]]; then tools_for "the cases with ACLs" need_acl || true; fi
    if [[ $browser_tests ]] && ! tools_for tests/browser need_browser; then browser_tests=""; fi
    source scripts/demo.sh
    if [[ $browser_tests == *test_playground* ]] && ! { build_demo && build_if_stale; }; then
        record_build_failure "the playground"
        return
    fi
    for file in $node_tests; do start_program "$file" node --test-reporter=spec "$file"; done
    # shellcheck disable=SC2086 # These relative paths have no spaces.
    if [[ $browser_tests ]]; then start_browser_tests $browser_tests; fi
    await_parts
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
