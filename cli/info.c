/* nnpool info */
#include "commands.h"
#include "device.h"

static void report_names(report *out, const char *key, int32_t kind) {
    report_open_list(out, key);
    for (int i = 0; nnpool_name_at(kind, i, NULL); i++)
        report_item(out, nnpool_name_at(kind, i, NULL));
    report_close_list(out);
}

static void report_usable_isas(report *out) {
    report_open_list(out, "isas");
    int32_t isa = 0;
    for (int i = 0; nnpool_name_at(NNPOOL_NAME_ISA, i, &isa); i++)
        if (isa != NNPOOL_ISA_BEST && nnpool_isa_available(isa))
            report_item(out, nnpool_name(NNPOOL_NAME_ISA, isa));
    report_close_list(out);
}

static void report_usable_kernels(report *out) {
    report_open_list(out, "kernels");
    int32_t isa = 0;
    for (int i = 0; nnpool_kernel_name(i, &isa); i++)
        if (nnpool_isa_available(isa))
            report_item(out, nnpool_kernel_name(i, NULL));
    report_close_list(out);
}

/* Having none is no failure. */
static void report_opencl_devices(report *out) {
    report_open_list(out, "opencl_devices");
    nnpool_opencl_info device = {.struct_size = sizeof device};
    for (int i = 0; nnpool_opencl_list(i, &device, NULL) == NNPOOL_OK; i++)
        report_item(out, plain_text(device.name));
    report_close_list(out);
}

static void report_opencl_kernels(report *out) {
    report_open_list(out, "opencl_kernels");
    for (int i = 0; nnpool_opencl_kernel_name(i); i++)
        report_item(out, nnpool_opencl_kernel_name(i));
    report_close_list(out);
}

bool command_info(const request *asked, failure *why) {
    report out = {.json = asked->json};
    report_text(&out, "version", nnpool_version());
    report_usable_isas(&out);
    report_count(&out, "threads", (uint64_t)nnpool_default_threads());
    report_opencl_devices(&out);
    report_names(&out, "ops", NNPOOL_NAME_OP);
    report_names(&out, "dtypes", NNPOOL_NAME_DTYPE);
    report_names(&out, "dialects", NNPOOL_NAME_DIALECT);
    report_usable_kernels(&out);
    report_opencl_kernels(&out);
    return report_finish(&out, why);
}
