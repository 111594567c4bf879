/* The powers and roots of the Lp norm. The core has no libm to take them from. */
#ifndef NNPOOL_POWER_H
#define NNPOOL_POWER_H

/* base^exponent, for a finite base of at least 0 and a finite exponent above 0, where the result
 * does not overflow. Good to about 1e-13; results under 2^-1000 become 0. */
double nnpool_power(double base, double exponent);

static inline double square_root(double value) {
#if NNPOOL_HOSTED
    return __builtin_sqrt(value);
#else
    return value - value == 0 ? nnpool_power(value, 0.5) : value;
#endif
}

#endif
