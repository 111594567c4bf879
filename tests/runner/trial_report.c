#include "platform.h"
#include "trial.h"

#include <stdio.h>

static const char *const verdict_texts[] = {
    [WRONGLY_REFUSED] = "a valid problem was refused",
    [WRONGLY_ACCEPTED] = "an invalid problem, or too much workspace, was accepted",
    [WRONG_GEOMETRY] = "the output shape, pads or buffer sizes are wrong",
    [WRONG_VALUE] = "an output is wrong",
    [WRONG_INDEX] = "an index is wrong",
    [FAULTED] = "it faulted, as on a guard page",
    [STRAY_WRITE] = "it wrote to the input, into a gap or beside a buffer",
    [BITS_DIFFER] = "the bits differ from those of the first run",
    [PARTS_OVERLAP] = "a part wrote another's outputs",
};

static const char *const placement_texts[] = {
    [MISALIGNED] = "unaligned",
    [AT_START] = "right after a guard page",
    [AT_END] = "right before a guard page",
    [IN_PLACE] = "in place",
};

static void print_list(const char *label, const int64_t *values, int rank) {
    printf("  %s:", label);
    for (int i = 0; i < rank; i++)
        printf(" %ld", (long)values[i]);
    printf("\n");
}

/* Floats go as bits, since a small printf() has no %g. */
static void print_value(const char *label, bool is_float, double value) {
    union {
        double value;
        uint64_t bits;
    } wide = {value};
    if (is_float)
        printf("  %s: double 0x%08lx%08lx\n", label, (unsigned long)(wide.bits >> 32),
               (unsigned long)(uint32_t)wide.bits);
    else
        printf("  %s: %ld\n", label, (long)value);
}

void print_failure(const trial *t) {
    printf("FAILED %s, seed %lu: %s\n  problem: ", t->kernel ? t->kernel : "a plan's own choice",
           (unsigned long)t->seed, verdict_texts[t->verdict]);
    platform_print_problem(&t->desc);
    if (t->desc.flags & NNPOOL_HAS_INPUT_STRIDES)
        print_list("input strides", t->desc.input_strides, t->desc.rank);
    if (t->desc.flags & NNPOOL_HAS_OUTPUT_STRIDES)
        print_list("output strides", t->desc.output_strides, t->desc.rank);
    if (t->error.field)
        printf("  error: %s: %s\n", t->error.field, t->error.reason);
    if (t->parts)
        printf("  run: %ld part(s), buffers %s, %lu bytes of workspace\n", (long)t->parts,
               placement_texts[t->placement], (unsigned long)t->buffers.workspace_bytes);
    if (t->verdict == WRONG_VALUE || t->verdict == WRONG_INDEX) {
        bool is_float = t->verdict == WRONG_VALUE && reference_is_float(t->desc.dtype);
        print_list("at", t->mismatch.index, t->desc.rank);
        print_value("expected", is_float, t->mismatch.expected);
        print_value("actual", is_float, t->mismatch.actual);
    }
}
