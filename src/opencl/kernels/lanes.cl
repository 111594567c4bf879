/* One reduction on one type, LANES elements at a time. The build options say which:
 *
 *   ELEMENT          char, uchar, short, half or float; IS_FLOAT and IS_HALF go with it
 *   IS_MAX, IS_MIN   or neither, for a sum; IS_SQUARES sums squares
 *   LANES            1, 4, 8 or 16
 *   ALONG_ROWS       lanes are neighbours in a planar row, and not channels
 *   IN_ORDER         taps are taken in row-major order: for indices, or a float sum tap by tap
 *   WIDE             sums need 64 bits or, for floats, compensation
 *   EXACT_DIVISION   the device's float division is correctly rounded */
#pragma OPENCL FP_CONTRACT OFF

/* A helper left out of line would make every work-item copy the params to memory. */
#define INLINE static inline __attribute__((always_inline))

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#if LANES == 1
#define VECTOR(name) name
#define LOAD(at) (*(at))
#define STORE(value, at) (*(at) = (value))
#else
#define VECTOR(name) JOIN(name, LANES)
#define LOAD(at) VECTOR(vload)(0, at)
#define STORE(value, at) VECTOR(vstore)(value, 0, at)
#endif
#define CONVERT(type, value) JOIN(convert_, VECTOR(type))(value)
#define AS(type, value) JOIN(as_, VECTOR(type))(value)

#define IS_SUM (!IS_MAX && !IS_MIN)
#define HAS_INDICES (IN_ORDER && !IS_SUM)

/* LANE is what is reduced, and MASK the integer type of its width. Floats are compared as integer
 * keys, which no device flushes or mistreats. */
#if IS_SUM && (IS_FLOAT || IN_ORDER)
#define LANE float
#define MASK int
#elif IS_SUM && WIDE
#define LANE long
#define MASK long
#elif IS_SUM || IS_FLOAT || IN_ORDER
#define LANE int
#define MASK int
#else
#define LANE ELEMENT
#define MASK ELEMENT
#endif

typedef VECTOR(LANE) lanes;
typedef VECTOR(int) ints;
typedef VECTOR(float) floats;

#if IS_FLOAT
typedef floats elements;
#else
typedef VECTOR(ELEMENT) elements;
#endif

#if IS_HALF
#define LOAD_ELEMENTS(at) VECTOR(vload_half)(0, at)
#define STORE_ELEMENTS(value, at) JOIN(VECTOR(vstore_half), _rte)(value, 0, at)
#define LOAD_ELEMENT(at) vload_half(0, at)
#define STORE_ELEMENT(value, at) vstore_half_rte(value, 0, at)
#else
/* Some GPUs split a vector access unless they know that it is aligned. */
#define IS_ALIGNED(at) ((size_t)(at) % sizeof(elements) == 0)
#define LOAD_ELEMENTS(at) (IS_ALIGNED(at) ? *(global const elements *)(at) : LOAD(at))
#define STORE_ELEMENTS(value, at)                                                                  \
    (IS_ALIGNED(at) ? (void)(*(global elements *)(at) = (value)) : (void)STORE(value, at))
#define LOAD_ELEMENT(at) (*(at))
#define STORE_ELEMENT(value, at) (*(at) = (value))
#endif

#if IS_FLOAT
typedef float element;
#else
typedef ELEMENT element;
#endif

static ints lane_numbers(void) {
    const int numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return LOAD(numbers);
}

/* A product that no compiler can fuse into the sum that follows. */
INLINE float unfused(float product, const struct params *p) {
    return as_float(as_int(product) ^ p->nought);
}

#if IS_FLOAT && !IS_SUM
/* Keys are in the order of their values, and turned so that every NaN wins. With indices NaNs
 * have a key of their own instead, so that even an infinity beats neutral(). */
#define KEY_TURN (HAS_INDICES ? 0 : IS_MAX ? -0x7FFFFF : 0x7FFFFF)
#define NAN_KEY (IS_MAX ? INT_MAX : INT_MIN)

static ints flip_negatives(ints bits) { return bits ^ ((bits >> 31) & INT_MAX); }
static ints turned(ints keys, int turn) { return AS(int, AS(uint, keys) + (uint)turn); }
static ints to_key(floats value) { return turned(flip_negatives(AS(int, value)), KEY_TURN); }
static floats from_key(ints key) { return AS(float, flip_negatives(turned(key, -KEY_TURN))); }
#endif

INLINE lanes lanes_of(elements taps, const struct params *p) {
#if IS_FLOAT && HAS_INDICES
    /* For an index the two zeros are equal, and so are all NaNs. */
    const ints magnitude = AS(int, taps) & INT_MAX;
    const ints key = to_key(AS(float, magnitude == 0 ? (ints)0 : AS(int, taps)));
    return magnitude > 0x7F800000 ? (ints)NAN_KEY : key;
#elif IS_FLOAT && !IS_SUM
    return to_key(taps);
#elif IS_FLOAT
    return IS_SQUARES ? taps * taps : taps;
#elif IS_SUM && IN_ORDER
    const floats real = p->in_scale * CONVERT(float, CONVERT(int, taps) - p->in_zero);
    return AS(float, AS(int, real) ^ p->nought);
#else
    return CONVERT(LANE, taps);
#endif
}

/* The lanes that change no result. */
static lanes neutral(void) {
#if IS_SUM
    return (lanes)0;
#elif IS_FLOAT || IN_ORDER
    return (lanes)(IS_MAX ? INT_MIN : INT_MAX);
#else
    return (lanes)(IS_MAX ? LOWEST : HIGHEST);
#endif
}

static lanes merge(lanes a, lanes b) {
#if IS_SUM
    return a + b;
#else
    return IS_MAX ? max(a, b) : min(a, b);
#endif
}

/* `taps` where a lane's position lies in a row of `width`, and neutral elsewhere. */
static lanes only_inside(lanes taps, ints positions, int width) {
    return select(neutral(), taps, CONVERT(MASK, (ints)(positions >= 0 && positions < width)));
}

/* A running reduction of any length. */
struct total {
    lanes value;
    lanes lost; /* What a wide float sum has rounded away (Kahan). */
};

static struct total empty_total(void) { return (struct total){neutral(), (lanes)0}; }

static void add_to_total(struct total *total, lanes taps) {
#if IS_SUM && IS_FLOAT && WIDE && !IN_ORDER
    const lanes term = taps - total->lost;
    const lanes sum = total->value + term;
    total->lost = isfinite(sum) ? (sum - total->value) - term : (lanes)0;
    total->value = sum;
#else
    total->value = merge(total->value, taps);
#endif
}
