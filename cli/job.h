/* A request joined with its input's shape: the descriptor, the plan and the memory to run it. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "report.h"
#include "request.h"
#include "tensor.h"

#include <nnpool/opencl.h>
#include <nnpool/text.h>

typedef struct {
    tensor input, output; /* In the user's axes, which may lack the batch or the channels. */
    tensor indices;       /* Of rank 0 if the problem has none. */
    nnpool_desc desc;
    nnpool_geometry geometry;
    nnpool_plan plan;
    int32_t threads; /* As many as the plan will use. */
    void *workspace;
    size_t workspace_bytes;
    nnpool_opencl_plan
        *device_plan; /* Unless NULL, it stands for the plan, threads and workspace. */
    nnpool_opencl_info device;
} job;

/* The input that --shape and --dtype describe, with no data. */
tensor described_input(const request *asked);

/* Fills in a job that is zero but for `input`. Allocates no tensor. */
bool job_plan(job *work, const request *asked, failure *why);

/* Rephrases a refusal by the library in terms of the command's flags. Returns false. */
bool job_refused(const job *work, const request *asked, const nnpool_error *error, failure *why);

/* Allocates the workspace and each tensor that has no data. */
bool job_allocate(job *work, failure *why);

/* Microseconds from some fixed moment. */
double clock_us(void);

/* Pools `calls` times, and writes how long each took on average: on a device, by its own clock. */
bool job_run(const job *work, const request *asked, int64_t calls, double *microseconds,
             failure *why);

/* What every command says about its problem, and that followed by the plan. */
void job_report_problem(const job *work, report *out);
void job_report(const job *work, report *out);

void job_free(const job *work);

/* The descriptor's axes, which always include the batch and the channels. */
static inline const char *full_axes(const nnpool_desc *desc) {
    return nnpool_layout_name(desc->layout, desc->rank);
}

#endif
