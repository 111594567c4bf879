/* The one table of names for the constants in nnpool.h. */
#include <nnpool/text.h>

#include "host/spelling.h"

enum { MAX_ALIASES = 2 };

typedef struct {
    int32_t kind;
    int32_t value;
    const char *name;
    const char *aliases[MAX_ALIASES];
} name_row;

static const name_row rows[] = {
    {NNPOOL_NAME_OP, NNPOOL_MAX, "max", {NULL}},
    {NNPOOL_NAME_OP, NNPOOL_MIN, "min", {NULL}},
    {NNPOOL_NAME_OP, NNPOOL_AVG, "avg", {NULL}},
    {NNPOOL_NAME_OP, NNPOOL_RMS, "rms", {NULL}},
    {NNPOOL_NAME_OP, NNPOOL_LP, "lp", {NULL}},
    {NNPOOL_NAME_OP, NNPOOL_UNPOOL, "unpool", {NULL}},

    {NNPOOL_NAME_DTYPE, NNPOOL_F32, "f32", {"float32", "single"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_F16, "f16", {"float16", "half"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_BF16, "bf16", {"bfloat16"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_F64, "f64", {"float64", "double"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_S8, "s8", {"int8", "byte"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_U8, "u8", {"uint8", "ubyte"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_S16, "s16", {"int16", "short"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_U16, "u16", {"uint16", "ushort"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_S32, "s32", {"int32"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_S64, "s64", {"int64"}},
    {NNPOOL_NAME_DTYPE, NNPOOL_BOOL, "bool", {NULL}},

    {NNPOOL_NAME_PADDING, NNPOOL_PAD_VALID, "valid", {NULL}},
    {NNPOOL_NAME_PADDING, NNPOOL_PAD_SAME, "same", {NULL}},
    {NNPOOL_NAME_PADDING, NNPOOL_PAD_SAME_LOWER, "same-lower", {"same_lower"}},

    {NNPOOL_NAME_DIVISOR_RULE, NNPOOL_DIVIDE_INSIDE, "inside", {NULL}},
    {NNPOOL_NAME_DIVISOR_RULE, NNPOOL_DIVIDE_PADDED, "padded", {NULL}},
    {NNPOOL_NAME_DIVISOR_RULE, NNPOOL_DIVIDE_WINDOW, "window", {NULL}},

    {NNPOOL_NAME_ACTIVATION, NNPOOL_ACTIVATION_NONE, "none", {NULL}},
    {NNPOOL_NAME_ACTIVATION, NNPOOL_RELU, "relu", {NULL}},
    {NNPOOL_NAME_ACTIVATION, NNPOOL_RELU1, "relu1", {NULL}},
    {NNPOOL_NAME_ACTIVATION, NNPOOL_RELU6, "relu6", {NULL}},

    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_DEFAULT, "default", {"onnx"}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_TFLITE, "tflite", {"cmsis-nn", "nnapi"}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_TFLITE_MEAN, "tflite-mean", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS, "tflite-mean-keepdims", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_MINDSPORE, "mindspore", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_MINDSPORE_PLAIN, "mindspore-plain", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_ACL, "acl", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_ONNXRUNTIME, "onnxruntime", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_TORCH, "torch", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_TORCH_QNNPACK, "torch-qnnpack", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_ONEDNN, "onednn", {NULL}},
    {NNPOOL_NAME_DIALECT, NNPOOL_DIALECT_TFLITE_XNNPACK, "tflite-xnnpack", {NULL}},

    {NNPOOL_NAME_ISA, NNPOOL_ISA_BEST, "best", {NULL}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_PORTABLE, "portable", {NULL}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_SSE41, "sse41", {"sse4.1"}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_AVX2, "avx2", {NULL}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_AVX512, "avx512", {NULL}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_NEON, "neon", {NULL}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_DSP, "dsp", {NULL}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_HELIUM, "helium", {"mve"}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_WASM, "wasm", {"simd128"}},
    {NNPOOL_NAME_ISA, NNPOOL_ISA_RVV, "rvv", {NULL}},
};
static const name_row *const rows_end = rows + (sizeof rows / sizeof *rows);

static bool answers_to(const name_row *row, const char *text) {
    for (int i = 0; i < MAX_ALIASES && row->aliases[i]; i++)
        if (spells(text, row->aliases[i]))
            return true;
    return spells(text, row->name);
}

const char *nnpool_name(int32_t kind, int32_t value) {
    for (const name_row *row = rows; row < rows_end; row++)
        if (row->kind == kind && row->value == value)
            return row->name;
    return NULL;
}

const char *nnpool_name_at(int32_t kind, int32_t index, int32_t *value) {
    int32_t seen = 0;
    for (const name_row *row = rows; row < rows_end; row++) {
        if (row->kind != kind || seen++ != index)
            continue;
        if (value)
            *value = row->value;
        return row->name;
    }
    return NULL;
}

nnpool_status nnpool_name_lookup(int32_t kind, const char *name, int32_t *value) {
    if (!name || !value)
        return NNPOOL_INVALID;
    for (const name_row *row = rows; row < rows_end; row++) {
        if (row->kind == kind && answers_to(row, name)) {
            *value = row->value;
            return NNPOOL_OK;
        }
    }
    return NNPOOL_INVALID;
}

const char *nnpool_layout_name(int32_t layout, int32_t rank) {
    static const char *const names[][NNPOOL_MAX_AXES] = {
        [NNPOOL_CHANNELS_LAST] = {"nwc", "nhwc", "ndhwc"},
        [NNPOOL_CHANNELS_FIRST] = {"ncw", "nchw", "ncdhw"},
    };
    bool known = layout == NNPOOL_CHANNELS_LAST || layout == NNPOOL_CHANNELS_FIRST;
    return known && rank >= 3 && rank <= NNPOOL_MAX_RANK ? names[layout][rank - 3] : NULL;
}
