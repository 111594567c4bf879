#include "every_formula.h"

#include "problem/defined_formulas.h"
#undef COUNT_OF /* The tests have their own. */

#include "draw.h"
#include "platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TAPS = 1 << 14, DRAWS_PER_PROBLEM = 50000, CANARY = 0xA5 };
enum { COMBINATIONS = CORE_COUNT * TIE_COUNT * ZERO_COUNT * RATIO_COUNT * THEN_COUNT };

/* ---- The formula that every plan gets ---- */

static struct formula forced;
static long look_ups;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets the name. */
struct formula __wrap_nnpool_formula(const nnpool_desc *desc, const struct problem *problem);
struct formula __wrap_nnpool_formula(const nnpool_desc *desc, const struct problem *problem) {
    (void)desc, (void)problem;
    look_ups++;
    return forced;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static uint8_t next_digit(int *number, int base) {
    const int digit = *number % base;
    *number /= base;
    return (uint8_t)digit;
}

static struct formula combination(int number) {
    struct formula f;
    f.core = next_digit(&number, CORE_COUNT);
    f.tie = next_digit(&number, TIE_COUNT);
    f.zero = next_digit(&number, ZERO_COUNT);
    f.ratio = next_digit(&number, RATIO_COUNT);
    f.then = next_digit(&number, THEN_COUNT);
    return f;
}

static struct demands demands_of(const nnpool_desc *desc) {
    return (struct demands){desc->output_quant.zero_point != desc->input_quant.zero_point,
                            desc->output_quant.scale != desc->input_quant.scale,
                            reference_bytes(desc->dtype) == 2};
}

/* Gives up as much of the requantisation as the formula cannot do. Returns false if no dialect
 * could have this formula for the problem: see nnpool_formula(). */
static bool force(struct formula formula, nnpool_desc *desc) {
    forced = formula;
    if (formula_fault(formula, demands_of(desc)))
        desc->output_quant.scale = desc->input_quant.scale;
    if (formula_fault(formula, demands_of(desc)))
        desc->output_quant = desc->input_quant;
    const struct demands demands = demands_of(desc);
    if (formula_fault(formula, demands))
        return false;
    return formula.then == THEN_NOTHING ? desc->op == NNPOOL_AVG
                                        : demands.new_scale || demands.new_zero_point;
}

/* The formulas that are defined for some problem. */
static struct formula defined[COMBINATIONS];
static int defined_count;

static void list_defined_formulas(void) {
    defined_count = 0;
    for (int i = 0; i < COMBINATIONS; i++)
        if (!formula_fault(combination(i), (struct demands){0}))
            defined[defined_count++] = combination(i);
}

/* ---- Problems ---- */

static void draw_integer_shape(rng *random, nnpool_desc *desc) {
    static const int32_t dtypes[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_S16, NNPOOL_S8, NNPOOL_U8};
    *desc = (nnpool_desc){.struct_size = sizeof *desc, .layout = desc->layout};
    desc->dtype = PICK(random, dtypes);
    desc->op = one_in(random, 8) ? NNPOOL_MAX : NNPOOL_AVG;
    draw_geometry(random, desc);
}

static bool draw_small_problem(rng *random, reference_problem *problem) {
    const nnpool_desc desc = draw_shaped_problem(random, draw_integer_shape);
    if (reference_resolve(&desc, problem))
        return false;
    problem->desc.flags |= NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT;
    return problem->output.bytes && reference_cost(problem) <= MOST_TAPS &&
           problem->input.bytes <= platform_region_bytes() &&
           problem->output.bytes <= platform_region_bytes();
}

/* ---- Comparing ---- */

bool try_cpu_kernel(const char *kernel, const nnpool_desc *desc, const nnpool_buffers *buffers) {
    const nnpool_options options = {.struct_size = sizeof options,
                                    .flags = NNPOOL_HAS_WORKSPACE_LIMIT,
                                    .workspace_limit = platform_region_bytes(),
                                    .kernel = kernel};
    nnpool_plan plan;
    if (nnpool_plan_init(&plan, desc, &options, NULL) != NNPOOL_OK)
        return false;
    if (buffers && nnpool_run(&plan, buffers, NULL) != NNPOOL_OK) {
        printf("FAILED %s: its run was refused\n", kernel);
        exit(EXIT_FAILURE);
    }
    return true;
}

static nnpool_buffers buffers_into(int region, const reference_problem *problem) {
    return (nnpool_buffers){
        .struct_size = sizeof(nnpool_buffers),
        .input = platform_region(REGION_INPUT),
        .input_bytes = problem->input.bytes,
        .output = memset(platform_region(region), CANARY, problem->output.bytes),
        .output_bytes = problem->output.bytes,
        .workspace = platform_region(REGION_WORKSPACE),
        .workspace_bytes = platform_region_bytes(),
    };
}

static void report(const char *kernel, const nnpool_desc *desc, const char *actual,
                   const char *expected) {
    int64_t at = 0;
    while (reference_load(desc->dtype, actual, at) == reference_load(desc->dtype, expected, at))
        at++;
    printf("FAILED %s: output %ld is %ld, but %ld by the scalar finish\n", kernel, (long)at,
           (long)reference_load(desc->dtype, actual, at),
           (long)reference_load(desc->dtype, expected, at));
    printf("  formula, as formula.h counts: core %d, tie %d, zero %d, ratio %d, then %d\n",
           forced.core, forced.tie, forced.zero, forced.ratio, forced.then);
    printf("  problem: ");
    platform_print_problem(desc);
}

typedef struct series {
    const char *kernel;
    try_kernel *pool;
    bool met[COMBINATIONS];
} series;

static bool passes_problem(series *s, const reference_problem *problem) {
    for (int i = 0; i < defined_count; i++) {
        nnpool_desc desc = problem->desc;
        const nnpool_buffers actual = buffers_into(REGION_OUTPUT, problem);
        if (!force(defined[i], &desc) || !s->pool(s->kernel, &desc, &actual))
            continue;
        s->met[i] = true;
        const nnpool_buffers expected = buffers_into(REGION_FIRST_RESULT, problem);
        try_cpu_kernel("portable", &desc, &expected);
        if (memcmp(actual.output, expected.output, problem->output.bytes) != 0) {
            report(s->kernel, &desc, actual.output, expected.output);
            return false;
        }
    }
    return true;
}

/* Asks about one formula only, as most problems are not for this kernel at all. */
static bool is_taken(const series *s, rng *random, nnpool_desc desc) {
    return force(defined[between(random, 0, defined_count - 1)], &desc) &&
           s->pool(s->kernel, &desc, NULL);
}

static bool draw_taken_problem(const series *s, rng *random, reference_problem *problem) {
    for (int draws = 0; draws < DRAWS_PER_PROBLEM; draws++)
        if (draw_small_problem(random, problem) && is_taken(s, random, problem->desc))
            return true;
    return false;
}

outcome try_every_formula(const char *kernel, try_kernel *pool, int count) {
    static series s;
    s = (series){.kernel = kernel, .pool = pool};
    list_defined_formulas();
    rng random = {1};
    reference_problem problem;
    int passed = 0;
    for (; passed < count && draw_taken_problem(&s, &random, &problem); passed++) {
        draw_input(&random, &problem, platform_region(REGION_INPUT));
        if (!passes_problem(&s, &problem))
            return FAILS;
    }
    if (!passed) {
        printf("skipped %s: it takes no integer problem\n", kernel);
        return TAKES_NONE;
    }
    if (!look_ups || passed < count) {
        printf("FAILED %s: %s\n", kernel,
               look_ups ? "too few of the problems drawn apply to it"
                        : "the linker left the dialect table in place");
        return FAILS;
    }
    int met = 0;
    for (int i = 0; i < defined_count; i++)
        met += s.met[i];
    printf("passed %s: %d problems, in %d of the %d formulas\n", kernel, passed, met,
           defined_count);
    return PASSES;
}
