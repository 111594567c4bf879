/* A command's result on stdout, as aligned lines or as one JSON object.
 * Nothing is escaped: keys and texts are nnpool's own, and never a user's. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "failure.h"

#include <stdint.h>

typedef struct {
    bool json;
    int fields;
    int items; /* In the open list. */
} report;

void report_text(report *out, const char *key, const char *text);
void report_count(report *out, const char *key, uint64_t count);
void report_sizes(report *out, const char *key, const int64_t *sizes, int count);

/* In JSON the unit ends the key: "min" becomes "min_us", and "workspace" "workspace_bytes". */
void report_microseconds(report *out, const char *key, double microseconds);
void report_bytes(report *out, const char *key, uint64_t bytes);

/* Without a key, the items stand alone. */
void report_open_list(report *out, const char *key);
void report_item(report *out, const char *text);
void report_close_list(report *out);

/* JSON only. A value that is not finite is null. */
void report_real(report *out, const char *key, double value);
void report_truth(report *out, const char *key, bool truth);

/* JSON only: an object as the next item of the open list. */
report report_open_row(report *out);
void report_close_row(void);

bool report_finish(const report *out, failure *why);

/* Fails if anything printed so far was lost. */
bool flush_stdout(failure *why);

#endif
