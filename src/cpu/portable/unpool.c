/* Max-unpool: fill the output with real zeros, then scatter the input. */
#include "base/element.h"
#include "cpu/portable/portable.h"

/* A tensor as nested loops, outermost first, over one side's sizes and steps. */
enum { LOOPS = AXES + 3, FIRST_AXIS = 2, CHANNEL = LOOPS - 1 };

struct nest {
    struct run loop[LOOPS];
};

static struct nest nest_of(const struct problem *p, bool output) {
    struct nest nest = {{{p->batch.count, output ? p->batch.out_step : p->batch.in_step},
                         {p->planes.count, output ? p->planes.out_step : p->planes.in_step}}};
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &p->axis[i];
        nest.loop[FIRST_AXIS + i] =
            output ? (struct run){a->out, a->out_step} : (struct run){a->in, a->in_step};
    }
    nest.loop[CHANNEL] = (struct run){p->channels, dtype_bytes(p->dtype)};
    return nest;
}

static int64_t elements_in(const struct nest *nest, int first, int last) {
    int64_t elements = 1;
    for (int i = first; i <= last; i++)
        elements *= nest->loop[i].count;
    return elements;
}

/* The number of elements that follow each other without a gap. */
static ptrdiff_t dense_run(const struct nest *nest) {
    ptrdiff_t elements = 1;
    for (int i = CHANNEL; i >= 0; i--) {
        if (nest->loop[i].count > 1 && nest->loop[i].step != elements * nest->loop[CHANNEL].step)
            break;
        elements *= nest->loop[i].count;
    }
    return elements;
}

static ptrdiff_t offset_of(const struct nest *nest, int64_t element) {
    ptrdiff_t offset = 0;
    for (int i = CHANNEL; element; element /= nest->loop[i--].count)
        offset += (ptrdiff_t)(element % nest->loop[i].count) * nest->loop[i].step;
    return offset;
}

static void fill_with_zeros(const struct job *job, const struct nest *out) {
    const struct problem *p = job->problem;
    const ptrdiff_t size = dtype_bytes(p->dtype);
    const int32_t zero = p->finish.out.zero_point;
    const ptrdiff_t run = dense_run(out);
    for (int64_t first = 0; first < elements_in(out, 0, CHANNEL); first += run) {
        char *to = job->out + offset_of(out, first);
        if (size == 1 || !zero)
            fill_bytes(to, zero, (size_t)(run * size));
        for (ptrdiff_t i = 0; size > 1 && zero && i < run; i++)
            store_code(to + (i * size), zero, NNPOOL_U16);
    }
}

ALWAYS_INLINE void scatter(const struct job *job, const struct nest *in, const struct nest *out,
                           ptrdiff_t size) {
    const struct problem *p = job->problem;
    const int64_t inputs = elements_in(in, 0, CHANNEL);
    const int64_t plane_inputs = elements_in(in, FIRST_AXIS, CHANNEL);
    const int64_t plane_outputs = elements_in(out, FIRST_AXIS, CHANNEL);
    const bool dense_in = dense_run(in) == inputs;
    const bool dense_out = dense_run(out) == elements_in(out, 0, CHANNEL);
    const ptrdiff_t channels = p->indexes_planes ? p->channels : 1;
    for (int64_t i = 0, base = 0; i < inputs; base += p->indexes_planes ? plane_outputs : 0)
        for (int64_t end = i + plane_inputs, c = 0; i < end;
             i++, c = c + 1 == channels ? 0 : c + 1) {
            const int64_t element = base + (job->indices[i] * channels) + c;
            copy_bytes(job->out + (dense_out ? (ptrdiff_t)element * size : offset_of(out, element)),
                       job->in + (dense_in ? (ptrdiff_t)i * size : offset_of(in, i)), (size_t)size);
        }
}

void nnpool_unpool(const struct job *job) {
    const struct nest in = nest_of(job->problem, false);
    const struct nest out = nest_of(job->problem, true);
    fill_with_zeros(job, &out);
    switch (dtype_bytes(job->problem->dtype)) {
    case 1: scatter(job, &in, &out, 1); break;
    case 2: scatter(job, &in, &out, 2); break;
    case 4: scatter(job, &in, &out, 4); break;
    default: scatter(job, &in, &out, 8); break;
    }
}
