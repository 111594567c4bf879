#include "trial.h"

#include "draw.h"
#include "platform.h"

#include <string.h>

enum {
    CANARY = 0xA5,
    MARGIN = 64, /* Canary bytes on each side of a buffer, where no guard page is. */
    DRAWS_PER_PROBLEM = 1000,
};

/* Such a build refuses some valid problems. A test of its own checks which. */
#if defined(NNPOOL_OPS) || defined(NNPOOL_DTYPES) || defined(NNPOOL_DIALECTS)
#define LEAVES_THINGS_OUT true
#else
#define LEAVES_THINGS_OUT false
#endif

nnpool_status run_library(const trial *t, int32_t part, int32_t parts) {
    return parts == 1 ? nnpool_run(&t->plan, &t->buffers, NULL)
                      : nnpool_run_part(&t->plan, &t->buffers, part, parts, NULL);
}

/* ---- Planning ---- */

static size_t largest_buffer(void) { return platform_region_bytes() - (3 * (size_t)MARGIN); }

void sample_outputs(reference_problem *problem) {
    enum { SAMPLED_TAPS = 1 << 18 };
    int64_t taps = problem->output.elements;
    for (int i = 0; i < problem->axes; i++) {
        const reference_axis *axis = &problem->axis[i];
        taps *= axis->window < axis->input ? axis->window : axis->input;
    }
    problem->sample_one_in = (uint32_t)(taps / SAMPLED_TAPS);
}

/* The bound on taps keeps the reference's time in proportion to the machine. */
static bool fits(const trial *t) {
    const reference_problem *problem = &t->problem;
    return problem->input.bytes <= largest_buffer() && problem->output.bytes <= largest_buffer() &&
           problem->indices_bytes <= largest_buffer() &&
           (t->samples || reference_cost(problem) <= 2 * (int64_t)platform_region_bytes());
}

static bool unpools(const trial *t) { return t->desc.op == NNPOOL_UNPOOL; }

static bool same_geometry(const reference_problem *problem, const nnpool_geometry *geometry) {
    bool same = geometry->input_bytes == problem->input.bytes &&
                geometry->output_bytes == problem->output.bytes &&
                geometry->indices_bytes == problem->indices_bytes;
    for (int i = 0; i < problem->desc.rank; i++)
        same &= geometry->output_shape[i] == problem->output.shape[i];
    for (int i = 0; i < problem->axes && problem->desc.op != NNPOOL_UNPOOL; i++)
        same &= geometry->window[i] == problem->axis[i].window &&
                geometry->pad_before[i] == problem->axis[i].pad_before &&
                geometry->pad_after[i] == problem->axis[i].pad_after;
    return same;
}

static verdict resolve(trial *t) {
    nnpool_geometry geometry = {.struct_size = sizeof geometry};
    bool accepted = nnpool_resolve(&t->desc, &geometry, &t->error) == NNPOOL_OK;
    if (reference_resolve(&t->desc, &t->problem))
        return accepted ? WRONGLY_ACCEPTED : NOT_APPLICABLE;
    if (!accepted)
        return LEAVES_THINGS_OUT && t->error.status == NNPOOL_UNSUPPORTED ? NOT_APPLICABLE
                                                                          : WRONGLY_REFUSED;
    if (!same_geometry(&t->problem, &geometry))
        return WRONG_GEOMETRY;
    if (t->samples)
        sample_outputs(&t->problem);
    return fits(t) ? PASSED : NOT_APPLICABLE;
}

static verdict plan(trial *t) {
    t->options = (nnpool_options){
        .struct_size = sizeof t->options,
        .flags = NNPOOL_HAS_WORKSPACE_LIMIT,
        .workspace_limit = t->workspace_limit ? t->workspace_limit : largest_buffer(),
        .kernel = t->kernel,
    };
    if (one_in(&t->random, 6))
        t->options.workspace_limit >>= between(&t->random, 1, 20);
    nnpool_status status = nnpool_plan_init(&t->plan, &t->desc, &t->options, &t->error);
    if (status == NNPOOL_UNSUPPORTED && t->kernel)
        return NOT_APPLICABLE;
    if (status != NNPOOL_OK)
        return WRONGLY_REFUSED;
    return nnpool_plan_workspace(&t->plan) <= t->options.workspace_limit ? PASSED
                                                                         : WRONGLY_ACCEPTED;
}

