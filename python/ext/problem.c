/* From a call's arguments to a descriptor. Whether it makes sense is for the library to say. */
#include "binding.h"

enum { MAX_THREADS = 1024 };

/* The library takes 0 for "default", so a value that must not mean that starts at 1. */
static const range TAPS = {1, INT32_MAX}, PADS = {0, INT32_MAX}, SIZES = {1, INT64_MAX};

static bool unknown_layout(PyObject *layout) {
    PyObject *choices = PyList_New(0);
    for (int i = 0; choices && nnpool_axes_at(i); i++)
        append_to(&choices, PyUnicode_FromString(nnpool_axes_at(i)));
    return not_one_of(layout, KEY_LAYOUT, choices);
}

static bool read_axes(problem *self, PyObject *layout, int rank) {
    if (layout) {
        const char *text = read_text(layout, KEY_LAYOUT);
        self->axes = text ? nnpool_axes_named(text) : NULL;
        if (!self->axes)
            return text && unknown_layout(layout);
        return (int)strlen(self->axes) == rank ||
               RAISE(ValueError, "layout: %s has %zu axes, but the input has %d", self->axes,
                     strlen(self->axes), rank);
    }
    self->axes = nnpool_default_axes(rank);
    if (self->axes)
        return true;
    if (rank == 3)
        return RAISE(
            ValueError,
            "layout: 3 axes are ambiguous; give 'hwc', 'chw', 'nwc', 'ncw', 'nhw' or 'dhw'");
    return RAISE(ValueError, "shape: pooling needs 1 to %d axes, not %d", NNPOOL_MAX_RANK, rank);
}

/* The entry of a per-axis value for `axis`. A number, or a sequence of one, serves every axis. */
static PyObject *entry_for(PyObject *value, keyword key, int axis, int axes) {
    const Py_ssize_t length = sequence_length(value);
    if (length < 0)
        return Py_NewRef(value);
    if (length == 1 || length == axes)
        return PySequence_GetItem(value, length == 1 ? 0 : axis);
    return PyErr_Format(PyExc_ValueError,
                        "%s: %zd values for %d spatial %s; give one, or one per axis",
                        keyword_names[key], length, axes, axes == 1 ? "axis" : "axes");
}

static bool read_entry(PyObject *value, keyword key, int axis, int axes, range allowed,
                       int64_t *whole) {
    PyObject *entry = entry_for(value, key, axis, axes);
    const bool done = entry && read_whole(entry, key, allowed, whole);
    Py_XDECREF(entry);
    return done;
}

static bool read_taps(const arguments *given, keyword key, int axes, int32_t *taps) {
    for (int axis = 0; given->at[key] && axis < axes; axis++) {
        int64_t whole = 0;
        if (!read_entry(given->at[key], key, axis, axes, TAPS, &whole))
            return false;
        taps[axis] = (int32_t)whole;
    }
    return true;
}

static bool read_output_size(const arguments *given, nnpool_desc *desc) {
    const keyword key = given->at[KEY_ADAPTIVE] ? KEY_ADAPTIVE : KEY_OUTPUT_SIZE;
    if (key == KEY_ADAPTIVE && given->at[KEY_OUTPUT_SIZE])
        return RAISE(ValueError, "output_size: does not apply to adaptive pooling");
    if (key == KEY_ADAPTIVE)
        desc->flags |= NNPOOL_ADAPTIVE;
    const int axes = desc->rank - 2;
    for (int axis = 0; given->at[key] && axis < axes; axis++)
        if (!read_entry(given->at[key], key, axis, axes, SIZES, &desc->output_size[axis]))
            return false;
    return true;
}

static bool read_pad_pair(PyObject *entry, int32_t *before, int32_t *after) {
    const Py_ssize_t length = sequence_length(entry);
    int64_t pair[2] = {0};
    if (length >= 0 && length != 2)
        return wrong_type(entry, KEY_PAD, "an integer or (before, after)");
    const bool done = length < 0 ? read_whole(entry, KEY_PAD, PADS, pair)
                                 : read_wholes(entry, 2, KEY_PAD, PADS, pair);
    *before = (int32_t)pair[0];
    *after = (int32_t)pair[length == 2];
    return done;
}

