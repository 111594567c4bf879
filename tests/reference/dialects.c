/* The tables of docs/dialects.md, a function for each runtime. A result may lie far outside its
 * type, so it is a double. Float expressions rely on FLT_EVAL_METHOD 0 and on no contraction. */
#include "reference.h"

#include <float.h>
#include <math.h>

/* ---- Roundings ---- */

static int64_t divide_up(int64_t a, int64_t b) { return reference_floor_divide(a + (b / 2), b); }

static int64_t divide_away(int64_t a, int64_t b) {
    return a < 0 ? -divide_up(-a, b) : divide_up(a, b);
}

static int64_t divide_even(int64_t a, int64_t b) {
    int64_t up = divide_up(a, b);
    bool tie = 2 * ((up * b) - a) == b;
    return tie && up % 2 != 0 ? up - 1 : up;
}

static double even(float x) { return reference_ties_even(x); }

static float finite_multiplier(float multiplier) { return fminf(multiplier, FLT_MAX); }

/* ---- Steps that several dialects share ---- */

static bool equal_quantisation(const nnpool_desc *desc) {
    return desc->input_quant.scale == desc->output_quant.scale &&
           desc->input_quant.zero_point == desc->output_quant.zero_point;
}

/* S' */
static int64_t stored_sum(const nnpool_desc *desc, const reference_sum *sum) {
    return sum->total + (sum->divisor * desc->input_quant.zero_point);
}

static float reciprocal(const reference_sum *sum) { return 1 / (float)sum->divisor; }

static float mean_multiplier(const nnpool_desc *desc, const reference_sum *sum) {
    return finite_multiplier(desc->input_quant.scale /
                             (desc->output_quant.scale * (float)sum->divisor));
}

static double multiplied_mean(const nnpool_desc *desc, const reference_sum *sum) {
    return even((float)sum->total * mean_multiplier(desc, sum)) + desc->output_quant.zero_point;
}

static double default_mean(const nnpool_desc *desc, const reference_sum *sum) {
    if (desc->input_quant.scale != desc->output_quant.scale)
        return multiplied_mean(desc, sum);
    return (double)(divide_even(sum->total, sum->divisor) + desc->output_quant.zero_point);
}

/* ---- TFLite's MEAN ---- */

#define ONE_Q31 (INT64_C(1) << 31)

typedef struct fixed_point {
    int64_t mantissa;
    int exponent;
} fixed_point;

static fixed_point split(double ratio) {
    fixed_point r = {0};
    r.mantissa = (int64_t)round(ldexp(frexp(ratio, &r.exponent), 31));
    if (r.mantissa == ONE_Q31)
        r = (fixed_point){ONE_Q31 / 2, r.exponent + 1};
    return r.exponent < -31 ? (fixed_point){0} : r;
}

/* Q(v, M, e) - bias. Terms beyond 62 bits may still cancel. A mantissa that comes with a bias has
 * 24 bits, so each half of v has an exact product. */
static double multiply_fixed(int64_t v, fixed_point r, bool ties_up, double bias) {
    double shifted = ldexp((double)v, r.exponent > 0 ? r.exponent : 0);
    if (fabs(shifted) >= 0x1p62 || fabs(bias) >= 0x1p62) {
        double multiplier = ldexp((double)r.mantissa, r.exponent - 31);
        int64_t rest = v % (1 << 27);
        return floor(((double)(v - rest) * multiplier) - bias + ((double)rest * multiplier) + 0.5);
    }
    for (int i = 0; i < r.exponent; i++)
        v *= 2;
    int64_t high = reference_floor_divide(v, ONE_Q31);
    int64_t low = v - (high * ONE_Q31);
    int64_t t = (high * r.mantissa) + divide_up(low * r.mantissa, ONE_Q31);
    int64_t power = INT64_C(1) << (r.exponent < 0 ? -r.exponent : 0);
    return (double)((ties_up ? divide_up(t, power) : divide_away(t, power)) - (int64_t)bias);
}

static double tflite_mean(const nnpool_desc *desc, const reference_sum *sum) {
    fixed_point r = split((double)desc->input_quant.scale / desc->output_quant.scale);
    int h = 0;
    while (sum->divisor >> (h + 1) && h < 32 && h < 31 + r.exponent)
        h++;
    r = (fixed_point){(r.mantissa << h) / sum->divisor, r.exponent - h};
    return multiply_fixed(sum->total, r, false, 0) + desc->output_quant.zero_point;
}

