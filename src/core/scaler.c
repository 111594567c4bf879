/* The dialects' arithmetic on one sum at a time. */
#include <float.h>

#include "core/finish.h"
#include "core/rounding.h"

void nnpool_scaler_init(struct scaler *scaler, const struct finish *finish, struct tally tally) {
    const struct formula formula = finish->formula;
    const bool raw = formula.zero == ZERO_RAW;
    *scaler = (struct scaler){
        .core = formula.core,
        .tie = formula.tie,
        .bias = ((raw ? tally.divisor : 0) - tally.inside) * finish->in.zero_point,
        .divisor = tally.divisor,
        .offset = raw ? 0 : finish->out.zero_point,
    };
    if (formula.core == CORE_MULTIPLY) {
        const float multiplier = finish->in.scale / (finish->out.scale * (float)tally.divisor);
        /* An infinite multiplier would turn a sum of 0 into NaN. */
        scaler->multiplier = multiplier < FLT_MAX ? multiplier : FLT_MAX;
    }
}

int32_t nnpool_scale_sum(const struct scaler *scaler, const struct finish *finish, int64_t sum) {
    const int64_t x = sum + scaler->bias;
    const int64_t rounded = scaler->core == CORE_DIVIDE
                                ? round_quotient(x, scaler->divisor, scaler->tie)
                                : round_float((float)x * scaler->multiplier, scaler->tie);
    const int64_t code = rounded + scaler->offset;
    if (code < finish->low_code)
        return finish->low_code;
    return code > finish->high_code ? finish->high_code : (int32_t)code;
}
