#include "race.h"

#include "layers.h"
#include "memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Long enough that reading the clock does not count. */
static const double shortest_turn = 10e-6;

bool runner_init(runner *entry, const nnpool_desc *desc, int32_t layout,
                 const nnpool_options *options) {
    *entry = (runner){.task = problem_describe(desc, layout), .seconds = INFINITY};
    return nnpool_plan_init(&entry->plan, &entry->task.desc, options, NULL) == NNPOOL_OK;
}

static size_t workspace_of(const runner *entry) {
    return nnpool_plan_workspace(&entry->plan) *
           (size_t)nnpool_plan_parts(&entry->plan, entry->threads);
}

static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* Buffers large enough for the whole field. They are kept from race to race, since filling the
 * input takes longer than pooling it. */
static nnpool_buffers shared_buffers(const runner *field, int count) {
    static struct store {
        problem tensors;
        void *workspace;
        size_t workspace_bytes;
    } stores[LAST_DTYPE + 1];
    struct store *kept = &stores[field->task.desc.dtype];
    nnpool_geometry *room = &kept->tensors.geometry;
    for (const runner *entry = field; entry < field + count; entry++) {
        const nnpool_geometry *need = &entry->task.geometry;
        if (need->input_bytes > room->input_bytes || need->output_bytes > room->output_bytes ||
            need->indices_bytes > room->indices_bytes) {
            room->input_bytes = larger(room->input_bytes, 2 * need->input_bytes);
            room->output_bytes = larger(room->output_bytes, 2 * need->output_bytes);
            room->indices_bytes = larger(room->indices_bytes, 2 * need->indices_bytes);
            kept->tensors.desc = (nnpool_desc){.dtype = entry->task.desc.dtype,
                                               .flags = room->indices_bytes ? NNPOOL_INDICES : 0};
            problem_allocate(&kept->tensors);
        }
        if (workspace_of(entry) > kept->workspace_bytes) {
            kept->workspace_bytes = 2 * workspace_of(entry);
            kept->workspace = memory_take(kept->workspace_bytes);
        }
    }
    return (nnpool_buffers){
        .struct_size = sizeof(nnpool_buffers),
        .input = kept->tensors.input,
        .input_bytes = room->input_bytes,
        .output = kept->tensors.output,
        .output_bytes = room->output_bytes,
        .workspace = kept->workspace,
        .workspace_bytes = kept->workspace_bytes,
        .indices = kept->tensors.indices,
        .indices_bytes = room->indices_bytes,
    };
}

static double time_calls(const runner *entry, const nnpool_buffers *buffers, int calls) {
    nnpool_error error;
    double start = seconds_now();
    for (int i = 0; i < calls; i++) {
        nnpool_status status =
            entry->threads ? nnpool_run_threads(&entry->plan, buffers, entry->threads, &error)
                           : nnpool_run(&entry->plan, buffers, &error);
        if (status != NNPOOL_OK) {
            fprintf(stderr, "nnpool_scaling: %s %s\n", error.field, error.reason);
            exit(EXIT_FAILURE);
        }
    }
    return (seconds_now() - start) / calls;
}

void race(runner *field, int count, int passes) {
    if (count == 0)
        return;
    const nnpool_buffers buffers = shared_buffers(field, count);
    for (int pass = 0; pass < passes; pass++) {
        for (runner *entry = field; entry < field + count; entry++) {
            /* The first call replaces the previous runner's data in the caches. */
            double first = time_calls(entry, &buffers, 1);
            entry->seconds = fmin(entry->seconds, first);
            int calls = 1 + (int)(shortest_turn / entry->seconds);
            entry->seconds = fmin(entry->seconds, time_calls(entry, &buffers, calls));
        }
    }
}
