/* Reads a DLPack capsule. NumPy's own reader refuses bfloat16. */
#include "binding.h"

/* The start of each struct, as version 1 of DLPack's ABI lays it out. */
typedef struct {
    char *data;
    int32_t device_type, device;
    int32_t rank;
    uint8_t kind, bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* In elements, or NULL if dense. */
    uint64_t offset;
} dl_tensor;

typedef struct {
    uint32_t major, minor;
    void *context;
    void (*deleter)(void *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum { DL_READ_ONLY = 1 << 0, DL_COPIED = 1 << 1 };

static PyObject *describe(const dl_tensor *tensor, bool read_only) {
    return Py_BuildValue("KN(iii)NN", (unsigned long long)(uintptr_t)tensor->data + tensor->offset,
                         PyBool_FromLong(read_only), tensor->kind, tensor->bits, tensor->lanes,
                         tuple_of(tensor->shape, tensor->rank),
                         tensor->strides ? tuple_of(tensor->strides, tensor->rank)
                                         : Py_NewRef(Py_None));
}

/* The capsule is not consumed: it goes on owning the tensor, and frees it when it is dropped. */
PyObject *describe_capsule(PyObject *module, PyObject *capsule) {
    (void)module;
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return describe(PyCapsule_GetPointer(capsule, "dltensor"), false);
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return PyErr_Format(PyExc_TypeError, "__dlpack__() gave no unused DLPack capsule");
    const dl_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed->major != 1)
        return PyErr_Format(PyExc_TypeError, "DLPack %u is not supported", managed->major);
    /* What is written to a copy would be lost. */
    return describe(&managed->tensor, managed->flags & (DL_READ_ONLY | DL_COPIED));
}