/* ---- Buffers ---- */

typedef struct span {
    unsigned char *begin, *end;
} span;

static unsigned char *locate(trial *t, int region, size_t bytes, size_t alignment) {
    unsigned char *begin = platform_region(region);
    switch (t->placement) {
    case AT_START: return begin;
    case AT_END: return begin + platform_region_bytes() - bytes;
    default: return begin + MARGIN + (alignment * (size_t)between(&t->random, 1, 15));
    }
}

static span with_margins(int region, const void *buffer, size_t bytes) {
    unsigned char *base = platform_region(region);
    size_t before = (size_t)((const unsigned char *)buffer - base);
    size_t after = platform_region_bytes() - before - bytes;
    return (span){base + before - (before < MARGIN ? before : MARGIN),
                  base + before + bytes + (after < MARGIN ? after : MARGIN)};
}

static void paint(span area) { memset(area.begin, CANARY, (size_t)(area.end - area.begin)); }

static bool painted(span area) {
    for (const unsigned char *byte = area.begin; byte < area.end; byte++)
        if (*byte != CANARY)
            return false;
    return true;
}

static span output_area(const trial *t) {
    return with_margins(REGION_OUTPUT, t->buffers.output, t->buffers.output_bytes);
}

static span workspace_area(const trial *t) {
    return with_margins(REGION_WORKSPACE, t->buffers.workspace, t->buffers.workspace_bytes);
}

static span indices_area(const trial *t) {
    return with_margins(REGION_INDICES, t->buffers.indices, t->buffers.indices_bytes);
}

static size_t written_index_bytes(const trial *t) {
    return unpools(t) ? 0 : t->buffers.indices_bytes;
}

static uint32_t checksum_of(span area) {
    uint32_t sum = 0;
    for (const unsigned char *byte = area.begin; byte < area.end; byte++)
        sum = (sum * 33) + *byte;
    return sum;
}

static uint32_t input_checksum(const trial *t) {
    return checksum_of(with_margins(REGION_INPUT, t->buffers.input, t->buffers.input_bytes)) +
           (unpools(t) ? checksum_of(indices_area(t)) : 0);
}

/* The first placement of a trial draws the input, and the others move it. */
static void place_buffers(trial *t, placement where) {
    const reference_problem *problem = &t->problem;
    size_t workspace_bytes = nnpool_plan_workspace(&t->plan);
    t->placement = where;
    void *input = locate(t, REGION_INPUT, problem->input.bytes, problem->element_bytes);
    void *output = locate(t, REGION_OUTPUT, problem->output.bytes, problem->element_bytes);
    void *workspace = locate(t, REGION_WORKSPACE, workspace_bytes, 1);
    if (t->buffers.input)
        memmove(input, t->buffers.input, problem->input.bytes);
    else
        draw_input(&t->random, problem, input);
    void *indices = locate(t, REGION_INDICES, problem->indices_bytes, sizeof(int64_t));
    if (unpools(t) && t->buffers.indices)
        memmove(indices, t->buffers.indices, problem->indices_bytes);
    else if (unpools(t))
        draw_indices(&t->random, problem, indices);
    t->buffers = (nnpool_buffers){
        .struct_size = sizeof t->buffers,
        .input = input,
        .input_bytes = problem->input.bytes,
        .output = output,
        .output_bytes = problem->output.bytes,
        .workspace = workspace,
        .workspace_bytes = workspace_bytes,
        .indices = indices,
        .indices_bytes = problem->indices_bytes,
    };
    paint(output_area(t));
    if (!unpools(t))
        paint(indices_area(t));
}

/* ---- The output against the first result ---- */

typedef enum sweep { SPOIL, REPAINT } sweep;

