/* Loading lanes from the input or the workspace, and storing them. */

#define TO_PARTIALS (FINISH == FINISH_NONE)

#define ARGUMENTS                                                                                  \
    global const char *restrict input, global char *restrict output,                               \
        global char *restrict indices, global char *restrict workspace, struct params params

#if FROM_PARTIALS
#define SOURCE PARTIAL
#else
#define SOURCE ELEMENT
#endif
#if TO_PARTIALS
#define TARGET PARTIAL
#else
#define TARGET ELEMENT
#endif

struct buffers {
    global const SOURCE *from;
    global TARGET *to;
    global const PARTIAL *blocks;
    global char *indices;
};

/* Shifts twice, since a size_t may have only 32 bits. */
INLINE size_t bytes_before(const struct params *p, int tensor) {
    const struct wide bytes = p->buffer_offset[tensor];
    return ((size_t)bytes.high << 16 << 16) | bytes.low;
}

INLINE struct buffers buffers_at(global const char *input, global char *output,
                                 global char *indices, global char *workspace,
                                 const struct params *p) {
    global char *partials = workspace + bytes_before(p, WORKSPACE);
    partials += -(size_t)partials % PARTIAL_ALIGNMENT;
    global const SOURCE *from = (global const SOURCE *)(input + bytes_before(p, INPUT));
    global TARGET *to = (global TARGET *)(output + bytes_before(p, OUTPUT));
    if (FROM_PARTIALS)
        from = (global const SOURCE *)partials + offset_of(p->from.start);
    if (TO_PARTIALS)
        to = (global TARGET *)partials + offset_of(p->to.start);
    global const PARTIAL *blocks = (global const PARTIAL *)partials + offset_of(p->blocks.start);
    return (struct buffers){from, to, blocks, indices + bytes_before(p, INDICES)};
}
#define BUFFERS buffers_at(input, output, indices, workspace, &params)

/* ---- Elements ----
 *
 * GPUs split a vector of narrow elements into many accesses, so such a one travels in WORDS words
 * of 32 bits. An f16 is its bits until it is converted. */

#if WORDS == 0
typedef VECTOR(ELEMENT) stored;
#elif WORDS == 1
typedef uint stored;
#else
typedef JOIN(uint, WORDS) stored;
#endif

#if IS_FLOAT && !IS_HALF
typedef floats codes;
#elif WORDS
typedef ints codes;
#else
typedef VECTOR(ELEMENT) codes;
#endif

#if WORDS
enum { PER_WORD = LANES / WORDS, ELEMENT_BITS = 32 / PER_WORD };

union words {
    stored all;
    uint each[WORDS];
};

