/* Every way in which a descriptor is refused, through every function that takes one. */
#include "support.h"

#include <math.h>
#include <nnpool/text.h>
#include <string.h>

/* ---- Edits to a valid descriptor ---- */

typedef enum field_type { NO_FIELD, INT32, INT64, FLOAT, DOUBLE } field_type;

typedef struct edit {
    field_type type;
    size_t offset;
    double value; /* Every integer below is exact in a double. */
} edit;

#define TYPE_OF(field)                                                                             \
    _Generic(((nnpool_desc *)0)->field,                                                            \
        int64_t: INT64,                                                                            \
        float: FLOAT,                                                                              \
        double: DOUBLE,                                                                            \
        default: INT32)
#define SET(field, value) {TYPE_OF(field), offsetof(nnpool_desc, field), value}
#define S8 SET(dtype, NNPOOL_S8)
#define AVG SET(op, NNPOOL_AVG)
#define FLAGS(bits) SET(flags, bits)
#define GLOBAL FLAGS(NNPOOL_GLOBAL), SET(window[0], 0), SET(window[1], 0)
#define ADAPTIVE FLAGS(NNPOOL_ADAPTIVE), SET(window[0], 0), SET(window[1], 0)
#define LP(order) SET(op, NNPOOL_LP), SET(p, order)
#define UNPOOL SET(op, NNPOOL_UNPOOL)
#define INPUT_QUANT(s, z)                                                                          \
    FLAGS(NNPOOL_HAS_INPUT_QUANT), SET(input_quant.scale, s), SET(input_quant.zero_point, z)
#define OUTPUT_QUANT(s, z)                                                                         \
    FLAGS(NNPOOL_HAS_OUTPUT_QUANT), SET(output_quant.scale, s), SET(output_quant.zero_point, z)
#define CLAMP(low, high) FLAGS(NNPOOL_HAS_CLAMP), SET(clamp_min, low), SET(clamp_max, high)
#define SHAPE(a, b, c, d) SET(shape[0], a), SET(shape[1], b), SET(shape[2], c), SET(shape[3], d)
#define INPUT_STRIDES(a, b, c, d)                                                                  \
    FLAGS(NNPOOL_HAS_INPUT_STRIDES), SET(input_strides[0], a), SET(input_strides[1], b),           \
        SET(input_strides[2], c), SET(input_strides[3], d)
#define OUTPUT_STRIDES(a, b, c, d)                                                                 \
    FLAGS(NNPOOL_HAS_OUTPUT_STRIDES), SET(output_strides[0], a), SET(output_strides[1], b),        \
        SET(output_strides[2], c), SET(output_strides[3], d)
#define SIZE(height, width) SET(output_size[0], height), SET(output_size[1], width)

static void apply(nnpool_desc *desc, edit change) {
    void *field = (char *)desc + change.offset;
    switch (change.type) {
    case INT32: *(int32_t *)field = (int32_t)change.value; break;
    case INT64: *(int64_t *)field = (int64_t)change.value; break;
    case FLOAT: *(float *)field = (float)change.value; break;
    case DOUBLE: *(double *)field = change.value; break;
    case NO_FIELD: break;
    }
}

/* 2x6x8x3 to 2x3x4x3. */
static nnpool_desc valid_desc(void) {
    nnpool_desc desc = image(NNPOOL_F32, NNPOOL_NHWC, 3, 6, 8);
    desc.shape[0] = 2;
    desc.window[0] = desc.window[1] = 2;
    return desc;
}

/* ---- The refusals ---- */

enum { MOST_EDITS = 7 };

typedef struct refusal {
    const char *name;
    const char *field;
    int32_t index;
    edit edits[MOST_EDITS];
} refusal;