/* A spoilt element has every bit wrong, so a missing write cannot pass for a right one. */
static int64_t sweep_row(sweep action, unsigned char *row, const unsigned char *right,
                         size_t bytes) {
    int64_t written = 0;
    for (size_t i = 0; i < bytes; i++) {
        unsigned char spoilt = (unsigned char)~right[i];
        written += row[i] != spoilt;
        row[i] = action == REPAINT ? CANARY : spoilt;
    }
    return written;
}

/* Visits the elements and their indices, and not the gaps. Returns how many bytes were no longer
 * spoilt. */
static int64_t sweep_output(const trial *t, sweep action) {
    const reference_problem *problem = &t->problem;
    bool dense = !(t->desc.flags & NNPOOL_HAS_OUTPUT_STRIDES);
    int64_t length = dense ? problem->output.elements : row_length(problem, &problem->output);
    int64_t written = sweep_row(action, (unsigned char *)t->buffers.indices,
                                platform_region(REGION_FIRST_INDICES), written_index_bytes(t));
    for (int64_t element = 0; element < problem->output.elements; element += length) {
        size_t at =
            (size_t)element_offset(problem, &problem->output, element) * problem->element_bytes;
        written += sweep_row(action, (unsigned char *)t->buffers.output + at,
                             platform_region(REGION_FIRST_RESULT) + at,
                             (size_t)length * problem->element_bytes);
    }
    return written;
}

/* ---- Runs ---- */

/* The workspace holds new garbage for each part: NaN, a huge float, or a code of either sign. */
static verdict run_part(trial *t, int32_t part) {
    static const unsigned char garbage[] = {0xFF, 0x7F, 0x80, 0xFE};
    span area = workspace_area(t);
    unsigned char *workspace = t->buffers.workspace;
    paint(area);
    memset(workspace, PICK(&t->random, garbage), t->buffers.workspace_bytes);
    if (t->subject(t, part, t->parts) != NNPOOL_OK)
        return WRONGLY_REFUSED;
    bool intact = painted((span){area.begin, workspace}) &&
                  painted((span){workspace + t->buffers.workspace_bytes, area.end});
    return intact ? PASSED : STRAY_WRITE;
}

static verdict run_parts_backwards(trial *t) {
    uint32_t checksum = input_checksum(t);
    for (int32_t part = t->parts - 1; part >= 0; part--) {
        verdict result = run_part(t, part);
        if (result != PASSED)
            return result;
    }
    return input_checksum(t) == checksum ? PASSED : STRAY_WRITE;
}

static verdict check_around_output(const trial *t) {
    sweep_output(t, REPAINT);
    bool intact = painted(output_area(t)) && (unpools(t) || painted(indices_area(t)));
    return intact ? PASSED : STRAY_WRITE;
}

static bool same_as_first(const trial *t) {
    const nnpool_buffers *b = &t->buffers;
    return memcmp(platform_region(REGION_FIRST_RESULT), b->output, b->output_bytes) == 0 &&
           memcmp(platform_region(REGION_FIRST_INDICES), b->indices, written_index_bytes(t)) == 0;
}

/* An unpool only moves elements, so it must give the reference's very bytes. */
static verdict check_unpooled(trial *t) {
    const reference_problem *problem = &t->problem;
    unsigned char *expected = platform_region(REGION_FIRST_RESULT);
    reference_unpool(problem, t->buffers.input, t->buffers.indices, expected);
    for (int64_t element = 0; element < problem->output.elements; element++) {
        int64_t offset = element_offset(problem, &problem->output, element);
        size_t at = (size_t)offset * problem->element_bytes;
        if (memcmp(expected + at, (char *)t->buffers.output + at, problem->element_bytes) == 0)
            continue;
        for (int i = t->desc.rank - 1; i >= 0; element /= problem->output.shape[i--])
            t->mismatch.index[i] = element % problem->output.shape[i];
        t->mismatch.expected = reference_load(t->desc.dtype, expected, offset);
        t->mismatch.actual = reference_load(t->desc.dtype, t->buffers.output, offset);
        return WRONG_VALUE;
    }
    return PASSED;
}

