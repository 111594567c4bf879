/* The contract of src/cpu/simd/simd.h, in plain C. Compiled for each instruction set. */
#include "base/float_modes.h"
#include "expect.h"

const int32_t checked_isa = SIMD_ISA;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t mask(bool set) { return set ? -1 : 0; }

static int64_t saturated(int64_t value, int dtype) {
    return least(most(value, lowest_code(dtype)), highest_code(dtype));
}

/* ---- Memory ---- */

static void check_loads(void) {
    uint8_t bytes[MEMORY_BYTES];
    for (int i = 0; i < MEMORY_BYTES; i++)
        bytes[i] = (uint8_t)draw_between(0, UINT8_MAX);
    const char *base = (const char *)bytes;
    const int at = draw_between(0, 2 * VECTOR_BYTES);
    EXPECT(1, v_load(base + at), bytes[at + i]);
    const int count = draw_between(1, VECTOR_BYTES);
    EXPECT(1, v_load_first(base + at, count), i < count ? bytes[at + i] : 0);
    const int end = draw_between(VECTOR_BYTES, 3 * VECTOR_BYTES);
    if (at < end)
        EXPECT_WHERE(1, v_load_before(base + at, base + end), at + i < end, bytes[at + i]);

    ptrdiff_t offsets[2 * SEGMENTS];
    for (int i = 0; i < 2 * SEGMENTS; i++)
        offsets[i] = draw_between(0, MEMORY_BYTES - SEGMENT_BYTES);
    for (int spacing = 1; spacing <= 2; spacing++)
        EXPECT(1, v_load_segments(base, offsets, spacing),
               bytes[offsets[(ptrdiff_t)(i / SEGMENT_BYTES) * spacing] + (i % SEGMENT_BYTES)]);
}

/* Byte `i` of a memory in which piece p of `v` starts at p * step, cut to `count` bytes. */
static int scattered(vec v, int pieces, int step, int count, int i) {
    const ptrdiff_t piece = i / step;
    return piece < pieces ? stored((char *)&v + (piece * VECTOR_BYTES / pieces), count, i % step)
                          : UNTOUCHED;
}

static void check_stores(void) {
    enum { HALF = VECTOR_BYTES / 2, STEP = SEGMENT_BYTES + 3, UPPER = VECTOR_BYTES + 5 };
    const vec v = draw_integers(1);
    const int at = draw_between(0, VECTOR_BYTES);
    const int count = draw_between(1, VECTOR_BYTES);
    const int any_count = draw_between(1, 2 * VECTOR_BYTES);
    const int short_count = draw_between(1, HALF);
    EXPECT_STORED(v_store(memory + at, v), stored(&v, VECTOR_BYTES, i - at));
    EXPECT_STORED(copy_short(memory + at, (const char *)&v, count), stored(&v, count, i - at));
    EXPECT_STORED(v_store_first(memory + at, v, count), stored(&v, count, i - at));
    EXPECT_STORED(v_store_at_most(memory + at, v, any_count),
                  stored(&v, (int)least(any_count, VECTOR_BYTES), i - at));
    EXPECT_STORED(v_store_halves(memory, memory + UPPER, v), scattered(v, 2, UPPER, HALF, i));
    EXPECT_STORED(v_store_short_halves(memory, memory + UPPER, v, short_count),
                  scattered(v, 2, UPPER, short_count, i));

    ptrdiff_t offsets[2 * SEGMENTS];
    for (ptrdiff_t i = 0; i < 2 * SEGMENTS; i++)
        offsets[i] = i * STEP;
    for (int spacing = 1; spacing <= 2; spacing++)
        EXPECT_STORED(v_store_segments(memory, offsets, spacing, v),
                      scattered(v, SEGMENTS, spacing * STEP, SEGMENT_BYTES, i));
}

/* ---- Integers ---- */

