# Reads cmsis-nn-baseline.tsv and then mcu.tsv, and compares each layer with CMSIS-NN's best build.
BEGIN { FS = "\t" }
FNR == 1 { next }

FNR == NR {
    if (!(($1, $4) in best) || $5 < best[$1, $4])
        best[$1, $4] = $5
    next
}

function end_core() {
    if (layers)
        printf "%-11s %-24s %26.2f\n", core, "geometric mean", exp(logs / layers)
    logs = layers = 0
}

$1 != core {
    end_core()
    core = $1
    printf "\n%-11s %-24s %8s %9s %7s\n", "core", "layer", "nnpool", "CMSIS-NN", "ratio"
}

{
    printf "%-11s %-24s %8d %9d %7.2f\n", $1, $2, $3, best[$1, $2], best[$1, $2] / $3
    logs += log(best[$1, $2] / $3)
    layers++
}

END {
    end_core()
    print "\nThese are emulated instruction counts, not cycles."
}
