# Usage: awk [-v limit=N] -f report.awk LOG
# Tabulates what nnpool_overhead and the counter printed. Fails if a run on 16 channels last is over
# the limit, or if a run was not counted. With more channels, most of a count is the pooling itself.

BEGIN {
    format = "%-6s %8s %-4s %-3s %12s  %s%s\n"
    printf format, "layout", "channels", "type", "op", "instructions", "kernel", ""
}

$1 == "instructions" { count = $2 }

$1 == "run" {
    over = limit != "" && $2 == "nhwc" && $3 == 16 && count > limit + 0
    printf format, $2, $3, $4, $5, count, $6, over ? "  OVER " limit : ""
    runs++
    faults += over || count == 0
    count = 0
}

END { exit (runs == 0 || faults > 0) }
