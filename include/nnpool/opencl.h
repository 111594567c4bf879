/* nnpool on OpenCL 1.2 devices: the same descriptors, and the same results as on the CPU.
 *
 * A runtime attaches its own context and enqueues plans on its own queues and buffers. A simple
 * program opens a device and runs plans on host memory. docs/opencl.md shows both.
 *
 * The rules of nnpool.h hold here too, but any function may allocate. This header needs no OpenCL
 * header: `struct _cl_mem *` is cl_mem, and so on. The OpenCL library is loaded when it is first
 * needed, unless the process has one already. On a machine without one, listing, opening or
 * attaching a device fails with NNPOOL_DEVICE_FAILED, and in a build without OpenCL with
 * NNPOOL_UNSUPPORTED. Absent from freestanding builds.
 */
#ifndef NNPOOL_OPENCL_H
#define NNPOOL_OPENCL_H

#include "nnpool.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): OpenCL's own names */
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_mem;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* ---- Devices ---- */

/* nnpool_opencl_info.type, in order of preference */
enum {
    NNPOOL_OPENCL_GPU = 1,
    NNPOOL_OPENCL_ACCELERATOR = 2,
    NNPOOL_OPENCL_CPU = 3,
};

/* The texts are the driver's, cut to fit and always terminated. */
typedef struct nnpool_opencl_info {
    uint32_t struct_size;
    int32_t type;
    uint64_t buffer_limit; /* The largest buffer, in bytes. */
    char name[256];
    char platform[128];
    char version[128];
} nnpool_opencl_info;

/* Describes device `index`, counted from 0 over all platforms; the caller has set `struct_size`.
 * Past the last it fails with NNPOOL_INVALID. Where there is none at all it says why: with
 * NNPOOL_DEVICE_FAILED, or NNPOOL_UNSUPPORTED in a build without OpenCL. */
NNPOOL_API nnpool_status nnpool_opencl_list(int32_t index, nnpool_opencl_info *info,
                                            nnpool_error *error);

/* One device in one context, and the programs built for it so far. */
typedef struct nnpool_opencl nnpool_opencl;

/* Makes a context, and an in-order queue with profiling. `name` is a device's index in decimal, or
 * part of its name or its platform's in any letter case; NULL or "" matches all. Of the devices
 * that match, the first of the most preferred type is taken. */
NNPOOL_API nnpool_status nnpool_opencl_open(nnpool_opencl **opencl, const char *name,
                                            nnpool_error *error);

/* Uses the caller's context, which it retains, and one of its devices. Makes no queue. */
NNPOOL_API nnpool_status nnpool_opencl_attach(nnpool_opencl **opencl, struct _cl_context *context,
                                              struct _cl_device_id *device, nnpool_error *error);

/* Ends an opened or attached device, and ignores NULL. Its plans stay usable, and enqueued work
 * goes on. */
NNPOOL_API void nnpool_opencl_destroy(nnpool_opencl *opencl);

/* Describes the device in use; the caller has set `struct_size`. */
NNPOOL_API nnpool_status nnpool_opencl_describe(const nnpool_opencl *opencl,
                                                nnpool_opencl_info *info, nnpool_error *error);

/* The caller borrows these handles: they are not retained for it. For an attached device the queue
 * is NULL. */
NNPOOL_API struct _cl_context *nnpool_opencl_context(const nnpool_opencl *opencl);
NNPOOL_API struct _cl_device_id *nnpool_opencl_device(const nnpool_opencl *opencl);
NNPOOL_API struct _cl_command_queue *nnpool_opencl_queue(const nnpool_opencl *opencl);

/* How many programs have been built from source, and not taken from a cache. Tensor sizes are not
 * compiled in, so most new sizes need no new program. */
NNPOOL_API int32_t nnpool_opencl_programs_built(nnpool_opencl *opencl);

/* The compiler's log of the latest build that failed, or "". Writes and returns as snprintf(). */
NNPOOL_API size_t nnpool_opencl_build_log(nnpool_opencl *opencl, char *log, size_t log_bytes);

/* The OpenCL kernels, counted from 0 in order of preference: the name, or NULL past the last.
 * Names may change in any release. */
NNPOOL_API const char *nnpool_opencl_kernel_name(int32_t index);

/* ---- Keeping programs between runs ----
 *
 * Use a folder, memory or both, before making plans. A program that is damaged, or is of another
 * driver, device or kernel source, is built again, so what is kept may be thrown away at any time.
 * It is code that the driver runs: keep it where only your application can write. */

/* From now on, programs are looked for in `folder`, and written there once built. NULL turns this
 * off. The folder is made when it is first needed, and processes may share it. A folder that cannot
 * be read or written is no error, but a name that is empty or is a file's is NNPOOL_INVALID. */
NNPOOL_API nnpool_status nnpool_opencl_set_program_cache(nnpool_opencl *opencl, const char *folder,
                                                         nnpool_error *error);

