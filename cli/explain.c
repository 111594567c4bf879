/* nnpool explain */
#include "commands.h"
#include "job.h"

static void report_launch(report *out, const nnpool_opencl_launch *launch) {
    if (out->json) {
        report row = report_open_row(out);
        report_count(&row, "items", launch->items);
        report_count(&row, "group_items", launch->group_items);
        report_count(&row, "item_loads", launch->item_loads);
        report_close_row();
        return;
    }
    char text[128];
    snprintf(text, sizeof text, "%llu items in groups of %u, at most %llu loads each",
             (unsigned long long)launch->items, (unsigned)launch->group_items,
             (unsigned long long)launch->item_loads);
    report_text(out, "launch", text);
}

/* On the CPU, `plan` is NULL and there are none. */
static void report_launches(report *out, const nnpool_opencl_plan *plan) {
    nnpool_opencl_launch launch = {.struct_size = sizeof launch};
    if (out->json)
        report_open_list(out, "launches");
    for (int i = 0; plan && nnpool_opencl_plan_launch(plan, i, &launch, NULL) == NNPOOL_OK; i++)
        report_launch(out, &launch);
    if (out->json)
        report_close_list(out);
}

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
    report_launches(&out, work.device_plan);
    report_text(&out, "flags", text);
    job_free(&work);
    return report_finish(&out, why);
}
