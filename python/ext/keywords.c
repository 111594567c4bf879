/* Sorts a vector call's arguments by name. CPython's own parser would take most of a small call. */
#include "binding.h"

const char *const keyword_names[KEYS] = {
    [KEY_X] = "x",
    [KEY_SHAPE] = "shape",
    [KEY_OP] = "op",
    [KEY_P] = "p",
    [KEY_INDICES] = "indices",
    [KEY_EXPECTED] = "expected",
    [KEY_OUT] = "out",
    [KEY_RETURN_INDICES] = "return_indices",
    [KEY_DEVICE] = "device",
    [KEY_PROGRAM_CACHE] = "program_cache",
    [KEY_WINDOW] = "window",
    [KEY_STRIDE] = "stride",
    [KEY_DILATION] = "dilation",
    [KEY_PAD] = "pad",
    [KEY_CEIL] = "ceil",
    [KEY_OUTPUT_SIZE] = "output_size",
    [KEY_ADAPTIVE] = "adaptive",
    [KEY_GLOBAL] = "global_",
    [KEY_LAYOUT] = "layout",
    [KEY_DTYPE] = "dtype",
    [KEY_DIVISOR] = "divisor",
    [KEY_INCLUDE_PAD] = "include_pad",
    [KEY_ORDERED] = "ordered",
    [KEY_INPUT_QUANT] = "input_quant",
    [KEY_OUTPUT_QUANT] = "output_quant",
    [KEY_ACTIVATION] = "activation",
    [KEY_CLAMP] = "clamp",
    [KEY_DIALECT] = "dialect",
    [KEY_THREADS] = "threads",
    [KEY_ISA] = "isa",
    [KEY_KERNEL] = "kernel",
    [KEY_WORKSPACE_LIMIT] = "workspace_limit",
};

static PyObject *keys_by_name;

bool keywords_init(void) {
    keys_by_name = PyDict_New();
    bool done = keys_by_name != NULL;
    for (long key = 0; done && key < KEYS; key++) {
        PyObject *number = PyLong_FromLong(key);
        done = number && PyDict_SetItemString(keys_by_name, keyword_names[key], number) == 0;
        Py_XDECREF(number);
    }
    return done;
}

static bool sort_positional(const function *called, PyObject *const *values, Py_ssize_t count,
                            arguments *given) {
    Py_ssize_t most = 1;
    while (called->positional[most - 1] != KEY_WINDOW)
        most++;
    if (count > most)
        return RAISE(TypeError, "%s() takes at most %zd positional arguments, not %zd",
                     called->name, most, count);
    for (Py_ssize_t i = 0; i < count; i++)
        given->at[called->positional[i]] = values[i];
    return true;
}

static bool takes(const function *called, long key) {
    return key >= KEY_WINDOW || (called->required | called->optional) & BIT(key);
}

static bool unexpected_keyword(const function *called, PyObject *name) {
    PyObject *taken = PyList_New(0);
    for (long key = 0; taken && key < KEYS; key++)
        if (takes(called, key))
            append_to(&taken, PyUnicode_FromString(keyword_names[key]));
    PyObject *advice =
        taken ? PyObject_CallMethod(advice_module(), "for_keyword", "ON", name, taken) : NULL;
    return raise_advised(PyExc_TypeError, advice, "%s() got an unexpected keyword argument %R",
                         called->name, name);
}

static bool sort_named(const function *called, PyObject *name, PyObject *value, arguments *given) {
    PyObject *number = PyDict_GetItem(keys_by_name, name);
    const long key = number ? PyLong_AsLong(number) : -1;
    if (key < 0 || !takes(called, key))
        return unexpected_keyword(called, name);
    if (given->at[key])
        return RAISE(TypeError, "%s() got multiple values for argument %R", called->name, name);
    given->at[key] = value;
    return true;
}

PyObject *call_function(const function *called, PyObject *const *values, Py_ssize_t count,
                        PyObject *names) {
    arguments given = {{NULL}};
    if (!sort_positional(called, values, count, &given))
        return NULL;
    const Py_ssize_t named = names ? PyTuple_Size(names) : 0;
    for (Py_ssize_t i = 0; i < named; i++)
        if (!sort_named(called, PyTuple_GetItem(names, i), values[count + i], &given))
            return NULL;
    for (int key = 0; key < KEYS; key++) {
        if (given.at[key] == Py_None)
            given.at[key] = NULL;
        if (!given.at[key] && called->required & BIT(key))
            return PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'",
                                called->name, keyword_names[key]);
    }
    return called->perform(&given, called->op);
}
