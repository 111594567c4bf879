/* Devices to plan for, and making a real one pass for one of them. */
#ifndef OPENCL_PRETEND_H
#define OPENCL_PRETEND_H

#include "opencl/testing.h"
#undef COUNT_OF /* The tests have a signed one. */

/* `large-gpu`, `phone-gpu`, `embedded-gpu` or `cpu`. NULL for another name. */
const struct device_traits *named_device(const char *name);

/* From now on, plans take that device's shapes and lack what it lacks. They gain nothing that the
 * real device does not have. */
void pretend_to_be(nnpool_opencl *opencl, const struct device_traits *other);

/* Plans without building anything. False if the plan would be refused. `options` may be NULL. */
bool plan_launch(struct launch *launch, struct problem *problem, const struct device_traits *device,
                 const nnpool_desc *desc, const nnpool_options *options);

#endif
