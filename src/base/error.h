/* Reporting a refusal. */
#ifndef NNPOOL_ERROR_H
#define NNPOOL_ERROR_H

#include "base/switches.h"
#include "nnpool/nnpool.h"

static inline nnpool_status refuse(nnpool_error *error, nnpool_status status, const char *field,
                                   int index, const char *reason) {
    if (error)
        *error = (nnpool_error){status, index, field, reason};
    return status;
}

#define ERROR_TEXT(text) (NNPOOL_ERROR_TEXTS ? (text) : "")
#define INVALID_AT(field, index, reason)                                                           \
    refuse(error, NNPOOL_INVALID, ERROR_TEXT(field), index, ERROR_TEXT(reason))
#define INVALID(field, reason) INVALID_AT(field, -1, reason)
#define UNSUPPORTED(field, reason)                                                                 \
    refuse(error, NNPOOL_UNSUPPORTED, ERROR_TEXT(field), -1, ERROR_TEXT(reason))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const nnpool_status failure = (call);                                                      \
        if (failure != NNPOOL_OK)                                                                  \
            return failure;                                                                        \
    } while (0)

#endif
