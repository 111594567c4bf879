#include "reference.h"

static int64_t ceil_divide(int64_t a, int64_t b) { return -reference_floor_divide(-a, b); }

static int64_t extent(const reference_axis *axis) {
    return (axis->dilation * (axis->window - 1)) + 1;
}

static void pad_to_same(reference_axis *axis, bool odd_pad_before) {
    axis->output = ceil_divide(axis->input, axis->stride);
    int64_t total = ((axis->output - 1) * axis->stride) + extent(axis) - axis->input;
    if (total < 0)
        total = 0;
    axis->pad_before = (total + odd_pad_before) / 2;
    axis->pad_after = total - axis->pad_before;
}

static int64_t count_windows(const reference_axis *axis, bool round_up) {
    int64_t slack = axis->input + axis->pad_before + axis->pad_after - extent(axis);
    if (!round_up)
        return reference_floor_divide(slack, axis->stride) + 1;
    int64_t last = ceil_divide(slack, axis->stride);
    return last * axis->stride >= axis->input + axis->pad_before ? last : last + 1;
}

reference_span reference_window(const reference_axis *axis, int64_t output) {
    if (axis->stride)
        return (reference_span){(output * axis->stride) - axis->pad_before, axis->window};
    int64_t start = output * axis->input / axis->output;
    return (reference_span){start, ceil_divide((output + 1) * axis->input, axis->output) - start};
}

static reference_axis adaptive_axis(int64_t input, int64_t output) {
    reference_axis axis = {.input = input, .output = output, .dilation = 1};
    for (int64_t bin = 0; bin < output; bin++)
        if (reference_window(&axis, bin).taps > axis.window)
            axis.window = reference_window(&axis, bin).taps;
    return axis;
}

static int64_t unpooled_size(const reference_axis *axis, bool same) {
    if (same)
        return axis->input * axis->stride;
    return ((axis->input - 1) * axis->stride) + extent(axis) - axis->pad_before - axis->pad_after;
}

static reference_axis resolve_axis(const nnpool_desc *desc, int i, int64_t input) {
    if (desc->flags & NNPOOL_GLOBAL)
        return (reference_axis){
            .input = input, .output = 1, .window = input, .stride = input, .dilation = 1};
    if (desc->flags & NNPOOL_ADAPTIVE)
        return adaptive_axis(input, desc->output_size[i]);
    reference_axis axis = {
        .input = input,
        .window = desc->window[i],
        .stride = desc->stride[i] ? desc->stride[i] : desc->window[i],
        .dilation = desc->dilation[i] ? desc->dilation[i] : 1,
        .pad_before = desc->pad_before[i],
        .pad_after = desc->pad_after[i],
    };
    bool same = desc->padding == NNPOOL_PAD_SAME || desc->padding == NNPOOL_PAD_SAME_LOWER;
    if (desc->output_size[i])
        axis.output = desc->output_size[i];
    else if (desc->op == NNPOOL_UNPOOL)
        axis.output = unpooled_size(&axis, same);
    else if (same)
        pad_to_same(&axis, desc->padding == NNPOOL_PAD_SAME_LOWER);
    else
        axis.output = count_windows(&axis, (desc->flags & NNPOOL_CEIL) != 0);
    return axis;
}

/* By bisection, as a window may have 2^31 taps. */
int64_t reference_taps_below(const reference_axis *axis, reference_span window, int64_t position) {
    int64_t low = 0;
    for (int64_t high = window.taps; low < high;) {
        int64_t tap = (low + high) / 2;
        if (window.start + (tap * axis->dilation) < position)
            low = tap + 1;
        else
            high = tap;
    }
    return low;
}

static bool window_meets_input(const reference_axis *axis, int64_t output) {
    reference_span window = reference_window(axis, output);
    return reference_taps_below(axis, window, axis->input) > reference_taps_below(axis, window, 0);
}

static const char *refuse_axis(const reference_axis *axis, int32_t op) {
    if (axis->input < 1 || axis->output < 1)
        return "the output is empty";
    for (int64_t output = 0; op != NNPOOL_UNPOOL && output < axis->output; output++)
        if (!window_meets_input(axis, output))
            return "a window has no tap inside the input";
    return NULL;
}

