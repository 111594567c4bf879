# Reads layers.tsv and then mcu.tsv, and fails if a count breaks one of the bounds below.
BEGIN {
    FS = "\t"
    least_mean["m0"] = 3; least_mean["m4"] = 4; least_mean["m55"] = 3
    least_mean["rv32imc"] = least_mean["rv32imc, first 14 layers"] = 3
}
FNR == 1 && NR == 1 { for (i = 1; i <= NF; i++) heading[i] = $i }
FNR == 1 { next }
FNR == NR { for (i = 1; i <= NF; i++) table[$1, heading[i]] = $i; next }

function require(holds, where, what) {
    if (!holds) {
        print where ": " what
        failed = 1
    }
}

{
    where = $1 " " $2
    require($4 <= 1.25 * $3, where, "nnpool_run() takes over 1.25 times the drop-in's count")
}

$1 == "m4" && $2 == "mean_25x5x64" {
    require($3 <= 16000 && $4 <= 16000, where, "MEAN takes over 16,000 instructions")
}

table[$2, "cmsis_nn_" $1] {
    ratio = table[$2, "cmsis_nn_" $1] / $3
    require(ratio >= 1.2, where, "CMSIS-NN takes under 1.2 times the drop-in's count")
    require($5 <= 1.25 * table[$2, "cmsis_nn_os_" $1], where,
            "size-first takes over 1.25 times the count of CMSIS-NN at -Os")
    add_ratio($1, ratio)
}

function add_ratio(group, ratio) {
    logs[group] += log(ratio)
    layers[group]++
}

$1 == "rv32imc" && table[$2, "op"] != "mean" {
    add_ratio($1, $6 / $4)
    if (layers[$1] <= 14)
        add_ratio($1 ", first 14 layers", $6 / $4)
}

END {
    for (core in least_mean)
        require(layers[core] && exp(logs[core] / layers[core]) >= least_mean[core], core,
                "the geometric mean is under " least_mean[core])
    exit failed
}
