/* A build of int8 max and average in the tflite dialect, without error texts, refuses the rest. */
#include "last_dialect.h"

#include <nnpool/nnpool.h>
#include <stdbool.h>
#include <stdio.h>

static bool answers_rightly(int32_t op, int32_t dtype, int32_t dialect) {
    const nnpool_desc desc = {.struct_size = sizeof desc,
                              .op = op,
                              .dtype = dtype,
                              .dialect = dialect,
                              .rank = 3,
                              .shape = {1, 2, 1},
                              .window = {2},
                              .p = op == NNPOOL_LP ? 2 : 0};
    const int8_t input[] = {-4, 1};
    int8_t output = 99;
    nnpool_error error;
    nnpool_status status = nnpool_pool(&desc, input, sizeof input, &output, 1, &error);
    if ((op == NNPOOL_MAX || op == NNPOOL_AVG) && dtype == NNPOOL_S8 &&
        dialect == NNPOOL_DIALECT_TFLITE)
        return status == NNPOOL_OK && output == (op == NNPOOL_MAX ? 1 : -2);
    return status == NNPOOL_UNSUPPORTED && output == 99 && !*error.field && !*error.reason;
}

int main(void) {
    for (int op = NNPOOL_MAX; op <= NNPOOL_UNPOOL; op++)
        for (int dtype = NNPOOL_F32; dtype <= NNPOOL_BOOL; dtype++)
            for (int dialect = 0; dialect <= last_dialect(); dialect++)
                if (!answers_rightly(op, dtype, dialect)) {
                    printf("FAILED op %d, dtype %d, dialect %d\n", op, dtype, dialect);
                    return 1;
                }
    return 0;
}
