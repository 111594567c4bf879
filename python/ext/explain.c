/* nnpool.explain() */
#include "binding.h"

PyObject *new_result(const char *class_name, PyObject *fields) {
    PyObject *module = fields ? PyImport_ImportModule("nnpool._results") : NULL;
    PyObject *type = module ? PyObject_GetAttrString(module, class_name) : NULL;
    PyObject *result = type ? PyObject_CallObject(type, fields) : NULL;
    Py_XDECREF(type);
    Py_XDECREF(module);
    Py_XDECREF(fields);
    return result;
}

static PyObject *per_axis(const nnpool_desc *desc, const int32_t *values) {
    const int64_t wide[NNPOOL_MAX_AXES] = {values[0], values[1], values[2]};
    return tuple_of(wide, desc->rank - 2);
}

/* Each is a key and its value, for Py_BuildValue(). */
#define FIELD(name) #name, desc->name
#define PER_AXIS(name) #name, per_axis(desc, desc->name)
#define SIZES(name, count) #name, tuple_of(desc->name, count)
#define QUANT(name) #name, (double)desc->name.scale, desc->name.zero_point

PyObject *desc_as_dict(const nnpool_desc *desc) {
    return Py_BuildValue(
        "{sI sI si si si si sN  sN sN sN sN sN si sN  si si si si s(di) s(di) sd sd  sN sN sd}",
        FIELD(struct_size), FIELD(flags), FIELD(op), FIELD(dtype), FIELD(layout), FIELD(rank),
        SIZES(shape, desc->rank), PER_AXIS(window), PER_AXIS(stride), PER_AXIS(dilation),
        PER_AXIS(pad_before), PER_AXIS(pad_after), FIELD(padding),
        SIZES(output_size, desc->rank - 2), FIELD(divisor_rule), FIELD(divisor), FIELD(dialect),
        FIELD(activation), QUANT(input_quant), QUANT(output_quant), FIELD(clamp_min),
        FIELD(clamp_max), SIZES(input_strides, desc->rank), SIZES(output_strides, desc->rank),
        FIELD(p));
}

static PyObject *launches_of(const nnpool_opencl_plan *plan) {
    nnpool_opencl_launch launch = {.struct_size = sizeof launch};
    int32_t count = 0;
    while (nnpool_opencl_plan_launch(plan, count, &launch, NULL) == NNPOOL_OK)
        count++;
    PyObject *launches = PyTuple_New(count);
    for (int32_t i = 0; launches && i < count; i++) {
        nnpool_opencl_plan_launch(plan, i, &launch, NULL);
        PyObject *item = new_result("Launch", Py_BuildValue("KIK", (unsigned long long)launch.items,
                                                            (unsigned)launch.group_items,
                                                            (unsigned long long)launch.item_loads));
        if (!item || PyTuple_SetItem(launches, i, item) != 0)
            Py_CLEAR(launches);
    }
    return launches;
}

/* Returns the launches, of which the CPU has none. */
static PyObject *choose_kernel(const problem *asked, const char **kernel, size_t *workspace) {
    if (asked->opencl) {
        nnpool_opencl_plan *plan = device_plan(asked);
        if (!plan)
            return NULL;
        *kernel = nnpool_opencl_plan_kernel(plan);
        *workspace = nnpool_opencl_plan_workspace(plan);
        PyObject *launches = launches_of(plan);
        nnpool_opencl_plan_destroy(plan);
        return launches;
    }
    nnpool_plan plan;
    nnpool_error error;
    if (nnpool_plan_init(&plan, &asked->desc, &asked->options, &error) != NNPOOL_OK) {
        refused(&asked->desc, &error);
        return NULL;
    }
    *kernel = nnpool_plan_kernel(&plan);
    *workspace = nnpool_plan_workspace(&plan);
    return PyTuple_New(0);
}

PyObject *perform_explain(const arguments *given, int32_t op) {
    int64_t output_shape[NNPOOL_MAX_RANK] = {0};
    problem asked;
    nnpool_geometry geometry;
    const char *kernel = NULL;
    size_t workspace = 0;
    if (!problem_read_shaped(&asked, given, op) ||
        !problem_resolve(&asked, &geometry, output_shape))
        return NULL;
    PyObject *launches = choose_kernel(&asked, &kernel, &workspace);
    if (!launches)
        return NULL;

    const int rank = (int)strlen(asked.axes);
    const int axes = geometry.rank - 2;
    char flags[NNPOOL_FORMAT_FLAGS_BYTES];
    nnpool_format_flags(&asked.desc, flags, sizeof flags);
    return new_result(
        "Explanation",
        Py_BuildValue("NNNNNNsKsNN", tuple_of(output_shape, rank), tuple_of(geometry.window, axes),
                      tuple_of(geometry.stride, axes), tuple_of(geometry.dilation, axes),
                      tuple_of(geometry.pad_before, axes), tuple_of(geometry.pad_after, axes),
                      kernel, (unsigned long long)workspace, flags, desc_as_dict(&asked.desc),
                      launches));
}
