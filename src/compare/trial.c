/* Runs one problem in every dialect, groups the outputs, and scores each against the reference. */
#include <stdlib.h>
#include <string.h>

#include "compare/parts.h"
#include "nnpool/text.h"

#define FLOAT_SUM_BOUND 1e-5

static bool sums_floats(const nnpool_desc *desc) {
    const int op = desc->op;
    return !is_integer(desc->dtype) && (op == NNPOOL_AVG || op == NNPOOL_RMS || op == NNPOOL_LP);
}

static size_t output_bytes(const struct trial *trial, int dtype) {
    return (size_t)trial->outputs * (size_t)dtype_bytes(dtype);
}

/* Allocates `*output`, which is NULL after a failure. */
static nnpool_status pool(void **output, const struct trial *trial, const nnpool_desc *desc,
                          const struct question *question, nnpool_error *error) {
    const nnpool_compare_args *args = &question->args;
    nnpool_plan plan;
    *output = NULL;
    TRY(nnpool_plan_init(&plan, desc, question->options, error));
    const nnpool_buffers buffers = {
        .struct_size = sizeof buffers,
        .input = args->input,
        .input_bytes = args->input_bytes,
        .output = calloc((size_t)trial->outputs + 1, (size_t)dtype_bytes(desc->dtype)),
        .output_bytes = output_bytes(trial, desc->dtype),
        .indices = (int64_t *)args->indices,
        .indices_bytes = args->indices_bytes,
    };
    if (!buffers.output)
        return out_of_memory(error);
    const nnpool_status status = nnpool_run_threads(&plan, &buffers, args->threads, error);
    if (status == NNPOOL_OK)
        *output = buffers.output;
    else
        free(buffers.output);
    return status == NNPOOL_NO_MEMORY ? out_of_memory(error) : status;
}

static bool same_outcome(const struct trial *trial, const struct group *a, const struct group *b) {
    if (a->output && b->output)
        return memcmp(a->output, b->output, output_bytes(trial, trial->desc.dtype)) == 0;
    return !a->output && !b->output && strcmp(a->refusal.reason, b->refusal.reason) == 0;
}

static void join_group(struct trial *trial, const struct group *newcomer) {
    for (int i = 0; i < trial->count; i++) {
        if (same_outcome(trial, &trial->groups[i], newcomer)) {
            trial->groups[i].dialects |= newcomer->dialects;
            free(newcomer->output);
            return;
        }
    }
    trial->groups[trial->count++] = *newcomer;
}

static nnpool_status run_dialects(struct trial *trial, const struct question *question,
                                  nnpool_error *error) {
    nnpool_desc desc = trial->desc;
    const bool all_alike = !is_integer(desc.dtype) && desc.op != NNPOOL_UNPOOL;
    for (int i = 0; nnpool_name_at(NNPOOL_NAME_DIALECT, i, &desc.dialect); i++) {
        struct group group = {.dialects = (uint64_t)1 << desc.dialect};
        if (all_alike && i > 0)
            trial->groups[0].dialects |= group.dialects;
        else if (pool(&group.output, trial, &desc, question, &group.refusal) == NNPOOL_NO_MEMORY)
            return out_of_memory(error);
        else
            join_group(trial, &group);
    }
    /* The default dialect comes first, and takes whatever any other does. */
    const nnpool_error *refusal = &trial->groups[0].refusal;
    return trial->groups[0].output
               ? NNPOOL_OK
               : refuse(error, refusal->status, refusal->field, refusal->index, refusal->reason);
}

static nnpool_status pool_in_f64(double **output, const struct trial *trial,
                                 const struct question *question, bool magnitudes,
                                 nnpool_error *error) {
    nnpool_desc desc = trial->desc;
    const size_t count = (size_t)elements_in(desc.shape, desc.rank);
    double *wide = calloc(count + 1, sizeof *wide);
    if (!wide)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const double value = value_at(question->args.input, (int64_t)i, desc.dtype);
        wide[i] = magnitudes ? __builtin_fabs(value) : value - desc.input_quant.zero_point;
    }
    if (magnitudes || is_integer(desc.dtype)) {
        desc.flags &= ~(uint32_t)NNPOOL_HAS_CLAMP;
        desc.clamp_min = desc.clamp_max = 0;
        desc.activation = NNPOOL_ACTIVATION_NONE;
    }
    desc.flags &= ~(uint32_t)(NNPOOL_ORDERED | NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT);
    desc.input_quant = desc.output_quant = (nnpool_quant){0};
    desc.dtype = NNPOOL_F64;
    const struct question widened = {.args = {.threads = question->args.threads,
                                              .input = wide,
                                              .input_bytes = count * sizeof *wide}};
    void *result = NULL;
    const nnpool_status status = pool(&result, trial, &desc, &widened, error);
    *output = result;
    free(wide);
    return status;
}

nnpool_status nnpool_trial_find_exact(struct trial *trial, const struct question *question,
                                      nnpool_error *error) {
    return trial->exact ? NNPOOL_OK : pool_in_f64(&trial->exact, trial, question, false, error);
}

