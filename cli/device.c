#include "device.h"

#include <ctype.h>
#include <string.h>

const char *plain_text(char *text) {
    for (char *at = text; *at; at++)
        if (!isprint((unsigned char)*at) || strchr("\"\\", *at))
            *at = isspace((unsigned char)*at) ? ' ' : '?';
    return text;
}

static void add_build_log(nnpool_opencl *opencl, failure *why) {
    char log[sizeof why->message];
    if (nnpool_opencl_build_log(opencl, log, sizeof log))
        failure_add(why, ": %s", plain_text(log));
}

/* Whatever keeps a device from opening is the machine's fault, like a missing file. */
static bool open_device(nnpool_opencl **opencl, const request *asked, failure *why) {
    nnpool_error error;
    if (nnpool_opencl_open(opencl, asked->opencl, &error) == NNPOOL_OK)
        return true;
    failure_set(why, STATUS_FAILED, "%s; %s", error.reason,
                error.status == NNPOOL_INVALID ? "`nnpool info` lists the devices"
                                               : "use --device cpu");
    return blame_field(asked, "device", why);
}

bool device_plan(job *work, const request *asked, failure *why) {
    nnpool_opencl *opencl = NULL;
    if (!open_device(&opencl, asked, why))
        return false;
    nnpool_error error;
    work->device.struct_size = sizeof work->device;
    bool planned =
        nnpool_opencl_describe(opencl, &work->device, &error) == NNPOOL_OK &&
        nnpool_opencl_set_program_cache(opencl, asked->program_cache, &error) == NNPOOL_OK &&
        nnpool_opencl_plan_create(&work->device_plan, opencl, &work->desc, &asked->options,
                                  &error) == NNPOOL_OK;
    plain_text(work->device.name);
    if (!planned) {
        job_refused(work, asked, &error, why);
        add_build_log(opencl, why);
    }
    nnpool_opencl_destroy(opencl); /* The plan keeps it open. */
    return planned;
}