static void check_constants(void) {
    const int32_t value = (int32_t)draw_integer(4);
    const int count = draw_between(-VECTOR_BYTES, 2 * VECTOR_BYTES);
    const float number = real(draw_floats(), 0);
    for (int size = 1; size <= 4; size *= 2)
        EXPECT(size, v_splat(value, size), value);
    EXPECT_VALUE(NNPOOL_F32, v_splat_f32(number), number);
    EXPECT(1, v_zero(), 0);
    EXPECT(1, v_first_bytes(count), mask(i < count));
    EXPECT(1, v_count_from(count), count + i);
}

static void check_lanes_of(int size) {
    const vec a = draw_integers(size);
    const vec b = draw_integers(size);
    EXPECT(size, v_and(a, b), unsigned_lane(a, i, size) & unsigned_lane(b, i, size));
    EXPECT(size, v_or(a, b), unsigned_lane(a, i, size) | unsigned_lane(b, i, size));
    EXPECT(size, v_xor(a, b), unsigned_lane(a, i, size) ^ unsigned_lane(b, i, size));
    EXPECT(size, v_add(a, b, size), signed_lane(a, i, size) + signed_lane(b, i, size));
    if (size == 1)
        return;
    EXPECT(size, v_sub(a, b, size), signed_lane(a, i, size) - signed_lane(b, i, size));
    EXPECT(size, v_greater(a, b, size), mask(signed_lane(a, i, size) > signed_lane(b, i, size)));
}

static void check_select(void) {
    const vec a = draw_integers(1);
    const vec b = draw_integers(1);
    uint8_t chosen[VECTOR_BYTES];
    for (int i = 0; i < VECTOR_BYTES; i++)
        chosen[i] = (uint8_t)mask(draw_between(0, 1));
    EXPECT(1, v_select(v_load(chosen), a, b), unsigned_lane(chosen[i] ? a : b, i, 1));
}

static void check_16_bits(void) {
    const vec a = draw_integers(2);
    const vec b = draw_integers(2);
    EXPECT(2, v_add_saturated_s16(a, b),
           saturated(signed_lane(a, i, 2) + signed_lane(b, i, 2), NNPOOL_S16));
    const vec limit = v_splat((1 << SIMD_SHORT_BITS) - 1, 2);
    const vec x = v_and(a, limit);
    const vec y = v_and(b, limit);
    EXPECT(2, v_mul_short(x, y),
           (unsigned_lane(x, i, 2) * unsigned_lane(y, i, 2)) >> SIMD_SHORT_BITS);
}

static void check_32_bits(void) {
    const vec a = draw_integers(4);
    const vec b = draw_integers(4);
    const int bits = draw_between(0, 31);
    const int32_t fraction = (int32_t)(draw_integer(4) & INT32_MAX);
    EXPECT(4, v_mul_32(a, b), signed_lane(a, i, 4) * signed_lane(b, i, 4));
    EXPECT(4, v_max_s32(a, b), most(signed_lane(a, i, 4), signed_lane(b, i, 4)));
    EXPECT(4, v_min_s32(a, b), least(signed_lane(a, i, 4), signed_lane(b, i, 4)));
    EXPECT(4, v_shift_left_32(a, bits), unsigned_lane(a, i, 4) << bits);
    EXPECT(4, v_shift_right_u32(a, bits), unsigned_lane(a, i, 4) >> bits);
    EXPECT(4, v_shift_right_s32(a, bits), signed_lane(a, i, 4) >> bits);
    for (int rounds = 0; rounds < 2; rounds++)
        EXPECT(4, v_mul_q31(a, v_splat(fraction, 4), rounds),
               ((signed_lane(a, i, 4) * fraction) + (rounds << 30)) >> 31);
    EXPECT_VALUE(NNPOOL_F32, v_s32_to_f32(a), (float)signed_lane(a, i, 4));
}

/* ---- Moving lanes ---- */

/* The lane that goes to lane `i` of a `half` that is widened, segment by segment. */
static int widened_from(int i, int half, int size) {
    const int wide_lanes = SEGMENT_BYTES / size / 2;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): `size` is at most 4
    return (((2 * (i / wide_lanes)) + half) * wide_lanes) + (i % wide_lanes);
}

