# Checks the layering of the C files given: a folder of core/ includes only itself and the folders before it,
# os/ sees only base/ and storage/, and a binding sees only dovetail.h and its own headers.

BEGIN {
    count = split("include base types column sched codec storage sql expr format shuffle ops logical physical os job host", folders)
    for (i = 1; i <= count; i++) rank[folders[i]] = i
}

function complain(message) {
    printf "%s:%d: %s\n", FILENAME, FNR, message
    failed = 1
}

FNR == 1 {
    split(FILENAME, path, "/")
    in_core = path[1] == "core"
    own = path[2]
    if (in_core && !(own in rank)) complain("core/" own " has no place in the order of scripts/include_order.awk")
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, parts, /["<>]/)
    header = parts[2]
    used = header == "dovetail.h" ? "include" : substr(header, 1, index(header, "/") - 1)
    if (header ~ /\.\.\//) complain("\"" header "\" climbs out of its folder")
    else if (!in_core) {
        if (used in rank && used != "include") complain("a binding sees only dovetail.h, not \"" header "\"")
    } else if (!(used in rank)) {
        if ($0 ~ /include[ \t]*"/) complain("\"" header "\" is not rooted at core/")
    } else if (rank[used] > rank[own] || (own == "os" && used !~ /^(include|base|storage|os)$/)) {
        complain(own "/ may not include \"" header "\"")
    }
}

END { exit failed }