static refusal invalid[] = {
    {"no struct size", "struct_size", -1, {SET(struct_size, 0)}},
    {"struct without a window",
     "struct_size",
     -1,
     {SET(struct_size, offsetof(nnpool_desc, window))}},
    {"struct of a pointer's size", "struct_size", -1, {SET(struct_size, sizeof(void *))}},
    {"no op", "op", -1, {SET(op, 0)}},
    {"no type", "dtype", -1, {SET(dtype, 0)}},
    {"no rank", "rank", -1, {SET(rank, 0)}},
    {"no spatial axis", "rank", -1, {SET(rank, 2)}},
    {"rank too high", "rank", -1, {SET(rank, NNPOOL_MAX_RANK + 1)}},
    {"negative batch", "shape", 0, {SET(shape[0], -1)}},
    {"no height", "shape", 1, {SET(shape[1], 0)}},
    {"negative width", "shape", 2, {SET(shape[2], -8)}},
    {"no channels", "shape", 3, {SET(shape[3], 0)}},
    {"size beyond the rank", "shape", 4, {SET(shape[4], 1)}},

    {"no window", "window", 1, {SET(window[1], 0)}},
    {"negative window", "window", 0, {SET(window[0], -2)}},
    {"window beyond the rank", "window", 2, {SET(window[2], 2)}},
    {"window larger than the input", "window", 0, {SET(window[0], 7)}},
    {"dilated window larger than the input", "window", 1, {SET(dilation[1], 8)}},
    {"largest window and dilation",
     "window",
     0,
     {SET(window[0], INT32_MAX), SET(dilation[0], INT32_MAX)}},
    {"negative stride", "stride", 1, {SET(stride[1], -1)}},
    {"stride beyond the rank", "stride", 2, {SET(stride[2], 1)}},
    {"negative dilation", "dilation", 0, {SET(dilation[0], -1)}},
    {"negative pad before", "pad_before", 1, {SET(pad_before[1], -1)}},
    {"negative pad after", "pad_after", 0, {SET(pad_after[0], -1)}},
    {"first window all padding", "pad_before", 0, {SET(pad_before[0], 2)}},
    {"last window all padding", "pad_after", 1, {SET(pad_after[1], 2)}},
    {"middle window straddles the input",
     "dilation",
     0,
     {SET(dilation[0], 7), SET(stride[0], 1), SET(pad_before[0], 7), SET(pad_after[0], 7)}},
    {"pads with SAME", "pad_before", 0, {SET(padding, NNPOOL_PAD_SAME), SET(pad_before[0], 1)}},
    {"pads with VALID", "pad_after", 1, {SET(padding, NNPOOL_PAD_VALID), SET(pad_after[1], 1)}},

    {"output size for one axis", "output_size", 1, {SIZE(3, 0)}},
    {"negative output size", "output_size", 0, {SIZE(-1, 4)}},
    {"output size past the input", "output_size", 1, {SIZE(3, 5)}},
    {"output size that overflows", "output_size", 0, {SIZE(0x1p62, 4)}},
    {"output size with SAME", "output_size", 0, {SIZE(3, 4), SET(padding, NNPOOL_PAD_SAME)}},
    {"output size with ceil", "output_size", 0, {SIZE(3, 4), FLAGS(NNPOOL_CEIL)}},

    {"global with a window", "window", 0, {FLAGS(NNPOOL_GLOBAL)}},
    {"global with a stride", "stride", 1, {GLOBAL, SET(stride[1], 1)}},
    {"global with dilation", "dilation", 0, {GLOBAL, SET(dilation[0], 2)}},
    {"global with a pad", "pad_after", 0, {GLOBAL, SET(pad_after[0], 1)}},
    {"global with an output size", "output_size", 0, {GLOBAL, SIZE(1, 1)}},

    {"adaptive without a size", "output_size", 0, {ADAPTIVE}},
    {"adaptive with a negative size", "output_size", 1, {ADAPTIVE, SIZE(2, -1)}},
    {"adaptive with a window", "window", 0, {FLAGS(NNPOOL_ADAPTIVE), SIZE(2, 2)}},
    {"adaptive with a stride", "stride", 1, {ADAPTIVE, SIZE(2, 2), SET(stride[1], 1)}},
    {"adaptive with dilation", "dilation", 0, {ADAPTIVE, SIZE(2, 2), SET(dilation[0], 2)}},
    {"adaptive with a pad", "pad_before", 1, {ADAPTIVE, SIZE(2, 2), SET(pad_before[1], 1)}},
    {"adaptive and global", "flags", -1, {ADAPTIVE, FLAGS(NNPOOL_ADAPTIVE | NNPOOL_GLOBAL)}},

    {"lp without p", "p", -1, {LP(0)}},
    {"p below 1", "p", -1, {LP(0.5)}},
    {"negative p", "p", -1, {LP(-2)}},
    {"p of minus infinity", "p", -1, {LP(-INFINITY)}},
    {"NaN p", "p", -1, {LP(NAN)}},
    {"p without lp", "p", -1, {SET(op, NNPOOL_RMS), SET(p, 2)}},

    {"indices of an average", "flags", -1, {AVG, FLAGS(NNPOOL_INDICES)}},
    {"indices of a norm", "flags", -1, {LP(2), FLAGS(NNPOOL_INDICES)}},

    {"unpool without window or size", "window", 0, {UNPOOL, SET(window[0], 0), SET(window[1], 0)}},

    {"no divisor given", "divisor", -1, {AVG, SET(divisor_rule, NNPOOL_DIVIDE_GIVEN)}},
    {"negative divisor",
     "divisor",
     -1,
     {AVG, SET(divisor_rule, NNPOOL_DIVIDE_GIVEN), SET(divisor, -4)}},
    {"divisor without its rule", "divisor", -1, {AVG, SET(divisor, 4)}},

    {"quantised float input", "input_quant", -1, {INPUT_QUANT(1, 0)}},
    {"quantised float output", "output_quant", -1, {OUTPUT_QUANT(1, 0)}},
    {"scale of zero", "input_quant", -1, {S8, INPUT_QUANT(0, 0)}},
    {"negative scale", "output_quant", -1, {S8, OUTPUT_QUANT(-1, 0)}},
    {"NaN scale", "input_quant", -1, {S8, INPUT_QUANT(NAN, 0)}},
    {"infinite scale", "output_quant", -1, {S8, OUTPUT_QUANT(INFINITY, 0)}},
    {"zero point above s8", "input_quant", -1, {S8, INPUT_QUANT(1, 128)}},
    {"zero point below u8", "output_quant", -1, {SET(dtype, NNPOOL_U8), OUTPUT_QUANT(1, -1)}},
    {"zero point below s16", "input_quant", -1, {SET(dtype, NNPOOL_S16), INPUT_QUANT(1, -32769)}},
    {"zero point above u16", "output_quant", -1, {SET(dtype, NNPOOL_U16), OUTPUT_QUANT(1, 65536)}},
    {"quantised f16", "input_quant", -1, {SET(dtype, NNPOOL_F16), INPUT_QUANT(1, 0)}},

    {"clamp upside down", "clamp_min", -1, {CLAMP(1, 0)}},
    {"NaN lower bound", "clamp_min", -1, {CLAMP(NAN, 0)}},
    {"NaN upper bound", "clamp_max", -1, {CLAMP(0, NAN)}},
    {"clamp above the type", "clamp_min", -1, {S8, CLAMP(128, 200)}},
    {"clamp below the type", "clamp_max", -1, {S8, CLAMP(-200, -129)}},
    {"fractional lower bound", "clamp_min", -1, {S8, CLAMP(0.5, 2)}},
    {"fractional upper bound", "clamp_max", -1, {S8, CLAMP(0, 2.5)}},

    {"scale without its flag", "input_quant", -1, {S8, SET(input_quant.scale, 0.5)}},
    {"zero point without its flag", "output_quant", -1, {S8, SET(output_quant.zero_point, 3)}},
    {"lower bound without its flag", "clamp_min", -1, {SET(clamp_min, -1)}},
    {"upper bound without its flag", "clamp_max", -1, {SET(clamp_max, 6)}},
    {"input strides without their flag", "input_strides", 3, {SET(input_strides[3], 1)}},
    {"output strides without their flag", "output_strides", 0, {SET(output_strides[0], 36)}},

    {"negative input stride", "input_strides", 1, {INPUT_STRIDES(144, -24, 3, 1)}},
    {"negative output stride", "output_strides", 0, {OUTPUT_STRIDES(-36, 12, 3, 1)}},
    {"gaps in the input's last axis", "input_strides", 3, {INPUT_STRIDES(288, 48, 6, 2)}},
    {"gaps in the output's last axis", "output_strides", 3, {OUTPUT_STRIDES(72, 24, 6, 2)}},
    {"output pixels overlap", "output_strides", 2, {OUTPUT_STRIDES(36, 12, 2, 1)}},
    {"output images overlap by one", "output_strides", 0, {OUTPUT_STRIDES(35, 12, 3, 1)}},
    {"output stride of zero", "output_strides", 1, {OUTPUT_STRIDES(36, 0, 3, 1)}},
};

