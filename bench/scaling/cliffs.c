/* Sweeps channels and widths, looking for a time per byte that is far above a neighbour's. */
#include "study.h"

#include <stdio.h>

enum { LAST = 130, SIDE = 28, LEAST_INPUT_BYTES = 128 * 1024 };
enum { CHANNELS = 1, WIDTH = 3 }; /* Places in the shape. */
enum { POINTS, CLIFFS, TOTALS };
static const double steepest = 2;

static double ns_per_byte(const runner *entry) { return 1e9 * entry->seconds / bytes_moved(entry); }

static double step_between(const runner *pair) {
    double ratio = ns_per_byte(&pair[0]) / ns_per_byte(&pair[1]);
    return ratio > 1 ? ratio : 1 / ratio;
}

/* The batch keeps the input about the same size throughout. */
static nnpool_desc point_of(const trial *at, int swept, int value) {
    nnpool_desc desc = at->desc;
    desc.shape[swept] = value;
    int64_t image =
        desc.shape[1] * desc.shape[2] * desc.shape[3] * (int64_t)nnpool_dtype_bytes(desc.dtype);
    desc.shape[0] = (LEAST_INPUT_BYTES + image - 1) / image;
    return desc;
}

static void print_point(const runner *entry, int swept) {
    extent size = problem_input(&entry->task);
    printf("  %c=%-3d %6.3f %-16s", swept == WIDTH ? 'w' : 'c',
           (int)(swept == WIDTH ? size.axis[1] : size.channels), ns_per_byte(entry),
           kernel_of(entry));
}

static void sweep(const trial *at, summary *totals) {
    static runner field[LAST];
    const int swept = at->desc.shape[CHANNELS] ? WIDTH : CHANNELS;
    const int passes = (at->chosen->common.passes + 3) / 4;
    int count = 0;
    for (int value = 1; value <= LAST; value++) {
        nnpool_desc desc = point_of(at, swept, value);
        count += enter(&field[count], at, &desc);
    }
    race(field, count, passes);
    for (runner *entry = field; entry < field + count; entry++) {
        bool has_next = entry + 1 < field + count;
        if (has_next && step_between(entry) > steepest)
            race(entry, 2, SECOND_LOOK * passes);
        bool cliff = has_next && step_between(entry) > steepest;
        summary_add(&totals[POINTS], ns_per_byte(entry), at);
        if (!cliff && !at->chosen->verbose)
            continue;
        printf("%-36s", at->label);
        print_point(entry, swept);
        if (cliff) {
            summary_add(&totals[CLIFFS], step_between(entry), at);
            print_point(entry + 1, swept);
            printf(" %5.1fx", step_between(entry));
        }
        putchar('\n');
    }
}

void study_cliffs(const settings *chosen) {
    static const struct {
        const char *name;
        int32_t window, stride, pad;
    } windows[] = {{"2x2s2", 2, 2, 0}, {"3x3s2p0", 3, 2, 0}, {"3x3s2p1", 3, 2, 1},
                   {"3x3s1", 3, 1, 1}, {"5x5s1", 5, 1, 2},   {"global", 0, 0, 0}};
    static const struct {
        const char *name;
        int64_t channels, width; /* 0 for the one that is swept. */
    } sweeps[] = {{"channels", 0, SIDE}, {"widths-c3", 3, 0}, {"widths-c32", 32, 0}};

    puts("Neighbours whose nanoseconds per byte differ more than twofold");
    summary totals[TOTALS] = {0};
    for (int w = 0; w < COUNT_OF(windows); w++) {
        for (int s = 0; s < COUNT_OF(sweeps); s++) {
            nnpool_desc shape = {.flags = windows[w].window ? 0 : NNPOOL_GLOBAL,
                                 .rank = 4,
                                 .shape = {1, sweeps[s].channels, SIDE, sweeps[s].width}};
            for (int i = 0; i < 2; i++) {
                shape.window[i] = windows[w].window;
                shape.stride[i] = windows[w].stride;
                shape.pad_before[i] = shape.pad_after[i] = windows[w].pad;
            }
            char name[NAME_BYTES];
            snprintf(name, sizeof name, "%s/%s", windows[w].name, sweeps[s].name);
            visit_shape(chosen, name, &shape, sweep, totals);
        }
    }
    printf("cliffs: %d among %d points (mean %.3f ns per byte), the steepest %.1fx; goal none",
           totals[CLIFFS].count, totals[POINTS].count, geometric_mean(&totals[POINTS]),
           totals[CLIFFS].largest);
    print_verdict(&totals[POINTS], totals[CLIFFS].count == 0);
}
