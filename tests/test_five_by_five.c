/* A 5x5 max at stride 1 has a loop of its own, which the kernel runner's draws seldom reach. */
#include "support.h"

static nnpool_desc draw_problem(rng *random) {
    nnpool_desc desc =
        image(between(random, NNPOOL_F32, NNPOOL_U8), between(random, 0, 1),
              between(random, 32, 99), between(random, 9, 21), between(random, 5, 21));
    desc = with_window(desc, 5, 1);
    for (int i = 0; i < 2; i++) {
        desc.pad_before[i] = between(random, 0, 4);
        desc.pad_after[i] = between(random, 0, 4);
    }
    desc.activation = between(random, NNPOOL_ACTIVATION_NONE, NNPOOL_RELU);
    return desc;
}

static void any_pads_in_any_number_of_parts(void **state) {
    (void)state;
    rng random = {5};
    for (int i = 0; i < 40; i++) {
        nnpool_desc desc = draw_problem(&random);
        nnpool_plan plan = plan_for(&desc, NULL);
        job work = job_new(&desc);
        job_prepare(&work, &plan, 1);
        int32_t parts = between(&random, 1, 24);
        for (int32_t part = 0; part < parts; part++)
            assert_int_equal(nnpool_run_part(&plan, &work.buffers, part, parts, NULL), NNPOOL_OK);
        assert_output_right(&work, &plan);
        job_free(&work);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_pads_in_any_number_of_parts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
