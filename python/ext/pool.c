/* Pools arrays where they lie if a descriptor can say how, and through copies otherwise. */
#include "binding.h"

typedef struct {
    problem asked;
    array input, indices;
    array out;     /* The caller's, if any. */
    array created; /* The output, unless `out` is written directly. */
    int64_t output_shape[NNPOOL_MAX_RANK];
    bool turned; /* The channels are at the other end in memory, and `desc` says so. */
} job;

static bool check_out(const job *work) {
    const array *out = &work->out;
    const int rank = work->input.buffer.ndim;
    if (!array_holds(out, work->asked.desc.dtype))
        return RAISE(TypeError, "out: holds %s, but the result is %s", out->type_name,
                     nnpool_name(NNPOOL_NAME_DTYPE, work->asked.desc.dtype));
    if (out->buffer.readonly)
        return RAISE(ValueError, "out: is read-only");
    if (out->buffer.ndim == rank && !memcmp(out->shape, work->output_shape, sizeof out->shape))
        return true;
    PyObject *shape = tuple_of(work->output_shape, rank);
    if (shape)
        PyErr_Format(PyExc_ValueError, "out: must have the result's shape, %R", shape);
    Py_XDECREF(shape);
    return false;
}

/* Whether the other layout has the same results. Indices may count in the layout's order, and some
 * dialects round an integer average by it. */
static bool may_turn(const nnpool_desc *desc) {
    if (desc->op == NNPOOL_UNPOOL)
        return false;
    const uint32_t traits = nnpool_dialect_traits(desc->dialect);
    if (desc->flags & NNPOOL_INDICES)
        return traits & NNPOOL_TRAIT_INDEXES_PLANES;
    const bool rounds = desc->op == NNPOOL_AVG && !holds_floats(desc->dtype);
    return !(rounds && (traits & NNPOOL_TRAIT_ROUNDS_BY_LAYOUT));
}

static bool take_strides(const array *tensor, job *work, uint32_t flag, int64_t *strides) {
    nnpool_desc *desc = &work->asked.desc;
    int64_t found[NNPOOL_MAX_RANK] = {0};
    if (!work->turned && array_is_dense(tensor))
        return true;
    if (!array_strides(tensor, work->asked.axes, full_axes(desc), found))
        return false;
    memcpy(strides, found, sizeof found);
    desc->flags |= flag;
    return true;
}

static void turn(job *work) {
    nnpool_desc *desc = &work->asked.desc;
    desc->layout =
        desc->layout == NNPOOL_CHANNELS_LAST ? NNPOOL_CHANNELS_FIRST : NNPOOL_CHANNELS_LAST;
    nnpool_map_axes(work->asked.axes, work->input.shape, full_axes(desc), 1, desc->shape);
    work->turned = !work->turned;
}

static bool place_input(job *work) {
    nnpool_desc *desc = &work->asked.desc;
    if (take_strides(&work->input, work, NNPOOL_HAS_INPUT_STRIDES, desc->input_strides))
        return true;
    if (strchr(work->asked.axes, 'c') && may_turn(desc)) {
        turn(work);
        if (take_strides(&work->input, work, NNPOOL_HAS_INPUT_STRIDES, desc->input_strides))
            return true;
        turn(work);
    }
    return array_make_dense(&work->input);
}

/* An array of the output's shape that is dense in the descriptor's layout. */
static bool create_output(const job *work, array *created, const array *like) {
    return array_create(created, like, work->output_shape, work->asked.axes,
                        work->turned ? full_axes(&work->asked.desc) : NULL);
}

static bool writes_out_directly(job *work) {
    nnpool_desc *desc = &work->asked.desc;
    if (!work->out.buffer.obj ||
        !take_strides(&work->out, work, NNPOOL_HAS_OUTPUT_STRIDES, desc->output_strides))
        return false;
    if (!arrays_overlap(&work->out, &work->input) && !arrays_overlap(&work->out, &work->indices))
        return true;
    desc->flags &= ~(uint32_t)NNPOOL_HAS_OUTPUT_STRIDES;
    memset(desc->output_strides, 0, sizeof desc->output_strides);
    return false;
}

static bool place_outputs(job *work) {
    return (writes_out_directly(work) || create_output(work, &work->created, &work->input)) &&
           (!(work->asked.desc.flags & NNPOOL_INDICES) ||
            create_output(work, &work->indices, NULL));
}

static bool run_on_cpu(const problem *asked, const nnpool_buffers *buffers) {
    nnpool_plan plan;
    nnpool_error error;
    if (nnpool_plan_init(&plan, &asked->desc, &asked->options, &error) != NNPOOL_OK)
        return refused(&asked->desc, &error);
    return run_plan(&asked->desc, &plan, buffers, usable_threads(asked));
}

static bool run_on_device(const problem *asked, const nnpool_buffers *buffers) {
    nnpool_opencl_plan *plan = device_plan(asked);
    if (!plan)
        return false;
    nnpool_error error;
    PyThreadState *python = PyEval_SaveThread();
    const bool done = nnpool_opencl_run(plan, buffers, NULL, &error) == NNPOOL_OK;
    nnpool_opencl_plan_destroy(plan);
    PyEval_RestoreThread(python);
    return done || refused(&asked->desc, &error);
}

static bool run(const job *work) {
    const array *output = work->created.buffer.obj ? &work->created : &work->out;
    const nnpool_buffers buffers = {
        .struct_size = sizeof buffers,
        .input = work->input.buffer.buf,
        .input_bytes = array_span(&work->input),
        .output = output->buffer.buf,
        .output_bytes = array_span(output),
        .indices = work->indices.buffer.buf,
        .indices_bytes = array_span(&work->indices),
    };
    return (work->asked.opencl ? run_on_device : run_on_cpu)(&work->asked, &buffers);
}

static PyObject *deliver(const job *work, PyObject *out) {
    if (out && work->created.buffer.obj) {
        PyObject *copied = PyObject_CallMethod(helper_module(), "copy_bits", "OO",
                                               work->out.buffer.obj, work->created.buffer.obj);
        if (!copied)
            return NULL;
        Py_DECREF(copied);
    }
    PyObject *output = out ? out : work->created.buffer.obj;
    return work->asked.desc.flags & NNPOOL_INDICES
               ? PyTuple_Pack(2, output, work->indices.buffer.obj)
               : Py_NewRef(output);
}

static bool check_no_indices(const arguments *given, int32_t op) {
    return !given->at[KEY_INDICES] || op == NNPOOL_UNPOOL ||
           RAISE(ValueError, "indices: only unpool reads them");
}

PyObject *perform_pool(const arguments *given, int32_t op) {
    job work = {0};
    nnpool_geometry geometry;
    PyObject *out = given->at[KEY_OUT];
    const bool done = problem_open(&work.asked, given, op, &work.input, &work.indices) &&
                      check_no_indices(given, work.asked.desc.op) &&
                      problem_resolve(&work.asked, &geometry, work.output_shape) &&
                      (!out || (array_open(&work.out, out, KEY_OUT) && check_out(&work))) &&
                      place_input(&work) && place_outputs(&work) && run(&work);
    PyObject *result = done ? deliver(&work, out) : NULL;
    array_close(&work.input);
    array_close(&work.indices);
    array_close(&work.out);
    array_close(&work.created);
    return result;
}
