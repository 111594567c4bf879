/* NumPy arrays, seen through the buffer protocol. What need not be quick is in nnpool._arrays. */
#include "binding.h"

static PyObject *helpers, *ndarray, *empty, *index_type, *type_names;
static PyObject *dtype_attribute, *isnative_attribute;

bool arrays_init(void) {
    helpers = PyImport_ImportModule("nnpool._arrays");
    ndarray = helpers ? PyObject_GetAttrString(helpers, "ndarray") : NULL;
    empty = ndarray ? PyObject_GetAttrString(helpers, "empty") : NULL;
    index_type = empty ? PyObject_GetAttrString(helpers, "INDEX") : NULL;
    type_names = index_type ? PyObject_GetAttrString(helpers, "TYPE_NAMES") : NULL;
    dtype_attribute = type_names ? PyUnicode_InternFromString("dtype") : NULL;
    isnative_attribute = dtype_attribute ? PyUnicode_InternFromString("isnative") : NULL;
    return isnative_attribute != NULL;
}

PyObject *helper_module(void) { return helpers; }

static const char *type_name_of(PyObject *dtype) {
    PyObject *name = PyObject_GetItem(type_names, dtype);
    const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    Py_XDECREF(name); /* The table keeps it. */
    return text;
}

static bool read_type(array *self) {
    self->dtype = PyObject_GetAttr(self->buffer.obj, dtype_attribute);
    self->type_name = self->dtype ? type_name_of(self->dtype) : NULL;
    PyObject *native = self->type_name ? PyObject_GetAttr(self->dtype, isnative_attribute) : NULL;
    if (!native)
        return false;
    self->native = native == Py_True;
    Py_DECREF(native);
    return true;
}

/* Takes the reference, which may be NULL. */
static bool take_buffer(array *self, PyObject *created) {
    if (!created)
        return false;
    array_close(self);
    /* No format is asked for, as NumPy has none for bfloat16. */
    const bool seen = PyObject_GetBuffer(created, &self->buffer, PyBUF_STRIDES) == 0;
    Py_DECREF(created);
    for (int i = 0; seen && i < self->buffer.ndim && i < NNPOOL_MAX_RANK; i++)
        self->shape[i] = self->buffer.shape[i];
    return seen;
}

static bool adopt(array *self, PyObject *created) {
    return take_buffer(self, created) && read_type(self);
}

bool is_plain_array(PyObject *object) { return (PyObject *)Py_TYPE(object) == ndarray; }

bool array_open(array *self, PyObject *object, keyword key) {
    if (is_plain_array(object))
        return adopt(self, Py_NewRef(object));
    return adopt(self, PyObject_CallMethod(helpers, "view", "Os", object, keyword_names[key]));
}

static PyObject *strides_in_order(const int64_t *shape, const char *axes, const char *order,
                                  int64_t step) {
    int64_t sizes[NNPOOL_MAX_RANK] = {0};
    int64_t steps[NNPOOL_MAX_RANK] = {0};
    int64_t strides[NNPOOL_MAX_RANK] = {0};
    nnpool_map_axes(axes, shape, order, 1, sizes);
    for (int i = (int)strlen(order) - 1; i >= 0; i--) {
        steps[i] = step;
        step *= sizes[i];
    }
    nnpool_map_axes(order, steps, axes, 0, strides);
    return tuple_of(strides, (int)strlen(axes));
}

bool array_create(array *self, const array *like, const int64_t *shape, const char *axes,
                  const char *order) {
    PyObject *dtype = like ? like->dtype : index_type;
    PyObject *sizes = tuple_of(shape, (int)strlen(axes));
    if (!sizes)
        return false;
    const int64_t element = like ? like->buffer.itemsize : (Py_ssize_t)sizeof(int64_t);
    PyObject *created = order ? PyObject_CallFunction(ndarray, "OOOiN", sizes, dtype, Py_None, 0,
                                                      strides_in_order(shape, axes, order, element))
                              : PyObject_CallFunctionObjArgs(empty, sizes, dtype, NULL);
    Py_DECREF(sizes);
    return take_buffer(self, created);
}

bool array_open_indices(array *self, PyObject *object, const array *like, keyword key) {
    PyObject *other = like->buffer.obj ? like->buffer.obj : Py_None;
    return adopt(self,
                 PyObject_CallMethod(helpers, "indices", "OOs", object, other, keyword_names[key]));
}

static bool is_readable(const array *self) {
    return self->native && (uintptr_t)self->buffer.buf % (size_t)self->buffer.itemsize == 0;
}

bool array_is_dense(const array *self) {
    return is_readable(self) && PyBuffer_IsContiguous(&self->buffer, 'C');
}

bool array_make_dense(array *self) {
    return array_is_dense(self) ||
           adopt(self, PyObject_CallMethod(helpers, "dense", "(O)", self->buffer.obj));
}

/* NumPy has no bf16, so any 2-byte bits may stand for it. */
bool array_holds(const array *self, int32_t dtype) {
    int32_t own = 0;
    nnpool_name_lookup(NNPOOL_NAME_DTYPE, self->type_name, &own);
    const bool raw = own == NNPOOL_U16 || own == NNPOOL_S16 || !strcmp(self->type_name, "void16");
    return own == dtype || (dtype == NNPOOL_BF16 && raw);
}

/* The strides in elements and in `order`, or false, without raising, if no descriptor has them. */
bool array_strides(const array *self, const char *axes, const char *order, int64_t *strides) {
    const Py_buffer *buffer = &self->buffer;
    int64_t own[NNPOOL_MAX_RANK] = {0};
    for (int i = 0; i < buffer->ndim; i++) {
        const Py_ssize_t step = buffer->shape[i] > 1 ? buffer->strides[i] : buffer->itemsize;
        if (step < 0 || step % buffer->itemsize)
            return false;
        own[i] = step / buffer->itemsize;
    }
    nnpool_map_axes(axes, own, order, 1, strides);
    return is_readable(self) && strides[strlen(order) - 1] == 1;
}

/* From the first element to the end of the last. No stride may be negative. */
size_t array_span(const array *self) {
    const Py_buffer *buffer = &self->buffer;
    if (!buffer->len)
        return 0;
    size_t bytes = (size_t)buffer->itemsize;
    for (int i = 0; i < buffer->ndim; i++)
        bytes += (size_t)(buffer->shape[i] - 1) * (size_t)buffer->strides[i];
    return bytes;
}

bool arrays_overlap(const array *a, const array *b) {
    const uintptr_t first = (uintptr_t)a->buffer.buf;
    const uintptr_t second = (uintptr_t)b->buffer.buf;
    return first < second + array_span(b) && second < first + array_span(a);
}

void array_close(array *self) {
    PyBuffer_Release(&self->buffer);
    Py_CLEAR(self->dtype);
}
