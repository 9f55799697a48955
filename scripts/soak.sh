# The long form of the simulation, of which `./dev test` runs a share, the fuzzers, and coverage.
# Runs in the checkout's root.
source "$ROOT/scripts/test.sh"
source "$ROOT/scripts/coverage.sh"

FUZZ_TARGETS=(csv json dvt stream expression plan options checkpoint worker snappy lz4 zstd parquet_footer parquet_pages zone regex)
CORPUS=$CACHE/fuzz
PARTS_OF_A_KIND=10

# soak_seeds FLAVOUR COMMAND FIRST_SEED COUNT
soak_seeds() {
    local first count most=$((($4 + PARTS_OF_A_KIND - 1) / PARTS_OF_A_KIND))
    for ((first = $3; first < $3 + $4; first += count)); do
        count=$(($3 + $4 - first < most ? $3 + $4 - first : most))
        start_program "$1/sim $2 $first $count" "zig-out/tests/$1/sim" "$2" "$first" "$count"
    done
}

# soak_oracle FIRST_SEED COUNT
soak_oracle() {
    FILTERS=(tests/oracle/test_random)
    DOVETAIL_SEEDS=$1:$2 run_product_tests
}

# soak_simulation FIRST_SEED COUNT: the kinds that cost more get a share of the count.
soak_simulation() {
    soak_seeds sanitize sweep "$1" $((($2 + 4999) / 5000))
    soak_seeds plain strain "$1" $((($2 + 49) / 50))
    soak_seeds sanitize run "$1" $((($2 + 49) / 50))
    start_part soak_oracle "$1" $((($2 + 99) / 100))
    soak_seeds plain run "$1" "$2"
}

# Each corpus is kept, so the next run goes on from it.
prepare_fuzzers() {
    need_zig
    need_sanitizers
    zig_build sanitize/fuzz
    mkdir -p "${FUZZ_TARGETS[@]/#/$CORPUS/}"
    zig-out/bin/dovetail tests/fuzz/seeds.lua "$CORPUS"
}

# fuzz TARGET SECONDS
fuzz() {
    local output
    if output=$(FUZZ_TARGET=$1 FUZZ_SEEDS=$CORPUS/$1 zig-out/tests/sanitize/fuzz -max_total_time="$2" -timeout=20 \
        -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$CORPUS/$1-" "$CORPUS/$1" 2>&1); then
        echo "ok    fuzz $1: $(awk '/number_of_executed_units/ { print $2 }' <<<"$output") inputs in $2 s"
        PASSED=$((PASSED + 1))
    else
        echo "$output"
        echo "FAIL  fuzz $1; to replay: FUZZ_TARGET=$1 zig-out/tests/sanitize/fuzz FILE"
        FAILED=$((FAILED + 1))
    fi
}

run_soak() {
    local seeds=100000 first=1 seconds=600 target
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
    build_if_stale
    if ((seeds > 0)); then
        build_simulation plain
        build_simulation sanitize
    fi
    if ((seconds > 0)); then prepare_fuzzers; fi
    # Recording who allocated each block is a third of a sanitized run's time, and a replay records it.
    export ASAN_OPTIONS=${ASAN_OPTIONS:-malloc_context_size=0:quarantine_size_mb=32}
    if ((seeds > 0)); then soak_simulation "$first" "$seeds"; fi
    if ((seconds > 0)); then
        for target in "${FUZZ_TARGETS[@]}"; do start_part fuzz "$target" "$seconds"; done
    fi
    await_parts
    ((FAILED == 0))
}
