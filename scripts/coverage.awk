# Adds up an lcov report for each folder of core/, and fails if less than `least` percent of all branches were taken.

BEGIN { FS = ":" }

$1 == "SF" {
    folder = $2
    sub(/.*core\//, "", folder)
    sub(/\/.*/, "", folder)
    folder = "core/" folder
    if (!(folder in seen)) folders[++folder_count] = folder
    seen[folder] = 1
}

$1 ~ /^(BRF|BRH|LF|LH)$/ {
    sums[folder, $1] += $2
    sums["all", $1] += $2
}

function percent(name, hit, found) { return sums[name, found] ? 100 * sums[name, hit] / sums[name, found] : 100 }

END {
    folders[++folder_count] = "all"
    for (i = 1; i <= folder_count; i++) {
        name = folders[i]
        printf "%-14s %5d of %5d branches, %5.1f%%; %5.1f%% of lines\n", name, sums[name, "BRH"], sums[name, "BRF"],
            percent(name, "BRH", "BRF"), percent(name, "LH", "LF")
    }
    exit !sums["all", "BRF"] || percent("all", "BRH", "BRF") < least
}
