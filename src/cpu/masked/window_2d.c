/* The kernel list's entry for Cortex-M, which hands a job to the loops as a layer. */
#include "base/switches.h"
#include "cpu/detect.h"
#include "cpu/kernel.h"
#include "cpu/masked/layer.h"
#include "problem/float_chain.h"

#if NNPOOL_HAS_DSP || NNPOOL_HAS_HELIUM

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
    if (p->finish.requantises)
        return NULL;
    if (has(p, NNPOOL_MAX, dtype))
        return integer_loop(REDUCE_MAX, dtype, taps);
    if (!has(p, NNPOOL_AVG, dtype) || formula.core != CORE_DIVIDE || !divides_by_taps(p))
        return NULL;
    if (formula.tie == TIE_AWAY && formula.zero == ZERO_RAW)
        return integer_loop(REDUCE_AWAY, dtype, taps);
    if (has_dialect(NNPOOL_DIALECT_DEFAULT) && formula.tie == TIE_EVEN &&
        formula.zero == ZERO_AFTER)
        return integer_loop(REDUCE_EVEN, dtype, taps);
    return NULL;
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

static void set_clamp(struct layer *layer, const struct problem *p) {
    const struct finish *f = &p->finish;
#if NNPOOL_HAS_HELIUM_FLOAT
    if (has_dtype(NNPOOL_F32) && p->dtype == NNPOOL_F32) {
        layer->low.real = (float)f->low;
        layer->high.real = (float)f->high;
        if (layer->low.real != -__builtin_inff() || layer->high.real != __builtin_inff())
            layer->clamp = nnpool_mcu_clamp_f32;
        return;
    }
#endif
    layer->low.code = f->low_code;
    layer->high.code = f->high_code;
    if (needs_clamp(f->low_code, f->high_code, p->dtype))
        layer->clamp = clamp_loop(p->dtype);
}

static bool is_slide(const struct axis *a) { return a->dilation == 1 && !a->uneven; }

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    (void)request;
    const bool flat = p->axis[DEPTH].in == 1 && p->axis[DEPTH].out == 1;
    if (!flat || !is_slide(&p->axis[HEIGHT]) || !is_slide(&p->axis[WIDTH]) || p->indices_bytes)
        return UNABLE;
    schedule->loop = (loop_function *)loop_for(p);
    schedule->kind = (int16_t)reduction_of(p);
    return schedule->loop ? 0 : UNABLE;
}

static struct slide slide_over(const struct axis *a, struct range outputs) {
    return (struct slide){
        a->in,      length(outputs), a->window, a->stride, -window_start(a, outputs.begin),
        a->in_step, a->out_step};
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    const struct region *r = &job->region;
    struct layer layer = {.height = slide_over(&p->axis[HEIGHT], r->axis[HEIGHT]),
                          .width = slide_over(&p->axis[WIDTH], r->axis[WIDTH]),
                          .bytes = length(r->bytes),
                          .pool = (strip_function *)job->schedule->loop,
                          .reduction = (enum reduction)job->schedule->kind,
                          .zero_point = p->finish.in.zero_point};
    set_clamp(&layer, p);
    const ptrdiff_t corner = (r->axis[HEIGHT].begin * layer.height.out_step) +
                             (r->axis[WIDTH].begin * layer.width.out_step);
    for (ptrdiff_t image = r->batch.begin; image < r->batch.end; image++)
        for (ptrdiff_t plane = r->planes.begin; plane < r->planes.end; plane++) {
            const struct place at = plane_at(job, image, plane);
            nnpool_mcu_pool(&layer, job->in + at.in, job->out + at.out + corner);
        }
}

extern const struct kernel nnpool_window_2d;
const struct kernel nnpool_window_2d = {
    .name = NNPOOL_HAS_HELIUM ? "helium-window_2d" : "dsp-window_2d",
    .isa = NNPOOL_HAS_HELIUM ? NNPOOL_ISA_HELIUM : NNPOOL_ISA_DSP,
    .family = FAMILY_WINDOW_2D,
    .in_place = true,
    .plan = plan,
    .pool = pool};

#endif
