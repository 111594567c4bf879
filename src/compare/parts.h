/* What the files behind nnpool_compare() share. */
#ifndef NNPOOL_COMPARE_PARTS_H
#define NNPOOL_COMPARE_PARTS_H

#include <stdbool.h>

#include "base/element.h"
#include "base/error.h"
#include "nnpool/compare.h"

enum { MAX_DIALECTS = 64, MAX_CHANGE_TEXT = 96, MAX_DETAIL_TEXT = 256 };

static inline nnpool_status out_of_memory(nnpool_error *error) {
    refuse(error, NNPOOL_NO_MEMORY, "input", -1, "not enough memory to compare");
    return NNPOOL_NO_MEMORY;
}

static inline double value_at(const void *values, int64_t i, int dtype) {
    const char *at = (const char *)values + (i * dtype_bytes(dtype));
    return is_integer(dtype) ? load_code(at, dtype) : load_real(at, dtype);
}

static inline double distance(double a, double b) { return __builtin_fabs(a - b); }

static inline int64_t elements_in(const int64_t *shape, int rank) {
    int64_t count = 1;
    for (int i = 0; i < rank; i++)
        count *= shape[i];
    return count;
}

/* The caller's question, checked. */
struct question {
    nnpool_desc desc;
    const nnpool_options *options;
    nnpool_compare_args args;
};

/* The problem as given, or with its geometry changed. */
struct variant {
    nnpool_desc desc;
    bool keeps_last; /* The expected output has the last window that NNPOOL_CEIL drops. */
    char add[MAX_CHANGE_TEXT], remove[MAX_CHANGE_TEXT];
};

/* ---- compare_trial.c: one variant in every dialect ---- */

struct score {
    int64_t unequal, beyond_bound, with_nan;
    int64_t differing; /* One of the first two, by the contract. */
    double largest;
};

/* Dialects with the same output, or else with the same refusal. */
struct group {
    uint64_t dialects;
    void *output;
    nnpool_error refusal;
    struct score score;
};

struct trial {
    nnpool_desc desc;
    int64_t shape[NNPOOL_MAX_RANK], outputs;
    int count;
    struct group groups[MAX_DIALECTS]; /* The nearest first and refusals last, once scored. */
    const void *reference;       /* What they are scored against; NULL if its shape differs. */
    uint64_t reference_dialects; /* Those that give it. */
    bool exact_if_ordered;
    void *cropped;
    /* Each window reduced in f64, as real values over the input's scale. For floats, the same of
     * the input's magnitudes. */
    double *exact, *magnitude;
};

/* `trial` starts as zeros, and must be freed whatever this returns. */
nnpool_status nnpool_trial_run(struct trial *trial, const struct question *question,
                               const struct variant *variant, nnpool_error *error);

/* Fills in `exact`, which scoring needs only for float sums. */
nnpool_status nnpool_trial_find_exact(struct trial *trial, const struct question *question,
                                      nnpool_error *error);

void nnpool_trial_free(const struct trial *trial);

static inline bool is_nearer(const struct score *a, const struct score *b) {
    return a->differing != b->differing ? a->differing < b->differing : a->largest < b->largest;
}

/* ---- compare_mix_ups.c: the geometries that runtimes confuse ---- */

enum { MAX_MIX_UPS = 64, MOST_CHANGES = 2 };

/* Lists the variants that are `changes` steps from `given`, and returns how many. */
int nnpool_list_mix_ups(const nnpool_desc *given, int changes, struct variant *variants);

/* Whether the variant is a valid problem with an output of this shape. */
bool nnpool_variant_fits(const struct variant *variant, const int64_t *shape);

/* ---- compare_cause.c: why a group's output is not the reference ---- */

struct cause {
    const char *name;
    char detail[MAX_DETAIL_TEXT];
};

/* An integer trial needs its `exact` values. */
void nnpool_find_cause(struct cause *cause, const struct trial *trial, const struct group *group);

#endif
