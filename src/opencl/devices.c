/* Listing the devices of all platforms, and finding one by name. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/structs.h"
#include "opencl/host.h"

enum { MAX_PLATFORMS = 32 };

struct devices {
    cl_uint count;
    cl_device_id at[MAX_DEVICES];
};

/* Some drivers set themselves up in the first call, and fail if two threads make it. */
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

static nnpool_status gather(struct devices *devices, nnpool_error *error) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && !count))
        return device_failed("clGetPlatformIDs", CL_PLATFORM_NOT_FOUND_KHR,
                             "no OpenCL platform is installed", error);
    TRY(checked("clGetPlatformIDs", code, error));
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && devices->count < MAX_DEVICES; i++) {
        const cl_uint room = MAX_DEVICES - devices->count;
        cl_uint found = 0;
        /* A driver whose hardware is absent must not hide the other platforms. */
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, &devices->at[devices->count],
                           &found) == CL_SUCCESS)
            devices->count += found < room ? found : room;
    }
    if (!devices->count)
        return device_failed("clGetDeviceIDs", CL_DEVICE_NOT_FOUND,
                             "no OpenCL platform has a device", error);
    return NNPOOL_OK;
}

static nnpool_status list_devices(struct devices *devices, nnpool_error *error) {
    devices->count = 0;
    TRY(nnpool_opencl_load_library(error));
    pthread_mutex_lock(&listing);
    const nnpool_status status = gather(devices, error);
    pthread_mutex_unlock(&listing);
    return status;
}

nnpool_status nnpool_opencl_read_info(nnpool_opencl_info *info, cl_device_id device,
                                      nnpool_error *error) {
    cl_device_type type = 0;
    cl_platform_id platform = NULL;
    /* OpenCL fails if a text does not fit, so it is read in full here and then cut. */
    char text[MAX_DRIVER_TEXT] = "";
    *info = (nnpool_opencl_info){.struct_size = sizeof *info};
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_TYPE, type));
    info->type = type & CL_DEVICE_TYPE_GPU   ? NNPOOL_OPENCL_GPU
                 : type & CL_DEVICE_TYPE_CPU ? NNPOOL_OPENCL_CPU
                                             : NNPOOL_OPENCL_ACCELERATOR;
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->buffer_limit));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_NAME, text));
    memcpy(info->name, text, strnlen(text, sizeof info->name - 1));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_VERSION, text));
    memcpy(info->version, text, strnlen(text, sizeof info->version - 1));
    TRY(QUERY(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, platform));
    TRY(QUERY(clGetPlatformInfo, platform, CL_PLATFORM_NAME, text));
    memcpy(info->platform, text, strnlen(text, sizeof info->platform - 1));
    return NNPOOL_OK;
}

/* The caller's struct may be of another release. */
static nnpool_status hand_over(nnpool_opencl_info *theirs, nnpool_opencl_info ours,
                               nnpool_error *error) {
    if (!theirs)
        return INVALID("info", "is NULL");
    nnpool_opencl_info given;
    TRY(nnpool_adopt_struct(&given, sizeof given, theirs, error));
    fill_their_struct(theirs, &ours, sizeof ours);
    return NNPOOL_OK;
}

nnpool_status nnpool_opencl_list(int32_t index, nnpool_opencl_info *info, nnpool_error *error) {
    struct devices devices;
    TRY(list_devices(&devices, error));
    if (index < 0 || (cl_uint)index >= devices.count)
        return INVALID("index", "no OpenCL device has this index");
    nnpool_opencl_info found;
    TRY(nnpool_opencl_read_info(&found, devices.at[index], error));
    return hand_over(info, found, error);
}

nnpool_status nnpool_opencl_describe(const nnpool_opencl *opencl, nnpool_opencl_info *info,
                                     nnpool_error *error) {
    return opencl ? hand_over(info, opencl->info, error) : INVALID("opencl", "is NULL");
}

static bool contains(const char *text, const char *part) {
    for (; strncasecmp(text, part, strlen(part)) != 0; text++)
        if (!*text)
            return false;
    return true;
}

static bool matches(const char *name, const nnpool_opencl_info *info, cl_uint index) {
    if (*name && !name[strspn(name, "0123456789")])
        return strtoull(name, NULL, 10) == index;
    return contains(info->name, name) || contains(info->platform, name);
}

nnpool_status nnpool_opencl_find(cl_device_id *device, const char *name, nnpool_error *error) {
    struct devices devices;
    TRY(list_devices(&devices, error));
    int32_t best = INT32_MAX;
    for (cl_uint i = 0; i < devices.count; i++) {
        nnpool_opencl_info info;
        if (nnpool_opencl_read_info(&info, devices.at[i], NULL) != NNPOOL_OK)
            continue; /* One broken device must not hide the others. */
        if (info.type < best && matches(name ? name : "", &info, i)) {
            best = info.type;
            *device = devices.at[i];
        }
    }
    return best < INT32_MAX ? NNPOOL_OK
                            : INVALID("name", "no OpenCL device has this name or index");
}
