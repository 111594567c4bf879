/* Measures the stack that nnpool_pool() and nnpool_run() take, over every operator and type.
 * In place is the deepest way to run. */
#include "board.h"
#include "last_dialect.h"

#include <nnpool/nnpool.h>
#include <stdio.h>

/* The bounds in docs/firmware.md. */
#ifdef INT8_ONLY
enum { POOL_LIMIT = 2304, RUN_LIMIT = 1536 };
#else
enum { POOL_LIMIT = 3584, RUN_LIMIT = 2560 };
#endif
enum { PAINTED_WORDS = 1536, PAINT = 0x5A5A5A5A };

static double input[4 * 4 * 20];
static nnpool_desc desc;
static nnpool_plan plan;

static nnpool_status pool(void) {
    return nnpool_pool(&desc, input, sizeof input, input, sizeof input, NULL);
}

static nnpool_status run(void) {
    static const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                           .input = input,
                                           .input_bytes = sizeof input,
                                           .output = input,
                                           .output_bytes = sizeof input};
    return nnpool_run(&plan, &buffers, NULL);
}

/* Raises `most` to the bytes that the call took. Nothing interrupts, so the paint stays. */
__attribute__((noinline)) static nnpool_status measure(nnpool_status (*call)(void), int *most) {
    volatile uint32_t *top = NULL;
    BOARD_READ_STACK_POINTER(top);
    for (int i = 1; i <= PAINTED_WORDS; i++)
        top[-i] = PAINT;
    nnpool_status status = call();
    for (int i = 1; i <= PAINTED_WORDS; i++)
        if (top[-i] != PAINT && 4 * i > *most)
            *most = 4 * i;
    return status;
}

int main(void) {
    int pool_bytes = 0;
    int run_bytes = 0;
    for (size_t i = 0; i < sizeof input; i++)
        ((unsigned char *)input)[i] = (unsigned char)(i % 61);
    for (int32_t op = NNPOOL_MAX; op <= NNPOOL_LP; op++)
        for (int32_t dtype = NNPOOL_F32; dtype <= NNPOOL_BOOL; dtype++)
            for (int32_t dialect = 0; dialect <= last_dialect(); dialect++) {
                desc = (nnpool_desc){.struct_size = sizeof desc,
                                     .op = op,
                                     .dtype = dtype,
                                     .dialect = dialect,
                                     .rank = 4,
                                     .shape = {1, 4, 4, 20},
                                     .window = {3, 3},
                                     .stride = {2, 2},
                                     .padding = NNPOOL_PAD_SAME,
                                     .p = op == NNPOOL_LP ? 3 : 0};
                if (op != NNPOOL_AVG && dialect != NNPOOL_DIALECT_TFLITE)
                    continue;
                if (nnpool_plan_init(&plan, &desc, NULL, NULL) == NNPOOL_UNSUPPORTED)
                    continue;
                if (measure(pool, &pool_bytes) || measure(run, &run_bytes))
                    return 1;
            }
    printf("stack: nnpool_pool %d bytes, nnpool_run %d bytes\n", pool_bytes, run_bytes);
    return !run_bytes || pool_bytes > POOL_LIMIT || run_bytes > RUN_LIMIT;
}
