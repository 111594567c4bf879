#include "judge.h"

#include "memory.h"

#include <math.h>
#include <string.h>

judge judge_prepare(const problem *task) {
    judge referee = {.task = task, .expected = memory_take(task->geometry.output_bytes)};
    reference_resolve(&task->desc, &referee.reference);
    reference_pool(&referee.reference, task->input, referee.expected);
    return referee;
}

void judge_spoil_output(const judge *referee) {
    const unsigned char *expected = referee->expected;
    unsigned char *output = referee->task->output;
    for (size_t i = 0; i < referee->task->geometry.output_bytes; i++)
        output[i] = expected[i] ^ 0x80;
}

/* Whether each output is a nearest integer to the mean, which pooling as floats gives. */
static bool rounds_to_nearest(const judge *referee, reference_mismatch *mismatch) {
    const problem *task = referee->task;
    nnpool_desc desc = task->desc;
    desc.dtype = NNPOOL_F32;
    reference_problem floats;
    reference_resolve(&desc, &floats);
    float *input = memory_take(floats.input.bytes);
    float *means = memory_take(floats.output.bytes);
    for (int64_t i = 0; i < floats.input.elements; i++)
        input[i] = (float)reference_load(task->desc.dtype, task->input, i);
    reference_pool(&floats, input, means);

    for (int64_t i = 0; i < floats.output.elements; i++) {
        double actual = reference_load(task->desc.dtype, task->output, i);
        if (fabs(actual - means[i]) > 0.5) {
            *mismatch = (reference_mismatch){.offset = i, .expected = means[i], .actual = actual};
            return false;
        }
    }
    return true;
}

bool judge_accepts(const judge *referee, role author, reference_mismatch *mismatch) {
    const problem *task = referee->task;
    if (memcmp(task->output, referee->expected, task->geometry.output_bytes) == 0)
        return true;
    if (author == ROLE_PEER && task->desc.op == NNPOOL_AVG && problem_is_integer(task))
        return rounds_to_nearest(referee, mismatch);
    return reference_check(&referee->reference, task->input, task->output, mismatch);
}
