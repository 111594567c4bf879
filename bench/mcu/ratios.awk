# Reads layers.tsv and then mcu.tsv, and compares each layer with CMSIS-NN's builds, or on
# RV32IMC with the plain loop.
BEGIN { FS = "\t" }
FNR == 1 && NR == 1 { for (i = 1; i <= NF; i++) heading[i] = $i }
FNR == 1 { next }
FNR == NR { for (i = 1; i <= NF; i++) table[$1, heading[i]] = $i; next }

function end_core() {
    if (layers)
        printf "%-4s %-24s %26.2f\n", core, "geometric mean", exp(logs / layers)
    logs = layers = 0
}

$1 != core {
    end_core()
    core = $1
    if (core == "rv32imc")
        printf "\n%-29s %8s %9s %7s %11s %11s\n", core, "run", "plain", "ratio", "drop-in", "size-first"
    else
        printf "\n%-4s %-24s %8s %9s %7s %11s %11s %13s\n", "core", "layer", "drop-in", "CMSIS-NN",
            "ratio", "nnpool_run", "size-first", "CMSIS-NN -Os"
}

# The plain loop has no MEAN.
core == "rv32imc" && table[$2, "op"] == "mean" {
    printf "%-29s %8d %9s %7s %11d %11d\n", $2, $4, "", "", $3, $5
    next
}

core == "rv32imc" {
    printf "%-29s %8d %9d %7.2f %11d %11d\n", $2, $4, $6, $6 / $4, $3, $5
    logs += log($6 / $4)
    layers++
    next
}

# Nor has CMSIS-NN.
!table[$2, "cmsis_nn_" core] {
    printf "%-4s %-24s %8d %9s %7s %11d %11d\n", core, $2, $3, "", "", $4, $5
    next
}

{
    best = table[$2, "cmsis_nn_" core]
    printf "%-4s %-24s %8d %9d %7.2f %11d %11d %13d\n", core, $2, $3, best, best / $3, $4, $5,
        table[$2, "cmsis_nn_os_" core]
    logs += log(best / $3)
    layers++
}

END {
    end_core()
    print "\nThese are emulated instruction counts, not cycles."
}
