# Measures which branches of core/ the tests take, with clang's source-based coverage. Runs in the checkout's root.

COVERED=zig-out/tests/coverage
LEAST_BRANCH_PERCENT=90

cover_c_tests() {
    run_c_tests coverage
    zig_build coverage/sim coverage/full-size-sim
    run_program "coverage/sim" "$COVERED/sim" run 1 400
    run_program "coverage/sim sweep" "$COVERED/sim" sweep 1 40 --points 100
    run_program "coverage/sim strain" "$COVERED/full-size-sim" strain 1 40
}

# The tests of the Lua package and of the command find the core in zig-out, so its counting twin is put there.
# Without the stamp, the next command builds the real one again.
cover_product_tests() {
    build_if_stale
    zig_build coverage/core.so "-Dlua-include=$LUA_INCLUDE"
    rm "$BUILD_STAMP"
    cp "$COVERED/core.so" zig-out/lib/lua/5.4/dovetail/core.so
    # shellcheck disable=SC2317 # They take the place of those that run_product_tests calls.
    build_if_stale() { :; } && run_luajit_tests() { :; }
    run_product_tests
}

report_coverage() {
    local view=("$COVERED/full-size-sim" "-instr-profile=$COVERED/all.profdata" core)
    llvm-profdata merge -sparse "$COVERED"/counts/*.profraw -o "$COVERED/all.profdata"
    llvm-cov show -format=html -show-branches=count "-output-dir=$COVERED/html" "${view[@]}"
    llvm-cov export -format=lcov "${view[@]}" | awk -v least="$LEAST_BRANCH_PERCENT" -f scripts/coverage.awk
}

run_coverage() {
    need_lua
    rm -rf "$COVERED/counts"
    export LLVM_PROFILE_FILE=$ROOT/$COVERED/counts/%m.profraw
    cover_c_tests
    cover_product_tests
    say "each line's counts are in $COVERED/html/index.html"
    report_coverage || FAILED=$((FAILED + 1))
}
