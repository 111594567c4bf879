/* What the kernels' planners share. */
#ifndef NNPOOL_PLANNER_H
#define NNPOOL_PLANNER_H

#include "opencl/launch/launch.h"

/* An ABLE kernel gives the right results, but runs only if it is asked for by name. */
enum fitness { UNABLE, ABLE, SUITED };

/* The input, the output, or partial results in the workspace. All is counted in its elements. */
struct view {
    bool in_workspace;
    int64_t start;
    int64_t size[DIMS], step[DIMS];
};

struct planner {
    const struct problem *p;
    const struct device_traits *device;
    struct launch *launch;
    struct params common; /* What all passes are told. */
    struct view input, output;
    bool windows_alike; /* It is a sum, and no window has padding. */
    bool may_split;     /* Whether a global window may take workspace. */
    int finish;         /* Of the last pass. */
    int64_t partials;   /* Taken from the workspace so far. */
    int64_t chain;      /* Float additions in a row so far. */
};

enum fitness nnpool_plan_global(struct planner *planner);
enum fitness nnpool_plan_small_window(struct planner *planner);
enum fitness nnpool_plan_separable(struct planner *planner);
enum fitness nnpool_plan_direct(struct planner *planner);

/* ---- passes.c ---- */

/* Takes a dense tensor of these sizes from the workspace. */
struct view nnpool_take_partials(struct planner *planner, const int64_t size[DIMS]);

/* Appends a pass of single lanes. */
struct pass *nnpool_begin_pass(struct planner *planner, enum kernel kernel, const struct view *from,
                               const struct view *to);

/* Has the pass write somewhere else. */
void nnpool_aim_pass(const struct planner *planner, struct pass *pass, const struct view *to);

/* The widest vector that can run along a dimension whose elements touch, in lanes. A GPU takes only
 * those that divide the dimension and are aligned in both tensors. */
int nnpool_touching_lanes(const struct planner *planner, const struct view *from,
                          const struct view *to, int dim, int widest);

/* Sets the pass's lanes to run across channels, or else across planes. */
void nnpool_choose_lanes(const struct planner *planner, struct pass *pass, const struct view *from,
                         const struct view *to);

/* Gives the pass a work-item for each vector of a grid of these sizes. */
void nnpool_spread_items(const struct planner *planner, struct pass *pass,
                         const int64_t size[DIMS]);

/* Notes that the pass adds so many floats in a row, and compensates it if the chain grows long. */
void nnpool_extend_chain(struct planner *planner, struct pass *pass, int64_t additions);

/* ---- support.c ---- */

nnpool_status nnpool_check_problem(const struct problem *p, const struct device_traits *device,
                                   nnpool_error *error);
nnpool_status nnpool_check_launch(const struct launch *launch, const struct problem *p,
                                  const struct device_traits *device, nnpool_error *error);

/* ---- Small helpers ---- */

/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an empty problem is never planned */
static inline int64_t groups_of(int64_t n, int64_t size) { return (n + size - 1) / size; }
static inline int64_t at_most(int64_t n, int64_t limit) { return n < limit ? n : limit; }

static inline int64_t volume_of(const int64_t size[DIMS]) {
    int64_t elements = 1;
    for (int dim = 0; dim < DIMS; dim++)
        elements *= size[dim];
    return elements;
}

/* The largest power of two up to `n`, and at least 1. */
static inline int power_of_two_within(int64_t n) {
    int power = 1;
    while (2 * (int64_t)power <= n)
        power *= 2;
    return power;
}

static inline struct divider divider_of(int64_t by) {
    int shift = 0;
    while (((int64_t)1 << shift) < by)
        shift++;
    const int64_t multiplier = groups_of((int64_t)1 << (31 + shift), by);
    return (struct divider){(int32_t)by, (uint32_t)multiplier, shift};
}

static inline struct params_tensor tensor_of(const struct view *view) {
    struct params_tensor tensor = {.start = wide_of(view->start)};
    for (int dim = 0; dim < DIMS; dim++)
        tensor.step[dim] = wide_of(view->step[dim]);
    return tensor;
}

/* The work-items that keep a device busy. A GPU hides the time of a load behind other items. */
static inline int64_t items_to_fill(const struct device_traits *device) {
    return (int64_t)device->compute_units * (device->is_cpu ? 256 : 1024);
}

/* A GPU loads 16 bytes at a time, but holds each lane in a register, or two. A CPU has fewer
 * work-items to spread their set-up over. */
static inline int widest_lanes(const struct planner *planner) {
    const struct problem *p = planner->p;
    if (planner->device->is_cpu)
        return 16;
    return p->dtype == NNPOOL_F32 || p->indices_bytes || planner->launch->wide_sum ? 4 : 8;
}

/* Whether one vector may hold outputs whose windows have different taps and divisors. */
static inline bool lanes_may_differ(const struct planner *planner) {
    const struct problem *p = planner->p;
    const bool divides_in_integers =
        planner->finish == FINISH_MULTIPLY && !planner->device->exact_division;
    const bool has_bins = p->axis[DEPTH].uneven || p->axis[HEIGHT].uneven || p->axis[WIDTH].uneven;
    if (planner->windows_alike)
        return planner->finish != FINISH_EACH;
    return planner->finish != FINISH_EACH && !divides_in_integers && !has_bins && !p->indices_bytes;
}

/* The most positions that a lane can hold beside its value. */
static inline int64_t most_positions(const struct problem *p) {
    return is_integer(p->dtype) ? MAX_ELEMENTS : (int64_t)1 << 32;
}

/* Whether indices, if there are any, can count from the start of the plane. */
static inline bool positions_fit(const struct problem *p) {
    const int64_t pixels = (int64_t)p->axis[DEPTH].in * p->axis[HEIGHT].in * p->axis[WIDTH].in;
    return !p->indices_bytes || pixels <= most_positions(p);
}

#endif
