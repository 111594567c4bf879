/* Times a list of layers on an OpenCL device. See docs/maintaining/benchmark.md. */
#include "settings.h"
#include "table.h"

#include <driver.h>

enum { KINDS = 2 * LAST_DTYPE }; /* Each type in each layout. */

typedef struct meeting {
    settings chosen;
    layer layers[MAX_LAYERS];
    int layer_count;
    nnpool_opencl *opencl;
    race races[MAX_BATCHES * KINDS * MAX_LAYERS];
    int finished, skipped;
} meeting;

/* Returns NULL, or why the case is skipped. */
static const char *try_race(const meeting *m, race *entry) {
    if (race_bytes(&entry->task) > m->chosen.memory)
        return "it needs more than --memory allows";
    nnpool_opencl_plan *plan = NULL;
    nnpool_error error;
    nnpool_status status = nnpool_opencl_plan_create(&plan, m->opencl, &entry->task.desc,
                                                     &m->chosen.common.nnpool, &error);
    if (status == NNPOOL_UNSUPPORTED)
        return error.reason;
    print_build_log(m->opencl);
    require_ok(status, &error);
    race_run(entry, m->opencl, plan, m->chosen.common.passes);
    nnpool_opencl_plan_destroy(plan);
    return NULL;
}

static void run_case(meeting *m, const layer *row, int batch, int32_t dtype, int32_t layout) {
    nnpool_desc desc = row->desc;
    desc.dtype = dtype;
    desc.shape[0] = batch;
    race *entry = &m->races[m->finished];
    *entry = (race){.row = row, .task = problem_describe(&desc, layout)};
    const char *reason = try_race(m, entry);
    if (reason) {
        table_skipped(entry, reason);
        m->skipped++;
    } else {
        table_row(entry);
        m->finished++;
    }
}

static void run_batch(meeting *m, int batch) {
    int first = m->finished;
    table_heading();
    for (int kind = 0; kind < KINDS; kind++) {
        int32_t dtype = 1 + (kind / 2);
        int32_t layout = kind % 2 ? NNPOOL_NCHW : NNPOOL_NHWC;
        for (const layer *row = m->layers; row < m->layers + m->layer_count; row++) {
            if (row->in_dtype[dtype] && options_select(&m->chosen.common, row, dtype, layout))
                run_case(m, row, batch, dtype, layout);
        }
    }
    table_means(m->races + first, m->finished - first);
}

static bool save(const meeting *m, const char *device) {
    FILE *file = fopen(m->chosen.common.tsv, "w");
    if (!file)
        return false;
    table_tsv(file, device, m->races, m->finished);
    return fclose(file) == 0;
}

int main(int argc, char **argv) {
    static meeting m;
    m.chosen = settings_parse(argc, argv);
    m.layer_count = layers_read(m.chosen.common.lists[0], m.layers);
    if (m.layer_count == 0)
        return EXIT_FAILURE;
    nnpool_opencl_info device;
    m.opencl = open_device(m.chosen.device, &device);
    printf("nnpool %s on %s (%s), %d passes, outputs checked.\n"
           "Microseconds by device events. speedup = plain / nnpool; %% of copy = copy / nnpool.\n",
           nnpool_version(), device.name, device.platform, m.chosen.common.passes);
    for (const int *batch = m.chosen.batches; *batch; batch++)
        run_batch(&m, *batch);
    nnpool_opencl_destroy(m.opencl);

    if (m.finished == 0) {
        fputs("nnpool_bench_opencl: the flags leave no case to time\n", stderr);
        return EXIT_USAGE;
    }
    printf("\n%d cases timed, %d skipped.\n", m.finished, m.skipped);
    if (m.chosen.common.tsv && !save(&m, device.name)) {
        perror(m.chosen.common.tsv);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