static bool read_pad(PyObject *pad, nnpool_desc *desc) {
    if (pad && PyUnicode_Check(pad))
        return read_name(pad, KEY_PAD, NNPOOL_NAME_PADDING, &desc->padding);
    bool done = true;
    for (int axis = 0; pad && done && axis < desc->rank - 2; axis++) {
        PyObject *entry = entry_for(pad, KEY_PAD, axis, desc->rank - 2);
        done = entry && read_pad_pair(entry, &desc->pad_before[axis], &desc->pad_after[axis]);
        Py_XDECREF(entry);
    }
    return done;
}

static bool read_windows(const arguments *given, nnpool_desc *desc) {
    const int axes = desc->rank - 2;
    const bool unpools = desc->op == NNPOOL_UNPOOL;
    if (!given->at[KEY_WINDOW] && !given->at[KEY_ADAPTIVE] && !(desc->flags & NNPOOL_GLOBAL) &&
        !(unpools && given->at[KEY_OUTPUT_SIZE]))
        return RAISE(TypeError, "give window%s",
                     unpools ? " or output_size" : ", global_ or adaptive");
    return read_taps(given, KEY_WINDOW, axes, desc->window) &&
           read_taps(given, KEY_STRIDE, axes, desc->stride) &&
           read_taps(given, KEY_DILATION, axes, desc->dilation) &&
           read_pad(given->at[KEY_PAD], desc) && read_output_size(given, desc);
}

static bool read_switch(const arguments *given, keyword key, uint32_t bit, uint32_t *flags) {
    PyObject *value = given->at[key];
    if (value && PyUnicode_Check(value)) /* "false" is true. */
        return wrong_type(value, key, "True or False");
    const int on = value ? PyObject_IsTrue(value) : 0;
    if (on > 0)
        *flags |= bit;
    return on >= 0;
}

static bool read_choice(const arguments *given, keyword key, int32_t kind, int32_t *named) {
    return !given->at[key] || read_name(given->at[key], key, kind, named);
}

static bool read_count(const arguments *given, keyword key, range allowed, int32_t *count) {
    int64_t whole = 0;
    const bool done = !given->at[key] || read_whole(given->at[key], key, allowed, &whole);
    *count = (int32_t)whole;
    return done;
}

static bool read_divisor(const arguments *given, problem *self) {
    nnpool_desc *desc = &self->desc;
    PyObject *divisor = given->at[KEY_DIVISOR];
    uint32_t include_pad = 0;
    if (!read_switch(given, KEY_INCLUDE_PAD, 1, &include_pad))
        return false;
    self->include_pad = include_pad;
    if (!divisor) {
        desc->divisor_rule = include_pad ? NNPOOL_DIVIDE_PADDED : NNPOOL_DIVIDE_INSIDE;
        return true;
    }
    desc->divisor_rule = NNPOOL_DIVIDE_GIVEN;
    const bool done =
        PyUnicode_Check(divisor)
            ? read_name(divisor, KEY_DIVISOR, NNPOOL_NAME_DIVISOR_RULE, &desc->divisor_rule)
            : read_count(given, KEY_DIVISOR, TAPS, &desc->divisor);
    return done && (!include_pad || desc->divisor_rule == NNPOOL_DIVIDE_PADDED ||
                    RAISE(ValueError, "include_pad: means divisor='padded', not %R", divisor));
}

/* A tuple of the two items of `value`. */
static PyObject *read_pair(PyObject *value, keyword key, const char *form) {
    if (sequence_length(value) == 2)
        return Py_BuildValue("NN", PySequence_GetItem(value, 0), PySequence_GetItem(value, 1));
    wrong_type(value, key, form);
    return NULL;
}

