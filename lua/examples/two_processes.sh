#!/usr/bin/env bash
# One shuffle in two processes: the first deals rows into partitions, and the second sums them as they arrive.
# The pipe carries checksummed blocks, so the second fails if the first is cut short.
#   DOVETAIL=zig-out/bin/dovetail lua/examples/two_processes.sh
set -euo pipefail
dovetail=${DOVETAIL:-dovetail}

"$dovetail" --format dvt -e 'range(1000000):with("id % 4 as bucket"):repartition(8, "bucket")' |
    "$dovetail" -e 'read("-", {format = "dvt"}):group_by("bucket"):agg("count(*) as n", "sum(id) as total"):sort("bucket")'
