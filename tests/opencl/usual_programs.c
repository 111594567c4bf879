#include "usual_programs.h"

#include "opencl/testing.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT = 1 << 0, LONG = 1 << 1, ALONG_ROWS = 1 << 2, IN_ORDER = 1 << 3, WIDE = 1 << 4 };

static const struct {
    int32_t dtype, op;
    int form; /* Scalar, unless its vectors are SHORT or LONG. */
    bool tests_division;
} programs[] = {
    {NNPOOL_F32, NNPOOL_MAX, LONG, false},
    {NNPOOL_F32, NNPOOL_MAX, LONG | ALONG_ROWS, false},
    {NNPOOL_F32, NNPOOL_MIN, SHORT | ALONG_ROWS | IN_ORDER, false},
    {NNPOOL_F32, NNPOOL_AVG, LONG | ALONG_ROWS, false},
    {NNPOOL_F32, NNPOOL_AVG, SHORT | IN_ORDER, true},
    {NNPOOL_F32, NNPOOL_AVG, WIDE, false},
    {NNPOOL_F32, NNPOOL_RMS, LONG | WIDE, false},
    {NNPOOL_F16, NNPOOL_RMS, SHORT, false},
    {NNPOOL_F16, NNPOOL_MIN, LONG | ALONG_ROWS, false},
    {NNPOOL_F16, NNPOOL_AVG, LONG, false},
    {NNPOOL_U8, NNPOOL_AVG, LONG, true},
    {NNPOOL_U8, NNPOOL_AVG, LONG | ALONG_ROWS, false},
    {NNPOOL_U8, NNPOOL_AVG, SHORT | IN_ORDER, true},
    {NNPOOL_U8, NNPOOL_MAX, SHORT | ALONG_ROWS, false},
    {NNPOOL_U8, NNPOOL_MIN, LONG | IN_ORDER, false},
    {NNPOOL_S8, NNPOOL_AVG, SHORT, false},
    {NNPOOL_S8, NNPOOL_AVG, 0, true},
    {NNPOOL_S8, NNPOOL_MAX, LONG, false},
    {NNPOOL_S8, NNPOOL_MIN, 0, true},
    {NNPOOL_S16, NNPOOL_AVG, LONG | WIDE, false},
    {NNPOOL_S16, NNPOOL_AVG, SHORT | ALONG_ROWS, false},
    {NNPOOL_S16, NNPOOL_MAX, IN_ORDER, false},
};
_Static_assert(COUNT_OF(programs) == USUAL_PROGRAMS, "the header has the count");

static bool pretending;

void pretend_inexact_division(nnpool_opencl *opencl) {
    nnpool_opencl_traits(opencl)->exact_division = false;
    pretending = true;
}

static long setting(const struct launch *launch, const char *prefix) {
    const char *found = strstr(launch->options, prefix);
    return found ? strtol(found + strlen(prefix), NULL, 10) : 0;
}

static int form_of(const struct launch *launch) {
    long lanes = setting(launch, "-DLANES=");
    return (lanes > 1 && lanes <= 4 ? SHORT : 0) | (lanes > 4 ? LONG : 0) |
           (setting(launch, "-DALONG_ROWS=") ? ALONG_ROWS : 0) |
           (setting(launch, "-DIN_ORDER=") ? IN_ORDER : 0) |
           (setting(launch, "-DWIDE=") ? WIDE : 0);
}

int usual_program(nnpool_opencl *opencl, const nnpool_desc *desc, const nnpool_options *options) {
    struct device_traits traits = *nnpool_opencl_traits(opencl);
    traits.is_cpu = true;
    uint64_t limit = options->flags ? options->workspace_limit : UINT64_MAX;
    struct problem problem;
    struct launch launch;
    if (nnpool_problem_init(&problem, desc, NULL) != NNPOOL_OK ||
        nnpool_launch_init(&launch, &problem, &traits, options->kernel, limit, NULL) != NNPOOL_OK)
        return NO_PROGRAM;
    for (int i = 0; i < USUAL_PROGRAMS; i++) {
        if (programs[i].dtype == desc->dtype && programs[i].op == desc->op &&
            programs[i].form == form_of(&launch) && (programs[i].tests_division || !pretending))
            return i;
    }
    return UNUSUAL;
}