INLINE codes unpack(stored bits) {
    const union words words = {bits};
    int each[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        each[i] = (ELEMENT)(words.each[i / PER_WORD] >> (i % PER_WORD * ELEMENT_BITS));
    return LOAD(each);
}

INLINE stored pack(codes outputs) {
    union words words = {(stored)0};
    int each[LANES];
    STORE(LOWEST < 0 ? outputs & ((1 << ELEMENT_BITS) - 1) : outputs, each);
    UNROLL
    for (int i = 0; i < LANES; i++)
        words.each[i / PER_WORD] += (uint)each[i] << (i % PER_WORD * ELEMENT_BITS);
    return words.all;
}
#else
INLINE codes unpack(stored bits) { return bits; }
INLINE stored pack(codes outputs) { return outputs; }
#endif

#if WORDS
#define TO_CODES(vector) CONVERT(int, vector)
#else
#define TO_CODES(vector) CONVERT(ELEMENT, vector)
#endif

#if IS_HALF
INLINE floats reals_of(codes bits) {
    const VECTOR(ushort) halves = CONVERT(ushort, bits);
    return VECTOR(vload_half)(0, (const half *)&halves);
}

INLINE codes codes_of(floats reals) {
    VECTOR(ushort) halves;
    JOIN(VECTOR(vstore_half), _rte)(reals, 0, (half *)&halves);
    return TO_CODES(halves);
}
#elif IS_FLOAT
INLINE floats reals_of(codes bits) { return bits; }
INLINE codes codes_of(floats reals) { return reals; }
#endif

/* ---- Loads ---- */

/* Defines a function that loads a vector whose lanes are `step` apart. The host knows whether they
 * touch and are aligned. A test here would not do: compilers merge its arms into the slower one. */
#if SCATTERED
#define DEFINE_LOAD(name, vector, type)                                                            \
    INLINE vector name(global const type *at, offset step) {                                       \
        type each[LANES];                                                                          \
        UNROLL                                                                                     \
        for (int i = 0; i < LANES; i++)                                                            \
            each[i] = at[i * step];                                                                \
        return LOAD(each);                                                                         \
    }
#elif ALIGNED
#define DEFINE_LOAD(name, vector, type)                                                            \
    INLINE vector name(global const type *at, offset step) { return *(global const vector *)at; }
#else
#define DEFINE_LOAD(name, vector, type)                                                            \
    INLINE vector name(global const type *at, offset step) { return LOAD(at); }
#endif

DEFINE_LOAD(load_stored, stored, ELEMENT)

#if IS_SUM || IS_FLOAT || HAS_INDICES
DEFINE_LOAD(load_partials, lanes, PARTIAL)
#else
INLINE lanes load_partials(global const PARTIAL *at, offset step) {
    return CONVERT(LANE, unpack(load_stored(at, step)));
}
#endif

/* `position` is where the taps lie in their plane. Only indices need it. */
INLINE lanes lanes_of(stored bits, offset position, const struct params *p) {
    const codes taps = unpack(bits);
#if HAS_INDICES && IS_FLOAT
    /* For an index the two zeros are equal, and so are all NaNs. */
    const ints real_bits = AS(int, reals_of(taps));
    const ints magnitude = real_bits & INT_MAX;
    const ints key = to_key(AS(float, magnitude == 0 ? (ints)0 : real_bits));
    return pair_of(magnitude > 0x7F800000 ? (ints)NAN_KEY : key, position);
#elif HAS_INDICES
    return pair_of(CONVERT(int, taps), position);
#elif IS_FLOAT && !IS_SUM
    return to_key(reals_of(taps));
#elif IS_FLOAT
    const floats reals = reals_of(taps);
    return IS_SQUARES ? reals * reals : reals;
#elif IN_ORDER
    /* The XOR keeps a compiler from fusing the product into the sum. */
    const struct params_finish *f = &p->finish;
    const floats real = f->in_scale * CONVERT(float, CONVERT(int, taps) - f->in_zero);
    return AS(float, AS(int, real) ^ f->nought);
#else
    return CONVERT(LANE, taps);
#endif
}

/* A loop with no branches keeps many loads in flight. So where it has no tap, it loads one of the
 * window's taps again, with `is_tap` false. A sum drops it; a max or min is unchanged. */
INLINE lanes load_taps(global const SOURCE *at, bool is_tap, offset position,
                       const struct params *p) {
    const offset step = offset_of(p->from.step[LANE_DIM]);
#if FROM_PARTIALS
    const lanes taps = load_partials(at, step);
    return IS_SUM && !is_tap ? (lanes)0 : taps;
#else
    const stored bits = load_stored(at, step);
    return lanes_of(IS_SUM && !is_tap ? (stored)0 : bits, position, p);
#endif
}

/* ---- Stores ---- */

/* The lanes that a work-item owns. No buffer needs padding, and no output has two writers. */
struct owned {
    int first, end;
};

#define STORE_EACH(type, vector, to, step, owned)                                                  \
    do {                                                                                           \
        type each[LANES];                                                                          \
        STORE(vector, each);                                                                       \
        UNROLL                                                                                     \
        for (int i = 0; i < LANES; i++)                                                            \
            if (i >= (owned).first && i < (owned).end)                                             \
                (to)[i * (step)] = each[i];                                                        \
    } while (0)

INLINE bool is_one_store(struct owned owned) {
    return !SCATTERED && owned.first == 0 && owned.end == LANES;
}

INLINE void store_codes(global ELEMENT *to, offset step, codes outputs, struct owned owned) {
    if (!is_one_store(owned))
        STORE_EACH(ELEMENT, CONVERT(ELEMENT, outputs), to, SCATTERED ? step : 1, owned);
    else if (ALIGNED)
        *(global stored *)to = pack(outputs);
    else
        STORE(CONVERT(ELEMENT, outputs), to);
}

INLINE void store_partials(global PARTIAL *to, offset step, lanes partials, struct owned owned) {
#if IS_SUM || IS_FLOAT || HAS_INDICES
    if (!is_one_store(owned))
        STORE_EACH(PARTIAL, partials, to, SCATTERED ? step : 1, owned);
    else if (ALIGNED)
        *(global lanes *)to = partials;
    else
        STORE(partials, to);
#else
    store_codes(to, step, TO_CODES(partials), owned);
#endif
}
