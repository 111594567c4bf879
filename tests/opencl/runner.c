/* Compares every OpenCL kernel with the reference on seeded random problems. */
#include "device_trial.h"
#include "last_dialect.h"

#include <getopt.h>
#include <string.h>

enum { EXIT_USAGE = 2, DRAWS_PER_PROBLEM = 2000 };

static const char usage[] =
    "Usage: opencl_runner [FLAGS]\n"
    "  --device TEXT       a device's number, or part of its name\n"
    "  --kernel NAME       only this kernel; 'chosen' is the plan's own choice\n"
    "  --seed N\n"
    "  --count N           problems for each program; with --every-program, for each kernel\n"
    "  --draws N           problems to choose those from, for each kernel\n"
    "  --taps N            the most taps in one problem\n"
    "  --every-program     whatever is drawn, so that nearly every problem needs a build\n"
    "  --exact-size        each buffer ends with its tensor\n"
    "  --as DEVICE         launch as on a large-gpu, phone-gpu, embedded-gpu or cpu\n"
    "  --thorough          fail unless every type, finish, form of loop and dialect was met\n";

typedef struct session {
    const char *program, *device, *kernel, *as;
    uint32_t seed, count, draws;
    bool thorough;
    trial_rules rules;
} session;

static int gap(cover *met, const char *feature) {
    const bool is_missing = !cover_has(met, feature);
    if (is_missing)
        printf("FAILED: no problem was drawn with %s\n", feature);
    return is_missing;
}

static int gaps_among(cover *met, const char *name, int values) {
    int gaps = 0;
    for (int value = 0; value < values; value++) {
        char feature[32];
        snprintf(feature, sizeof feature, "%s=%d", name, value);
        gaps += gap(met, feature);
    }
    return gaps;
}

static int count_gaps(cover *met, const struct device_traits *device) {
    static const char *const features[] = {
        "-DELEMENT=float", "-DIS_HALF=1",     "-DELEMENT=char", "-DELEMENT=uchar",
        "-DELEMENT=short", "-DIS_MAX=1",      "-DIS_MIN=1",     "-DIS_SQUARES=1",
        "-DHAS_INDICES=1", "-DIN_ORDER=1",    "-DWIDE_SUM=1",   "-DCOMPENSATED=1",
        "-DSCATTERED=1",   "-DPIXEL_LANES=3", "-DIS_VOLUME=1",  "-DLANES_ARE_TAPS=1",
        "-DHAS_LEVELS=1",  "-DRUN_OUTPUTS=8", "levels=2,0",     "levels=1,1",
    };
    int gaps = 0;
    for (int i = 0; i < COUNT_OF(features); i++)
        gaps += gap(met, features[i]);
    if (!device->is_cpu)
        gaps +=
            gap(met, "-DALIGNED=1") + gap(met, "misaligned=narrow") + gap(met, "-DTEAM_ITEMS=256");
    return gaps + gaps_among(met, "-DFINISH", FINISH_EACH + 1) + gaps_among(met, "layout", 2) +
           gaps_among(met, "dialect", last_dialect() + 1);
}

static void report_failure(const session *run, const char *name, const trial *t) {
    print_failure(t);
    fflush(stdout);
    print_build_log(run->rules.device.opencl);
    printf("  repeat: %s --kernel %s --seed %u --count 1 --every-program%s%s%s\n", run->program,
           name, t->seed, run->rules.device.exact_size ? " --exact-size" : "",
           run->as ? " --as " : "", run->as ? run->as : "");
}

/* `kernel` is NULL for the plan's own choice. */
static bool test_kernel(session *run, const char *name, const char *kernel) {
    cover *met = run->rules.cover;
    if (met)
        cover_restart(met);
    const uint32_t most = met ? UINT32_MAX : run->count;
    int64_t draws = met ? run->draws : (int64_t)run->count * DRAWS_PER_PROBLEM;
    uint32_t passed = 0;
    for (uint32_t seed = run->seed; draws > 0 && passed < most;
         draws--, seed = scramble(seed + 1)) {
        trial t = {.seed = seed, .kernel = kernel};
        t.verdict = try_on_device(&run->rules, &t);
        if (trial_failed(&t)) {
            report_failure(run, name, &t);
            return false;
        }
        passed += t.verdict == PASSED;
    }
    if (passed < run->count)
        printf("FAILED %s: only %u of the problems drawn apply to it\n", name, passed);
    else
        printf("passed %s: %u problems\n", name, passed);
    return passed >= run->count;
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
        {"device", required_argument, NULL, 'd'},
        {"kernel", required_argument, NULL, 'k'},
        {"seed", required_argument, NULL, 's'},
        {"count", required_argument, NULL, 'c'},
        {"taps", required_argument, NULL, 't'},
        {"every-program", no_argument, NULL, 'e'},
        {"exact-size", no_argument, NULL, 'x'},
        {"as", required_argument, NULL, 'a'},
        {"draws", required_argument, NULL, 'D'},
        {"thorough", no_argument, NULL, 'T'},
        {0},
    };
    for (int flag = 0; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        switch (flag) {
        case 'd': run->device = optarg; break;
        case 'k': run->kernel = optarg; break;
        case 's': run->seed = parse_number(optarg, 0); break;
        case 'c': run->count = parse_number(optarg, 1); break;
        case 't': run->rules.most_taps = parse_number(optarg, 1); break;
        case 'e': run->rules.cover = NULL; break;
        case 'x': run->rules.device.exact_size = true; break;
        case 'a': run->as = optarg; break;
        case 'D': run->draws = parse_number(optarg, 1); break;
        case 'T': run->thorough = true; break;
        default: refuse();
        }
    }
    if (optind < argc || (run->as && !named_device(run->as)) ||
        (run->thorough && !run->rules.cover))
        refuse();
}

int main(int argc, char **argv) {
    static cover met;
    session run = {.program = argv[0],
                   .seed = 1,
                   .count = 30,
                   .draws = 100000,
                   .rules = {.most_taps = 1 << 21, .cover = &met}};
    parse(&run, argc, argv);
    met.problems_per_program = (int)run.count;
    setvbuf(stdout, NULL, _IOLBF, 0); /* A driver that crashes must not take the output with it. */
    nnpool_opencl_info info;
    nnpool_opencl *opencl = run.rules.device.opencl = open_device(run.device, &info);
    if (run.as)
        pretend_to_be(opencl, named_device(run.as));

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
        failed = count_gaps(&met, nnpool_opencl_traits(opencl));
    printf("%d programs built for %s\n", nnpool_opencl_programs_built(opencl), info.name);
    nnpool_opencl_destroy(opencl);
    if (tested == 0) {
        puts("there is no such kernel");
        return EXIT_USAGE;
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
