/* Compares every OpenCL kernel with the reference on seeded random problems. */
#include "device_trial.h"
#include "usual_programs.h"

#include <getopt.h>
#include <nnpool/text.h>
#include <string.h>

enum { EXIT_USAGE = 2, DRAWS_PER_PROBLEM = 20000, MAX_DIALECTS = 32 };

static const char usage[] =
    "Usage: opencl_runner [FLAGS]\n"
    "  --device TEXT       a device's number, or part of its name\n"
    "  --kernel NAME       only this kernel; 'chosen' is the plan's own choice\n"
    "  --seed N, --count PROBLEMS_PER_KERNEL\n"
    "  --taps N            the most taps in one problem\n"
    "  --every-program     not just the usual few, so that it takes hundreds of builds\n"
    "  --exact-size        each buffer ends with its tensor\n"
    "  --inexact-division  as if the device had no correctly rounded division\n"
    "  --thorough          fail unless every usual program, layout and dialect was met\n";

/* Problems that passed, by the value of a field. */
typedef struct coverage {
    long program[USUAL_PROGRAMS], dialect[MAX_DIALECTS], layout[2];
} coverage;

typedef struct session {
    const char *program, *device, *kernel;
    uint32_t seed, count;
    bool inexact_division, thorough;
    trial_rules rules;
    coverage met;
} session;

static void tally(session *run, const trial *t) {
    const nnpool_desc *desc = &t->desc;
    int program = usual_program(run->rules.device.opencl, desc, &t->options);
    if (program >= 0)
        run->met.program[program]++;
    run->met.layout[desc->layout]++;
    run->met.dialect[desc->dialect] += desc->op == NNPOOL_AVG && !reference_is_float(desc->dtype);
}

static int gap(long problems, const char *field, int value) {
    if (problems == 0)
        printf("FAILED: no problem was drawn with %s %d\n", field, value);
    return problems == 0;
}

static int count_gaps(const coverage *met) {
    int gaps = 0;
    for (int i = 0; i < USUAL_PROGRAMS; i++)
        gaps += gap(met->program[i], "usual program", i);
    for (int i = 0; i < COUNT_OF(met->layout); i++)
        gaps += gap(met->layout[i], "layout", i);
    for (int i = 0; nnpool_name(NNPOOL_NAME_DIALECT, i); i++)
        gaps += gap(met->dialect[i], "an integer average in dialect", i);
    return gaps;
}

static void report_failure(const session *run, const char *name, const trial *t) {
    print_failure(t);
    fflush(stdout);
    print_build_log(run->rules.device.opencl);
    printf("  repeat: %s --kernel %s --seed %u --count 1 --every-program%s%s\n", run->program, name,
           t->seed, run->rules.device.exact_size ? " --exact-size" : "",
           run->inexact_division ? " --inexact-division" : "");
}

/* `kernel` is NULL for the plan's own choice. */
static bool test_kernel(session *run, const char *name, const char *kernel) {
    uint32_t passed = 0;
    uint32_t seed = run->seed;
    int64_t draws = (int64_t)run->count * DRAWS_PER_PROBLEM;
    for (; draws > 0 && passed < run->count; draws--, seed = scramble(seed + 1)) {
        trial t = {.seed = seed, .kernel = kernel};
        t.verdict = try_on_device(&run->rules, &t);
        if (trial_failed(&t)) {
            report_failure(run, name, &t);
            return false;
        }
        if (t.verdict == PASSED) {
            passed++;
            tally(run, &t);
        }
    }
    if (passed < run->count)
        printf("FAILED %s: only %u of the problems drawn apply to it\n", name, passed);
    else
        printf("passed %s: %u problems\n", name, passed);
    return passed == run->count;
}

static _Noreturn void refuse(void) {
    fputs(usage, stderr);
    exit(EXIT_USAGE);
}

static uint32_t parse_number(const char *text, uint32_t least) {
    char *end = NULL;
    unsigned long long value = strtoull(text, &end, 10);
    if (end == text || *end || value < least || value > UINT32_MAX)
        refuse();
    return (uint32_t)value;
}

static void parse(session *run, int argc, char **argv) {
    static const struct option flags[] = {
        {"device", required_argument, NULL, 'd'}, {"kernel", required_argument, NULL, 'k'},
        {"seed", required_argument, NULL, 's'},   {"count", required_argument, NULL, 'c'},
        {"taps", required_argument, NULL, 't'},   {"every-program", no_argument, NULL, 'e'},
        {"exact-size", no_argument, NULL, 'x'},   {"inexact-division", no_argument, NULL, 'i'},
        {"thorough", no_argument, NULL, 'T'},     {0},
    };
    for (int flag = 0; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        switch (flag) {
        case 'd': run->device = optarg; break;
        case 'k': run->kernel = optarg; break;
        case 's': run->seed = parse_number(optarg, 0); break;
        case 'c': run->count = parse_number(optarg, 1); break;
        case 't': run->rules.most_taps = parse_number(optarg, 1); break;
        case 'e': run->rules.every_program = true; break;
        case 'x': run->rules.device.exact_size = true; break;
        case 'i': run->inexact_division = true; break;
        case 'T': run->thorough = true; break;
        default: refuse();
        }
    }
    if (optind < argc)
        refuse();
}

int main(int argc, char **argv) {
    session run = {.program = argv[0], .seed = 1, .count = 1000, .rules.most_taps = 1 << 20};
    parse(&run, argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0); /* A driver that crashes must not take the output with it. */
    nnpool_opencl_info info;
    nnpool_opencl *opencl = run.rules.device.opencl = open_device(run.device, &info);
    if (run.inexact_division)
        pretend_inexact_division(opencl);

    int tested = 0;
    int failed = 0;
    for (int32_t i = 0; i == 0 || nnpool_opencl_kernel_name(i - 1); i++) {
        const char *kernel = nnpool_opencl_kernel_name(i);
        const char *name = kernel ? kernel : "chosen";
        if (run.kernel && strcmp(run.kernel, name) != 0)
            continue;
        tested++;
        failed += !test_kernel(&run, name, kernel);
    }
    if (run.thorough && !failed)
        failed = count_gaps(&run.met);
    printf("%d programs built for %s\n", nnpool_opencl_programs_built(opencl), info.name);
    nnpool_opencl_destroy(opencl);
    if (tested == 0) {
        puts("there is no such kernel");
        return EXIT_USAGE;
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