/* Each segment of a narrowed pair has its first half from a, and its second from b. */
static vec narrowed_vector(vec a, vec b, int i, int size) {
    return i * size % SEGMENT_BYTES < SEGMENT_BYTES / 2 ? a : b;
}

/* The lane of that vector, counted at twice the size. */
static int narrowed_from(int i, int size) {
    const int wide_lanes = SEGMENT_BYTES / size / 2;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): `size` is at most 4
    return (i / wide_lanes / 2 * wide_lanes) + (i % wide_lanes);
}

static void check_shuffles(void) {
    const vec a = draw_integers(2);
    const vec indices = v_and(draw_integers(1), v_splat(VECTOR_BYTES - 1, 1));
    EXPECT(1, v_shuffle(a, v_shuffle_from(indices)),
           unsigned_lane(a, (int)unsigned_lane(indices, i, 1), 1));
#if SIMD_HAS_PERMUTES
    vec table[256 / VECTOR_BYTES];
    for (int v = 0; v < 256 / VECTOR_BYTES; v++)
        table[v] = draw_integers(1);
    EXPECT(1, v_look_up(table, a), ((const uint8_t *)table)[unsigned_lane(a, i, 1)]);
#endif
    const vec low = v_widen(a, 0, 2, NNPOOL_S16);
    const vec high = v_widen(a, 1, 2, NNPOOL_S16);
    for (int half = 0; half < 2; half++)
        EXPECT(4, v_join_segments(low, high, half), signed_lane(a, (half * LANES) + i, 2));
}

#if SIMD_HAS_PERMUTES
static void check_pieces(const uint8_t *bytes, vec v, int pieces) {
    enum { APART = VECTOR_BYTES / 2 + 3 };
    const int piece = VECTOR_BYTES / pieces;
    const int count = draw_between(1, piece);
    EXPECT(1, v_load_pieces((const char *)bytes, APART, count, pieces),
           i % piece < count ? bytes[(i / piece * APART) + (i % piece)] : 0);
    const int apart = pieces == 1 ? 2 * VECTOR_BYTES : APART;
    EXPECT_STORED(v_store_pieces(memory, apart, v, count, pieces, piece),
                  scattered(v, pieces, apart, count, i));
    const int half = (count + 1) / 2;
    EXPECT_STORED(v_store_pieces(memory, apart, v, half, pieces, piece / 2),
                  i / apart < pieces ? scattered(v, 2 * pieces, apart, half, i) : UNTOUCHED);
}

static void check_permutes(void) {
    const vec a = draw_integers(1);
    const vec b = draw_integers(1);
    EXPECT(1, v_pick(a, v_picker_from(b)),
           signed_lane(b, i, 1) < 0 ? 0 : unsigned_lane(a, signed_lane(b, i, 1) % VECTOR_BYTES, 1));
    for (int size = 1; size <= 4; size *= 4) {
        const int half = VECTOR_BYTES / size / 2;
        for (int odd = 0; odd < 2; odd++)
            EXPECT(size, v_alternate(a, b, odd, size),
                   unsigned_lane(i < half ? a : b, (2 * (i % half)) + odd, size));
    }
    uint8_t bytes[MEMORY_BYTES];
    for (int i = 0; i < MEMORY_BYTES; i++)
        bytes[i] = (uint8_t)draw_between(0, UINT8_MAX);
    for (int pieces = 1; pieces <= 4; pieces *= 2)
        check_pieces(bytes, a, pieces);
}
#endif

