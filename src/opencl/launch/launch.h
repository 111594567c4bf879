/* From a checked problem to what an OpenCL device must be told. Nothing here calls OpenCL. */
#ifndef NNPOOL_LAUNCH_H
#define NNPOOL_LAUNCH_H

#include "opencl/kernels/params.h"
#include "problem/problem.h"

enum {
    /* No work-item makes more loads, unless the order of its taps or a workspace limit says so. */
    MOST_LOADS = 256,
    MAX_PASSES = 16, /* Three axes, and the levels of blocks over MAX_ELEMENTS. */
    OPTIONS_BYTES = 1024,
};

/* What results or speed depend on in a device. */
struct device_traits {
    bool is_cpu;
    bool exact_division;   /* CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT */
    bool keeps_subnormals; /* CL_FP_DENORM */
    bool exact_halves;  /* The embedded profile may flush subnormal halves where it does floats. */
    bool ieee_floats;   /* CL_FP_ROUND_TO_NEAREST and CL_FP_INF_NAN */
    bool long_integers; /* The full profile, or cles_khr_int64. */
    uint32_t compute_units;
    size_t group_limit;    /* Work-items in a group. */
    size_t argument_bytes; /* CL_DEVICE_MAX_PARAMETER_SIZE */
    uint64_t local_bytes;
};

enum kernel { KERNEL_GLOBAL, KERNEL_SMALL_WINDOW, KERNEL_ONE_AXIS, KERNEL_DIRECT };

/* What is compiled into one pass's program, besides the type and the operator. It holds no size of
 * a tensor, so that most new sizes need no new program. */
struct pass_form {
    enum kernel kernel;
    int finish;         /* A FINISH_ macro. */
    bool windows_alike; /* It finishes sums, whose windows have no padding. */
    bool from_partials; /* It reads the workspace, and not the input. */
    bool compensated;   /* Its float sums carry their rounding error along. */

    int lanes, lane_dim;
    bool scattered;     /* The lanes do not touch in memory. */
    bool aligned;       /* Each vector lies at a multiple of its size from the tensor's start. */
    bool ragged;        /* A vector may cross the end of a row or plane. */
    bool tail_overlaps; /* The last vector of `lane_dim` overlaps the one before. */

    /* KERNEL_GLOBAL */
    bool lanes_are_taps;
    int team_items; /* The size of a group, or 0 if each work-item is a team of its own. */

    /* KERNEL_SMALL_WINDOW */
    int window_y, window_x, stride_y, stride_x, rows;
    bool is_volume, along_rows;
    int pad_x, pixel_lanes; /* Along rows only. */

    /* KERNEL_ONE_AXIS */
    bool has_runs, has_levels;
};

/* One NDRange of one dimension. Its arguments are the TENSORS buffers, and then the params. */
struct pass {
    struct pass_form form;
    struct params params;
    size_t items, group; /* The global and local size. */
    uint64_t loads;      /* The most that one work-item makes. */
};

struct launch {
    const char *kernel; /* The name that users see. */
    bool wide_sum;      /* Integer sums need 64 bits. */
    bool far;           /* Offsets have 64 bits. */
    uint64_t workspace; /* In bytes, at an offset that is a multiple of 4. */
    int passes;         /* Each must wait for the one before. 0 for an empty batch. */
    struct pass pass[MAX_PASSES];
};

/* `kernel` is a name to force, or NULL. */
nnpool_status nnpool_launch_init(struct launch *launch, const struct problem *problem,
                                 const struct device_traits *device, const char *kernel,
                                 uint64_t workspace_limit, nnpool_error *error);

/* The names in order of preference, or NULL past the last. */
const char *nnpool_launch_kernel_name(int32_t index);

/* The function that a pass's program defines. */
const char *nnpool_launch_entry(const struct pass *pass);

/* The options for clBuildProgram, which are also the key of the cache. A pass whose tensors are not
 * where its form's alignment needs them has a second program, which gives the same bits. */
void nnpool_launch_options(char text[OPTIONS_BYTES], const struct launch *launch,
                           const struct pass *pass, const struct problem *problem,
                           const struct device_traits *device, bool is_misaligned);

/* Makes a pass's groups no larger than `limit`, unless their size is compiled in. The program for
 * misaligned tensors may allow only smaller groups than the first program, and it is built too late
 * to plan again. */
void nnpool_launch_fit_group(struct pass *pass, size_t limit);

/* What the input's or output's address must be a multiple of, for the pass's first program. */
static inline size_t needed_alignment(const struct pass *pass, int tensor, int dtype) {
    const struct pass_form *form = &pass->form;
    const bool has_vectors = tensor == INPUT ? !form->from_partials
                                             : form->finish != FINISH_NONE && !form->lanes_are_taps;
    return (size_t)(form->aligned && has_vectors ? form->lanes : 1) * (size_t)dtype_bytes(dtype);
}

static inline struct wide wide_of(int64_t number) {
    return (struct wide){(uint32_t)number, (uint32_t)((uint64_t)number >> 32)};
}

#endif
