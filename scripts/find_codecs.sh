#!/bin/sh
# usage: find_codecs.sh COMPILER [FLAG...]
# Prints the -D and -l flags of the optional codecs that the compiler can link, and names the packages of the others.

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# find_codec NAME PACKAGE FLAGS PROGRAM COMPILER...
find_codec() {
    name=$1 package=$2 flags=$3
    printf '%b\n' "$4" >"$scratch/probe.c"
    shift 4
    # shellcheck disable=SC2086 # The flags are separate words.
    if "$@" "$scratch/probe.c" $flags -o "$scratch/probe" 2>/dev/null; then
        printf '%s ' "$flags"
    else
        echo "Dovetail is built without $name; to add it, install that library (on Debian: $package) and build again" >&2
    fi
}

find_codec zstd libzstd-dev "-DDT_WITH_ZSTD -lzstd" '#define ZSTD_STATIC_LINKING_ONLY\n#include <zstd.h>
int main(void) { return !ZSTD_createDCtx_advanced(ZSTD_defaultCMem) + ZSTD_d_stableOutBuffer; }' "$@"
find_codec Brotli libbrotli-dev "-DDT_WITH_BROTLI -lbrotlidec" '#include <brotli/decode.h>
int main(void) { return !BrotliDecoderVersion(); }' "$@"
