/* Runs each channels-last case once between the instruction counter's markers, on nnpool and on
 * XNNPACK, and names each run on stderr, after the counter's own line. report.py reads both. */
#include "count/cases.h"
#include "count/markers.h"
#include "count/quick_judge.h"
#include "layers.h"
#include "memory.h"

#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>

static void count_variants(const contender *who, const layer *row, const problem *task,
                           judge *referee) {
    for (int variant = 0; variant < who->variants; variant++) {
        step call;
        if (!who->prepare(task, variant, &call))
            continue;
        if (who->role == ROLE_PEER)
            call.run(call.state); /* The first call binds symbols. */
        judge_spoil_output(referee);
        count_begin();
        call.run(call.state);
        count_end();
        reference_mismatch mismatch;
        fprintf(stderr, "run\t%s\t%s\t%s\t%s\t%s\n", row->name,
                nnpool_name(NNPOOL_NAME_DTYPE, task->desc.dtype), who->name, call.method,
                judge_fault(referee, who->role, &mismatch) ? "wrong" : "right");
        if (call.release)
            call.release(call.state);
    }
}

static void count_case(const layer *row, int32_t dtype) {
    nnpool_desc desc = row->desc;
    desc.dtype = dtype;
    problem task = problem_describe(&desc, NNPOOL_CHANNELS_LAST);
    problem_allocate(&task);
    judge referee = quick_judge(&task);
    count_variants(&nnpool_contender, row, &task, &referee);
    problem windowed = task;
    if (problem_to_windows(&windowed))
        count_variants(&xnnpack_contender, row, &windowed, &referee);
    memory_release_all();
}

int main(int argc, char **argv) { return count_cases(argc, argv, count_case); }
