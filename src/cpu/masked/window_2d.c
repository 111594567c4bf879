/* The kernel list's entry for microcontrollers, which hands a job to the loops as a layer. */
#include "base/switches.h"
#include "cpu/detect.h"
#include "cpu/kernel.h"
#include "cpu/masked/requantise.h"
#include "problem/float_chain.h"

/* Whether the divisor is the number of taps inside the input, in every window. */
static bool divides_by_taps(const struct problem *p) {
    if (p->divisor)
        return false;
    for (int i = 0; i < AXES && p->divisor_rule != NNPOOL_DIVIDE_INSIDE; i++)
        if (has_borders(&p->axis[i]))
            return false;
    return true;
}

ALWAYS_INLINE bool has(const struct problem *p, int op, int dtype) {
    return has_op(op) && has_dtype(dtype) && p->op == op && p->dtype == dtype;
}

static enum reduction reduction_of(const struct problem *p) {
    if (p->op == NNPOOL_MAX)
        return REDUCE_MAX;
    return p->finish.formula.tie == TIE_AWAY ? REDUCE_AWAY : REDUCE_EVEN;
}

ALWAYS_INLINE strip_function *code_loop(const struct problem *p, int dtype) {
    const struct formula formula = p->finish.formula;
    const ptrdiff_t taps = (ptrdiff_t)most_taps(p);
    if (has(p, NNPOOL_MAX, dtype))
        return p->finish.requantises ? NULL : integer_loop(REDUCE_MAX, dtype, taps);
    if (!has(p, NNPOOL_AVG, dtype) || !divides_by_taps(p))
        return NULL;
    const bool only_divides = formula.core == CORE_DIVIDE && !p->finish.requantises;
    if (only_divides && formula.tie == TIE_AWAY && formula.zero == ZERO_RAW)
        return integer_loop(REDUCE_AWAY, dtype, taps);
    if (only_divides && has_dialect(NNPOOL_DIALECT_DEFAULT) && formula.tie == TIE_EVEN &&
        formula.zero == ZERO_AFTER)
        return integer_loop(REDUCE_EVEN, dtype, taps);
    if (!HAS_REQUANTISING || formula.core == CORE_PER_TAP || formula.ratio == RATIO_EACH_AXIS)
        return NULL;
    return nnpool_mcu_requantise;
}

static strip_function *loop_for(const struct problem *p) {
#if NNPOOL_HAS_HELIUM_FLOAT
    if (has(p, NNPOOL_MAX, NNPOOL_F32))
        return nnpool_mcu_max_f32;
    if (has(p, NNPOOL_AVG, NNPOOL_F32) && !sums_in_order(p) && divides_by_taps(p) &&
        most_inside(&p->axis[HEIGHT]) + most_inside(&p->axis[WIDTH]) <= LONGEST_FLOAT_CHAIN)
        return nnpool_mcu_average_f32;
#endif
    return p->dtype == NNPOOL_S8 ? code_loop(p, NNPOOL_S8) : code_loop(p, NNPOOL_S16);
}

/* A schedule keeps the clamp's loop as its `careful_loop`, and the bounds among its constants. */
struct clamping {
    strip_function *clamp;
    union bound low, high;
};

static void set_clamp(struct clamping *clamping, const struct problem *p, strip_function *loop) {
    const struct finish *f = &p->finish;
    clamping->clamp = NULL;
#if NNPOOL_HAS_HELIUM_FLOAT
    if (has_dtype(NNPOOL_F32) && p->dtype == NNPOOL_F32) {
        clamping->low.real = (float)f->low;
        clamping->high.real = (float)f->high;
        if (clamping->low.real != -__builtin_inff() || clamping->high.real != __builtin_inff())
            clamping->clamp = nnpool_mcu_clamp_f32;
        return;
    }
#endif
    clamping->low.code = f->low_code;
    clamping->high.code = f->high_code;
    const bool clamps_itself = HAS_REQUANTISING && loop == nnpool_mcu_requantise;
    if (!clamps_itself && needs_clamp(f->low_code, f->high_code, p->dtype))
        clamping->clamp = clamp_loop(has_dtype(NNPOOL_S16) ? p->dtype : NNPOOL_S8);
}

