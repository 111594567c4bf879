/* Checks the descriptor's quantisation, activation and clamp, and resolves them. */
#include "problem/finish.h"

#include <float.h>

#include "base/error.h"
#include "base/half.h"
#include "problem/rounding.h"

#if __FINITE_MATH_ONLY__
#error "nnpool must see NaN and infinity: add -fno-fast-math after -Ofast or -ffast-math"
#endif

static nnpool_status read_quant(nnpool_quant *quant, const nnpool_desc *desc, bool output,
                                nnpool_error *error) {
    const nnpool_quant given = output ? desc->output_quant : desc->input_quant;
    const char *field = output ? "output_quant" : "input_quant";
    if (!(desc->flags & (output ? NNPOOL_HAS_OUTPUT_QUANT : NNPOOL_HAS_INPUT_QUANT)))
        return given.scale != 0 || given.zero_point ? INVALID(field, "is set without its flag")
                                                    : NNPOOL_OK;
    if (!is_quantisable(desc->dtype))
        return INVALID(field, "applies to 8-bit and 16-bit integer types only");
    if (!(given.scale > 0 && given.scale <= FLT_MAX))
        return INVALID(field, "the scale must be finite and above zero");
    if (given.zero_point < lowest_code(desc->dtype) || given.zero_point > highest_code(desc->dtype))
        return INVALID(field, "the zero point is outside the type's range");
    *quant = given;
    return NNPOOL_OK;
}

static double limited(double value, double low, double high) {
    if (value < low)
        return low;
    return value > high ? high : value;
}

static bool is_whole_number(double value) {
    return value <= -0x1p52 || value >= 0x1p52 || value == (double)(int64_t)value;
}

static bool may_be_rounded(double bound) {
    return __builtin_fabs(bound) >= 0x1p53 && __builtin_fabs(bound) < INFINITE;
}

static nnpool_status check_clamp(const nnpool_desc *desc, nnpool_error *error) {
    const double low = desc->clamp_min;
    const double high = desc->clamp_max;
    if (!(desc->flags & NNPOOL_HAS_CLAMP))
        return low != 0 || high != 0
                   ? INVALID(low != 0 ? "clamp_min" : "clamp_max", "is set without its flag")
                   : NNPOOL_OK;
    if (__builtin_isnan(low) || __builtin_isnan(high))
        return INVALID(__builtin_isnan(low) ? "clamp_min" : "clamp_max", "must not be NaN");
    if (low > high)
        return INVALID("clamp_min", "the lower bound is above the upper bound");
    if (!is_integer(desc->dtype))
        return NNPOOL_OK;
    if (!is_whole_number(low) || !is_whole_number(high))
        return INVALID(is_whole_number(low) ? "clamp_max" : "clamp_min",
                       "must be a whole number for an integer type");
    if (desc->dtype == NNPOOL_S64 && (may_be_rounded(low) || may_be_rounded(high)))
        return INVALID(may_be_rounded(low) ? "clamp_min" : "clamp_max",
                       "must be infinite or within 2^53 of zero, where a double is exact");
    if (low > highest_value(desc->dtype) || high < lowest_value(desc->dtype))
        return INVALID(low > 0 ? "clamp_min" : "clamp_max", "leaves no value of the type");
    return NNPOOL_OK;
}

/* The stored output for one of an activation's real bounds, after the clamp. */
static double stored_bound(const struct finish *finish, const nnpool_desc *desc, float real) {
    double bound = real;
    if (is_quantisable(desc->dtype))
        bound = (double)(round_real(real / finish->out.scale, TIE_AWAY) + finish->out.zero_point);
    if (is_integer(desc->dtype))
        bound = limited(bound, lowest_value(desc->dtype), highest_value(desc->dtype));
    if (desc->flags & NNPOOL_HAS_CLAMP)
        bound = limited(bound, desc->clamp_min, desc->clamp_max);
    return is_half(desc->dtype) ? half_to_float(half_of_double(bound, desc->dtype), desc->dtype)
                                : bound;
}

static nnpool_status set_bounds(struct finish *finish, const nnpool_desc *desc,
                                nnpool_error *error) {
    static const float real_bounds[][2] = {
        [NNPOOL_ACTIVATION_NONE] = {-INFINITE, INFINITE},
        [NNPOOL_RELU] = {0, INFINITE},
        [NNPOOL_RELU1] = {-1, 1},
        [NNPOOL_RELU6] = {0, 6},
    };
    if ((uint32_t)desc->activation >= COUNT_OF(real_bounds))
        return INVALID("activation", "is not a known activation");
    TRY(check_clamp(desc, error));
    finish->low = stored_bound(finish, desc, real_bounds[desc->activation][0]);
    finish->high = stored_bound(finish, desc, real_bounds[desc->activation][1]);
    if (is_integer(desc->dtype) && desc->dtype != NNPOOL_S64) {
        finish->low_code = (int32_t)finish->low;
        finish->high_code = (int32_t)finish->high;
    }
    return NNPOOL_OK;
}

nnpool_status nnpool_finish_init(struct finish *finish, const nnpool_desc *desc,
                                 nnpool_error *error) {
    *finish = (struct finish){.in = {.scale = 1}};
    TRY(read_quant(&finish->in, desc, false, error));
    finish->out = finish->in;
    TRY(read_quant(&finish->out, desc, true, error));
    finish->requantises =
        finish->in.scale != finish->out.scale || finish->in.zero_point != finish->out.zero_point;

    if (finish->requantises && !nnpool_dialect_requantises(desc->dialect))
        return UNSUPPORTED("output_quant",
                           "differs from the input's, and this dialect cannot requantise");
    return set_bounds(finish, desc, error);
}