/* Values that a later release may define: invalid or unsupported, but never ignored. */
static refusal unknown[] = {
    {"unknown flag", "flags", -1, {FLAGS(1 << 30)}},
    {"unknown op", "op", -1, {SET(op, 1000)}},
    {"negative op", "op", -1, {SET(op, -1)}},
    {"unknown type", "dtype", -1, {SET(dtype, 1000)}},
    {"negative type", "dtype", -1, {SET(dtype, -1)}},
    {"unknown layout", "layout", -1, {SET(layout, 1000)}},
    {"unknown padding", "padding", -1, {SET(padding, 1000)}},
    {"unknown divisor rule", "divisor_rule", -1, {AVG, SET(divisor_rule, 1000)}},
    {"unknown dialect", "dialect", -1, {SET(dialect, 1000)}},
    {"negative dialect", "dialect", -1, {SET(dialect, -1)}},
    {"unknown activation", "activation", -1, {SET(activation, 1000)}},
};

/* Parts that are each well formed, but do not go together. */
static refusal inapplicable[] = {
    {"integer rms", "op", -1, {S8, SET(op, NNPOOL_RMS)}},
    {"integer lp", "op", -1, {SET(dtype, NNPOOL_U16), LP(2)}},
    {"ordered f16 average", "flags", -1, {AVG, SET(dtype, NNPOOL_F16), FLAGS(NNPOOL_ORDERED)}},
    {"ordered f64 average", "flags", -1, {AVG, SET(dtype, NNPOOL_F64), FLAGS(NNPOOL_ORDERED)}},
    {"ordered rms", "flags", -1, {SET(op, NNPOOL_RMS), FLAGS(NNPOOL_ORDERED)}},
    {"global unpool", "flags", -1, {UNPOOL, GLOBAL}},
    {"adaptive unpool", "flags", -1, {UNPOOL, ADAPTIVE, SIZE(8, 8)}},
    {"unpool with an activation", "activation", -1, {UNPOOL, SET(activation, NNPOOL_RELU)}},
    {"unpool that requantises", "output_quant", -1, {UNPOOL, S8, OUTPUT_QUANT(2, 0)}},
};