static bool is_slide(const struct axis *a) { return a->dilation == 1 && !a->uneven; }

/* Whether an output in place can only land on input of its own channel. */
static bool keeps_channels(const struct problem *p) {
    const struct axis *h = &p->axis[HEIGHT];
    const struct axis *w = &p->axis[WIDTH];
    const ptrdiff_t pitch = greater(w->out_step, p->pixel_bytes);
    const ptrdiff_t steps[] = {p->batch.in_step, p->batch.out_step, h->in_step,
                               h->out_step,      w->in_step,        w->out_step};
    for (size_t i = 0; i < COUNT_OF(steps) && p->channels > 1; i++)
        if (steps[i] % pitch)
            return false;
    return true;
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const bool flat = p->axis[DEPTH].in == 1 && p->axis[DEPTH].out == 1;
    if (!flat || !is_slide(&p->axis[HEIGHT]) || !is_slide(&p->axis[WIDTH]) || p->indices_bytes)
        return UNABLE;
    strip_function *loop = loop_for(p);
    if (!loop || (request->in_place && !keeps_channels(p)))
        return UNABLE;
    struct clamping clamping;
    set_clamp(&clamping, p, loop);
    schedule->loop = (loop_function *)loop;
    schedule->careful_loop = (loop_function *)clamping.clamp;
    schedule->constants.low = clamping.low.code;
    schedule->constants.high = clamping.high.code;
    schedule->kind = (int16_t)reduction_of(p);
    if (HAS_REQUANTISING && loop == nnpool_mcu_requantise)
        nnpool_mcu_plan_requantising(schedule, p);
    return 0;
}

ALWAYS_INLINE struct slide slide_over(const struct axis *a) {
    return (struct slide){a->in,         a->out,     a->window,  a->stride,
                          a->pad_before, a->in_step, a->out_step};
}

/* Keeps only `outputs`, and returns the offset of the first. */
static ptrdiff_t narrow_slide(struct slide *s, struct range outputs) {
    s->out = length(outputs);
    s->pad -= outputs.begin * s->stride;
    return outputs.begin * s->out_step;
}

static NEVER_INLINE void pool_region(const struct job *job, struct layer *layer) {
    const struct region *r = &job->region;
    const ptrdiff_t corner =
        narrow_slide(&layer->height, r->axis[HEIGHT]) + narrow_slide(&layer->width, r->axis[WIDTH]);
    layer->bytes = length(r->bytes);
    for (ptrdiff_t image = r->batch.begin; image < r->batch.end; image++)
        for (ptrdiff_t plane = r->planes.begin; plane < r->planes.end; plane++) {
            const struct place at = plane_at(job, image, plane);
            nnpool_mcu_pool(layer, job->in + at.in, job->out + at.out + corner);
        }
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    const struct schedule *schedule = job->schedule;
    struct job_layer both = {{.height = slide_over(&p->axis[HEIGHT]),
                              .width = slide_over(&p->axis[WIDTH]),
                              .bytes = p->pixel_bytes,
                              .pool = (strip_function *)schedule->loop,
                              .clamp = (strip_function *)schedule->careful_loop,
                              .low = {schedule->constants.low},
                              .high = {schedule->constants.high},
                              .zero_point = p->finish.in.zero_point,
                              .reduction = (enum reduction)schedule->kind},
                             job};
    if (job->is_whole && p->batch.count == 1 && p->planes.count == 1)
        nnpool_mcu_pool(&both.layer, job->in, job->out);
    else
        pool_region(job, &both.layer);
}

extern const struct kernel nnpool_window_2d;
const struct kernel nnpool_window_2d = {
#if NNPOOL_HAS_HELIUM
    .name = "helium-window_2d",
    .isa = NNPOOL_ISA_HELIUM,
#elif NNPOOL_HAS_DSP
    .name = "dsp-window_2d",
    .isa = NNPOOL_ISA_DSP,
#else
    .name = "plain-window_2d",
    .isa = NNPOOL_ISA_PORTABLE,
#endif
    .family = FAMILY_WINDOW_2D,
    .in_place = true,
    .plan = plan,
    .pool = pool};
