/* Times lists of layers on nnpool, its peers, release 1.0 and the memory floor.
 * See docs/maintaining/benchmark.md. */
#include "judge.h"
#include "memory.h"
#include "options.h"
#include "report.h"
#include "timing.h"
#include "worker.h"

#include <inttypes.h>
#include <nnpool/text.h>
#include <stdlib.h>

const char program_name[] = "nnpool_bench";

static const int32_t layouts[] = {NNPOOL_NHWC, NNPOOL_NCHW};
enum {
    LAYOUTS = sizeof layouts / sizeof *layouts,
    MAX_CASES = MAX_LISTS * MAX_LAYERS * LAST_DTYPE * LAYOUTS,
    MISALIGNMENT = 16, /* All that malloc() promises. */
};

typedef struct bench_case {
    const layer *row;
    problem task;
} bench_case;

typedef struct list {
    const char *path;
    layer layers[MAX_LAYERS];
    int first_case, cases;
} list;

static bool kernel_applies(const problem *task) {
    nnpool_plan plan;
    return !task->options->kernel ||
           nnpool_plan_init(&plan, &task->desc, task->options, NULL) == NNPOOL_OK;
}

/* By layout and type first, so that like cases stand together in the table. */
static int select_cases(const options *chosen, const layer *layers, int count, bench_case *cases) {
    int selected = 0;
    for (int kind = 0; kind < LAYOUTS * LAST_DTYPE; kind++) {
        int32_t layout = layouts[kind / LAST_DTYPE];
        int32_t dtype = 1 + (kind % LAST_DTYPE);
        for (const layer *row = layers; row < layers + count; row++) {
            if (!row->in_dtype[dtype] || !options_select(chosen, row, dtype, layout))
                continue;
            nnpool_desc desc = row->desc;
            desc.dtype = dtype;
            problem task = problem_describe(&desc, layout);
            task.options = &chosen->nnpool;
            if (kernel_applies(&task))
                cases[selected++] = (bench_case){row, task};
        }
    }
    return selected;
}

/* Gives each entry its first call, and marks those whose output is wrong. */
static void qualify(const problem *task, entry *field) {
    judge referee = judge_prepare(task);
    for (entry *way = field; way; way = way->next) {
        if (way->who->role == ROLE_FLOOR)
            continue;
        judge_spoil_output(&referee);
        time_first_call(way);
        reference_mismatch at;
        const char *fault = judge_fault(&referee, way->who->role, &at);
        way->wrong = fault != NULL;
        if (way->wrong)
            printf("%10s(next case without %s %s: %s %" PRId64 " is %.9g, not %.9g)\n", "",
                   way->who->name, way->method, fault, at.offset, at.actual, at.expected);
    }
}

/* False if nnpool gave no right output. */
static bool measure(const options *chosen, bench_case *test, result *outcome) {
    problem *task = &test->task;
    task->offset = chosen->misaligned ? MISALIGNMENT : 0;
    problem_allocate(task);
    entry *field = field_prepare(task, chosen->peers, chosen->without);
    if (chosen->check)
        qualify(task, field);
    bool right = field_best(field, ROLE_SUBJECT) != NULL;
    if (right) {
        time_field(field, chosen->passes, chosen->cold ? TURN_COLD : TURN_WARM);
        *outcome = result_of(test->row, task, field);
    } else {
        char flags[NNPOOL_FORMAT_FLAGS_BYTES];
        nnpool_format_flags(&task->desc, flags, sizeof flags);
        fflush(stdout);
        fprintf(stderr, "nnpool_bench: nnpool FAILED on %s: %s\n", test->row->name, flags);
    }
    field_release(field);
    memory_release_all();
    return right;
}

static bool write_tsv(const char *path, const result *results, int count) {
    FILE *file = fopen(path, "w");
    if (file)
        report_tsv(file, results, count);
    if (!file || fclose(file) != 0) {
        perror(path);
        return false;
    }
    printf("\nWrote %s\n", path);
    return true;
}

static bool run_list(const options *chosen, const char *path, bench_case *cases, result *results,
                     int count) {
    report_heading(chosen->release != NULL);
    for (int i = 0; i < count; i++) {
        if (!measure(chosen, &cases[i], &results[i]))
            return false;
        results[i].list = path;
        report_row(&results[i], i + 1, count, chosen->release != NULL);
    }
    report_means(results, count);
    return true;
}

int main(int argc, char **argv) {
    static list lists[MAX_LISTS];
    static bench_case cases[MAX_CASES];
    static result results[MAX_CASES];
    static options chosen;

    chosen = options_parse(argc, argv);
    list *end = lists;
    int count = 0;
    for (char **path = chosen.lists; *path; path++, end++) {
        int layer_count = layers_read(*path, end->layers);
        if (layer_count == 0)
            return EXIT_FAILURE;
        end->path = *path;
        end->first_case = count;
        end->cases = select_cases(&chosen, end->layers, layer_count, cases + count);
        count += end->cases;
    }
    if (count == 0) {
        fputs("nnpool_bench: the flags leave no case to time\n", stderr);
        return EXIT_USAGE;
    }

    if (chosen.release)
        release_load(chosen.release);
    printf("nnpool %s, one thread, %d passes, %s caches, %s tensors, outputs %s.\n",
           nnpool_version(), chosen.passes, chosen.cold ? "cold" : "warm",
           chosen.misaligned ? "misaligned" : "aligned", chosen.check ? "checked" : "NOT checked");
    if (chosen.nnpool.isa != NNPOOL_ISA_BEST)
        printf("nnpool is capped at %s; the peers and the floor are not.\n",
               nnpool_name(NNPOOL_NAME_ISA, chosen.nnpool.isa));
    if (chosen.peers && chosen.runtimes)
        worker_start(chosen.runtimes);
    for (const list *at = lists; at < end; at++) {
        if (at->cases == 0)
            continue;
        if (end - lists > 1)
            printf("\n== %s ==\n", at->path);
        if (!run_list(&chosen, at->path, cases + at->first_case, results + at->first_case,
                      at->cases))
            return EXIT_FAILURE;
    }
    worker_stop();
    return !chosen.tsv || write_tsv(chosen.tsv, results, count) ? EXIT_SUCCESS : EXIT_FAILURE;
}
