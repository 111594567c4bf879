/* What the files behind nnpool_compare() share. */
#ifndef NNPOOL_COMPARE_PARTS_H
#define NNPOOL_COMPARE_PARTS_H

#include <stdbool.h>

#include "base/element.h"
#include "base/error.h"
#include "base/printf_like.h"
#include "nnpool/compare.h"
#include "problem/problem.h"

enum { MAX_DIALECTS = 64, MAX_CHANGE_TEXT = 96, MAX_DETAIL_TEXT = 256 };

#define FLOAT_SUM_BOUND 1e-5
/* Far above the error of the exact result, which is a double. */
#define SLACK 1e-9

static inline nnpool_status out_of_memory(nnpool_error *error) {
    refuse(error, NNPOOL_NO_MEMORY, "input", -1, "not enough memory to compare");
    return NNPOOL_NO_MEMORY;
}

/* ---- values.c: single values, as doubles ---- */

double nnpool_value_at(const void *values, int64_t i, int dtype);
double nnpool_rounded_to(int dtype, double value);

/* The stored integer output before any rounding, for a value of `trial.exact`. */
double nnpool_unrounded(const struct finish *finish, double exact);

static inline double distance(double a, double b) { return __builtin_fabs(a - b); }

static inline bool is_same(double a, double b) {
    return a == b || (__builtin_isnan(a) && __builtin_isnan(b));
}

static inline double clamped(double value, double low, double high) {
    if (value < low)
        return low;
    return value > high ? high : value;
}

/* A NaN in `value` stays. */
static inline double extreme_of(int op, double value, double other) {
    return (op == NNPOOL_MAX ? other > value : other < value) ? other : value;
}

static inline int64_t floor_of(double value) {
    return (int64_t)value - (value < (double)(int64_t)value);
}

static inline double scale_ratio(const struct finish *finish) {
    return (double)finish->in.scale / finish->out.scale;
}

/* ---- The question ---- */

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

static inline int64_t channels_of(const nnpool_desc *desc) {
    return desc->shape[desc->layout == NNPOOL_CHANNELS_FIRST ? 1 : desc->rank - 1];
}

static inline bool compares_indices(const nnpool_desc *desc) {
    return (desc->flags & NNPOOL_INDICES) && desc->op != NNPOOL_UNPOOL;
}

/* Whether there is another system's answer. */
static inline bool expects(const struct question *question) {
    return question->args.expected || compares_indices(&question->desc);
}

/* The problem as given, or with its geometry changed. */
struct variant {
    nnpool_desc desc;
    bool keeps_last;    /* The expected output has the last window that NNPOOL_CEIL drops. */
    bool fixes_windows; /* They stand in for adaptive ones. */
    char add[MAX_CHANGE_TEXT], remove[MAX_CHANGE_TEXT];
};

/* ---- trial.c: one variant in every dialect ---- */

struct score {
    int64_t unequal, beyond_bound, with_nan;
    int64_t wrong_values; /* `unequal` or `beyond_bound`, whichever the contract goes by. */
    int64_t differing;    /* Those, and the outputs with a wrong index. */
    double largest;
};

/* Dialects with the same output, or else with the same refusal. */
struct group {
    uint64_t dialects;
    void *output;
    int64_t *indices; /* If they are compared. They lie in the block of `output`. */
    nnpool_error refusal;
    struct score score;
};

struct trial {
    nnpool_desc desc;
    struct problem problem;
    int64_t shape[NNPOOL_MAX_RANK], outputs;
    int count;
    struct group groups[MAX_DIALECTS]; /* The nearest first and refusals last, once scored. */
    /* What they are scored against. Each is NULL if it is not compared, or its shape differs. */
    const void *reference;
    const int64_t *reference_indices;
    uint64_t reference_dialects; /* Those that give both. */
    uint64_t value_dialects;     /* Those that give the values. */
    bool exact_if_ordered;
    void *cropped, *cropped_indices;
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

enum taken { TAKE_VALUES, TAKE_MAGNITUDES, TAKE_NEGATIVES };

/* Pools part of the input as `narrow` says, which has the trial's shapes. Allocates `*output`. Only
 * a float's own values are clamped. */
nnpool_status nnpool_pool_in_f64(double **output, const struct trial *trial,
                                 const nnpool_desc *narrow, const struct question *question,
                                 enum taken taken, nnpool_error *error);

void nnpool_trial_free(const struct trial *trial);

static inline bool is_scored(const struct trial *trial) {
    return trial->reference || trial->reference_indices;
}

static inline bool is_nearer(const struct score *a, const struct score *b) {
    return a->differing != b->differing ? a->differing < b->differing : a->largest < b->largest;
}

/* ---- mix_ups.c: the geometries that runtimes confuse ---- */

enum { MAX_MIX_UPS = 64, MOST_CHANGES = 2 };

/* Lists the variants that are `changes` steps from `given`, and returns how many. */
int nnpool_list_mix_ups(const nnpool_desc *given, int changes, struct variant *variants);

/* Whether the variant is a valid problem with an output of this shape. */
bool nnpool_variant_fits(const struct variant *variant, const int64_t *shape);

/* ---- fixed_windows.c ---- */

/* As nnpool_list_mix_ups(), for an adaptive problem: lists the variants that replace its bins with
 * one fixed window and stride. */
int nnpool_list_fixed_windows(const nnpool_desc *given, struct variant *variants);

/* ---- window.c ---- */

struct window {
    int64_t image, channel;
    ptrdiff_t at[AXES]; /* The output's position. */
    /* Taps: inside the input, also on the pads, and also in the overhang beyond those. */
    double inside, padded, whole;
    double divisor;
};

struct window nnpool_window_of(const struct trial *trial, int64_t output);

/* ---- cause.c: why a group's output is not the reference ---- */

struct cause {
    const char *name;
    char detail[MAX_DETAIL_TEXT];
};

PRINTF_LIKE(3, 4)
void nnpool_conclude(struct cause *cause, const char *name, const char *format, ...);

/* An integer trial needs its `exact` values. */
void nnpool_find_cause(struct cause *cause, const struct trial *trial, const struct group *group);

/* ---- index_cause.c: the same for its indices ---- */

void nnpool_find_index_cause(struct cause *cause, const struct trial *trial,
                             const struct group *group, const void *input);

/* ---- integer_mistakes.c and float_mistakes.c: expected values that no dialect gives ---- */

#define WINNING_ZEROS "the input was padded with zeros, which win in some windows"

/* Each leaves `cause` alone unless a mistake gives them all. The first needs `exact`. */
void nnpool_find_integer_mistake(struct cause *cause, const struct trial *trial);
nnpool_status nnpool_find_float_mistake(struct cause *cause, const struct trial *trial,
                                        const struct question *question, nnpool_error *error);

#endif
