#include "base/power.h"

#include "base/half.h"

#define LN_2 0.6931471805599453

/* For a normal x: its exponent, plus the series of 2 * atanh((m - 1) / (m + 1)) for the rest. */
static double log_2(double x) {
    const uint64_t square_root_of_half = 0x3FE6A09E667F3BCDULL;
    const int64_t exponent = (int64_t)(bits_of_double(x) - square_root_of_half) >> 52;
    const double m = double_of_bits(bits_of_double(x) - ((uint64_t)exponent << 52));
    const double t = (m - 1) / (m + 1);
    double series = 0;
    for (int n = 21; n > 0; n -= 2)
        series = (series * t * t) + (1.0 / n);
    return (double)exponent + (2 * t * series / LN_2);
}

static double exp_2(double x) {
    const int whole = (int)(x + (x < 0 ? -0.5 : 0.5));
    const double rest = (x - whole) * LN_2;
    double series = 1;
    for (int n = 13; n > 0; n--)
        series = 1 + (series * rest / n);
    return series * double_of_bits((uint64_t)(1023 + whole) << 52);
}

double nnpool_power(double base, double exponent) {
    if (exponent == 1 || base == 0)
        return base;
    if (exponent == 2)
        return base * base;
    const double logarithm =
        exponent * (base < 0x1p-900 ? log_2(base * 0x1p200) - 200 : log_2(base));
    return logarithm < -1000 ? 0 : exp_2(logarithm);
}
