/* What narrow_pixels.c knows about one strip of columns: which permutes bring each window's taps
 * into one lane, and what that lane divides by.
 *
 * A vector is one, two or four pieces, each with the same strip of another plane:
 *
 *     loaded     a0 a1 a2 a3 a4 a5 a6 .. | b0 b1 b2 b3 b4 b5 b6 ..
 *     picked     a0 a2 a4 .. | b0 b2 b4 ..      the first taps of windows at stride 2
 */
#ifndef NNPOOL_NARROW_STRIP_H
#define NNPOOL_NARROW_STRIP_H

#include "cpu/frame/frame.h"

enum { MOST_DOUBLINGS = 3, LONGEST_WINDOW = 2 << MOST_DOUBLINGS };

/* Only an axis's first and last window may be cut short under a sum. */
enum third { FIRST, MIDDLE, LAST, THIRDS };

/* For one part of the partial sums. Bytes that are divided in 32 bits fill two vectors, and the
 * upper one has a bias and a multiplier of its own. */
struct part_divider {
    struct divider lower;
    vec upper_bias, upper_multiplier;
};

struct row_dividers {
    struct part_divider parts[2];
    bool has_ties;
};

struct strip {
    /* A max merges each lane with one further on, so that it covers 2, 4 and then 8 taps. Two
     * picks of those cover a window. A sum picks each tap, or for bytes two to a 16-bit lane. */
    vec doublings[MOST_DOUBLINGS];
    struct picker picks[3];
    const struct row_dividers *dividers[THIRDS];
    int pieces;
    ptrdiff_t in_bytes, out_bytes; /* Of a piece. */
};

/* The columns that a strip reads and writes. */
struct columns {
    struct range in, out;
};

/* The window that a problem's loop is compiled for. A large loop takes shorter ones too. */
static inline ptrdiff_t compiled_window(const struct problem *p) {
    const ptrdiff_t height = p->axis[HEIGHT].window;
    if (height <= 3)
        return height;
    return greater(height, p->axis[WIDTH].window) <= 8 ? 8 : LONGEST_WINDOW;
}

static inline int doublings_for(ptrdiff_t window) {
    return (window > 2) + (window > 4) + (window > 8);
}

/* What two picks must each cover. */
static inline ptrdiff_t half_window(ptrdiff_t window) { return (window + 1) / 2; }

ALWAYS_INLINE s8_lanes each_byte(ptrdiff_t value) { return (s8_lanes)v_splat((int32_t)value, 1); }

/* Rounds bytes below 128 down to a multiple of `unit`. */
ALWAYS_INLINE s8_lanes rounded_down(s8_lanes bytes, ptrdiff_t unit) {
    if (!(unit & (unit - 1)))
        return bytes & each_byte(-unit);
    const vec reciprocal = v_splat((UINT16_MAX / (int32_t)unit) + 1, 2);
    const u16_lanes even = (u16_lanes)v_mul_short((vec)((u16_lanes)bytes & 0xFF), reciprocal);
    const u16_lanes odd = (u16_lanes)v_mul_short((vec)((u16_lanes)bytes >> 8), reciprocal);
    return (s8_lanes)((even | (odd << 8)) * (uint16_t)unit);
}

/* For each byte of a vector of windows. Of two parts, these are for the first. */
struct seats {
    s8_lanes piece;   /* Where its piece starts in the loaded vector. */
    s8_lanes output;  /* Which byte of the piece's outputs it is for. */
    s8_lanes channel; /* And of that output's pixel. */
};

ALWAYS_INLINE struct seats seats_of(const struct problem *p, int piece_shift, int kind) {
    const bool halves = p->axis[WIDTH].stride == 2;
    s8_lanes packed = (s8_lanes)v_count_from(0);
    if (is_byte_sum(kind))
        packed = halves ? (s8_lanes)((u8_lanes)packed >> 1) : packed & ~1;
    const s8_lanes output = packed & each_byte((VECTOR_BYTES >> halves >> piece_shift) - 1);
    const s8_lanes piece = packed - output;
    return (struct seats){halves ? piece + piece : piece, output,
                          output - rounded_down(output, p->pixel_bytes)};
}