/* These are defined by what they undo. */
static void check_segment_orders(void) {
    vec wide[4];
    for (int i = 0; i < 4; i++)
        wide[i] = v_and(draw_integers(4), v_splat(UINT8_MAX, 4));
    const vec lower = v_join_segments(wide[0], wide[1], 0);
    const vec upper = v_join_segments(wide[0], wide[1], 1);
    for (int odd = 0; odd < 2; odd++)
        EXPECT(4, v_split_segments(lower, upper, odd), unsigned_lane(wide[odd], i, 4));
    const vec bytes = v_narrow(v_narrow(wide[0], wide[1], 2, NNPOOL_S16),
                               v_narrow(wide[2], wide[3], 2, NNPOOL_S16), 1, NNPOOL_U8);
    EXPECT(1, v_sort_quarters(bytes), unsigned_at(wide, i, 4));
}

static void check_packing(void) {
    const int bytes = draw_between(1, draw_between(1, VECTOR_BYTES));
    const int step = bytes + draw_between(0, draw_between(0, 2 * VECTOR_BYTES));
    const int whole_pieces = 1 + ((VECTOR_BYTES - bytes) / step);
    ptrdiff_t pieces = 0;
    EXPECT_WHERE(1, v_packing(bytes, step, &pieces), i < whole_pieces * bytes,
                 (i / bytes * step) + (i % bytes));
    expect(pieces == whole_pieces, "v_packing", __LINE__, 0, pieces, whole_pieces);
}

static void check_codes(int dtype) {
    const int size = dtype_bytes(dtype);
    const int wide = 2 * size;
    const vec a = draw_integers(size);
    const vec b = draw_integers(size);
    EXPECT(size, v_max(a, b, dtype), most(code(a, i, dtype), code(b, i, dtype)));
    EXPECT(size, v_min(a, b, dtype), least(code(a, i, dtype), code(b, i, dtype)));
    for (int half = 0; half < 2; half++) {
        EXPECT(wide, v_widen(a, half, size, dtype), code(a, widened_from(i, half, size), dtype));
        if (dtype == NNPOOL_U16)
            continue;
        EXPECT(wide, v_widen_sum(a, b, half, size, dtype),
               code(a, widened_from(i, half, size), dtype) +
                   code(b, widened_from(i, half, size), dtype));
        /* Bytes that were widened once are signed, whatever their type. */
        EXPECT(4, v_widen(a, half, 2, dtype), signed_lane(a, widened_from(i, half, 2), 2));
    }
    const vec x = draw_integers(wide);
    const vec y = draw_integers(wide);
    EXPECT(size, v_narrow(x, y, size, dtype),
           saturated(signed_lane(narrowed_vector(x, y, i, size), narrowed_from(i, size), wide),
                     dtype));
}

/* ---- Floats ---- */

/* Whether this set must get a number right, and may not take it for zero. */
static bool is_kept(double x) { return !SIMD_FLUSHES || x == 0 || !(fabs(x) < FLT_MIN); }
static bool are_kept(vec a, vec b, int i) { return is_kept(real(a, i)) && is_kept(real(b, i)); }

/* A double has enough bits that rounding its result to a float is as good as rounding once. */
#define EXPECT_ARITHMETIC(call, operator)                                                          \
    EXPECT_VALUE_WHERE(NNPOOL_F32, call,                                                           \
                       are_kept(a, b, i) && is_kept((double)real(a, i) operator real(b, i)),       \
                       (double)real(a, i) operator real(b, i))

