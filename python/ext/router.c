/* The kernel that nnpool.torch registers with PyTorch. It remembers how each call went the first
 * time, and goes that way again. In Python this step alone costs more than a small pool. */
#include "binding.h"

/* The arguments of make_router(), which _torch_dispatch.py describes. */
enum {
    DECIDE,
    ROUTES,
    THREAD,
    PLAIN_TYPES,
    UNUSUAL_KEYS,
    FORWARD_AD,
    IS_GRAD_ENABLED,
    QUANTISED_KEY,
    QUANTISATION_OF,
    SET_EXCLUDED,
    KEY,
    SETTINGS
};
/* The fields of a route. A call that nnpool takes has None as its reason. */
enum { REASON, FUNCTION, ARGUMENTS };
/* The arguments of a call. The operator's others follow. */
enum { KEY_SET, TENSOR, OTHERS };

/* The attributes that it reads. */
enum { RAW_REPR, LEVEL, DTYPE, REQUIRES_GRAD, SHAPE, STRIDE, OPEN, BLOCKS, TAKEN, REASONS, NAMES };
static const char *const spellings[NAMES] = {
    "raw_repr", "_current_level", "dtype",  "requires_grad", "shape",
    "stride",   "open",           "blocks", "taken",         "reasons",
};
static PyObject *names[NAMES];

enum { MOST_WORDS = 48 };

/* The numbers that a route depends on. It is not usable if one of them is missing. */
typedef struct {
    uint64_t words[MOST_WORDS];
    int count;
    bool usable;
} signature;

static void add_word(signature *self, uint64_t word) {
    if (self->count < MOST_WORDS)
        self->words[self->count++] = word;
    else
        self->usable = false;
}

/* An integer, or a list or tuple of them. */
static void add_integers(signature *self, PyObject *value) {
    if (PyLong_Check(value)) {
        add_word(self, PyLong_AsUnsignedLongLongMask(value));
        return;
    }
    const bool list = PyList_Check(value);
    self->usable &= list || PyTuple_Check(value);
    const Py_ssize_t length = self->usable ? PyObject_Size(value) : 0;
    add_word(self, (uint64_t)length);
    for (Py_ssize_t i = 0; i < length; i++) {
        PyObject *item = list ? PyList_GetItem(value, i) : PyTuple_GetItem(value, i);
        self->usable &= PyLong_Check(item) != 0;
        add_word(self, self->usable ? PyLong_AsUnsignedLongLongMask(item) : 0);
    }
}

/* Takes `value`, which is NULL after an error. */
static bool add_owned(signature *self, PyObject *value) {
    if (!value)
        return false;
    add_integers(self, value);
    Py_DECREF(value);
    return true;
}

static uint64_t last_word(const signature *self) { return self->words[self->count - 1]; }

static bool add_tensor(signature *self, PyObject *settings, PyObject *x) {
    PyObject *dtype = PyObject_GetAttr(x, names[DTYPE]);
    if (!dtype)
        return false;
    add_word(self, (uintptr_t)dtype); /* Each type is one object, which lasts for good. */
    Py_DECREF(dtype);
    if (!add_owned(self, PyObject_GetAttr(x, names[REQUIRES_GRAD])))
        return false;
    if (last_word(self) &&
        !add_owned(self, PyObject_CallNoArgs(PyTuple_GetItem(settings, IS_GRAD_ENABLED))))
        return false;
    return add_owned(self, PyObject_GetAttr(x, names[SHAPE])) &&
           add_owned(self, PyObject_CallMethodObjArgs(x, names[STRIDE], NULL));
}

static uint64_t bits_at(PyObject *settings, int which) {
    return PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(settings, which));
}

/* What the route is remembered by. None for a tensor that is not ordinary, whose attributes may
 * raise or run the user's code. */
static PyObject *signature_of(PyObject *settings, PyObject *call) {
    signature self = {.usable = true};
    PyObject *keys = PyTuple_GetItem(call, KEY_SET);
    PyObject *x = PyTuple_GetItem(call, TENSOR);
    if (!x || !add_owned(&self, PyObject_CallMethodObjArgs(keys, names[RAW_REPR], NULL)))
        return NULL;
    const uint64_t key_bits = last_word(&self);
    PyObject *forward_ad = PyTuple_GetItem(settings, FORWARD_AD);
    if (!add_owned(&self, PyObject_GetAttr(forward_ad, names[LEVEL])))
        return NULL;
    if ((int64_t)last_word(&self) >= 0 || key_bits & bits_at(settings, UNUSUAL_KEYS) ||
        PySequence_Contains(PyTuple_GetItem(settings, PLAIN_TYPES), (PyObject *)Py_TYPE(x)) != 1)
        return Py_NewRef(Py_None);

    if (!add_tensor(&self, settings, x))
        return NULL;
    for (Py_ssize_t i = OTHERS; i < PyTuple_Size(call); i++)
        add_integers(&self, PyTuple_GetItem(call, i));
    if (!self.usable)
        return Py_NewRef(Py_None);
    PyObject *bytes = PyBytes_FromStringAndSize((const char *)self.words,
                                                self.count * (Py_ssize_t)sizeof *self.words);
    /* A quantised call that is passed on for its shape is remembered without its quantisation. */
    if (!bytes || !(key_bits & bits_at(settings, QUANTISED_KEY)) ||
        PyDict_GetItem(PyTuple_GetItem(settings, ROUTES), bytes))
        return bytes;
    PyObject *quantisation_of = PyTuple_GetItem(settings, QUANTISATION_OF);
    return Py_BuildValue("NN", bytes, PyObject_CallFunctionObjArgs(quantisation_of, x, NULL));
}

