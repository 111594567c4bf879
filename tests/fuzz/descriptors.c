/* Descriptors: a drawn problem, edited at will. Whatever is accepted is planned on every kernel,
 * and if it is small it is also run and compared with the reference. */
#include "bytes.h"
#include "draw.h"
#include "support.h"
#include "target.h"

#include <nnpool/text.h>

enum { MOST_BYTES = 1 << 16, MOST_TAPS = 1 << 16, MOST_WORKSPACE = 1 << 26, MOST_KERNELS = 64 };

/* In doubles, which cannot overflow. Taps in the padding do not count: they must cost no time. */
static bool is_small(const nnpool_desc *desc, const nnpool_geometry *geometry) {
    const int64_t *sizes = desc->shape + (desc->layout == NNPOOL_CHANNELS_FIRST ? 2 : 1);
    double inputs = 1;
    double taps = 1;
    for (int i = 0; i < desc->rank; i++) {
        inputs *= (double)(desc->shape[i] + !desc->shape[i]);
        taps *= (double)(geometry->output_shape[i] + !geometry->output_shape[i]);
    }
    for (int i = 0; i < desc->rank - 2 && desc->op != NNPOOL_UNPOOL; i++)
        taps *= (double)(geometry->window[i] < sizes[i] ? geometry->window[i] : sizes[i]);
    return inputs <= MOST_BYTES && taps <= MOST_TAPS && geometry->input_bytes <= MOST_BYTES &&
           geometry->output_bytes <= MOST_BYTES;
}

static void run_and_compare(rng *random, const nnpool_desc *desc, const nnpool_geometry *geometry,
                            const nnpool_plan *plan, int32_t parts) {
    job work = job_new(desc);
    assert_int_equal(geometry->input_bytes, work.problem.input.bytes);
    assert_int_equal(geometry->output_bytes, work.problem.output.bytes);
    assert_int_equal(geometry->indices_bytes, work.problem.indices_bytes);
    assert_memory_equal(geometry->output_shape, work.problem.output.shape,
                        sizeof geometry->output_shape);
    if (one_in(random, 2))
        draw_input(random, &work.problem, work.input);
    require(nnpool_plan_workspace(plan) <= MOST_WORKSPACE, "a small problem needs little memory");
    job_run_in_parts(&work, plan, parts);
    assert_output_right(&work, plan);
    job_free(&work);
}

/* The library's own choice comes first. Returns how many there are. */
static int32_t plan_every_way(const nnpool_desc *desc, nnpool_plan *plans) {
    int32_t count = 0;
    plans[count++] = plan_for(desc, NULL);
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plans[count]);)
        require(++count < MOST_KERNELS, "MOST_KERNELS is enough");
    for (int32_t i = 0; i < count; i++) {
        assert_in_range(nnpool_plan_parts(&plans[i], 3), 1, 3);
        assert_in_range(nnpool_plan_parts(&plans[i], INT32_MAX), 1, INT32_MAX);
        require(nnpool_plan_workspace(&plans[i]) <= PTRDIFF_MAX, "a workspace has a size");
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    byte_source bytes = {data, data + size};
    rng random = {(uint32_t)take_bits(&bytes, 4)};
    const int32_t choice = take_choice(&bytes, 256);
    const int32_t parts = 1 + take_choice(&bytes, 5);
    nnpool_desc desc = draw_problem(&random);
    while (bytes.next < bytes.end)
        edit_desc(&bytes, &desc);

    char flags[1024];
    nnpool_format_flags(&desc, flags, sizeof flags);
    nnpool_geometry geometry = {.struct_size = sizeof geometry};
    nnpool_error error;
    const nnpool_status status = nnpool_resolve(&desc, &geometry, &error);
    if (status != NNPOOL_OK) {
        require(error.status == status && *error.field && *error.reason, "a refusal says why");
        return 0;
    }
    static nnpool_plan plans[MOST_KERNELS];
    const int32_t count = plan_every_way(&desc, plans);
    if (is_small(&desc, &geometry))
        run_and_compare(&random, &desc, &geometry, &plans[choice % count], parts);
    return 0;
}
