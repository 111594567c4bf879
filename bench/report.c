#include "report.h"

#include <math.h>
#include <nnpool/text.h>
#include <stdlib.h>
#include <string.h>

static double microseconds(const entry *way) { return way ? way->seconds * 1e6 : NAN; }

result result_of(const layer *row, const problem *task, const entry *field) {
    const entry *subject = field_best(field, ROLE_SUBJECT);
    const entry *release = field_best(field, ROLE_RELEASE);
    const entry *peer = field_best(field, ROLE_PEER);
    result outcome = {.row = row,
                      .dtype = task->desc.dtype,
                      .layout = task->desc.layout,
                      .subject = microseconds(subject),
                      .release = microseconds(release),
                      .peer = microseconds(peer),
                      .floor = microseconds(field_best(field, ROLE_FLOOR))};
    snprintf(outcome.kernel, sizeof outcome.kernel, "%s", subject->method);
    if (release)
        snprintf(outcome.release_kernel, sizeof outcome.release_kernel, "%s", release->method);
    if (peer)
        snprintf(outcome.peer_name, sizeof outcome.peer_name, "%s %s", peer->who->name,
                 peer->method);
    for (int i = 0; i < CONTENDERS; i++)
        outcome.best_of[i] = microseconds(field_best_of(field, contenders[i]));
    return outcome;
}

static double speedup(const result *outcome) { return outcome->peer / outcome->subject; }
static double gain(const result *outcome) { return outcome->release / outcome->subject; }
static double over_floor(const result *outcome) { return outcome->subject / outcome->floor; }

static const char *dtype_name(const result *outcome) {
    return nnpool_name(NNPOOL_NAME_DTYPE, outcome->dtype);
}

static const char *layout_name(const result *outcome) {
    return nnpool_layout_name(outcome->layout, outcome->row->desc.rank);
}

/* At least three significant digits, or a dash. */
static void print_number(int width, double value) {
    if (isnan(value))
        printf(" %*s", width, "-");
    else
        printf(" %*.*f", width, (value < 1) + (value < 10) + (value < 100), value);
}

/* ---- The table ---- */

void report_heading(bool with_release) {
    printf("Times in microseconds. speedup = best peer / nnpool; x floor = nnpool / floor%s.\n\n",
           with_release ? "; gain = 1.0 / nnpool" : "");
    printf("%-9s %-18s %-4s %-6s %8s %8s %8s %7s %7s", "case", "layer", "type", "layout", "nnpool",
           "peer", "floor", "speedup", "x floor");
    if (with_release)
        printf(" %8s %7s", "1.0", "gain");
    printf("  %-24s %s\n", "kernel", "best peer");
    fflush(stdout);
}

void report_row(const result *outcome, int number, int total, bool with_release) {
    printf("%4d/%-4d %-18s %-4s %-6s", number, total, outcome->row->name, dtype_name(outcome),
           layout_name(outcome));
    print_number(8, outcome->subject);
    print_number(8, outcome->peer);
    print_number(8, outcome->floor);
    print_number(7, speedup(outcome));
    print_number(7, over_floor(outcome));
    if (with_release) {
        print_number(8, outcome->release);
        print_number(7, gain(outcome));
    }
    printf("  %-24s %s\n", outcome->kernel, *outcome->peer_name ? outcome->peer_name : "-");
    fflush(stdout);
}

/* ---- Summaries ---- */

static const struct {
    const char *name;
    size_t element_bytes;
    int32_t layout;
} classes[] = {
    {"f32 NHWC", 4, NNPOOL_NHWC},    {"f32 NCHW", 4, NNPOOL_NCHW},
    {"8-bit NHWC", 1, NNPOOL_NHWC},  {"8-bit NCHW", 1, NNPOOL_NCHW},
    {"16-bit NHWC", 2, NNPOOL_NHWC}, {"16-bit NCHW", 2, NNPOOL_NCHW},
    {"f64 NHWC", 8, NNPOOL_NHWC},    {"f64 NCHW", 8, NNPOOL_NCHW},
};
enum { USUAL_CLASSES = 4, CLASSES = sizeof classes / sizeof *classes };

static bool in_class(const result *outcome, int column) {
    return nnpool_dtype_bytes(outcome->dtype) == classes[column].element_bytes &&
           outcome->layout == classes[column].layout;
}

