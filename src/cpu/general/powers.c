#include "cpu/general/powers.h"

#include "base/power.h"

#define LN_2 0.6931471805599453
/* Adding this rounds a double to a whole number, which then lies in the lowest bits of the sum. */
#define ROUNDER 0x1.8p52

void nnpool_power_init(struct power *power, const struct problem *problem) {
    /* The sixth power of any f32 is a normal f64. */
    enum { MOST_SAFE_P = 6, LEAST_EXPONENT = -1000, MOST_EXPONENT = 970 };
    const double p = problem->p;
    *power = (struct power){.p = p, .is_precise = problem->dtype == NNPOOL_F64};
    if (p <= MOST_FACTORS && p == (int)p)
        power->factors = (int)p;
    power->cuts = power->is_precise || p > MOST_SAFE_P;
    if (power->cuts) {
        power->least = 1 / nnpool_power(2, -LEAST_EXPONENT / p);
        power->most = nnpool_power(2, MOST_EXPONENT / p);
    }
}

struct four {
    f64_lanes at[4];
};

#define EACH(v)                                                                                    \
    UNROLL                                                                                         \
    for (int v = 0; (v) < 4; (v)++) // NOLINT(bugprone-macro-parentheses)

/* The polynomial with the first `terms` of these coefficients. */
ALWAYS_INLINE struct four series(struct four x, const double *coefficients, int terms) {
    struct four sum;
    EACH(v) sum.at[v] = v_splat_f64(coefficients[terms - 1]);
    for (int n = terms - 2; n >= 0; n--)
        EACH(v) sum.at[v] = (sum.at[v] * x.at[v]) + coefficients[n];
    return sum;
}

/* x is 2^e * m with m near 1, and ln m = 2 * (t + t^3 / 3 + ...) for t = (m - 1) / (m + 1). */
ALWAYS_INLINE struct four log_2(struct four x, int terms) {
    static const double odd[] = {1,        1.0 / 3,  1.0 / 5,  1.0 / 7, 1.0 / 9,
                                 1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17};
    const uint64_t bias = bits_of_double(1) - bits_of_double(0.7071067811865476);
    struct four e;
    struct four t;
    struct four squares;
    EACH(v) {
        const u64_lanes biased_e = ((u64_lanes)x.at[v] + bias) >> 52;
        const f64_lanes m = (f64_lanes)((u64_lanes)x.at[v] - ((biased_e - 1023) << 52));
        e.at[v] = (f64_lanes)(biased_e | bits_of_double(ROUNDER)) - (ROUNDER + 1023);
        t.at[v] = (m - 1) / (m + 1);
        squares.at[v] = t.at[v] * t.at[v];
    }
    const struct four sum = series(squares, odd, terms);
    EACH(v) e.at[v] += sum.at[v] * (t.at[v] * (2 / LN_2));
    return e;
}

/* The whole part of x goes into the exponent, and the rest into Taylor's series. */
ALWAYS_INLINE struct four exp_2(struct four x, int terms) {
    static const double inverse_factorials[] = {1,
                                                1,
                                                1.0 / 2,
                                                1.0 / 6,
                                                1.0 / 24,
                                                1.0 / 120,
                                                1.0 / 720,
                                                1.0 / 5040,
                                                1.0 / 40320,
                                                1.0 / 362880,
                                                1.0 / 3628800,
                                                1.0 / 39916800,
                                                1.0 / 479001600};
    struct four whole;
    struct four rest;
    EACH(v) {
        whole.at[v] = x.at[v] + ROUNDER;
        rest.at[v] = (x.at[v] - (whole.at[v] - ROUNDER)) * LN_2;
    }
    struct four result = series(rest, inverse_factorials, terms);
    EACH(v) result.at[v] = (f64_lanes)((u64_lanes)result.at[v] + ((u64_lanes)whole.at[v] << 52));
    return result;
}

void nnpool_raise(vec lanes[4], double exponent, bool is_precise) {
    struct four x;
    EACH(v) x.at[v] = (f64_lanes)lanes[v];
    struct four y = log_2(x, is_precise ? 9 : 4);
    EACH(v) y.at[v] *= exponent;
    y = exp_2(y, is_precise ? 13 : 8);
    EACH(v) {
        const vec is_ordinary = (vec)((x.at[v] > 0) & (x.at[v] < (double)INFINITE));
        lanes[v] = v_select(is_ordinary, (vec)y.at[v], lanes[v]);
    }
}
