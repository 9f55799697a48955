# Runs test programs, $JOBS at a time, and adds up their results.
# A program that does not build, crashes, hangs or reports no tests counts as one failure.

PASSED=0 FAILED=0 SKIPPED=0
STRICT=1 # Whether a missing tool is a failure. Only a plain `./dev test` forgives one.
TIME_LIMIT_SECONDS=900
PART_COUNTS=""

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

# In a subshell, whose counts would be lost if it did not leave them in a file.
run_part() {
    PASSED=0 FAILED=0 SKIPPED=0 PARENT_COUNTS=$PART_COUNTS PART_COUNTS=""
    trap - INT # A background job starts deaf to Ctrl-C.
    trap 'echo "$PASSED $((FAILED + ($? != 0))) $SKIPPED" >>"$PARENT_COUNTS"' EXIT
    "$@"
}

# start_part COMMAND...: its results count once await_parts has returned.
start_part() {
    : "${PART_COUNTS:=$(mktemp)}"
    while (($(jobs -pr | wc -l) >= JOBS)); do wait -n || true; done
    run_part "$@" &
}

start_program() { start_part run_program "$@"; }

await_parts() {
    local passed failed skipped
    [[ $PART_COUNTS ]] || return 0
    wait
    while read -r passed failed skipped; do
        PASSED=$((PASSED + passed)) FAILED=$((FAILED + failed)) SKIPPED=$((SKIPPED + skipped))
    done <"$PART_COUNTS"
    rm "$PART_COUNTS"
    PART_COUNTS=""
}

# Runs on exit, so that a tool that cannot be set up also ends in a summary with a failure.
print_summary() {
    local skips=""
    (($1 == 0 || FAILED > 0)) || FAILED=1
    ((SKIPPED == 0)) || skips=", $SKIPPED skipped"
    echo "$PASSED passed, $FAILED failed$skips"
}
