/* What the files of the extension share. A function that returns false or NULL has raised. */
#ifndef NNPOOL_BINDING_H
#define NNPOOL_BINDING_H

#include <Python.h>

#include <nnpool/axes.h>
#include <nnpool/opencl.h>
#include <nnpool/text.h>

#include <stdbool.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define RAISE(type, ...) (PyErr_Format(PyExc_##type, __VA_ARGS__), false)

/* ---- keywords.c: a call's arguments, sorted by name ---- */

typedef enum {
    /* Only some functions take these. */
    KEY_X,
    KEY_SHAPE,
    KEY_OP,
    KEY_P,
    KEY_INDICES,
    KEY_EXPECTED,
    KEY_OUT,
    KEY_RETURN_INDICES,
    KEY_DEVICE,
    KEY_PROGRAM_CACHE,
    /* All take these. */
    KEY_WINDOW,
    KEY_STRIDE,
    KEY_DILATION,
    KEY_PAD,
    KEY_CEIL,
    KEY_OUTPUT_SIZE,
    KEY_ADAPTIVE,
    KEY_GLOBAL,
    KEY_LAYOUT,
    KEY_DTYPE,
    KEY_DIVISOR,
    KEY_INCLUDE_PAD,
    KEY_ORDERED,
    KEY_INPUT_QUANT,
    KEY_OUTPUT_QUANT,
    KEY_ACTIVATION,
    KEY_CLAMP,
    KEY_DIALECT,
    KEY_THREADS,
    KEY_ISA,
    KEY_KERNEL,
    KEY_WORKSPACE_LIMIT,
    KEYS
} keyword;

#define BIT(key) ((uint64_t)1 << (key))

extern const char *const keyword_names[KEYS];

/* Borrowed from the caller. NULL where an argument is left out or None. */
typedef struct {
    PyObject *at[KEYS];
} arguments;

typedef struct {
    const char *name;
    PyObject *(*perform)(const arguments *given, int32_t op);
    int32_t op;            /* Unless the caller names another. */
    keyword positional[3]; /* KEY_WINDOW is the last. */
    uint64_t required;     /* One bit for each keyword. */
    uint64_t optional;     /* Beyond those that all take. */
} function;

bool keywords_init(void);
PyObject *call_function(const function *called, PyObject *const *values, Py_ssize_t count,
                        PyObject *names);

/* ---- values.c: one argument. Errors name `key`. ---- */

typedef struct {
    int64_t least, most;
} range;

Py_ssize_t sequence_length(PyObject *value); /* -1 for a number or text, without raising. */
bool read_whole(PyObject *value, keyword key, range allowed, int64_t *whole);
bool read_wholes(PyObject *sequence, int count, keyword key, range allowed, int64_t *wholes);
bool read_real(PyObject *value, keyword key, double *real);
const char *read_text(PyObject *value, keyword key);
bool read_name(PyObject *value, keyword key, int32_t kind, int32_t *named);
bool wrong_type(PyObject *value, keyword key, const char *expected);

PyObject *tuple_of(const int64_t *values, int count);
void append_to(PyObject **list, PyObject *item); /* Takes `item`. On failure `*list` is NULL. */
PyObject *names_of(int32_t kind, bool (*keep)(int32_t value, uint64_t mask), uint64_t mask);

/* ---- arrays.c: NumPy arrays, through the buffer protocol ---- */

/* Starts zeroed. Closing is safe whether or not it has been opened. */
typedef struct {
    Py_buffer buffer;
    PyObject *dtype;
    const char *type_name; /* As in "float32". */
    bool native;           /* In the machine's byte order. */
    int64_t shape[NNPOOL_MAX_RANK];
} array;

bool arrays_init(void);
PyObject *helper_module(void); /* nnpool._arrays, borrowed. */
bool is_plain_array(PyObject *object);
bool array_open(array *self, PyObject *object, keyword key);
/* Of the type of `like`, or of indices if that is NULL. Its axes lie in memory as in `order`, or as
 * they are if that is NULL. Sets only `buffer` and `shape`. */