/* The byte of its piece that each window starts with. Padding makes it negative. */
ALWAYS_INLINE s8_lanes first_taps(const struct problem *p, const struct seats *seats,
                                  struct columns columns) {
    const struct axis *width = &p->axis[WIDTH];
    const ptrdiff_t first = window_start(width, columns.out.begin) - columns.in.begin;
    const s8_lanes adjacent = seats->output + each_byte(first * p->pixel_bytes);
    return width->stride == 2 ? adjacent + (seats->output - seats->channel) : adjacent;
}

ALWAYS_INLINE s8_lanes if_loaded(s8_lanes taps, s8_lanes otherwise, const struct strip *s) {
    return (s8_lanes)v_select((vec)((u8_lanes)taps < (u8_lanes)each_byte(s->in_bytes)), (vec)taps,
                              (vec)otherwise);
}

/* In place of padding, a max takes a real tap again. */
ALWAYS_INLINE void aim_extremes(struct strip *s, const struct problem *p, const struct seats *seats,
                                s8_lanes first, int piece_shift) {
    const ptrdiff_t window = p->axis[WIDTH].window;
    const ptrdiff_t span = half_window(window);
    const s8_lanes bytes = (s8_lanes)v_count_from(0);
    const s8_lanes own = bytes & each_byte((VECTOR_BYTES >> piece_shift) - 1);
    const int doublings = doublings_for(compiled_window(p));
    for (ptrdiff_t i = 0, covered = 1; i < doublings; i++) {
        const ptrdiff_t further = lesser(covered, span - covered);
        const s8_lanes partner = if_loaded(own + each_byte(further * p->pixel_bytes), own, s);
        s->doublings[i] = (vec)(bytes - own + partner);
        covered += further;
    }
    const s8_lanes left = if_loaded(first, seats->channel, s);
    const s8_lanes right = if_loaded(first + each_byte((window - span) * p->pixel_bytes), left, s);
    s->picks[0] = v_picker_from((vec)(seats->piece + left));
    s->picks[1] = v_picker_from((vec)(seats->piece + right));
}

ALWAYS_INLINE struct picker pick_both(vec even_bytes, vec odd_bytes) {
    return v_picker_from(v_select(v_splat(UINT8_MAX, 2), even_bytes, odd_bytes));
}

ALWAYS_INLINE void aim_sums(struct strip *s, const struct problem *p, const struct seats *seats,
                            s8_lanes first, int kind) {
    const s8_lanes nothing = each_byte(INT8_MIN);
    vec taps[4];
    UNROLL
    for (ptrdiff_t i = 0; i < 4; i++) {
        const s8_lanes tap = if_loaded(first + each_byte(i * p->pixel_bytes), nothing, s);
        taps[i] = (vec)(seats->piece + tap);
    }
    if (!is_byte_sum(kind)) {
        UNROLL
        for (int i = 0; i < 3; i++)
            s->picks[i] = v_picker_from(taps[i]);
        return;
    }
    /* At stride 1, the fourth tap is the last of the next window. */
    const bool halves = p->axis[WIDTH].stride == 2;
    s->picks[0] = halves ? pick_both(taps[0], taps[1]) : pick_both(taps[1], taps[2]);
    s->picks[1] = pick_both(taps[halves ? 2 : 0], (vec)nothing);
    s->picks[2] = pick_both(taps[3], (vec)nothing);
}

static void aim_strip(struct strip *s, const struct problem *p, struct columns columns,
                      int piece_shift, int kind) {
    const struct seats seats = seats_of(p, piece_shift, kind);
    const s8_lanes first = first_taps(p, &seats, columns);
    s->in_bytes = length(columns.in) * p->pixel_bytes;
    s->out_bytes = length(columns.out) * p->pixel_bytes;
    if (is_sum(kind))
        aim_sums(s, p, &seats, first, kind);
    else
        aim_extremes(s, p, &seats, first, piece_shift);
}

#endif
