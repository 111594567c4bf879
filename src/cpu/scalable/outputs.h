/* The finish, in groups of registers. finish/finisher.h explains the constants and the arithmetic.
 */
#ifndef NNPOOL_SCALABLE_OUTPUTS_H
#define NNPOOL_SCALABLE_OUTPUTS_H

#include "cpu/scalable/groups.h"
#include "cpu/scalable/line.h"

ALWAYS_INLINE float float_of(int32_t bits) {
    float real;
    copy_bytes(&real, &bits, sizeof real);
    return real;
}

ALWAYS_INLINE int16_t code_of(int32_t repeated, int dtype) {
    return (int16_t)(dtype == NNPOOL_S8 ? (int8_t)repeated : (uint8_t)repeated);
}

ALWAYS_INLINE vbool8_t are_numbers(vfloat32m4_t v, size_t n) { return __riscv_vmfeq(v, v, n); }

/* Lanes that are not among the `numbers` get the NaN that the other kernels give. */
ALWAYS_INLINE group with_nans(vfloat32m4_t v, vbool8_t numbers, size_t n) {
    return OF_UNSIGNED(
        __riscv_vmerge(__riscv_vreinterpret_u32m4(v), UINT32_MAX, __riscv_vmnot(numbers, n), n));
}

ALWAYS_INLINE group bounded_floats(const struct finish_constants *c, vfloat32m4_t v,
                                   vbool8_t numbers, size_t n) {
    v = __riscv_vfmin(__riscv_vfmax(v, float_of(c->low), n), float_of(c->high), n);
    return with_nans(v, numbers, n);
}

ALWAYS_INLINE group bounded_bytes(const struct finish_constants *c, group g, size_t n, int dtype) {
    if (dtype == NNPOOL_U8)
        return __riscv_vminu(__riscv_vmaxu(g, (uint8_t)c->low, n), (uint8_t)c->high, n);
    return OF_S8(__riscv_vmin(__riscv_vmax(AS_S8(g), (int8_t)c->low, n), (int8_t)c->high, n));
}

/* From 16-bit codes, less the offset, to half a group of outputs. */
ALWAYS_INLINE group packed(const struct finish_constants *c, vint16m4_t codes, size_t n,
                           int dtype) {
    codes = __riscv_vsadd(codes, (int16_t)c->offset, n);
    codes = __riscv_vmax(codes, code_of(c->low, dtype), n);
    codes = __riscv_vmin(codes, code_of(c->high, dtype), n);
    return __riscv_vlmul_ext_u8m4(__riscv_vncvt_x(__riscv_vreinterpret_u16m4(codes), n));
}

ALWAYS_INLINE group short_means(const struct finish_constants *c, group sums, size_t n, int dtype) {
    const uint16_t multiplier = (uint16_t)c->multiplier;
    vuint16m4_t dividends = __riscv_vadd(AS_U16(sums), (uint16_t)c->bias, n);
    if (c->has_ties && c->tie == TIE_EVEN) {
        const vuint16m4_t odd = __riscv_vand(__riscv_vmulhu(dividends, multiplier, n), 1, n);
        dividends = __riscv_vadd(dividends, odd, n);
    } else if (c->has_ties) {
        const vbool4_t up = __riscv_vmsgt(AS_S16(sums), (int16_t)c->negative, n);
        dividends = __riscv_vadd_mu(up, dividends, dividends, 1, n);
    }
    const vuint16m4_t quotients = __riscv_vmulhu(dividends, multiplier, n);
    return packed(c, __riscv_vreinterpret_i16m4(quotients), n, dtype);
}

/* The formulas that are more than one product go through the finish that all kernels share. */
static NEVER_INLINE group means_by_formula(const struct line *line, vint32m8_t sums, size_t n) {
    enum { CHUNK = 64 };
    vec totals[CHUNK / LANES] = {0};
    uint8_t codes[CHUNK];
    vuint8m2_t outputs = __riscv_vundefined_u8m2();
    for (size_t done = 0; done < n; done += CHUNK) {
        const ptrdiff_t count = lesser((ptrdiff_t)(n - done), CHUNK);
        __riscv_vse32((int32_t *)totals, __riscv_vslidedown(sums, done, n), (size_t)count);
        nnpool_finish_totals(line->constants, line->problem, totals, count, (char *)codes,
                             KIND(REDUCE_SUM, line->problem->dtype));
        outputs = __riscv_vslideup(outputs, __riscv_vle8_v_u8m2(codes, (size_t)count), done, n);
    }
    return __riscv_vlmul_ext_u8m4(outputs);
}

ALWAYS_INLINE group byte_means(const struct line *line, const struct finish_constants *c,
                               vint32m8_t sums, size_t n, int dtype) {
    if (!c->multiplies)
        return means_by_formula(line, sums, n);
    const vfloat32m8_t reals = __riscv_vfcvt_f(__riscv_vadd(sums, c->bias, n), n);
    /* This conversion saturates. */
    return packed(c, __riscv_vfncvt_x(__riscv_vfmul(reals, float_of(c->multiplier), n), n), n,
                  dtype);
}

/* Finishes sums in row-major order with exactly the portable kernel's steps, including a clamp that
 * keeps the sign of a zero. */
ALWAYS_INLINE group ordered_means(const struct line *line, vfloat32m4_t sums, size_t n, int dtype) {
    const struct finish *f = &line->problem->finish;
    vfloat32m4_t v = __riscv_vfdiv(sums, (float)line->tally.divisor, n);
    if (dtype == NNPOOL_F32) {
        v = __riscv_vfmerge(v, (float)f->low, __riscv_vmflt(v, (float)f->low, n), n);
        v = __riscv_vfmerge(v, (float)f->high, __riscv_vmfgt(v, (float)f->high, n), n);
        return with_nans(v, are_numbers(v, n), n);
    }
    v = __riscv_vfadd(__riscv_vfdiv(v, f->out.scale, n), (float)f->out.zero_point, n);
    /* A NaN becomes the lower bound. */
    v = __riscv_vfmin(__riscv_vfmax(v, (float)f->low_code, n), (float)f->high_code, n);
    const vuint16m2_t codes = __riscv_vreinterpret_u16m2(__riscv_vfncvt_x(v, n));
    return __riscv_vlmul_ext_u8m4(__riscv_vncvt_x(codes, n));
}

#endif
