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
    if (referee->task->indices)
        memset(referee->task->indices, 0xFF, referee->task->geometry.indices_bytes);
}

static const float *pool_as_floats(const problem *task) {
    nnpool_desc desc = task->desc;
    desc.dtype = NNPOOL_F32;
    desc.flags &= ~(uint32_t)(NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT);
    desc.input_quant = desc.output_quant = (nnpool_quant){0};
    reference_problem floats;
    reference_resolve(&desc, &floats);
    float *input = memory_take(floats.input.bytes);
    float *means = memory_take(floats.output.bytes);
    int32_t dtype = task->desc.dtype;
    for (int64_t i = 0; i < floats.input.elements; i++)
        input[i] =
            (float)(reference_load(dtype, task->input, i) - task->desc.input_quant.zero_point);
    reference_pool(&floats, input, means);
    return means;
}

/* Whether each output is a nearest integer to the rescaled mean. */
static bool rounds_to_nearest(judge *referee, reference_mismatch *mismatch) {
    const problem *task = referee->task;
    if (!referee->means)
        referee->means = pool_as_floats(task);
    int32_t dtype = task->desc.dtype;
    double gain = problem_rescaling(task).gain;
    double allowed = problem_requantises(task) ? 0.501 : 0.5; /* A peer rescales in f32. */
    for (int64_t i = 0; i < referee->reference.output.elements; i++) {
        double mean = (gain * referee->means[i]) + task->desc.output_quant.zero_point;
        mean = fmin(fmax(mean, reference_lowest(dtype)), reference_highest(dtype));
        double actual = reference_load(dtype, task->output, i);
        if (fabs(actual - mean) > allowed) {
            *mismatch = (reference_mismatch){.offset = i, .expected = mean, .actual = actual};
            return false;
        }
    }
    return true;
}

static bool output_is_right(judge *referee, role author, reference_mismatch *mismatch) {
    const problem *task = referee->task;
    if (memcmp(task->output, referee->expected, task->geometry.output_bytes) == 0)
        return true;
    if (author == ROLE_PEER && task->desc.op == NNPOOL_AVG && problem_is_integer(task))
        return rounds_to_nearest(referee, mismatch);
    return reference_check(&referee->reference, task->input, task->output, mismatch);
}

const char *judge_fault(judge *referee, role author, reference_mismatch *mismatch) {
    const problem *task = referee->task;
    if (!output_is_right(referee, author, mismatch))
        return "output";
    if (author != ROLE_PEER && task->indices &&
        !reference_check_indices(&referee->reference, task->input, task->indices, mismatch))
        return "index";
    return NULL;
}