static double tflite_mean_keepdims(const reference_problem *problem, const reference_sum *sum) {
    const nnpool_desc *desc = &problem->desc;
    if (problem->element_bytes > 1)
        return tflite_mean(desc, sum);
    nnpool_quant in = desc->input_quant;
    float bias = reference_ties_away((float)in.zero_point * in.scale / desc->output_quant.scale);
    bool in_block = sum->channel < problem->input.shape[problem->channel] / 16 * 16;
    return multiply_fixed(stored_sum(desc, sum), split(mean_multiplier(desc, sum)), in_block,
                          bias) +
           desc->output_quant.zero_point;
}

static double tflite_xnnpack(const reference_problem *problem, const reference_sum *sum) {
    const nnpool_desc *desc = &problem->desc;
    nnpool_quant in = desc->input_quant;
    nnpool_quant out = desc->output_quant;
    if (problem->element_bytes > 1 || in.scale / out.scale > 0x1p16F)
        return tflite_mean(desc, sum);
    float multiplier = in.scale / out.scale * reciprocal(sum);
    float zero = (float)out.zero_point - ((float)(sum->divisor * in.zero_point) * multiplier);
    return even(((float)stored_sum(desc, sum) * multiplier) + zero);
}

/* ---- MindSpore Lite and Arm Compute Library ---- */

/* RN */
static double mindspore_requantise(const nnpool_desc *desc, int64_t code) {
    float ratio = finite_multiplier(desc->input_quant.scale / desc->output_quant.scale);
    return round((double)(code - desc->input_quant.zero_point) * ratio) +
           desc->output_quant.zero_point;
}

/* RA */
static double acl_requantise(const nnpool_desc *desc, int64_t code) {
    nnpool_quant in = desc->input_quant;
    nnpool_quant out = desc->output_quant;
    if (equal_quantisation(desc))
        return (double)code;
    return even(((float)(code - in.zero_point) * in.scale / out.scale) + (float)out.zero_point);
}

static double acl_mean(const nnpool_desc *desc, const reference_sum *sum) {
    return acl_requantise(
        desc, (int64_t)reference_ties_away((float)stored_sum(desc, sum) * reciprocal(sum)));
}

/* ---- ONNX Runtime ---- */

static bool window_is_whole_input(const reference_problem *problem) {
    bool whole = true;
    for (int i = 0; i < problem->axes; i++) {
        const reference_axis *axis = &problem->axis[i];
        whole &= axis->output == 1 && axis->window == axis->input && axis->pad_before == 0 &&
                 axis->pad_after == 0 && (axis->dilation == 1 || axis->window == 1);
    }
    return whole;
}

static double onnxruntime_mean(const reference_problem *problem, const reference_sum *sum) {
    nnpool_quant out = problem->desc.output_quant;
    if (window_is_whole_input(problem))
        return multiplied_mean(&problem->desc, sum);
    float code = (sum->running / (float)sum->divisor / out.scale) + (float)out.zero_point;
    return isnan(code) ? -INFINITY : even(code);
}

/* ---- PyTorch and oneDNN ---- */

/* With one channel or one pixel, both layouts have the same order in memory. */
static bool is_interleaved(const reference_problem *problem, const reference_tensor *tensor) {
    int64_t pixels = 1;
    for (int i = 0; i < problem->axes; i++)
        pixels *= tensor->shape[problem->first_spatial + i];
    return problem->desc.layout == NNPOOL_CHANNELS_LAST || tensor->shape[problem->channel] == 1 ||
           pixels == 1;
}

static double torch_mean(const reference_problem *problem, const reference_sum *sum) {
    const nnpool_desc *desc = &problem->desc;
    int32_t zero = desc->output_quant.zero_point;
    bool windowed = !(desc->flags & (NNPOOL_ADAPTIVE | NNPOOL_GLOBAL));
    if (is_interleaved(problem, &problem->input) || (windowed && problem->axes == 3))
        return even((float)sum->total * reciprocal(sum)) + zero;
    if (windowed)
        return even(((float)sum->total * reciprocal(sum)) + (float)zero);
    float multiplier = 1;
    for (int i = 0; i < problem->axes; i++)
        multiplier /= (float)sum->taps[i];
    if (desc->divisor_rule == NNPOOL_DIVIDE_GIVEN)
        multiplier = reciprocal(sum);
    return even((float)stored_sum(desc, sum) * multiplier);
}

