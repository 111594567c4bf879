/* The last step of a trial: the same problem with its output over its input. */
#include "draw.h"
#include "platform.h"
#include "trial.h"

#include <string.h>

bool wrote_only_outputs(const reference_problem *problem, const unsigned char *before,
                        unsigned char *tensor, size_t bytes) {
    int64_t length = row_length(problem, &problem->output);
    for (int64_t element = 0; element < problem->output.elements; element += length) {
        size_t at =
            (size_t)element_offset(problem, &problem->output, element) * problem->element_bytes;
        memcpy(tensor + at, before + at, (size_t)length * problem->element_bytes);
    }
    return memcmp(tensor, before, bytes) == 0;
}

verdict run_in_place(trial *t) {
    const reference_problem *problem = &t->problem;
    nnpool_buffers *b = &t->buffers;
    const void *input = b->input;
    bool safe = nnpool_plan_in_place(&t->plan);
    if (!problem->output.bytes)
        return PASSED;
    t->parts = 1;
    t->placement = IN_PLACE;
    unsigned char *tensor = platform_region(REGION_OUTPUT);
    if (safe && one_in(&t->random, 2))
        tensor += platform_region_bytes() - b->input_bytes;
    b->input = b->output = memcpy(tensor, input, b->input_bytes);
    if (safe && b->indices_bytes)
        memset(b->indices, -1, b->indices_bytes);

    nnpool_status status = run_library(t, 0, 1);
    if (!safe)
        return status == NNPOOL_INVALID ? PASSED : WRONGLY_ACCEPTED;
    if (status != NNPOOL_OK)
        return WRONGLY_REFUSED;
    b->input = input;
    verdict result = check_pooled(t);
    if (result != PASSED)
        return result;
    return wrote_only_outputs(problem, input, tensor, problem->input.bytes) ? PASSED : STRAY_WRITE;
}
