/* Finding the OpenCL library. A caller's context is only of use with the library that made it, so
 * whatever the process has already comes first. */
#define _GNU_SOURCE    /* RTLD_DEFAULT and RTLD_NOLOAD */
#undef _POSIX_C_SOURCE /* It hides them on macOS. */
#include <string.h>

#include "opencl/host.h"

#ifdef _WIN32
#define NOUSER /* It has an INPUT of its own. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef FARPROC any_function;

static const char *const library_names[] = {"OpenCL.dll"};

static void *open_library(const char *name, bool only_if_loaded) {
    HMODULE library = NULL;
    if (!only_if_loaded)
        return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    return GetModuleHandleExA(0, name, &library) ? library : NULL;
}

#define WHOLE_PROCESS GetModuleHandleA(NULL)
#define find_function GetProcAddress
#define close_library FreeLibrary
#else
#include <dlfcn.h>

#if UINTPTR_MAX > UINT32_MAX
#define ANDROID_LIB "lib64"
#else
#define ANDROID_LIB "lib"
#endif

typedef void *any_function;

/* In order of preference. */
static const char library_names[][64] = {
#ifdef __APPLE__
    "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#else
    "libOpenCL.so.1",
    "libOpenCL.so",
    "/vendor/" ANDROID_LIB "/libOpenCL.so",
    "/system/vendor/" ANDROID_LIB "/libOpenCL.so",
    /* Mali and PowerVR drivers that come without a loader */
    "libGLES_mali.so",
    "libmali.so",
    "libPVROCL.so",
    "/vendor/" ANDROID_LIB "/egl/libGLES_mali.so",
    "/vendor/" ANDROID_LIB "/libPVROCL.so",
#endif
};

static void *open_library(const char *name, bool only_if_loaded) {
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL | (only_if_loaded ? RTLD_NOLOAD : 0));
}

/* What the program links or preloads, as Oclgrind does. */
#define WHOLE_PROCESS RTLD_DEFAULT
#define find_function dlsym
#define close_library dlclose
#endif

#define NAME_OF(result, name, ...) #name,
static const char function_names[][32] = {CL_FUNCTIONS(NAME_OF)};

struct cl_functions nnpool_cl;

/* Fills `nnpool_cl`, or returns the name of the first function that `library` lacks. */
static const char *bind_functions(void *library) {
    any_function found[COUNT_OF(function_names)];
    _Static_assert(sizeof found == sizeof nnpool_cl, "the table holds only these pointers");
    for (size_t i = 0; i < COUNT_OF(function_names); i++) {
        found[i] = find_function(library, function_names[i]);
        if (!found[i])
            return function_names[i];
    }
    memcpy(&nnpool_cl, (const void *)found, sizeof nnpool_cl);
    return NULL;
}

/* Leaves in `lacking` a function that was missing from the first library that opened. */
static bool bind_any_library(bool only_if_loaded, const char **lacking) {
    for (size_t i = 0; i < COUNT_OF(library_names); i++) {
        void *library = open_library(library_names[i], only_if_loaded);
        if (!library)
            continue;
        const char *missing = bind_functions(library);
        if (!missing)
            return true;
        if (!*lacking)
            *lacking = missing;
        close_library(library);
    }
    return false;
}

nnpool_status nnpool_opencl_load_library(nnpool_error *error) {
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    static bool loaded; /* A failure is not kept: the program may yet load a library itself. */
    const char *lacking = NULL;
    pthread_mutex_lock(&loading);
    const bool found = loaded || !bind_functions(WHOLE_PROCESS) ||
                       bind_any_library(true, &lacking) || bind_any_library(false, &lacking);
    loaded = found;
    pthread_mutex_unlock(&loading);
    if (found)
        return NNPOOL_OK;
    if (lacking)
        return device_failed(lacking, -1, "the OpenCL library lacks a function of OpenCL 1.2",
                             error);
    return device_failed("opencl", -1,
                         "no OpenCL library could be loaded; install an ICD loader and a driver",
                         error);
}