/* Leaves out what the expected output has beyond the trial's shape. */
static nnpool_status crop_expected(struct trial *trial, const nnpool_compare_args *args,
                                   nnpool_error *error) {
    const size_t element = (size_t)dtype_bytes(trial->desc.dtype);
    char *to = trial->cropped = calloc((size_t)trial->outputs + 1, element);
    if (!to)
        return out_of_memory(error);
    for (int64_t i = 0; i < trial->outputs; i++, to += element) {
        int64_t rest = i;
        int64_t from = 0;
        int64_t step = 1;
        for (int axis = trial->desc.rank - 1; axis >= 0; axis--) {
            from += rest % trial->shape[axis] * step;
            rest /= trial->shape[axis];
            step *= args->expected_shape[axis];
        }
        memcpy(to, (const char *)args->expected + ((size_t)from * element), element);
    }
    trial->reference = trial->cropped;
    return NNPOOL_OK;
}

static const void *output_of(const struct trial *trial, int32_t dialect) {
    for (int i = 0; i < trial->count; i++)
        if ((trial->groups[i].dialects >> dialect & 1) && trial->groups[i].output)
            return trial->groups[i].output;
    return trial->groups[0].output;
}

static nnpool_status choose_reference(struct trial *trial, const struct question *question,
                                      const struct variant *variant, nnpool_error *error) {
    if (!question->args.expected)
        trial->reference = output_of(trial, question->desc.dialect);
    else if (variant->keeps_last)
        return crop_expected(trial, &question->args, error);
    else if (nnpool_variant_fits(variant, question->args.expected_shape))
        trial->reference = question->args.expected;
    return NNPOOL_OK;
}

static double rounded_to(int dtype, double value) {
    _Alignas(double) char stored[sizeof(double)];
    store_real(stored, value, dtype);
    return load_real(stored, dtype);
}

/* Whether a sum within the contract's bound could round to `value`. */
static bool within_bound(const struct trial *trial, int64_t i, double value) {
    if (!trial->exact || !trial->magnitude || !__builtin_isfinite(trial->magnitude[i]))
        return false;
    const double bound = FLOAT_SUM_BOUND * trial->magnitude[i];
    return value >= rounded_to(trial->desc.dtype, trial->exact[i] - bound) &&
           value <= rounded_to(trial->desc.dtype, trial->exact[i] + bound);
}

static struct score score_of(const struct trial *trial, const void *output) {
    struct score score = {0};
    for (int64_t i = 0; i < trial->outputs; i++) {
        const double ours = value_at(output, i, trial->desc.dtype);
        const double theirs = value_at(trial->reference, i, trial->desc.dtype);
        const int nans = (__builtin_isnan(ours) != 0) + (__builtin_isnan(theirs) != 0);
        if (ours == theirs || nans == 2)
            continue;
        const double apart = nans ? __builtin_inf() : distance(ours, theirs);
        score.unequal++;
        score.beyond_bound += !within_bound(trial, i, theirs);
        score.with_nan += nans;
        score.largest = apart > score.largest ? apart : score.largest;
    }
    score.differing = trial->desc.flags & NNPOOL_ORDERED ? score.unequal : score.beyond_bound;
    return score;
}

static nnpool_status try_ordered(struct trial *trial, const struct question *question,
                                 nnpool_error *error) {
    nnpool_desc desc = trial->desc;
    desc.flags |= NNPOOL_ORDERED;
    const struct question on_any_kernel = {.args = question->args};
    void *output = NULL;
    TRY(pool(&output, trial, &desc, &on_any_kernel, error));
    trial->exact_if_ordered = score_of(trial, output).unequal == 0;
    free(output);
    return NNPOOL_OK;
}

static int by_nearness(const void *first, const void *second) {
    const struct group *a = first;
    const struct group *b = second;
    if (!a->output != !b->output)
        return a->output ? -1 : 1;
    const int order = is_nearer(&b->score, &a->score) - is_nearer(&a->score, &b->score);
    return order ? order : __builtin_ctzll(a->dialects) - __builtin_ctzll(b->dialects);
}

static nnpool_status score_groups(struct trial *trial, const struct question *question,
                                  nnpool_error *error) {
    if (question->args.expected && sums_floats(&trial->desc)) {
        TRY(nnpool_trial_find_exact(trial, question, error));
        TRY(pool_in_f64(&trial->magnitude, trial, question, true, error));
        if (trial->desc.dtype == NNPOOL_F32 && trial->desc.op == NNPOOL_AVG)
            TRY(try_ordered(trial, question, error));
    }
    for (struct group *group = trial->groups; group < trial->groups + trial->count; group++) {
        if (!group->output)
            continue;
        group->score = score_of(trial, group->output);
        if (group->score.differing == 0)
            trial->reference_dialects |= group->dialects;
    }
    return NNPOOL_OK;
}

nnpool_status nnpool_trial_run(struct trial *trial, const struct question *question,
                               const struct variant *variant, nnpool_error *error) {
    trial->desc = variant->desc;
    TRY(nnpool_output_shape(&trial->desc, trial->shape, error));
    trial->outputs = elements_in(trial->shape, trial->desc.rank);
    TRY(run_dialects(trial, question, error));
    TRY(choose_reference(trial, question, variant, error));
    if (trial->reference)
        TRY(score_groups(trial, question, error));
    qsort(trial->groups, (size_t)trial->count, sizeof *trial->groups, by_nearness);
    return NNPOOL_OK;
}

void nnpool_trial_free(const struct trial *trial) {
    for (int i = 0; i < trial->count; i++)
        free(trial->groups[i].output);
    free(trial->cropped);
    free(trial->exact);
    free(trial->magnitude);
}
