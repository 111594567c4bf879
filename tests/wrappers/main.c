/* Holds one instruction set's wrappers to plain C, on seeded values. */
#include "random.h"
#include "wrappers.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 1000, EXIT_SKIPPED = 77 };

static rng numbers = {1};
static long lanes_checked;

int32_t draw_between(int32_t low, int32_t high) { return between(&numbers, low, high); }

uint32_t draw_integer(int size) {
    if (one_in(&numbers, 2))
        return random_bits(&numbers);
    /* Around zero, and around where this type or a narrower one wraps or saturates. */
    const uint32_t edges[] = {0, 1U << ((8 * size) - 1), 0x80, 0x100, 0x8000, 0x10000};
    const uint32_t edge = edges[between(&numbers, 0, one_in(&numbers, 2) ? 1 : 5)];
    const uint32_t near = edge + (uint32_t)between(&numbers, -1, 1);
    return one_in(&numbers, 2) ? near : 0 - near;
}

uint32_t draw_float_bits(void) {
    static const uint32_t edges[] = {
        0x00000000, 0x7F800000, 0x7FC00000, 0x7FFFFFFF, /* zero, infinity and two NaNs */
        0x00000001, 0x007FFFFF, 0x00800000, 0x7F7FFFFF, /* the ends of subnormals and normals */
        0x3EFFFFFF, 0x3F000000, 0x3FC00000, 0x40200000, /* just under 0.5; 0.5, 1.5 and 2.5 */
        0x4AFFFFFF, 0x4B000001, 0x4EFFFFFF, 0x4F000000, /* around 2^23 and 2^31 */
        0x33000000, 0x33000001, 0x477FEFFF, 0x477FF000, /* where f16 underflows and overflows */
    };
    const uint32_t sign = random_bits(&numbers) & 0x80000000U;
    if (one_in(&numbers, 2))
        return sign | PICK(&numbers, edges);
    /* Few significant bits make ties, for integers, f16 and bf16 alike. */
    const int32_t exponent =
        one_in(&numbers, 4) ? between(&numbers, 0, 254) : 127 + between(&numbers, -26, 17);
    const uint32_t fraction = random_bits(&numbers) >> 9;
    const int dropped = one_in(&numbers, 3) ? 0 : between(&numbers, 11, 22);
    return sign | ((uint32_t)exponent << 23) | (fraction >> dropped << dropped);
}

/* A small printf() has no %llx. */
static void print_bits(const char *label, uint64_t bits) {
    printf("  %s: 0x%08lx%08lx\n", label, (unsigned long)(bits >> 32),
           (unsigned long)(uint32_t)bits);
}

void expect(bool right, const char *call, int line, int lane, int64_t actual, int64_t expected) {
    lanes_checked++;
    if (right)
        return;
    printf("FAILED %s, line %d, lane %d\n", call, line, lane);
    print_bits("expected", (uint64_t)expected);
    print_bits("actual", (uint64_t)actual);
    exit(EXIT_FAILURE);
}

int main(void) {
    if (!nnpool_isa_available(checked_isa)) {
        printf("skipped: this CPU lacks the instruction set\n");
        return EXIT_SKIPPED;
    }
    for (int round = 0; round < ROUNDS; round++)
        check_wrappers();
    printf("passed: %ld lanes\n", lanes_checked);
    return EXIT_SUCCESS;
}
