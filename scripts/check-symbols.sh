#!/bin/sh
# Usage: check-symbols.sh exports|freestanding LIBRARY
#   exports       every symbol that a program can link to starts with nnpool_
#   freestanding  the library needs only what a C compiler may always call, and has no mutable data
set -eu
rule=$1
library=$2

case $library in
*.so) symbols=$(nm --portability --dynamic "$library") ;;
*) symbols=$(nm --portability "$library") ;;
esac

# nm prints "name type ...". The type is U where undefined, and upper case where global.
echo "$symbols" | awk -v rule="$rule" -v library="$library" '
    # What a compiler calls where the core has no FPU, or no 64-bit division.
    BEGIN { arithmetic = "^__(u?(div|mod)di3|(add|sub|mul|div)[sd]f3|(eq|ne|[lg][te]|unord)[sd]f2|" \
                         "fix(uns)?[sd]f[sd]i|float(un)?[sd]i[sd]f|extendsfdf2|truncdfsf2)$" }
    function fault(text) { print library ": " text; failed = 1 }
    $2 == "U" { needed[$1]; next }
    $2 ~ /^[A-Z]$/ {
        defined[$1]
        if (rule == "exports" && $1 !~ /^nnpool_/) fault("exports " $1)
    }
    rule == "freestanding" && $2 ~ /^[bBCdDgGsS]$/ { fault("has mutable " $1) }
    END {
        if (!("nnpool_pool" in defined)) fault("lacks nnpool_pool")
        for (name in needed)
            if (rule == "freestanding" && !(name in defined) && name !~ arithmetic &&
                name !~ /^(mem(cpy|set|move|cmp)$|__aeabi_|__gnu_thumb1_case_|__(clz|ctz)[sd]i2$)/)
                fault("needs " name)
        exit failed
    }'
