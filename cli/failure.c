#include "failure.h"

#include <nnpool/text.h>

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void failure_set(failure *why, int status, const char *format, ...) {
    why->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->message, sizeof why->message, format, arguments);
    va_end(arguments);
}

void failure_add(failure *why, const char *format, ...) {
    size_t length = strlen(why->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->message + length, sizeof why->message - length, format, arguments);
    va_end(arguments);
}

void failure_add_names(failure *why, int kind) {
    for (int i = 0; nnpool_name_at(kind, i, NULL); i++)
        failure_add(why, "%s%s", i ? ", " : "", nnpool_name_at(kind, i, NULL));
}

bool failure_about(failure *why, const char *subject) {
    failure cause = *why;
    /* However long the subject, the cause must still fit. */
    return FAIL(why, cause.status, "%.1000s: %s", subject, cause.message);
}

void failure_print(const failure *why) {
    fputs("nnpool: ", stderr);
    for (const unsigned char *at = (const unsigned char *)why->message; *at; at++) {
        bool c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0; /* in UTF-8 */
        at += c1_control;
        if (c1_control || iscntrl(*at))
            fprintf(stderr, "\\x%02x", *at);
        else
            fputc(*at, stderr);
    }
    fputc('\n', stderr);
}
