# The long form of the simulation, of which `./dev test` runs a share, the fuzzers, and coverage.
# Runs in the checkout's root.
source "$ROOT/scripts/test.sh"
source "$ROOT/scripts/coverage.sh"

FUZZ_TARGETS=(csv json dvt stream expression plan options checkpoint worker)

# soak_simulation FIRST_SEED COUNT
soak_simulation() {
    local plain=zig-out/tests/plain/sim miniature=zig-out/tests/sanitize/sim
    build_simulation plain
    build_simulation sanitize
    run_program "plain/sim" "$plain" run "$1" "$2"
    run_program "plain/sim strain" "$plain" strain "$1" $(($2 / 10 + 2))
    run_program "sanitize/sim" "$miniature" run "$1" $(($2 / 5 + 2))
    run_program "sanitize/sim sweep" "$miniature" sweep "$1" $(($2 / 2500 + 2))
}

# soak_oracle FIRST_SEED COUNT
soak_oracle() {
    FILTERS=(tests/oracle/test_random)
    DOVETAIL_SEEDS=$1:$2 run_product_tests
}

# soak_fuzzers SECONDS: each corpus is kept, so the next run goes on from it.
soak_fuzzers() {
    local corpus=$CACHE/fuzz target
    need_zig
    need_sanitizers
    zig_build sanitize/fuzz
    build_if_stale
    mkdir -p "${FUZZ_TARGETS[@]/#/$corpus/}"
    zig-out/bin/dovetail tests/fuzz/seeds.lua "$corpus"
    for target in "${FUZZ_TARGETS[@]}"; do
        if FUZZ_TARGET=$target FUZZ_SEEDS=$corpus/$target zig-out/tests/sanitize/fuzz -max_total_time="$1" \
            -timeout=20 -verbosity=0 -print_funcs=0 -artifact_prefix="$corpus/$target-" "$corpus/$target"; then
            echo "ok    fuzz $target"
            PASSED=$((PASSED + 1))
        else
            echo "FAIL  fuzz $target; to replay: FUZZ_TARGET=$target zig-out/tests/sanitize/fuzz FILE"
            FAILED=$((FAILED + 1))
        fi
    done
}

run_soak() {
    local seeds=100000 first=1 seconds=600
    if [[ $* == --coverage ]]; then
        trap 'print_summary $?' EXIT
        need_sanitizers
        run_coverage
        ((FAILED == 0))
        return
    fi
    while (($# > 0)); do
        [[ ${2:-} =~ ^[0-9]+$ ]] || usage_error "soak takes --seeds, --from and --fuzz-seconds, each with a number; or --coverage alone"
        case $1 in
        --seeds) seeds=$2 ;;
        --from) first=$2 ;;
        --fuzz-seconds) seconds=$2 ;;
        *) usage_error "unknown option '$1'" ;;
        esac
        shift 2
    done
    TIME_LIMIT_SECONDS=0
    trap 'print_summary $?' EXIT
    if ((seeds > 0)); then
        soak_simulation "$first" "$seeds"
        soak_oracle "$first" $((seeds / 50 + 2))
    fi
    if ((seconds > 0)); then soak_fuzzers "$seconds"; fi
    ((FAILED == 0))
}