static refusal unsupported[] = {
    {"torch requantises",
     "output_quant",
     -1,
     {S8, SET(dialect, NNPOOL_DIALECT_TORCH), OUTPUT_QUANT(2, 0)}},
    {"qnnpack requantises",
     "output_quant",
     -1,
     {S8, AVG, SET(dialect, NNPOOL_DIALECT_TORCH_QNNPACK), OUTPUT_QUANT(1, 1)}},
    {"onednn requantises",
     "output_quant",
     -1,
     {S8, AVG, SET(dialect, NNPOOL_DIALECT_ONEDNN), OUTPUT_QUANT(2, 0)}},
    {"tflite with unequal scales",
     "output_quant",
     -1,
     {S8, SET(dialect, NNPOOL_DIALECT_TFLITE), OUTPUT_QUANT(2, 0)}},
    {"tflite with unequal zero points",
     "output_quant",
     -1,
     {S8, SET(dialect, NNPOOL_DIALECT_TFLITE), OUTPUT_QUANT(1, 1)}},
};

/* No single entry is at fault, so the index is not checked. */
static refusal overflowing[] = {
    {"elements overflow", "shape", 0, {SHAPE(0x1p16, 0x1p16, 0x1p16, 0x1p16)}},
    {"bytes overflow", "shape", 0, {SHAPE(0x1p30, 2, 2, 0x1p30)}},
    {"one size overflows", "shape", 0, {SET(shape[1], 0x1p62)}},
    {"adaptive output overflows", "output_size", 0, {ADAPTIVE, SIZE(0x1p40, 0x1p40)}},
    {"adaptive windows overflow", "output_size", 1, {ADAPTIVE, SIZE(1, 0x1p61)}},
    {"unpooled size overflows",
     "stride",
     0,
     {UNPOOL, SET(shape[1], 0x1p32), SET(stride[0], 0x1p30)}},
    {"input stride overflows", "input_strides", 0, {INPUT_STRIDES(144, 0x1p62, 3, 1)}},
    {"output stride overflows", "output_strides", 0, {OUTPUT_STRIDES(0x1p62, 12, 3, 1)}},
};

