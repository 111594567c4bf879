/* One OpenCL kernel on one seeded problem. */
#ifndef OPENCL_DEVICE_TRIAL_H
#define OPENCL_DEVICE_TRIAL_H

#include "cover.h"
#include "fenced.h"

typedef struct trial_rules {
    fenced_device device;
    int64_t most_taps;
    cover *cover; /* Picks the problems to run. NULL for all, whatever programs they need. */
} trial_rules;

/* Whether the back end is meant to run such a problem. It must refuse the rest as unsupported. */
bool runs_on_opencl(const nnpool_desc *desc);

/* Whether the manual lets this device refuse the problem, and the refusal says why. */
bool may_refuse(nnpool_opencl *opencl, const nnpool_desc *desc, const nnpool_error *error);

/* Draws the problem of `t->seed`, and tries it on `t->kernel` or on the plan's own choice. */
verdict try_on_device(const trial_rules *rules, trial *t);

#endif
