/* The studies that run over lists of layers. */
#include "study.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void visit_lists(const settings *chosen, visitor *visit, summary *totals) {
    static layer rows[MAX_LAYERS];
    for (char **path = chosen->common.lists; *path; path++) {
        int count = layers_read(*path, rows);
        if (count == 0)
            exit(EXIT_USAGE);
        for (int i = 0; i < count; i++)
            visit_layer(chosen, &rows[i], visit, totals);
    }
}

/* ---- Finish ---- */

enum { PLAIN, CLAMPED, REQUANTISED, FINISHES };
static const double most_finish = 1.25;

static nnpool_desc with_finish(nnpool_desc desc, int finish, bool integer) {
    desc.flags &= ~(uint32_t)(NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT);
    desc.input_quant = desc.output_quant = (nnpool_quant){0};
    desc.dialect = NNPOOL_DIALECT_DEFAULT;
    if (finish == CLAMPED) {
        desc.flags |= NNPOOL_HAS_CLAMP;
        desc.clamp_min = integer ? 3 : 0;
        desc.clamp_max = integer ? 100 : 6;
    } else if (finish == REQUANTISED) {
        desc.flags |= NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT;
        desc.input_quant = (nnpool_quant){0.047F, 5};
        desc.output_quant = (nnpool_quant){0.061F, 11};
    }
    return desc;
}

static void compare_finishes(const trial *at, summary *totals) {
    runner field[FINISHES];
    const bool integer = problem_is_integer(&(problem){.desc = at->desc});
    const int count = integer ? FINISHES : REQUANTISED;
    for (int i = 0; i < count; i++) {
        nnpool_desc desc = with_finish(at->desc, i, integer);
        if (!enter(&field[i], at, &desc))
            return;
    }
    race(field, count, at->chosen->common.passes);
    printf("%-44s %8.2f %-16s", at->label, 1e6 * field->seconds, kernel_of(field));
    for (int i = CLAMPED; i < count; i++) {
        double cost = field[i].seconds / field[PLAIN].seconds;
        printf(" %5.2fx %-16s", cost, kernel_of(&field[i]));
        summary_add(&totals[i], cost, at);
    }
    putchar('\n');
}

void study_finish(const settings *chosen) {
    printf("%-44s %8s %-16s  %-23s %s\n", "", "plain us", "", "clamped", "requantised");
    summary totals[FINISHES] = {0};
    visit_lists(chosen, compare_finishes, totals);
    double clamped = geometric_mean(&totals[CLAMPED]);
    double requantised = geometric_mean(&totals[REQUANTISED]);
    printf("finish: clamping %.2fx in the mean of %d, requantising %.2fx in that of %d; goal %.2fx",
           clamped, totals[CLAMPED].count, requantised, totals[REQUANTISED].count, most_finish);
    print_verdict(&totals[CLAMPED], fmax(clamped, requantised) <= most_finish);
}

/* ---- Threads ---- */

enum { LONG_CASES, ALL_CASES, THREAD_TOTALS };
static const double long_case = 50e-6, least_gain = 1.5, most_loss = 1.05;

static void compare_threads(const trial *at, summary *totals) {
    runner field[2];
    for (int i = 0; i < 2; i++) {
        if (!enter(&field[i], at, &at->desc))
            return;
        field[i].threads = i + 1;
    }
    race(field, 2, at->chosen->common.passes);
    const int parts = (int)nnpool_plan_parts(&field->plan, 2);
    if (field[1].seconds > (parts > 1 ? 1 / least_gain : most_loss) * field[0].seconds)
        race(field, 2, SECOND_LOOK * at->chosen->common.passes);
    double share = field[1].seconds / field[0].seconds;
    printf("%-44s %8.2f %8.2f %5.2fx%c %5d %s\n", at->label, 1e6 * field[0].seconds,
           1e6 * field[1].seconds, 1 / share, share > most_loss ? '!' : ' ', parts,
           kernel_of(field));
    summary_add(&totals[ALL_CASES], share, at);
    if (field[0].seconds > long_case)
        summary_add(&totals[LONG_CASES], share, at);
}

void study_threads(const settings *chosen) {
    printf("%-44s %8s %8s %6s  %5s kernel\n", "us on", "one", "two", "gain", "parts");
    summary totals[THREAD_TOTALS] = {0};
    visit_lists(chosen, compare_threads, totals);
    double gain = 1 / geometric_mean(&totals[LONG_CASES]);
    const summary *all = &totals[ALL_CASES];
    printf("threads: %.2fx in the mean of %d over 50 us, at least %.2fx (%s); goals %.1fx, %.2fx",
           gain, totals[LONG_CASES].count, 1 / all->largest, all->largest_label, least_gain,
           1 / most_loss);
    print_verdict(all, gain >= least_gain && all->largest <= most_loss);
}

/* ---- Planning ---- */

static const int plans_in_a_turn = 32, most_nanoseconds = 2000;

static void time_planning(const trial *at, summary *total) {
    runner entry;
    if (!enter(&entry, at, &at->desc))
        return;
    for (int pass = 0; pass < at->chosen->common.passes; pass++) {
        double start = seconds_now();
        for (int i = 0; i < plans_in_a_turn; i++)
            nnpool_plan_init(&entry.plan, &entry.task.desc, &at->chosen->common.nnpool, NULL);
        entry.seconds = fmin(entry.seconds, (seconds_now() - start) / plans_in_a_turn);
    }
    double nanoseconds = 1e9 * entry.seconds;
    if (at->chosen->verbose || nanoseconds > most_nanoseconds)
        printf("%-44s %6.0f ns %s\n", at->label, nanoseconds, kernel_of(&entry));
    summary_add(total, nanoseconds, at);
}

void study_plan(const settings *chosen) {
    summary total = {0};
    visit_lists(chosen, time_planning, &total);
    printf("plan: %.0f ns in the mean of %d, at most %.0f ns (%s); goal %d ns in the mean",
           geometric_mean(&total), total.count, total.largest, total.largest_label,
           most_nanoseconds);
    print_verdict(&total, geometric_mean(&total) <= most_nanoseconds);
}
