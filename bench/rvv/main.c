/* Runs each case once between the instruction counter's markers, in both layouts, and names it on
 * stderr after the counter's own line. report.py reads both. */
#include "count/cases.h"
#include "count/markers.h"
#include "count/quick_judge.h"
#include "layers.h"

#include <nnpool/text.h>

static void count_case(const layer *row, int32_t dtype, int32_t layout) {
    nnpool_desc desc = row->desc;
    desc.dtype = dtype;
    problem task = problem_describe(&desc, layout);
    problem_allocate(&task);
    judge referee = quick_judge(&task);
    step call;
    if (!nnpool_contender.prepare(&task, 0, &call)) {
        fprintf(stderr, "%s was refused\n", row->name);
        exit(EXIT_FAILURE);
    }
    judge_spoil_output(&referee);
    count_begin();
    call.run(call.state);
    count_end();
    reference_mismatch mismatch;
    fprintf(stderr, "run\t%s\t%s\t%s\t%s\t%s\t%s\n", row->name, row->group,
            nnpool_name(NNPOOL_NAME_DTYPE, dtype),
            layout == NNPOOL_CHANNELS_LAST ? "channels-last" : "planar", call.method,
            judge_fault(&referee, ROLE_SUBJECT, &mismatch) ? "wrong" : "right");
    memory_release_all();
}

static void count_both_layouts(const layer *row, int32_t dtype) {
    count_case(row, dtype, NNPOOL_CHANNELS_LAST);
    count_case(row, dtype, NNPOOL_CHANNELS_FIRST);
}

int main(int argc, char **argv) { return count_cases(argc, argv, count_both_layouts); }
