/* The powers and roots of the Lp norm, in f64 lanes.
 *
 * Sums go one axis at a time, so taps cannot be scaled by their window's largest tap. A power that
 * would leave the range of f64 is clamped to the edge of that range instead. A sum near an edge may
 * then be wrong, so the portable kernel pools its window again. */
#ifndef NNPOOL_POWERS_H
#define NNPOOL_POWERS_H

#include "cpu/general/lanes.h"

/* Up to this p, a whole power is repeated multiplication. */
enum { MOST_FACTORS = 16 };

/* For a larger p, the edges of the range lie so near 1 that an f64 cannot mark them. The norm is
 * then the largest magnitude, to within one part in 10^10. */
#define LARGEST_POWER 0x1p40

struct power {
    double p;
    double least, most; /* The magnitudes whose powers are at the edges. */
    int factors;        /* p if it is whole and small, otherwise 0. */
    bool cuts;          /* Whether the type has magnitudes beyond those. */
    bool is_precise;    /* Whether results are to be as good as an f64, and not an f32. */
};

/* A sum between these bounds is accurate even if some of its powers were clamped. Even 2^46 clamped
 * powers add up to a finite sum. */
#define LEAST_SURE_SUM 0x1p-925
#define MOST_SURE_SUM 0x1p969

#define nnpool_power_init SIMD_NAME(nnpool_power_init)
#define nnpool_raise SIMD_NAME(nnpool_raise)

void nnpool_power_init(struct power *power, const struct problem *problem);

/* Raises four vectors of numbers to a power above zero. Each is 0, infinite, NaN, or has a normal
 * result. */
void nnpool_raise(vec lanes[4], double exponent, bool is_precise);

ALWAYS_INLINE vec cut_to_range(vec magnitudes, const struct power *power) {
    const f64_lanes x = (f64_lanes)magnitudes;
    const vec is_tiny = (vec)((x < power->least) & (x > 0));
    const vec is_huge = (vec)((x > power->most) & (x < (double)INFINITE));
    return v_select(is_tiny, (vec)v_splat_f64(power->least),
                    v_select(is_huge, (vec)v_splat_f64(power->most), magnitudes));
}

/* Turns four vectors of magnitudes into their powers. */
ALWAYS_INLINE struct state powers_of(struct state x, const struct power *power) {
    if (power->cuts) {
        UNROLL
        for (int v = 0; v < 4; v++)
            x.part[v] = cut_to_range(x.part[v], power);
    }
    if (!power->factors) {
        struct state in_memory = x;
        nnpool_raise(in_memory.part, power->p, power->is_precise);
        return in_memory;
    }
    struct state product = x;
    for (int i = 1; i < power->factors; i++) {
        UNROLL
        for (int v = 0; v < 4; v++)
            product.part[v] = (vec)((f64_lanes)product.part[v] * (f64_lanes)x.part[v]);
    }
    return product;
}

#endif
