/* Rare cases are handled here, around the loops, because handling them inside would slow every
 * call. A problem that vector arithmetic cannot compute is refused. A job that may have lost a NaN
 * or a subnormal is run again with a loop that keeps them. */
#include "cpu/frame/frame.h"

#include "base/float_modes.h"
#include "cpu/portable/portable.h"

/* Vector finishes work in 32 bits, and add their offset in 16. */
static bool sums_fit(const struct problem *p) {
    const struct finish *finish = &p->finish;
    const struct tally largest = largest_tally(p);
    const int64_t zero = greater(finish->in.zero_point, -finish->in.zero_point);
    const int64_t tap = (int64_t)highest_code(p->dtype) + 1 + zero;
    if (largest.inside > INT32_MAX ||
        (largest.inside * tap) + (largest.divisor * (zero + 4)) > INT32_MAX - (1 << 24))
        return false;
    /* A second step needs the first one exact, even far outside the type's range. */
    if (finish->formula.then != THEN_NOTHING && p->divisor && largest.inside > p->divisor)
        return false;
    if (finish->formula.zero != ZERO_IN_OFFSET)
        return true;
    const int64_t offset = nnpool_zero_offset(finish);
    return offset > -(1 << 14) && offset < 1 << 14;
}

/* Whether vector arithmetic would take the input's scale for zero. */
static bool flushes_scale(const struct problem *p) {
    return SIMD_FLUSHES && is_integer(p->dtype) && p->finish.in.scale < 0x1p-126F;
}

bool nnpool_has_vector_form(const struct problem *p) {
    if (depends_on_order(p) || (p->op == NNPOOL_LP && p->p != 2) || flushes_scale(p))
        return false;
    return !is_integer(p->dtype) || is_extremum(p->op) || sums_fit(p);
}

int nnpool_kind_for_all(const struct problem *p) {
    const int kind = plain_kind(p);
    if (!is_byte_sum(kind))
        return kind;
    const struct tally largest = largest_tally(p);
    if (largest.divisor > 16 || !nnpool_is_short_sum(p, largest))
        return kind;
    /* Borders may have smaller divisors, of which only these can need another form. */
    const bool divisors_vary = p->divisor_rule <= NNPOOL_DIVIDE_PADDED;
    for (int64_t divisor = 6; divisors_vary && divisor < largest.divisor; divisor += 2)
        if (!nnpool_is_short_sum(p, (struct tally){1, divisor, 1, 1}))
            return kind;
    return KIND(REDUCE_SHORT_SUM, p->dtype);
}

/* ---- Frames ---- */

/* The kind that keeps NaNs and subnormals. It gives the same bits as the hasty kind wherever the
 * hasty kind is right. */
static int careful_kind(int kind) {
    if (is_sum(kind))
        return SIMD_FLUSHES && is_float_sum(kind) && !is_wide(kind) ? kind | KIND(GRADUAL, 0)
                                                                    : kind;
    return is_max(kind) ? KIND(REDUCE_MAX, dtype_of(kind)) : kind;
}

static NEVER_INLINE void repeat_with_care(const struct job *job) {
    /* These problems give the same bits on every kernel, so the portable kernel can repeat the
     * job. */
    if (depends_on_order(job->problem)) {
        nnpool_portable.pool(job);
        return;
    }
    struct schedule careful = *job->schedule;
    careful.kind = (int16_t)careful_kind(careful.kind);
    careful.loop = careful.careful_loop;
    struct job again = *job;
    again.schedule = &careful;
    careful.kernel->pool(&again);
}

static void run_hastily(const struct job *job) {
    const uint32_t before = read_float_control();
    if (UNLIKELY(before & SIMD_DOUBT_FLAGS))
        write_float_control(before & ~(uint32_t)SIMD_DOUBT_FLAGS);
    job->schedule->kernel->pool(job);
    const uint32_t after = read_float_control();
    if (!((before | after) & SIMD_DOUBT_FLAGS))
        return;
    if (after & SIMD_DOUBT_FLAGS)
        repeat_with_care(job);
    write_float_control(before);
}

static void run_with_one_nan(const struct job *job) {
    const uint32_t before = read_float_control();
    write_float_control(before | SIMD_ONE_NAN_MODE);
    job->schedule->kernel->pool(job);
    write_float_control(before);
}

static void run_and_requantise(const struct job *job) {
    job->schedule->kernel->pool(job);
    nnpool_requantise(job);
}

/* Whether the bare instructions can go wrong on this kind, raising a flag. */
static bool raises_doubts(const struct problem *p, int kind) {
    if (depends_on_order(p))
        return SIMD_FLUSHES && (is_sum(kind) || !is_integer(p->dtype));
    if (is_sum(kind)) /* No sum of f16 is small enough to be flushed. */
        return SIMD_FLUSHES && !is_wide(kind) &&
               (p->dtype == NNPOOL_F32 || p->dtype == NNPOOL_BF16);
    return SIMD_DOUBT_FLAGS && kind == KIND(REDUCE_MAX, NNPOOL_F32);
}

/* Sets the frame, and returns the kind that runs in it. */
static int choose_frame(struct schedule *schedule, const struct problem *p, bool can_repeat,
                        int kind) {
    const bool in_order = depends_on_order(p);
    if (raises_doubts(p, kind) && !can_repeat)
        return careful_kind(kind);
    if (raises_doubts(p, kind)) {
        schedule->run = run_hastily;
        return is_sum(kind) || in_order ? kind : KIND(REDUCE_HASTY_MAX, p->dtype);
    }
    if (SIMD_ONE_NAN_MODE != 0 && !is_integer(p->dtype) && !is_keyed(kind) && !in_order)
        schedule->run = run_with_one_nan;
    else if (is_requantised_later(&p->finish, kind))
        schedule->run = run_and_requantise;
    return kind;
}

/* The tally of a window that lies wholly inside the input. It has no taps if there can be none. */
static struct tally full_tally(const struct problem *p) {
    struct span spans[AXES];
    for (int i = 0; i < AXES; i++) {
        const ptrdiff_t window = p->axis[i].window;
        if (most_inside(&p->axis[i]) < window)
            return (struct tally){0, 1, 1, 1};
        spans[i] = (struct span){0, window, window, 1};
    }
    return tally_of(p, spans[DEPTH], spans[HEIGHT], spans[WIDTH]);
}

bool nnpool_schedule_loop(struct schedule *schedule, const struct problem *p,
                          const struct request *request, loop_copies *copies, int kind) {
    /* A job in place cannot be repeated, because the first run overwrites its input. */
    const bool can_repeat = request->flags_doubt && !request->in_place;
    if (!copies(kind) || flushes_scale(p) ||
        (depends_on_order(p) && raises_doubts(p, kind) && !can_repeat))
        return false;
    schedule->kind = (int16_t)choose_frame(schedule, p, can_repeat, kind);
    schedule->is_placed &= schedule->run != run_and_requantise; /* That pass needs the region. */
    schedule->loop = copies(schedule->kind);
    schedule->careful_loop = copies(careful_kind(kind));
    const struct tally full = full_tally(p);
    schedule->full_taps = full.inside <= INT32_MAX ? (int32_t)full.inside : 0;
    nnpool_finish_constants(&schedule->constants, p, full, schedule->kind);
    return true;
}
