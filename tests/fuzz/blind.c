/* Feeds a target seeded random bytes, on machines that libFuzzer does not run on. */
#include "random.h"
#include "target.h"

enum { LONGEST = 64 };

int main(int argc, char **argv) {
    const long runs = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    require(runs > 0, "the one argument is the number of runs");
    rng random = {1};
    for (long run = 0; run < runs; run++) {
        uint8_t data[LONGEST];
        for (int i = 0; i < LONGEST; i++)
            data[i] = (uint8_t)random_bits(&random);
        LLVMFuzzerTestOneInput(data, (size_t)skewed_between(&random, 8, LONGEST));
    }
    printf("passed %ld runs\n", runs);
    return 0;
}
