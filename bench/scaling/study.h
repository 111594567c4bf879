/* What the studies share: their settings, a walk over cases, and a running summary. */
#ifndef SCALING_STUDY_H
#define SCALING_STUDY_H

#include "options.h"
#include "race.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* A figure that misses its goal gets this many times the passes again. */
enum { SECOND_LOOK = 5 };

typedef struct settings {
    options common;
    int32_t op; /* 0 for all. */
    bool verbose;
} settings;

/* A layer in one type and layout. */
typedef struct trial {
    const settings *chosen;
    nnpool_desc desc; /* With channels first. */
    int32_t layout;
    char label[2 * NAME_BYTES];
} trial;

/* Of positive figures. */
typedef struct summary {
    int count;
    double log_sum, largest;
    char largest_label[2 * NAME_BYTES];
} summary;

typedef void visitor(const trial *at, summary *totals);

/* Visits each type and layout of the layer that passes the filters. */
void visit_layer(const settings *chosen, const layer *row, visitor *visit, summary *totals);

/* The same for a made-up layer, as max and average in f32 and s8. */
void visit_shape(const settings *chosen, const char *name, const nnpool_desc *shape, visitor *visit,
                 summary *totals);

/* runner_init() with the trial's layout and options. */
bool enter(runner *entry, const trial *at, const nnpool_desc *desc);

void summary_add(summary *total, double figure, const trial *at);
double geometric_mean(const summary *total);

/* Ends a study's last line. Exits if it had no cases. */
void print_verdict(const summary *cases, bool holds);

void study_cliffs(const settings *chosen);
void study_windows(const settings *chosen);
void study_size(const settings *chosen);
void study_finish(const settings *chosen);
void study_threads(const settings *chosen);
void study_plan(const settings *chosen);

#endif