/* The usual classes always have a column, and the rest up to the last that has a case. */
static int columns_for(const result *results, int count) {
    int columns = USUAL_CLASSES;
    for (const result *at = results; at < results + count; at++) {
        for (int column = columns; column < CLASSES; column++)
            columns = in_class(at, column) ? column + 1 : columns;
    }
    return columns;
}

typedef double ratio(const result *outcome);

/* A way to sum up one or more ratios, which it may reorder. */
typedef struct average {
    const char *name;
    double (*of)(double *ratios, int count);
} average;

// NOLINTNEXTLINE(readability-non-const-parameter): it has the type of every average
static double geometric_mean_of(double *ratios, int count) {
    double logarithms = 0;
    for (int i = 0; i < count; i++)
        logarithms += log(ratios[i]);
    return exp(logarithms / count);
}

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_of(double *ratios, int count) {
    qsort(ratios, (size_t)count, sizeof *ratios, ascending);
    return (ratios[(count - 1) / 2] + ratios[count / 2]) / 2;
}

static const average geometric_mean = {"geometric mean", geometric_mean_of};
static const average median = {"median", median_of};

static bool in_group(const result *outcome, const char *group) {
    return !group || strcmp(outcome->row->group, group) == 0;
}

/* Over every group if `group` is NULL. Cases without the ratio are left out. */
static void print_means(const result *results, int count, const char *group, ratio *of,
                        average kind) {
    static double ratios[MAX_LAYERS * LAST_DTYPE];
    printf("%-24s", group ? group : "all");
    for (int column = 0, columns = columns_for(results, count); column < columns; column++) {
        int cases = 0;
        for (const result *at = results; at < results + count; at++) {
            if (in_group(at, group) && in_class(at, column) && !isnan(of(at)))
                ratios[cases++] = of(at);
        }
        print_number(11, cases ? kind.of(ratios, cases) : NAN);
    }
    putchar('\n');
}

static void print_summary(const result *results, int count, const char *title, ratio *of,
                          average kind) {
    printf("\n%s, %s\n%-24s", title, kind.name, "group");
    for (int column = 0, columns = columns_for(results, count); column < columns; column++)
        printf(" %11s", classes[column].name);
    putchar('\n');
    for (int i = 0; i < count; i++) {
        const char *group = results[i].row->group;
        int first = 0;
        while (!in_group(&results[first], group))
            first++;
        if (first == i)
            print_means(results, count, group, of, kind);
    }
    print_means(results, count, NULL, of, kind);
}

void report_means(const result *results, int count) {
    int with_release = 0;
    int with_peer = 0;
    int slower = 0;
    for (int i = 0; i < count; i++) {
        with_release += !isnan(results[i].release);
        with_peer += !isnan(results[i].peer);
        slower += speedup(&results[i]) < 1;
    }
    print_summary(results, count, "Time over the floor", over_floor, geometric_mean);
    if (with_release > 0) {
        print_summary(results, count, "Times faster than 1.0", gain, geometric_mean);
        print_summary(results, count, "Times faster than 1.0", gain, median);
    }
    if (with_peer == 0)
        return;
    print_summary(results, count, "Speedup over the best peer", speedup, geometric_mean);
    printf("\n%d of %d cases have a peer; nnpool is slower in %d.\n", with_peer, count, slower);
}

/* ---- TSV ---- */

static void write_number(FILE *file, double value) {
    fputc('\t', file);
    if (!isnan(value))
        fprintf(file, "%.6g", value);
}

void report_tsv(FILE *file, const result *results, int count) {
    fputs("layer\tgroup\tdtype\tlayout\tkernel\tbest_peer\tspeedup\tover_floor", file);
    for (int i = 0; i < CONTENDERS; i++)
        fprintf(file, "\t%s_us", contenders[i]->name);
    fputs("\tbest_peer_us\tlist\tgain_over_release\trelease_kernel\n", file);
    for (const result *at = results; at < results + count; at++) {
        fprintf(file, "%s\t%s\t%s\t%s\t%s\t%s", at->row->name, at->row->group, dtype_name(at),
                layout_name(at), at->kernel, at->peer_name);
        write_number(file, speedup(at));
        write_number(file, over_floor(at));
        for (int i = 0; i < CONTENDERS; i++)
            write_number(file, at->best_of[i]);
        write_number(file, at->peer);
        fprintf(file, "\t%s", at->list);
        write_number(file, gain(at));
        fprintf(file, "\t%s\n", at->release_kernel);
    }
}