static void check_arithmetic(void) {
    const vec a = draw_floats();
    const vec b = draw_floats();
    EXPECT_ARITHMETIC(v_add_f32(a, b), +);
    EXPECT_ARITHMETIC(v_sub_f32(a, b), -);
    EXPECT_ARITHMETIC(v_mul_f32(a, b), *);
    EXPECT_ARITHMETIC(v_div_f32(a, b), /);
    EXPECT_VALUE_WHERE(NNPOOL_F32, v_sqrt_f32(a), is_kept(real(a, i)), sqrtf(real(a, i)));
#if SIMD_FLUSHES
    EXPECT_VALUE(NNPOOL_F32, v_add_gradual(a, b), real(a, i) + real(b, i));
    EXPECT_VALUE(NNPOOL_F32, v_mul_gradual(a, b), real(a, i) * real(b, i));
#endif
    EXPECT_WHERE(4, v_truncate_to_s32(a), fabsf(real(a, i)) < 0x1p31F, (int64_t)real(a, i));
    EXPECT_WHERE(4, v_round_to_s32(a), real(a, i) < 0x1p31F,
                 (int64_t)reference_ties_even(fmax(real(a, i), INT32_MIN)));
    EXPECT_WHERE(4, v_greater_f32(a, b), are_kept(a, b, i), mask(real(a, i) > real(b, i)));
    EXPECT(4, v_either_nan(a, b), mask(isnan(real(a, i)) || isnan(real(b, i))));
    for (int largest = 0; largest < 2; largest++)
        EXPECT_WHERE(4, v_select_winner(a, b, v_splat(-1, 4), v_zero(), largest), are_kept(a, b, i),
                     mask(isnan(real(a, i)) ||
                          (largest ? real(a, i) > real(b, i) : real(a, i) < real(b, i))));
}

/* Of two zeros, either may win. */
static float extreme(vec a, vec b, int i, bool largest, float result) {
    const float x = real(a, i);
    const float y = real(b, i);
    if (isnan(x) || isnan(y))
        return NAN;
    if (x == y && result == x)
        return result;
    return (x > y) == largest ? x : y;
}

/* A call, so that it stays between the accesses to the control word. */
static NEVER_INLINE void bare_extreme(vec *into, vec b, bool largest) {
    *into = largest ? v_max(*into, b, NNPOOL_F32) : v_min(*into, b, NNPOOL_F32);
    __asm__ volatile("" ::: "memory");
}

static void check_extremes(vec a, vec b, bool largest) {
    vec bare = a;
    write_float_control(read_float_control() & ~(uint32_t)SIMD_DOUBT_FLAGS);
    bare_extreme(&bare, b, largest);
    const bool trusted = SIMD_DOUBT_FLAGS != 0 && !(read_float_control() & SIMD_DOUBT_FLAGS);
    EXPECT_VALUE_WHERE(NNPOOL_F32, bare,
                       trusted || isnan(real(b, i)) || (!isnan(real(a, i)) && are_kept(a, b, i)),
                       extreme(a, b, i, largest, real(result, i)));
    EXPECT_VALUE(NNPOOL_F32, v_extreme_f32(a, b, largest),
                 extreme(a, b, i, largest, real(result, i)));
    EXPECT_WHERE(4, v_extreme_f32(a, b, largest), trusted, unsigned_lane(bare, i, 4));
}

static vec bounded(vec v, vec low, vec high, int i) {
    if (real(v, i) < real(low, i))
        return low;
    return real(v, i) > real(high, i) ? high : v;
}

static void check_comparisons(void) {
    const vec a = draw_floats();
    const vec b = draw_floats();
    const vec v = draw_floats();
    for (int largest = 0; largest < 2; largest++) {
        check_extremes(a, b, largest);
        /* The flags are for all lanes at once, and some lane of a whole draw would raise one. */
        check_extremes(v_splat_f32(real(a, 0)), v_splat_f32(real(b, 0)), largest);
    }
    EXPECT_WHERE(4, v_bound_f32(v, a, b),
                 real(a, i) <= real(b, i) && are_kept(a, b, i) && is_kept(real(v, i)),
                 unsigned_lane(bounded(v, a, b, i), i, 4));
}

/* ---- Conversions ---- */

enum { DOUBLES = VECTOR_BYTES / 8 };

static void check_halves(int dtype) {
    const bool in_memory_order = dtype == NNPOOL_F16;
    const vec v = draw_integers(2);
    const vec a = draw_floats();
    const vec b = draw_floats();
    for (int half = 0; half < 2; half++)
        EXPECT_VALUE(
            NNPOOL_F32, v_halves_to_f32(v, half, dtype),
            element(v, in_memory_order ? (half * LANES) + i : widened_from(i, half, 2), dtype));
    EXPECT_VALUE(dtype, v_f32_to_halves(a, b, dtype),
                 in_memory_order ? real(i < LANES ? a : b, i % LANES)
                                 : real(narrowed_vector(a, b, i, 2), narrowed_from(i, 2)));
}

