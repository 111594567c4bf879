/* One reduction on one type, LANES elements at a time. launch/options.c lists the build options. */
#pragma OPENCL FP_CONTRACT OFF
/* Options stand in conditions, and some drivers print a count of warnings even under -w. */
#pragma clang diagnostic ignored "-Wconstant-logical-operand"

/* A helper left out of line would make every work-item copy the params to memory. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#if LANES == 1
#define VECTOR(name) name
#define LOAD(at) (*(at))
#define STORE(value, at) (*(at) = (value))
#define CONVERT(type, value) ((type)(value))
#else
#define VECTOR(name) JOIN(name, LANES)
#define LOAD(at) VECTOR(vload)(0, at)
#define STORE(value, at) VECTOR(vstore)(value, 0, at)
#define CONVERT(type, value) JOIN(convert_, VECTOR(type))(value)
#endif
#define AS(type, value) JOIN(as_, VECTOR(type))(value)

#define IS_SUM (!IS_MAX && !IS_MIN)

/* LANE is what is reduced, and PARTIAL how the workspace holds it. Floats are compared as integer
 * keys, which no device flushes or mistreats. A GPU's registers hold nothing narrower than int. */
#if HAS_INDICES || WIDE_SUM
#define LANE long
#elif IS_SUM && (IS_FLOAT || IN_ORDER)
#define LANE float
#elif IS_SUM || IS_FLOAT || !IS_CPU
#define LANE int
#else
#define LANE ELEMENT
#endif

#if IS_SUM || IS_FLOAT || HAS_INDICES
#define PARTIAL LANE
#else
#define PARTIAL ELEMENT
#endif

/* What is finished: a lane without its position. */
#if HAS_INDICES
#define VALUE int
#else
#define VALUE LANE
#endif

typedef VECTOR(LANE) lanes;
typedef VECTOR(VALUE) values;
typedef VECTOR(int) ints;
typedef VECTOR(float) floats;

/* Offsets and counts of elements. */
#if FAR
typedef long offset;
INLINE offset offset_of(struct wide w) { return (long)upsample(w.high, w.low); }
#else
typedef int offset;
INLINE offset offset_of(struct wide w) { return (int)w.low; }
#endif

INLINE ints lane_numbers(void) {
    const int numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return LOAD(numbers);
}

#if IS_FLOAT && !IS_SUM
/* Keys are in the order of their values, and turned so that every NaN wins. With indices NaNs
 * have a key of their own instead. */
#define KEY_TURN (HAS_INDICES ? 0 : IS_MAX ? -0x7FFFFF : 0x7FFFFF)
#define NAN_KEY (IS_MAX ? INT_MAX : INT_MIN)

INLINE ints flip_negatives(ints bits) { return bits ^ ((bits >> 31) & INT_MAX); }
INLINE ints turned(ints keys, int turn) { return AS(int, AS(uint, keys) + (uint)turn); }
INLINE ints to_key(floats value) { return turned(flip_negatives(AS(int, value)), KEY_TURN); }
INLINE floats from_key(ints key) { return AS(float, flip_negatives(turned(key, -KEY_TURN))); }
#endif

#if HAS_INDICES
/* A lane is a key above a position, so that one comparison picks both, in any order of merging.
 * The position is counted backwards where that makes the right one of equal keys win. */
#define POSITION_BITS (IS_FLOAT ? 32 : 47)
#define POSITION_MASK ((1L << POSITION_BITS) - 1)

/* The first of equal values wins, but the last NaN. */
INLINE lanes backwards_mask(ints keys) {
    ints backwards = IS_MAX ? -1 : 0;
#if IS_FLOAT
    backwards = keys == NAN_KEY ? ~backwards : backwards;
#endif
    return CONVERT(long, backwards) & POSITION_MASK;
}

INLINE lanes pair_of(ints keys, offset position) {
    return (CONVERT(long, keys) * (1L << POSITION_BITS)) | (backwards_mask(keys) ^ (long)position);
}

INLINE ints keys_in(lanes pairs) { return CONVERT(int, pairs >> POSITION_BITS); }

INLINE lanes positions_in(lanes pairs) {
    return (pairs & POSITION_MASK) ^ backwards_mask(keys_in(pairs));
}
#endif

/* The lanes that change no result. */
INLINE lanes neutral(void) {
#if IS_SUM
    return (lanes)0;
#elif HAS_INDICES
    return (lanes)(IS_MAX ? LONG_MIN : LONG_MAX);
#elif IS_FLOAT
    return (lanes)(IS_MAX ? INT_MIN : INT_MAX);
#else
    return (lanes)(IS_MAX ? LOWEST : HIGHEST);
#endif
}

INLINE lanes merge(lanes a, lanes b) {
#if IS_SUM
    return a + b;
#else
    return IS_MAX ? max(a, b) : min(a, b);
#endif
}

/* `taps` in the lanes whose position is from 0 to before `end`, and neutral in the others. */
INLINE lanes only_inside(lanes taps, ints positions, int end) {
    const ints inside = positions >= 0 && positions < end;
#if IS_SUM && (IS_FLOAT || IN_ORDER)
    return select(neutral(), taps, inside);
#else
    return select(neutral(), taps, CONVERT(LANE, inside));
#endif
}

/* A running reduction of any length. */
struct total {
    lanes value;
    lanes lost; /* What a compensated sum has rounded away (Kahan). */
};

INLINE struct total empty_total(void) { return (struct total){neutral(), (lanes)0}; }

INLINE void add_to_total(struct total *total, lanes taps) {
#if COMPENSATED
    const lanes term = taps - total->lost;
    const lanes sum = total->value + term;
    total->lost = isfinite(sum) ? (sum - total->value) - term : (lanes)0;
    total->value = sum;
#else
    total->value = merge(total->value, taps);
#endif
}
