/* A plan that is made once and then run on bare addresses, for nnpool.torch. Between a network's
 * layers the caches are cold, and reading keywords and arrays costs more than a small pool. */
#include "binding.h"

static const char CAPSULE[] = "nnpool.prepared";

typedef struct {
    nnpool_desc desc;
    nnpool_plan plan;
} prepared;

static void discard(PyObject *capsule) { PyMem_Free(PyCapsule_GetPointer(capsule, CAPSULE)); }

static bool make_plan(prepared *self, const problem *asked) {
    nnpool_error error;
    self->desc = asked->desc;
    return nnpool_plan_init(&self->plan, &asked->desc, &asked->options, &error) == NNPOOL_OK ||
           refused(&asked->desc, &error);
}

PyObject *perform_prepare(const arguments *given, int32_t op) {
    problem asked;
    if (!problem_read_shaped(&asked, given, op))
        return NULL;
    prepared *self = PyMem_Malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject *capsule = make_plan(self, &asked) ? PyCapsule_New(self, CAPSULE, discard) : NULL;
    if (!capsule)
        PyMem_Free(self);
    return capsule;
}

PyObject *run_prepared(PyObject *module, PyObject *const *values, Py_ssize_t count) {
    (void)module;
    if (count != 8)
        return PyErr_Format(PyExc_TypeError, "run_prepared() takes 8 arguments");
    const prepared *self = PyCapsule_GetPointer(values[0], CAPSULE);
    const problem asked = {.threads = (int32_t)PyLong_AsLong(values[1])};
    const nnpool_buffers buffers = {
        .struct_size = sizeof buffers,
        .input = PyLong_AsVoidPtr(values[2]),
        .output = PyLong_AsVoidPtr(values[3]),
        .indices = PyLong_AsVoidPtr(values[4]),
        .input_bytes = PyLong_AsSize_t(values[5]),
        .output_bytes = PyLong_AsSize_t(values[6]),
        .indices_bytes = PyLong_AsSize_t(values[7]),
    };
    if (PyErr_Occurred())
        return NULL;
    const bool done = run_plan(&self->desc, &self->plan, &buffers, usable_threads(&asked));
    return done ? Py_NewRef(Py_None) : NULL;
}