/* `strides` is NULL for a dense tensor. */
static void lay_out(const reference_problem *problem, reference_tensor *tensor,
                    const int64_t *strides) {
    int64_t last = 0;
    tensor->elements = 1;
    for (int i = problem->desc.rank - 1; i >= 0; i--) {
        tensor->strides[i] = strides ? strides[i] : tensor->elements;
        tensor->elements *= tensor->shape[i];
        last += (tensor->shape[i] - 1) * tensor->strides[i];
    }
    tensor->bytes = tensor->elements ? (size_t)(last + 1) * problem->element_bytes : 0;
}

static const char *resolve_quantisation(nnpool_desc *desc) {
    if (!(desc->flags & NNPOOL_HAS_INPUT_QUANT))
        desc->input_quant = (nnpool_quant){.scale = 1};
    if (!(desc->flags & NNPOOL_HAS_OUTPUT_QUANT))
        desc->output_quant = desc->input_quant;
    bool equal = desc->input_quant.scale == desc->output_quant.scale &&
                 desc->input_quant.zero_point == desc->output_quant.zero_point;
    if (!equal && (desc->op == NNPOOL_UNPOOL || !reference_requantises(desc->dialect)))
        return "it cannot requantise";
    return NULL;
}

static const char *refuse_plain_integers(const nnpool_desc *desc) {
    if (desc->flags & (NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT))
        return "the type is never quantised";
    bool averages = desc->dtype == NNPOOL_S32 && desc->dialect == NNPOOL_DIALECT_DEFAULT;
    if (desc->op == NNPOOL_AVG && !averages)
        return "it has no such average";
    bool is_bounded = desc->activation || (desc->flags & NNPOOL_HAS_CLAMP);
    return desc->dtype == NNPOOL_BOOL && is_bounded ? "a bool has no bounds" : NULL;
}

static const char *refuse_operator(const nnpool_desc *desc) {
    bool selects = desc->op == NNPOOL_MAX || desc->op == NNPOOL_MIN;
    if ((desc->flags & NNPOOL_INDICES) && !selects && desc->op != NNPOOL_UNPOOL)
        return "only max and min give indices";
    if (!reference_is_float(desc->dtype)) {
        if (desc->op == NNPOOL_RMS || desc->op == NNPOOL_LP)
            return "it needs floats";
        return reference_is_quantised(desc->dtype) ? NULL : refuse_plain_integers(desc);
    }
    bool f32_average = desc->op == NNPOOL_AVG && desc->dtype == NNPOOL_F32;
    return (desc->flags & NNPOOL_ORDERED) && !selects && !f32_average ? "it has no order" : NULL;
}

const char *reference_resolve(const nnpool_desc *desc, reference_problem *problem) {
    bool channels_first = desc->layout == NNPOOL_CHANNELS_FIRST;
    *problem = (reference_problem){
        .desc = *desc,
        .axes = desc->rank - 2,
        .first_spatial = channels_first ? 2 : 1,
        .channel = channels_first ? 1 : desc->rank - 1,
        .element_bytes = reference_bytes(desc->dtype),
    };
    if (desc->shape[problem->channel] < 1)
        return "the output is empty";
    for (int i = 0; i < desc->rank; i++)
        problem->input.shape[i] = problem->output.shape[i] = desc->shape[i];
    for (int i = 0; i < problem->axes; i++) {
        problem->axis[i] = resolve_axis(desc, i, desc->shape[problem->first_spatial + i]);
        const char *refusal = refuse_axis(&problem->axis[i], desc->op);
        if (refusal)
            return refusal;
        problem->output.shape[problem->first_spatial + i] = problem->axis[i].output;
    }
    lay_out(problem, &problem->input,
            desc->flags & NNPOOL_HAS_INPUT_STRIDES ? desc->input_strides : NULL);
    lay_out(problem, &problem->output,
            desc->flags & NNPOOL_HAS_OUTPUT_STRIDES ? desc->output_strides : NULL);
    if (desc->op == NNPOOL_UNPOOL)
        problem->indices_bytes = (size_t)problem->input.elements * sizeof(int64_t);
    else if (desc->flags & NNPOOL_INDICES)
        problem->indices_bytes = (size_t)problem->output.elements * sizeof(int64_t);
    const char *refusal = refuse_operator(desc);
    return refusal ? refusal : resolve_quantisation(&problem->desc);
}
