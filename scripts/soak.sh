# The long form of the simulation, of which `./dev test` runs a share. Runs in the checkout's root.
source "$ROOT/scripts/test.sh"

run_soak() {
    local seeds=100000 first=1 status=0 plain=zig-out/tests/plain/sim miniature=zig-out/tests/sanitize/sim
    while (($# > 0)); do
        [[ ${2:-} =~ ^[0-9]+$ ]] || usage_error "soak takes --seeds N and --from SEED"
        case $1 in
        --seeds) seeds=$2 ;;
        --from) first=$2 ;;
        *) usage_error "unknown option '$1'" ;;
        esac
        shift 2
    done
    build_simulation plain
    build_simulation sanitize
    "$plain" run "$first" "$seeds" || status=1
    "$plain" strain "$first" $((seeds / 10 + 2)) || status=1
    "$miniature" run "$first" $((seeds / 5 + 2)) || status=1
    "$miniature" sweep "$first" $((seeds / 2000 + 2)) || status=1
    return "$status"
}
