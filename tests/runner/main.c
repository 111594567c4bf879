/* Compares every kernel with the reference on seeded random problems. */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

typedef struct settings {
    const char *program;
    const char *kernel;
    uint32_t seed;
    uint32_t count;
} settings;

static void report_failure(const settings *run, const trial *t) {
    print_failure(t);
    printf("  repeat: %s --kernel %s --seed %lu --count 1\n", run->program, t->kernel,
           (unsigned long)t->seed);
}

/* AVX2 has every loop of SSE4.1, which so gets fewer problems. AVX-512 leaves kinds to AVX2, and
 * spares it nothing. */
static uint32_t count_for(const settings *run, int32_t isa) {
    const bool is_superseded = isa == NNPOOL_ISA_SSE41 && nnpool_isa_available(NNPOOL_ISA_AVX2);
    return is_superseded && !run->kernel ? (run->count + 3) / 4 : run->count;
}

static bool test_kernel(const settings *run, const char *kernel, int32_t isa) {
    if (!nnpool_isa_available(isa)) {
        printf("skipped %s: this CPU lacks its instruction set\n", kernel);
        return !run->kernel;
    }
    static trial t; /* Too big for a small stack. */
    t = (trial){.seed = run->seed, .kernel = kernel, .subject = run_library};
    const uint32_t count = count_for(run, isa);
    int32_t passed = run_trials(&t, (int32_t)count);
    if (trial_failed(&t))
        report_failure(run, &t);
    else if ((uint32_t)passed < count)
        printf("FAILED %s: only %ld of the problems drawn apply to it\n", kernel, (long)passed);
    else
        printf("passed %s: %ld problems\n", kernel, (long)passed);
    return (uint32_t)passed == count;
}

/* A name that ends with a dash stands for all of an instruction set's kernels. */
static bool is_chosen(const settings *run, const char *kernel) {
    if (!run->kernel)
        return true;
    const size_t length = strlen(run->kernel);
    const bool is_a_set = length && run->kernel[length - 1] == '-';
    return strncmp(run->kernel, kernel, is_a_set ? length : length + 1) == 0;
}

static bool parse_number(const char *text, uint32_t low, uint32_t high, uint32_t *number) {
    char *end = NULL;
    unsigned long value = strtoul(text, &end, 10);
    *number = (uint32_t)value;
    return end != text && *end == '\0' && value >= low && value <= high;
}

static bool parse_flag(settings *run, const char *flag, const char *value) {
    if (strcmp(flag, "--seed") == 0)
        return parse_number(value, 0, UINT32_MAX, &run->seed);
    if (strcmp(flag, "--count") == 0)
        return parse_number(value, 1, INT32_MAX, &run->count);
    run->kernel = value;
    return strcmp(flag, "--kernel") == 0;
}

int main(int argc, char **argv) {
    settings run = {.program = argv[0], .seed = 1, .count = 800};
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 == argc || !parse_flag(&run, argv[i], argv[i + 1])) {
            printf("usage: %s [--seed N] [--count PROBLEMS_PER_KERNEL] [--kernel NAME|SET-]\n",
                   argv[0]);
            return EXIT_USAGE;
        }
    }
    int chosen = 0;
    int failed = 0;
    for (int32_t i = 0; nnpool_kernel_name(i, NULL); i++) {
        int32_t isa = 0;
        const char *kernel = nnpool_kernel_name(i, &isa);
        if (!is_chosen(&run, kernel))
            continue;
        chosen++;
        failed += !test_kernel(&run, kernel, isa);
    }
    if (chosen == 0) {
        printf("this build has no such kernel\n");
        return EXIT_USAGE;
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
