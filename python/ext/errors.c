/* The library's errors as exceptions, in the words of the package's keywords. */
#include "binding.h"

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

bool refused(const nnpool_desc *desc, const nnpool_error *error) {
    if (error->status == NNPOOL_DEVICE_FAILED)
        return RAISE(RuntimeError, "device: %s (%s gave %d)", error->reason, error->field,
                     (int)error->index);
    if (strcmp(error->field, "flags") == 0) /* No keyword has that name. */
        return RAISE(ValueError, "%s", error->reason);
    const char *axis = nnpool_axis_at_fault(desc, error);
    PyErr_Format(error->status == NNPOOL_NO_MEMORY ? PyExc_MemoryError : PyExc_ValueError,
                 axis ? "%s: %s (%s)" : "%s: %s", keyword_for(desc, error->field), error->reason,
                 axis);
    return false;
}

bool not_one_of(PyObject *value, keyword key, PyObject *choices) {
    if (choices)
        PyErr_Format(PyExc_ValueError, "%s: %.80R is not one of %R", keyword_names[key], value,
                     choices);
    Py_XDECREF(choices);
    return false;
}
