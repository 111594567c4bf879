/* Opening a device or attaching to the caller's, and learning what it can do. */
#include <stdlib.h>
#include <string.h>

#include "opencl/host.h"
#include "opencl/testing.h"

enum { MAX_DIMENSIONS = 16 };

/* The embedded profile has 64-bit integers only as an extension. */
static nnpool_status read_long_integers(bool *has_them, cl_device_id device, nnpool_error *error) {
    size_t bytes = 0;
    TRY(CHECKED(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes));
    char *extensions = calloc(bytes + 1, 1);
    if (!extensions)
        return no_memory("opencl", error);
    const nnpool_status status =
        CHECKED(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, bytes, extensions, NULL);
    *has_them = strstr(extensions, "cles_khr_int64");
    free(extensions);
    return status;
}

static nnpool_status read_traits(nnpool_opencl *opencl, nnpool_error *error) {
    cl_device_id device = opencl->device;
    struct device_traits *traits = &opencl->traits;
    cl_device_fp_config floats = 0;
    cl_bool little_endian = CL_FALSE;
    char profile[64] = "";
    size_t group = 0;
    size_t items[MAX_DIMENSIONS] = {0};
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_SINGLE_FP_CONFIG, floats));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_ENDIAN_LITTLE, little_endian));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_PROFILE, profile));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, items));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS, traits->compute_units));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_MAX_PARAMETER_SIZE, traits->argument_bytes));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE, traits->local_bytes));
    if (!little_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return UNSUPPORTED("device", "its byte order is not the host's");
    traits->is_cpu = opencl->info.type == NNPOOL_OPENCL_CPU;
    traits->exact_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    traits->keeps_subnormals = floats & CL_FP_DENORM;
    traits->ieee_floats = floats & CL_FP_ROUND_TO_NEAREST && floats & CL_FP_INF_NAN;
    traits->group_limit = group < items[0] ? group : items[0];
    const bool is_full = strcmp(profile, "FULL_PROFILE") == 0;
    traits->exact_halves = is_full || traits->keeps_subnormals;
    traits->long_integers = is_full;
    return is_full ? NNPOOL_OK : read_long_integers(&traits->long_integers, device, error);
}

static nnpool_status make_queue(nnpool_opencl *opencl, nnpool_error *error) {
    cl_platform_id platform = NULL;
    TRY(QUERY(clGetDeviceInfo, opencl->device, CL_DEVICE_PLATFORM, platform));
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    cl_int code = CL_SUCCESS;
    opencl->context = clCreateContext(properties, 1, &opencl->device, NULL, NULL, &code);
    TRY(checked("clCreateContext", code, error));
    opencl->queue =
        clCreateCommandQueue(opencl->context, opencl->device, CL_QUEUE_PROFILING_ENABLE, &code);
    return checked("clCreateCommandQueue", code, error);
}

/* Makes a context and a queue if `context` is NULL. */
static nnpool_status set_up(nnpool_opencl *opencl, cl_context context, nnpool_error *error) {
    TRY(nnpool_opencl_read_info(&opencl->info, opencl->device, error));
    TRY(read_traits(opencl, error));
    if (!context)
        return make_queue(opencl, error);
    TRY(CHECKED(clRetainContext, context));
    opencl->context = context;
    return NNPOOL_OK;
}

static nnpool_status create(nnpool_opencl **result, cl_context context, cl_device_id device,
                            nnpool_error *error) {
    nnpool_opencl *opencl = calloc(1, sizeof *opencl);
    if (!opencl)
        return no_memory("opencl", error);
    atomic_init(&opencl->owners, 1);
    pthread_mutex_init(&opencl->building, NULL);
    opencl->device = device;
    opencl->preamble = "";
    const nnpool_status status = set_up(opencl, context, error);
    if (status == NNPOOL_OK)
        *result = opencl;
    else
        nnpool_opencl_destroy(opencl);
    return status;
}

nnpool_status nnpool_opencl_open(nnpool_opencl **opencl, const char *name, nnpool_error *error) {
    if (!opencl)
        return INVALID("opencl", "is NULL");
    cl_device_id device = NULL;
    TRY(nnpool_opencl_find(&device, name, error));
    return create(opencl, NULL, device, error);
}

static nnpool_status check_member(cl_device_id device, cl_context context, nnpool_error *error) {
    cl_uint count = 0;
    if (!context || QUERY(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES, count) != NNPOOL_OK)
        return INVALID("context", "is not an OpenCL context");
    cl_device_id *members = calloc(count, sizeof(cl_device_id));
    if (!members)
        return no_memory("opencl", error);
    const nnpool_status status = CHECKED(clGetContextInfo, context, CL_CONTEXT_DEVICES,
                                         count * sizeof(cl_device_id), members, NULL);
    bool found = false;
    for (cl_uint i = 0; i < count; i++)
        found |= members[i] == device;
    free(members);
    TRY(status);
    return found ? NNPOOL_OK : INVALID("device", "is not one of the context's devices");
}

nnpool_status nnpool_opencl_attach(nnpool_opencl **opencl, cl_context context, cl_device_id device,
                                   nnpool_error *error) {
    if (!opencl)
        return INVALID("opencl", "is NULL");
    TRY(nnpool_opencl_load_library(error));
    TRY(check_member(device, context, error));
    return create(opencl, context, device, error);
}

void nnpool_opencl_destroy(nnpool_opencl *opencl) {
    if (!opencl || atomic_fetch_sub(&opencl->owners, 1) > 1)
        return;
    nnpool_opencl_release_programs(opencl);
    if (opencl->queue)
        clReleaseCommandQueue(opencl->queue);
    if (opencl->context)
        clReleaseContext(opencl->context);
    pthread_mutex_destroy(&opencl->building);
    free(opencl);
}

cl_context nnpool_opencl_context(const nnpool_opencl *opencl) {
    return opencl ? opencl->context : NULL;
}

cl_device_id nnpool_opencl_device(const nnpool_opencl *opencl) {
    return opencl ? opencl->device : NULL;
}

cl_command_queue nnpool_opencl_queue(const nnpool_opencl *opencl) {
    return opencl ? opencl->queue : NULL;
}

struct device_traits *nnpool_opencl_traits(nnpool_opencl *opencl) { return &opencl->traits; }

void nnpool_opencl_set_preamble(nnpool_opencl *opencl, const char *text) {
    opencl->preamble = text;
}
