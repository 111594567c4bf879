/* Another project's program, in both C and C++. It calls into each header, so that a static link
 * needs all of the library's dependencies. */
#include <math.h>
#include <nnpool/axes.h>
#include <nnpool/compare.h>
#include <nnpool/graph.h>
#include <nnpool/opencl.h>
#include <nnpool/text.h>
#include <stdio.h>

static nnpool_desc desc;
static nnpool_buffers buffers;

int main(void) {
    const float input[] = {1, 2, 3, 4, NAN, 0, 5, 6, 7, 8, 0, 0};
    const int64_t sizes[] = {2, 6};
    float output[3];
    desc.struct_size = sizeof desc;
    desc.op = NNPOOL_MAX;
    desc.dtype = NNPOOL_F32;
    desc.window[0] = desc.window[1] = 2;
    buffers.struct_size = sizeof buffers;
    buffers.input = input;
    buffers.input_bytes = sizeof input;
    buffers.output = output;
    buffers.output_bytes = sizeof output;

    nnpool_plan plan;
    nnpool_error error;
    if (nnpool_set_shape(&desc, "hw", sizes, &error) != NNPOOL_OK ||
        nnpool_plan_init(&plan, &desc, NULL, &error) != NNPOOL_OK ||
        nnpool_run_threads(&plan, &buffers, 2, &error) != NNPOOL_OK) {
        printf("%s: %s\n", error.field, error.reason);
        return 1;
    }
    printf("%s %s %g %g %g\n", nnpool_version(), nnpool_name(NNPOOL_NAME_OP, desc.op), output[0],
           output[1], output[2]);

    nnpool_comparison_destroy(NULL);
    nnpool_model_destroy(NULL);
    nnpool_opencl_destroy(NULL);
    return 0;
}
