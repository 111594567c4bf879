/* Why a command stopped. Functions return false with one of these filled in; only main() exits. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include <stdbool.h>
#include <stddef.h>

/* Exit statuses */
enum {
    STATUS_FAILED = 1,   /* A file, a device or the machine is at fault. */
    STATUS_INVALID = 2,  /* The command or the problem is. */
    STATUS_NO_MATCH = 3, /* Only with compare --check. */
};

typedef struct {
    int status;
    char message[2048];
} failure;

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

PRINTF_LIKE(3) void failure_set(failure *why, int status, const char *format, ...);

/* A macro, so that the compiler and the linter can see that it is false. */
#define FAIL(why, status, ...) (failure_set(why, status, __VA_ARGS__), false)

/* Adds to the end of the message. */
PRINTF_LIKE(2) void failure_add(failure *why, const char *format, ...);

/* Adds the canonical names of an NNPOOL_NAME_ kind, as in "f32, s8, u8". */
void failure_add_names(failure *why, int kind);

/* Puts "subject: " before the message, and returns false. */
bool failure_about(failure *why, const char *subject);

/* To stderr, with control characters spelt out: a message quotes arguments and file contents. */
void failure_print(const failure *why);

#endif
