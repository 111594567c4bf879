#include "report.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { VALUE_COLUMN = 16 };

static void start_field(report *out, const char *key, const char *unit) {
    if (out->json) {
        printf("%s\"%s%s%s\": ", out->fields ? ", " : "{", key, *unit ? "_" : "", unit);
    } else {
        printf("%s", out->fields ? "\n" : "");
        for (const char *at = key; *at; at++)
            putchar(*at == '_' ? ' ' : *at);
        printf("%*s", VALUE_COLUMN - (int)strlen(key), "");
    }
    out->fields++;
}

void report_text(report *out, const char *key, const char *text) {
    start_field(out, key, "");
    printf(out->json ? "\"%s\"" : "%s", text);
}

void report_count(report *out, const char *key, uint64_t count) {
    start_field(out, key, "");
    printf("%llu", (unsigned long long)count);
}

void report_sizes(report *out, const char *key, const int64_t *sizes, int count) {
    const char *separator = out->json ? ", " : "x";
    start_field(out, key, "");
    printf("%s", out->json ? "[" : "");
    for (int i = 0; i < count; i++)
        printf("%s%lld", i ? separator : "", (long long)sizes[i]);
    printf("%s", out->json ? "]" : "");
}

void report_microseconds(report *out, const char *key, double microseconds) {
    start_field(out, key, "us");
    printf(out->json ? "%.3f" : "%.2f us", microseconds);
}

void report_bytes(report *out, const char *key, uint64_t bytes) {
    start_field(out, key, "bytes");
    printf(out->json ? "%llu" : "%llu bytes", (unsigned long long)bytes);
}

void report_open_list(report *out, const char *key) {
    if (key)
        start_field(out, key, "");
    printf("%s", out->json ? "[" : "");
    out->items = 0;
}

void report_item(report *out, const char *text) {
    printf(out->json ? "%s\"%s\"" : "%s%s", out->items++ ? ", " : "", text);
}

void report_close_list(report *out) {
    if (out->json || out->items == 0)
        printf("%s", out->json ? "]" : "none");
}

void report_real(report *out, const char *key, double value) {
    start_field(out, key, "");
    if (isfinite(value))
        printf("%.17g", value);
    else
        printf("null");
}

void report_truth(report *out, const char *key, bool truth) {
    start_field(out, key, "");
    printf("%s", truth ? "true" : "false");
}

report report_open_row(report *out) {
    printf("%s", out->items++ ? ", " : "");
    return (report){.json = true};
}

void report_close_row(void) { putchar('}'); }

bool report_finish(const report *out, failure *why) {
    puts(out->json ? "}" : "");
    return flush_stdout(why);
}

bool flush_stdout(failure *why) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(why, STATUS_FAILED, "standard output: %s", strerror(errno));
}
