/* Runs one problem in every dialect, groups the outputs, and scores each against the reference. */
#include <stdlib.h>
#include <string.h>

#include "compare/parts.h"
#include "nnpool/text.h"

static bool sums_floats(const nnpool_desc *desc) {
    const int op = desc->op;
    return !is_integer(desc->dtype) && (op == NNPOOL_AVG || op == NNPOOL_RMS || op == NNPOOL_LP);
}

static size_t output_bytes(const struct trial *trial, int dtype) {
    return (size_t)trial->outputs * (size_t)dtype_bytes(dtype);
}

/* Indices follow the output in its block, from the next multiple of their size. */
static int64_t *indices_after(void *output, const struct trial *trial) {
    return (int64_t *)output + (output_bytes(trial, trial->desc.dtype) / sizeof(int64_t)) + 1;
}

/* Allocates `*output`, which is NULL after a failure. */
static nnpool_status pool(void **output, const struct trial *trial, const nnpool_desc *desc,
                          const struct question *question, nnpool_error *error) {
    const nnpool_compare_args *args = &question->args;
    const size_t index_bytes = compares_indices(desc) ? sizeof(int64_t) : 0;
    nnpool_plan plan;
    *output = NULL;
    TRY(nnpool_plan_init(&plan, desc, question->options, error));
    nnpool_buffers buffers = {
        .struct_size = sizeof buffers,
        .input = args->input,
        .input_bytes = args->input_bytes,
        .output =
            calloc((size_t)trial->outputs + 1, (size_t)dtype_bytes(desc->dtype) + index_bytes),
        .output_bytes = output_bytes(trial, desc->dtype),
        .indices = (int64_t *)args->indices,
        .indices_bytes = args->indices_bytes,
    };
    if (!buffers.output)
        return out_of_memory(error);
    if (index_bytes) {
        buffers.indices = indices_after(buffers.output, trial);
        buffers.indices_bytes = (size_t)trial->outputs * index_bytes;
    }
    const nnpool_status status = nnpool_run_threads(&plan, &buffers, args->threads, error);
    if (status == NNPOOL_OK)
        *output = buffers.output;
    else
        free(buffers.output);
    return status == NNPOOL_NO_MEMORY ? out_of_memory(error) : status;
}

static bool same_outcome(const struct trial *trial, const struct group *a, const struct group *b) {
    if (a->output && b->output)
        return memcmp(a->output, b->output, output_bytes(trial, trial->desc.dtype)) == 0 &&
               (!a->indices ||
                memcmp(a->indices, b->indices, (size_t)trial->outputs * sizeof(int64_t)) == 0);
    return !a->output && !b->output && strcmp(a->refusal.reason, b->refusal.reason) == 0;
}

static void join_group(struct trial *trial, struct group *newcomer) {
    if (newcomer->output && compares_indices(&trial->desc))
        newcomer->indices = indices_after(newcomer->output, trial);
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
    const bool all_alike =
        !is_integer(desc.dtype) && desc.op != NNPOOL_UNPOOL && !compares_indices(&desc);
    for (int i = 0; nnpool_name_at(NNPOOL_NAME_DIALECT, i, &desc.dialect); i++) {
        struct group group = {.dialects = (uint64_t)1 << desc.dialect};
        if (all_alike && i > 0)
            trial->groups[0].dialects |= group.dialects;
        else if (pool(&group.output, trial, &desc, question, &group.refusal) == NNPOOL_NO_MEMORY)
            return out_of_memory(error);
        else
            join_group(trial, &group);
    }
    /* The default dialect comes first, and accepts every problem that any other dialect accepts. */
    const nnpool_error *refusal = &trial->groups[0].refusal;
    return trial->groups[0].output
               ? NNPOOL_OK
               : refuse(error, refusal->status, refusal->field, refusal->index, refusal->reason);
}

nnpool_status nnpool_pool_in_f64(double **output, const struct trial *trial,
                                 const nnpool_desc *narrow, const struct question *question,
                                 enum taken taken, nnpool_error *error) {
    nnpool_desc desc = *narrow;
    const size_t count = (size_t)elements_in(desc.shape, desc.rank);
    double *wide = calloc(count + 1, sizeof *wide);
    if (!wide)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const double value = nnpool_value_at(question->args.input, (int64_t)i, desc.dtype);
        if (taken == TAKE_VALUES)
            wide[i] = value - desc.input_quant.zero_point;
        else if (taken == TAKE_MAGNITUDES || value < 0)
            wide[i] = __builtin_fabs(value);
    }
    if (taken != TAKE_VALUES || is_integer(desc.dtype)) {
        desc.flags &= ~(uint32_t)NNPOOL_HAS_CLAMP;
        desc.clamp_min = desc.clamp_max = 0;
        desc.activation = NNPOOL_ACTIVATION_NONE;
    }
    desc.flags &= ~(uint32_t)(NNPOOL_ORDERED | NNPOOL_INDICES | NNPOOL_HAS_INPUT_QUANT |
                              NNPOOL_HAS_OUTPUT_QUANT);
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
    return trial->exact ? NNPOOL_OK
                        : nnpool_pool_in_f64(&trial->exact, trial, &trial->desc, question,
                                             TAKE_VALUES, error);
}

