#include "study.h"

#include <math.h>
#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>

void visit_layer(const settings *chosen, const layer *row, visitor *visit, summary *totals) {
    if (chosen->op && chosen->op != row->desc.op)
        return;
    for (int32_t dtype = 1; dtype <= LAST_DTYPE; dtype++) {
        for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
            if (!row->in_dtype[dtype] || !options_select(&chosen->common, row, dtype, layout))
                continue;
            trial at = {.chosen = chosen, .desc = row->desc, .layout = layout};
            at.desc.dtype = dtype;
            snprintf(at.label, sizeof at.label, "%s %s %s %s", row->name,
                     nnpool_name(NNPOOL_NAME_OP, row->desc.op),
                     nnpool_name(NNPOOL_NAME_DTYPE, dtype),
                     nnpool_layout_name(layout, row->desc.rank));
            visit(&at, totals);
        }
    }
}

void visit_shape(const settings *chosen, const char *name, const nnpool_desc *shape, visitor *visit,
                 summary *totals) {
    layer row = {.desc = *shape, .in_dtype = {[NNPOOL_F32] = true, [NNPOOL_S8] = true}};
    snprintf(row.name, sizeof row.name, "%s", name);
    row.desc.struct_size = sizeof row.desc;
    row.desc.layout = NNPOOL_CHANNELS_FIRST;
    row.desc.op = NNPOOL_MAX;
    visit_layer(chosen, &row, visit, totals);
    row.desc.op = NNPOOL_AVG;
    visit_layer(chosen, &row, visit, totals);
}

bool enter(runner *entry, const trial *at, const nnpool_desc *desc) {
    return runner_init(entry, desc, at->layout, &at->chosen->common.nnpool);
}

void summary_add(summary *total, double figure, const trial *at) {
    total->count++;
    total->log_sum += log(figure);
    if (figure > total->largest) {
        total->largest = figure;
        snprintf(total->largest_label, sizeof total->largest_label, "%s", at->label);
    }
}

double geometric_mean(const summary *total) {
    return total->count ? exp(total->log_sum / total->count) : 1;
}

void print_verdict(const summary *cases, bool holds) {
    if (cases->count == 0) {
        puts(": no case passes the filters and suits the kernel");
        exit(EXIT_USAGE);
    }
    puts(holds ? ": holds" : ": MISSED");
}
