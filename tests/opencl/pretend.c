#include "pretend.h"

#include <string.h>

static const struct {
    const char *name;
    struct device_traits traits;
} devices[] = {
    {"large-gpu", /* As an NVIDIA H100 describes itself. */
     {.exact_division = true,
      .keeps_subnormals = true,
      .exact_halves = true,
      .ieee_floats = true,
      .long_integers = true,
      .compute_units = 132,
      .group_limit = 1024,
      .argument_bytes = 4352,
      .local_bytes = 48 << 10}},
    {"phone-gpu",
     {.exact_halves = true,
      .ieee_floats = true,
      .long_integers = true,
      .compute_units = 4,
      .group_limit = 256,
      .argument_bytes = 1024,
      .local_bytes = 16 << 10}},
    {"embedded-gpu", /* Little more than the embedded profile's minimum. */
     {.compute_units = 1, .group_limit = 32, .argument_bytes = 1024, .local_bytes = 1 << 10}},
    {"cpu",
     {.is_cpu = true,
      .exact_division = true,
      .keeps_subnormals = true,
      .exact_halves = true,
      .ieee_floats = true,
      .long_integers = true,
      .compute_units = 8,
      .group_limit = 4096,
      .argument_bytes = 1024,
      .local_bytes = 32 << 10}},
};

const struct device_traits *named_device(const char *name) {
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++)
        if (strcmp(name, devices[i].name) == 0)
            return &devices[i].traits;
    return NULL;
}

void pretend_to_be(nnpool_opencl *opencl, const struct device_traits *other) {
    struct device_traits *traits = nnpool_opencl_traits(opencl);
    traits->is_cpu = other->is_cpu;
    traits->compute_units = other->compute_units;
    traits->exact_division &= other->exact_division;
    traits->keeps_subnormals &= other->keeps_subnormals;
    traits->exact_halves &= other->exact_halves;
    traits->ieee_floats &= other->ieee_floats;
    traits->long_integers &= other->long_integers;
    if (other->group_limit < traits->group_limit)
        traits->group_limit = other->group_limit;
    if (other->local_bytes < traits->local_bytes)
        traits->local_bytes = other->local_bytes;
    if (!traits->long_integers)
        nnpool_opencl_set_preamble(opencl, "#define long missing\n#define ulong missing\n");
}

bool plan_launch(struct launch *launch, struct problem *problem, const struct device_traits *device,
                 const nnpool_desc *desc, const nnpool_options *options) {
    const bool is_limited = options && options->flags & NNPOOL_HAS_WORKSPACE_LIMIT;
    return nnpool_problem_init(problem, desc, NULL) == NNPOOL_OK &&
           nnpool_launch_init(launch, problem, device, options ? options->kernel : NULL,
                              is_limited ? options->workspace_limit : UINT64_MAX,
                              NULL) == NNPOOL_OK;
}
