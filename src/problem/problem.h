/* A checked problem, in the one form that kernels see: [batch, planes, D, H, W, channels].
 * Channels-last tensors have one plane, channels-first tensors one channel. */
#ifndef NNPOOL_PROBLEM_H
#define NNPOOL_PROBLEM_H

#include "base/dtype.h"
#include "base/switches.h"
#include "problem/axis.h"
#include "problem/built_steps.h"
#include "problem/finish.h"

enum { DEPTH, HEIGHT, WIDTH, AXES };

/* Something that repeats. All steps in the library are in bytes. */
struct loop {
    ptrdiff_t count, in_step, out_step;
};

struct problem {
    uint8_t op, dtype, divisor_rule;
    int32_t divisor;
    struct loop batch, planes;
    struct axis axis[AXES]; /* Missing outer axes have size 1. */
    ptrdiff_t channels;
    ptrdiff_t pixel_bytes;         /* channels * element size */
    ptrdiff_t in_bytes, out_bytes; /* From the first element to the end of the last. */
    ptrdiff_t indices_bytes;       /* 0 if there are none. */
    bool indexes_planes;
    bool is_tile; /* Indices are laid out like the output, and not densely. */
    bool ordered;
    bool in_place_safe;   /* See in_place.h. */
    double p;             /* The order of a norm: 2 for rms. */
    ptrdiff_t tail_start; /* The first channel that rounds differently, or 0: see tail.h. */
    struct finish finish;
};

/* The most elements in a tensor or taps in a divisor, so that any 16-bit sum fits 64 bits. */
#define MAX_ELEMENTS ((int64_t)1 << 46)
/* The most taps in a window of s32, so that its sum fits 64 bits. */
#define MOST_S32_TAPS ((int64_t)1 << 31)

/* Checks a caller's descriptor of any release, and leaves it in this release's form in `ours`. */
nnpool_status nnpool_read_problem(struct problem *problem, nnpool_desc *ours,
                                  const nnpool_desc *desc, nnpool_error *error);

/* As nnpool_read_problem(), for a descriptor that is in this release's form already. Call it under
 * the default float modes. */
nnpool_status nnpool_problem_init(struct problem *problem, const nnpool_desc *desc,
                                  nnpool_error *error);

static inline bool is_extremum(int op) { return op == NNPOOL_MAX || op == NNPOOL_MIN; }

static inline bool is_unpool(int op) { return has_op(NNPOOL_UNPOOL) && op == NNPOOL_UNPOOL; }

static inline bool has_tail(const struct problem *p) {
    return has_zero(ZERO_IN_OFFSET) && p->tail_start;
}

/* Whether an average is a float32 sum in row-major order. */
static inline bool sums_in_order(const struct problem *p) {
    return p->ordered || p->finish.formula.core == CORE_PER_TAP;
}

/* Whether the taps must be taken in row-major order. */
static inline bool depends_on_order(const struct problem *p) {
    return p->indices_bytes || sums_in_order(p);
}

/* Whether the pixels of a row touch, in the input and in the output. */
static inline bool has_dense_rows(const struct problem *p) {
    return p->axis[WIDTH].in_step == p->pixel_bytes && p->axis[WIDTH].out_step == p->pixel_bytes;
}

/* Whether the input has no gaps within a plane. */
static inline bool has_dense_planes(const struct problem *p) {
    ptrdiff_t bytes = p->pixel_bytes;
    for (int i = WIDTH; i >= DEPTH; bytes *= p->axis[i--].in)
        if (p->axis[i].in > 1 && p->axis[i].in_step != bytes)
            return false;
    return true;
}

/* Whether each plane follows the rows of the one before it, in the input and in the output. */
static inline bool planes_touch(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    return p->planes.in_step == height->in * height->in_step &&
           p->planes.out_step == height->out * height->out_step;
}

static inline bool has_one_window(const struct problem *p) {
    return p->axis[DEPTH].out == 1 && p->axis[HEIGHT].out == 1 && p->axis[WIDTH].out == 1;
}

static inline bool is_global(const struct problem *p) {
    return is_whole(&p->axis[DEPTH]) && is_whole(&p->axis[HEIGHT]) && is_whole(&p->axis[WIDTH]);
}

/* A bound on the taps that one window has inside the input. */
static inline int64_t most_taps(const struct problem *p) {
    return (int64_t)most_inside(&p->axis[DEPTH]) * most_inside(&p->axis[HEIGHT]) *
           most_inside(&p->axis[WIDTH]);
}

/* What one axis contributes to the divisor of output `o`, which has `inside` taps there. */
static inline ptrdiff_t counted_taps(const struct problem *p, int axis, ptrdiff_t o,
                                     ptrdiff_t inside) {
    switch (p->divisor_rule) {
    case NNPOOL_DIVIDE_PADDED: return padded_taps(&p->axis[axis], o);
    case NNPOOL_DIVIDE_WINDOW: return p->axis[axis].window;
    default: return inside;
    }
}

/* The taps of one output along one axis, and how many outputs from there on have the same
 * counts. */
struct span {
    ptrdiff_t first; /* The position of the first tap inside the input. */
    ptrdiff_t inside, counted;
    ptrdiff_t outputs;
};

static inline struct span span_at(const struct problem *p, int axis, ptrdiff_t o) {
    const struct axis *a = &p->axis[axis];
    if (o >= a->interior.begin && o < a->interior.end)
        return (struct span){window_start(a, o), a->window, a->window, a->interior.end - o};
    const struct taps taps = clipped_taps(a, o);
    return (struct span){taps.first, taps.count, counted_taps(p, axis, o, taps.count), 1};
}

static inline struct tally tally_of(const struct problem *p, struct span d, struct span h,
                                    struct span w) {
    const int64_t counted = (int64_t)d.counted * h.counted * w.counted;
    return (struct tally){(int64_t)d.inside * h.inside * w.inside,
                          p->divisor ? p->divisor : counted, p->divisor ? 1 : d.counted,
                          p->divisor ? 1 : h.counted};
}

/* A bound on the taps inside and on the divisor, over all windows. */
static inline struct tally largest_tally(const struct problem *p) {
    struct tally tally = {most_taps(p), p->divisor, 1, 1};
    if (p->divisor_rule == NNPOOL_DIVIDE_INSIDE)
        tally.divisor = tally.inside;
    else if (!p->divisor)
        tally.divisor =
            (int64_t)p->axis[DEPTH].window * p->axis[HEIGHT].window * p->axis[WIDTH].window;
    return tally;
}

#endif
