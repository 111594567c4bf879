/* Text built piece by piece in a caller's buffer, with the result that snprintf() would give. */
#ifndef NNPOOL_HOST_WRITER_H
#define NNPOOL_HOST_WRITER_H

#include <stdarg.h>
#include <stdio.h>

#include "base/printf_like.h"

typedef struct {
    char *text;
    size_t size;
    size_t length; /* Goes on counting once the text is full. */
} writer;

static inline writer start_writing(char *text, size_t size) {
    if (size)
        text[0] = '\0';
    return (writer){text, size, 0};
}

static inline size_t room_left(const writer *out) {
    return out->length < out->size ? out->size - out->length : 0;
}

static inline char *cursor(const writer *out) {
    return room_left(out) ? out->text + out->length : NULL;
}

PRINTF_LIKE(2, 3)
static inline void put(writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    out->length += (size_t)vsnprintf(cursor(out), room_left(out), format, arguments);
    va_end(arguments);
}

#endif
