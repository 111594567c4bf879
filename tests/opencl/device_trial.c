#include "device_trial.h"

#include "draw_for_device.h"
#include "platform.h"

#include <string.h>

enum { CANARY = 0xA5 };

bool runs_on_opencl(const nnpool_desc *desc) {
    return desc->dtype != NNPOOL_F64 && desc->dtype != NNPOOL_U16 && desc->dtype != NNPOOL_BF16 &&
           desc->dtype != NNPOOL_S32 && desc->dtype != NNPOOL_S64 && desc->op != NNPOOL_LP &&
           desc->op != NNPOOL_UNPOOL;
}

static bool is_extreme_scale(float scale) {
    return scale != 0 && (scale <= 0x1p-30F || scale >= 0x1p30F);
}

bool may_refuse(nnpool_opencl *opencl, const nnpool_desc *desc, const nnpool_error *error) {
    const struct device_traits *device = nnpool_opencl_traits(opencl);
    const bool needs_subnormals = desc->flags & NNPOOL_ORDERED ||
                                  is_extreme_scale(desc->input_quant.scale) ||
                                  is_extreme_scale(desc->output_quant.scale);
    if (strstr(error->reason, "subnormal halves"))
        return !device->exact_halves && desc->dtype == NNPOOL_F16;
    if (strstr(error->reason, "subnormals"))
        return !device->keeps_subnormals && needs_subnormals;
    const bool only_compares = (desc->op == NNPOOL_MAX || desc->op == NNPOOL_MIN) &&
                               !(desc->flags & NNPOOL_HAS_OUTPUT_QUANT);
    if (strstr(error->reason, "rounding to nearest"))
        return !device->ieee_floats && (!only_compares || desc->dtype == NNPOOL_F16);
    if (strstr(error->reason, "64-bit integers"))
        return !device->long_integers && (!only_compares || desc->flags & NNPOOL_INDICES);
    return false;
}

static bool is_wanted(const trial_rules *rules, const trial *t, bool is_misaligned) {
    const reference_problem *problem = &t->problem;
    size_t most = platform_region_bytes();
    if (problem->input.bytes > most || problem->output.bytes > most ||
        problem->indices_bytes > most || reference_cost(problem) > rules->most_taps)
        return false;
    return !rules->cover ||
           cover_admits(rules->cover, rules->device.opencl, &t->desc, &t->options, is_misaligned);
}

/* ---- Buffers ---- */

/* Outputs start wrong in every bit, so a missing write cannot pass for a right one. */
static void prepare_buffers(trial *t) {
    const reference_problem *problem = &t->problem;
    unsigned char *output = memset(platform_region(REGION_OUTPUT), CANARY, problem->output.bytes);
    draw_input(&t->random, problem, platform_region(REGION_INPUT));
    reference_pool(problem, platform_region(REGION_INPUT), output);
    for (size_t i = 0; i < problem->output.bytes; i++)
        output[i] = (unsigned char)~output[i];
    memcpy(platform_region(REGION_FIRST_RESULT), output, problem->output.bytes);
    t->buffers = (nnpool_buffers){
        .struct_size = sizeof t->buffers,
        .input = platform_region(REGION_INPUT),
        .input_bytes = problem->input.bytes,
        .output = output,
        .output_bytes = problem->output.bytes,
        .indices = memset(platform_region(REGION_INDICES), -1, problem->indices_bytes),
        .indices_bytes = problem->indices_bytes,
    };
}

static verdict run(const trial_rules *rules, trial *t, nnpool_opencl_plan *plan,
                   bool is_misaligned) {
    prepare_buffers(t);
    verdict result = run_fenced(&rules->device, plan, t->desc.dtype, &t->buffers, is_misaligned,
                                &t->random, &t->error);
    if (result == PASSED)
        result = check_pooled(t);
    if (result == PASSED && !wrote_only_outputs(&t->problem, platform_region(REGION_FIRST_RESULT),
                                                t->buffers.output, t->buffers.output_bytes))
        return STRAY_WRITE;
    return result;
}

/* ---- Plans ---- */

static nnpool_status make_plan(const trial_rules *rules, trial *t, nnpool_opencl_plan **plan) {
    return nnpool_opencl_plan_create(plan, rules->device.opencl, &t->desc, &t->options, &t->error);
}

static verdict expect_refusal(const trial_rules *rules, trial *t, bool valid) {
    nnpool_opencl_plan *plan = NULL;
    nnpool_status status = make_plan(rules, t, &plan);
    nnpool_opencl_plan_destroy(plan);
    bool right = valid ? status == NNPOOL_UNSUPPORTED : status != NNPOOL_OK;
    return right && *t->error.reason ? NOT_APPLICABLE : WRONGLY_ACCEPTED;
}

verdict try_on_device(const trial_rules *rules, trial *t) {
    t->random.state = t->seed;
    t->desc = draw_shaped_problem(&t->random, draw_device_geometry);
    const bool is_misaligned = one_in(&t->random, 2);
    t->options = (nnpool_options){.struct_size = sizeof t->options, .kernel = t->kernel};
    if (one_in(&t->random, 8))
        t->options.flags = NNPOOL_HAS_WORKSPACE_LIMIT;
    bool valid = !reference_resolve(&t->desc, &t->problem);
    if (!valid || !runs_on_opencl(&t->desc))
        return expect_refusal(rules, t, valid);
    if (!is_wanted(rules, t, is_misaligned))
        return NOT_APPLICABLE;

    nnpool_opencl_plan *plan = NULL;
    nnpool_status status = make_plan(rules, t, &plan);
    if (status != NNPOOL_OK) {
        const bool is_excused = t->kernel || may_refuse(rules->device.opencl, &t->desc, &t->error);
        return status == NNPOOL_UNSUPPORTED && is_excused ? NOT_APPLICABLE : WRONGLY_REFUSED;
    }
    bool over_limit = t->options.flags && nnpool_opencl_plan_workspace(plan) > 0;
    verdict result = over_limit ? WRONGLY_ACCEPTED : run(rules, t, plan, is_misaligned);
    nnpool_opencl_plan_destroy(plan);
    return result;
}
