/* Reading a caller's descriptor, and the questions that need no plan. */
#include "base/error.h"
#include "base/float_modes.h"
#include "base/structs.h"
#include "problem/problem.h"
#include "problem/tensor.h"

#define TEXT_OF(token) #token
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *nnpool_version(void) {
    return VERSION_TEXT(NNPOOL_VERSION_MAJOR, NNPOOL_VERSION_MINOR, NNPOOL_VERSION_PATCH);
}

size_t nnpool_dtype_bytes(int32_t dtype) {
    return is_dtype(dtype) ? (size_t)dtype_bytes(dtype) : 0;
}

uint32_t nnpool_dialect_traits(int32_t dialect) {
    if (!nnpool_is_dialect(dialect))
        return 0;
    return (nnpool_dialect_requantises(dialect) ? NNPOOL_TRAIT_REQUANTISES : 0) |
           (nnpool_dialect_indexes_planes(dialect) ? NNPOOL_TRAIT_INDEXES_PLANES : 0) |
           (nnpool_dialect_rounds_by_layout(dialect) ? NNPOOL_TRAIT_ROUNDS_BY_LAYOUT : 0);
}

nnpool_status nnpool_read_problem(struct problem *problem, nnpool_desc *ours,
                                  const nnpool_desc *desc, nnpool_error *error) {
    if (!desc)
        return INVALID("desc", "is NULL");
    if (desc->struct_size < offsetof(nnpool_desc, stride))
        return INVALID("struct_size", "must be set to the struct's sizeof");
    TRY(nnpool_adopt_struct(ours, sizeof *ours, desc, error));
    const uint32_t callers = enter_default_float_modes();
    const nnpool_status status = nnpool_problem_init(problem, ours, error);
    restore_float_modes(callers);
    return status;
}

nnpool_status nnpool_resolve(const nnpool_desc *desc, nnpool_geometry *geometry,
                             nnpool_error *error) {
    struct problem problem;
    nnpool_desc ours;
    TRY(nnpool_read_problem(&problem, &ours, desc, error));
    if (!geometry)
        return INVALID("geometry", "is NULL");
    nnpool_geometry found;
    TRY(nnpool_adopt_struct(&found, sizeof found, geometry, error));
    found = (nnpool_geometry){.rank = ours.rank,
                              .input_bytes = (uint64_t)problem.in_bytes,
                              .output_bytes = (uint64_t)problem.out_bytes,
                              .indices_bytes = (uint64_t)problem.indices_bytes};
    copy_bytes(found.output_shape, ours.shape, sizeof ours.shape);
    const int axes = ours.rank - 2;
    for (int i = 0; i < axes; i++) {
        const struct axis *axis = &problem.axis[AXES - axes + i];
        found.output_shape[i + first_spatial_axis(&ours)] = axis->out;
        found.window[i] = axis->window;
        found.stride[i] = ours.flags & NNPOOL_ADAPTIVE ? 0 : axis->stride;
        found.dilation[i] = ours.dilation[i] ? ours.dilation[i] : 1;
        found.pad_before[i] = axis->pad_before;
        found.pad_after[i] = axis->pad_after;
    }
    fill_their_struct(geometry, &found, sizeof found);
    return NNPOOL_OK;
}

nnpool_status nnpool_output_shape(const nnpool_desc *desc, int64_t *shape, nnpool_error *error) {
    nnpool_geometry geometry = {.struct_size = sizeof geometry};
    TRY(nnpool_resolve(desc, &geometry, error));
    if (!shape)
        return INVALID("shape", "is NULL");
    copy_bytes(shape, geometry.output_shape, (size_t)geometry.rank * sizeof *shape);
    return NNPOOL_OK;
}