static bool read_quant(const arguments *given, keyword key, nnpool_desc *desc) {
    if (!given->at[key])
        return true;
    const bool input = key == KEY_INPUT_QUANT;
    double scale = 0;
    int64_t zero = 0;
    PyObject *pair = read_pair(given->at[key], key, "(scale, zero point)");
    const bool done =
        pair && read_real(PyTuple_GetItem(pair, 0), key, &scale) &&
        read_whole(PyTuple_GetItem(pair, 1), key, (range){INT32_MIN, INT32_MAX}, &zero);
    Py_XDECREF(pair);
    desc->flags |= input ? NNPOOL_HAS_INPUT_QUANT : NNPOOL_HAS_OUTPUT_QUANT;
    *(input ? &desc->input_quant : &desc->output_quant) =
        (nnpool_quant){(float)scale, (int32_t)zero};
    return done;
}

static bool read_clamp(PyObject *clamp, nnpool_desc *desc) {
    if (!clamp)
        return true;
    PyObject *pair = read_pair(clamp, KEY_CLAMP, "(low, high)");
    const bool done = pair && read_real(PyTuple_GetItem(pair, 0), KEY_CLAMP, &desc->clamp_min) &&
                      read_real(PyTuple_GetItem(pair, 1), KEY_CLAMP, &desc->clamp_max);
    Py_XDECREF(pair);
    desc->flags |= NNPOOL_HAS_CLAMP;
    return done;
}

static bool read_dtype(PyObject *dtype, int32_t *named) {
    if (!dtype || PyUnicode_Check(dtype))
        return !dtype || read_name(dtype, KEY_DTYPE, NNPOOL_NAME_DTYPE, named);
    PyObject *name = PyObject_CallMethod(helper_module(), "type_name", "(O)", dtype);
    const bool done = name && read_name(name, KEY_DTYPE, NNPOOL_NAME_DTYPE, named);
    Py_XDECREF(name);
    return done;
}

static bool read_arithmetic(const arguments *given, problem *self) {
    nnpool_desc *desc = &self->desc;
    return read_choice(given, KEY_OP, NNPOOL_NAME_OP, &desc->op) &&
           read_dtype(given->at[KEY_DTYPE], &desc->dtype) &&
           read_choice(given, KEY_DIALECT, NNPOOL_NAME_DIALECT, &desc->dialect) &&
           read_choice(given, KEY_ACTIVATION, NNPOOL_NAME_ACTIVATION, &desc->activation) &&
           (!given->at[KEY_P] || read_real(given->at[KEY_P], KEY_P, &desc->p)) &&
           read_divisor(given, self) && read_quant(given, KEY_INPUT_QUANT, desc) &&
           read_quant(given, KEY_OUTPUT_QUANT, desc) && read_clamp(given->at[KEY_CLAMP], desc);
}

static bool read_switches(const arguments *given, nnpool_desc *desc) {
    return read_switch(given, KEY_GLOBAL, NNPOOL_GLOBAL, &desc->flags) &&
           read_switch(given, KEY_CEIL, NNPOOL_CEIL, &desc->flags) &&
           read_switch(given, KEY_ORDERED, NNPOOL_ORDERED, &desc->flags) &&
           read_switch(given, KEY_RETURN_INDICES, NNPOOL_INDICES, &desc->flags) &&
           (desc->op != NNPOOL_UNPOOL || !(desc->flags & NNPOOL_INDICES) ||
            RAISE(ValueError, "return_indices: only max and min give indices"));
}

static bool read_options(const arguments *given, nnpool_options *options) {
    PyObject *limit = given->at[KEY_WORKSPACE_LIMIT];
    int64_t bytes = 0;
    if (limit && !read_whole(limit, KEY_WORKSPACE_LIMIT, (range){0, PTRDIFF_MAX}, &bytes))
        return false;
    options->flags = limit ? NNPOOL_HAS_WORKSPACE_LIMIT : 0;
    options->workspace_limit = (size_t)bytes;
    if (given->at[KEY_KERNEL]) {
        options->kernel = read_text(given->at[KEY_KERNEL], KEY_KERNEL);
        if (!options->kernel)
            return false;
    }
    return read_choice(given, KEY_ISA, NNPOOL_NAME_ISA, &options->isa);
}

