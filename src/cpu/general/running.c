/* Reduces the width of an integer sum, where the pixels in a vector number a power of two. Integers
 * subtract exactly, even after they wrap, so a window is the difference of two running totals.
 *
 * A running total is the total one vector earlier, plus the sum of the vector's worth of pixels
 * that ends at it. That sum is built by doubling: each step adds what lies twice as far back as in
 * the step before. */
#include "cpu/general/tile.h"

enum { MOST_DOUBLINGS = 5 };
_Static_assert(2 << MOST_DOUBLINGS >= VECTOR_BYTES, "the doublings must span a vector");

ALWAYS_INLINE void subtract_totals(const struct running_sum *work, int kind) {
    const struct running_sum r = *work;
    const int lane = lane_bytes(kind);
    vec before[MOST_DOUBLINGS] = {0};
    vec totals = v_zero();
    v_store(r.totals, totals);
    for (ptrdiff_t at = 0; at < r.bytes + r.window_bytes; at += VECTOR_BYTES) {
        vec sums = v_load(r.from + at);
        UNROLL
        for (int level = 0; level < MOST_DOUBLINGS; level++) {
            const int distance = 2 << level;
            if (distance < lane || distance >= VECTOR_BYTES || UNLIKELY(distance < r.pixel_bytes))
                continue;
            const vec earlier = v_shift_in(before[level], sums, distance);
            before[level] = sums;
            sums = v_add(sums, earlier, lane);
        }
        totals = v_add(totals, sums, lane);
        v_store(r.totals + VECTOR_BYTES + at, totals);
    }
    const char *starts = r.totals + VECTOR_BYTES - r.pixel_bytes;
    const char *ends = starts + r.window_bytes;
    for (ptrdiff_t at = 0; at < r.bytes; at += 2 * VECTOR_BYTES) {
        UNROLL
        for (ptrdiff_t x = 0; x < 2 * VECTOR_BYTES; x += VECTOR_BYTES)
            v_store(r.to + at + x, v_sub(v_load(ends + at + x), v_load(starts + at + x), lane));
    }
}
COPY_FOR_KIND(subtract_totals, SHORT_SUM, S16)
COPY_FOR_KIND(subtract_totals, SUM, S32)

loop_function *nnpool_running_sum_for(int kind) {
    switch (kind) {
        CASE_FOR_KIND(subtract_totals, SHORT_SUM, S16)
        CASE_FOR_KIND(subtract_totals, SUM, S32)
    default: return NULL;
    }
}
