#!/bin/sh
# Usage: no-floats.sh BOARD IMAGE
# Without an FPU, floating point is done by routines. This traces an image and fails if nnpool_run
# calls one. Planning does call them, which shows that the trace would tell.
set -eu
trace=$2.trace
"$(dirname "$0")/../../boards/run.sh" "$1" "$2" -d exec,nochain -D "$trace"

# Each line ends with the name of the function that ran.
awk '
    $NF == "nnpool_run" && !running { running = 1; runs++ }
    $NF == "main" { running = 0 }
    $NF ~ /^__(aeabi_(c?[df][a-z2]|u?[il]2[df])|[a-z]+[sd]f)/ {
        if (running) faults[$NF]; else planned++
    }
    END {
        for (name in faults) { print "nnpool_run calls " name; failed = 1 }
        print runs + 0 " runs; " planned + 0 " blocks of floating point outside them"
        exit failed || !runs || !planned
    }' "$trace"
