/* For sets that have no better way: widening loads, and f64 to 32 bits, a lane at a time. */
#include "base/element.h"

ALWAYS_INLINE double number_at(const char *from, int type) {
    return is_integer(type) ? load_code(from, type) : load_real(from, type);
}

ALWAYS_INLINE vec widen_each(const char *from, int type, int lane) {
    s16_lanes shorts = {0};
    s32_lanes codes = {0};
    f32_lanes floats = {0};
    f64_lanes doubles = {0};
    UNROLL
    for (int i = 0; i < VECTOR_BYTES / lane; i++, from += type_bytes(type)) {
        if (lane == 2)
            shorts[i] = (int16_t)load_code(from, type);
        else if (lane == 8)
            doubles[i] = number_at(from, type);
        else if (is_integer(type))
            codes[i] = load_code(from, type);
        else
            floats[i] = half_to_float(*(const uint16_t *)from, type);
    }
    if (lane == 4)
        return is_integer(type) ? (vec)codes : (vec)floats;
    return lane == 2 ? (vec)shorts : (vec)doubles;
}

/* Spare lanes hold anything, and a cast that is out of range is undefined. Adding this leaves a
 * whole number in a double's lowest bits. */
ALWAYS_INLINE s64_lanes whole_in_low_bits(f64_lanes x) { return (s64_lanes)(x + 0x1.8p52); }

ALWAYS_INLINE vec v_f64_to_32(vec a, vec b, int type) {
    const f64_lanes low = (f64_lanes)a;
    const f64_lanes high = (f64_lanes)b;
    _Static_assert(VECTOR_BYTES == 16, "a vector has two doubles");
    if (type == NNPOOL_F32)
        return (vec)(f32_lanes){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
    const s32_lanes first = (s32_lanes)whole_in_low_bits(low);
    const s32_lanes second = (s32_lanes)whole_in_low_bits(high);
    return (vec)(s32_lanes){first[0], first[2], second[0], second[2]};
}
