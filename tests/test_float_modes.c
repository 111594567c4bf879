/* The caller's floating-point modes are left as found, and change no result. */
#include "draw.h"
#include "support.h"

#include <fenv.h>
#include <string.h>

#ifdef __SSE2__
#include <xmmintrin.h>

enum { FLUSH_AND_READ_DENORMALS_AS_ZERO = 0x8040, EXCEPTION_FLAGS = 0x3F };

static void flush_denormals(void) { _mm_setcsr(_mm_getcsr() | FLUSH_AND_READ_DENORMALS_AS_ZERO); }

/* fegetround() may read only the x87 unit's mode. */
static unsigned current_modes(void) { return _mm_getcsr() & ~(unsigned)EXCEPTION_FLAGS; }
#elif defined(__aarch64__) || defined(__ARM_FP)
#include <fpu_control.h>

enum { FLUSH_AND_DEFAULT_NAN = 3 << 24, MODES = 0x07C00000 };

static unsigned current_modes(void) {
    fpu_control_t bits;
    _FPU_GETCW(bits);
    return bits & MODES;
}

static void flush_denormals(void) {
    fpu_control_t bits = current_modes() | FLUSH_AND_DEFAULT_NAN;
    _FPU_SETCW(bits);
}
#else
static unsigned current_modes(void) { return (unsigned)fegetround(); }
#endif

enum { PROBLEMS = 800 };

static void round_upward(void) { fesetround(FE_UPWARD); }
static void round_downward(void) { fesetround(FE_DOWNWARD); }
static void round_toward_zero(void) { fesetround(FE_TOWARDZERO); }

/* Plans as well as runs in the mode, since a plan works out multipliers and bounds. */
static void assert_same_in_mode(job *usual, job *other, const nnpool_desc *desc,
                                const nnpool_plan *plan, void (*set_mode)(void)) {
    nnpool_options options = {.struct_size = sizeof options, .kernel = nnpool_plan_kernel(plan)};
    job_run(usual, plan);
    job_prepare(other, plan, 1);

    set_mode();
    unsigned before = current_modes();
    nnpool_plan replanned;
    bool ran = nnpool_plan_init(&replanned, desc, &options, NULL) == NNPOOL_OK &&
               nnpool_run(&replanned, &other->buffers, NULL) == NNPOOL_OK;
    unsigned after = current_modes();
    fesetenv(FE_DFL_ENV);

    assert_true(ran);
    assert_int_equal(after, before);
    assert_output_right(other, plan);
    assert_memory_equal(other->buffers.output, usual->buffers.output, usual->buffers.output_bytes);
}

static void assert_mode_changes_nothing(void (*set_mode)(void)) {
    rng random = {1};
    for (int done = 0; done < PROBLEMS;) {
        nnpool_desc desc = draw_problem(&random);
        reference_problem problem;
        if (reference_resolve(&desc, &problem) || problem.input.elements == 0 ||
            problem.input.elements > 5000 || reference_cost(&problem) > 200000)
            continue;
        job usual = job_new(&desc);
        job other = job_new(&desc);
        draw_input(&random, &problem, usual.input); /* Some of it is denormal. */
        memcpy(other.input, usual.input, problem.input.bytes);
        nnpool_plan plan;
        for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);)
            assert_same_in_mode(&usual, &other, &desc, &plan, set_mode);
        job_free(&usual);
        job_free(&other);
        done++;
    }
}

static void rounding_modes(void **state) {
    (void)state;
    assert_mode_changes_nothing(round_upward);
    assert_mode_changes_nothing(round_downward);
    assert_mode_changes_nothing(round_toward_zero);
}

static void flush_to_zero(void **state) {
    (void)state;
#if defined(__SSE2__) || defined(__aarch64__) || defined(__ARM_FP)
    assert_mode_changes_nothing(flush_denormals);
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_modes),
        cmocka_unit_test(flush_to_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