static bool qnnpack_applies(const reference_problem *problem) {
    const nnpool_desc *desc = &problem->desc;
    bool ceil = (desc->flags & NNPOOL_CEIL) && desc->padding != NNPOOL_PAD_SAME &&
                desc->padding != NNPOOL_PAD_SAME_LOWER;
    bool applies = desc->dtype == NNPOOL_U8 && problem->axes < 3 && !ceil;
    for (int i = 0; i < problem->axes && (desc->flags & NNPOOL_ADAPTIVE); i++)
        applies &= problem->axis[i].input % problem->axis[i].output == 0;
    return applies;
}

static bool onednn_multiplies(const reference_problem *problem) {
    int64_t elements = problem->input.shape[0] * problem->input.shape[problem->channel];
    bool dilated = false;
    for (int i = 0; i < problem->axes; i++) {
        const reference_axis *axis = &problem->axis[i];
        elements *= axis->input < axis->output ? axis->input : axis->output;
        dilated |= axis->dilation > 1;
    }
    return is_interleaved(problem, &problem->input) && is_interleaved(problem, &problem->output) &&
           !dilated && elements >= 16;
}

static double onednn_mean(const reference_problem *problem, const reference_sum *sum) {
    float stored = (float)stored_sum(&problem->desc, sum);
    return even(onednn_multiplies(problem) ? stored * reciprocal(sum)
                                           : stored / (float)sum->divisor);
}

/* ---- Every dialect ---- */

void reference_add_code(const nnpool_desc *desc, reference_sum *sum, int64_t code) {
    int32_t distance = (int32_t)code - desc->input_quant.zero_point;
    sum->total += distance;
    sum->running += desc->input_quant.scale * (float)distance;
}

double reference_mean_code(const reference_problem *problem, const reference_sum *sum) {
    const nnpool_desc *desc = &problem->desc;
    int64_t stored = stored_sum(desc, sum);
    switch (desc->dialect) {
    case NNPOOL_DIALECT_TFLITE: return (double)divide_away(stored, sum->divisor);
    case NNPOOL_DIALECT_TFLITE_MEAN: return tflite_mean(desc, sum);
    case NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS: return tflite_mean_keepdims(problem, sum);
    case NNPOOL_DIALECT_TFLITE_XNNPACK: return tflite_xnnpack(problem, sum);
    case NNPOOL_DIALECT_MINDSPORE:
        return mindspore_requantise(desc, divide_up(stored, sum->divisor));
    case NNPOOL_DIALECT_MINDSPORE_PLAIN:
        return mindspore_requantise(desc, divide_away(stored, sum->divisor));
    case NNPOOL_DIALECT_ACL: return acl_mean(desc, sum);
    case NNPOOL_DIALECT_ONNXRUNTIME: return onnxruntime_mean(problem, sum);
    case NNPOOL_DIALECT_TORCH: return torch_mean(problem, sum);
    case NNPOOL_DIALECT_TORCH_QNNPACK:
        return qnnpack_applies(problem) ? multiplied_mean(desc, sum) : torch_mean(problem, sum);
    case NNPOOL_DIALECT_ONEDNN: return onednn_mean(problem, sum);
    default: return default_mean(desc, sum);
    }
}

double reference_extreme_code(const nnpool_desc *desc, int64_t code) {
    reference_sum one_tap = {.total = code - desc->input_quant.zero_point, .divisor = 1};
    switch (desc->dialect) {
    case NNPOOL_DIALECT_MINDSPORE:
    case NNPOOL_DIALECT_MINDSPORE_PLAIN: return mindspore_requantise(desc, code);
    case NNPOOL_DIALECT_ACL: return acl_requantise(desc, code);
    default: return default_mean(desc, &one_tap);
    }
}

bool reference_indexes_planes(int32_t dialect) {
    return dialect == NNPOOL_DIALECT_TORCH || dialect == NNPOOL_DIALECT_TORCH_QNNPACK;
}

bool reference_requantises(int32_t dialect) {
    return dialect != NNPOOL_DIALECT_TFLITE && dialect != NNPOOL_DIALECT_ONEDNN &&
           !reference_indexes_planes(dialect);
}