bool array_create(array *self, const array *like, const int64_t *shape, const char *axes,
                  const char *order);
bool array_make_dense(array *self);
/* They must have the shape of `like`, the argument `key`, unless that has not been opened. */
bool array_open_indices(array *self, PyObject *object, const array *like, keyword key);
bool array_holds(const array *self, int32_t dtype);
bool array_strides(const array *self, const char *axes, const char *order, int64_t *strides);
bool array_is_dense(const array *self);
size_t array_span(const array *self);
bool arrays_overlap(const array *a, const array *b);
void array_close(array *self);

/* ---- problem.c: from arguments to a descriptor ---- */

typedef struct {
    nnpool_desc desc;
    nnpool_options options;
    const char *axes;        /* The caller's, one letter each. */
    const char *opencl;      /* The device's name, "" for the default, or NULL on the CPU. */
    PyObject *program_cache; /* A borrowed path, or NULL. */
    int32_t threads;         /* 0 for the default. */
    bool include_pad;        /* The divisor was asked for by that keyword. */
} problem;

/* For a call with a shape in place of x. */
bool problem_read_shaped(problem *self, const arguments *given, int32_t op);
/* Also opens x, and for unpool the indices. */
bool problem_open(problem *self, const arguments *given, int32_t op, array *input, array *indices);
/* Also writes the output's shape, in the caller's axes. */
bool problem_resolve(const problem *self, nnpool_geometry *geometry, int64_t *output_shape);

/* ---- errors.c ---- */

bool errors_init(void);
PyObject *advice_module(void); /* nnpool._advice, borrowed. */
/* Raises `message` with `advice` at its end, and takes `advice`, which may be NULL. */
bool raise_advised(PyObject *type, PyObject *advice, const char *message, ...);
PyObject *advice_for_value(PyObject *value, keyword key);
bool refused(const nnpool_desc *desc, const nnpool_error *error);
bool unknown_type(const array *input, int32_t op);
bool not_one_of(PyObject *value, keyword key, PyObject *choices); /* Takes `choices`. */

/* ---- device.c ---- */

bool device_init(void);
bool device_read(problem *asked, const arguments *given);
int32_t usable_threads(const problem *asked);
int32_t threads_at_hand(int32_t usable); /* Never 0, and 1 where OpenMP cannot run. */
nnpool_opencl_plan *device_plan(const problem *asked);

/* ---- run.c ---- */

/* The plan is that of `desc`. A signal handler that raises leaves the output half written. */
bool run_plan(const nnpool_desc *desc, const nnpool_plan *plan, const nnpool_buffers *buffers,
              int32_t threads);

/* ---- The module's functions ---- */

PyObject *perform_pool(const arguments *given, int32_t op);
PyObject *perform_compare(const arguments *given, int32_t op);
PyObject *perform_explain(const arguments *given, int32_t op);
PyObject *perform_prepare(const arguments *given, int32_t op);
PyObject *run_prepared(PyObject *module, PyObject *const *values, Py_ssize_t count);
PyObject *make_router(PyObject *module, PyObject *settings);
PyObject *describe_capsule(PyObject *module, PyObject *capsule);

/* An instance of a class in nnpool._results. Takes `fields`, a tuple, which may be NULL. */
PyObject *new_result(const char *class_name, PyObject *fields);
PyObject *desc_as_dict(const nnpool_desc *desc);

static inline bool holds_floats(int32_t dtype) {
    return dtype == NNPOOL_F32 || dtype == NNPOOL_F16 || dtype == NNPOOL_BF16 ||
           dtype == NNPOOL_F64;
}

/* The descriptor's axes, which always include the batch and the channels. */
static inline const char *full_axes(const nnpool_desc *desc) {
    return nnpool_layout_name(desc->layout, desc->rank);
}

#endif
