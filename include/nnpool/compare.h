/* Finds which dialects reproduce another system's output. It pools one input in every dialect,
 * groups the dialects by result, and says which groups give that output and why the rest do not.
 * Hosts only; it allocates. */
#ifndef NNPOOL_COMPARE_H
#define NNPOOL_COMPARE_H

#include "nnpool.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All tensors are dense, and in the descriptor's type and layout. */
typedef struct nnpool_compare_args {
    uint32_t struct_size;
    int32_t threads; /* As for nnpool_run_threads(). */
    const void *input;
    size_t input_bytes;
    /* For unpool, the indices that it reads. For a max or min with NNPOOL_INDICES, the indices to
     * compare with, in `expected_shape`; if `expected` is then NULL, no values are compared. */
    const int64_t *indices;
    size_t indices_bytes;
    /* The output to compare with. If NULL, the output of the descriptor's dialect is used, or the
     * default dialect's if the descriptor's dialect refuses the problem. */
    const void *expected;
    size_t expected_bytes;
    /* Required with `expected` or indices to compare with: their `desc->rank` sizes. They need not
     * be those that nnpool_output_shape() gives, as another system may have sized the output
     * differently. */
    int64_t expected_shape[NNPOOL_MAX_RANK];
} nnpool_compare_args;

/* nnpool_finding.kind, in the order that findings come in. The last two need an expected answer,
 * and appear only if no group matches. Skip a kind that you do not know. */
enum {
    NNPOOL_FINDING_GROUP = 1,   /* Dialects with one result. The nearest group comes first. */
    NNPOOL_FINDING_REFUSAL = 2, /* Dialects that refuse the problem, with the reason in `detail`. */
    NNPOOL_FINDING_MIX_UP = 3,  /* Dialects that match once the geometry is changed. */
    /* Only if no mix-up matches: of all that was tried, the result nearest to the expected output,
     * if any result gets some outputs right. */
    NNPOOL_FINDING_CLOSEST = 4,
};

/* nnpool_finding.flags. Zeros of either sign count as the same bits, and so do all NaNs. */
enum {
    /* No compared output differs. A float sum differs only beyond the bound in nnpool.h, unless the
     * problem is NNPOOL_ORDERED. */
    NNPOOL_FINDING_MATCHES = 1 << 0,
    NNPOOL_FINDING_EXACT = 1 << 1, /* The compared outputs have the same bits. */
    /* With NNPOOL_ORDERED, this f32 average would have the same bits. */
    NNPOOL_FINDING_EXACT_IF_ORDERED = 1 << 2,
};

/* The library fills in a finding and owns it, texts included. The texts are never NULL, and may be
 * empty. */
typedef struct nnpool_finding {
    uint32_t struct_size;
    int32_t kind;
    uint32_t flags;
    uint32_t reserved;
    uint64_t dialects; /* Bit d stands for dialect d. */
    /* Counts of the expected outputs. An output differs if its value or its index does. None is
     * compared if the shapes differ. A last window that starts beyond the input has no value in
     * nnpool, so its outputs are skipped. */
    int64_t compared, differing, skipped;
    double largest_difference; /* In stored values. Infinite where one side alone is NaN. */
    /* Why outputs differ: a short name from docs/command-line.md, and a line that explains it. */
    const char *cause;
    const char *detail;
    /* The change of geometry, as flags of the nnpool command. `add` has the flags to give in place
     * of their old values, such as "--pad same --divisor padded". `remove` has the flags to leave
     * out, such as "--ceil". */
    const char *add;
    const char *remove;
    const nnpool_desc *desc; /* The problem after that change, in the first of `dialects`. */
    const void *reserved_pointer;
} nnpool_finding;

typedef struct nnpool_comparison nnpool_comparison;

/* Succeeds whether or not anything matches, and fails if every dialect refuses the problem.
 * `desc` may not ask for strides, nor for s32, s64 or bool. `options` may be NULL. */
NNPOOL_API nnpool_status nnpool_compare(nnpool_comparison **comparison, const nnpool_desc *desc,
                                        const nnpool_options *options,
                                        const nnpool_compare_args *args, nnpool_error *error);

/* The findings, counted from 0, or NULL past the last. They last as long as the comparison. */
NNPOOL_API const nnpool_finding *nnpool_comparison_finding(const nnpool_comparison *comparison,
                                                           int32_t index);

/* The dialects that give the expected values and indices for the problem as given. 0 if the caller
 * gave neither values nor indices to compare with. Bit d stands for dialect d. */
NNPOOL_API uint64_t nnpool_comparison_matches(const nnpool_comparison *comparison);

/* Ignores NULL. */
NNPOOL_API void nnpool_comparison_destroy(nnpool_comparison *comparison);

#ifdef __cplusplus
}
#endif

#endif
