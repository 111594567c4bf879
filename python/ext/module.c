/* nnpool._core: its functions, with their signatures and documentation. */
#include "binding.h"

#define ANY_DEVICE (BIT(KEY_DEVICE) | BIT(KEY_PROGRAM_CACHE))
#define POOLS (BIT(KEY_OUT) | BIT(KEY_RETURN_INDICES) | ANY_DEVICE)
#define ANY_OP (BIT(KEY_P) | BIT(KEY_OP))

enum { MAX_POOL, MIN_POOL, AVG_POOL, RMS_POOL, LP_POOL, MAX_UNPOOL, POOL, COMPARE, EXPLAIN };

static const function functions[] = {
    [MAX_POOL] = {"max_pool", perform_pool, NNPOOL_MAX, {KEY_X, KEY_WINDOW}, BIT(KEY_X), POOLS},
    [MIN_POOL] = {"min_pool", perform_pool, NNPOOL_MIN, {KEY_X, KEY_WINDOW}, BIT(KEY_X), POOLS},
    [AVG_POOL] = {"avg_pool", perform_pool, NNPOOL_AVG, {KEY_X, KEY_WINDOW}, BIT(KEY_X), POOLS},
    [RMS_POOL] = {"rms_pool", perform_pool, NNPOOL_RMS, {KEY_X, KEY_WINDOW}, BIT(KEY_X), POOLS},
    [LP_POOL] =
        {"lp_pool", perform_pool, NNPOOL_LP, {KEY_X, KEY_WINDOW}, BIT(KEY_X) | BIT(KEY_P), POOLS},
    [MAX_UNPOOL] = {"max_unpool",
                    perform_pool,
                    NNPOOL_UNPOOL,
                    {KEY_X, KEY_INDICES, KEY_WINDOW},
                    BIT(KEY_X) | BIT(KEY_INDICES),
                    POOLS},
    [POOL] = {"pool",
              perform_pool,
              0,
              {KEY_X, KEY_WINDOW},
              BIT(KEY_X) | BIT(KEY_OP),
              POOLS | ANY_OP | BIT(KEY_INDICES)},
    [COMPARE] = {"compare",
                 perform_compare,
                 NNPOOL_MAX,
                 {KEY_X, KEY_WINDOW},
                 BIT(KEY_X),
                 ANY_OP | BIT(KEY_INDICES) | BIT(KEY_EXPECTED)},
    [EXPLAIN] = {"explain",
                 perform_explain,
                 NNPOOL_MAX,
                 {KEY_SHAPE, KEY_DTYPE, KEY_WINDOW},
                 BIT(KEY_SHAPE) | BIT(KEY_DTYPE),
                 ANY_OP | BIT(KEY_RETURN_INDICES) | ANY_DEVICE},
};

static PyObject *max_pool(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[MAX_POOL], args, n, names);
}

static PyObject *min_pool(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[MIN_POOL], args, n, names);
}

static PyObject *avg_pool(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[AVG_POOL], args, n, names);
}

static PyObject *rms_pool(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[RMS_POOL], args, n, names);
}

static PyObject *lp_pool(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[LP_POOL], args, n, names);
}

static PyObject *max_unpool(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[MAX_UNPOOL], args, n, names);
}

static PyObject *pool(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[POOL], args, n, names);
}

static PyObject *compare(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[COMPARE], args, n, names);
}

static PyObject *explain(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    return call_function(&functions[EXPLAIN], args, n, names);
}

static PyObject *prepare(PyObject *self, PyObject *const *args, Py_ssize_t n, PyObject *names) {
    (void)self;
    static const function called = {"prepare",
                                    perform_prepare,
                                    NNPOOL_MAX,
                                    {KEY_SHAPE, KEY_DTYPE, KEY_WINDOW},
                                    BIT(KEY_SHAPE) | BIT(KEY_DTYPE),
                                    ANY_OP | BIT(KEY_RETURN_INDICES)};
    return call_function(&called, args, n, names);
}

#define COMMON_KEYWORDS                                                                            \
    "stride=None, dilation=None, pad=None, ceil=False, output_size=None, adaptive=None, "          \
    "global_=False, layout=None, divisor=None, include_pad=False, ordered=False, "                 \
    "input_quant=None, output_quant=None, activation=None, clamp=None, dialect=None, "             \
    "threads=None, isa=None, kernel=None, workspace_limit=None)\n--\n\n"