verdict check_pooled(trial *t) {
    const nnpool_buffers *b = &t->buffers;
    if (!reference_check(&t->problem, b->input, b->output, &t->mismatch))
        return WRONG_VALUE;
    if (b->indices_bytes &&
        !reference_check_indices(&t->problem, b->input, b->indices, &t->mismatch))
        return WRONG_INDEX;
    return PASSED;
}

static verdict run_against_reference(trial *t) {
    t->parts = 1;
    place_buffers(t, MISALIGNED);
    verdict result = run_parts_backwards(t);
    if (result == PASSED)
        result = unpools(t) ? check_unpooled(t) : check_pooled(t);
    if (result != PASSED)
        return result;
    memcpy(platform_region(REGION_FIRST_RESULT), t->buffers.output, t->buffers.output_bytes);
    memcpy(platform_region(REGION_FIRST_INDICES), t->buffers.indices, written_index_bytes(t));
    return check_around_output(t);
}

static verdict run_again(trial *t, placement where, int32_t parts) {
    t->parts = parts;
    place_buffers(t, where);
    sweep_output(t, SPOIL);
    verdict result = run_parts_backwards(t);
    if (result != PASSED)
        return result;
    return same_as_first(t) ? check_around_output(t) : BITS_DIFFER;
}

/* The same parts have just written every output, so any further write is to another's share. */
static verdict run_parts_alone(trial *t) {
    int64_t unclaimed = t->problem.output.elements * (int64_t)t->problem.element_bytes +
                        (int64_t)written_index_bytes(t);
    sweep_output(t, SPOIL);
    for (int32_t part = 0; part < t->parts; part++) {
        verdict result = run_part(t, part);
        if (result != PASSED)
            return result;
        unclaimed -= sweep_output(t, SPOIL);
    }
    return unclaimed == 0 ? PASSED : PARTS_OVERLAP;
}

static int32_t draw_parts(trial *t) {
    static const int32_t usual[] = {2, 3, 7, 16};
    if (t->problem.output.elements < 200 && one_in(&t->random, 3))
        return (int32_t)t->problem.output.elements + 2;
    return PICK(&t->random, usual);
}

static verdict judge(trial *t) {
    verdict result = resolve(t);
    if (result == PASSED)
        result = plan(t);
    if (result == PASSED)
        result = run_against_reference(t);
    if (result == PASSED)
        result = run_again(t, AT_START, 1);
    if (result == PASSED)
        result = run_again(t, AT_END, 1);
    if (result == PASSED) {
        placement where = between(&t->random, MISALIGNED, AT_END);
        result = run_again(t, where, draw_parts(t));
    }
    if (result == PASSED)
        result = run_parts_alone(t);
    return result == PASSED ? run_in_place(t) : result;
}

/* ---- Many trials ---- */

typedef struct series {
    trial *trial;
    int32_t wanted, passed;
} series;

static void run_series(void *argument) {
    series *s = argument;
    trial *t = s->trial;
    /* A rare kernel may wait several times the mean for its first problem. */
    enum { SPARE_PROBLEMS = 5 };
    int64_t draws = ((int64_t)s->wanted + SPARE_PROBLEMS) * DRAWS_PER_PROBLEM;
    for (; draws > 0 && s->passed < s->wanted; draws--) {
        *t = (trial){.seed = t->seed,
                     .kernel = t->kernel,
                     .subject = t->subject,
                     .draw_shape = t->draw_shape,
                     .samples = t->samples,
                     .workspace_limit = t->workspace_limit};
        t->random.state = t->seed;
        t->desc = draw_shaped_problem(&t->random, t->draw_shape ? t->draw_shape : draw_geometry);
        t->verdict = judge(t);
        if (trial_failed(t))
            return;
        s->passed += t->verdict == PASSED;
        t->seed = scramble(t->seed + 1); /* So that runs from seeds 1 and 2 share nothing. */
    }
}

int32_t run_trials(trial *t, int32_t count) {
    series s = {.trial = t, .wanted = count};
    if (!platform_survives(run_series, &s))
        t->verdict = FAULTED;
    return s.passed;
}
