/* A descriptor as the flags of the nnpool command. What is at its default is left out. */
#include <nnpool/text.h>

#include <float.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/structs.h"
#include "host/writer.h"

static void put_name(writer *out, const char *flag, int32_t kind, int32_t value) {
    const char *name = nnpool_name(kind, value);
    if (name)
        put(out, " %s %s", flag, name);
    else
        put(out, " %s unknown-%ld", flag, (long)value);
}

static void put_sizes(writer *out, const char *prefix, const int64_t *sizes, int count) {
    for (int i = 0; i < count; i++)
        put(out, "%s%lld", i ? "x" : prefix, (long long)sizes[i]);
}

/* The command takes no 0 for "default", so an axis that is left at 0 gets its `defaults` entry. */
static void put_axes(writer *out, const char *prefix, const int32_t *values,
                     const int32_t *defaults, int axes) {
    int64_t sizes[NNPOOL_MAX_AXES];
    bool given = false;
    for (int i = 0; i < axes; i++) {
        given |= values[i] != 0;
        sizes[i] = values[i] ? values[i] : defaults[i];
    }
    if (given)
        put_sizes(out, prefix, sizes, axes);
}

/* As few digits as read back to the same value: 0.1f is "0.1" and not "0.100000001". */
static void put_real(writer *out, double value, bool single) {
    char text[32];
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    put(out, "%s", text);
}

static void put_quant(writer *out, const char *flag, nnpool_quant quant) {
    put(out, " %s ", flag);
    put_real(out, quant.scale, true);
    put(out, ",%ld", (long)quant.zero_point);
}

static void put_pads(writer *out, const nnpool_desc *desc, int axes) {
    if (desc->padding != NNPOOL_PAD_EXPLICIT) {
        put_name(out, "--pad", NNPOOL_NAME_PADDING, desc->padding);
        return;
    }
    bool padded = false;
    bool even = true;
    for (int i = 0; i < axes; i++) {
        padded |= desc->pad_before[i] != 0 || desc->pad_after[i] != 0;
        even &= desc->pad_before[i] == desc->pad_after[i];
    }
    for (int i = 0; padded && i < axes; i++) {
        put(out, "%s%ld", i ? "x" : " --pad ", (long)desc->pad_before[i]);
        if (!even)
            put(out, ":%ld", (long)desc->pad_after[i]);
    }
}

static void put_geometry(writer *out, const nnpool_desc *desc, int axes) {
    static const int32_t ones[NNPOOL_MAX_AXES] = {1, 1, 1};
    if (desc->flags & NNPOOL_GLOBAL)
        put(out, " --global");
    put_axes(out, " --window ", desc->window, desc->window, axes);
    put_axes(out, " --stride ", desc->stride, desc->window, axes);
    put_axes(out, " --dilation ", desc->dilation, ones, axes);
    put_pads(out, desc, axes);
    if (desc->flags & NNPOOL_CEIL)
        put(out, " --ceil");
    if (desc->flags & NNPOOL_ADAPTIVE)
        put_sizes(out, " --adaptive ", desc->output_size, axes);
    else if (desc->output_size[0])
        put_sizes(out, " --output-size ", desc->output_size, axes);
}

static void put_arithmetic(writer *out, const nnpool_desc *desc) {
    if (desc->divisor_rule == NNPOOL_DIVIDE_GIVEN)
        put(out, " --divisor %ld", (long)desc->divisor);
    else if (desc->divisor_rule != NNPOOL_DIVIDE_INSIDE)
        put_name(out, "--divisor", NNPOOL_NAME_DIVISOR_RULE, desc->divisor_rule);
    if (desc->flags & NNPOOL_ORDERED)
        put(out, " --ordered");
    if (desc->dialect != NNPOOL_DIALECT_DEFAULT)
        put_name(out, "--dialect", NNPOOL_NAME_DIALECT, desc->dialect);
    if (desc->flags & NNPOOL_HAS_INPUT_QUANT)
        put_quant(out, "--input-quant", desc->input_quant);
    if (desc->flags & NNPOOL_HAS_OUTPUT_QUANT)
        put_quant(out, "--output-quant", desc->output_quant);
    if (desc->activation != NNPOOL_ACTIVATION_NONE)
        put_name(out, "--activation", NNPOOL_NAME_ACTIVATION, desc->activation);
    if (desc->flags & NNPOOL_HAS_CLAMP) {
        put(out, " --clamp ");
        put_real(out, desc->clamp_min, false);
        put(out, ":");
        put_real(out, desc->clamp_max, false);
    }
}

size_t nnpool_format_flags(const nnpool_desc *desc, char *text, size_t size) {
    writer out = start_writing(text, size);
    nnpool_desc ours;
    if (!desc || nnpool_adopt_struct(&ours, sizeof ours, desc, NULL) != NNPOOL_OK)
        return 0;
    desc = &ours;
    const char *layout = nnpool_layout_name(desc->layout, desc->rank);
    if (!layout) /* The rank may be out of range, and no array can be read without it. */
        return 0;

    put_sizes(&out, "--shape ", desc->shape, desc->rank);
    put_name(&out, "--dtype", NNPOOL_NAME_DTYPE, desc->dtype);
    put(&out, " --layout %s", layout);
    put_name(&out, "--op", NNPOOL_NAME_OP, desc->op);
    if (desc->op == NNPOOL_LP) {
        put(&out, " --p ");
        put_real(&out, desc->p, false);
    }
    put_geometry(&out, desc, desc->rank - 2);
    put_arithmetic(&out, desc);
    if (desc->flags & NNPOOL_INDICES) /* Only `nnpool run` touches the file. */
        put(&out, " --indices indices.npy");
    if (desc->flags & NNPOOL_HAS_INPUT_STRIDES)
        put_sizes(&out, " --input-strides ", desc->input_strides, desc->rank);
    if (desc->flags & NNPOOL_HAS_OUTPUT_STRIDES)
        put_sizes(&out, " --output-strides ", desc->output_strides, desc->rank);
    return out.length;
}
