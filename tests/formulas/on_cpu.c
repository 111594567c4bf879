/* Every defined formula on every kernel that has a finish of its own. */
#include "every_formula.h"
#include "platform.h"

#include <stdio.h>
#include <string.h>

enum { EXIT_SKIPPED = 77 };

int main(void) {
    const int problems = platform_region_bytes() < 1 << 20 ? 40 : 120; /* A board is slow. */
    int tried = 0;
    int passed = 0;
    int failed = 0;
    int32_t isa = 0;
    for (int32_t i = 0; nnpool_kernel_name(i, &isa); i++) {
        const char *kernel = nnpool_kernel_name(i, NULL);
        if (!nnpool_isa_available(isa)) {
            printf("skipped %s: this CPU lacks its instruction set\n", kernel);
        } else if (strcmp(kernel, "portable") != 0) {
            const outcome result = try_every_formula(kernel, try_cpu_kernel, problems);
            tried++;
            passed += result == PASSES;
            failed += result == FAILS;
        }
    }
    if (!tried) {
        printf("skipped: there is only the scalar finish\n");
        return EXIT_SKIPPED;
    }
    return failed || !passed;
}