/* Gives all programs so far, including those imported and not yet used, as bytes for the caller to
 * store. The library owns the bytes, which are valid until the next export or import, or
 * nnpool_opencl_destroy(). With no programs there are 0 bytes. */
NNPOOL_API nnpool_status nnpool_opencl_export_programs(nnpool_opencl *opencl, const void **data,
                                                       size_t *bytes, nnpool_error *error);

/* Copies exported programs, for later plans to use. Bytes that are of no use are no error. */
NNPOOL_API nnpool_status nnpool_opencl_import_programs(nnpool_opencl *opencl, const void *data,
                                                       size_t bytes, nnpool_error *error);

/* ---- Plans ---- */

/* A checked problem and its built kernel. Share it between threads and queues freely. */
typedef struct nnpool_opencl_plan nnpool_opencl_plan;

/* Waits for the device's compiler, unless the program is built already. `options` may be NULL;
 * its `isa` stays zero. What the device cannot compute exactly, or cannot hold in one buffer, is
 * NNPOOL_UNSUPPORTED. */
NNPOOL_API nnpool_status nnpool_opencl_plan_create(nnpool_opencl_plan **plan, nnpool_opencl *opencl,
                                                   const nnpool_desc *desc,
                                                   const nnpool_options *options,
                                                   nnpool_error *error);

/* Ignores NULL. Enqueued work goes on. */
NNPOOL_API void nnpool_opencl_plan_destroy(nnpool_opencl_plan *plan);

/* The name of the plan's kernel. */
NNPOOL_API const char *nnpool_opencl_plan_kernel(const nnpool_opencl_plan *plan);

/* The device memory that each call in flight needs, in bytes; often 0. It may hold anything. */
NNPOOL_API size_t nnpool_opencl_plan_workspace(const nnpool_opencl_plan *plan);

/* One kernel command of a call. */
typedef struct nnpool_opencl_launch {
    uint32_t struct_size;
    uint32_t group_items; /* The work-items in each work-group. */
    uint64_t items;       /* The work-items in all. */
    uint64_t item_loads;  /* The most loads that one work-item makes. */
} nnpool_opencl_launch;

/* Describes launch `index`, counted from 0 in the order in which they run; the caller has set
 * `struct_size`. Past the last it fails with NNPOOL_INVALID. An empty batch has none. */
NNPOOL_API nnpool_status nnpool_opencl_plan_launch(const nnpool_opencl_plan *plan, int32_t index,
                                                   nnpool_opencl_launch *launch,
                                                   nnpool_error *error);

/* ---- Running on the caller's queue and buffers ---- */

/* Where a tensor starts. The offset is in bytes and a multiple of the element's size: of 8 for
 * indices, and of 4 for workspace. `memory` may be NULL if the tensor is not needed or is empty. */
typedef struct nnpool_opencl_buffer {
    struct _cl_mem *memory;
    size_t offset;
} nnpool_opencl_buffer;

/* Tensors may share a cl_mem, but no two may overlap; a strided tensor counts from its first
 * element to its last. */
typedef struct nnpool_opencl_call {
    uint32_t struct_size;
    uint32_t wait_count;
    struct _cl_event *const *wait_list; /* Nothing is read or written before these complete. */
    struct _cl_command_queue *queue;    /* Required: of the plan's device, in order or not. */
    nnpool_opencl_buffer input;
    nnpool_opencl_buffer output;
    nnpool_opencl_buffer indices;
    nnpool_opencl_buffer workspace;
    /* Unless NULL, each receives an event that the caller releases. `event` completes with the
     * whole call, even for an empty batch. A call may be several commands, so to profile it, take
     * the start of `first_event` and the end of `event`. */
    struct _cl_event **event;
    struct _cl_event **first_event;
} nnpool_opencl_call;

/* Checks the call and enqueues it. Copies nothing, and neither flushes nor waits for the queue.
 * On a GPU, an input or output that starts at no multiple of 16 bytes may need a second program.
 * The first such call waits for the compiler, and may run in smaller groups than the plan lists.
 * After NNPOOL_DEVICE_FAILED, a command that writes only the workspace may be in the queue. */
NNPOOL_API nnpool_status nnpool_opencl_enqueue(nnpool_opencl_plan *plan,
                                               const nnpool_opencl_call *call, nnpool_error *error);

/* ---- Running on host memory ---- */

/* Copies the input to an opened device, pools it and waits for the result. `buffers->workspace` is
 * not used. Unless `nanoseconds` is NULL, it receives the device's time without the copies. */
NNPOOL_API nnpool_status nnpool_opencl_run(nnpool_opencl_plan *plan, const nnpool_buffers *buffers,
                                           uint64_t *nanoseconds, nnpool_error *error);

#ifdef __cplusplus
}
#endif

#endif
