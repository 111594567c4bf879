/* opencl.h in a build without OpenCL. No device opens, so no plan can exist. */
#include "base/error.h"
#include "nnpool/opencl.h"

/* The interface sets the signatures. NOLINTBEGIN(misc-unused-parameters,readability-non-const-*) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static nnpool_status absent(nnpool_error *error) {
    return UNSUPPORTED("opencl", "OpenCL is not in this build");
}

nnpool_status nnpool_opencl_list(int32_t index, nnpool_opencl_info *info, nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_open(nnpool_opencl **opencl, const char *name, nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_attach(nnpool_opencl **opencl, struct _cl_context *context,
                                   struct _cl_device_id *device, nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_describe(const nnpool_opencl *opencl, nnpool_opencl_info *info,
                                     nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_set_program_cache(nnpool_opencl *opencl, const char *folder,
                                              nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_export_programs(nnpool_opencl *opencl, const void **data, size_t *bytes,
                                            nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_import_programs(nnpool_opencl *opencl, const void *data, size_t bytes,
                                            nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_plan_create(nnpool_opencl_plan **plan, nnpool_opencl *opencl,
                                        const nnpool_desc *desc, const nnpool_options *options,
                                        nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_plan_launch(const nnpool_opencl_plan *plan, int32_t index,
                                        nnpool_opencl_launch *launch, nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_enqueue(nnpool_opencl_plan *plan, const nnpool_opencl_call *call,
                                    nnpool_error *error) {
    return absent(error);
}

nnpool_status nnpool_opencl_run(nnpool_opencl_plan *plan, const nnpool_buffers *buffers,
                                uint64_t *nanoseconds, nnpool_error *error) {
    return absent(error);
}

size_t nnpool_opencl_build_log(nnpool_opencl *opencl, char *log, size_t log_bytes) {
    if (log_bytes)
        *log = '\0';
    return 0;
}

void nnpool_opencl_destroy(nnpool_opencl *opencl) {}
void nnpool_opencl_plan_destroy(nnpool_opencl_plan *plan) {}
struct _cl_context *nnpool_opencl_context(const nnpool_opencl *opencl) { return NULL; }
struct _cl_device_id *nnpool_opencl_device(const nnpool_opencl *opencl) { return NULL; }
struct _cl_command_queue *nnpool_opencl_queue(const nnpool_opencl *opencl) { return NULL; }
int32_t nnpool_opencl_programs_built(nnpool_opencl *opencl) { return 0; }
const char *nnpool_opencl_kernel_name(int32_t index) { return NULL; }
const char *nnpool_opencl_plan_kernel(const nnpool_opencl_plan *plan) { return NULL; }
size_t nnpool_opencl_plan_workspace(const nnpool_opencl_plan *plan) { return 0; }

/* NOLINTEND(misc-unused-parameters,readability-non-const-*) */
