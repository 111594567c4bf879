#include "table.h"

#include "plain.h"

#include <inttypes.h>
#include <math.h>
#include <nnpool/text.h>
#include <string.h>

typedef double ratio(const race *entry);

static double speedup(const race *entry) {
    return entry->microseconds[PLAIN] / entry->microseconds[NNPOOL];
}

static double percent_of_copy(const race *entry) {
    return 100 * entry->microseconds[COPY] / entry->microseconds[NNPOOL];
}

static const char *dtype_name(const nnpool_desc *desc) {
    return nnpool_name(NNPOOL_NAME_DTYPE, desc->dtype);
}

static void print_cell(int decimals, double value) {
    if (isnan(value))
        printf(" %9s", "-");
    else
        printf(" %9.*f", decimals, value);
}

/* ---- Rows ---- */

void table_heading(void) {
    printf("\n%-18s %5s %-4s %-6s %9s %9s %9s %9s %9s  %s\n", "layer", "batch", "type", "layout",
           "nnpool", "plain", "copy", "speedup", "% of copy", "kernel");
}

static void print_case(const race *entry) {
    const nnpool_desc *desc = &entry->task.desc;
    printf("%-18s %5" PRId64 " %-4s %-6s", entry->row->name, desc->shape[0], dtype_name(desc),
           nnpool_layout_name(desc->layout, desc->rank));
}

void table_row(const race *entry) {
    print_case(entry);
    for (int runner = 0; runner < RUNNERS; runner++)
        print_cell(1, entry->microseconds[runner]);
    print_cell(2, speedup(entry));
    print_cell(0, percent_of_copy(entry));
    printf("  %s\n", entry->kernel);
    fflush(stdout);
}

void table_skipped(const race *entry, const char *reason) {
    print_case(entry);
    printf(" skipped: %s\n", reason);
}

/* ---- Geometric means ---- */

static bool in_group(const race *entry, const char *group) {
    return !group || strcmp(entry->row->group, group) == 0;
}

/* Races of one type and layout stand together, and make a column. */
static const race *next_column(const race *column, const race *end) {
    const race *at = column;
    while (at < end && at->task.desc.dtype == column->task.desc.dtype &&
           at->task.desc.layout == column->task.desc.layout)
        at++;
    return at;
}

static double mean(const race *begin, const race *end, const char *group, ratio *of) {
    double logarithms = 0;
    int cases = 0;
    for (const race *at = begin; at < end; at++) {
        if (in_group(at, group) && !isnan(of(at))) {
            logarithms += log(of(at));
            cases++;
        }
    }
    return cases ? exp(logarithms / cases) : NAN;
}

static void print_group(const race *begin, const race *end, const char *group, ratio *of) {
    int decimals = of == speedup ? 2 : 0;
    printf("%-18s", group ? group : "all");
    for (const race *column = begin; column < end; column = next_column(column, end))
        print_cell(decimals, mean(column, next_column(column, end), group, of));
    print_cell(decimals, mean(begin, end, group, of));
    putchar('\n');
}

static void print_means(const race *begin, const race *end, const char *title, ratio *of) {
    printf("\n%s at batch %" PRId64 ", geometric mean\n%-18s", title, begin->task.desc.shape[0],
           "group");
    for (const race *column = begin; column < end; column = next_column(column, end))
        printf(" %4s %s", dtype_name(&column->task.desc),
               nnpool_layout_name(column->task.desc.layout, 4));
    printf(" %9s\n", "all");
    for (const race *at = begin; at < end; at++) {
        const race *first = begin;
        while (strcmp(first->row->group, at->row->group) != 0)
            first++;
        if (first == at)
            print_group(begin, end, at->row->group, of);
    }
    print_group(begin, end, NULL, of);
}

void table_means(const race *races, int count) {
    if (count == 0)
        return;
    print_means(races, races + count, "Speedup over the plain kernel", speedup);
    print_means(races, races + count, "Percent of copy bandwidth", percent_of_copy);
}

/* ---- TSV ---- */

static void write_sizes(FILE *file, const int64_t *sizes, int count) {
    fputc('\t', file);
    for (int i = 0; i < count; i++)
        fprintf(file, "%s%" PRId64, i ? "x" : "", sizes[i]);
}

/* The sizes stay empty unless the layer is a plain one. */
static void write_geometry(FILE *file, const problem *task) {
    const nnpool_geometry *geometry = &task->geometry;
    extent in = problem_input(task);
    int axes = plain_applies(task) ? 2 : 0;
    fprintf(file, "\t%s\t%d\t%d\t%" PRId64, nnpool_name(NNPOOL_NAME_OP, task->desc.op),
            (task->desc.flags & NNPOOL_CEIL) != 0, task->desc.divisor_rule == NNPOOL_DIVIDE_PADDED,
            in.batch * in.channels * problem_output(task).pixels);
    write_sizes(file, (const int64_t[]){in.batch, in.channels, in.axis[0], in.axis[1]}, 2 * axes);
    write_sizes(file, geometry->window, axes);
    write_sizes(file, geometry->stride, axes);
    write_sizes(file, geometry->pad_before, axes);
    write_sizes(file, geometry->pad_after, axes);
}

void table_tsv(FILE *file, const char *device, const race *races, int count) {
    fputs("device\tlayer\tgroup\tbatch\tdtype\tlayout\tkernel\tnnpool_us\tplain_us\tcopy_us\t"
          "op\tceil\tinclude_pad\toutputs\tnchw\twindow\tstride\tpad_before\tpad_after\n",
          file);
    for (const race *at = races; at < races + count; at++) {
        const nnpool_desc *desc = &at->task.desc;
        fprintf(file, "%s\t%s\t%s\t%" PRId64 "\t%s\t%s\t%s", device, at->row->name, at->row->group,
                desc->shape[0], dtype_name(desc), nnpool_layout_name(desc->layout, desc->rank),
                at->kernel);
        for (int runner = 0; runner < RUNNERS; runner++)
            fprintf(file, "\t%.6g", at->microseconds[runner]);
        write_geometry(file, &at->task);
        fputc('\n', file);
    }
}
