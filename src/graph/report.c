/* Errors that name the operation and the operand. */
#include <stdarg.h>
#include <stdio.h>

#include "graph/model.h"

static int32_t number_or_nobody(int64_t number) {
    return number <= INT32_MAX ? (int32_t)number : NOBODY;
}

void nnpool_graph_report(nnpool_graph_error *error, nnpool_status status, int64_t operation,
                         int64_t operand, const char *format, ...) {
    if (!error)
        return;
    *error =
        (nnpool_graph_error){status, number_or_nobody(operation), number_or_nobody(operand), ""};
    const size_t size = sizeof error->message;
    size_t length = 0;
    if (operation != NOBODY)
        length += (size_t)snprintf(error->message, size, "operation %lld%s", (long long)operation,
                                   operand == NOBODY ? ": " : ", ");
    if (operand != NOBODY)
        length += (size_t)snprintf(error->message + length, size - length,
                                   "operand %lld: ", (long long)operand);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + length, size - length, format, arguments);
    va_end(arguments);
}
