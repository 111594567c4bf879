/* The contract of src/cpu/masked/lanes.h, in plain C. A host checks the plain wrappers. */
#include "cpu/masked/lanes.h"
#include "cpu/masked/layer.h"
#include "wrappers.h"

#include <string.h>

/* The compiler's flags chose the wrappers, so whatever runs this program has them. */
const int32_t checked_isa = NNPOOL_ISA_PORTABLE;

enum { ROOM = 32, UNTOUCHED = 0x25 };

typedef union pixel {
    char bytes[ROOM];
    int8_t s8[ROOM];
    int16_t s16[ROOM / 2];
} pixel;

static int32_t code(const pixel *p, int i, int dtype) {
    return dtype == NNPOOL_S8 ? p->s8[i] : p->s16[i];
}

static pixel draw_pixel(int dtype) {
    pixel p;
    for (int at = 0; at < ROOM; at += dtype_bytes(dtype)) {
        const uint32_t bits = draw_integer(dtype_bytes(dtype));
        memcpy(p.bytes + at, &bits, (size_t)dtype_bytes(dtype));
    }
    return p;
}

static int channels_of(int part, int dtype) {
    return (part == WHOLE ? vector_bytes(dtype) : part) / dtype_bytes(dtype);
}

/* `call` writes to `out`: channel `i` of the part must be `expected`, and the rest untouched. */
#define EXPECT_STORED(call, expected)                                                              \
    do {                                                                                           \
        pixel before;                                                                              \
        memset(&before, UNTOUCHED, sizeof before);                                                 \
        pixel after = before;                                                                      \
        char *out = after.bytes;                                                                   \
        call;                                                                                      \
        for (int i = 0; i < ROOM / dtype_bytes(dtype); i++) {                                      \
            const int32_t actual = code(&after, i, dtype);                                         \
            const int64_t right =                                                                  \
                i < channels_of(part, dtype) ? (expected) : code(&before, i, dtype);               \
            expect(actual == right, #call, __LINE__, i, actual, right);                            \
        }                                                                                          \
    } while (0)

static void check_extremes(int part, int dtype) {
    const pixel x = draw_pixel(dtype);
    const pixel y = draw_pixel(dtype);
    const vector a = load(x.bytes, part, dtype);
    const vector b = load(y.bytes, part, dtype);
    EXPECT_STORED(store(out, a, part, dtype), code(&x, i, dtype));
    EXPECT_STORED(store(out, splat(code(&x, 0, dtype), dtype), part, dtype), code(&x, 0, dtype));
    EXPECT_STORED(store(out, larger(a, b, dtype), part, dtype),
                  greater(code(&x, i, dtype), code(&y, i, dtype)));
    EXPECT_STORED(store(out, smaller(a, b, dtype), part, dtype),
                  lesser(code(&x, i, dtype), code(&y, i, dtype)));
}

static int64_t scaled(int32_t sum, int32_t reciprocal, int bits) {
    return (((int64_t)sum * reciprocal) + (INT64_C(1) << (bits - 1))) >> bits;
}

static void check_quotients(struct sums sums, const int32_t *totals, int taps, int part,
                            int dtype) {
    const int bits = reciprocal_bits(taps, dtype);
    const int32_t first = (int32_t)((INT64_C(1) << bits) / taps);
    const int32_t second = first / 3;
    const int32_t zero = draw_between(lowest_code(dtype), highest_code(dtype));
    const quotients a = scale(sums, first, bits, part, dtype);
    const quotients b = scale(sums, second, bits, part, dtype);
    EXPECT_STORED(store_quotients(out, a, part, dtype), scaled(totals[i], first, bits));
    EXPECT_STORED(
        store_quotients(out, even_of(a, b, zero, dtype), part, dtype),
        scaled(totals[i], (scaled(totals[i], first, bits) - zero) % 2 ? second : first, bits));
}

static void check_sums(int part, int dtype) {
    enum { EARLIER_TOTAL = 100000 };
    const int taps = draw_between(2, draw_between(0, 3) ? 12 : MOST_TAPS_BY_RECIPROCAL);
    const bool alike = draw_between(0, 1); /* Which takes sums to the ends of their range. */
    struct sums sums = no_sums();
    int32_t totals[ROOM] = {0};
    pixel tap;
    for (int t = 0; t < taps; t++) {
        if (t == 0 || !alike)
            tap = draw_pixel(dtype);
        sums = add_tap(sums, tap.bytes, part, dtype);
        for (int i = 0; i < MOST_LANES; i++)
            totals[i] += code(&tap, i, dtype);
    }
    int32_t lanes[MOST_LANES];
    for (int i = 0; i < MOST_LANES; i++)
        lanes[i] = 1;
    clear_totals(lanes);
    for (int i = 0; i < MOST_LANES; i++)
        lanes[i] += EARLIER_TOTAL;
    add_lanes(lanes, sums, part, dtype);
    for (int i = 0; i < MOST_LANES && i < channels_of(part, dtype); i++) {
        const int32_t added = lanes[lane_of(i, dtype)] - EARLIER_TOTAL;
        expect(added == totals[i], "add_tap, add_lanes and lane_of", __LINE__, i, added, totals[i]);
    }
    check_quotients(sums, totals, taps, part, dtype);
}

#if HAS_MASKS
/* Twice a tap, halved, is that tap. */
static quotients halved(struct sums sums, int dtype) {
    const int bits = reciprocal_bits(2, dtype);
    return scale(sums, 1 << (bits - 1), bits, WHOLE, dtype);
}

static void check_overlaps(int dtype) {
    const int size = dtype_bytes(dtype);
    const int part =
        size * draw_between((largest_part(true, dtype) / size) + 1, channels_of(WHOLE, dtype) - 1);
    const pixel x = draw_pixel(dtype);
    const struct sums once = add_overlapping(no_sums(), x.bytes, part, dtype);
    const struct sums twice = add_overlapping(once, x.bytes, part, dtype);
    EXPECT_STORED(store_overlapping(out, halved(twice, dtype), part, dtype), code(&x, i, dtype));
}

static void check_gathers(int dtype) {
    const int size = dtype_bytes(dtype);
    const int channels = draw_between(1, 4 / size);
    const int step = channels + draw_between(1, 4 / size);
    const int most = (int)lesser(channels_of(WHOLE, dtype) / channels, ROOM / size / step);
    const int part = size * channels * draw_between(1, most);
    const pixel x = draw_pixel(dtype);
    const vector offsets =
        gather_offsets((ptrdiff_t)channels * size, (ptrdiff_t)step * size, part, dtype);
    const vector v = gather(x.bytes, offsets, dtype);
    const struct sums twice = add_gathered(add_gathered(no_sums(), v, dtype), v, dtype);
    EXPECT_STORED(store(out, v, part, dtype),
                  code(&x, (i / channels * step) + (i % channels), dtype));
    EXPECT_STORED(store(out, narrow_gathered(halved(twice, dtype), dtype), part, dtype),
                  code(&x, (i / channels * step) + (i % channels), dtype));
}
#endif

static int draw_part(bool of_sums, int dtype) {
    const int size = dtype_bytes(dtype);
    const int most = HAS_PARTS ? largest_part(of_sums, dtype) : WHOLE;
    return size * draw_between(0, most / size);
}

static void check_type(int dtype) {
    check_extremes(draw_part(false, dtype), dtype);
    check_sums(draw_part(true, dtype), dtype);
#if HAS_MASKS
    check_overlaps(dtype);
    check_gathers(dtype);
#endif
}

void check_wrappers(void) {
    check_type(NNPOOL_S8);
    check_type(NNPOOL_S16);
}