/* Copies an expected tensor, if there is one, without what it has beyond the trial's shape. */
static nnpool_status crop(void **cropped, const void *expected, size_t element,
                          const struct trial *trial, const int64_t *expected_shape,
                          nnpool_error *error) {
    if (!expected)
        return NNPOOL_OK;
    char *to = *cropped = calloc((size_t)trial->outputs + 1, element);
    if (!to)
        return out_of_memory(error);
    for (int64_t i = 0; i < trial->outputs; i++, to += element) {
        int64_t rest = i;
        int64_t from = 0;
        int64_t step = 1;
        for (int axis = trial->desc.rank - 1; axis >= 0; axis--) {
            from += rest % trial->shape[axis] * step;
            rest /= trial->shape[axis];
            step *= expected_shape[axis];
        }
        memcpy(to, (const char *)expected + ((size_t)from * element), element);
    }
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
    const nnpool_compare_args *args = &question->args;
    const int64_t *indices = compares_indices(&trial->desc) ? args->indices : NULL;
    if (!expects(question)) {
        trial->reference = output_of(trial, question->desc.dialect);
    } else if (variant->keeps_last) {
        const size_t element = (size_t)dtype_bytes(trial->desc.dtype);
        TRY(crop(&trial->cropped, args->expected, element, trial, args->expected_shape, error));
        TRY(crop(&trial->cropped_indices, indices, sizeof *indices, trial, args->expected_shape,
                 error));
        trial->reference = trial->cropped;
        trial->reference_indices = trial->cropped_indices;
    } else if (nnpool_variant_fits(variant, args->expected_shape)) {
        trial->reference = args->expected;
        trial->reference_indices = indices;
    }
    return NNPOOL_OK;
}

/* Whether a sum within the contract's bound could round to `value`. */
static bool within_bound(const struct trial *trial, int64_t i, double value) {
    if (!trial->exact || !trial->magnitude || !__builtin_isfinite(trial->magnitude[i]))
        return false;
    const double bound = FLOAT_SUM_BOUND * trial->magnitude[i];
    return value >= nnpool_rounded_to(trial->desc.dtype, trial->exact[i] - bound) &&
           value <= nnpool_rounded_to(trial->desc.dtype, trial->exact[i] + bound);
}

/* Returns whether the value is wrong by the contract. */
static bool score_value(struct score *score, const struct trial *trial, const void *output,
                        int64_t i) {
    const double ours = nnpool_value_at(output, i, trial->desc.dtype);
    const double theirs = nnpool_value_at(trial->reference, i, trial->desc.dtype);
    if (is_same(ours, theirs))
        return false;
    const bool has_nan = __builtin_isnan(ours) || __builtin_isnan(theirs);
    const bool beyond_bound = !within_bound(trial, i, theirs);
    const double apart = has_nan ? __builtin_inf() : distance(ours, theirs);
    score->unequal++;
    score->beyond_bound += beyond_bound;
    score->with_nan += has_nan;
    score->largest = apart > score->largest ? apart : score->largest;
    return beyond_bound || (trial->desc.flags & NNPOOL_ORDERED);
}

static struct score score_of(const struct trial *trial, const void *output,
                             const int64_t *indices) {
    struct score score = {0};
    for (int64_t i = 0; i < trial->outputs; i++) {
        const bool wrong_value = trial->reference && score_value(&score, trial, output, i);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): both have indices, or neither
        const bool wrong_index = indices && indices[i] != trial->reference_indices[i];
        score.wrong_values += wrong_value;
        score.differing += wrong_value || wrong_index;
    }
    return score;
}

static nnpool_status try_ordered(struct trial *trial, const struct question *question,
                                 nnpool_error *error) {
    nnpool_desc desc = trial->desc;
    desc.flags |= NNPOOL_ORDERED;
    const struct question on_any_kernel = {.args = question->args};
    void *output = NULL;
    TRY(pool(&output, trial, &desc, &on_any_kernel, error));
    trial->exact_if_ordered = score_of(trial, output, NULL).unequal == 0;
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
        TRY(nnpool_pool_in_f64(&trial->magnitude, trial, &trial->desc, question, TAKE_MAGNITUDES,
                               error));
        if (trial->desc.dtype == NNPOOL_F32 && trial->desc.op == NNPOOL_AVG)
            TRY(try_ordered(trial, question, error));
    }
    for (struct group *group = trial->groups; group < trial->groups + trial->count; group++) {
        if (!group->output)
            continue;
        group->score = score_of(trial, group->output, group->indices);
        if (group->score.wrong_values == 0)
            trial->value_dialects |= group->dialects;
        if (group->score.differing == 0)
            trial->reference_dialects |= group->dialects;
    }
    return NNPOOL_OK;
}

nnpool_status nnpool_trial_run(struct trial *trial, const struct question *question,
                               const struct variant *variant, nnpool_error *error) {
    trial->desc = variant->desc;
    TRY(nnpool_output_shape(&trial->desc, trial->shape, error));
    TRY(nnpool_problem_init(&trial->problem, &trial->desc, error));
    trial->outputs = elements_in(trial->shape, trial->desc.rank);
    TRY(run_dialects(trial, question, error));
    TRY(choose_reference(trial, question, variant, error));
    if (is_scored(trial))
        TRY(score_groups(trial, question, error));
    qsort(trial->groups, (size_t)trial->count, sizeof *trial->groups, by_nearness);
    return NNPOOL_OK;
}

void nnpool_trial_free(const struct trial *trial) {
    for (int i = 0; i < trial->count; i++)
        free(trial->groups[i].output);
    free(trial->cropped);
    free(trial->cropped_indices);
    free(trial->exact);
    free(trial->magnitude);
}
