/* How the time grows with the window, and with the image. */
#include "study.h"

#include <math.h>
#include <stdio.h>

static const int channel_counts[] = {1, 3, 16, 64};

/* ---- Windows ---- */

static const int32_t windows[] = {9, 13, 16, 21, 31, 32, 45, 63};
static const double most_growth = 2;

/* Valid padding enlarges the input, so that every window has the same outputs. */
static nnpool_desc with_window(nnpool_desc desc, int32_t window) {
    for (int i = 0; i < desc.rank - 2; i++) {
        desc.window[i] = window;
        desc.stride[i] = 1;
        if (desc.padding == NNPOOL_PAD_VALID)
            desc.shape[2 + i] += window - 1;
    }
    return desc;
}

static void widen_window(const trial *at, summary *total) {
    runner field[COUNT_OF(windows)];
    for (int i = 0; i < COUNT_OF(windows); i++) {
        nnpool_desc desc = with_window(at->desc, windows[i]);
        if (!enter(&field[i], at, &desc))
            return;
    }
    race(field, COUNT_OF(windows), (at->chosen->common.passes + 3) / 4);

    extent output = problem_output(&field->task);
    const runner *slowest = field;
    printf("%-28s", at->label);
    for (const runner *entry = field; entry < field + COUNT_OF(windows); entry++) {
        printf(" %6.2f", 1e9 * entry->seconds / (double)(output.channels * output.pixels));
        if (entry->seconds > slowest->seconds)
            slowest = entry;
    }
    double growth = slowest->seconds / field->seconds;
    printf(" %5.2fx%c %s, %s\n", growth, growth > most_growth ? '!' : ' ', kernel_of(field),
           kernel_of(slowest));
    summary_add(total, growth, at);
}

void study_windows(const settings *chosen) {
    printf("%-28s", "ns per output, at window");
    for (int i = 0; i < COUNT_OF(windows); i++)
        printf(" %6d", (int)windows[i]);
    puts("  worst  kernels at 9 and at the worst");

    summary total = {0};
    for (int axes = 2; axes >= 1; axes--) {
        for (int32_t padding = NNPOOL_PAD_VALID; padding <= NNPOOL_PAD_SAME; padding++) {
            for (int c = 0; c < COUNT_OF(channel_counts); c++) {
                const int channels = channel_counts[c];
                const int64_t side = channels < 16 ? 256 : 128;
                nnpool_desc shape = {
                    .rank = 2 + axes,
                    .shape = {1, channels, axes == 2 ? side : 8192, axes == 2 ? side : 0},
                    .padding = padding};
                char name[NAME_BYTES];
                snprintf(name, sizeof name, "%dd/%s/c%d", axes,
                         padding == NNPOOL_PAD_SAME ? "same" : "valid", channels);
                visit_shape(chosen, name, &shape, widen_window, &total);
            }
        }
    }
    printf("windows: growth %.2fx in the mean of %d, at most %.2fx (%s); goal %.0fx",
           geometric_mean(&total), total.count, total.largest, total.largest_label, most_growth);
    print_verdict(&total, total.largest <= most_growth);
}

/* ---- Images ---- */

enum { FACTOR = 10 };
enum { BASE, TALLER, WIDER, IMAGES };
/* The larger image should still fit a second-level cache. */
enum { BASE_BYTES = 24 * 1024 };
static const double most_time = 1.5 * (double)FACTOR;

static void enlarge_image(const trial *at, summary *total) {
    const int64_t pixel = at->desc.shape[1] * (int64_t)nnpool_dtype_bytes(at->desc.dtype);
    const int64_t side = lround(sqrt((double)BASE_BYTES / (double)pixel));
    runner field[IMAGES];
    for (int i = 0; i < IMAGES; i++) {
        nnpool_desc desc = at->desc;
        desc.shape[2] = side * (i == TALLER ? FACTOR : 1);
        desc.shape[3] = side * (i == WIDER ? FACTOR : 1);
        if (!enter(&field[i], at, &desc))
            return;
    }
    race(field, IMAGES, at->chosen->common.passes);
    double taller = field[TALLER].seconds / field[BASE].seconds;
    double wider = field[WIDER].seconds / field[BASE].seconds;
    double worse = fmax(taller, wider);
    printf("%-28s %8.2f %6.1fx %6.1fx%c %s, %s, %s\n", at->label, 1e6 * field[BASE].seconds, taller,
           wider, worse > most_time ? '!' : ' ', kernel_of(&field[BASE]), kernel_of(&field[TALLER]),
           kernel_of(&field[WIDER]));
    summary_add(total, worse, at);
}

void study_size(const settings *chosen) {
    static const struct {
        const char *name;
        int32_t window, stride;
    } kinds[] = {
        {"2x2s2", 2, 2}, {"3x3s2", 3, 2}, {"3x3s1", 3, 1}, {"9x9s1", 9, 1}, {"global", 0, 0}};

    printf("%-28s %8s %7s %7s  kernels\n", "ten times the image", "us", "taller", "wider");
    summary total = {0};
    for (int k = 0; k < COUNT_OF(kinds); k++) {
        for (int c = 0; c < COUNT_OF(channel_counts); c++) {
            const int32_t window = kinds[k].window;
            nnpool_desc shape = {.flags = window ? 0 : NNPOOL_GLOBAL,
                                 .rank = 4,
                                 .shape = {1, channel_counts[c]},
                                 .window = {window, window},
                                 .stride = {kinds[k].stride, kinds[k].stride},
                                 .padding = window ? NNPOOL_PAD_SAME : NNPOOL_PAD_EXPLICIT};
            char name[NAME_BYTES];
            snprintf(name, sizeof name, "%s/c%d", kinds[k].name, channel_counts[c]);
            visit_shape(chosen, name, &shape, enlarge_image, &total);
        }
    }
    printf("size: %.1fx the time in the mean of %d, at most %.1fx (%s); goal %.0fx, with caches",
           geometric_mean(&total), total.count, total.largest, total.largest_label, most_time);
    print_verdict(&total, total.largest <= most_time);
}
