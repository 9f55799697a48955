"""A guard against regressions that does not depend on the clock: instructions, as Callgrind counts them."""

import json
import os
import re
import subprocess
from dataclasses import replace

from measure import DOVETAIL, HERE, RunFailed, Workload, provided
from registry import Row, Settings, suite

RECORD = HERE / "instructions.json"
ROWS = 200_000
TOLERANCE_PERCENT = 3  # Room for another C library, or another build of Lua.


def count_instructions(work: Workload) -> int:
    log = work.scratch / "callgrind.log"
    valgrind = [provided("need_valgrind", "VALGRIND"), "--tool=callgrind", "--trace-children=yes", f"--log-file={log}"]
    command = [DOVETAIL, "--temp-dir", work.scratch, "--memory", "16MB", "-e", work.expression, "-o", work.output]
    subprocess.run([*valgrind, f"--callgrind-out-file={work.scratch}/profile", *map(str, command)], check=True)
    return int(re.findall(r"Collected : (\d+)", log.read_text())[-1])


@suite(("q1", "q3", "q10", "j2", "j5", "sort-int", "sort-text", "json-sum", "quoted-sort"))
def instructions(work: Workload, settings: Settings) -> Row:
    """Of 200,000 rows in 16MB, on x86-64 with AVX2. Fails at 3% above the record, which BENCH_RECORD=1 rewrites."""
    counted = count_instructions(replace(work, rows=ROWS))
    record = json.loads(RECORD.read_text())
    if os.environ.get("BENCH_RECORD"):
        record[work.name] = counted
        RECORD.write_text(json.dumps(record, indent=2) + "\n")
    if work.name not in record:
        raise RunFailed(f"{RECORD.name} has no count for it; run with BENCH_RECORD=1 to add one")
    change = 100 * (counted / record[work.name] - 1)
    if change > TOLERANCE_PERCENT:
        raise RunFailed(f"{counted:,} instructions, {change:.1f}% more than the {record[work.name]:,} on record")
    return {"per row": counted // ROWS, "on record": record[work.name] // ROWS, "change %": change}
