/* nnpool explain */
#include "commands.h"
#include "job.h"

bool command_explain(const request *asked, failure *why) {
    job work = {.input = described_input(asked)};
    if (!job_plan(&work, asked, why))
        return false;

    const nnpool_geometry *geometry = &work.geometry;
    int axes = geometry->rank - 2;
    char text[NNPOOL_FORMAT_FLAGS_BYTES];
    nnpool_format_flags(&work.desc, text, sizeof text);

    report out = {.json = asked->json};
    job_report(&work, &out);
    report_sizes(&out, "window", geometry->window, axes);
    report_sizes(&out, "stride", geometry->stride, axes);
    report_sizes(&out, "dilation", geometry->dilation, axes);
    report_sizes(&out, "pad_before", geometry->pad_before, axes);
    report_sizes(&out, "pad_after", geometry->pad_after, axes);
    report_bytes(&out, "input", geometry->input_bytes);
    report_bytes(&out, "output", geometry->output_bytes);
    report_bytes(&out, "indices", geometry->indices_bytes);
    report_bytes(&out, "workspace",
                 work.device_plan ? nnpool_opencl_plan_workspace(work.device_plan)
                                  : nnpool_plan_workspace(&work.plan));
    report_text(&out, "flags", text);
    job_free(&work);
    return report_finish(&out, why);
}