/* Stores back what was loaded, an integer after a nudge that may make a tie. */
static void check_elements(int dtype) {
    const vec v = draw_integers(dtype_bytes(dtype));
    EXPECT_VALUE(NNPOOL_F32, v_load_as_f32(&v, dtype), element(v, i, dtype));
    float values[LANES];
    uint32_t elements[LANES];
    for (int i = 0; i < LANES; i++) {
        double value = isnan(element(v, i, dtype)) ? 0 : element(v, i, dtype);
        if (is_integer(dtype) && value < highest_code(dtype))
            value += draw_between(0, 3) / 4.0;
        values[i] = (float)value;
        reference_store(dtype, elements, i, is_integer(dtype) ? reference_ties_even(value) : value);
    }
    EXPECT_STORED(v_store_from_f32(memory, v_load(values), dtype),
                  stored(elements, LANES * dtype_bytes(dtype), i));
}

static void expect_doubles(const char *call, int line, vec v, const double *expected) {
    double actual[DOUBLES];
    int64_t bits[2][DOUBLES];
    memcpy(actual, &v, sizeof v);
    memcpy(bits[0], &v, sizeof v);
    memcpy(bits[1], expected, sizeof v);
    for (int i = 0; i < DOUBLES; i++)
        expect(isnan(expected[i]) ? isnan(actual[i]) : bits[0][i] == bits[1][i], call, line, i,
               bits[0][i], bits[1][i]);
}

static void check_widening_loads(int type) {
    const vec v = type == NNPOOL_F32 ? draw_floats() : draw_integers(type_bytes(type));
    if (type_bytes(type) == 1)
        EXPECT(2, v_load_widened(&v, type, 2), code(v, i, type));
    if (is_quantisable(type))
        EXPECT(4, v_load_widened(&v, type, 4), code(v, i, type));
    if (is_half(type))
        EXPECT_VALUE(NNPOOL_F32, v_load_widened(&v, type, 4), element(v, i, type));
    double doubles[DOUBLES];
    for (int i = 0; i < DOUBLES; i++)
        doubles[i] = type == NNPOOL_S32 ? (double)signed_lane(v, i, 4) : element(v, i, type);
    expect_doubles("v_load_widened", __LINE__, v_load_widened(&v, type, 8), doubles);
}

static void check_doubles(void) {
    const vec floats = draw_floats();
    const vec integers = draw_integers(4);
    double reals[LANES];
    double wholes[LANES];
    for (int i = 0; i < LANES; i++) {
        /* Quarters of a float's last place, so that some are ties. */
        const int exponent = isnormal(real(floats, i)) ? ilogbf(real(floats, i)) : FLT_MIN_EXP - 1;
        reals[i] = real(floats, i) + ldexp(draw_between(-3, 3), exponent - FLT_MANT_DIG - 1);
        wholes[i] = (double)signed_lane(integers, i, 4);
    }
    EXPECT_VALUE(NNPOOL_F32, v_f64_to_32(v_load(reals), v_load(reals + DOUBLES), NNPOOL_F32),
                 reals[i]);
    EXPECT(4, v_f64_to_32(v_load(wholes), v_load(wholes + DOUBLES), NNPOOL_S32),
           signed_lane(integers, i, 4));

    const double number = real(floats, 0);
    for (int i = 0; i < DOUBLES; i++)
        reals[i] = number;
    expect_doubles("v_splat_f64", __LINE__, (vec)v_splat_f64(number), reals);
}

/* ---- What only the special kernels use, and plain C leaves out ---- */

#if HAS_EVERY_WRAPPER
static void check_indices(void) {
    const vec offsets = draw_integers(4);
    const int64_t base = (int64_t)draw_integer(4) * 5;
    int64_t indices[LANES];
    for (int i = 0; i < LANES; i++)
        indices[i] = base + unsigned_lane(offsets, i, 4);
    EXPECT_STORED(v_store_indices((int64_t *)memory, base, offsets),
                  stored(indices, sizeof indices, i));
}