static bool problem_read(problem *self, const arguments *given, int32_t op, const int64_t *shape,
                         int rank) {
    *self = (problem){.desc = {.struct_size = sizeof self->desc, .op = op},
                      .options = {.struct_size = sizeof self->options}};
    if (!read_axes(self, given->at[KEY_LAYOUT], rank))
        return false;
    nnpool_error error;
    if (nnpool_set_shape(&self->desc, self->axes, shape, &error) != NNPOOL_OK)
        return refused(&self->desc, &error);
    return read_arithmetic(given, self) && read_switches(given, &self->desc) &&
           read_windows(given, &self->desc) && read_options(given, &self->options) &&
           read_count(given, KEY_THREADS, (range){1, MAX_THREADS}, &self->threads) &&
           device_read(self, given);
}

static bool read_shape(PyObject *value, int64_t *shape, int *rank) {
    const Py_ssize_t length = sequence_length(value);
    if (length < 0)
        return wrong_type(value, KEY_SHAPE, "a sequence of integers");
    if (length > NNPOOL_MAX_RANK)
        return RAISE(ValueError, "shape: a tensor has at most %d axes", NNPOOL_MAX_RANK);
    *rank = (int)length;
    return read_wholes(value, *rank, KEY_SHAPE, (range){0, INT64_MAX}, shape);
}

bool problem_read_shaped(problem *self, const arguments *given, int32_t op) {
    int64_t shape[NNPOOL_MAX_RANK] = {0};
    int rank = 0;
    return read_shape(given->at[KEY_SHAPE], shape, &rank) &&
           problem_read(self, given, op, shape, rank);
}

static bool settle_type(nnpool_desc *desc, const array *input) {
    if (desc->dtype)
        return array_holds(input, desc->dtype) ||
               RAISE(TypeError, "dtype: x holds %s, and is never converted to %s", input->type_name,
                     nnpool_name(NNPOOL_NAME_DTYPE, desc->dtype));
    if (nnpool_name_lookup(NNPOOL_NAME_DTYPE, input->type_name, &desc->dtype) == NNPOOL_OK)
        return true;
    return unknown_type(input, desc->op);
}

/* Fails only if the caller has made warnings errors. */
static bool warn_of_default_layout(const problem *self, const arguments *given) {
    PyObject *x = given->at[KEY_X];
    if (given->at[KEY_LAYOUT] || is_plain_array(x))
        return true;
    PyObject *done =
        PyObject_CallMethod(advice_module(), "warn_of_default_layout", "Os", x, self->axes);
    Py_XDECREF(done);
    return done != NULL;
}

bool problem_open(problem *self, const arguments *given, int32_t op, array *input, array *indices) {
    if (!array_open(input, given->at[KEY_X], KEY_X) ||
        !problem_read(self, given, op, input->shape, input->buffer.ndim) ||
        !settle_type(&self->desc, input) || !warn_of_default_layout(self, given))
        return false;
    if (self->desc.op != NNPOOL_UNPOOL)
        return true;
    PyObject *places = given->at[KEY_INDICES];
    return places ? array_open_indices(indices, places, input, KEY_X)
                  : RAISE(TypeError, "indices: unpool needs them");
}

bool problem_resolve(const problem *self, nnpool_geometry *geometry, int64_t *output_shape) {
    nnpool_error error;
    geometry->struct_size = sizeof *geometry;
    if (nnpool_resolve(&self->desc, geometry, &error) != NNPOOL_OK)
        return refused(&self->desc, &error);
    nnpool_map_axes(full_axes(&self->desc), geometry->output_shape, self->axes, 1, output_shape);
    return true;
}
