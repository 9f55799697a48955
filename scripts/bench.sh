# Builds the command and the benchmark's two C programs, then hands over to tests/bench. Runs in the checkout's root.

run_bench() {
    if [[ ${1:-} == browser ]]; then
        build_wasm
        need_browser
        exec node tests/browser/bench.mjs "${@:2}"
    fi
    if [[ ${1:-} == spark ]]; then run_spark_bench "${@:2}"; fi
    build_if_stale
    need_zig
    zig_build bench-tools
    need_peers
    DOVETAIL=$ROOT/zig-out/bin/dovetail BENCH_TOOLS=$ROOT/zig-out/bench BENCH_CACHE=$CACHE/bench \
        exec "$PYTHON" tests/bench/main.py "$@"
}