static PyObject *route_for(PyObject *settings, PyObject *call, bool in_block) {
    PyObject *known_by = in_block ? signature_of(settings, call) : Py_NewRef(Py_None);
    if (!known_by)
        return NULL;
    PyObject *route = Py_XNewRef(PyDict_GetItem(PyTuple_GetItem(settings, ROUTES), known_by));
    if (!route)
        route =
            PyObject_CallFunctionObjArgs(PyTuple_GetItem(settings, DECIDE), known_by, call, NULL);
    Py_DECREF(known_by);
    return route;
}

/* `count` may be NULL for none so far. */
static PyObject *one_more(PyObject *count) {
    return PyLong_FromSsize_t((count ? PyLong_AsSsize_t(count) : 0) + 1);
}

static bool count_in(PyObject *calls, PyObject *reason) {
    const bool taken = reason == Py_None;
    PyObject *field = PyObject_GetAttr(calls, taken ? names[TAKEN] : names[REASONS]);
    if (!field)
        return false;
    PyObject *count = one_more(taken ? field : PyDict_GetItem(field, reason));
    const bool done = count && (taken ? PyObject_SetAttr(calls, names[TAKEN], count)
                                      : PyDict_SetItem(field, reason, count)) == 0;
    Py_XDECREF(count);
    Py_DECREF(field);
    return done && !PyErr_Occurred();
}

static bool set_excluded(PyObject *settings, PyObject *excluded) {
    PyObject *none = PyObject_CallFunctionObjArgs(PyTuple_GetItem(settings, SET_EXCLUDED),
                                                  PyTuple_GetItem(settings, KEY), excluded, NULL);
    Py_XDECREF(none);
    return none != NULL;
}

/* PyTorch builds some pooling operators from others, which are not to be offered again. */
static PyObject *pass_on(PyObject *settings, PyObject *callee, PyObject *values) {
    if (!set_excluded(settings, Py_True))
        return NULL;
    PyObject *result = PyObject_CallObject(callee, values);
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    set_excluded(settings, Py_False);
    PyErr_Restore(type, error, traceback);
    return result;
}

static PyObject *follow(PyObject *settings, PyObject *route, PyObject *blocks, PyObject *x) {
    PyObject *reason = PyTuple_GetItem(route, REASON);
    for (Py_ssize_t i = 0; i < PyTuple_Size(blocks); i++)
        if (!count_in(PyTuple_GetItem(blocks, i), reason))
            return NULL;
    PyObject *first = PyTuple_Pack(1, x);
    PyObject *values = first ? PySequence_Concat(first, PyTuple_GetItem(route, ARGUMENTS)) : NULL;
    Py_XDECREF(first);
    if (!values)
        return NULL;
    PyObject *callee = PyTuple_GetItem(route, FUNCTION);
    PyObject *result =
        reason == Py_None ? PyObject_CallObject(callee, values) : pass_on(settings, callee, values);
    Py_DECREF(values);
    return result;
}

static PyObject *route_call(PyObject *settings, PyObject *call) {
    PyObject *open = PyObject_GetAttr(PyTuple_GetItem(settings, THREAD), names[OPEN]);
    PyObject *blocks = open ? PyObject_GetAttr(open, names[BLOCKS]) : NULL;
    PyObject *route = blocks ? route_for(settings, call, PyTuple_Size(blocks) > 0) : NULL;
    PyObject *result =
        route ? follow(settings, route, blocks, PyTuple_GetItem(call, TENSOR)) : NULL;
    Py_XDECREF(route);
    Py_XDECREF(blocks);
    Py_XDECREF(open);
    return result;
}

PyObject *make_router(PyObject *module, PyObject *settings) {
    (void)module;
    static PyMethodDef router = {"router", route_call, METH_VARARGS, NULL};
    if (PyTuple_Size(settings) != SETTINGS)
        return PyErr_Format(PyExc_TypeError, "make_router() takes %d arguments", SETTINGS);
    for (int i = 0; i < NAMES; i++) {
        if (!names[i])
            names[i] = PyUnicode_InternFromString(spellings[i]);
        if (!names[i])
            return NULL;
    }
    return PyCFunction_NewEx(&router, settings, NULL);
}