static nnpool_error refuse_everywhere(const nnpool_desc *desc) {
    static const float input[2 * 6 * 8 * 3];
    struct {
        float output[2 * 3 * 4 * 3];
        int64_t shape[NNPOOL_MAX_RANK];
        nnpool_plan plan;
    } results;
    nnpool_geometry geometry;
    memset(&results, UNTOUCHED, sizeof results);
    memset(&geometry, UNTOUCHED, sizeof geometry);
    geometry.struct_size = sizeof geometry;

    nnpool_error error = {0};
    nnpool_status status =
        nnpool_pool(desc, input, sizeof input, results.output, sizeof results.output, &error);
    assert_int_not_equal(status, NNPOOL_OK);
    assert_int_equal(error.status, status);
    assert_true(error.reason && error.reason[0]);
    assert_int_equal(
        nnpool_pool(desc, input, sizeof input, results.output, sizeof results.output, NULL),
        status);
    assert_int_equal(nnpool_output_shape(desc, results.shape, NULL), status);
    assert_int_equal(nnpool_plan_init(&results.plan, desc, NULL, NULL), status);
    assert_int_equal(nnpool_resolve(desc, &geometry, NULL), status);
    assert_untouched(&results, sizeof results);
    assert_untouched(&geometry.rank, sizeof geometry - offsetof(nnpool_geometry, rank));
    return error;
}

static nnpool_error refuse_edited(const refusal *expected) {
    nnpool_desc desc = valid_desc();
    for (int i = 0; i < MOST_EDITS; i++)
        apply(&desc, expected->edits[i]);
    nnpool_error error = refuse_everywhere(&desc);
    assert_string_equal(error.field, expected->field);
    return error;
}

static void is_invalid(void **state) {
    const refusal *expected = *state;
    nnpool_error error = refuse_edited(expected);
    assert_int_equal(error.status, NNPOOL_INVALID);
    assert_int_equal(error.index, expected->index);
}

static void is_unsupported(void **state) {
    assert_int_equal(refuse_edited(*state).status, NNPOOL_UNSUPPORTED);
}

static void is_refused(void **state) { refuse_edited(*state); }

/* ---- Without a table ---- */

static void the_unedited_descriptor_is_valid(void **state) {
    (void)state;
    nnpool_desc desc = valid_desc();
    const int64_t expected[] = {2, 3, 4, 3};
    int64_t shape[4]; /* Exactly `rank` sizes are written. */
    assert_int_equal(nnpool_output_shape(&desc, shape, NULL), NNPOOL_OK);
    assert_memory_equal(shape, expected, sizeof expected);
}

