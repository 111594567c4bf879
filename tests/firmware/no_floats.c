/* Plans and runs tflite problems, for no-floats.sh to watch. */
#include <nnpool/nnpool.h>

int main(void) {
    static const int32_t dtypes[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_S16, NNPOOL_U16};
    static int16_t input[3 * 3 * 2] = {-300, 7, 19000, -1, 4};
    static int16_t output[2 * 2 * 2];
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = input,
                                    .input_bytes = sizeof input,
                                    .output = output,
                                    .output_bytes = sizeof output};
    for (int32_t op = NNPOOL_MAX; op <= NNPOOL_AVG; op++)
        for (int i = 0; i < 4; i++) {
            const nnpool_desc desc = {.struct_size = sizeof desc,
                                      .flags = NNPOOL_HAS_INPUT_QUANT,
                                      .op = op,
                                      .dtype = dtypes[i],
                                      .dialect = NNPOOL_DIALECT_TFLITE,
                                      .rank = 4,
                                      .shape = {1, 3, 3, 2},
                                      .window = {2, 2},
                                      .padding = NNPOOL_PAD_SAME,
                                      .activation = NNPOOL_RELU6,
                                      .input_quant = {0.1F, 3}};
            nnpool_plan plan;
            nnpool_status status = nnpool_plan_init(&plan, &desc, NULL, NULL);
            if (status == NNPOOL_OK)
                status = nnpool_run(&plan, &buffers, NULL);
            if (status == NNPOOL_INVALID)
                return 1;
        }
    return 0;
}
