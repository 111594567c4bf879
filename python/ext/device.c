/* Where a call runs: on how many threads, or on which OpenCL device. */
#include "binding.h"

#include <strings.h>
#include <unistd.h>

static bool forked_before_import;
static pid_t importer;
/* By name and cache folder. They stay open, as each holds the programs built for it. */
static PyObject *devices;
static pid_t opener; /* The process that has started an OpenCL driver, if any. */

bool device_init(void) {
    importer = getpid();
    devices = PyDict_New();
    PyObject *module = devices ? PyImport_ImportModule("nnpool._process") : NULL;
    PyObject *forked = module ? PyObject_CallMethod(module, "is_fork", NULL) : NULL;
    Py_XDECREF(module);
    if (!forked)
        return false;
    forked_before_import = forked == Py_True;
    Py_DECREF(forked);
    return true;
}

/* The library notices only the forks that come after it is loaded. */
int32_t usable_threads(const problem *asked) { return forked_before_import ? 1 : asked->threads; }

int32_t threads_at_hand(int32_t usable) {
    if (getpid() != importer)
        return 1;
    return usable ? usable : nnpool_default_threads();
}

bool device_read(problem *asked, const arguments *given) {
    PyObject *device = given->at[KEY_DEVICE];
    const char *text = device ? read_text(device, KEY_DEVICE) : "cpu";
    const size_t prefix = strlen("opencl:");
    asked->program_cache = given->at[KEY_PROGRAM_CACHE];
    if (!text)
        return false;
    if (strcasecmp(text, "cpu") == 0)
        return !asked->program_cache ||
               RAISE(ValueError, "program_cache: applies to an OpenCL device only");
    if (strcasecmp(text, "opencl") == 0)
        asked->opencl = "";
    else if (strncasecmp(text, "opencl:", prefix) == 0 && text[prefix])
        asked->opencl = text + prefix;
    else
        return not_one_of(device, KEY_DEVICE,
                          Py_BuildValue("[sss]", "cpu", "opencl", "opencl:NAME"));
    const keyword cpu_only = given->at[KEY_THREADS] ? KEY_THREADS : KEY_ISA;
    return !given->at[cpu_only] ||
           RAISE(ValueError, "%s: does not apply to an OpenCL device", keyword_names[cpu_only]);
}

static nnpool_opencl *open_device(const char *name, const char *folder) {
    nnpool_opencl *opencl = NULL;
    nnpool_error error;
    opener = getpid();
    if (nnpool_opencl_open(&opencl, name, &error) != NNPOOL_OK) {
        PyErr_Format(error.status == NNPOOL_INVALID ? PyExc_ValueError : PyExc_RuntimeError,
                     "device: %s", error.reason);
        return NULL;
    }
    if (nnpool_opencl_set_program_cache(opencl, folder, &error) != NNPOOL_OK) {
        PyErr_Format(error.status == NNPOOL_INVALID ? PyExc_ValueError : PyExc_MemoryError,
                     "program_cache: %s", error.reason);
        nnpool_opencl_destroy(opencl);
        return NULL;
    }
    return opencl;
}

static nnpool_opencl *known_or_new_device(PyObject *key, const char *name, const char *folder) {
    PyObject *known = PyDict_GetItem(devices, key);
    if (known)
        return PyCapsule_GetPointer(known, NULL);
    nnpool_opencl *opencl = open_device(name, folder);
    PyObject *capsule = opencl ? PyCapsule_New(opencl, NULL, NULL) : NULL;
    const bool kept = capsule && PyDict_SetItem(devices, key, capsule) == 0;
    Py_XDECREF(capsule);
    if (!kept)
        nnpool_opencl_destroy(opencl);
    return kept ? opencl : NULL;
}

static bool encode_folder(PyObject *path, PyObject **encoded) {
    if (PyUnicode_FSConverter(path, encoded))
        return true;
    if (!PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    PyErr_Clear();
    return wrong_type(path, KEY_PROGRAM_CACHE, "a path");
}

static nnpool_opencl *device_for(const problem *asked) {
    if (opener && opener != getpid()) {
        PyErr_SetString(PyExc_RuntimeError, "device: OpenCL was started before this process was "
                                            "forked; start it with 'spawn', or use the CPU");
        return NULL;
    }
    PyObject *encoded = NULL;
    if (asked->program_cache && !encode_folder(asked->program_cache, &encoded))
        return NULL;
    const char *folder = encoded ? PyBytes_AsString(encoded) : NULL;
    PyObject *key = Py_BuildValue("sy", asked->opencl, folder);
    nnpool_opencl *opencl = key ? known_or_new_device(key, asked->opencl, folder) : NULL;
    Py_XDECREF(key);
    Py_XDECREF(encoded);
    return opencl;
}

nnpool_opencl_plan *device_plan(const problem *asked) {
    nnpool_opencl *opencl = device_for(asked);
    if (!opencl)
        return NULL;
    nnpool_opencl_plan *plan = NULL;
    nnpool_error error;
    PyThreadState *python = PyEval_SaveThread();
    const nnpool_status status =
        nnpool_opencl_plan_create(&plan, opencl, &asked->desc, &asked->options, &error);
    PyEval_RestoreThread(python);
    if (status != NNPOOL_OK)
        refused(&asked->desc, &error);
    return plan;
}
