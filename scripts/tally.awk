# Reads one test program's output and prints "PASSED FAILED SKIPPED", from the summary of its framework.

function count(pattern) {
    if (!match($0, pattern)) return 0
    found = substr($0, RSTART, RLENGTH)
    gsub(/[^0-9]/, "", found)
    return found + 0
}

# C tests.
/^[0-9]+ passed, [0-9]+ failed/ {
    passed = $1; failed = $3; skipped = count("[0-9]+ skipped")
}

# LuaUnit.
/^Ran [0-9]+ tests? in .* success/ {
    passed = count("[0-9]+ success"); failed = count("[0-9]+ fail") + count("[0-9]+ error")
    skipped = count("[0-9]+ skipped")
}

# unittest, whose failures count subtests and may outnumber the tests.
/^Ran [0-9]+ tests? in [0-9.]+s$/ { ran = $2; is_unittest = 1 }
is_unittest && /^(OK|FAILED)/ {
    failed = count("\\(failures=[0-9]+") + count("errors=[0-9]+"); skipped = count("skipped=[0-9]+")
    passed = ran > failed + skipped ? ran - failed - skipped : 0
}

# node:test.
/^[^ ]+ pass [0-9]+$/ { passed = $3 }
/^[^ ]+ (fail|cancelled) [0-9]+$/ { failed += $3 }
/^[^ ]+ skipped [0-9]+$/ { skipped = $3 }

END { print passed + 0, failed + 0, skipped + 0 }