#define DEVICE_KEYWORDS "device=None, program_cache=None, " COMMON_KEYWORDS
#define POOL_KEYWORDS "dtype=None, out=None, return_indices=False, " DEVICE_KEYWORDS
#define SEE_PACKAGE "\n\nhelp(nnpool) explains the keywords."
#define METHOD(name, doc)                                                                          \
    {#name, (PyCFunction)(void (*)(void))(name), METH_FASTCALL | METH_KEYWORDS,                    \
     #name doc SEE_PACKAGE}

static PyMethodDef methods[] = {
    METHOD(max_pool, "(x, window=None, *, " POOL_KEYWORDS
                     "The largest value of each window, or NaN if it holds one."),
    METHOD(min_pool, "(x, window=None, *, " POOL_KEYWORDS
                     "The smallest value of each window, or NaN if it holds one."),
    METHOD(avg_pool, "(x, window=None, *, " POOL_KEYWORDS "The average of each window."),
    METHOD(rms_pool, "(x, window=None, *, " POOL_KEYWORDS
                     "The root of each window's mean square: the L2 pool of TFLite."),
    METHOD(lp_pool, "(x, window=None, *, p, " POOL_KEYWORDS "The p-norm of each window."),
    METHOD(max_unpool, "(x, indices, window=None, *, " POOL_KEYWORDS
                       "Puts each value of x at its index in an array of zeros."),
    METHOD(pool, "(x, window=None, *, op, p=None, indices=None, " POOL_KEYWORDS
                 "Pools with the op of that name: max, min, avg, rms, lp or unpool."),
    METHOD(compare, "(x, window=None, *, op='max', expected=None, p=None, indices=None, "
                    "dtype=None, " COMMON_KEYWORDS
                    "Pools x in every dialect; says which give `expected`, and why others do not."),
    METHOD(explain,
           "(shape, dtype, window=None, *, op='max', p=None, return_indices=False, " DEVICE_KEYWORDS
           "A problem's output shape, resolved pads and kernel. It needs no data."),
    METHOD(prepare,
           "(shape, dtype, window=None, *, op='max', p=None, return_indices=False, " COMMON_KEYWORDS
           "A plan for dense tensors on the CPU, for run_prepared()."),
    {"run_prepared", (PyCFunction)(void (*)(void))run_prepared, METH_FASTCALL,
     "run_prepared(plan, threads, x, y, indices, x_bytes, y_bytes, indices_bytes, /)\n--\n\n"
     "Pools from one address to another. The caller answers for the memory."},
    {"make_router", make_router, METH_VARARGS,
     "make_router(*settings)\n--\n\n"
     "The kernel that nnpool.torch registers for one of PyTorch's operators."},
    {"describe_capsule", describe_capsule, METH_O,
     "describe_capsule(capsule, /)\n--\n\n"
     "A DLPack tensor's address, read-only flag, (kind, bits, lanes), shape and strides."},
    {NULL, NULL, 0, NULL},
};

static bool is_available(int32_t isa, uint64_t unused) {
    (void)unused;
    return isa != NNPOOL_ISA_BEST && nnpool_isa_available(isa);
}

static bool has_trait(int32_t dialect, uint64_t trait) {
    return nnpool_dialect_traits(dialect) & trait;
}

/* Takes `list`. */
static bool add_tuple(PyObject *module, const char *name, PyObject *list) {
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    const bool added = tuple && PyModule_AddObjectRef(module, name, tuple) == 0;
    Py_XDECREF(tuple);
    Py_XDECREF(list);
    return added;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nnpool._core", .m_size = -1,
                                     .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && keywords_init() && errors_init() && arrays_init() && device_init() &&
        add_tuple(module, "DIALECTS", names_of(NNPOOL_NAME_DIALECT, NULL, 0)) &&
        add_tuple(module, "DIALECTS_INDEXING_PLANES",
                  names_of(NNPOOL_NAME_DIALECT, has_trait, NNPOOL_TRAIT_INDEXES_PLANES)) &&
        add_tuple(module, "ISAS", names_of(NNPOOL_NAME_ISA, is_available, 0)) &&
        PyModule_AddStringConstant(module, "__version__", nnpool_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
