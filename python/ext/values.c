/* Between single Python values and C's. */
#include "binding.h"

bool wrong_type(PyObject *value, keyword key, const char *expected) {
    raise_advised(PyExc_TypeError, advice_for_value(value, key), "%s: expected %s, not %.80R",
                  keyword_names[key], expected, value);
    return false;
}

Py_ssize_t sequence_length(PyObject *value) {
    if (!PySequence_Check(value) || PyUnicode_Check(value) || PyBytes_Check(value))
        return -1;
    const Py_ssize_t length = PySequence_Size(value);
    if (length < 0) /* An array without axes is a number. */
        PyErr_Clear();
    return length;
}

/* Puts the argument's name into a failed conversion's TypeError. */
static bool not_converted(PyObject *value, keyword key, const char *expected) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    PyErr_Clear();
    return wrong_type(value, key, expected);
}

bool read_whole(PyObject *value, keyword key, range allowed, int64_t *whole) {
    if (PyBool_Check(value)) /* adaptive=True must not pass for an output size of 1. */
        return wrong_type(value, key, "an integer");
    int overflow = 0;
    *whole = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (*whole == -1 && PyErr_Occurred())
        return not_converted(value, key, "an integer");
    if (overflow || *whole < allowed.least || *whole > allowed.most)
        return RAISE(ValueError, "%s: must be from %lld to %lld", keyword_names[key],
                     (long long)allowed.least, (long long)allowed.most);
    return true;
}

bool read_wholes(PyObject *sequence, int count, keyword key, range allowed, int64_t *wholes) {
    bool done = true;
    for (int i = 0; done && i < count; i++) {
        PyObject *item = PySequence_GetItem(sequence, i);
        done = item && read_whole(item, key, allowed, &wholes[i]);
        Py_XDECREF(item);
    }
    return done;
}

bool read_real(PyObject *value, keyword key, double *real) {
    *real = PyFloat_AsDouble(value);
    if (*real != -1 || !PyErr_Occurred())
        return true;
    if (PyErr_ExceptionMatches(PyExc_OverflowError))
        return RAISE(ValueError, "%s: is too large for a float", keyword_names[key]);
    return not_converted(value, key, "a number");
}

const char *read_text(PyObject *value, keyword key) {
    if (!PyUnicode_Check(value)) {
        wrong_type(value, key, "a name");
        return NULL;
    }
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(value, &length);
    if (!text || strlen(text) == (size_t)length)
        return text;
    PyErr_Format(PyExc_ValueError, "%s: a name cannot hold a null character", keyword_names[key]);
    return NULL;
}

bool read_name(PyObject *value, keyword key, int32_t kind, int32_t *named) {
    const char *text = read_text(value, key);
    return text && (nnpool_name_lookup(kind, text, named) == NNPOOL_OK ||
                    not_one_of(value, key, names_of(kind, NULL, 0)));
}

PyObject *tuple_of(const int64_t *values, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

void append_to(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

/* A list of the canonical names whose values pass `keep`, or of all if that is NULL. */
PyObject *names_of(int32_t kind, bool (*keep)(int32_t value, uint64_t mask), uint64_t mask) {
    PyObject *list = PyList_New(0);
    int32_t value = 0;
    for (int i = 0; list && nnpool_name_at(kind, i, &value); i++)
        if (!keep || keep(value, mask))
            append_to(&list, PyUnicode_FromString(nnpool_name(kind, value)));
    return list;
}