static void no_descriptor(void **state) {
    (void)state;
    assert_string_equal(refuse_everywhere(NULL).field, "desc");
}

static void a_longer_descriptor_needs_a_zero_tail(void **state) {
    (void)state;
    struct {
        nnpool_desc desc;
        unsigned char tail[24];
    } longer = {.desc = valid_desc()};
    longer.desc.struct_size = sizeof longer;
    plan_for(&longer.desc, NULL);
    for (size_t i = 0; i < sizeof longer.tail; i++) {
        longer.tail[i] = 1;
        assert_string_equal(refuse_everywhere(&longer.desc).field, "struct_size");
        longer.tail[i] = 0;
    }
}

static void a_shorter_descriptor_gets_defaults(void **state) {
    (void)state;
    nnpool_desc desc = valid_desc();
    desc.struct_size = offsetof(nnpool_desc, input_strides);
    memset(desc.input_strides, 0xFF, sizeof desc.input_strides); /* Refused, if it were read. */
    plan_for(&desc, NULL);
    nnpool_desc whole = valid_desc();
    assert_int_equal(nnpool_format_flags(&desc, NULL, 0), nnpool_format_flags(&whole, NULL, 0));
}

static void the_longest_flags_fit_their_bound(void **state) {
    (void)state;
    nnpool_desc desc;
    memset(&desc, 0x80, sizeof desc); /* Every number is negative, and has all its digits. */
    desc.struct_size = sizeof desc;
    desc.flags = UINT32_MAX;
    desc.op = NNPOOL_LP;
    desc.layout = NNPOOL_NCDHW;
    desc.rank = NNPOOL_MAX_RANK;
    desc.padding = NNPOOL_PAD_EXPLICIT;
    desc.pad_after[0]++;
    assert_in_range(nnpool_format_flags(&desc, NULL, 0), 800, NNPOOL_FORMAT_FLAGS_BYTES - 1);
}

static void the_stride_of_a_unit_axis_is_ignored(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 1, 1, 8), 3, 1);
    const edit edits[] = {INPUT_STRIDES(0x1p62, 0, 2, 7), OUTPUT_STRIDES(0, 1, 3, 0),
                          FLAGS(NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES)};
    for (int i = 0; i < COUNT_OF(edits); i++)
        apply(&desc, edits[i]);
    nnpool_plan plan = plan_for(&desc, NULL);
    job work = job_new(&desc);
    job_run(&work, &plan);
    assert_output_right(&work, &plan);
    job_free(&work);
}

static struct CMUnitTest *add_table(struct CMUnitTest *next, refusal *table, int count,
                                    CMUnitTestFunction test) {
    for (int i = 0; i < count; i++)
        *next++ = (struct CMUnitTest){
            .name = table[i].name, .test_func = test, .initial_state = &table[i]};
    return next;
}

int main(void) {
    struct CMUnitTest tables[COUNT_OF(invalid) + COUNT_OF(unsupported) + COUNT_OF(unknown) +
                             COUNT_OF(inapplicable) + COUNT_OF(overflowing)];
    struct CMUnitTest *next = add_table(tables, invalid, COUNT_OF(invalid), is_invalid);
    next = add_table(next, unsupported, COUNT_OF(unsupported), is_unsupported);
    next = add_table(next, unknown, COUNT_OF(unknown), is_refused);
    next = add_table(next, inapplicable, COUNT_OF(inapplicable), is_refused);
    add_table(next, overflowing, COUNT_OF(overflowing), is_refused);
    const struct CMUnitTest others[] = {
        cmocka_unit_test(the_unedited_descriptor_is_valid),
        cmocka_unit_test(no_descriptor),
        cmocka_unit_test(a_longer_descriptor_needs_a_zero_tail),
        cmocka_unit_test(a_shorter_descriptor_gets_defaults),
        cmocka_unit_test(the_longest_flags_fit_their_bound),
        cmocka_unit_test(the_stride_of_a_unit_axis_is_ignored),
    };
    return cmocka_run_group_tests(tables, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
