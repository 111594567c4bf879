/* Element types. The 16-bit floats are built from their fields, so no compiler support is needed.
 */
#include "reference.h"

#include <math.h>

typedef struct type {
    size_t bytes;
    double lowest, highest;
    int fraction_bits; /* Of a 16-bit float. */
} type;

static const type types[] = {
    [NNPOOL_F32] = {4, -INFINITY, INFINITY, 0},
    [NNPOOL_F64] = {8, -INFINITY, INFINITY, 0},
    [NNPOOL_F16] = {2, -INFINITY, INFINITY, 10},
    [NNPOOL_BF16] = {2, -INFINITY, INFINITY, 7},
    [NNPOOL_S8] = {1, INT8_MIN, INT8_MAX, 0},
    [NNPOOL_U8] = {1, 0, UINT8_MAX, 0},
    [NNPOOL_S16] = {2, INT16_MIN, INT16_MAX, 0},
    [NNPOOL_U16] = {2, 0, UINT16_MAX, 0},
    [NNPOOL_S32] = {4, INT32_MIN, INT32_MAX, 0},
    [NNPOOL_S64] = {8, -0x1p63, 0x1p63, 0},
    [NNPOOL_BOOL] = {1, 0, 1, 0},
};

size_t reference_bytes(int32_t dtype) { return types[dtype].bytes; }

double reference_lowest(int32_t dtype) { return types[dtype].lowest; }

double reference_highest(int32_t dtype) { return types[dtype].highest; }

bool reference_is_float(int32_t dtype) { return isinf(types[dtype].highest); }

bool reference_is_quantised(int32_t dtype) {
    return !reference_is_float(dtype) && types[dtype].bytes <= 2 && dtype != NNPOOL_BOOL;
}

double reference_ties_even(double x) {
    return fabs(x - trunc(x)) == 0.5 ? 2 * round(x / 2) : round(x);
}

/* MinGW's roundf() takes the float just under a half to 1. Added in double, it stays under. */
float reference_ties_away(float x) { return (float)copysign(floor(fabs((double)x) + 0.5), x); }

/* ---- 16-bit floats ---- */

enum { SIGN = 0x8000, MAGNITUDE = 0x7FFF };

static int infinity_bits(int fraction_bits) { return MAGNITUDE >> fraction_bits << fraction_bits; }

/* The subnormals, and the binade above them, are multiples of 2 to this power. */
static int finest_step(int fraction_bits) {
    return 2 - (1 << (14 - fraction_bits)) - fraction_bits;
}

static double decode(uint16_t bits, int fraction_bits) {
    int magnitude = bits & MAGNITUDE;
    int binade = magnitude >> fraction_bits ? (magnitude >> fraction_bits) - 1 : 0;
    double size = ldexp(magnitude - (binade << fraction_bits), finest_step(fraction_bits) + binade);
    if (magnitude >= infinity_bits(fraction_bits))
        size = magnitude == infinity_bits(fraction_bits) ? INFINITY : NAN;
    return bits & SIGN ? -size : size;
}

static uint16_t encode(double value, int fraction_bits) {
    int magnitude = isnan(value) ? MAGNITUDE : infinity_bits(fraction_bits);
    if (isfinite(value)) {
        int finest = finest_step(fraction_bits);
        int step = value == 0 ? finest : ilogb(value) - fraction_bits;
        step = step > finest ? step : finest;
        int rounded = ((step - finest) << fraction_bits) +
                      (int)reference_ties_even(ldexp(fabs(value), -step));
        magnitude = rounded < magnitude ? rounded : magnitude;
    }
    return (uint16_t)(signbit(value) ? SIGN | magnitude : magnitude);
}

/* ---- Any type ---- */

double reference_load(int32_t dtype, const void *data, int64_t offset) {
    switch (dtype) {
    case NNPOOL_S8: return ((const int8_t *)data)[offset];
    case NNPOOL_BOOL:
    case NNPOOL_U8: return ((const uint8_t *)data)[offset];
    case NNPOOL_S16: return ((const int16_t *)data)[offset];
    case NNPOOL_U16: return ((const uint16_t *)data)[offset];
    case NNPOOL_S32: return ((const int32_t *)data)[offset];
    case NNPOOL_S64: return (double)((const int64_t *)data)[offset];
    case NNPOOL_F32: return ((const float *)data)[offset];
    case NNPOOL_F64: return ((const double *)data)[offset];
    default: return decode(((const uint16_t *)data)[offset], types[dtype].fraction_bits);
    }
}

void reference_store(int32_t dtype, void *data, int64_t offset, double value) {
    switch (dtype) {
    case NNPOOL_S8: ((int8_t *)data)[offset] = (int8_t)value; break;
    case NNPOOL_BOOL:
    case NNPOOL_U8: ((uint8_t *)data)[offset] = (uint8_t)value; break;
    case NNPOOL_S16: ((int16_t *)data)[offset] = (int16_t)value; break;
    case NNPOOL_U16: ((uint16_t *)data)[offset] = (uint16_t)value; break;
    case NNPOOL_S32: ((int32_t *)data)[offset] = (int32_t)value; break;
    case NNPOOL_S64: ((int64_t *)data)[offset] = value < 0x1p63 ? (int64_t)value : INT64_MAX; break;
    case NNPOOL_F32: ((float *)data)[offset] = (float)value; break;
    case NNPOOL_F64: ((double *)data)[offset] = value; break;
    default: ((uint16_t *)data)[offset] = encode(value, types[dtype].fraction_bits); break;
    }
}

double reference_round(int32_t dtype, double value) {
    int fraction_bits = types[dtype].fraction_bits;
    if (fraction_bits)
        return decode(encode(value, fraction_bits), fraction_bits);
    return dtype == NNPOOL_F32 ? (float)value : value;
}
