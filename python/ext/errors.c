/* The library's errors as exceptions, in the words of the package's keywords. */
#include "binding.h"

#include <stdarg.h>

static PyObject *adviser;

bool errors_init(void) {
    adviser = PyImport_ImportModule("nnpool._advice");
    return adviser != NULL;
}

PyObject *advice_module(void) { return adviser; }

bool raise_advised(PyObject *type, PyObject *advice, const char *message, ...) {
    if (!advice)
        return false;
    va_list values;
    va_start(values, message);
    PyObject *start = PyUnicode_FromFormatV(message, values);
    va_end(values);
    if (start)
        PyErr_Format(type, "%U%S", start, advice);
    Py_XDECREF(start);
    Py_DECREF(advice);
    return false;
}

PyObject *advice_for_value(PyObject *value, keyword key) {
    return PyObject_CallMethod(adviser, "for_value", "sO", keyword_names[key], value);
}

static const char *keyword_for(const nnpool_desc *desc, const char *field) {
    static const struct {
        const char *start, *name;
    } renamed[] = {{"pad", "pad"},
                   {"clamp", "clamp"},
                   {"divisor", "divisor"},
                   {"output_strides", "out"},
                   {"expected", "expected"}};
    for (size_t i = 0; i < COUNT(renamed); i++)
        if (strncmp(field, renamed[i].start, strlen(renamed[i].start)) == 0)
            return renamed[i].name;
    return desc->flags & NNPOOL_ADAPTIVE && strcmp(field, "output_size") == 0 ? "adaptive" : field;
}

/* The library names a float type to convert integers to, and NumPy's call is added to that. */
static bool needs_floats(const nnpool_desc *desc, const nnpool_error *error) {
    return error->status == NNPOOL_UNSUPPORTED && !holds_floats(desc->dtype) &&
           strstr(error->reason, "convert");
}

bool refused(const nnpool_desc *desc, const nnpool_error *error) {
    if (error->status == NNPOOL_DEVICE_FAILED)
        return RAISE(RuntimeError, "device: %s (%s gave %d)", error->reason, error->field,
                     (int)error->index);
    if (strcmp(error->field, "flags") == 0) /* No keyword has that name. */
        return RAISE(ValueError, "%s", error->reason);
    if (needs_floats(desc, error))
        return raise_advised(PyExc_ValueError,
                             PyObject_CallMethod(adviser, "for_floats", "ss",
                                                 nnpool_name(NNPOOL_NAME_DTYPE, desc->dtype),
                                                 error->reason),
                             "%s: %s", error->field, error->reason);
    const char *axis = nnpool_axis_at_fault(desc, error);
    PyErr_Format(error->status == NNPOOL_NO_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                 axis ? "%s: %s (%s)" : "%s: %s", keyword_for(desc, error->field), error->reason,
                 axis);
    return false;
}

bool not_one_of(PyObject *value, keyword key, PyObject *choices) {
    if (choices)
        raise_advised(PyExc_ValueError, advice_for_value(value, key), "%s: %.80R is not one of %R",
                      keyword_names[key], value, choices);
    Py_XDECREF(choices);
    return false;
}

bool unknown_type(const array *input, int32_t op) {
    PyObject *types = names_of(NNPOOL_NAME_DTYPE, NULL, 0);
    if (!types)
        return false;
    PyObject *advice = array_holds(input, NNPOOL_BF16)
                           ? PyUnicode_FromString("; give dtype='bf16' if it holds that")
                           : PyObject_CallMethod(adviser, "for_type", "ss", input->type_name,
                                                 nnpool_name(NNPOOL_NAME_OP, op));
    raise_advised(PyExc_TypeError, advice, "x: %s is not one of %R", input->type_name, types);
    Py_DECREF(types);
    return false;
}
