/* nnpool.compare() */
#include "binding.h"

#include <nnpool/compare.h>

static bool has_bit(int32_t dialect, uint64_t dialects) { return dialects >> dialect & 1; }

static PyObject *dialect_names(uint64_t dialects) {
    return names_of(NNPOOL_NAME_DIALECT, has_bit, dialects);
}

static PyObject *new_finding(const nnpool_finding *found) {
    static const char *const kinds[] = {[NNPOOL_FINDING_GROUP] = "group",
                                        [NNPOOL_FINDING_REFUSAL] = "refusal",
                                        [NNPOOL_FINDING_MIX_UP] = "mix-up",
                                        [NNPOOL_FINDING_CLOSEST] = "closest"};
    return new_result(
        "Finding",
        Py_BuildValue("sN NNN LLLd ssss N", kinds[found->kind], dialect_names(found->dialects),
                      PyBool_FromLong(found->flags & NNPOOL_FINDING_MATCHES),
                      PyBool_FromLong(found->flags & NNPOOL_FINDING_EXACT),
                      PyBool_FromLong(found->flags & NNPOOL_FINDING_EXACT_IF_ORDERED),
                      (long long)found->compared, (long long)found->differing,
                      (long long)found->skipped, found->largest_difference, found->cause,
                      found->detail, found->add, found->remove, desc_as_dict(found->desc)));
}

/* What the report starts with. `answer` has not been opened if nothing is expected. */
static PyObject *new_heading(const problem *asked, const array *input, const array *answer) {
    const int rank = input->buffer.ndim;
    problem plain = *asked; /* That the chosen dialect refuses is a finding, not a failure. */
    plain.desc.dialect = NNPOOL_DIALECT_DEFAULT;
    nnpool_geometry geometry;
    int64_t output_shape[NNPOOL_MAX_RANK] = {0};
    if (!problem_resolve(&plain, &geometry, output_shape))
        return NULL;
    return new_result("Heading",
                      Py_BuildValue("sss NNN N", nnpool_name(NNPOOL_NAME_OP, asked->desc.op),
                                    nnpool_name(NNPOOL_NAME_DTYPE, asked->desc.dtype), asked->axes,
                                    tuple_of(input->shape, rank), tuple_of(output_shape, rank),
                                    tuple_of(answer->shape, answer->buffer.obj ? rank : 0),
                                    PyBool_FromLong(asked->include_pad)));
}

/* Takes `heading`, which may be NULL. */
static PyObject *new_comparison(const nnpool_comparison *comparison, PyObject *heading) {
    PyObject *findings = heading ? PyList_New(0) : NULL;
    for (int32_t i = 0; findings && nnpool_comparison_finding(comparison, i); i++)
        append_to(&findings, new_finding(nnpool_comparison_finding(comparison, i)));
    if (!findings) {
        Py_XDECREF(heading);
        return NULL;
    }
    return new_result("Comparison",
                      Py_BuildValue("NNN", dialect_names(nnpool_comparison_matches(comparison)),
                                    findings, heading));
}

static bool fits_layout(const array *answer, keyword key, const problem *asked) {
    return (size_t)answer->buffer.ndim == strlen(asked->axes) ||
           RAISE(ValueError, "%s: has %d axes, but the layout is %s", keyword_names[key],
                 answer->buffer.ndim, asked->axes);
}

static bool open_expected(array *expected, PyObject *object, const problem *asked) {
    if (!array_open(expected, object, KEY_EXPECTED))
        return false;
    if (!array_holds(expected, asked->desc.dtype))
        return RAISE(TypeError, "expected: holds %s, but the result is %s", expected->type_name,
                     nnpool_name(NNPOOL_NAME_DTYPE, asked->desc.dtype));
    return fits_layout(expected, KEY_EXPECTED, asked) && array_make_dense(expected);
}

/* Unpool's indices are an input, and are open already. */
static bool open_expected_indices(array *indices, PyObject *object, const array *expected,
                                  problem *asked) {
    if (!object || asked->desc.op == NNPOOL_UNPOOL)
        return true;
    if (asked->desc.op != NNPOOL_MAX && asked->desc.op != NNPOOL_MIN)
        return RAISE(ValueError, "indices: only max, min and unpool have them");
    asked->desc.flags |= NNPOOL_INDICES;
    return array_open_indices(indices, object, expected, KEY_EXPECTED) &&
           fits_layout(indices, KEY_INDICES, asked);
}

static PyObject *compare(const problem *asked, const array *input, const array *indices,
                         const array *expected) {
    nnpool_compare_args args = {
        .struct_size = sizeof args,
        .threads = usable_threads(asked),
        .input = input->buffer.buf,
        .input_bytes = array_span(input),
        .indices = indices->buffer.buf,
        .indices_bytes = array_span(indices),
        .expected = expected->buffer.buf,
        .expected_bytes = array_span(expected),
    };
    const array *answer = asked->desc.flags & NNPOOL_INDICES ? indices : expected;
    if (answer->buffer.obj)
        nnpool_map_axes(asked->axes, answer->shape, full_axes(&asked->desc), 1,
                        args.expected_shape);
    nnpool_comparison *comparison = NULL;
    nnpool_error error;
    PyThreadState *python = PyEval_SaveThread();
    const nnpool_status status =
        nnpool_compare(&comparison, &asked->desc, &asked->options, &args, &error);
    PyEval_RestoreThread(python);
    if (status != NNPOOL_OK) {
        refused(&asked->desc, &error);
        return NULL;
    }
    PyObject *result = new_comparison(comparison, new_heading(asked, input, answer));
    nnpool_comparison_destroy(comparison);
    return result;
}

PyObject *perform_compare(const arguments *given, int32_t op) {
    problem asked;
    array input = {0};
    array indices = {0};
    array expected = {0};
    PyObject *theirs = given->at[KEY_EXPECTED];
    const bool open = problem_open(&asked, given, op, &input, &indices) &&
                      (!theirs || open_expected(&expected, theirs, &asked)) &&
                      open_expected_indices(&indices, given->at[KEY_INDICES], &expected, &asked) &&
                      array_make_dense(&input);
    PyObject *result = open ? compare(&asked, &input, &indices, &expected) : NULL;
    array_close(&input);
    array_close(&indices);
    array_close(&expected);
    return result;
}