static void check_moves(int size) {
    const vec a = draw_integers(size);
    const vec b = draw_integers(size);
    const int last = (VECTOR_BYTES / size) - 1;
    EXPECT(size, v_shift_out(a, b, size),
           i < last ? unsigned_lane(a, i + 1, size) : unsigned_lane(b, 0, size));
    for (int half = 0; half < 2; half++)
        EXPECT(size, v_zip(a, b, half, size),
               unsigned_lane(i % 2 ? b : a, widened_from(i / 2, half, size), size));
    for (int odd = 0; odd < 2; odd++)
        EXPECT(size, v_unzip(a, b, odd, size),
               unsigned_lane(narrowed_vector(a, b, i, size), (2 * narrowed_from(i, size)) + odd,
                             size));
}

static void check_orders(void) {
    const vec a = draw_integers(4);
    const vec b = draw_integers(4);
    const vec pair[] = {a, b};
    EXPECT(4, v_evens_and_odds(a, b),
           unsigned_lane(narrowed_vector(a, b, i, 4), (2 * narrowed_from(i, 4)) + (i % 4 / 2), 4));
    /* This is defined by what it undoes. */
    EXPECT(4, v_sort_segments(v_unzip(a, b, 0, 4)), unsigned_at(pair, 2 * i, 4));
}

static void check_neighbours(int dtype) {
    const int size = dtype_bytes(dtype);
    const int wide = 2 * size;
    const vec a = draw_integers(size);
    EXPECT(wide, v_sum_neighbours(a, size, dtype),
           code(a, 2 * i, dtype) + code(a, (2 * i) + 1, dtype));
    if (size == 1)
        EXPECT(wide, v_odd_bytes(a, dtype), code(a, (2 * i) + 1, dtype));
}

static void check_special_wrappers(void) {
    check_indices();
    for (int size = 1; size <= 4; size *= 2)
        check_moves(size);
    check_orders();
    check_neighbours(NNPOOL_S8);
    check_neighbours(NNPOOL_U8);
    check_neighbours(NNPOOL_S16);
}
#endif

static void check_shift_in(int size) {
    const vec a = draw_integers(1);
    const vec b = draw_integers(1);
    EXPECT(1, v_shift_in(a, b, size),
           i < size ? unsigned_lane(a, VECTOR_BYTES - size + i, 1) : unsigned_lane(b, i - size, 1));
}

void check_wrappers(void) {
    static const int codes[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_S16, NNPOOL_U16};
    static const int halves[] = {NNPOOL_F16, NNPOOL_BF16};
    check_loads();
    check_stores();
    check_constants();
    check_select();
    check_16_bits();
    check_32_bits();
    for (int size = 1; size <= 4; size *= 2)
        check_lanes_of(size);
    check_shuffles();
    check_segment_orders();
#if SIMD_HAS_PERMUTES
    check_permutes();
#endif
    check_packing();
    for (int size = 1; size < VECTOR_BYTES; size *= 2)
        check_shift_in(size);
    check_arithmetic();
    check_comparisons();
    check_doubles();
    check_elements(NNPOOL_F32);
    check_widening_loads(NNPOOL_F32);
    check_widening_loads(NNPOOL_S32);
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        check_codes(codes[i]);
        check_widening_loads(codes[i]);
        if (!SIMD_FEW_KINDS && codes[i] != NNPOOL_U16)
            check_elements(codes[i]);
    }
    for (size_t i = 0; (SIMD_EVERY_KIND || !SIMD_FEW_KINDS) && i < COUNT_OF(halves); i++) {
        check_halves(halves[i]);
        check_widening_loads(halves[i]);
        if (!SIMD_FEW_KINDS)
            check_elements(halves[i]);
    }
#if HAS_EVERY_WRAPPER
    check_special_wrappers();
#endif
}
