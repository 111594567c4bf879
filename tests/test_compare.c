/* The arguments of nnpool_compare() that the command line cannot get wrong. */
#include "support.h"

#include <nnpool/compare.h>
#include <string.h>

static const int8_t input[] = {-1, 0};
static const int8_t tie_away[] = {-1};

static nnpool_desc pair_average(void) {
    nnpool_desc desc = image(NNPOOL_S8, NNPOOL_NHWC, 1, 1, 2);
    desc.op = NNPOOL_AVG;
    desc.window[0] = 1;
    desc.window[1] = 2;
    return desc;
}

static nnpool_compare_args valid_args(void) {
    return (nnpool_compare_args){.struct_size = sizeof(nnpool_compare_args),
                                 .input = input,
                                 .input_bytes = sizeof input,
                                 .expected = tie_away,
                                 .expected_bytes = sizeof tie_away,
                                 .expected_shape = {1, 1, 1, 1}};
}

static void assert_refused(const nnpool_desc *desc, const nnpool_compare_args *args,
                           const char *field) {
    nnpool_comparison *comparison = NULL;
    nnpool_error error = {0};
    assert_int_not_equal(nnpool_compare(&comparison, desc, NULL, args, &error), NNPOOL_OK);
    assert_string_equal(error.field, field);
    assert_null(comparison);
}

static void the_unedited_arguments_are_valid(void **state) {
    (void)state;
    nnpool_desc desc = pair_average();
    nnpool_compare_args args = valid_args();
    nnpool_comparison *comparison = NULL;
    assert_int_equal(nnpool_compare(&comparison, &desc, NULL, &args, NULL), NNPOOL_OK);
    assert_true(nnpool_comparison_matches(comparison) >> NNPOOL_DIALECT_TFLITE & 1);
    assert_false(nnpool_comparison_matches(comparison) >> NNPOOL_DIALECT_DEFAULT & 1);
    assert_null(nnpool_comparison_finding(comparison, -1));
    assert_null(nnpool_comparison_finding(comparison, INT32_MAX));
    nnpool_comparison_destroy(comparison);
    nnpool_comparison_destroy(NULL);
}

static void missing_or_short_arguments(void **state) {
    (void)state;
    nnpool_desc desc = pair_average();
    nnpool_compare_args args = valid_args();
    assert_int_equal(nnpool_compare(NULL, &desc, NULL, &args, NULL), NNPOOL_INVALID);
    assert_refused(NULL, &args, "desc");
    assert_refused(&desc, NULL, "args");
    args.struct_size = sizeof(void *);
    assert_refused(&desc, &args, "struct_size");
    args = valid_args();
    args.input = NULL;
    assert_refused(&desc, &args, "input");
    args = valid_args();
    args.input_bytes--;
    assert_refused(&desc, &args, "input_bytes");
    args = valid_args();
    args.expected_bytes--;
    assert_refused(&desc, &args, "expected_bytes");
}

static void a_bad_expected_tensor(void **state) {
    (void)state;
    static const int64_t shapes[][NNPOOL_MAX_RANK] = {
        {1, -1, 1, 1}, {1, 1, 1, 1, 1}, {1, INT64_MAX, INT64_MAX, 1}};
    nnpool_desc desc = pair_average();
    nnpool_compare_args args = valid_args();
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        memcpy(args.expected_shape, shapes[i], sizeof shapes[i]);
        assert_refused(&desc, &args, "expected_shape");
    }
    static const int16_t words[2] = {0};
    desc.dtype = NNPOOL_S16;
    args = valid_args();
    args.input = words;
    args.input_bytes = sizeof words;
    args.expected = (const char *)words + 1;
    args.expected_bytes = sizeof *words;
    assert_refused(&desc, &args, "expected");
}

static void an_unknown_dialect(void **state) {
    (void)state;
    nnpool_compare_args args = valid_args();
    nnpool_desc desc = pair_average();
    desc.dialect = 64;
    assert_refused(&desc, &args, "dialect");
}

static void strides_and_indices(void **state) {
    (void)state;
    nnpool_compare_args args = valid_args();
    nnpool_desc desc = pair_average();
    desc.flags = NNPOOL_HAS_INPUT_STRIDES;
    desc.input_strides[2] = 1;
    assert_refused(&desc, &args, "flags");
    desc = pair_average();
    desc.op = NNPOOL_MAX;
    desc.flags = NNPOOL_INDICES;
    assert_refused(&desc, &args, "indices");
    static const int64_t indices[] = {1};
    args.indices = indices;
    args.indices_bytes = sizeof indices - 1;
    assert_refused(&desc, &args, "indices_bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_unedited_arguments_are_valid),
        cmocka_unit_test(missing_or_short_arguments),
        cmocka_unit_test(a_bad_expected_tensor),
        cmocka_unit_test(an_unknown_dialect),
        cmocka_unit_test(strides_and_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
